//! Soft, weak, final and phantom references, and weak roots, for both collectors.
//!
//! While tracing, a collector hands each `Reference` whose referent may die to [`References::discover`]. When all that
//! is strongly reachable is known, [`process`] settles them in the order that `java.lang.ref` prescribes.

use std::mem;

use super::Roots;
use super::object::{LayoutKind, Ref};
use super::slots::Slot;

/// The byte offsets of `java.lang.ref.Reference`'s fields.
#[derive(Copy, Clone, Debug, Default)]
pub struct ReferenceOffsets {
    pub referent: u32,
    pub next: u32,
    pub discovered: u32,
}

/// What reference processing needs of a collector.
pub(super) trait Tracer {
    fn references(&mut self) -> &mut References;

    /// Where `object` is now, if it is known to live.
    fn survivor(&self, object: Ref) -> Option<Ref>;

    /// Keeps the object in `slot` and all that it reaches alive, and brings the slot up to date.
    fn keep_alive(&mut self, slot: Slot);
}

/// The `Reference` objects that one request for collection has found.
pub(super) struct References {
    pub offsets: ReferenceOffsets,
    /// Whether soft references count as weak rather than as strong.
    pub clear_soft: bool,
    /// Whether a soft reference has kept its referent.
    pub kept_soft: bool,
    /// The first and last of the pending list. They are strong roots, as one request may collect several times.
    pub pending: [Ref; 2],
    weak: Vec<Ref>,
    finalizable: Vec<Ref>,
    phantom: Vec<Ref>,
}

impl References {
    pub fn new(offsets: ReferenceOffsets) -> References {
        let (weak, finalizable, phantom) = Default::default();
        References { offsets, clear_soft: false, kept_soft: false, pending: [Ref::NULL; 2], weak, finalizable, phantom }
    }

    /// Takes charge of the referent and returns true, or returns false if it is to be traced like any other field.
    ///
    /// # Safety
    /// `reference` is a live `Reference` of this kind, which does not move before [`process`] has returned.
    #[inline(never)]
    pub unsafe fn discover(&mut self, reference: Ref, kind: LayoutKind) -> bool {
        let list = match kind {
            LayoutKind::SoftReference if !self.clear_soft => {
                self.kept_soft = true;
                return false;
            }
            LayoutKind::FinalReference if !self.field(reference, self.offsets.next).load().is_null() => return false,
            LayoutKind::FinalReference => &mut self.finalizable,
            LayoutKind::PhantomReference => &mut self.phantom,
            _ => &mut self.weak,
        };
        list.push(reference);
        true
    }

    fn field(&self, reference: Ref, offset: u32) -> Slot {
        // SAFETY: only references that were passed to `discover` come here, with one of `offsets`.
        unsafe { Slot::at(reference, offset) }
    }

    fn referent(&self, reference: Ref) -> Slot {
        self.field(reference, self.offsets.referent)
    }

    fn link(&self, reference: Ref, offset: u32, target: Ref) {
        let slot = self.field(reference, offset);
        slot.store(target);
        slot.remember();
    }

    fn make_pending(&mut self, reference: Ref) {
        let [head, tail] = self.pending;
        self.link(reference, self.offsets.discovered, head);
        self.pending = [reference, if head.is_null() { reference } else { tail }];
    }
}

/// Settles the discovered references and the weak roots.
pub(super) fn process(tracer: &mut impl Tracer, roots: &mut dyn Roots, young_only: bool) {
    // Objects that are kept for their finalizers can hold more references.
    loop {
        clear_dead(tracer, |references| &mut references.weak);
        if tracer.references().finalizable.is_empty() {
            break;
        }
        keep_for_finalizers(tracer);
    }
    clear_dead(tracer, |references| &mut references.phantom);
    roots.visit_weak(young_only, &mut |root| {
        if !root.is_null() {
            *root = tracer.survivor(*root).unwrap_or(Ref::NULL);
        }
    });
}

/// Empties a list, updates the referents that live, and returns the references whose referents do not.
fn take_dead(tracer: &mut impl Tracer, list: fn(&mut References) -> &mut Vec<Ref>) -> Vec<Ref> {
    let mut discovered = mem::take(list(tracer.references()));
    discovered.retain(|&reference| {
        let referent = tracer.references().referent(reference);
        let lives = tracer.survivor(referent.load()).is_some();
        if lives {
            tracer.keep_alive(referent);
        }
        !lives
    });
    discovered
}

fn clear_dead(tracer: &mut impl Tracer, list: fn(&mut References) -> &mut Vec<Ref>) {
    for reference in take_dead(tracer, list) {
        let references = tracer.references();
        references.referent(reference).store(Ref::NULL);
        references.make_pending(reference);
    }
}

/// All the dead are chosen before any is revived, so that objects which reach each other are finalized together.
fn keep_for_finalizers(tracer: &mut impl Tracer) {
    for reference in take_dead(tracer, |references| &mut references.finalizable) {
        let references = tracer.references();
        references.link(reference, references.offsets.next, reference);
        references.make_pending(reference);
        let referent = references.referent(reference);
        tracer.keep_alive(referent);
    }
}
