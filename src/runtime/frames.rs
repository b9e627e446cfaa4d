//! The one walker of a thread's Java frames, for the collector, stack traces and deoptimisation.
//!
//! The native stack holds compiled frames and the frames of two stubs, all chained by their frame pointers and told
//! apart by return address. A trampoline frame stands for a run of frames on the interpreter's stack. An entry
//! frame is where Rust called Java, and leads on to the Java frames that had called that Rust code. No Rust frame
//! lies between two Java frames that call each other, so a run of them can be moved as a whole.

use super::continuation::Mount;
use super::{LoaderId, MethodId, Obj, Thread};
use crate::heap::Ref;
use crate::interpreter::{BodyId, Frame, Pc, Register};
use crate::jit::{self, CompiledFrame, NativeFrame, Scope};

pub enum PhysicalFrame {
    Interpreted(Frame),
    Compiled(CompiledFrame),
}

pub struct PhysicalFrames {
    /// The frame that the next native frame called.
    callee: Option<NativeFrame>,
    interpreted: Frame,
    /// Where the current run of interpreted frames ends.
    run_end: Frame,
    /// The stub frame at which the walk ends, or zero.
    floor: usize,
}

impl PhysicalFrame {
    /// The owners that must not be unloaded while the frame exists.
    #[inline]
    pub(super) fn owners(&self) -> impl Iterator<Item = LoaderId> + use<> {
        let (own, of_code) = match self {
            Self::Interpreted(frame) => (Some(frame.body().method.class.owner), &[][..]),
            Self::Compiled(frame) => (None, frame.code.owners.get()),
        };
        own.filter(|owner| owner.can_be_unloaded()).into_iter().chain(of_code.iter().copied())
    }

    #[inline]
    pub(super) fn visit_references(self, visit: &mut dyn FnMut(&mut Ref)) {
        match self {
            Self::Interpreted(frame) => frame.visit_references(visit),
            Self::Compiled(frame) => frame.visit_references(visit),
        }
    }
}

impl PhysicalFrames {
    pub(super) fn new(stub: Option<NativeFrame>, top: Frame, floor: usize) -> Self {
        Self { callee: stub, interpreted: top, run_end: top, floor }
    }
}

fn newest_stub(thread: &Thread) -> Option<NativeFrame> {
    // SAFETY: while a thread runs Rust code, `last_frame` is its newest stub frame, or zero.
    unsafe { NativeFrame::at(thread.last_frame) }
}

/// The frames of the calling thread or of a stopped one, newest first.
pub fn physical_frames(thread: &Thread) -> PhysicalFrames {
    frames_above(thread, 0)
}

/// Those that are newer than the stub frame at `floor`.
pub(super) fn frames_above(thread: &Thread, floor: usize) -> PhysicalFrames {
    PhysicalFrames::new(newest_stub(thread), thread.top_frame, floor)
}

/// The frame that Rust code called last, if the interpreter has called the Rust code that is running.
pub(super) fn oldest_since_entry(thread: &Thread) -> Option<NativeFrame> {
    newest_stub(thread).filter(|stub| jit::stubs().trampoline.contains(&stub.return_address()))?.up_to_entry().last()
}

impl Iterator for PhysicalFrames {
    type Item = PhysicalFrame;

    #[inline]
    fn next(&mut self) -> Option<PhysicalFrame> {
        while self.interpreted == self.run_end {
            let callee = self.callee.filter(|callee| callee.address() != self.floor)?;
            let (frame, stubs) = (callee.caller(), jit::stubs());
            self.callee = Some(frame);
            if callee.return_address() == stubs.entry_return {
                self.callee = frame.frame_before_entry();
            } else if stubs.trampoline.contains(&callee.return_address()) {
                self.run_end = frame.run_end();
            } else {
                return Some(PhysicalFrame::Compiled(CompiledFrame::caller_of(callee)));
            }
        }
        let frame = self.interpreted;
        self.interpreted = frame.caller();
        Some(PhysicalFrame::Interpreted(frame))
    }
}

