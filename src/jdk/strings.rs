//! How a `String` holds its characters: in a `char[]`, or from JDK 9 in a `byte[]` with a coder.

use super::known::{STRING, known_fields};
use crate::classfile::BasicType;
use crate::runtime::{JResult, MethodId, Obj, Thread, vm};

known_fields! {
    VALUE: Obj = STRING."value";
    CODER: u8 = STRING."coder";
}

const LATIN1: u8 = 0;
const UTF16: u8 = 1;

pub enum Characters<'a> {
    Latin1(&'a [u8]),
    Utf16(&'a [u16]),
}

pub fn characters(thread: &Thread, string: Obj) -> Characters<'_> {
    let Some(value) = VALUE.get(thread, string) else { return Characters::Latin1(&[]) };
    if !CODER.exists() {
        return Characters::Utf16(value.elements(thread));
    }
    match CODER.get(string) {
        LATIN1 => Characters::Latin1(value.elements(thread)),
        // SAFETY: any two bytes are a `u16`, and array elements start at an even address.
        _ => Characters::Utf16(unsafe { value.elements::<u8>(thread).align_to().1 }),
    }
}

/// Whether `StringUTF16.compress` answers with how far it came, rather than with zero, if it cannot finish.
pub fn compress_counts(compress: MethodId) -> bool {
    compress.name.is("compress") && compress.class.methods.iter().any(|method| method.name.is("coderFromArrayLen"))
}

pub fn new_string(thread: &mut Thread, chars: &[u16]) -> JResult<Obj> {
    let class = STRING.load(thread)?;
    let string = thread.allocate(class)?;
    thread.scope(|thread| {
        let value = match CODER.exists() {
            true => encode(thread, string, chars)?,
            false => thread.new_primitive_array(BasicType::Char, chars)?,
        };
        VALUE.set(string, Some(value));
        Ok(string)
    })
}

fn encode(thread: &mut Thread, string: Obj, chars: &[u16]) -> JResult<Obj> {
    let coder = if chars.iter().all(|&unit| unit <= 0xff) { LATIN1 } else { UTF16 };
    let value = thread.new_array_of(vm().primitive_class(BasicType::Byte), chars.len() << coder)?;
    let bytes = value.elements_mut::<u8>(thread);
    match coder {
        LATIN1 => bytes.iter_mut().zip(chars).for_each(|(byte, &unit)| *byte = unit as u8),
        _ => bytes.chunks_exact_mut(2).zip(chars).for_each(|(pair, unit)| pair.copy_from_slice(&unit.to_ne_bytes())),
    }
    CODER.set(string, coder);
    Ok(value)
}
