//! What each bytecode becomes.

use super::stack::Source;
use super::{Outcome, Place, Subroutine, Translator};
use crate::classfile::opcode::{self, Instruction, Opcode, Operand, Switch};
use crate::classfile::{BasicType, Constant, CpIndex, descriptor};
use crate::interpreter::Kind::{self, Double, Float, Int, Long, Object, Void};
use crate::interpreter::Register;
use crate::interpreter::instruction::{self, Op, Word};

/// The operation of an arithmetic bytecode, with the kinds of its operands and of its result.
#[rustfmt::skip]
fn arithmetic(opcode: Opcode) -> Option<(Op, Kind, Kind, Kind)> {
    use Opcode::*;
    let same = |op, kind| (op, kind, kind, kind);
    let unary = |op, from, to| (op, from, Void, to);
    Some(match opcode {
        Iadd => same(Op::IAdd, Int), Ladd => same(Op::LAdd, Long), Fadd => same(Op::FAdd, Float), Dadd => same(Op::DAdd, Double),
        Isub => same(Op::ISub, Int), Lsub => same(Op::LSub, Long), Fsub => same(Op::FSub, Float), Dsub => same(Op::DSub, Double),
        Imul => same(Op::IMul, Int), Lmul => same(Op::LMul, Long), Fmul => same(Op::FMul, Float), Dmul => same(Op::DMul, Double),
        Idiv => same(Op::IDiv, Int), Ldiv => same(Op::LDiv, Long), Fdiv => same(Op::FDiv, Float), Ddiv => same(Op::DDiv, Double),
        Irem => same(Op::IRem, Int), Lrem => same(Op::LRem, Long), Frem => same(Op::FRem, Float), Drem => same(Op::DRem, Double),
        Iand => same(Op::IAnd, Int), Land => same(Op::LAnd, Long),
        Ior => same(Op::IOr, Int), Lor => same(Op::LOr, Long),
        Ixor => same(Op::IXor, Int), Lxor => same(Op::LXor, Long),
        Ishl => same(Op::IShl, Int), Lshl => (Op::LShl, Long, Int, Long),
        Ishr => same(Op::IShr, Int), Lshr => (Op::LShr, Long, Int, Long),
        Iushr => same(Op::IUshr, Int), Lushr => (Op::LUshr, Long, Int, Long),
        Lcmp => (Op::LCmp, Long, Long, Int),
        Fcmpl => (Op::FCmpL, Float, Float, Int), Fcmpg => (Op::FCmpG, Float, Float, Int),
        Dcmpl => (Op::DCmpL, Double, Double, Int), Dcmpg => (Op::DCmpG, Double, Double, Int),
        Ineg => unary(Op::INeg, Int, Int), Lneg => unary(Op::LNeg, Long, Long),
        Fneg => unary(Op::FNeg, Float, Float), Dneg => unary(Op::DNeg, Double, Double),
        I2l => unary(Op::I2L, Int, Long), I2f => unary(Op::I2F, Int, Float), I2d => unary(Op::I2D, Int, Double),
        L2i => unary(Op::L2I, Long, Int), L2f => unary(Op::L2F, Long, Float), L2d => unary(Op::L2D, Long, Double),
        F2i => unary(Op::F2I, Float, Int), F2l => unary(Op::F2L, Float, Long), F2d => unary(Op::F2D, Float, Double),
        D2i => unary(Op::D2I, Double, Int), D2l => unary(Op::D2L, Double, Long), D2f => unary(Op::D2F, Double, Float),
        I2b => unary(Op::I2B, Int, Int), I2c => unary(Op::I2C, Int, Int), I2s => unary(Op::I2S, Int, Int),
        Arraylength => unary(Op::ArrayLength, Object, Int),
        Baload => (Op::LoadByte, Object, Int, Int), Caload => (Op::LoadChar, Object, Int, Int),
        Saload => (Op::LoadShort, Object, Int, Int), Iaload => (Op::Load32, Object, Int, Int),
        Faload => (Op::Load32, Object, Int, Float), Aaload => (Op::Load32, Object, Int, Object),
        Laload => (Op::Load64, Object, Int, Long), Daload => (Op::Load64, Object, Int, Double),
        _ => return None,
    })
}

