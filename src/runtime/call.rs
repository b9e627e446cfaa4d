//! Calling Java methods from Rust.

use super::select::select;
use super::{ClassId, JResult, MethodId, Obj, Symbol, Thread, Value, resolve};
use crate::jit;

impl Thread {
    /// Calls exactly this method, whose class the caller has initialised. The receiver is the first argument.
    pub fn call(&mut self, method: MethodId, arguments: &[Value]) -> JResult<Value> {
        debug_assert_eq!(method.argument_types().count(), arguments.len(), "arguments of {method}");
        debug_assert!(self.exception.is_null(), "calling {method} with an exception pending");
        self.check_stack()?;
        for (register, argument) in self.arguments.iter_mut().zip(arguments) {
            *register = argument.bits();
        }
        // SAFETY: the arguments are in place, and no safepoint has come since.
        let bits = unsafe { jit::enter_java(self, method) };
        self.check_exception()?;
        Ok(Value::from_bits(self, method.return_type(), bits))
    }

    /// Calls the method that the receiver, which is the first argument, has for `method`.
    pub fn call_virtual(&mut self, method: MethodId, arguments: &[Value]) -> JResult<Value> {
        let receiver = self.non_null(arguments[0].object())?;
        let selected = select(self, receiver.class(), method)?;
        self.call(selected, arguments)
    }

    /// Finds a method by name, without access checks.
    pub fn method_named(&mut self, class: ClassId, name: &str, descriptor: &str) -> JResult<MethodId> {
        resolve::method_named(self, None, class, Symbol::intern(name), Symbol::intern(descriptor))
    }

    /// Makes an instance with the constructor that has `descriptor`.
    pub fn construct(&mut self, class: ClassId, descriptor: &str, arguments: &[Value]) -> JResult<Obj> {
        let constructor = self.method_named(class, "<init>", descriptor)?;
        let object = self.new_instance(class)?;
        self.call(constructor, &[&[object.into()], arguments].concat())?;
        Ok(object)
    }
}
