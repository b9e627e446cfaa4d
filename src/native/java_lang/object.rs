//! `Object` and `String`.

use std::time::Duration;

use crate::jdk::known::{self, errors};
use crate::native::{natives, nothing};
use crate::runtime::{JResult, Obj, Thread, strings};

natives! {
    "java/lang/Object" {
        "registerNatives" "()V" => nothing;
        "clone" "()Ljava/lang/Object;" => clone;
        "notify" "()V" => |thread: &mut Thread, this: Obj| thread.notify(this, 1);
        "notifyAll" "()V" => |thread: &mut Thread, this: Obj| thread.notify(this, usize::MAX);
        "wait|wait0" "(J)V" => wait;
    }
    "java/lang/String" {
        "intern" "()Ljava/lang/String;" => |thread: &mut Thread, this: Obj| strings::intern(thread, this);
    }
}

fn clone(thread: &mut Thread, this: Obj) -> JResult<Obj> {
    match this.is_instance_of(known::CLONEABLE.load(thread)?) {
        true => thread.copy_object(this),
        false => Err(thread.throw(&errors::CLONE_NOT_SUPPORTED, this.class())),
    }
}

fn wait(thread: &mut Thread, this: Obj, millis: i64) -> JResult<()> {
    let millis = timeout(thread, millis)?;
    thread.wait(this, (millis > 0).then(|| Duration::from_millis(millis)))
}

pub(super) fn timeout(thread: &mut Thread, value: i64) -> JResult<u64> {
    u64::try_from(value).map_err(|_| thread.throw(&errors::ILLEGAL_ARGUMENT, "timeout value is negative"))
}
