//! What `ScopedValue` asks of the VM: a cache for each thread, and the bindings that are in force on a stack.

use super::known::{THREAD, known_fields};
use crate::interpreter::Register;
use crate::runtime::frames::{self, java_frames};
use crate::runtime::{MethodId, Obj, Thread};

known_fields! {
    CACHE: Obj = THREAD."vmScopedValueCache";
    BINDINGS: Obj = THREAD."scopedValueBindings";
}

/// The classes whose `runWith` keeps its first parameter alive for the VM to read.
const BINDERS: [&str; 3] = ["java/lang/Thread", "java/lang/VirtualThread", "java/lang/ScopedValue$Carrier"];
const BINDINGS_PARAMETER: Register = Register(1);

pub fn bindings_on_stack(thread: &mut Thread) -> Option<Obj> {
    let binds = |method: MethodId| {
        method.name.is("runWith") && method.class.loader.is_boot() && BINDERS.iter().any(|it| method.class.name.is(it))
    };
    let depth = java_frames(thread).position(|frame| binds(frame.method()))?;
    frames::reference_in(thread, depth, BINDINGS_PARAMETER)
}

/// Makes the library ask for the bindings again: without stack or heap, it may fail to restore them as it unwinds.
pub fn forget(thread: &Thread) {
    if let Some((current, carrier)) =
        thread.handle(thread.object).zip(thread.java_thread()).filter(|_| BINDINGS.exists())
    {
        BINDINGS.set(current, None);
        CACHE.set(carrier, None);
    }
}
