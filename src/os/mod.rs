//! All that depends on the operating system.

pub mod clock;
pub mod memory;
