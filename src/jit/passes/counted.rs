//! Recognises loops that count an `int` towards a limit, and the values that follow the counter.

use super::loops::{Loop, Nest};
use crate::jit::ir::{BinaryOp, BlockId, Exit, Graph, Kind, Op, Relation, Test, UnaryOp, Value};

const LARGEST_SCALE: i64 = 1 << 16;

pub struct Counter {
    /// A parameter of the header, and its position among them.
    pub value: Value,
    pub position: usize,
    pub stride: i64,
    limit: Value,
    /// What to add to the limit for the furthest value that passes the test.
    slack: i64,
    /// Whether the test is of the next round's value, so that the first round runs whatever its own.
    pub tests_next: bool,
    pub passed: Passed,
}

/// Where the test is known to have been passed.
#[derive(Clone, Copy, PartialEq)]
pub enum Passed {
    In(BlockId),
    After(BlockId, Value),
}

impl Counter {
    pub fn of(graph: &Graph, nest: &Nest, found: &Loop) -> Option<Self> {
        let mut always_run = found.blocks.iter().filter(|&&block| nest.runs_in_every_round(found, block));
        always_run.find_map(|&block| {
            let guards = graph[block].nodes.iter().filter_map(|&node| match graph[node].op {
                Op::Guard { test, expected, .. } => {
                    Some((test, expected, &graph[node].inputs[..], Passed::After(block, node)))
                }
                _ => None,
            });
            let branch = match graph[block].exit {
                Exit::Branch { test, ref inputs, then, otherwise }
                    if found.contains(then) != found.contains(otherwise) =>
                {
                    let stays = found.contains(then);
                    Some((test, stays, &inputs[..], Passed::In(if stays { then } else { otherwise })))
                }
                _ => None,
            };
            guards.chain(branch).find_map(|(test, stays, inputs, passed)| {
                let is_less = match test {
                    Test::Compare(relation @ (Relation::Lt | Relation::Gt)) => (relation == Relation::Lt) == stays,
                    _ => return None,
                };
                let tested = |side: usize, is_less| {
                    Self::tested(graph, nest, found, [inputs[side], inputs[1 - side]], (is_less, stays), passed)
                };
                tested(0, is_less).or_else(|| tested(1, !is_less))
            })
        })
    }

    /// The counter, if the loop goes on while `tested` is less than `limit`, or else more, and perhaps strictly so.
    fn tested(
        graph: &Graph,
        nest: &Nest,
        found: &Loop,
        [tested, limit]: [Value; 2],
        (is_less, is_strict): (bool, bool),
        passed: Passed,
    ) -> Option<Self> {
        let mut parameters = graph[found.header].parameters.iter().copied().enumerate();
        parameters.find_map(|(position, value)| {
            let next = graph[found.latches[0]].exit.inputs()[position];
            let is_step = graph[next].op == Op::Binary(BinaryOp::Add) && graph[next].inputs[0] == value;
            let stride = is_step.then(|| graph.integer(graph[next].inputs[1])).flatten()?;
            let is_counter = graph[value].kind == Kind::Int
                && (tested == value || tested == next)
                && stride != 0
                && (stride > 0) == is_less
                && nest.is_invariant(found, limit)
                && found.latches.iter().all(|&latch| graph[latch].exit.inputs()[position] == next);
            let slack = if is_strict { -stride.signum() } else { 0 };
            is_counter.then_some(Self { value, position, stride, limit, slack, tests_next: tested == next, passed })
        })
    }

    pub fn initial(&self, graph: &Graph, found: &Loop) -> Value {
        graph[found.preheader].exit.inputs()[self.position]
    }

    /// Whether the counter goes one by one, and stays short of the limit, so that it cannot wrap around.
    pub fn is_plain(&self) -> bool {
        self.stride.abs() == 1 && self.slack != 0 && !self.tests_next
    }

