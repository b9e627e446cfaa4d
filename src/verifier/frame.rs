//! The types in the local variables and on the operand stack at one point of a method.

use super::Verifier;
use super::error::{Outcome, require, unsafe_code};
use super::types::Type;

/// A subroutine that every path to this point is inside.
#[derive(Clone)]
pub struct Subroutine {
    pub entry: u32,
    /// For each local, whether some path has used it since the entry. Those beyond the end have not been.
    pub used: Vec<bool>,
}

#[derive(Clone, Default)]
pub struct Frame {
    /// Those beyond the end are unusable, so a method pays only for the locals that it has.
    pub locals: Vec<Type>,
    pub stack: Vec<Type>,
    /// Whether a constructor has yet to call another.
    pub is_unconstructed: bool,
    /// Outermost first.
    pub subroutines: Vec<Subroutine>,
    /// Whether an exception handler may see anything other than it saw at the previous instruction.
    pub is_changed: bool,
}

/// The element at `index`, for which a vector is padded if it is too short.
pub fn padded<T: Default + Clone>(elements: &mut Vec<T>, index: usize) -> &mut T {
    if index >= elements.len() {
        elements.resize(index + 1, T::default());
    }
    &mut elements[index]
}

impl Frame {
    #[inline]
    pub fn local(&self, index: usize) -> Type {
        self.locals.get(index).copied().unwrap_or(Type::TOP)
    }

    #[inline]
    pub fn use_local(&mut self, index: usize) -> Type {
        for subroutine in &mut self.subroutines {
            self.is_changed |= !std::mem::replace(padded(&mut subroutine.used, index), true);
        }
        self.local(index)
    }

    #[inline]
    pub fn set_local(&mut self, index: usize, value: Type) {
        if self.use_local(index) != value {
            *padded(&mut self.locals, index) = value;
            self.is_changed = true;
        }
    }

    pub fn replace(&mut self, old: Type, new: Type) {
        self.stack.iter_mut().filter(|slot| **slot == old).for_each(|slot| *slot = new);
        for index in 0..self.locals.len() {
            if self.locals[index] == old {
                self.set_local(index, new);
            }
        }
    }

    /// The number of slots that copying or comparing the frame goes through.
    pub fn size(&self) -> usize {
        self.locals.len() + self.stack.len() + self.subroutines.iter().map(|it| 1 + it.used.len()).sum::<usize>()
    }
}

impl Verifier<'_, '_> {
    /// Pushes a value, which for `void` is nothing.
    #[inline]
    pub(super) fn push(&mut self, value: Type) -> Outcome {
        if value != Type::TOP {
            self.frame.stack.push(value);
        }
        if value.is_wide() {
            self.frame.stack.push(Type::SECOND_HALF);
        }
        self.check_stack_size()
    }

    #[inline]
    pub(super) fn check_stack_size(&self) -> Outcome {
        require!(self.frame.stack.len() <= self.method.max_stack, "Operand stack overflow");
        Ok(())
    }

    #[inline]
    pub(super) fn pop_slot(&mut self) -> Outcome<Type> {
        self.frame.stack.pop().ok_or_else(|| unsafe_code(format_args!("Operand stack underflow")))
    }

    /// Pops one slot that may stand for `expected`, and gives its own type.
    #[inline]
    pub(super) fn pop_slot_as(&mut self, expected: Type) -> Outcome<Type> {
        let found = self.pop_slot()?;
        self.class.require_assignable(found, expected, "Bad type on operand stack").map(|()| found)
    }

    /// Pops a value that may stand for `expected`, and gives its own type.
    #[inline]
    pub(super) fn pop(&mut self, expected: Type) -> Outcome<Type> {
        if expected.is_wide() {
            self.pop_slot_as(Type::SECOND_HALF)?;
        }
        self.pop_slot_as(expected)
    }

    /// Pops one slot of a sort that has no single type; `wanted` names it.
    #[inline]
    pub(super) fn pop_if(&mut self, wanted: &str, accepts: impl FnOnce(Type) -> bool) -> Outcome<Type> {
        let found = self.pop_slot()?;
        require!(accepts(found), "Bad type on operand stack\nType {} is not {wanted}", self.class.describe(found));
        Ok(found)
    }

    /// Where the `slots` below `end` begin, which must be whole values.
    #[inline]
    pub(super) fn values_below(&self, end: usize, slots: usize) -> Outcome<usize> {
        require!(slots <= end, "Operand stack underflow");
        let values = &self.frame.stack[end - slots..end];
        require!(
            values.first() != Some(&Type::SECOND_HALF) && !values.contains(&Type::TOP),
            "Bad type on operand stack\nThe slots are not whole values"
        );
        Ok(end - slots)
    }
}
