//! Checks of the constant pool.

use super::names::Role;
use super::{Checked, Checker};
use crate::classfile::error::Problem;
use crate::classfile::pool::tag;
use crate::classfile::version::{JAVA_1, JAVA_1_4, JAVA_7, JAVA_8, JAVA_11};
use crate::classfile::{Constant, CpIndex, FormatError, RefKind, mutf8};

impl<'c> Checker<'c> {
    pub(super) fn constants(&mut self) -> Checked {
        self.for_each_constant(Self::encoding)?;
        self.for_each_constant(Self::references)?;
        self.for_each_constant(Self::meaning)
    }

    pub(super) fn bootstrap_indices(&mut self) -> Checked {
        let count = self.class.attributes.bootstrap_methods(self.pool).len();
        self.for_each_constant(|this, _, constant| {
            if let Constant::Dynamic { bootstrap, .. } | Constant::InvokeDynamic { bootstrap, .. } = constant {
                ensure!(this, count > 0, "Missing BootstrapMethods attribute");
                ensure!(this, usize::from(bootstrap) < count, "Short length on BootstrapMethods");
            }
            Ok(())
        })
    }

    fn for_each_constant(&mut self, check: impl Fn(&mut Self, CpIndex, Constant<'c>) -> Checked) -> Checked {
        for (index, &offset) in self.class.pool_offsets.iter().enumerate().filter(|&(_, &offset)| offset != 0) {
            let index = CpIndex(index as u16);
            self.offset = offset as usize;
            // The parser has seen every tag and length, so only a method handle can fail to decode.
            let Some(constant) = self.pool.get(index) else {
                return Err(self.in_file(format_args!("Bad method handle kind at constant pool index {index}")));
            };
            check(self, index, constant)?;
        }
        Ok(())
    }

    fn encoding(&mut self, _: CpIndex, constant: Constant<'c>) -> Checked {
        let tag = self.class.bytes[self.offset];
        let introduced = match tag {
            tag::METHOD_HANDLE | tag::METHOD_TYPE | tag::INVOKE_DYNAMIC => JAVA_7,
            tag::DYNAMIC => JAVA_11,
            _ => JAVA_1,
        };
        ensure!(self, self.class.major >= introduced, "Class file version does not support constant tag {tag}");
        match constant {
            Constant::Utf8(text) => {
                let legal = mutf8::is_well_formed(text, self.class.major < JAVA_1_4);
                ensure!(self, legal, "Illegal UTF8 string in constant pool");
            }
            Constant::Module(_) | Constant::Package(_) => {
                ensure!(self, self.class.is_module(), "Unknown constant tag {tag}");
            }
            _ => {}
        }
        Ok(())
    }

    /// Each index in a constant leads to the right kind of constant.
    fn references(&mut self, _: CpIndex, constant: Constant<'c>) -> Checked {
        let is_utf8 = |constant| matches!(constant, Constant::Utf8(_));
        let is_name_and_type = |constant| matches!(constant, Constant::NameAndType { .. });
        match constant {
            Constant::Utf8(_) | Constant::Integer(_) | Constant::Float(_) | Constant::Long(_) | Constant::Double(_) => {
                Ok(())
            }
            Constant::Class(text)
            | Constant::String(text)
            | Constant::MethodType(text)
            | Constant::Module(text)
            | Constant::Package(text) => self.refers(text, is_utf8),
            Constant::FieldRef { class, name_and_type }
            | Constant::MethodRef { class, name_and_type }
            | Constant::InterfaceMethodRef { class, name_and_type } => {
                self.refers(class, |constant| matches!(constant, Constant::Class(_)))?;
                self.refers(name_and_type, is_name_and_type)
            }
            Constant::NameAndType { name, descriptor } => {
                self.refers(name, is_utf8)?;
                self.refers(descriptor, is_utf8)
            }
            Constant::MethodHandle { kind, reference } => self.handle_reference(kind, reference),
            Constant::Dynamic { name_and_type, .. } | Constant::InvokeDynamic { name_and_type, .. } => {
                self.refers(name_and_type, is_name_and_type)
            }
        }
    }

    fn refers(&self, index: CpIndex, is_expected: impl Fn(Constant<'c>) -> bool) -> Checked {
        ensure!(self, self.pool.get(index).is_some_and(is_expected), "Invalid constant pool index {index}");
        Ok(())
    }

    fn handle_reference(&self, kind: RefKind, reference: CpIndex) -> Checked {
        self.refers(reference, |_| true)?;
        let expected = match (kind, self.pool.get(reference)) {
            (_, Some(Constant::FieldRef { .. })) if kind.is_field() => return Ok(()),
            _ if kind.is_field() => "a field",
            (RefKind::InvokeInterface, Some(Constant::InterfaceMethodRef { .. })) => return Ok(()),
            (RefKind::InvokeInterface, _) => "an interface method",
            (_, Some(Constant::MethodRef { .. })) => return Ok(()),
            (RefKind::InvokeStatic | RefKind::InvokeSpecial, Some(Constant::InterfaceMethodRef { .. }))
                if self.class.major >= JAVA_8 =>
            {
                return Ok(());
            }
            _ => "a method",
        };
        let before = format!("Invalid constant pool index {reference} in class file ");
        Err(FormatError::new(self.offset, Problem::Around(before, format!(" (not {expected})"))))
    }

    /// The strings that a constant leads to are legal for its purpose.
    fn meaning(&mut self, index: CpIndex, constant: Constant<'c>) -> Checked {
        match constant {
            Constant::Class(name) => {
                ensure!(self, self.names.is_legal(name, Role::ClassName), "Illegal class name \"{}\"", self.text(name));
            }
            Constant::NameAndType { name, descriptor } => {
                if let Some(empty) = [descriptor, name].into_iter().find(|&text| self.pool.utf8(text) == Some(b"")) {
                    return Err(self.in_class(&format!("Illegal zero length constant pool entry at {empty}"), ""));
                }
            }
            Constant::FieldRef { name_and_type, .. } | Constant::Dynamic { name_and_type, .. } => {
                let (name, descriptor) = self.name_and_type(name_and_type);
                self.field_name_and_type(name, descriptor)?;
            }
            Constant::MethodRef { name_and_type, .. } => {
                let (name, descriptor) = self.name_and_type(name_and_type);
                self.method_name_and_type(name, descriptor)?;
                ensure!(
                    self,
                    self.pool.utf8(name) != Some(b"<clinit>"),
                    "Bad method name at constant pool index {name}"
                );
            }
            Constant::InterfaceMethodRef { name_and_type, .. } | Constant::InvokeDynamic { name_and_type, .. } => {
                let (name, descriptor) = self.name_and_type(name_and_type);
                self.method_name_and_type(name, descriptor)?;
            }
            Constant::MethodType(descriptor) if !self.names.is_legal(descriptor, Role::MethodDescriptor) => {
                let after = format!(" has illegal signature \"{}\"", self.text(descriptor));
                return Err(self.in_class("Method \"\"", &after));
            }
            Constant::MethodHandle { kind, reference } if !kind.is_field() && kind != RefKind::InvokeInterface => {
                let constructs = self.pool.member_ref(reference).is_some_and(|member| member.name == b"<init>");
                if kind == RefKind::NewInvokeSpecial {
                    ensure!(self, constructs, "Bad constructor name at constant pool index {index}");
                } else {
                    ensure!(self, !constructs, "Bad method name at constant pool index {index}");
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn name_and_type(&self, index: CpIndex) -> (CpIndex, CpIndex) {
        match self.pool.get(index) {
            Some(Constant::NameAndType { name, descriptor }) => (name, descriptor),
            _ => unreachable!("references are checked before meanings"),
        }
    }
}
