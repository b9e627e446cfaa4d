//! Checks of attribute tables. An attribute that is unknown, misplaced or newer than its class is ignored.

use hashbrown::HashSet;
use smallvec::SmallVec;

use super::{Checked, Checker};
use crate::classfile::attributes::{MethodParameters, introduced_in};
use crate::classfile::reader::{Item, Reader};
use crate::classfile::version::JAVA_5;
use crate::classfile::{
    AccessFlags, Attributes, BasicType, BootstrapMethod, Constant, CpIndex, EnclosingMethod, FormatError, InnerClass,
    RecordComponent, Table, mutf8,
};

/// What an attribute table belongs to.
#[derive(Clone, Copy)]
pub enum Owner {
    Class,
    Field,
    StaticField { descriptor: CpIndex },
    Method { argument_slots: u32 },
    Code { length: u32, max_locals: u16 },
    RecordComponent,
}

impl Owner {
    fn bad_name_message(self) -> &'static str {
        match self {
            Self::Class | Self::RecordComponent => "Attribute name has bad constant pool index",
            Self::Field | Self::StaticField { .. } => "Invalid field attribute index",
            Self::Method { .. } => "Invalid method attribute name index",
            Self::Code { .. } => "Invalid code attribute name index",
        }
    }
}

#[derive(Clone, Copy)]
pub struct Attribute<'c> {
    pub name: &'c [u8],
    pub body: &'c [u8],
}

impl Attribute<'_> {
    pub fn name(&self) -> impl std::fmt::Display {
        mutf8::to_string(self.name)
    }
}

#[derive(PartialEq)]
enum Multiplicity {
    Single,
    Any,
}

impl<'c> Checker<'c> {
    pub(super) fn attributes(&mut self, attributes: Attributes<'c>, owner: Owner) -> Checked {
        let mut singles = SmallVec::<[&[u8]; 8]>::new();
        for (index, body) in attributes.iter() {
            self.move_to(body);
            let Some(name) = self.pool.utf8(index) else {
                return Err(self.in_file(format_args!("{} {index}", owner.bad_name_message())));
            };
            let attribute = Attribute { name, body };
            if self.class.major >= introduced_in(name) && self.attribute(attribute, owner)? == Multiplicity::Single {
                ensure!(self, !singles.contains(&name), "Multiple '{}' attributes", attribute.name());
                singles.push(name);
            }
        }
        let nests_twice = singles.contains(&&b"NestHost"[..]) && singles.contains(&&b"NestMembers"[..]);
        ensure!(self, !nests_twice, "Conflicting NestHost and NestMembers attributes");
        Ok(())
    }

    fn attribute(&mut self, attribute: Attribute<'c>, owner: Owner) -> Checked<Multiplicity> {
        match (owner, attribute.name) {
            (Owner::Code { length, .. }, b"LineNumberTable") => self.line_numbers(attribute, length)?,
            (Owner::Code { length, max_locals }, b"LocalVariableTable" | b"LocalVariableTypeTable") => {
                self.local_variables(attribute, length, max_locals)?;
            }
            (Owner::Method { .. }, b"Exceptions") => self.classes(attribute)?,
            (
                Owner::Class | Owner::Field | Owner::StaticField { .. } | Owner::Method { .. },
                b"Synthetic" | b"Deprecated",
            ) => {
                self.body::<()>(attribute)?;
            }
            _ => return self.single_attribute(attribute, owner),
        }
        Ok(Multiplicity::Any)
    }

    fn single_attribute(&mut self, attribute: Attribute<'c>, owner: Owner) -> Checked<Multiplicity> {
        match (owner, attribute.name) {
            (Owner::Code { .. }, b"StackMapTable") => {}
            (Owner::Code { .. }, _) => return Ok(Multiplicity::Any),
            (Owner::Method { argument_slots }, b"Code") => self.code(attribute, argument_slots)?,
            (Owner::Method { .. }, b"MethodParameters") => _ = self.body::<MethodParameters>(attribute)?,
            (Owner::StaticField { descriptor }, b"ConstantValue") => self.constant_value(attribute, descriptor)?,
            (_, b"Signature") | (Owner::Class, b"SourceFile") => {
                let index = self.body(attribute)?;
                ensure!(
                    self,
                    self.is_utf8(index),
                    "Invalid {} attribute at constant pool index {index}",
                    attribute.name()
                );
            }
            (Owner::Class, b"InnerClasses") => self.inner_classes(attribute)?,
            (Owner::Class, b"EnclosingMethod") => self.enclosing_method(attribute)?,
            (Owner::Class, b"BootstrapMethods") => self.bootstrap_methods(attribute)?,
            (Owner::Class, b"NestHost") => {
                let host = self.body(attribute)?;
                ensure!(self, self.is_class(host), "Nest-host class_info_index {host} has bad constant type");
            }
            (Owner::Class, b"NestMembers") => self.classes(attribute)?,
            (Owner::Class, b"PermittedSubclasses") => {
                ensure!(
                    self,
                    !self.class.flags.contains(AccessFlags::FINAL),
                    "PermittedSubclasses attribute in final class"
                );
                self.classes(attribute)?;
            }
            (Owner::Class, b"Record") => self.record(attribute)?,
            (Owner::Class, b"SourceDebugExtension")
            | (
                Owner::Method { .. },
                b"AnnotationDefault" | b"RuntimeVisibleParameterAnnotations" | b"RuntimeInvisibleParameterAnnotations",
            )
            | (_, b"RuntimeVisibleAnnotations" | b"RuntimeInvisibleAnnotations")
            | (_, b"RuntimeVisibleTypeAnnotations" | b"RuntimeInvisibleTypeAnnotations") => {}
            _ => return Ok(Multiplicity::Any),
        }
        Ok(Multiplicity::Single)
    }

