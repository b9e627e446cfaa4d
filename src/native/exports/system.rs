//! Clocks, locks, and facts about the process.

use parking_lot::{Condvar, Mutex};

use crate::jdk::{jni, properties};
use crate::native::jni::Reference;
use crate::native::jni::entry::{IntoC, from_c};
use crate::os::abi::Returned;
use crate::os::{clock, limits};
use crate::runtime::{Thread, vm};

#[unsafe(no_mangle)]
extern "C" fn JVM_GetInterfaceVersion() -> i32 {
    jni::exports_version()
}

#[unsafe(no_mangle)]
extern "C" fn JVM_InitProperties(thread: &mut Thread, target: Reference) -> Returned {
    from_c(thread, |thread| {
        let target = target.object(thread);
        thread.non_null(target).and_then(|target| properties::add_to(thread, target).map(|()| target)).into_c()
    })
}

#[unsafe(no_mangle)]
extern "C" fn JVM_CurrentTimeMillis() -> i64 {
    clock::since_epoch().as_millis() as i64
}

#[unsafe(no_mangle)]
extern "C" fn JVM_NanoTime() -> i64 {
    clock::monotonic().as_nanos() as i64
}

#[unsafe(no_mangle)]
extern "C" fn JVM_ActiveProcessorCount() -> i32 {
    vm().options.processors() as i32
}

#[unsafe(no_mangle)]
extern "C" fn JVM_SupportsCX8() -> bool {
    cfg!(target_has_atomic = "64")
}

/// Whether the library may read a container's limits.
#[unsafe(no_mangle)]
extern "C" fn JVM_IsUseContainerSupport() -> bool {
    vm().options.flags.respects_container
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsContainerized() -> bool {
    limits::is_contained()
}

/// A lock that is held from one call to another.
#[derive(Default)]
struct RawMonitor {
    is_held: Mutex<bool>,
    released: Condvar,
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorCreate() -> Box<RawMonitor> {
    Box::default()
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorDestroy(_monitor: Box<RawMonitor>) {}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorEnter(monitor: &RawMonitor) -> i32 {
    let mut is_held = monitor.is_held.lock();
    monitor.released.wait_while(&mut is_held, |is_held| *is_held);
    *is_held = true;
    0
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorExit(monitor: &RawMonitor) {
    *monitor.is_held.lock() = false;
    monitor.released.notify_one();
}
