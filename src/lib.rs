//! rjvm, a Java virtual machine.
//!
//! The `launcher` reads the command line and finds a JDK, whose classes the `classpath` supplies and `classfile`
//! parses. The `runtime` loads them into the method area, has the `verifier` check them, and keeps their objects in the
//! `heap`. Methods start in the `interpreter`, and hot ones move to machine code from the `jit`. `native` has the
//! methods that the class library leaves to the VM, `jdk` all that differs between releases, and `os` the system calls.
//! The `cache` saves a booted VM, so that later runs start from it.

pub mod cache;
pub mod classfile;
pub mod classpath;
pub mod heap;
pub mod interpreter;
pub mod jdk;
pub mod jit;
pub mod launcher;
pub mod native;
pub mod options;
pub mod os;
pub mod runtime;
pub mod verifier;
