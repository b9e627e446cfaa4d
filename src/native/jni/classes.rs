//! Classes, and the identifiers of their members.

use std::ffi::CStr;

use crate::classfile::{AccessFlags, mutf8};
use crate::jdk::jni;
use crate::jdk::known::errors;
use crate::runtime::frames::java_frames;
use crate::runtime::{ClassId, Definition, FieldId, JResult, Loader, MethodId, Obj, Symbol, Thread, define_class};

pub(super) fn define(
    thread: &mut Thread,
    name: Option<&CStr>,
    loader: Option<Obj>,
    bytes: *const u8,
    length: i32,
) -> JResult<ClassId> {
    let definition = Definition {
        // SAFETY: C code passes that many bytes.
        bytes: if length > 0 { unsafe { std::slice::from_raw_parts(bytes, length as usize) } } else { &[] },
        name: name.map(|name| Symbol::intern(name.to_bytes())),
        loader: Loader::of(loader),
        protection_domain: None,
        source: &"JNI",
        trusted: false,
        hidden: None,
        may_race: false,
    };
    define_class(thread, &definition)
}

pub(super) fn find(thread: &mut Thread, name: &CStr) -> JResult<ClassId> {
    let caller = java_frames(thread).next().map(|frame| frame.method().class);
    let name = match name.to_bytes() {
        [b'L', name @ .., b';'] | name => Symbol::intern(name),
    };
    let class = jni::context_loader(thread, caller)?.load(thread, name)?;
    class.initialize(thread).map(|()| class)
}

pub(super) fn superclass(_: &mut Thread, class: ClassId) -> Option<ClassId> {
    class.superclass.filter(|_| !class.is_interface())
}

pub(super) fn is_instance(_: &mut Thread, object: Option<Obj>, class: ClassId) -> bool {
    object.is_none_or(|object| object.is_instance_of(class))
}

pub(super) fn module(_: &mut Thread, class: ClassId) -> Option<Obj> {
    class.package.module()?.object.object()
}

pub(super) fn allocate(thread: &mut Thread, class: ClassId) -> JResult<Obj> {
    if class.flags.intersects(AccessFlags::ABSTRACT | AccessFlags::INTERFACE) || class.is_array() {
        return Err(thread.throw(&errors::INSTANTIATION_EXCEPTION, class));
    }
    thread.new_instance(class)
}

fn symbols(name: &CStr, descriptor: &CStr) -> Option<(Symbol, Symbol)> {
    Symbol::find(name.to_bytes()).zip(Symbol::find(descriptor.to_bytes()))
}

pub(super) fn method_id<const IS_STATIC: bool>(
    thread: &mut Thread,
    class: ClassId,
    name: &CStr,
    descriptor: &CStr,
) -> JResult<MethodId> {
    class.initialize(thread)?;
    let found = symbols(name, descriptor).and_then(|(name, descriptor)| match name.bytes() {
        [b'<', ..] => class.declared_method(name, descriptor),
        _ => class.find_method(name, descriptor),
    });
    let found = found.filter(|method| method.is_static() == IS_STATIC);
    found.ok_or_else(|| thread.throw(&errors::NO_SUCH_METHOD, mutf8::to_string(name.to_bytes())))
}

pub(super) fn field_id<const IS_STATIC: bool>(
    thread: &mut Thread,
    class: ClassId,
    name: &CStr,
    descriptor: &CStr,
) -> JResult<FieldId> {
    class.initialize(thread)?;
    let found = symbols(name, descriptor).and_then(|(name, descriptor)| class.find_field(name, descriptor));
    let found = found.filter(|field| field.is_static() == IS_STATIC);
    found.ok_or_else(|| thread.throw(&errors::NO_SUCH_FIELD, mutf8::to_string(name.to_bytes())))
}
