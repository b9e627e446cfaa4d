//! The bean of threads.

use std::sync::atomic::{AtomicBool, Ordering};

use rustc_hash::FxHashMap;

use crate::classfile::BasicType;
use crate::jdk::known::{KnownClass, OBJECT, THREAD, THREAD_SUSPENDED};
use crate::jdk::management::{self, THREAD_INFO, UNDEFINED};
use crate::jdk::snapshots::{self, Detail, Snapshot};
use crate::jdk::{threads, traces};
use crate::native::natives;
use crate::os::clock::CpuTime;
use crate::runtime::tally::{IS_TIMED, Tally};
use crate::runtime::{JResult, Obj, Thread, Value, collections};

natives! {
    "sun/management/VMManagementImpl" {
        "isThreadAllocatedMemoryEnabled" "()Z" => |_: &mut Thread| SHOWS_ALLOCATION.load(Ordering::Relaxed);
        "isThreadContentionMonitoringEnabled" "()Z" => |_: &mut Thread| IS_TIMED.load(Ordering::Relaxed);
        "isThreadCpuTimeEnabled" "()Z" => |_: &mut Thread| SHOWS_CPU_TIME.load(Ordering::Relaxed);
    }
    "sun/management/ThreadImpl" {
        "getThreads" "()[Ljava/lang/Thread;" => |thread: &mut Thread| array(thread, &THREAD, threads::all_alive(thread));
        "resetPeakThreadCount0" "()V" => |_: &mut Thread| threads::reset_peak();
        "setThreadCpuTimeEnabled0" "(Z)V" => |_: &mut Thread, is_on: bool| SHOWS_CPU_TIME.store(is_on, Ordering::Relaxed);
        "setThreadAllocatedMemoryEnabled0" "(Z)V" =>
            |_: &mut Thread, is_on: bool| SHOWS_ALLOCATION.store(is_on, Ordering::Relaxed);
        "setThreadContentionMonitoringEnabled0" "(Z)V" => |_: &mut Thread, is_on| IS_TIMED.store(is_on, Ordering::Relaxed);
        "resetContentionTimes0" "(J)V" => reset_times;
        "getThreadTotalCpuTime0" "(J)J" => of_one(total_time);
        "getThreadUserCpuTime0" "(J)J" => of_one(user_time);
        "getThreadAllocatedMemory0" "(J)J" => of_one(allocated_bytes);
        "getThreadTotalCpuTime1" "([J[J)V" => of_several(total_time);
        "getThreadUserCpuTime1" "([J[J)V" => of_several(user_time);
        "getThreadAllocatedMemory1" "([J[J)V" => of_several(allocated_bytes);
        "getTotalThreadAllocatedMemory" "()J" => |_: &mut Thread| collections::allocated_bytes() as i64;
        "getThreadInfo1" "([JI[Ljava/lang/management/ThreadInfo;)V" => fill_infos;
        "dumpThreads0" "([JZZI)[Ljava/lang/management/ThreadInfo;" => dump;
        "dumpThreads0" "([JZZ)[Ljava/lang/management/ThreadInfo;" =>
            |thread: &mut Thread, ids, monitors, synchronizers| dump(thread, ids, monitors, synchronizers, -1);
        "findMonitorDeadlockedThreads0" "()[Ljava/lang/Thread;" => |thread: &mut Thread| deadlocked(thread, false);
        "findDeadlockedThreads0" "()[Ljava/lang/Thread;" => |thread: &mut Thread| deadlocked(thread, true);
    }
}

static SHOWS_CPU_TIME: AtomicBool = AtomicBool::new(true);
static SHOWS_ALLOCATION: AtomicBool = AtomicBool::new(true);

/// The id that stands for the calling thread.
const CURRENT: i64 = 0;
/// A flag in the state of a `ThreadInfo`.
const SUSPENDED: i32 = 1 << 20;

fn array(thread: &mut Thread, component: &KnownClass, elements: Vec<Obj>) -> JResult<Obj> {
    let component = component.load(thread)?;
    thread.new_object_array(component, elements, |_, element| Ok(Some(element)))
}

