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

pub use self::emit::vector::{has_vector_op, has_vectors};
use super::code::MachineCode;
use super::ir::Graph;

/// The extensions of the instruction set that code made on this processor may use.
pub fn features() -> Vec<&'static str> {
    macro_rules! detected {
        ($($name:tt)*) => { [$(is_x86_feature_detected!($name).then_some($name)),*] };
    }
    detected!("sse4.1" "popcnt" "lzcnt" "bmi1" "bmi2" "avx2" "fma" "aes" "pclmulqdq").into_iter().flatten().collect()
}

/// Makes the code for a graph whose `order` is filled in, unless its registers cannot be allocated.
pub fn generate(graph: &Graph) -> Option<MachineCode> {
    let lir = lower::lower(graph);
    allocate::with_allocation(&lir, |allocation| emit::emit(graph, &lir, allocation))
}
