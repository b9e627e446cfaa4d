//! All that depends on the operating system.

pub mod memory;
