//! Fields, array elements and allocation.

use std::mem::offset_of;

use super::facts::{IMMUTABLE, Memory};
use super::{Builder, Flow};
use crate::classfile::BasicType;
use crate::heap::LARGE_OBJECT_BYTES;
use crate::jdk::hints;
use crate::jit::code::Dependency;
use crate::jit::ir::{BinaryOp, Constant, Inputs, Kind, Op, Place, Reason, Relation, UnaryOp, Value};
use crate::runtime::{Class, ClassId, FieldId};

fn is_set_once(place: Place) -> bool {
    matches!(place, Place::Field(field) if hints::is_never_changed(field))
}

impl Builder<'_> {
    /// Takes all of memory to have changed.
    pub(super) fn forget_memory(&mut self) {
        self.path.memory = Memory::all(self.new_version());
    }

    pub(super) fn load_afresh(&mut self, place: Place, basic_type: BasicType, inputs: &[Value]) -> Value {
        self.append(Op::Load(place, basic_type), basic_type.into(), inputs, None)
    }

    /// A load that no later access may come before.
    pub(super) fn load_acquiring(&mut self, place: Place, basic_type: BasicType, inputs: &[Value]) -> Value {
        let value = self.load_afresh(place, basic_type, inputs);
        self.append(Op::KeepAlive, Kind::Void, &[value], None);
        self.forget_memory();
        value
    }

    pub(super) fn load_immutable(&mut self, place: Place, basic_type: BasicType, base: Value) -> Value {
        self.pure(Op::Load(place, basic_type), basic_type.into(), &[base])
    }

    fn load(&mut self, place: Place, basic_type: BasicType, inputs: &[Value]) -> Value {
        let version = if is_set_once(place) { IMMUTABLE } else { *self.path.memory.part(place, basic_type) };
        self.reuse_or_append(Op::Load(place, basic_type), basic_type.into(), inputs, version)
    }

    /// Stores without telling later loads.
    pub(super) fn store_raw(&mut self, place: Place, basic_type: BasicType, inputs: &[Value], value: Value) {
        let is_into_young = inputs.is_empty() || self.path.unpublished == Some(inputs[0]);
        let marks_card = basic_type == BasicType::Reference && !is_into_young && self.graph().integer(value) != Some(0);
        let inputs: Inputs = inputs.iter().copied().chain([value]).collect();
        self.append(Op::Store { place, basic_type, marks_card }, Kind::Void, &inputs, None);
    }

    fn store(&mut self, place: Place, basic_type: BasicType, inputs: &[Value], value: Value) {
        self.store_raw(place, basic_type, inputs, value);
        let version = if is_set_once(place) { IMMUTABLE } else { self.new_version() };
        if version != IMMUTABLE {
            *self.path.memory.part(place, basic_type) = version;
        }
        let stored = match basic_type {
            BasicType::Byte | BasicType::Char | BasicType::Short => {
                self.unary(UnaryOp::Narrow(basic_type), value, Kind::Int)
            }
            _ => value,
        };
        self.values.add(
            self.path.block,
            (Op::Load(place, basic_type), basic_type.into(), inputs.into(), version),
            stored,
        );
    }

    pub(super) fn fence(&mut self) {
        self.append(Op::Fence, Kind::Void, &[], None);
        self.forget_memory();
    }

    pub(super) fn get_field(&mut self, holder: Value, field: FieldId) -> Value {
        self.assume(Dependency::Layout(field.class));
        self.fold_field(holder, field).unwrap_or_else(|| match field.is_volatile() {
            true => self.load_acquiring(Place::Field(field), field.basic_type, &[holder]),
            false => self.load(Place::Field(field), field.basic_type, &[holder]),
        })
    }

    pub(super) fn put_field(&mut self, holder: Value, field: FieldId, mut value: Value) {
        self.assume(Dependency::Layout(field.class));
        if field.basic_type == BasicType::Boolean && !self.is_from_javac() {
            value = self.binary_with(BinaryOp::And, value, 1);
        }
        self.store(Place::Field(field), field.basic_type, &[holder], value);
        if field.is_volatile() {
            self.fence();
        }
    }

    /// The JDK's own classes store nothing but 0 and 1 in booleans.
    fn is_from_javac(&self) -> bool {
        self.current().body.method.class.loader.is_boot()
    }

    /// The mirror that holds a static field, whose class is initialised first.
    pub(super) fn static_holder(&mut self, field: FieldId) -> Value {
        self.ensure_initialized(field.class);
        self.rooted(field.class.mirror_root())
    }

    pub(super) fn ensure_initialized(&mut self, class: ClassId) {
        if class.is_initialized() {
            return self.assume(Dependency::Initialized(class));
        }
        let mut methods = self.activations.iter().map(|activation| activation.body.method);
        let is_running = methods.any(|method| method.class == class && method.is_static());
        if !is_running && self.initialized.all(&self.dominators, self.path.block, &class).next().is_none() {
            self.stop(Op::EnsureInitialized(class), Kind::Void, &[]);
            self.forget_memory();
            self.initialized.add(self.path.block, class, ());
        }
    }

    fn check_element(&mut self, array: Value, index: Value) -> Flow {
        self.check_non_null(array)?;
        let length = self.length_of(array);
        self.guard(self.compare(Relation::Below, index, length), Reason::Rare)
    }

    pub(super) fn get_element(&mut self, array: Value, index: Value, basic_type: BasicType) -> Flow<Value> {
        self.check_element(array, index)?;
        let folded = self.fold_element(array, index).filter(|&element| self.kind(element) == basic_type.into());
        Ok(folded.unwrap_or_else(|| self.load(Place::Element, basic_type, &[array, index])))
    }

    pub(super) fn put_element(&mut self, array: Value, index: Value, basic_type: BasicType, mut value: Value) -> Flow {
        self.check_element(array, index)?;
        match basic_type {
            BasicType::Reference => self.check_storable(array, value)?,
            BasicType::Byte if !self.is_boolean(value) && !self.is_from_javac() => {
                value = self.fit_to_elements(array, value)
            }
            _ => {}
        }
        self.store(Place::Element, basic_type, &[array, index], value);
        Ok(())
    }

    fn check_storable(&mut self, array: Value, value: Value) -> Flow {
        let node = &self.graph()[value];
        if matches!(node.op, Op::Load(Place::Element, _)) && node.inputs[0] == array {
            return Ok(());
        }
        let class = self.class_of(array);
        let component = match self.graph().constant(class) {
            Some(Constant::Class(class)) if let Some(component) = class.component => self.class_constant(component),
            _ => self.load_immutable(Place::Metadata(offset_of!(Class, component) as i32), BasicType::Int, class),
        };
        self.guard(self.instance_test(value, component, true), Reason::Rare)
    }

    /// What `bastore` stores: the lowest bit alone, if the array is of booleans.
    fn fit_to_elements(&mut self, array: Value, value: Value) -> Value {
        let class = self.class_of(array);
        let element_type = match self.graph().constant(class) {
            Some(Constant::Class(class)) if class.element_type == BasicType::Byte => return value,
            _ => self.load_immutable(Place::Metadata(offset_of!(Class, element_type) as i32), BasicType::Byte, class),
        };
        let (boolean, bit) =
            (self.number(Kind::Int, BasicType::Boolean as i64), self.binary_with(BinaryOp::And, value, 1));
        self.pure(Op::Select(Relation::Eq), Kind::Int, &[element_type, boolean, bit, value])
    }

    /// An instance of `class`, unless making one is more than bumping a pointer.
    pub(super) fn new_plain_instance(&mut self, class: ClassId) -> Option<Value> {
        let is_plain = class.is_plainly_allocated() && class.layout.instance_size as usize <= LARGE_OBJECT_BYTES;
        is_plain.then(|| {
            self.assume(Dependency::Layout(class));
            self.ensure_initialized(class);
            let object = self.stop(Op::New(class), Kind::Object, &[]);
            self.path.unpublished = Some(object);
            object
        })
    }

    pub(super) fn new_slowly(&mut self, lengths: &[Value]) -> Value {
        let object = self.stop(Op::NewSlowly, Kind::Object, lengths);
        self.forget_memory();
        object
    }
}
