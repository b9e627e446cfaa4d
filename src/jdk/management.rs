//! The objects behind `java.lang.management`. The heap is one memory pool, which has one collector.

use parking_lot::Mutex;

use super::known::{THREAD, known_classes, known_fields};
use crate::runtime::roots::Strength;
use crate::runtime::{JResult, Loader, Obj, Root, Symbol, Thread, Value, strings, vm};

known_classes! {
    VM_MANAGEMENT = "sun/management/VMManagementImpl";
    USAGE = "java/lang/management/MemoryUsage";
    POOL_BEAN = "java/lang/management/MemoryPoolMXBean";
    MANAGER_BEAN = "java/lang/management/MemoryManagerMXBean";
    POOL = "sun/management/MemoryPoolImpl";
    COLLECTOR = "sun/management/GarbageCollectorImpl";
    THREAD_INFO = "java/lang/management/ThreadInfo";
    SYNCHRONIZER = "java/util/concurrent/locks/AbstractOwnableSynchronizer";
}

known_fields! {
    PARK_BLOCKER: Obj = THREAD."parkBlocker";
    SYNCHRONIZER_OWNER: Obj = SYNCHRONIZER."exclusiveOwnerThread";
}

/// What the `jdk.management` module puts in place of [`COLLECTOR`].
const EXTENDED_COLLECTOR: &str = "com/sun/management/internal/GarbageCollectorExtImpl";
/// Stands for a limit, threshold or count that does not exist.
pub const UNDEFINED: i64 = -1;

/// Sets the flags of the optional features that the VM has.
pub fn declare_support(thread: &mut Thread) -> JResult<()> {
    const SUPPORTED: [&str; 5] = [
        "currentThreadCpuTimeSupport",
        "otherThreadCpuTimeSupport",
        "objectMonitorUsageSupport",
        "synchronizerUsageSupport",
        "bootClassPathSupport",
    ];
    let class = VM_MANAGEMENT.load(thread)?;
    let is_supported = |name: Symbol| SUPPORTED.iter().any(|it| name.is(it));
    class
        .fields
        .iter()
        .filter(|field| is_supported(field.name))
        .for_each(|field| class.mirror().set(field.offset, true));
    Ok(())
}

pub fn new_usage(thread: &mut Thread, initial: i64, used: u64, committed: u64, max: i64) -> JResult<Obj> {
    let class = USAGE.load(thread)?;
    thread.construct(class, "(JJJJ)V", &[initial, used as i64, committed.max(used) as i64, max].map(Value::from))
}

/// The bean in `slot`, which is made at the first request.
fn bean(
    thread: &mut Thread,
    slot: &Mutex<Option<Root>>,
    make: fn(&mut Thread) -> JResult<Obj>,
) -> JResult<Option<Obj>> {
    if let Some(root) = *slot.lock() {
        return Ok(root.object());
    }
    let made = make(thread)?;
    Ok(slot.lock().get_or_insert_with(|| vm().roots.add_global(Strength::Strong, Some(made))).object())
}

pub fn pools(thread: &mut Thread) -> JResult<Obj> {
    static HEAP: Mutex<Option<Root>> = Mutex::new(None);
    let class = POOL_BEAN.load(thread)?;
    thread.new_object_array(class, [&HEAP], |thread, slot| bean(thread, slot, new_pool))
}

pub fn managers(thread: &mut Thread) -> JResult<Obj> {
    static HEAP: Mutex<Option<Root>> = Mutex::new(None);
    let class = MANAGER_BEAN.load(thread)?;
    thread.new_object_array(class, [&HEAP], |thread, slot| bean(thread, slot, new_collector))
}

fn new_pool(thread: &mut Thread) -> JResult<Obj> {
    let (class, name) = (POOL.load(thread)?, strings::from_str(thread, "Heap")?);
    thread.construct(class, "(Ljava/lang/String;ZJJ)V", &[name.into(), true.into(), UNDEFINED.into(), UNDEFINED.into()])
}

fn new_collector(thread: &mut Thread) -> JResult<Obj> {
    let extended = Loader::boot().find(thread, Symbol::intern(EXTENDED_COLLECTOR))?;
    let class = extended.map_or_else(|| COLLECTOR.load(thread), Ok)?;
    let name = strings::from_str(thread, "Generational")?;
    thread.construct(class, "(Ljava/lang/String;)V", &[name.into()])
}

/// The constructor of `ThreadInfo`: the thread, its status, the lock that it waits for and that lock's owner, the count
/// and time of its blocking and of its waiting, its stack, its monitors and their frames' depths, its synchronizers.
pub const THREAD_INFO_CONSTRUCTOR: &str = "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ\
    [Ljava/lang/StackTraceElement;[Ljava/lang/Object;[I[Ljava/lang/Object;)V";

/// The version of the management interface that this release specifies.
pub fn version() -> &'static str {
    match vm().jdk.release {
        ..10 => "1.2",
        10..14 => "2.0",
        14..21 => "3.0",
        _ => "4.0",
    }
}
