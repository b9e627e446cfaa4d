//! The format checks of JVMS 4.8, as strict as `java` is and no stricter.
//!
//! They take linear time: however often a string is mentioned, each question about it is answered once.

/// Refuses the class unless the condition holds. The message goes on with "in class file" and the name.
macro_rules! ensure {
    ($checker:expr, $condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($checker.in_file(format_args!($($message)+)));
        }
    };
}

mod attributes;
mod code;
mod members;
mod names;
mod pool;

use std::fmt;

use hashbrown::HashSet;

use self::attributes::Owner;
use self::names::Names;
use super::error::Problem;
use super::{AccessFlags, ClassFile, Constant, ConstantPool, CpIndex, FormatError, mutf8};

type Checked<T = ()> = Result<T, FormatError>;

const OBJECT: &[u8] = b"java/lang/Object";

pub(super) fn check(class: &ClassFile<'_>) -> Checked {
    let mut checker = Checker { class, pool: class.pool(), names: Names::new(class), offset: 0 };
    checker.constants()?;
    if class.is_module() {
        return Ok(());
    }
    checker.class_flags(class.flags)?;
    checker.hierarchy()?;
    checker.fields()?;
    checker.methods()?;
    checker.attributes(class.attributes, Owner::Class)?;
    checker.bootstrap_indices()
}

struct Checker<'c> {
    class: &'c ClassFile<'c>,
    pool: ConstantPool<'c, 'c>,
    names: Names<'c>,
    /// Where the piece being checked lies.
    offset: usize,
}

impl<'c> Checker<'c> {
    /// Takes a part of the class's bytes.
    fn move_to(&mut self, piece: &[u8]) {
        self.offset = piece.as_ptr().addr() - self.class.bytes.as_ptr().addr();
    }

    #[cold]
    fn in_file(&self, text: fmt::Arguments<'_>) -> FormatError {
        FormatError::new(self.offset, Problem::InFile(text.to_string()))
    }

    #[cold]
    fn in_class(&self, before: &str, after: &str) -> FormatError {
        FormatError::new(self.offset, Problem::Around(format!("{before} in class "), after.to_owned()))
    }

    /// A string for a message.
    fn text(&self, index: CpIndex) -> String {
        mutf8::to_string(self.pool.utf8(index).unwrap_or_default()).into_owned()
    }

    fn is_utf8(&self, index: CpIndex) -> bool {
        self.pool.utf8(index).is_some()
    }

    fn is_class(&self, index: CpIndex) -> bool {
        self.pool.class_name(index).is_some()
    }

    fn is_array(&self, class: CpIndex) -> bool {
        self.pool.class_name(class).is_some_and(|name| name.starts_with(b"["))
    }

    fn is_interface(&self) -> bool {
        self.class.flags.contains(AccessFlags::INTERFACE)
    }

    fn class_flags(&self, flags: AccessFlags) -> Checked {
        if flags.is_legal_for_class(self.class.major) {
            return Ok(());
        }
        Err(self.in_class("Illegal class modifiers", &format!(": 0x{:X}", flags.bits())))
    }

    fn hierarchy(&mut self) -> Checked {
        let ClassFile { this_class, super_class, .. } = *self.class;
        ensure!(self, self.is_class(this_class), "Invalid this class index {this_class} in constant pool");
        ensure!(self, !self.is_array(this_class), "Bad class name");
        match super_class {
            None => ensure!(self, self.pool.class_name(this_class) == Some(OBJECT), "Invalid superclass index 0"),
            Some(parent) => {
                ensure!(self, self.is_class(parent), "Invalid superclass index {parent}");
                ensure!(self, !self.is_array(parent), "Bad superclass name");
                let allowed = !self.is_interface() || self.pool.class_name(parent) == Some(OBJECT);
                ensure!(self, allowed, "Interfaces must have java.lang.Object as superclass");
            }
        }
        let mut seen = HashSet::new();
        for &interface in &self.class.interfaces {
            let Some(Constant::Class(name)) = self.pool.get(interface) else {
                return Err(self.in_file(format_args!("Interface name has bad constant pool index {interface}")));
            };
            ensure!(self, !self.is_array(interface), "Bad interface name");
            ensure!(self, seen.insert(self.names.canonical(name)), "Duplicate interface name \"{}\"", self.text(name));
        }
        Ok(())
    }
}
