//! The compiler's SSA form: blocks of nodes in execution order, with parameters in place of phis.
//!
//! Only a `Jump` passes arguments, and the targets of every other exit have no other predecessor, so no edge is
//! critical. Constants belong to no block. Classes, methods and fields stay symbolic until the code is installed.
//! An `Int` or `Object` is zero-extended in its register; a class or method handle is an `Int`.

mod dominators;
mod edit;
mod evaluate;
mod print;
pub mod vector;
mod verify;

use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use self::dominators::Dominators;
pub use self::edit::Replacements;
use self::vector::VectorLoop;
use crate::classfile::BasicType;
pub use crate::interpreter::Kind;
use crate::interpreter::{BodyId, Pc, Register};
use crate::native::intrinsics::IntrinsicId;
use crate::runtime::{ClassId, FieldId, MethodId, Root};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident in $list:ident: $type:ty;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
        pub struct $name(pub u32);

        impl $name {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl Index<$name> for Graph {
            type Output = $type;

            fn index(&self, id: $name) -> &$type {
                &self.$list[id.index()]
            }
        }

        impl IndexMut<$name> for Graph {
            fn index_mut(&mut self, id: $name) -> &mut $type {
                &mut self.$list[id.index()]
            }
        }
    )*};
}

ids! {
    /// A node, and the value that it gives.
    Value in nodes: Node;
    BlockId in blocks: Block;
    StateId in states: State;
    VectorId in vector_loops: VectorLoop;
}

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub blocks: Vec<Block>,
    pub states: Vec<State>,
    pub vector_loops: Vec<VectorLoop>,
    /// Equal constants are one node.
    constants: FxHashMap<(Constant, Kind), Value>,
    /// The reachable blocks, once the passes have run: the entry first, each block after its dominators, the blocks of
    /// a loop together, and cold blocks last.
    pub order: Vec<BlockId>,
    /// Whether the method's own polls count its heat, and virtual calls note their receivers.
    pub profiles: bool,
}

pub type Predecessors = SmallVec<[BlockId; 2]>;
pub type Inputs = SmallVec<[Value; 4]>;

#[derive(Clone)]
pub struct Node {
    pub op: Op,
    pub kind: Kind,
    pub inputs: Inputs,
    /// How the interpreter would stand here, for every node that may call, stop or deoptimise.
    pub state: Option<StateId>,
}

#[derive(Default)]
pub struct Block {
    /// The entry block's parameters are the method's arguments.
    pub parameters: Vec<Value>,
    pub nodes: Vec<Value>,
    pub exit: Exit,
    /// How often it is expected to run for each entry into the code.
    pub frequency: f32,
    pub is_cold: bool,
    pub is_loop_header: bool,
}

/// An interpreted frame: its live registers before the instruction at `pc`, or during it if that is a call.
#[derive(Clone)]
pub struct State {
    pub body: BodyId,
    pub pc: Pc,
    pub registers: Vec<(Register, Value)>,
    /// The frame that this one was inlined into.
    pub caller: Option<StateId>,
    /// In an innermost frame: the dissolved objects that it, its callers and these objects refer to.
    pub objects: Vec<Contents>,
}

