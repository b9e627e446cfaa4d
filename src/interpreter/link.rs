//! Rewrites an instruction once what it names has been resolved.
//!
//! The data word is written once, before the first word, so a thread that sees the new operation sees its data.

use std::sync::atomic::Ordering;

use super::instruction::{Instruction, Op};
use super::{BodyId, Frame, Kind};
use crate::classfile::opcode::{Opcode, Operand};
use crate::classfile::{AccessFlags, BasicType, Constant, CpIndex, RefKind, descriptor};
use crate::jdk::invoke::{self, Adapter};
use crate::jdk::known::errors;
use crate::runtime::arena::Id;
use crate::runtime::polymorphic::Polymorphic;
use crate::runtime::{ClassId, FieldId, JResult, Method, MethodId, Root, Symbol, Thread, array_class, resolve, vm};

struct Linked {
    op: Op,
    c: u32,
    data: u64,
}

fn linked<T>(op: Op, target: Id<T>) -> Linked {
    Linked { op, c: 0, data: target.bits().into() }
}

/// Resolves an unlinked instruction. It initialises no class.
pub fn link(thread: &mut Thread, body: BodyId, instruction: &Instruction) -> JResult<()> {
    let bytecode = body.bytecode_at(instruction.pc).expect("an unlinked instruction comes from bytecode");
    let accessor = body.source.class;
    let new = match (bytecode.opcode, bytecode.operand) {
        (_, Operand::ArrayType(element)) => linked(Op::NewArray, array_class(thread, vm().primitive_class(element))?),
        (_, Operand::Dimensions { class, .. }) => linked(Op::NewMultiArray, resolve::class(thread, accessor, class)?),
        (opcode, Operand::Pool(index)) => link_constant(thread, body, instruction, opcode, index)?,
        _ => unreachable!("only constants are linked"),
    };
    if Instruction::head_words(new.op) > 1 {
        // Each thread links a dynamic call site to an adapter of its own, and the first one counts.
        let data = &body.words[instruction.pc.index() + 1];
        let _ = data.compare_exchange(0, new.data, Ordering::AcqRel, Ordering::Acquire);
    }
    rewrite(body, instruction, new.op, new.c as i32);
    Ok(())
}

/// The operation for a cast or type test of null against a class that is yet to be loaded, which null has no need of.
pub(super) fn for_null_alone(frame: Frame, instruction: &Instruction) -> Option<Op> {
    let bytecode = frame.body().bytecode_at(instruction.pc)?;
    let (op, tested, index) = match (bytecode.opcode, bytecode.operand) {
        (Opcode::Checkcast, Operand::Pool(index)) => (Op::CheckCastNull, instruction.a(), index),
        (Opcode::Instanceof, Operand::Pool(index)) => (Op::InstanceOfNull, instruction.b(), index),
        _ => return None,
    };
    (frame.get(tested) as u32 == 0 && !resolve::is_at_hand(frame.body().source.class, index)).then_some(op)
}

/// Links ahead of time what can be linked without the program's noticing, so that it can be compiled before it has run.
pub fn link_without_effects(thread: &mut Thread, body: BodyId) {
    let (accessor, pool) = (body.source.class, body.source.class.pool());
    let is_loaded = |class| {
        let name = pool.class_name(class).and_then(|name| Symbol::find(descriptor::class_name(name).unwrap_or(name)));
        name.and_then(|name| accessor.loader.find_loaded(name))
            .is_some_and(|class| !class.package.name.is("java/lang/invoke"))
    };
    for instruction in body.instructions().filter(|instruction| instruction.op().is_unlinked()) {
        let is_quiet = match body.bytecode_at(instruction.pc).map(|bytecode| bytecode.operand) {
            Some(Operand::Pool(index) | Operand::Dimensions { class: index, .. }) => {
                let class = pool.member_ref(index).map_or(index, |member| member.class);
                matches!(pool.get(index), Some(Constant::String(_))) || is_loaded(class)
            }
            _ => true,
        };
        if is_quiet && let Err(thrown) = thread.scope(|thread| link(thread, body, &instruction)) {
            thread.discard(thrown);
        }
    }
}

