//! `java.lang.ref`.

use crate::jdk::known::REFERENT;
use crate::native::{natives, nothing};
use crate::runtime::{Obj, Thread, vm};

natives! {
    "java/lang/ref/Reference" {
        "getAndClearReferencePendingList" "()Ljava/lang/ref/Reference;" =>
            |thread: &mut Thread| thread.take_pending_references();
        "hasReferencePendingList" "()Z" => |thread: &mut Thread| thread.has_pending_references();
        "waitForReferencePendingList" "()V" => Thread::wait_for_pending_references;
    }
    "java/lang/ref/Reference|java/lang/ref/PhantomReference" {
        "clear0" "()V" => |_: &mut Thread, this: Obj| REFERENT.set(this, None);
    }
    "java/lang/ref/Finalizer" {
        "isFinalizationEnabled" "()Z" => |_: &mut Thread| !vm().options.skips_finalizers;
        "reportComplete" "(Ljava/lang/Object;)V" => nothing;
    }
}