/// What an [`Op::Dissolved`] object would hold at some point.
#[derive(Clone)]
pub struct Contents {
    pub object: Value,
    pub slots: Vec<(Slot, Value)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Slot {
    /// A field or element, by its offset.
    At(u32, BasicType),
    /// How often the thread has locked the object.
    Locks,
}

impl State {
    /// Those of this frame alone, dissolved objects among them.
    pub fn values(&self) -> impl Iterator<Item = Value> {
        let slots = self.objects.iter().flat_map(|contents| &contents.slots).map(|&(_, value)| value);
        self.registers.iter().map(|&(_, value)| value).chain(slots)
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let slots = self.objects.iter_mut().flat_map(|contents| &mut contents.slots).map(|(_, value)| value);
        self.registers.iter_mut().map(|(_, value)| value).chain(slots)
    }
}

#[derive(Clone, Default)]
pub enum Exit {
    Jump(BlockId, Vec<Value>),
    Branch {
        test: Test,
        inputs: [Value; 2],
        then: BlockId,
        otherwise: BlockId,
    },
    /// Keys ascend; each case names one of `targets`, and the first of those is the default.
    Switch {
        key: Value,
        cases: Vec<(i32, usize)>,
        targets: Vec<BlockId>,
    },
    /// Follows a call with [`OnThrow::Catch`], which is the block's last node.
    Catch {
        returned: BlockId,
        threw: BlockId,
    },
    Return(Option<Value>),
    /// Returns with the exception that is in the thread.
    #[default]
    Unwind,
    Deoptimize(Reason, StateId),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Op {
    Parameter,
    Constant(Constant),
    /// Of two inputs of the node's kind; a shift's count is an `Int`. An integer divisor is not zero, but may be -1.
    /// There is no floating `Rem`, `Min` or `Max`.
    Binary(BinaryOp),
    Unary(UnaryOp),
    /// -1, 0 or 1, as `lcmp` and `fcmpl` give.
    Order {
        if_unordered: i8,
    },
    /// 1 if the test holds for the two inputs, else 0.
    Test(Test),
    /// The third input if the first two are so related, else the fourth. All are integers or references.
    Select(Relation),
    /// The class of a non-null object.
    ClassOf,
    /// The inputs are the place's.
    Load(Place, BasicType),
    /// The inputs are the place's, then the value. A reference that goes into the heap marks its card if so asked.
    Store {
        place: Place,
        basic_type: BasicType,
        marks_card: bool,
    },
    /// On a [`Place::Raw`] of the given type (int, long or reference); then come the expected value if any, and the new.
    /// It gives the old value, but `CompareAndSet` gives 1 or 0. A reference marks its card.
    Atomic(AtomicOp, BasicType),
    /// Orders earlier stores before later loads.
    Fence,
    /// Uses a value here: an object stays alive until now, and a load is done by now.
    KeepAlive,
    /// Deoptimises unless the test of the two inputs comes out as `expected`.
    Guard {
        test: Test,
        expected: bool,
        reason: Reason,
    },
    /// Checks the stack limit, which also is how a safepoint is asked for.
    Poll,
    EnsureInitialized(ClassId),
    /// An instance of an initialised class that needs no finalizer, and is born young.
    New(ClassId),
    /// An array of that class, with the input as its length, which may be negative or too great.
    NewArray(ClassId),
    /// An instance, or an array of this length, that is made only if the code deoptimises. It belongs to no block, and
    /// only states use it.
    Dissolved(ClassId, u8),
    /// Runs many rounds of a loop at once. It gives its reduction, if it has one.
    Vector(VectorId),
    /// Has the runtime allocate what the state's instruction does, with the inputs as lengths.
    NewSlowly,
    /// Of a non-null object.
    Lock,
    /// Deoptimises unless the object is the newest on the thread's lock stack.
    Unlock,
    /// The inputs are the arguments, with a non-null receiver; if the callee is a value, that comes last.
    Call(Callee, OnThrow),
    /// Calls an intrinsic's leaf. With a state, it deoptimises if the leaf declines.
    Leaf(IntrinsicId),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Constant {
    /// A number as a register holds it, or null.
    Bits(u64),
    /// The object that a root holds, which is not null.
    Object(Root),
    Class(ClassId),
    Method(MethodId),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Ushr,
    RotateLeft,
    RotateRight,
    Min,
    Max,
    /// The upper half of a signed product of longs.
    MulHigh,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum UnaryOp {
    Neg,
    Abs,
    Sqrt,
    Floor,
    Ceil,
    Rint,
    /// From the input's kind to the node's, as Java's casts do.
    Convert,
    /// The same bits, between an integer and a floating kind of one size; or a reference's as a `Long`.
    Reinterpret,
    /// An `Int` from the low bits of one.
    Narrow(BasicType),
    /// These three give an `Int`.
    LeadingZeros,
    TrailingZeros,
    BitCount,
    ReverseBytes,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum AtomicOp {
    CompareAndSet,
    CompareAndExchange,
    GetAndAdd,
    GetAndSet,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Relation {
    Eq,
    Ne,
    Lt,
    Ge,
    Gt,
    Le,
    /// Unsigned.
    Below,
    NotBelow,
}

/// A question about two values.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Test {
    /// Of integers or references.
    Compare(Relation),
    /// Of floating values, with its answer if either is NaN.
    CompareFloating { relation: Relation, if_unordered: bool },
    /// Whether an object is an instance of a class, which need not be a constant.
    /// With the answer for null, unless the object is known not to be.
    Instance { if_null: Option<bool> },
}

/// Somewhere in memory, and the inputs that it takes.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Place {
    /// A non-null object, which is the mirror for a static field.
    Field(FieldId),
    /// A non-null array, and an index within its bounds.
    Element,
    /// A non-null object: this far into it, where the VM's own layout puts something.
    Object(i32),
    /// An object or null, and a `Long` offset from it.
    Raw,
    /// A handle into the method area: this far into its target.
    Metadata(i32),
    /// A `Long` address: this far from it.
    Address(i32),
    /// No input: this far into the current thread.
    Thread(i32),
}

impl Place {
    pub const LENGTH: Self = Self::Object(crate::heap::ARRAY_LENGTH_OFFSET as i32);
}

/// A number below 8 for the arrays that an access of this type can reach. Bytes and booleans share their instructions,
/// and so do the stores of shorts and chars.
pub fn element_family(basic_type: BasicType) -> usize {
    match basic_type {
        BasicType::Float => 4,
        BasicType::Double => 5,
        BasicType::Reference => 6,
        _ => basic_type.size().trailing_zeros() as usize,
    }
}

impl Op {
    /// Whether the result depends on the inputs alone. It may still be safe to compute only after some check.
    pub fn is_pure(self) -> bool {
        matches!(
            self,
            Self::Binary(_) | Self::Unary(_) | Self::Order { .. } | Self::Test(_) | Self::Select(_) | Self::ClassOf
        ) || matches!(self, Self::Load(Place::LENGTH | Place::Metadata(_), _))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Callee {
    Direct(MethodId),
    /// The method that is being compiled, in this very code.
    Itself,
    /// By the method's vtable slot.
    Virtual(MethodId),
    /// By the answers of the receiver's class, or else through the `Select` stub.
    Interface(MethodId),
    /// The method that the last input holds.
    Computed,
    /// Through the `Select` stub, for the method that the last input holds.
    ComputedVirtual,
    /// The method's native code, through the `Native` stub.
    Native(MethodId),
}

/// What a call does when its callee throws.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum OnThrow {
    Unwind,
    /// Leaves the search for a handler to the interpreter.
    Deoptimize,
    Catch,
}

/// Why compiled code hands a frame back to the interpreter, which executes the state's instruction afresh.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[repr(u8)]
pub enum Reason {
    /// The instruction throws, or is some other rare case that new code would not handle either.
    Rare,
    /// The instruction had never run when the code was made.
    Unreached,
    /// A guess about the instruction's operands was wrong.
    Speculation,
    /// A check that was moved out of the loop which starts here has failed, although the loop might have passed it.
    Hoisted,
}

impl Graph {
    pub fn constant(&self, value: Value) -> Option<Constant> {
        match self[value].op {
            Op::Constant(constant) => Some(constant),
            _ => None,
        }
    }

    /// The value of an `Int` or `Long` constant, or of null.
    pub fn integer(&self, value: Value) -> Option<i64> {
        match (self[value].op, self[value].kind) {
            (Op::Constant(Constant::Bits(bits)), Kind::Int | Kind::Object) => Some((bits as i32).into()),
            (Op::Constant(Constant::Bits(bits)), Kind::Long) => Some(bits as i64),
            _ => None,
        }
    }

    /// By block, among those in the order.
    pub fn predecessors(&self) -> Vec<Predecessors> {
        let mut predecessors = vec![Predecessors::new(); self.blocks.len()];
        for &block in &self.order {
            self[block].exit.successors().iter().for_each(|next| predecessors[next.index()].push(block));
        }
        predecessors
    }

    /// A state and those of its callers.
    pub fn frames(&self, state: StateId) -> impl Iterator<Item = &State> {
        std::iter::successors(Some(&self[state]), |state| state.caller.map(|caller| &self[caller]))
    }

    /// Every value that a state and its callers need, with repeats.
    pub fn state_values(&self, state: StateId) -> impl Iterator<Item = Value> {
        self.frames(state).flat_map(State::values).filter(|&value| !matches!(self[value].op, Op::Dissolved(..)))
    }
}

impl Exit {
    pub fn successors(&self) -> SmallVec<[BlockId; 2]> {
        match *self {
            Self::Jump(target, _) => [target].into_iter().collect(),
            Self::Branch { then: first, otherwise: second, .. } | Self::Catch { returned: first, threw: second } => {
                [first, second].into()
            }
            Self::Switch { ref targets, .. } => targets.as_slice().into(),
            Self::Return(_) | Self::Unwind | Self::Deoptimize(..) => SmallVec::new(),
        }
    }

    pub fn inputs(&self) -> &[Value] {
        match self {
            Self::Jump(_, arguments) => arguments,
            Self::Branch { inputs, .. } => inputs,
            Self::Switch { key, .. } => std::slice::from_ref(key),
            Self::Return(value) => value.as_slice(),
            Self::Catch { .. } | Self::Unwind | Self::Deoptimize(..) => &[],
        }
    }

    pub fn inputs_mut(&mut self) -> &mut [Value] {
        match self {
            Self::Jump(_, arguments) => arguments,
            Self::Branch { inputs, .. } => inputs,
            Self::Switch { key, .. } => std::slice::from_mut(key),
            Self::Return(value) => value.as_mut_slice(),
            Self::Catch { .. } | Self::Unwind | Self::Deoptimize(..) => &mut [],
        }
    }

    pub fn state(&self) -> Option<StateId> {
        match *self {
            Self::Deoptimize(_, state) => Some(state),
            _ => None,
        }
    }
}
