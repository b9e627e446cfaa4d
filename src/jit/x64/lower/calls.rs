//! Instructions that pass arguments: calls, entry and return, and those with a slow path in the runtime.

use std::mem::offset_of;

use regalloc2::{Operand, OperandConstraint, OperandKind, OperandPos};
use smallvec::SmallVec;

use super::Lowering;
use crate::classfile::BasicType;
use crate::jit::ir::{Callee, Constant, Kind, Value};
use crate::jit::x64::assembler::Gpr;
use crate::jit::x64::lir::{Address, Argument, Inst, OperandId, Source};
use crate::jit::x64::registers::{ARGUMENTS, FLOAT_RESULT, METHOD, RESULT, floating};
use crate::runtime::{ClassId, Thread};

impl Lowering<'_> {
    pub(super) fn entry(&mut self, parameters: &[Value]) {
        for (&value, register) in parameters.iter().zip(ARGUMENTS) {
            _ = if self.graph[value].kind.is_floating() { self.define(value) } else { self.define_in(value, register) };
        }
        self.push(Inst::Entry);
        for (index, &value) in parameters.iter().enumerate().skip(ARGUMENTS.len()) {
            let basic_type = match self.graph[value].kind {
                _ if self.uses[value.index()] == 0 => continue,
                Kind::Int | Kind::Object => BasicType::Int,
                Kind::Long | Kind::Void => BasicType::Long,
                Kind::Float => BasicType::Float,
                Kind::Double => BasicType::Double,
            };
            let address = Address::Thread((offset_of!(Thread, arguments) + index * size_of::<u64>()) as i32);
            let dst = self.define(value);
            self.push(Inst::Load { dst, address, basic_type });
        }
    }

    /// The allocator brings an integer to its register; the instruction itself moves all else.
    fn pass(&mut self, value: Value, register: Option<Gpr>) {
        let kind = self.graph[value].kind;
        let source = match (self.graph.constant(value), register) {
            (Some(constant), _) => Source::Constant(constant),
            (None, Some(register)) if !kind.is_floating() => Source::Operand(self.fixed(value, register)),
            (None, _) => Source::Operand(self.anywhere(value)),
        };
        self.lir.arguments.push(Argument { source, kind });
    }

    pub(super) fn return_(&mut self, result: Option<Value>) {
        result.inspect(|&result| self.pass(result, Some(RESULT)));
        self.push(Inst::Return);
    }

    pub(super) fn call(&mut self, value: Value, inst: Inst) {
        let node = &self.graph[value];
        let is_computed = matches!(inst, Inst::Call { callee: Callee::Computed | Callee::ComputedVirtual, .. });
        for (index, &input) in node.inputs.iter().enumerate() {
            let is_method = is_computed && index + 1 == node.inputs.len();
            self.pass(input, if is_method { Some(METHOD) } else { ARGUMENTS.get(index).copied() });
        }
        match node.kind {
            Kind::Void => {}
            Kind::Float | Kind::Double => {
                self.operand(Operand::reg_fixed_def(self.own_register(value), floating(FLOAT_RESULT)));
            }
            Kind::Int | Kind::Long | Kind::Object => _ = self.define_in(value, RESULT),
        }
        if node.state.is_none() {
            return self.push(inst);
        }
        self.push_with_site(inst, value, OperandPos::Late);
        // The allocator copies an argument into a clobbered register only if it is live after the instruction.
        let in_site = node.inputs.iter().filter(|input| self.latest_sites[input.index()] == self.site_count);
        self.keep(in_site.copied().collect::<SmallVec<[Value; 8]>>().into_iter());
    }

    /// Pushes a safepoint, with the operands of its slow path's action.
    fn push_safepoint(&mut self, inst: Inst, node: Value, operands: &[Source]) {
        self.lir.arguments.extend(operands.iter().map(|&source| Argument { source, kind: Kind::Int }));
        self.push_with_site(inst, node, OperandPos::Late);
    }

    pub(super) fn ensure_initialized(&mut self, node: Value, class: ClassId) {
        self.push_safepoint(Inst::EnsureInitialized(class), node, &[Source::Constant(Constant::Class(class))]);
    }

    pub(super) fn new_instance(&mut self, value: Value, class: ClassId) {
        let dst = self.define(value);
        let operands = [Source::Operand(dst), Source::Constant(Constant::Class(class))];
        self.push_safepoint(Inst::New { dst, class }, value, &operands);
    }

    pub(super) fn new_array(&mut self, value: Value, class: ClassId, length: Value) {
        const LONGEST_CONSTANT: i32 = 1 << 24;
        let length = match self.small_integer(length) {
            Some(0..=LONGEST_CONSTANT) => self.source(length),
            _ => Source::Operand(self.lasting_register(length)),
        };
        let dst = self.define(value);
        let operands = [Source::Operand(dst), Source::Constant(Constant::Class(class)), length];
        self.push_safepoint(Inst::NewArray { dst, class, length }, value, &operands);
    }

    pub(super) fn new_slowly(&mut self, value: Value) {
        let mut operands = vec![Source::Operand(self.define(value))];
        for &length in &self.graph[value].inputs {
            let constant = self.graph.constant(length);
            operands.push(constant.map_or_else(|| Source::Operand(self.lasting_anywhere(length)), Source::Constant));
        }
        self.push_safepoint(Inst::NewSlowly, value, &operands);
    }

    fn lasting_anywhere(&mut self, value: Value) -> OperandId {
        self.input(value, |value| Operand::new(value, OperandConstraint::Any, OperandKind::Use, OperandPos::Late))
    }

    pub(super) fn lock(&mut self, node: Value, object: Value) {
        let object = self.lasting_register(object);
        self.push_safepoint(Inst::Lock { object }, node, &[Source::Operand(object)]);
    }
}
