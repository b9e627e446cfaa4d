//! The natives of `Unsafe` that may throw, block or allocate. Its accesses to memory are intrinsics.
//!
//! From JDK 9 most of these have a `0` after their names, and Java code has checked their arguments.

use std::time::Duration;

use super::intrinsics::copy::move_elements;
use super::{natives, nothing};
use crate::classfile::{AccessFlags, BasicType};
use crate::heap::ARRAY_DATA_OFFSET;
use crate::jdk::known::{self, errors, known_classes};
use crate::jdk::reflection;
use crate::os::{clock, memory};
use crate::runtime::frames::java_frames;
use crate::runtime::park::deadline_after;
use crate::runtime::{ClassId, FieldId, JResult, MethodId, Obj, Symbol, Thread, Value};

natives! {
    "sun/misc/Unsafe|jdk/internal/misc/Unsafe" {
        "registerNatives" "()V" => nothing;
        "addressSize|addressSize0" "()I" => |_: &mut Thread| size_of::<usize>() as i32;
        "pageSize" "()I" => |_: &mut Thread| memory::page_size() as i32;
        "isBigEndian0" "()Z" => |_: &mut Thread| cfg!(target_endian = "big");
        "unalignedAccess0" "()Z" => |_: &mut Thread| true;
        "arrayBaseOffset|arrayBaseOffset0" "(Ljava/lang/Class;)I" => array_base_offset;
        "arrayIndexScale|arrayIndexScale0" "(Ljava/lang/Class;)I" => array_index_scale;
        "objectFieldOffset|objectFieldOffset0" "(Ljava/lang/reflect/Field;)J" => object_field_offset;
        "objectFieldOffset1" "(Ljava/lang/Class;Ljava/lang/String;)J" => named_field_offset;
        "staticFieldOffset|staticFieldOffset0" "(Ljava/lang/reflect/Field;)J" => static_field_offset;
        "staticFieldBase|staticFieldBase0" "(Ljava/lang/reflect/Field;)Ljava/lang/Object;" => static_field_base;
        "shouldBeInitialized|shouldBeInitialized0" "(Ljava/lang/Class;)Z" => should_be_initialized;
        "ensureClassInitialized|ensureClassInitialized0" "(Ljava/lang/Class;)V" => ensure_initialized;
        "allocateInstance" "(Ljava/lang/Class;)Ljava/lang/Object;" => allocate_instance;
        "throwException" "(Ljava/lang/Throwable;)V" => throw_exception;
        "allocateMemory|allocateMemory0" "(J)J" => |thread: &mut Thread, this, bytes| reallocate(thread, this, 0, bytes);
        "reallocateMemory|reallocateMemory0" "(JJ)J" => reallocate;
        "freeMemory|freeMemory0" "(J)V" => free;
        "copyMemory|copyMemory0" "(Ljava/lang/Object;JLjava/lang/Object;JJ)V" => copy_memory;
        "setMemory|setMemory0" "(Ljava/lang/Object;JJB)V" => set_memory;
        "copySwapMemory0" "(Ljava/lang/Object;JLjava/lang/Object;JJJ)V" =>
            |thread: &mut Thread, _: Value, source, from, target, to, bytes, size| {
                copy_swapped(thread, source, from, target, to, bytes, size)
            };
        "monitorEnter" "(Ljava/lang/Object;)V" => |thread: &mut Thread, _: Value, object| thread.lock(object);
        "monitorExit" "(Ljava/lang/Object;)V" => |thread: &mut Thread, _: Value, object| thread.unlock(object);
        "tryMonitorEnter" "(Ljava/lang/Object;)Z" => try_monitor_enter;
        "park" "(ZJ)V" => park;
        "unpark" "(Ljava/lang/Object;)V" => unpark;
        "getLoadAverage|getLoadAverage0" "([DI)I" => load_average;
    }
    "java/nio/Bits" {
        "copySwapMemory0" "(Ljava/lang/Object;JLjava/lang/Object;JJJ)V" => copy_swapped;
    }
    "java/util/concurrent/atomic/AtomicLong" {
        "VMSupportsCS8" "()Z" => |_: &mut Thread| true;
    }
    "jdk/internal/misc/ScopedMemoryAccess" {
        "registerNatives" "()V" => nothing;
        "closeScope0"
            "(Ljdk/internal/misc/ScopedMemoryAccess$Scope;Ljdk/internal/misc/ScopedMemoryAccess$Scope$ScopedAccessError;)Z|\
             (Ljdk/internal/foreign/MemorySessionImpl;)Z|\
             (Ljdk/internal/foreign/MemorySessionImpl;Ljdk/internal/misc/ScopedMemoryAccess$ScopedAccessError;)V"
            => close_scope;
    }
}

