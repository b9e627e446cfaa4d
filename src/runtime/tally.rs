//! How often, and for how long, a thread has blocked or waited.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// Whether times are taken, as `ThreadMXBean` decides.
pub static IS_TIMED: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub count: i64,
    time: Duration,
    since: Option<Instant>,
}

impl Tally {
    pub(super) fn begin(&mut self) {
        self.count += 1;
        self.since = IS_TIMED.load(Ordering::Relaxed).then(Instant::now);
    }

    pub(super) fn end(&mut self) {
        self.time += self.since.take().map_or(Duration::ZERO, |since| since.elapsed());
    }

    pub fn time(&self) -> Option<Duration> {
        IS_TIMED.load(Ordering::Relaxed).then(|| self.time + self.since.map_or(Duration::ZERO, |since| since.elapsed()))
    }

    pub fn reset_time(&mut self) {
        *self = Tally { count: self.count, ..Tally::default() };
    }
}
