//! `java.lang.String` objects, and the table of interned ones, which holds them weakly.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;

use super::roots::Strength;
use super::{JResult, Obj, Root, Symbol, Thread, vm};
use crate::classfile::mutf8;
pub use crate::jdk::strings::new_string as from_chars;
use crate::jdk::strings::{Characters, characters};

pub fn from_str(thread: &mut Thread, text: &str) -> JResult<Obj> {
    from_chars(thread, &text.encode_utf16().collect::<Vec<_>>())
}

pub fn from_modified_utf8(thread: &mut Thread, text: &[u8]) -> JResult<Obj> {
    from_chars(thread, &mutf8::decode(text))
}

impl Obj {
    /// The UTF-16 units of a string.
    pub fn to_chars(self, thread: &Thread) -> Vec<u16> {
        match characters(thread, self) {
            Characters::Latin1(bytes) => bytes.iter().map(|&byte| byte.into()).collect(),
            Characters::Utf16(units) => units.to_vec(),
        }
    }

    pub fn to_rust_string(self, thread: &Thread) -> String {
        String::from_utf16_lossy(&self.to_chars(thread))
    }

    /// A binary name like `java.lang.Object`, as class files spell it.
    pub fn to_internal_name(self, thread: &Thread) -> Symbol {
        let mut name = self.to_modified_utf8(thread);
        name.iter_mut().filter(|byte| **byte == b'.').for_each(|dot| *dot = b'/');
        Symbol::intern(name)
    }

    pub fn to_modified_utf8(self, thread: &Thread) -> Vec<u8> {
        mutf8::encode(&self.to_chars(thread))
    }
}

#[derive(Default)]
pub struct InternTable(Mutex<HashTable<(u32, Root)>>);

fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl InternTable {
    /// The interned string with these characters; if there is none, `candidate` becomes it.
    fn find_or_add(&self, thread: &Thread, chars: &[u16], candidate: Option<Obj>) -> Option<Obj> {
        let hash = FxBuildHasher.hash_one(chars) as u32;
        let is_equal = |string| match characters(thread, string) {
            Characters::Latin1(bytes) => bytes.iter().map(|&byte| u16::from(byte)).eq(chars.iter().copied()),
            Characters::Utf16(units) => units == chars,
        };
        let is_saved = |bits| saved_root(bits).object().is_some_and(is_equal);
        if let Some(bits) = vm().core.saved_strings.find(hash | 1, is_saved) {
            return thread.handle(saved_root(bits).raw());
        }
        let mut table = self.0.lock();
        let found = table.find(spread(hash), |(other, root)| *other == hash && root.object().is_some_and(is_equal));
        if let Some((_, root)) = found {
            return thread.handle(root.raw());
        }
        if table.len() == table.capacity() {
            remove_dead(&mut table);
            let live = table.len();
            table.reserve(live, |(hash, _)| spread(*hash));
        }
        let root = vm().roots.add_global(Strength::Weak, Some(candidate?));
        table.insert_unique(spread(hash), (hash, root), |(hash, _)| spread(*hash));
        candidate
    }

    pub(super) fn forget_dead(&self) {
        remove_dead(&mut self.0.lock());
    }
}

fn saved_root(bits: u32) -> Root {
    // SAFETY: `save_interned` stores only roots, and nothing frees those.
    unsafe { Root::from_bits_unchecked(bits) }
}

/// Moves the table into the method area.
pub(super) fn save_interned() {
    let core = vm().core;
    for (hash, root) in vm().strings.0.lock().drain() {
        core.saved_strings.find_or_add(&core.arena, hash | 1, |_| false, || root.bits());
    }
}

fn remove_dead(table: &mut HashTable<(u32, Root)>) {
    let dead = table.extract_if(|(_, root)| root.raw().is_null());
    dead.for_each(|(_, root)| vm().roots.remove_global(Strength::Weak, root));
}

/// `String.intern`.
pub fn intern(thread: &Thread, string: Obj) -> Obj {
    vm().strings.find_or_add(thread, &string.to_chars(thread), Some(string)).unwrap_or(string)
}

pub fn intern_chars(thread: &mut Thread, chars: &[u16]) -> JResult<Obj> {
    if let Some(known) = vm().strings.find_or_add(thread, chars, None) {
        return Ok(known);
    }
    let string = from_chars(thread, chars)?;
    Ok(vm().strings.find_or_add(thread, chars, Some(string)).unwrap_or(string))
}

pub fn intern_modified_utf8(thread: &mut Thread, text: &[u8]) -> JResult<Obj> {
    intern_chars(thread, &mutf8::decode(text))
}
