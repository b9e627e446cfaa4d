//! The order in which references are cleared.

use super::world::*;
use crate::heap::*;

/// Makes a rooted reference to the object in the root `target`, and returns the new root.
fn refer(world: &mut World, class: Class, target: usize) -> usize {
    let root = world.new_root(class, 0);
    set(world.roots.strong[root], OFFSETS.referent as usize, world.roots.strong[target]);
    root
}

/// Collects, and returns the roots of the references that became pending.
fn pending_roots(world: &mut World, request: Request) -> Vec<usize> {
    let pending = take_pending(world.collect(request));
    let roots: Vec<_> =
        (0..world.roots.strong.len()).filter(|&root| pending.contains(&world.roots.strong[root])).collect();
    assert_eq!(roots.len(), pending.len());
    roots
}

#[test]
fn weak_comes_before_finalization_and_phantom_after() {
    for request in [Request::Young, Request::Full] {
        let mut world = World::new(16 * MB, true);
        let target = world.new_root(Class::Pair, 0);
        let [weak, finalizer, phantom] =
            [Class::Weak, Class::Final, Class::Phantom].map(|class| refer(&mut world, class, target));
        world.roots.weak.push(world.roots.strong[target]);
        assert_eq!(pending_roots(&mut world, request), []);

        world.roots.strong[target] = Ref::NULL;
        assert_eq!(pending_roots(&mut world, request), [weak, finalizer]);
        assert_eq!(pending_roots(&mut world, request), []);
        let [weak, finalizer] = [weak, finalizer].map(|root| world.roots.strong[root]);
        assert!(referent(weak).is_null() && !referent(finalizer).is_null());
        assert_eq!(get(finalizer, OFFSETS.next as usize), finalizer);
        assert_eq!([world.roots.weak[0], referent(world.roots.strong[phantom])], [referent(finalizer); 2]);

        set(finalizer, OFFSETS.referent as usize, Ref::NULL);
        assert_eq!(pending_roots(&mut world, request), [phantom]);
        assert_eq!([world.roots.weak[0], referent(world.roots.strong[phantom])], [Ref::NULL; 2]);
    }
}

#[test]
fn objects_that_reach_each_other_are_finalized_together() {
    let mut world = World::new(16 * MB, true);
    let [first, second] = [(); 2].map(|()| world.new_root(Class::Pair, 0));
    let finalizers = [first, second].map(|target| refer(&mut world, Class::Final, target));
    let [first, second] = [first, second].map(|root| std::mem::take(&mut world.roots.strong[root]));
    set(first, LEFT, second);
    set(second, LEFT, first);
    assert_eq!(pending_roots(&mut world, Request::Full), finalizers);
}

#[test]
fn soft_references_yield_only_to_need_and_one_list_spans_the_escalation() {
    let mut world = World::new(16 * MB, true);
    let cache = world.new_root(Class::Bytes, 10 * MB);
    let references = [Class::Soft, Class::Weak].map(|class| refer(&mut world, class, cache));
    world.roots.strong[cache] = Ref::NULL;
    for request in [Request::Young, Request::Full, Request::Allocation { bytes: 5 * MB }] {
        assert_eq!(pending_roots(&mut world, request), []);
    }
    let garbage = world.new_root(Class::Pair, 0);
    let early = refer(&mut world, Class::Weak, garbage);
    world.roots.strong[garbage] = Ref::NULL;
    let pending = pending_roots(&mut world, Request::Allocation { bytes: 8 * MB });
    assert_eq!(pending, [references[0], references[1], early]);
    assert!(world.try_new(Class::Bytes, 8 * MB - ARRAY_DATA_OFFSET).is_some());
}
