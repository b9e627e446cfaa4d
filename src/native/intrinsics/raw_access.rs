//! The methods of `Unsafe` that read and write memory, at an offset from an object or from null.
//!
//! Java code that holds an `Unsafe` vouches for every address that it passes.

use std::sync::atomic::Ordering::{Acquire, Release, SeqCst};
use std::sync::atomic::{AtomicU32, AtomicU64, fence};

use super::Access::{self, *};
use super::copy::move_elements;
use super::leaf::{Object, intrinsic, intrinsics};
use super::{Intrinsic, Meaning};
use crate::classfile::BasicType;
use crate::heap::{LayoutKind, Ref, cards};
use crate::runtime::object::{load, store};

/// A row for an access. Its names are each of the patterns, around each of the names of the type.
macro_rules! access {
    ($access:ident, $type:ident $names:tt, [$($before:literal $after:literal),*], $($descriptor:literal)*) => {
        intrinsic!(
            concat!($(spellings!($before $names $after)),*),
            concat!("(Ljava/lang/Object;J", $($descriptor),*),
            Meaning::Access { access: $access, basic_type: BasicType::$type, is_absolute: false },
            |_: Ref, base: Ref, offset: u64, first: u64, second: u64| {
                perform($access, BasicType::$type, base, offset as usize, [first, second])
            }
        )
    };
}

macro_rules! absolute_access {
    ($access:ident, $type:ident $names:tt, $verb:literal, $($descriptor:literal)*) => {
        intrinsic!(
            spellings!($verb $names ""),
            concat!("(J", $($descriptor),*),
            Meaning::Access { access: $access, basic_type: BasicType::$type, is_absolute: true },
            |_: Ref, address: u64, value: u64| {
                perform($access, BasicType::$type, Ref::NULL, address as usize, [value, 0])
            }
        )
    };
}

macro_rules! spellings {
    ($before:literal [$($name:literal)*] $after:literal) => { concat!($($before, $name, $after, "|"),*) };
}

macro_rules! accesses {
    (
        plain { $($type:ident $names:tt $code:literal;)* }
        absolute { $($absolute:ident $absolute_names:tt $absolute_code:literal;)* }
        exchanged { $($atomic:ident $atomic_names:tt $word:literal;)* }
        added { $($number:ident $number_names:tt $addend:literal;)* }
    ) => { &[
        $(
            access!(Get, $type $names, ["get" "", "get" "Unaligned"], ")" $code),
            access!(GetVolatile, $type $names, ["get" "Volatile", "get" "Acquire", "get" "Opaque"], ")" $code),
            access!(Put, $type $names, ["put" "", "put" "Unaligned"], $code ")V"),
            access!(PutRelease, $type $names, ["putOrdered" "", "put" "Release", "put" "Opaque"], $code ")V"),
            access!(PutVolatile, $type $names, ["put" "Volatile"], $code ")V"),
        )*
        $(
            absolute_access!(Get, $absolute $absolute_names, "get", ")" $absolute_code),
            absolute_access!(Put, $absolute $absolute_names, "put", $absolute_code ")V"),
        )*
        $(
            access!(CompareAndSet, $atomic $atomic_names, [
                "compareAndSwap" "", "compareAndSet" "", "weakCompareAndSet" "", "weakCompareAndSet" "Plain",
                "weakCompareAndSet" "Acquire", "weakCompareAndSet" "Release"
            ], $word $word ")Z"),
            access!(CompareAndExchange, $atomic $atomic_names, [
                "compareAndExchange" "", "compareAndExchange" "Acquire", "compareAndExchange" "Release"
            ], $word $word ")" $word),
            access!(GetAndSet, $atomic $atomic_names, [
                "getAndSet" "", "getAndSet" "Acquire", "getAndSet" "Release"
            ], $word ")" $word),
        )*
        $(
            access!(GetAndAdd, $number $number_names, [
                "getAndAdd" "", "getAndAdd" "Acquire", "getAndAdd" "Release"
            ], $addend ")" $addend),
        )*
    ] };
}

