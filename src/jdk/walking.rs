//! The frame objects of `StackWalker`.

use super::invoke::member_name;
use super::known::{MEMBER_TARGET, known_classes, known_fields, known_methods};
use crate::runtime::frames::JavaFrame;
use crate::runtime::{MethodId, Obj, Thread};

known_classes! {
    WALKER = "java/lang/StackWalker";
    TRAVERSAL = "java/lang/StackStreamFactory$AbstractStackWalker";
    FRAME_INFO = "java/lang/StackFrameInfo";
}

known_fields! {
    MEMBER: Obj = FRAME_INFO."memberName";
    BCI: i32 = FRAME_INFO."bci";
}

known_methods! {
    CONSUME = TRAVERSAL."doStackWalk" "(JIIII)Ljava/lang/Object;";
}

pub fn record(thread: &Thread, info: Obj, frame: JavaFrame) {
    BCI.set(info, frame.bci().into());
    if let Some(member) = MEMBER.get(thread, info) {
        member_name::set_method(member, frame.method());
    }
}

/// The method and bytecode index that [`record`] stored.
pub fn recorded(thread: &Thread, info: Obj) -> Option<(MethodId, u16)> {
    Some((MEMBER_TARGET.get(MEMBER.get(thread, info)?)?, BCI.get(info) as u16))
}
