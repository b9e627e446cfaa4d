//! Attribute tables, and the attributes of classes, fields and methods.

use super::reader::{Item, Reader, Table, items};
use super::version::{JAVA_1, JAVA_5, JAVA_6, JAVA_7, JAVA_9, JAVA_11, JAVA_16, JAVA_17};
use super::{AccessFlags, ConstantPool, CpIndex, mutf8};

/// The first version in which an attribute means anything. In an older class, it is like any unknown one.
#[inline]
pub(super) fn introduced_in(name: &[u8]) -> u16 {
    match name {
        b"Signature"
        | b"EnclosingMethod"
        | b"LocalVariableTypeTable"
        | b"AnnotationDefault"
        | b"RuntimeVisibleAnnotations"
        | b"RuntimeInvisibleAnnotations"
        | b"RuntimeVisibleParameterAnnotations"
        | b"RuntimeInvisibleParameterAnnotations"
        | b"RuntimeVisibleTypeAnnotations"
        | b"RuntimeInvisibleTypeAnnotations" => JAVA_5,
        b"StackMapTable" => JAVA_6,
        b"BootstrapMethods" => JAVA_7,
        b"Module" | b"ModulePackages" | b"ModuleMainClass" => JAVA_9,
        b"NestHost" | b"NestMembers" => JAVA_11,
        b"Record" => JAVA_16,
        b"PermittedSubclasses" => JAVA_17,
        _ => JAVA_1,
    }
}

items! {
    #[derive(Copy, PartialEq, Eq, Hash)]
    pub struct InnerClass {
        pub inner: CpIndex,
        /// `None` for a local or anonymous class.
        pub outer: Option<CpIndex>,
        /// `None` for an anonymous class.
        pub name: Option<CpIndex>,
        pub flags: AccessFlags,
    }

    #[derive(Copy, PartialEq, Eq)]
    pub struct EnclosingMethod {
        pub class: CpIndex,
        /// A name and type; `None` in an initialiser.
        pub method: Option<CpIndex>,
    }

    pub struct BootstrapMethod<'a> {
        pub method: CpIndex,
        arguments: Table<'a, CpIndex>,
    }

    #[derive(Copy)]
    pub struct RecordComponent<'a> {
        pub name: CpIndex,
        pub descriptor: CpIndex,
        pub attributes: Attributes<'a>,
    }

    /// Loading does not check the name's index: reflection reports a bad one.
    #[derive(Copy, PartialEq, Eq)]
    pub struct MethodParameter {
        pub name: Option<CpIndex>,
        pub flags: AccessFlags,
    }
}

impl<'a> BootstrapMethod<'a> {
    pub fn arguments(&self) -> Table<'a, CpIndex> {
        self.arguments.clone()
    }
}

/// The attribute table of a class, field, method, record component or `Code` attribute.
#[derive(Clone, Copy, Debug, Default)]
pub struct Attributes<'a> {
    raw: &'a [u8],
}

/// An attribute's name and body.
impl<'a> Item<'a> for (CpIndex, &'a [u8]) {
    #[inline]
    fn read(reader: &mut Reader<'a>) -> Option<Self> {
        Some((reader.read()?, reader.read()?))
    }
}

impl<'a> Item<'a> for Attributes<'a> {
    #[inline]
    fn read(reader: &mut Reader<'a>) -> Option<Self> {
        let start = *reader;
        reader.read::<Table<(CpIndex, &[u8])>>()?;
        Some(Self::new(reader.since(start)))
    }
}

impl<'a> Attributes<'a> {
    /// Takes the bytes from the table's count to its end.
    #[inline]
    pub fn new(raw: &'a [u8]) -> Self {
        Self { raw }
    }

