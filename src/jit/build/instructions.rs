//! What each instruction adds to the graph.

use rustc_hash::FxHashMap;

use super::{Builder, Ended, Flow};
use crate::classfile::BasicType;
use crate::interpreter::instruction::{Instruction, Op, Shape};
use crate::interpreter::{Pc, Register};
use crate::jit::ir::{self, BinaryOp, Exit, Kind, Reason, Relation, UnaryOp, Value};
use crate::native::intrinsics::IntrinsicId;

#[rustfmt::skip]
fn binary_op(op: Op) -> Option<BinaryOp> {
    use Op::*;
    Some(match op {
        IAdd | LAdd | FAdd | DAdd | IAddImm | LAddImm => BinaryOp::Add,
        ISub | LSub | FSub | DSub => BinaryOp::Sub,
        IMul | LMul | FMul | DMul | IMulImm | LMulImm => BinaryOp::Mul,
        IDiv | LDiv | FDiv | DDiv => BinaryOp::Div,
        IRem | LRem => BinaryOp::Rem,
        IAnd | LAnd | IAndImm | LAndImm => BinaryOp::And,
        IOr | LOr => BinaryOp::Or,
        IXor | LXor => BinaryOp::Xor,
        IShl | LShl | IShlImm | LShlImm => BinaryOp::Shl,
        IShr | LShr | IShrImm | LShrImm => BinaryOp::Shr,
        IUshr | LUshr | IUshrImm | LUshrImm => BinaryOp::Ushr,
        _ => return None,
    })
}

fn unary_op(op: Op) -> Option<UnaryOp> {
    use Op::*;
    Some(match op {
        INeg | LNeg | FNeg | DNeg => UnaryOp::Neg,
        I2L | I2F | I2D | L2I | L2F | L2D | F2I | F2L | F2D | D2I | D2L | D2F => UnaryOp::Convert,
        I2B => UnaryOp::Narrow(BasicType::Byte),
        I2C => UnaryOp::Narrow(BasicType::Char),
        I2S => UnaryOp::Narrow(BasicType::Short),
        _ => return None,
    })
}

fn relation(op: Op) -> Relation {
    match op {
        Op::IfEq | Op::IfEqImm => Relation::Eq,
        Op::IfNe | Op::IfNeImm => Relation::Ne,
        Op::IfLt | Op::IfLtImm => Relation::Lt,
        Op::IfGe | Op::IfGeImm => Relation::Ge,
        Op::IfGt | Op::IfGtImm => Relation::Gt,
        _ => Relation::Le,
    }
}

/// The type of the elements that an array instruction moves, as values of `kind`.
fn element_type(op: Op, kind: Kind) -> BasicType {
    match (op, kind) {
        (Op::LoadByte | Op::StoreByte, _) => BasicType::Byte,
        (Op::LoadChar | Op::Store16, _) => BasicType::Char,
        (Op::LoadShort, _) => BasicType::Short,
        (_, Kind::Long) => BasicType::Long,
        (_, Kind::Float) => BasicType::Float,
        (_, Kind::Double) => BasicType::Double,
        (_, Kind::Object) => BasicType::Reference,
        _ => BasicType::Int,
    }
}

