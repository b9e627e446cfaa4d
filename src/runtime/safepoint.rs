//! Stopping the world.
//!
//! A thread is either running, when it may hold raw references, or safe, when it touches neither the heap nor its
//! Java frames. The world is stopped when every other thread is safe; a running thread becomes safe at its next poll.
//! A running thread must not wait for anything that another thread can hold across a safepoint.

use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;

use super::{Thread, vm};

struct Member(NonNull<Thread>);

// SAFETY: a member is looked at by other threads only while the world is stopped, or through atomics.
unsafe impl Send for Member {}

#[derive(Default)]
pub struct World {
    /// Held for as long as the world is stopped.
    threads: Mutex<Vec<Member>>,
    is_stopping: AtomicBool,
}

/// Proof that the world is stopped, and the way to every thread.
pub struct Stopped<'a>(&'a [Member]);

impl Stopped<'_> {
    /// All threads, the calling one too.
    pub fn threads(&mut self) -> impl Iterator<Item = &mut Thread> {
        // SAFETY: a thread stays alive while it is a member, and all but the caller are safe.
        self.0.iter().map(|member| unsafe { &mut *member.0.as_ptr() })
    }
}

impl World {
    pub(super) fn join(&self, thread: &mut Thread) {
        self.threads.lock().push(Member(NonNull::from(&mut *thread)));
        thread.resume();
    }

    pub(super) fn leave(&self, thread: &mut Thread) {
        thread.become_safe();
        self.threads.lock().retain(|member| !std::ptr::eq(member.0.as_ptr(), thread));
    }
}

impl Thread {
    /// Promises not to touch the heap until [`Thread::resume`].
    #[inline]
    pub fn become_safe(&self) {
        self.is_safe.store(true, Ordering::Release);
    }

    /// Takes up running again, after any collection that is under way.
    #[inline]
    pub fn resume(&mut self) {
        self.is_safe.store(false, Ordering::SeqCst);
        if vm().world.is_stopping.load(Ordering::SeqCst) {
            self.wait_for_world();
        }
    }

    #[cold]
    fn wait_for_world(&mut self) {
        self.become_safe();
        let _restarted = vm().world.threads.lock();
        self.is_safe.store(false, Ordering::SeqCst);
    }

    /// Lets the world stop, if another thread is waiting for that.
    pub fn poll(&mut self) {
        if !self.has_request {
            self.restore_limits();
        }
        if vm().world.is_stopping.load(Ordering::SeqCst) {
            self.wait_for_world();
        }
    }

    /// Runs `body`, which may block but must not touch any object, without holding up collections.
    #[inline]
    pub fn blocking<R>(&mut self, body: impl FnOnce() -> R) -> R {
        self.become_safe();
        let result = body();
        self.resume();
        result
    }

    /// Runs `body` while all other threads are stopped. It must not allocate or run Java code.
    pub fn stop_world<R>(&mut self, body: impl FnOnce(&mut Stopped) -> R) -> R {
        let world = &vm().world;
        self.become_safe();
        let members = world.threads.lock();
        world.is_stopping.store(true, Ordering::SeqCst);
        // SAFETY: members are alive, and only their atomics are used before they are safe.
        let threads = || members.iter().map(|member| unsafe { member.0.as_ref() });
        let is_running = |thread: &&Self| !thread.is_safe.load(Ordering::SeqCst);
        threads().filter(is_running).for_each(Self::trip_limits);
        for thread in threads() {
            for attempt in (0u32..).take_while(|_| is_running(&thread)) {
                match attempt {
                    0..200 => std::hint::spin_loop(),
                    200..2000 => std::thread::yield_now(),
                    _ => std::thread::sleep(Duration::from_micros(50)),
                }
            }
        }
        let result = body(&mut Stopped(&members));
        world.is_stopping.store(false, Ordering::SeqCst);
        self.is_safe.store(false, Ordering::SeqCst);
        result
    }
}
