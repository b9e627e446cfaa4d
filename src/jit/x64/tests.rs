//! Graphs built by hand, compiled and run. They name no class or method, and take no slow path, so need no VM.

use std::arch::asm;
use std::mem::offset_of;

use fastrand::Rng;

use super::generate;
use crate::classfile::BasicType;
use crate::interpreter::{BodyId, Pc, Register};
use crate::jit::ir::Kind::{Double, Float, Int, Long, Object};
use crate::jit::ir::*;
use crate::os::memory::{CodeMapping, Mapping};
use crate::runtime::Thread;

/// Appends to the latest block.
struct Builder(Graph);

impl Builder {
    fn new(parameters: &[Kind]) -> (Self, Vec<Value>) {
        let mut builder = Self(Graph::default());
        let parameters = builder.block(parameters);
        (builder, parameters)
    }

    fn block(&mut self, parameters: &[Kind]) -> Vec<Value> {
        let parameters: Vec<Value> = parameters.iter().map(|&kind| self.value(Op::Parameter, kind, &[])).collect();
        self.0.order.push(self.ahead(1));
        self.0.blocks.push(Block { parameters: parameters.clone(), ..Block::default() });
        parameters
    }

    fn ahead(&self, distance: u32) -> BlockId {
        BlockId(self.0.blocks.len() as u32 + distance - 1)
    }

    fn latest(&mut self) -> &mut Block {
        self.0.blocks.last_mut().unwrap()
    }

    fn value(&mut self, op: Op, kind: Kind, inputs: &[Value]) -> Value {
        self.0.nodes.push(Node { op, kind, inputs: inputs.into(), state: None });
        Value(self.0.nodes.len() as u32 - 1)
    }

    fn constant(&mut self, kind: Kind, bits: u64) -> Value {
        self.value(Op::Constant(Constant::Bits(bits)), kind, &[])
    }

    fn node(&mut self, op: Op, kind: Kind, inputs: &[Value]) -> Value {
        let value = self.value(op, kind, inputs);
        self.latest().nodes.push(value);
        value
    }

    fn node_with_state(&mut self, op: Op, kind: Kind, inputs: &[Value], held: &[Value]) -> Value {
        // SAFETY: the back end only copies a body's bits.
        let body = unsafe { BodyId::from_bits_unchecked(8) };
        let registers = held.iter().zip(0..).map(|(&value, index)| (Register(index), value)).collect();
        self.0.states.push(State { body, pc: Pc(0), registers, caller: None, objects: Vec::new() });
        let value = self.node(op, kind, inputs);
        self.0[value].state = Some(StateId(self.0.states.len() as u32 - 1));
        value
    }

    fn finish(mut self, result: Value) -> Code {
        self.latest().exit = Exit::Return(Some(result));
        let bytes = generate(&self.0).unwrap().bytes;
        let mapping = CodeMapping::low(1 << 40, 1 << 20, 1 << 46).unwrap();
        mapping.write(mapping.start(), &bytes);
        Code { entry: Box::new(mapping.start()), _mapping: mapping }
    }
}

struct Code {
    /// Stands in for a method.
    entry: Box<usize>,
    _mapping: CodeMapping,
}

impl Code {
    fn run(&self, arguments: &[u64]) -> u64 {
        let mut thread = [0; size_of::<Thread>() / 8];
        let in_thread = &mut thread[offset_of!(Thread, arguments) / 8..];
        in_thread[..arguments.len()].copy_from_slice(arguments);
        let [a, b, c, d, e, f] = *in_thread.first_chunk().unwrap();
        let result;
        // SAFETY: this is the Java calling convention, and the code finds all that it reads in the stand-in thread.
        unsafe {
            asm!(
                "push rbx", "push rbx", "call rax", "pop rbx", "pop rbx",
                inout("rax") *self.entry => result, in("r15") thread.as_mut_ptr(),
                in("rdi") a, in("rsi") b, in("rdx") c, in("rcx") d, in("r8") e, in("r9") f,
                out("r12") _, out("r13") _, out("r14") _, clobber_abi("C"),
            );
        }
        result
    }
}

fn bits(kind: Kind, number: i64) -> u64 {
    if kind.is_wide() { number as u64 } else { (number as u32).into() }
}

fn signed(kind: Kind, bits: u64) -> i64 {
    if kind.is_wide() { bits as i64 } else { (bits as i32).into() }
}

fn floating_bits(kind: Kind, number: f64) -> u64 {
    if kind.is_wide() { number.to_bits() } else { (number as f32).to_bits().into() }
}

