//! When to compile, in which gear, and when to compile again.
//!
//! The interpreter and quick code report each time that a body has used up one period of heat. A body gets quick code
//! after a few periods and full code after many, and a loop gets full code of its own if a frame stays in it. Code
//! that keeps deoptimising where the interpreter has since learnt better is replaced, and serves until then.

use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, Ordering::Relaxed};

use super::ir::Reason;
use super::queue::{self, Task};
use super::{Compiled, CompiledId, Scope};
use crate::interpreter::{BodyId, Pc, link};
use crate::runtime::arena::Link;
use crate::runtime::{Thread, vm};

/// The heat of a backward jump. Only calls change the bits below it, which so tell whether a period has had any.
pub const LOOP_HEAT: i32 = 1 << 8;
pub const CALL_HEAT: i32 = 8 * LOOP_HEAT + 1;
const PERIOD: i32 = 1000 * LOOP_HEAT;
const PERIODS_BEFORE_QUICK: u32 = 4;
const PERIODS_BEFORE_FULL: u32 = 120;
const PERIODS_BEFORE_ENTERING_LOOP: u8 = 24;
/// Compiling costs as much as some hundreds of deoptimisations. The number doubles with each generation.
const TRAPS_BEFORE_RECOMPILING: u32 = 100;
const GENERATIONS_THAT_SPECULATE: u8 = 4;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
#[repr(u8)]
pub enum Gear {
    /// Inlines little, runs few passes, and goes on counting heat and noting receivers.
    Quick,
    Full,
}

/// A body's dealings with the compiler. The counters are hints, so threads may lose each other's updates.
#[derive(Default)]
#[repr(C)]
pub struct Compilation {
    /// The code that calls reach.
    pub code: Link<Compiled>,
    /// The newest of the codes that enter at loops.
    pub(super) for_loops: Link<Compiled>,
    pub(super) periods: AtomicU32,
    /// The periods since the last one that had a call.
    periods_in_loops: AtomicU8,
    /// How often its code has been replaced for deoptimising.
    generation: AtomicU8,
    /// Whether code for calls, and for a loop, is waiting to be compiled; or has proved impossible.
    pub(super) is_queued: [AtomicBool; 2],
    has_seen_exception: AtomicBool,
    /// How often code has been replaced because a check that was moved out of one of this body's loops kept failing.
    failed_hoists: AtomicU8,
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

    /// Checks of whole ranges are the likelier to fail, and so are given up first.
    pub(super) fn may_hoist_ranges(&self) -> bool {
        self.failed_hoists.load(Relaxed) == 0
    }

    pub(super) fn may_hoist(&self) -> bool {
        self.failed_hoists.load(Relaxed) <= 1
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
        // While an image is made, every call is looked at.
        options if options.stress.compile_at_first_call || options.builds_image => 0,
        _ => PERIOD,
    }
}

/// How many backward jumps a body's calls and loops have been worth, as long as it has only been interpreted.
pub fn heat_spent(body: BodyId) -> u32 {
    let in_this_period = (PERIOD - body.heat.load(Relaxed)).max(0) / LOOP_HEAT;
    body.compilation
        .periods
        .load(Relaxed)
        .saturating_mul((PERIOD / LOOP_HEAT) as u32)
        .saturating_add(in_this_period as u32)
}

pub fn forget_heat(body: BodyId) {
    body.heat.store(PERIOD, Relaxed);
    body.compilation.periods.store(0, Relaxed);
}

/// Gives a body quick code, on the calling thread.
pub fn compile_ahead(thread: &mut Thread, body: BodyId) {
    queue::compile_now(thread, Task { body, entry_pc: None, gear: Gear::Quick });
}

/// The code that is to take over a frame which has used up its heat, at its entry or at the head of a loop.
pub fn code_for_hot_frame(thread: &mut Thread, body: BodyId, pc: Pc) -> Option<CompiledId> {
    let (options, entry_pc) = (&vm().options, (pc != Pc::ENTRY).then_some(pc));
    if options.builds_image {
        body.heat.store(0, Relaxed);
        return None;
    }
    if options.stress.compile_at_first_call && body.compilation.code_at(entry_pc).is_none() {
        link::link_without_effects(thread, body);
        let gear = if entry_pc.is_some() || !options.stress.stays_quick { Gear::Full } else { Gear::Quick };
        queue::compile_now(thread, Task { body, entry_pc, gear });
    }
    end_period(body, entry_pc);
    // If this frame deoptimises, it should not have to earn its way back.
    body.compilation.code_at(entry_pc).inspect(|_| body.heat.store(PERIOD / 50, Relaxed))
}

/// For a frame of quick code that polls at `scope`: whether it should deoptimise, to reach better code for its loop.
pub fn is_outdone(code: CompiledId, scope: Scope) -> bool {
    let (body, entry_pc) = (code.body, (scope.pc != Pc::ENTRY).then_some(scope.pc));
    if code.gear != Gear::Quick || scope.caller().is_some() || body.heat.load(Relaxed) >= 0 {
        return false;
    }
    let is_staying = end_period(body, entry_pc);
    let is_outdone = is_staying && body.compilation.code_at(entry_pc).is_some();
    if is_outdone {
        body.heat.store(0, Relaxed);
    }
    is_outdone
}

/// Asks for the code that a body has now earned, and says whether the period was spent in loops alone.
fn end_period(body: BodyId, entry_pc: Option<Pc>) -> bool {
    let compilation = &body.compilation;
    let was_called = entry_pc.is_none() || body.heat.load(Relaxed) % LOOP_HEAT != 0;
    body.heat.store(PERIOD, Relaxed);
    let periods = compilation.periods.fetch_add(1, Relaxed).saturating_add(1);
    if vm().options.interpret_only {
        return false;
    }
    let in_loops = if was_called { 0 } else { compilation.periods_in_loops.load(Relaxed) + 1 };
    compilation.periods_in_loops.store(in_loops % PERIODS_BEFORE_ENTERING_LOOP, Relaxed);
    if in_loops >= PERIODS_BEFORE_ENTERING_LOOP && compilation.code_at(entry_pc).is_none() {
        queue::submit(Task { body, entry_pc, gear: Gear::Full });
    }
    let is_hot = periods >= PERIODS_BEFORE_FULL || compilation.for_loops.get().is_some();
    let gear = if is_hot && !vm().options.stress.stays_quick { Gear::Full } else { Gear::Quick };
    // A body that only loops may never be called again.
    if was_called && periods >= PERIODS_BEFORE_QUICK && compilation.code.get().is_none_or(|code| code.gear < gear) {
        queue::submit(Task { body, entry_pc: None, gear });
    }
    !was_called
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
        let failed_hoists = &scope.body.compilation.failed_hoists;
        failed_hoists.store((failed_hoists.load(Relaxed) + u8::from(reason == Reason::Hoisted)).min(2), Relaxed);
        if queue::submit(Task { body: code.body, entry_pc: code.entry_pc, gear: code.gear }) {
            compilation.generation.store(generation.saturating_add(1), Relaxed);
        }
    }
}
