//! Checks of the `Code` attribute. The instructions and the stack maps are the verifier's business.

use hashbrown::HashMap;

use super::attributes::{Attribute, Owner};
use super::{Checked, Checker};
use crate::classfile::version::JAVA_5;
use crate::classfile::{Attributes, BasicType, Code, ExceptionHandler, LineNumber, LocalVariable, Table};

const MAX_CODE_LENGTH: u32 = 0xffff;

impl<'c> Checker<'c> {
    pub(super) fn code(&mut self, attribute: Attribute<'c>, argument_slots: u32) -> Checked {
        let code: Code = self.body(attribute)?;
        let length = code.bytecode.len() as u32;
        ensure!(self, (1..=MAX_CODE_LENGTH).contains(&length), "Invalid method Code length {length}");
        ensure!(self, argument_slots <= code.max_locals.into(), "Arguments can't fit into locals");
        for ExceptionHandler { start, end, handler, catch_type } in code.handlers() {
            ensure!(self, start < end && u32::from(end) <= length, "Illegal exception table range");
            ensure!(self, u32::from(handler) < length, "Illegal exception table handler");
            let catches_class = catch_type.is_none_or(|class| self.is_class(class));
            ensure!(self, catches_class, "Catch type in exception table has bad constant type");
        }
        self.attributes(code.attributes, Owner::Code { length, max_locals: code.max_locals })?;
        if self.class.major >= JAVA_5 {
            self.distinct_variables(code.attributes)?;
        }
        Ok(())
    }

    pub(super) fn line_numbers(&self, attribute: Attribute<'c>, code_length: u32) -> Checked {
        let mut entries: Table<LineNumber> = self.body(attribute)?;
        ensure!(self, entries.all(|entry| u32::from(entry.start) < code_length), "Invalid pc in LineNumberTable");
        Ok(())
    }

    pub(super) fn local_variables(&mut self, attribute: Attribute<'c>, code_length: u32, max_locals: u16) -> Checked {
        let table = attribute.name();
        for LocalVariable { start, length, name, descriptor, slot } in self.body::<Table<LocalVariable>>(attribute)? {
            ensure!(self, u32::from(start) < code_length, "Invalid start_pc {start} in {table}");
            ensure!(self, u32::from(start) + u32::from(length) <= code_length, "Invalid length {length} in {table}");
            ensure!(self, self.is_utf8(name), "Name index {name} in {table} has bad constant type");
            ensure!(self, self.is_utf8(descriptor), "Signature index {descriptor} in {table} has bad constant type");
            let slots = if attribute.name == b"LocalVariableTable" {
                self.field_name_and_type(name, descriptor)?;
                BasicType::of_descriptor(self.pool.utf8(descriptor).unwrap_or_default()).slots()
            } else {
                self.field_name(name)?;
                1
            };
            ensure!(self, u32::from(slot) + u32::from(slots) <= max_locals.into(), "Invalid index {slot} in {table}");
        }
        Ok(())
    }

    /// No variable is listed twice, and each generic signature belongs to a listed variable.
    fn distinct_variables(&self, attributes: Attributes<'c>) -> Checked {
        let identity = |variable: LocalVariable| (variable.start, variable.length, variable.name, variable.slot);
        let mut has_signature = HashMap::with_capacity(attributes.local_variables(self.pool).count());
        for variable in attributes.local_variables(self.pool) {
            let is_new = has_signature.insert(identity(variable), false).is_none();
            ensure!(self, is_new, "Duplicated LocalVariableTable attribute entry '{}'", self.text(variable.name));
        }
        if has_signature.is_empty() {
            return Ok(());
        }
        for variable in attributes.local_variable_types(self.pool) {
            let (had, name) = (has_signature.insert(identity(variable), true), variable.name);
            ensure!(self, had.is_some(), "LVTT entry for '{}' does not match any LVT entry", self.text(name));
            ensure!(
                self,
                had == Some(false),
                "Duplicated LocalVariableTypeTable attribute entry '{}'",
                self.text(name)
            );
        }
        Ok(())
    }
}
