//! All that depends on the operating system.

pub mod abi;
pub mod callback;
pub mod clock;
pub mod library;
pub mod limits;
pub mod memory;
pub mod process;
pub mod signals;
pub mod stack;
pub mod users;
