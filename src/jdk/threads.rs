//! What a `java.lang.Thread` holds for the VM.

use super::known::{THREAD, known_fields};
use crate::runtime::{Obj, Thread};

known_fields! {
    STATUS: i32 = THREAD."threadStatus";
}

/// A thread's state, in the JVMTI encoding that `Thread.getState` decodes.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(i32)]
pub enum Status {
    Terminated = 0x2,
    Runnable = 0x5,
    Sleeping = 0xe1,
    Waiting = 0x191,
    WaitingTimed = 0x1a1,
    Parked = 0x291,
    ParkedTimed = 0x2a1,
    Blocked = 0x401,
}

pub fn set_status(_thread: &Thread, java_thread: Obj, status: Status) {
    STATUS.set(java_thread, status as i32);
}
