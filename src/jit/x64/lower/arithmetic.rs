//! Instructions for binary operations.

use super::Lowering;
use crate::jit::ir::{BinaryOp, Constant, Op, Relation, Value};
use crate::jit::x64::assembler::{AluOp, FloatOp, Gpr, ShiftOp, Width};
use crate::jit::x64::lir::{Inst, Source, precision_of, takes_rax, width_of};

impl Lowering<'_> {
    pub(super) fn binary(&mut self, value: Value, op: BinaryOp, left: Value, right: Value) {
        use BinaryOp::*;
        let is_commutative = matches!(op, Add | Mul | And | Or | Xor | Min | Max | MulHigh);
        let (left, right) =
            if is_commutative && self.is_better_swapped(left, right) { (right, left) } else { (left, right) };
        let kind = self.graph[value].kind;
        let width = width_of(kind);
        let inst = match op {
            _ if kind.is_floating() => self.floating(value, op, left, right),
            Add => self.add(value, width, left, right),
            Sub => match self.small_integer(right).and_then(i32::checked_neg) {
                Some(negated) => {
                    let right = Source::Constant(Constant::Bits(i64::from(negated) as u64));
                    Inst::Add { width, left: self.register(left), right, dst: self.define(value) }
                }
                None => self.alu(value, AluOp::Sub, left, right),
            },
            And => self.alu(value, AluOp::And, left, right),
            Or => self.alu(value, AluOp::Or, left, right),
            Xor => self.alu(value, AluOp::Xor, left, right),
            Mul => self.multiply(value, width, left, right),
            MulHigh => {
                self.fixed(left, Gpr::Rax);
                self.define_in(value, Gpr::Rdx);
                Inst::MultiplyHigh { right: self.anywhere(right) }
            }
            Div | Rem => self.divide(value, width, left, right, op == Rem),
            Shl => self.shift(value, ShiftOp::Shl, left, right),
            Shr => self.shift(value, ShiftOp::Sar, left, right),
            Ushr => self.shift(value, ShiftOp::Shr, left, right),
            RotateLeft => self.shift(value, ShiftOp::Rol, left, right),
            RotateRight => self.shift(value, ShiftOp::Ror, left, right),
            Min | Max => {
                self.release_load();
                let relation = if op == Min { Relation::Gt } else { Relation::Lt };
                return self.select(value, relation, [left, right, right, left]);
            }
        };
        self.push(inst);
    }

    /// The right input need not be in a register, and the left one is best if it dies here or is a loop's variable.
    fn is_better_swapped(&self, left: Value, right: Value) -> bool {
        let needs_no_register = |value| self.graph.constant(value).is_some() || self.held_load == Some(value);
        let is_left_needed = self.uses[left.index()] > 1 && self.graph[left].op != Op::Parameter;
        !needs_no_register(right) && (needs_no_register(left) || is_left_needed && self.uses[right.index()] == 1)
    }

    pub(super) fn small_integer(&self, value: Value) -> Option<i32> {
        self.graph.integer(value)?.try_into().ok()
    }

    fn floating(&mut self, value: Value, op: BinaryOp, left: Value, right: Value) -> Inst {
        let op = match op {
            BinaryOp::Add => FloatOp::Add,
            BinaryOp::Sub => FloatOp::Sub,
            BinaryOp::Mul => FloatOp::Mul,
            BinaryOp::Div => FloatOp::Div,
            _ => unreachable!("there is no floating {op:?}"),
        };
        let precision = precision_of(self.graph[value].kind);
        Inst::Float { op, precision, dst: self.define_over(value, left), right: self.source(right) }
    }

    fn alu(&mut self, value: Value, op: AluOp, left: Value, right: Value) -> Inst {
        let width = width_of(self.graph[value].kind);
        Inst::Alu { op, width, dst: self.define_over(value, left), right: self.source(right) }
    }

    fn add(&mut self, value: Value, width: Width, left: Value, right: Value) -> Inst {
        let right = match self.small_integer(right) {
            Some(_) => self.source(right),
            None if self.held_load == Some(right) => return self.alu(value, AluOp::Add, left, right),
            None => Source::Operand(self.register(right)),
        };
        Inst::Add { width, left: self.register(left), right, dst: self.define(value) }
    }

    fn multiply(&mut self, value: Value, width: Width, left: Value, right: Value) -> Inst {
        match self.small_integer(right) {
            Some(factor) => {
                Inst::MultiplyByConstant { width, left: self.register(left), factor, dst: self.define(value) }
            }
            None => Inst::Multiply { width, dst: self.define_over(value, left), right: self.source(right) },
        }
    }

    fn divide(&mut self, value: Value, width: Width, left: Value, right: Value, is_remainder: bool) -> Inst {
        if let Some(divisor) = self.graph.integer(right).filter(|&divisor| divisor != 0) {
            let dividend = self.lasting_register(left);
            let dst = if takes_rax(width, divisor) { self.define_in(value, Gpr::Rdx) } else { self.define(value) };
            return Inst::DivideByConstant { width, dst, dividend, divisor, is_remainder };
        }
        self.fixed(left, Gpr::Rax);
        self.define_in(value, if is_remainder { Gpr::Rdx } else { Gpr::Rax });
        Inst::Divide { width, divisor: self.anywhere(right), is_remainder }
    }

    fn shift(&mut self, value: Value, op: ShiftOp, left: Value, right: Value) -> Inst {
        let width = width_of(self.graph[value].kind);
        let count = self.graph.integer(right).map(|count| count as u8 % (width.bytes() as u8 * 8));
        if count.is_none() {
            if !matches!(op, ShiftOp::Rol | ShiftOp::Ror) && is_x86_feature_detected!("bmi2") {
                let (left, count) = (self.register(left), self.register(right));
                return Inst::ShiftByRegister { op, width, left, count, dst: self.define(value) };
            }
            self.fixed(right, Gpr::Rcx);
        }
        Inst::Shift { op, width, dst: self.define_over(value, left), count }
    }
}
