//! Arrays and direct buffers. An array tells its own element size, so one function serves every primitive type.

use std::ops::Range;

use jni_sys::{JNI_ABORT, JNI_COMMIT};

use crate::classfile::BasicType;
use crate::heap::ARRAY_DATA_OFFSET;
use crate::jdk::jni;
use crate::jdk::known::errors;
use crate::runtime::{ClassId, JResult, Obj, Thread, array_class, vm};

pub(super) fn checked_range(start: i32, count: i32, length: usize) -> Option<Range<usize>> {
    let (start, count) = (usize::try_from(start).ok()?, usize::try_from(count).ok()?);
    (start + count <= length).then_some(start..start + count)
}

/// A copy in C's heap, with a zero element after it. Null if there is no room.
pub(super) fn copy_for_c<T: Copy>(elements: &[T], is_copy: Option<&mut u8>) -> *mut T {
    if let Some(is_copy) = is_copy {
        *is_copy = 1;
    }
    // SAFETY: the block has room for one more than the elements.
    unsafe {
        let copy = libc::malloc(size_of_val(elements) + size_of::<T>()).cast::<T>();
        if !copy.is_null() {
            copy.copy_from_nonoverlapping(elements.as_ptr(), elements.len());
            copy.add(elements.len()).write_bytes(0, 1);
        }
        copy
    }
}

/// The bytes of some elements, which stay where they are until the next safepoint.
fn bytes(array: Obj, elements: Range<usize>) -> *mut [u8] {
    let shift = array.class().layout.element_shift;
    let start = array.raw().address() + ARRAY_DATA_OFFSET + (elements.start << shift);
    std::ptr::slice_from_raw_parts_mut(start as *mut u8, elements.len() << shift)
}

fn region(thread: &mut Thread, array: Obj, start: i32, count: i32) -> JResult<*mut [u8]> {
    let length = array.length();
    let Some(range) = checked_range(start, count, length) else {
        let message = match count {
            ..0 => format!("Length {count} is negative"),
            _ => format!(
                "Array region {start}..{} out of bounds for length {length}",
                i64::from(start) + i64::from(count)
            ),
        };
        return Err(thread.throw(&errors::ARRAY_INDEX, message));
    };
    Ok(bytes(array, range))
}

pub(super) fn new_primitive<const CODE: u8>(thread: &mut Thread, length: i32) -> JResult<Obj> {
    let element_type = const { BasicType::from_array_code(CODE).unwrap() };
    let class = array_class(thread, vm().primitive_class(element_type))?;
    thread.new_array(class, length)
}

pub(super) fn get_region(thread: &mut Thread, array: Obj, start: i32, count: i32, buffer: *mut u8) -> JResult<()> {
    let region = region(thread, array, start, count)?;
    // SAFETY: C code passes room for `count` elements.
    unsafe { buffer.copy_from(region.cast(), region.len()) };
    Ok(())
}

pub(super) fn set_region(thread: &mut Thread, array: Obj, start: i32, count: i32, buffer: *const u8) -> JResult<()> {
    let region = region(thread, array, start, count)?;
    // SAFETY: C code passes `count` elements.
    unsafe { buffer.copy_to(region.cast(), region.len()) };
    Ok(())
}

pub(super) fn elements(_: &mut Thread, array: Obj, is_copy: Option<&mut u8>) -> *mut u8 {
    // SAFETY: no safepoint comes before the copy is made.
    copy_for_c(unsafe { &*bytes(array, 0..array.length()) }, is_copy)
}

pub(super) fn release_elements(_: &mut Thread, array: Obj, copy: *mut u8, mode: i32) {
    let original = bytes(array, 0..array.length());
    // SAFETY: C code passes what `elements` gave it for this array.
    unsafe {
        if mode != JNI_ABORT {
            copy.copy_to_nonoverlapping(original.cast(), original.len());
        }
        if mode != JNI_COMMIT {
            libc::free(copy.cast());
        }
    }
}

pub(super) fn enter_critical(thread: &mut Thread, array: Obj, is_copy: Option<&mut u8>) -> *mut u8 {
    if let Some(is_copy) = is_copy {
        *is_copy = 0;
    }
    thread.jni.critical_regions += 1;
    bytes(array, 0..0).cast()
}

pub(super) fn leave_critical(thread: &mut Thread) {
    thread.jni.critical_regions = thread.jni.critical_regions.saturating_sub(1);
}

pub(super) fn new_of_objects(
    thread: &mut Thread,
    length: i32,
    component: ClassId,
    initial: Option<Obj>,
) -> JResult<Obj> {
    let class = array_class(thread, component)?;
    let array = thread.new_array(class, length)?;
    if initial.is_some() {
        (0..array.length()).for_each(|index| array.set_element(index, initial));
    }
    Ok(array)
}

fn checked_index(thread: &mut Thread, array: Obj, index: i32) -> JResult<usize> {
    let range = checked_range(index, 1, array.length());
    Ok(range.ok_or_else(|| thread.throw(&errors::ARRAY_INDEX, errors::index_message(index, array.length())))?.start)
}

pub(super) fn get_object(thread: &mut Thread, array: Obj, index: i32) -> JResult<Option<Obj>> {
    let index = checked_index(thread, array, index)?;
    Ok(array.element(thread, index))
}

pub(super) fn set_object(thread: &mut Thread, array: Obj, index: i32, value: Option<Obj>) -> JResult<()> {
    let index = checked_index(thread, array, index)?;
    if let Some((value, component)) = value.zip(array.class().component)
        && !value.is_instance_of(component)
    {
        let (found, wanted) = (value.class().source_name(), component.source_name());
        return Err(
            thread.throw(&errors::ARRAY_STORE, format!("type mismatch: can not store {found} to {wanted}[{index}]"))
        );
    }
    array.set_element(index, value);
    Ok(())
}

fn direct(buffer: Option<Obj>) -> Option<Obj> {
    buffer.filter(|buffer| jni::DIRECT_BUFFER.loaded().is_some_and(|class| buffer.is_instance_of(class)))
}

pub(super) fn buffer_address(_: &mut Thread, buffer: Option<Obj>) -> i64 {
    direct(buffer).map_or(0, |buffer| jni::BUFFER_ADDRESS.get(buffer))
}

pub(super) fn buffer_capacity(_: &mut Thread, buffer: Option<Obj>) -> i64 {
    direct(buffer).map_or(-1, |buffer| jni::BUFFER_CAPACITY.get(buffer).into())
}
