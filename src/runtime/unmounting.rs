//! Virtual threads that give up their carrier while they wait for a monitor or in `Object.wait`, as from JDK 24.
//!
//! Such a thread queues here rather than in `park`, suspends, and runs the same instruction again when it is woken.
//! The library has a thread that fetches the woken ones and schedules them.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::{Condvar, Mutex};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::monitor::{self, contend};
use super::park::Queue;
use super::roots::Strength;
use super::{JResult, Obj, Root, Thread, vm};
use crate::heap::Ref;
use crate::interpreter::Event;
use crate::jdk::continuations::{self as library, BLOCKED_ON, IS_IN_WAIT, QUEUE_ENTRY};

struct Sleepers {
    /// By the keys of `park`'s queues.
    queues: FxHashMap<usize, VecDeque<Root>>,
    woken: VecDeque<Root>,
}

static SLEEPERS: Mutex<Sleepers> =
    Mutex::new(Sleepers { queues: FxHashMap::with_hasher(FxBuildHasher), woken: VecDeque::new() });
static WOKEN: Condvar = Condvar::new();
/// How many are queued, or about to be. A thread counts itself before it looks at a monitor.
static QUEUED: AtomicUsize = AtomicUsize::new(0);

impl Sleepers {
    fn add(&mut self, key: usize, sleeper: Root) {
        sleeper.object().inspect(|&sleeper_object| QUEUE_ENTRY.set(sleeper_object, Some(sleeper)));
        self.queues.entry(key).or_default().push_back(sleeper);
    }

    /// Takes the first of a queue's threads that `is_wanted`.
    fn take(&mut self, key: usize, is_wanted: impl Fn(Obj) -> bool) -> Option<Root> {
        let queue = self.queues.get_mut(&key)?;
        let taken = queue.remove(queue.iter().position(|sleeper| sleeper.object().is_some_and(&is_wanted))?)?;
        if queue.is_empty() {
            self.queues.remove(&key);
        }
        taken.object().inspect(|&sleeper| QUEUE_ENTRY.set(sleeper, None));
        Some(taken)
    }
}

fn is_blocked_on(object: Ref) -> impl Fn(Obj) -> bool {
    move |sleeper| sleeper.get::<u32>(BLOCKED_ON.offset()) == object.bits()
}

/// Wakes one of the virtual threads that want a monitor, whose contended bit may just have been cleared.
pub(super) fn wake_contender(object: Ref, key: usize) {
    if QUEUED.load(Ordering::SeqCst) == 0 {
        return;
    }
    let mut sleepers = SLEEPERS.lock();
    if let Some(sleeper) = sleepers.take(key, is_blocked_on(object)) {
        QUEUED.fetch_sub(1, Ordering::SeqCst);
        if sleepers.queues.contains_key(&key) {
            contend(object);
        }
        sleepers.woken.push_back(sleeper);
        WOKEN.notify_one();
    }
}

/// Makes up to `count` of the virtual threads that wait on a monitor, which the caller holds, contend for it.
pub(super) fn notify(object: Ref, hash: u32, count: usize) {
    if QUEUED.load(Ordering::SeqCst) == 0 {
        return;
    }
    let mut sleepers = SLEEPERS.lock();
    for _ in 0..count {
        let Some(sleeper) = sleepers.take(Queue::Wait.key(hash), is_blocked_on(object)) else { return };
        sleeper.object().inspect(|&sleeper| library::note_notified(sleeper));
        sleepers.add(Queue::Entry.key(hash), sleeper);
        contend(object);
    }
}

impl Thread {
    /// Whether a virtual thread is running that would leave its carrier rather than block on a monitor.
    #[inline]
    pub fn unmounts_for_monitors(&self) -> bool {
        self.mounts.stack.last().is_some_and(|mount| mount.is_virtual_thread) && library::may_carry_monitors()
    }

    /// Freezes the running virtual thread so that it repeats its instruction, if that is possible.
    fn try_freeze(&mut self) -> Option<Obj> {
        let oldest = self.unmounts_for_monitors().then(|| self.continuation_start().ok())??;
        self.freeze(oldest, Event::Resume).map_err(|thrown| self.discard(thrown)).ok()?;
        self.handle(self.object)
    }

    /// Queues the running virtual thread if `must_wait`, which is asked while no one can wake it.
    fn join_queue(&mut self, own: Obj, queue: Queue, object: Obj, must_wait: impl FnOnce() -> bool) -> bool {
        let (key, mut sleepers) = (queue.key(object.identity_hash(self)), SLEEPERS.lock());
        QUEUED.fetch_add(1, Ordering::SeqCst);
        if !must_wait() {
            QUEUED.fetch_sub(1, Ordering::SeqCst);
            return false;
        }
        BLOCKED_ON.set(own, Some(object));
        sleepers.add(key, vm().roots.add_global(Strength::Strong, Some(own)));
        true
    }

    /// Leaves the queue that a virtual thread is still in if it has been woken by anything else, such as a time-out.
    pub(super) fn leave_queue(&mut self) {
        let Some(own) = self.handle(self.object) else { return };
        let Some(hash) = BLOCKED_ON.get(self, own).map(|object| object.identity_hash(self)) else { return };
        let mut sleepers = SLEEPERS.lock();
        let mut queues = [Queue::Wait, Queue::Entry].into_iter().filter(|_| QUEUE_ENTRY.get(own).is_some());
        if let Some(entry) = queues.find_map(|queue| sleepers.take(queue.key(hash), |sleeper| sleeper.is(own))) {
            QUEUED.fetch_sub(1, Ordering::SeqCst);
            vm().roots.remove_global(Strength::Strong, entry);
        }
        BLOCKED_ON.set(own, None);
    }

    /// Acquires a monitor that the thread does not hold, or else suspends.
    pub(super) fn acquire_or_suspend(&mut self, object: Obj) {
        while !monitor::spin_to_acquire(object) {
            let Some(own) = self.try_freeze() else { return self.acquire_contended(object) };
            if self.join_queue(own, Queue::Entry, object, || contend(object.raw())) {
                return library::note_blocking(own);
            }
            self.cancel_suspension();
        }
    }

    /// `Object.wait` on a monitor that the thread holds, or `None` if the carrier has to wait.
    pub(super) fn wait_unmounted(&mut self, object: Obj, millis: i64) -> Option<JResult<()>> {
        let own = self.handle(self.object).filter(|_| self.unmounts_for_monitors())?;
        if !IS_IN_WAIT.get(own) {
            if let Err(thrown) = self.check_interrupt(None) {
                return Some(Err(thrown));
            }
            self.try_freeze()?;
            library::note_waiting(own, millis);
            self.join_queue(own, Queue::Wait, object, || true);
            monitor::release(object.raw());
            return Some(Ok(()));
        }
        self.acquire_or_suspend(object);
        IS_IN_WAIT.set(own, self.is_suspending());
        Some(if self.is_suspending() || library::was_notified(own) { Ok(()) } else { self.check_interrupt(None) })
    }

    /// Waits for a virtual thread whose monitor has been released.
    pub fn next_unblocked(&mut self) -> Option<Obj> {
        let root = self.blocking(|| {
            let mut sleepers = SLEEPERS.lock();
            WOKEN.wait_while(&mut sleepers, |sleepers| sleepers.woken.is_empty());
            sleepers.woken.pop_front()
        })?;
        let sleeper = self.handle(root.raw());
        vm().roots.remove_global(Strength::Strong, root);
        sleeper
    }
}
