//! The constant pool, decoded entry by entry from a table of offsets.

use std::fmt;

use super::reader::{Item, Reader};

/// An index into the constant pool.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CpIndex(pub u16);

impl fmt::Display for CpIndex {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl Item<'_> for CpIndex {
    const SIZE: Option<usize> = u16::SIZE;

    #[inline]
    fn read(reader: &mut Reader<'_>) -> Option<Self> {
        reader.read().map(Self)
    }
}

/// An index for which zero means "none".
impl Item<'_> for Option<CpIndex> {
    const SIZE: Option<usize> = u16::SIZE;

    #[inline]
    fn read(reader: &mut Reader<'_>) -> Option<Self> {
        reader.read().map(|index| (index != 0).then_some(CpIndex(index)))
    }
}

pub(super) mod tag {
    pub const UTF8: u8 = 1;
    pub const INTEGER: u8 = 3;
    pub const FLOAT: u8 = 4;
    pub const LONG: u8 = 5;
    pub const DOUBLE: u8 = 6;
    pub const CLASS: u8 = 7;
    pub const STRING: u8 = 8;
    pub const FIELD_REF: u8 = 9;
    pub const METHOD_REF: u8 = 10;
    pub const INTERFACE_METHOD_REF: u8 = 11;
    pub const NAME_AND_TYPE: u8 = 12;
    pub const METHOD_HANDLE: u8 = 15;
    pub const METHOD_TYPE: u8 = 16;
    pub const DYNAMIC: u8 = 17;
    pub const INVOKE_DYNAMIC: u8 = 18;
    pub const MODULE: u8 = 19;
    pub const PACKAGE: u8 = 20;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant<'a> {
    Utf8(&'a [u8]),
    Integer(i32),
    Float(f32),
    Long(i64),
    Double(f64),
    Class(CpIndex),
    String(CpIndex),
    FieldRef { class: CpIndex, name_and_type: CpIndex },
    MethodRef { class: CpIndex, name_and_type: CpIndex },
    InterfaceMethodRef { class: CpIndex, name_and_type: CpIndex },
    NameAndType { name: CpIndex, descriptor: CpIndex },
    MethodHandle { kind: RefKind, reference: CpIndex },
    MethodType(CpIndex),
    Dynamic { bootstrap: u16, name_and_type: CpIndex },
    InvokeDynamic { bootstrap: u16, name_and_type: CpIndex },
    Module(CpIndex),
    Package(CpIndex),
}

impl Constant<'_> {
    /// Whether this can be pushed by `ldc` or passed to a bootstrap method.
    pub fn is_loadable(&self) -> bool {
        use Constant::*;
        matches!(self, Integer(_) | Float(_) | Long(_) | Double(_))
            || matches!(self, Class(_) | String(_) | MethodHandle { .. } | MethodType(_) | Dynamic { .. })
    }
}

impl<'a> Item<'a> for Constant<'a> {
    // Inlined, a caller that wants one kind of constant tests for one tag.
    #[inline(always)]
    fn read(entry: &mut Reader<'a>) -> Option<Self> {
        Some(match entry.read()? {
            tag::UTF8 => {
                let length: u16 = entry.read()?;
                Self::Utf8(entry.take(length.into())?)
            }
            tag::INTEGER => Self::Integer(entry.read()?),
            tag::FLOAT => Self::Float(entry.read()?),
            tag::LONG => Self::Long(entry.read()?),
            tag::DOUBLE => Self::Double(entry.read()?),
            tag::CLASS => Self::Class(entry.read()?),
            tag::STRING => Self::String(entry.read()?),
            tag::FIELD_REF => Self::FieldRef { class: entry.read()?, name_and_type: entry.read()? },
            tag::METHOD_REF => Self::MethodRef { class: entry.read()?, name_and_type: entry.read()? },
            tag::INTERFACE_METHOD_REF => {
                Self::InterfaceMethodRef { class: entry.read()?, name_and_type: entry.read()? }
            }
            tag::NAME_AND_TYPE => Self::NameAndType { name: entry.read()?, descriptor: entry.read()? },
            tag::METHOD_HANDLE => {
                Self::MethodHandle { kind: RefKind::from_u8(entry.read()?)?, reference: entry.read()? }
            }
            tag::METHOD_TYPE => Self::MethodType(entry.read()?),
            tag::DYNAMIC => Self::Dynamic { bootstrap: entry.read()?, name_and_type: entry.read()? },
            tag::INVOKE_DYNAMIC => Self::InvokeDynamic { bootstrap: entry.read()?, name_and_type: entry.read()? },
            tag::MODULE => Self::Module(entry.read()?),
            tag::PACKAGE => Self::Package(entry.read()?),
            _ => return None,
        })
    }
}

