//! Throwing and inspecting exceptions.

use std::ffi::CStr;
use std::io::{self, Write};

use super::entry::Status;
use crate::jdk::{jni, threads};
use crate::runtime::{ClassId, JResult, Obj, Thread, fatal, strings};

pub(super) fn throw(thread: &mut Thread, exception: Obj) -> Status {
    let _pending = thread.raise(exception);
    Status
}

pub(super) fn throw_new(thread: &mut Thread, class: ClassId, message: Option<&CStr>) -> JResult<Status> {
    let exception = match message {
        Some(message) => {
            let message = strings::from_modified_utf8(thread, message.to_bytes())?;
            thread.construct(class, "(Ljava/lang/String;)V", &[message.into()])?
        }
        None => thread.construct(class, "()V", &[])?,
    };
    Ok(throw(thread, exception))
}

pub(super) fn occurred(thread: &mut Thread) -> Option<Obj> {
    // SAFETY: the field is a root, and the handle is used only until it has been copied into a local reference.
    unsafe { Obj::from_cell(&raw mut thread.exception) }
}

pub(super) fn clear(thread: &mut Thread) {
    if let Err(thrown) = thread.check_exception() {
        thread.discard(thrown);
    }
}

pub(super) fn describe(thread: &mut Thread) {
    let Err(thrown) = thread.check_exception() else { return };
    thread.scope(|thread| {
        let exception = thread.take_exception(thrown);
        let name = thread.java_thread().map(|own| threads::name(thread, own)).unwrap_or_default();
        _ = write!(io::stderr(), "Exception in thread \"{name}\" ");
        let _ = jni::PRINT_STACK_TRACE.call(thread, &[exception.into()]);
    });
    clear(thread);
}

pub(super) fn fatal_error(_: &mut Thread, message: &CStr) {
    fatal(format_args!("in a native method: {}", message.to_string_lossy()))
}
