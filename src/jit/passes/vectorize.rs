//! Puts a vector loop ahead of a counted loop that has nothing left in it but arithmetic on consecutive elements.
//! The original loop then runs the last few rounds, or all of them if the arrays overlap closely.

use rustc_hash::FxHashMap;

use super::counted::{Before, Counter, Passed};
use super::loops::{Loop, Nest};
use crate::classfile::BasicType;
use crate::heap::{ARRAY_DATA_OFFSET, REF_SHIFT};
use crate::jit::ir::vector::{MOST_STEPS, Step, StepId, VECTOR_BYTES, VectorLoop};
use crate::jit::ir::{BinaryOp, Exit, Graph, Kind, Op, Place, Relation, UnaryOp, Value, VectorId};
use crate::jit::x64;

/// Each takes a register.
const MOST_STREAMS: usize = 6;
/// A loop must have been seen to have rounds for so many vectors.
const LEAST_VECTORS: f32 = 1.5;

/// What the vector node is given, after the number of bytes.
#[derive(Clone, Copy, PartialEq)]
enum Input {
    /// An array, and an index that follows the counter.
    Stream(Value, Value),
    Invariant(Value),
    Bits(i64),
}

struct Planner<'a> {
    graph: &'a Graph,
    nest: &'a Nest,
    found: &'a Loop,
    counter: &'a Counter,
    inputs: Vec<Input>,
    plan: VectorLoop,
    steps_of: FxHashMap<Value, StepId>,
}

pub fn vectorize(graph: &mut Graph, nest: &mut Nest, found: &Loop) -> Option<()> {
    let counter = Counter::of(graph, nest, found).filter(|counter| counter.stride == 1 && counter.is_plain())?;
    // The test comes first, and the rest is straight.
    let nodes: Vec<Value> = match (counter.passed, &found.blocks[..], &graph[found.header].nodes[..]) {
        (Passed::In(_), &[_, body], []) => graph[body].nodes.clone(),
        (Passed::After(_, guard), [_], [first, rest @ ..]) if guard == *first => rest.into(),
        _ => return None,
    };
    let lane_bytes = nodes.iter().find_map(|&node| match graph[node].op {
        Op::Load(_, basic_type) | Op::Store { basic_type, .. } => Some(basic_type.size()),
        _ => None,
    })?;
    let rounds = graph[found.header].frequency / graph[found.preheader].frequency;
    if rounds * (lane_bytes as f32) < LEAST_VECTORS * VECTOR_BYTES as f32 || !x64::has_vectors() {
        return None;
    }
    let plan = VectorLoop { lane_bytes, steps: Vec::new(), reduction: None };
    let mut planner =
        Planner { graph, nest, found, counter: &counter, inputs: Vec::new(), plan, steps_of: FxHashMap::default() };
    nodes.iter().try_for_each(|&node| planner.add_access(node))?;
    let reduced = planner.add_reduction()?;
    let Planner { inputs, plan, .. } = planner;
    let streams = inputs.iter().filter(|input| matches!(input, Input::Stream(..))).count();
    (plan.steps.len() <= MOST_STEPS && streams <= MOST_STREAMS)
        .then(|| Before { graph, nest, found }.add_vector_loop(&counter, plan, &inputs, reduced))
}

