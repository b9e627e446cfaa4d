//! AVX2 instructions on whole 256-bit registers, which [`Xmm`] names by their lower halves.

use super::encoding::{Map, Op, Prefix};
use super::{Assembler, FloatOp, Gpr, Mem, Precision, RegMem, Width, Xmm};

/// An operation on lanes of a width.
#[derive(Clone, Copy)]
pub enum VectorOp {
    Add(Width),
    Sub(Width),
    /// Of 16 or 32 bits.
    Mul(Width),
    MinInt,
    MaxInt,
    And,
    Or,
    Xor,
    Float(FloatOp, Precision),
}

/// Numbered as in the instruction's group.
#[derive(Clone, Copy)]
pub enum VectorShift {
    Right = 2,
    RightSigned = 4,
    Left = 6,
}

const fn packed(map: Map, code: u8) -> Op {
    Op::new(Prefix::P66, map, code)
}

fn by_width(width: Width, codes: [u8; 4]) -> u8 {
    codes[width.bytes().ilog2() as usize]
}

impl Assembler {
    fn wide(&mut self, op: Op, reg: u8, extra: u8, rm: RegMem<u8>) {
        self.emit_vex_sized(op, true, reg, extra, rm);
    }

    /// A square root ignores `left`.
    pub fn vector(&mut self, op: VectorOp, dst: Xmm, left: Xmm, right: Xmm) {
        let encoding = match op {
            VectorOp::Add(width) => packed(Map::X0F, by_width(width, [0xfc, 0xfd, 0xfe, 0xd4])),
            VectorOp::Sub(width) => packed(Map::X0F, by_width(width, [0xf8, 0xf9, 0xfa, 0xfb])),
            VectorOp::Mul(Width::W16) => packed(Map::X0F, 0xd5),
            VectorOp::Mul(_) => packed(Map::X0F38, 0x40),
            VectorOp::MinInt => packed(Map::X0F38, 0x39),
            VectorOp::MaxInt => packed(Map::X0F38, 0x3d),
            VectorOp::And => packed(Map::X0F, 0xdb),
            VectorOp::Or => packed(Map::X0F, 0xeb),
            VectorOp::Xor => packed(Map::X0F, 0xef),
            VectorOp::Float(op, Precision::Single) => Op::escaped(op as u8),
            VectorOp::Float(op, Precision::Double) => packed(Map::X0F, op as u8),
        };
        let left = if matches!(op, VectorOp::Float(FloatOp::Sqrt, _)) { 0 } else { left.number() };
        self.wide(encoding, dst.number(), left, RegMem::Reg(right.number()));
    }

    /// Of lanes of 16 bits or more.
    pub fn vector_shift(&mut self, op: VectorShift, width: Width, dst: Xmm, src: Xmm, count: u8) {
        let encoding = packed(Map::X0F, by_width(width, [0, 0x71, 0x72, 0x73])).imm8(i32::from(count));
        self.wide(encoding, op as u8, dst.number(), RegMem::Reg(src.number()));
    }

    pub fn vector_int_to_float(&mut self, dst: Xmm, src: Xmm) {
        self.wide(Op::escaped(0x5b), dst.number(), 0, RegMem::Reg(src.number()));
    }

    pub fn vector_load(&mut self, dst: Xmm, src: Mem) {
        self.wide(Op::escaped(0x10), dst.number(), 0, RegMem::Mem(src));
    }

    pub fn vector_store(&mut self, dst: Mem, src: Xmm) {
        self.wide(Op::escaped(0x11), src.number(), 0, RegMem::Mem(dst));
    }

    pub fn vector_splat(&mut self, width: Width, dst: Xmm, src: Gpr) {
        self.emit_vex(packed(Map::X0F, 0x6e).full_width(Width::W64), dst.number(), 0, RegMem::<u8>::Reg(src.number()));
        let broadcast = packed(Map::X0F38, by_width(width, [0x78, 0x79, 0x58, 0x59]));
        self.wide(broadcast, dst.number(), 0, RegMem::Reg(dst.number()));
    }

    /// Brings the second run of so many bytes (16, 8 or 4) down to the bottom.
    pub fn vector_bring_down(&mut self, bytes: u32, dst: Xmm, src: Xmm) {
        match bytes {
            16 => self.wide(packed(Map::X0F3A, 0x39).imm8(1), src.number(), 0, RegMem::Reg(dst.number())),
            _ => self.wide(packed(Map::X0F, 0x73).imm8(bytes as i32), 3, dst.number(), RegMem::Reg(src.number())),
        }
    }

    /// Spares the scalar instructions that follow the cost of keeping the upper halves.
    pub fn vzeroupper(&mut self) {
        self.bytes(&[0xc5, 0xf8, 0x77]);
    }
}
