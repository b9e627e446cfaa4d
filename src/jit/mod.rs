//! The compiler from register code to machine code.
//!
//! `policy` decides what is hot. On a background thread, `build` turns a body and what it inlines into the SSA form of
//! `ir`, `passes` tidy that, and `x64` makes machine code, which `code` relocates and installs. Compiled code leaves
//! to `slow` what it cannot do inline, and to the interpreter, by `deoptimize`, what it has assumed not to happen.

mod build;
pub mod code;
mod compile;
mod deoptimize;
mod dependencies;
pub mod ir;
mod leaf_cells;
mod passes;
mod policy;
mod queue;
pub mod sites;
mod slow;
mod unloading;
pub mod x64;

pub use code::{Compiled, CompiledId, reserve_code_space, stubs};
pub use compile::time_compiling;
pub use dependencies::{Dependent, note_overridden, note_redefined, redirect_invalid};
pub use leaf_cells::LeafCells;
pub use policy::{CALL_HEAT, Compilation, Gear, LOOP_HEAT};
pub use policy::{code_for_hot_frame, compile_ahead, forget_heat, heat_spent, initial_heat};
pub use sites::{CompiledFrame, Scope};
pub use unloading::{forget_unloaded, wait_for_back_ends};
pub use x64::frame::{ENTRY_FRAME_WORDS, NativeFrame};
pub use x64::stubs::{Helpers, enter_java, resume_java};
