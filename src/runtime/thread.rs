//! A thread that can run Java code: its stacks, its handles and its allocation buffer.

use std::cell::{Cell, UnsafeCell};
use std::io;
use std::marker::PhantomPinned;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};

use super::continuation::Mounts;
use super::monitor::LockStack;
use super::tally::Tally;
use super::{JResult, LoaderId, Obj, Symbol, vm};
use crate::heap::{Ref, Tlab};
use crate::interpreter::Frame;
use crate::jit::Helpers;
use crate::native::jni;
use crate::os::clock::CpuClock;
use crate::os::memory::Mapping;
use crate::os::stack;

/// A method has at most 255 arguments, and a linked call site one more.
pub const MAX_ARGUMENTS: usize = 256;
const SMALLEST_STACK_SIZE: usize = 64 << 10;
const LARGEST_STACK_SIZE: usize = 1 << 30;
/// Native stack beyond the Java limit, for Rust, C and the making of a `StackOverflowError`.
const NATIVE_RESERVE: usize = 512 << 10;
/// Room for frames that are pushed without a check: the largest method's, or those of a deoptimised frame.
const FRAME_RESERVE: usize = 2 << 20;
/// How much of each reserve Java code may use while it reports an overflow.
const OVERFLOW_ALLOWANCE: usize = 64 << 10;
const HANDLES_PER_BLOCK: usize = 256;

thread_local! {
    static CURRENT: Cell<*mut Thread> = const { Cell::new(std::ptr::null_mut()) };
}

/// Compiled code keeps a pointer to this in a register, and reaches the first fields by their offsets.
#[repr(C)]
pub struct Thread {
    /// The JNI function table. First, so that a `JNIEnv*` is a pointer to its thread.
    pub jni_functions: *const (),
    /// Compiled code stops when its stack pointer is below this: for an overflow, or for a safepoint.
    pub stack_limit: AtomicUsize,
    /// The interpreter stops when its frame is above this, for the same reasons.
    pub frame_limit: AtomicUsize,
    pub tlab: Tlab,
    pub locks: LockStack,
    /// The exception that is on its way up, or null.
    pub exception: Ref,
    /// The current `java.lang.Thread`, which may be a virtual one.
    pub object: Ref,
    /// While Rust runs for Java code: the frame of the stub that called it. Zero if no Java frame exists.
    pub last_frame: usize,
    /// The newest interpreted frame; out of date while the interpreter's inner loop runs.
    pub top_frame: Frame,
    pub helpers: Helpers,
    /// The arguments of a call in flight. The collector does not see them, so no safepoint comes in between.
    pub arguments: [u64; MAX_ARGUMENTS],

    /// Whether the thread has promised to leave the heap alone; see `safepoint`.
    pub(super) is_safe: AtomicBool,
    /// The object whose monitor the thread is waiting for, or waiting on.
    pub blocked_on: Ref,
    /// The platform thread while a virtual one is current, or else null.
    pub carrier: Ref,
    pub(super) mounts: Mounts,
    /// Never zero, and never given to another thread.
    pub serial: u64,
    pub jni: jni::ThreadState,
    pub cpu_clock: CpuClock,
    pub blockings: Tally,
    pub waits: Tally,
    /// Whether it may have been asked to stop or to suspend itself; see `requests`.
    pub(super) has_request: bool,
    pub(super) classes_being_defined: Vec<(LoaderId, Symbol)>,
    pub(super) is_reporting_exhaustion: bool,
    pub(super) allocations_under_stress: u32,
    /// Where the allocation buffer really ends, while stress keeps it closed.
    pub(super) closed_buffer_end: usize,
    hash_state: Cell<u32>,
    handles: Handles,
    limits: Limits,
    _frames: Mapping,
    /// Other threads change some fields, so `&mut Thread` must not be taken for exclusive.
    _shared: PhantomPinned,
}

/// Where the two stacks really end.
#[derive(Clone, Copy)]
struct Limits {
    stack: usize,
    frames: usize,
}

#[derive(Default)]
struct Handles {
    blocks: UnsafeCell<Vec<*mut [Ref; HANDLES_PER_BLOCK]>>,
    len: Cell<usize>,
}

