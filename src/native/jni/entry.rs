//! The way from C into the VM.
//!
//! A function of the interface is a plain Rust function of the thread and its converted arguments, and [`entry`] makes
//! a C function of it. All such C functions have one signature, which covers every register that any of them uses.

use std::ffi::{CStr, c_char};

use super::references::{self, Reference};
use crate::os::abi::Returned;
use crate::runtime::arena::Id;
use crate::runtime::{ClassId, FieldId, JResult, MethodId, Obj, Thread, Value};

/// An argument as it arrives: its integer register, and the first floating-point one.
#[derive(Clone, Copy)]
pub struct Raw {
    integer: u64,
    float: u64,
}

impl Raw {
    pub(super) fn integer(integer: u64) -> Self {
        Self { integer, float: 0 }
    }
}

/// A type that a C argument can be taken as. `Obj`, `ClassId` and `&CStr` throw `NullPointerException` for null.
pub trait FromC: Sized {
    /// # Safety
    /// The C caller passed a value of the matching type.
    unsafe fn from_c(thread: &mut Thread, raw: Raw) -> JResult<Self>;
}

macro_rules! from_c {
    ($($(<$generic:ident>)? for $type:ty => |$thread:pat_param, $raw:ident| $conversion:expr,)*) => {
        $(impl$(<$generic>)? FromC for $type {
            #[inline]
            #[allow(unused_unsafe)]
            unsafe fn from_c($thread: &mut Thread, $raw: Raw) -> JResult<Self> {
                // SAFETY: the caller vouches for the type.
                Ok(unsafe { $conversion })
            }
        })*
    };
}

from_c! {
    for bool => |_, raw| raw.integer as u8 != 0,
    for i32 => |_, raw| raw.integer as i32,
    for i64 => |_, raw| raw.integer as i64,
    for f32 => |_, raw| f32::from_bits(raw.float as u32),
    for f64 => |_, raw| f64::from_bits(raw.float),
    <T> for *mut T => |_, raw| raw.integer as *mut T,
    <T> for *const T => |_, raw| raw.integer as *const T,
    <T> for Option<&mut T> => |_, raw| (raw.integer as *mut T).as_mut(),
    for Option<&CStr> => |_, raw| (raw.integer != 0).then(|| CStr::from_ptr(raw.integer as *const c_char)),
    for &CStr => |thread, raw| Option::from_c(thread, raw)?.ok_or_else(|| thread.throw_null_pointer())?,
    for Reference => |_, raw| Reference::from_bits(raw.integer),
    for Option<Obj> => |thread, raw| Reference::from_bits(raw.integer).object(thread),
    for Obj => |thread, raw| Option::from_c(thread, raw).and_then(|object| thread.non_null(object))?,
    for ClassId => |thread, raw| Obj::from_c(thread, raw)?.mirrored(),
    for MethodId => |thread, raw| Id::from_bits(raw.integer as u32).ok_or_else(|| thread.throw_null_pointer())?,
    for FieldId => |thread, raw| Id::from_bits(raw.integer as u32).ok_or_else(|| thread.throw_null_pointer())?,
}

/// A result on its way to C.
pub enum Reply {
    Bits(u64),
    /// To be handed over as a new local reference.
    Object(Option<Obj>),
}

/// What a function of the interface can return. With an exception C gets zero, or -1 in place of a [`Status`].
pub trait IntoC {
    const FAILURE: u64 = 0;
    fn into_c(self) -> Reply;
}

/// `JNI_OK`.
pub struct Status;

impl IntoC for Status {
    const FAILURE: u64 = jni_sys::JNI_ERR as u64;

    fn into_c(self) -> Reply {
        Reply::Bits(jni_sys::JNI_OK as u64)
    }
}

impl<T: IntoC> IntoC for JResult<T> {
    const FAILURE: u64 = T::FAILURE;

    #[inline]
    fn into_c(self) -> Reply {
        self.map_or(Reply::Bits(T::FAILURE), T::into_c)
    }
}

macro_rules! into_c {
    ($($(<$generic:ident>)? for $type:ty => |$value:pat_param| $conversion:expr,)*) => {
        $(impl$(<$generic>)? IntoC for $type {
            #[inline]
            fn into_c(self) -> Reply {
                let $value = self;
                $conversion
            }
        })*
    };
}

