//! `java.lang.Class` objects. A mirror holds its class's handle, its own Java fields, then the class's statics.

use super::arena::Id;
use super::{ClassId, JResult, Obj, Thread};
use crate::classfile::BasicType;
use crate::heap::{MIRROR_SIZE_OFFSET, MIRROR_STATIC_REFS_OFFSET};
use crate::jdk::{known, mirrors};

/// Where a mirror holds the handle of its class.
pub const CLASS_OFFSET: u32 = 16;
pub(super) const FIELDS_START: u32 = CLASS_OFFSET + 4;
/// Fixed, so that the classes which are loaded before `java.lang.Class` can be laid out.
pub(super) const STATICS_START: u32 = 104;

/// Gives a class its mirror. The classes loaded before `java.lang.Class` get theirs once it is there.
pub(super) fn create(thread: &mut Thread, class: ClassId, protection_domain: Option<Obj>) -> JResult<()> {
    let Some(mirror_class) = known::CLASS.loaded() else { return Ok(()) };
    let statics = || class.fields.iter().filter(|field| field.is_static());
    let end = statics().map(|field| field.offset + field.basic_type.size()).max().unwrap_or(STATICS_START);
    let references = statics().filter(|field| field.basic_type == BasicType::Reference).count();
    let size = end.next_multiple_of(8);
    thread.scope(|thread| {
        let mirror = thread.allocate_sized(mirror_class, size as usize, (MIRROR_SIZE_OFFSET, size))?;
        mirror.set(MIRROR_STATIC_REFS_OFFSET as u32, references as u32);
        mirror.set(CLASS_OFFSET, class.bits());
        class.owner.roots.set(class.mirror, Some(mirror));
        mirrors::fill(thread, class, protection_domain);
        Ok(())
    })
}

impl Obj {
    /// The class that a `java.lang.Class` object stands for.
    #[inline]
    pub fn mirrored(self) -> ClassId {
        assert!(matches!(self.class().layout.kind, crate::heap::LayoutKind::Mirror));
        // SAFETY: `create` stored a class's handle there.
        unsafe { Id::from_bits_unchecked(self.get(CLASS_OFFSET)) }
    }
}
