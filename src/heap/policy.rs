//! Trades time against memory: how big eden is, who is promoted, and when old space is collected.
//!
//! The policy only does arithmetic on what collections report, and never looks at the heap or at a clock.

use std::time::Duration;

use super::LARGE_OBJECT_BYTES;
use super::scavenge::{Survival, Tenuring};
use super::space::EDEN_PER_SURVIVOR;

const MB: usize = 1 << 20;
const SMALLEST_EDEN: usize = 4 * MB;
/// Eden doubles while young collections take more than this share of the time, and halves below the next.
const GROWING_SHARE: f64 = 0.03;
const SHRINKING_SHARE: f64 = 0.004;
/// Eden grows to this size whatever the live data, and to twice as much while collections take a painful share.
const AFFORDABLE_EDEN: usize = 32 * MB;
const PAINFUL_SHARE: f64 = 0.15;
/// Beyond that, eden may be as big as old space divided by this.
const OLD_PER_EDEN: usize = 8;
/// Eden is resized only after this many collections at one size.
const COLLECTIONS_PER_DECISION: u32 = 2;
const OLDEST_SURVIVOR: usize = 6;
/// While survivors do not die, only a sample of this fraction of the usual amount stays young.
const SAMPLE_DIVISOR: usize = 16;
const SMALLEST_OLD_HEADROOM: usize = 16 * MB;
/// A heap is crowded if a full collection leaves less than its maximum divided by this.
const CROWDED_DIVISOR: usize = 50;
/// After this many full collections in a row have left the heap crowded, the program is out of memory.
const CROWDED_COLLECTIONS: u32 = 4;

/// Time spent in one kind of collection, and in all.
#[derive(Copy, Clone, Default)]
pub struct Cost {
    pub pause: Duration,
    pub elapsed: Duration,
}

impl Cost {
    fn share(self) -> f64 {
        self.pause.as_secs_f64() / self.elapsed.as_secs_f64().max(f64::MIN_POSITIVE)
    }
}

pub struct YoungReport {
    pub cost: Cost,
    /// The bytes in eden and in the survivor space before the collection.
    pub eden: usize,
    pub survivors: usize,
    pub survival: Survival,
    /// The bytes in old space after it.
    pub old: usize,
}

pub struct FullReport {
    pub cost: Cost,
    /// The bytes in old space before the collection.
    pub old: usize,
    pub live: usize,
    /// The size of the allocation that is waiting.
    pub wanted: usize,
}

pub struct Policy {
    pub eden: usize,
    pub tenuring: Tenuring,
    /// Once old space holds more than this, the next collection is a full one.
    pub old_limit: usize,
    max: usize,
    initial: usize,
    largest_eden: usize,
    /// Of the young collections since eden's size was last considered.
    recent_cost: Cost,
    recent_collections: u32,
    /// The bytes that the last full collection left.
    live: usize,
    crowded_collections: u32,
}

impl Policy {
    pub fn new(initial: usize, max: usize, largest_eden: usize) -> Policy {
        let eden = SMALLEST_EDEN.min(largest_eden);
        let mut policy = Policy {
            eden,
            tenuring: Tenuring { age: OLDEST_SURVIVOR, survivor_bytes: eden / EDEN_PER_SURVIVOR },
            old_limit: 0,
            max,
            initial,
            largest_eden,
            recent_cost: Cost::default(),
            recent_collections: 0,
            live: 0,
            crowded_collections: 0,
        };
        policy.set_old_limit(0, 0);
        policy
    }

    /// Whether an object of this size is born old. Most big arrays die young too, so eden takes those that suit it.
    pub fn is_large(&self, bytes: usize) -> bool {
        bytes > LARGE_OBJECT_BYTES.max(self.eden / 8)
    }

    pub fn largest_tlab(&self) -> usize {
        (self.eden / 64).min(LARGE_OBJECT_BYTES / 2)
    }

    pub fn after_young(&mut self, report: &YoungReport) {
        self.recent_cost.pause += report.cost.pause;
        self.recent_cost.elapsed += report.cost.elapsed;
        self.recent_collections += 1;
        if self.recent_collections == COLLECTIONS_PER_DECISION {
            self.resize_eden(report);
            (self.recent_cost, self.recent_collections) = (Cost::default(), 0);
        }
        self.tenuring = self.choose_tenuring(report);
    }

