//! Modified UTF-8: each UTF-16 unit is encoded by itself in one to three bytes, and NUL takes two.

use std::borrow::Cow;

const REPLACEMENT: u16 = char::REPLACEMENT_CHARACTER as u16;

/// The first unit and the length of its encoding.
#[inline]
fn first_unit(bytes: &[u8]) -> Option<(u16, usize)> {
    let bits = |byte: u8, mask: u8| u16::from(byte & mask);
    match *bytes {
        [a @ 0x01..=0x7f, ..] => Some((a.into(), 1)),
        [a @ 0xc0..=0xdf, b @ 0x80..=0xbf, ..] => Some((bits(a, 0x1f) << 6 | bits(b, 0x3f), 2)),
        [a @ 0xe0..=0xef, b @ 0x80..=0xbf, c @ 0x80..=0xbf, ..] => {
            Some((bits(a, 0x0f) << 12 | bits(b, 0x3f) << 6 | bits(c, 0x3f), 3))
        }
        _ => None,
    }
}

fn encoded_length(unit: u16) -> usize {
    match unit {
        0x01..=0x7f => 1,
        0 | 0x80..=0x7ff => 2,
        _ => 3,
    }
}

/// Whether every byte stands for itself. It has no early exit, so that it is vectorised.
#[inline]
fn is_plain(bytes: &[u8]) -> bool {
    bytes.iter().fold(true, |plain, &byte| plain & (byte as i8 > 0))
}

/// The UTF-16 units, with U+FFFD for each malformed byte.
pub fn units(mut bytes: &[u8]) -> impl Iterator<Item = u16> + Clone {
    std::iter::from_fn(move || {
        let (unit, length) = first_unit(bytes).unwrap_or((REPLACEMENT, 1));
        bytes = bytes.get(length..)?;
        Some(unit)
    })
}

pub fn decode(bytes: &[u8]) -> Vec<u16> {
    let mut decoded = Vec::with_capacity(bytes.len());
    decoded.extend(units(bytes));
    decoded
}

pub fn encode(units: &[u16]) -> Vec<u8> {
    let continuation = |bits: u16| 0x80 | (bits & 0x3f) as u8;
    let mut bytes = Vec::with_capacity(units.len());
    for &unit in units {
        match encoded_length(unit) {
            1 => bytes.push(unit as u8),
            2 => bytes.extend([0xc0 | (unit >> 6) as u8, continuation(unit)]),
            _ => bytes.extend([0xe0 | (unit >> 12) as u8, continuation(unit >> 6), continuation(unit)]),
        }
    }
    bytes
}

/// The text, with U+FFFD for malformed bytes and lone surrogates.
pub fn to_string(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| String::from_utf16_lossy(&decode(bytes)).into(), Cow::Borrowed)
}

pub fn from_str(text: &str) -> Cow<'_, [u8]> {
    if text.bytes().all(|byte| (0x01..0xf0).contains(&byte)) {
        return text.as_bytes().into();
    }
    encode(&text.encode_utf16().collect::<Vec<_>>()).into()
}

/// Whether the bytes are well formed, with each unit in its shortest encoding.
pub fn is_valid(bytes: &[u8]) -> bool {
    is_well_formed(bytes, false)
}

/// Compilers before Java 1.4 could spend more bytes on a unit than it needs.
pub(super) fn is_well_formed(mut bytes: &[u8], allow_overlong: bool) -> bool {
    if is_plain(bytes) {
        return true;
    }
    while let Some((unit, length)) = first_unit(bytes)
        && (allow_overlong || length == encoded_length(unit))
    {
        bytes = &bytes[length..];
    }
    bytes.is_empty()
}
