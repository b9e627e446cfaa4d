//! The bean of threads.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::classfile::BasicType;
use crate::heap::Ref;
use crate::jdk::known::{KnownClass, OBJECT, THREAD};
use crate::jdk::management::{self, PARK_BLOCKER, SYNCHRONIZER, SYNCHRONIZER_OWNER, THREAD_INFO, UNDEFINED};
use crate::jdk::threads::{self, ID as THREAD_ID};
use crate::jdk::traces;
use crate::native::natives;
use crate::os::clock::CpuTime;
use crate::runtime::frames::{JavaFrame, platform_frames};
use crate::runtime::{JResult, Obj, Thread};

natives! {
    "sun/management/VMManagementImpl" {
        "isThreadCpuTimeEnabled" "()Z" => |_: &mut Thread| SHOWS_CPU_TIME.load(Ordering::Relaxed);
    }
    "sun/management/ThreadImpl" {
        "getThreads" "()[Ljava/lang/Thread;" => |thread: &mut Thread| array(thread, &THREAD, threads::all_alive(thread));
        "resetPeakThreadCount0" "()V" => |_: &mut Thread| threads::reset_peak();
        "setThreadCpuTimeEnabled0" "(Z)V" => |_: &mut Thread, is_on: bool| SHOWS_CPU_TIME.store(is_on, Ordering::Relaxed);
        "getThreadTotalCpuTime0" "(J)J" => |thread: &mut Thread, id: i64| cpu_times(thread, &[id], CpuTime::Total)[0];
        "getThreadUserCpuTime0" "(J)J" => |thread: &mut Thread, id: i64| cpu_times(thread, &[id], CpuTime::User)[0];
        "getThreadTotalCpuTime1" "([J[J)V" => |thread: &mut Thread, ids: Obj, out: Obj| fill_times(thread, ids, out, CpuTime::Total);
        "getThreadUserCpuTime1" "([J[J)V" => |thread: &mut Thread, ids: Obj, out: Obj| fill_times(thread, ids, out, CpuTime::User);
        "getThreadInfo1" "([JI[Ljava/lang/management/ThreadInfo;)V" => fill_infos;
        "dumpThreads0" "([JZZI)[Ljava/lang/management/ThreadInfo;" => dump;
        "findMonitorDeadlockedThreads0" "()[Ljava/lang/Thread;" => |thread: &mut Thread| deadlocked(thread, false);
        "findDeadlockedThreads0" "()[Ljava/lang/Thread;" => |thread: &mut Thread| deadlocked(thread, true);
    }
}

static SHOWS_CPU_TIME: AtomicBool = AtomicBool::new(true);

/// The id that stands for the calling thread.
const CURRENT: i64 = 0;

fn array(thread: &mut Thread, component: &KnownClass, elements: Vec<Obj>) -> JResult<Obj> {
    let component = component.load(thread)?;
    thread.new_object_array(component, elements, |_, element| Ok(Some(element)))
}

fn cpu_times(thread: &mut Thread, ids: &[i64], kind: CpuTime) -> Vec<i64> {
    if ids == [CURRENT] {
        return vec![thread.cpu_clock.read(kind).as_nanos() as i64];
    }
    let time = |other: &mut Thread| {
        other.scope(|it| Some((THREAD_ID.get(it.java_thread()?), it.cpu_clock.read(kind).as_nanos() as i64)))
    };
    let times: FxHashMap<i64, i64> = thread.stop_world(|world| world.threads().filter_map(time).collect());
    ids.iter().map(|id| times.get(id).copied().unwrap_or(UNDEFINED)).collect()
}

fn fill_times(thread: &mut Thread, ids: Obj, results: Obj, kind: CpuTime) {
    let ids = ids.elements(thread).to_vec();
    cpu_times(thread, &ids, kind).into_iter().enumerate().for_each(|(index, time)| results.set_element(index, time));
}

/// What a thread was doing at one moment.
#[derive(Clone)]
struct Snapshot {
    java_thread: Obj,
    status: i32,
    frames: Vec<JavaFrame>,
    monitors: Vec<Obj>,
    synchronizers: Vec<Obj>,
    /// The monitor or synchronizer that it waits for, and the thread that holds that.
    awaited: Option<Obj>,
    owner: Option<Obj>,
    awaits_monitor: bool,
}

