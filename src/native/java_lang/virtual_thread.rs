//! `VirtualThread`, and the `Continuation` that it runs in.

use crate::interpreter::Event;
use crate::jdk::continuations::ON_WAITING_LIST;
use crate::jdk::known::errors;
use crate::native::{natives, nothing, yes};
use crate::runtime::{JResult, Obj, Thread};

natives! {
    "jdk/internal/vm/ContinuationSupport" {
        "isSupported0" "()Z" => yes;
    }
    "jdk/internal/vm/Continuation" {
        "registerNatives" "()V" => nothing;
        "enterSpecial" "(Ljdk/internal/vm/Continuation;ZZ)V" =>
            |thread: &mut Thread, this: Obj, _: bool, is_virtual: bool| thread.enter_continuation(this, is_virtual);
        "doYield" "()I" => suspend;
        "isPinned0" "(Ljdk/internal/vm/ContinuationScope;)I" =>
            |thread: &mut Thread| thread.continuation_start().map_or_else(|reason| reason as i32, |_| 0);
        "pin" "()V" => |thread: &mut Thread| add_pins(thread, 1, "pin overflow");
        "unpin" "()V" => |thread: &mut Thread| add_pins(thread, -1, "not pinned");
    }
    "java/lang/Thread" {
        "setCurrentThread" "(Ljava/lang/Thread;)V" => set_current;
    }
    "java/lang/VirtualThread" {
        "takeVirtualThreadListToUnblock" "()Ljava/lang/VirtualThread;" =>
            |thread: &mut Thread| thread.next_unblocked().inspect(|&woken| ON_WAITING_LIST.set(woken, true));
        // No debugger or flight recorder listens.
        "registerNatives|notifyJvmtiStart|notifyJvmtiEnd" "()V" => nothing;
        "notifyJvmtiMount|notifyJvmtiUnmount|notifyJvmtiHideFrames|notifyJvmtiDisableSuspend" "(Z)V" => nothing;
        "postPinnedEvent" "(Ljava/lang/String;)V" => nothing;
    }
}

/// Answers zero once the continuation has gone on again, or else at once with what pins it.
fn suspend(thread: &mut Thread) -> JResult<i32> {
    match thread.continuation_start() {
        Ok(oldest) => thread.freeze(oldest, Event::Returned).map(|()| 0),
        Err(reason) => Ok(reason as i32),
    }
}

fn add_pins(thread: &mut Thread, count: i32, problem: &str) -> JResult<()> {
    if thread.add_pins(count) { Ok(()) } else { Err(thread.throw(&errors::ILLEGAL_STATE, problem)) }
}

fn set_current(thread: &mut Thread, carrier: Obj, current: Obj) {
    thread.object = current.raw();
    thread.carrier = Obj::raw_or_null((!current.is(carrier)).then_some(carrier));
}
