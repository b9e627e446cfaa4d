//! rjvm, a Java virtual machine.

pub mod classfile;
pub mod classpath;
pub mod heap;
pub mod jit;
pub mod os;
