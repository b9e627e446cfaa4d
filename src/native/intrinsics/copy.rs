//! Copying memory that other threads may be reading or writing.

use std::ptr;
use std::sync::atomic::{Ordering, compiler_fence};

/// How many bytes each turn of a loop moves.
const BLOCK: usize = 64;

/// As `memmove`, but no element is torn: if both addresses and `bytes` are multiples of 2, 4 or 8, so is each access.
///
/// # Safety
/// There are `bytes` bytes at each address.
#[inline(always)]
pub unsafe fn move_elements(from: *const u8, to: *mut u8, bytes: usize) {
    // SAFETY: by the caller's contract; each range of sizes suits its function.
    unsafe {
        if bytes < 16 {
            match bytes {
                8.. => move_ends::<8>(from, to, bytes),
                4.. => move_ends::<4>(from, to, bytes),
                2.. => move_ends::<2>(from, to, bytes),
                1 => to.write(from.read()),
                0 => {}
            }
        } else if bytes <= 32 {
            move_ends::<16>(from, to, bytes);
        } else if bytes <= BLOCK {
            move_ends::<32>(from, to, bytes);
        } else {
            move_many(from, to, bytes);
        }
    }
}

/// Moves from `N` to `2 * N` bytes, as a first and a last part that may overlap.
#[inline(always)]
unsafe fn move_ends<const N: usize>(from: *const u8, to: *mut u8, bytes: usize) {
    // SAFETY: both parts lie within `bytes`.
    unsafe {
        let (first, last) = (from.cast::<[u8; N]>().read(), from.add(bytes - N).cast::<[u8; N]>().read());
        to.cast::<[u8; N]>().write(first);
        to.add(bytes - N).cast::<[u8; N]>().write(last);
    }
}

/// Moves more than a block.
#[inline(never)]
unsafe fn move_many(from: *const u8, to: *mut u8, bytes: usize) {
    // SAFETY: every block starts at most at `last`, and is read before anything overwrites it.
    unsafe {
        if (from as usize | to as usize | bytes) & 1 != 0 {
            return ptr::copy(from, to, bytes);
        }
        let read = |offset: usize| from.add(offset).cast::<[u8; BLOCK]>().read();
        let write = |offset: usize, block: [u8; BLOCK]| {
            to.add(offset).cast::<[u8; BLOCK]>().write(block);
            // Keeps the loop from being turned into a call of `memmove`, which may go byte by byte.
            compiler_fence(Ordering::SeqCst);
        };
        let (last, blocks) = (bytes - BLOCK, (bytes - 1) / BLOCK);
        if (to as usize).wrapping_sub(from as usize) >= bytes {
            let end = read(last);
            (0..blocks).map(|block| block * BLOCK).for_each(|offset| write(offset, read(offset)));
            write(last, end);
        } else {
            let start = read(0);
            (0..blocks).map(|block| last - block * BLOCK).for_each(|offset| write(offset, read(offset)));
            write(0, start);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::move_elements;

    #[test]
    fn moves_as_memmove_does_at_every_size_and_overlap() {
        let original: Vec<u8> = (0..500).map(|index| (index % 251) as u8).collect();
        for (bytes, target) in (0..280).flat_map(|bytes| (0..200).map(move |target| (bytes, target))) {
            let (mut expected, mut actual) = (original.clone(), original.clone());
            expected.copy_within(100..100 + bytes, target);
            let start = actual.as_mut_ptr();
            // SAFETY: both ranges lie in the vector.
            unsafe { move_elements(start.add(100), start.add(target), bytes) };
            assert_eq!(actual, expected, "{bytes} bytes to {target}");
        }
    }
}
