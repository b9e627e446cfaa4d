//! The beans of memory, its pools and their managers.

use std::sync::atomic::Ordering;

use crate::jdk::known::KnownClass;
use crate::jdk::management::{Area, MANAGER_BEAN, POOL_BEAN};
use crate::jdk::notifications;
use crate::native::{natives, nothing};
use crate::runtime::collections::{self, IS_VERBOSE, Moment};
use crate::runtime::{JResult, Obj, Thread, Value, vm};

natives! {
    "sun/management/MemoryImpl" {
        "getMemoryPools0" "()[Ljava/lang/management/MemoryPoolMXBean;" =>
            |thread: &mut Thread| beans(thread, &POOL_BEAN, &Area::ALL, Area::pool);
        "getMemoryManagers0" "()[Ljava/lang/management/MemoryManagerMXBean;" =>
            |thread: &mut Thread| beans(thread, &MANAGER_BEAN, &Area::ALL, Area::manager);
        "getMemoryUsage0" "(Z)Ljava/lang/management/MemoryUsage;" =>
            |thread: &mut Thread, _: Obj, is_heap| usage(thread, if is_heap { Area::Heap } else { Area::Methods });
        "setVerboseGC" "(Z)V" => |_: &mut Thread, _: Obj, is_on| IS_VERBOSE.store(is_on, Ordering::Relaxed);
    }
    "sun/management/MemoryManagerImpl" {
        "getMemoryPools0" "()[Ljava/lang/management/MemoryPoolMXBean;" =>
            |thread: &mut Thread, this| beans(thread, &POOL_BEAN, &[Area::of(this)], Area::pool);
    }
    "sun/management/MemoryPoolImpl" {
        "getMemoryManagers0" "()[Ljava/lang/management/MemoryManagerMXBean;" =>
            |thread: &mut Thread, this| beans(thread, &MANAGER_BEAN, &[Area::of(this)], Area::manager);
        "getUsage0" "()Ljava/lang/management/MemoryUsage;" => |thread: &mut Thread, this| usage(thread, Area::of(this));
        "getPeakUsage0" "()Ljava/lang/management/MemoryUsage;" => peak_usage;
        "getCollectionUsage0" "()Ljava/lang/management/MemoryUsage;" => usage_after_collection;
        "resetPeakUsage0" "()V" => reset_peak;
        "setPoolUsageSensor|setPoolCollectionSensor" "(Lsun/management/Sensor;)V" => notifications::start;
        // The pool's own fields hold them.
        "setUsageThreshold0|setCollectionThreshold0" "(JJ)V" => nothing;
    }
    "sun/management/GarbageCollectorImpl|com/sun/management/internal/GarbageCollectorExtImpl" {
        "getCollectionCount" "()J" => |_: &mut Thread| vm().heap.collections() as i64;
        "getCollectionTime" "()J" => |_: &mut Thread| vm().heap.time_collecting().as_millis() as i64;
        "setNotificationEnabled" "(Lcom/sun/management/GarbageCollectorMXBean;Z)V" => notifications::start;
    }
    // The collector has no attributes beyond the standard ones.
    "sun/management/GcInfoBuilder|com/sun/management/internal/GcInfoBuilder" {
        "getNumGcExtAttributes" "(Ljava/lang/management/GarbageCollectorMXBean;)I" => |_: &mut Thread| 0;
        "fillGcAttributeInfo"
            "(Ljava/lang/management/GarbageCollectorMXBean;I[Ljava/lang/String;[C[Ljava/lang/String;)V" => nothing;
        "getLastGcInfo0"
            "(Ljava/lang/management/GarbageCollectorMXBean;I[Ljava/lang/Object;[C[Ljava/lang/management/MemoryUsage;\
             [Ljava/lang/management/MemoryUsage;)Lcom/sun/management/GcInfo;" => last_info;
    }
}

type Bean = fn(Area, &mut Thread) -> JResult<Obj>;

fn beans(thread: &mut Thread, class: &KnownClass, areas: &[Area], bean: Bean) -> JResult<Obj> {
    let class = class.load(thread)?;
    thread.new_object_array(class, areas, |thread, &area| bean(area, thread).map(Some))
}

fn usage(thread: &mut Thread, area: Area) -> JResult<Obj> {
    area.usage(thread, Moment::now())
}

fn peak_usage(thread: &mut Thread, this: Obj) -> JResult<Obj> {
    Area::of(this).usage(thread, Moment { used: vm().heap.peak_bytes(), ..Moment::now() })
}

fn reset_peak(_: &mut Thread, this: Obj) {
    if Area::of(this) == Area::Heap {
        vm().heap.reset_peak();
    }
}

fn usage_after_collection(thread: &mut Thread, this: Obj) -> JResult<Option<Obj>> {
    let moment = collections::last().map_or(Moment { used: 0, ..Moment::now() }, |collection| collection.after);
    (Area::of(this) == Area::Heap).then(|| Area::Heap.usage(thread, moment)).transpose()
}

fn last_info(thread: &mut Thread, builder: Value) -> JResult<Option<Obj>> {
    collections::last().map(|collection| notifications::new_info(thread, builder, collection)).transpose()
}