/// One activation of a method, whether interpreted, compiled or inlined.
#[derive(Clone, Copy)]
pub struct JavaFrame {
    pub body: BodyId,
    pub pc: Pc,
}

impl JavaFrame {
    #[inline]
    pub fn to_bits(self) -> u64 {
        u64::from(self.body.bits()) << 32 | u64::from(self.pc.0)
    }

    /// # Safety
    /// The bits came from [`JavaFrame::to_bits`].
    pub unsafe fn from_bits(bits: u64) -> Self {
        // SAFETY: the upper half is then a body.
        Self { body: unsafe { BodyId::from_bits_unchecked((bits >> 32) as u32) }, pc: Pc(bits as u32) }
    }

    #[inline]
    pub fn method(self) -> MethodId {
        self.body.method
    }

    /// Keeps the method loaded for the rest of the scope, for a frame that may leave its stack meanwhile.
    pub fn hold(&self, thread: &Thread) {
        self.method().class.owner.hold(thread);
    }

    /// The index of the bytecode being executed.
    #[inline]
    pub fn bci(self) -> u16 {
        self.body.origin(self.pc).bci
    }
}

/// The activations of the calling thread or of a stopped one, newest first. Native methods have frames too.
///
/// The walk stays good across calls that allocate or run Java code, for as long as its frames are on the stack.
/// A virtual thread's end where its carrier's begin.
pub fn java_frames(thread: &Thread) -> impl Iterator<Item = JavaFrame> + use<> {
    activations(frames_above(thread, virtual_mount(thread).map_or(0, |mount| mount.stub_frame)))
}

/// As [`java_frames`], but for the carrier if a virtual thread is mounted.
pub fn platform_frames(thread: &Thread) -> impl Iterator<Item = JavaFrame> + use<> {
    // SAFETY: the carrier stays inside that stub for as long as the mount lasts.
    let of_carrier = |mount: &Mount| PhysicalFrames::new(unsafe { NativeFrame::at(mount.stub_frame) }, mount.base, 0);
    activations(virtual_mount(thread).map_or_else(|| physical_frames(thread), of_carrier))
}

fn virtual_mount(thread: &Thread) -> Option<&Mount> {
    thread.mounts.stack.iter().find(|mount| mount.is_virtual_thread)
}

pub(super) fn activations(mut physical: PhysicalFrames) -> impl Iterator<Item = JavaFrame> {
    let mut inlined = None::<Scope>;
    std::iter::from_fn(move || {
        let scope = match inlined {
            Some(scope) => scope,
            None => match physical.next()? {
                PhysicalFrame::Interpreted(frame) => return Some(JavaFrame { body: frame.body(), pc: frame.pc() }),
                PhysicalFrame::Compiled(frame) => frame.site().scope(),
            },
        };
        inlined = scope.caller();
        Some(JavaFrame { body: scope.body, pc: scope.pc })
    })
}

/// The reference in a live register of the activation that [`java_frames`] lists at `depth`.
pub fn reference_in(thread: &Thread, depth: usize, register: Register) -> Option<Obj> {
    thread.handle(raw_reference_in(thread, depth, register)?)
}

/// As [`reference_in`], for a stopped thread.
pub fn raw_reference_in(thread: &Thread, mut depth: usize, register: Register) -> Option<Ref> {
    let mut is_reached = || depth.checked_sub(1).map(|rest| depth = rest).is_none();
    let bits = physical_frames(thread).find_map(|frame| match frame {
        PhysicalFrame::Interpreted(frame) => is_reached().then(|| frame.get(register)),
        PhysicalFrame::Compiled(frame) => {
            let scope = std::iter::successors(Some(frame.site().scope()), |it| it.caller()).find(|_| is_reached())?;
            Some(scope.registers().find(|&(live, _)| live == register).map_or(0, |(_, place)| frame.get(place)))
        }
    });
    Some(Ref::from_bits(bits? as u32))
}

pub(super) fn visit_references(thread: &Thread, visit: &mut dyn FnMut(&mut Ref)) {
    physical_frames(thread).for_each(|frame| frame.visit_references(visit));
}
