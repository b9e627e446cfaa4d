//! Instructions that reach memory, and the folding of a load into its user.

use regalloc2::Operand;

use super::Lowering;
use crate::classfile::BasicType;
use crate::heap::ARRAY_DATA_OFFSET;
use crate::jit::ir::vector::Step;
use crate::jit::ir::{AtomicOp, Constant, Kind, Op, Place, Value, VectorId};
use crate::jit::x64::assembler::Gpr;
use crate::jit::x64::lir::{Address, Inst, Source};

impl Lowering<'_> {
    pub(super) fn load(&mut self, value: Value, basic_type: BasicType) {
        self.held_load = Some(value);
        if self.uses[value.index()] != 1 || basic_type.size() < 4 {
            self.release_load();
        }
    }

    /// Gives the load that was held back an instruction of its own.
    pub(super) fn release_load(&mut self) {
        let Some(value) = self.held_load else { return };
        let Op::Load(_, basic_type) = self.graph[value].op else { unreachable!("only loads are held") };
        self.push_ahead(|this| {
            let address = this.fold_load(value);
            Inst::Load { address, basic_type, dst: this.operand(Operand::reg_def(this.own_register(value))) }
        });
    }

    /// Makes the load that was held back part of the current instruction.
    pub(super) fn fold_load(&mut self, value: Value) -> Address {
        let node = &self.graph[value];
        let Op::Load(place, basic_type) = node.op else { unreachable!("only loads are held") };
        self.held_load = None;
        self.address(place, &node.inputs, basic_type)
    }

    fn address(&mut self, place: Place, inputs: &[Value], basic_type: BasicType) -> Address {
        match place {
            Place::Field(field) => Address::Object { object: self.register(inputs[0]), offset: field.offset as i32 },
            Place::Object(offset) => Address::Object { object: self.register(inputs[0]), offset },
            Place::Element => {
                let (array, size) = (self.register(inputs[0]), basic_type.size());
                let offset =
                    self.graph.integer(inputs[1]).map(|index| ARRAY_DATA_OFFSET as i64 + index * i64::from(size));
                match offset.and_then(|offset| offset.try_into().ok()) {
                    Some(offset) => Address::Object { object: array, offset },
                    None => Address::Element { array, index: self.register(inputs[1]), size: size as u8 },
                }
            }
            Place::Raw => match self.small_integer(inputs[1]) {
                _ if self.graph.integer(inputs[0]) == Some(0) => {
                    Address::Pointer { base: self.register(inputs[1]), offset: 0 }
                }
                Some(offset) => Address::Object { object: self.register(inputs[0]), offset },
                None => Address::Raw { object: self.register(inputs[0]), offset: self.register(inputs[1]) },
            },
            Place::Metadata(offset) | Place::Address(offset) => {
                Address::Pointer { base: self.register(inputs[0]), offset }
            }
            Place::Thread(offset) => Address::Thread(offset),
        }
    }

    pub(super) fn store(&mut self, place: Place, inputs: &[Value], basic_type: BasicType, marks_card: bool) {
        let (address, stored) = (self.address(place, inputs, basic_type), inputs[inputs.len() - 1]);
        let (value, marks_card) = match self.graph.constant(stored) {
            Some(Constant::Bits(bits)) if basic_type.size() < 8 || i32::try_from(bits as i64).is_ok() => {
                (Source::Constant(Constant::Bits(bits)), false)
            }
            _ => (Source::Operand(self.register(stored)), marks_card && basic_type == BasicType::Reference),
        };
        self.push(Inst::Store { address, value, basic_type, marks_card });
    }

    pub(super) fn vector(&mut self, value: Value, id: VectorId) {
        let (node, steps) = (&self.graph[value], &self.graph[id].steps);
        for (position, &input) in node.inputs.iter().enumerate() {
            let is_splat = steps.iter().any(|step| matches!(*step, Step::Splat(of) if of == position));
            _ = if is_splat { self.anywhere(input) } else { self.register(input) };
        }
        if node.kind != Kind::Void {
            self.define(value);
        }
        self.push(Inst::Vector(id));
    }

    pub(super) fn atomic(&mut self, result: Value, op: AtomicOp, basic_type: BasicType) {
        let inputs = &self.graph[result].inputs;
        let address = self.address(Place::Raw, inputs, basic_type);
        let value = match op {
            AtomicOp::CompareAndSet | AtomicOp::CompareAndExchange => {
                self.fixed(inputs[2], Gpr::Rax);
                self.define_in(result, Gpr::Rax);
                self.register(inputs[3])
            }
            AtomicOp::GetAndAdd | AtomicOp::GetAndSet => self.define_over(result, inputs[2]),
        };
        self.push(Inst::Atomic { op, address, value, basic_type });
    }
}
