//! The compiler's threads, and the work that waits for them.

use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::{Condvar, Mutex};

use super::Gear;
use super::compile::compile;
use crate::interpreter::{BodyId, Pc};
use crate::runtime::Thread;

const MOST_THREADS: usize = 4;
const STACK_SIZE: usize = 4 << 20;

static WAITING: Mutex<Vec<Task>> = Mutex::new(Vec::new());
static SUBMITTED: Condvar = Condvar::new();

#[derive(Clone, Copy)]
pub struct Task {
    pub body: BodyId,
    pub entry_pc: Option<Pc>,
    pub gear: Gear,
}

impl Task {
    fn is_queued(&self) -> &AtomicBool {
        &self.body.compilation.is_queued[usize::from(self.entry_pc.is_some())]
    }

    /// What would otherwise be interpreted comes first, and then the hottest; a body gains heat while it waits.
    fn urgency(&self) -> (bool, u32) {
        let compilation = &self.body.compilation;
        (self.entry_pc.is_some() || compilation.code.get().is_none(), compilation.periods.load(Relaxed))
    }

    /// A task that fails stays marked as queued, so that it is not tried again.
    fn run(self, thread: &mut Thread) {
        thread.scope(|thread| {
            self.body.method.class.owner.hold(thread);
            self.is_queued().store(!compile(thread, self), Relaxed);
        });
    }
}

/// Queues a task, and says whether it is new.
pub fn submit(task: Task) -> bool {
    static THREADS: Once = Once::new();
    if task.is_queued().swap(true, Relaxed) {
        return false;
    }
    WAITING.lock().push(task);
    SUBMITTED.notify_one();
    THREADS.call_once(|| {
        // Without a thread of its own, the program is merely interpreted.
        let _ = Thread::spawn("compiler", Some(STACK_SIZE), |thread| {
            let cores = std::thread::available_parallelism().map_or(1, usize::from);
            (1..MOST_THREADS.min(cores - 1)).for_each(|_| drop(Thread::spawn("compiler", Some(STACK_SIZE), serve)));
            serve(thread);
        });
    });
    true
}

/// Compiles on the calling thread.
pub fn compile_now(thread: &mut Thread, task: Task) {
    if !task.is_queued().swap(true, Relaxed) {
        task.run(thread);
    }
}

fn serve(thread: &mut Thread) {
    loop {
        thread.blocking(|| SUBMITTED.wait_while(&mut WAITING.lock(), |waiting| waiting.is_empty()));
        // Only a running thread takes a task, so that its class is not unloaded in between.
        take_next().inspect(|task| task.run(thread));
    }
}

fn take_next() -> Option<Task> {
    let mut waiting = WAITING.lock();
    let first = (0..waiting.len()).max_by_key(|&index| waiting[index].urgency())?;
    Some(waiting.swap_remove(first))
}

pub fn withdraw(is_unwanted: impl Fn(&Task) -> bool) {
    WAITING.lock().retain(|task| !is_unwanted(task));
}
