//! Java exceptions in Rust: the exception waits in its thread while [`Thrown`] travels up as an error.

use std::fmt::Display;

use super::roots::Strength;
use super::{Obj, Root, Thread, Value, fatal, strings, vm};
use crate::jdk::known::{self, KnownClass, errors};

/// Proof that the thread has an exception pending.
#[derive(Debug)]
#[must_use]
pub struct Thrown(());

pub type JResult<T> = Result<T, Thrown>;

/// The errors that are thrown when there is no room to make new ones.
#[repr(C)]
pub struct Spares {
    pub(super) out_of_memory: Root,
    pub(super) stack_overflow: Root,
}

impl Thread {
    pub fn raise(&mut self, exception: Obj) -> Thrown {
        self.exception = exception.raw();
        Thrown(())
    }

    /// The exception that Java or C code has left pending, if any.
    #[inline]
    pub fn check_exception(&self) -> JResult<()> {
        if self.exception.is_null() { Ok(()) } else { Err(Thrown(())) }
    }

    pub fn take_exception(&mut self, _: Thrown) -> Obj {
        let exception = std::mem::take(&mut self.exception);
        self.handle(exception).expect("`Thrown` proves that an exception is pending")
    }

    pub fn discard(&mut self, _: Thrown) {
        self.exception = crate::heap::Ref::NULL;
    }

    pub fn pending_is(&self, class: &KnownClass) -> bool {
        self.handle(self.exception)
            .zip(class.loaded())
            .is_some_and(|(exception, class)| exception.is_instance_of(class))
    }

    /// Takes the pending exception if it is an instance of `class`, and otherwise lets it go on.
    pub fn catch(&mut self, thrown: Thrown, class: &KnownClass) -> JResult<Obj> {
        if self.pending_is(class) { Ok(self.take_exception(thrown)) } else { Err(thrown) }
    }

    /// Throws a new exception made by the given constructor, or whatever its making throws.
    #[cold]
    pub fn throw_constructed(&mut self, class: &KnownClass, constructor: &str, arguments: &[Value]) -> Thrown {
        self.scope(|thread| {
            let made = class.load(thread).and_then(|class| thread.construct(class, constructor, arguments));
            made.map_or_else(|thrown| thrown, |exception| thread.raise(exception))
        })
    }

    #[cold]
    pub fn throw_without_message(&mut self, class: &KnownClass) -> Thrown {
        self.throw_constructed(class, "()V", &[])
    }

    #[cold]
    pub fn throw(&mut self, class: &KnownClass, message: impl Display) -> Thrown {
        self.throw_text(class, &message.to_string())
    }

    fn throw_text(&mut self, class: &KnownClass, message: &str) -> Thrown {
        log::trace!("throwing {}: {message}", class.name());
        if known::THROWABLE.loaded().is_none() {
            fatal(format_args!("cannot boot {}: {}: {message}", vm().jdk, class.name()));
        }
        self.scope(|thread| match strings::from_str(thread, message) {
            Ok(message) => thread.throw_constructed(class, "(Ljava/lang/String;)V", &[message.into()]),
            Err(thrown) => thrown,
        })
    }

    #[cold]
    pub fn throw_caused(&mut self, class: &KnownClass, message: impl Display, cause: Obj) -> Thrown {
        let thrown = self.throw(class, message);
        self.catch(thrown, class).map_or_else(
            |other| other,
            |exception| {
                known::THROWABLE_CAUSE.set(exception, Some(cause));
                self.raise(exception)
            },
        )
    }

    pub fn throw_null_pointer(&mut self) -> Thrown {
        self.throw_without_message(&errors::NULL_POINTER)
    }

    /// The object, or else a `NullPointerException`.
    #[inline]
    pub fn non_null(&mut self, object: Option<Obj>) -> JResult<Obj> {
        object.ok_or_else(|| self.throw_null_pointer())
    }

    #[cold]
    pub fn throw_out_of_memory(&mut self, message: &str) -> Thrown {
        super::heap_full::react(self, message);
        let spare = vm().core.spares.out_of_memory;
        self.report_exhaustion(spare, message, |thread| thread.throw(&errors::OUT_OF_MEMORY, message))
    }

    #[cold]
    pub(super) fn throw_stack_overflow(&mut self) -> Thrown {
        let spare = vm().core.spares.stack_overflow;
        self.report_exhaustion(spare, "stack overflow", |thread| thread.throw_without_message(&errors::STACK_OVERFLOW))
    }

    /// Makes a fresh error, so that it has a stack trace; if that runs out of room too, throws the spare one.
    fn report_exhaustion(&mut self, spare: Root, cause: &str, throw: impl FnOnce(&mut Self) -> Thrown) -> Thrown {
        let Some(spare) = spare.object() else { fatal(format_args!("{cause} while the VM was starting")) };
        crate::jdk::scoped_values::forget(self);
        if std::mem::replace(&mut self.is_reporting_exhaustion, true) {
            return self.raise(spare);
        }
        let thrown = self.with_more_stack(throw);
        self.is_reporting_exhaustion = false;
        thrown
    }

    /// Sets aside the errors for a full heap and a full stack. They have no stack trace, and take none.
    pub fn prepare_spare_errors(&mut self) -> JResult<()> {
        let core = vm().core;
        for (class, root) in
            [(&errors::OUT_OF_MEMORY, core.spares.out_of_memory), (&errors::STACK_OVERFLOW, core.spares.stack_overflow)]
        {
            let class = class.load(self)?;
            let error = self.new_instance(class)?;
            core.global_roots[Strength::Strong as usize].set(root, Some(error));
        }
        let message = strings::from_str(self, "Java heap space")?;
        let error = self.non_null(core.spares.out_of_memory.object())?;
        known::THROWABLE_MESSAGE.set(error, Some(message));
        Ok(())
    }
}
