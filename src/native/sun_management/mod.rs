//! The natives behind `java.lang.management`. Those of the operating system's bean are libmanagement's own.

pub mod flags;
pub mod memory;
pub mod runtime;
pub mod threads;
