//! The kinds of value that the machine tells apart.

/// A primitive type, a reference or `void`. The primitives have `newarray`'s codes.
#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BasicType {
    Boolean = 4,
    Char,
    Float,
    Double,
    Byte,
    Short,
    Int,
    Long,
    Reference,
    Void,
}

impl BasicType {
    /// The types that have a primitive `Class`, in the order of their codes.
    pub const PRIMITIVES: [Self; 9] = [
        Self::Boolean,
        Self::Char,
        Self::Float,
        Self::Double,
        Self::Byte,
        Self::Short,
        Self::Int,
        Self::Long,
        Self::Void,
    ];

    /// The type of a field or return descriptor, judged by its first byte.
    #[inline]
    pub const fn of_descriptor(descriptor: &[u8]) -> Self {
        match descriptor.first() {
            Some(b'Z') => Self::Boolean,
            Some(b'C') => Self::Char,
            Some(b'F') => Self::Float,
            Some(b'D') => Self::Double,
            Some(b'B') => Self::Byte,
            Some(b'S') => Self::Short,
            Some(b'I') => Self::Int,
            Some(b'J') => Self::Long,
            Some(b'V') => Self::Void,
            _ => Self::Reference,
        }
    }

    /// The element type that `newarray`'s operand names.
    #[inline]
    pub const fn from_array_code(code: u8) -> Option<Self> {
        match code {
            4..=11 => Some(Self::PRIMITIVES[code as usize - 4]),
            _ => None,
        }
    }

    /// Bytes in a field or an array element.
    #[inline]
    pub const fn size(self) -> u32 {
        match self {
            Self::Void => 0,
            Self::Boolean | Self::Byte => 1,
            Self::Char | Self::Short => 2,
            Self::Int | Self::Float | Self::Reference => 4,
            Self::Long | Self::Double => 8,
        }
    }

    /// Slots among the locals or on the operand stack.
    #[inline]
    pub const fn slots(self) -> u16 {
        match self {
            Self::Void => 0,
            Self::Long | Self::Double => 2,
            _ => 1,
        }
    }

    pub const fn descriptor_char(self) -> u8 {
        b"ZCFDBSIJLV"[self as usize - Self::Boolean as usize]
    }

    pub const fn java_name(self) -> &'static str {
        match self {
            Self::Boolean => "boolean",
            Self::Char => "char",
            Self::Float => "float",
            Self::Double => "double",
            Self::Byte => "byte",
            Self::Short => "short",
            Self::Int => "int",
            Self::Long => "long",
            Self::Reference => "object",
            Self::Void => "void",
        }
    }
}
