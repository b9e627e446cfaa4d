//! Monitors. An object's header has a locked bit and a contended bit; who owns it is on that thread's lock stack.
//!
//! There are no monitor objects: contenders and waiters sleep in `park`'s queues. A thread sets the contended bit
//! before it sleeps, and whoever unlocks and then finds that bit wakes one. Compiled code has the fast paths inline.

use std::ops::Range;
use std::sync::atomic::{AtomicU8, Ordering};
use std::time::Duration;

use parking_lot_core::{FilterOp, ParkResult};

use super::object::identity_hash;
use super::park::{self, Queue};
use super::{JResult, Obj, Thread, unmounting};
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

    /// The entries above the first `kept`, each as a word whose low half is its object.
    pub(super) fn words_from(&mut self, kept: usize) -> Range<*mut u64> {
        let (len, entries) = (self.len(), self.entries.as_mut_ptr().cast::<u64>());
        entries.wrapping_add(kept.min(len) + 1)..entries.wrapping_add(len + 1)
    }

    /// Forgets the entries above the first `kept`, whose monitors stay locked.
    pub(super) fn truncate(&mut self, kept: usize) {
        self.top = self.top.min(self.entries.as_mut_ptr().wrapping_add(kept));
    }

    /// Takes over the monitors of [`LockStack::words_from`].
    pub(super) fn extend(&mut self, words: &[u64]) {
        words.iter().for_each(|&word| self.push(Ref::from_bits(word as u32), word >> 32 != 0));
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

/// Tries for a little while, in case the owner is about to leave.
pub(super) fn spin_to_acquire(object: Obj) -> bool {
    (0..SPINS).any(|_| {
        let is_acquired = try_acquire(object.raw());
        std::hint::spin_loop();
        is_acquired
    })
}

/// Asks whoever next unlocks the object to wake a thread, and says whether it is locked.
pub(super) fn contend(object: Ref) -> bool {
    bits(object).fetch_or(CONTENDED, Ordering::SeqCst) & LOCKED != 0
}

#[inline]
pub(super) fn release(object: Ref) {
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
    unmounting::wake_contender(object, key);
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

    /// As [`Thread::lock`], for the interpreter, which runs the instruction again if a virtual thread suspends in it.
    pub fn lock_or_suspend(&mut self, object: Obj) {
        if !self.unmounts_for_monitors() || self.holds_lock(object) {
            return self.lock(object);
        }
        self.acquire_or_suspend(object);
        if !self.is_suspending() {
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

    pub(super) fn acquire_contended(&mut self, object: Obj) {
        if spin_to_acquire(object) {
            return;
        }
        let (key, own) = (Queue::Entry.key(object.identity_hash(self)), self.java_thread());
        self.blocked_on = object.raw();
        self.blockings.begin();
        own.inspect(|&own| threads::set_status(self, own, Status::Blocked));
        let must_wait = || contend(object.raw());
        while !spin_to_acquire(object) {
            self.sleep_in(key, must_wait, || (), None);
        }
        self.blockings.end();
        own.inspect(|&own| threads::set_status(self, own, Status::Runnable));
        self.blocked_on = Ref::NULL;
    }

    /// `Object.wait`.
    pub fn wait(&mut self, object: Obj, timeout: Option<Duration>) -> JResult<()> {
        self.check_owner(object)?;
        if let Some(outcome) = self.wait_unmounted(object, timeout.map_or(0, |timeout| timeout.as_millis() as i64)) {
            return outcome;
        }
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
        let hash = unsafe { identity_hash(object.raw(), self) };
        let mut pick = picker(object.raw(), count);
        let mark_notified = |sleeper: &mut Self| {
            let choice = pick(sleeper);
            if choice == FilterOp::Unpark {
                sleeper.blocked_on = Ref::NULL;
            }
            choice
        };
        let mut left = count;
        park::wake(Queue::Wait.key(hash), mark_notified, |woken| left -= woken.unparked_threads);
        unmounting::notify(object.raw(), hash, left);
        Ok(())
    }
}