fn integers(kind: Kind) -> Vec<u64> {
    let edges = [0, 1, 2, 3, 5, 7, 8, 10, 33, 641, 1_000_000_007, 1 << 31, 1 << 32, 0x1234_5678_9abc_def1, i64::MIN];
    let around = |edge: i64| [edge, edge.wrapping_neg(), edge.wrapping_sub(1)];
    edges.into_iter().flat_map(around).map(|number| bits(kind, number)).collect()
}

const FLOATS: [f64; 10] = [0.0, -0.0, 2.5, -2.5, 3e9, -3e9, 1e19, -1e19, f64::INFINITY, f64::NAN];

const OPERATIONS: [BinaryOp; 15] = {
    use BinaryOp::*;
    [Add, Sub, Mul, And, Or, Xor, Min, Max, Shl, Shr, Ushr, RotateLeft, RotateRight, Div, Rem]
};

fn evaluate(op: BinaryOp, kind: Kind, left: u64, right: u64) -> u64 {
    let (x, y, size) = (signed(kind, left), signed(kind, right), if kind.is_wide() { 64 } else { 32 });
    let count = right as u32 % size;
    let rotated = |count: u32| (left.unbounded_shl(count) | left.unbounded_shr(size - count)) as i64;
    let result = match op {
        BinaryOp::Add => x.wrapping_add(y),
        BinaryOp::Sub => x.wrapping_sub(y),
        BinaryOp::Mul => x.wrapping_mul(y),
        BinaryOp::Div => x.wrapping_div(y),
        BinaryOp::Rem => x.wrapping_rem(y),
        BinaryOp::And => x & y,
        BinaryOp::Or => x | y,
        BinaryOp::Xor => x ^ y,
        BinaryOp::Shl => x << count,
        BinaryOp::Shr => x >> count,
        BinaryOp::Ushr => (left >> count) as i64,
        BinaryOp::RotateLeft => rotated(count),
        BinaryOp::RotateRight => rotated(size - count),
        BinaryOp::Min => x.min(y),
        BinaryOp::Max => x.max(y),
        BinaryOp::MulHigh => ((i128::from(x) * i128::from(y)) >> 64) as i64,
    };
    bits(kind, result)
}

/// Checks an operation on two variables, and with either input as a constant.
fn check_binary(op: Op, [from, to]: [Kind; 2], samples: &[u64], expected: impl Fn(u64, u64) -> Option<u64>) {
    let compile = |constants: [Option<u64>; 2]| {
        let (mut builder, parameters) = Builder::new(&[from, from]);
        let inputs = [0, 1].map(|side| constants[side].map_or(parameters[side], |bits| builder.constant(from, bits)));
        let result = builder.node(op, to, &inputs);
        builder.finish(result)
    };
    let general = compile([None, None]);
    for &fixed in samples {
        let (with_left, with_right) = (compile([Some(fixed), None]), compile([None, Some(fixed)]));
        for &other in samples {
            for (code, x, y) in [(&general, fixed, other), (&with_left, fixed, other), (&with_right, other, fixed)] {
                let Some(expected) = expected(x, y) else { continue };
                assert_eq!(code.run(&[x, y]), expected, "{op:?} of {from:?} {x:#x} and {y:#x}");
            }
        }
    }
}

fn unary(op: UnaryOp, from: Kind, to: Kind) -> impl Fn(u64) -> u64 {
    let (mut builder, parameters) = Builder::new(&[from]);
    let result = builder.node(Op::Unary(op), to, &parameters);
    let code = builder.finish(result);
    move |input| code.run(&[input])
}

#[test]
fn integer_arithmetic_wraps_and_rounds_as_java_does() {
    let pairs = [Int, Long].into_iter().flat_map(|kind| OPERATIONS.map(|op| (op, kind)));
    for (op, kind) in pairs.chain([(BinaryOp::MulHigh, Long)]) {
        let is_defined = |divisor| divisor != 0 || !matches!(op, BinaryOp::Div | BinaryOp::Rem);
        check_binary(Op::Binary(op), [kind; 2], &integers(kind), |x, y| {
            is_defined(y).then(|| evaluate(op, kind, x, y))
        });
    }
}

