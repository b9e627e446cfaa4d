//! The Java Native Interface.
//!
//! A `JNIEnv*` points to its [`Thread`](crate::runtime::Thread). A thread is safe while it runs C code, and running
//! inside each function of the interface. The exception is a critical region: there it stays running, so that no
//! collection can start and nothing moves.

mod arrays;
mod binding;
mod calls;
mod classes;
mod downcall;
pub mod entry;
mod exceptions;
mod fields;
mod invocation;
mod references;
mod strings;
mod table;

pub use binding::{bind, libjava_function};
pub use downcall::{call, call_function};
pub use invocation::{attach_for_good, java_vm};
pub use references::{Reference, ThreadState};
pub use table::function_table;
