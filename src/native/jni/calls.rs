//! Calls from C to Java methods. A result goes back in both result registers, so one function serves every type.

use smallvec::SmallVec;

use super::classes::allocate;
use super::entry::{FromC, IntoC, Raw, from_c};
use super::references::Reference;
use crate::classfile::BasicType;
use crate::os::abi::{Returned, VaList, variadic};
use crate::runtime::{ClassId, JResult, MethodId, Obj, Thread, Value};

/// Where the arguments are.
pub(super) trait Source: Copy {
    /// The arguments' bits, one by one, each as a `jvalue` holds it.
    ///
    /// # Safety
    /// The reader is asked only for what C code passed.
    unsafe fn reader(self) -> impl FnMut(BasicType) -> u64;
}

/// An array of `jvalue`.
pub(super) type Array = *const u64;
pub(super) type List = *const VaList;

impl Source for Array {
    unsafe fn reader(mut self) -> impl FnMut(BasicType) -> u64 {
        // SAFETY: the caller stays inside the array.
        move |_| unsafe {
            let bits = self.read();
            self = self.add(1);
            bits
        }
    }
}

impl Source for List {
    unsafe fn reader(self) -> impl FnMut(BasicType) -> u64 {
        // SAFETY: C code passed a list.
        let mut list = unsafe { (*self).clone() };
        move |basic_type| {
            // SAFETY: the caller asks for what is there. C has widened each `float`.
            let bits = unsafe { list.next(matches!(basic_type, BasicType::Float | BasicType::Double)) };
            if basic_type == BasicType::Float { (f64::from_bits(bits) as f32).to_bits().into() } else { bits }
        }
    }
}

fn arguments(thread: &Thread, receiver: Option<Obj>, method: MethodId, source: impl Source) -> SmallVec<[Value; 8]> {
    // SAFETY: C code passes the arguments that the method's descriptor lists.
    let mut next = unsafe { source.reader() };
    let declared = method.parameters().map(BasicType::of_descriptor).map(|basic_type| {
        let bits = next(basic_type);
        match basic_type {
            BasicType::Boolean => (bits as u8 != 0).into(),
            BasicType::Byte => (bits as i8).into(),
            BasicType::Char => (bits as u16).into(),
            BasicType::Short => (bits as i16).into(),
            // SAFETY: the argument is a `jobject`.
            BasicType::Reference => unsafe { Reference::from_bits(bits) }.object(thread).into(),
            _ => Value::from_bits(thread, basic_type, bits),
        }
    });
    receiver.map(Value::from).into_iter().chain(declared).collect()
}

pub(super) fn call_virtual<S: Source>(
    thread: &mut Thread,
    receiver: Obj,
    method: MethodId,
    source: S,
) -> JResult<Value> {
    let arguments = arguments(thread, Some(receiver), method, source);
    if method.is_statically_bound() { thread.call(method, &arguments) } else { thread.call_virtual(method, &arguments) }
}

pub(super) fn call_nonvirtual<S: Source>(
    thread: &mut Thread,
    receiver: Obj,
    _class: Reference,
    method: MethodId,
    source: S,
) -> JResult<Value> {
    thread.call(method, &arguments(thread, Some(receiver), method, source))
}

pub(super) fn call_static<S: Source>(thread: &mut Thread, _: Reference, method: MethodId, source: S) -> JResult<Value> {
    method.class.initialize(thread)?;
    thread.call(method, &arguments(thread, None, method, source))
}

pub(super) fn new_object<S: Source>(thread: &mut Thread, class: ClassId, method: MethodId, source: S) -> JResult<Obj> {
    let object = allocate(thread, class)?;
    thread.call(method, &arguments(thread, Some(object), method, source))?;
    Ok(object)
}

/// Defines the `...` form of a function from its `va_list` form.
macro_rules! variadic_forms {
    ($($name:ident($fixed:tt) = $function:ident($($argument:ident),*);)*) => {
        $(pub(super) mod $name {
            use super::*;

            unsafe extern "C" fn with_list(thread: &mut Thread, $($argument: u64,)* list: List) -> Returned {
                from_c(thread, |thread| {
                    let call = |thread: &mut Thread| {
                        // SAFETY: C code vouches for its arguments.
                        $(let $argument = unsafe { FromC::from_c(thread, Raw::integer($argument)) }?;)*
                        $function(thread, $($argument,)* list)
                    };
                    call(thread).into_c()
                })
            }

            variadic!(pub fn entry($fixed, ...) => with_list);
        })*
    };
}

variadic_forms! {
    variadic_virtual(3) = call_virtual(receiver, method);
    variadic_nonvirtual(4) = call_nonvirtual(receiver, class, method);
    variadic_static(3) = call_static(class, method);
    variadic_new(3) = new_object(class, method);
}
