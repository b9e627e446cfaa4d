//! The compiler from bytecode to machine code.

pub mod x64;
