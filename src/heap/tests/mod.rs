//! Allocation, limits and the verifier, through the heap's public interface.

mod model;
mod references;
mod world;

use super::verify::{Corruption, verify};
use super::*;
use world::*;

#[test]
fn impossible_sizes_are_refused() {
    let config = |max: usize, initial| HeapConfig { max: max as u64, initial, verify: false };
    assert!(matches!(Heap::new(config(1024, 0)), Err(HeapError::TooSmall)));
    assert!(matches!(Heap::new(config(4 * MB, 5 << 20)), Err(HeapError::InitialExceedsMax)));
    let mut world = World::new(8 * MB, false);
    assert!(!world.collect(Request::Allocation { bytes: usize::MAX - 7 }).satisfied);
}

#[test]
fn a_range_mark_dirties_exactly_its_cards() {
    let mut world = World::new(16 * MB, false);
    let start = world.try_new(Class::Objects, MB).unwrap().address();
    // SAFETY: the ranges lie in the array.
    unsafe {
        cards::mark_range(start + 1020, 520);
        cards::mark_range(start + 4096, 0);
        cards::mark(start + MB);
    }
    let cards = world.heap.collector.lock().spaces.cards;
    let dirty = || cards.take_dirty(start..start + 4 * MB).collect::<Vec<_>>();
    assert_eq!(dirty(), [start + 512..start + 2048, start + MB..start + MB + 512]);
    assert_eq!(dirty(), []);
    assert!(cards::table_base() + (start >> cards::CARD_SHIFT) < 1 << 31);
}

#[test]
fn survivors_age_and_are_then_promoted() {
    let mut world = World::new(16 * MB, true);
    let root = world.new_root(Class::Pair, 0);
    let young_for = (0..16).take_while(|_| {
        world.collect(Request::Young);
        world.heap.is_young(world.roots.strong[root])
    });
    assert!((2..15).contains(&young_for.count()));
    assert_eq!(world.heap.used_bytes(), PAIR_BYTES as u64);
}

#[test]
fn live_data_fills_the_heap_and_dropping_it_recovers() {
    for max in [2 * MB, 16 * MB, 100 * MB] {
        let mut world = World::new(max, max < 10 * MB);
        world.roots.strong.push(Ref::NULL);
        for _ in 0..2 {
            let (mut live, fulls_before) = (0, world.full_collections);
            // Garbage in between lets every collection free a little.
            while world.prepend(0) && world.new_object(Class::Bytes, 40).is_some() {
                live += PAIR_BYTES;
            }
            assert!(live > max / 100 * 98, "only {live} of {max} bytes were usable");
            assert!(world.full_collections - fulls_before < 16);
            assert!(world.heap.used_bytes() <= world.heap.committed_bytes());
            assert!(world.heap.committed_bytes() <= world.heap.max_bytes());
            world.roots.strong[0] = Ref::NULL;
        }
    }
}

#[test]
fn one_array_can_take_nearly_all_of_the_heap() {
    let mut world = World::new(16 * MB, true);
    world.new_root(Class::Pair, 0);
    for _ in 0..3 {
        let root = world.new_root(Class::Bytes, 15 * MB + MB / 2);
        assert_eq!(word(world.roots.strong[root], 15 * MB), 0);
        set_word(world.roots.strong[root], 15 * MB, 1);
        assert!(world.new_object(Class::Bytes, MB).is_none());
        assert!((0..200_000).all(|_| world.new_object(Class::Pair, 0).is_some()));
        world.roots.strong[root] = Ref::NULL;
    }
}

#[test]
fn a_growing_heap_is_seldom_collected_in_full_and_shrinks_again() {
    let mut world = World::new(1024 * MB, false);
    world.roots.strong.push(Ref::NULL);
    assert!((0..200 * MB / PAIR_BYTES).all(|_| world.prepend(0)));
    assert!(world.full_collections <= 4);
    let (grown, oldest) = (world.heap.committed_bytes(), world.heap.collector.lock().spaces.old.start);
    world.roots.strong[0] = Ref::NULL;
    world.collect(Request::Full);
    assert!(world.heap.committed_bytes() < grown);
    assert_eq!(word(Ref::from_address(oldest), 0), 0, "the pages were not given back");
}

#[test]
fn threads_get_disjoint_zeroed_memory() {
    let heap = World::new(64 * MB, false).heap;
    let fill = || {
        let mut tlab = Tlab::default();
        let sizes = [8, 24, 400, 9000].into_iter().cycle();
        sizes.map_while(|size| heap.allocate(&mut tlab, size).map(|start| start..start + size)).collect::<Vec<_>>()
    };
    let mut pieces =
        std::thread::scope(|scope| [(); 4].map(|()| scope.spawn(fill)).map(|thread| thread.join().unwrap())).concat();
    pieces.sort_by_key(|piece| piece.start);
    assert!(pieces.windows(2).all(|pair| pair[0].end <= pair[1].start));
    assert!(pieces.iter().all(|piece| word(Ref::from_address(piece.start), 0) == 0));
    assert!(pieces.iter().map(|piece| piece.len() as u64).sum::<u64>() > heap.used_bytes() / 5 * 4);
}

#[test]
fn the_verifier_finds_missing_barriers_and_stale_references() {
    let mut world = World::new(16 * MB, false);
    let root = world.new_root(Class::Pair, 0);
    let stale = world.roots.strong[root];
    world.collect(Request::Full);
    let holder = world.roots.strong[root];
    let audit = |world: &mut World| {
        let collector = &mut *world.heap.collector.lock();
        let references = super::references::References::new(OFFSETS);
        // SAFETY: there is one thread, and every header names a layout.
        unsafe { verify(&collector.spaces, &mut collector.compactor.marks.live, &references, &mut world.roots) }
    };
    assert_eq!(audit(&mut world), Ok(()));

    set_word(holder, RIGHT, stale.bits());
    assert_eq!(audit(&mut world), Err(Corruption::CleanCard { holder, offset: RIGHT }));
    set(holder, RIGHT, stale);
    assert_eq!(audit(&mut world), Err(Corruption::Dangling { holder, target: stale }));
}
