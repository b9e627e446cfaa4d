//! When to compile.

use std::sync::atomic::Ordering;

use super::ir::Reason;
use super::{Compiled, CompiledId, Scope};
use crate::interpreter::{BodyId, Pc};
use crate::runtime::arena::Link;
use crate::runtime::{MethodId, Thread};

/// A call is worth this many backward jumps.
pub const CALL_HEAT: i32 = 8;

#[derive(Default)]
#[repr(C)]
pub struct Compilation {
    pub code: Link<Compiled>,
}

pub fn initial_heat() -> i32 {
    i32::MAX
}

pub fn code_for_hot_frame(_thread: &mut Thread, body: BodyId, _pc: Pc) -> Option<CompiledId> {
    body.heat.store(initial_heat(), Ordering::Relaxed);
    None
}

pub fn note_overridden(_thread: &mut Thread, methods: &[MethodId]) {
    methods.iter().for_each(|method| method.is_overridden.store(true, Ordering::Relaxed));
}

pub fn note_trap(_code: CompiledId, _scope: Scope, _reason: Reason) {}