pub const ACCESSES: &[Intrinsic] = accesses! {
    plain {
        Reference ["Object" "Reference"] "Ljava/lang/Object;";
        Int ["Int"] "I"; Long ["Long"] "J"; Float ["Float"] "F"; Double ["Double"] "D";
        Boolean ["Boolean"] "Z"; Byte ["Byte"] "B"; Char ["Char"] "C"; Short ["Short"] "S";
    }
    absolute {
        Int ["Int"] "I"; Long ["Long" "Address"] "J"; Float ["Float"] "F"; Double ["Double"] "D";
        Byte ["Byte"] "B"; Char ["Char"] "C"; Short ["Short"] "S";
    }
    exchanged { Reference ["Object" "Reference"] "Ljava/lang/Object;"; Int ["Int"] "I"; Long ["Long"] "J"; }
    added { Int ["Int"] "I"; Long ["Long"] "J"; }
};

pub const UNSAFE: &[Intrinsic] = intrinsics! {
    "loadFence" "()V" => Meaning::Fence { is_full: false }, || fence(Acquire);
    "storeFence|storeStoreFence" "()V" => Meaning::Fence { is_full: false }, || fence(Release);
    "fullFence" "()V" => Meaning::Fence { is_full: true }, || fence(SeqCst);
    "allocateInstance" "(Ljava/lang/Class;)Ljava/lang/Object;" => Meaning::AllocateInstance, || None::<Ref>;
    "copyMemory|copyMemory0" "(Ljava/lang/Object;JLjava/lang/Object;JJ)V" => Meaning::Opaque, copy_memory;
    "setMemory|setMemory0" "(Ljava/lang/Object;JJB)V" => Meaning::Opaque, set_memory;
};

/// Performs an atomic access through `$atomic`, which holds a `$word`.
macro_rules! atomically {
    ($access:ident, $atomic:ident, $word:ty, $address:ident, $values:ident) => {{
        let (place, [first, second]) = ($atomic::from_ptr($address as *mut $word), $values.map(|bits| bits as $word));
        let exchange = || place.compare_exchange(first, second, SeqCst, SeqCst);
        u64::from(match $access {
            GetAndAdd => place.fetch_add(first, SeqCst),
            GetAndSet => place.swap(first, SeqCst),
            CompareAndSet => exchange().is_ok().into(),
            _ => exchange().unwrap_or_else(|found| found),
        })
    }};
}

/// The first two arguments are constants wherever this is inlined, which leaves a few instructions.
#[inline(always)]
fn perform(access: Access, basic_type: BasicType, base: Ref, offset: usize, values: [u64; 2]) -> u64 {
    let address = base.address().wrapping_add(offset);
    // SAFETY: the Java caller vouches for a value of that type at the address, aligned if the access is atomic.
    unsafe {
        match access {
            Get | GetVolatile => {
                let value = load(base, offset, basic_type);
                fence(Acquire);
                if basic_type == BasicType::Boolean { (value != 0).into() } else { value }
            }
            Put | PutRelease | PutVolatile => {
                fence(Release);
                store(base, offset, basic_type, values[0]);
                if access == PutVolatile {
                    fence(SeqCst);
                }
                0
            }
            _ if basic_type == BasicType::Long => atomically!(access, AtomicU64, u64, address, values),
            _ => {
                if basic_type == BasicType::Reference {
                    cards::mark(address);
                }
                atomically!(access, AtomicU32, u32, address, values)
            }
        }
    }
}

/// An address outside the heap or in a primitive array. The library has its own rules for any other.
#[inline(always)]
fn plain_address(base: Option<Object>, offset: i64) -> Option<*mut u8> {
    let Some(array) = base else { return Some(offset as *mut u8) };
    let is_plain = array.class().layout.kind == LayoutKind::PrimitiveArray;
    (is_plain && offset >= 0).then(|| (array.raw().address() + offset as usize) as *mut u8)
}

fn copy_memory(_: Ref, source: Option<Object>, from: i64, target: Option<Object>, to: i64, bytes: i64) -> Option<()> {
    let (from, to, bytes) = (plain_address(source, from)?, plain_address(target, to)?, bytes.try_into().ok()?);
    // SAFETY: the Java caller vouches for both ranges.
    unsafe { move_elements(from, to, bytes) };
    Some(())
}

fn set_memory(_: Ref, base: Option<Object>, offset: i64, bytes: i64, value: i32) -> Option<()> {
    let (start, bytes) = (plain_address(base, offset)?, bytes.try_into().ok()?);
    // SAFETY: the Java caller vouches for the range.
    unsafe { start.write_bytes(value as u8, bytes) };
    Some(())
}
