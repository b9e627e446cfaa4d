//! Why a class is not accepted.

use std::fmt::Arguments;

use crate::classfile::{BytecodeError, StackMapError};

/// The hierarchy could not load a class, and knows why.
#[derive(Debug)]
pub struct Unloadable;

#[derive(Debug, PartialEq, Eq)]
pub enum Rejection {
    /// The message of a `VerifyError`.
    Unsafe(String),
    /// The message of a `ClassFormatError`.
    Malformed(String),
    Unloadable,
}

/// Boxed, so that success is cheap to pass on.
pub(super) type Outcome<T = ()> = Result<T, Box<Rejection>>;

/// Rejects the class with a `VerifyError`, or with a `ClassFormatError` if `malformed` comes first, unless the
/// condition holds.
macro_rules! require {
    (malformed unless $condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::verifier::error::malformed(format_args!($($message)+)));
        }
    };
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::verifier::error::unsafe_code(format_args!($($message)+)));
        }
    };
}
pub(super) use require;

#[cold]
pub(super) fn unsafe_code(message: Arguments) -> Box<Rejection> {
    Box::new(Rejection::Unsafe(message.to_string()))
}

#[cold]
pub(super) fn malformed(message: Arguments) -> Box<Rejection> {
    Box::new(Rejection::Malformed(message.to_string()))
}

impl Rejection {
    /// Lays the message out as `java` does: the problem, the place, then the reason, which was its second line.
    pub(super) fn located(mut self: Box<Self>, location: &str) -> Box<Self> {
        if let Self::Unsafe(message) | Self::Malformed(message) = &mut *self {
            let (problem, reason) = message.split_once('\n').unwrap_or((message, ""));
            let heading = if reason.is_empty() { "" } else { "\n  Reason:\n    " };
            *message = format!("{problem}\nException Details:\n  Location:\n    {location}{heading}{reason}");
        }
        self
    }
}

impl From<Unloadable> for Box<Rejection> {
    fn from(_: Unloadable) -> Self {
        Box::new(Rejection::Unloadable)
    }
}

impl From<BytecodeError> for Box<Rejection> {
    fn from(error: BytecodeError) -> Self {
        unsafe_code(format_args!("{error}"))
    }
}

impl From<StackMapError> for Box<Rejection> {
    fn from(error: StackMapError) -> Self {
        malformed(format_args!("{error}"))
    }
}
