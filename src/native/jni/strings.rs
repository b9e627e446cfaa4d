//! Strings. C code always gets a copy, which it may not change.

use std::ffi::CStr;

use super::arrays::{checked_range, copy_for_c};
use crate::classfile::mutf8;
use crate::jdk::known::errors;
use crate::jdk::strings::{Characters, characters};
use crate::runtime::{JResult, Obj, Thread, strings};

pub(super) fn new(thread: &mut Thread, chars: *const u16, length: i32) -> JResult<Obj> {
    // SAFETY: C code passes that many characters.
    let chars = if length > 0 { unsafe { std::slice::from_raw_parts(chars, length as usize) } } else { &[] };
    strings::from_chars(thread, chars)
}

pub(super) fn new_utf(thread: &mut Thread, text: Option<&CStr>) -> JResult<Option<Obj>> {
    text.map(|text| strings::from_modified_utf8(thread, text.to_bytes())).transpose()
}

pub(super) fn length(thread: &mut Thread, string: Obj) -> usize {
    match characters(thread, string) {
        Characters::Latin1(bytes) => bytes.len(),
        Characters::Utf16(units) => units.len(),
    }
}

pub(super) fn utf_length(thread: &mut Thread, string: Obj) -> usize {
    string.to_modified_utf8(thread).len()
}

pub(super) fn chars(thread: &mut Thread, string: Obj, is_copy: Option<&mut u8>) -> *mut u16 {
    copy_for_c(&string.to_chars(thread), is_copy)
}

pub(super) fn utf_chars(thread: &mut Thread, string: Obj, is_copy: Option<&mut u8>) -> *mut u8 {
    copy_for_c(&string.to_modified_utf8(thread), is_copy)
}

/// Touches no object, so the thread stays as it is.
pub(super) unsafe extern "C" fn release(_: *mut Thread, _string: usize, copy: *mut libc::c_void) {
    // SAFETY: C code passes what `copy_for_c` gave it.
    unsafe { libc::free(copy) }
}

fn substring(thread: &mut Thread, string: Obj, start: i32, count: i32) -> JResult<Vec<u16>> {
    let range = checked_range(start, count, length(thread, string));
    let range = range.ok_or_else(|| thread.throw_without_message(&errors::STRING_INDEX))?;
    Ok(match characters(thread, string) {
        Characters::Latin1(bytes) => bytes[range].iter().map(|&byte| byte.into()).collect(),
        Characters::Utf16(units) => units[range].to_vec(),
    })
}

pub(super) fn region(thread: &mut Thread, string: Obj, start: i32, count: i32, buffer: *mut u16) -> JResult<()> {
    let units = substring(thread, string, start, count)?;
    // SAFETY: C code passes room for `count` characters.
    unsafe { buffer.copy_from_nonoverlapping(units.as_ptr(), units.len()) };
    Ok(())
}

pub(super) fn utf_region(thread: &mut Thread, string: Obj, start: i32, count: i32, buffer: *mut u8) -> JResult<()> {
    let mut bytes = mutf8::encode(&substring(thread, string, start, count)?);
    if !buffer.is_null() {
        bytes.push(0);
        // SAFETY: C code passes room for the encoded characters and, as HotSpot needs too, a terminator.
        unsafe { buffer.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    }
    Ok(())
}
