//! Publishing code while its assumptions hold, and invalidating it when one fails.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Relaxed, Release};

use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use super::code::Dependency;
use super::{Compiled, CompiledFrame, CompiledId, NativeFrame, stubs};
use crate::runtime::arena::Link;
use crate::runtime::frames::{self, PhysicalFrame};
use crate::runtime::safepoint::Stopped;
use crate::runtime::unload::Dead;
use crate::runtime::{MethodId, Thread, vm};

/// Holding this orders publishing against overriding, and guards every method's dependents.
static ASSUMPTIONS: Mutex<()> = Mutex::new(());

/// An entry in a method's list of dependents.
#[repr(C)]
pub struct Dependent {
    code: CompiledId,
    next: Link<Dependent>,
}

fn dependents_of(method: &MethodId) -> impl Iterator<Item = CompiledId> + use<> {
    std::iter::successors(method.dependents.get(), |entry| entry.next.get()).map(|entry| entry.code)
}

/// The methods that the code takes not to be overridden.
fn bound_by(code: CompiledId) -> impl Iterator<Item = MethodId> + Clone {
    code.dependencies.get().iter().filter_map(|dependency| match *dependency {
        Dependency::NotOverridden(method) => Some(method),
        _ => None,
    })
}

/// Lets calls, or frames in its loop, reach new code, unless an assumption has failed while it was being made.
pub fn publish(code: CompiledId) {
    let bound = bound_by(code);
    let _assumptions = ASSUMPTIONS.lock();
    if code.is_invalid.load(Relaxed) || bound.clone().any(|method| method.is_overridden.load(Relaxed)) {
        return;
    }
    for method in bound {
        let entry = Dependent { code, next: Link::new() };
        entry.next.set(method.dependents.get());
        method.dependents.set(Some(code.body.method.class.owner.arena.allocate(entry)));
    }
    let compilation = &code.body.compilation;
    if code.entry_pc.is_some() {
        code.next_for_loops.set(compilation.for_loops.get());
        compilation.for_loops.set(Some(code));
    } else if code.body.method.body.get() == Some(code.body) {
        code.body.method.entry.store(code.start as usize, Release);
        compilation.code.set(Some(code));
    }
}

/// Records that a class which is about to be published overrides these methods.
pub fn note_overridden(thread: &mut Thread, methods: &[MethodId]) {
    let affected: Vec<CompiledId> = {
        let _assumptions = ASSUMPTIONS.lock();
        // A store would copy a page of the boot image even if it changed nothing.
        let newly = methods.iter().filter(|method| !method.is_overridden.load(Relaxed));
        newly.for_each(|method| method.is_overridden.store(true, Relaxed));
        methods.iter().flat_map(dependents_of).collect()
    };
    if !affected.is_empty() {
        thread.stop_world(|world| invalidate(world, &affected));
        // Only now, so that another thread which overrides the same method waits for the invalidation too.
        methods.iter().for_each(|method| method.dependents.set(None));
    }
}

/// How often classes have been redefined. Code is dropped if that has changed while it was being made.
pub static REDEFINITIONS: AtomicU32 = AtomicU32::new(0);

/// Invalidates the code that was made from methods which have new code.
pub fn note_redefined(world: &mut Stopped, is_redefined: impl Fn(MethodId) -> bool) {
    REDEFINITIONS.fetch_add(1, Relaxed);
    let is_affected = |code: &CompiledId| {
        let inlines =
            |dependency: &Dependency| matches!(*dependency, Dependency::Inlined(method) if is_redefined(method));
        is_redefined(code.body.method) || code.dependencies.iter().any(inlines)
    };
    invalidate(world, &Compiled::all().filter(is_affected).collect::<Vec<_>>());
}

/// Takes code that is being uninstalled off the lists of the methods that stay.
pub(super) fn forget_dependents(codes: &[CompiledId], dead: &Dead) {
    let methods: FxHashSet<MethodId> = codes.iter().flat_map(|&code| bound_by(code)).collect();
    for method in methods.into_iter().filter(|&method| !dead.holds(method)) {
        let mut link = &method.get().dependents;
        while let Some(entry) = link.get() {
            match dead.holds(entry.code) || entry.code.is_invalid.load(Relaxed) {
                true => link.set(entry.next.get()),
                false => link = &entry.get().next,
            }
        }
    }
}

/// Keeps calls away from the codes, and makes their frames deoptimise when control returns to them.
pub(super) fn invalidate(world: &mut Stopped, codes: &[CompiledId]) {
    for &code in codes {
        log::debug!("invalidating {}", code.body.method);
        code.is_invalid.store(true, Relaxed);
        if code.body.compilation.code.get() == Some(code) {
            code.body.compilation.code.set(None);
            code.body.method.entry.store(stubs().interpreter_entry, Release);
        }
    }
    let all_frames = world.threads().flat_map(|thread| compiled_frames(thread));
    all_frames.filter(|frame| frame.code.is_invalid.load(Relaxed)).for_each(|frame| frame.callee.redirect());
}

/// Treats the frames of a continuation, from its `newest`, as those that were on a stack when code was invalidated.
pub fn redirect_invalid(newest: NativeFrame) {
    let stubs = stubs();
    let is_compiled = |address: usize| address != stubs.entry_return && !stubs.trampoline.contains(&address);
    let frames =
        newest.up_to_entry().filter(|callee| is_compiled(callee.return_address())).map(CompiledFrame::caller_of);
    frames.filter(|frame| frame.code.is_invalid.load(Relaxed)).for_each(|frame| frame.callee.redirect());
}

fn compiled_frames(thread: &Thread) -> impl Iterator<Item = CompiledFrame> + use<> {
    frames::physical_frames(thread).filter_map(|frame| match frame {
        PhysicalFrame::Compiled(frame) => Some(frame),
        PhysicalFrame::Interpreted(_) => None,
    })
}

/// Under `-XX:+DeoptimizeALot`, treats the thread's newest compiled frame as if its code had been invalidated.
#[inline]
pub fn stress_deoptimization(thread: &Thread) {
    if vm().options.stress.deoptimize_always {
        compiled_frames(thread).take(1).for_each(|frame| frame.callee.redirect());
    }
}
