//! Translates bytecode to register code.
//!
//! Each reachable block is translated once, with a model of the operand stack (`stack`), and the blocks are then laid
//! out in bytecode order. A subroutine is copied for each `jsr` that reaches it. Locking a synchronized method, and
//! calling a native one, become ordinary instructions. The result depends on nothing but the class file.

mod instructions;
mod stack;

use std::sync::atomic::{AtomicI32, AtomicU64};

use rustc_hash::FxHashMap;
use thiserror::Error;

use super::frame::HEADER_BYTES;
use super::instruction::{Op, Word};
use super::{Body, BodyId, Handler, Kind, Origin, Pc, Register};
use crate::classfile::opcode::{self, BytecodeError, Operand};
use crate::classfile::{AccessFlags, BasicType, ExceptionHandler};
use crate::jdk::known::errors;
use crate::jit;
use crate::native::intrinsics;
use crate::runtime::arena::Link;
use crate::runtime::polymorphic::Polymorphic;
use crate::runtime::{MethodId, Thread, Thrown};
use stack::Entry;

/// The most words that a body may have; only nested subroutines can multiply a method to this size.
const LARGEST_BODY: usize = 1 << 20;

#[derive(Debug, Error)]
pub enum Untranslatable {
    #[error("it is abstract")]
    Abstract,
    #[error("{0}")]
    Bytecode(#[from] BytecodeError),
    #[error("{1} at bytecode {0}")]
    Invalid(u16, &'static str),
}

impl Untranslatable {
    pub(super) fn throw(self, thread: &mut Thread, method: MethodId) -> Thrown {
        match self {
            Self::Abstract => thread.throw(&errors::ABSTRACT_METHOD, format!("'{}'", method.signature())),
            _ => thread.throw(&errors::VERIFY, format!("{self} in {method}")),
        }
    }
}

type Outcome<T = ()> = Result<T, Untranslatable>;

/// A subroutine that has been entered; index 0 stands for the method itself.
#[derive(Clone, Copy, PartialEq)]
struct Subroutine {
    caller: usize,
    entry: u32,
    return_bci: u32,
    /// The local that holds its return address.
    local: Option<u16>,
}

/// A place in one copy of the bytecode.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Place {
    subroutine: usize,
    bci: u32,
}

struct Block {
    place: Place,
    entry_stack: Vec<Kind>,
    /// Its part of `Translator::words`.
    words: std::ops::Range<usize>,
}

/// A jump whose distance is filled in once the blocks have their places.
struct Jump {
    instruction: usize,
    /// The word that holds the distance: the instruction's own, or one of its cases.
    word: usize,
    block: usize,
}

struct Translator {
    method: MethodId,
    source: MethodId,
    bytecode: &'static [u8],
    handlers: Vec<ExceptionHandler>,
    starts_block: Vec<bool>,
    /// The register of each local variable; an argument takes one register, whatever its size.
    locals: Vec<Register>,
    /// Holds the object that a synchronized method has locked.
    lock: Option<Register>,
    first_temporary: u16,
    max_stack: u16,
    register_count: u32,
    subroutines: Vec<Subroutine>,
    blocks: Vec<Block>,
    block_at: FxHashMap<Place, usize>,
    jumps: Vec<Jump>,
    words: Vec<u64>,
    origins: Vec<Origin>,
    place: Place,
    stack: Vec<Entry>,
    /// The newest instruction, while it has just made the value on top of the stack.
    producer: Option<usize>,
}

pub(super) fn translate(method: MethodId) -> Outcome<BodyId> {
    if method.is_abstract() {
        return Err(Untranslatable::Abstract);
    }
    let arguments: Vec<BasicType> = method.argument_types().collect();
    let mut translator = Translator::new(method, &arguments)?;
    translator.prologue(arguments.len());
    let guarded_from = translator.words.len();
    match method.is_native() {
        true => translator.native_body(arguments.len())?,
        false => _ = translator.reach(Place { subroutine: 0, bci: 0 }, Vec::new())?,
    }
    let head = translator.words.len();
    let mut next = 0;
    while next < translator.blocks.len() {
        translator.translate_block(next)?;
        next += 1;
    }
    Ok(translator.finish(&arguments, head, guarded_from))
}

impl Translator {
    fn new(method: MethodId, arguments: &[BasicType]) -> Outcome<Self> {
        let source = method.latest();
        let code = source.code();
        let mut locals = Vec::new();
        let mut others = (arguments.len() as u32..).map(|index| Register(index as u16));
        for (index, argument) in arguments.iter().enumerate() {
            locals.push(Register(index as u16));
            locals.extend(others.by_ref().take(usize::from(argument.slots()) - 1));
        }
        let max_locals = code.as_ref().map_or(0, |code| usize::from(code.max_locals));
        locals.extend(others.by_ref().take(max_locals.saturating_sub(locals.len())));
        let lock = others.next().filter(|_| method.flags.contains(AccessFlags::SYNCHRONIZED));
        let first_temporary = locals.len() + usize::from(lock.is_some());
        let max_stack = code.as_ref().map_or(1, |code| code.max_stack.max(1));
        if first_temporary + usize::from(max_stack) + stack::SPARE_REGISTERS > usize::from(u16::MAX) {
            return Err(Untranslatable::Invalid(0, "more than 65,530 locals and stack slots"));
        }
        let mut translator = Self {
            method,
            source,
            bytecode: code.as_ref().map_or(&[], |code| code.bytecode),
            handlers: code.iter().flat_map(|code| code.handlers()).collect(),
            starts_block: Vec::new(),
            locals,
            lock,
            first_temporary: first_temporary as u16,
            max_stack,
            register_count: first_temporary as u32 + 1,
            subroutines: vec![Subroutine { caller: 0, entry: u32::MAX, return_bci: 0, local: None }],
            blocks: Vec::new(),
            block_at: FxHashMap::default(),
            jumps: Vec::new(),
            words: Vec::new(),
            origins: Vec::new(),
            place: Place { subroutine: 0, bci: 0 },
            stack: Vec::new(),
            producer: None,
        };
        translator.find_block_starts()?;
        Ok(translator)
    }

