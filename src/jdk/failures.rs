//! Why a class could not be initialised, which later attempts give as the cause of their `NoClassDefFoundError`.

use super::known::{CLASS, errors, known_fields};
use super::{threads, traces};
use crate::runtime::{ClassId, JResult, Obj, Thread, Thrown, strings, vm};

known_fields! {
    FAILURE: Obj = CLASS."vmFailure";
}

/// Notes the pending exception, unless there is no room to. The note holds its text and trace, but not its data.
pub fn record(thread: &mut Thread, class: ClassId, thrown: Thrown) -> Thrown {
    if vm().jdk.release < 17 {
        return thrown;
    }
    let exception = thread.take_exception(thrown);
    match new_note(thread, exception) {
        Ok(note) => FAILURE.set(class.mirror(), Some(note)),
        Err(thrown) => thread.discard(thrown),
    }
    thread.raise(exception)
}

fn new_note(thread: &mut Thread, exception: Obj) -> JResult<Obj> {
    let name = thread.java_thread().map(|own| threads::name(thread, own)).unwrap_or_default();
    let message = format!("Exception {} [in thread \"{name}\"]", traces::summary(thread, exception));
    let (class, message) = (errors::IN_INITIALIZER.load(thread)?, strings::from_str(thread, &message)?);
    let note = thread.construct(class, "(Ljava/lang/String;)V", &[message.into()])?;
    traces::copy(thread, exception, note);
    Ok(note)
}

pub fn throw_for(thread: &mut Thread, class: ClassId) -> Thrown {
    let message = format!("Could not initialize class {class}");
    match FAILURE.get(thread, class.mirror()) {
        Some(cause) => thread.throw_caused(&errors::NO_CLASS_DEF_FOUND, message, cause),
        None => thread.throw(&errors::NO_CLASS_DEF_FOUND, message),
    }
}
