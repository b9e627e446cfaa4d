//! When to compile, and when to compile again.
//!
//! The interpreter reports each time that a body has used up one period of heat. A body is compiled after a few
//! periods, and a loop gets code of its own if a frame stays in it. Code that keeps deoptimising where the interpreter
//! has since learnt better is replaced, and serves until then.

use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, Ordering::Relaxed};

use super::ir::Reason;
use super::queue::{self, Task};
use super::{Compiled, CompiledId, Scope};
use crate::interpreter::{BodyId, Pc, link};
use crate::runtime::arena::Link;
use crate::runtime::{Thread, vm};

/// A call is worth this many backward jumps.
pub const CALL_HEAT: i32 = 8;
const PERIOD: i32 = 1000;
const PERIODS_BEFORE_COMPILING: u32 = 4;
const PERIODS_BEFORE_ENTERING_LOOP: u8 = 12;
/// Compiling costs as much as some hundreds of deoptimisations. The number doubles with each generation.
const TRAPS_BEFORE_RECOMPILING: u32 = 50;
const GENERATIONS_THAT_SPECULATE: u8 = 3;

/// A body's dealings with the compiler. The counters are hints, so threads may lose each other's updates.
#[derive(Default)]
#[repr(C)]
pub struct Compilation {
    /// The code that calls reach.
    pub code: Link<Compiled>,
    /// The newest of the codes that enter at loops.
    pub(super) for_loops: Link<Compiled>,
    pub(super) periods: AtomicU32,
    /// The periods that have ended in loops since the last one that ended in a call.
    periods_in_loops: AtomicU8,
    /// How often its code has been replaced for deoptimising.
    generation: AtomicU8,
    /// Whether code for calls, and for a loop, is waiting to be compiled; or has proved impossible.
    pub(super) is_queued: [AtomicBool; 2],
    has_seen_exception: AtomicBool,
}

impl Compilation {
    /// Whether an exception has ever reached one of the body's handlers.
    pub fn has_seen_exception(&self) -> bool {
        self.has_seen_exception.load(Relaxed)
    }

    pub fn note_exception(&self) {
        self.has_seen_exception.store(true, Relaxed);
    }

    pub(super) fn may_speculate(&self) -> bool {
        self.generation.load(Relaxed) < GENERATIONS_THAT_SPECULATE
    }

    /// The newest valid code that enters at `entry_pc`.
    fn code_at(&self, entry_pc: Option<Pc>) -> Option<CompiledId> {
        let Some(pc) = entry_pc else { return self.code.get() };
        let mut all = std::iter::successors(self.for_loops.get(), |code| code.next_for_loops.get());
        all.find(|code| code.entry_pc == Some(pc)).filter(|code| !code.is_invalid.load(Relaxed))
    }
}

pub fn initial_heat() -> i32 {
    match &vm().options {
        options if options.interpret_only => i32::MAX,
        options if options.stress.compile_at_first_call => 0,
        _ => PERIOD,
    }
}

/// The code that is to take over a frame which has used up its heat, at its entry or at the head of a loop.
pub fn code_for_hot_frame(thread: &mut Thread, body: BodyId, pc: Pc) -> Option<CompiledId> {
    let (options, compilation) = (&vm().options, &body.compilation);
    body.heat.store(initial_heat().max(PERIOD), Relaxed);
    if options.interpret_only {
        return None;
    }
    let entry_pc = (pc != Pc::ENTRY).then_some(pc);
    let periods = compilation.periods.fetch_add(1, Relaxed) + 1;
    if let Some(code) = compilation.code_at(entry_pc) {
        // If this frame deoptimises, it should not have to earn its way back.
        body.heat.store(PERIOD / 50, Relaxed);
        return Some(code);
    }
    if options.stress.compile_at_first_call {
        link::link_without_effects(thread, body);
        queue::compile_now(thread, Task { body, entry_pc });
        return compilation.code_at(entry_pc);
    }
    let in_loops = entry_pc.map_or(0, |_| compilation.periods_in_loops.load(Relaxed) + 1);
    compilation.periods_in_loops.store(in_loops % PERIODS_BEFORE_ENTERING_LOOP, Relaxed);
    if in_loops >= PERIODS_BEFORE_ENTERING_LOOP {
        queue::submit(Task { body, entry_pc });
    }
    // A body that has only ever looped may never be called again.
    let is_called = entry_pc.is_none() || compilation.for_loops.get().is_some();
    if periods >= PERIODS_BEFORE_COMPILING && is_called && compilation.code.get().is_none() {
        queue::submit(Task { body, entry_pc: None });
    }
    None
}

/// Notes that `code` has deoptimised at `scope`.
pub fn note_trap(code: CompiledId, scope: Scope, reason: Reason) {
    log::trace!("{} deoptimises in {} at {}: {reason:?}", code.body.method, scope.body.method, scope.pc.0);
    let compilation = &code.body.compilation;
    if reason == Reason::Rare || compilation.code_at(code.entry_pc) != Some(code) {
        return;
    }
    let generation = compilation.generation.load(Relaxed);
    let traps = code.traps.fetch_add(1, Relaxed) + 1;
    if traps.is_multiple_of(TRAPS_BEFORE_RECOMPILING << generation.min(16)) {
        compilation.periods.fetch_add(PERIODS_BEFORE_COMPILING, Relaxed);
        if queue::submit(Task { body: code.body, entry_pc: code.entry_pc }) {
            compilation.generation.store(generation.saturating_add(1), Relaxed);
        }
    }
}