/// Gives each instruction that needs its class initialised the form that suits the class's present state.
pub fn settle(body: BodyId) {
    for at in body.instructions() {
        let (class, checking, quick) = match at.op() {
            Op::GetStaticAny | Op::GetStatic32 | Op::GetStatic64 => {
                (at.static_field().class, Op::GetStaticAny, quick_static_op(Op::GetStaticAny, at.static_field()))
            }
            Op::PutStaticAny | Op::PutStatic32 | Op::PutStatic64 | Op::PutStaticObject => {
                (at.static_field().class, Op::PutStaticAny, quick_static_op(Op::PutStaticAny, at.static_field()))
            }
            Op::InvokeStaticAny | Op::InvokeStatic => (at.method().class, Op::InvokeStaticAny, Op::InvokeStatic),
            Op::NewAny | Op::New if at.class().is_plainly_allocated() => (at.class(), Op::NewAny, Op::New),
            _ => continue,
        };
        rewrite(body, &at, if class.is_initialized() { quick } else { checking }, at.word.c());
    }
}

pub(super) fn rewrite(body: BodyId, instruction: &Instruction, op: Op, c: i32) {
    body.words[instruction.pc.index()].store(instruction.word.with(op, c).0, Ordering::Release);
}

fn link_constant(
    thread: &mut Thread,
    body: BodyId,
    instruction: &Instruction,
    opcode: Opcode,
    index: CpIndex,
) -> JResult<Linked> {
    let accessor = body.source.class;
    let mut call = |kind| link_call(thread, accessor, kind, index);
    Ok(match opcode {
        Opcode::Invokestatic => call(RefKind::InvokeStatic)?,
        Opcode::Invokespecial => call(RefKind::InvokeSpecial)?,
        Opcode::Invokevirtual | Opcode::Invokeinterface => call(RefKind::InvokeVirtual)?,
        Opcode::Invokedynamic => {
            let site = body.words[instruction.pc.index()].as_ptr() as usize;
            let link = |thread: &mut Thread| {
                invoke::link_call_site(thread, accessor, index)
                    .and_then(|adapter| link_adapter(thread, accessor, adapter))
            };
            resolve::failing_for_good(thread, accessor, site, link)?
        }
        Opcode::Ldc if body.origin(instruction.pc).result == Kind::Object => {
            linked(Op::ConstObject, resolve::object(thread, accessor, index)?)
        }
        Opcode::Ldc => Linked { op: Op::ConstWide, c: 0, data: resolve::constant(thread, accessor, index)?.bits() },
        Opcode::New => linked(Op::NewAny, resolve::class(thread, accessor, index)?),
        Opcode::Checkcast => linked(Op::CheckCast, resolve::class(thread, accessor, index)?),
        Opcode::Instanceof => linked(Op::InstanceOf, resolve::class(thread, accessor, index)?),
        Opcode::Anewarray => {
            let component = resolve::class(thread, accessor, index)?;
            linked(Op::NewArray, array_class(thread, component)?)
        }
        _ => link_field(thread, body.source, opcode, index)?,
    })
}

fn link_field(thread: &mut Thread, method: MethodId, opcode: Opcode, index: CpIndex) -> JResult<Linked> {
    let field = resolve::field(thread, method.class, index)?;
    let is_static = matches!(opcode, Opcode::Getstatic | Opcode::Putstatic);
    let sort = if is_static { "static" } else { "non-static" };
    if field.is_static() != is_static {
        return Err(thread.throw(&errors::INCOMPATIBLE_CLASS_CHANGE, format!("Expected {sort} field {field}")));
    }
    if matches!(opcode, Opcode::Putfield | Opcode::Putstatic) && field.flags.contains(AccessFlags::FINAL) {
        let (update, initializer) = (
            format!("Update to {sort} final field {field} attempted from"),
            if is_static { "<clinit>" } else { "<init>" },
        );
        if field.class != method.class.identity() && !crate::runtime::access::is_privileged(method.class) {
            let message = format!("{update} a different class ({}) than the field's declaring class", method.class);
            return Err(thread.throw(&errors::ILLEGAL_ACCESS, message));
        }
        if method.class.major_version >= 53 && !method.name.is(initializer) {
            let message =
                format!("{update} a different method ({}) than the initializer method {initializer} ", method.name);
            return Err(thread.throw(&errors::ILLEGAL_ACCESS, message));
        }
    }
    let op = match (opcode, field.basic_type) {
        (Opcode::Getstatic, _) => Op::GetStaticAny,
        (Opcode::Putstatic, _) => Op::PutStaticAny,
        (Opcode::Getfield, BasicType::Boolean | BasicType::Byte) => Op::GetByte,
        (Opcode::Getfield, BasicType::Char) => Op::GetChar,
        (Opcode::Getfield, BasicType::Short) => Op::GetShort,
        (Opcode::Getfield, BasicType::Long | BasicType::Double) => Op::Get64,
        (Opcode::Getfield, _) => Op::Get32,
        _ if field.is_volatile() => Op::PutAny,
        (_, BasicType::Boolean) => Op::PutAny,
        (_, BasicType::Byte) => Op::Put8,
        (_, BasicType::Char | BasicType::Short) => Op::Put16,
        (_, BasicType::Long | BasicType::Double) => Op::Put64,
        (_, BasicType::Reference) => Op::PutObject,
        _ => Op::Put32,
    };
    let c = if op == Op::PutAny { index.0.into() } else { field.offset };
    Ok(Linked { op, c, data: u64::from(field.class.mirror_root().bits()) << 32 | u64::from(field.bits()) })
}

