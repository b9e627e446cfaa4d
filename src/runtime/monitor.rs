//! Monitors. An object's header has a locked bit and a contended bit; who owns it is on that thread's lock stack.
//!
//! There are no monitor objects: contenders and waiters sleep in `park`'s queues. A thread sets the contended bit
//! before it sleeps, and whoever unlocks and then finds that bit wakes one. Compiled code has the fast paths inline.

use std::sync::atomic::{AtomicU8, Ordering};
use std::time::Duration;

use parking_lot_core::{FilterOp, ParkResult};

use super::object::identity_hash;
use super::park::{self, Queue};
use super::{JResult, Obj, Thread};
use crate::heap::{CONTENDED, LOCKED, Ref};
use crate::jdk::known::errors;
use crate::jdk::threads::{self, Status};

const SPINS: u32 = 100;

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct HeldLock {
    pub object: Ref,
    /// Not zero if an older entry holds the same object, so that leaving this one unlocks nothing.
    pub is_nested: u32,
}

/// The monitors that a thread holds, oldest first, above one null entry.
#[repr(C)]
pub struct LockStack {
    /// The newest entry.
    pub top: *mut HeldLock,
    /// The last entry that there is room for.
    pub last: *mut HeldLock,
    entries: Vec<HeldLock>,
}

impl LockStack {
    pub(super) fn new() -> Self {
        let mut stack = Self { top: std::ptr::null_mut(), last: std::ptr::null_mut(), entries: Vec::new() };
        stack.resize(16, 0);
        stack
    }

    fn resize(&mut self, capacity: usize, held: usize) {
        self.entries.resize(capacity, HeldLock::default());
        self.top = self.entries.as_mut_ptr().wrapping_add(held);
        self.last = self.entries.as_mut_ptr().wrapping_add(capacity - 1);
    }

    #[inline]
    fn len(&self) -> usize {
        (self.top as usize - self.entries.as_ptr() as usize) / size_of::<HeldLock>()
    }

    #[inline]
    pub fn held(&self) -> &[HeldLock] {
        &self.entries[1..=self.len()]
    }

    #[inline]
    fn position(&self, object: Ref) -> Option<usize> {
        self.held().iter().rposition(|held| held.object == object)
    }

    #[inline]
    fn push(&mut self, object: Ref, is_nested: bool) {
        let len = self.len();
        if self.top == self.last {
            self.resize(self.entries.len() * 2, len);
        }
        self.entries[len + 1] = HeldLock { object, is_nested: is_nested.into() };
        self.top = self.top.wrapping_add(1);
    }

    #[inline]
    fn remove(&mut self, object: Ref) -> Option<HeldLock> {
        let (index, len) = (self.position(object)? + 1, self.len());
        let removed = self.entries[index];
        if index != len {
            self.entries.copy_within(index + 1..=len, index);
        }
        self.top = self.top.wrapping_sub(1);
        Some(removed)
    }

    pub(super) fn visit(&mut self, visit: &mut dyn FnMut(&mut Ref)) {
        let len = self.len();
        self.entries[1..=len].iter_mut().for_each(|held| visit(&mut held.object));
    }
}

/// The lock bits of a live object, until the next safepoint.
#[inline(always)]
fn bits<'a>(object: Ref) -> &'a AtomicU8 {
    // SAFETY: this module's callers pass live objects, and no use of the result spans a safepoint.
    unsafe { object.lock_byte() }
}

#[inline]
fn try_acquire(object: Ref) -> bool {
    let seen = bits(object).load(Ordering::Relaxed);
    seen & LOCKED == 0
        && bits(object).compare_exchange(seen, seen | LOCKED, Ordering::SeqCst, Ordering::Relaxed).is_ok()
}

#[inline]
fn release(object: Ref) {
    bits(object).fetch_and(!LOCKED, Ordering::SeqCst);
    if bits(object).load(Ordering::Relaxed) & CONTENDED != 0 {
        // SAFETY: as in `bits`.
        unsafe { wake_contender(object) };
    }
}

/// Wakes one thread that wants the monitor, which has just been released.
///
/// # Safety
/// `object` is live.
#[cold]
pub unsafe fn wake_contender(object: Ref) {
    // SAFETY: the object is live; it has a hash, since a contender has made a key of it.
    let key = Queue::Entry.key(unsafe { object.hash_word() }.load(Ordering::Relaxed));
    park::wake(key, picker(object, 1), |result| {
        if !result.have_more_threads {
            bits(object).fetch_and(!CONTENDED, Ordering::SeqCst);
        }
    });
}

