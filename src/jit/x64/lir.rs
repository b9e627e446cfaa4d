//! The low-level form: short runs of machine instructions, over virtual registers.
//!
//! A graph's value has the virtual register of the same number; constants have none. The flags, the scratch registers
//! and decoded pointers live only within an instruction, but for the carry flag from a call to its `Catch`.
//!
//! The allocator leaves out a move whose destination it knows to hold the value already, and does not know that a
//! collection changes the copy that a site names. It forgets such things at the end of a block, and about registers
//! that are clobbered. So every safepoint that keeps registers is the last instruction of its block.

use std::ops::Range;

use regalloc2::{Block as BlockIndex, InstRange, Operand, VReg};

use super::assembler::{AluOp, Cond, FloatOp, Precision, ShiftOp, Width};
use super::lists::Lists;
use crate::classfile::BasicType;
use crate::jit::ir::{AtomicOp, BlockId, Callee, Constant, Kind, OnThrow, Reason, StateId, UnaryOp, VectorId};
use crate::native::intrinsics::IntrinsicId;
use crate::runtime::ClassId;

#[derive(Default)]
pub struct Lir {
    /// In the order for allocation, which has cold blocks where control reaches them.
    pub blocks: Vec<Block>,
    /// The order for emission.
    pub layout: Vec<BlockIndex>,
    pub instructions: Vec<Instruction>,
    pub operands: Vec<Operand>,
    pub arguments: Vec<Argument>,
    pub successors: Lists<BlockIndex>,
    pub predecessors: Lists<BlockIndex>,
    pub parameters: Lists<VReg>,
    /// What each block's `Jump` passes.
    pub passed: Lists<VReg>,
    pub register_count: usize,
}

pub struct Block {
    pub instructions: InstRange,
    pub is_cold: bool,
    pub is_aligned: bool,
}

pub struct Instruction {
    pub inst: Inst,
    pub operands: Range<u32>,
    /// What a call passes, or the operands of a slow path's action.
    pub arguments: Range<u32>,
    pub site: Option<Site>,
}

#[derive(Clone, Copy)]
pub struct Site {
    pub state: StateId,
    /// From here on, the operands are the state's values and the live references, once each.
    pub first: OperandId,
}

/// One of an instruction's operands.
#[derive(Clone, Copy)]
pub struct OperandId(pub u32);

#[derive(Clone, Copy)]
pub struct Argument {
    pub source: Source,
    pub kind: Kind,
}

#[derive(Clone, Copy)]
pub enum Source {
    /// A register, or a spill slot if the operand allows that.
    Operand(OperandId),
    /// A number that goes into integer arithmetic fits in 32 signed bits.
    Constant(Constant),
    Memory(Address),
}

#[derive(Clone, Copy)]
pub enum Address {
    Object {
        object: OperandId,
        offset: i32,
    },
    /// Takes the scratch register, unless the elements are bytes.
    Element {
        array: OperandId,
        index: OperandId,
        size: u8,
    },
    Raw {
        object: OperandId,
        offset: OperandId,
    },
    Pointer {
        base: OperandId,
        offset: i32,
    },
    Thread(i32),
}

/// An instruction that sets the flags, and the condition that is asked of them.
#[derive(Clone, Copy)]
pub struct Comparison {
    pub cond: Cond,
    pub kind: Kind,
    /// Not a constant; in memory only if `right` is not.
    pub left: Source,
    pub right: Source,
}

#[derive(Clone, Copy)]
pub enum Condition {
    Flags(Comparison),
    /// `Equal` or `NotEqual` of floating values, with NaN equal to nothing.
    OrderedEquality(Comparison),
    /// There is a `table` register unless the class is a constant that needs no search.
    Instance {
        object: OperandId,
        class: Source,
        table: Option<OperandId>,
        if_null: Option<bool>,
    },
}

/// Where there is a `dst` but no left input, the two share a register.
#[derive(Clone, Copy)]
pub enum Inst {
    /// Defines the arguments that come in registers.
    Entry,
    /// Only uses its operands.
    Keep,
    Constant {
        dst: OperandId,
        constant: Constant,
        kind: Kind,
    },

