//! Making a leaf of a typed Rust function, and the views of objects that such a function may take.
//!
//! The function takes as many of the method's arguments as it cares for, and declines by returning `None`. No
//! safepoint comes while it runs, so its objects stay where they are; it must not keep them.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Range};
use std::slice;

use super::LeafResult;
use crate::heap::{ARRAY_DATA_OFFSET, Ref};
use crate::runtime::object::class_of;
use crate::runtime::{ClassId, Obj, Primitive, Thread};

/// Lists intrinsics, each as `"name" "descriptor" => meaning, function;`.
macro_rules! intrinsics {
    ($($name:literal $descriptor:literal => $meaning:expr, $function:expr;)*) => {
        &[$($crate::native::intrinsics::leaf::intrinsic!($name, $descriptor, $meaning, $function)),*]
    };
}

macro_rules! intrinsic {
    ($name:expr, $descriptor:expr, $meaning:expr, $function:expr) => {{
        use $crate::native::intrinsics::{Intrinsic, LeafResult, leaf::LeafFunction};
        unsafe extern "C" fn leaf(a: u64, b: u64, c: u64, d: u64, e: u64, f: u64) -> LeafResult {
            let function = $function;
            // SAFETY: the arguments suit the descriptor, and the row's function takes them as that has them.
            unsafe { LeafFunction::run(function, [a, b, c, d, e, f]) }
        }
        Intrinsic { name: $name, descriptor: $descriptor, meaning: $meaning, leaf }
    }};
}
pub(super) use {intrinsic, intrinsics};

/// An object that is not null, and that stays in place while this lasts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Object(Ref);

impl Object {
    /// # Safety
    /// The reference is null, or stays valid for as long as the result is used.
    #[inline(always)]
    pub unsafe fn new(reference: Ref) -> Option<Self> {
        (!reference.is_null()).then_some(Self(reference))
    }

    #[inline(always)]
    pub fn raw(self) -> Ref {
        self.0
    }

    #[inline(always)]
    pub fn class(self) -> ClassId {
        // SAFETY: the reference is valid.
        unsafe { class_of(self.0) }
    }

    /// The length, if the object is an array.
    #[inline(always)]
    pub fn length(self) -> Option<u32> {
        // SAFETY: the reference is valid, and names an array.
        self.class().is_array().then(|| unsafe { self.0.array_length() })
    }

    /// Lends a handle, for the accessors that take one.
    #[inline(always)]
    pub fn with_handle<T>(mut self, access: impl FnOnce(Obj) -> T) -> T {
        // SAFETY: the cell holds an object, which does not move.
        access(unsafe { Obj::from_cell(&raw mut self.0).unwrap_unchecked() })
    }
}

/// An array whose elements are as wide as `T`. A leaf writes to one only where the library passes no alias of it.
pub struct Array<T>(Object, PhantomData<T>);

impl<T: Primitive> Array<T> {
    /// # Safety
    /// The object is an array of primitives that are as wide as `T`.
    #[inline(always)]
    pub unsafe fn new(array: Object) -> Self {
        Self(array, PhantomData)
    }

    /// The array in a field of `holder`, unless that is null.
    ///
    /// # Safety
    /// The field at `offset` has the type of such an array.
    #[inline(always)]
    pub unsafe fn in_field(holder: Object, offset: u32) -> Option<Self> {
        // SAFETY: by the caller's contract.
        unsafe { Some(Self::new(Object::new(holder.0.read(offset as usize))?)) }
    }

    /// A new array of the same class, if there is room for it without a collection.
    pub fn another(&self, length: usize) -> Option<Self> {
        let array = current_thread().try_new_array(self.0.class(), length.try_into().ok()?)?;
        Some(Self(Object(array), PhantomData))
    }

    #[inline(always)]
    fn elements(&self) -> *mut [T] {
        // SAFETY: the object is an array.
        let length = unsafe { self.0.0.array_length() };
        std::ptr::slice_from_raw_parts_mut((self.0.0.address() + ARRAY_DATA_OFFSET) as *mut T, length as usize)
    }
}

impl Array<u8> {
    /// The contents as UTF-16, the way that a `String` keeps it.
    #[inline(always)]
    pub fn chars(&self) -> &[u16] {
        // SAFETY: elements start at an even address.
        unsafe { slice::from_raw_parts(self.as_ptr().cast(), self.len() / 2) }
    }

    #[inline(always)]
    pub fn chars_mut(&mut self) -> &mut [u16] {
        // SAFETY: elements start at an even address.
        unsafe { slice::from_raw_parts_mut(self.as_mut_ptr().cast(), self.len() / 2) }
    }
}

impl<T: Primitive> Deref for Array<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: the array stays in place.
        unsafe { &*self.elements() }
    }
}

impl<T: Primitive> DerefMut for Array<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: the array stays in place.
        unsafe { &mut *self.elements() }
    }
}

/// The indices of `length` elements from `start`. If either is negative, they are out of every array's bounds.
#[inline(always)]
pub fn span(start: u32, length: u32) -> Range<usize> {
    start as usize..start as usize + length as usize
}

