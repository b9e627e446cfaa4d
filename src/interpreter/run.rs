//! The interpreter's outer loop, between the trampoline and the inner loop.
//!
//! The interpreter never calls compiled code: it returns to the trampoline, which makes the call and comes back with
//! an [`Event`]. All its state is in Java frames, so no Rust frame lies between a caller and its callee.

use std::sync::atomic::Ordering;

use super::execute::{Stop, execute, stays_cool};
use super::frame::STARTS_RUN;
use super::{Frame, Pc, Register, slow};
use crate::heap::Ref;
use crate::jit::{self, CALL_HEAT, CompiledId};
use crate::runtime::arena::Id;
use crate::runtime::object::class_of;
use crate::runtime::select::select;
use crate::runtime::{Hints, JResult, MethodId, Thread, Thrown, resolve, vm};

/// Why the trampoline calls the interpreter.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u64)]
pub enum Event {
    /// The value is a method to call, with the thread's arguments.
    Call,
    /// As `Call`, but the receiver selects the method.
    Select,
    /// The newest frame's instruction is complete, and the value is its result.
    Returned,
    /// The newest frame's instruction has thrown.
    Threw,
    /// The newest frame is to go on at its instruction.
    Resume,
}

/// What the trampoline is to do.
#[derive(Clone, Copy)]
#[repr(u64)]
pub enum Next {
    /// Return the value.
    Return,
    /// Return with the thread's exception.
    Throw,
    /// Call the code at the value, with the thread's arguments.
    Call,
    /// Jump there instead, as the trampoline has no interpreted frames.
    Jump,
}

#[repr(C)]
pub struct Exit {
    value: u64,
    next: Next,
}

impl Exit {
    fn to(next: Next, code: CompiledId) -> Self {
        Self { value: code.start.into(), next }
    }

    const THROW: Self = Self { value: 0, next: Next::Throw };
}

/// Interprets until the run of frames ends or calls compiled code.
///
/// # Safety
/// Only the trampoline calls this, with the thread as the event describes it.
pub unsafe extern "C" fn interpret(thread: &mut Thread, event: Event, value: u64) -> Exit {
    let mut outcome = match event {
        // SAFETY: for these events the value is a method.
        Event::Call | Event::Select => match enter(thread, unsafe { Id::from_bits_unchecked(value as u32) }, event) {
            Ok(None) => entered(thread),
            Ok(Some(compiled)) => return Exit::to(Next::Jump, compiled),
            Err(_) => return Exit::THROW,
        },
        Event::Returned => {
            thread.top_frame.complete(value);
            Ok(None)
        }
        Event::Threw => thread.check_exception().map(|()| None),
        Event::Resume => Ok(None),
    };
    loop {
        match outcome.map_err(|thrown| unwind(thread, thrown)) {
            Ok(Some(exit)) => return exit,
            Err(Err(_)) => return Exit::THROW,
            Ok(None) | Err(Ok(())) => {}
        }
        // SAFETY: each step above leaves the newest frame ready to run.
        outcome = match unsafe { execute(thread) } {
            Stop::Return(value) => return Exit { value, next: Next::Return },
            Stop::Call(compiled) => return Exit::to(Next::Call, compiled),
            Stop::Checkpoint => checkpoint(thread),
            Stop::Translate(method) => method.translated(thread).map(|_| None),
            Stop::Slow => thread.scope(|thread| slow::step(thread, thread.top_frame)).map(|()| suspended(thread)),
        };
    }
}

/// The way out of a continuation, if the instruction has just copied that away.
#[inline]
fn suspended(thread: &mut Thread) -> Option<Exit> {
    thread.is_suspending().then(|| {
        thread.leave_frozen_frames();
        Exit { value: 0, next: Next::Return }
    })
}

/// Pushes the first frame of a run, unless the method turns out to have compiled code.
fn enter(thread: &mut Thread, mut method: MethodId, event: Event) -> JResult<Option<CompiledId>> {
    if event == Event::Select {
        // SAFETY: the caller has checked the receiver for null.
        method = select(thread, unsafe { class_of(Ref::from_bits(thread.arguments[0] as u32)) }, method)?;
    }
    let body = method.translated(thread)?;
    if let Some(compiled) = body.compilation.code.get() {
        return Ok(Some(compiled));
    }
    thread.check_stack()?;
    thread.top_frame = thread.top_frame.push(body, STARTS_RUN);
    for (index, &argument) in thread.arguments[..body.argument_types.len()].iter().enumerate() {
        thread.top_frame.set(Register(index as u16), argument);
    }
    Ok(None)
}

fn entered(thread: &mut Thread) -> JResult<Option<Exit>> {
    let frame = thread.top_frame;
    let may_go_on =
        stays_cool(frame.body(), CALL_HEAT) && frame.address() <= thread.frame_limit.load(Ordering::Relaxed);
    if may_go_on { Ok(None) } else { checkpoint(thread) }
}

/// Polls, checks the stack, and moves a hot frame into compiled code if there is some for where it stands.
#[cold]
fn checkpoint(thread: &mut Thread) -> JResult<Option<Exit>> {
    let frame = thread.top_frame;
    let (body, pc) = (frame.body(), frame.pc());
    thread.poll();
    if pc == Pc::ENTRY {
        thread.check_stack()?;
    }
    thread.serve_requests(body, pc)?;
    if body.method.hints().contains(Hints::SUSPENDS) {
        body.heat.store(i32::MAX, Ordering::Relaxed);
    }
    if pc == Pc::ENTRY && vm().options.builds_image {
        thread.scope(|thread| crate::jdk::image::inputs::observe(thread, body.method));
    }
    if body.heat.load(Ordering::Relaxed) >= 0 {
        return Ok(None);
    }
    Ok(jit::code_for_hot_frame(thread, body, pc).map(|compiled| {
        // Code for a loop reads the registers of the popped frame before anything can overwrite them.
        thread.arguments[0] = frame.address() as u64;
        if compiled.entry_pc.is_none() {
            (0..body.argument_types.len())
                .for_each(|index| thread.arguments[index] = frame.get(Register(index as u16)));
        }
        thread.top_frame = frame.caller();
        Exit::to(if frame.starts_run() { Next::Jump } else { Next::Call }, compiled)
    }))
}

/// Finds a handler in the current run of frames, or pops them all.
#[cold]
fn unwind(thread: &mut Thread, mut thrown: Thrown) -> JResult<()> {
    loop {
        let frame = thread.top_frame;
        match thread.scope(|thread| catch(thread, frame, thrown)) {
            Ok(()) => return Ok(()),
            Err(uncaught) => thrown = uncaught,
        }
        thread.top_frame = frame.caller();
        if frame.starts_run() {
            return Err(thrown);
        }
    }
}

fn catch(thread: &mut Thread, frame: Frame, thrown: Thrown) -> JResult<()> {
    let (body, mut exception) = (frame.body(), thread.take_exception(thrown));
    // A stack overflow at the entry comes before the first instruction, whose handlers have no claim to it.
    let handlers = body.may_throw_at(frame.pc()).then(|| body.handlers_at(frame.pc()));
    for handler in handlers.into_iter().flatten() {
        body.compilation.note_exception();
        match handler.catch_type.map(|index| resolve::class(thread, body.source.class, index)).transpose() {
            Ok(class) if class.is_none_or(|class| exception.is_instance_of(class)) => {
                frame.set(body.first_temporary, exception.raw().bits().into());
                frame.jump(handler.target);
                thread.poll();
                return Ok(());
            }
            Ok(_) => {}
            Err(failure) => exception = thread.take_exception(failure),
        }
    }
    Err(thread.raise(exception))
}
