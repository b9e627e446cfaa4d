//! An image's index: a perfect hash table from names to locations.
//!
//! The file is a header, a table of redirections, a table of location offsets, the locations, the strings, and then
//! the resources. Tables are in the byte order of the machine that the JDK is for. The index takes over 1 MB, of
//! which a program needs little, so it stays on disk. Only the strings that many names share are kept.

use std::io::{self, BufRead, BufReader};
use std::path::Path;

use byteorder::{BigEndian, ByteOrder, NativeEndian, ReadBytesExt};
use parking_lot::RwLock;
use rustc_hash::FxHashMap;

use crate::classpath::file::{SharedFile, damaged};

const MAGIC: u32 = 0xcafe_dada;
const MAJOR_VERSION: u32 = 1;
const HEADER_WORDS: usize = 7;
const HASH_MULTIPLIER: u32 = 0x0100_0193;
/// Seven attributes of a tag and up to eight bytes, then the end tag.
const MAX_LOCATION_LEN: u64 = 7 * 9 + 1;
/// Enough for nearly every string in one read.
const STRING_BUFFER_LEN: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct StringOffset(pub u32);

#[derive(Clone, Copy)]
enum Attribute {
    Module = 1,
    Parent,
    Base,
    Extension,
    Offset,
    CompressedSize,
    Size,
}

/// A resource's attributes. Those that the image omits are zero, which as a string is the empty one.
pub(super) struct Location([u64; 8]);

impl Location {
    fn get(&self, attribute: Attribute) -> u64 {
        self.0[attribute as usize]
    }

    pub fn is_compressed(&self) -> bool {
        self.get(Attribute::CompressedSize) != 0
    }
}

/// The file, and where its later parts start.
#[derive(Debug)]
pub(super) struct Index {
    file: SharedFile,
    table_len: u32,
    /// The modules, folders and extensions met so far.
    shared_strings: RwLock<FxHashMap<StringOffset, Vec<u8>>>,
    locations: u64,
    strings: u64,
    resources: u64,
}

impl Index {
    pub fn open(path: &Path) -> io::Result<Index> {
        let file = SharedFile::open(path)?;
        let mut header = [0; HEADER_WORDS];
        NativeEndian::read_u32_into(&file.read_array::<{ HEADER_WORDS * 4 }>(0)?, &mut header);
        let [magic, version, _flags, _resource_count, table_len, locations_len, strings_len] = header;
        if magic != MAGIC || table_len == 0 {
            return Err(damaged("not a jimage file for this kind of machine"));
        }
        if version >> 16 != MAJOR_VERSION {
            return Err(damaged(format!("jimage version {} is not supported", version >> 16)));
        }
        let locations = (HEADER_WORDS as u64 + 2 * u64::from(table_len)) * 4;
        let strings = locations + u64::from(locations_len);
        let resources = strings + u64::from(strings_len);
        Ok(Index { file, table_len, shared_strings: RwLock::default(), locations, strings, resources })
    }

    pub fn find(&self, name: &[u8]) -> io::Result<Option<Location>> {
        let entry = |index: usize| self.file.read_array::<4>((HEADER_WORDS + index) as u64 * 4);
        // A redirection is the seed of a second hash or, where only one name has the first, that name's slot.
        let slot = match i32::from_ne_bytes(entry(self.slot(name, HASH_MULTIPLIER))?) {
            0 => return Ok(None),
            seed @ 1.. => self.slot(name, seed.cast_unsigned()),
            complement => !complement as usize,
        };
        if slot >= self.table_len as usize {
            return Err(damaged("a redirection leads out of the table"));
        }
        let location = self.location(u32::from_ne_bytes(entry(self.table_len as usize + slot)?))?;
        Ok((self.name(&location)? == name).then_some(location))
    }

    fn slot(&self, name: &[u8], seed: u32) -> usize {
        let hash = name.iter().fold(seed, |hash, &byte| hash.wrapping_mul(HASH_MULTIPLIER) ^ u32::from(byte));
        ((hash & 0x7fff_ffff) % self.table_len) as usize
    }

    pub fn location(&self, offset: u32) -> io::Result<Location> {
        let start = self.locations + u64::from(offset);
        let bytes = self.file.read(start, MAX_LOCATION_LEN.min(self.strings.saturating_sub(start)))?;
        let mut rest = &bytes[..];
        let mut location = Location([0; 8]);
        loop {
            let tag = usize::from(rest.read_u8()?);
            let (kind, len) = (tag >> 3, (tag & 7) + 1);
            if kind == 0 {
                return Ok(location);
            }
            let value = location.0.get_mut(kind).ok_or_else(|| damaged("a location has an unknown attribute"))?;
            *value = rest.read_uint::<BigEndian>(len)?;
        }
    }

    /// The location's whole name, `/module/parent/base.extension`.
    pub fn name(&self, location: &Location) -> io::Result<Vec<u8>> {
        use Attribute::{Base, Extension, Module, Parent};
        let mut name = Vec::with_capacity(STRING_BUFFER_LEN);
        for (before, part, after) in [("/", Module, "/"), ("", Parent, "/"), ("", Base, ""), (".", Extension, "")] {
            if let offset @ 1.. = location.get(part) as u32 {
                name.extend(before.as_bytes());
                match part {
                    Base => self.append_string(StringOffset(offset), &mut name)?,
                    _ => self.append_shared_string(StringOffset(offset), &mut name)?,
                }
                name.extend(after.as_bytes());
            }
        }
        Ok(name)
    }

    /// A string, in modified UTF-8.
    pub fn string(&self, offset: StringOffset) -> io::Result<Vec<u8>> {
        let mut string = Vec::new();
        self.append_string(offset, &mut string)?;
        Ok(string)
    }

    pub fn append_string(&self, offset: StringOffset, out: &mut Vec<u8>) -> io::Result<()> {
        let stream = self.file.stream(self.strings + u64::from(offset.0));
        match (BufReader::with_capacity(STRING_BUFFER_LEN, stream).read_until(0, out)?, out.pop()) {
            (1.., Some(0)) => Ok(()),
            _ => Err(damaged("a string reaches past the end of the file")),
        }
    }

    /// Like `append_string`, for a string that will be needed again.
    pub fn append_shared_string(&self, offset: StringOffset, out: &mut Vec<u8>) -> io::Result<()> {
        if let Some(string) = self.shared_strings.read().get(&offset) {
            out.extend(string);
            return Ok(());
        }
        let string = self.string(offset)?;
        out.extend(&string);
        self.shared_strings.write().insert(offset, string);
        Ok(())
    }

    pub fn stored_bytes(&self, location: &Location) -> io::Result<Vec<u8>> {
        let size = if location.is_compressed() { Attribute::CompressedSize } else { Attribute::Size };
        self.file.read(self.resources.saturating_add(location.get(Attribute::Offset)), location.get(size))
    }
}
