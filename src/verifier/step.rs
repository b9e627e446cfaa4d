//! What each instruction demands of the frame, and what it leaves there. Where it goes is for the caller to follow.

use super::error::{Outcome, require};
use super::types::{Kind, Type};
use super::{Rules, Verifier};
use crate::classfile::{BasicType, Instruction, Opcode, Operand};

const I: Type = Type::INT;
const J: Type = Type::LONG;
const F: Type = Type::FLOAT;
const D: Type = Type::DOUBLE;
const H: Type = Type::SECOND_HALF;
const V: Type = Type::TOP;

/// The slots that an instruction on primitives pops, and its result.
#[inline]
#[rustfmt::skip]
fn primitive_effect(opcode: Opcode) -> Option<(&'static [Type], Type)> {
    use Opcode::*;
    Some(match opcode {
        Nop | Goto => (&[], V),
        AconstNull => (&[], Type::NULL),
        Sipush => (&[], I), Lconst0 | Lconst1 => (&[], J), Fconst0 | Fconst1 | Fconst2 => (&[], F), Dconst0 | Dconst1 => (&[], D),
        Iadd | Isub | Imul | Idiv | Irem | Iand | Ior | Ixor | Ishl | Ishr | Iushr => (&[I, I], I),
        Ladd | Lsub | Lmul | Ldiv | Lrem | Land | Lor | Lxor => (&[J, H, J, H], J),
        Lshl | Lshr | Lushr => (&[J, H, I], J),
        Fadd | Fsub | Fmul | Fdiv | Frem => (&[F, F], F),
        Dadd | Dsub | Dmul | Ddiv | Drem => (&[D, H, D, H], D),
        Ineg | I2b | I2c | I2s => (&[I], I), I2l => (&[I], J), I2f => (&[I], F), I2d => (&[I], D),
        L2i => (&[J, H], I), Lneg => (&[J, H], J), L2f => (&[J, H], F), L2d => (&[J, H], D),
        F2i => (&[F], I), F2l => (&[F], J), Fneg => (&[F], F), F2d => (&[F], D),
        D2i => (&[D, H], I), D2l => (&[D, H], J), D2f => (&[D, H], F), Dneg => (&[D, H], D),
        Lcmp => (&[J, H, J, H], I), Fcmpl | Fcmpg => (&[F, F], I), Dcmpl | Dcmpg => (&[D, H, D, H], I),
        Ifeq | Ifne | Iflt | Ifge | Ifgt | Ifle | Tableswitch | Lookupswitch => (&[I], V),
        IfIcmpeq | IfIcmpne | IfIcmplt | IfIcmpge | IfIcmpgt | IfIcmple => (&[I, I], V),
        _ => return None,
    })
}

/// The type in a family of instructions that starts with the one for `int`.
fn in_family(opcode: Opcode, first: Opcode) -> BasicType {
    use BasicType::*;
    [Int, Long, Float, Double, Reference, Byte, Char, Short][opcode as usize - first as usize]
}

/// The slots that an instruction pops and pushes, unless it copies them or its operand decides that.
pub fn stack_effect(instruction: &Instruction) -> (usize, usize) {
    use Opcode::*;
    let opcode = instruction.opcode;
    let is_in = |first, last| (first..=last).contains(&opcode).then(|| usize::from(in_family(opcode, first).slots()));
    match opcode {
        _ if let Some((operands, result)) = primitive_effect(opcode) => {
            (operands.len(), if result == V { 0 } else { result.slots().count() })
        }
        _ if let Some(slots) = is_in(Iload, Aload) => (0, slots),
        _ if let Some(slots) = is_in(Iaload, Saload) => (2, slots),
        _ if let Some(slots) = is_in(Istore, Astore).or(is_in(Ireturn, Areturn)) => (slots, 0),
        _ if let Some(slots) = is_in(Iastore, Sastore) => (2 + slots, 0),
        Ldc | New | Jsr => (0, 1 + usize::from(instruction.written == Ldc2W)),
        Pop | Ifnull | Ifnonnull | Athrow | Monitorenter | Monitorexit => (1, 0),
        Pop2 | IfAcmpeq | IfAcmpne => (2, 0),
        Newarray | Anewarray | Arraylength | Checkcast | Instanceof => (1, 1),
        _ => (0, 0),
    }
}

