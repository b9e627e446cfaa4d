//! Turns a branch that goes both ways often, and only picks among cheap values, into conditional moves.

use super::simplify::simplify;
use crate::jit::ir::{BinaryOp, Block, BlockId, Exit, Graph, Op, Test, Value};

/// The processor predicts a branch that goes one way less often than this.
const LEAST_ODDS: f32 = 0.15;
const MOST_NODES_IN_AN_ARM: usize = 2;
const MOST_SELECTS: usize = 3;

pub fn choose_without_branching(graph: &mut Graph) {
    let mut has_changed = false;
    for block in graph.order.clone() {
        has_changed |= convert(graph, block).is_some();
    }
    if has_changed {
        simplify(graph);
    }
}

/// Where an arm leads and with what, if it may as well always run.
fn cheap_arm(graph: &Graph, arm: &Block) -> Option<(BlockId, Vec<Value>)> {
    use BinaryOp::*;
    let is_cheap = |&node: &Value| {
        matches!(graph[node].op, Op::Binary(Add | Sub | And | Or | Xor | Shl | Shr | Ushr) | Op::Unary(_))
            && [node, graph[node].inputs[0]].iter().all(|&value| !graph[value].kind.is_floating())
    };
    let Exit::Jump(target, arguments) = &arm.exit else { return None };
    (arm.nodes.len() <= MOST_NODES_IN_AN_ARM && arm.nodes.iter().all(is_cheap)).then(|| (*target, arguments.clone()))
}

fn convert(graph: &mut Graph, block: BlockId) -> Option<()> {
    let Exit::Branch { test: Test::Compare(relation), inputs: [left, right], then, otherwise } = graph[block].exit
    else {
        return None;
    };
    let ((target, if_true), (other, if_false)) =
        (cheap_arm(graph, &graph[then])?, cheap_arm(graph, &graph[otherwise])?);
    let odds = graph[then].frequency / (graph[then].frequency + graph[otherwise].frequency);
    let differing = || if_true.iter().zip(&if_false).filter(|(one, other)| one != other);
    let is_worthwhile = (LEAST_ODDS..1.0 - LEAST_ODDS).contains(&odds) && differing().count() <= MOST_SELECTS;
    if target != other || !is_worthwhile || differing().any(|(&value, _)| graph[value].kind.is_floating()) {
        return None;
    }
    let arms = [then, otherwise].map(|arm| std::mem::take(&mut graph[arm].nodes));
    graph[block].nodes.extend(arms.concat());
    let select = |(one, other): (Value, Value)| match one == other {
        true => one,
        false => graph.append(block, Op::Select(relation), graph[one].kind, &[left, right, one, other], None),
    };
    graph[block].exit = Exit::Jump(target, if_true.into_iter().zip(if_false).map(select).collect());
    Some(())
}