/// What a method handle does with its member.
#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RefKind {
    GetField = 1,
    GetStatic,
    PutField,
    PutStatic,
    InvokeVirtual,
    InvokeStatic,
    InvokeSpecial,
    NewInvokeSpecial,
    InvokeInterface,
}

impl RefKind {
    pub const fn from_u8(kind: u8) -> Option<Self> {
        Some(match kind {
            1 => Self::GetField,
            2 => Self::GetStatic,
            3 => Self::PutField,
            4 => Self::PutStatic,
            5 => Self::InvokeVirtual,
            6 => Self::InvokeStatic,
            7 => Self::InvokeSpecial,
            8 => Self::NewInvokeSpecial,
            9 => Self::InvokeInterface,
            _ => return None,
        })
    }

    pub const fn is_field(self) -> bool {
        matches!(self, Self::GetField | Self::GetStatic | Self::PutField | Self::PutStatic)
    }
}

/// A symbolic reference to a field, a method or an interface method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemberRef<'a> {
    pub class: CpIndex,
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
}

/// Look-ups give `None` for an index that is unusable or holds another kind of constant.
#[derive(Clone, Copy)]
pub struct ConstantPool<'a, 'o> {
    bytes: &'a [u8],
    offsets: &'o [u32],
}

impl<'a, 'o> ConstantPool<'a, 'o> {
    /// Takes the whole class file and the `pool_offsets` that parsing it gave.
    #[inline]
    pub fn new(bytes: &'a [u8], offsets: &'o [u32]) -> Self {
        Self { bytes, offsets }
    }

    /// The number of indices, counting the unusable ones.
    #[inline]
    pub fn len(&self) -> usize {
        self.offsets.len()
    }

    pub fn is_empty(&self) -> bool {
        self.offsets.is_empty()
    }

    /// The major version of the class file.
    #[inline]
    pub fn major(&self) -> u16 {
        self.bytes.get(6..).and_then(|version| Reader::new(version).read()).unwrap_or(0)
    }

    /// The tag of a constant, or zero where there is none.
    pub fn tag(&self, index: CpIndex) -> u8 {
        self.get(index).map_or(0, |_| self.bytes[self.offsets[usize::from(index.0)] as usize])
    }

    #[inline(always)]
    pub fn get(&self, index: CpIndex) -> Option<Constant<'a>> {
        // An unusable index leads to the magic number, which starts with no tag.
        let offset = *self.offsets.get(usize::from(index.0))?;
        Reader::new(self.bytes.get(offset as usize..)?).read()
    }

    #[inline]
    pub fn utf8(&self, index: CpIndex) -> Option<&'a [u8]> {
        let Constant::Utf8(text) = self.get(index)? else { return None };
        Some(text)
    }

    #[inline]
    pub fn class_name(&self, index: CpIndex) -> Option<&'a [u8]> {
        let Constant::Class(name) = self.get(index)? else { return None };
        self.utf8(name)
    }

    #[inline]
    pub fn name_and_type(&self, index: CpIndex) -> Option<(&'a [u8], &'a [u8])> {
        let Constant::NameAndType { name, descriptor } = self.get(index)? else { return None };
        self.utf8(name).zip(self.utf8(descriptor))
    }

    pub fn member_ref(&self, index: CpIndex) -> Option<MemberRef<'a>> {
        let (Constant::FieldRef { class, name_and_type }
        | Constant::MethodRef { class, name_and_type }
        | Constant::InterfaceMethodRef { class, name_and_type }) = self.get(index)?
        else {
            return None;
        };
        let (name, descriptor) = self.name_and_type(name_and_type)?;
        Some(MemberRef { class, name, descriptor })
    }
}
