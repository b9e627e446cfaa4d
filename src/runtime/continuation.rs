//! Continuations: runs of Java frames that leave their thread's stacks for the heap, and go on later on any thread.
//!
//! A continuation is *mounted* on an entry frame. To suspend, it copies all above that frame into arrays of its
//! `StackChunk`, and the interpreter then returns straight to the entry. Only the interpreter suspends, and only if no
//! Rust or C frame lies above the entry. The references in the frames go into an `Object[]`, so the collector needs to
//! know nothing of continuations, and a young collection looks only at those that have been written since the last.

use std::ptr::slice_from_raw_parts_mut;

use smallvec::SmallVec;

use super::frames::{self, JavaFrame, PhysicalFrame};
use super::{JResult, LoaderId, Obj, Thread, vm};
use crate::classfile::BasicType;
use crate::heap::Ref;
use crate::interpreter::{Event, Frame};
use crate::jdk::continuations::{self as library, OBJECTS, PLACES, WORDS};
use crate::jdk::known::{self, KnownField};
use crate::jit::{self, ENTRY_FRAME_WORDS, NativeFrame};

/// Why a continuation cannot suspend, numbered as the library numbers it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pinned {
    CriticalSection = 2,
    Native = 3,
    Monitor = 4,
}

/// A continuation that is on a thread's stacks.
#[derive(Clone, Copy)]
pub(super) struct Mount {
    continuation: Obj,
    pub is_virtual_thread: bool,
    /// The thread's newest stub frame and interpreted frame, and the monitors that it held, when it entered.
    pub stub_frame: usize,
    pub base: Frame,
    outer_locks: usize,
    pins: u32,
}

/// What a thread keeps for continuations.
#[derive(Default)]
pub struct Mounts {
    /// Outermost first.
    pub(super) stack: Vec<Mount>,
    /// The oldest frame of a continuation that has been copied away, until the interpreter has left it.
    leaving: Option<NativeFrame>,
    places: Vec<u32>,
}

/// What a chunk's words begin with. The native frames, the interpreted ones and the held monitors follow.
#[derive(Clone, Copy)]
#[repr(C)]
struct Header {
    lengths: [u32; 3],
    references: u32,
    /// Where the native frames were, and the interpreted frame that the others lay on, and where those were.
    native_start: usize,
    base: Frame,
    interpreted_start: usize,
    /// How the newest frame goes on.
    event: Event,
}

const HEADER_WORDS: usize = size_of::<Header>() / size_of::<u64>();

/// A suspended continuation's words, with their references up to date.
struct Saved<'a> {
    header: Header,
    parts: [&'a [u64]; 3],
}

impl<'a> Saved<'a> {
    fn new(words: &'a [u64]) -> Self {
        let (header, mut rest) = words.split_at(HEADER_WORDS);
        // SAFETY: `freeze` wrote a header there.
        let header = unsafe { header.as_ptr().cast::<Header>().read() };
        Self { header, parts: header.lengths.map(|length| rest.split_off(..length as usize).unwrap_or_default()) }
    }

    /// Copies the frames to `place` and on top of `base`, and gives the newest of each kind.
    ///
    /// # Safety
    /// There is room for both, and an entry frame follows the room at `place`.
    unsafe fn restore(&self, place: *mut u64, base: Frame) -> (NativeFrame, Frame) {
        let (Header { native_start, base: old_base, interpreted_start, .. }, [native, interpreted, _]) =
            (self.header, self.parts);
        let distance = (base.end() as usize).wrapping_sub(interpreted_start);
        let moved = |frame: Frame| if frame == old_base { base } else { frame.moved_by(distance) };
        // SAFETY: by the caller's contract; the words are whole frames.
        unsafe {
            place.copy_from_nonoverlapping(native.as_ptr(), native.len());
            let newest = NativeFrame::relink(slice_from_raw_parts_mut(place, native.len()), native_start, moved);
            (newest, base.push_copies(interpreted))
        }
    }
}

impl Thread {
    /// Runs a continuation until it ends or suspends.
    pub fn enter_continuation(&mut self, continuation: Obj, is_virtual_thread: bool) -> JResult<()> {
        let (stub_frame, base, outer_locks) = (self.last_frame, self.top_frame, self.locks.held().len());
        self.mounts.stack.push(Mount { continuation, is_virtual_thread, stub_frame, base, outer_locks, pins: 0 });
        let outcome = match library::TAIL.get(self, continuation) {
            Some(chunk) => {
                if self.unmounts_for_monitors() {
                    self.leave_queue();
                }
                self.thaw(chunk)
            }
            None => library::ENTER.call(self, &[continuation.into(), false.into()]).map(drop),
        };
        self.mounts.stack.pop();
        outcome
    }