    /// `right` is a register or a number.
    Add {
        width: Width,
        dst: OperandId,
        left: OperandId,
        right: Source,
    },
    Alu {
        op: AluOp,
        width: Width,
        dst: OperandId,
        right: Source,
    },
    Multiply {
        width: Width,
        dst: OperandId,
        right: Source,
    },
    MultiplyByConstant {
        width: Width,
        dst: OperandId,
        left: OperandId,
        factor: i32,
    },
    /// From `rax` to `rdx`.
    MultiplyHigh {
        right: OperandId,
    },
    /// From `rax`, to `rax` and `rdx`.
    Divide {
        width: Width,
        divisor: OperandId,
        is_remainder: bool,
    },
    /// `dst` is not the dividend's register. Where the division [takes `rax`](takes_rax), it is `rdx`.
    DivideByConstant {
        width: Width,
        dst: OperandId,
        dividend: OperandId,
        divisor: i64,
        is_remainder: bool,
    },
    /// By `cl` if there is no count.
    Shift {
        op: ShiftOp,
        width: Width,
        dst: OperandId,
        count: Option<u8>,
    },
    /// Needs BMI2.
    ShiftByRegister {
        op: ShiftOp,
        width: Width,
        dst: OperandId,
        left: OperandId,
        count: OperandId,
    },
    Float {
        op: FloatOp,
        precision: Precision,
        dst: OperandId,
        right: Source,
    },
    Unary {
        op: UnaryOp,
        from: Kind,
        to: Kind,
        dst: OperandId,
        src: OperandId,
    },
    /// 1 if the comparison holds, -1 if it does with its sides swapped, else 0.
    Order {
        dst: OperandId,
        comparison: Comparison,
    },
    Test {
        dst: OperandId,
        condition: Condition,
    },
    /// Replaces `dst` if the comparison holds.
    Select {
        dst: OperandId,
        comparison: Comparison,
        then: OperandId,
    },

    ClassOf {
        dst: OperandId,
        object: OperandId,
    },
    Load {
        dst: OperandId,
        address: Address,
        basic_type: BasicType,
    },
    Store {
        address: Address,
        value: Source,
        basic_type: BasicType,
        marks_card: bool,
    },
    /// The result replaces the expected value in `rax` if there is one, and else `value`.
    Atomic {
        op: AtomicOp,
        address: Address,
        value: OperandId,
        basic_type: BasicType,
    },
    Fence,
    /// The operands are the node's inputs, then its result if it has one.
    Vector(VectorId),

    Guard {
        condition: Condition,
        expected: bool,
        reason: Reason,
    },
    Unlock {
        object: OperandId,
    },
    /// The last argument of a computed callee is the method.
    Call {
        callee: Callee,
        on_throw: OnThrow,
        result: Kind,
    },
    Leaf {
        intrinsic: IntrinsicId,
        result: Kind,
    },

    // These safepoints end their block, whose only successor follows it.
    Poll,
    EnsureInitialized(ClassId),
    New {
        dst: OperandId,
        class: ClassId,
    },
    NewArray {
        dst: OperandId,
        class: ClassId,
        length: Source,
    },
    NewSlowly,
    Lock {
        object: OperandId,
    },

    Jump,
    /// To the first successor if the condition holds.
    Branch(Condition),
    /// The cases are those of the graph's block.
    Switch {
        key: OperandId,
        table: OperandId,
        origin: BlockId,
    },
    /// To the second successor if the call has thrown.
    Catch,
    /// The result, if any, is the argument.
    Return,
    Unwind,
    Deoptimize(Reason),
}

/// Whether a division by the constant needs the 128-bit product.
pub fn takes_rax(width: Width, divisor: i64) -> bool {
    width == Width::W64 && !divisor.unsigned_abs().is_power_of_two()
}

pub fn width_of(kind: Kind) -> Width {
    if kind.is_wide() { Width::W64 } else { Width::W32 }
}

pub fn precision_of(kind: Kind) -> Precision {
    if kind.is_wide() { Precision::Double } else { Precision::Single }
}

impl Lir {
    pub fn operands_of(&self, instruction: &Instruction) -> &[Operand] {
        &self.operands[instruction.operands.start as usize..instruction.operands.end as usize]
    }

    pub fn arguments_of(&self, instruction: &Instruction) -> &[Argument] {
        &self.arguments[instruction.arguments.start as usize..instruction.arguments.end as usize]
    }
}
