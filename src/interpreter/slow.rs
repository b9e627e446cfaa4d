//! The uncommon cases of instructions: linking, initialising, allocating, blocking, and the exceptions they throw.

use smallvec::SmallVec;

use super::instruction::{Instruction, Op};
use super::{BodyId, Frame, Register, link};
use crate::heap::Ref;
use crate::jdk::known::errors;
use crate::native;
use crate::runtime::select::select;
use crate::runtime::{ClassId, JResult, Obj, Thread, Thrown, Value, access, polymorphic};

/// Completes the frame's instruction, or removes what kept the inner loop from running it, or throws.
pub(super) fn step(thread: &mut Thread, frame: Frame) -> JResult<()> {
    let (body, instruction) = (frame.body(), frame.instruction());
    let object = |thread: &mut Thread, register| thread.non_null(frame.object(thread, register));
    let int = |register: Register| frame.get(register) as i32;
    let quicken = |class: ClassId, op| {
        if class.is_initialized() {
            link::rewrite(body, &instruction, op, instruction.word.c());
        }
    };
    match instruction.op() {
        op if op.is_unlinked()
            && let Some(for_null) = link::for_null_alone(frame, &instruction) =>
        {
            link::rewrite(body, &instruction, for_null, 0)
        }
        op if op.is_unlinked() || matches!(op, Op::CheckCastNull | Op::InstanceOfNull) => {
            link::link(thread, body, &instruction)?
        }
        Op::IDiv | Op::IRem | Op::LDiv | Op::LRem => return Err(thread.throw(&errors::ARITHMETIC, "/ by zero")),
        Op::Throw => return object(thread, instruction.a()).and_then(|exception| Err(thread.raise(exception))),
        Op::LoadByte | Op::LoadChar | Op::LoadShort | Op::Load32 | Op::Load64 => {
            return Err(bad_element(thread, frame, &instruction));
        }
        Op::StoreByte | Op::Store16 | Op::Store32 | Op::Store64 | Op::StoreObject => {
            return Err(bad_element(thread, frame, &instruction));
        }
        op @ (Op::GetStaticAny | Op::PutStaticAny) => {
            let field = instruction.static_field();
            field.class.initialize(thread)?;
            quicken(field.class, link::quick_static_op(op, field));
        }
        Op::InvokeStaticAny => {
            instruction.method().class.initialize(thread)?;
            quicken(instruction.method().class, Op::InvokeStatic);
        }
        Op::New | Op::NewAny => {
            let class = instruction.class();
            let created = thread.new_instance(class)?;
            quicken(class, if class.has_finalizer { Op::NewAny } else { Op::New });
            frame.complete(Value::from(created).bits());
        }
        Op::NewArray => {
            frame.complete(Value::from(thread.new_array(instruction.class(), int(instruction.b()))?).bits())
        }
        Op::NewMultiArray => {
            let lengths: Vec<i32> = instruction.arguments().map(int).collect();
            frame.complete(Value::from(thread.new_multi_array(instruction.class(), &lengths)?).bits());
        }
        Op::CheckCast => {
            if let Some(object) =
                frame.object(thread, instruction.a()).filter(|o| !o.is_instance_of(instruction.class()))
            {
                return Err(bad_cast(thread, object.class(), instruction.class()));
            }
        }
        Op::MonitorEnter => {
            let object = object(thread, instruction.b())?;
            thread.lock_or_suspend(object);
            frame.complete(0);
        }
        Op::MonitorExit => {
            let object = object(thread, instruction.a())?;
            thread.unlock(object)?;
            frame.complete(0);
        }
        Op::CallNative => frame.complete(call_native(thread, body, |index| frame.get(Register(index as u16)))?),
        Op::InvokeDirect
        | Op::InvokeVirtual
        | Op::InvokeInterface
        | Op::InvokeBasic
        | Op::LinkToSpecial
        | Op::LinkToVirtual => {
            let receiver = object(thread, instruction.arguments().next().unwrap_or(Register(0)))?;
            prepare_call(thread, frame, &instruction, receiver)?;
        }
        Op::ArrayLength | Op::GetByte | Op::GetChar | Op::GetShort | Op::Get32 | Op::Get64 => {
            _ = object(thread, instruction.b())?
        }
        Op::Put8 | Op::Put16 | Op::Put32 | Op::Put64 | Op::PutObject | Op::PutAny => {
            _ = object(thread, instruction.b())?
        }
        // Another thread has rewritten the instruction since the inner loop read it.
        _ => {}
    }
    Ok(())
}

fn prepare_call(thread: &mut Thread, frame: Frame, instruction: &Instruction, receiver: Obj) -> JResult<()> {
    let resolved = match instruction.op() {
        Op::InvokeInterface => Some(instruction.method()),
        Op::LinkToVirtual => instruction.arguments().last().and_then(|member| {
            // SAFETY: the last argument of a `linkTo` method is a `MemberName`.
            unsafe { polymorphic::member_target(Ref::from_bits(frame.get(member) as u32)) }
        }),
        _ => None,
    };
    resolved.map_or(Ok(()), |resolved| select(thread, receiver.class(), resolved).map(drop))
}

fn bad_element(thread: &mut Thread, frame: Frame, instruction: &Instruction) -> Thrown {
    let Some(array) = frame.object(thread, instruction.b()) else { return thread.throw_null_pointer() };
    let index = frame.get(instruction.c()) as i32;
    if index as u32 as usize >= array.length() {
        return thread.throw(&errors::ARRAY_INDEX, errors::index_message(index, array.length()));
    }
    match frame.object(thread, instruction.a()) {
        Some(value) => thread.throw(&errors::ARRAY_STORE, value.class()),
        None => unreachable!("null can be stored in any array"),
    }
}

fn bad_cast(thread: &mut Thread, found: ClassId, wanted: ClassId) -> Thrown {
    let places = access::describe_places(thread, found, wanted);
    thread.throw(&errors::CLASS_CAST, errors::cast_message(found, wanted, &places))
}

/// Runs the code of a native method, whose frame is the newest, on arguments as registers hold them.
#[inline]
pub fn call_native(thread: &mut Thread, body: BodyId, argument: impl Fn(usize) -> u64) -> JResult<u64> {
    thread.scope(|thread| {
        let types = body.argument_types.iter().enumerate();
        let arguments: SmallVec<[Value; 8]> =
            types.map(|(index, &basic_type)| Value::from_bits(thread, basic_type, argument(index))).collect();
        native::invoke(thread, body.method, &arguments).map(Value::bits)
    })
}
