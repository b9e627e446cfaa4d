//! rjvm, a Java virtual machine.

pub mod classfile;
pub mod classpath;
pub mod heap;
pub mod jdk;
pub mod jit;
pub mod launcher;
pub mod options;
pub mod os;
