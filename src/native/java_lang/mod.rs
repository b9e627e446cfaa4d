//! The natives of `java.lang`.

pub mod class;
pub mod class_nesting;