/// The form of an operation that takes `value` as its second operand, with the operand.
#[rustfmt::skip]
fn with_immediate(op: Op, value: i64) -> Option<(Op, i32)> {
    use Op::*;
    let (op, value) = match op {
        IAdd => (IAddImm, value), ISub => (IAddImm, value.wrapping_neg()), IMul => (IMulImm, value), IAnd => (IAndImm, value),
        LAdd => (LAddImm, value), LSub => (LAddImm, value.wrapping_neg()), LMul => (LMulImm, value), LAnd => (LAndImm, value),
        IShl => (IShlImm, value), IShr => (IShrImm, value), IUshr => (IUshrImm, value),
        LShl => (LShlImm, value), LShr => (LShrImm, value), LUshr => (LUshrImm, value),
        _ => return None,
    };
    Word::fits_c(value).then_some((op, value as i32))
}

/// A conditional branch's two forms, the kind that it compares, and whether its second operand is on the stack.
#[rustfmt::skip]
fn condition(opcode: Opcode) -> Option<((Op, Op), Kind, bool)> {
    use {Op::*, Opcode::*};
    let forms = match opcode {
        Ifeq | IfIcmpeq | IfAcmpeq | Ifnull => (IfEq, IfEqImm),
        Ifne | IfIcmpne | IfAcmpne | Ifnonnull => (IfNe, IfNeImm),
        Iflt | IfIcmplt => (IfLt, IfLtImm),
        Ifge | IfIcmpge => (IfGe, IfGeImm),
        Ifgt | IfIcmpgt => (IfGt, IfGtImm),
        Ifle | IfIcmple => (IfLe, IfLeImm),
        _ => return None,
    };
    let kind = if matches!(opcode, IfAcmpeq | IfAcmpne | Ifnull | Ifnonnull) { Object } else { Int };
    Some((forms, kind, !matches!(opcode, Ifeq | Ifne | Iflt | Ifge | Ifgt | Ifle | Ifnull | Ifnonnull)))
}

/// The kind in a family of five bytecodes that starts with the one for `int`.
fn kind_in_family(opcode: Opcode, first: Opcode) -> Kind {
    [Int, Long, Float, Double, Object][opcode as usize - first as usize]
}

