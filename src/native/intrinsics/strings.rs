//! The loops of `String` and of its encoders.

use std::ops::Range;

use super::Intrinsic;
use super::Meaning::*;
use super::leaf::{Array, Object, intrinsics, span};
use super::search::{self, Unit};
use crate::jdk::strings::VALUE;

type Bytes = Array<u8>;
type Chars = Array<u16>;

const ASCII_LIMIT: u16 = 0x7f;
const LATIN1_LIMIT: u16 = 0xff;

/// A `String` that keeps a `char[]`.
pub const CHAR_STRING: &[Intrinsic] = intrinsics! {
    "equals" "(Ljava/lang/Object;)Z" => Opaque, strings_equal;
    "compareTo" "(Ljava/lang/String;)I" => Opaque, |a, b| Some(search::compare(&chars_of(a)?, &chars_of(b)?));
    "indexOf" "(Ljava/lang/String;I)I" => Opaque, |text, pattern, start| find_from(&chars_of(text)?, &chars_of(pattern)?, start);
    "indexOf" "(II)I" => Opaque, find_code_point;
};

pub const LATIN1: &[Intrinsic] = intrinsics! {
    "equals" "([B[B)Z" => Opaque, |a: Bytes, b: Bytes| search::equal(&a, &b);
    "compareTo" "([B[B)I" => Opaque, |a: Bytes, b: Bytes| search::compare(&a, &b);
    "hashCode" "([B)I" => Opaque, |text: Bytes| search::hash(0, &text);
    "indexOfChar" "([BIII)I" => Opaque, |text: Bytes, unit: u8, start, end| find_unit(&text, unit, start..end);
    "indexOf" "([BI[BII)I" => Opaque,
        |text: Bytes, end, pattern: Bytes, length, start| find_prefix(&text, start..end, &pattern, length);
    "inflate" "([BI[CII)V" => Opaque,
        |source: Bytes, from, mut target: Chars, to, length| widen(&source, from, &mut target, to, length);
    "inflate" "([BI[BII)V" => Opaque,
        |source: Bytes, from, mut target: Bytes, to, length| widen(&source, from, target.chars_mut(), to, length);
};

pub const UTF16: &[Intrinsic] = intrinsics! {
    "getChar" "([BI)C" => GetChar, |text: Bytes, index: u32| text.chars().get(index as usize).copied();
    "putChar" "([BII)V" => PutChar,
        |mut text: Bytes, index: u32, unit: u16| text.chars_mut().get_mut(index as usize).map(|place| *place = unit);
    "compareTo" "([B[B)I" => Opaque, |a: Bytes, b: Bytes| search::compare(a.chars(), b.chars());
    "hashCode" "([B)I" => Opaque, |text: Bytes| search::hash(0, text.chars());
    "getChars" "([BII[CI)V" => Opaque, |source: Bytes, start: u32, end: u32, mut target: Chars, to| {
        widen(source.chars(), start, &mut target, to, end.checked_sub(start)?)
    };
    "indexOfChar" "([BIII)I" => Opaque, |text: Bytes, unit: i32, start, end| match u16::try_from(unit) {
        Ok(unit) => find_unit(text.chars(), unit, start..end),
        Err(_) => Some(-1),
    };
    "indexOfUnsafe" "([BI[BII)I" => Opaque,
        |text: Bytes, end, pattern: Bytes, length, start| find_prefix(text.chars(), start..end, pattern.chars(), length);
    "indexOfLatin1Unsafe" "([BI[BII)I" => Opaque,
        |text: Bytes, end, pattern: Bytes, length, start| find_prefix(text.chars(), start..end, &pattern, length);
};

/// These answer with the number of chars that they could compress.
pub const COUNTING_COMPRESS: &[Intrinsic] = intrinsics! {
    "compress" "([CI[BII)I" => Opaque, narrow_chars::<LATIN1_LIMIT>;
    "compress" "([BI[BII)I" => Opaque, narrow_utf16;
};

/// These answer with zero unless they could compress all.
pub const WHOLE_COMPRESS: &[Intrinsic] = intrinsics! {
    "compress" "([CI[BII)I" => Opaque, |source, from, target, to, length| {
        narrow_chars::<LATIN1_LIMIT>(source, from, target, to, length).map(|count| all_or_none(count, length))
    };
    "compress" "([BI[BII)I" => Opaque, |source, from, target, to, length| {
        narrow_utf16(source, from, target, to, length).map(|count| all_or_none(count, length))
    };
};

