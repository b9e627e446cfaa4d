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
/// A bigger eden than this gains nothing while what survives once survives for good.
const EDEN_FOR_LASTING_DATA: usize = 16 * MB;
/// Eden may grow to this size whatever the live data. While collections take a painful share of the time, it may
/// match old space up to twice this size.
const AFFORDABLE_EDEN: usize = 32 * MB;
const PAINFUL_SHARE: f64 = 0.15;
/// Beyond that, eden may be as big as old space divided by this.
const OLD_PER_EDEN: usize = 8;
/// The collections at one size of eden that it takes to justify a bigger one, and a smaller one.
const COLLECTIONS_TO_GROW: u32 = 2;
const COLLECTIONS_TO_SHRINK: u32 = 16;
const OLDEST_SURVIVOR: usize = 6;
/// While survivors do not die, only a sample of this fraction of the usual amount stays young.
const SAMPLE_DIVISOR: usize = 16;
/// Fewer survivors than this say nothing about lifetimes.
const SMALLEST_SAMPLE: usize = 32 << 10;
const SMALLEST_OLD_HEADROOM: usize = 16 * MB;
/// A heap that only grows may triple between full collections, but get no more than this beyond doubling.
const LARGEST_GROWTH_BONUS: usize = 128 * MB;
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
    /// Whether nearly all that survives one young collection survives the next.
    survivors_last: bool,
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
            survivors_last: false,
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
        self.survivors_last = if report.survivors >= SMALLEST_SAMPLE {
            report.survival[1..].iter().sum::<usize>() > report.survivors / 10 * 9
        } else {
            self.survivors_last && report.survival[0] >= SMALLEST_SAMPLE
        };
        self.recent_cost.pause += report.cost.pause;
        self.recent_cost.elapsed += report.cost.elapsed;
        self.recent_collections += 1;
        if let Some(eden) = self.reconsider_eden(report) {
            (self.eden, self.recent_cost, self.recent_collections) = (eden, Cost::default(), 0);
        }
        self.tenuring = self.choose_tenuring(report);
    }

    /// Eden's next size, once the recent collections are enough to tell.
    fn reconsider_eden(&self, report: &YoungReport) -> Option<usize> {
        let share = self.recent_cost.share();
        // A collection that was asked for before eden had filled says nothing about eden's size.
        if self.recent_collections >= COLLECTIONS_TO_GROW && share > GROWING_SHARE && report.eden >= self.eden / 2 {
            let ceiling = self.eden_ceiling(report, share).min(self.largest_eden) / MB * MB;
            return Some((self.eden * 2).min(ceiling).max(self.eden));
        }
        let smaller = (self.eden / 2 / MB * MB).max(SMALLEST_EDEN).min(self.eden);
        let eden = if share < SHRINKING_SHARE { smaller } else { self.eden };
        (self.recent_collections == COLLECTIONS_TO_SHRINK).then_some(eden)
    }

    fn eden_ceiling(&self, report: &YoungReport, share: f64) -> usize {
        if self.survivors_last {
            return EDEN_FOR_LASTING_DATA;
        }
        let relief = if share > PAINFUL_SHARE { report.old.min(2 * AFFORDABLE_EDEN) } else { 0 };
        AFFORDABLE_EDEN.max(relief).max(report.old / OLD_PER_EDEN)
    }

    fn choose_tenuring(&self, report: &YoungReport) -> Tenuring {
        let survivor_bytes = self.eden / EDEN_PER_SURVIVOR;
        if self.survivors_last {
            return Tenuring { age: 1, survivor_bytes: survivor_bytes / SAMPLE_DIVISOR };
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
        let only_growing = added > 0 && report.live.saturating_sub(self.live) >= added - added / 8;
        self.live = report.live;
        let needed = report.live.saturating_add(report.wanted);
        let needed = if needed <= self.max { needed } else { report.live };
        let headroom = if only_growing {
            needed + report.live.min(LARGEST_GROWTH_BONUS)
        } else if report.cost.share() > PAINFUL_SHARE {
            needed
        } else {
            needed / 2
        };
        self.set_old_limit(needed, headroom);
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
        (0..100).for_each(|_| collect_young(&mut policy, 500, 1024 * MB, &[MB, MB]));
        assert_eq!(policy.eden, EDEN_FOR_LASTING_DATA);
        for (pause_millis, old, eden) in [(10, 0, 16), (300, 0, 32), (300, 99, 64), (50, 1024, 128), (1, 1024, 4)] {
            (0..100).for_each(|_| collect_young(&mut policy, pause_millis, old * MB, &[]));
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
