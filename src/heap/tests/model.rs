//! Mutates a random object graph beside a model of it, and compares the two after every collection.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;

use fastrand::Rng;
use rustc_hash::{FxHashMap, FxHashSet};

use super::world::*;
use crate::heap::*;

const ROOTS: usize = 3000;
const REFERENT: usize = OFFSETS.referent as usize;
const NEXT: usize = OFFSETS.next as usize;

/// An object's identity hash, or zero for null.
type Id = u32;

fn id_of(object: Ref) -> Id {
    if object.is_null() { 0 } else { word(object, HASH_OFFSET) }
}

fn lock_bits(id: Id) -> u32 {
    id & u32::from(LOCKED | CONTENDED)
}

struct Node {
    class: Class,
    length: usize,
    /// The reference slots that have ever been written, by offset.
    edges: BTreeMap<usize, Id>,
}

impl Node {
    fn edge(&self, offset: usize) -> Id {
        self.edges.get(&offset).copied().unwrap_or(0)
    }

    fn referent_is_weak(&self) -> bool {
        matches!(self.class, Class::Weak | Class::Phantom) || self.class == Class::Final && self.edge(NEXT) == 0
    }

    /// Some offsets that hold no references, the object's last word among them.
    fn payload(&self) -> impl Iterator<Item = usize> + use<> {
        let size = self.class.size(self.length);
        let offsets = match self.class {
            Class::Empty | Class::Objects => 0..0,
            Class::Pair => 16..20,
            Class::Wide => 1000..1396,
            Class::Bytes | Class::Longs => ARRAY_DATA_OFFSET..size,
            _ => size - 8..size,
        };
        offsets.step_by(4).rev().step_by(1 + size / 256)
    }

    fn random_slot(&self, random: &mut Rng) -> Option<usize> {
        let (kind, _, base, fields) = self.class.describe();
        match self.class {
            _ if kind.has_referent() => Some(LEFT),
            Class::Objects | Class::Mirror if self.length > 0 && random.u8(..4) > 0 => {
                Some(base as usize + REF_BYTES * random.usize(..self.length))
            }
            _ => random.choice(fields).map(|&offset| offset as usize),
        }
    }
}

struct Simulation {
    world: World,
    random: Rng,
    nodes: FxHashMap<Id, Node>,
    last_id: Id,
    strong: Vec<Id>,
    weak: Vec<Id>,
    pending_by_class: [usize; Class::ALL.len()],
}

impl Simulation {
    fn new(seed: u64, max: usize) -> Simulation {
        let mut world = World::new(max, true);
        world.roots = Handles { strong: vec![Ref::NULL; ROOTS], weak: vec![Ref::NULL; ROOTS] };
        Simulation {
            world,
            random: Rng::with_seed(seed),
            nodes: FxHashMap::default(),
            last_id: 0,
            strong: vec![0; ROOTS],
            weak: vec![0; ROOTS],
            pending_by_class: Default::default(),
        }
    }

    fn step(&mut self) {
        let root = self.random.usize(..ROOTS);
        match self.random.u32(..10_000) {
            0..3 => self.collect(Request::Full),
            3..23 => self.collect(Request::Young),
            23..1000 => {
                let object = if self.random.bool() { self.allocate() } else { self.pick() };
                (self.world.roots.strong[root], self.strong[root]) = (object, id_of(object));
            }
            1000..1400 => {
                let object = if self.random.bool() { self.allocate() } else { self.pick() };
                (self.world.roots.weak[root], self.weak[root]) = (object, id_of(object));
            }
            1400..2500 => {
                let (holder, target) = (self.pick(), self.pick());
                self.link_anywhere(holder, target);
            }
            _ => {
                let object = self.allocate();
                let (holder, target) = (self.pick(), self.pick());
                self.link_anywhere(object, target);
                self.link_anywhere(holder, object);
            }
        }
    }

    /// An object at the end of a random walk from a root, or null.
    fn pick(&mut self) -> Ref {
        let roots = if self.random.u8(..20) == 0 { &self.world.roots.weak } else { &self.world.roots.strong };
        let mut object = roots[self.random.usize(..ROOTS)];
        while !object.is_null() && self.random.u8(..6) > 0 {
            let edges = &self.nodes[&id_of(object)].edges;
            match edges.keys().nth(self.random.usize(..edges.len().max(1))).map(|&offset| get(object, offset)) {
                Some(next) if !next.is_null() => object = next,
                _ => break,
            }
        }
        object
    }

