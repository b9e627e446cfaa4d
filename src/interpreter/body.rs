//! A method's executable form.

use std::sync::atomic::{AtomicI32, AtomicU64, Ordering};

use super::flow::ReferenceMap;
use super::instruction::{Instruction, Word};
use super::translate;
use crate::classfile::{BasicType, CpIndex, opcode};
use crate::jit;
use crate::runtime::arena::{Id, Link, Span};
use crate::runtime::{JResult, MethodId, Thread};

pub type BodyId = Id<Body>;

/// The index of an instruction's first word.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
#[repr(transparent)]
pub struct Pc(pub u32);

impl Pc {
    pub const ENTRY: Self = Self(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn offset(self, words: i32) -> Self {
        Self(self.0.wrapping_add_signed(words))
    }
}

/// A slot of a frame: the arguments, then the other locals, then what was the operand stack.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[repr(transparent)]
pub struct Register(pub u16);

impl Register {
    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// What a register holds.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[repr(u8)]
pub enum Kind {
    Int,
    Long,
    Float,
    Double,
    Object,
    /// Nothing of use.
    Void,
}

impl Kind {
    pub fn is_wide(self) -> bool {
        matches!(self, Self::Long | Self::Double)
    }

    pub fn is_floating(self) -> bool {
        matches!(self, Self::Float | Self::Double)
    }
}

impl From<BasicType> for Kind {
    fn from(basic_type: BasicType) -> Self {
        match basic_type {
            BasicType::Long => Self::Long,
            BasicType::Float => Self::Float,
            BasicType::Double => Self::Double,
            BasicType::Reference => Self::Object,
            BasicType::Void => Self::Void,
            _ => Self::Int,
        }
    }
}

/// What the translator knew about an instruction.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Origin {
    pub bci: u16,
    /// The kind of the register that it writes.
    pub result: Kind,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Handler {
    pub start: Pc,
    pub end: Pc,
    pub target: Pc,
    pub catch_type: Option<CpIndex>,
}

#[repr(C)]
pub struct Body {
    pub(super) words: Span<AtomicU64>,
    /// The distance from one of its frames to the next.
    pub(super) frame_bytes: u32,
    /// Counts down with calls and backward jumps; the compiler is consulted below zero.
    pub heat: AtomicI32,
    pub compilation: jit::Compilation,
    pub method: MethodId,
    /// The method as the version of its class has it that this was made from, with the code and the constants.
    pub source: MethodId,
    /// By word.
    pub(super) origins: Span<Origin>,
    /// In the order in which they are tried.
    pub handlers: Span<Handler>,
    pub argument_types: Span<BasicType>,
    pub register_count: u32,
    /// The first register that is not a local variable. A handler finds its exception there.
    pub first_temporary: Register,
    pub(super) references: Link<ReferenceMap>,
}

impl MethodId {
    /// The method's body, or the `VerifyError` for code that makes no sense. No safepoint comes before success.
    #[inline]
    pub fn translated(self, thread: &mut Thread) -> JResult<BodyId> {
        self.body.get().map_or_else(|| self.try_translate().map_err(|error| error.throw(thread, self)), Ok)
    }

    pub fn try_translate(self) -> Result<BodyId, translate::Untranslatable> {
        self.body.get().map_or_else(|| translate::translate(self).map(|body| self.body.set_once(body)), Ok)
    }
}

impl Body {
    /// Where the first instruction is.
    pub fn address(&self) -> u32 {
        self.words.address()
    }

    /// The number of words.
    pub fn size(&self) -> usize {
        self.words.len()
    }

    pub fn instruction(&self, pc: Pc) -> Instruction {
        let words = &self.words.get()[pc.index()..];
        let word = Word(words[0].load(Ordering::Acquire));
        let head = Instruction::head_words(word.op());
        let data = if head > 1 { words[1].load(Ordering::Relaxed) } else { 0 };
        let tail = &words[head..head + Instruction::tail_words(word, data)];
        // SAFETY: arguments and cases are never written again, so they can be read as plain words.
        Instruction { pc, word, data, tail: unsafe { &*(std::ptr::from_ref(tail) as *const [u64]) } }
    }

    pub fn instructions(&self) -> impl Iterator<Item = Instruction> {
        let at = |pc: Pc| (pc.index() < self.size()).then(|| self.instruction(pc));
        std::iter::successors(at(Pc::ENTRY), move |instruction| at(instruction.next()))
    }

    #[inline]
    pub fn origin(&self, pc: Pc) -> Origin {
        self.origins[pc.index()]
    }

    /// The bytecode that the instruction at `pc` came from, if the method has any.
    pub fn bytecode_at(&self, pc: Pc) -> Option<opcode::Instruction<'static>> {
        opcode::decode(self.source.code()?.bytecode, self.origin(pc).bci.into()).ok()
    }

    pub fn handlers_at(&self, pc: Pc) -> impl Iterator<Item = &'static Handler> + use<> {
        self.handlers.get().iter().filter(move |handler| (handler.start..handler.end).contains(&pc))
    }
}
