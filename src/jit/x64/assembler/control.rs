//! Jumps, calls, the stack and the instructions without operands.

use super::encoding::Op;
use super::{Assembler, Cond, GprMem, Imm, Label, RegMem};

const CALL: [u8; 1] = [0xe8];
const JMP: [u8; 1] = [0xe9];

fn jcc(cond: Cond) -> [u8; 2] {
    [0x0f, 0x80 | cond as u8]
}

macro_rules! bare {
    ($($name:ident = $bytes:expr;)*) => {$(
        pub fn $name(&mut self) {
            self.bytes(&$bytes);
        }
    )*};
}

impl Assembler {
    bare! {
        leave = [0xc9];
        ret = [0xc3];
        clc = [0xf8];
        stc = [0xf9];
        int3 = [0xcc];
        ud2 = [0x0f, 0x0b];
        pause = [0xf3, 0x90];
        mfence = [0x0f, 0xae, 0xf0];
    }

    pub fn jmp(&mut self, target: Label) {
        self.branch(0xeb, &JMP, target);
    }

    pub fn jcc(&mut self, cond: Cond, target: Label) {
        self.branch(0x70 | cond as u8, &jcc(cond), target);
    }

    pub fn call(&mut self, target: Label) {
        self.near(&CALL, target);
    }

    /// A jump out of this code. Gives the offset of a field for the target's distance from the field's end.
    #[must_use]
    pub fn jmp_rel32(&mut self) -> u32 {
        self.external(&JMP)
    }

    /// See [`Self::jmp_rel32`].
    #[must_use]
    pub fn jcc_rel32(&mut self, cond: Cond) -> u32 {
        self.external(&jcc(cond))
    }

    /// See [`Self::jmp_rel32`].
    #[must_use]
    pub fn call_rel32(&mut self) -> u32 {
        self.external(&CALL)
    }

    pub fn jmp_indirect(&mut self, target: impl Into<GprMem>) {
        self.emit_group(Op::primary(0xff), 4, target.into());
    }

    pub fn call_indirect(&mut self, target: impl Into<GprMem>) {
        self.emit_group(Op::primary(0xff), 2, target.into());
    }

    pub fn push(&mut self, src: impl Into<GprMem>) {
        match src.into() {
            RegMem::Reg(register) => self.emit_compact(Op::primary(0x50), register),
            RegMem::Mem(address) => self.emit_group(Op::primary(0xff), 6, address),
        }
    }

    pub fn push_imm(&mut self, value: impl Into<Imm>) {
        self.emit_bare(Op::primary(0x68).shortest_imm(value.into()));
    }

    pub fn pop(&mut self, dst: impl Into<GprMem>) {
        match dst.into() {
            RegMem::Reg(register) => self.emit_compact(Op::primary(0x58), register),
            RegMem::Mem(address) => self.emit_group(Op::primary(0x8f), 0, address),
        }
    }

    fn branch(&mut self, short: u8, near: &[u8], target: Label) {
        let short_end = self.offset() + 2;
        match self.label_offset(target).map(|target| i8::try_from(target.wrapping_sub(short_end) as i32)) {
            Some(Ok(distance)) => self.bytes(&[short, distance as u8]),
            _ => self.near(near, target),
        }
    }

    fn near(&mut self, opcode: &[u8], target: Label) {
        self.bytes(opcode);
        self.distance(self.offset() + 4, target);
    }

    fn external(&mut self, opcode: &[u8]) -> u32 {
        self.bytes(opcode);
        self.blank_field()
    }
}
