//! Loader constraints (JVMS 5.3.4): two loaders whose classes share a member must agree on the types that it names.
//!
//! The loaders that must agree on a name form a set, kept as a tree whose root holds the class once one has loaded it.

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::arena::{Id, Link};
use super::unload::Dead;
use super::{Class, ClassId, JResult, Loader, LoaderId, Symbol, Thread, Thrown, access};
use crate::classfile::descriptor;
use crate::jdk::known::errors;

/// One loader's place in the set for one name.
#[repr(C)]
#[derive(Default)]
pub struct Constraint {
    parent: Link<Constraint>,
    class: Link<Class>,
}

/// Held while sets are joined, and while a loader learns a class.
static AGREEMENT: Mutex<()> = Mutex::new(());

fn root(member: Id<Constraint>) -> Id<Constraint> {
    let root = std::iter::successors(Some(member), |node| node.parent.get()).last().unwrap_or(member);
    if root != member {
        member.parent.set(Some(root));
    }
    root
}

/// Makes two loaders agree on a name from now on, unless they already disagree.
fn join(name: Symbol, loaders: [LoaderId; 2]) -> bool {
    if let [Some(first), Some(second)] = loaders.map(|loader| loader.find_loaded(name)) {
        return first == second;
    }
    let _agreement = AGREEMENT.lock();
    let [(first, first_class), (second, second_class)] = loaders.map(|loader| {
        let set =
            root(loader.constraints.get_or_add(&loader.arena, name, || loader.arena.allocate(Constraint::default())));
        (set, set.class.get().or(loader.find_loaded(name)))
    });
    if first_class.zip(second_class).is_some_and(|(first, second)| first != second) {
        return false;
    }
    if first != second {
        first.parent.set(Some(second));
    }
    second.class.set(first_class.or(second_class));
    true
}

/// Imposes the constraints that come of `accessor`'s use of a member of `owner`, which `what` describes.
pub(super) fn impose(
    thread: &mut Thread,
    accessor: ClassId,
    owner: ClassId,
    member_descriptor: Symbol,
    what: impl FnOnce() -> String,
) -> JResult<()> {
    if accessor.loader == owner.loader {
        return Ok(());
    }
    let text = member_descriptor.bytes();
    let last = if text.starts_with(b"(") { descriptor::return_type(text) } else { text };
    let types = descriptor::parameters(text).chain([last]);
    let names = types.filter_map(|named| descriptor::class_name(&named[descriptor::dimensions(named)..]));
    // No program can define a class under `java`, so all loaders agree on those.
    let mut names = names.filter(|name| !name.starts_with(b"java/")).map(Symbol::intern);
    let Some(name) = names.find(|&name| !join(name, [accessor.loader, owner.loader])) else { return Ok(()) };
    let [own, other] = [accessor, owner].map(|class| access::describe_loader(thread, class.loader));
    let message = format!(
        "loader constraint violation: when resolving {} the class loader {own} of the current class, {}, and the class \
         loader {other} of the defining class, {}, have different Class objects for the type {name}",
        what(),
        accessor.name,
        owner.name,
    );
    Err(thread.throw(&errors::LINKAGE, message))
}

/// A loader was about to learn a class that its constraints rule out.
pub(super) struct Violation(LoaderId, ClassId);

impl Violation {
    pub fn throw(self, thread: &mut Thread) -> Thrown {
        let (loader, class) = (access::describe_loader(thread, self.0), self.1);
        let message = format!(
            "loader constraint violation: loader {loader} wants to load class {class}. \
             A different class with the same name was previously loaded by another loader."
        );
        thread.throw(&errors::LINKAGE, message)
    }
}

/// Enters a class into a loader's dictionary, and returns the class that then has its name there.
pub(super) fn record(loader: LoaderId, class: ClassId) -> Result<ClassId, Violation> {
    let _agreement = AGREEMENT.lock();
    if let Some(earlier) = loader.find_loaded(class.name) {
        return Ok(earlier);
    }
    match loader.constraints.get(class.name).map(|member| root(member).class.set_once(class)) {
        Some(agreed) if agreed != class => Err(Violation(loader, class)),
        _ => {
            loader.depend_on(class.owner);
            Ok(loader.dictionary.get_or_add(&loader.arena, class.name, || class))
        }
    }
}

/// Takes unloaded loaders and classes out of the sets. The first member that lives takes the place of a dead root.
pub(super) fn forget(dead: &Dead) {
    let members = Loader::all().flat_map(|loader| loader.constraints.values());
    let rooted: Vec<_> = members.map(|member| (member, root(member))).collect();
    let mut heirs = FxHashMap::default();
    for (member, old_root) in rooted {
        let new_root = if dead.holds(old_root) { *heirs.entry(old_root).or_insert(member) } else { old_root };
        member.parent.set((member != new_root).then_some(new_root));
        new_root.class.set(old_root.class.get().filter(|&class| !dead.holds(class)));
    }
}
