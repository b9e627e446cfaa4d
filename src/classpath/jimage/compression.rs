//! Undoes `jlink --compress`: deflate, and the sharing of class files' strings through the image's string table.

use std::io::{self, ErrorKind};

use byteorder::{BigEndian, ByteOrder, NativeEndian, ReadBytesExt};

use super::index::{Index, StringOffset};
use crate::classpath::file::{Framing, damaged, inflate};

const MAGIC: u32 = 0xcafe_fafa;
const HEADER_LEN: usize = 29;
/// jlink applies each compressor at most once; the bound stops data that expands to itself.
const MAX_LAYERS: usize = 8;

const UTF8: u8 = 1;
const LONG: u8 = 5;
const DOUBLE: u8 = 6;
const SHARED_STRING: u8 = 23;
const SHARED_DESCRIPTOR: u8 = 25;

/// Peels off layers of compression, each of which starts with a header that names its compressor.
pub(super) fn expand(mut bytes: Vec<u8>, index: &Index) -> io::Result<Vec<u8>> {
    for _ in 0..MAX_LAYERS {
        let layer = bytes.split_at_checked(HEADER_LEN).filter(|(header, _)| NativeEndian::read_u32(header) == MAGIC);
        let Some((header, body)) = layer else { return Ok(bytes) };
        bytes = match &index.string(StringOffset(NativeEndian::read_u32(&header[20..])))?[..] {
            b"zip" => inflate(body, NativeEndian::read_u64(&header[12..]), Framing::Zlib)?,
            b"compact-cp" => restore_strings(body, index)?,
            other => return Err(damaged(format!("compressor {} is not supported", other.escape_ascii()))),
        };
    }
    Err(damaged("too many layers of compression"))
}

/// Turns the references to shared strings in a class file's constant pool back into strings.
fn restore_strings(mut rest: &[u8], index: &Index) -> io::Result<Vec<u8>> {
    let mut class = take(&mut rest, 10)?.to_vec();
    let mut slots = 1..BigEndian::read_u16(&class[8..]);
    while slots.next().is_some() {
        let string = match rest.read_u8()? {
            SHARED_STRING => index.string(StringOffset(varint(&mut rest)?))?,
            SHARED_DESCRIPTOR => descriptor(&mut rest, index)?,
            UTF8 => {
                let len = rest.read_u16::<BigEndian>()?;
                take(&mut rest, len.into())?.to_vec()
            }
            tag => {
                class.push(tag);
                class.extend(take(&mut rest, constant_len(tag)?)?);
                if matches!(tag, LONG | DOUBLE) {
                    slots.next();
                }
                continue;
            }
        };
        let len = u16::try_from(string.len()).map_err(|_| damaged("a shared string is too long"))?;
        class.push(UTF8);
        class.extend(len.to_be_bytes());
        class.extend(string);
    }
    class.extend(rest);
    Ok(class)
}

/// A descriptor is shared as its shape, like `(L;I)L;`, then a package and a simple name for each `L`.
fn descriptor(rest: &mut &[u8], index: &Index) -> io::Result<Vec<u8>> {
    let shape = index.string(StringOffset(varint(rest)?))?;
    let names_len = varint(rest)?;
    let mut names = take(rest, names_len as usize)?;
    let mut descriptor = Vec::new();
    for letter in shape {
        descriptor.push(letter);
        if letter == b'L' {
            let package_start = descriptor.len();
            index.append_shared_string(StringOffset(varint(&mut names)?), &mut descriptor)?;
            if descriptor.len() > package_start {
                descriptor.push(b'/');
            }
            index.append_string(StringOffset(varint(&mut names)?), &mut descriptor)?;
        }
    }
    Ok(descriptor)
}

/// A big-endian number: four bytes, or fewer if the top bit is set, when the next two bits count them.
fn varint(rest: &mut &[u8]) -> io::Result<u32> {
    let first = rest.read_u8()?;
    let (len, high) = if first & 0x80 == 0 { (4, first) } else { (first >> 5 & 3, first & 0x1f) };
    let low = take(rest, usize::from(len).saturating_sub(1))?;
    Ok(low.iter().fold(high.into(), |value, &byte| value << 8 | u32::from(byte)))
}

/// The length, after its tag, of a constant that is no string.
fn constant_len(tag: u8) -> io::Result<usize> {
    match tag {
        7 | 8 | 16 | 19 | 20 => Ok(2),
        15 => Ok(3),
        3 | 4 | 9..=12 | 17 | 18 => Ok(4),
        LONG | DOUBLE => Ok(8),
        _ => Err(damaged(format!("unknown constant tag {tag}"))),
    }
}

fn take<'a>(rest: &mut &'a [u8], len: usize) -> io::Result<&'a [u8]> {
    rest.split_off(..len).ok_or_else(|| ErrorKind::UnexpectedEof.into())
}