    /// Whether it plainly counts up to just short of `bound`.
    pub fn stops_short_of(&self, bound: Value) -> bool {
        self.is_plain() && self.stride > 0 && self.limit == bound
    }

    /// The factor of the counter in a value that is otherwise invariant.
    pub fn scale_in(&self, graph: &Graph, nest: &Nest, found: &Loop, value: Value) -> Option<i64> {
        self.scale_within(graph, nest, found, value, 5)
    }

    fn scale_within(&self, graph: &Graph, nest: &Nest, found: &Loop, value: Value, depth: u32) -> Option<i64> {
        if value == self.value || nest.is_invariant(found, value) {
            return Some((value == self.value).into());
        }
        let inputs = &graph[value].inputs;
        let of = |side: usize| self.scale_within(graph, nest, found, inputs[side], depth.checked_sub(1)?);
        let scale = match graph[value].op {
            Op::Binary(BinaryOp::Add) => of(0)? + of(1)?,
            Op::Binary(BinaryOp::Sub) => of(0)? - of(1)?,
            Op::Binary(BinaryOp::Mul) => of(0)? * graph.integer(inputs[1])?,
            Op::Binary(BinaryOp::Shl) => of(0)? << (graph.integer(inputs[1])? & 31),
            _ => return None,
        };
        (scale.abs() <= LARGEST_SCALE).then_some(scale)
    }
}

/// Adds arithmetic to a loop's preheader.
pub struct Before<'a> {
    pub graph: &'a mut Graph,
    pub nest: &'a mut Nest,
    pub found: &'a Loop,
}

impl Before<'_> {
    pub fn compute(&mut self, op: Op, kind: Kind, inputs: &[Value]) -> Value {
        self.nest.compute_before(self.graph, self.found, op, kind, inputs)
    }

    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.compute(Op::Binary(op), self.graph[left].kind, &[left, right])
    }

    pub fn binary_with(&mut self, op: BinaryOp, left: Value, constant: i64) -> Value {
        let right = self.graph.number(self.graph[left].kind, constant);
        if op == BinaryOp::Mul && constant == 1 { left } else { self.binary(op, left, right) }
    }

    pub fn widen(&mut self, value: Value) -> Value {
        self.compute(Op::Unary(UnaryOp::Convert), Kind::Long, &[value])
    }

    /// What a value that has a scale is when the counter is `at`.
    pub fn evaluate(&mut self, counter: &Counter, value: Value, at: Value) -> Value {
        if value == counter.value || self.nest.is_invariant(self.found, value) {
            return if value == counter.value { at } else { value };
        }
        let node = self.graph[value].clone();
        let inputs = [0, 1].map(|side| self.evaluate(counter, node.inputs[side], at));
        self.compute(node.op, node.kind, &inputs)
    }

    /// The counter's first and last values, as longs, if it does not wrap around. They cross if there is no round.
    pub fn extremes(&mut self, counter: &Counter) -> [Value; 2] {
        let (first, limit) = (self.widen(counter.initial(self.graph, self.found)), self.widen(counter.limit));
        let mut last = self.binary_with(BinaryOp::Add, limit, counter.slack);
        let (step, onward) = (counter.stride.unsigned_abs(), counter.stride > 0);
        if step > 1 {
            let distance =
                if onward { self.binary(BinaryOp::Sub, last, first) } else { self.binary(BinaryOp::Sub, first, last) };
            // The whole stride makes the distance positive in a loop that just fails to have a round.
            let distance = self.binary_with(BinaryOp::Add, distance, step as i64);
            let excess = self.binary_with(BinaryOp::Rem, distance, step as i64);
            last = self.binary(if onward { BinaryOp::Sub } else { BinaryOp::Add }, last, excess);
        }
        if counter.tests_next {
            last = self.binary(if onward { BinaryOp::Max } else { BinaryOp::Min }, last, first);
        }
        [first, last]
    }
}
