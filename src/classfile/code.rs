//! The `Code` attribute and the debugging tables inside it.

use super::reader::{Item, Reader, Table, items};
use super::{Attributes, ConstantPool, CpIndex};

items! {
    pub struct Code<'a> {
        pub max_stack: u16,
        pub max_locals: u16,
        pub bytecode: &'a [u8],
        handlers: Table<'a, ExceptionHandler>,
        pub attributes: Attributes<'a>,
    }

    #[derive(Copy, PartialEq, Eq)]
    pub struct ExceptionHandler {
        pub start: u16,
        /// Exclusive.
        pub end: u16,
        pub handler: u16,
        /// `None` catches everything.
        pub catch_type: Option<CpIndex>,
    }

    #[derive(Copy, PartialEq, Eq)]
    pub struct LineNumber {
        pub start: u16,
        pub line: u16,
    }

    #[derive(Copy, PartialEq, Eq)]
    pub struct LocalVariable {
        pub start: u16,
        pub length: u16,
        pub name: CpIndex,
        /// In a `LocalVariableTypeTable`, the generic signature.
        pub descriptor: CpIndex,
        pub slot: u16,
    }
}

impl<'a> Code<'a> {
    /// The exception table, in the order in which it is searched.
    #[inline]
    pub fn handlers(&self) -> Table<'a, ExceptionHandler> {
        self.handlers.clone()
    }
}

impl<'a> Attributes<'a> {
    #[inline]
    pub fn code(&self, pool: ConstantPool<'_, '_>) -> Option<Code<'a>> {
        self.decode(pool, "Code")
    }

    /// The entries of a table that may be spread over several attributes.
    fn joined<'o, T: Item<'a>>(
        &self,
        pool: ConstantPool<'a, 'o>,
        name: &'static str,
    ) -> impl Iterator<Item = T> + use<'a, 'o, T> {
        self.find_all(pool, name).filter_map(|body| Reader::new(body).read::<Table<T>>()).flatten()
    }

    pub fn line_numbers<'o>(&self, pool: ConstantPool<'a, 'o>) -> impl Iterator<Item = LineNumber> + use<'a, 'o> {
        self.joined(pool, "LineNumberTable")
    }

    /// The source line of an instruction, from the attributes of a `Code`.
    pub fn line_number(&self, pool: ConstantPool<'a, '_>, bci: u16) -> Option<u16> {
        // As in `java`'s stack traces, the first exact match wins, or else the last of the nearest entries.
        let exact = self.line_numbers(pool).find(|entry| entry.start == bci);
        let nearest = || self.line_numbers(pool).filter(|entry| entry.start < bci).max_by_key(|entry| entry.start);
        exact.or_else(nearest).map(|entry| entry.line)
    }

    pub fn local_variables<'o>(&self, pool: ConstantPool<'a, 'o>) -> impl Iterator<Item = LocalVariable> + use<'a, 'o> {
        self.joined(pool, "LocalVariableTable")
    }

    pub fn local_variable_types<'o>(
        &self,
        pool: ConstantPool<'a, 'o>,
    ) -> impl Iterator<Item = LocalVariable> + use<'a, 'o> {
        self.joined(pool, "LocalVariableTypeTable")
    }
}