    fn find_block_starts(&mut self) -> Outcome {
        let mut starts = vec![false; self.bytecode.len() + 1];
        let mut mark = |bci: u32| starts.get_mut(bci as usize).map(|start| *start = true);
        let mut bci = 0;
        while (bci as usize) < self.bytecode.len() {
            let instruction = opcode::decode(self.bytecode, bci)?;
            bci = instruction.next;
            match instruction.operand {
                Operand::Target(target) => _ = (mark(target), mark(bci)),
                Operand::Switch(switch) => {
                    switch.cases().map(|(_, target)| target).chain([switch.default()]).for_each(|bci| _ = mark(bci));
                }
                _ => {}
            }
        }
        let bounds = self.handlers.iter().flat_map(|handler| [handler.start, handler.end, handler.handler]);
        bounds.for_each(|bci| _ = mark(bci.into()));
        self.starts_block = starts;
        Ok(())
    }

    fn invalid<T>(&self, problem: &'static str) -> Outcome<T> {
        Err(Untranslatable::Invalid(self.place.bci as u16, problem))
    }

    fn prologue(&mut self, argument_count: usize) {
        let scratch = self.temporary(0);
        if let Some(intrinsic) = intrinsics::find(self.method) {
            self.emit_call(
                Op::Intrinsic,
                scratch,
                Kind::Void,
                intrinsic.0.into(),
                (0..argument_count as u16).map(Register),
            );
        }
        if let Some(lock) = self.lock {
            if self.method.is_static() {
                self.emit(Word::new(Op::ConstObject, lock.0, 0, 0), Kind::Object);
                self.emit_data(self.method.class.mirror_root().bits().into());
            } else {
                self.emit(Word::new(Op::Move, lock.0, 0, 0), Kind::Object);
            }
            self.emit(Word::new(Op::MonitorEnter, scratch.0, lock.0, 0), Kind::Void);
        }
    }

    fn native_body(&mut self, argument_count: usize) -> Outcome {
        let op = self.method.polymorphic().and_then(Polymorphic::op).unwrap_or(Op::CallNative);
        let (result, kind) = (self.temporary(0), Kind::from(self.method.return_type()));
        self.emit_call(op, result, kind, 0, (0..argument_count as u16).map(Register));
        self.leave((kind != Kind::Void).then_some(result));
        Ok(())
    }

    fn leave(&mut self, result: Option<Register>) {
        self.unlock();
        let word = result.map_or(Word::new(Op::ReturnVoid, 0, 0, 0), |result| Word::new(Op::Return, result.0, 0, 0));
        self.emit(word, Kind::Void);
    }

    fn unlock(&mut self) {
        if let Some(lock) = self.lock {
            self.emit(Word::new(Op::MonitorExit, lock.0, 0, 0), Kind::Void);
        }
    }

    fn emit(&mut self, word: Word, result: Kind) -> usize {
        self.producer = None;
        self.words.push(word.0);
        self.origins.push(Origin { bci: self.place.bci as u16, result });
        self.words.len() - 1
    }

    fn emit_data(&mut self, data: u64) {
        self.words.push(data);
        self.origins.push(Origin { bci: self.place.bci as u16, result: Kind::Void });
    }

    fn emit_call(
        &mut self,
        op: Op,
        result: Register,
        kind: Kind,
        c: i32,
        arguments: impl Iterator<Item = Register>,
    ) -> usize {
        let arguments: Vec<Register> = arguments.collect();
        let at = self.emit(Word::new(op, result.0, arguments.len() as u16, c), kind);
        self.emit_data(0);
        for four in arguments.chunks(4) {
            self.emit_data(four.iter().rev().fold(0, |word, register| word << 16 | u64::from(register.0)));
        }
        at
    }

    /// The block at `place`, which is queued if this is the first path to it.
    fn reach(&mut self, place: Place, entry_stack: Vec<Kind>) -> Outcome<usize> {
        if place.bci as usize >= self.bytecode.len() {
            return self.invalid("control falls off the end of the code");
        }
        let block = *self.block_at.entry(place).or_insert(self.blocks.len());
        match self.blocks.get(block) {
            Some(known) if known.entry_stack != entry_stack => return self.invalid("inconsistent stacks meet"),
            Some(_) => {}
            None => self.blocks.push(Block { place, entry_stack, words: 0..0 }),
        }
        Ok(block)
    }

