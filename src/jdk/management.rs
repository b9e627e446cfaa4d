//! The objects behind `java.lang.management`. There are two memory pools, the heap and the method area,
//! and each has one manager.

use std::sync::OnceLock;

use super::known::{THREAD, known_classes, known_fields};
use crate::runtime::collections::Moment;
use crate::runtime::roots::Strength;
use crate::runtime::{ClassId, JResult, Loader, Obj, Root, Symbol, Thread, Value, arena, strings, vm};

known_classes! {
    VM_MANAGEMENT = "sun/management/VMManagementImpl";
    USAGE = "java/lang/management/MemoryUsage";
    POOL_BEAN = "java/lang/management/MemoryPoolMXBean";
    MANAGER_BEAN = "java/lang/management/MemoryManagerMXBean";
    POOL = "sun/management/MemoryPoolImpl";
    MANAGER = "sun/management/MemoryManagerImpl";
    COLLECTOR = "sun/management/GarbageCollectorImpl";
    THREAD_INFO = "java/lang/management/ThreadInfo";
    SYNCHRONIZER = "java/util/concurrent/locks/AbstractOwnableSynchronizer";
}

known_fields! {
    POOL_IS_HEAP: bool = POOL."isHeap";
    USED: i64 = USAGE."used";
    PARK_BLOCKER: Obj = THREAD."parkBlocker";
    SYNCHRONIZER_OWNER: Obj = SYNCHRONIZER."exclusiveOwnerThread";
}

/// What the `jdk.management` module puts in place of [`COLLECTOR`].
const EXTENDED_COLLECTOR: &str = "com/sun/management/internal/GarbageCollectorExtImpl";
pub const COLLECTOR_NAME: &str = "Generational";
/// Stands for a limit, threshold or count that does not exist.
pub const UNDEFINED: i64 = -1;

/// Sets the flags of the optional features that the VM has.
pub fn declare_support(thread: &mut Thread) -> JResult<()> {
    const SUPPORTED: [&str; 9] = [
        "compTimeMonitoringSupport",
        "threadContentionMonitoringSupport",
        "threadAllocatedMemorySupport",
        "gcNotificationSupport",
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

fn new_usage(thread: &mut Thread, initial: i64, used: u64, committed: u64, max: i64) -> JResult<Obj> {
    let class = USAGE.load(thread)?;
    thread.construct(class, "(JJJJ)V", &[initial, used as i64, committed.max(used) as i64, max].map(Value::from))
}

fn heap_usage(thread: &mut Thread, Moment { used, committed, .. }: Moment) -> JResult<Obj> {
    let (initial, max) = (vm().options.flags.initial_heap, vm().heap.max_bytes());
    new_usage(thread, initial as i64, used.min(max), committed.min(max), max as i64)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Area {
    Heap,
    Methods,
}

impl Area {
    pub const ALL: [Area; 2] = [Area::Heap, Area::Methods];

    /// The area of a pool or manager.
    pub fn of(bean: Obj) -> Area {
        let is_heap = match POOL.loaded().is_some_and(|pool| bean.is_instance_of(pool)) {
            true => POOL_IS_HEAP.get(bean),
            false => Some(bean.class()) != MANAGER.loaded(),
        };
        if is_heap { Area::Heap } else { Area::Methods }
    }

    /// Only the heap's usage is known for a moment in the past.
    pub fn usage(self, thread: &mut Thread, moment: Moment) -> JResult<Obj> {
        match self {
            Area::Heap => heap_usage(thread, moment),
            Area::Methods => new_usage(thread, UNDEFINED, arena::used_bytes(), arena::used_bytes(), UNDEFINED),
        }
    }

    pub fn pool(self, thread: &mut Thread) -> JResult<Obj> {
        static POOLS: [OnceLock<Root>; 2] = [const { OnceLock::new() }; 2];
        once(thread, &POOLS[self as usize], |thread| {
            let (name, collection_threshold) =
                if self == Area::Heap { ("Heap", 0) } else { ("Method Area", UNDEFINED) };
            let (class, name) = (POOL.load(thread)?, strings::from_str(thread, name)?);
            let arguments = [name.into(), (self == Area::Heap).into(), 0i64.into(), collection_threshold.into()];
            thread.construct(class, "(Ljava/lang/String;ZJJ)V", &arguments)
        })
    }

    pub fn manager(self, thread: &mut Thread) -> JResult<Obj> {
        static MANAGERS: [OnceLock<Root>; 2] = [const { OnceLock::new() }; 2];
        once(thread, &MANAGERS[self as usize], |thread| {
            let (class, name) = match self {
                Area::Heap => (collector_class(thread)?, COLLECTOR_NAME),
                Area::Methods => (MANAGER.load(thread)?, "Method Area Manager"),
            };
            let name = strings::from_str(thread, name)?;
            thread.construct(class, "(Ljava/lang/String;)V", &[name.into()])
        })
    }
}

/// The bean in `slot`, which is made at the first request.
fn once(thread: &mut Thread, slot: &OnceLock<Root>, make: impl FnOnce(&mut Thread) -> JResult<Obj>) -> JResult<Obj> {
    let made = slot.get().is_none().then(|| make(thread)).transpose()?;
    thread.non_null(slot.get_or_init(|| vm().roots.add_global(Strength::Strong, made)).object())
}

fn collector_class(thread: &mut Thread) -> JResult<ClassId> {
    Loader::boot().find(thread, Symbol::intern(EXTENDED_COLLECTOR))?.map_or_else(|| COLLECTOR.load(thread), Ok)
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
