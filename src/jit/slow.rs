//! What compiled code calls the runtime for.

use smallvec::SmallVec;

use super::deoptimize::deoptimize;
use super::dependencies::stress_deoptimization;
use super::ir::{Kind, Reason};
use super::sites::{Action, CompiledFrame, Location, Scope};
use super::{NativeFrame, policy};
use crate::classfile::BasicType;
use crate::heap::Ref;
use crate::interpreter::instruction::Op;
use crate::interpreter::{self, Event};
use crate::runtime::arena::Id;
use crate::runtime::{ClassId, JResult, MethodId, Thread, Value};

/// How the `Slow` stub was reached.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub enum Arrival {
    Called,
    /// By a return to code that has been invalidated.
    Invalidated,
}

/// The event with which the interpreter takes the frame over; `Event::Call` means that compiled code goes on.
#[repr(C)]
pub struct Departure {
    value: u64,
    event: Event,
}

const _: () = assert!(Event::Call as u64 == 0);

/// # Safety
/// Only the `Native` stub calls this, with the arguments in the thread.
pub unsafe extern "C" fn call_native(thread: &mut Thread, method: MethodId) -> u64 {
    let body = method.body.get().expect("compiled code was made from the body");
    stress_deoptimization(thread);
    let arguments = thread.arguments.as_ptr();
    // SAFETY: the arguments are all read before anything else runs.
    interpreter::slow::call_native(thread, body, |index| unsafe { arguments.add(index).read() }).unwrap_or(0)
}

/// # Safety
/// Only the `Slow` stub calls this, with its frame as the thread's last.
pub unsafe extern "C" fn run_site(thread: &mut Thread, arrival: Arrival) -> Departure {
    // SAFETY: by the caller's contract.
    let stub = unsafe { NativeFrame::at(thread.last_frame).unwrap_unchecked() };
    let frame = CompiledFrame::caller_of(stub);
    let event = match (arrival, frame.site().action()) {
        (_, Action::Rethrow) => {
            policy::note_trap(frame.code, frame.site().scope(), Reason::Unreached);
            Event::Threw
        }
        (_, Action::Deoptimize(reason)) => {
            policy::note_trap(frame.code, frame.site().scope(), reason);
            thread.check_exception().map_or(Event::Threw, |()| Event::Resume)
        }
        (Arrival::Invalidated, _) if thread.check_exception().is_err() => Event::Threw,
        (Arrival::Invalidated, Action::Call | Action::Lock | Action::NewSlowly) => Event::Returned,
        (Arrival::Invalidated, _) => Event::Resume,
        // Only the interpreter can suspend a virtual thread.
        (Arrival::Called, Action::Lock) if thread.unmounts_for_monitors() => {
            let object = frame.site().operands().next().map(|object| Ref::from_bits(frame.get(object) as u32));
            // SAFETY: the code has checked the object for null.
            if object.is_some_and(|object| unsafe { thread.try_lock(object) }) {
                return Departure { value: 0, event: Event::Call };
            }
            Event::Resume
        }
        (Arrival::Called, Action::Poll) if policy::is_outdone(frame.code, frame.site().scope()) => Event::Resume,
        (Arrival::Called, action) => match thread.scope(|thread| perform(thread, frame, action)) {
            Ok(()) => return Departure { value: 0, event: Event::Call },
            Err(_) => Event::Threw,
        },
    };
    let result = match frame.site().action() {
        Action::NewSlowly => frame.site().operands().next(),
        _ => None,
    };
    let Scope { body, pc, .. } = frame.site().scope();
    let is_object = event == Event::Returned && body.origin(pc).result == Kind::Object;
    let result_type = if is_object { BasicType::Reference } else { BasicType::Long };
    thread.scope(|thread| {
        let result = Value::from_bits(thread, result_type, frame.get(result.unwrap_or(RESULT)));
        let event = deoptimize(thread, frame).map_or(Event::Threw, |()| event);
        Departure { value: result.bits(), event }
    })
}

/// Where a call leaves its result.
const RESULT: Location = Location::Register(0);

fn perform(thread: &mut Thread, frame: CompiledFrame, action: Action) -> JResult<()> {
    stress_deoptimization(thread);
    let operands: SmallVec<[Location; 4]> = frame.site().operands().collect();
    // SAFETY: each action's operands are as its documentation says.
    let class = |index: usize| -> ClassId { unsafe { Id::from_bits_unchecked(frame.get(operands[index]) as u32) } };
    let lengths =
        |from: usize| operands[from..].iter().map(|&length| frame.get(length) as i32).collect::<SmallVec<[_; 4]>>();
    let created = match action {
        Action::Poll => {
            thread.poll();
            thread.serve_requests(frame.site().scope().body, frame.site().scope().pc)?;
            return if frame.site().scope().pc == interpreter::Pc::ENTRY { thread.check_stack() } else { Ok(()) };
        }
        Action::Initialize => return class(0).initialize(thread),
        Action::Lock => {
            let object = thread.non_null(thread.handle(Ref::from_bits(frame.get(operands[0]) as u32)))?;
            thread.lock(object);
            return Ok(());
        }
        Action::New => thread.allocate(class(1))?,
        Action::NewArray => thread.new_multi_array(class(1), &lengths(2))?,
        Action::NewSlowly => {
            let Scope { body, pc, .. } = frame.site().scope();
            match body.instruction(pc) {
                array if array.op() == Op::NewMultiArray => thread.new_multi_array(array.class(), &lengths(1))?,
                instance => thread.new_instance(instance.class())?,
            }
        }
        Action::Call | Action::Rethrow | Action::Deoptimize(_) => unreachable!("{action:?} is not performed"),
    };
    frame.set(operands[0], Value::from(created).bits());
    Ok(())
}