#[test]
fn integer_results_are_zero_extended() {
    for kind in [Int, Long] {
        let size = if kind == Long { 64 } else { 32 };
        let check = |op, to, expected: &dyn Fn(u64) -> i64| {
            let run = unary(op, kind, to);
            integers(kind).into_iter().for_each(|x| assert_eq!(run(x), bits(to, expected(x)), "{op:?} of {x:#x}"));
        };
        check(UnaryOp::Neg, kind, &|x| signed(kind, x).wrapping_neg());
        check(UnaryOp::Abs, kind, &|x| signed(kind, x).wrapping_abs());
        check(UnaryOp::Convert, if kind == Long { Int } else { Long }, &|x| signed(kind, x));
        check(UnaryOp::Narrow(BasicType::Byte), Int, &|x| (x as i8).into());
        check(UnaryOp::Narrow(BasicType::Char), Int, &|x| (x as u16).into());
        check(UnaryOp::LeadingZeros, Int, &|x| (x.leading_zeros() + size - 64).into());
        check(UnaryOp::TrailingZeros, Int, &|x| x.trailing_zeros().min(size).into());
        check(UnaryOp::ReverseBytes, kind, &|x| (x.swap_bytes() >> (64 - size)) as i64);
        let order = |x, y| Some(bits(Int, signed(kind, x).cmp(&signed(kind, y)) as i64));
        check_binary(Op::Order { if_unordered: 0 }, [kind, Int], &integers(kind), order);
    }
}

#[test]
fn floating_conversions_saturate_and_signs_are_exact() {
    for (kind, x) in [Float, Double].into_iter().flat_map(|kind| FLOATS.map(|x| (kind, x))) {
        let run = |op, to| unary(op, kind, to)(floating_bits(kind, x));
        assert_eq!(run(UnaryOp::Convert, Int), bits(Int, (x as i32).into()), "{x}");
        assert_eq!(run(UnaryOp::Convert, Long), x as i64 as u64, "{x}");
        assert_eq!(run(UnaryOp::Neg, kind), floating_bits(kind, -x), "{x}");
        assert_eq!(run(UnaryOp::Abs, kind), floating_bits(kind, x.abs()), "{x}");
        assert_eq!(run(UnaryOp::Rint, kind), floating_bits(kind, x.round_ties_even()), "{x}");
    }
}

#[test]
fn floating_comparisons_give_the_chosen_answer_for_nan() {
    use Relation::*;
    let samples = FLOATS.map(f64::to_bits);
    let order = |x, y| f64::from_bits(x).partial_cmp(&f64::from_bits(y)).map(|order| order as i64);
    let relations = [(Eq, 0..=0), (Ne, 0..=0), (Lt, -1..=-1), (Le, -1..=0), (Gt, 1..=1), (Ge, 0..=1)];
    for if_unordered in [false, true] {
        for (relation, orders) in relations.clone() {
            let holds = |x, y| order(x, y).map_or(if_unordered, |order| orders.contains(&order) != (relation == Ne));
            let op = Op::Test(Test::CompareFloating { relation, if_unordered });
            check_binary(op, [Double, Int], &samples, |x, y| Some(holds(x, y).into()));
        }
        let if_unordered = if if_unordered { 1 } else { -1 };
        let expected = |x, y| Some(bits(Int, order(x, y).unwrap_or(if_unordered.into())));
        check_binary(Op::Order { if_unordered }, [Double, Int], &samples, expected);
    }
}

#[test]
fn switches_find_dense_and_sparse_cases() {
    let keys = [i32::MIN, i32::MIN + 1, i32::MIN + 2, i32::MIN + 4, -900, -2, 0, 1, 2, 3, 5, 6, 7, 9, 70_000, i32::MAX];
    let (mut builder, parameters) = Builder::new(&[Int]);
    let targets = (0..=keys.len() as u32).map(|index| builder.ahead(1 + index)).collect();
    let join = builder.ahead(keys.len() as u32 + 2);
    builder.latest().exit = Exit::Switch { key: parameters[0], cases: keys.into_iter().zip(1..).collect(), targets };
    for target in 0..=keys.len() {
        builder.block(&[]);
        builder.latest().exit = Exit::Jump(join, vec![builder.constant(Int, target as u64)]);
    }
    let result = builder.block(&[Int])[0];
    let code = builder.finish(result);
    for key in keys.into_iter().flat_map(|key| [key.wrapping_sub(1), key, key.wrapping_add(1)]) {
        let expected = keys.iter().position(|&case| case == key).map_or(0, |index| index + 1);
        assert_eq!(code.run(&[bits(Int, key.into())]), expected as u64, "{key}");
    }
}

