//! The zip format's central directory: finding it, scanning it and decoding its records.
//!
//! The zip crate decodes and keeps every record when it opens an archive. On JDK 8's rt.jar (20,000 entries, a 1.9 MB
//! directory) `ZipArchive::new` takes 8.4 ms and 4.8 MB, where reading the directory takes 0.25 ms. So the directory
//! streams once through a small buffer, only a hash and a position are kept of each name, and a record is read again
//! when its name is asked for.

use std::io::{self, BufRead, BufReader, Read};

use byteorder::{ByteOrder, LittleEndian as LE, ReadBytesExt};

use super::file::{SharedFile, damaged};

const END_SIGNATURE: &[u8] = b"PK\x05\x06";
const END_LEN: usize = 22;
const ZIP64_LOCATOR_SIGNATURE: &[u8] = b"PK\x06\x07";
const ZIP64_LOCATOR_LEN: usize = 20;
const ZIP64_END_SIGNATURE: &[u8] = b"PK\x06\x06";
const ZIP64_END_LEN: usize = 56;
const ZIP64_EXTRA_TAG: u16 = 1;
const RECORD_SIGNATURE: &[u8] = b"PK\x01\x02";
const RECORD_HEADER_LEN: usize = 46;
const LOCAL_SIGNATURE: &[u8] = b"PK\x03\x04";
const LOCAL_HEADER_LEN: usize = 30;
const SCAN_BUFFER_LEN: u64 = 32 * 1024;

/// Where a record starts, counted from the start of the directory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct RecordOffset(u32);

/// Where an entry's data is, and how it is stored.
pub(super) struct Data {
    pub offset: u64,
    pub method: u16,
    pub stored_size: u64,
    pub size: u64,
}

#[derive(Debug)]
pub(super) struct CentralDirectory {
    start: u64,
    len: u32,
    /// The length of whatever precedes the archive in its file, such as a shell script. Recorded offsets omit it.
    prefix_len: u64,
    stated_count: u64,
}

impl CentralDirectory {
    /// Finds the directory through the end record, which a comment of up to 64 KB may follow.
    pub fn locate(file: &SharedFile) -> io::Result<CentralDirectory> {
        for tail_len in [END_LEN, END_LEN + usize::from(u16::MAX)] {
            let tail_start = file.len().saturating_sub(tail_len as u64);
            let tail = file.read(tail_start, file.len() - tail_start)?;
            let mut ends = tail.windows(END_LEN).enumerate().rev().filter(|(_, end)| end.starts_with(END_SIGNATURE));
            if let Some(directory) = ends.find_map(|(at, end)| Self::from_end(file, tail_start + at as u64, end)) {
                return Ok(directory);
            }
        }
        Err(damaged("not a zip file: it has no central directory"))
    }

    /// Decodes what looks like an end record, unless it describes no directory.
    fn from_end(file: &SharedFile, position: u64, end: &[u8]) -> Option<CentralDirectory> {
        let (position, stated_count, len, stated_start) = match Self::zip64_end(file, position) {
            Some((position, end)) => {
                (position, LE::read_u64(&end[32..]), LE::read_u64(&end[40..]), LE::read_u64(&end[48..]))
            }
            None => (
                position,
                LE::read_u16(&end[10..]).into(),
                LE::read_u32(&end[12..]).into(),
                LE::read_u32(&end[16..]).into(),
            ),
        };
        let start = position.checked_sub(len)?;
        let prefix_len = start.checked_sub(stated_start)?;
        let has_records = len == 0 || file.read_array::<4>(start).ok()? == RECORD_SIGNATURE;
        has_records.then_some(CentralDirectory { start, len: len.try_into().ok()?, prefix_len, stated_count })
    }

    /// The zip64 end record and its position. It adjoins its locator, or else is where the locator says.
    fn zip64_end(file: &SharedFile, end_position: u64) -> Option<(u64, [u8; ZIP64_END_LEN])> {
        let locator_position = end_position.checked_sub(ZIP64_LOCATOR_LEN as u64)?;
        let locator = file.read_array::<ZIP64_LOCATOR_LEN>(locator_position).ok()?;
        if !locator.starts_with(ZIP64_LOCATOR_SIGNATURE) {
            return None;
        }
        [locator_position.checked_sub(ZIP64_END_LEN as u64)?, LE::read_u64(&locator[8..])]
            .into_iter()
            .filter_map(|position| Some((position, file.read_array(position).ok()?)))
            .find(|(_, end)| end.starts_with(ZIP64_END_SIGNATURE))
    }

    /// The number of records, if the end record is honest; never more than would fit.
    pub fn expected_count(&self) -> usize {
        self.stated_count.min(u64::from(self.len) / RECORD_HEADER_LEN as u64) as usize
    }

