//! Java objects as the VM's Rust code sees them: through handles, which stay right when objects move.
//!
//! Raw references are for the interpreter, compiled code's helpers and the collector. Everything else holds an
//! [`Obj`], and a view into an array borrows the thread, so it cannot be kept across a call that may collect.

use std::ptr::NonNull;
use std::sync::atomic::Ordering;

use super::arena::Id;
use super::{ClassId, Thread};
use crate::classfile::BasicType;
use crate::heap::{ARRAY_DATA_OFFSET, Ref};

/// A handle to an object. `Option<Obj>` has the representation of a JNI `jobject`.
///
/// A handle from [`Thread::handle`] lasts to the end of the enclosing [`Thread::scope`] or native method.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Obj(NonNull<Ref>);

/// A type that a primitive field or array element can be read as.
pub trait Primitive: Copy + 'static {}

macro_rules! primitives {
    ($($type:ty),*) => { $(impl Primitive for $type {})* };
}
primitives!(bool, i8, u8, i16, u16, i32, u32, i64, u64, f32, f64);

/// The class of an object.
///
/// # Safety
/// `object` is a live, non-null reference.
#[inline(always)]
pub unsafe fn class_of(object: Ref) -> ClassId {
    // SAFETY: a header names a `Layout`, which is the first field of its `Class`.
    unsafe { Id::from_bits_unchecked(object.class_address()) }
}

impl Obj {
    /// # Safety
    /// The collector updates `cell` for as long as the handle is used.
    #[inline(always)]
    pub unsafe fn from_cell(cell: *mut Ref) -> Option<Self> {
        // SAFETY: the caller vouches for a non-null cell.
        NonNull::new(cell).filter(|cell| unsafe { !cell.read().is_null() }).map(Self)
    }

    pub fn cell(self) -> *mut Ref {
        self.0.as_ptr()
    }

    /// The reference, which is good until this thread next allows a collection.
    #[inline(always)]
    pub fn raw(self) -> Ref {
        // SAFETY: a handle's cell outlives the handle.
        unsafe { self.0.read_volatile() }
    }

    #[inline(always)]
    pub fn raw_or_null(object: Option<Self>) -> Ref {
        object.map_or(Ref::NULL, Self::raw)
    }

    pub fn is(self, other: Self) -> bool {
        self.raw() == other.raw()
    }

    #[inline]
    pub fn class(self) -> ClassId {
        // SAFETY: a handle holds a live object.
        unsafe { class_of(self.raw()) }
    }

    pub fn is_instance_of(self, class: ClassId) -> bool {
        self.class().is_subtype_of(class)
    }

    #[inline(always)]
    fn checked(self, offset: u32, size: usize) -> Ref {
        // SAFETY: a handle holds a live object.
        debug_assert!(offset as usize + size <= unsafe { self.raw().size() }, "offset {offset} in {}", self.class());
        self.raw()
    }

    /// Reads the field at `offset`, which the caller took from this object's class.
    #[inline]
    pub fn get<T: Primitive>(self, offset: u32) -> T {
        // SAFETY: the field lies inside the object.
        unsafe { self.checked(offset, size_of::<T>()).read(offset as usize) }
    }

    #[inline]
    pub fn set<T: Primitive>(self, offset: u32, value: T) {
        // SAFETY: the field lies inside the object.
        unsafe { self.checked(offset, size_of::<T>()).write(offset as usize, value) }
    }

    #[inline]
    pub fn get_object(self, thread: &Thread, offset: u32) -> Option<Self> {
        thread.handle(Ref::from_bits(self.get(offset)))
    }

    #[inline]
    pub fn set_object(self, offset: u32, value: Option<Self>) {
        // SAFETY: the field lies inside the object.
        unsafe { self.checked(offset, size_of::<Ref>()).write_ref(offset as usize, Self::raw_or_null(value)) }
    }

