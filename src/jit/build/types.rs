//! What is known of an object's class.

use super::fold::Question;
use super::{Builder, Flow};
use crate::classfile::{BasicType, descriptor};
use crate::jit::code::Dependency;
use crate::jit::ir::{BlockId, Callee, Constant, Kind, Op, Place, Reason, Relation, Test, Value};
use crate::runtime::{ClassId, Symbol, vm};

#[derive(Clone, Copy, Default)]
pub struct Type {
    /// A class that the object is an instance of, unless it is null.
    pub class: Option<ClassId>,
    pub is_exact: bool,
    pub is_non_null: bool,
}

impl Type {
    pub const NON_NULL: Self = Self { class: None, is_exact: false, is_non_null: true };

    pub fn exactly(class: ClassId) -> Self {
        Self { class: Some(class), is_exact: true, is_non_null: true }
    }

    fn instance_of(class: Option<ClassId>) -> Self {
        Self { class, is_exact: class.is_some_and(|class| class.is_leaf()), is_non_null: false }
    }

    /// What a descriptor in `user` promises. Nothing checks that a value has a declared interface type.
    pub fn declared(user: ClassId, field_descriptor: &[u8]) -> Self {
        Self::instance_of(loaded_type(user, field_descriptor).filter(|class| !class.innermost().is_interface()))
    }

    /// What two facts about one object say together.
    fn both(self, other: Self) -> Self {
        let is_sharper = match (self.class, other.class) {
            (Some(own), Some(class)) => !self.is_exact && (other.is_exact || class.is_subtype_of(own)),
            (own, _) => own.is_none(),
        };
        Self { is_non_null: self.is_non_null || other.is_non_null, ..if is_sharper { other } else { self } }
    }

    /// What is true of an object that has one of two types.
    pub fn either(self, other: Self) -> Self {
        let class = self.class.filter(|_| self.class == other.class);
        let is_exact = class.is_some() && self.is_exact && other.is_exact;
        Self { class, is_exact, is_non_null: self.is_non_null && other.is_non_null }
    }
}

fn loaded_type(user: ClassId, field_descriptor: &[u8]) -> Option<ClassId> {
    match field_descriptor {
        [b'L', name @ .., b';'] => user.loader.find_loaded(Symbol::find(name)?),
        [b'[', primitive] => vm().primitive_class(BasicType::of_descriptor(&[*primitive])).existing_array_class(),
        [b'[', component @ ..] => loaded_type(user, component)?.existing_array_class(),
        _ => None,
    }
}

impl Builder<'_> {
    /// What a value's own node says of it.
    fn inherent_type(&self, block: BlockId, value: Value) -> Type {
        let node = &self.graph()[value];
        match node.op {
            Op::Constant(Constant::Object(root)) => {
                root.object().map_or(Type::NON_NULL, |object| Type::exactly(object.class()))
            }
            Op::New(class) | Op::NewArray(class) => Type::exactly(class),
            Op::Load(Place::Field(field), _) => Type::declared(field.class, field.descriptor.bytes()),
            Op::Load(Place::Element, _) => {
                let component = self.type_in(block, node.inputs[0]).class.and_then(|array| array.component);
                Type::instance_of(component)
            }
            Op::Call(Callee::Direct(method) | Callee::Virtual(method) | Callee::Interface(method), _) => {
                Type::declared(method.class, descriptor::return_type(method.descriptor.bytes()))
            }
            _ => Type::default(),
        }
    }

    pub(super) fn type_in(&self, block: BlockId, value: Value) -> Type {
        self.types.all(&self.dominators, block, &value).fold(self.inherent_type(block, value), Type::both)
    }

    pub(super) fn type_of(&self, value: Value) -> Type {
        self.type_in(self.path.block, value)
    }

    pub(super) fn exact_class(&self, value: Value) -> Option<ClassId> {
        let known = self.type_of(value);
        known.class.filter(|_| known.is_exact)
    }

    pub(super) fn is_non_null(&self, value: Value) -> bool {
        matches!(
            self.graph()[value].op,
            Op::Constant(Constant::Object(_)) | Op::New(_) | Op::NewArray(_) | Op::NewSlowly
        ) || self.types.all(&self.dominators, self.path.block, &value).any(|known| known.is_non_null)
    }

    pub(super) fn learn_type(&mut self, value: Value, known: Type) {
        if self.kind(value) == Kind::Object {
            self.types.add(self.path.block, value, known);
        }
    }

    pub(super) fn learn_types_from(&mut self, block: BlockId, test: Test, [left, right]: [Value; 2], holds: bool) {
        let node = &self.graph()[left];
        let (object, learnt) = match (test, self.graph().constant(right)) {
            (Test::Compare(Relation::Eq), Some(Constant::Bits(0))) if !holds && node.kind == Kind::Object => {
                (left, Type::NON_NULL)
            }
            (Test::Compare(Relation::Eq), Some(Constant::Class(class))) if holds && node.op == Op::ClassOf => {
                (node.inputs[0], Type::exactly(class))
            }
            (Test::Instance { if_null }, Some(Constant::Class(class))) if holds => {
                (left, Type { is_non_null: if_null != Some(true), ..Type::instance_of(Some(class)) })
            }
            _ => return,
        };
        self.types.add(block, object, learnt);
    }

    pub(super) fn class_constant(&mut self, class: ClassId) -> Value {
        self.assume(Dependency::Layout(class));
        self.constant(Constant::Class(class), Kind::Int)
    }

    /// The class of a non-null object.
    pub(super) fn class_of(&mut self, object: Value) -> Value {
        match self.exact_class(object) {
            Some(class) => self.class_constant(class),
            None => self.pure(Op::ClassOf, Kind::Int, &[object]),
        }
    }

    pub(super) fn instance_test(&self, object: Value, class: Value, if_null: bool) -> Question {
        let if_null = (!self.is_non_null(object)).then_some(if_null);
        Question { test: Test::Instance { if_null }, inputs: [object, class], is_negated: false }
    }

    pub(super) fn is_instance(&self, object: Value, class: Value, if_null: Option<bool>) -> Option<bool> {
        if self.graph().integer(object) == Some(0) {
            return if_null;
        }
        let Constant::Class(wanted) = self.graph().constant(class)? else { return None };
        let known = self.type_of(object);
        let is_any_object = wanted.superclass.is_none() && !wanted.is_primitive();
        let unless_null = match known.class {
            _ if is_any_object => true,
            Some(class) if class.is_subtype_of(wanted) => true,
            Some(_) if known.is_exact => false,
            _ => return None,
        };
        (known.is_non_null || if_null.is_none_or(|if_null| if_null == unless_null)).then_some(unless_null)
    }

    /// Deoptimises if the object is null.
    pub(super) fn check_non_null(&mut self, object: Value) -> Flow<Value> {
        let question = self.compare_with(Relation::Ne, object, 0);
        self.guard(question, Reason::Rare).map(|()| object)
    }
}
