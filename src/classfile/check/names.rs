//! The legality of names and descriptors, remembered by pool index.

use hashbrown::HashMap;

use super::{Checked, Checker};
use crate::classfile::version::{JAVA_5, JAVA_7};
use crate::classfile::{ClassFile, ConstantPool, CpIndex, FormatError, descriptor};

/// What a string is used as.
#[derive(Clone, Copy)]
pub enum Role {
    /// The name in a `Class` constant, which may be an array's descriptor.
    ClassName,
    FieldName,
    MethodName,
    FieldDescriptor,
    MethodDescriptor,
}

#[derive(Clone, Copy, Default)]
struct Facts {
    /// A bit for each role in which the string was found legal.
    roles: u8,
    canonical: Option<CpIndex>,
    parameter_slots: Option<u32>,
}

/// Indices given to it must be those of `Utf8` constants.
pub struct Names<'c> {
    pool: ConstantPool<'c, 'c>,
    facts: Vec<Facts>,
    first_with_text: HashMap<&'c [u8], CpIndex>,
}

impl<'c> Names<'c> {
    pub fn new(class: &'c ClassFile<'c>) -> Self {
        let first_with_text = HashMap::with_capacity(2 * (class.fields.len() + class.methods.len()));
        Self { pool: class.pool(), facts: vec![Facts::default(); class.pool_offsets.len()], first_with_text }
    }

    fn text(&self, index: CpIndex) -> &'c [u8] {
        self.pool.utf8(index).unwrap_or_default()
    }

    /// The same index for all the constants that have the same text.
    pub fn canonical(&mut self, index: CpIndex) -> CpIndex {
        let text = self.text(index);
        let canonical = &mut self.facts[usize::from(index.0)].canonical;
        *canonical.get_or_insert_with(|| *self.first_with_text.entry(text).or_insert(index))
    }

    pub fn parameter_slots(&mut self, method: CpIndex) -> u32 {
        let text = self.text(method);
        let slots = &mut self.facts[usize::from(method.0)].parameter_slots;
        *slots.get_or_insert_with(|| descriptor::parameter_slots(text) as u32)
    }

    pub fn is_legal(&mut self, index: CpIndex, role: Role) -> bool {
        let bit = 1 << role as u8;
        let legal = self.facts[usize::from(index.0)].roles & bit != 0 || self.judge(self.text(index), role);
        if legal {
            self.facts[usize::from(index.0)].roles |= bit;
        }
        legal
    }

    fn judge(&self, text: &[u8], role: Role) -> bool {
        let old = self.pool.major() < JAVA_5;
        let is_class_name = if old { is_old_class_name } else { descriptor::is_class_name };
        match role {
            Role::ClassName if !text.starts_with(b"[") => is_class_name(text),
            Role::ClassName | Role::FieldDescriptor => descriptor::is_field_descriptor_with(text, is_class_name),
            Role::MethodDescriptor => descriptor::is_method_descriptor_with(text, is_class_name),
            Role::MethodName if descriptor::is_initialiser_name(text) => true,
            Role::FieldName | Role::MethodName if old => is_old_class_name(text) && !text.contains(&b'/'),
            Role::FieldName => descriptor::is_field_name(text),
            Role::MethodName => descriptor::is_method_name(text),
        }
    }
}

/// Before Java 5 a name was made of Java identifiers. Any character beyond ASCII passes for a letter.
fn is_old_class_name(name: &[u8]) -> bool {
    name.first().is_some_and(|first| !first.is_ascii_digit())
        && name.iter().all(|&byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'/' | 0x80..))
        && !name.windows(2).any(|pair| pair == b"//")
}

impl Checker<'_> {
    pub(super) fn field_name_and_type(&mut self, name: CpIndex, descriptor: CpIndex) -> Checked {
        self.field_name(name)?;
        if !self.names.is_legal(descriptor, Role::FieldDescriptor) {
            return Err(self.illegal_signature("Field", name, descriptor));
        }
        Ok(())
    }

    pub(super) fn field_name(&mut self, name: CpIndex) -> Checked {
        if !self.names.is_legal(name, Role::FieldName) {
            return Err(self.in_class(&format!("Illegal field name \"{}\"", self.text(name)), ""));
        }
        Ok(())
    }

    pub(super) fn method_name_and_type(&mut self, name: CpIndex, descriptor: CpIndex) -> Checked {
        if !self.names.is_legal(name, Role::MethodName) {
            return Err(self.in_class(&format!("Illegal method name \"{}\"", self.text(name)), ""));
        }
        let suits_name = match self.names.text(name) {
            b"<clinit>" if self.class.major >= JAVA_7 => self.names.text(descriptor) == b"()V",
            b"<clinit>" | b"<init>" => self.names.text(descriptor).ends_with(b")V"),
            _ => true,
        };
        if !suits_name || !self.names.is_legal(descriptor, Role::MethodDescriptor) {
            return Err(self.illegal_signature("Method", name, descriptor));
        }
        Ok(())
    }

    fn illegal_signature(&self, kind: &str, name: CpIndex, descriptor: CpIndex) -> FormatError {
        let member = format!("{kind} \"{}\"", self.text(name));
        self.in_class(&member, &format!(" has illegal signature \"{}\"", self.text(descriptor)))
    }
}