into_c! {
    for () => |()| Reply::Bits(0),
    for bool => |value| Reply::Bits(value.into()),
    for i32 => |value| Reply::Bits(value as u64),
    for i64 => |value| Reply::Bits(value as u64),
    for usize => |value| Reply::Bits(value as u64),
    <T> for *mut T => |pointer| Reply::Bits(pointer as u64),
    for Reference => |reference| Reply::Bits(reference.bits()),
    for MethodId => |method| Reply::Bits(method.bits().into()),
    for FieldId => |field| Reply::Bits(field.bits().into()),
    for Obj => |object| Reply::Object(Some(object)),
    for Option<Obj> => |object| Reply::Object(object),
    for ClassId => |class| Reply::Object(Some(class.mirror())),
    for Option<ClassId> => |class| Reply::Object(class.map(|class| class.mirror())),
    for Value => |value| value.object().map_or(Reply::Bits(value.bits()), Obj::into_c),
}

pub trait Function<Arguments>: Copy {
    /// # Safety
    /// As for [`FromC::from_c`].
    unsafe fn run(self, thread: &mut Thread, arguments: [Raw; 5]) -> Reply;
}

macro_rules! functions {
    ($(($($type:ident $index:literal)*))*) => {
        $(impl<Body, Result, $($type: FromC),*> Function<($($type,)*)> for Body
        where
            Body: Copy + FnOnce(&mut Thread, $($type),*) -> Result,
            Result: IntoC,
        {
            #[inline]
            #[allow(non_snake_case, unused_variables)]
            unsafe fn run(self, thread: &mut Thread, arguments: [Raw; 5]) -> Reply {
                // SAFETY: the caller vouches for the types.
                $(let Ok($type) = (unsafe { $type::from_c(thread, arguments[$index]) }) else {
                    return Reply::Bits(Result::FAILURE);
                };)*
                self(thread, $($type),*).into_c()
            }
        })*
    };
}

functions! { () (A 0) (A 0 B 1) (A 0 B 1 C 2) (A 0 B 1 C 2 D 3) (A 0 B 1 C 2 D 3 E 4) }

/// The C function for `function`, which runs in a scope of its own with any pending exception set aside.
pub fn entry<F: Function<A>, A>(_function: F) -> *const () {
    enter::<F, A, true> as *const ()
}

/// The C function for one that works on the pending exception or on local frames, and so must find them as they are.
pub fn bare_entry<F: Function<A>, A>(_function: F) -> *const () {
    enter::<F, A, false> as *const ()
}

unsafe extern "C" fn enter<F: Function<A>, A, const IS_SCOPED: bool>(
    thread: &mut Thread,
    a: u64,
    b: u64,
    c: u64,
    d: u64,
    e: u64,
    float: f64,
) -> Returned {
    const { assert!(size_of::<F>() == 0) };
    let arguments = [a, b, c, d, e].map(|integer| Raw { integer, float: float.to_bits() });
    // SAFETY: `entry` was given a value of the type, which has no bytes; C code vouches for its arguments.
    let body = |thread: &mut Thread| unsafe { std::mem::zeroed::<F>().run(thread, arguments) };
    if IS_SCOPED {
        return from_c(thread, body);
    }
    running(thread, |thread| match body(thread) {
        Reply::Bits(bits) => Returned::either(bits),
        Reply::Object(object) => Returned::either(references::new_local(thread, Obj::raw_or_null(object)).bits()),
    })
}

/// Runs `body` for C code, as [`entry`] does.
#[inline]
pub fn from_c(thread: &mut Thread, body: impl FnOnce(&mut Thread) -> Reply) -> Returned {
    running(thread, |thread| {
        let mark = thread.handle_mark();
        let pending = std::mem::take(&mut thread.exception);
        let pending = thread.handle(pending);
        let reply = body(thread);
        if let Some(pending) = pending.filter(|_| thread.exception.is_null()) {
            thread.exception = pending.raw();
        }
        // Releasing handles leaves their cells as they are, and no safepoint follows.
        thread.release_handles(mark);
        Returned::either(match reply {
            Reply::Bits(bits) => bits,
            Reply::Object(object) => references::new_local(thread, Obj::raw_or_null(object)).bits(),
        })
    })
}

#[inline(always)]
fn running<R>(thread: &mut Thread, body: impl FnOnce(&mut Thread) -> R) -> R {
    if thread.jni.critical_regions == 0 {
        thread.resume();
    }
    let result = body(thread);
    if thread.jni.critical_regions == 0 {
        thread.become_safe();
    }
    result
}