pub const CODING: &[Intrinsic] = intrinsics! {
    "countPositives" "([BII)I" => Opaque, count_ascii;
    "hasNegatives" "([BII)Z" => Opaque, |bytes, start, length| Some(count_ascii(bytes, start, length)? != length);
    "implEncodeISOArray" "([CI[BII)I" => Opaque, narrow_chars::<LATIN1_LIMIT>;
    "implEncodeISOArray" "([BI[BII)I" => Opaque, narrow_utf16;
    "implEncodeAsciiArray" "([CI[BII)I" => Opaque, narrow_chars::<ASCII_LIMIT>;
};

#[inline(always)]
fn chars_of(string: Object) -> Option<Chars> {
    // SAFETY: the rows that come here pass strings, of a library that keeps them in a `char[]`.
    unsafe { Array::in_field(string, VALUE.offset()) }
}

fn strings_equal(this: Object, other: Option<Object>) -> Option<bool> {
    match other.filter(|other| other.class() == this.class()) {
        Some(other) => Some(this == other || search::equal(&chars_of(this)?, &chars_of(other)?)),
        None => Some(false),
    }
}

#[inline(always)]
fn find_from(text: &[u16], pattern: &[u16], start: i32) -> Option<i32> {
    let end = text.len() as u32;
    search_within(text, (start.max(0) as u32).min(end)..end, |searched| search::find(searched, pattern))
}

fn find_code_point(text: Object, code_point: u32, start: i32) -> Option<i32> {
    match (u16::try_from(code_point), char::from_u32(code_point)) {
        (Ok(unit), _) => find_from(&chars_of(text)?, &[unit], start),
        (_, Some(supplementary)) => find_from(&chars_of(text)?, supplementary.encode_utf16(&mut [0; 2]), start),
        _ => Some(-1),
    }
}

/// Searches a part of `text`, and gives an index into the whole, or -1.
#[inline(always)]
fn search_within<T>(text: &[T], part: Range<u32>, search: impl FnOnce(&[T]) -> Option<usize>) -> Option<i32> {
    let searched = text.get(span(part.start, part.end.checked_sub(part.start)?))?;
    Some(search(searched).map_or(-1, |index| part.start as i32 + index as i32))
}

#[inline(always)]
fn find_unit<T: Unit>(text: &[T], unit: T, part: Range<u32>) -> Option<i32> {
    search_within(text, part, |searched| unit.find(searched))
}

/// Looks for the first `length` units of `pattern`.
#[inline(always)]
fn find_prefix<T: Unit, P: Unit>(text: &[T], part: Range<u32>, pattern: &[P], length: u32) -> Option<i32> {
    let pattern = pattern.get(..length as usize)?;
    search_within(text, part, |searched| search::find(searched, pattern))
}

#[inline(always)]
fn widen<T: Unit>(source: &[T], from: u32, target: &mut [u16], to: u32, length: u32) -> Option<()> {
    let (source, target) = (source.get(span(from, length))?, target.get_mut(span(to, length))?);
    target.iter_mut().zip(source).for_each(|(wide, &unit)| *wide = unit.into());
    Some(())
}

/// Copies chars to bytes until one is above `limit`, and says how many it copied.
#[inline(always)]
fn narrow(limit: u16, source: &[u16], from: u32, target: &mut [u8], to: u32, length: u32) -> Option<u32> {
    let (source, target) = (source.get(span(from, length))?, target.get_mut(span(to, length))?);
    let count = search::count_up_to(limit, source);
    target.iter_mut().zip(&source[..count]).for_each(|(byte, &unit)| *byte = unit as u8);
    Some(count as u32)
}

fn narrow_chars<const LIMIT: u16>(source: Chars, from: u32, mut target: Bytes, to: u32, length: u32) -> Option<u32> {
    narrow(LIMIT, &source, from, &mut target, to, length)
}

fn narrow_utf16(source: Bytes, from: u32, mut target: Bytes, to: u32, length: u32) -> Option<u32> {
    narrow(LATIN1_LIMIT, source.chars(), from, &mut target, to, length)
}

fn all_or_none(count: u32, length: u32) -> u32 {
    if count == length { count } else { 0 }
}

fn count_ascii(bytes: Bytes, start: u32, length: u32) -> Option<u32> {
    Some(search::count_up_to(ASCII_LIMIT, bytes.get(span(start, length))?) as u32)
}
