//! Integer division, which rounds towards zero, and wraps the least integer over -1.

use super::Emitter;
use super::out_of_line::OutOfLine;
use crate::jit::ir::Constant;
use crate::jit::x64::assembler::Width::{W32, W64};
use crate::jit::x64::assembler::{AluOp, Cond, Gpr, GprMem, Label, ShiftOp, UnaryOp, Width};
use crate::jit::x64::registers::SCRATCH;

fn bits_in(width: Width) -> u8 {
    width.bytes() as u8 * 8
}

/// For a divisor that is no power of two: a factor of so many unsigned bits, and a shift, such that
/// `dividend * factor >> shift` is the quotient, or one less for a negative dividend.
fn reciprocal(bits: u8, divisor: u64) -> (u64, u8) {
    let shift = bits + divisor.ilog2() as u8;
    (((1 << shift) / u128::from(divisor)) as u64 + 1, shift)
}

impl Emitter<'_> {
    pub(super) fn divide(&mut self, width: Width, divisor: GprMem, is_remainder: bool) {
        let resume = self.asm.new_label();
        let by_minus_one = self.defer(OutOfLine::DivideByMinusOne { width, is_remainder, resume });
        self.asm.mov(width, SCRATCH, divisor);
        self.asm.alu_imm(AluOp::Cmp, width, SCRATCH, -1);
        self.asm.jcc(Cond::Equal, by_minus_one);
        self.asm.sign_extend_rax(width);
        self.asm.unary(UnaryOp::Idiv, width, SCRATCH);
        self.asm.bind(resume);
    }

    pub(super) fn divide_by_minus_one(&mut self, width: Width, is_remainder: bool, resume: Label) {
        if is_remainder {
            self.constant(Gpr::Rdx, Constant::Bits(0))
        } else {
            self.negate(width, Gpr::Rax)
        }
        self.asm.jmp(resume);
    }

    pub(super) fn quotient(&mut self, width: Width, dst: Gpr, dividend: Gpr, divisor: i64) {
        self.divide_by_magnitude(width, dst, dividend, divisor.unsigned_abs());
        if divisor < 0 {
            self.negate(width, dst);
        }
    }

    pub(super) fn remainder(&mut self, width: Width, dst: Gpr, dividend: Gpr, divisor: i64) {
        let magnitude = divisor.unsigned_abs();
        self.divide_by_magnitude(width, dst, dividend, magnitude);
        let factor = (magnitude as i64).wrapping_neg();
        if magnitude.is_power_of_two() {
            self.asm.shift_imm(ShiftOp::Shl, width, dst, magnitude.ilog2() as u8);
            self.negate(width, dst);
        } else if let Ok(factor) = i32::try_from(factor) {
            self.asm.imul_imm(width, dst, dst, factor);
        } else {
            self.asm.load_constant(SCRATCH, factor);
            self.asm.imul(width, dst, SCRATCH);
        }
        self.asm.alu(AluOp::Add, width, dst, dividend);
    }

    fn divide_by_magnitude(&mut self, width: Width, dst: Gpr, dividend: Gpr, magnitude: u64) {
        let bits = bits_in(width);
        if magnitude.is_power_of_two() {
            return self.divide_by_power_of_two(width, dst, dividend, magnitude.ilog2() as u8);
        }
        let (factor, shift) = reciprocal(bits, magnitude);
        if width == W32 {
            self.asm.movsx(W64, SCRATCH, W32, dividend);
            self.asm.load_constant(dst, factor as i64);
            self.asm.imul(W64, dst, SCRATCH);
            self.asm.shift_imm(ShiftOp::Sar, W64, dst, shift);
        } else {
            // The signed multiplication takes the factor to be 2^64 less than it is, which the addition makes good.
            self.asm.load_constant(Gpr::Rax, factor as i64);
            self.multiply_high(dividend.into());
            self.asm.alu(AluOp::Add, W64, dst, dividend);
            self.asm.shift_imm(ShiftOp::Sar, W64, dst, shift - bits);
            self.asm.mov(W64, SCRATCH, dividend);
        }
        self.asm.shift_imm(ShiftOp::Sar, width, SCRATCH, bits - 1);
        self.asm.alu(AluOp::Sub, width, dst, SCRATCH);
    }

    /// A negative dividend is first raised by one less than the divisor.
    fn divide_by_power_of_two(&mut self, width: Width, dst: Gpr, dividend: Gpr, exponent: u8) {
        self.asm.mov(width, dst, dividend);
        if exponent > 1 {
            self.asm.shift_imm(ShiftOp::Sar, width, dst, bits_in(width) - 1);
        }
        if exponent > 0 {
            self.asm.shift_imm(ShiftOp::Shr, width, dst, bits_in(width) - exponent);
            self.asm.alu(AluOp::Add, width, dst, dividend);
            self.asm.shift_imm(ShiftOp::Sar, width, dst, exponent);
        }
    }
}