    fn resize_eden(&mut self, report: &YoungReport) {
        let share = self.recent_cost.share();
        let affordable = if share > PAINFUL_SHARE { 2 * AFFORDABLE_EDEN } else { AFFORDABLE_EDEN };
        let ceiling = affordable.max(report.old / OLD_PER_EDEN).min(self.largest_eden);
        // A collection that was asked for before eden had filled says nothing about eden's size.
        if share > GROWING_SHARE && report.eden >= self.eden / 2 {
            self.eden = (self.eden * 2).min(ceiling / MB * MB).max(self.eden);
        } else if share < SHRINKING_SHARE {
            self.eden = (self.eden / 2 / MB * MB).max(SMALLEST_EDEN).min(self.eden);
        }
    }

    fn choose_tenuring(&self, report: &YoungReport) -> Tenuring {
        let survivor_bytes = self.eden / EDEN_PER_SURVIVOR;
        let sample = survivor_bytes / SAMPLE_DIVISOR;
        let survived_again: usize = report.survival[1..].iter().sum();
        if report.survivors > sample / 2 && survived_again > report.survivors / 10 * 9 {
            return Tenuring { age: 1, survivor_bytes: sample };
        }
        // Keep as many ages young as fill half the survivor space.
        let mut total = 0;
        let fitting = report.survival.iter().take_while(|&bytes| {
            total += bytes;
            total <= survivor_bytes / 2
        });
        Tenuring { age: (fitting.count() + 1).min(OLDEST_SURVIVOR), survivor_bytes }
    }

    pub fn after_full(&mut self, report: &FullReport) {
        let added = report.old.saturating_sub(self.live);
        let only_growing = report.live.saturating_sub(self.live) >= added - added / 8;
        let generous = only_growing || report.cost.share() > PAINFUL_SHARE;
        self.live = report.live;
        let needed = report.live.saturating_add(report.wanted);
        let needed = if needed <= self.max { needed } else { report.live };
        self.set_old_limit(needed, if generous { needed } else { needed / 2 });
    }

    fn set_old_limit(&mut self, needed: usize, headroom: usize) {
        let wished = (needed + headroom.max(SMALLEST_OLD_HEADROOM).max(self.eden)).max(self.initial);
        // Eden needs some of what is left.
        self.old_limit = wished.min(needed + (self.max - needed) / 4 * 3);
    }

    /// Whether so little is free after a full collection that the next would follow at once.
    pub fn is_crowded(&self, free: usize) -> bool {
        free < self.max / CROWDED_DIVISOR
    }

    /// Notes what the last resort has left free, and tells whether to give up rather than to keep collecting.
    pub fn is_exhausted(&mut self, free: usize) -> bool {
        self.crowded_collections = if self.is_crowded(free) { self.crowded_collections + 1 } else { 0 };
        let exhausted = self.crowded_collections == CROWDED_COLLECTIONS || self.is_crowded(free.saturating_mul(16));
        if exhausted {
            self.crowded_collections = 0;
        }
        exhausted
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn collect_young(policy: &mut Policy, pause_millis: u64, old: usize, survival: &[usize]) {
        let cost = Cost { pause: Duration::from_millis(pause_millis), elapsed: Duration::from_secs(1) };
        let mut report = YoungReport { cost, eden: policy.eden, survivors: MB, survival: Survival::default(), old };
        report.survival[..survival.len()].copy_from_slice(survival);
        policy.after_young(&report);
    }

    #[test]
    fn eden_follows_the_cost_of_collecting_and_the_live_data() {
        let mut policy = Policy::new(0, 4096 * MB, 512 * MB);
        for (pause_millis, old, eden) in [(10, 0, 4), (50, 0, 32), (300, 0, 64), (50, 1024, 128), (1, 1024, 4)] {
            (0..40).for_each(|_| collect_young(&mut policy, pause_millis, old * MB, &[]));
            assert_eq!(policy.eden, eden * MB);
        }
    }

    #[test]
    fn survivors_that_crowd_or_never_die_are_promoted_early() {
        let mut policy = Policy::new(0, 4096 * MB, 512 * MB);
        collect_young(&mut policy, 10, 0, &[1000, 1000]);
        assert_eq!((policy.tenuring.age, policy.tenuring.survivor_bytes), (OLDEST_SURVIVOR, MB));
        collect_young(&mut policy, 10, 0, &[MB / 3, MB / 3]);
        assert_eq!((policy.tenuring.age, policy.tenuring.survivor_bytes), (2, MB));
        collect_young(&mut policy, 10, 0, &[MB, MB]);
        assert_eq!((policy.tenuring.age, policy.tenuring.survivor_bytes), (1, MB / SAMPLE_DIVISOR));
    }
}
