//! The calls into `java.lang.invoke` that link call sites and constants.

use super::known::errors;
use crate::classfile::{CpIndex, RefKind};
use crate::runtime::{ClassId, JResult, MethodId, Obj, Thread};

/// What a call site is linked to: a static method that takes the site's arguments, then the appendix if there is one.
pub struct Adapter {
    pub method: MethodId,
    pub appendix: Option<Obj>,
}

fn unsupported<T>(thread: &mut Thread) -> JResult<T> {
    Err(thread.throw(&errors::INTERNAL, "method handles are not supported"))
}

/// Links the `invokedynamic` at `bci` of `caller`, whose constant is `index`.
pub fn link_call_site(thread: &mut Thread, _caller: MethodId, _bci: u16, _index: CpIndex) -> JResult<Adapter> {
    unsupported(thread)
}

/// Links a call of `invokeExact`, `invoke` or a `VarHandle` mode; `method` has the call's descriptor.
pub fn link_method(thread: &mut Thread, _accessor: ClassId, _method: MethodId) -> JResult<Adapter> {
    unsupported(thread)
}

pub fn method_type(thread: &mut Thread, _accessor: ClassId, _descriptor: &[u8]) -> JResult<Obj> {
    unsupported(thread)
}

pub fn method_handle(thread: &mut Thread, _accessor: ClassId, _kind: RefKind, _member: CpIndex) -> JResult<Obj> {
    unsupported(thread)
}

/// The value of a dynamic constant, boxed if it is primitive.
pub fn dynamic_constant(thread: &mut Thread, _accessor: ClassId, _index: CpIndex) -> JResult<Option<Obj>> {
    unsupported(thread)
}
