//! Positioned reads of a file whose contents are not trusted.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;

use flate2::{Decompress, FlushDecompress, Status};

/// Deflate cannot shrink anything by more than this factor.
const MAX_DEFLATE_RATIO: u64 = 1032;

/// An open file. It has no cursor, so threads share it freely.
#[derive(Debug)]
pub(super) struct SharedFile {
    file: File,
    len: u64,
}

impl SharedFile {
    pub fn open(path: &Path) -> io::Result<SharedFile> {
        let file = File::open(path)?;
        Ok(SharedFile { len: file.metadata()?.len(), file })
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    /// Reads exactly `len` bytes. The range is checked first, so a damaged length allocates nothing.
    pub fn read(&self, offset: u64, len: u64) -> io::Result<Vec<u8>> {
        if len > self.len.saturating_sub(offset) {
            return Err(damaged("a record reaches past the end of the file"));
        }
        let mut bytes = vec![0; len as usize];
        self.file.read_exact_at(&mut bytes, offset)?;
        Ok(bytes)
    }

    pub fn read_array<const N: usize>(&self, offset: u64) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.file.read_exact_at(&mut bytes, offset)?;
        Ok(bytes)
    }

    /// The file from `offset` on, as a stream.
    pub fn stream(&self, offset: u64) -> impl Read {
        Stream { file: &self.file, offset }
    }
}

struct Stream<'a> {
    file: &'a File,
    offset: u64,
}

impl Read for Stream<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read_at(buffer, self.offset)?;
        self.offset += count as u64;
        Ok(count)
    }
}

pub(super) fn damaged(cause: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause.into())
}

/// What surrounds a deflate stream.
#[derive(PartialEq)]
pub(super) enum Framing {
    Raw,
    Zlib,
}

/// Inflates a stream that is said to hold `size` bytes.
pub(super) fn inflate(compressed: &[u8], size: u64, framing: Framing) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size.min(compressed.len() as u64 * MAX_DEFLATE_RATIO) as usize)?;
    match Decompress::new(framing == Framing::Zlib).decompress_vec(compressed, &mut bytes, FlushDecompress::Finish)? {
        Status::StreamEnd => Ok(bytes),
        _ => Err(damaged("the compressed data does not end at its recorded size")),
    }
}
