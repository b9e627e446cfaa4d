//! rjvm, a Java virtual machine.
