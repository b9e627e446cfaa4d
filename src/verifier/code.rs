//! The static constraints on a method's code (JVMS 4.9.1), which hold whether or not an instruction can be reached.

use std::ops::Range;

use bitflags::bitflags;

use super::error::{Outcome, require};
use super::types::Type;
use super::{Rules, Verifier};
use crate::classfile::descriptor::MAX_DIMENSIONS;
use crate::classfile::version::{JAVA_5, JAVA_7, JAVA_8};
use crate::classfile::{AccessFlags, Code, Constant, CpIndex, Instruction, Member, Opcode, Operand, decode, mutf8};

bitflags! {
    /// What is at a position in the code.
    #[derive(Clone, Copy)]
    pub struct Mark: u8 {
        const INSTRUCTION = 1;
        /// The first instruction of some handler's range.
        const GUARDED = 1 << 1;
    }
}

#[derive(Clone, Copy)]
pub struct Handler {
    pub target: u32,
    pub caught: Type,
}

/// The method under verification.
#[derive(Default)]
pub struct Method<'a> {
    pub bytecode: &'a [u8],
    pub max_stack: usize,
    pub max_locals: usize,
    pub result: Type,
    pub is_constructor: bool,
    /// The position of the current instruction.
    pub bci: u32,
    marks: Vec<Mark>,
    /// Where the handlers' ranges start and end, which cuts the code into segments.
    bounds: Vec<u16>,
    /// Each segment's number with each of its handlers, in the order of both.
    pub guards: Vec<(usize, Handler)>,
}

impl Method<'_> {
    #[inline]
    pub fn is_marked(&self, bci: u32, mark: Mark) -> bool {
        self.marks.get(bci as usize).is_some_and(|marks| marks.contains(mark))
    }

    /// Whether an instruction, or the code, ends here.
    pub fn is_boundary(&self, bci: u32) -> bool {
        self.is_marked(bci, Mark::INSTRUCTION) || bci as usize == self.bytecode.len()
    }

    fn segment_of(&self, bci: u32) -> usize {
        self.bounds.partition_point(|&bound| u32::from(bound) <= bci)
    }

    /// The part of `guards` that covers the current instruction.
    pub fn current_guards(&self) -> Range<usize> {
        let segment = self.segment_of(self.bci);
        self.guards.partition_point(|guard| guard.0 < segment)..self.guards.partition_point(|guard| guard.0 <= segment)
    }
}

