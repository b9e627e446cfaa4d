//! Scalar floating point, and moves of whole vector registers.

use super::encoding::{Map, Op, Prefix};
use super::{Assembler, Gpr, GprMem, Mem, Precision, Width, Xmm, XmmMem};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatOp {
    Sqrt = 0x51,
    Add = 0x58,
    Mul = 0x59,
    Sub = 0x5c,
    Min = 0x5d,
    Div = 0x5e,
    Max = 0x5f,
}

/// A bitwise operation on all 128 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PackedOp {
    And = 0x54,
    /// Inverts the destination first.
    AndNot,
    Or,
    Xor,
}

/// The forms of fused multiply-add on operands `a`, `b` and `c`, which leave the result in `a`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FusedOp {
    /// `a * c + b`
    Add132 = 0x99,
    /// `b * a + c`
    Add213 = 0xa9,
    /// `b * c + a`
    Add231 = 0xb9,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    NearestEven,
    Down,
    Up,
    TowardZero,
}

impl Precision {
    fn select<T>(self, single: T, double: T) -> T {
        if self == Self::Single { single } else { double }
    }

    fn scalar(self, code: u8) -> Op {
        Op::new(self.select(Prefix::F3, Prefix::F2), Map::X0F, code)
    }
}

impl Assembler {
    /// `movss` or `movsd`.
    pub fn load_float(&mut self, precision: Precision, dst: Xmm, src: Mem) {
        self.emit(precision.scalar(0x10), dst.number(), src);
    }

    pub fn store_float(&mut self, precision: Precision, dst: Mem, src: Xmm) {
        self.emit(precision.scalar(0x11), src.number(), dst);
    }

    /// Copies a whole register, so that the copy does not wait for the destination's old value.
    pub fn movaps(&mut self, dst: Xmm, src: Xmm) {
        self.emit(Op::escaped(0x28), dst.number(), XmmMem::Reg(src));
    }

    pub fn movups_load(&mut self, dst: Xmm, src: Mem) {
        self.emit(Op::escaped(0x10), dst.number(), src);
    }

    pub fn movups_store(&mut self, dst: Mem, src: Xmm) {
        self.emit(Op::escaped(0x11), src.number(), dst);
    }

    /// `movd` or `movq`.
    pub fn mov_to_xmm(&mut self, width: Width, dst: Xmm, src: impl Into<GprMem>) {
        self.emit(Op::new(Prefix::P66, Map::X0F, 0x6e).full_width(width), dst.number(), src.into());
    }

    pub fn mov_from_xmm(&mut self, width: Width, dst: impl Into<GprMem>, src: Xmm) {
        self.emit(Op::new(Prefix::P66, Map::X0F, 0x7e).full_width(width), src.number(), dst.into());
    }

    pub fn float(&mut self, op: FloatOp, precision: Precision, dst: Xmm, src: impl Into<XmmMem>) {
        self.emit(precision.scalar(op as u8), dst.number(), src.into());
    }

    /// An operand in memory must be aligned to 16 bytes.
    pub fn packed(&mut self, op: PackedOp, dst: Xmm, src: impl Into<XmmMem>) {
        self.emit(Op::escaped(op as u8), dst.number(), src.into());
    }

    /// Sets the flags as an unsigned comparison would. A NaN sets parity, zero and carry.
    pub fn ucomis(&mut self, precision: Precision, left: Xmm, right: impl Into<XmmMem>) {
        self.emit(Op::new(precision.select(Prefix::None, Prefix::P66), Map::X0F, 0x2e), left.number(), right.into());
    }

    /// `cvtsi2ss` or `cvtsi2sd`.
    pub fn int_to_float(&mut self, to: Precision, dst: Xmm, from: Width, src: impl Into<GprMem>) {
        self.emit(to.scalar(0x2a).full_width(from), dst.number(), src.into());
    }

    /// `cvttss2si` or `cvttsd2si`. A NaN or a value out of range gives the least integer.
    pub fn float_to_int(&mut self, to: Width, dst: Gpr, from: Precision, src: impl Into<XmmMem>) {
        self.emit(from.scalar(0x2c).full_width(to), dst.number(), src.into());
    }

    /// Converts from the other precision.
    pub fn float_to_float(&mut self, to: Precision, dst: Xmm, src: impl Into<XmmMem>) {
        self.emit(to.select(Precision::Double, Precision::Single).scalar(0x5a), dst.number(), src.into());
    }

    /// Needs SSE4.1.
    pub fn round(&mut self, rounding: Rounding, precision: Precision, dst: Xmm, src: impl Into<XmmMem>) {
        const SUPPRESS_INEXACT: i32 = 8;
        let op = Op::new(Prefix::P66, Map::X0F3A, precision.select(0x0a, 0x0b));
        self.emit(op.imm8(rounding as i32 | SUPPRESS_INEXACT), dst.number(), src.into());
    }

    /// Needs FMA3.
    pub fn fused(&mut self, op: FusedOp, precision: Precision, a: Xmm, b: Xmm, c: impl Into<XmmMem>) {
        let op = Op::new(Prefix::P66, Map::X0F38, op as u8).full_width(precision.select(Width::W32, Width::W64));
        self.emit_vex(op, a.number(), b.number(), c.into());
    }
}
