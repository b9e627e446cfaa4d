//! Access and property flags.

use super::reader::{Item, Reader};
use super::version::{JAVA_5, JAVA_6, JAVA_7, JAVA_8, JAVA_9, JAVA_17};

bitflags::bitflags! {
    /// The flags of a class, field, method or parameter. Some bits have one name for each of these.
    #[repr(transparent)]
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct AccessFlags: u16 {
        const PUBLIC = 0x0001;
        const PRIVATE = 0x0002;
        const PROTECTED = 0x0004;
        const STATIC = 0x0008;
        const FINAL = 0x0010;
        const SUPER = 0x0020;
        const SYNCHRONIZED = 0x0020;
        const VOLATILE = 0x0040;
        const BRIDGE = 0x0040;
        const TRANSIENT = 0x0080;
        const VARARGS = 0x0080;
        const NATIVE = 0x0100;
        const INTERFACE = 0x0200;
        const ABSTRACT = 0x0400;
        const STRICT = 0x0800;
        const SYNTHETIC = 0x1000;
        const ANNOTATION = 0x2000;
        const ENUM = 0x4000;
        const MODULE = 0x8000;
    }
}

/// The union of the named flags.
macro_rules! flags {
    ($($name:ident)|+) => { $(AccessFlags::$name)|+ };
}

/// What the bits in a file come to: those without a meaning are dropped, and those that old compilers left out
/// are supplied.
impl AccessFlags {
    pub(super) fn of_class(self, major: u16) -> Self {
        self.of_inner_class(major) - flags!(PRIVATE | PROTECTED | STATIC)
    }

    pub fn of_inner_class(self, major: u16) -> Self {
        let mut flags = self - flags!(VOLATILE | TRANSIENT | NATIVE | STRICT);
        if major < JAVA_9 {
            flags -= Self::MODULE;
        }
        if major < JAVA_6 && flags.contains(Self::INTERFACE) {
            flags |= Self::ABSTRACT;
        }
        flags
    }

    pub(super) fn of_field(self) -> Self {
        self & flags!(PUBLIC | PRIVATE | PROTECTED | STATIC | FINAL | VOLATILE | TRANSIENT | SYNTHETIC | ENUM)
    }

    pub(super) fn of_method(self) -> Self {
        self - flags!(INTERFACE | ANNOTATION | ENUM | MODULE)
    }

    pub(super) fn of_class_initialiser(self, major: u16) -> Self {
        if major < JAVA_7 { Self::STATIC } else { self & flags!(STATIC | STRICT) }
    }
}

/// The combinations that each version of the format allows.
impl AccessFlags {
    pub(super) fn is_legal_for_class(self, major: u16) -> bool {
        let (required, forbidden) = if self.contains(Self::INTERFACE) {
            (Self::ABSTRACT, flags!(SUPER | ENUM))
        } else {
            (Self::empty(), Self::ANNOTATION)
        };
        self.fits(required, forbidden.when(major >= JAVA_5) | Self::MODULE) && !self.contains(flags!(ABSTRACT | FINAL))
    }

    pub(super) fn is_legal_for_field(self, in_interface: bool, major: u16) -> bool {
        if in_interface {
            let forbidden = flags!(PRIVATE | PROTECTED | VOLATILE | TRANSIENT) | Self::ENUM.when(major >= JAVA_5);
            return self.fits(flags!(PUBLIC | STATIC | FINAL), forbidden);
        }
        self.has_one_visibility() && !self.contains(flags!(FINAL | VOLATILE))
    }

    pub(super) fn is_legal_for_interface_method(self, major: u16) -> bool {
        if major < JAVA_8 {
            let since_5 = flags!(PRIVATE | PROTECTED | SYNCHRONIZED | STRICT).when(major >= JAVA_5);
            return self.fits(flags!(PUBLIC | ABSTRACT), flags!(STATIC | FINAL | NATIVE) | since_5);
        }
        self.contains(Self::PUBLIC) != self.contains(Self::PRIVATE)
            && !self.intersects(flags!(PROTECTED | FINAL | SYNCHRONIZED | NATIVE))
            && self.may_be_abstract(major)
    }

    pub(super) fn is_legal_for_class_method(self, is_constructor: bool, major: u16) -> bool {
        let not_for_constructors =
            flags!(STATIC | FINAL | SYNCHRONIZED | NATIVE | ABSTRACT) | Self::BRIDGE.when(major >= JAVA_5);
        self.has_one_visibility()
            && self.may_be_abstract(major)
            && !self.intersects(not_for_constructors.when(is_constructor))
    }

    fn may_be_abstract(self, major: u16) -> bool {
        let need_a_body = flags!(PRIVATE | STATIC | FINAL | NATIVE)
            | Self::SYNCHRONIZED.when(major >= JAVA_5)
            | Self::STRICT.when((JAVA_5..JAVA_17).contains(&major));
        !(self.contains(Self::ABSTRACT) && self.intersects(need_a_body))
    }

    fn has_one_visibility(self) -> bool {
        (self & flags!(PUBLIC | PRIVATE | PROTECTED)).bits().count_ones() <= 1
    }

    fn fits(self, required: Self, forbidden: Self) -> bool {
        self.contains(required) && !self.intersects(forbidden)
    }

    fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::empty() }
    }
}

impl Item<'_> for AccessFlags {
    const SIZE: Option<usize> = u16::SIZE;

    #[inline]
    fn read(reader: &mut Reader<'_>) -> Option<Self> {
        reader.read().map(Self::from_bits_retain)
    }
}