impl Verifier<'_, '_> {
    /// Steps over an instruction, and has `guard` show its handlers each state in which it may throw.
    #[inline]
    pub(super) fn step_guarded(
        &mut self,
        instruction: &Instruction,
        mut guard: impl FnMut(&mut Self) -> Outcome,
    ) -> Outcome {
        if self.take_news_for_handlers() {
            guard(self)?;
        }
        let was_unconstructed = self.frame.is_unconstructed;
        self.step(instruction)?;
        // A constructor may throw when it has done part of its work.
        if instruction.opcode == Opcode::Invokespecial && self.frame.is_changed && !self.method.guards.is_empty() {
            let is_unconstructed = std::mem::replace(&mut self.frame.is_unconstructed, was_unconstructed);
            guard(self)?;
            self.frame.is_unconstructed = is_unconstructed;
        }
        Ok(())
    }

    #[inline]
    fn step(&mut self, instruction: &Instruction) -> Outcome {
        use Opcode::*;
        let opcode = instruction.opcode;
        match (opcode, instruction.operand) {
            (Aload, Operand::Local(index)) => {
                let found = self.frame.use_local(index.into());
                require!(
                    found.is_reference(),
                    "Bad local variable type\nType {} is no reference",
                    self.class.describe(found)
                );
                self.push(found)
            }
            (Iload | Lload | Fload | Dload, Operand::Local(index)) => {
                let value = Type::primitive(in_family(opcode, Iload));
                self.read_local(index, value).and_then(|()| self.push(value))
            }
            (Iinc, Operand::Increment { local, .. }) => self.read_local(local, I),
            (Astore, Operand::Local(index)) => {
                let value = self.pop_if("a reference", |it| it.is_reference() || it.kind == Kind::ReturnAddress)?;
                self.write_local(index, value)
            }
            (Istore | Lstore | Fstore | Dstore, Operand::Local(index)) => {
                let value = self.pop(Type::primitive(in_family(opcode, Istore)))?;
                self.write_local(index, value)
            }
            (Iaload | Laload | Faload | Daload | Aaload | Baload | Caload | Saload, _) => {
                let element = self.pop_element(in_family(opcode, Iaload))?;
                self.push(element)
            }
            (Iastore | Lastore | Fastore | Dastore | Aastore | Bastore | Castore | Sastore, _) => {
                let element = in_family(opcode, Iastore);
                self.pop(if opcode == Aastore { Type::OBJECT } else { Type::primitive(element) })?;
                self.pop_element(element).map(drop)
            }
            (Arraylength, _) => {
                self.pop_if("an array", |it| it.is_array() || it == Type::NULL).and_then(|_| self.push(I))
            }

            (Pop | Pop2, _) => {
                let start = self.values_below(self.frame.stack.len(), 1 + opcode as usize - Pop as usize)?;
                self.frame.stack.truncate(start);
                Ok(())
            }
            (Dup | DupX1 | DupX2, _) => self.duplicate(1, opcode as usize - Dup as usize),
            (Dup2 | Dup2X1 | Dup2X2, _) => self.duplicate(2, opcode as usize - Dup2 as usize),
            (Swap, _) => {
                let lower = self.values_below(self.values_below(self.frame.stack.len(), 1)?, 1)?;
                self.frame.stack.swap(lower, lower + 1);
                Ok(())
            }

            (Ifnull | Ifnonnull, _) => self.pop_if("a reference", Type::is_reference).map(drop),
            (IfAcmpeq | IfAcmpne, _) => self.pop_identity().and_then(|()| self.pop_identity()),
            (Monitorenter | Monitorexit, _) => self.pop_identity(),
            (Athrow, _) => self.pop(Type::THROWABLE).map(drop),
            (Ireturn | Lreturn | Freturn | Dreturn | Areturn | Return, _) => self.leave(opcode),

            (Ldc, Operand::Pool(index)) => self.class.loadable(index).and_then(|value| self.push(value)),
            (New, _) => self.push(Type::new(Kind::Uninitialized, self.method.bci)),
            (Newarray, Operand::ArrayType(element)) => {
                self.pop(I).and_then(|_| self.push(Type::primitive_array(element)))
            }
            (Anewarray, Operand::Pool(index)) => {
                let component = self.class.class_at(index)?;
                self.pop(I).and_then(|_| self.push(component.with_dimensions(component.dimensions + 1)))
            }
            (Multianewarray, Operand::Dimensions { class, count }) => {
                (0..count).try_for_each(|_| self.pop(I).map(drop))?;
                self.class.class_at(class).and_then(|array| self.push(array))
            }
            (Checkcast | Instanceof, Operand::Pool(index)) => {
                let result = if opcode == Checkcast { self.class.class_at(index)? } else { I };
                self.pop_if("an initialised object", Type::is_object).and_then(|_| self.push(result))
            }
            (Getstatic | Putstatic | Getfield | Putfield, Operand::Pool(index)) => self.access_field(opcode, index),
            (_, Operand::Pool(index)) => self.invoke(opcode, index),
            _ => self.compute(opcode),
        }
    }