    pub fn get_value(self, thread: &Thread, offset: u32, basic_type: BasicType) -> Value {
        // SAFETY: the field lies inside the object.
        let bits = unsafe { load(self.checked(offset, basic_type.size() as usize), offset as usize, basic_type) };
        Value::from_bits(thread, basic_type, bits)
    }

    pub fn set_value(self, offset: u32, basic_type: BasicType, value: Value) {
        // SAFETY: the field lies inside the object.
        unsafe { store(self.checked(offset, basic_type.size() as usize), offset as usize, basic_type, value.bits()) }
    }

    /// The length of an array.
    #[inline]
    pub fn length(self) -> usize {
        assert!(self.class().is_array());
        // SAFETY: the object is an array.
        unsafe { self.raw().array_length() as usize }
    }

    fn data<T: Primitive>(self) -> *mut [T] {
        let (length, class) = (self.length(), self.class());
        assert!(class.element_type != BasicType::Reference && size_of::<T>() == 1 << class.layout.element_shift);
        std::ptr::slice_from_raw_parts_mut((self.raw().address() + ARRAY_DATA_OFFSET) as *mut T, length)
    }

    /// The elements of a primitive array, which cannot move while the thread is borrowed.
    pub fn elements<T: Primitive>(self, _running: &Thread) -> &[T] {
        // SAFETY: `data` checks the element size.
        unsafe { &*self.data() }
    }

    pub fn elements_mut<T: Primitive>(self, _running: &mut Thread) -> &mut [T] {
        // SAFETY: `data` checks the element size.
        unsafe { &mut *self.data() }
    }

    fn element_offset(self, index: usize) -> usize {
        assert!(index < self.length());
        ARRAY_DATA_OFFSET + (index << self.class().layout.element_shift)
    }

    /// An element of an array of any type.
    pub fn element_value(self, thread: &Thread, index: usize) -> Value {
        let element_type = self.class().element_type;
        // SAFETY: `element_offset` checks the bounds.
        Value::from_bits(thread, element_type, unsafe { load(self.raw(), self.element_offset(index), element_type) })
    }

    /// Stores a value that the caller knows to have the array's element type.
    pub fn set_element(self, index: usize, value: impl Into<Value>) {
        // SAFETY: `element_offset` checks the bounds.
        unsafe { store(self.raw(), self.element_offset(index), self.class().element_type, value.into().bits()) }
    }

    /// An element of an array of references.
    pub fn element(self, thread: &Thread, index: usize) -> Option<Self> {
        self.element_value(thread, index).object()
    }

    /// The elements of an array of references, which stay good while the thread is borrowed.
    pub fn references(self, _running: &Thread) -> &[Ref] {
        assert!(self.class().element_type == BasicType::Reference);
        // SAFETY: the array has that many references.
        unsafe { std::slice::from_raw_parts((self.raw().address() + ARRAY_DATA_OFFSET) as *const Ref, self.length()) }
    }

    /// Stores the first elements of an `Object[]`.
    ///
    /// # Safety
    /// Each reference is live or null.
    pub unsafe fn fill_references(self, references: impl Iterator<Item = Ref>) {
        assert!(self.class().element_type == BasicType::Reference);
        for (index, reference) in references.take(self.length()).enumerate() {
            // SAFETY: the index is within the array.
            unsafe { self.raw().write_ref(ARRAY_DATA_OFFSET + index * size_of::<Ref>(), reference) };
        }
    }

    pub fn identity_hash(self, thread: &Thread) -> u32 {
        // SAFETY: a handle holds a live object.
        unsafe { identity_hash(self.raw(), thread) }
    }
}

/// The object's 31-bit hash, which is chosen at the first request.
///
/// # Safety
/// `object` is a live, non-null reference.
#[inline]
pub unsafe fn identity_hash(object: Ref, thread: &Thread) -> u32 {
    // SAFETY: the caller vouches for the object.
    let word = unsafe { object.hash_word() };
    if word.load(Ordering::Relaxed) == 0 {
        let _ = word.compare_exchange(0, thread.next_hash(), Ordering::Relaxed, Ordering::Relaxed);
    }
    word.load(Ordering::Relaxed)
}

