//! `Thread.stop`, `suspend` and `resume`, in the releases that have them.
//!
//! A request is noted in the target's `Thread` object. The target serves it at its next method entry or loop head, and
//! until then its limits stay tripped.

use super::park::{Queue, wake_thread};
use super::{JResult, Obj, Thread};
use crate::interpreter::{BodyId, Pc};
use crate::jdk::known::{THREAD_STOP, THREAD_SUSPENDED};

impl Thread {
    /// Makes a thread throw `error`, and ends any sleep that it is in.
    pub fn stop(&mut self, java_thread: Obj, error: Obj) -> JResult<()> {
        THREAD_STOP.set(java_thread, Some(error));
        self.alert(java_thread)?;
        self.interrupt(java_thread);
        Ok(())
    }

    pub fn suspend(&mut self, java_thread: Obj) -> JResult<()> {
        THREAD_SUSPENDED.set(java_thread, true);
        self.alert(java_thread)
    }

    pub fn end_suspension(&mut self, java_thread: Obj) {
        THREAD_SUSPENDED.set(java_thread, false);
        wake_thread(Queue::Own.key(java_thread.identity_hash(self)), java_thread);
    }

    fn alert(&mut self, java_thread: Obj) -> JResult<()> {
        if java_thread.raw() == self.platform_object() {
            return self.serve();
        }
        self.stop_world(|world| {
            world
                .threads()
                .filter(|other| other.platform_object() == java_thread.raw())
                .for_each(Self::expect_requests);
        });
        Ok(())
    }

    /// Makes the thread look for requests. One that starts does so for those that came too early.
    pub fn expect_requests(&mut self) {
        self.has_request = true;
        self.trip_limits();
    }

    /// For a poll of the newest frame, which stands at `pc`.
    #[inline]
    pub fn serve_requests(&mut self, body: BodyId, pc: Pc) -> JResult<()> {
        if self.has_request && (pc == Pc::ENTRY || body.may_throw_at(pc)) { self.scope(Self::serve) } else { Ok(()) }
    }

    #[cold]
    fn serve(&mut self) -> JResult<()> {
        self.has_request = false;
        let Some(own) = self.java_thread() else { return Ok(()) };
        while THREAD_SUSPENDED.get(own) {
            self.sleep_in(Queue::Own.key(own.identity_hash(self)), || THREAD_SUSPENDED.get(own), || (), None);
        }
        let Some(error) = THREAD_STOP.get(self, own) else { return Ok(()) };
        THREAD_STOP.set(own, None);
        Err(self.raise(error))
    }
}
