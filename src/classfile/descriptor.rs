//! Names and descriptors: taking them apart and telling whether they are legal.

use super::{BasicType, mutf8};

pub const MAX_DIMENSIONS: usize = 255;

/// The number of leading `[`.
#[inline]
pub fn dimensions(field: &[u8]) -> usize {
    field.iter().take_while(|&&byte| byte == b'[').count()
}

/// Splits off the field descriptor at the start, if there is one.
#[inline]
fn split_field(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let dimensions = dimensions(bytes);
    let last = match bytes.get(dimensions)? {
        b'Z' | b'C' | b'F' | b'D' | b'B' | b'S' | b'I' | b'J' => dimensions,
        b'L' => bytes.iter().position(|&byte| byte == b';')?,
        _ => return None,
    };
    Some(bytes.split_at(last + 1))
}

/// The field descriptors of a method's parameters.
#[derive(Clone)]
pub struct Parameters<'a> {
    rest: &'a [u8],
}

impl<'a> Iterator for Parameters<'a> {
    type Item = &'a [u8];

    #[inline]
    fn next(&mut self) -> Option<&'a [u8]> {
        let (parameter, rest) = split_field(self.rest)?;
        self.rest = rest;
        Some(parameter)
    }
}

#[inline]
pub fn parameters(method: &[u8]) -> Parameters<'_> {
    Parameters { rest: method.strip_prefix(b"(").unwrap_or_default() }
}

/// The slots that a method's parameters take, not counting a receiver.
pub fn parameter_slots(method: &[u8]) -> usize {
    parameters(method).map(|parameter| usize::from(BasicType::of_descriptor(parameter).slots())).sum()
}

pub fn return_type(method: &[u8]) -> &[u8] {
    // A class name may hold a parenthesis, so searching for one will not do.
    let mut parameters = parameters(method);
    parameters.by_ref().for_each(drop);
    parameters.rest.strip_prefix(b")").unwrap_or_default()
}

/// The `Name` of `LName;`.
#[inline]
pub fn class_name(field: &[u8]) -> Option<&[u8]> {
    field.strip_prefix(b"L")?.strip_suffix(b";")
}

/// A type as Java source spells it: `java.lang.String[]`.
pub fn java_name(field: &[u8]) -> String {
    let (brackets, element) = field.split_at(dimensions(field));
    let name = match class_name(element) {
        Some(class) => mutf8::to_string(class).replace('/', "."),
        None => BasicType::of_descriptor(element).java_name().to_owned(),
    };
    name + &"[]".repeat(brackets.len())
}

/// Whether this can name a field, a local variable or one part of a class's name.
pub fn is_field_name(name: &[u8]) -> bool {
    !name.is_empty() && !name.iter().any(|byte| matches!(byte, b'.' | b';' | b'[' | b'/'))
}

pub fn is_initialiser_name(name: &[u8]) -> bool {
    matches!(name, b"<init>" | b"<clinit>")
}

pub fn is_method_name(name: &[u8]) -> bool {
    is_initialiser_name(name) || is_field_name(name) && !name.iter().any(|byte| matches!(byte, b'<' | b'>'))
}

/// Whether this is the internal name of a class or interface, such as `java/lang/String`.
pub fn is_class_name(name: &[u8]) -> bool {
    // Without an early exit, the loop is vectorised.
    let is_bad = |(&byte, &next)| (byte == b'.') | (byte == b';') | (byte == b'[') | ((byte == b'/') & (next == b'/'));
    let [first, ..] = name else { return false };
    *first != b'/'
        && is_field_name(&name[name.len() - 1..])
        && !name.iter().zip(&name[1..]).fold(false, |bad, pair| bad | is_bad(pair))
}

pub fn is_field_descriptor(field: &[u8]) -> bool {
    is_field_descriptor_with(field, is_class_name)
}

pub fn is_method_descriptor(method: &[u8]) -> bool {
    is_method_descriptor_with(method, is_class_name)
}

pub(super) fn is_field_descriptor_with(field: &[u8], is_class_name: impl Fn(&[u8]) -> bool) -> bool {
    let dimensions = dimensions(field);
    dimensions <= MAX_DIMENSIONS
        && split_field(field).is_some_and(|(_, rest)| rest.is_empty())
        && class_name(&field[dimensions..]).is_none_or(is_class_name)
}

pub(super) fn is_method_descriptor_with(method: &[u8], is_class_name: impl Fn(&[u8]) -> bool) -> bool {
    let is_field = |field: &[u8]| is_field_descriptor_with(field, &is_class_name);
    let mut parameters = parameters(method);
    parameters.all(is_field)
        && parameters.rest.strip_prefix(b")").is_some_and(|result| result == b"V" || is_field(result))
}