known_classes! {
    ILLEGAL_ACCESS_EXCEPTION = "java/lang/IllegalAccessException";
}

/// For a class that is no array, HotSpot means to throw an exception that does not exist.
fn array_index_scale(thread: &mut Thread, _: Value, class: ClassId) -> JResult<i32> {
    class
        .is_array()
        .then(|| class.element_type.size() as i32)
        .ok_or_else(|| thread.throw(&errors::NO_CLASS_DEF_FOUND, "java/lang/InvalidClassException"))
}

fn array_base_offset(thread: &mut Thread, this: Value, class: ClassId) -> JResult<i32> {
    array_index_scale(thread, this, class).map(|_| ARRAY_DATA_OFFSET as i32)
}

fn named_field_offset(thread: &mut Thread, _: Value, class: ClassId, name: Obj) -> JResult<i64> {
    let name = Symbol::intern(name.to_modified_utf8(thread));
    let field = class.fields.iter().find(|field| field.name == name);
    field.map(|field| field.offset.into()).ok_or_else(|| thread.throw(&errors::INTERNAL, name))
}

fn reflected_field(thread: &mut Thread, reflected: Obj, is_static: bool) -> JResult<FieldId> {
    let field = reflection::field_of(thread, reflected);
    require(thread, field.is_static() == is_static).map(|()| field)
}

fn require(thread: &mut Thread, is_legal: bool) -> JResult<()> {
    if is_legal { Ok(()) } else { Err(thread.throw_without_message(&errors::ILLEGAL_ARGUMENT)) }
}

fn object_field_offset(thread: &mut Thread, _: Value, field: Obj) -> JResult<i64> {
    Ok(reflected_field(thread, field, false)?.offset.into())
}

fn static_field_offset(thread: &mut Thread, _: Value, field: Obj) -> JResult<i64> {
    Ok(reflected_field(thread, field, true)?.offset.into())
}

fn static_field_base(thread: &mut Thread, _: Value, field: Obj) -> JResult<ClassId> {
    Ok(reflected_field(thread, field, true)?.class)
}

fn should_be_initialized(_: &mut Thread, _: Value, class: ClassId) -> bool {
    !class.is_initialized()
}

fn ensure_initialized(thread: &mut Thread, _: Value, class: ClassId) -> JResult<()> {
    class.initialize(thread)
}

fn allocate_instance(thread: &mut Thread, _: Value, class: ClassId) -> JResult<Obj> {
    if class.is_primitive() {
        Err(thread.throw_without_message(&errors::INSTANTIATION_EXCEPTION))
    } else if class.is_array() || class.flags.intersects(AccessFlags::ABSTRACT | AccessFlags::INTERFACE) {
        Err(thread.throw(&errors::INSTANTIATION_EXCEPTION, class))
    } else if Some(class) == known::CLASS.loaded() {
        Err(thread.throw(&ILLEGAL_ACCESS_EXCEPTION, class))
    } else {
        thread.new_instance(class)
    }
}

fn throw_exception(thread: &mut Thread, _: Value, exception: Obj) -> JResult<()> {
    Err(thread.raise(exception))
}

fn reallocate(thread: &mut Thread, this: Value, address: i64, bytes: i64) -> JResult<i64> {
    require(thread, bytes >= 0)?;
    if bytes == 0 {
        free(thread, this, address);
        return Ok(0);
    }
    // SAFETY: the Java caller vouches that the address is null or came from here.
    match unsafe { libc::realloc(address as *mut _, bytes as usize) } as i64 {
        0 => Err(thread.throw(&errors::OUT_OF_MEMORY, format_args!("Unable to allocate {bytes} bytes"))),
        address => Ok(address),
    }
}

fn free(_: &mut Thread, _: Value, address: i64) {
    // SAFETY: the Java caller vouches that the address is null or came from `reallocate`.
    unsafe { libc::free(address as *mut _) }
}

/// Good until the next safepoint.
fn address_of(base: Option<Obj>, offset: i64) -> *mut u8 {
    Obj::raw_or_null(base).address().wrapping_add(offset as usize) as *mut u8
}

