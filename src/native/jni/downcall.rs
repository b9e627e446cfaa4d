//! Calling the C function of a native method.

use std::ffi::c_void;

use super::binding::Binding;
use super::references::{self, Reference};
use crate::classfile::BasicType;
use crate::os::abi::Arguments;
use crate::runtime::{JResult, MethodId, Obj, Thread, Value};

/// Runs a native method through its C function. The receiver is the first argument.
pub fn call(thread: &mut Thread, method: MethodId, binding: u32, arguments: &[Value]) -> JResult<Value> {
    let binding = Binding(binding);
    let class = method.is_static().then(|| method.class.into());
    let arguments = class.into_iter().chain(arguments.iter().copied());
    // SAFETY: whoever bound the method vouches for the function's signature.
    unsafe { call_function(thread, binding.function(), arguments, binding.return_type()) }
}

/// Calls a C function with the thread's `JNIEnv*` and `arguments`, in a frame of local references.
///
/// # Safety
/// The function has that signature.
#[inline]
pub unsafe fn call_function(
    thread: &mut Thread,
    function: *const c_void,
    arguments: impl IntoIterator<Item = Value>,
    return_type: BasicType,
) -> JResult<Value> {
    let depth = references::push_frame(thread);
    let mut passed = Arguments::default();
    passed.push_integer(std::ptr::from_mut(thread) as u64);
    arguments.into_iter().for_each(|argument| match argument {
        Value::Float(_) | Value::Double(_) => passed.push_float(argument.bits()),
        // C code may delete what it is given, so it gets references of its own.
        Value::Object(object) => passed.push_integer(references::new_local(thread, Obj::raw_or_null(object)).bits()),
        _ => passed.push_integer(argument.bits()),
    });
    // SAFETY: the caller vouches for the signature.
    let returned = thread.blocking(|| unsafe { passed.call(function) });
    // C leaves the bits above a narrow result undefined, and the whole of it when it throws.
    let bits = thread.check_exception().map(|()| match return_type {
        BasicType::Boolean => u64::from(returned.integer as u8 != 0),
        BasicType::Byte => returned.integer as i8 as u64,
        BasicType::Char => u64::from(returned.integer as u16),
        BasicType::Short => returned.integer as i16 as u64,
        BasicType::Float | BasicType::Double => returned.float.to_bits(),
        // SAFETY: the function returns a `jobject`.
        BasicType::Reference => Value::from(unsafe { Reference::from_bits(returned.integer) }.object(thread)).bits(),
        _ => returned.integer,
    });
    references::pop_frames(thread, depth);
    Ok(Value::from_bits(thread, return_type, bits?))
}