impl Builder<'_> {
    pub(super) fn add_instruction(&mut self, instruction: Instruction) -> Flow {
        let kind = self.current().body.origin(instruction.pc).result;
        let result = match instruction.op().shape() {
            _ if instruction.op().is_unlinked() => return self.deoptimize(Reason::Unreached),
            Shape::Load | Shape::Unary | Shape::Binary if kind != Kind::Void => Some(self.compute(instruction, kind)?),
            Shape::Call => self.add_call(instruction, kind)?,
            _ => return self.perform(instruction),
        };
        self.current_mut().registers[instruction.a().index()] = result;
        Ok(())
    }

    /// An instruction that gives a value of `kind`.
    fn compute(&mut self, at: Instruction, kind: Kind) -> Flow<Value> {
        use Op::*;
        let op = at.op();
        Ok(match op {
            Const => self.number(kind, (at.word.c() as u32).into()),
            ConstWide => self.number(kind, at.data as i64),
            ConstObject => self.rooted(at.object()),
            Move => self.get(at.b(), kind),
            _ if let Some(binary) = binary_op(op) => {
                let left = self.get(at.b(), kind);
                if op.shape() == Shape::Unary {
                    return Ok(self.binary_with(binary, left, at.word.c().into()));
                }
                let right = self.get(at.c(), if matches!(op, LShl | LShr | LUshr) { Kind::Int } else { kind });
                if op.may_throw() {
                    let is_divisor = self.compare_with(Relation::Ne, right, 0);
                    self.guard(is_divisor, Reason::Rare)?;
                }
                self.binary(binary, left, right)
            }
            _ if let Some(unary) = unary_op(op) => {
                let input = self.get_any(at.b());
                self.unary(unary, input, kind)
            }
            // The remainder of two floats is exact, so computing it in doubles changes nothing.
            FRem | DRem => {
                let inputs = [at.b(), at.c()].map(|register| self.get(register, kind));
                let inputs = inputs.map(|input| self.convert(input, Kind::Double));
                let remainder = self.pure(ir::Op::Leaf(IntrinsicId::REMAINDER), Kind::Double, &inputs);
                self.convert(remainder, kind)
            }
            LCmp | FCmpL | FCmpG | DCmpL | DCmpG => {
                let left = self.get_any(at.b());
                let right = self.get(at.c(), self.kind(left));
                self.order(left, right, if matches!(op, FCmpG | DCmpG) { 1 } else { -1 })
            }
            ArrayLength => {
                let array = self.non_null(at.b())?;
                self.length_of(array)
            }
            LoadByte | LoadChar | LoadShort | Load32 | Load64 => {
                let (array, index) = (self.get(at.b(), Kind::Object), self.get(at.c(), Kind::Int));
                self.get_element(array, index, element_type(op, kind))?
            }
            GetByte | GetChar | GetShort | Get32 | Get64 => {
                let holder = self.non_null(at.b())?;
                self.get_field(holder, at.instance_field(self.current().body))
            }
            GetStaticAny | GetStatic32 | GetStatic64 => {
                let holder = self.static_holder(at.static_field());
                self.get_field(holder, at.static_field())
            }
            New | NewAny => self.new_plain_instance(at.class()).unwrap_or_else(|| self.new_slowly(&[])),
            NewArray => {
                let length = self.get(at.b(), Kind::Int);
                self.stop(ir::Op::NewArray(at.class()), Kind::Object, &[length])
            }
            InstanceOf => {
                let (object, class) = (self.get(at.b(), Kind::Object), self.class_constant(at.class()));
                self.truth(self.instance_test(object, class, false))
            }
            InstanceOfNull => self.expect_null(at.b()).map(|()| self.number(Kind::Int, 0))?,
            _ => unreachable!("{op:?} gives no value"),
        })
    }

    fn convert(&mut self, value: Value, kind: Kind) -> Value {
        if self.kind(value) == kind { value } else { self.unary(UnaryOp::Convert, value, kind) }
    }

    fn expect_null(&mut self, register: Register) -> Flow {
        let object = self.get(register, Kind::Object);
        let is_null = self.compare_with(Relation::Eq, object, 0);
        self.guard(is_null, Reason::Unreached)
    }

    fn non_null(&mut self, register: Register) -> Flow<Value> {
        let object = self.get(register, Kind::Object);
        self.check_non_null(object)
    }

    /// An instruction that gives no value.
    fn perform(&mut self, at: Instruction) -> Flow {
        use Op::*;
        match at.op() {
            op if matches!(op.shape(), Shape::Test | Shape::Compare) => {
                let left = self.get_any(at.a());
                let right = match op.shape() {
                    Shape::Test => self.number(self.kind(left), (at.word.b() as i16).into()),
                    _ => self.get(at.b(), self.kind(left)),
                };
                self.jump_if(self.compare(relation(op), left, right), at.target())?;
            }
            Goto => self.jump(at.target())?,
            TableSwitch | LookupSwitch => self.switch(at)?,
            Return => {
                let result = self.get(at.a(), self.current().body.method.return_type().into());
                self.leave(Some(result))?;
            }
            ReturnVoid => self.leave(None)?,
            Throw => {
                let (exception, state) = (self.non_null(at.a())?, self.state());
                self.throw(exception, state)?;
            }
            op @ (StoreByte | Store16 | Store32 | Store64 | StoreObject) => {
                let (value, array, index) =
                    (self.get_any(at.a()), self.get(at.b(), Kind::Object), self.get(at.c(), Kind::Int));
                self.put_element(array, index, element_type(op, self.kind(value)), value)?;
            }
            Put8 | Put16 | Put32 | Put64 | PutObject | PutAny => {
                let field = at.instance_field(self.current().body);
                let (holder, value) = (self.non_null(at.b())?, self.get(at.a(), field.basic_type.into()));
                self.put_field(holder, field, value);
            }
            PutStaticAny | PutStatic32 | PutStatic64 | PutStaticObject => {
                let field = at.static_field();
                let (holder, value) = (self.static_holder(field), self.get(at.a(), field.basic_type.into()));
                self.put_field(holder, field, value);
            }
            CheckCast => {
                let (object, class) = (self.get(at.a(), Kind::Object), self.class_constant(at.class()));
                self.guard(self.instance_test(object, class, true), Reason::Rare)?;
            }
            CheckCastNull => self.expect_null(at.a())?,
            MonitorEnter => {
                let object = self.non_null(at.b())?;
                self.stop(ir::Op::Lock, Kind::Void, &[object]);
                self.forget_memory();
            }
            MonitorExit => {
                let object = self.non_null(at.a())?;
                self.stop(ir::Op::Unlock, Kind::Void, &[object]);
            }
            op => unreachable!("{op:?} gives a value"),
        }
        Ok(())
    }

    fn switch(&mut self, at: Instruction) -> Flow {
        let key = self.get(at.a(), Kind::Int);
        if let Some(constant) = self.graph().integer(key) {
            return self
                .jump(at.cases().find(|&(key, _)| i64::from(key) == constant).map_or(at.target(), |case| case.1));
        }
        let mut destinations: Vec<Pc> = vec![at.target()];
        let mut indices: FxHashMap<Pc, usize> = [(at.target(), 0)].into_iter().collect();
        let mut index_of = |pc| {
            *indices.entry(pc).or_insert_with(|| {
                destinations.push(pc);
                destinations.len() - 1
            })
        };
        let cases: Vec<_> = at.cases().map(|(key, pc)| (key, index_of(pc))).filter(|&(_, index)| index != 0).collect();
        if cases.is_empty() {
            return self.jump(at.target());
        }
        let paths: Vec<_> = destinations.iter().map(|_| self.fork()).collect();
        paths.iter().for_each(|path| self.built.graph[path.block].frequency /= paths.len() as f32);
        let _: Flow = self.end(Exit::Switch { key, cases, targets: paths.iter().map(|path| path.block).collect() });
        for (path, pc) in paths.into_iter().zip(destinations) {
            self.path = path;
            let _ = self.jump(pc);
        }
        Err(Ended)
    }
}