#[test]
fn elements_and_atomics_reach_the_object() {
    let heap = Mapping::low(1 << 33, 1 << 16, 1 << 35).unwrap();
    let (mut builder, parameters) = Builder::new(&[Object, Int, Int]);
    let [array, index, number] = parameters[..] else { unreachable!() };
    builder.node(
        Op::Store { place: Place::Element, basic_type: BasicType::Int, marks_card: false },
        Kind::Void,
        &parameters,
    );
    let (offset, one) = (builder.constant(Long, 16 + 3 * 4), builder.constant(Int, 1));
    let old = builder.node(Op::Atomic(AtomicOp::GetAndAdd, BasicType::Int), Int, &[array, offset, number]);
    let failed = builder.node(Op::Atomic(AtomicOp::CompareAndSet, BasicType::Int), Int, &[array, offset, old, one]);
    let found = builder.node(Op::Atomic(AtomicOp::CompareAndExchange, BasicType::Int), Int, &[array, offset, one, one]);
    let folded = builder.node(Op::Load(Place::Element, BasicType::Int), Int, &[array, index]);
    let sum = builder.node(Op::Binary(BinaryOp::Add), Int, &[folded, found]);
    let twelve = builder.constant(Int, 12);
    let low_byte = builder.node(Op::Load(Place::Element, BasicType::Byte), Int, &[array, twelve]);
    let sum = [old, failed, low_byte]
        .into_iter()
        .fold(sum, |sum, next| builder.node(Op::Binary(BinaryOp::Add), Int, &[sum, next]));
    assert_eq!(builder.finish(sum).run(&[heap.start() as u64 >> 3, 3, 100]), 200 + 200 + 100 - 56);
}

/// Ten arguments, of which the last ones go through the thread.
const SIGNATURE: [Kind; 10] = [Long, Double, Long, Long, Double, Long, Long, Double, Long, Long];

fn digest(values: &[u64]) -> u64 {
    values.iter().fold(0, |digest, &value| digest.wrapping_mul(31).wrapping_add(value))
}

fn build_digest(builder: &mut Builder, values: &[Value]) -> Value {
    let (zero, factor) = (builder.constant(Long, 0), builder.constant(Long, 31));
    values.iter().fold(zero, |digest, &value| {
        let is_floating = builder.0[value].kind == Double;
        let value = if is_floating { builder.node(Op::Unary(UnaryOp::Reinterpret), Long, &[value]) } else { value };
        let product = builder.node(Op::Binary(BinaryOp::Mul), Long, &[digest, factor]);
        builder.node(Op::Binary(BinaryOp::Add), Long, &[product, value])
    })
}

/// One step of a program over some variables, which it names by index.
enum Step {
    Compute(BinaryOp, [usize; 2]),
    Select([usize; 4]),
    Call([usize; 10], OnThrow),
    Poll,
    ColdPath(usize),
}

fn build_step(builder: &mut Builder, step: &Step, variables: &[Value], held: &[Value], callee: &Code) -> Value {
    match *step {
        Step::Compute(op @ (BinaryOp::Div | BinaryOp::Rem), [left, right]) => {
            let one = builder.constant(Long, 1);
            let divisor = builder.node(Op::Binary(BinaryOp::Or), Long, &[variables[right], one]);
            builder.node(Op::Binary(op), Long, &[variables[left], divisor])
        }
        Step::Compute(op, inputs) => builder.node(Op::Binary(op), Long, &inputs.map(|index| variables[index])),
        Step::Select(inputs) => builder.node(Op::Select(Relation::Below), Long, &inputs.map(|index| variables[index])),
        Step::Call(inputs, on_throw) => {
            let mut arguments = inputs.map(|index| variables[index]).to_vec();
            for (argument, _) in arguments.iter_mut().zip(SIGNATURE).filter(|&(_, kind)| kind == Double) {
                *argument = builder.node(Op::Unary(UnaryOp::Reinterpret), Double, &[*argument]);
            }
            arguments.push(builder.constant(Long, &raw const *callee.entry as u64));
            let result = builder.node_with_state(Op::Call(Callee::Computed, on_throw), Long, &arguments, held);
            if on_throw == OnThrow::Catch {
                builder.latest().exit = Exit::Catch { threw: builder.ahead(1), returned: builder.ahead(2) };
                builder.block(&[]);
                builder.block(&[]);
            }
            result
        }
        Step::Poll => {
            builder.node_with_state(Op::Poll, Kind::Void, &[], held);
            let guard = Op::Guard { test: Test::Compare(Relation::Eq), expected: true, reason: Reason::Rare };
            builder.node_with_state(guard, Kind::Void, &[variables[0]; 2], held);
            variables[0]
        }
        Step::ColdPath(input) => {
            let [then, otherwise, join] = [1, 2, 3].map(|distance| builder.ahead(distance));
            let (test, inputs) = (Test::Compare(Relation::Ne), [variables[input]; 2]);
            builder.latest().exit = Exit::Branch { test, inputs, then, otherwise };
            builder.block(&[]);
            let object = builder.node_with_state(Op::NewSlowly, Object, &[variables[input]], held);
            builder.node_with_state(Op::Lock, Kind::Void, &[object], held);
            let loaded = builder.node(Op::Load(Place::Object(8), BasicType::Long), Long, &[object]);
            (builder.latest().exit, builder.latest().is_cold) = (Exit::Jump(join, vec![loaded]), true);
            builder.block(&[]);
            builder.latest().exit = Exit::Jump(join, vec![variables[input]]);
            builder.block(&[Long])[0]
        }
    }
}

