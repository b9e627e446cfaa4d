//! Arithmetic and conversions.

use super::out_of_line::OutOfLine;
use super::{Emitter, RELOCATED, target_of};
use crate::classfile::BasicType;
use crate::jit::code::Target;
use crate::jit::ir::{Constant, Kind, UnaryOp};
use crate::jit::x64::assembler::Width::{W8, W16, W32, W64};
use crate::jit::x64::assembler::{
    self, AluOp, BitOp, Cond, FloatOp, Gpr, GprMem, Label, Mem, PackedOp, Rounding, Scale, ShiftOp, Width, Xmm,
};
use crate::jit::x64::lir::{OperandId, Source, precision_of, width_of};
use crate::jit::x64::registers::{FLOAT_SCRATCH, SCRATCH};

impl Emitter<'_> {
    pub(super) fn alu(&mut self, op: AluOp, width: Width, dst: Gpr, right: Source) {
        match right {
            Source::Constant(Constant::Bits(bits)) => self.asm.alu_imm(op, width, dst, bits as i32),
            Source::Constant(Constant::Object(root)) => {
                self.asm.alu(op, W32, dst, Mem::absolute(RELOCATED));
                self.relocate_displacement(Target::Object(root));
            }
            Source::Constant(handle) => {
                self.asm.alu_imm(op, width, dst, RELOCATED);
                self.relocate_immediate(target_of(handle));
            }
            _ => {
                let right = self.general_source(right);
                self.asm.alu(op, width, dst, right);
            }
        }
    }

    pub(super) fn add(&mut self, width: Width, dst: Gpr, left: Gpr, right: Source) {
        match right {
            _ if dst == left => self.alu(AluOp::Add, width, dst, right),
            Source::Operand(right) if dst == self.gpr(right) => self.asm.alu(AluOp::Add, width, dst, left),
            Source::Operand(right) => self.asm.lea(width, dst, Mem::indexed(left, self.gpr(right), Scale::X1, 0)),
            Source::Constant(Constant::Bits(bits)) => self.asm.lea(width, dst, Mem::base(left, bits as i32)),
            _ => unreachable!("an addend is a register or a number"),
        }
    }

    pub(super) fn multiply_by(&mut self, width: Width, dst: Gpr, left: Gpr, factor: i32) {
        if let Some(scale) = Scale::from_factor(factor.wrapping_sub(1) as u32) {
            self.asm.lea(width, dst, Mem::indexed(left, left, scale, 0));
        } else if factor > 0 && factor.count_ones() == 1 {
            self.copy(width, dst, left);
            self.asm.shift_imm(ShiftOp::Shl, width, dst, factor.ilog2() as u8);
        } else {
            self.asm.imul_imm(width, dst, left, factor);
        }
    }

    pub(super) fn multiply_high(&mut self, right: GprMem) {
        self.asm.unary(assembler::UnaryOp::Imul, W64, right);
    }

    pub(super) fn negate(&mut self, width: Width, register: Gpr) {
        self.asm.unary(assembler::UnaryOp::Neg, width, register);
    }

    pub(super) fn unary(&mut self, op: UnaryOp, from: Kind, to: Kind, dst: OperandId, src: OperandId) {
        match (op, from.is_floating(), to.is_floating()) {
            (_, false, false) => self.integer_unary(op, from, to, self.gpr(dst), self.gpr(src)),
            (_, true, true) => self.floating_unary(op, from, to, self.xmm(dst), self.xmm(src)),
            (UnaryOp::Reinterpret, false, true) => self.asm.mov_to_xmm(width_of(to), self.xmm(dst), self.gpr(src)),
            (UnaryOp::Reinterpret, true, false) => self.asm.mov_from_xmm(width_of(to), self.gpr(dst), self.xmm(src)),
            (_, false, true) => {
                self.asm.packed(PackedOp::Xor, self.xmm(dst), self.xmm(dst));
                self.asm.int_to_float(precision_of(to), self.xmm(dst), width_of(from), self.gpr(src));
            }
            (_, true, false) => {
                let (dst, src, resume) = (self.gpr(dst), self.xmm(src), self.asm.new_label());
                let saturate = self.defer(OutOfLine::Saturate { from, to, dst, src, resume });
                self.asm.float_to_int(width_of(to), dst, precision_of(from), src);
                // Only the least integer, which the processor gives for all that it cannot convert, overflows.
                self.asm.alu_imm(AluOp::Cmp, width_of(to), dst, 1);
                self.asm.jcc(Cond::Overflow, saturate);
                self.asm.bind(resume);
            }
        }
    }

    /// Turns the least integer in `dst` into what Java makes of `src`.
    pub(super) fn saturate(&mut self, from: Kind, to: Kind, dst: Gpr, src: Xmm, resume: Label) {
        self.asm.packed(PackedOp::Xor, FLOAT_SCRATCH, FLOAT_SCRATCH);
        self.asm.ucomis(precision_of(from), FLOAT_SCRATCH, src);
        self.asm.jcc(Cond::Above, resume);
        self.asm.unary(assembler::UnaryOp::Not, width_of(to), dst);
        self.asm.jcc(Cond::NoParity, resume);
        self.constant(dst, Constant::Bits(0));
        self.asm.jmp(resume);
    }

    fn integer_unary(&mut self, op: UnaryOp, from: Kind, to: Kind, dst: Gpr, src: Gpr) {
        let width = width_of(from);
        let bits = width.bytes() as i32 * 8;
        match op {
            UnaryOp::Neg => {
                self.copy(width, dst, src);
                self.negate(width, dst);
            }
            UnaryOp::Abs => {
                self.asm.mov(width, SCRATCH, src);
                self.copy(width, dst, src);
                self.negate(width, SCRATCH);
                self.asm.cmov(Cond::NoSign, width, dst, SCRATCH);
            }
            UnaryOp::Convert if width < width_of(to) => self.asm.movsx(W64, dst, W32, src),
            UnaryOp::Narrow(BasicType::Boolean) => {
                self.copy(W32, dst, src);
                self.asm.alu_imm(AluOp::And, W32, dst, 1);
            }
            UnaryOp::Narrow(BasicType::Byte) => self.asm.movsx(W32, dst, W8, src),
            UnaryOp::Narrow(BasicType::Short) => self.asm.movsx(W32, dst, W16, src),
            UnaryOp::Narrow(BasicType::Char) => self.asm.movzx(dst, W16, src),
            UnaryOp::Convert | UnaryOp::Reinterpret | UnaryOp::Narrow(_) => self.asm.mov(width_of(to), dst, src),
            UnaryOp::BitCount => self.asm.bit_op(BitOp::Popcnt, width, dst, src),
            UnaryOp::LeadingZeros if is_x86_feature_detected!("lzcnt") => {
                self.asm.bit_op(BitOp::Lzcnt, width, dst, src)
            }
            UnaryOp::TrailingZeros if is_x86_feature_detected!("bmi1") => {
                self.asm.bit_op(BitOp::Tzcnt, width, dst, src)
            }
            UnaryOp::LeadingZeros => {
                self.scan_bits(BitOp::Bsr, width, dst, src, 2 * bits - 1);
                self.asm.alu_imm(AluOp::Xor, W32, dst, bits - 1);
            }
            UnaryOp::TrailingZeros => self.scan_bits(BitOp::Bsf, width, dst, src, bits),
            UnaryOp::ReverseBytes => {
                self.copy(width, dst, src);
                self.asm.bswap(width, dst);
            }
            UnaryOp::Sqrt | UnaryOp::Floor | UnaryOp::Ceil | UnaryOp::Rint => {
                unreachable!("there is no integer {op:?}")
            }
        }
    }

    fn scan_bits(&mut self, op: BitOp, width: Width, dst: Gpr, src: Gpr, if_zero: i32) {
        self.asm.bit_op(op, width, SCRATCH, src);
        self.asm.mov_imm(W32, dst, if_zero);
        self.asm.cmov(Cond::NotEqual, W32, dst, SCRATCH);
    }

    fn floating_unary(&mut self, op: UnaryOp, from: Kind, to: Kind, dst: Xmm, src: Xmm) {
        // Working in place also keeps a scalar instruction from waiting for what `dst` held before.
        if dst != src {
            self.asm.movaps(dst, src);
        }
        let (precision, sign) = (precision_of(to), 1 << (width_of(to).bytes() * 8 - 1));
        match op {
            UnaryOp::Neg | UnaryOp::Abs => {
                let (op, mask) = if op == UnaryOp::Neg { (PackedOp::Xor, sign) } else { (PackedOp::And, sign - 1) };
                let mask = self.pooled(mask);
                self.asm.packed(op, dst, mask);
            }
            UnaryOp::Sqrt => self.asm.float(FloatOp::Sqrt, precision, dst, dst),
            UnaryOp::Floor => self.asm.round(Rounding::Down, precision, dst, dst),
            UnaryOp::Ceil => self.asm.round(Rounding::Up, precision, dst, dst),
            UnaryOp::Rint => self.asm.round(Rounding::NearestEven, precision, dst, dst),
            UnaryOp::Convert if from != to => self.asm.float_to_float(precision, dst, dst),
            _ => unreachable!("there is no {op:?} from {from:?} to {to:?}"),
        }
    }
}
