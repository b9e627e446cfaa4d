//! Objects and values that are read from the heap while compiling.

use super::Builder;
use crate::classfile::{AccessFlags, BasicType};
use crate::jdk::{hints, known};
use crate::jit::code::Dependency;
use crate::jit::ir::{Constant, Kind, Op, Place, Value};
use crate::runtime::{self, FieldId, Hints, Loader, LoaderId, Obj, Root};

impl Builder<'_> {
    /// The constant for the object in a root. One object is always one node, so that identity can be folded.
    pub(super) fn rooted(&mut self, root: Root) -> Value {
        match root.object() {
            Some(object) => self.object_constant(object, self.current().body.method.class.owner, |_| root),
            None => self.number(Kind::Object, 0),
        }
    }

    fn object_constant(&mut self, object: Obj, keeper: LoaderId, root: impl FnOnce(&mut Self) -> Root) -> Value {
        let known = self
            .objects
            .iter()
            .map(|&(value, _)| value)
            .find(|&value| self.object_in(value).is_some_and(|other| other.is(object)));
        known.unwrap_or_else(|| {
            let root = root(self);
            let value = self.constant(Constant::Object(root), Kind::Object);
            let mirrored = (Some(object.class()) == known::CLASS.loaded()).then(|| object.mirrored().owner);
            self.objects.push((value, mirrored.unwrap_or(keeper)));
            value
        })
    }

    pub(super) fn object_in(&self, value: Value) -> Option<Obj> {
        match self.graph().constant(value)? {
            Constant::Object(root) => root.object(),
            _ => None,
        }
    }

    /// An object is kept by the owner that keeps its `holder`, so that code does not keep a class from being unloaded.
    fn value_constant(&mut self, holder: Value, basic_type: BasicType, value: runtime::Value) -> Value {
        self.assume(Dependency::ThisRun);
        let Some(object) = value.object() else { return self.number(basic_type.into(), value.bits() as i64) };
        let keeper =
            self.objects.iter().find(|&&(known, _)| known == holder).map_or(Loader::boot(), |&(_, keeper)| keeper);
        self.object_constant(object, keeper, |builder| {
            let root = keeper.keep(Some(object));
            builder.built.roots.push(root);
            root
        })
    }

    /// The value of a field, if its holder is a constant and it will not change.
    pub(super) fn fold_field(&mut self, holder_value: Value, field: FieldId) -> Option<Value> {
        let holder = self.object_in(holder_value)?;
        let is_in_holder =
            if field.is_static() { field.class.is_initialized() } else { holder.is_instance_of(field.class) };
        if !is_in_holder {
            return None;
        }
        let value = holder.get_value(self.thread, field.offset, field.basic_type);
        let is_stable = field.hints().contains(Hints::STABLE);
        let is_final = field.flags.contains(AccessFlags::FINAL) && hints::is_truly_final(field, holder);
        let constant = (is_final || is_stable && value.bits() != 0)
            .then(|| self.value_constant(holder_value, field.basic_type, value))?;
        if is_stable && field.descriptor.bytes().starts_with(b"[") {
            self.stable_arrays.insert(constant);
        }
        Some(constant)
    }

    /// The element of a constant `@Stable` array at a constant index, once it has been set.
    pub(super) fn fold_element(&mut self, array: Value, index: Value) -> Option<Value> {
        let elements = self.object_in(array).filter(|_| self.stable_arrays.contains(&array))?;
        let index = usize::try_from(self.graph().integer(index)?).ok().filter(|&index| index < elements.length())?;
        let value = Some(elements.element_value(self.thread, index)).filter(|value| value.bits() != 0)?;
        let constant = self.value_constant(array, elements.class().element_type, value);
        if elements.class().component.is_some_and(|component| component.is_array()) {
            self.stable_arrays.insert(constant);
        }
        Some(constant)
    }

    /// The length of a non-null array.
    pub(super) fn length_of(&mut self, array: Value) -> Value {
        match (self.graph()[array].op, self.object_in(array).filter(|array| array.class().is_array())) {
            (Op::NewArray(_), _) => self.graph()[array].inputs[0],
            (_, Some(constant)) => self.number(Kind::Int, constant.length() as i64),
            _ => self.load_immutable(Place::LENGTH, BasicType::Int, array),
        }
    }

    /// The handle of the class that a non-null mirror stands for.
    pub(super) fn mirrored(&mut self, mirror: Value) -> Value {
        match self.object_in(mirror) {
            Some(constant) => self.class_constant(constant.mirrored()),
            None => self.load_immutable(Place::Object(runtime::mirror::CLASS_OFFSET as i32), BasicType::Int, mirror),
        }
    }
}
