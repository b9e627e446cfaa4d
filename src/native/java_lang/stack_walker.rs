//! `StackWalker`. A walk's place in the stack lives in the Rust frame that calls the library back; the library knows it
//! as an anchor, and uses that only on the same thread and before the call returns.

use crate::jdk::callers::is_go_between;
use crate::jdk::known::{self, errors};
use crate::jdk::{traces, walking};
use crate::native::{natives, yes};
use crate::runtime::frames::{JavaFrame, java_frames};
use crate::runtime::{Hints, JResult, Obj, Thread, Value};

/// Bits of a walk's mode.
const FOR_CALLER_CLASS: i64 = 0x4;
const SHOW_HIDDEN: i64 = 0x20;

type Walk<'a> = &'a mut dyn Iterator<Item = JavaFrame>;

natives! {
    "java/lang/StackStreamFactory" {
        "checkStackWalkModes" "()Z" => yes;
    }
    "java/lang/StackStreamFactory$AbstractStackWalker" {
        "callStackWalk" "(JIII[Ljava/lang/Object;)Ljava/lang/Object;" => begin;
        "fetchStackFrames" "(JJII[Ljava/lang/Object;)I" => fetch;
    }
    "java/lang/StackTraceElement" {
        "initStackTraceElement" "(Ljava/lang/StackTraceElement;Ljava/lang/StackFrameInfo;)V" => describe;
    }
}

fn begin(thread: &mut Thread, this: Obj, mode: i64, skip: i32, count: i32, start: i32, buffer: Obj) -> JResult<Value> {
    let own = [walking::WALKER.load(thread)?, walking::TRAVERSAL.load(thread)?];
    let frames = java_frames(thread).skip_while(|frame| own.iter().any(|&own| frame.method().class.is_subtype_of(own)));
    let shows_hidden = mode & (SHOW_HIDDEN | FOR_CALLER_CLASS) == SHOW_HIDDEN;
    let mut frames = frames.skip(skip as usize).filter(|frame| shows_hidden || !frame.method().is_hidden()).peekable();
    let caller = frames.peek().map(|frame| frame.method()).filter(|_| mode & FOR_CALLER_CLASS != 0);
    if let Some(method) = caller.filter(|&it| it.hints().contains(Hints::CALLER_SENSITIVE) && !is_go_between(it)) {
        let message =
            format!("StackWalker::getCallerClass called from @CallerSensitive '{}' method", method.signature());
        return Err(thread.throw(&errors::UNSUPPORTED_OPERATION, message));
    }
    let mut walk: Walk = &mut frames;
    let end = fill(thread, walk, count, start, buffer)?;
    let anchor = &raw mut walk as i64;
    walking::CONSUME.call(thread, &[this.into(), anchor.into(), skip.into(), count.into(), start.into(), end.into()])
}

fn fetch(thread: &mut Thread, _: Obj, _mode: i64, anchor: i64, count: i32, start: i32, buffer: Obj) -> JResult<i32> {
    // SAFETY: the anchor is a local of `begin`, which is further down this thread's stack.
    fill(thread, unsafe { &mut **(anchor as *mut Walk) }, count, start, buffer)
}

/// Stores up to `count` frames, as classes or in the buffer's frame objects, and returns the index after the last.
fn fill(thread: &mut Thread, walk: Walk, count: i32, start: i32, buffer: Obj) -> JResult<i32> {
    let holds_classes = buffer.class().component == Some(known::CLASS.load(thread)?);
    let mut end = start;
    for (index, frame) in (start as usize..buffer.length()).zip(walk.take(count as usize)) {
        match buffer.element(thread, index).filter(|_| !holds_classes) {
            Some(info) => walking::record(thread, info, frame),
            None => buffer.set_element(index, frame.method().class),
        }
        end += 1;
    }
    Ok(end)
}

fn describe(thread: &mut Thread, element: Obj, info: Obj) -> JResult<()> {
    walking::recorded(thread, info).map_or(Ok(()), |(method, bci)| traces::describe(thread, element, method, bci))
}
