//! The natives of `java.lang`.

pub mod class;
pub mod class_loader;
pub mod class_nesting;
pub mod module;
pub mod object;
pub mod reference;
pub mod stack_walker;
pub mod system;
pub mod thread;
pub mod throwable;
pub mod virtual_thread;
