//! Making objects and arrays.

use super::collect::collect;
use super::{ClassId, JResult, Obj, Primitive, Thread, array_class, vm};
use crate::classfile::{AccessFlags, BasicType};
use crate::heap::{ARRAY_LENGTH_OFFSET, HEADER_SIZE, Ref, Request, cards};
use crate::jdk::known::{self, errors};

/// As on HotSpot, the longest array is a little shorter than `Integer.MAX_VALUE`.
const LONGEST_ARRAY: i32 = i32::MAX - 2;

impl Thread {
    #[inline]
    fn allocate_bytes(&mut self, bytes: usize) -> JResult<usize> {
        self.tlab.bump(bytes).map_or_else(|| self.allocate_slowly(bytes), Ok)
    }

    #[cold]
    fn allocate_slowly(&mut self, bytes: usize) -> JResult<usize> {
        let (heap, stress) = (&vm().heap, vm().options.stress.gc_every);
        if let Some(period) = stress {
            self.allocations_under_stress += 1;
            if self.allocations_under_stress.is_multiple_of(period) {
                let is_full = (self.allocations_under_stress / period).is_multiple_of(16);
                self.collect(if is_full { Request::Full } else { Request::Young });
            }
        }
        // Under stress the buffer is left closed, so that every allocation comes here to be counted.
        let mut tlab = std::mem::take(&mut self.tlab);
        tlab.end = std::mem::take(&mut self.closed_buffer_end).max(tlab.end);
        let address = heap.allocate(&mut tlab, bytes).or_else(|| {
            let collections = heap.collections();
            self.stop_world(|world| {
                tlab.retire();
                let after_other = (heap.collections() != collections).then(|| heap.allocate(&mut tlab, bytes));
                after_other.flatten().or_else(|| {
                    collect(world, Request::Allocation { bytes }).then(|| heap.allocate(&mut tlab, bytes))?
                })
            })
        });
        if stress.is_some() {
            self.closed_buffer_end = std::mem::replace(&mut tlab.end, tlab.top);
        }
        self.tlab = tlab;
        address.ok_or_else(|| self.throw_out_of_memory("Java heap space"))
    }

    /// Allocates an object of `bytes` bytes, and writes the word that tells its size.
    #[inline]
    pub(super) fn allocate_sized(&mut self, class: ClassId, bytes: usize, size_word: (usize, u32)) -> JResult<Obj> {
        let object = Ref::from_address(self.allocate_bytes(bytes)?);
        // SAFETY: the memory is fresh and large enough.
        unsafe {
            object.write(size_word.0, size_word.1);
            object.write(0, class.bits());
        }
        Ok(self.handle(object).expect("a new object is not null"))
    }

    /// An instance of an initialised class, with no constructor run and no finalizer registered.
    #[inline]
    pub fn allocate(&mut self, class: ClassId) -> JResult<Obj> {
        self.allocate_sized(class, class.layout.instance_size as usize, (0, 0))
    }

    /// Does all that `new` does: checks and initialises the class, allocates, and registers a finalizer.
    pub fn new_instance(&mut self, class: ClassId) -> JResult<Obj> {
        if class.flags.intersects(AccessFlags::ABSTRACT | AccessFlags::INTERFACE) {
            return Err(self.throw(&errors::INSTANTIATION, class));
        }
        class.initialize(self)?;
        let object = self.allocate(class)?;
        self.register_finalizer(object)
    }

    fn register_finalizer(&mut self, object: Obj) -> JResult<Obj> {
        if object.class().has_finalizer {
            known::REGISTER_FINALIZER.call(self, &[object.into()])?;
        }
        Ok(object)
    }

    /// A zeroed array of the array class `class`.
    #[inline]
    pub fn new_array(&mut self, class: ClassId, length: i32) -> JResult<Obj> {
        match length {
            ..0 => Err(errors::negative_array_size(self, length)),
            0..=LONGEST_ARRAY => {
                self.allocate_sized(class, class.layout.array_size(length as u32), (ARRAY_LENGTH_OFFSET, length as u32))
            }
            _ => Err(self.throw_out_of_memory("Requested array size exceeds VM limit")),
        }
    }

    /// A zeroed array, if there is room without a collection. Nothing keeps it alive.
    pub fn try_new_array(&mut self, class: ClassId, length: u32) -> Option<Ref> {
        if vm().options.stress.gc_every.is_some() {
            return None;
        }
        let bytes = class.layout.array_size(length);
        let array = Ref::from_address(vm().heap.allocate(&mut self.tlab, bytes)?);
        // SAFETY: the memory is fresh and large enough.
        unsafe {
            array.write(ARRAY_LENGTH_OFFSET, length);
            array.write(0, class.bits());
        }
        Some(array)
    }

    pub fn new_array_of(&mut self, component: ClassId, length: usize) -> JResult<Obj> {
        let class = array_class(self, component)?;
        self.new_array(class, i32::try_from(length).unwrap_or(i32::MAX))
    }

    pub fn new_primitive_array<T: Primitive>(&mut self, element_type: BasicType, elements: &[T]) -> JResult<Obj> {
        let array = self.new_array_of(vm().primitive_class(element_type), elements.len())?;
        array.elements_mut(self).copy_from_slice(elements);
        Ok(array)
    }

    /// An array of `component` that holds what `element` makes of each item.
    pub fn new_object_array<T>(
        &mut self,
        component: ClassId,
        items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
        mut element: impl FnMut(&mut Self, T) -> JResult<Option<Obj>>,
    ) -> JResult<Obj> {
        let items = items.into_iter();
        let array = self.new_array_of(component, items.len())?;
        for (index, item) in items.enumerate() {
            self.scope(|thread| element(thread, item).map(|value| array.set_element(index, value)))?;
        }
        Ok(array)
    }

    /// As `multianewarray`: `class` has at least as many dimensions as there are `lengths`.
    pub fn new_multi_array(&mut self, class: ClassId, lengths: &[i32]) -> JResult<Obj> {
        if let Some(negative) = lengths.iter().find(|&&length| length < 0) {
            return Err(errors::negative_array_size(self, *negative));
        }
        match (lengths, class.component) {
            ([length, inner @ ..], Some(component)) if !inner.is_empty() => {
                self.new_object_array(component, 0..*length, |thread, _| {
                    thread.new_multi_array(component, inner).map(Some)
                })
            }
            _ => self.new_array(class, lengths[0]),
        }
    }

    /// A shallow copy, as `Object.clone` makes once it has checked that it may.
    pub fn copy_object(&mut self, original: Obj) -> JResult<Obj> {
        // SAFETY: a handle holds a live object.
        let size = unsafe { original.raw().size() };
        let copy = self.allocate_sized(original.class(), size, (0, 0))?;
        let (from, to) = (original.raw().address() + HEADER_SIZE, copy.raw().address() + HEADER_SIZE);
        // SAFETY: both objects have `size` bytes; the copy's length arrives before the next safepoint.
        unsafe {
            std::ptr::copy_nonoverlapping(from as *const u8, to as *mut u8, size - HEADER_SIZE);
            if !vm().heap.is_young(copy.raw()) {
                cards::mark_range(to, size - HEADER_SIZE);
            }
        }
        self.register_finalizer(copy)
    }
}
