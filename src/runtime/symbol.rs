//! Interned names and descriptors, in modified UTF-8. Equal text has equal handles.

use std::fmt;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::arena::{self, Arena, Id};
use super::table::Table;
use super::vm;
use crate::classfile::mutf8;

pub type Symbol = Id<Text>;

/// A symbol's length; its bytes follow.
#[repr(C)]
pub struct Text(u32);

impl Text {
    #[inline]
    pub fn bytes(&self) -> &'static [u8] {
        // SAFETY: only `intern` makes a `Text`, with this many bytes behind it.
        unsafe { arena::tail(self, self.0 as usize) }
    }

    pub fn is(&self, text: &str) -> bool {
        self.bytes() == text.as_bytes()
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&mutf8::to_string(self.bytes()))
    }
}

#[repr(C)]
pub struct SymbolTable {
    arena: Arena,
    table: Table,
}

impl SymbolTable {
    pub(super) fn new() -> Self {
        let arena = Arena::default();
        Self { table: Table::new(&arena, 1 << 13), arena }
    }
}

fn key_of(text: &[u8]) -> u32 {
    FxBuildHasher.hash_one(text) as u32 | 1
}

fn stored(bits: u32) -> Symbol {
    // SAFETY: the symbol table's values are all symbols.
    unsafe { Id::from_bits_unchecked(bits) }
}

impl Symbol {
    pub fn intern(text: impl AsRef<[u8]>) -> Self {
        let (text, SymbolTable { arena, table }) = (text.as_ref(), &vm().core.symbols);
        let (key, matches) = (key_of(text), |bits| stored(bits).bytes() == text);
        let add = || arena.allocate_with_tail(align_of::<Text>(), text, |_| Text(text.len() as u32)).bits();
        stored(table.find(key, matches).unwrap_or_else(|| table.find_or_add(arena, key, matches, add)))
    }

    /// The symbol for `text` if there is one; if not, no loaded class or member has that name.
    pub fn find(text: impl AsRef<[u8]>) -> Option<Self> {
        let text = text.as_ref();
        vm().core.symbols.table.find(key_of(text), |bits| stored(bits).bytes() == text).map(stored)
    }
}