/// How much a snapshot holds. A negative depth means every frame.
#[derive(Clone, Copy, Default)]
struct Detail {
    depth: i32,
    monitors: bool,
    synchronizers: bool,
}

/// All live threads, by id.
fn snapshots(thread: &mut Thread, detail: Detail) -> BTreeMap<i64, Snapshot> {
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
            let held = other.locks.held().iter().rev().filter(|it| it.is_nested == 0 && it.object != other.blocked_on);
            let snapshot = Snapshot {
                java_thread,
                status: threads::status_bits(own, java_thread),
                frames: traces::shown(platform_frames(other))
                    .take(detail.depth.try_into().unwrap_or(usize::MAX))
                    .collect(),
                monitors: held.filter(|_| detail.monitors).filter_map(|held| own.handle(held.object)).collect(),
                synchronizers: owned.remove(&other.platform_object().bits()).unwrap_or_default(),
                awaited: monitor.or(blocker),
                owner,
                awaits_monitor: monitor.is_some(),
            };
            Some((THREAD_ID.get(java_thread), snapshot))
        };
        stopped.iter().filter_map(snapshot).collect()
    })
}

fn synchronizer_owner(thread: &Thread, blocker: Obj) -> Option<Obj> {
    SYNCHRONIZER.loaded().filter(|&class| blocker.is_instance_of(class))?;
    SYNCHRONIZER_OWNER.get(thread, blocker)
}

fn new_info(thread: &mut Thread, snapshot: Snapshot) -> JResult<Obj> {
    let Snapshot { java_thread, status, frames, monitors, synchronizers, awaited, owner, .. } = snapshot;
    // A lock stack does not say which frame took a monitor.
    let depths = thread.new_primitive_array(BasicType::Int, &vec![UNDEFINED as i32; monitors.len()])?;
    let (monitors, synchronizers) = (array(thread, &OBJECT, monitors)?, array(thread, &OBJECT, synchronizers)?);
    let class = THREAD_INFO.load(thread)?;
    let state = [java_thread.into(), status.into(), awaited.into(), owner.into()];
    let held = [traces::new_elements(thread, frames)?.into(), monitors.into(), depths.into(), synchronizers.into()];
    thread.construct(class, management::THREAD_INFO_CONSTRUCTOR, &[state, [UNDEFINED.into(); 4], held].concat())
}

/// The infos of some threads, or of all.
fn infos(thread: &mut Thread, ids: Option<Obj>, detail: Detail) -> JResult<Obj> {
    let class = THREAD_INFO.load(thread)?;
    let snapshots = snapshots(thread, detail);
    let all = || snapshots.keys().copied().collect();
    let ids: Vec<i64> = ids.map_or_else(all, |ids| ids.elements(thread).to_vec());
    thread.new_object_array(class, ids, |thread, id| {
        snapshots.get(&id).map(|snapshot| new_info(thread, snapshot.clone())).transpose()
    })
}

fn dump(thread: &mut Thread, ids: Option<Obj>, monitors: bool, synchronizers: bool, depth: i32) -> JResult<Obj> {
    infos(thread, ids, Detail { depth, monitors, synchronizers })
}

fn fill_infos(thread: &mut Thread, ids: Obj, depth: i32, results: Obj) -> JResult<()> {
    let infos = infos(thread, Some(ids), Detail { depth, ..Detail::default() })?;
    (0..infos.length()).for_each(|index| results.set_element(index, infos.element(thread, index)));
    Ok(())
}

/// The threads that wait for each other in a circle, or null.
fn deadlocked(thread: &mut Thread, with_synchronizers: bool) -> JResult<Option<Obj>> {
    let snapshots = snapshots(thread, Detail::default());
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
        found.extend(path.iter().skip_while(|&&id| id != closing).map(|id| snapshots[id].java_thread));
    }
    (!found.is_empty()).then(|| array(thread, &THREAD, found)).transpose()
}
