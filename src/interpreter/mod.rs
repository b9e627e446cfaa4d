//! The interpreter, and the register code that it shares with the compiler.
//!
//! At its first call a method's bytecode is translated (`translate`) into a [`Body`]: instructions that name their
//! operands, so that most loads, stores and constants cost no dispatch. `execute` is the `match` loop over them, and
//! leaves all that is rare to `slow`. An instruction that names a constant is rewritten (`link`) when it first runs.
//! `flow` tells which registers are live, and which hold references.

mod body;
mod execute;
pub mod flow;
mod frame;
pub mod instruction;
pub mod link;
pub mod profile;
mod run;
pub mod slow;
mod translate;

pub use body::{Body, BodyId, Handler, Kind, Origin, Pc, Register};
pub use frame::Frame;
pub use run::{Event, Exit, Next, interpret};
