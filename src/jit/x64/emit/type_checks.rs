//! Subtype checks, and the search of a class's answers that interface calls share with them.

use std::mem::offset_of;

use super::out_of_line::OutOfLine;
use super::{Emitter, RELOCATED, target_of};
use crate::jit::code::Target;
use crate::jit::ir::Constant;
use crate::jit::x64::assembler::Width::{W32, W64};
use crate::jit::x64::assembler::{AluOp, Cond, Gpr, GprMem, Label, Mem, Scale, ShiftOp};
use crate::jit::x64::lir::Source;
use crate::jit::x64::registers::SCRATCH;
use crate::jit::x64::stubs::Stub;
use crate::runtime::Class;
use crate::runtime::table::{FIRST_SLOT_OFFSET, HASH_FACTOR, HASH_SHIFT};

const SLOT_BYTES: i32 = 8;

/// While a table is searched, the scratch register holds the offset of a slot.
fn slot_key(table: Gpr) -> Mem {
    Mem::indexed(table, SCRATCH, Scale::X1, FIRST_SLOT_OFFSET)
}

fn slot_value(table: Gpr) -> Mem {
    Mem::indexed(table, SCRATCH, Scale::X1, FIRST_SLOT_OFFSET + SLOT_BYTES / 2)
}

impl Emitter<'_> {
    /// For an object that is not null: either jumps to `is_instance`, or goes on with `Equal` as the answer.
    pub(super) fn check_instance(&mut self, object: Gpr, class: Source, table: Option<Gpr>, is_instance: Label) {
        self.class_of(SCRATCH, object);
        let known = match class {
            Source::Constant(Constant::Class(known)) => Some(known),
            _ => None,
        };
        let Some(table) = table else {
            let offset = known.filter(|known| !known.is_leaf()).map(|known| known.display_offset as i32);
            return self
                .compare_handle(offset.map_or(SCRATCH.into(), |offset| Mem::base(SCRATCH, offset).into()), class);
        };
        if known.is_none_or(|known| !known.is_interface()) {
            self.compare_handle(SCRATCH.into(), class);
            self.asm.jcc(Cond::Equal, is_instance);
        }
        let resume = self.asm.new_label();
        if let Source::Operand(register) = class {
            let search = self.defer(OutOfLine::SearchSupertypes { object, class, table, resume });
            self.asm.mov(W32, table, Mem::base(self.gpr(register), offset_of!(Class, display_offset) as i32));
            self.asm.test(W32, table, table);
            self.asm.jcc(Cond::Equal, search);
            self.compare_handle(Mem::indexed(SCRATCH, table, Scale::X1, 0).into(), class);
        } else {
            self.search_supertypes(object, class, table, resume);
        }
        self.asm.bind(resume);
    }

    /// With the object's class in the scratch register. Goes on, or to `resume`, with `Equal` as the answer.
    pub(super) fn search_supertypes(&mut self, object: Gpr, class: Source, table: Gpr, resume: Label) {
        let unknown = self.defer(OutOfLine::AskIsInstance { object, class, resume });
        let answer = self.find_answer(table, class, unknown);
        self.asm.alu_imm(AluOp::Cmp, W32, answer, 1);
    }

    pub(super) fn ask_is_instance(&mut self, object: Gpr, class: Source, resume: Label) {
        self.fetch(SCRATCH, class, W32);
        self.asm.shift_imm(ShiftOp::Shl, W64, SCRATCH, u32::BITS as u8);
        self.asm.alu(AluOp::Or, W64, SCRATCH, object);
        self.call_stub(Stub::IsInstance);
        self.asm.jmp(resume);
    }

    /// Looks `key` up in the answers of the class in the scratch register, and says where its value is.
    pub(super) fn find_answer(&mut self, table: Gpr, key: Source, missing: Label) -> Mem {
        self.asm.mov(W32, table, Mem::base(SCRATCH, offset_of!(Class, answers) as i32));
        match key {
            Source::Constant(Constant::Class(class)) => self.set_relocated(SCRATCH, Target::ClassHash(class)),
            Source::Constant(Constant::Method(method)) => self.set_relocated(SCRATCH, Target::MethodHash(method)),
            _ => {
                let key = self.general_source(key);
                self.asm.load_constant(SCRATCH, HASH_FACTOR as i64);
                self.asm.imul(W64, SCRATCH, key);
                self.asm.shift_imm(ShiftOp::Shr, W64, SCRATCH, HASH_SHIFT);
            }
        }
        let probe = self.asm.new_label();
        let next_slot = self.defer(OutOfLine::NextSlot { table, probe, missing });
        self.asm.bind(probe);
        self.asm.alu(AluOp::And, W32, SCRATCH, Mem::base(table, 0));
        self.compare_handle(slot_key(table).into(), key);
        self.asm.jcc(Cond::NotEqual, next_slot);
        slot_value(table)
    }

    pub(super) fn next_slot(&mut self, table: Gpr, probe: Label, missing: Label) {
        self.asm.alu_imm(AluOp::Cmp, W32, slot_key(table), 0);
        self.asm.jcc(Cond::Equal, missing);
        self.asm.alu_imm(AluOp::Add, W32, SCRATCH, SLOT_BYTES);
        self.asm.jmp(probe);
    }

    fn compare_handle(&mut self, place: GprMem, handle: Source) {
        match handle {
            Source::Operand(register) => self.asm.alu_to(AluOp::Cmp, W32, place, self.gpr(register)),
            Source::Constant(constant) => {
                self.asm.alu_imm(AluOp::Cmp, W32, place, RELOCATED);
                self.relocate_immediate(target_of(constant));
            }
            Source::Memory(_) => unreachable!("a handle is a register or a constant"),
        }
    }
}
