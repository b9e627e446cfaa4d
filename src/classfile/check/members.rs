//! Checks of fields and methods.

use hashbrown::HashSet;

use super::attributes::Owner;
use super::{Checked, Checker};
use crate::classfile::{AccessFlags, Member};

const MAX_ARGUMENT_SLOTS: u32 = 255;

impl<'c> Checker<'c> {
    pub(super) fn fields(&mut self) -> Checked {
        for &Member { flags, name, descriptor, attributes } in &self.class.fields {
            self.move_to(attributes.raw());
            if !flags.is_legal_for_field(self.is_interface(), self.class.major) {
                return Err(self.in_class("Illegal field modifiers", &format!(": 0x{:X}", flags.bits())));
            }
            ensure!(self, self.is_utf8(name), "Invalid constant pool index {name} for field name");
            ensure!(self, self.is_utf8(descriptor), "Invalid constant pool index {descriptor} for field signature");
            self.field_name_and_type(name, descriptor)?;
            let owner =
                if flags.contains(AccessFlags::STATIC) { Owner::StaticField { descriptor } } else { Owner::Field };
            self.attributes(attributes, owner)?;
        }
        self.distinct("field", &self.class.fields)
    }

    pub(super) fn methods(&mut self) -> Checked {
        self.class.methods.iter().try_for_each(|method| self.method(method))?;
        self.distinct("method", &self.class.methods)
    }

    fn method(&mut self, method: &Member<'c>) -> Checked {
        let Member { flags, name, descriptor, attributes } = *method;
        self.move_to(attributes.raw());
        ensure!(self, self.is_utf8(name), "Illegal constant pool index {name} for method name");
        ensure!(self, self.is_utf8(descriptor), "Illegal constant pool index {descriptor} for method signature");
        self.method_flags(method)?;
        self.method_name_and_type(name, descriptor)?;
        let argument_slots = self.names.parameter_slots(descriptor) + u32::from(!flags.contains(AccessFlags::STATIC));
        ensure!(self, argument_slots <= MAX_ARGUMENT_SLOTS, "Too many arguments in method signature");

        let needs_code = !flags.intersects(AccessFlags::NATIVE | AccessFlags::ABSTRACT);
        let has_code = attributes.find(self.pool, "Code").is_some();
        ensure!(self, needs_code || !has_code, "Code attribute in native or abstract methods");
        self.attributes(attributes, Owner::Method { argument_slots })?;
        ensure!(self, has_code || !needs_code, "Absent Code attribute in method that is not native or abstract");
        Ok(())
    }

    fn method_flags(&self, method: &Member<'c>) -> Checked {
        let (flags, name) = (method.flags, self.pool.utf8(method.name).unwrap_or_default());
        if name == b"<clinit>" {
            ensure!(self, flags.contains(AccessFlags::STATIC), "Method <clinit> is not static");
            return Ok(());
        }
        let is_constructor = name == b"<init>";
        let legal = if self.is_interface() {
            flags.is_legal_for_interface_method(self.class.major)
        } else {
            flags.is_legal_for_class_method(is_constructor, self.class.major)
        };
        if !legal {
            let after = format!(" has illegal modifiers: 0x{:X}", flags.bits());
            return Err(self.in_class(&format!("Method {}", self.text(method.name)), &after));
        }
        ensure!(self, !(is_constructor && self.is_interface()), "Interface cannot have a method named <init>");
        Ok(())
    }

    fn distinct(&mut self, kind: &str, members: &[Member<'c>]) -> Checked {
        let mut seen = HashSet::with_capacity(members.len());
        for &Member { name, descriptor, attributes, .. } in members {
            self.move_to(attributes.raw());
            ensure!(
                self,
                seen.insert((self.names.canonical(name), self.names.canonical(descriptor))),
                "Duplicate {kind} name \"{}\" with signature \"{}\"",
                self.text(name),
                self.text(descriptor)
            );
        }
        Ok(())
    }
}
