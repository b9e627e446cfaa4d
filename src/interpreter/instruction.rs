//! The register instruction set.
//!
//! An instruction is a 64-bit word: an operation, a signed 24-bit operand `c`, and two 16-bit operands `a` and `b`.
//! Some have a second word of data, and calls go on with their argument registers, four to a word. Any value takes one
//! register; an `int` or a reference has a zero upper half.

use std::fmt;

use super::{Pc, Register};

/// What an instruction's operands are.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Shape {
    /// Writes `a`.
    Load,
    /// Writes `a` from `b`.
    Unary,
    /// Writes `a` from `b` and `c`.
    Binary,
    /// Reads `a`.
    Use1,
    /// Reads `a` and `b`.
    Use2,
    /// Reads `a`, `b` and `c`.
    Use3,
    /// Reads `a`, and may jump by `c` words.
    Test,
    /// Reads `a` and `b`, and may jump by `c` words.
    Compare,
    /// Jumps by `c` words.
    Jump,
    /// Jumps by the case for `a`, or else by `c`. The data word is the number of cases, which follow, one to a word.
    Switch,
    /// Writes `a` from `b` arguments.
    Call,
    /// Leaves the method with `a`.
    Leave,
    /// Leaves the method.
    LeaveEmpty,
}

macro_rules! operations {
    ($($shape:ident, $words:literal, $throws:literal: $($name:ident)*;)*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        #[repr(u8)]
        pub enum Op { $($($name,)*)* }

        impl Op {
            const ROWS: &[(Shape, u8, bool)] = &[$($({ let _ = Op::$name; (Shape::$shape, $words, $throws) },)*)*];
        }
    };
}

// Each row gives a shape, the number of words before any arguments or cases, and whether the operation may throw.
operations! {
    // `c`, and the data word.
    Load, 1, false: Const;
    Load, 2, false: ConstWide;
    // The data word is a root.
    Load, 2, false: ConstObject;
    Unary, 1, false: Move INeg LNeg FNeg DNeg I2L I2F I2D L2I L2F L2D F2I F2L F2D D2I D2L D2F I2B I2C I2S;
    Binary, 1, false: IAdd ISub IMul IAnd IOr IXor IShl IShr IUshr LAdd LSub LMul LAnd LOr LXor LShl LShr LUshr;
    Binary, 1, true: IDiv IRem LDiv LRem;
    // The second operand is `c` itself.
    Unary, 1, false: IAddImm IMulImm IAndImm IShlImm IShrImm IUshrImm LAddImm LMulImm LAndImm LShlImm LShrImm LUshrImm;
    Binary, 1, false: FAdd FSub FMul FDiv FRem DAdd DSub DMul DDiv DRem LCmp FCmpL FCmpG DCmpL DCmpG;

    // Also for references. The data word is for `profile`.
    Compare, 2, false: IfEq IfNe IfLt IfGe IfGt IfLe;
    // The second operand is `b` itself, signed.
    Test, 2, false: IfEqImm IfNeImm IfLtImm IfGeImm IfGtImm IfLeImm;
    Jump, 1, false: Goto;
    // A table's keys are consecutive; a lookup's ascend.
    Switch, 2, false: TableSwitch LookupSwitch;
    Leave, 1, false: Return;
    LeaveEmpty, 1, false: ReturnVoid;
    Leave, 1, true: Throw;

    Unary, 1, true: ArrayLength;
    // `a` is the value, `b` the array and `c` the index.
    Binary, 1, true: LoadByte LoadChar LoadShort Load32 Load64;
    Use3, 1, true: StoreByte Store16 Store32 Store64 StoreObject;
    // `a` is the value, `b` the object and `c` the offset. `PutAny` is for booleans and volatile fields.
    Unary, 1, true: UnlinkedGet GetByte GetChar GetShort Get32 Get64;
    Use2, 1, true: UnlinkedPut Put8 Put16 Put32 Put64 PutObject PutAny;
    // The data word is a field, under the root of its mirror, and `c` the offset. The `Any` forms initialise the class.
    Load, 2, true: UnlinkedLoad GetStaticAny GetStatic32 GetStatic64;
    Use1, 2, true: UnlinkedUse PutStaticAny PutStatic32 PutStatic64 PutStaticObject;
    // The data word is a class. `NewAny` initialises it and registers finalizers.
    Load, 2, true: NewAny New;
    Unary, 2, true: UnlinkedUnary NewArray InstanceOf;
    Use1, 2, true: CheckCast;
    Call, 2, true: NewMultiArray;
    // These have seen only null, and link when they see more.
    Unary, 2, true: InstanceOfNull;
    Use1, 2, true: CheckCastNull;
    // Entering writes nothing of use to `a`, which lets it be resumed after as a call is.
    Unary, 1, true: MonitorEnter;
    Use1, 1, true: MonitorExit;

    // The data word is a method. `InvokeStaticAny` initialises its class; `InvokeEmpty` has nothing to run.
    Call, 2, true: UnlinkedCall InvokeStaticAny InvokeStatic InvokeDirect InvokeEmpty;
    // The upper half of the data word, and `c`, are for `profile`.
    Call, 2, true: InvokeVirtual InvokeInterface;
    // A linked call site: the upper half of the data word is the root of one more argument.
    Call, 2, true: InvokeAdapter;
    Call, 2, true: InvokeBasic LinkToStatic LinkToSpecial LinkToVirtual;
    // Runs the method's native code.
    Call, 2, true: CallNative;
    // Runs intrinsic number `c` and returns its result from the method, unless it declines.
    Call, 2, false: Intrinsic;
}

