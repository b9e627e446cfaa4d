//! The translator's model of the operand stack.
//!
//! Pushing a local or a constant emits nothing: the entry just says where the value is. An entry that names a
//! temporary names its own, or that of a lower entry which is in its own. Between blocks every entry is in its own.

use super::{Outcome, Translator};
use crate::interpreter::instruction::{Op, Word};
use crate::interpreter::{Kind, Register};

/// Registers above the stack, through which a shuffle moves its values.
pub(super) const SPARE_REGISTERS: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    Register(Register),
    Constant(u64),
}

#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub kind: Kind,
    pub source: Source,
}

impl Entry {
    /// The value of an `int` or `long` constant, or of null.
    pub fn integer(self) -> Option<i64> {
        match (self.source, self.kind) {
            (Source::Constant(bits), Kind::Int | Kind::Object) => Some((bits as i32).into()),
            (Source::Constant(bits), Kind::Long) => Some(bits as i64),
            _ => None,
        }
    }
}

impl Translator {
    /// The register that belongs to a position of the stack.
    pub(super) fn temporary(&mut self, position: usize) -> Register {
        let register = Register(self.first_temporary + position as u16);
        self.register_count = self.register_count.max(u32::from(register.0) + 1);
        register
    }

    pub(super) fn stack_kinds(&self) -> Vec<Kind> {
        self.stack.iter().map(|entry| entry.kind).collect()
    }

    pub(super) fn restore_stack(&mut self, block: usize) -> Outcome {
        self.stack.clear();
        for position in 0..self.blocks[block].entry_stack.len() {
            self.push_own(self.blocks[block].entry_stack[position])?;
        }
        Ok(())
    }

    pub(super) fn push(&mut self, kind: Kind, source: Source) -> Outcome {
        if self.stack.len() >= self.max_stack.into() {
            return self.invalid("the operand stack overflows");
        }
        self.stack.push(Entry { kind, source });
        Ok(())
    }

    /// Pushes a value that is in the register of its position, and gives that register. Void pushes nothing.
    pub(super) fn push_own(&mut self, kind: Kind) -> Outcome<Register> {
        let register = self.temporary(self.stack.len());
        if kind != Kind::Void {
            self.push(kind, Source::Register(register))?;
        }
        Ok(register)
    }

    pub(super) fn top(&self) -> Outcome<Entry> {
        self.stack.last().copied().map_or_else(|| self.invalid("the operand stack underflows"), Ok)
    }

    pub(super) fn pop_entry(&mut self, kind: Kind) -> Outcome<Entry> {
        let entry = self.top()?;
        if entry.kind != kind {
            return self.invalid("an operand has the wrong type");
        }
        self.stack.pop();
        Ok(entry)
    }

    /// Pops a value, and gives a register that holds it.
    pub(super) fn pop(&mut self, kind: Kind) -> Outcome<Register> {
        let entry = self.pop_entry(kind)?;
        if let Source::Register(register) = entry.source {
            return Ok(register);
        }
        let register = self.temporary(self.stack.len());
        self.copy(register, entry);
        Ok(register)
    }

    fn copy(&mut self, to: Register, from: Entry) {
        match from.source {
            Source::Register(register) if register == to => {}
            Source::Register(register) => _ = self.emit(Word::new(Op::Move, to.0, register.0, 0), from.kind),
            Source::Constant(bits) if bits >> 32 == 0 && Word::fits_c((bits as i32).into()) => {
                self.emit(Word::new(Op::Const, to.0, 0, bits as i32), from.kind);
            }
            Source::Constant(bits) => {
                self.emit(Word::new(Op::ConstWide, to.0, 0, 0), from.kind);
                self.emit_data(bits);
            }
        }
    }

    fn settle(&mut self, position: usize) {
        let register = self.temporary(position);
        self.copy(register, self.stack[position]);
        self.stack[position].source = Source::Register(register);
    }

    /// Moves every entry into its own register.
    pub(super) fn settle_stack(&mut self) {
        (0..self.stack.len()).for_each(|position| self.settle(position));
    }

    pub(super) fn local(&self, index: u16) -> Outcome<Register> {
        self.locals.get(usize::from(index)).copied().map_or_else(|| self.invalid("a local is out of range"), Ok)
    }

    /// Saves the entries that stand for a local which is about to change.
    pub(super) fn before_write(&mut self, local: Register) {
        for position in 0..self.stack.len() {
            if self.stack[position].source == Source::Register(local) {
                self.settle(position);
            }
        }
    }

    pub(super) fn store_local(&mut self, index: u16, kind: Kind) -> Outcome {
        let (local, entry) = (self.local(index)?, self.pop_entry(kind)?);
        self.before_write(local);
        let own = self.temporary(self.stack.len());
        match self.producer.take().map(|at| (at, Word(self.words[at]))) {
            Some((at, word)) if entry.source == Source::Register(own) && word.a() == own.0 => {
                self.words[at] = Word::new(word.op(), local.0, word.b(), word.c()).0;
            }
            _ => self.copy(local, entry),
        }
        Ok(())
    }

    /// How many entries, going down from `end`, fill `slots` of the bytecode's slots.
    pub(super) fn entries_in(&self, end: usize, slots: usize) -> Outcome<usize> {
        let filled = self.stack[..end].iter().rev().scan(0, |filled, entry| {
            *filled += 1 + usize::from(entry.kind.is_wide());
            Some(*filled)
        });
        match std::iter::once(0).chain(filled).take(slots + 1).position(|filled| filled == slots) {
            Some(count) => Ok(count),
            None => self.invalid("a stack operation splits a value or underflows"),
        }
    }

    /// Copies the top `slots` to below the `under` slots beneath them.
    pub(super) fn duplicate(&mut self, slots: usize, under: usize) -> Outcome {
        let top = self.stack.len() - self.entries_in(self.stack.len(), slots)?;
        let bottom = top - self.entries_in(top, under)?;
        let entries = [&self.stack[top..], &self.stack[bottom..]].concat();
        self.rearrange(bottom, &entries)
    }

    pub(super) fn swap(&mut self) -> Outcome {
        let top = self.stack.len() - self.entries_in(self.stack.len(), 1)?;
        let bottom = top - self.entries_in(top, 1)?;
        self.rearrange(bottom, &[self.stack[top], self.stack[bottom]])
    }

    /// Replaces the entries from `bottom` up, and moves the temporaries among them to where they may be.
    fn rearrange(&mut self, bottom: usize, entries: &[Entry]) -> Outcome {
        self.producer = None;
        self.stack.truncate(bottom);
        let lowest = self.temporary(bottom);
        // Each temporary goes to the position of its first entry.
        let mut moves: Vec<(Register, Entry)> = Vec::new();
        for &entry in entries {
            let known = moves.iter().find(|(_, moved)| moved.source == entry.source);
            match (entry.source, known) {
                (_, Some(&(home, _))) => self.push(entry.kind, Source::Register(home))?,
                (Source::Register(register), _) if register.0 >= lowest.0 => {
                    moves.push((self.push_own(entry.kind)?, entry))
                }
                _ => self.push(entry.kind, entry.source)?,
            }
        }
        moves.retain(|(home, entry)| entry.source != Source::Register(*home));
        if moves.len() > 1 {
            for (index, (_, entry)) in moves.iter_mut().enumerate() {
                let spare = self.temporary(self.stack.len() + index);
                self.copy(spare, *entry);
                entry.source = Source::Register(spare);
            }
        }
        moves.into_iter().for_each(|(home, entry)| self.copy(home, entry));
        Ok(())
    }
}
