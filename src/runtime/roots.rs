//! References that live outside the heap and the stacks: cells in the method area, which the collector updates.
//!
//! A cell that may hold a young object is on a remembered list, so a young collection visits no other.

use std::cell::UnsafeCell;

use parking_lot::Mutex;

use super::arena::{Arena, Id, Link, Span};
use super::{Obj, vm};
use crate::heap::Ref;

const FIRST_BLOCK: usize = 8;
const LARGEST_BLOCK: usize = 512;

/// A handle to a cell. Compiled code loads constant objects from such cells.
pub type Root = Id<RootCell>;

#[repr(transparent)]
pub struct RootCell(UnsafeCell<Ref>);

// SAFETY: a cell is written by its one owner, or by the collector while the world is stopped.
unsafe impl Sync for RootCell {}

impl RootCell {
    /// The object, as a handle that lasts as long as the cell keeps it.
    #[inline]
    pub fn object(&self) -> Option<Obj> {
        // SAFETY: the collector keeps the cell up to date.
        unsafe { Obj::from_cell(self.0.get()) }
    }

    #[inline(always)]
    pub fn raw(&self) -> Ref {
        // SAFETY: see `Sync` above.
        unsafe { *self.0.get() }
    }

    pub fn clear(&self) {
        self.store(Ref::NULL);
    }

    fn store(&self, value: Ref) {
        // SAFETY: see `Sync` above.
        unsafe { *self.0.get() = value };
    }

    fn visit(&self, visit: &mut dyn FnMut(&mut Ref)) {
        let mut value = self.raw();
        if !value.is_null() {
            visit(&mut value);
            self.store(value);
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Strength {
    Strong,
    Weak,
}

#[repr(C)]
struct Block {
    cells: Span<RootCell>,
    previous: Option<Id<Block>>,
}

/// The cells of one owner: a class loader, or the VM itself.
#[repr(C)]
pub struct RootPool {
    strength: Strength,
    newest: Link<Block>,
    used_in_newest: Mutex<u32>,
}

impl RootPool {
    pub fn new(strength: Strength) -> Self {
        Self { strength, newest: Link::new(), used_in_newest: Mutex::new(0) }
    }

    pub fn add(&self, arena: &Arena, object: Option<Obj>) -> Root {
        let mut used = self.used_in_newest.lock();
        let block = self.newest.get().filter(|block| (*used as usize) < block.cells.len()).unwrap_or_else(|| {
            let previous = self.newest.get();
            let size = previous.map_or(FIRST_BLOCK, |block| LARGEST_BLOCK.min(block.cells.len() * 2));
            let cells = arena.collect((0..size).map(|_| RootCell(UnsafeCell::new(Ref::NULL))));
            *used = 0;
            arena.allocate(Block { cells, previous })
        });
        self.newest.set(Some(block));
        let root = block.cells.id(*used as usize);
        *used += 1;
        self.set(root, object);
        root
    }

    /// Changes a cell of this pool.
    pub fn set(&self, root: Root, object: Option<Obj>) {
        let value = Obj::raw_or_null(object);
        root.store(value);
        if !value.is_null() && vm().heap.is_young(value) {
            vm().roots.young[self.strength as usize].lock().push(root);
        }
    }

    pub(super) fn visit(&self, visit: &mut dyn FnMut(&mut Ref)) {
        let blocks = std::iter::successors(self.newest.get(), |block| block.previous);
        blocks.flat_map(|block| block.cells.get()).for_each(|cell| cell.visit(visit));
    }
}

/// This process's lists of cells, by strength.
#[derive(Default)]
pub struct RootLists {
    young: [Mutex<Vec<Root>>; 2],
    free: [Mutex<Vec<Root>>; 2],
}

impl RootLists {
    /// A cell that belongs to no class, such as a JNI global reference.
    pub fn add_global(&self, strength: Strength, object: Option<Obj>) -> Root {
        let (core, reused) = (vm().core, self.free[strength as usize].lock().pop());
        let pool = &core.global_roots[strength as usize];
        reused.inspect(|&root| pool.set(root, object)).unwrap_or_else(|| pool.add(&core.arena, object))
    }

    pub fn remove_global(&self, strength: Strength, root: Root) {
        root.store(Ref::NULL);
        self.free[strength as usize].lock().push(root);
    }

    pub(super) fn visit_young(&self, strength: Strength, visit: &mut dyn FnMut(&mut Ref)) {
        let mut young = self.young[strength as usize].lock();
        young.sort_unstable_by_key(|root| root.bits());
        young.dedup();
        young.iter().for_each(|root| root.visit(visit));
    }

    /// Drops the cells whose objects a collection has promoted.
    pub(super) fn forget_old(&self) {
        for young in &self.young {
            young.lock().retain(|root| !root.raw().is_null() && vm().heap.is_young(root.raw()));
        }
    }
}