fn run_step(step: &Step, variables: &[u64]) -> u64 {
    match *step {
        Step::Compute(op, [left, right]) => {
            let is_division = matches!(op, BinaryOp::Div | BinaryOp::Rem);
            evaluate(op, Long, variables[left], variables[right] | u64::from(is_division))
        }
        Step::Select([left, right, then, otherwise]) => {
            variables[if variables[left] < variables[right] { then } else { otherwise }]
        }
        Step::Call(inputs, _) => digest(&inputs.map(|index| variables[index])),
        Step::Poll => variables[0],
        Step::ColdPath(input) => variables[input],
    }
}

fn random_step(random: &mut Rng, variables: usize) -> Step {
    let inputs: [usize; 10] = std::array::from_fn(|_| random.usize(..variables));
    match random.usize(..10) {
        0 => Step::Call(inputs, [OnThrow::Unwind, OnThrow::Deoptimize, OnThrow::Catch][random.usize(..3)]),
        1 => Step::Poll,
        2 => Step::ColdPath(inputs[0]),
        3 => Step::Select([inputs[0], inputs[1], inputs[2], inputs[3]]),
        4 => Step::Compute(BinaryOp::MulHigh, [inputs[0], inputs[1]]),
        _ => Step::Compute(OPERATIONS[random.usize(..OPERATIONS.len())], [inputs[0], inputs[1]]),
    }
}

#[test]
fn random_loops_keep_their_values_through_spills_and_calls() {
    const ROUNDS: u64 = 3;
    let (mut builder, parameters) = Builder::new(&SIGNATURE);
    let result = build_digest(&mut builder, &parameters);
    let callee = builder.finish(result);

    for seed in 0..500 {
        let mut random = Rng::with_seed(seed);
        let count = random.usize(1..24);
        let steps: Vec<_> = (0..30).map(|_| (random.usize(..count), random_step(&mut random, count))).collect();

        let (mut builder, mut initial) = Builder::new(&vec![Long; count]);
        let header = builder.ahead(1);
        initial.push(builder.constant(Long, ROUNDS));
        builder.latest().exit = Exit::Jump(header, initial);
        let mut variables = builder.block(&vec![Long; count + 1]);
        builder.latest().is_loop_header = true;
        for (target, step) in &steps {
            let held: Vec<Value> = variables.iter().copied().filter(|_| random.bool()).collect();
            variables[*target] = build_step(&mut builder, step, &variables, &held, &callee);
        }
        let (zero, one) = (builder.constant(Long, 0), builder.constant(Long, 1));
        variables[count] = builder.node(Op::Binary(BinaryOp::Sub), Long, &[variables[count], one]);
        let (test, inputs) = (Test::Compare(Relation::Gt), [variables[count], zero]);
        builder.latest().exit = Exit::Branch { test, inputs, then: builder.ahead(1), otherwise: builder.ahead(2) };
        builder.block(&[]);
        builder.latest().exit = Exit::Jump(header, variables.clone());
        builder.block(&[]);
        let result = build_digest(&mut builder, &variables[..count]);
        let Graph { order, blocks, .. } = &mut builder.0;
        order.sort_by_key(|id| blocks[id.index()].is_cold);

        let mut values: Vec<u64> = (0..count).map(|_| random.u64(..)).collect();
        let actual = builder.finish(result).run(&values);
        for (target, step) in (0..ROUNDS).flat_map(|_| &steps) {
            values[*target] = run_step(step, &values);
        }
        assert_eq!(actual, digest(&values), "seed {seed}");
    }
}