impl Op {
    pub fn shape(self) -> Shape {
        Self::ROWS[self as usize].0
    }

    pub fn may_throw(self) -> bool {
        Self::ROWS[self as usize].2
    }

    pub fn is_unlinked(self) -> bool {
        use Op::*;
        matches!(self, UnlinkedGet | UnlinkedPut | UnlinkedLoad | UnlinkedUse | UnlinkedUnary | UnlinkedCall)
    }

    pub fn falls_through(self) -> bool {
        !matches!(self.shape(), Shape::Jump | Shape::Switch | Shape::Leave | Shape::LeaveEmpty)
    }
}

/// The first word of an instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Word(pub u64);

impl Word {
    pub fn new(op: Op, a: u16, b: u16, c: i32) -> Self {
        debug_assert!(Self::fits_c(c.into()));
        Self(op as u64 | u64::from((c << 8) as u32) | u64::from(a) << 32 | u64::from(b) << 48)
    }

    pub fn fits_c(value: i64) -> bool {
        (-(1 << 23)..1 << 23).contains(&value)
    }

    #[inline(always)]
    pub fn op(self) -> Op {
        // SAFETY: a word is made from an `Op`.
        unsafe { std::mem::transmute(self.0 as u8) }
    }

    #[inline(always)]
    pub fn a(self) -> u16 {
        (self.0 >> 32) as u16
    }

    #[inline(always)]
    pub fn b(self) -> u16 {
        (self.0 >> 48) as u16
    }

    #[inline(always)]
    pub fn c(self) -> i32 {
        self.0 as i32 >> 8
    }

    pub fn with(self, op: Op, c: i32) -> Self {
        Self::new(op, self.a(), self.b(), c)
    }
}

/// An instruction as it was when it was read.
#[derive(Clone, Copy)]
pub struct Instruction {
    pub pc: Pc,
    pub word: Word,
    pub data: u64,
    /// The words of its arguments or cases, which never change.
    pub(super) tail: &'static [u64],
}

impl Instruction {
    pub(super) fn head_words(op: Op) -> usize {
        Op::ROWS[op as usize].1.into()
    }

    pub(super) fn tail_words(word: Word, data: u64) -> usize {
        match word.op().shape() {
            Shape::Call => usize::from(word.b()).div_ceil(4),
            Shape::Switch => data as usize,
            _ => 0,
        }
    }

    pub fn op(&self) -> Op {
        self.word.op()
    }

    pub fn a(&self) -> Register {
        Register(self.word.a())
    }

    pub fn b(&self) -> Register {
        Register(self.word.b())
    }

    pub fn c(&self) -> Register {
        Register(self.word.c() as u16)
    }

    pub fn next(&self) -> Pc {
        Pc(self.pc.0 + (Self::head_words(self.op()) + self.tail.len()) as u32)
    }

    /// Where a branch goes, or a switch by default.
    pub fn target(&self) -> Pc {
        self.pc.offset(self.word.c())
    }

    pub fn arguments(&self) -> impl ExactSizeIterator<Item = Register> + use<> {
        let tail = self.tail;
        let count = if self.op().shape() == Shape::Call { usize::from(self.word.b()) } else { 0 };
        (0..count).map(move |index| Register((tail[index / 4] >> (index % 4 * 16)) as u16))
    }

    pub fn cases(&self) -> impl Iterator<Item = (i32, Pc)> + use<> {
        let (pc, cases) = (self.pc, if self.op().shape() == Shape::Switch { self.tail } else { &[] });
        cases.iter().map(move |&case| (case as i32, pc.offset((case >> 32) as i32)))
    }

    pub fn written(&self) -> Option<Register> {
        matches!(self.op().shape(), Shape::Load | Shape::Unary | Shape::Binary | Shape::Call).then(|| self.a())
    }

    pub fn read(&self) -> impl Iterator<Item = Register> + use<> {
        let operands = match self.op().shape() {
            Shape::Load | Shape::Jump | Shape::Call | Shape::LeaveEmpty => 0..0,
            Shape::Use1 | Shape::Test | Shape::Switch | Shape::Leave => 0..1,
            Shape::Use2 | Shape::Compare => 0..2,
            Shape::Use3 => 0..3,
            Shape::Unary => 1..2,
            Shape::Binary => 1..3,
        };
        [self.a(), self.b(), self.c()].into_iter().take(operands.end).skip(operands.start).chain(self.arguments())
    }

    /// Where the instruction may jump, exceptions aside.
    pub fn targets(&self) -> impl Iterator<Item = Pc> + use<> {
        let jumps = matches!(self.op().shape(), Shape::Test | Shape::Compare | Shape::Jump | Shape::Switch);
        jumps.then(|| self.target()).into_iter().chain(self.cases().map(|(_, target)| target))
    }

    pub fn successors(&self) -> impl Iterator<Item = Pc> + use<> {
        self.op().falls_through().then(|| self.next()).into_iter().chain(self.targets())
    }
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:4}: ", self.pc.0)?;
        self.written().map_or(Ok(()), |register| write!(f, "r{} = ", register.0))?;
        write!(f, "{:?}", self.op())?;
        self.read().try_for_each(|register| write!(f, " r{}", register.0))?;
        self.targets().try_for_each(|target| write!(f, " -> {}", target.0))?;
        write!(f, "  ; b {}, c {}, data {:#x}", self.word.b() as i16, self.word.c(), self.data)
    }
}