    /// Counts the critical sections of the innermost continuation, and says whether the count is still in range.
    pub fn add_pins(&mut self, count: i32) -> bool {
        self.mounts
            .stack
            .last_mut()
            .is_none_or(|mount| mount.pins.checked_add_signed(count).map(|sum| mount.pins = sum).is_some())
    }

    /// The oldest native frame of the innermost continuation, if nothing pins that.
    pub fn continuation_start(&self) -> Result<NativeFrame, Pinned> {
        let mount = self.mounts.stack.last().ok_or(Pinned::Native)?;
        if mount.pins > 0 {
            return Err(Pinned::CriticalSection);
        }
        if self.locks.held().len() > mount.outer_locks && !library::may_carry_monitors() {
            return Err(Pinned::Monitor);
        }
        let oldest = frames::oldest_since_entry(self).ok_or(Pinned::Native)?;
        let is_own_entry = oldest.caller().frame_before_entry().is_some_and(|stub| stub.address() == mount.stub_frame);
        if is_own_entry { Ok(oldest) } else { Err(Pinned::Native) }
    }

    /// Copies the innermost continuation away, from its `oldest` frame. Once the current instruction has come back to
    /// the interpreter, that leaves the frames, and they will go on with `event`.
    pub fn freeze(&mut self, oldest: NativeFrame, event: Event) -> JResult<()> {
        let mount = *self.mounts.stack.last().expect("a continuation is mounted");
        let (native, interpreted) = (self.last_frame as *mut u64, mount.base.end());
        let locks = self.locks.words_from(mount.outer_locks);
        let parts = [native..oldest.end(), interpreted..self.top_frame.end(), locks];
        let lengths = parts.clone().map(|part| ((part.end as usize - part.start as usize) / size_of::<u64>()) as u32);

        let mut places = std::mem::take(&mut self.mounts.places);
        places.clear();
        let mut owners = SmallVec::<[LoaderId; 8]>::new();
        let first_lock = HEADER_WORDS as u32 + lengths[0] + lengths[1];
        for frame in frames::frames_above(self, mount.stub_frame) {
            for owner in frame.owners() {
                owners.extend((!owners.contains(&owner)).then_some(owner));
            }
            let (start, index) = match frame {
                PhysicalFrame::Compiled(_) => (native, HEADER_WORDS),
                PhysicalFrame::Interpreted(_) => (interpreted, HEADER_WORDS + lengths[0] as usize),
            };
            let index_of =
                |cell: &mut Ref| index + (std::ptr::from_mut(cell) as usize - start as usize) / size_of::<u64>();
            frame.visit_references(&mut |cell| places.extend((!cell.is_null()).then(|| index_of(cell) as u32)));
        }
        places.extend(first_lock..first_lock + lengths[2]);

        let chunk = library::chunk_of(self, mount.continuation)?;
        let words = self.array_in(chunk, &WORDS, BasicType::Long, (first_lock + lengths[2]) as usize)?;
        let objects = self.array_in(chunk, &OBJECTS, BasicType::Reference, places.len() + owners.len())?;
        self.array_in(chunk, &PLACES, BasicType::Int, places.len())?.elements_mut(self)[..places.len()]
            .copy_from_slice(&places);

        let (native_start, interpreted_start, references) =
            (native as usize, interpreted as usize, places.len() as u32);
        let header = Header { lengths, references, native_start, base: mount.base, interpreted_start, event };
        let words = words.elements_mut::<u64>(self);
        // SAFETY: the array has room for the header and the parts, which are on this thread's stacks. Each place is
        // that of a live reference, and no safepoint comes in between.
        unsafe {
            words.as_mut_ptr().cast::<Header>().write(header);
            parts.into_iter().zip(lengths).fold(words.as_mut_ptr().add(HEADER_WORDS), |to, (part, length)| {
                to.copy_from_nonoverlapping(part.start, length as usize);
                to.add(length as usize)
            });
            let in_frames = places.iter().map(|&place| Ref::from_bits(words[place as usize] as u32));
            objects.fill_references(in_frames.chain(owners.iter().map(|owner| Obj::raw_or_null(owner.object()))));
        }
        library::set_has_frames(chunk, true);
        (self.mounts.places, self.mounts.leaving) = (places, Some(oldest));
        Ok(())
    }

