//! rjvm, a Java virtual machine.

pub mod classfile;
