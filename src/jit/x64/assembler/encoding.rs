//! The layout that instructions share: prefixes, opcode, ModRM, SIB, displacement and immediate.

use super::operands::Address;
use super::{Assembler, Gpr, Imm, Mem, RegMem, Scale, Width};

const OPERAND_SIZE: u8 = 0x66;
const REX: u8 = 0x40;
const VEX3: u8 = 0xc4;

// ModRM's modes.
const NO_DISPLACEMENT: u8 = 0;
const DISPLACEMENT_8: u8 = 1;
const DISPLACEMENT_32: u8 = 2;
const REGISTER: u8 = 3;

// The numbers of rsp and rbp have other meanings in an address.
const HAS_SIB: u8 = 4;
const NO_INDEX: u8 = 4;
const RIP_RELATIVE: u8 = 5;
const NO_BASE: u8 = 5;

/// A prefix that is part of the opcode, numbered as in VEX.
#[derive(Clone, Copy)]
pub enum Prefix {
    None,
    P66,
    F3,
    F2,
}

/// The escape bytes before the opcode, numbered as in VEX.
#[derive(Clone, Copy)]
pub enum Map {
    Primary,
    X0F,
    X0F38,
    X0F3A,
}

/// An opcode and all that modifies it.
#[derive(Clone, Copy)]
pub struct Op {
    prefix: Prefix,
    map: Map,
    code: u8,
    width: Width,
    /// Whether ModRM's `reg` and `rm` name byte registers.
    byte_reg: bool,
    byte_rm: bool,
    immediate: Option<(Width, Imm)>,
}

impl Op {
    #[inline]
    pub const fn new(prefix: Prefix, map: Map, code: u8) -> Self {
        Self { prefix, map, code, width: Width::W32, byte_reg: false, byte_rm: false, immediate: None }
    }

    #[inline]
    pub const fn primary(code: u8) -> Self {
        Self::new(Prefix::None, Map::Primary, code)
    }

    #[inline]
    pub const fn escaped(code: u8) -> Self {
        Self::new(Prefix::None, Map::X0F, code)
    }

    /// Sets the width of an instruction whose byte form is the opcode before it.
    #[inline]
    pub fn any_width(self, width: Width) -> Self {
        let byte = width == Width::W8;
        Self { code: self.code - u8::from(byte), width, byte_reg: byte, byte_rm: byte, ..self }
    }

    /// Sets the width of an instruction that has no byte form.
    #[inline]
    pub fn word_width(self, width: Width) -> Self {
        assert!(width >= Width::W16, "the instruction has no byte form");
        Self { width, ..self }
    }

    /// Sets the width of an instruction that has only 32-bit and 64-bit forms.
    #[inline]
    pub fn full_width(self, width: Width) -> Self {
        assert!(width >= Width::W32, "the instruction has no narrow form");
        Self { width, ..self }
    }

    #[inline]
    pub fn byte_rm(self, byte_rm: bool) -> Self {
        Self { byte_rm, ..self }
    }

    #[inline]
    pub fn imm8(self, value: impl Into<Imm>) -> Self {
        Self { immediate: Some((Width::W8, value.into())), ..self }
    }

    /// Adds an immediate as wide as the operation, or of 32 bits for a 64-bit one.
    #[inline]
    pub fn imm(self, value: Imm) -> Self {
        Self { immediate: Some((self.width.min(Width::W32), value)), ..self }
    }

    /// For the pairs of opcodes of which the one two further on takes a sign-extended byte.
    #[inline]
    pub fn shortest_imm(self, value: Imm) -> Self {
        if value.fits_byte() && self.width != Width::W8 {
            Self { code: self.code + 2, ..self }.imm8(value)
        } else {
            self.imm(value)
        }
    }
}

/// The R, X and B bits, which hold the fourth bits of the registers' numbers.
#[inline]
fn extension_bits(reg: u8, rm: RegMem<u8>) -> u8 {
    let (index, base) = match rm {
        RegMem::Reg(register) => (0, register),
        RegMem::Mem(Mem(Address::Computed { base, index, .. })) => {
            (index.map_or(0, |(index, _)| index.number()), base.map_or(0, Gpr::number))
        }
        RegMem::Mem(Mem(Address::Label(_))) => (0, 0),
    };
    (reg >> 3) << 2 | (index >> 3) << 1 | base >> 3
}

impl Assembler {
    /// Emits an instruction with a register in ModRM's `reg`.
    #[inline]
    pub(super) fn emit(&mut self, op: Op, reg: u8, rm: impl Into<RegMem<u8>>) {
        let rm = rm.into();
        self.opcode(op, reg, rm);
        self.operands(op, reg, rm);
    }

    /// Emits an instruction whose opcode goes on in ModRM's `reg`.
    #[inline]
    pub(super) fn emit_group(&mut self, op: Op, member: u8, rm: impl Into<RegMem<u8>>) {
        self.emit(Op { byte_reg: false, ..op }, member, rm);
    }

