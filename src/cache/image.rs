//! An image's file: a header, then each part of the snapshot from a page's boundary, ready to be mapped.
//!
//! Summing the whole file would cost as much as the rest of a start. So a *stamp* beside it notes the identities that
//! the image and the JDK's files had when they were last checked, and only a change in those has them checked again.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::time::Duration;

use byteorder::{LittleEndian as LE, ReadBytesExt, WriteBytesExt};

use super::Refusal;
use super::key::{self, Identity, Key};
use super::store::Store;
use crate::jdk::installation::Jdk;
use crate::options::Options;
use crate::os::memory::{FilePart, page_size};
use crate::runtime::snapshot::Snapshot;

pub const EXTENSION: &str = "image";
const MAGIC: u64 = u64::from_le_bytes(*b"rjvmboot");
/// The checksum covers all that follows it.
const CHECKED_FROM: u64 = 12;
/// The kernel caches a file in pieces as big as it was written in, and maps a whole piece when a byte is touched.
const PIECE_BYTES: usize = 16 << 10;
/// How long a failure to make an image keeps a writer from trying again.
const FAILURE_LASTS: Duration = Duration::from_secs(3600);

pub struct Image {
    file: File,
    checksum: u32,
    key: Key,
    /// The properties that its state depends on, a line each.
    inputs: String,
    jdk_fingerprint: u64,
    jdk_files: Vec<Identity>,
    /// With the offset and length of each part.
    snapshot: Snapshot<(u64, usize)>,
}

pub fn name(key: &Key) -> String {
    format!("{}.{EXTENSION}", key.stem())
}

pub fn failure_name(key: &Key) -> String {
    format!("{}.failed", key.stem())
}

fn read_text(from: &mut impl Read) -> io::Result<String> {
    let len = from.read_u32::<LE>()?;
    io::read_to_string(from.take(len.into()))
}

impl Image {
    /// The image for a key, if it is whole and the JDK has not changed.
    pub fn find(store: &Store, key: &Key, jdk: &Jdk) -> Result<Self, Refusal> {
        let (file, metadata) =
            store.open(&name(key)).map_err(|refusal| recent_failure(store, key).unwrap_or(refusal))?;
        let image = Some(Self::read(file)?).filter(|image| image.key == *key).ok_or(Refusal::Damaged)?;
        let (jdk_files, stamp_name) = (key::identities(jdk), format!("{}.stamp", key.stem()));
        let stamp = format!("{:?} {jdk_files:?}\n", Identity::from(&metadata));
        if store.open(&stamp_name).is_ok_and(|(file, _)| io::read_to_string(file).is_ok_and(|found| found == stamp)) {
            return Ok(image);
        }
        if image.sum()? != image.checksum {
            return Err(Refusal::Damaged);
        }
        let is_rewritten = |(now, then): (&Identity, &Identity)| now.inode == then.inode && now != then;
        if jdk_files.iter().zip(&image.jdk_files).any(is_rewritten) || key::fingerprint(jdk)? != image.jdk_fingerprint {
            return Err(Refusal::Stale);
        }
        // A cache that cannot be written is checked at every start.
        let _ = store.put(&stamp_name, stamp.as_bytes());
        Ok(image)
    }

    /// Reads the header alone.
    pub fn read(file: File) -> Result<Self, Refusal> {
        Self::parse(file).ok().flatten().ok_or(Refusal::Damaged)
    }

    fn parse(file: File) -> io::Result<Option<Self>> {
        let mut header = BufReader::with_capacity(page_size(), &file);
        if header.read_u64::<LE>()? != MAGIC {
            return Ok(None);
        }
        let (checksum, key, inputs) = (header.read_u32::<LE>()?, Key(read_text(&mut header)?), read_text(&mut header)?);
        let mut number = || header.read_u64::<LE>();
        let (jdk_fingerprint, count) = (number()?, number()?);
        let jdk_files = (0..count).map(|_| Ok(Identity { inode: number()?, changed: number()? }));
        let jdk_files = jdk_files.collect::<io::Result<_>>()?;
        let mut snapshot = Snapshot { core: number()? as u32, anchors: [0; _], parts: [(0, 0); _] };
        snapshot.anchors.iter_mut().try_for_each(|anchor| number().map(|address| *anchor = address))?;
        snapshot.parts.iter_mut().try_for_each(|(_, len)| number().map(|bytes| *len = bytes as u32 as usize))?;
        let mut end = header.stream_position()?;
        for (offset, len) in &mut snapshot.parts {
            *offset = end.next_multiple_of(page_size() as u64);
            end = *offset + *len as u64;
        }
        Ok(Some(Self { file, checksum, key, inputs, jdk_fingerprint, jdk_files, snapshot }))
    }

    fn sum(&self) -> io::Result<u32> {
        let mut sum = crc32c::Crc32cWriter::new(io::sink());
        (&self.file).seek(SeekFrom::Start(CHECKED_FROM))?;
        io::copy(&mut BufReader::with_capacity(128 << 10, &self.file), &mut sum)?;
        Ok(sum.crc32c())
    }

    pub fn key(&self) -> &Key {
        &self.key
    }

    /// Refuses a launch that sets one of the image's inputs.
    pub fn admit(self, options: &Options) -> Result<Self, Refusal> {
        let set = self.inputs.lines().find(|name| options.property(name).is_some()).map(String::from);
        set.map_or(Ok(self), |name| Err(Refusal::Property(name)))
    }

    pub fn snapshot(&self) -> Snapshot<FilePart<'_>> {
        let Snapshot { anchors, core, parts } = self.snapshot;
        Snapshot { anchors, core, parts: parts.map(|(offset, len)| FilePart { file: &self.file, offset, len }) }
    }
}

fn recent_failure(store: &Store, key: &Key) -> Option<Refusal> {
    let (file, metadata) = store.open(&failure_name(key)).ok()?;
    let is_recent = metadata.modified().ok()?.elapsed().ok()? < FAILURE_LASTS;
    is_recent.then(|| io::read_to_string(file).ok().map(Refusal::Failed))?
}

/// The JDK as it was before anything was read from it.
pub struct JdkState {
    pub fingerprint: u64,
    pub files: Vec<Identity>,
}

pub fn write(to: &mut File, key: &Key, inputs: &str, jdk: &JdkState, snapshot: &Snapshot<Vec<u8>>) -> io::Result<()> {
    let mut bytes = [&MAGIC.to_le_bytes()[..], &[0; 4]].concat();
    for text in [&key.0, inputs] {
        bytes.write_u32::<LE>(text.len() as u32)?;
        bytes.extend(text.as_bytes());
    }
    let numbers = [jdk.fingerprint, jdk.files.len() as u64]
        .into_iter()
        .chain(jdk.files.iter().flat_map(|file| [file.inode, file.changed]))
        .chain([snapshot.core.into()])
        .chain(snapshot.anchors)
        .chain(snapshot.parts.iter().map(|part| part.len() as u64));
    bytes.extend(numbers.flat_map(u64::to_le_bytes));
    for part in &snapshot.parts {
        bytes.resize(bytes.len().next_multiple_of(page_size()), 0);
        bytes.extend(part);
    }
    let (head, checked) = bytes.split_at_mut(CHECKED_FROM as usize);
    head[size_of_val(&MAGIC)..].copy_from_slice(&crc32c::crc32c(checked).to_le_bytes());
    bytes.chunks(PIECE_BYTES).try_for_each(|piece| to.write_all(piece))?;
    // After a crash, a stamp must not vouch for pages that never reached the disk.
    to.sync_data()
}
