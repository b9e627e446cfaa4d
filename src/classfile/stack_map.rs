//! The `StackMapTable` attribute. Loading does not look inside it, so its faults show when it is read.

use super::reader::{Item, Reader, Table};
use super::{Attributes, ConstantPool, CpIndex};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VerificationType {
    Top,
    Integer,
    Float,
    Double,
    Long,
    Null,
    UninitializedThis,
    Object(CpIndex),
    /// The result of the `new` at this position.
    Uninitialized(u16),
}

impl Item<'_> for VerificationType {
    #[inline]
    fn read(reader: &mut Reader<'_>) -> Option<Self> {
        Some(match reader.read::<u8>()? {
            0 => Self::Top,
            1 => Self::Integer,
            2 => Self::Float,
            3 => Self::Double,
            4 => Self::Long,
            5 => Self::Null,
            6 => Self::UninitializedThis,
            7 => Self::Object(reader.read()?),
            8 => Self::Uninitialized(reader.read()?),
            _ => return None,
        })
    }
}

/// How a frame differs from the one before it. The stack is empty unless it is given.
#[derive(Clone, Debug)]
pub enum FrameKind<'a> {
    Same,
    SameLocalsOneStackItem(VerificationType),
    Chop(u8),
    Append(Table<'a, VerificationType>),
    Full { locals: Table<'a, VerificationType>, stack: Table<'a, VerificationType> },
}

#[derive(Clone, Debug)]
pub struct StackMapFrame<'a> {
    /// The absolute position, which is not checked against the code.
    pub bci: u32,
    pub kind: FrameKind<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StackMapError {
    #[error("StackMapTable format error: access beyond the end of attribute")]
    Truncated,
    #[error("StackMapTable format error: reserved frame type")]
    ReservedFrameType,
    #[error("StackMapTable format error: bad verification type")]
    BadType,
    #[error("StackMapTable format error: wrong attribute size")]
    TrailingBytes,
}

/// The frames in ascending order. An error is the last item.
#[derive(Clone, Debug)]
pub struct StackMapFrames<'a> {
    reader: Reader<'a>,
    /// `None` if the attribute is too short to hold its count.
    remaining: Option<u16>,
    next_bci: u32,
}

impl<'a> StackMapFrames<'a> {
    fn new(body: &'a [u8]) -> Self {
        let mut reader = Reader::new(body);
        Self { remaining: reader.read(), reader, next_bci: 0 }
    }

    fn frame(&mut self) -> Result<StackMapFrame<'a>, StackMapError> {
        use StackMapError::{BadType, ReservedFrameType, Truncated};
        let reader = &mut self.reader;
        let tag: u8 = reader.read().ok_or(Truncated)?;
        let delta: u16 = match tag {
            0..=127 => (tag % 64).into(),
            128..=246 => return Err(ReservedFrameType),
            247.. => reader.read().ok_or(Truncated)?,
        };
        let kind = match tag {
            0..=63 | 251 => Some(FrameKind::Same),
            64..=247 => reader.read().map(FrameKind::SameLocalsOneStackItem),
            248..=250 => Some(FrameKind::Chop(251 - tag)),
            252..=254 => Table::read_entries(reader, (tag - 251).into()).map(FrameKind::Append),
            255 => reader.read().and_then(|locals| Some(FrameKind::Full { locals, stack: reader.read()? })),
        };
        let kind = kind.ok_or(if reader.rest().is_empty() { Truncated } else { BadType })?;
        let bci = self.next_bci + u32::from(delta);
        self.next_bci = bci + 1;
        Ok(StackMapFrame { bci, kind })
    }
}

impl<'a> Iterator for StackMapFrames<'a> {
    type Item = Result<StackMapFrame<'a>, StackMapError>;

    fn next(&mut self) -> Option<Self::Item> {
        let frame = match self.remaining {
            None => Err(StackMapError::Truncated),
            Some(0) if self.reader.rest().is_empty() => return None,
            Some(0) => Err(StackMapError::TrailingBytes),
            Some(remaining) => {
                self.remaining = Some(remaining - 1);
                self.frame()
            }
        };
        if frame.is_err() {
            *self = Self::new(NO_FRAMES);
        }
        Some(frame)
    }
}

const NO_FRAMES: &[u8] = &[0, 0];

impl<'a> Attributes<'a> {
    /// The frames among the attributes of a `Code`. An absent table is an empty one.
    pub fn stack_map_table(&self, pool: ConstantPool<'_, '_>) -> StackMapFrames<'a> {
        StackMapFrames::new(self.find(pool, "StackMapTable").unwrap_or(NO_FRAMES))
    }
}