impl<'a> Verifier<'a, '_> {
    /// Checks a method's operands and handlers, and sets the frame to the one at its entry.
    pub(super) fn begin_method(&mut self, member: &Member, code: &Code<'a>) -> Outcome {
        let (signature, method, frame) = (self.class.signature(member.descriptor), &mut self.method, &mut self.frame);
        self.class.reset_steps();
        method.bytecode = code.bytecode;
        (method.max_stack, method.max_locals) = (code.max_stack.into(), code.max_locals.into());
        (method.result, method.is_constructor) = (signature.result, self.class.text(member.name) == b"<init>");

        frame.is_unconstructed = method.is_constructor && self.class.file.super_class.is_some();
        frame.locals.clear();
        frame.stack.clear();
        frame.subroutines.clear();
        if !member.flags.contains(AccessFlags::STATIC) {
            frame.locals.push(if frame.is_unconstructed { Type::UNINITIALIZED_THIS } else { self.class.this });
        }
        frame.locals.extend_from_slice(&self.class.parameters[signature.parameters]);

        method.marks.clear();
        method.marks.resize(code.bytecode.len(), Mark::empty());
        self.each_instruction(|verifier, instruction| {
            verifier.method.marks[verifier.method.bci as usize] = Mark::INSTRUCTION;
            verifier.check_operand(instruction)
        })?;
        self.method.bci = 0;
        self.index_handlers(code)
    }

    /// Makes each instruction the current one, in order.
    #[inline]
    pub(super) fn each_instruction(&mut self, mut visit: impl FnMut(&mut Self, &Instruction) -> Outcome) -> Outcome {
        let (bytecode, mut bci) = (self.method.bytecode, 0);
        while (bci as usize) < bytecode.len() {
            self.method.bci = bci;
            let instruction = decode(bytecode, bci)?;
            visit(self, &instruction)?;
            bci = instruction.next;
        }
        Ok(())
    }

    fn index_handlers(&mut self, code: &Code) -> Outcome {
        let (class, method) = (&mut self.class, &mut self.method);
        method.guards.clear();
        method.bounds.clear();
        method.bounds.extend(code.handlers().flat_map(|handler| [handler.start, handler.end]));
        method.bounds.sort_unstable();
        method.bounds.dedup();
        for entry in code.handlers() {
            let [start, end, target] = [entry.start, entry.end, entry.handler].map(u32::from);
            let is_whole = method.is_marked(start, Mark::INSTRUCTION) && method.is_boundary(end);
            require!(malformed unless is_whole, "Illegal exception table range");
            let is_legal =
                method.is_marked(target, Mark::INSTRUCTION) && (target > 0 || class.rules == Rules::StackMaps);
            require!(malformed unless is_legal, "Illegal exception table handler");
            let caught = entry.catch_type.map_or(Ok(Type::THROWABLE), |index| class.class_at(index))?;
            class.require_assignable(caught, Type::THROWABLE, "Catch type is not a subclass of Throwable")?;
            let segments = method.segment_of(start)..method.segment_of(end);
            class.spend_on_storing(4 * segments.len())?;
            method.guards.extend(segments.map(|segment| (segment, Handler { target, caught })));
            method.marks[start as usize] |= Mark::GUARDED;
        }
        method.guards.sort_by_key(|guard| guard.0);
        Ok(())
    }

    /// Whether the handlers of the current instruction have yet to see the frame as it is.
    #[inline]
    pub(super) fn take_news_for_handlers(&mut self) -> bool {
        !self.method.guards.is_empty()
            && (std::mem::take(&mut self.frame.is_changed) || self.method.is_marked(self.method.bci, Mark::GUARDED))
    }

    #[inline]
    fn check_operand(&mut self, instruction: &Instruction) -> Outcome {
        use Opcode::*;
        match instruction.operand {
            Operand::Local(local) | Operand::Increment { local, .. } => {
                let last =
                    usize::from(local) + usize::from(matches!(instruction.opcode, Lload | Dload | Lstore | Dstore));
                require!(last < self.method.max_locals, "Illegal local variable number");
            }
            Operand::Pool(index) => self.check_constant(instruction, index)?,
            Operand::Dimensions { class, count } => {
                let is_legal = (1..=self.class.class_at(class)?.dimensions).contains(&count.into());
                require!(is_legal, "Illegal dimension in multianewarray instruction: {count}");
            }
            Operand::Switch(_) if self.class.file.major < JAVA_7 => {
                let start = self.method.bci as usize + 1;
                let padding = &self.method.bytecode[start..start.next_multiple_of(4)];
                require!(padding.iter().all(|&byte| byte == 0), "Nonzero padding byte in lookupswitch or tableswitch");
            }
            _ => {}
        }
        Ok(())
    }

    fn check_constant(&mut self, instruction: &Instruction, index: CpIndex) -> Outcome {
        use Opcode::*;
        let (class, opcode) = (&mut self.class, instruction.opcode);
        let trailer = || &self.method.bytecode[self.method.bci as usize + 3..instruction.next as usize];
        let is_legal = match (opcode, class.pool.get(index)) {
            (Ldc, Some(Constant::Class(_))) if class.file.major < JAVA_5 => false,
            (Ldc, _) => class.loadable(index)?.is_wide() == (instruction.written == Ldc2W),
            (New, _) => !class.class_at(index)?.is_array(),
            (Anewarray, _) => usize::from(class.class_at(index)?.dimensions) < MAX_DIMENSIONS,
            (Checkcast | Instanceof, Some(Constant::Class(_))) => true,
            (Getstatic | Putstatic, Some(Constant::FieldRef { .. })) => true,
            (Getfield | Putfield, Some(Constant::FieldRef { class: owner, .. })) => {
                class.rules == Rules::Inference || !class.class_at(owner)?.is_array()
            }
            (Invokevirtual | Invokespecial | Invokestatic, Some(Constant::MethodRef { .. })) => true,
            (Invokespecial | Invokestatic, Some(Constant::InterfaceMethodRef { .. })) => class.file.major >= JAVA_8,
            (Invokeinterface, Some(Constant::InterfaceMethodRef { .. })) => {
                let descriptor = class.reference(index)?.descriptor;
                let slots = class.signature(descriptor).parameters.len() + 1;
                require!(usize::from(trailer()[0]) == slots, "Inconsistent args count operand in invokeinterface");
                require!(trailer()[1] == 0, "Fourth operand byte of invokeinterface must be zero");
                true
            }
            (Invokedynamic, Some(Constant::InvokeDynamic { .. })) => {
                require!(trailer() == [0, 0], "Third and fourth operand bytes of invokedynamic must be zero");
                true
            }
            _ => false,
        };
        if is_legal { Ok(()) } else { class.wrong_constant(index) }
    }

    /// The current instruction, as `java`'s messages name it.
    pub(super) fn location(&self, member: &Member) -> String {
        let parts =
            [self.class.name(self.class.this), b".", self.class.text(member.name), self.class.text(member.descriptor)];
        let opcode = self.method.bytecode.get(self.method.bci as usize).and_then(|&code| Opcode::from_u8(code));
        format!(
            "{} @{}: {}",
            mutf8::to_string(&parts.concat()),
            self.method.bci,
            opcode.map_or("<illegal>", Opcode::mnemonic)
        )
    }
}
