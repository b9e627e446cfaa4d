//! `Thread`.

use std::time::Duration;

use rustc_hash::FxHashMap;

use super::object::timeout;
use crate::heap::Ref;
use crate::jdk::known;
use crate::jdk::{scoped_values, threads, traces};
use crate::native::{natives, nothing};
use crate::runtime::frames::{JavaFrame, java_frames, platform_frames};
use crate::runtime::{JResult, Obj, Thread, array_class, vm};

natives! {
    "java/lang/Thread" {
        "registerNatives|clearInterruptEvent" "()V" => nothing;
        "currentCarrierThread" "()Ljava/lang/Thread;" => |thread: &mut Thread| thread.java_thread();
        "start0" "()V" => threads::start;
        "isAlive" "()Z" => |_: &mut Thread, this: Obj| threads::is_alive(this);
        "yield|yield0" "()V" => |thread: &mut Thread| thread.blocking(std::thread::yield_now);
        "sleep" "(J)V" => |thread: &mut Thread, millis: i64| sleep(thread, millis, Duration::from_millis);
        "sleep0|sleepNanos0" "(J)V" => |thread: &mut Thread, nanos: i64| sleep(thread, nanos, Duration::from_nanos);
        "holdsLock" "(Ljava/lang/Object;)Z" => |thread: &mut Thread, object: Obj| thread.holds_lock(object);
        "interrupt0" "()V" => interrupt;
        "isInterrupted" "(Z)Z" => is_interrupted;
        "getThreads|getAllThreads" "()[Ljava/lang/Thread;" => all_threads;
        "dumpThreads" "([Ljava/lang/Thread;)[[Ljava/lang/StackTraceElement;" => dump_threads;
        "getStackTrace0" "()Ljava/lang/Object;" => stack_trace;
        "countStackFrames" "()I" => |thread: &mut Thread, this: Obj| stacks(thread, &[this])[0].as_ref().map_or(0, Vec::len) as i32;
        "setPriority0" "(I)V" => nothing;
        "setNativeName" "(Ljava/lang/String;)V" => nothing;
        "ensureMaterializedForStackWalk" "(Ljava/lang/Object;)V" => nothing;
        "getNextThreadIdOffset" "()J" => |_: &mut Thread| vm().core.next_thread_id.as_ptr() as i64;
        "findScopedValueBindings" "()Ljava/lang/Object;" => scoped_values::bindings_on_stack;
        "scopedValueCache" "()[Ljava/lang/Object;" =>
            |thread: &mut Thread| scoped_values::CACHE.get(thread, thread.java_thread()?);
        "setScopedValueCache" "([Ljava/lang/Object;)V" => set_scoped_value_cache;
        "stop0" "(Ljava/lang/Object;)V" => Thread::stop;
        "suspend0" "()V" => Thread::suspend;
        "resume0" "()V" => Thread::end_suspension;
    }
}

fn sleep(thread: &mut Thread, time: i64, unit: fn(u64) -> Duration) -> JResult<()> {
    let time = timeout(thread, time)?;
    thread.sleep(unit(time))
}

fn interrupt(thread: &mut Thread, this: Obj) {
    if threads::is_alive(this) {
        thread.interrupt(this);
    }
}

/// Up to JDK 11 the flag is the VM's, and is gone with its thread.
fn is_interrupted(_: &mut Thread, this: Obj, clear: bool) -> bool {
    let is_set = threads::is_alive(this) && known::THREAD_INTERRUPTED.get(this);
    if is_set && clear {
        known::THREAD_INTERRUPTED.set(this, false);
    }
    is_set
}

fn set_scoped_value_cache(thread: &mut Thread, cache: Option<Obj>) -> JResult<()> {
    thread.non_null(thread.java_thread()).map(|own| scoped_values::CACHE.set(own, cache))
}

fn all_threads(thread: &mut Thread) -> JResult<Obj> {
    let class = known::THREAD.load(thread)?;
    thread.new_object_array(class, threads::all_alive(thread), |_, java_thread| Ok(Some(java_thread)))
}

/// The frames of some threads at one moment, for those that are on a stack.
fn stacks(thread: &mut Thread, java_threads: &[Obj]) -> Vec<Option<Vec<JavaFrame>>> {
    let stacks: Vec<Option<Vec<JavaFrame>>> = thread.stop_world(|world| {
        let named = world.threads().map(|thread| &*thread).flat_map(|it| [(it.object, it), (it.platform_object(), it)]);
        let stopped: FxHashMap<Ref, &Thread> = named.collect();
        let frames = |wanted: Ref| match stopped.get(&wanted)? {
            thread if wanted == thread.platform_object() => Some(traces::shown(platform_frames(thread)).collect()),
            thread => Some(traces::shown(java_frames(thread)).collect()),
        };
        java_threads.iter().map(|wanted| frames(wanted.raw())).collect()
    });
    stacks.iter().flatten().flatten().for_each(|frame| frame.hold(thread));
    stacks
}

fn dump_threads(thread: &mut Thread, array: Obj) -> JResult<Obj> {
    let java_threads: Vec<Obj> = (0..array.length()).filter_map(|index| array.element(thread, index)).collect();
    let (element, stacks) = (traces::ELEMENT.load(thread)?, stacks(thread, &java_threads));
    let trace = array_class(thread, element)?;
    thread.new_object_array(trace, stacks, |thread, frames| {
        traces::new_elements(thread, frames.unwrap_or_default()).map(Some)
    })
}

fn stack_trace(thread: &mut Thread, this: Obj) -> JResult<Option<Obj>> {
    stacks(thread, &[this]).remove(0).map(|frames| traces::new_elements(thread, frames)).transpose()
}
