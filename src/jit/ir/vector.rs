//! A loop's body as operations on whole vectors.
//!
//! The inputs of its node are the number of bytes to process in each array, a multiple of [`VECTOR_BYTES`], and then
//! those that its steps name. An address is good only because no safepoint comes between its making and the node.

use super::{BinaryOp, Kind};

pub const VECTOR_BYTES: i64 = 32;
/// Each step keeps its result in a register of its own.
pub const MOST_STEPS: usize = 15;

/// The position of a step in its loop.
pub type StepId = usize;

#[derive(Clone, Copy, Debug)]
pub enum Step {
    /// The bits of the node's input at this position, in every lane.
    Splat(usize),
    /// At the address in the node's input at this position.
    Load(usize),
    Store(usize, StepId),
    Binary(BinaryOp, Kind, StepId, StepId),
    Shift(BinaryOp, StepId, u8),
    Sqrt(StepId),
    IntToFloat(StepId),
}

pub struct VectorLoop {
    pub lane_bytes: u32,
    pub steps: Vec<Step>,
    /// An operation, a splat that gathers the results, and the step whose results they are.
    pub reduction: Option<(BinaryOp, StepId, StepId)>,
}
