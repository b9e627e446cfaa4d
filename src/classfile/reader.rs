//! Bounds-checked reading of big-endian items and of counted tables of them.

use std::marker::PhantomData;

use byteorder::{BigEndian, ByteOrder};

/// A cursor whose reads give `None` at the end of the bytes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reader<'a> {
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes }
    }

    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    #[inline]
    pub fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        self.rest.split_off(..length)
    }

    #[inline]
    pub fn read<T: Item<'a>>(&mut self) -> Option<T> {
        T::read(self)
    }

    /// The bytes consumed since the cursor was at `earlier`.
    #[inline]
    pub fn since(&self, earlier: Self) -> &'a [u8] {
        &earlier.rest[..earlier.rest.len() - self.rest.len()]
    }
}

/// Something with a layout in a class file.
pub trait Item<'a>: Sized {
    /// The length in bytes, if it is fixed and any bytes will do: a table of such items is skipped in one step.
    const SIZE: Option<usize> = None;

    fn read(reader: &mut Reader<'a>) -> Option<Self>;
}

macro_rules! numbers {
    ($($type:ty => $decode:expr,)*) => {$(
        impl Item<'_> for $type {
            const SIZE: Option<usize> = Some(size_of::<Self>());

            #[inline]
            fn read(reader: &mut Reader<'_>) -> Option<Self> {
                reader.take(size_of::<Self>()).map($decode)
            }
        }
    )*};
}

numbers! {
    u8 => |bytes| bytes[0],
    i8 => |bytes| bytes[0] as i8,
    u16 => BigEndian::read_u16,
    i16 => BigEndian::read_i16,
    u32 => BigEndian::read_u32,
    i32 => BigEndian::read_i32,
    i64 => BigEndian::read_i64,
    f32 => BigEndian::read_f32,
    f64 => BigEndian::read_f64,
}

impl Item<'_> for () {
    fn read(_: &mut Reader<'_>) -> Option<Self> {
        Some(())
    }
}

/// A run of bytes behind a four-byte length.
impl<'a> Item<'a> for &'a [u8] {
    #[inline]
    fn read(reader: &mut Reader<'a>) -> Option<Self> {
        let length: u32 = reader.read()?;
        reader.take(length as usize)
    }
}

pub const fn total_size(sizes: &[Option<usize>]) -> Option<usize> {
    match sizes {
        [] => Some(0),
        [first, rest @ ..] => match (*first, total_size(rest)) {
            (Some(first), Some(rest)) => Some(first + rest),
            _ => None,
        },
    }
}

/// Declares structs whose fields lie in the class file in the order of their declaration.
macro_rules! items {
    ($(
        $(#[$meta:meta])*
        pub struct $name:ident $(<$life:lifetime>)? {
            $($(#[$field_meta:meta])* $visibility:vis $field:ident: $type:ty,)*
        }
    )*) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug)]
        pub struct $name $(<$life>)? {
            $($(#[$field_meta])* $visibility $field: $type,)*
        }

        impl<'a> $crate::classfile::reader::Item<'a> for $name $(<$life>)? {
            const SIZE: Option<usize> =
                $crate::classfile::reader::total_size(&[$(<$type as $crate::classfile::reader::Item>::SIZE),*]);

            #[inline]
            fn read(reader: &mut $crate::classfile::reader::Reader<'a>) -> Option<Self> {
                Some(Self { $($field: reader.read()?,)* })
            }
        }
    )*};
}
pub(super) use items;

/// An iterator over a counted table, all of whose entries are known to be there.
#[derive(Clone, Debug)]
pub struct Table<'a, T> {
    remaining: u16,
    entries: Reader<'a>,
    entry: PhantomData<T>,
}

impl<'a, T: Item<'a>> Table<'a, T> {
    /// Reads a table whose count is not the usual two bytes before it.
    #[inline]
    pub(super) fn read_entries(reader: &mut Reader<'a>, count: u16) -> Option<Self> {
        let entries = *reader;
        match T::SIZE {
            Some(size) => _ = reader.take(size * usize::from(count))?,
            None => (0..count).try_for_each(|_| reader.read::<T>().map(drop))?,
        }
        Some(Self { remaining: count, entries, entry: PhantomData })
    }
}

impl<T> Default for Table<'_, T> {
    fn default() -> Self {
        Self { remaining: 0, entries: Reader::default(), entry: PhantomData }
    }
}

impl<'a, T: Item<'a>> Item<'a> for Table<'a, T> {
    #[inline]
    fn read(reader: &mut Reader<'a>) -> Option<Self> {
        let count = reader.read()?;
        Self::read_entries(reader, count)
    }
}

impl<'a, T: Item<'a>> Iterator for Table<'a, T> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        self.remaining = self.remaining.checked_sub(1)?;
        self.entries.read()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.remaining.into(), Some(self.remaining.into()))
    }
}

impl<'a, T: Item<'a>> ExactSizeIterator for Table<'a, T> {}