    #[inline]
    pub fn raw(&self) -> &'a [u8] {
        self.raw
    }

    /// The name and the body of each attribute.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (CpIndex, &'a [u8])> + Clone + use<'a> {
        let mut reader = Reader::new(self.raw);
        let count: u16 = reader.read().unwrap_or(0);
        (0..count).map_while(move |_| reader.read())
    }

    /// The body of the first attribute of this name, unless the class is too old to have one.
    #[inline]
    pub fn find(&self, pool: ConstantPool<'_, '_>, name: &str) -> Option<&'a [u8]> {
        self.find_all(pool, name).next()
    }

    #[inline]
    pub(super) fn find_all<'p, 'o, 'n>(
        &self,
        pool: ConstantPool<'p, 'o>,
        name: &'n str,
    ) -> impl Iterator<Item = &'a [u8]> + use<'a, 'p, 'o, 'n> {
        let name = name.as_bytes();
        let matches = move |index| pool.utf8(index) == Some(name) && pool.major() >= introduced_in(name);
        self.iter().filter(move |&(index, _)| matches(index)).map(|(_, body)| body)
    }

    #[inline]
    pub(super) fn decode<T: Item<'a>>(&self, pool: ConstantPool<'_, '_>, name: &str) -> Option<T> {
        Reader::new(self.find(pool, name)?).read()
    }

    /// Only a static field's is checked, since any other's is to be ignored.
    pub fn constant_value(&self, pool: ConstantPool<'_, '_>) -> Option<CpIndex> {
        self.decode(pool, "ConstantValue")
    }

    pub fn source_file(&self, pool: ConstantPool<'a, '_>) -> Option<&'a [u8]> {
        pool.utf8(self.decode(pool, "SourceFile")?)
    }

    pub fn source_debug_extension(&self, pool: ConstantPool<'_, '_>) -> Option<std::borrow::Cow<'a, str>> {
        self.find(pool, "SourceDebugExtension").map(mutf8::to_string)
    }

    pub fn signature(&self, pool: ConstantPool<'a, '_>) -> Option<&'a [u8]> {
        pool.utf8(self.decode(pool, "Signature")?)
    }

    pub fn is_synthetic(&self, pool: ConstantPool<'_, '_>) -> bool {
        self.find(pool, "Synthetic").is_some()
    }

    pub fn is_deprecated(&self, pool: ConstantPool<'_, '_>) -> bool {
        self.find(pool, "Deprecated").is_some()
    }

    pub fn exceptions(&self, pool: ConstantPool<'_, '_>) -> Table<'a, CpIndex> {
        self.decode(pool, "Exceptions").unwrap_or_default()
    }

    pub fn nest_host(&self, pool: ConstantPool<'_, '_>) -> Option<CpIndex> {
        self.decode(pool, "NestHost")
    }

    pub fn nest_members(&self, pool: ConstantPool<'_, '_>) -> Table<'a, CpIndex> {
        self.decode(pool, "NestMembers").unwrap_or_default()
    }

    /// `None` unless the class is sealed.
    pub fn permitted_subclasses(&self, pool: ConstantPool<'_, '_>) -> Option<Table<'a, CpIndex>> {
        self.decode(pool, "PermittedSubclasses")
    }

    pub fn inner_classes(&self, pool: ConstantPool<'_, '_>) -> Table<'a, InnerClass> {
        self.decode(pool, "InnerClasses").unwrap_or_default()
    }

    pub fn enclosing_method(&self, pool: ConstantPool<'_, '_>) -> Option<EnclosingMethod> {
        self.decode(pool, "EnclosingMethod")
    }

    pub fn bootstrap_methods(&self, pool: ConstantPool<'_, '_>) -> Table<'a, BootstrapMethod<'a>> {
        self.decode(pool, "BootstrapMethods").unwrap_or_default()
    }

    /// `None` unless the class is a record.
    pub fn record_components(&self, pool: ConstantPool<'_, '_>) -> Option<Table<'a, RecordComponent<'a>>> {
        self.decode(pool, "Record")
    }

    pub fn method_parameters(&self, pool: ConstantPool<'_, '_>) -> Option<Table<'a, MethodParameter>> {
        self.decode(pool, "MethodParameters").map(|MethodParameters(table)| table)
    }
}

/// The one table whose count is a single byte.
pub(super) struct MethodParameters<'a>(Table<'a, MethodParameter>);

impl<'a> Item<'a> for MethodParameters<'a> {
    fn read(reader: &mut Reader<'a>) -> Option<Self> {
        let count: u8 = reader.read()?;
        Table::read_entries(reader, count.into()).map(Self)
    }
}