    /// Decodes an attribute that must be exactly as long as its content.
    pub(super) fn body<T: Item<'c>>(&self, attribute: Attribute<'c>) -> Checked<T> {
        let mut reader = Reader::new(attribute.body);
        reader.read().filter(|_| reader.rest().is_empty()).ok_or_else(|| self.wrong_length(attribute))
    }

    fn wrong_length(&self, attribute: Attribute<'c>) -> FormatError {
        self.in_file(format_args!("Wrong {} attribute length {}", attribute.name(), attribute.body.len()))
    }

    fn classes(&self, attribute: Attribute<'c>) -> Checked {
        for index in self.body::<Table<CpIndex>>(attribute)? {
            ensure!(self, self.is_class(index), "{} class_info_index {index} has bad constant type", attribute.name());
        }
        Ok(())
    }

    fn constant_value(&self, attribute: Attribute<'c>, descriptor: CpIndex) -> Checked {
        let index = self.body(attribute)?;
        let descriptor = self.pool.utf8(descriptor).unwrap_or_default();
        let Some(value) = self.pool.get(index) else {
            return Err(self.in_file(format_args!("Bad initial value index {index} in ConstantValue attribute")));
        };
        let consistent = match BasicType::of_descriptor(descriptor) {
            BasicType::Reference => {
                let is_string = descriptor == b"Ljava/lang/String;" && matches!(value, Constant::String(_));
                ensure!(self, is_string, "Bad string initial value");
                true
            }
            BasicType::Long => matches!(value, Constant::Long(_)),
            BasicType::Float => matches!(value, Constant::Float(_)),
            BasicType::Double => matches!(value, Constant::Double(_)),
            _ => matches!(value, Constant::Integer(_)),
        };
        ensure!(self, consistent, "Inconsistent constant value type");
        Ok(())
    }

    fn inner_classes(&self, attribute: Attribute<'c>) -> Checked {
        // Old compilers padded the table and repeated entries.
        let old = self.class.major < JAVA_5;
        let entries: Table<InnerClass> = if old {
            Reader::new(attribute.body).read().ok_or_else(|| self.wrong_length(attribute))?
        } else {
            self.body(attribute)?
        };
        let mut seen = HashSet::with_capacity(entries.len());
        for entry @ InnerClass { inner, outer, name, flags } in entries {
            ensure!(self, self.is_class(inner), "inner_class_info_index {inner} has bad constant type");
            if let Some(outer) = outer {
                ensure!(self, self.is_class(outer), "outer_class_info_index {outer} has bad constant type");
                ensure!(self, !self.is_array(outer), "Outer class is an array class in InnerClasses attribute");
                ensure!(self, inner != outer, "Class is both outer and inner class");
            }
            if let Some(name) = name {
                ensure!(self, self.is_utf8(name), "inner_name_index {name} has bad constant type");
            }
            self.class_flags(flags.of_inner_class(self.class.major))?;
            ensure!(self, old || seen.insert(entry), "Duplicate entry in InnerClasses attribute");
        }
        Ok(())
    }

    fn enclosing_method(&self, attribute: Attribute<'c>) -> Checked {
        let EnclosingMethod { class, method } = self.body(attribute)?;
        ensure!(self, self.is_class(class), "Invalid or out-of-bounds class index in EnclosingMethod attribute");
        let is_method = method.is_none_or(|method| self.pool.name_and_type(method).is_some());
        ensure!(self, is_method, "Invalid or out-of-bounds method index in EnclosingMethod attribute");
        Ok(())
    }

    fn bootstrap_methods(&self, attribute: Attribute<'c>) -> Checked {
        for bootstrap in self.body::<Table<BootstrapMethod>>(attribute)? {
            let is_handle = matches!(self.pool.get(bootstrap.method), Some(Constant::MethodHandle { .. }));
            ensure!(self, is_handle, "bootstrap_method_index {} has bad constant type", bootstrap.method);
            for argument in bootstrap.arguments() {
                let is_loadable = self.pool.get(argument).is_some_and(|constant| constant.is_loadable());
                ensure!(self, is_loadable, "argument_index {argument} has bad constant type");
            }
        }
        Ok(())
    }

    fn record(&mut self, attribute: Attribute<'c>) -> Checked {
        for RecordComponent { name, descriptor, attributes } in self.body::<Table<RecordComponent>>(attribute)? {
            ensure!(self, self.is_utf8(name), "Invalid constant pool index {name} for name in Record attribute");
            ensure!(
                self,
                self.is_utf8(descriptor),
                "Invalid constant pool index {descriptor} for descriptor in Record attribute"
            );
            self.field_name_and_type(name, descriptor)?;
            self.attributes(attributes, Owner::RecordComponent)?;
        }
        Ok(())
    }
}
