//! `System.arraycopy`. The leaf does all the copying; the native behind it finds out why the leaf declined.

use super::copy::move_elements;
use super::leaf::Object;
use crate::classfile::BasicType;
use crate::heap::{ARRAY_DATA_OFFSET, REF_BYTES, Ref, cards};
use crate::jdk::known::{KnownClass, errors};
use crate::native::natives;
use crate::runtime::{ClassId, JResult, Obj, Thread, vm};

natives! {
    "java/lang/System" {
        "arraycopy" "(Ljava/lang/Object;ILjava/lang/Object;II)V" => copy_or_throw;
    }
}

/// Where it declines for an element of the wrong type, it has copied those before. Doing so again changes nothing.
#[inline(always)]
pub(super) fn copy(source: Object, source_start: i32, target: Object, target_start: i32, length: i32) -> Option<()> {
    let (source_class, target_class) = (source.class(), target.class());
    let fits = |array: Object, start: i32| (start as u32 + length as u32 <= array.length()?).then_some(());
    if (source_start | target_start | length) < 0 {
        return None;
    }
    fits(source, source_start)?;
    fits(target, target_start)?;
    let bytes = |count: i32| (count as usize) << source_class.layout.element_shift;
    let from = source.raw().address() + ARRAY_DATA_OFFSET + bytes(source_start);
    let to = target.raw().address() + ARRAY_DATA_OFFSET + bytes(target_start);
    let run = Run { from, to, bytes: bytes(length) };
    if source_class != target_class {
        return run.copy_between_classes(source_class, target);
    }
    if source_class.element_type == BasicType::Reference {
        run.mark_cards(target);
    }
    run.copy();
    Some(())
}

/// Some elements of an array, and a place in another that has room for them if its elements are of the same size.
#[derive(Clone, Copy)]
struct Run {
    from: usize,
    to: usize,
    bytes: usize,
}

impl Run {
    #[inline(always)]
    fn copy(self) {
        // SAFETY: both ranges lie within their arrays.
        unsafe { move_elements(self.from as *const u8, self.to as *mut u8, self.bytes) }
    }

    #[inline(always)]
    fn mark_cards(self, target: Object) {
        if !vm().heap.is_young(target.raw()) {
            // SAFETY: the range lies within `target`.
            unsafe { cards::mark_range(self.to, self.bytes) }
        }
    }

    #[inline(never)]
    fn copy_between_classes(self, source_class: ClassId, target: Object) -> Option<()> {
        let (offered, wanted) = (source_class.component?, target.class().component?);
        if offered.is_primitive() || wanted.is_primitive() {
            return None;
        }
        self.mark_cards(target);
        if offered.is_subtype_of(wanted) {
            self.copy();
            return Some(());
        }
        (0..self.bytes / REF_BYTES).try_for_each(|index| {
            // SAFETY: both ranges hold references. Each is read once, so the one that is stored has been checked.
            unsafe {
                let element = (self.from as *const Ref).add(index).read_volatile();
                let suits = Object::new(element).is_none_or(|element| element.class().is_subtype_of(wanted));
                suits.then(|| (self.to as *mut Ref).add(index).write(element))
            }
        })
    }
}

fn copy_or_throw(thread: &mut Thread, source: Obj, from: i32, target: Obj, to: i32, length: i32) -> JResult<()> {
    // SAFETY: no safepoint comes before the copy ends.
    let objects = unsafe { Object::new(source.raw()).zip(Object::new(target.raw())) };
    objects.and_then(|(source, target)| copy(source, from, target, to, length)).ok_or_else(|| {
        let (class, problem) = diagnose(source, from, target, to, length);
        match errors::explains_arraycopy() {
            true => thread.throw(class, format_args!("arraycopy: {problem}")),
            false => thread.throw_without_message(class),
        }
    })
}

fn diagnose(source: Obj, from: i32, target: Obj, to: i32, length: i32) -> (&'static KnownClass, String) {
    let wrong_type = |problem| (&errors::ARRAY_STORE, problem);
    let mismatch = |from, into| wrong_type(format!("type mismatch: can not copy {from}[] into {into}[]"));
    let (offered, wanted) = match (source.class().component, target.class().component) {
        (None, _) => return wrong_type(format!("source type {} is not an array", source.class())),
        (_, None) => return wrong_type(format!("destination type {} is not an array", target.class())),
        (Some(offered), Some(wanted)) => (offered, wanted),
    };
    let kind = |element: ClassId| if element.is_primitive() { element.source_name() } else { "object array".into() };
    if offered.basic_type != wanted.basic_type {
        return mismatch(kind(offered), kind(wanted));
    }
    let outside = |what: String, index: i64, array: Obj| {
        format!("{what} index {index} out of bounds for {}[{}]", kind(offered), array.length())
    };
    let sides = [("source", source, i64::from(from)), ("destination", target, i64::from(to))];
    let early = sides.iter().find_map(|&(side, array, start)| (start < 0).then(|| outside(side.into(), start, array)));
    let negative = (length < 0).then(|| format!("length {length} is negative"));
    let late = sides.iter().find_map(|&(side, array, start)| {
        let end = start + i64::from(length);
        (end > array.length() as i64).then(|| outside(format!("last {side}"), end, array))
    });
    match early.or(negative).or(late) {
        Some(problem) => (&errors::ARRAY_INDEX, problem),
        None if !wanted.is_subtype_of(offered) => mismatch(offered.to_string(), wanted.to_string()),
        None => wrong_type(format!(
            "element type mismatch: can not cast one of the elements of {offered}[] \
             to the type of the destination array, {wanted}"
        )),
    }
}
