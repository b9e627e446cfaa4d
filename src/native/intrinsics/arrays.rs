//! The loops of `java.util.Arrays`.

use std::slice;

use super::Intrinsic;
use super::Meaning::Opaque;
use super::leaf::{Array, Object, intrinsics, span};
use super::search::{self, Unit};
use crate::classfile::BasicType;
use crate::heap::Ref;
use crate::runtime::Primitive;

pub const ARRAYS: &[Intrinsic] = intrinsics! {
    "equals" "([B[B)Z" => Opaque, equal::<u8>;
    "equals" "([C[C)Z" => Opaque, equal::<u16>;
    "fill" "([BB)V|([ZZ)V" => Opaque, fill::<u8>;
    "fill" "([CC)V|([SS)V" => Opaque, fill::<u16>;
    "fill" "([II)V" => Opaque, fill::<u32>;
    "fill" "([JJ)V" => Opaque, fill::<u64>;
    "fill" "([BIIB)V|([ZIIZ)V" => Opaque, fill_range::<u8>;
    "fill" "([CIIC)V|([SIIS)V" => Opaque, fill_range::<u16>;
    "fill" "([IIII)V" => Opaque, fill_range::<u32>;
    "fill" "([JIIJ)V" => Opaque, fill_range::<u64>;
};

pub const SUPPORT: &[Intrinsic] = intrinsics! {
    "vectorizedMismatch" "(Ljava/lang/Object;JLjava/lang/Object;JII)I" => Opaque, mismatch;
    "vectorizedHashCode" "(Ljava/lang/Object;IIII)I" => Opaque, hash;
};

fn equal<T: Unit + Primitive>(left: Option<Array<T>>, right: Option<Array<T>>) -> bool {
    match (left, right) {
        (Some(left), Some(right)) => search::equal(&left, &right),
        (left, right) => left.is_none() && right.is_none(),
    }
}

fn fill<T: Primitive>(mut array: Array<T>, value: T) {
    array.fill(value);
}

fn fill_range<T: Primitive>(mut array: Array<T>, start: u32, end: u32, value: T) -> Option<()> {
    array.get_mut(start as usize..end as usize).map(|part| part.fill(value))
}

/// The index of the first elements that differ, or -1, which says that none are left to compare.
fn mismatch(left: Ref, left_offset: u64, right: Ref, right_offset: u64, length: u32, element_shift: u32) -> i32 {
    if length == 0 {
        return -1;
    }
    let bytes = |base: Ref, offset: u64| {
        // SAFETY: the library has checked that the elements lie there, in an array or, for null, outside the heap.
        unsafe {
            slice::from_raw_parts((base.address() + offset as usize) as *const u8, (length as usize) << element_shift)
        }
    };
    let found = search::mismatch(bytes(left, left_offset), bytes(right, right_offset));
    found.map_or(-1, |offset| (offset >> element_shift) as i32)
}

/// The type is `newarray`'s code for the elements, where `Boolean` stands for unsigned bytes.
fn hash(array: Object, start: u32, length: u32, initial: i32, type_code: u8) -> Option<i32> {
    fn of<T: Copy + Into<i32>>(elements: &[T], start: u32, length: u32, initial: i32) -> Option<i32> {
        Some(search::hash(initial, elements.get(span(start, length))?))
    }
    use BasicType::*;
    // SAFETY: each arm views the array as what its class says that it is.
    unsafe {
        match (BasicType::from_array_code(type_code)?, array.class().element_type) {
            (Boolean, Byte) => of(&Array::<u8>::new(array), start, length, initial),
            (Byte, Byte) => of(&Array::<i8>::new(array), start, length, initial),
            (Char, Byte) => of(Array::<u8>::new(array).chars(), start, length, initial),
            (Char, Char) => of(&Array::<u16>::new(array), start, length, initial),
            (Short, Short) => of(&Array::<i16>::new(array), start, length, initial),
            (Int, Int) => of(&Array::<i32>::new(array), start, length, initial),
            _ => None,
        }
    }
}
