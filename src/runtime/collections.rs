//! A record of the latest collections, for the management beans and `-verbose:gc`.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use super::vm;

/// How far a reader may fall behind before it misses collections.
const KEPT: usize = 64;

pub static IS_VERBOSE: AtomicBool = AtomicBool::new(false);
static HISTORY: Mutex<History> =
    Mutex::new(History { latest: VecDeque::new(), full_ended: Duration::ZERO, freed_bytes: 0 });
static ADDED: Condvar = Condvar::new();

struct History {
    latest: VecDeque<Collection>,
    full_ended: Duration,
    freed_bytes: u64,
}

/// The heap at a moment since the VM's start.
#[derive(Clone, Copy)]
pub struct Moment {
    pub time: Duration,
    pub used: u64,
    pub committed: u64,
}

impl Moment {
    pub fn now() -> Moment {
        Moment { time: vm().started.elapsed(), used: vm().heap.used_bytes(), committed: vm().heap.committed_bytes() }
    }
}

#[derive(Clone, Copy)]
pub struct Collection {
    /// From 1.
    pub number: u64,
    pub before: Moment,
    pub after: Moment,
    pub was_full: bool,
    pub was_explicit: bool,
}

impl Collection {
    pub fn cause(&self) -> &'static str {
        if self.was_explicit { "System.gc()" } else { "Allocation Failure" }
    }
}

pub(super) fn record(collection: Collection) {
    let Collection { before, after, was_full, .. } = collection;
    if IS_VERBOSE.load(Ordering::Relaxed) {
        let (kind, seconds) = (if was_full { "Full GC" } else { "GC" }, (after.time - before.time).as_secs_f64());
        let [before, after, size] = [before.used, after.used, after.committed].map(|bytes| bytes >> 10);
        vm().options
            .report_stream()
            .say(&format!("[{kind} ({})  {before}K->{after}K({size}K), {seconds:.7} secs]", collection.cause()));
    }
    let mut history = HISTORY.lock();
    if history.latest.len() == KEPT {
        history.latest.pop_front();
    }
    history.latest.push_back(collection);
    history.freed_bytes += before.used.saturating_sub(after.used);
    if was_full {
        history.full_ended = after.time;
    }
    ADDED.notify_all();
}

pub fn last() -> Option<Collection> {
    HISTORY.lock().latest.back().copied()
}

/// Waits for the first collection after the one with this number.
pub fn next_after(number: u64) -> Collection {
    let mut history = HISTORY.lock();
    loop {
        if let Some(&next) = history.latest.iter().find(|collection| collection.number > number) {
            return next;
        }
        ADDED.wait(&mut history);
    }
}

/// All that threads have taken from the heap so far.
pub fn allocated_bytes() -> u64 {
    HISTORY.lock().freed_bytes + vm().heap.used_bytes()
}

pub fn since_full() -> Duration {
    vm().started.elapsed().saturating_sub(HISTORY.lock().full_ended)
}
