//! The type of one slot of a frame.

use crate::classfile::BasicType;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
#[repr(u16)]
pub enum Kind {
    /// Unusable; as a result, `void`.
    #[default]
    Top,
    Int,
    Float,
    Long,
    Double,
    /// The slot after a `Long` or `Double`. A value is usable only while it has both.
    SecondHalf,
    UninitializedThis,
    /// The index is the position of the `new`.
    Uninitialized,
    /// The index is the position of the subroutine.
    ReturnAddress,
    Null,
    /// A class, or arrays of it. The index is the number of its name.
    Class,
    /// The index is the element's `BasicType`.
    PrimitiveArray,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
#[repr(C, align(8))]
pub struct Type {
    pub kind: Kind,
    pub dimensions: u16,
    pub index: u32,
}

/// The names that have the same numbers in every class.
pub const KNOWN_NAMES: [&[u8]; 8] = [
    b"java/lang/Object",
    b"java/lang/String",
    b"java/lang/Class",
    b"java/lang/Throwable",
    b"java/lang/Cloneable",
    b"java/io/Serializable",
    b"java/lang/invoke/MethodHandle",
    b"java/lang/invoke/MethodType",
];

impl Type {
    pub const TOP: Self = Self::new(Kind::Top, 0);
    pub const INT: Self = Self::new(Kind::Int, 0);
    pub const FLOAT: Self = Self::new(Kind::Float, 0);
    pub const LONG: Self = Self::new(Kind::Long, 0);
    pub const DOUBLE: Self = Self::new(Kind::Double, 0);
    pub const SECOND_HALF: Self = Self::new(Kind::SecondHalf, 0);
    pub const NULL: Self = Self::new(Kind::Null, 0);
    pub const UNINITIALIZED_THIS: Self = Self::new(Kind::UninitializedThis, 0);

    pub const OBJECT: Self = Self::new(Kind::Class, 0);
    pub const STRING: Self = Self::new(Kind::Class, 1);
    pub const CLASS: Self = Self::new(Kind::Class, 2);
    pub const THROWABLE: Self = Self::new(Kind::Class, 3);
    pub const CLONEABLE: Self = Self::new(Kind::Class, 4);
    pub const SERIALIZABLE: Self = Self::new(Kind::Class, 5);
    pub const METHOD_HANDLE: Self = Self::new(Kind::Class, 6);
    pub const METHOD_TYPE: Self = Self::new(Kind::Class, 7);

    pub const fn new(kind: Kind, index: u32) -> Self {
        Self { kind, dimensions: 0, index }
    }

    pub const fn primitive_array(element: BasicType) -> Self {
        Self { kind: Kind::PrimitiveArray, dimensions: 1, index: element as u32 }
    }

    /// The type that a value of a primitive type has on the stack.
    pub const fn primitive(basic_type: BasicType) -> Self {
        match basic_type {
            BasicType::Float => Self::FLOAT,
            BasicType::Long => Self::LONG,
            BasicType::Double => Self::DOUBLE,
            BasicType::Void => Self::TOP,
            _ => Self::INT,
        }
    }

    pub const fn with_dimensions(self, dimensions: u16) -> Self {
        Self { dimensions, ..self }
    }

    pub fn is_wide(self) -> bool {
        matches!(self.kind, Kind::Long | Kind::Double)
    }

    /// The slots of a value of this type.
    pub fn slots(self) -> impl Iterator<Item = Self> {
        [self, Self::SECOND_HALF].into_iter().take(1 + usize::from(self.is_wide()))
    }

    /// Whether this is null or an initialised object.
    pub fn is_object(self) -> bool {
        matches!(self.kind, Kind::Null | Kind::Class | Kind::PrimitiveArray)
    }

    pub fn is_reference(self) -> bool {
        self.is_object() || matches!(self.kind, Kind::Uninitialized | Kind::UninitializedThis)
    }

    pub fn is_array(self) -> bool {
        self.dimensions > 0
    }

    pub fn is_interface_of_arrays(self) -> bool {
        matches!(self, Self::CLONEABLE | Self::SERIALIZABLE)
    }

    /// What an array of references holds.
    pub fn component(self) -> Option<Self> {
        let holds_references = self.dimensions > u16::from(self.kind == Kind::PrimitiveArray);
        holds_references.then(|| self.with_dimensions(self.dimensions - 1))
    }
}
