//! Frames on the native stack.
//!
//! ```text
//! rbp + 8   return address
//! rbp       the caller's rbp
//! rbp - 8   compiled:   the true return address into this frame, once that has been redirected
//!           trampoline: the interpreted frame that its run lies on
//!           entry:      the thread's previous `last_frame`
//! rbp - 16  compiled:   spill slots, downwards
//! ```
//!
//! The `Slow` stub's frame is instead the save area: the 16 general registers by number, then the 16 `xmm`.

use super::stubs::Stub;
use crate::interpreter::Frame;
use crate::jit::stubs;

/// The lowest [`Location::Slot`](crate::jit::sites::Location) that compiled code may spill to.
pub const FIRST_SPILL_SLOT: u32 = 2;
/// The index of `xmm0` in the save area.
pub const FIRST_SAVED_XMM: u8 = 16;
pub(super) const SAVE_AREA_BYTES: usize = 32 * 8;

/// How far an entry frame's pointer is above the return address of its callee.
pub const ENTRY_FRAME_WORDS: usize = 6;

/// The frame pointer of a frame that is on a stack.
#[derive(Clone, Copy)]
pub struct NativeFrame(*mut u64);

impl NativeFrame {
    /// # Safety
    /// `address` is zero, or the frame pointer of a stub whose thread stays inside it while the frames are in use.
    #[inline]
    pub unsafe fn at(address: usize) -> Option<Self> {
        (address != 0).then_some(Self(address as *mut u64))
    }

    #[inline]
    fn word(self, index: isize) -> usize {
        // SAFETY: every frame has the three words around its frame pointer.
        unsafe { self.0.offset(index).read() as usize }
    }

    fn set_word(self, index: isize, value: usize) {
        // SAFETY: as in `word`.
        unsafe { self.0.offset(index).write(value as u64) }
    }

    #[inline]
    pub fn caller(self) -> Self {
        Self(self.word(0) as *mut u64)
    }

    #[inline]
    pub fn return_address(self) -> usize {
        self.word(1)
    }

    #[inline]
    pub fn address(self) -> usize {
        self.0 as usize
    }

    /// Where the frame's words end, past its return address.
    pub fn end(self) -> *mut u64 {
        self.0.wrapping_add(2)
    }

    pub fn set_caller(self, caller: Self) {
        self.set_word(0, caller.address());
    }

    /// This frame and its callers, as far as the one that an entry frame called.
    pub fn up_to_entry(self) -> impl Iterator<Item = Self> {
        let entry_return = stubs().entry_return;
        std::iter::successors(Some(self), move |frame| (frame.return_address() != entry_return).then(|| frame.caller()))
    }

    /// Mends the stack addresses in frames that have been copied from `old_start`, and gives the newest.
    ///
    /// # Safety
    /// The words are a stub frame and those [up to an entry frame](Self::up_to_entry).
    pub unsafe fn relink(words: *mut [u64], old_start: usize, moved: impl Fn(Frame) -> Frame) -> Self {
        let (newest, trampoline) = (Self(words.cast()), &stubs().trampoline);
        let mut frame = newest;
        while frame.0 < newest.0.wrapping_add(words.len()) {
            let caller = Self(newest.0.wrapping_byte_add(frame.word(0) - old_start));
            frame.set_caller(caller);
            if trampoline.contains(&frame.return_address()) {
                caller.set_run_end(moved(caller.run_end()));
            }
            frame = caller;
        }
        newest
    }

    /// Where this frame returns to in compiled code, even if it has been redirected.
    #[inline]
    pub fn original_return_address(self) -> usize {
        if self.is_redirected() { self.caller().word(-1) } else { self.return_address() }
    }

    #[inline]
    fn is_redirected(self) -> bool {
        self.return_address() == stubs().address(Stub::Invalidated)
    }

    /// Makes the compiled caller of this frame deoptimise when this frame returns.
    pub fn redirect(self) {
        if !self.is_redirected() {
            self.caller().set_word(-1, self.return_address());
            self.set_word(1, stubs().address(Stub::Invalidated));
        }
    }

    /// For an entry frame: the stub frame through which Java code had called the Rust code that entered.
    pub fn frame_before_entry(self) -> Option<Self> {
        // SAFETY: that stub is further up the same stack.
        unsafe { Self::at(self.word(-1)) }
    }

    /// For a trampoline frame.
    #[inline]
    pub fn run_end(self) -> Frame {
        // SAFETY: the trampoline stored a `Frame` there.
        unsafe { self.0.sub(1).cast::<Frame>().read() }
    }

    /// For a compiled frame that is becoming a trampoline frame.
    pub fn set_run_end(self, frame: Frame) {
        self.set_word(-1, frame.address());
    }

    pub fn slot(self, words: u32) -> *mut u64 {
        self.0.wrapping_sub(words as usize)
    }

    /// For a frame of the `Slow` stub.
    pub fn saved_register(self, index: u8) -> *mut u64 {
        self.0.wrapping_byte_sub(SAVE_AREA_BYTES).wrapping_add(index.into())
    }
}
