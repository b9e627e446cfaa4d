//! `StackWalker`. A walk's place in the stack lives in the Rust frame that calls the library back; the library knows it
//! as an anchor, and uses that only on the same thread and before the call returns.

use crate::jdk::callers::is_go_between;
use crate::jdk::known::errors;
use crate::jdk::{traces, walking};
use crate::native::{natives, yes};
use crate::runtime::frames::{JavaFrame, java_frames};
use crate::runtime::{Hints, JResult, Obj, Thread, Value};

/// Bits of a walk's mode.
const FOR_CALLER_CLASS: i32 = 0x4;
const SHOW_HIDDEN: i32 = 0x20;

type Walk<'a> = &'a mut dyn Iterator<Item = JavaFrame>;

natives! {
    "java/lang/StackStreamFactory" {
        "checkStackWalkModes" "()Z" => yes;
    }
    "java/lang/StackStreamFactory$AbstractStackWalker" {
        "callStackWalk"
            "(JIII[Ljava/lang/Object;)Ljava/lang/Object;|\
             (JILjdk/internal/vm/ContinuationScope;Ljdk/internal/vm/Continuation;II[Ljava/lang/Object;)Ljava/lang/Object;|\
             (IILjdk/internal/vm/ContinuationScope;Ljdk/internal/vm/Continuation;II[Ljava/lang/Object;)Ljava/lang/Object;"
            => begin;
        "fetchStackFrames" "(JJII[Ljava/lang/Object;)I|(IJII[Ljava/lang/Object;)I|(IJIII[Ljava/lang/Object;)I" => fetch;
    }
    "java/lang/StackFrameInfo" {
        "expandStackFrameInfo" "()V" => walking::expand;
    }
    "java/lang/StackTraceElement" {
        "initStackTraceElement" "(Ljava/lang/StackTraceElement;Ljava/lang/StackFrameInfo;)V" => describe;
    }
}

/// The part of a buffer that is to be filled, as the last three arguments of both natives give it.
struct Batch {
    size: i32,
    start: i32,
    buffer: Obj,
}

impl Batch {
    fn of(thread: &mut Thread, arguments: &[Value]) -> JResult<Batch> {
        let [size, start, buffer] = *arguments.last_chunk().expect("the descriptors end alike");
        Ok(Batch { size: size.int(), start: start.int(), buffer: thread.non_null(buffer.object())? })
    }

    /// Stores the walk's next frames, and says how many there were.
    fn fill(&self, thread: &mut Thread, walk: Walk) -> JResult<i32> {
        let end = if walking::counts_frames() { self.size } else { self.start + self.size };
        let mut places = (self.start as usize..self.buffer.length().min(end as usize)).zip(walk);
        places
            .try_fold(0, |count, (index, frame)| walking::store(thread, self.buffer, index, frame).map(|()| count + 1))
    }
}

fn begin(thread: &mut Thread, arguments: &[Value]) -> JResult<Value> {
    let (this, mode, skip, batch) =
        (arguments[0], arguments[1].int(), arguments[2].int(), Batch::of(thread, arguments)?);
    let own = [walking::WALKER.load(thread)?, walking::TRAVERSAL.load(thread)?];
    // From JDK 21 a continuation to walk may come before the batch.
    let frames: Walk = match arguments[4].object() {
        Some(continuation) => &mut thread.suspended_frames(continuation).into_iter(),
        None => &mut java_frames(thread),
    };
    let frames = frames.skip_while(|frame| own.iter().any(|&own| frame.method().class.is_subtype_of(own)));
    let shows_hidden = mode & (SHOW_HIDDEN | FOR_CALLER_CLASS) == SHOW_HIDDEN;
    let mut frames = frames.skip(skip as usize).filter(|frame| shows_hidden || !frame.method().is_hidden()).peekable();
    let caller = frames.peek().map(|frame| frame.method()).filter(|_| mode & FOR_CALLER_CLASS != 0);
    if let Some(method) = caller.filter(|&it| it.hints().contains(Hints::CALLER_SENSITIVE) && !is_go_between(it)) {
        let message =
            format!("StackWalker::getCallerClass called from @CallerSensitive '{}' method", method.signature());
        return Err(thread.throw(&errors::UNSUPPORTED_OPERATION, message));
    }
    let mut walk: Walk = &mut frames;
    let count = batch.fill(thread, walk)?;
    let (anchor, size) = (&raw mut walk as i64, if walking::counts_frames() { count } else { batch.size });
    let [skip, size, start, end] = [skip, size, batch.start, batch.start + count].map(Value::from);
    walking::CONSUME.call(thread, &[this, anchor.into(), skip, size, start, end])
}

fn fetch(thread: &mut Thread, arguments: &[Value]) -> JResult<Value> {
    let (anchor, batch) = (arguments[2].bits(), Batch::of(thread, arguments)?);
    // SAFETY: the anchor is a local of `begin`, which is further down this thread's stack.
    let count = batch.fill(thread, unsafe { &mut **(anchor as *mut Walk) })?;
    Ok(if walking::counts_frames() { count } else { batch.start + count }.into())
}

fn describe(thread: &mut Thread, element: Obj, info: Obj) -> JResult<()> {
    walking::recorded(thread, info)
        .map_or(Ok(()), |(method, bci)| traces::describe(thread, element, method.latest(), bci))
}
