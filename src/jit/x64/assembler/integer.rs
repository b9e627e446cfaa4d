//! Moves, arithmetic and atomic operations on general registers.

use super::encoding::{Map, Op, Prefix};
use super::{Assembler, Cond, Gpr, GprMem, Imm, Mem, RegMem, Width};

const LOCK: u8 = 0xf0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AluOp {
    Add,
    Or,
    Adc,
    Sbb,
    And,
    Sub,
    Xor,
    Cmp,
}

/// The multiplications and divisions take their other operands in `rax` and `rdx`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Not = 2,
    Neg,
    Mul,
    Imul,
    Div,
    Idiv,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShiftOp {
    Rol = 0,
    Ror = 1,
    Shl = 4,
    Shr = 5,
    Sar = 7,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BitOp {
    Popcnt,
    Lzcnt,
    Tzcnt,
    Bsr,
    Bsf,
}

impl Assembler {
    /// Copies a register or loads from memory.
    pub fn mov(&mut self, width: Width, dst: Gpr, src: impl Into<GprMem>) {
        self.emit(Op::primary(0x8b).any_width(width), dst.number(), src.into());
    }

    pub fn store(&mut self, width: Width, dst: impl Into<GprMem>, src: Gpr) {
        self.emit(Op::primary(0x89).any_width(width), src.number(), dst.into());
    }

    pub fn mov_imm(&mut self, width: Width, dst: impl Into<GprMem>, value: impl Into<Imm>) {
        match dst.into() {
            RegMem::Reg(dst) if width == Width::W32 => self.emit_compact(Op::primary(0xb8).imm(value.into()), dst),
            dst => self.emit_group(Op::primary(0xc7).any_width(width).imm(value.into()), 0, dst),
        }
    }

    /// Sets all 64 bits in the shortest way that leaves the flags alone.
    pub fn load_constant(&mut self, dst: Gpr, value: i64) {
        if let Ok(unsigned) = u32::try_from(value) {
            self.mov_imm(Width::W32, dst, unsigned as i32);
        } else if let Ok(signed) = i32::try_from(value) {
            self.mov_imm(Width::W64, dst, signed);
        } else {
            self.mov_imm64(dst, value);
        }
    }

    /// Always takes eight bytes for the value, and gives their offset.
    pub fn mov_imm64(&mut self, dst: Gpr, value: i64) -> u32 {
        self.emit_compact(Op::primary(0xb8).full_width(Width::W64), dst);
        let field = self.offset();
        self.bytes(&value.to_le_bytes());
        field
    }

    /// Zero-extends to all 64 bits.
    pub fn movzx(&mut self, dst: Gpr, from: Width, src: impl Into<GprMem>) {
        match from {
            Width::W8 => self.emit(Op::escaped(0xb6).byte_rm(true), dst.number(), src.into()),
            Width::W16 => self.emit(Op::escaped(0xb7), dst.number(), src.into()),
            Width::W32 | Width::W64 => self.mov(from, dst, src),
        }
    }

    pub fn movsx(&mut self, to: Width, dst: Gpr, from: Width, src: impl Into<GprMem>) {
        assert!(from < to, "an extension must widen");
        let op = match from {
            Width::W8 => Op::escaped(0xbe).byte_rm(true),
            Width::W16 => Op::escaped(0xbf),
            Width::W32 | Width::W64 => Op::primary(0x63),
        };
        self.emit(op.word_width(to), dst.number(), src.into());
    }

    pub fn lea(&mut self, width: Width, dst: Gpr, address: Mem) {
        self.emit(Op::primary(0x8d).word_width(width), dst.number(), address);
    }

    pub fn alu(&mut self, op: AluOp, width: Width, dst: Gpr, src: impl Into<GprMem>) {
        self.emit(Op::primary((op as u8) << 3 | 3).any_width(width), dst.number(), src.into());
    }

    /// The form whose first operand may be in memory.
    pub fn alu_to(&mut self, op: AluOp, width: Width, dst: impl Into<GprMem>, src: Gpr) {
        self.emit(Op::primary((op as u8) << 3 | 1).any_width(width), src.number(), dst.into());
    }

    pub fn alu_imm(&mut self, op: AluOp, width: Width, dst: impl Into<GprMem>, value: impl Into<Imm>) {
        self.emit_group(Op::primary(0x81).any_width(width).shortest_imm(value.into()), op as u8, dst.into());
    }

    pub fn test(&mut self, width: Width, left: impl Into<GprMem>, right: Gpr) {
        self.emit(Op::primary(0x85).any_width(width), right.number(), left.into());
    }

    pub fn test_imm(&mut self, width: Width, left: impl Into<GprMem>, mask: impl Into<Imm>) {
        self.emit_group(Op::primary(0xf7).any_width(width).imm(mask.into()), 0, left.into());
    }

    pub fn imul(&mut self, width: Width, dst: Gpr, src: impl Into<GprMem>) {
        self.emit(Op::escaped(0xaf).word_width(width), dst.number(), src.into());
    }

    pub fn imul_imm(&mut self, width: Width, dst: Gpr, src: impl Into<GprMem>, factor: impl Into<Imm>) {
        self.emit(Op::primary(0x69).word_width(width).shortest_imm(factor.into()), dst.number(), src.into());
    }

    pub fn unary(&mut self, op: UnaryOp, width: Width, operand: impl Into<GprMem>) {
        self.emit_group(Op::primary(0xf7).any_width(width), op as u8, operand.into());
    }

    /// `cdq` or `cqo`: fills `rdx` with the sign of `rax`.
    pub fn sign_extend_rax(&mut self, width: Width) {
        self.emit_bare(Op::primary(0x99).word_width(width));
    }

    pub fn shift_imm(&mut self, op: ShiftOp, width: Width, dst: impl Into<GprMem>, count: u8) {
        let code = if count == 1 { Op::primary(0xd1) } else { Op::primary(0xc1).imm8(i32::from(count)) };
        self.emit_group(code.any_width(width), op as u8, dst.into());
    }

    pub fn shift_cl(&mut self, op: ShiftOp, width: Width, dst: impl Into<GprMem>) {
        self.emit_group(Op::primary(0xd3).any_width(width), op as u8, dst.into());
    }

    /// BMI2's `shlx`, `shrx` and `sarx`, which take the count in any register and leave the flags alone.
    pub fn shift_by(&mut self, op: ShiftOp, width: Width, dst: Gpr, src: impl Into<GprMem>, count: Gpr) {
        let prefix = match op {
            ShiftOp::Shl => Prefix::P66,
            ShiftOp::Sar => Prefix::F3,
            ShiftOp::Shr => Prefix::F2,
            ShiftOp::Rol | ShiftOp::Ror => panic!("a rotation takes its count in cl"),
        };
        self.emit_vex(Op::new(prefix, Map::X0F38, 0xf7).full_width(width), dst.number(), count.number(), src.into());
    }

    /// Writes the low byte only.
    pub fn setcc(&mut self, cond: Cond, dst: impl Into<GprMem>) {
        self.emit_group(Op::escaped(0x90 | cond as u8).byte_rm(true), 0, dst.into());
    }

    pub fn cmov(&mut self, cond: Cond, width: Width, dst: Gpr, src: impl Into<GprMem>) {
        self.emit(Op::escaped(0x40 | cond as u8).word_width(width), dst.number(), src.into());
    }

    pub fn bswap(&mut self, width: Width, register: Gpr) {
        self.emit_compact(Op::escaped(0xc8).full_width(width), register);
    }

    pub fn bit_op(&mut self, op: BitOp, width: Width, dst: Gpr, src: impl Into<GprMem>) {
        let (prefix, code) = match op {
            BitOp::Popcnt => (Prefix::F3, 0xb8),
            BitOp::Tzcnt => (Prefix::F3, 0xbc),
            BitOp::Lzcnt => (Prefix::F3, 0xbd),
            BitOp::Bsf => (Prefix::None, 0xbc),
            BitOp::Bsr => (Prefix::None, 0xbd),
        };
        self.emit(Op::new(prefix, Map::X0F, code).word_width(width), dst.number(), src.into());
    }

    /// Atomic if the first operand is in memory.
    pub fn xchg(&mut self, width: Width, left: impl Into<GprMem>, right: Gpr) {
        self.emit(Op::primary(0x87).any_width(width), right.number(), left.into());
    }

    pub fn lock_xadd(&mut self, width: Width, address: Mem, value: Gpr) {
        self.code.push(LOCK);
        self.emit(Op::escaped(0xc1).any_width(width), value.number(), address);
    }

    /// The expected value goes in `rax`, and the value that was found comes back in it.
    pub fn lock_cmpxchg(&mut self, width: Width, address: Mem, new: Gpr) {
        self.code.push(LOCK);
        self.emit(Op::escaped(0xb1).any_width(width), new.number(), address);
    }

    pub fn lock_alu_imm(&mut self, op: AluOp, width: Width, address: Mem, value: impl Into<Imm>) {
        self.code.push(LOCK);
        self.alu_imm(op, width, address, value);
    }

    /// Sets a bit, and leaves its old value in the carry flag.
    pub fn lock_bts(&mut self, width: Width, address: Mem, bit: u8) {
        self.code.push(LOCK);
        self.emit_group(Op::escaped(0xba).word_width(width).imm8(i32::from(bit)), 5, address);
    }

    /// Orders earlier stores before later loads, and changes the flags.
    pub fn fence(&mut self) {
        // A locked addition of zero is cheaper than `mfence`. Below the stack's top, no live value waits for it.
        self.lock_alu_imm(AluOp::Add, Width::W32, Mem::base(Gpr::Rsp, -64), 0);
    }
}
