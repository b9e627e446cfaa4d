//! The cells through which compiled code calls leaves: the only addresses of the executable in the method area.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::native::intrinsics::IntrinsicId;
use crate::runtime::arena::{Arena, Id};
use crate::runtime::table::Table;

#[repr(C)]
struct Cell {
    leaf: AtomicUsize,
    intrinsic: IntrinsicId,
}

#[repr(C)]
pub struct LeafCells {
    arena: Arena,
    by_intrinsic: Table,
}

impl Default for LeafCells {
    fn default() -> Self {
        let arena = Arena::default();
        Self { by_intrinsic: Table::new(&arena, 1), arena }
    }
}

impl LeafCells {
    pub(super) fn address(&self, intrinsic: IntrinsicId) -> u32 {
        let add = || self.arena.allocate(Cell { leaf: (intrinsic.get().leaf as usize).into(), intrinsic }).bits();
        self.by_intrinsic.find_or_add(&self.arena, u32::from(intrinsic.0) + 1, |_| true, add)
    }

    /// Points the cells, which another process has filled, into this one's executable.
    pub fn refresh(&self) {
        for bits in self.by_intrinsic.values() {
            // SAFETY: the table's values are all cells.
            let cell = unsafe { Id::<Cell>::from_bits_unchecked(bits) };
            cell.leaf.store(cell.intrinsic.get().leaf as usize, Relaxed);
        }
    }
}
