//! Replaces the bounds checks of indices that follow a loop's counter by checks of their extremes before the loop.

use super::counted::{Before, Counter, Passed};
use super::loops::{Loop, Nest};
use crate::jit::ir::{BinaryOp, BlockId, Graph, Kind, Op, Relation, StateId, Test, Value};

/// In fewer rounds than this, the checks before a loop would cost more than they save.
const LEAST_ROUNDS: f32 = 4.0;

struct Check {
    block: BlockId,
    guard: Value,
    scale: i64,
}

pub fn remove_range_checks(graph: &mut Graph, nest: &mut Nest, found: &Loop) {
    let (Some(counter), Some(state)) = (Counter::of(graph, nest, found), found.entry_state(graph)) else { return };
    let starts_in_range = graph.integer(counter.initial(graph, found)).is_some_and(|first| first >= 0);
    let is_long = graph[found.header].frequency >= LEAST_ROUNDS * graph[found.preheader].frequency;
    let may_predict = is_long && graph[state].body.compilation.may_hoist_ranges();
    let (mut extremes, mut is_bounded) = (None, false);
    for check in find_checks(graph, nest, found, &counter) {
        let (index, length) = (graph[check.guard].inputs[0], graph[check.guard].inputs[1]);
        if !(index == counter.value && starts_in_range && counter.stops_short_of(length)) {
            if !may_predict || !nest.runs_in_every_round(found, check.block) {
                continue;
            }
            let mut before = Before { graph, nest, found };
            let extremes = *extremes.get_or_insert_with(|| before.sound_extremes(&counter, state));
            before.check_ends(&counter, &check, extremes, state);
        }
        graph[check.block].nodes.retain(|&node| node != check.guard);
        is_bounded = true;
    }
    // Such a loop delays a collection no more than copying its array would.
    let stops = |node: Value| matches!(graph[node].op, Op::Call(..) | Op::Leaf(_) | Op::NewArray(_));
    if is_bounded && found.is_innermost(graph) && !found.nodes(graph).any(stops) {
        graph[found.header].nodes.remove(0);
    }
}

fn find_checks(graph: &Graph, nest: &Nest, found: &Loop, counter: &Counter) -> Vec<Check> {
    let mut checks = Vec::new();
    for &block in &found.blocks {
        let mut is_passed = counter.tests_next
            || match counter.passed {
                Passed::In(stay) => nest.dominators.dominates(stay, block),
                Passed::After(home, _) => home != block && nest.dominators.dominates(home, block),
            };
        for &guard in &graph[block].nodes {
            let inputs = &graph[guard].inputs;
            if let Op::Guard { test: Test::Compare(Relation::Below), expected: true, .. } = graph[guard].op
                && is_passed
                && nest.is_invariant(found, inputs[1])
                && let Some(scale) = counter.scale_in(graph, nest, found, inputs[0]).filter(|&scale| scale != 0)
            {
                checks.push(Check { block, guard, scale });
            }
            is_passed |= counter.passed == Passed::After(block, guard);
        }
    }
    checks
}

impl Before<'_> {
    fn require(&mut self, (relation, expected): (Relation, bool), inputs: [Value; 2], state: StateId) {
        self.nest.guard_before(self.graph, self.found, (Test::Compare(relation), expected), &inputs, state);
    }

    /// The counter's extremes, with a check that the step past the last does not wrap around.
    fn sound_extremes(&mut self, counter: &Counter, state: StateId) -> [Value; 2] {
        let [first, last] = self.extremes(counter);
        if !counter.is_plain() {
            let (relation, end) = if counter.stride > 0 { (Relation::Gt, i32::MAX) } else { (Relation::Lt, i32::MIN) };
            let end = self.graph.number(Kind::Long, i64::from(end) - counter.stride);
            self.require((relation, false), [last, end], state);
        }
        [first, last]
    }

    /// In longs nothing wraps around, and an index that is in range there is the same as an `int`.
    fn check_ends(&mut self, counter: &Counter, check: &Check, extremes: [Value; 2], state: StateId) {
        let (index, length) = (self.graph[check.guard].inputs[0], self.graph[check.guard].inputs[1]);
        let (zero, long_zero) = (self.graph.number(Kind::Int, 0), self.graph.number(Kind::Long, 0));
        let offset = self.evaluate(counter, index, zero);
        let (offset, length) = (self.widen(offset), self.widen(length));
        let [mut lowest, mut highest] = extremes.map(|extreme| {
            let scaled = self.binary_with(BinaryOp::Mul, extreme, check.scale);
            self.binary(BinaryOp::Add, scaled, offset)
        });
        if check.scale * counter.stride < 0 {
            std::mem::swap(&mut lowest, &mut highest);
        }
        self.require((Relation::Lt, false), [lowest, long_zero], state);
        self.require((Relation::Lt, true), [highest, length], state);
    }
}
