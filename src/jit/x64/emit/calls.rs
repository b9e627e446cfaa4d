//! Entry, return, and calls of methods and leaves.

use std::mem::offset_of;

use regalloc2::RegClass;

use super::out_of_line::OutOfLine;
use super::{Emitter, RELOCATED, in_thread};
use crate::heap::CLASS_MASK;
use crate::interpreter::profile::{FIRST_RECEIVER_OFFSET, MANY_RECEIVERS};
use crate::jit::code::Target;
use crate::jit::ir::{Callee, Constant, Kind, OnThrow, Reason, State};
use crate::jit::sites::Action;
use crate::jit::x64::assembler::Width::{W32, W64};
use crate::jit::x64::assembler::{AluOp, Assembler, Cond, Gpr, Imm, Label, Mem, RegMem, ShiftOp, Width, Xmm};
use crate::jit::x64::lir::{Argument, Source, width_of};
use crate::jit::x64::registers::{ARGUMENTS, FLOAT_RESULT, METHOD, RESULT, SCRATCH};
use crate::jit::x64::stubs::Stub;
use crate::native::intrinsics::IntrinsicId;
use crate::runtime::{Class, MethodId, Thread};

const RECEIVER: Gpr = ARGUMENTS[0];

impl Emitter<'_> {
    pub(super) fn entry(&mut self) {
        for (place, register) in self.places.iter().zip(ARGUMENTS) {
            if let Some(floating) = place.as_reg().filter(|place| place.class() == RegClass::Float) {
                self.asm.mov_to_xmm(W64, Xmm::from_number(floating.hw_enc()), register);
            }
        }
    }

    pub(super) fn return_(&mut self) {
        self.lir.arguments_of(self.instruction()).iter().for_each(|&result| self.pass(RESULT, result));
        self.asm.clc();
        self.leave();
    }

    /// Brings an integer or a reference into a register.
    pub(super) fn fetch(&mut self, dst: Gpr, source: Source, width: Width) {
        match source {
            Source::Constant(constant) => self.constant(dst, constant),
            _ => {
                let place = self.general_source(source);
                self.copy(width, dst, place);
            }
        }
    }

    fn pass(&mut self, dst: Gpr, Argument { source, kind }: Argument) {
        match source {
            Source::Operand(operand) if kind.is_floating() => match self.floating(operand) {
                RegMem::Reg(register) => self.asm.mov_from_xmm(width_of(kind), dst, register),
                RegMem::Mem(slot) => self.asm.mov(width_of(kind), dst, slot),
            },
            _ => self.fetch(dst, source, width_of(kind)),
        }
    }

    /// The integers are in their registers already. The other argument registers may hold what goes to the thread,
    /// so that comes first.
    fn pass_all(&mut self, arguments: &[Argument]) {
        for (index, &argument) in arguments.iter().enumerate().skip(ARGUMENTS.len()) {
            self.pass(SCRATCH, argument);
            self.asm.store(W64, in_thread(offset_of!(Thread, arguments) + index * size_of::<u64>()), SCRATCH);
        }
        arguments.iter().zip(ARGUMENTS).for_each(|(&argument, register)| self.pass(register, argument));
    }

    pub(super) fn call(&mut self, callee: Callee, on_throw: OnThrow, result: Kind) {
        let arguments = self.lir.arguments_of(self.instruction());
        let returned = self.asm.new_label();
        if let (Callee::Computed | Callee::ComputedVirtual, [arguments @ .., method]) = (callee, arguments) {
            self.pass_all(arguments);
            self.pass(METHOD, *method);
        } else {
            self.pass_all(arguments);
        }
        match callee {
            Callee::Direct(method) | Callee::Native(method) => self.constant(METHOD, Constant::Method(method)),
            Callee::Virtual(method) => {
                let offset = size_of::<Class>() + method.vtable_index as usize * size_of::<MethodId>();
                self.receiver_class(METHOD);
                self.asm.mov(W32, METHOD, Mem::base(METHOD, offset as i32));
            }
            Callee::Interface(method) => {
                let select = self.defer(OutOfLine::Select { method, returned });
                self.receiver_class(SCRATCH);
                let implementation = self.find_answer(METHOD, Source::Constant(Constant::Method(method)), select);
                self.asm.mov(W32, METHOD, implementation);
            }
            Callee::Itself | Callee::Computed | Callee::ComputedVirtual => {}
        }
        match callee {
            Callee::Itself => self.asm.call(self.start),
            Callee::Native(_) => self.call_stub(Stub::Native),
            Callee::ComputedVirtual => self.call_stub(Stub::Select),
            _ => self.asm.call_indirect(Mem::base(METHOD, 0)),
        }
        self.record_site(Action::Call);
        self.asm.bind(returned);
        let if_thrown = match on_throw {
            OnThrow::Unwind => Some(*self.unwind.get_or_insert_with(|| self.asm.new_label())),
            OnThrow::Deoptimize => Some(self.defer(OutOfLine::Slow { action: Action::Rethrow, resume: None })),
            OnThrow::Catch => None,
        };
        if_thrown.inspect(|&target| self.asm.jcc(Cond::CARRY, target));
        if result.is_floating() {
            self.asm.mov_to_xmm(width_of(result), FLOAT_RESULT, RESULT);
        }
    }

    /// Finds the receiver's class, and has profiling code note it unless it is the one that came first.
    fn receiver_class(&mut self, class: Gpr) {
        let &State { body, pc, .. } = self.state();
        if !self.graph.profiles || body.instruction(pc).receivers().is_none() {
            return self.class_of(class, RECEIVER);
        }
        let resume = self.asm.new_label();
        let other = self.defer(OutOfLine::NoteReceiver { class: METHOD, resume });
        self.class_of(METHOD, RECEIVER);
        self.in_instruction(FIRST_RECEIVER_OFFSET, |asm, first| asm.alu(AluOp::Cmp, W32, METHOD, first));
        self.asm.jcc(Cond::NotEqual, other);
        self.asm.bind(resume);
        self.copy(W32, class, METHOD);
    }

    pub(super) fn note_receiver(&mut self, class: Gpr, resume: Label) {
        self.in_instruction(FIRST_RECEIVER_OFFSET, |asm, first| {
            asm.alu_imm(AluOp::Cmp, W32, first, MANY_RECEIVERS as i32)
        });
        self.asm.jcc(Cond::Equal, resume);
        self.in_instruction(0, |asm, with_second| asm.mov(W32, SCRATCH, with_second));
        self.asm.alu(AluOp::Xor, W32, SCRATCH, class);
        self.asm.test_imm(W32, SCRATCH, CLASS_MASK as i32);
        self.asm.jcc(Cond::Equal, resume);
        self.in_instruction(0, |asm, call| asm.lea(W32, SCRATCH, call));
        self.asm.shift_imm(ShiftOp::Shl, W64, SCRATCH, u32::BITS as u8);
        self.asm.alu(AluOp::Or, W64, SCRATCH, class);
        self.call_stub(Stub::NoteReceiver);
        self.asm.jmp(resume);
    }

    /// Writes something that reaches this far into the interpreter's form of the current call.
    fn in_instruction(&mut self, offset: usize, write: impl FnOnce(&mut Assembler, Mem)) {
        let &State { body, pc, .. } = self.state();
        write(&mut self.asm, Mem::absolute(Imm::relocatable((pc.index() * size_of::<u64>() + offset) as i32)));
        self.relocate_displacement(Target::Instructions(body));
    }

    /// Calls an interface method for which the receiver's class has no answer yet.
    pub(super) fn call_selected(&mut self, method: MethodId, returned: Label) {
        self.constant(METHOD, Constant::Method(method));
        self.call_stub(Stub::Select);
        self.record_site(Action::Call);
        self.asm.jmp(returned);
    }

    pub(super) fn call_leaf(&mut self, intrinsic: IntrinsicId, result: Kind) {
        self.pass_all(self.lir.arguments_of(self.instruction()));
        self.asm.call_indirect(Mem::absolute(RELOCATED));
        self.relocate_displacement(Target::Leaf(intrinsic));
        if self.instruction().site.is_some() {
            let declined = self.deoptimization(Reason::Rare);
            self.asm.test(W64, Gpr::Rdx, Gpr::Rdx);
            self.asm.jcc(Cond::Equal, declined);
        }
        match result {
            Kind::Float | Kind::Double => self.asm.mov_to_xmm(width_of(result), FLOAT_RESULT, RESULT),
            Kind::Int => self.asm.mov(W32, RESULT, RESULT),
            Kind::Long | Kind::Object | Kind::Void => {}
        }
    }
}