    /// Makes the distance in `word`, of the instruction at `instruction`, lead to `place`. The stack has been settled.
    fn jump(&mut self, instruction: usize, word: usize, place: Place) -> Outcome {
        let block = self.reach(place, self.stack_kinds())?;
        self.jumps.push(Jump { instruction, word, block });
        Ok(())
    }

    fn at(&self, bci: u32) -> Place {
        Place { bci, ..self.place }
    }

    fn translate_block(&mut self, block: usize) -> Outcome {
        let start = self.words.len();
        if start > LARGEST_BODY || self.blocks.len() > LARGEST_BODY {
            return self.invalid("subroutines are nested too deeply");
        }
        self.place = self.blocks[block].place;
        self.producer = None;
        self.restore_stack(block)?;
        for index in 0..self.handlers.len() {
            let handler = self.handlers[index];
            if (handler.start..handler.end).contains(&(self.place.bci as u16)) {
                self.reach(self.at(handler.handler.into()), vec![Kind::Object])?;
            }
        }
        loop {
            let instruction = opcode::decode(self.bytecode, self.place.bci)?;
            if !self.translate_instruction(&instruction)? {
                break;
            }
            if self.starts_block[instruction.next as usize] || instruction.next as usize == self.bytecode.len() {
                self.settle_stack();
                self.reach(self.at(instruction.next), self.stack_kinds())?;
                break;
            }
            self.place.bci = instruction.next;
        }
        self.blocks[block].words = start..self.words.len();
        Ok(())
    }

    /// Lays the blocks out behind the first `head` words, and stores the result.
    fn finish(mut self, arguments: &[BasicType], head: usize, guarded_from: usize) -> BodyId {
        let mut order: Vec<&Block> = self.blocks.iter().collect();
        order.sort_unstable_by_key(|block| block.place);
        let old_indices: Vec<usize> = (0..head).chain(order.iter().flat_map(|block| block.words.clone())).collect();
        let end = Pc(old_indices.len() as u32);
        let mut next = head as u32;
        let place_block = |block: &&Block| {
            let start = Pc(next);
            next += block.words.len() as u32;
            (block.place, start)
        };
        let starts: Vec<(Place, Pc)> = order.iter().map(place_block).collect();
        let pc_of = |place| starts.get(starts.partition_point(|start| start.0 < place)).map_or(end, |start| start.1);

        let mut new_index = vec![0; old_indices.len()];
        old_indices.iter().enumerate().for_each(|(new, &old)| new_index[old] = new as i32);
        for jump in &self.jumps {
            let distance = pc_of(self.blocks[jump.block].place).0 as i32 - new_index[jump.instruction];
            self.words[jump.word] |= match jump.word == jump.instruction {
                true => u64::from((distance << 8) as u32),
                false => (distance as u64) << 32,
            };
        }
        let mut handlers = Vec::new();
        for subroutine in 0..self.subroutines.len() {
            let pc_at = |bci: u16| pc_of(Place { subroutine, bci: bci.into() });
            let copies = self.handlers.iter().map(|handler| Handler {
                start: pc_at(handler.start),
                end: pc_at(handler.end),
                target: pc_at(handler.handler),
                catch_type: handler.catch_type,
            });
            handlers.extend(copies.filter(|handler| handler.start < handler.end));
        }
        self.words = old_indices.iter().map(|&old| self.words[old]).collect();
        self.origins = old_indices.iter().map(|&old| self.origins[old]).collect();
        if self.lock.is_some() {
            handlers.push(Handler { start: Pc(guarded_from as u32), end, target: end, catch_type: None });
            self.unlock();
            self.emit(Word::new(Op::Throw, self.first_temporary, 0, 0), Kind::Void);
        }

        let arena = &self.method.class.owner.arena;
        arena.allocate(Body {
            words: arena.collect(self.words.iter().map(|&word| AtomicU64::new(word))),
            frame_bytes: self.register_count * 8 + HEADER_BYTES as u32,
            heat: AtomicI32::new(jit::initial_heat()),
            compilation: jit::Compilation::default(),
            method: self.method,
            source: self.source,
            origins: arena.copy(&self.origins),
            handlers: arena.copy(&handlers),
            argument_types: arena.copy(arguments),
            register_count: self.register_count,
            first_temporary: Register(self.first_temporary),
            references: Link::new(),
        })
    }
}

impl Polymorphic {
    /// The operation that the VM itself has for this method, if any.
    pub(super) fn op(self) -> Option<Op> {
        match self {
            Self::Adapted => None,
            Self::LinkToNative => Some(Op::CallNative),
            Self::InvokeBasic => Some(Op::InvokeBasic),
            Self::LinkToStatic => Some(Op::LinkToStatic),
            Self::LinkToSpecial => Some(Op::LinkToSpecial),
            Self::LinkToVirtual => Some(Op::LinkToVirtual),
        }
    }
}