/// The operation for a static field whose class is initialised.
pub(super) fn quick_static_op(op: Op, field: FieldId) -> Op {
    match (op, field.basic_type.size()) {
        (Op::GetStaticAny, 4) => Op::GetStatic32,
        (Op::GetStaticAny, 8) => Op::GetStatic64,
        _ if field.is_volatile() => op,
        _ if field.basic_type == BasicType::Reference => Op::PutStaticObject,
        (_, 4) => Op::PutStatic32,
        (_, 8) => Op::PutStatic64,
        _ => op,
    }
}

fn link_call(thread: &mut Thread, accessor: ClassId, kind: RefKind, index: CpIndex) -> JResult<Linked> {
    let resolved = resolve::method(thread, accessor, index)?;
    let named = accessor.pool().member_ref(index).and_then(|member| resolve::class_if_resolved(accessor, member.class));
    let method = resolve::for_call(thread, Some(accessor), kind, named.unwrap_or(resolved.class), resolved)?;
    let op = match method.polymorphic().map(Polymorphic::op) {
        Some(Some(Op::CallNative)) => Op::InvokeStaticAny,
        Some(Some(op)) => op,
        Some(None) => {
            let adapter = invoke::link_method(thread, accessor, method)?;
            return link_adapter(thread, accessor, adapter);
        }
        None if method.is_static() => Op::InvokeStaticAny,
        None if method.class.superclass.is_none() && method.is_constructor() => Op::InvokeEmpty,
        None if kind == RefKind::InvokeSpecial || method.is_statically_bound() => Op::InvokeDirect,
        None if method.vtable_index == Method::NOT_VIRTUAL => Op::InvokeInterface,
        None => Op::InvokeVirtual,
    };
    Ok(linked(op, method))
}

fn link_adapter(thread: &mut Thread, accessor: ClassId, adapter: Adapter) -> JResult<Linked> {
    adapter.method.class.initialize(thread)?;
    accessor.owner.depend_on(adapter.method.class.owner);
    let appendix = accessor.owner.keep(adapter.appendix);
    Ok(Linked {
        op: Op::InvokeAdapter,
        c: 0,
        data: u64::from(appendix.bits()) << 32 | u64::from(adapter.method.bits()),
    })
}

/// What the data word of a linked instruction holds.
impl Instruction {
    fn low<T>(&self) -> Id<T> {
        assert!(!self.op().is_unlinked() && self.data as u32 != 0);
        // SAFETY: `link` stored a handle there; the table of operations says which type each one has.
        unsafe { Id::from_bits_unchecked(self.data as u32) }
    }

    pub fn class(&self) -> ClassId {
        self.low()
    }

    pub fn method(&self) -> MethodId {
        self.low()
    }

    pub fn static_field(&self) -> FieldId {
        self.low()
    }

    pub fn object(&self) -> Root {
        self.low()
    }

    pub fn appendix(&self) -> Root {
        Self { data: self.data >> 32, ..*self }.low()
    }

    /// The field of a linked `getfield` or `putfield`.
    pub fn instance_field(&self, body: BodyId) -> FieldId {
        let index = match body.bytecode_at(self.pc).map(|bytecode| bytecode.operand) {
            Some(Operand::Pool(index)) => Some(index),
            _ => None,
        };
        index.and_then(|index| resolve::field_if_resolved(body.source.class, index)).expect("the field is resolved")
    }
}
