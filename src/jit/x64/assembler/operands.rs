//! Registers, addresses, immediates and conditions.

use super::Label;

macro_rules! registers {
    ($(#[$meta:meta])* $type:ident: $($name:ident)*) => {
        $(#[$meta])*
        #[repr(u8)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $type {
            $($name,)*
        }

        impl $type {
            pub const ALL: [Self; 16] = [$(Self::$name),*];

            /// The register with this hardware number, which must be below 16.
            #[inline]
            pub const fn from_number(number: usize) -> Self {
                Self::ALL[number]
            }

            #[inline]
            pub const fn number(self) -> u8 {
                self as u8
            }
        }

        impl From<$type> for RegMem<$type> {
            #[inline]
            fn from(register: $type) -> Self {
                Self::Reg(register)
            }
        }

        impl From<RegMem<$type>> for RegMem<u8> {
            #[inline]
            fn from(operand: RegMem<$type>) -> Self {
                match operand {
                    RegMem::Reg(register) => Self::Reg(register.number()),
                    RegMem::Mem(address) => Self::Mem(address),
                }
            }
        }
    };
}

registers! {
    /// A general register, of whatever width the instruction has.
    Gpr: Rax Rcx Rdx Rbx Rsp Rbp Rsi Rdi R8 R9 R10 R11 R12 R13 R14 R15
}

registers! {
    Xmm: Xmm0 Xmm1 Xmm2 Xmm3 Xmm4 Xmm5 Xmm6 Xmm7 Xmm8 Xmm9 Xmm10 Xmm11 Xmm12 Xmm13 Xmm14 Xmm15
}

/// The width of an integer operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Width {
    W8,
    W16,
    W32,
    W64,
}

impl Width {
    pub const fn bytes(self) -> u32 {
        1 << self as u32
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Precision {
    Single,
    Double,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scale {
    X1,
    X2,
    X4,
    X8,
}

impl Scale {
    pub const fn from_factor(factor: u32) -> Option<Self> {
        match factor {
            1 => Some(Self::X1),
            2 => Some(Self::X2),
            4 => Some(Self::X4),
            8 => Some(Self::X8),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Address {
    Computed { base: Option<Gpr>, index: Option<(Gpr, Scale)>, displacement: Imm },
    Label(Label),
}

/// An address in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mem(pub(super) Address);

impl Mem {
    /// `[base + index * scale + displacement]`. The displacement may be [relocatable](Imm::relocatable).
    #[inline]
    pub fn new(base: Option<Gpr>, index: Option<(Gpr, Scale)>, displacement: impl Into<Imm>) -> Self {
        assert!(!matches!(index, Some((Gpr::Rsp, _))), "rsp cannot be an index");
        Self(Address::Computed { base, index, displacement: displacement.into() })
    }

    #[inline]
    pub fn base(base: Gpr, displacement: impl Into<Imm>) -> Self {
        Self::new(Some(base), None, displacement)
    }

    #[inline]
    pub fn indexed(base: Gpr, index: Gpr, scale: Scale, displacement: impl Into<Imm>) -> Self {
        Self::new(Some(base), Some((index, scale)), displacement)
    }

    /// `[index * scale + displacement]`, which reaches a field through a compressed reference.
    #[inline]
    pub fn scaled(index: Gpr, scale: Scale, displacement: impl Into<Imm>) -> Self {
        Self::new(None, Some((index, scale)), displacement)
    }

    #[inline]
    pub fn absolute(address: impl Into<Imm>) -> Self {
        Self::new(None, None, address)
    }

    /// A place in this code, reached relative to `rip`.
    #[inline]
    pub fn label(label: Label) -> Self {
        Self(Address::Label(label))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegMem<R> {
    Reg(R),
    Mem(Mem),
}

pub type GprMem = RegMem<Gpr>;
pub type XmmMem = RegMem<Xmm>;

impl<R> From<Mem> for RegMem<R> {
    #[inline]
    fn from(address: Mem) -> Self {
        Self::Mem(address)
    }
}

/// An immediate or a displacement. A 64-bit operation extends its sign; a narrow one takes its low bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Imm {
    pub(super) value: i32,
    pub(super) relocatable: bool,
}

impl Imm {
    /// A value that gets a 32-bit field, whose offset the assembler then gives as its
    /// [`immediate_field`](super::Assembler::immediate_field) or
    /// [`displacement_field`](super::Assembler::displacement_field).
    pub const fn relocatable(value: i32) -> Self {
        Self { value, relocatable: true }
    }

    #[inline]
    pub(super) fn fits_byte(self) -> bool {
        !self.relocatable && i8::try_from(self.value).is_ok()
    }
}

impl From<i32> for Imm {
    #[inline]
    fn from(value: i32) -> Self {
        Self { value, relocatable: false }
    }
}

/// A condition on the flags. `Below` and `Above` are unsigned, `Less` and `Greater` signed.
#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cond {
    Overflow,
    NoOverflow,
    Below,
    AboveEqual,
    Equal,
    NotEqual,
    BelowEqual,
    Above,
    Sign,
    NoSign,
    Parity,
    NoParity,
    Less,
    GreaterEqual,
    LessEqual,
    Greater,
}

impl Cond {
    pub const CARRY: Self = Self::Below;
    pub const NO_CARRY: Self = Self::AboveEqual;

    #[rustfmt::skip]
    pub const ALL: [Self; 16] = [
        Self::Overflow, Self::NoOverflow, Self::Below, Self::AboveEqual,
        Self::Equal, Self::NotEqual, Self::BelowEqual, Self::Above,
        Self::Sign, Self::NoSign, Self::Parity, Self::NoParity,
        Self::Less, Self::GreaterEqual, Self::LessEqual, Self::Greater,
    ];

    pub const fn negated(self) -> Self {
        Self::ALL[self as usize ^ 1]
    }

    /// The same ordering for a comparison whose operands have changed places.
    pub const fn swapped(self) -> Self {
        match self {
            Self::Below => Self::Above,
            Self::Above => Self::Below,
            Self::BelowEqual => Self::AboveEqual,
            Self::AboveEqual => Self::BelowEqual,
            Self::Less => Self::Greater,
            Self::Greater => Self::Less,
            Self::LessEqual => Self::GreaterEqual,
            Self::GreaterEqual => Self::LessEqual,
            _ => self,
        }
    }
}
