//! What instructions note as they run, for the compiler. Threads may lose each other's notes.
//!
//! A branch counts in the halves of its data word how often it has gone on and how often it has jumped. A virtual call
//! keeps the first class of receiver in the upper half of its data word, and a second in the place of operand `c`.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use smallvec::SmallVec;

use super::instruction::{Instruction, Op, Shape};
use super::{BodyId, Pc};
use crate::heap::CLASS_MASK;
use crate::runtime::ClassId;

/// Takes the place of the first receiver once there has been a third.
pub const MANY_RECEIVERS: u32 = 1;
/// From the start of a call instruction.
pub const FIRST_RECEIVER_OFFSET: usize = 12;
/// The most that saved counts add up to, so that a run's own can outweigh them.
const CONDENSED_TOTAL: u64 = 256;

/// # Safety
/// `call` is the address of a linked `InvokeVirtual` or `InvokeInterface`.
#[inline(always)]
pub unsafe fn note_receiver(call: usize, class: ClassId) {
    // SAFETY: both places lie in the instruction, whose words are atomic.
    let [with_second, first] =
        [0, FIRST_RECEIVER_OFFSET].map(|at| unsafe { AtomicU32::from_ptr((call + at) as *mut _) });
    match first.load(Relaxed) {
        known if known == class.bits() || known == MANY_RECEIVERS => {}
        0 => first.store(class.bits(), Relaxed),
        _ => match with_second.load(Relaxed) {
            word if word & CLASS_MASK == class.bits() => {}
            word if word & CLASS_MASK == 0 => with_second.store(word | class.bits(), Relaxed),
            _ => first.store(MANY_RECEIVERS, Relaxed),
        },
    }
}

impl Instruction {
    pub fn notes_receivers(&self) -> bool {
        matches!(self.op(), Op::InvokeVirtual | Op::InvokeInterface)
    }

    /// The classes of all receivers so far, unless there have been too many.
    pub fn receivers(&self) -> Option<SmallVec<[ClassId; 2]>> {
        let seen = [(self.data >> 32) as u32, self.word.0 as u32 & CLASS_MASK];
        // SAFETY: `note_receiver` stores only classes there.
        let classes = seen.into_iter().filter_map(|bits| unsafe { ClassId::from_bits(bits) });
        (self.notes_receivers() && seen[0] != MANY_RECEIVERS).then(|| classes.collect())
    }

    /// How often a branch has gone on, and how often it has jumped.
    pub fn branch_counts(&self) -> Option<[u32; 2]> {
        matches!(self.op().shape(), Shape::Test | Shape::Compare)
            .then_some([self.data as u32, (self.data >> 32) as u32])
    }
}

/// A data word with smaller counts in the same proportion, of which none has become zero.
pub fn condensed(counts: [u32; 2]) -> u64 {
    let [onward, jumped] = counts.map(u64::from);
    let divisor = (onward + jumped).div_ceil(CONDENSED_TOTAL).max(1);
    onward.div_ceil(divisor) | jumped.div_ceil(divisor) << 32
}

pub fn set_branch_counts(body: BodyId, branch: Pc, data: u64) {
    body.words[branch.index() + 1].store(data, Relaxed);
}

pub fn forget_receivers(body: BodyId) {
    for call in body.instructions().filter(Instruction::notes_receivers) {
        super::link::rewrite(body, &call, call.op(), 0);
        body.words[call.pc.index() + 1].store((call.data as u32).into(), Relaxed);
    }
}
