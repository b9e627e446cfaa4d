//! rjvm, a Java virtual machine.

pub mod classfile;
pub mod heap;
pub mod os;