/// Picks up to `count` of the threads that are blocked on `object`.
fn picker(object: Ref, mut count: usize) -> impl FnMut(&mut Thread) -> FilterOp {
    move |sleeper| match count {
        0 => FilterOp::Stop,
        _ if sleeper.blocked_on != object => FilterOp::Skip,
        _ => {
            count -= 1;
            FilterOp::Unpark
        }
    }
}

impl Thread {
    /// Enters a monitor if that needs no waiting.
    ///
    /// # Safety
    /// `object` is live and not null.
    #[inline]
    pub unsafe fn try_lock(&mut self, object: Ref) -> bool {
        let is_first = try_acquire(object);
        let is_ours = is_first || self.locks.position(object).is_some();
        if is_ours {
            self.locks.push(object, !is_first);
        }
        is_ours
    }

    /// Leaves a monitor, and says whether the thread was in it.
    #[inline]
    pub fn try_unlock(&mut self, object: Ref) -> bool {
        let held = self.locks.remove(object);
        if held.is_some_and(|held| held.is_nested == 0) {
            release(object);
        }
        held.is_some()
    }

    pub fn lock(&mut self, object: Obj) {
        // SAFETY: a handle holds a live object.
        if unsafe { !self.try_lock(object.raw()) } {
            self.acquire_contended(object);
            self.locks.push(object.raw(), false);
        }
    }

    pub fn unlock(&mut self, object: Obj) -> JResult<()> {
        self.check_owner(object).map(|()| _ = self.try_unlock(object.raw()))
    }

    /// Runs `body` inside the monitor of `object`.
    pub fn synchronized<R>(&mut self, object: Obj, body: impl FnOnce(&mut Self) -> R) -> R {
        self.lock(object);
        let result = body(self);
        self.try_unlock(object.raw());
        result
    }

    pub fn holds_lock(&self, object: Obj) -> bool {
        self.locks.position(object.raw()).is_some()
    }

    fn check_owner(&mut self, object: Obj) -> JResult<()> {
        match self.holds_lock(object) {
            true => Ok(()),
            false => Err(self.throw(&errors::ILLEGAL_MONITOR_STATE, "current thread is not owner")),
        }
    }

    fn acquire_contended(&mut self, object: Obj) {
        let spin = || {
            (0..SPINS).any(|_| {
                std::hint::spin_loop();
                try_acquire(object.raw())
            })
        };
        if try_acquire(object.raw()) || spin() {
            return;
        }
        let (key, own) = (Queue::Entry.key(object.identity_hash(self)), self.java_thread());
        self.blocked_on = object.raw();
        own.inspect(|&own| threads::set_status(self, own, Status::Blocked));
        let must_wait = || bits(object.raw()).fetch_or(CONTENDED, Ordering::SeqCst) & LOCKED != 0;
        while !spin() {
            self.sleep_in(key, must_wait, || (), None);
        }
        own.inspect(|&own| threads::set_status(self, own, Status::Runnable));
        self.blocked_on = Ref::NULL;
    }

    /// `Object.wait`.
    pub fn wait(&mut self, object: Obj, timeout: Option<Duration>) -> JResult<()> {
        self.check_owner(object)?;
        let (key, deadline) = (Queue::Wait.key(object.identity_hash(self)), timeout.and_then(park::deadline_after));
        let status = if timeout.is_some() { Status::WaitingTimed } else { Status::Waiting };
        self.blocked_on = object.raw();
        let result = self.sleep_interruptibly(key, status, || true, || release(object.raw()), deadline);
        // A notification clears `blocked_on`, and must not be lost to an interrupt that came after it.
        let was_notified = std::mem::take(&mut self.blocked_on).is_null();
        if result != ParkResult::Invalid {
            self.acquire_contended(object);
        }
        if was_notified { Ok(()) } else { self.check_interrupt(None) }
    }

    /// `Object.notify` and `notifyAll`: wakes up to `count` waiters.
    pub fn notify(&mut self, object: Obj, count: usize) -> JResult<()> {
        self.check_owner(object)?;
        // SAFETY: a handle holds a live object.
        let key = Queue::Wait.key(unsafe { identity_hash(object.raw(), self) });
        let mut pick = picker(object.raw(), count);
        let mark_notified = |sleeper: &mut Self| {
            let choice = pick(sleeper);
            if choice == FilterOp::Unpark {
                sleeper.blocked_on = Ref::NULL;
            }
            choice
        };
        park::wake(key, mark_notified, drop);
        Ok(())
    }
}
