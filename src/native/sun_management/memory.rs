//! The beans of memory, its pool and its collector.

use crate::jdk::management::{self, UNDEFINED};
use crate::native::{natives, null};
use crate::runtime::{JResult, Obj, Thread, Value, arena, vm};

natives! {
    "sun/management/MemoryImpl|sun/management/MemoryManagerImpl|sun/management/MemoryPoolImpl" {
        "getMemoryPools0" "()[Ljava/lang/management/MemoryPoolMXBean;" => management::pools;
        "getMemoryManagers0" "()[Ljava/lang/management/MemoryManagerMXBean;" => management::managers;
        "getMemoryUsage0" "(Z)Ljava/lang/management/MemoryUsage;" => memory_usage;
        "getUsage0" "()Ljava/lang/management/MemoryUsage;" => |thread: &mut Thread| heap_usage(thread, vm().heap.used_bytes());
        "getPeakUsage0" "()Ljava/lang/management/MemoryUsage;" => |thread: &mut Thread| heap_usage(thread, vm().heap.peak_bytes());
        "getCollectionUsage0" "()Ljava/lang/management/MemoryUsage;" => null;
        "resetPeakUsage0" "()V" => |_: &mut Thread| vm().heap.reset_peak();
    }
    "sun/management/GarbageCollectorImpl|com/sun/management/internal/GarbageCollectorExtImpl" {
        "getCollectionCount" "()J" => |_: &mut Thread| vm().heap.collections() as i64;
        "getCollectionTime" "()J" => |_: &mut Thread| vm().heap.time_collecting().as_millis() as i64;
    }
}

fn heap_usage(thread: &mut Thread, used: u64) -> JResult<Obj> {
    let (heap, initial) = (&vm().heap, vm().options.flags.initial_heap as i64);
    let max = heap.max_bytes();
    management::new_usage(thread, initial, used.min(max), heap.committed_bytes().min(max), max as i64)
}

fn memory_usage(thread: &mut Thread, _this: Value, is_heap: bool) -> JResult<Obj> {
    match is_heap {
        true => heap_usage(thread, vm().heap.used_bytes()),
        false => management::new_usage(thread, UNDEFINED, arena::used_bytes(), arena::used_bytes(), UNDEFINED),
    }
}