    /// The array in a field of a chunk, which is replaced if it is too short.
    fn array_in(&mut self, chunk: Obj, field: &KnownField<Obj>, element: BasicType, length: usize) -> JResult<Obj> {
        if let Some(array) = field.get(self, chunk).filter(|array| array.length() >= length) {
            return Ok(array);
        }
        let component =
            if element == BasicType::Reference { known::OBJECT.load(self)? } else { vm().primitive_class(element) };
        self.new_array_of(component, length).inspect(|&array| field.set(chunk, Some(array)))
    }

    /// Whether the current instruction has frozen its continuation, so that its result no longer counts.
    #[inline]
    pub fn is_suspending(&self) -> bool {
        self.mounts.leaving.is_some()
    }

    /// Takes back [`Thread::freeze`].
    pub(super) fn cancel_suspension(&mut self) {
        self.mounts.leaving = None;
        let chunk = self.mounts.stack.last().and_then(|mount| library::TAIL.get(self, mount.continuation));
        chunk.inspect(|&chunk| self.empty_chunk(chunk));
    }

    fn empty_chunk(&mut self, chunk: Obj) {
        library::set_has_frames(chunk, false);
        // SAFETY: null is valid in any array of objects.
        OBJECTS
            .get(self, chunk)
            .inspect(|all| unsafe { all.fill_references(std::iter::repeat_n(Ref::NULL, all.length())) });
    }

    /// Drops the frozen frames: the trampoline's next return is the continuation's.
    pub fn leave_frozen_frames(&mut self) {
        let (Some(oldest), Some(mount)) = (self.mounts.leaving.take(), self.mounts.stack.last()) else { return };
        self.top_frame = mount.base;
        self.locks.truncate(mount.outer_locks);
        // SAFETY: the interpreter runs under the trampoline's stub frame.
        unsafe { NativeFrame::at(self.last_frame) }.inspect(|stub| stub.set_caller(oldest));
    }

    fn thaw(&mut self, chunk: Obj) -> JResult<()> {
        let [words, places, objects] = [&WORDS, &PLACES, &OBJECTS].map(|field| field.get(self, chunk));
        let (words, places, objects) = (self.non_null(words)?, self.non_null(places)?, self.non_null(objects)?);
        let Header { lengths, references, .. } = Saved::new(words.elements(self)).header;
        let [native_bytes, interpreted_bytes, _] = lengths.map(|length| length as usize * size_of::<u64>());
        self.check_room(native_bytes, interpreted_bytes)?;
        let mut fill = |thread: &mut Self, place| {
            let words = std::ptr::from_mut(words.elements_mut::<u64>(thread));
            // SAFETY: nothing moves the arrays before the frames run, and the stub has made room under its entry frame.
            let (saved, (newest, top_frame)) = unsafe {
                for (&index, object) in
                    places.elements::<u32>(thread)[..references as usize].iter().zip(objects.references(thread))
                {
                    std::ptr::from_mut(&mut (*words)[index as usize]).cast::<Ref>().write(*object);
                }
                let saved = Saved::new(&*words);
                let newest = saved.restore(place, thread.top_frame);
                (saved, newest)
            };
            jit::redirect_invalid(newest);
            thread.top_frame = top_frame;
            thread.locks.extend(saved.parts[2]);
            thread.empty_chunk(chunk);
            saved.header.event
        };
        // SAFETY: `fill` leaves whole frames in the room, the newest of them a trampoline's stub frame.
        unsafe { jit::resume_java(self, native_bytes, &mut fill) };
        self.check_exception()
    }

    /// The activations of a suspended continuation, newest first.
    pub fn suspended_frames(&self, continuation: Obj) -> Vec<JavaFrame> {
        let chunk = library::TAIL.get(self, continuation).filter(|&chunk| library::has_frames(chunk));
        let Some(words) = chunk.and_then(|chunk| WORDS.get(self, chunk)) else { return Vec::new() };
        let saved = Saved::new(words.elements(self));
        let mut native = vec![0; saved.parts[0].len() + ENTRY_FRAME_WORDS];
        let mut interpreted = vec![0u64; saved.parts[1].len() + Frame::BOTTOM_WORDS];
        // SAFETY: the buffers have room, and a zeroed entry frame is the end of a walk.
        let (newest, top_frame) =
            unsafe { saved.restore(native.as_mut_ptr(), Frame::bottom(interpreted.as_mut_ptr() as usize)) };
        frames::activations(frames::PhysicalFrames::new(Some(newest), top_frame, 0)).collect()
    }
}
