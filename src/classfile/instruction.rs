//! Decodes one instruction at a time.

use byteorder::{BigEndian, ByteOrder};

use super::opcode::{Format, Opcode};
use super::reader::{Item, Reader};
use super::{BasicType, CpIndex};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction<'a> {
    /// The operation, however it is spelt: see [`Opcode::normalised`].
    pub opcode: Opcode,
    /// The instruction's first byte, which may be `Wide`.
    pub written: Opcode,
    pub operand: Operand<'a>,
    /// The position after the instruction.
    pub next: u32,
}

impl Instruction<'_> {
    /// Whether control may pass straight to the next instruction.
    #[inline]
    pub fn falls_through(&self) -> bool {
        use Opcode::*;
        !matches!(self.opcode, Goto | Jsr | Ret | Tableswitch | Lookupswitch | Athrow)
            && !(Ireturn..=Return).contains(&self.opcode)
    }

    /// Where the instruction may jump.
    #[inline]
    pub fn targets(&self) -> impl Iterator<Item = u32> {
        let (first, switch) = match self.operand {
            Operand::Target(target) => (Some(target), None),
            Operand::Switch(switch) => (Some(switch.default), Some(switch)),
            _ => (None, None),
        };
        first.into_iter().chain(switch.into_iter().flat_map(|switch| switch.cases().map(|(_, target)| target)))
    }
}

/// Every target is absolute and inside the code, though perhaps not at the start of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand<'a> {
    None,
    Int(i32),
    Local(u16),
    Increment { local: u16, by: i16 },
    Pool(CpIndex),
    Target(u32),
    ArrayType(BasicType),
    Dimensions { class: CpIndex, count: u8 },
    Switch(Switch<'a>),
}

/// A `tableswitch` or a `lookupswitch`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Switch<'a> {
    bci: u32,
    default: u32,
    /// The first key if the entries are bare offsets, `None` if each has its key before it.
    low: Option<i32>,
    entries: &'a [u8],
}

impl<'a> Switch<'a> {
    pub fn default(&self) -> u32 {
        self.default
    }

    /// Each key and its target, by ascending key.
    pub fn cases(&self) -> impl ExactSizeIterator<Item = (i32, u32)> + Clone + use<'a> {
        let Self { bci, low, entries, .. } = *self;
        let size = Self::entry_size(low);
        entries.chunks_exact(size).enumerate().map(move |(index, entry)| {
            let key = low.map_or_else(|| BigEndian::read_i32(entry), |low| low + index as i32);
            (key, bci.wrapping_add_signed(BigEndian::read_i32(&entry[size - 4..])))
        })
    }

    fn entry_size(low: Option<i32>) -> usize {
        if low.is_some() { 4 } else { 8 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BytecodeError {
    #[error("Instruction runs past the end of the code")]
    Truncated,
    #[error("Bad instruction: {0:x}")]
    BadOpcode(u8),
    #[error("Bad wide instruction")]
    BadWide,
    #[error("Illegal target of jump or branch")]
    BadTarget,
    #[error("Illegal primitive array type {0}")]
    BadArrayType(u8),
    #[error("low must be less than or equal to high in tableswitch")]
    BadTableSwitch,
    #[error("Bad lookupswitch instruction")]
    BadLookupSwitch,
}

/// Decodes the instruction that starts at `bci`.
#[inline]
pub fn decode(bytecode: &[u8], bci: u32) -> Result<Instruction<'_>, BytecodeError> {
    let reader = Reader::new(bytecode.get(bci as usize..).unwrap_or_default());
    let mut decoder = Decoder { reader, bci, code_length: bytecode.len() };
    let written = decoder.opcode()?;
    let (opcode, operand) = decoder.operation(written)?;
    Ok(Instruction { opcode, written, operand, next: decoder.position() as u32 })
}

struct Decoder<'a> {
    reader: Reader<'a>,
    bci: u32,
    code_length: usize,
}

impl<'a> Decoder<'a> {
    fn position(&self) -> usize {
        self.code_length - self.reader.rest().len()
    }