impl Planner<'_> {
    fn push(&mut self, step: Step) -> Option<StepId> {
        self.plan.steps.push(step);
        (self.plan.steps.len() <= MOST_STEPS).then(|| self.plan.steps.len() - 1)
    }

    /// The input's position among the node's.
    fn input(&mut self, input: Input) -> usize {
        if !self.inputs.contains(&input) {
            self.inputs.push(input);
        }
        1 + self.inputs.iter().take_while(|&&known| known != input).count()
    }

    fn splat(&mut self, input: Input) -> Option<StepId> {
        let position = self.input(input);
        self.push(Step::Splat(position))
    }

    /// Accesses keep their order; arithmetic is added when one needs it.
    fn add_access(&mut self, value: Value) -> Option<()> {
        let node = &self.graph[value];
        let (Op::Load(Place::Element, basic_type) | Op::Store { place: Place::Element, basic_type, .. }) = node.op
        else {
            return matches!(node.op, Op::Binary(_) | Op::Unary(_)).then_some(());
        };
        let is_consecutive = self.counter.scale_in(self.graph, self.nest, self.found, node.inputs[1]) == Some(1);
        let suits = basic_type.size() == self.plan.lane_bytes && basic_type != BasicType::Reference;
        (is_consecutive && suits && self.nest.is_invariant(self.found, node.inputs[0])).then_some(())?;
        let stream = self.input(Input::Stream(node.inputs[0], node.inputs[1]));
        let step = match node.inputs.get(2) {
            Some(&stored) => Step::Store(stream, self.lanes(stored)?),
            None => Step::Load(stream),
        };
        self.push(step).map(|step| _ = self.steps_of.insert(value, step))
    }

    /// The step that has a value's low bits in each lane. In lanes narrower than an `int`, only operations whose low bits
    /// need no others will do.
    fn lanes(&mut self, value: Value) -> Option<StepId> {
        if let Some(&step) = self.steps_of.get(&value) {
            return Some(step);
        }
        let (node, lane_bytes) = (&self.graph[value], self.plan.lane_bytes);
        (node.kind.is_wide() == (lane_bytes == 8) && (lane_bytes >= 4 || node.kind == Kind::Int)).then_some(())?;
        let sign = 1 << (lane_bytes * 8 - 1);
        let step = match node.op {
            _ if self.nest.is_invariant(self.found, value) => self.splat(Input::Invariant(value))?,
            Op::Binary(op @ (BinaryOp::Shl | BinaryOp::Shr | BinaryOp::Ushr))
                if x64::has_vector_op(op, node.kind, lane_bytes) =>
            {
                let count = self.graph.integer(node.inputs[1])? & if node.kind.is_wide() { 63 } else { 31 };
                let step = Step::Shift(op, self.lanes(node.inputs[0])?, count as u8);
                self.push(step)?
            }
            Op::Binary(op) if x64::has_vector_op(op, node.kind, lane_bytes) => {
                let step = Step::Binary(op, node.kind, self.lanes(node.inputs[0])?, self.lanes(node.inputs[1])?);
                self.push(step)?
            }
            Op::Unary(op) => match (op, self.lanes(node.inputs[0])?, self.graph[node.inputs[0]].kind, node.kind) {
                (UnaryOp::Narrow(narrow), input, ..) if narrow.size() >= lane_bytes && narrow != BasicType::Boolean => {
                    input
                }
                (UnaryOp::Reinterpret, input, ..) => input,
                (UnaryOp::Sqrt, input, ..) => self.push(Step::Sqrt(input))?,
                (UnaryOp::Convert, input, Kind::Int, Kind::Float) => self.push(Step::IntToFloat(input))?,
                (UnaryOp::Neg | UnaryOp::Abs, input, Kind::Float | Kind::Double, _) => {
                    let (op, mask) = if op == UnaryOp::Neg { (BinaryOp::Xor, sign) } else { (BinaryOp::And, !sign) };
                    let step = Step::Binary(op, Kind::Int, input, self.splat(Input::Bits(mask))?);
                    self.push(step)?
                }
                _ => return None,
            },
            _ => return None,
        };
        self.steps_of.insert(value, step);
        Some(step)
    }

    /// Deals with the header's other parameter if there is one, and gives its position.
    fn add_reduction(&mut self) -> Option<Option<usize>> {
        use BinaryOp::*;
        let (graph, found) = (self.graph, self.found);
        let position = match graph[found.header].parameters.len() {
            1 => return Some(None),
            2 => 1 - self.counter.position,
            _ => return None,
        };
        let (gathered, next) =
            (graph[found.header].parameters[position], &graph[graph[found.latches[0]].exit.inputs()[position]]);
        let Op::Binary(op @ (Add | And | Or | Xor | Min | Max)) = next.op else { return None };
        let is_exact = !next.kind.is_floating() && self.plan.lane_bytes >= 4;
        (is_exact && x64::has_vector_op(op, next.kind, self.plan.lane_bytes)).then_some(())?;
        let term = next.inputs[1 - next.inputs.iter().position(|&input| input == gathered)?];
        let seed = match op {
            Add | Xor => Input::Bits(0),
            _ => Input::Invariant(graph[found.preheader].exit.inputs()[position]),
        };
        let term = self.lanes(term)?;
        self.plan.reduction = Some((op, self.splat(seed)?, term));
        Some(Some(position))
    }
}