/// Reads a field or element as a register holds it: 32-bit values have a zero upper half.
///
/// # Safety
/// A value of that type lies at `offset` in the live object.
#[inline]
pub unsafe fn load(object: Ref, offset: usize, basic_type: BasicType) -> u64 {
    // SAFETY: the caller vouches for the place.
    unsafe {
        match basic_type {
            BasicType::Boolean | BasicType::Byte => u64::from(object.read::<i8>(offset) as u32),
            BasicType::Char => u64::from(object.read::<u16>(offset)),
            BasicType::Short => u64::from(object.read::<i16>(offset) as u32),
            BasicType::Long | BasicType::Double => object.read(offset),
            _ => u64::from(object.read::<u32>(offset)),
        }
    }
}

/// Writes a register's bits to a field or element.
///
/// # Safety
/// As for [`load`]; a reference is live or null.
#[inline]
pub unsafe fn store(object: Ref, offset: usize, basic_type: BasicType, bits: u64) {
    // SAFETY: the caller vouches for the place.
    unsafe {
        match basic_type {
            BasicType::Boolean => object.write(offset, bits as u8 & 1),
            BasicType::Byte => object.write(offset, bits as u8),
            BasicType::Char | BasicType::Short => object.write(offset, bits as u16),
            BasicType::Long | BasicType::Double => object.write(offset, bits),
            BasicType::Reference => object.write_ref(offset, Ref::from_bits(bits as u32)),
            _ => object.write(offset, bits as u32),
        }
    }
}

/// An argument or result of a Java method. Booleans, bytes, chars and shorts travel as `Int`.
#[derive(Clone, Copy, Debug)]
pub enum Value {
    Void,
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Object(Option<Obj>),
}

impl Value {
    pub const NULL: Self = Self::Object(None);

    /// The value in a register of that type.
    #[inline]
    pub fn from_bits(thread: &Thread, basic_type: BasicType, bits: u64) -> Self {
        match basic_type {
            BasicType::Void => Self::Void,
            BasicType::Long => Self::Long(bits as i64),
            BasicType::Float => Self::Float(f32::from_bits(bits as u32)),
            BasicType::Double => Self::Double(f64::from_bits(bits)),
            BasicType::Reference => Self::Object(thread.handle(Ref::from_bits(bits as u32))),
            _ => Self::Int(bits as i32),
        }
    }

    /// The value as a register holds it. A reference is good until the next collection.
    #[inline]
    pub fn bits(self) -> u64 {
        match self {
            Self::Void => 0,
            Self::Int(value) => u64::from(value as u32),
            Self::Long(value) => value as u64,
            Self::Float(value) => u64::from(value.to_bits()),
            Self::Double(value) => value.to_bits(),
            Self::Object(object) => u64::from(Obj::raw_or_null(object).bits()),
        }
    }

    #[inline]
    pub fn object(self) -> Option<Obj> {
        match self {
            Self::Object(object) => object,
            _ => None,
        }
    }

    pub fn int(self) -> i32 {
        self.bits() as i32
    }
}

macro_rules! into_value {
    ($($type:ty => |$value:pat_param| $conversion:expr,)*) => {
        $(impl From<$type> for Value {
            #[inline]
            fn from($value: $type) -> Self {
                $conversion
            }
        })*
    };
}

into_value! {
    () => |()| Self::Void,
    bool => |value| Self::Int(value.into()),
    i8 => |value| Self::Int(value.into()),
    u16 => |value| Self::Int(value.into()),
    i16 => |value| Self::Int(value.into()),
    i32 => |value| Self::Int(value),
    i64 => |value| Self::Long(value),
    f32 => |value| Self::Float(value),
    f64 => |value| Self::Double(value),
    Obj => |object| Self::Object(Some(object)),
    Option<Obj> => |object| Self::Object(object),
    ClassId => |class| class.mirror().into(),
    Option<ClassId> => |class| class.map(|class| class.mirror()).into(),
}