    /// Emits an instruction with a register in the opcode's low bits.
    #[inline]
    pub(super) fn emit_compact(&mut self, op: Op, register: Gpr) {
        self.opcode(Op { code: op.code + (register.number() & 7), ..op }, 0, RegMem::Reg(register.number()));
        self.immediate(op);
    }

    /// Emits an instruction that names no register.
    #[inline]
    pub(super) fn emit_bare(&mut self, op: Op) {
        self.emit_compact(op, Gpr::from_number(0));
    }

    /// Emits a scalar VEX instruction, whose third operand is `extra`.
    pub(super) fn emit_vex(&mut self, op: Op, reg: u8, extra: u8, rm: impl Into<RegMem<u8>>) {
        self.emit_vex_sized(op, false, reg, extra, rm.into());
    }

    pub(super) fn emit_vex_sized(&mut self, op: Op, is_256_bits: bool, reg: u8, extra: u8, rm: RegMem<u8>) {
        let extensions_and_map = !extension_bits(reg, rm) << 5 | op.map as u8;
        let sizes = u8::from(op.width == Width::W64) << 7 | u8::from(is_256_bits) << 2;
        self.bytes(&[VEX3, extensions_and_map, sizes | (!extra & 15) << 3 | op.prefix as u8, op.code]);
        self.operands(op, reg, rm);
    }

    #[inline]
    fn opcode(&mut self, op: Op, reg: u8, rm: RegMem<u8>) {
        if op.width == Width::W16 {
            self.code.push(OPERAND_SIZE);
        }
        match op.prefix {
            Prefix::None => {}
            Prefix::P66 => self.code.push(0x66),
            Prefix::F3 => self.code.push(0xf3),
            Prefix::F2 => self.code.push(0xf2),
        }
        let rex = u8::from(op.width == Width::W64) << 3 | extension_bits(reg, rm);
        // Without REX, byte registers 4 to 7 would be ah to bh.
        if rex != 0 || op.byte_reg && reg >= 4 || op.byte_rm && matches!(rm, RegMem::Reg(4..)) {
            self.code.push(REX | rex);
        }
        match op.map {
            Map::Primary => self.code.push(op.code),
            Map::X0F => self.bytes(&[0x0f, op.code]),
            Map::X0F38 => self.bytes(&[0x0f, 0x38, op.code]),
            Map::X0F3A => self.bytes(&[0x0f, 0x3a, op.code]),
        }
    }

    fn operands(&mut self, op: Op, reg: u8, rm: RegMem<u8>) {
        match rm {
            RegMem::Reg(register) => self.fields(REGISTER, reg, register),
            RegMem::Mem(Mem(Address::Computed { base, index, displacement })) => {
                self.address(reg, base, index, displacement);
            }
            RegMem::Mem(Mem(Address::Label(label))) => {
                self.fields(NO_DISPLACEMENT, reg, RIP_RELATIVE);
                let end = self.offset() + 4 + op.immediate.map_or(0, |(width, _)| width.bytes());
                self.distance(end, label);
            }
        }
        self.immediate(op);
    }

    fn address(&mut self, reg: u8, base: Option<Gpr>, index: Option<(Gpr, Scale)>, displacement: Imm) {
        let base = base.map(|base| base.number() & 7);
        let mode = match base {
            None => NO_DISPLACEMENT,
            Some(base) if base != NO_BASE && displacement == Imm::from(0) => NO_DISPLACEMENT,
            Some(_) if displacement.fits_byte() => DISPLACEMENT_8,
            Some(_) => DISPLACEMENT_32,
        };
        match (base, index) {
            (Some(base), None) if base != HAS_SIB => self.fields(mode, reg, base),
            _ => {
                let (index, scale) = index.map_or((NO_INDEX, Scale::X1), |(index, scale)| (index.number(), scale));
                self.fields(mode, reg, HAS_SIB);
                self.fields(scale as u8, index, base.unwrap_or(NO_BASE));
            }
        }
        if displacement.relocatable {
            self.displacement_field = Some(self.offset());
        }
        if mode == DISPLACEMENT_8 {
            self.code.push(displacement.value as u8);
        } else if mode == DISPLACEMENT_32 || base.is_none() {
            self.bytes(&displacement.value.to_le_bytes());
        }
    }

    /// Emits a ModRM or SIB byte.
    #[inline]
    fn fields(&mut self, high: u8, middle: u8, low: u8) {
        self.code.push(high << 6 | (middle & 7) << 3 | low & 7);
    }

    #[inline]
    fn immediate(&mut self, op: Op) {
        let Some((width, Imm { value, relocatable })) = op.immediate else { return };
        if relocatable {
            assert!(width == Width::W32, "a relocatable immediate needs 32 bits");
            self.immediate_field = Some(self.offset());
        }
        match width {
            Width::W8 => self.code.push(value as u8),
            Width::W16 => self.bytes(&(value as u16).to_le_bytes()),
            Width::W32 | Width::W64 => self.bytes(&value.to_le_bytes()),
        }
    }
}