impl Handles {
    #[inline]
    fn cell(&self, index: usize) -> *mut Ref {
        // SAFETY: only the owning thread, or the collector while it is stopped, is ever in here.
        let blocks = unsafe { &mut *self.blocks.get() };
        if index / HANDLES_PER_BLOCK == blocks.len() {
            blocks.push(Box::into_raw(Box::new([Ref::NULL; HANDLES_PER_BLOCK])));
        }
        blocks[index / HANDLES_PER_BLOCK].cast::<Ref>().wrapping_add(index % HANDLES_PER_BLOCK)
    }
}

impl Drop for Handles {
    fn drop(&mut self) {
        // SAFETY: each block came from `Box::into_raw`.
        self.blocks.get_mut().drain(..).for_each(|block| drop(unsafe { Box::from_raw(block) }));
    }
}

/// A point in a thread's stack of handles.
#[derive(Clone, Copy)]
pub struct HandleMark(usize);

#[inline(always)]
fn stack_pointer() -> usize {
    let probe = 0u8;
    std::hint::black_box(&raw const probe) as usize
}

/// The interpreter's stack, whose frames are wider than compiled ones.
fn reserve_frames(stack_size: usize) -> io::Result<Mapping> {
    Mapping::anywhere(2 * stack_size + FRAME_RESERVE)
}

