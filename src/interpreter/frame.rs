//! Interpreted frames. They live on a stack of their own, which grows upwards, and hold no stack address.

use super::instruction::Instruction;
use super::{BodyId, Pc, Register};
use crate::heap::Ref;
use crate::runtime::{Obj, Thread};

/// What lies right below a frame's registers.
#[repr(C)]
pub(super) struct Header {
    pub body: Option<BodyId>,
    /// The address of the current instruction; for the newest frame, only while the inner loop is not running.
    pub address: u32,
    /// The distance to the frame of a callee.
    pub bytes: u32,
    /// The distance back to the previous frame, plus [`STARTS_RUN`].
    pub back: u32,
}

pub(super) const HEADER_BYTES: usize = size_of::<Header>();
/// Marks a frame that returns to the trampoline, because its caller is not interpreted.
pub(super) const STARTS_RUN: u32 = 1;

/// A frame that is on some thread's stack.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Frame(pub(super) *mut u64);

impl Frame {
    pub const BOTTOM_WORDS: usize = HEADER_BYTES / size_of::<u64>();

    /// The empty frame that lies under all others.
    ///
    /// # Safety
    /// A zeroed stack starts there, and outlives its frames.
    pub unsafe fn bottom(start: usize) -> Self {
        let frame = Self((start + HEADER_BYTES) as *mut u64);
        frame.header().bytes = HEADER_BYTES as u32;
        frame
    }

    #[inline(always)]
    pub(super) fn header<'a>(self) -> &'a mut Header {
        // SAFETY: a frame is on a mapped stack, above its header, and only one thread uses it at a time.
        unsafe { &mut *self.0.cast::<Header>().sub(1) }
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0 as usize
    }

    /// Where the frame of a callee goes.
    #[inline(always)]
    pub(super) fn above(self) -> Self {
        Self(self.0.wrapping_byte_add(self.header().bytes as usize))
    }

    /// Puts a frame for `body`, at its first instruction, on top of this one. Its registers are left as they are.
    #[inline(always)]
    pub(super) fn push(self, body: BodyId, flags: u32) -> Self {
        let (callee, back) = (self.above(), self.header().bytes | flags);
        *callee.header() = Header { body: Some(body), address: body.words.address(), bytes: body.frame_bytes, back };
        callee
    }

    /// Where the frame's words end, and its callee's begin.
    pub fn end(self) -> *mut u64 {
        self.above().0.wrapping_byte_sub(HEADER_BYTES)
    }

    pub fn moved_by(self, bytes: usize) -> Self {
        Self(self.0.wrapping_byte_add(bytes))
    }

    /// Pushes the words of frames that lay on another, and gives the newest.
    ///
    /// # Safety
    /// The words are whole frames, of which the first starts a run, and the stack has room for them.
    pub unsafe fn push_copies(self, words: &[u64]) -> Self {
        // SAFETY: by the caller's contract.
        unsafe { self.end().copy_from_nonoverlapping(words.as_ptr(), words.len()) };
        self.above().header().back = self.header().bytes | STARTS_RUN;
        let end = self.end().wrapping_add(words.len());
        std::iter::successors(Some(self), |frame| (frame.end() != end).then(|| frame.above())).last().unwrap_or(self)
    }

    /// Pushes a frame that is to go on at `pc`, with every register zero.
    pub fn push_at(self, body: BodyId, pc: Pc, starts_run: bool) -> Self {
        let frame = self.push(body, if starts_run { STARTS_RUN } else { 0 });
        frame.jump(pc);
        (0..body.register_count).for_each(|register| frame.set(Register(register as u16), 0));
        frame
    }

    #[inline(always)]
    pub fn caller(self) -> Self {
        Self(self.0.wrapping_byte_sub((self.header().back & !STARTS_RUN) as usize))
    }

    #[inline(always)]
    pub(super) fn starts_run(self) -> bool {
        self.header().back & STARTS_RUN != 0
    }

    #[inline(always)]
    pub fn body(self) -> BodyId {
        // SAFETY: only the bottom frame has no body, and no walk or return reaches it.
        unsafe { self.header().body.unwrap_unchecked() }
    }

    #[inline]
    pub fn pc(self) -> Pc {
        Pc((self.header().address - self.body().words.address()) / 8)
    }

    #[inline]
    pub(super) fn jump(self, pc: Pc) {
        self.header().address = self.body().words.address() + pc.0 * 8;
    }

    pub(super) fn instruction(self) -> Instruction {
        self.body().instruction(self.pc())
    }

    #[inline]
    fn slot(self, register: Register) -> *mut u64 {
        debug_assert!(u32::from(register.0) < self.body().register_count);
        self.0.wrapping_add(register.index())
    }

    #[inline]
    pub fn get(self, register: Register) -> u64 {
        // SAFETY: a body names only registers that its frames have.
        unsafe { self.slot(register).read() }
    }

    #[inline]
    pub fn set(self, register: Register, bits: u64) {
        // SAFETY: as in `get`.
        unsafe { self.slot(register).write(bits) }
    }

    pub(super) fn object(self, thread: &Thread, register: Register) -> Option<Obj> {
        thread.handle(Ref::from_bits(self.get(register) as u32))
    }

    /// Ends the current instruction with `result`.
    #[inline]
    pub(super) fn complete(self, result: u64) {
        let instruction = self.instruction();
        instruction.written().into_iter().for_each(|register| self.set(register, result));
        self.jump(instruction.next());
    }

    /// Clears the temporaries that only the running callee still needs, so that it can let their objects go.
    fn forget_arguments(self) {
        let (body, call) = (self.body().get(), self.instruction());
        let is_needed = |register| Some(register) != call.written() && body.is_reference_at(call.next(), register);
        let passed = call.arguments().filter(|&it| it.0 >= body.first_temporary.0 && body.is_reference_at(call.pc, it));
        passed.filter(|&register| !is_needed(register)).for_each(|register| self.set(register, 0));
    }

    pub fn visit_references(self, visit: &mut dyn FnMut(&mut Ref)) {
        if !self.starts_run() {
            self.caller().forget_arguments();
        }
        for register in self.body().get().references_at(self.pc()) {
            // SAFETY: as in `get`; a reference is the low half of its register.
            visit(unsafe { &mut *self.slot(register).cast() });
        }
    }
}
