//! The library methods whose meaning the compiler knows.

use std::mem::offset_of;

use super::types::Type;
use super::{Builder, Flow};
use crate::classfile::BasicType;
use crate::heap::{ARRAY_DATA_OFFSET, HASH_OFFSET};
use crate::jdk::known;
use crate::jit::ir::{AtomicOp, BinaryOp, Constant, Kind, Op, Place, Relation, UnaryOp, Value};
use crate::native::intrinsics::{Access, IntrinsicId, Meaning};
use crate::runtime::{Class, Obj, Thread};

impl Builder<'_> {
    /// Returns from the current method with the intrinsic's result, or else lets the method's own code follow.
    pub(super) fn add_intrinsic(&mut self, id: IntrinsicId, arguments: &[Value]) -> Flow {
        let kind = Kind::from(self.current().body.method.return_type());
        let result = match (id.get().meaning, arguments) {
            (Meaning::Pure, _) => self.pure(Op::Leaf(id), kind, arguments),
            (Meaning::Unary(op), &[input]) => self.unary(op, input, kind),
            (Meaning::Binary(op), &[left, right]) => self.binary(op, left, right),
            (Meaning::Access { access, basic_type, is_absolute }, [_, rest @ ..]) => {
                let null = is_absolute.then(|| self.number(Kind::Object, 0));
                self.access(access, basic_type, &null.into_iter().chain(rest.iter().copied()).collect::<Vec<_>>())
            }
            (Meaning::Fence { is_full }, _) => {
                if is_full {
                    self.fence()
                } else {
                    self.forget_memory()
                }
                return self.leave(None);
            }
            (meaning @ (Meaning::GetChar | Meaning::PutChar), &[bytes, index, ref value @ ..]) => {
                let index = self.unary(UnaryOp::Convert, index, Kind::Long);
                let offset = self.binary_with(BinaryOp::Shl, index, 1);
                let place = [bytes, self.binary_with(BinaryOp::Add, offset, ARRAY_DATA_OFFSET as i64)];
                let access = if matches!(meaning, Meaning::GetChar) { Access::Get } else { Access::Put };
                self.access(access, BasicType::Char, &[&place, value].concat())
            }
            (Meaning::GetClass, &[object]) => self.mirror_of(object),
            (Meaning::IdentityHash, &[object]) if self.is_non_null(object) => {
                let hash = self.load_afresh(Place::Object(HASH_OFFSET as i32), BasicType::Int, &[object]);
                let is_set = self.compare_with(Relation::Ne, hash, 0);
                let hash = self.choose(
                    (is_set, 0.99),
                    |_| Ok(Some(hash)),
                    |unset| Ok(Some(unset.call_leaf(id, kind, arguments))),
                )?;
                return self.leave(hash);
            }
            (Meaning::CurrentThread, _) => {
                self.load_afresh(Place::Thread(offset_of!(Thread, object) as i32), BasicType::Reference, &[])
            }
            (Meaning::IsInstance, &[mirror, object]) => {
                let class = self.mirrored(mirror);
                self.truth(self.instance_test(object, class, false))
            }
            (Meaning::KeepAlive, _) => self.append(Op::KeepAlive, Kind::Void, arguments, None),
            (Meaning::IsConstant, &[object]) => self.number(Kind::Int, self.object_in(object).is_some().into()),
            (Meaning::AllocateInstance, &[_, mirror]) => {
                let class =
                    self.object_in(mirror).map(Obj::mirrored).filter(|&class| Some(class) != known::CLASS.loaded());
                let Some(instance) = class.and_then(|class| self.new_plain_instance(class)) else { return Ok(()) };
                instance
            }
            (Meaning::NewArray, &[mirror, length]) => {
                let class = self.object_in(mirror).and_then(|component| component.mirrored().existing_array_class());
                let Some(class) = class else { return Ok(()) };
                self.stop(Op::NewArray(class), Kind::Object, &[length])
            }
            _ => self.call_leaf(id, kind, arguments),
        };
        self.leave((kind != Kind::Void).then_some(result))
    }

    fn call_leaf(&mut self, id: IntrinsicId, kind: Kind, arguments: &[Value]) -> Value {
        let state = self.state();
        self.forget_memory();
        self.append(Op::Leaf(id), kind, arguments, Some(state))
    }

    /// `Object.getClass`.
    fn mirror_of(&mut self, object: Value) -> Value {
        let class = self.class_of(object);
        if let Some(Constant::Class(class)) = self.graph().constant(class) {
            return self.rooted(class.mirror_root());
        }
        let root = self.load_immutable(Place::Metadata(Class::MIRROR_OFFSET as i32), BasicType::Int, class);
        let mirror = self.load_immutable(Place::Metadata(0), BasicType::Reference, root);
        self.learn_type(mirror, known::CLASS.loaded().map_or(Type::NON_NULL, Type::exactly));
        mirror
    }

    /// An `Unsafe` access; the inputs are an object, an offset, and any values.
    fn access(&mut self, access: Access, basic_type: BasicType, inputs: &[Value]) -> Value {
        let (place, kind) = (&inputs[..2], basic_type.into());
        let (op, kind) = match access {
            Access::Get | Access::GetVolatile => {
                let load = if access == Access::Get { Self::load_afresh } else { Self::load_acquiring };
                let value = load(self, Place::Raw, basic_type, place);
                if basic_type != BasicType::Boolean {
                    return value;
                }
                let is_set = self.compare_with(Relation::Ne, value, 0);
                return self.truth(is_set);
            }
            Access::Put | Access::PutRelease | Access::PutVolatile => {
                self.store_raw(Place::Raw, basic_type, place, inputs[2]);
                if access == Access::PutVolatile {
                    self.fence()
                } else {
                    self.forget_memory()
                }
                return inputs[2];
            }
            Access::CompareAndSet => (AtomicOp::CompareAndSet, Kind::Int),
            Access::CompareAndExchange => (AtomicOp::CompareAndExchange, kind),
            Access::GetAndAdd => (AtomicOp::GetAndAdd, kind),
            Access::GetAndSet => (AtomicOp::GetAndSet, kind),
        };
        self.forget_memory();
        self.append(Op::Atomic(op, basic_type), kind, inputs, None)
    }
}
