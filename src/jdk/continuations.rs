//! What `Continuation` and `VirtualThread` hold for the VM.

use std::sync::atomic::{AtomicI32, Ordering, fence};

use super::known::{known_classes, known_fields, known_methods};
use crate::runtime::{JResult, Obj, Root, Thread};

known_classes! {
    CONTINUATION = "jdk/internal/vm/Continuation";
    CHUNK = "jdk/internal/vm/StackChunk";
    VIRTUAL_THREAD = "java/lang/VirtualThread";
}

known_fields! {
    TAIL: Obj = CONTINUATION."tail";
    // The library takes a chunk for empty while this is zero.
    BOTTOM: i32 = CHUNK."bottom";
    WORDS: Obj = CHUNK."vmWords";
    PLACES: Obj = CHUNK."vmPlaces";
    OBJECTS: Obj = CHUNK."vmObjects";
    STATE: i32 = VIRTUAL_THREAD."state";
    TIMEOUT: i64 = VIRTUAL_THREAD."timeout";
    NOTIFIED: bool = VIRTUAL_THREAD."notified";
    ON_WAITING_LIST: bool = VIRTUAL_THREAD."onWaitingList";
    BLOCKED_ON: Obj = VIRTUAL_THREAD."vmBlockedOn";
    QUEUE_ENTRY: Root = VIRTUAL_THREAD."vmQueueEntry";
    IS_IN_WAIT: bool = VIRTUAL_THREAD."vmIsInWait";
}

known_methods! {
    ENTER = CONTINUATION."enter" "(Ljdk/internal/vm/Continuation;Z)V";
}

// The states of a virtual thread that concern monitors.
const BLOCKING: i32 = 12;
const BLOCKED: i32 = 13;
const WAITING: i32 = 15;
const WAIT: i32 = 16;
const TIMED_WAITING: i32 = 17;
const TIMED_WAIT: i32 = 18;

/// Whether a continuation may suspend while it holds monitors, which pin it before JDK 24.
#[inline]
pub fn may_carry_monitors() -> bool {
    ON_WAITING_LIST.exists()
}

pub fn chunk_of(thread: &mut Thread, continuation: Obj) -> JResult<Obj> {
    if let Some(chunk) = TAIL.get(thread, continuation) {
        return Ok(chunk);
    }
    let class = CHUNK.load(thread)?;
    thread.new_instance(class).inspect(|&chunk| TAIL.set(continuation, Some(chunk)))
}

pub fn has_frames(chunk: Obj) -> bool {
    BOTTOM.get(chunk) != 0
}

pub fn set_has_frames(chunk: Obj, has_frames: bool) {
    BOTTOM.set(chunk, has_frames.into());
}

pub fn note_blocking(own: Obj) {
    STATE.set(own, BLOCKING);
}

pub fn note_waiting(own: Obj, millis: i64) {
    IS_IN_WAIT.set(own, true);
    NOTIFIED.set(own, false);
    TIMEOUT.set(own, millis);
    STATE.set(own, if millis > 0 { TIMED_WAITING } else { WAITING });
}

/// A waiter that has yet to leave its carrier finds the flag once it has, and changes its state itself.
pub fn note_notified(waiter: Obj) {
    NOTIFIED.set(waiter, true);
    fence(Ordering::SeqCst);
    // SAFETY: the field is an aligned `int` of a live object, and no safepoint follows.
    let state = unsafe { AtomicI32::from_ptr((waiter.raw().address() + STATE.offset() as usize) as *mut i32) };
    let _ = state
        .fetch_update(Ordering::SeqCst, Ordering::SeqCst, |old| matches!(old, WAIT | TIMED_WAIT).then_some(BLOCKED));
}

pub fn was_notified(own: Obj) -> bool {
    NOTIFIED.get(own)
}
