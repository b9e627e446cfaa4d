//! The wrapper objects of primitive values.

use super::{JResult, Obj, Thread, Value};
use crate::classfile::BasicType;
use crate::jdk::known;

impl Obj {
    /// The type and value inside a wrapper, or `None` for any other object.
    pub fn unbox(self, thread: &Thread) -> Option<(BasicType, Value)> {
        let class = self.class();
        let (basic_type, _) = known::WRAPPERS.iter().find(|(_, wrapper)| wrapper.loaded() == Some(class))?;
        let field = class.fields.iter().find(|field| !field.is_static())?;
        Some((*basic_type, self.get_value(thread, field.offset, *basic_type)))
    }
}

impl Thread {
    /// A new wrapper for a primitive value. References stay as they are, and void becomes null.
    pub fn box_value(&mut self, basic_type: BasicType, value: Value) -> JResult<Option<Obj>> {
        let Some((_, wrapper)) = known::WRAPPERS.iter().find(|(wrapped, _)| *wrapped == basic_type) else {
            return Ok(value.object());
        };
        let class = wrapper.load(self)?;
        let boxed = self.new_instance(class)?;
        let fields = class.fields.iter().filter(|field| !field.is_static());
        fields.for_each(|field| boxed.set_value(field.offset, basic_type, value));
        Ok(Some(boxed))
    }
}
