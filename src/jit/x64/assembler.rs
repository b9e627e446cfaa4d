//! An x86-64 encoder. Operands are in Intel order, the destination first.
//!
//! Each method emits the shortest usual encoding, except for an operand marked relocatable, which always gets a
//! 32-bit field. Code never moves once emitted, so an offset is final as soon as it is known. Labels are reached
//! by distance, so the code runs at any address that is as aligned as anything in it.
//!
//! Operands that cannot be encoded are bugs in the compiler, and panic.

mod control;
mod encoding;
mod float;
mod integer;
mod operands;
#[cfg(test)]
mod tests;
mod vector;

pub use float::{FloatOp, FusedOp, PackedOp, Rounding};
pub use integer::{AluOp, BitOp, ShiftOp, UnaryOp};
pub use operands::{Cond, Gpr, GprMem, Imm, Mem, Precision, RegMem, Scale, Width, Xmm, XmmMem};
pub use vector::{VectorOp, VectorShift};

/// A place in the code, which may be mentioned before it is bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(u32);

/// A 32-bit field that is to hold the distance from `origin` to a label.
struct Fixup {
    field: u32,
    origin: u32,
    label: Label,
}

#[derive(Default)]
pub struct Assembler {
    code: Vec<u8>,
    labels: Vec<Option<u32>>,
    fixups: Vec<Fixup>,
    displacement_field: Option<u32>,
    immediate_field: Option<u32>,
}

/// The no-operation of each length that processors decode as one instruction.
const NOPS: [&[u8]; 9] = [
    &[0x90],
    &[0x66, 0x90],
    &[0x0f, 0x1f, 0x00],
    &[0x0f, 0x1f, 0x40, 0],
    &[0x0f, 0x1f, 0x44, 0, 0],
    &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
    &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
    &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
    &[0x66, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
];

impl Assembler {
    pub fn new() -> Self {
        Self::default()
    }

    /// Where the next instruction will start.
    #[inline]
    pub fn offset(&self) -> u32 {
        self.code.len() as u32
    }

    pub fn new_label(&mut self) -> Label {
        self.labels.push(None);
        Label(self.labels.len() as u32 - 1)
    }

    pub fn bind(&mut self, label: Label) {
        let offset = self.offset();
        let earlier = self.labels[label.0 as usize].replace(offset);
        assert!(earlier.is_none(), "{label:?} is bound twice");
    }

    /// `None` until the label is bound.
    pub fn label_offset(&self, label: Label) -> Option<u32> {
        self.labels[label.0 as usize]
    }

    /// The offset of the displacement of the [relocatable](Imm::relocatable) address just emitted.
    pub fn displacement_field(&mut self) -> u32 {
        self.displacement_field.take().expect("no relocatable address was emitted")
    }

    /// The offset of the [relocatable](Imm::relocatable) immediate just emitted.
    pub fn immediate_field(&mut self) -> u32 {
        self.immediate_field.take().expect("no relocatable immediate was emitted")
    }

    /// Emits raw bytes, such as a constant for [`Mem::label`] to name.
    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.code.extend_from_slice(bytes);
    }

    /// Emits so many bytes of no-operations.
    pub fn nops(&mut self, length: u32) {
        let mut remaining = length as usize;
        while remaining > 0 {
            let nop = NOPS[remaining.min(NOPS.len()) - 1];
            self.bytes(nop);
            remaining -= nop.len();
        }
    }

    pub fn align(&mut self, alignment: u32) {
        self.nops(self.offset().next_multiple_of(alignment) - self.offset());
    }

    /// Binds `table` to a list of the targets' signed 32-bit distances from it.
    pub fn jump_table(&mut self, table: Label, targets: impl IntoIterator<Item = Label>) {
        self.align(4);
        self.bind(table);
        let origin = self.offset();
        for target in targets {
            self.distance(origin, target);
        }
    }

    /// Gives the code. Every label that was mentioned must be bound.
    pub fn finish(mut self) -> Vec<u8> {
        for &Fixup { field, origin, label } in &self.fixups {
            let target = self.label_offset(label).unwrap_or_else(|| panic!("{label:?} is never bound"));
            self.code[field as usize..][..4].copy_from_slice(&target.wrapping_sub(origin).to_le_bytes());
        }
        self.code
    }

    fn distance(&mut self, origin: u32, label: Label) {
        let field = self.blank_field();
        self.fixups.push(Fixup { field, origin, label });
    }

    fn blank_field(&mut self) -> u32 {
        let field = self.offset();
        self.bytes(&[0; 4]);
        field
    }
}
