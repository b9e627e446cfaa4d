//! The fast paths of polls, initialisation checks, allocation and locking.

use std::mem::offset_of;

use super::memory::{element_scale, in_object};
use super::out_of_line::OutOfLine;
use super::{Emitter, in_thread};
use crate::heap::{ARRAY_DATA_OFFSET, ARRAY_LENGTH_OFFSET, CONTENDED, LOCKED, OBJECT_ALIGNMENT, REF_SHIFT};
use crate::interpreter::{Body, Pc};
use crate::jit::code::Target;
use crate::jit::ir::{Constant, Reason, State};
use crate::jit::sites::Action;
use crate::jit::x64::assembler::Width::{W8, W32, W64};
use crate::jit::x64::assembler::{AluOp, Cond, Gpr, Imm, Label, Mem, ShiftOp};
use crate::jit::x64::lir::Source;
use crate::jit::x64::registers::SCRATCH;
use crate::jit::x64::stubs::Stub;
use crate::jit::{CALL_HEAT, LOOP_HEAT};
use crate::runtime::class::InitState;
use crate::runtime::monitor::HeldLock;
use crate::runtime::{Class, ClassId, Thread};

const BUFFER_TOP: usize = offset_of!(Thread, tlab.top);
const NEWEST_LOCK: usize = offset_of!(Thread, locks.top);
const LOCK_BYTES: i32 = size_of::<HeldLock>() as i32;
const IS_NESTED: i32 = offset_of!(HeldLock, is_nested) as i32;

// A zero-extended reference is an entry that is not nested.
const _: () = assert!(offset_of!(HeldLock, object) == 0 && LOCK_BYTES == 8);