    fn allocate(&mut self) -> Ref {
        let class = self.random.choice(Class::ALL).unwrap();
        let fresh_referent = (class.describe().0.has_referent() && self.random.bool()).then(|| {
            let (root, object) = (self.random.usize(..ROOTS), self.allocate());
            (self.world.roots.weak[root], self.weak[root]) = (object, id_of(object));
            root
        });
        let length = match self.random.u32(..1000) {
            0..2 => self.random.usize(60_000..160_000),
            2..30 => self.random.usize(..3000),
            _ => self.random.usize(..12),
        };
        let object = self.world.try_new(class, length).unwrap_or_else(|| {
            self.collect(Request::Allocation { bytes: class.size(length) });
            self.world.try_new(class, length).unwrap()
        });
        assert!(self.world.heap.is_young(object) || class.size(length) > LARGE_OBJECT_BYTES);
        assert!((16..class.size(length)).step_by(4).all(|offset| word(object, offset) == 0));
        self.last_id += 1;
        let (id, node) = (self.last_id, Node { class, length, edges: BTreeMap::new() });
        assert_eq!((word(object, 0), word(object, HASH_OFFSET)), (class.address(), 0));
        set_word(object, 0, class.address() | lock_bits(id));
        set_word(object, HASH_OFFSET, id);
        node.payload().for_each(|offset| set_word(object, offset, !id ^ offset as u32));
        self.nodes.insert(id, node);
        if class.describe().0.has_referent() {
            // A fresh referent soon dies, unless a later walk finds it through this reference.
            let referent = if let Some(root) = fresh_referent { self.world.roots.weak[root] } else { self.pick() };
            self.link(object, REFERENT, referent);
        }
        object
    }

    fn link_anywhere(&mut self, holder: Ref, target: Ref) {
        if let Some(offset) = self.nodes.get(&id_of(holder)).and_then(|node| node.random_slot(&mut self.random)) {
            self.link(holder, offset, target);
        }
    }

    fn link(&mut self, holder: Ref, offset: usize, target: Ref) {
        set(holder, offset, target);
        self.nodes.get_mut(&id_of(holder)).unwrap().edges.insert(offset, id_of(target));
    }

    /// What the strong roots reach in the model, with null.
    fn reachable(&self) -> FxHashSet<Id> {
        let (mut found, mut work) = (FxHashSet::from_iter([0]), self.strong.clone());
        while let Some(id) = work.pop() {
            if found.insert(id) {
                let node = &self.nodes[&id];
                let strong = node.edges.iter().filter(|&(&offset, _)| offset != REFERENT || !node.referent_is_weak());
                work.extend(strong.map(|(_, &target)| target));
            }
        }
        found
    }

    fn collect(&mut self, request: Request) {
        let before = self.reachable();
        let collected = self.world.collect(request);
        assert!(collected.satisfied);
        let mut gone = Vec::new();
        for reference in take_pending(collected) {
            let node = self.nodes.get_mut(&id_of(reference)).unwrap();
            assert!(node.referent_is_weak() && !before.contains(&node.edge(REFERENT)));
            self.pending_by_class[node.class as usize] += 1;
            gone.extend((node.class == Class::Phantom).then_some(node.edge(REFERENT)));
            match node.class {
                Class::Final => node.edges.insert(NEXT, id_of(reference)),
                _ => node.edges.insert(REFERENT, 0),
            };
        }
        for (id, root) in self.weak.iter_mut().zip(&self.world.roots.weak) {
            if root.is_null() && *id != 0 {
                gone.push(std::mem::take(id));
            }
        }
        let after = self.reachable();
        assert!(gone.iter().all(|id| !after.contains(id)), "a phantom reference or weak root was cleared early");
        let objects = self.compare();
        if request == Request::Full {
            self.assert_nothing_lingers(&before, &after);
            let live: usize = objects.keys().map(|id| self.nodes[id].class.size(self.nodes[id].length)).sum();
            assert_eq!(self.world.heap.used_bytes(), live as u64);
        }
    }

    fn assert_nothing_lingers(&self, before: &FxHashSet<Id>, after: &FxHashSet<Id>) {
        assert!(self.weak.iter().all(|id| after.contains(id)));
        for (id, node) in after.iter().filter_map(|id| Some((id, self.nodes.get(id)?))) {
            let keepers = if node.class != Class::Phantom && before.contains(id) { before } else { after };
            assert!(!node.referent_is_weak() || keepers.contains(&node.edge(REFERENT)));
        }
    }

    /// Walks the heap and the model in step, and returns the objects that it met.
    fn compare(&self) -> FxHashMap<Id, Ref> {
        let Handles { strong, weak } = &self.world.roots;
        let ids = self.strong.iter().chain(&self.weak).copied();
        let mut work: Vec<(Id, Ref)> = ids.zip(strong.iter().chain(weak).copied()).collect();
        let mut objects = FxHashMap::default();
        while let Some((id, object)) = work.pop() {
            assert_eq!(id_of(object), id);
            match objects.entry(id) {
                Entry::Occupied(known) => assert_eq!(*known.get(), object),
                Entry::Vacant(_) if id == 0 => {}
                Entry::Vacant(unknown) => {
                    unknown.insert(object);
                    let node = &self.nodes[&id];
                    assert_eq!(word(object, 0) & (CLASS_MASK | lock_bits(!0)), node.class.address() | lock_bits(id));
                    assert!(node.payload().all(|offset| word(object, offset) == !id ^ offset as u32));
                    work.extend(node.edges.iter().map(|(&offset, &target)| (target, get(object, offset))));
                }
            }
        }
        objects
    }
}

#[test]
fn the_heap_follows_the_model() {
    for seed in 0..4 {
        println!("seed {seed}");
        let mut simulation = Simulation::new(seed, if seed % 2 == 0 { 48 * MB } else { 256 * MB });
        (0..60_000).for_each(|_| simulation.step());
        simulation.collect(Request::Full);
        for class in [Class::Weak, Class::Final, Class::Phantom] {
            assert!(simulation.pending_by_class[class as usize] > 0, "no {class:?} reference became pending");
        }
    }
}
