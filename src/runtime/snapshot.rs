//! The VM's memory as bytes: the method area, compiled code and the heap. They hold addresses, so a snapshot serves
//! only a VM whose ranges start where its own did.

use std::io;

use thiserror::Error;

use super::arena::{self, Id};
use super::safepoint::Stopped;
use super::vm::Core;
use super::{strings, vm};
use crate::heap::{Heap, cards};
use crate::jit;
use crate::os::memory::FilePart;

/// A heap must be this many times as big as the saved objects, which it can never be rid of.
const HEAP_PER_SAVED_BYTE: u64 = 4;

pub struct Snapshot<Part> {
    /// The addresses of the method area, the code, the card table and the heap.
    pub anchors: [u64; 4],
    pub core: u32,
    /// The method area, the code and its index, the objects and theirs.
    pub parts: [Part; 5],
}

/// Why a VM starts empty although it was offered a snapshot.
#[derive(Debug, Error)]
pub enum Unfit {
    #[error("its addresses are taken")]
    Addresses,
    #[error("the heap is too small for it")]
    SmallHeap,
    #[error("its code cannot be mapped: {0}")]
    Code(io::Error),
}

fn anchors(heap: &Heap) -> [u64; 4] {
    [arena::start(), jit::code::space_start(), cards::table_base(), heap.start()].map(|address| address as u64)
}

/// Saves a VM that has just been collected in full, and is to run no more.
pub fn take(_world: &mut Stopped) -> Snapshot<Vec<u8>> {
    strings::save_interned();
    let ([code, code_index], [objects, starts]) = (jit::code::save_space(), vm().heap.save());
    let parts = [arena::save(), code, code_index, objects, starts];
    Snapshot { anchors: anchors(&vm().heap), core: vm().core.bits(), parts }
}

/// Fills freshly reserved memory. After the outer error it is of no use; after the inner one it is as it was.
pub(super) fn restore(snapshot: &Snapshot<FilePart>, heap: &Heap) -> io::Result<Result<Id<Core>, Unfit>> {
    let [area, code, code_index, objects, starts] = snapshot.parts;
    if snapshot.anchors != anchors(heap) {
        return Ok(Err(Unfit::Addresses));
    }
    if heap.max_bytes() < objects.len as u64 * HEAP_PER_SAVED_BYTE {
        return Ok(Err(Unfit::SmallHeap));
    }
    // This comes first, as a file system may forbid it.
    if let Err(error) = jit::code::adopt_code(code) {
        return Ok(Err(Unfit::Code(error)));
    }
    jit::code::adopt_index(code_index)?;
    arena::adopt(area)?;
    heap.adopt([objects, starts])?;
    // SAFETY: `take` stored the handle of the core, which is back at its address.
    let core: Id<Core> = unsafe { Id::from_bits_unchecked(snapshot.core) };
    core.leaf_cells.refresh();
    Ok(Ok(core))
}
