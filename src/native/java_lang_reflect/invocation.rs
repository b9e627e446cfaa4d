//! Calling methods and constructors through reflection.

use smallvec::{SmallVec, smallvec};

use super::widening::convert;
use crate::classfile::AccessFlags;
use crate::jdk::known::errors;
use crate::jdk::reflection::{method_of, parameter_types};
use crate::native::natives;
use crate::runtime::{JResult, Obj, Thread, Thrown, Value};

natives! {
    "sun/reflect/NativeMethodAccessorImpl|jdk/internal/reflect/NativeMethodAccessorImpl|\
     jdk/internal/reflect/DirectMethodHandleAccessor$NativeAccessor" {
        "invoke0" "(Ljava/lang/reflect/Method;Ljava/lang/Object;[Ljava/lang/Object;)Ljava/lang/Object;" => invoke;
    }
    "sun/reflect/NativeConstructorAccessorImpl|jdk/internal/reflect/NativeConstructorAccessorImpl|\
     jdk/internal/reflect/DirectConstructorHandleAccessor$NativeAccessor" {
        "newInstance0" "(Ljava/lang/reflect/Constructor;[Ljava/lang/Object;)Ljava/lang/Object;" => construct;
    }
}

fn invoke(thread: &mut Thread, reflected: Obj, receiver: Option<Obj>, given: Option<Obj>) -> JResult<Option<Obj>> {
    let method = method_of(thread, reflected);
    method.class.initialize(thread)?;
    let receiver = (!method.is_static()).then(|| thread.non_null(receiver)).transpose()?;
    if receiver.is_some_and(|receiver| !receiver.is_instance_of(method.class)) {
        return Err(thread.throw(&errors::ILLEGAL_ARGUMENT, "object is not an instance of declaring class"));
    }
    let arguments = arguments(thread, reflected, receiver, given)?;
    let result =
        if method.is_static() { thread.call(method, &arguments) } else { thread.call_virtual(method, &arguments) };
    let result = result.map_err(|thrown| wrap(thread, thrown))?;
    thread.box_value(method.return_type(), result)
}

fn construct(thread: &mut Thread, reflected: Obj, given: Option<Obj>) -> JResult<Obj> {
    let constructor = method_of(thread, reflected);
    if constructor.class.flags.contains(AccessFlags::ABSTRACT) {
        return Err(thread.throw(&errors::INSTANTIATION_EXCEPTION, constructor.class));
    }
    let object = thread.new_instance(constructor.class)?;
    let arguments = arguments(thread, reflected, Some(object), given)?;
    thread.call(constructor, &arguments).map_err(|thrown| wrap(thread, thrown))?;
    Ok(object)
}

/// The receiver, then the elements of `given` as the parameters' types.
fn arguments(
    thread: &mut Thread,
    executable: Obj,
    receiver: Option<Obj>,
    given: Option<Obj>,
) -> JResult<SmallVec<[Value; 8]>> {
    let types = parameter_types(thread, executable);
    if given.map_or(0, Obj::length) != types.length() {
        return Err(thread.throw(&errors::ILLEGAL_ARGUMENT, "wrong number of arguments"));
    }
    let mut arguments = receiver.map_or_else(SmallVec::new, |receiver| smallvec![receiver.into()]);
    for index in 0..types.length() {
        let wanted = thread.non_null(types.element(thread, index))?.mirrored();
        arguments.push(convert(thread, given.and_then(|given| given.element(thread, index)), wanted)?);
    }
    Ok(arguments)
}

fn wrap(thread: &mut Thread, thrown: Thrown) -> Thrown {
    let cause = thread.take_exception(thrown);
    thread.throw_constructed(&errors::INVOCATION_TARGET, "(Ljava/lang/Throwable;)V", &[cause.into()])
}