impl Thread {
    /// Runs `body` on a new OS thread, with `stack_size` bytes for Java frames, or else `-Xss`.
    pub fn spawn<R: Send + 'static>(
        name: &str,
        stack_size: Option<usize>,
        body: impl FnOnce(&mut Self) -> R + Send + 'static,
    ) -> io::Result<std::thread::JoinHandle<R>> {
        let requested = stack_size.unwrap_or((vm().options.flags.stack_kilobytes as usize) << 10);
        let stack_size = requested.clamp(SMALLEST_STACK_SIZE, LARGEST_STACK_SIZE);
        let frames = reserve_frames(stack_size)?;
        std::thread::Builder::new().name(name.into()).stack_size(stack_size + NATIVE_RESERVE).spawn(move || {
            let mut thread = Self::new(frames, stack_size).enter();
            let result = body(&mut thread);
            thread.leave();
            result
        })
    }

    /// Takes in the calling thread, which C code has started, until [`Thread::leave`].
    pub fn enter_foreign() -> io::Result<Box<Self>> {
        let room = stack_pointer() - stack::lowest_address()?;
        let stack_size = (room - NATIVE_RESERVE.min(room / 2)).min(LARGEST_STACK_SIZE);
        Ok(Self::new(reserve_frames(stack_size)?, stack_size).enter())
    }

    fn enter(mut self: Box<Self>) -> Box<Self> {
        CURRENT.set(&raw mut *self);
        vm().world.join(&mut self);
        self
    }

    pub fn leave(mut self: Box<Self>) {
        vm().world.leave(&mut self);
        CURRENT.set(std::ptr::null_mut());
    }

    fn new(frames: Mapping, stack_size: usize) -> Box<Self> {
        static SERIALS: AtomicU64 = AtomicU64::new(1);
        let serial = SERIALS.fetch_add(1, Ordering::Relaxed);
        // Objects in the boot image keep their hashes, which a run's own should not repeat.
        let hash_seed = if vm().options.builds_image { !serial } else { serial };
        let limits = Limits { stack: stack_pointer() - stack_size, frames: frames.end() - FRAME_RESERVE };
        Box::new(Self {
            jni_functions: jni::function_table(),
            stack_limit: AtomicUsize::new(limits.stack),
            frame_limit: AtomicUsize::new(limits.frames),
            tlab: Tlab::default(),
            locks: LockStack::new(),
            exception: Ref::NULL,
            object: Ref::NULL,
            last_frame: 0,
            // SAFETY: the mapping is fresh, and lasts as long as the thread.
            top_frame: unsafe { Frame::bottom(frames.start()) },
            helpers: Helpers::default(),
            arguments: [0; MAX_ARGUMENTS],
            is_safe: AtomicBool::new(true),
            blocked_on: Ref::NULL,
            carrier: Ref::NULL,
            mounts: Mounts::default(),
            serial,
            jni: jni::ThreadState::default(),
            cpu_clock: CpuClock::of_current_thread(),
            blockings: Tally::default(),
            waits: Tally::default(),
            has_request: false,
            classes_being_defined: Vec::new(),
            is_reporting_exhaustion: false,
            allocations_under_stress: 0,
            closed_buffer_end: 0,
            hash_state: Cell::new((hash_seed as u32).wrapping_mul(0x9e37_79b9) | 1),
            handles: Handles::default(),
            limits,
            _frames: frames,
            _shared: PhantomPinned,
        })
    }

    /// The calling thread, or null if it is not one of the VM's. For code that is entered without a thread.
    #[inline]
    pub fn current() -> *mut Self {
        CURRENT.get()
    }

    /// The `java.lang.Thread` of the platform thread.
    pub fn java_thread(&self) -> Option<Obj> {
        self.handle(self.platform_object())
    }

    pub fn platform_object(&self) -> Ref {
        if self.carrier.is_null() { self.object } else { self.carrier }
    }

    /// A handle to `object`, which must be live or null, for the rest of the current scope.
    #[inline]
    pub fn handle(&self, object: Ref) -> Option<Obj> {
        if object.is_null() {
            return None;
        }
        let cell = self.handles.cell(self.handles.len.replace(self.handles.len.get() + 1));
        // SAFETY: the cell is the thread's own, and a root until its scope ends.
        unsafe {
            cell.write(object);
            Obj::from_cell(cell)
        }
    }

    #[inline]
    pub fn handle_mark(&self) -> HandleMark {
        HandleMark(self.handles.len.get())
    }

    /// Ends the handles that were made since `mark`.
    #[inline]
    pub fn release_handles(&mut self, mark: HandleMark) {
        self.handles.len.set(mark.0);
    }

    /// Runs `body` and ends the handles that it made, so its result must not hold one.
    #[inline]
    pub fn scope<R>(&mut self, body: impl FnOnce(&mut Self) -> R) -> R {
        let mark = self.handle_mark();
        let result = body(self);
        self.release_handles(mark);
        result
    }

    /// The next identity hash: 31 bits, not zero.
    pub(super) fn next_hash(&self) -> u32 {
        let mut state = self.hash_state.get();
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
        self.hash_state.set(state);
        (state >> 1).max(1)
    }

    /// Throws `StackOverflowError` if either stack is full.
    #[inline]
    pub fn check_stack(&mut self) -> JResult<()> {
        if self.has_stack() { Ok(()) } else { Err(self.throw_stack_overflow()) }
    }

    #[inline]
    fn has_stack(&self) -> bool {
        stack_pointer() >= self.limits.stack && self.top_frame.address() <= self.limits.frames
    }

    /// Throws `StackOverflowError` unless so many more bytes of frames fit, as they did on a thread of the same size.
    pub(super) fn check_room(&mut self, native: usize, interpreted: usize) -> JResult<()> {
        let fits = stack_pointer() + 2 * OVERFLOW_ALLOWANCE >= self.limits.stack + native
            && self.top_frame.address() + interpreted <= self.limits.frames + FRAME_RESERVE / 2;
        if fits { Ok(()) } else { Err(self.throw_stack_overflow()) }
    }

    /// Runs `body` with part of the reserves opened to Java code.
    pub(super) fn with_more_stack<R>(&mut self, body: impl FnOnce(&mut Self) -> R) -> R {
        let usual = self.limits;
        let stack = usual.stack.min(stack_pointer()) - OVERFLOW_ALLOWANCE;
        self.limits = Limits { stack, frames: usual.frames.max(self.top_frame.address()) + OVERFLOW_ALLOWANCE };
        self.poll();
        let result = body(self);
        self.limits = usual;
        self.poll();
        result
    }

    /// Makes the thread's next check of a limit fail, so that it polls.
    pub(super) fn trip_limits(&self) {
        self.stack_limit.store(usize::MAX, Ordering::SeqCst);
        self.frame_limit.store(0, Ordering::SeqCst);
    }

    pub(super) fn restore_limits(&self) {
        self.stack_limit.store(self.limits.stack, Ordering::SeqCst);
        self.frame_limit.store(self.limits.frames, Ordering::SeqCst);
    }

    /// Presents the references that the thread holds outside its frames.
    pub(super) fn visit_own_roots(&mut self, visit: &mut dyn FnMut(&mut Ref)) {
        [&mut self.exception, &mut self.object, &mut self.carrier, &mut self.blocked_on]
            .into_iter()
            .for_each(&mut *visit);
        self.locks.visit(visit);
        // SAFETY: the cells below `len` are in use, and their thread is stopped.
        (0..self.handles.len.get()).for_each(|index| visit(unsafe { &mut *self.handles.cell(index) }));
    }
}
