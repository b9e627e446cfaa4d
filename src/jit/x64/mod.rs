//! The x86-64 back end.
//!
//! `lower` chooses the instructions of `lir` for a graph, `allocate` gives their operands registers and spill slots,
//! and `emit` writes them out through the `assembler`. None of it touches the heap.

mod allocate;
pub mod assembler;
mod emit;
pub mod frame;
mod lir;
mod lists;
mod liveness;
mod lower;
mod registers;
pub mod stubs;
#[cfg(test)]
mod tests;

use super::code::MachineCode;
use super::ir::Graph;

/// Makes the code for a graph whose `order` is filled in, unless its registers cannot be allocated.
pub fn generate(graph: &Graph) -> Option<MachineCode> {
    let lir = lower::lower(graph);
    allocate::with_allocation(&lir, |allocation| emit::emit(graph, &lir, allocation))
}
