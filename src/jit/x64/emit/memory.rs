//! Addresses, loads, stores and the write barrier.

use super::{Emitter, RELOCATED};
use crate::classfile::BasicType;
use crate::heap::{ARRAY_DATA_OFFSET, CLASS_MASK, REF_SHIFT, cards};
use crate::jit::code::Target;
use crate::jit::ir::{AtomicOp, Constant};
use crate::jit::x64::assembler::Width::{W8, W16, W32, W64};
use crate::jit::x64::assembler::{AluOp, Cond, Gpr, Mem, Scale, ShiftOp, Width};
use crate::jit::x64::lir::{Address, OperandId, Source, precision_of};
use crate::jit::x64::registers::{SCRATCH, THREAD};

const REF_SCALE: Scale = Scale::from_factor(1 << REF_SHIFT).unwrap();

pub fn in_object(object: Gpr, offset: i32) -> Mem {
    Mem::scaled(object, REF_SCALE, offset)
}

pub fn element_scale(size: u32) -> Scale {
    Scale::from_factor(size).expect("an element has 1, 2, 4 or 8 bytes")
}

fn width_in_memory(basic_type: BasicType) -> Width {
    [W8, W16, W32, W64][basic_type.size().ilog2() as usize]
}

impl Emitter<'_> {
    /// This leaves the flags alone.
    pub(super) fn address(&mut self, address: Address) -> Mem {
        const DATA: i32 = ARRAY_DATA_OFFSET as i32;
        match address {
            Address::Object { object, offset } => in_object(self.gpr(object), offset),
            Address::Element { array, index, size: 1 } => {
                Mem::indexed(self.gpr(index), self.gpr(array), REF_SCALE, DATA)
            }
            Address::Element { array, index, size } => {
                // The array is usually known long before the index, so it is the one that goes through the `lea`.
                self.asm.lea(W64, SCRATCH, in_object(self.gpr(array), 0));
                Mem::indexed(SCRATCH, self.gpr(index), element_scale(size.into()), DATA)
            }
            Address::Raw { object, offset } => Mem::indexed(self.gpr(offset), self.gpr(object), REF_SCALE, 0),
            Address::Pointer { base, offset } => Mem::base(self.gpr(base), offset),
            Address::Thread(offset) => Mem::base(THREAD, offset),
        }
    }

    pub(super) fn class_of(&mut self, dst: Gpr, object: Gpr) {
        self.asm.mov(W32, dst, in_object(object, 0));
        self.asm.alu_imm(AluOp::And, W32, dst, CLASS_MASK as i32);
    }

    pub(super) fn load(&mut self, dst: OperandId, address: Address, basic_type: BasicType) {
        let (address, width) = (self.address(address), width_in_memory(basic_type));
        match basic_type {
            BasicType::Float | BasicType::Double => {
                self.asm.load_float(precision_of(basic_type.into()), self.xmm(dst), address)
            }
            BasicType::Byte | BasicType::Short => self.asm.movsx(W32, self.gpr(dst), width, address),
            _ => self.asm.movzx(self.gpr(dst), width, address),
        }
    }

    pub(super) fn store(&mut self, address: Address, value: Source, basic_type: BasicType, marks_card: bool) {
        let (address, width) = (self.address(address), width_in_memory(basic_type));
        match (value, basic_type) {
            (Source::Constant(Constant::Bits(bits)), _) => self.asm.mov_imm(width, address, bits as i32),
            (Source::Operand(value), BasicType::Float | BasicType::Double) => {
                self.asm.store_float(precision_of(basic_type.into()), address, self.xmm(value));
            }
            (Source::Operand(value), _) => self.asm.store(width, address, self.gpr(value)),
            _ => unreachable!("a stored value is a register or a number"),
        }
        if marks_card {
            self.asm.lea(W64, SCRATCH, address);
            self.mark_card();
        }
    }

    /// For the slot whose address is in the scratch register.
    fn mark_card(&mut self) {
        self.asm.shift_imm(ShiftOp::Shr, W64, SCRATCH, cards::CARD_SHIFT as u8);
        self.asm.mov_imm(W8, Mem::base(SCRATCH, RELOCATED), i32::from(cards::DIRTY));
        self.relocate_displacement(Target::CardTable);
    }

    pub(super) fn atomic(&mut self, op: AtomicOp, address: Address, value: Gpr, basic_type: BasicType) {
        let (address, width) = (self.address(address), width_in_memory(basic_type));
        let marks_card = basic_type == BasicType::Reference;
        if marks_card {
            // The result may replace a register of the address.
            self.asm.lea(W64, SCRATCH, address);
        }
        match op {
            AtomicOp::CompareAndSet => {
                self.asm.lock_cmpxchg(width, address, value);
                self.set_if(Cond::Equal, Gpr::Rax);
            }
            AtomicOp::CompareAndExchange => self.asm.lock_cmpxchg(width, address, value),
            AtomicOp::GetAndAdd => self.asm.lock_xadd(width, address, value),
            AtomicOp::GetAndSet => self.asm.xchg(width, address, value),
        }
        if marks_card {
            self.mark_card();
        }
    }
}
