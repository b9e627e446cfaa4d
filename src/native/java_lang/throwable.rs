//! `Throwable` and `StackTraceElement`.

use crate::jdk::known::errors;
use crate::jdk::traces;
use crate::native::natives;
use crate::runtime::{JResult, Obj, Thread, null_pointer, strings, vm};

natives! {
    "java/lang/Throwable" {
        "fillInStackTrace" "(I)Ljava/lang/Throwable;" => fill_in;
        "getStackTraceDepth" "()I" => depth;
        "getStackTraceElement" "(I)Ljava/lang/StackTraceElement;" => element;
    }
    "java/lang/StackTraceElement" {
        "initStackTraceElements"
            "([Ljava/lang/StackTraceElement;Ljava/lang/Throwable;)V|([Ljava/lang/StackTraceElement;Ljava/lang/Object;I)V"
            => describe_all;
    }
    "java/lang/NullPointerException" {
        "getExtendedNPEMessage" "()Ljava/lang/String;" => null_pointer_message;
    }
}

/// An exception for whose trace there is no room goes without one.
fn fill_in(thread: &mut Thread, this: Obj) -> Obj {
    traces::capture(thread, this).unwrap_or_else(|thrown| thread.discard(thrown));
    this
}

fn depth(thread: &mut Thread, this: Obj) -> i32 {
    traces::backtrace(thread, this).map_or(0, |backtrace| backtrace.length() as i32)
}

fn element(thread: &mut Thread, this: Obj, index: i32) -> JResult<Obj> {
    match traces::backtrace(thread, this).and_then(|backtrace| traces::frame_at(thread, backtrace, index as usize)) {
        Some(frame) => traces::new_element(thread, frame),
        None => Err(thread.throw_without_message(&errors::INDEX_OUT_OF_BOUNDS)),
    }
}

fn describe_all(thread: &mut Thread, elements: Obj, holder: Obj) -> JResult<()> {
    let Some(backtrace) = traces::backtrace(thread, holder) else { return Ok(()) };
    (0..elements.length()).try_for_each(|index| {
        thread.scope(|thread| match elements.element(thread, index).zip(traces::frame_at(thread, backtrace, index)) {
            Some((element, frame)) => traces::describe(thread, element, frame.body.source, frame.bci()),
            None => Ok(()),
        })
    })
}

fn null_pointer_message(thread: &mut Thread, this: Obj) -> JResult<Option<Obj>> {
    let origin = traces::origin(thread, this).filter(|_| vm().options.flags.explains_null);
    let message = origin.and_then(|frame| null_pointer::message(frame.body.source, frame.bci()));
    message.map(|message| strings::from_str(thread, &message)).transpose()
}
