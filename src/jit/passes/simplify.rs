//! Tidies up after values have been replaced or moved: drops needless parameters, merges straight runs of blocks, and
//! folds or shares the nodes and guards that have become known.

use rustc_hash::FxHashMap;

use super::dead;
use crate::jit::ir::{BinaryOp, BlockId, Constant, Dominators, Exit, Graph, Inputs, Kind, Op};
use crate::jit::ir::{Place, Reason, Relation, Replacements, Test, UnaryOp, Value};

pub fn simplify(graph: &mut Graph) {
    dead::remove(graph);
    while replace_needless_parameters(graph) {}
    merge_blocks(graph);
    if fold_and_share(graph) {
        dead::remove(graph);
        while replace_needless_parameters(graph) {}
    }
    dead::remove(graph);
}

/// A parameter is needless if every jump passes it either itself or one other value.
fn replace_needless_parameters(graph: &mut Graph) -> bool {
    let (predecessors, mut replacements) = (graph.predecessors(), Replacements::default());
    for block in graph.order.clone().into_iter().skip(1) {
        for index in (0..graph[block].parameters.len()).rev() {
            let (parameter, jumps) = (graph[block].parameters[index], &predecessors[block.index()]);
            let passed = jumps.iter().map(|&from| replacements.resolve(graph[from].exit.inputs()[index]));
            let mut others = passed.filter(|&value| value != parameter);
            if let Some(only) = others.next().filter(|&first| others.all(|other| other == first)) {
                replacements.add(parameter, only);
                graph[block].parameters.remove(index);
                jumps.iter().for_each(|&from| _ = graph.arguments_mut(from).remove(index));
            }
        }
    }
    replacements.apply(graph)
}

fn merge_blocks(graph: &mut Graph) {
    let (predecessors, mut is_merged) = (graph.predecessors(), vec![false; graph.blocks.len()]);
    for block in graph.order.clone() {
        while let Exit::Jump(next, _) = graph[block].exit
            && predecessors[next.index()].len() == 1
        {
            let absorbed = std::mem::take(&mut graph[next]);
            graph[block].nodes.extend(absorbed.nodes);
            (graph[block].exit, is_merged[next.index()]) = (absorbed.exit, true);
        }
    }
    graph.order.retain(|block| !is_merged[block.index()]);
}

/// Says whether a branch has been decided.
fn fold_and_share(graph: &mut Graph) -> bool {
    let dominators = Dominators::of(graph, &graph.predecessors());
    let mut earlier: FxHashMap<(Op, Kind, Inputs), (BlockId, Value)> = FxHashMap::default();
    let (mut replacements, mut has_decided) = (Replacements::default(), false);
    for block in graph.order.clone() {
        let mut nodes = std::mem::take(&mut graph[block].nodes);
        nodes.retain(|&value| {
            graph[value].inputs.iter_mut().for_each(|input| *input = replacements.resolve(*input));
            let node = &graph[value];
            let op = match node.op {
                Op::Guard { test, expected, .. } if decide(graph, test, &node.inputs) == Some(expected) => {
                    return false;
                }
                Op::Guard { test, expected, .. } => Op::Guard { test, expected, reason: Reason::Rare },
                op if op.is_pure() => op,
                _ => return true,
            };
            let key = (op, node.kind, node.inputs.clone());
            let shared =
                earlier.get(&key).filter(|(home, _)| dominators.dominates(*home, block)).map(|&(_, same)| same);
            let same = shared.or_else(|| fold(graph, value));
            match same {
                Some(same) => replacements.add(value, same),
                None => _ = earlier.insert(key, (block, value)),
            }
            same.is_none()
        });
        graph[block].nodes = nodes;
        if let Exit::Branch { test, inputs, then, otherwise } = graph[block].exit
            && let Some(answer) = decide(graph, test, &inputs.map(|input| replacements.resolve(input)))
        {
            (graph[block].exit, has_decided) = (Exit::Jump(if answer { then } else { otherwise }, Vec::new()), true);
        }
    }
    replacements.apply(graph);
    has_decided
}

fn decide(graph: &Graph, test: Test, inputs: &[Value]) -> Option<bool> {
    let (left, right) = (inputs[0], inputs[1]);
    let is_new = |value: Value| matches!(graph[value].op, Op::New(_) | Op::NewArray(_));
    let is_known = |value: Value| is_new(value) || graph.constant(value).is_some();
    match (test, graph[left].op, graph.constant(right)) {
        (Test::Compare(relation), ..) if left == right => Some(relation.holds(0, 0)),
        (Test::Compare(Relation::Eq), ..) if is_known(left) && is_known(right) => Some(false),
        (Test::Compare(relation), ..) => Some(relation.holds(graph.integer(left)?, graph.integer(right)?)),
        (Test::Instance { .. }, Op::New(class) | Op::NewArray(class), Some(Constant::Class(wanted))) => {
            Some(class.is_subtype_of(wanted))
        }
        _ => None,
    }
}

fn fold(graph: &mut Graph, value: Value) -> Option<Value> {
    let (op, kind, inputs) = (graph[value].op, graph[value].kind, graph[value].inputs.clone());
    let number = match (op, graph[inputs[0]].op) {
        (Op::Binary(BinaryOp::Add | BinaryOp::Sub), _) if graph.integer(inputs[1]) == Some(0) => {
            return Some(inputs[0]);
        }
        (Op::Binary(BinaryOp::Add), _) if graph.integer(inputs[0]) == Some(0) => return Some(inputs[1]),
        (Op::Binary(op), _) => op.evaluate(kind, graph.integer(inputs[0])?, graph.integer(inputs[1])?)?,
        (Op::Unary(UnaryOp::Convert), _) if !kind.is_floating() => graph.integer(inputs[0])?,
        (Op::Test(test), _) => decide(graph, test, &inputs)?.into(),
        (Op::ClassOf, Op::New(class) | Op::NewArray(class)) => return Some(graph.intern(Constant::Class(class), kind)),
        (Op::Load(Place::LENGTH, _), Op::NewArray(_)) => return Some(graph[inputs[0]].inputs[0]),
        _ => return None,
    };
    Some(graph.number(kind, number))
}