    /// Visits the names of the records in order, for as long as `visit` gives true.
    pub fn scan(&self, file: &SharedFile, mut visit: impl FnMut(&[u8], RecordOffset) -> bool) -> io::Result<()> {
        let len = u64::from(self.len);
        let mut reader = BufReader::with_capacity(len.min(SCAN_BUFFER_LEN) as usize, file.stream(self.start).take(len));
        let mut straddler = Vec::new();
        let (mut offset, mut goes_on) = (0, true);
        while goes_on && offset < self.len {
            let buffered = reader.fill_buf()?;
            let whole = buffered.first_chunk().map(Header::new).transpose()?;
            let record_len = match whole.filter(|header| header.record_len() <= buffered.len()) {
                Some(header) => {
                    goes_on = visit(&buffered[RECORD_HEADER_LEN..][..header.name_len()], RecordOffset(offset));
                    let record_len = header.record_len();
                    reader.consume(record_len);
                    record_len
                }
                None => {
                    let mut header = [0; RECORD_HEADER_LEN];
                    reader.read_exact(&mut header)?;
                    let header = Header::new(&header)?;
                    straddler.resize(header.record_len() - RECORD_HEADER_LEN, 0);
                    reader.read_exact(&mut straddler)?;
                    goes_on = visit(&straddler[..header.name_len()], RecordOffset(offset));
                    header.record_len()
                }
            };
            offset += record_len as u32;
        }
        Ok(())
    }

    /// Locates the data of the record at `offset`, provided that the record has this name.
    pub fn data(&self, file: &SharedFile, offset: RecordOffset, name: &[u8]) -> io::Result<Option<Data>> {
        let position = self.start + u64::from(offset.0);
        let record =
            file.read(position, ((RECORD_HEADER_LEN + name.len()) as u64).min((self.len - offset.0).into()))?;
        let (header, rest) = record.split_first_chunk().ok_or(io::ErrorKind::UnexpectedEof)?;
        let header = Header::new(header)?;
        if header.name_len() != name.len() || rest != name {
            return Ok(None);
        }

        // The order is that of the zip64 extra field, which holds those that do not fit in 32 bits.
        let mut fields = [24, 20, 42].map(|at| u64::from(LE::read_u32(&header.0[at..])));
        if fields.contains(&u32::MAX.into()) {
            let extra = file.read(position + record.len() as u64, header.extra_len() as u64)?;
            let mut wide = zip64_field(&extra).ok_or_else(|| damaged("a zip64 entry has no zip64 field"))?;
            for field in fields.iter_mut().filter(|field| **field == u32::MAX.into()) {
                *field = wide.read_u64::<LE>()?;
            }
        }
        let [size, stored_size, local_offset] = fields;

        let local_position = self.prefix_len.saturating_add(local_offset);
        let local = file.read_array::<LOCAL_HEADER_LEN>(local_position)?;
        if !local.starts_with(LOCAL_SIGNATURE) {
            return Err(damaged("the entry's local header has a bad signature"));
        }
        let name_and_extra_len = u64::from(LE::read_u16(&local[26..])) + u64::from(LE::read_u16(&local[28..]));
        let offset = local_position + LOCAL_HEADER_LEN as u64 + name_and_extra_len;
        Ok(Some(Data { offset, method: header.u16_at(10), stored_size, size }))
    }
}

/// The fixed part of a record. The name, the extra fields and a comment follow it.
struct Header<'a>(&'a [u8; RECORD_HEADER_LEN]);

impl<'a> Header<'a> {
    fn new(bytes: &'a [u8; RECORD_HEADER_LEN]) -> io::Result<Self> {
        if !bytes.starts_with(RECORD_SIGNATURE) {
            return Err(damaged("a record of the central directory has a bad signature"));
        }
        Ok(Header(bytes))
    }

    fn u16_at(&self, at: usize) -> u16 {
        LE::read_u16(&self.0[at..])
    }

    fn name_len(&self) -> usize {
        self.u16_at(28).into()
    }

    fn extra_len(&self) -> usize {
        self.u16_at(30).into()
    }

    fn record_len(&self) -> usize {
        RECORD_HEADER_LEN + self.name_len() + self.extra_len() + usize::from(self.u16_at(32))
    }
}

fn zip64_field(mut extra: &[u8]) -> Option<&[u8]> {
    loop {
        let tag = extra.read_u16::<LE>().ok()?;
        let len = extra.read_u16::<LE>().ok()?;
        let field = extra.split_off(..usize::from(len))?;
        if tag == ZIP64_EXTRA_TAG {
            return Some(field);
        }
    }
}