impl Before<'_> {
    fn add_vector_loop(&mut self, counter: &Counter, plan: VectorLoop, inputs: &[Input], reduced: Option<usize>) {
        let (lane_bytes, first) = (i64::from(plan.lane_bytes), counter.initial(self.graph, self.found));
        let [start, last] = self.extremes(counter);
        let rounds = self.binary(BinaryOp::Sub, last, start);
        let rounds = self.binary_with(BinaryOp::Add, rounds, 1);
        let rounds = self.binary_with(BinaryOp::Max, rounds, 0);
        let bytes = self.binary_with(BinaryOp::Mul, rounds, lane_bytes);
        let mut values = vec![self.binary_with(BinaryOp::And, bytes, -VECTOR_BYTES)];
        for &input in inputs {
            values.push(match input {
                Input::Stream(array, index) => {
                    let index = self.evaluate(counter, index, first);
                    self.address(array, index, lane_bytes)
                }
                Input::Invariant(value) if self.graph[value].kind.is_floating() => self.compute(
                    Op::Unary(UnaryOp::Reinterpret),
                    if lane_bytes == 8 { Kind::Long } else { Kind::Int },
                    &[value],
                ),
                Input::Invariant(value) => value,
                Input::Bits(bits) => self.graph.number(Kind::Long, bits),
            });
        }
        let is_stored = |stream| plan.steps.iter().any(|step| matches!(*step, Step::Store(to, _) if to == stream));
        let streams = || (1..=inputs.len()).filter(|&position| matches!(inputs[position - 1], Input::Stream(..)));
        for (one, other) in streams().flat_map(|one| streams().map(move |other| (one, other))) {
            if one < other && (is_stored(one) || is_stored(other)) {
                values[0] = self.unless_close(values[0], values[one], values[other]);
            }
        }

        let entering = self.graph[self.found.preheader].exit.inputs().to_vec();
        let (id, reduction) = (VectorId(self.graph.vector_loops.len() as u32), plan.reduction);
        self.graph.vector_loops.push(plan);
        let gathered =
            self.compute(Op::Vector(id), reduced.map_or(Kind::Void, |at| self.graph[entering[at]].kind), &values);
        let done = self.binary_with(BinaryOp::Div, values[0], lane_bytes);
        let done = self.compute(Op::Unary(UnaryOp::Convert), Kind::Int, &[done]);
        let mut arguments = entering.clone();
        arguments[counter.position] = self.binary(BinaryOp::Add, first, done);
        if let Some((at, (op, ..))) = reduced.zip(reduction) {
            arguments[at] = self.binary(op, entering[at], gathered);
        }
        self.graph[self.found.preheader].exit = Exit::Jump(self.found.header, arguments);
    }

    fn address(&mut self, array: Value, index: Value, element_bytes: i64) -> Value {
        let (bits, index) = (self.compute(Op::Unary(UnaryOp::Reinterpret), Kind::Long, &[array]), self.widen(index));
        let (start, offset) = (
            self.binary_with(BinaryOp::Mul, bits, 1 << REF_SHIFT),
            self.binary_with(BinaryOp::Mul, index, element_bytes),
        );
        let address = self.binary(BinaryOp::Add, start, offset);
        self.binary_with(BinaryOp::Add, address, ARRAY_DATA_OFFSET as i64)
    }

    /// `bytes`, or zero if two addresses differ by less than a vector: one round would then depend on another in it.
    fn unless_close(&mut self, bytes: Value, one: Value, other: Value) -> Value {
        let distance = self.binary(BinaryOp::Sub, one, other);
        let distance = self.compute(Op::Unary(UnaryOp::Abs), Kind::Long, &[distance]);
        let distance = self.binary_with(BinaryOp::Add, distance, -1);
        let (near, zero) = (self.graph.number(Kind::Long, VECTOR_BYTES - 1), self.graph.number(Kind::Long, 0));
        self.compute(Op::Select(Relation::Below), Kind::Long, &[distance, near, zero, bytes])
    }
}