impl Translator {
    /// Translates one bytecode, and says whether control may go on to the next.
    pub(super) fn translate_instruction(&mut self, instruction: &Instruction) -> Outcome<bool> {
        use Opcode::*;
        let opcode = instruction.opcode;
        match (opcode, &instruction.operand) {
            (Nop, _) => {}
            (AconstNull, _) => self.constant(Object, 0)?,
            (_, &Operand::Int(value)) => self.constant(Int, (value as u32).into())?,
            (Lconst0 | Lconst1, _) => self.constant(Long, opcode as u64 - Lconst0 as u64)?,
            (Fconst0 | Fconst1 | Fconst2, _) => {
                self.constant(Float, f32::from(opcode as u8 - Fconst0 as u8).to_bits().into())?
            }
            (Dconst0 | Dconst1, _) => self.constant(Double, f64::from(opcode as u8 - Dconst0 as u8).to_bits())?,
            (Iload | Lload | Fload | Dload | Aload, &Operand::Local(index)) => {
                self.push(kind_in_family(opcode, Iload), Source::Register(self.local(index)?))?;
            }
            (Istore | Lstore | Fstore | Dstore | Astore, &Operand::Local(index)) => {
                self.store_local(index, kind_in_family(opcode, Istore))?;
            }
            (_, &Operand::Increment { local, by }) => {
                let local = self.local(local)?;
                self.before_write(local);
                self.emit(Word::new(Op::IAddImm, local.0, local.0, by.into()), Int);
            }
            (Bastore, _) => self.array_store(Op::StoreByte, Int)?,
            (Castore | Sastore, _) => self.array_store(Op::Store16, Int)?,
            (Iastore | Fastore, _) => self.array_store(Op::Store32, kind_in_family(opcode, Iastore))?,
            (Lastore | Dastore, _) => self.array_store(Op::Store64, kind_in_family(opcode, Iastore))?,
            (Aastore, _) => self.array_store(Op::StoreObject, Object)?,
            (Pop | Pop2, _) => {
                let count = self.entries_in(self.stack.len(), if opcode == Pop { 1 } else { 2 })?;
                self.stack.truncate(self.stack.len() - count);
                self.producer = None;
            }
            (Dup | DupX1 | DupX2, _) => self.duplicate(1, opcode as usize - Dup as usize)?,
            (Dup2 | Dup2X1 | Dup2X2, _) => self.duplicate(2, opcode as usize - Dup2 as usize)?,
            (Swap, _) => self.swap()?,
            (Goto, &Operand::Target(target)) => return self.goto(self.at(target)),
            (Jsr, &Operand::Target(target)) => return self.enter_subroutine(target, instruction.next),
            (Ret, &Operand::Local(local)) => return self.leave_subroutine(local),
            (_, &Operand::Target(target)) => self.branch(opcode, target)?,
            (_, Operand::Switch(switch)) => return self.switch(opcode, switch),
            (Ireturn | Lreturn | Freturn | Dreturn | Areturn, _) => {
                return self.return_value(kind_in_family(opcode, Ireturn));
            }
            (Return, _) => return self.return_value(Void),
            (Athrow, _) => return self.consume(Op::Throw, Object).map(|()| false),
            (Monitorenter, _) => self.compute(Op::MonitorEnter, Object, Void, Void)?,
            (Monitorexit, _) => self.consume(Op::MonitorExit, Object)?,
            (Newarray | Anewarray, _) => self.compute(Op::UnlinkedUnary, Int, Void, Object)?,
            (Instanceof, _) => self.compute(Op::UnlinkedUnary, Object, Void, Int)?,
            (New, _) => self.produce(Op::UnlinkedLoad, 0, 0, Object)?,
            (Checkcast, _) => {
                let object = self.pop(Object)?;
                self.emit_operands(Word::new(Op::UnlinkedUse, object.0, 0, 0), Void);
                self.push(Object, Source::Register(object))?;
            }
            (_, &Operand::Dimensions { count, .. }) if count > 0 => self.call(vec![Int; count.into()], Object)?,
            (Ldc, &Operand::Pool(index)) => self.load_constant(index)?,
            (_, &Operand::Pool(index)) => self.use_member(opcode, index)?,
            _ => match arithmetic(opcode) {
                Some((op, first, second, result)) => self.compute(op, first, second, result)?,
                None => return self.invalid("an illegal instruction"),
            },
        }
        Ok(true)
    }

    fn constant(&mut self, kind: Kind, bits: u64) -> Outcome {
        self.push(kind, Source::Constant(bits))
    }

    /// Emits an instruction with room for its data, if it has any.
    fn emit_operands(&mut self, word: Word, result: Kind) -> usize {
        let at = self.emit(word, result);
        (1..instruction::Instruction::head_words(word.op())).for_each(|_| self.emit_data(0));
        at
    }

    /// Emits an instruction that pushes its result.
    fn produce(&mut self, op: Op, b: u16, c: i32, kind: Kind) -> Outcome {
        let result = self.push_own(kind)?;
        let at = self.emit_operands(Word::new(op, result.0, b, c), kind);
        self.producer = (kind != Void).then_some(at);
        Ok(())
    }

    fn consume(&mut self, op: Op, kind: Kind) -> Outcome {
        let value = self.pop(kind)?;
        self.emit_operands(Word::new(op, value.0, 0, 0), Void);
        Ok(())
    }

    fn compute(&mut self, op: Op, first: Kind, second: Kind, result: Kind) -> Outcome {
        let (op, c) = match self.top()?.integer().and_then(|value| with_immediate(op, value)) {
            _ if second == Void => (op, 0),
            Some(immediate) => self.pop_entry(second).map(|_| immediate)?,
            None => (op, self.pop(second)?.0.into()),
        };
        let b = self.pop(first)?;
        self.produce(op, b.0, c, result)
    }

