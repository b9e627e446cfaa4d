//! The Java Native Interface.

use crate::jdk::known::errors;
use crate::runtime::{JResult, MethodId, Thread, Value};

/// Finds the C function of a native method, and gives its binding.
pub fn bind(thread: &mut Thread, method: MethodId) -> JResult<u32> {
    Err(thread.throw(&errors::UNSATISFIED_LINK, format!("'{}'", method.signature())))
}

pub fn call(thread: &mut Thread, method: MethodId, _binding: u32, _arguments: &[Value]) -> JResult<Value> {
    bind(thread, method).map(|_| Value::Void)
}
