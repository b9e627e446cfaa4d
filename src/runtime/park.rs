//! Putting threads to sleep and waking them: `park`, `sleep`, interrupts, and the queues that monitors use.
//!
//! Queues are `parking_lot_core`'s, keyed by an object's identity hash, which stays the same when it moves.
//! Objects that share a hash share a queue, so a waker picks threads by what they are blocked on.

use std::sync::atomic::{Ordering, fence};
use std::time::{Duration, Instant};

use parking_lot_core::{DEFAULT_UNPARK_TOKEN, FilterOp, ParkResult, ParkToken, UnparkResult};

use super::{JResult, Obj, Thread};
use crate::jdk::known::{self, errors};
use crate::jdk::threads::{self, Status};

#[derive(Clone, Copy)]
pub(super) enum Queue {
    /// Threads that want an object's monitor.
    Entry,
    /// Threads in `Object.wait`.
    Wait,
    /// The thread of a `Thread` object, while it is parked or asleep.
    Own,
}

impl Queue {
    /// The top bit keeps clear of the addresses that Rust's own locks use as keys.
    pub fn key(self, hash: u32) -> usize {
        1 << 63 | (hash as usize) << 2 | self as usize
    }
}

/// Wakes the threads in a queue that `pick` chooses; `then` runs before any of them can queue again.
pub(super) fn wake(key: usize, mut pick: impl FnMut(&mut Thread) -> FilterOp, then: impl FnOnce(UnparkResult)) {
    // SAFETY: the key is the VM's own, each token is a sleeping thread, and the callbacks neither park nor panic.
    unsafe {
        parking_lot_core::unpark_filter(
            key,
            |token| pick(&mut *(token.0 as *mut Thread)),
            |result| {
                then(result);
                DEFAULT_UNPARK_TOKEN
            },
        );
    }
}

pub(super) fn wake_thread(key: usize, java_thread: Obj) {
    wake(
        key,
        |sleeper| if sleeper.platform_object() == java_thread.raw() { FilterOp::Unpark } else { FilterOp::Skip },
        drop,
    );
}

pub fn deadline_after(timeout: Duration) -> Option<Instant> {
    Instant::now().checked_add(timeout)
}

impl Thread {
    /// Sleeps in a queue, unless `must_wait` is false once the queue is locked. Both callbacks may read objects.
    pub(super) fn sleep_in(
        &mut self,
        key: usize,
        must_wait: impl FnOnce() -> bool,
        once_queued: impl FnOnce(),
        deadline: Option<Instant>,
    ) -> ParkResult {
        let token = ParkToken(std::ptr::from_ref(self) as usize);
        let before_sleep = || {
            once_queued();
            self.become_safe();
        };
        // SAFETY: the key is the VM's own, and the callbacks neither park nor panic.
        let result = unsafe { parking_lot_core::park(key, must_wait, before_sleep, |_, _| (), token, deadline) };
        self.resume();
        result
    }

    /// As `sleep_in`, but an interrupt ends the sleep, and `Thread.getState` shows it.
    pub(super) fn sleep_interruptibly(
        &mut self,
        key: usize,
        status: Status,
        must_wait: impl FnOnce() -> bool,
        once_queued: impl FnOnce(),
        deadline: Option<Instant>,
    ) -> ParkResult {
        let Some(own) = self.java_thread() else { return self.sleep_in(key, must_wait, once_queued, deadline) };
        known::THREAD_QUEUE.set(own, key as i64);
        fence(Ordering::SeqCst);
        self.waits.begin();
        threads::set_status(self, own, status);
        let result = self.sleep_in(key, || !known::THREAD_INTERRUPTED.get(own) && must_wait(), once_queued, deadline);
        self.waits.end();
        threads::set_status(self, own, Status::Runnable);
        result
    }

    /// Throws `InterruptedException`, and clears the flag, if the thread has been interrupted.
    pub(super) fn check_interrupt(&mut self, message: Option<&str>) -> JResult<()> {
        let Some(own) = self.java_thread().filter(|&own| known::THREAD_INTERRUPTED.get(own)) else { return Ok(()) };
        known::THREAD_INTERRUPTED.set(own, false);
        Err(match message {
            Some(message) => self.throw(&errors::INTERRUPTED, message),
            None => self.throw_without_message(&errors::INTERRUPTED),
        })
    }

    /// `Thread.sleep`.
    pub fn sleep(&mut self, duration: Duration) -> JResult<()> {
        let (own, deadline) = (self.non_null(self.java_thread())?, deadline_after(duration));
        let key = Queue::Own.key(own.identity_hash(self));
        loop {
            let result = self.sleep_interruptibly(key, Status::Sleeping, || true, || (), deadline);
            self.check_interrupt(Some("sleep interrupted"))?;
            if result == ParkResult::TimedOut {
                return Ok(());
            }
        }
    }

    /// `Unsafe.park`.
    pub fn park(&mut self, deadline: Option<Instant>) {
        let Some(own) = self.java_thread() else { return };
        let lacks_permit = || !known::THREAD_PERMIT.get(own);
        if lacks_permit() {
            let status = if deadline.is_some() { Status::ParkedTimed } else { Status::Parked };
            self.sleep_interruptibly(Queue::Own.key(own.identity_hash(self)), status, lacks_permit, || (), deadline);
        }
        known::THREAD_PERMIT.set(own, false);
        fence(Ordering::SeqCst);
    }

    /// `Unsafe.unpark`.
    pub fn unpark(&self, java_thread: Obj) {
        known::THREAD_PERMIT.set(java_thread, true);
        wake_thread(Queue::Own.key(java_thread.identity_hash(self)), java_thread);
    }

    /// Sets a thread's interrupt flag, and ends any sleep, wait or park that it is in.
    pub fn interrupt(&self, java_thread: Obj) {
        known::THREAD_INTERRUPTED.set(java_thread, true);
        fence(Ordering::SeqCst);
        let key = known::THREAD_QUEUE.get(java_thread) as usize;
        if key != 0 {
            wake_thread(key, java_thread);
        }
    }
}
