//! Native methods. One is looked for in the registry first, by class, name and descriptor, then in the C libraries.

mod exports;
mod foreign;
mod instrument;
pub mod intrinsics;
mod java_lang;
mod java_lang_invoke;
mod java_lang_reflect;
mod java_security;
mod jdk_internal;
pub mod jni;
mod misc_unsafe;
mod registry;
mod sun_management;

use std::sync::atomic::Ordering;

pub(crate) use registry::natives;
pub use registry::{Native, NativeClass, NativeFunction};
use registry::{no, nothing, null, yes};

use crate::runtime::{JResult, MethodId, Thread, Value};

/// The registry: the natives of each Java package.
static PACKAGES: &[&[NativeClass]] = &[
    foreign::NATIVES,
    instrument::NATIVES,
    intrinsics::arraycopy::NATIVES,
    java_lang::class::NATIVES,
    java_lang::class_nesting::NATIVES,
    java_lang::class_loader::NATIVES,
    java_lang::module::NATIVES,
    java_lang::object::NATIVES,
    java_lang::reference::NATIVES,
    java_lang::stack_walker::NATIVES,
    java_lang::system::NATIVES,
    java_lang::thread::NATIVES,
    java_lang::throwable::NATIVES,
    java_lang::virtual_thread::NATIVES,
    java_lang_invoke::NATIVES,
    java_lang_reflect::array::NATIVES,
    java_lang_reflect::constant_pool::NATIVES,
    java_lang_reflect::invocation::NATIVES,
    java_lang_reflect::members::NATIVES,
    java_security::NATIVES,
    jdk_internal::NATIVES,
    misc_unsafe::NATIVES,
    sun_management::flags::NATIVES,
    sun_management::memory::NATIVES,
    sun_management::runtime::NATIVES,
    sun_management::threads::NATIVES,
];

/// Bindings from this one up name C functions; lower ones name rows of the registry.
pub const FIRST_JNI_BINDING: u32 = 1 << 31;

/// Runs a native method, whose frame is the thread's newest. The receiver is the first argument.
#[inline]
pub fn invoke(thread: &mut Thread, method: MethodId, arguments: &[Value]) -> JResult<Value> {
    let binding = match method.binding.load(Ordering::Acquire) {
        0 => bind(thread, method)?,
        binding => binding,
    };
    match binding < FIRST_JNI_BINDING {
        true => (registry::bound(PACKAGES, binding).function)(thread, arguments),
        false => jni::call(thread, method, binding, arguments),
    }
}

/// Whether the VM itself implements the method, so that `RegisterNatives` must leave it alone.
pub fn is_registered(method: MethodId) -> bool {
    registry::find(PACKAGES, method).is_some()
}

/// Whether a native method's code is in a C library.
pub fn is_in_c(method: MethodId) -> bool {
    !is_registered(method) && intrinsics::find(method).is_none() && method.polymorphic().is_none()
}

#[cold]
fn bind(thread: &mut Thread, method: MethodId) -> JResult<u32> {
    let binding = registry::find(PACKAGES, method).map_or_else(|| jni::bind(thread, method), Ok)?;
    method.binding.store(binding, Ordering::Release);
    Ok(binding)
}