    #[inline]
    fn read<T: Item<'a>>(&mut self) -> Result<T, BytecodeError> {
        self.reader.read().ok_or(BytecodeError::Truncated)
    }

    #[inline]
    fn take(&mut self, length: usize) -> Result<&'a [u8], BytecodeError> {
        self.reader.take(length).ok_or(BytecodeError::Truncated)
    }

    #[inline]
    fn opcode(&mut self) -> Result<Opcode, BytecodeError> {
        let code = self.read()?;
        Opcode::from_u8(code).ok_or(BytecodeError::BadOpcode(code))
    }

    #[inline]
    fn target<Offset: Item<'a> + Into<i32>>(&mut self) -> Result<u32, BytecodeError> {
        let target = self.bci.wrapping_add_signed(self.read::<Offset>()?.into());
        self.inside(target)
    }

    #[inline]
    fn inside(&self, target: u32) -> Result<u32, BytecodeError> {
        if (target as usize) < self.code_length { Ok(target) } else { Err(BytecodeError::BadTarget) }
    }

    #[inline]
    fn operation(&mut self, written: Opcode) -> Result<(Opcode, Operand<'a>), BytecodeError> {
        let operand = match written.format() {
            Format::Bare => Operand::None,
            Format::ImpliedInt(value) => Operand::Int(value.into()),
            Format::ImpliedLocal(_, local) => Operand::Local(local.into()),
            Format::Byte => Operand::Int(self.read::<i8>()?.into()),
            Format::Short => Operand::Int(self.read::<i16>()?.into()),
            Format::Local => Operand::Local(self.read::<u8>()?.into()),
            Format::Increment => Operand::Increment { local: self.read::<u8>()?.into(), by: self.read::<i8>()?.into() },
            Format::PoolByte => Operand::Pool(CpIndex(self.read::<u8>()?.into())),
            Format::Pool => Operand::Pool(self.read()?),
            Format::PoolPadded => {
                let index = self.read()?;
                self.take(2)?;
                Operand::Pool(index)
            }
            Format::Branch => Operand::Target(self.target::<i16>()?),
            Format::FarBranch => Operand::Target(self.target::<i32>()?),
            Format::ArrayType => {
                let code = self.read()?;
                Operand::ArrayType(BasicType::from_array_code(code).ok_or(BytecodeError::BadArrayType(code))?)
            }
            Format::Dimensions => Operand::Dimensions { class: self.read()?, count: self.read()? },
            format @ (Format::TableSwitch | Format::LookupSwitch) => Operand::Switch(self.switch(format)?),
            Format::Wide => return self.widened(),
        };
        Ok((written.normalised(), operand))
    }

    fn widened(&mut self) -> Result<(Opcode, Operand<'a>), BytecodeError> {
        let opcode = self.opcode()?;
        match opcode.format() {
            Format::Local => Ok((opcode, Operand::Local(self.read()?))),
            Format::Increment => Ok((opcode, Operand::Increment { local: self.read()?, by: self.read()? })),
            _ => Err(BytecodeError::BadWide),
        }
    }

    fn switch(&mut self, format: Format) -> Result<Switch<'a>, BytecodeError> {
        self.take(self.position().next_multiple_of(4) - self.position())?;
        let default = self.target::<i32>()?;
        let (low, count) = if format == Format::TableSwitch {
            let (low, high): (i32, i32) = (self.read()?, self.read()?);
            if low > high {
                return Err(BytecodeError::BadTableSwitch);
            }
            (Some(low), high.abs_diff(low) as usize + 1)
        } else {
            (None, usize::try_from(self.read::<i32>()?).map_err(|_| BytecodeError::BadLookupSwitch)?)
        };
        let switch = Switch { bci: self.bci, default, low, entries: self.take(count * Switch::entry_size(low))? };
        if !switch.cases().is_sorted_by(|(earlier, _), (later, _)| earlier < later) {
            return Err(BytecodeError::BadLookupSwitch);
        }
        switch.cases().try_for_each(|(_, target)| self.inside(target).map(drop))?;
        Ok(switch)
    }
}
