//! JDK 8's way of receiving cleared references: in `Reference.pending`, under a lock that its handler waits on.
//!
//! The collector cannot take a monitor, so a thread that Java code never sees does it. Later releases ask for the list.

use super::known::{REFERENCE, REFERENCE_DISCOVERED, errors, known_fields};
use crate::runtime::{JResult, Obj, Thread};

known_fields! {
    PENDING: Obj = REFERENCE."pending";
    LOCK: Obj = REFERENCE."lock";
}

pub fn start_hand_over(thread: &mut Thread) -> JResult<()> {
    if !PENDING.exists() {
        return Ok(());
    }
    let spawned = Thread::spawn("references", None, |thread| {
        loop {
            thread.wait_for_pending_references();
            thread.scope(hand_over).unwrap_or_else(|thrown| thread.discard(thrown));
        }
    });
    spawned.map(drop).map_err(|error| thread.throw(&errors::OUT_OF_MEMORY, error))
}

/// Passes on what the collector has cleared so far, if the library does not fetch it.
pub fn hand_over(thread: &mut Thread) -> JResult<()> {
    if !PENDING.exists() {
        return Ok(());
    }
    let statics = REFERENCE.load(thread)?.mirror();
    let lock = thread.non_null(LOCK.get(thread, statics))?;
    thread.synchronized(lock, |thread| {
        let Some(head) = thread.take_pending_references() else { return Ok(()) };
        if let Some(earlier) = PENDING.get(thread, statics) {
            let chain = std::iter::successors(Some(head), |&reference| REFERENCE_DISCOVERED.get(thread, reference));
            REFERENCE_DISCOVERED.set(chain.last().unwrap_or(head), Some(earlier));
        }
        PENDING.set(statics, Some(head));
        thread.notify(lock, usize::MAX)
    })
}
