//! Searches a rewound heap for what must not be in an image.

use std::collections::{BTreeMap, VecDeque};

use rustc_hash::FxHashMap;

use super::rewind::all_classes;
use super::{Fate, UNBOUND, fate};
use crate::heap::Ref;
use crate::jdk::known;
use crate::runtime::{Obj, Thread, vm};

/// How many of the holders of a stray object a complaint names.
const HOLDERS_SHOWN: usize = 12;

/// One complaint for each kind of stray object, with what holds it. The heap has just been collected in full, and no
/// other thread runs.
pub fn strays(thread: &mut Thread) -> Vec<String> {
    let mut objects = Vec::new();
    // SAFETY: no other thread runs.
    unsafe { vm().heap.for_each_old(|object| objects.push(object)) };
    let describe = |thread: &mut Thread, object: Ref, how: fn(&Thread, Obj) -> Option<String>| {
        thread.scope(|thread| how(thread, thread.handle(object)?))
    };
    let strays: BTreeMap<String, Ref> =
        objects.into_iter().filter_map(|object| Some((describe(thread, object, fault)?, object))).collect();
    let holders = if strays.is_empty() { FxHashMap::default() } else { nearest_holders() };
    let complain = |(fault, object): (String, Ref)| {
        let chain = std::iter::successors(holders.get(&object.bits()), |holder| holders.get(&holder.bits()));
        let names: Vec<_> = chain.take(HOLDERS_SHOWN).filter_map(|&holder| describe(thread, holder, name)).collect();
        format!("{fault} is held by [{}]", names.join(", "))
    };
    strays.into_iter().map(complain).collect()
}

fn fault(thread: &Thread, object: Obj) -> Option<String> {
    let class = object.class();
    let is_of_this_run = fate(class) == Fate::Reset || object.is_instance_of(known::THREAD.loaded()?);
    match Some(class) == known::STRING.loaded() {
        true => Some(object.to_rust_string(thread)).filter(|text| text.contains(UNBOUND)),
        false => is_of_this_run.then(|| format!("an instance of {class}")),
    }
}

fn name(_: &Thread, object: Obj) -> Option<String> {
    let is_mirror = Some(object.class()) == known::CLASS.loaded();
    Some(if is_mirror { format!("class {}", object.mirrored()) } else { object.class().to_string() })
}

/// For each object, the next one on a shortest way from a class.
fn nearest_holders() -> FxHashMap<u32, Ref> {
    let mut pending: VecDeque<Ref> = all_classes().map(|class| class.mirror().raw()).collect();
    let mut holders: FxHashMap<u32, Ref> = pending.iter().map(|mirror| (mirror.bits(), Ref::NULL)).collect();
    while let Some(holder) = pending.pop_front() {
        let mut reach = |object: Ref| {
            holders.entry(object.bits()).or_insert_with(|| {
                pending.push_back(object);
                holder
            });
        };
        // SAFETY: the object has been reached from a class, and no other thread runs.
        unsafe { vm().heap.for_each_referred(holder, &mut reach) };
    }
    holders
}