    #[inline]
    fn compute(&mut self, opcode: Opcode) -> Outcome {
        let effect = primitive_effect(opcode);
        require!(effect.is_some(), "Bad instruction: {:x}", opcode as u8);
        let (operands, result) = effect.unwrap_or_default();
        operands.iter().rev().try_for_each(|&operand| self.pop_slot_as(operand).map(drop))?;
        self.push(result)
    }

    #[inline]
    fn read_local(&mut self, index: u16, expected: Type) -> Outcome {
        (usize::from(index)..).zip(expected.slots()).try_for_each(|(index, expected)| {
            self.class.require_assignable(self.frame.use_local(index), expected, "Bad local variable type")
        })
    }

    #[inline]
    fn write_local(&mut self, index: u16, value: Type) -> Outcome {
        self.class.spend(usize::from(index).saturating_sub(self.frame.locals.len()))?;
        (usize::from(index)..).zip(value.slots()).for_each(|(index, slot)| self.frame.set_local(index, slot));
        Ok(())
    }

    /// Pops an index and an array, and gives the type of the element.
    fn pop_element(&mut self, element: BasicType) -> Outcome<Type> {
        self.pop(I)?;
        if element == BasicType::Reference {
            let array = self.pop_if("an array of references", |it| it == Type::NULL || it.component().is_some())?;
            return Ok(array.component().unwrap_or(Type::NULL));
        }
        let twin = if element == BasicType::Byte { BasicType::Boolean } else { element };
        let arrays = [Type::primitive_array(element), Type::primitive_array(twin), Type::NULL];
        self.pop_if("an array of that element type", |it| arrays.contains(&it)).map(|_| Type::primitive(element))
    }

    /// Pops an object that is to be compared or locked, which in an old class must have been initialised.
    fn pop_identity(&mut self) -> Outcome {
        let accepts = if self.class.rules == Rules::Inference { Type::is_object } else { Type::is_reference };
        self.pop_if("a reference", accepts).map(drop)
    }

    /// Copies the top `slots` to below the `under` slots beneath them.
    #[inline]
    fn duplicate(&mut self, slots: usize, under: usize) -> Outcome {
        let top = self.values_below(self.frame.stack.len(), slots)?;
        let bottom = self.values_below(top, under)?;
        self.frame.stack.extend_from_within(top..);
        if under > 0 {
            self.frame.stack[bottom..].rotate_right(slots);
        }
        self.check_stack_size()
    }

    fn leave(&mut self, opcode: Opcode) -> Outcome {
        let declared = self.method.result;
        if opcode == Opcode::Return {
            require!(declared == V, "Method expects a return value");
            let is_early = self.method.is_constructor && self.frame.is_unconstructed;
            require!(!is_early, "Constructor must call super() or this() before return");
            return Ok(());
        }
        require!(declared != V, "Method does not expect a return value");
        let value = match in_family(opcode, Opcode::Ireturn) {
            BasicType::Reference => self.pop_if("a reference", Type::is_reference)?,
            primitive => self.pop(Type::primitive(primitive))?,
        };
        self.class.require_assignable(value, declared, "Bad return type")
    }
}