    fn array_store(&mut self, op: Op, kind: Kind) -> Outcome {
        let (value, index, array) = (self.pop(kind)?, self.pop(Int)?, self.pop(Object)?);
        self.emit(Word::new(op, value.0, array.0, index.0.into()), Void);
        Ok(())
    }

    fn load_constant(&mut self, index: CpIndex) -> Outcome {
        match self.source.class.pool().get(index) {
            Some(Constant::Integer(value)) => self.constant(Int, (value as u32).into()),
            Some(Constant::Float(value)) => self.constant(Float, value.to_bits().into()),
            Some(Constant::Long(value)) => self.constant(Long, value as u64),
            Some(Constant::Double(value)) => self.constant(Double, value.to_bits()),
            Some(Constant::Dynamic { .. }) => self.produce(Op::UnlinkedLoad, 0, 0, kind_of(self.descriptor_at(index)?)),
            _ => self.produce(Op::UnlinkedLoad, 0, 0, Object),
        }
    }

    fn descriptor_at(&self, index: CpIndex) -> Outcome<&'static [u8]> {
        let pool = self.source.class.pool();
        let found = match pool.get(index) {
            Some(Constant::Dynamic { name_and_type, .. } | Constant::InvokeDynamic { name_and_type, .. }) => {
                pool.name_and_type(name_and_type).map(|(_, descriptor)| descriptor)
            }
            _ => pool.member_ref(index).map(|member| member.descriptor),
        };
        found.map_or_else(|| self.invalid("a constant has the wrong type"), Ok)
    }

    fn use_member(&mut self, opcode: Opcode, index: CpIndex) -> Outcome {
        use Opcode::*;
        let descriptor = self.descriptor_at(index)?;
        if descriptor.starts_with(b"(") == matches!(opcode, Getstatic | Putstatic | Getfield | Putfield) {
            return self.invalid("a constant has the wrong type");
        }
        match opcode {
            Getstatic => self.produce(Op::UnlinkedLoad, 0, 0, kind_of(descriptor)),
            Putstatic => self.consume(Op::UnlinkedUse, kind_of(descriptor)),
            Getfield => self.compute(Op::UnlinkedGet, Object, Void, kind_of(descriptor)),
            Putfield => {
                let (value, object) = (self.pop(kind_of(descriptor))?, self.pop(Object)?);
                self.emit(Word::new(Op::UnlinkedPut, value.0, object.0, 0), Void);
                Ok(())
            }
            _ => {
                let receiver = (!matches!(opcode, Invokestatic | Invokedynamic)).then_some(Object);
                let arguments = receiver.into_iter().chain(descriptor::parameters(descriptor).map(kind_of));
                self.call(arguments.collect(), kind_of(descriptor::return_type(descriptor)))
            }
        }
    }

    fn call(&mut self, arguments: Vec<Kind>, kind: Kind) -> Outcome {
        if arguments.len() > crate::runtime::thread::MAX_ARGUMENTS {
            return self.invalid("a call has too many arguments");
        }
        let arguments: Vec<Register> = arguments.iter().rev().map(|&kind| self.pop(kind)).collect::<Outcome<_>>()?;
        let result = self.push_own(kind)?;
        let at = self.emit_call(Op::UnlinkedCall, result, kind, 0, arguments.into_iter().rev());
        self.producer = (kind != Void).then_some(at);
        Ok(())
    }

    fn branch(&mut self, opcode: Opcode, target: u32) -> Outcome {
        let Some(((op, immediate_op), kind, has_second)) = condition(opcode) else {
            return self.invalid("an illegal instruction");
        };
        let (op, b) = match self.top()?.integer().and_then(|value| i16::try_from(value).ok()) {
            _ if !has_second => (immediate_op, 0),
            Some(value) => self.pop_entry(kind).map(|_| (immediate_op, value as u16))?,
            None => (op, self.pop(kind)?.0),
        };
        let a = self.pop(kind)?;
        self.settle_stack();
        let at = self.emit(Word::new(op, a.0, b, 0), Void);
        self.emit_data(0);
        self.jump(at, at, self.at(target))
    }

    fn goto(&mut self, place: Place) -> Outcome<bool> {
        self.settle_stack();
        let at = self.emit(Word::new(Op::Goto, 0, 0, 0), Void);
        self.jump(at, at, place).map(|()| false)
    }

    fn switch(&mut self, opcode: Opcode, switch: &Switch) -> Outcome<bool> {
        let key = self.pop(Int)?;
        self.settle_stack();
        let op = if opcode == Opcode::Tableswitch { Op::TableSwitch } else { Op::LookupSwitch };
        let at = self.emit(Word::new(op, key.0, 0, 0), Void);
        self.emit_data(switch.cases().len() as u64);
        for (key, target) in switch.cases() {
            self.emit_data((key as u32).into());
            self.jump(at, self.words.len() - 1, self.at(target))?;
        }
        self.jump(at, at, self.at(switch.default())).map(|()| false)
    }

    fn return_value(&mut self, kind: Kind) -> Outcome<bool> {
        let declared = self.method.return_type();
        if kind != declared.into() {
            return self.invalid("a return has the wrong type");
        }
        // The JDK's own classes come from javac, which returns nothing that needs narrowing.
        match declared {
            _ if self.method.class.loader.is_boot() => {}
            BasicType::Boolean if matches!(self.top()?.integer(), Some(0 | 1)) => {}
            BasicType::Boolean => self.pop(Int).and_then(|value| self.produce(Op::IAndImm, value.0, 1, Int))?,
            BasicType::Byte => self.compute(Op::I2B, Int, Void, Int)?,
            BasicType::Char => self.compute(Op::I2C, Int, Void, Int)?,
            BasicType::Short => self.compute(Op::I2S, Int, Void, Int)?,
            _ => {}
        }
        let result = (kind != Void).then(|| self.pop(kind)).transpose()?;
        self.leave(result);
        Ok(false)
    }

    /// The current subroutine and those that led to it.
    fn active_subroutines(&self) -> impl Iterator<Item = Subroutine> {
        let indices = std::iter::successors(Some(self.place.subroutine), |&index| Some(self.subroutines[index].caller));
        indices.take_while(|&index| index != 0).map(|index| self.subroutines[index])
    }

    fn enter_subroutine(&mut self, entry: u32, return_bci: u32) -> Outcome<bool> {
        // A subroutine cannot be recursive, so if this one seems active, it was left by a jump or an exception.
        let abandoned = self.active_subroutines().find(|active| active.entry == entry);
        let caller = abandoned.map_or(self.place.subroutine, |active| active.caller);
        let first = opcode::decode(self.bytecode, entry)?;
        let local = match (first.opcode, first.operand) {
            (Opcode::Astore, Operand::Local(local)) => Some(local),
            _ => None,
        };
        let entered = Subroutine { caller, entry, return_bci, local };
        let subroutine = self.subroutines.iter().position(|&known| known == entered).unwrap_or_else(|| {
            self.subroutines.push(entered);
            self.subroutines.len() - 1
        });
        if subroutine > u16::MAX.into() {
            return self.invalid("subroutines are nested too deeply");
        }
        // Each copy knows where it returns to, so null can stand in for the return address.
        self.constant(Object, 0)?;
        self.goto(Place { subroutine, bci: entry })
    }

    fn leave_subroutine(&mut self, local: u16) -> Outcome<bool> {
        let left = self.active_subroutines().find(|active| active.local.is_none_or(|own| own == local));
        match left {
            Some(left) => self.goto(Place { subroutine: left.caller, bci: left.return_bci }),
            None => self.invalid("ret is used outside a subroutine"),
        }
    }
}

fn kind_of(field_descriptor: &[u8]) -> Kind {
    BasicType::of_descriptor(field_descriptor).into()
}
