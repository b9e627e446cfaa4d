//! Thread-local allocation buffers.

const SMALLEST_BYTES: usize = 2 << 10;

/// A thread's piece of eden. The memory in `top..end` is zero, and compiled code bumps `top` inline.
#[repr(C)]
#[derive(Default, Debug)]
pub struct Tlab {
    pub top: usize,
    pub end: usize,
    /// Doubles with each refill and halves with each collection, so it follows the thread's appetite.
    size: usize,
    /// The bytes that the thread has used, and those that are left in the buffer.
    pub(super) claimed: usize,
}

impl Tlab {
    /// The address of `bytes` zeroed bytes, a multiple of 8, if the buffer has as many left.
    #[inline]
    pub fn bump(&mut self, bytes: usize) -> Option<usize> {
        let address = self.top;
        (bytes <= self.end - address).then(|| {
            self.top = address + bytes;
            address
        })
    }

    /// Gives up the rest of the buffer.
    pub fn retire(&mut self) {
        *self = Tlab { top: 0, end: 0, size: self.size / 2, claimed: self.allocated() };
    }

    /// The bytes of all the objects that the thread has made.
    pub fn allocated(&self) -> usize {
        self.claimed - (self.end - self.top)
    }

    /// The size of the next buffer.
    pub(super) fn grow(&mut self, largest: usize) -> usize {
        self.size = ((self.size * 2).min(largest) / SMALLEST_BYTES).max(1) * SMALLEST_BYTES;
        self.size
    }
}
