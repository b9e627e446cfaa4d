//! What all threads are doing at one moment: their frames, the locks that they hold and await, and their deadlocks.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::management::{PARK_BLOCKER, SYNCHRONIZER, SYNCHRONIZER_OWNER};
use super::threads::{self, ID as THREAD_ID};
use super::traces;
use crate::heap::Ref;
use crate::runtime::frames::{JavaFrame, platform_frames, raw_reference_in};
use crate::runtime::tally::Tally;
use crate::runtime::{Obj, Thread};

/// What a thread was doing at one moment.
#[derive(Clone)]
pub struct Snapshot {
    pub java_thread: Obj,
    pub status: i32,
    pub frames: Vec<JavaFrame>,
    /// With the index of the frame that took each, unless C code or the VM did.
    pub monitors: Vec<(Obj, Option<usize>)>,
    pub synchronizers: Vec<Obj>,
    /// The monitor or synchronizer that it waits for, and the thread that holds that.
    pub awaited: Option<Obj>,
    pub owner: Option<Obj>,
    pub awaits_monitor: bool,
    pub blockings: Tally,
    pub waits: Tally,
}

impl Snapshot {
    fn starting(thread: &Thread, java_thread: Obj) -> Snapshot {
        let (frames, monitors, synchronizers, awaited, owner, awaits_monitor, blockings, waits) = Default::default();
        let status = threads::status_bits(thread, java_thread);
        Snapshot {
            java_thread,
            status,
            frames,
            monitors,
            synchronizers,
            awaited,
            owner,
            awaits_monitor,
            blockings,
            waits,
        }
    }
}

/// How much a snapshot holds. A negative depth means every frame.
#[derive(Clone, Copy, Default)]
pub struct Detail {
    pub depth: i32,
    pub monitors: bool,
    pub synchronizers: bool,
}

/// All live threads, by id.
pub fn take(thread: &mut Thread, detail: Detail) -> BTreeMap<i64, Snapshot> {
    thread.stop_world(|world| {
        let synchronizers =
            SYNCHRONIZER.loaded().filter(|_| detail.synchronizers).map(|class| world.instances_of(class));
        let stopped: Vec<&Thread> = world.threads().map(|thread| &*thread).collect();
        let own = stopped.iter().find(|it| std::ptr::eq(**it, Thread::current())).expect("the caller is a thread");
        let holders = stopped.iter().flat_map(|it| it.locks.held().iter().map(move |held| (held.object, *it)));
        // A thread that waits on a monitor keeps it on its lock stack, but does not own it.
        let holders = holders.filter(|(object, holder)| holder.blocked_on != *object);
        let owners: FxHashMap<u32, Ref> =
            holders.map(|(object, holder)| (object.bits(), holder.platform_object())).collect();
        let mut owned = FxHashMap::<u32, Vec<Obj>>::default();
        for synchronizer in synchronizers.into_iter().flatten().filter_map(|object| own.handle(object)) {
            if let Some(owner) = SYNCHRONIZER_OWNER.get(own, synchronizer) {
                owned.entry(owner.raw().bits()).or_default().push(synchronizer);
            }
        }
        let snapshot = |other: &&Thread| {
            let java_thread = own.handle(other.platform_object()).filter(|&it| threads::is_alive(it))?;
            let (monitor, blocker) = (own.handle(other.blocked_on), PARK_BLOCKER.get(own, java_thread));
            let owner = match monitor {
                Some(monitor) => owners.get(&monitor.raw().bits()).and_then(|&owner| own.handle(owner)),
                None => blocker.and_then(|blocker| synchronizer_owner(own, blocker)),
            };
            let held = if detail.monitors { owned_monitors(other) } else { Vec::new() };
            let snapshot = Snapshot {
                java_thread,
                status: threads::status_bits(own, java_thread),
                frames: traces::shown(platform_frames(other))
                    .take(detail.depth.try_into().unwrap_or(usize::MAX))
                    .inspect(|frame| frame.hold(own))
                    .collect(),
                monitors: held.into_iter().filter_map(|(object, frame)| Some((own.handle(object)?, frame))).collect(),
                synchronizers: owned.remove(&other.platform_object().bits()).unwrap_or_default(),
                awaited: monitor.or(blocker),
                owner,
                awaits_monitor: monitor.is_some(),
                blockings: other.blockings,
                waits: other.waits,
            };
            Some((THREAD_ID.get(java_thread), snapshot))
        };
        // A thread that has only just been started has no stack yet.
        let starting = threads::all_alive(own).into_iter().map(|it| (THREAD_ID.get(it), Snapshot::starting(own, it)));
        let mut all: BTreeMap<_, _> = starting.collect();
        all.extend(stopped.iter().filter_map(snapshot));
        all
    })
}

fn synchronizer_owner(thread: &Thread, blocker: Obj) -> Option<Obj> {
    SYNCHRONIZER.loaded().filter(|&class| blocker.is_instance_of(class))?;
    SYNCHRONIZER_OWNER.get(thread, blocker)
}

/// The monitors that a stopped thread owns, newest first, each with the place in its trace of the frame that took it.
fn owned_monitors(thread: &Thread) -> Vec<(Ref, Option<usize>)> {
    let held = thread.locks.held().iter().rev().filter(|it| it.object != thread.blocked_on);
    let mut monitors: Vec<_> = held.map(|it| (it.object, None)).collect();
    let mut shown = 0;
    // The frames of a carrier lie below those of its virtual thread, and are not searched.
    for (depth, frame) in platform_frames(thread).enumerate().filter(|_| thread.carrier.is_null()) {
        for object in frame.body.locks_at(frame.pc).filter_map(|register| raw_reference_in(thread, depth, register)) {
            monitors.iter_mut().filter(|it| **it == (object, None)).take(1).for_each(|it| it.1 = Some(shown));
        }
        shown += usize::from(!frame.method().is_hidden());
    }
    monitors
}

/// The groups of threads that wait for each other in a circle.
pub fn deadlocks(snapshots: &BTreeMap<i64, Snapshot>, with_synchronizers: bool) -> Vec<Vec<&Snapshot>> {
    let next = |id: &i64| {
        let waiter = snapshots.get(id)?;
        let is_stuck =
            if waiter.awaits_monitor { waiter.status == threads::Status::Blocked as i32 } else { with_synchronizers };
        waiter.owner.filter(|_| is_stuck).map(|owner| THREAD_ID.get(owner))
    };
    let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
    for &start in snapshots.keys() {
        let path: Vec<i64> = std::iter::successors(Some(start), next).take_while(|&id| seen.insert(id)).collect();
        let Some(closing) = path.last().and_then(next) else { continue };
        let circle: Vec<_> = path.iter().skip_while(|&&id| id != closing).map(|id| &snapshots[id]).collect();
        found.extend((!circle.is_empty()).then_some(circle));
    }
    found
}