fn copy_memory(
    thread: &mut Thread,
    _: Value,
    source: Option<Obj>,
    from: i64,
    target: Option<Obj>,
    to: i64,
    bytes: i64,
) -> JResult<()> {
    let has_references = |target: Obj| matches!(target.class().element_type, BasicType::Reference | BasicType::Void);
    require(thread, bytes == 0 || bytes > 0 && !target.is_some_and(has_references))?;
    // SAFETY: the Java caller vouches for both ranges.
    unsafe { move_elements(address_of(source, from), address_of(target, to), bytes as usize) };
    Ok(())
}

fn set_memory(thread: &mut Thread, _: Value, base: Option<Obj>, offset: i64, bytes: i64, value: i32) -> JResult<()> {
    require(thread, bytes >= 0)?;
    // SAFETY: the Java caller vouches for the range.
    unsafe { address_of(base, offset).write_bytes(value as u8, bytes as usize) };
    Ok(())
}

/// Copies elements of `size` bytes, and reverses the bytes of each.
fn copy_swapped(_: &mut Thread, source: Option<Obj>, from: i64, target: Option<Obj>, to: i64, bytes: i64, size: i64) {
    if bytes == 0 {
        return;
    }
    let (from, to) = (address_of(source, from), address_of(target, to));
    // SAFETY: the Java caller vouches for both ranges.
    let copied = unsafe {
        std::ptr::copy(from, to, bytes as usize);
        std::slice::from_raw_parts_mut(to, bytes as usize)
    };
    match size {
        2 => copied.as_chunks_mut().0.iter_mut().for_each(|bytes| *bytes = u16::from_be_bytes(*bytes).to_le_bytes()),
        4 => copied.as_chunks_mut().0.iter_mut().for_each(|bytes| *bytes = u32::from_be_bytes(*bytes).to_le_bytes()),
        _ => copied.as_chunks_mut().0.iter_mut().for_each(|bytes| *bytes = u64::from_be_bytes(*bytes).to_le_bytes()),
    }
}

fn try_monitor_enter(thread: &mut Thread, _: Value, object: Obj) -> bool {
    // SAFETY: a handle holds a live object.
    unsafe { thread.try_lock(object.raw()) }
}

/// The time is a date in milliseconds or a timeout in nanoseconds, where zero is no timeout.
fn park(thread: &mut Thread, _: Value, is_date: bool, time: i64) {
    let amount = time.max(0) as u64;
    thread.park(match is_date {
        true => deadline_after(Duration::from_millis(amount).saturating_sub(clock::since_epoch())),
        false if time == 0 => None,
        false => deadline_after(Duration::from_nanos(amount)),
    });
}

fn unpark(thread: &mut Thread, _: Value, sleeper: Option<Obj>) {
    if let Some(sleeper) =
        sleeper.filter(|sleeper| known::THREAD.loaded().is_some_and(|class| sleeper.is_instance_of(class)))
    {
        thread.unpark(sleeper);
    }
}

fn load_average(thread: &mut Thread, _: Value, samples: Obj, count: i32) -> JResult<i32> {
    let Some(samples) = samples.elements_mut::<f64>(thread).get_mut(..count as usize).filter(|_| count <= 3) else {
        return Err(thread.throw_without_message(&errors::ARRAY_INDEX));
    };
    // SAFETY: there is room for `count` samples.
    Ok(unsafe { libc::getloadavg(samples.as_mut_ptr(), count) })
}

/// Waits for the accesses that may have found the scope open: until each thread has been seen outside any access.
fn close_scope(thread: &mut Thread, this: Obj) -> bool {
    let accessor = this.class();
    let is_access = |method: MethodId| method.class == accessor && !method.name.bytes().starts_with(b"closeScope");
    let accessing_threads = |thread: &mut Thread| -> Vec<u64> {
        thread.stop_world(|world| {
            let accessing = world.threads().filter(|other| java_frames(other).any(|frame| is_access(frame.method())));
            accessing.map(|other| other.serial).collect()
        })
    };
    let mut awaited = accessing_threads(thread);
    while !awaited.is_empty() {
        thread.blocking(std::thread::yield_now);
        let accessing = accessing_threads(thread);
        awaited.retain(|serial| accessing.contains(serial));
    }
    true
}