impl Emitter<'_> {
    /// Writes a fast path, which is given the label of its slow path.
    fn with_slow_path(&mut self, action: Action, fast_path: impl FnOnce(&mut Self, Label)) {
        let resume = self.asm.new_label();
        let slow = self.defer(OutOfLine::Slow { action, resume: Some(resume) });
        fast_path(self, slow);
        self.asm.bind(resume);
    }

    pub(super) fn poll(&mut self) {
        self.with_slow_path(Action::Poll, |this, slow| {
            if let State { body, pc, caller: None, .. } = *this.state()
                && this.graph.profiles
            {
                let heat = Mem::absolute(Imm::relocatable(offset_of!(Body, heat) as i32));
                this.asm.alu_imm(AluOp::Sub, W32, heat, if pc == Pc::ENTRY { CALL_HEAT } else { LOOP_HEAT });
                this.relocate_displacement(Target::Body(body));
                this.asm.jcc(Cond::Sign, slow);
            }
            this.asm.alu(AluOp::Cmp, W64, Gpr::Rsp, in_thread(offset_of!(Thread, stack_limit)));
            this.asm.jcc(Cond::Below, slow);
        });
    }

    pub(super) fn ensure_initialized(&mut self, class: ClassId) {
        self.with_slow_path(Action::Initialize, |this, slow| {
            let state = Mem::absolute(Imm::relocatable(Class::STATE_OFFSET as i32));
            this.asm.alu_imm(AluOp::Cmp, W8, state, InitState::Initialized as i32);
            this.relocate_displacement(Target::Class(class));
            this.asm.jcc(Cond::NotEqual, slow);
        });
    }

    pub(super) fn new_instance(&mut self, dst: Gpr, class: ClassId) {
        self.with_slow_path(Action::New, |this, slow| {
            this.asm.mov(W64, dst, in_thread(BUFFER_TOP));
            this.asm.lea(W64, SCRATCH, Mem::base(dst, class.layout.instance_size as i32));
            this.claim(dst, class, slow);
            this.asm.shift_imm(ShiftOp::Shr, W64, dst, REF_SHIFT as u8);
        });
    }

    pub(super) fn new_array(&mut self, dst: Gpr, class: ClassId, length: Source) {
        self.with_slow_path(Action::NewArray, |this, slow| {
            let length_field = Mem::base(dst, ARRAY_LENGTH_OFFSET as i32);
            this.asm.mov(W64, dst, in_thread(BUFFER_TOP));
            match length {
                Source::Constant(Constant::Bits(length)) => {
                    this.asm.lea(W64, SCRATCH, Mem::base(dst, class.layout.array_size(length as u32) as i32));
                    this.claim(dst, class, slow);
                    this.asm.mov_imm(W32, length_field, length as i32);
                }
                Source::Operand(length) => {
                    // A negative length, being zero-extended, asks for more than any buffer has.
                    let (length, scale) = (this.gpr(length), element_scale(1 << class.layout.element_shift));
                    let overhead = ARRAY_DATA_OFFSET + OBJECT_ALIGNMENT - 1;
                    this.asm.lea(W64, SCRATCH, Mem::indexed(dst, length, scale, overhead as i32));
                    this.asm.alu_imm(AluOp::And, W64, SCRATCH, -(OBJECT_ALIGNMENT as i32));
                    this.claim(dst, class, slow);
                    this.asm.store(W32, length_field, length);
                }
                _ => unreachable!("a length is a register or a number"),
            }
            this.asm.shift_imm(ShiftOp::Shr, W64, dst, REF_SHIFT as u8);
        });
    }

    /// Makes an object of the buffer from `start` up to the address in the scratch register.
    fn claim(&mut self, start: Gpr, class: ClassId, slow: Label) {
        self.asm.alu(AluOp::Cmp, W64, SCRATCH, in_thread(offset_of!(Thread, tlab.end)));
        self.asm.jcc(Cond::Above, slow);
        self.asm.store(W64, in_thread(BUFFER_TOP), SCRATCH);
        self.set_relocated(Mem::base(start, 0), Target::Class(class));
    }

    pub(super) fn lock(&mut self, object: Gpr) {
        self.with_slow_path(Action::Lock, |this, slow| {
            let resume = this.asm.new_label();
            let nest = this.defer(OutOfLine::NestLock { resume });
            this.asm.mov(W64, SCRATCH, in_thread(NEWEST_LOCK));
            this.asm.alu(AluOp::Cmp, W64, SCRATCH, in_thread(offset_of!(Thread, locks.last)));
            this.asm.jcc(Cond::Equal, slow);
            this.asm.store(W64, Mem::base(SCRATCH, LOCK_BYTES), object);
            this.asm.alu(AluOp::Cmp, W32, object, Mem::base(SCRATCH, 0));
            this.asm.jcc(Cond::Equal, nest);
            this.asm.lock_bts(W32, in_object(object, 0), LOCKED.ilog2() as u8);
            this.asm.jcc(Cond::CARRY, slow);
            this.asm.bind(resume);
            this.asm.alu_imm(AluOp::Add, W64, SCRATCH, LOCK_BYTES);
            this.asm.store(W64, in_thread(NEWEST_LOCK), SCRATCH);
        });
    }

    pub(super) fn nest_lock(&mut self, resume: Label) {
        self.asm.mov_imm(W32, Mem::base(SCRATCH, LOCK_BYTES + IS_NESTED), 1);
        self.asm.jmp(resume);
    }

    pub(super) fn unlock(&mut self, object: Gpr) {
        let (not_newest, resume) = (self.deoptimization(Reason::Rare), self.asm.new_label());
        let wake = self.defer(OutOfLine::WakeContender { object, resume });
        self.asm.mov(W64, SCRATCH, in_thread(NEWEST_LOCK));
        self.asm.alu(AluOp::Cmp, W32, object, Mem::base(SCRATCH, 0));
        self.asm.jcc(Cond::NotEqual, not_newest);
        self.asm.alu_imm(AluOp::Sub, W64, in_thread(NEWEST_LOCK), LOCK_BYTES);
        self.asm.alu_imm(AluOp::Cmp, W32, Mem::base(SCRATCH, IS_NESTED), 0);
        self.asm.jcc(Cond::NotEqual, resume);
        self.asm.lock_alu_imm(AluOp::And, W32, in_object(object, 0), !i32::from(LOCKED));
        self.asm.test_imm(W8, in_object(object, 0), i32::from(CONTENDED));
        self.asm.jcc(Cond::NotEqual, wake);
        self.asm.bind(resume);
    }

    pub(super) fn wake_contender(&mut self, object: Gpr, resume: Label) {
        self.asm.mov(W32, SCRATCH, object);
        self.call_stub(Stub::WakeContender);
        self.asm.jmp(resume);
    }
}
