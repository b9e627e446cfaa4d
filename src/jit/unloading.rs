//! The compiler's part in unloading classes.
//!
//! Code does not keep the classes that it mentions loaded, unless a frame is in it. If one goes, the code is invalidated.

use parking_lot::RwLock;

use super::code::{Dependency, Relocation, Target};
use super::{Compiled, dependencies, queue};
use crate::interpreter::BodyId;
use crate::runtime::LoaderId;
use crate::runtime::safepoint::Stopped;
use crate::runtime::unload::Dead;

/// Held for reading by a thread that works on a graph while collections may run.
pub(super) static BACK_ENDS: RwLock<()> = RwLock::new(());

/// Waits, while the world is stopped, until every graph has become installed code.
pub fn wait_for_back_ends() {
    drop(BACK_ENDS.write());
}

/// The owners that can be unloaded among those of the classes that code mentions. Its objects are their constants.
pub(super) fn owners_of(body: BodyId, relocations: &[Relocation], dependencies: &[Dependency]) -> Vec<LoaderId> {
    let named = relocations.iter().filter_map(|relocation| match relocation.target {
        Target::Class(class) | Target::ClassHash(class) => Some(class),
        Target::Method(method) | Target::MethodHash(method) => Some(method.class),
        _ => None,
    });
    let assumed = dependencies.iter().filter_map(|dependency| match *dependency {
        Dependency::NotOverridden(method) | Dependency::Inlined(method) => Some(method.class),
        Dependency::Initialized(class) | Dependency::Layout(class) => Some(class),
        Dependency::ThisRun => None,
    });
    let classes = named.chain(assumed).chain([body.method.class]);
    let mut owners: Vec<_> = classes.map(|class| class.owner).filter(|owner| owner.can_be_unloaded()).collect();
    owners.sort_unstable_by_key(|owner| owner.bits());
    owners.dedup();
    owners
}

pub fn forget_unloaded(world: &mut Stopped, dead: &Dead) {
    queue::withdraw(|task| dead.holds(task.body));
    let (own, others): (Vec<_>, Vec<_>) = Compiled::all().partition(|&code| dead.holds(code));
    let affected: Vec<_> =
        others.into_iter().filter(|code| code.owners.iter().any(|&owner| dead.holds(owner))).collect();
    dependencies::invalidate(world, &affected);
    let unreachable = [own, affected].concat();
    dependencies::forget_dependents(&unreachable, dead);
    // No frame is in any of them, and nothing leads to them any more.
    unreachable.into_iter().for_each(|code| code.uninstall());
}
