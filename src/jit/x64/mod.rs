//! The x86-64 back end.

pub mod assembler;
pub mod frame;
pub mod stubs;
