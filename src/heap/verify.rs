//! Audits the heap, to catch corruption near its cause.

use thiserror::Error;

use super::Roots;
use super::bitmap::Bitmap;
use super::cards::CARD_BYTES;
use super::object::{HEADER_SIZE, Header, OBJECT_ALIGNMENT, Ref};
use super::references::References;
use super::slots::Shape;
use super::space::Spaces;

#[derive(Debug, Error, PartialEq, Eq)]
pub enum Corruption {
    #[error("{target:?}, held by {holder:?} (null for a root), is not an object")]
    Dangling { holder: Ref, target: Ref },
    #[error("{0:?} has a bad header or size")]
    Malformed(Ref),
    #[error("old {holder:?} points to a young object at offset {offset}, but its card is clean")]
    CleanCard { holder: Ref, offset: usize },
    #[error("the object-start table does not lead to {0:?}")]
    LostStart(Ref),
}

/// Checks all of old space, and the young objects that it or a root reaches. `scratch` is clear before and after.
///
/// # Safety
/// As for [`super::Heap::collect`]. A header that names no layout at all can still crash the check.
pub unsafe fn verify(
    spaces: &Spaces,
    scratch: &mut Bitmap,
    references: &References,
    roots: &mut dyn Roots,
) -> Result<(), Corruption> {
    let mut edges = Vec::from(references.pending.map(|root| (Ref::NULL, root)));
    roots.visit_strong(false, &mut |root| edges.push((Ref::NULL, *root)));
    roots.visit_weak(false, &mut |root| edges.push((Ref::NULL, *root)));
    let outcome = Verifier { spaces, known: scratch, references, edges }.run();
    scratch.clear();
    outcome
}

struct Verifier<'a> {
    spaces: &'a Spaces,
    /// The starts of all old objects, and of the young ones found so far.
    known: &'a mut Bitmap,
    references: &'a References,
    /// Holders and targets that are still to be checked.
    edges: Vec<(Ref, Ref)>,
}

impl Verifier<'_> {
    fn run(&mut self) -> Result<(), Corruption> {
        let old = self.spaces.old.objects();
        let mut address = old.start;
        while address < old.end {
            address += self.check_old(Ref::from_address(address))?;
        }
        while let Some((holder, target)) = self.edges.pop() {
            let young = [&self.spaces.eden, &self.spaces.survivors];
            if let Some(space) = young.iter().find(|space| space.objects().contains(&target.address())) {
                if self.known.claim(target) {
                    self.check_object(target, space.top)?;
                }
            } else if !(target.is_null() || old.contains(&target.address()) && self.known.is_marked(target)) {
                return Err(Corruption::Dangling { holder, target });
            }
        }
        Ok(())
    }

    /// Returns the object's size.
    fn check_old(&mut self, object: Ref) -> Result<usize, Corruption> {
        let spaces = self.spaces;
        self.known.claim(object);
        let shape = self.check_object(object, spaces.old.top)?;
        let cards = object.address().next_multiple_of(CARD_BYTES)..object.address() + shape.size;
        if cards.step_by(CARD_BYTES).any(|card| spaces.starts.covering(card) != object) {
            return Err(Corruption::LostStart(object));
        }
        let mut outcome = Ok(shape.size);
        shape.for_each_slot(self.references.offsets, |slot| {
            if slot.load().address() >= spaces.young_start() && !spaces.cards.is_dirty(slot.address()) {
                outcome = Err(Corruption::CleanCard { holder: object, offset: slot.address() - object.address() });
            }
        });
        outcome
    }

    /// Checks an object that must end by `limit`, and queues its references.
    fn check_object(&mut self, object: Ref, limit: usize) -> Result<Shape, Corruption> {
        // SAFETY: the address lies in the used part of a space, and the layout is read only if the header names one.
        let shape = unsafe {
            let has_layout = object.read::<Header>(0).forwarded().is_none() && object.class_address() != 0;
            has_layout.then(|| Shape::of(object))
        };
        let sizes = HEADER_SIZE..=limit - object.address();
        let shape = shape
            .filter(|shape| sizes.contains(&shape.size) && shape.size.is_multiple_of(OBJECT_ALIGNMENT))
            .ok_or(Corruption::Malformed(object))?;
        shape.for_each_slot(self.references.offsets, |slot| {
            if !slot.load().is_null() {
                self.edges.push((object, slot.load()));
            }
        });
        Ok(shape)
    }
}