type Gauge = fn(&Thread) -> i64;

fn total_time(thread: &Thread) -> i64 {
    thread.cpu_clock.read(CpuTime::Total).as_nanos() as i64
}

fn user_time(thread: &Thread) -> i64 {
    thread.cpu_clock.read(CpuTime::User).as_nanos() as i64
}

fn allocated_bytes(thread: &Thread) -> i64 {
    thread.tlab.allocated() as i64
}

fn id_of(thread: &mut Thread) -> Option<i64> {
    thread.scope(|thread| Some(threads::ID.get(thread.java_thread()?)))
}

fn measure(thread: &mut Thread, ids: &[i64], gauge: Gauge) -> Vec<i64> {
    if matches!(*ids, [id] if id == CURRENT || Some(id) == id_of(thread)) {
        return vec![gauge(thread)];
    }
    // A thread that has only just been started has used nothing.
    let mut values: FxHashMap<i64, i64> =
        threads::all_alive(thread).into_iter().map(|it| (threads::ID.get(it), 0)).collect();
    thread.stop_world(|world| values.extend(world.threads().filter_map(|other| Some((id_of(other)?, gauge(other))))));
    ids.iter().map(|id| values.get(id).copied().unwrap_or(UNDEFINED)).collect()
}

fn of_one(gauge: Gauge) -> impl Fn(&mut Thread, i64) -> i64 {
    move |thread, id| measure(thread, &[id], gauge)[0]
}

fn of_several(gauge: Gauge) -> impl Fn(&mut Thread, Obj, Obj) {
    move |thread, ids, results| {
        let ids = ids.elements(thread).to_vec();
        measure(thread, &ids, gauge)
            .into_iter()
            .enumerate()
            .for_each(|(index, value)| results.set_element(index, value));
    }
}

/// The library asks this only for all threads at once.
fn reset_times(thread: &mut Thread) {
    thread.stop_world(|world| {
        world.threads().flat_map(|it| [&mut it.blockings, &mut it.waits]).for_each(Tally::reset_time)
    });
}

fn new_info(thread: &mut Thread, snapshot: Snapshot) -> JResult<Obj> {
    let Snapshot { java_thread, status, frames, monitors, synchronizers, awaited, owner, blockings, waits, .. } =
        snapshot;
    let monitors = monitors.into_iter().filter(|(_, frame)| frame.is_none_or(|frame| frame < frames.len()));
    let (monitors, depths): (Vec<_>, Vec<_>) =
        monitors.map(|(it, frame)| (it, frame.map_or(-1, |it| it as i32))).unzip();
    let depths = thread.new_primitive_array(BasicType::Int, &depths)?;
    let millis = |tally: Tally| tally.time().map_or(UNDEFINED, |time| time.as_millis() as i64);
    let tallies = [blockings.count, millis(blockings), waits.count, millis(waits)].map(Value::Long);
    let (monitors, synchronizers) = (array(thread, &OBJECT, monitors)?, array(thread, &OBJECT, synchronizers)?);
    let class = THREAD_INFO.load(thread)?;
    let status = if THREAD_SUSPENDED.get(java_thread) { status | SUSPENDED } else { status };
    let state = [java_thread.into(), status.into(), awaited.into(), owner.into()];
    let held = [traces::new_elements(thread, frames)?.into(), monitors.into(), depths.into(), synchronizers.into()];
    thread.construct(class, management::THREAD_INFO_CONSTRUCTOR, &[state, tallies, held].concat())
}

/// The infos of some threads, or of all.
fn infos(thread: &mut Thread, ids: Option<Obj>, detail: Detail) -> JResult<Obj> {
    let class = THREAD_INFO.load(thread)?;
    let snapshots = snapshots::take(thread, detail);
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
    let snapshots = snapshots::take(thread, Detail::default());
    let found: Vec<_> =
        snapshots::deadlocks(&snapshots, with_synchronizers).concat().iter().map(|it| it.java_thread).collect();
    (!found.is_empty()).then(|| array(thread, &THREAD, found)).transpose()
}