#[inline(always)]
pub fn current_thread<'leaf>() -> &'leaf mut Thread {
    // SAFETY: leaves run on the VM's own threads.
    unsafe { &mut *Thread::current() }
}

/// A type that a leaf can take an argument as. With `Object`, `Array` and `ClassId` it declines for null.
pub trait Argument: Sized {
    /// # Safety
    /// The register holds a Java value of a matching type.
    unsafe fn from_register(bits: u64) -> Option<Self>;
}

macro_rules! arguments {
    ($($type:ty => |$bits:ident| $conversion:expr,)*) => {
        $(impl Argument for $type {
            #[inline(always)]
            unsafe fn from_register($bits: u64) -> Option<Self> {
                Some($conversion)
            }
        })*
    };
}

arguments! {
    u64 => |bits| bits,
    i64 => |bits| bits as i64,
    u32 => |bits| bits as u32,
    i32 => |bits| bits as i32,
    u16 => |bits| bits as u16,
    u8 => |bits| bits as u8,
    f32 => |bits| f32::from_bits(bits as u32),
    f64 => |bits| f64::from_bits(bits),
    Ref => |bits| Ref::from_bits(bits as u32),
    Option<Object> => |bits| (bits as u32 != 0).then_some(Object(Ref::from_bits(bits as u32))),
}

impl Argument for Object {
    #[inline(always)]
    unsafe fn from_register(bits: u64) -> Option<Self> {
        // SAFETY: by the caller's contract.
        unsafe { Self::new(Ref::from_bits(bits as u32)) }
    }
}

impl<T: Primitive> Argument for Option<Array<T>> {
    #[inline(always)]
    unsafe fn from_register(bits: u64) -> Option<Self> {
        // SAFETY: by the caller's contract.
        Some(unsafe { Array::from_register(bits) })
    }
}

impl<T: Primitive> Argument for Array<T> {
    #[inline(always)]
    unsafe fn from_register(bits: u64) -> Option<Self> {
        // SAFETY: by the caller's contract.
        unsafe { Some(Self::new(Object::from_register(bits)?)) }
    }
}

impl Argument for ClassId {
    #[inline(always)]
    unsafe fn from_register(bits: u64) -> Option<Self> {
        // SAFETY: by the caller's contract.
        unsafe { Object::from_register(bits) }.map(|mirror| mirror.with_handle(Obj::mirrored))
    }
}

/// What a leaf can return.
pub trait Outcome {
    /// The value as a register holds it, unless the leaf declines.
    fn into_register(self) -> Option<u64>;
}

macro_rules! outcomes {
    ($($type:ty => |$value:pat_param| $conversion:expr,)*) => {
        $(impl Outcome for $type {
            #[inline(always)]
            fn into_register(self) -> Option<u64> {
                let $value = self;
                Some($conversion)
            }
        })*
    };
}

outcomes! {
    () => |()| 0,
    bool => |value| value.into(),
    u16 => |value| value.into(),
    u32 => |value| value.into(),
    i32 => |value| (value as u32).into(),
    u64 => |value| value,
    i64 => |value| value as u64,
    f32 => |value| value.to_bits().into(),
    f64 => |value| value.to_bits(),
    Ref => |value| value.bits().into(),
}

impl<T> Outcome for Array<T> {
    #[inline(always)]
    fn into_register(self) -> Option<u64> {
        self.0.0.into_register()
    }
}

impl<T: Outcome> Outcome for Option<T> {
    #[inline(always)]
    fn into_register(self) -> Option<u64> {
        self?.into_register()
    }
}

pub trait LeafFunction<Arguments>: Sized {
    /// # Safety
    /// The registers hold values that match the function's parameters.
    unsafe fn attempt(self, registers: [u64; 6]) -> Option<u64>;

    /// # Safety
    /// As for [`LeafFunction::attempt`].
    #[inline(always)]
    unsafe fn run(self, registers: [u64; 6]) -> LeafResult {
        // SAFETY: by the caller's contract.
        let value = unsafe { self.attempt(registers) };
        LeafResult { value: value.unwrap_or(0), is_done: value.is_some().into() }
    }
}

macro_rules! leaf_functions {
    ($(($($type:ident $index:literal)*))*) => {
        $(impl<Function, Returned, $($type: Argument),*> LeafFunction<($($type,)*)> for Function
        where
            Function: FnOnce($($type),*) -> Returned,
            Returned: Outcome,
        {
            #[inline(always)]
            #[allow(unused_variables)]
            unsafe fn attempt(self, registers: [u64; 6]) -> Option<u64> {
                self($(
                    // SAFETY: by the caller's contract.
                    unsafe { $type::from_register(registers[$index]) }?
                ),*).into_register()
            }
        })*
    };
}

leaf_functions! {
    () (A 0) (A 0 B 1) (A 0 B 1 C 2) (A 0 B 1 C 2 D 3) (A 0 B 1 C 2 D 3 E 4) (A 0 B 1 C 2 D 3 E 4 F 5)
}
