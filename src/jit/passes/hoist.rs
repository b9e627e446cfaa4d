//! Moves what does not change in a loop, checks included, to before it.
//!
//! Nothing links a load to the checks that make it safe. But those test only what the load's inputs depend on, so they
//! are invariant if it is: the guards move out ahead of it, and nothing moves from under an invariant branch.

use rustc_hash::FxHashSet;

use super::loops::{Loop, Nest};
use crate::jdk::hints;
use crate::jit::ir::{BlockId, Graph, Op, Place, element_family};
use crate::runtime::FieldId;

/// A block that runs in fewer of the rounds than this keeps its nodes, and a call in more of them spoils the gain.
const OFTEN: f32 = 0.4;

/// What a loop may write, or see another thread's writes to.
#[derive(Default)]
struct Effects {
    fields: FxHashSet<FieldId>,
    elements: [bool; 8],
    is_anything: bool,
}

impl Effects {
    fn of(graph: &Graph, found: &Loop) -> Self {
        let mut effects = Self::default();
        for node in found.nodes(graph).map(|node| &graph[node]) {
            match node.op {
                Op::Store { place: Place::Field(field), .. } => _ = effects.fields.insert(field),
                Op::Store { place: Place::Element, basic_type, .. } => {
                    effects.elements[element_family(basic_type)] = true
                }
                Op::Load(..) | Op::Guard { .. } | Op::Poll | Op::New(_) | Op::NewArray(_) => {}
                Op::Leaf(_) => effects.is_anything |= node.state.is_some(),
                op => effects.is_anything |= !op.is_pure(),
            }
        }
        effects
    }

    fn spare(&self, op: Op) -> bool {
        match op {
            Op::Load(Place::Field(field), _) => {
                (!self.is_anything || hints::is_never_changed(field)) && !self.fields.contains(&field)
            }
            Op::Load(Place::Element, basic_type) => !self.is_anything && !self.elements[element_family(basic_type)],
            _ => op.is_pure(),
        }
    }
}

pub fn hoist_invariants(graph: &mut Graph, nest: &mut Nest, found: &Loop) {
    let Some(state) = found.entry_state(graph).filter(|&state| graph[state].body.compilation.may_hoist()) else {
        return;
    };
    let often = graph[found.header].frequency * OFTEN;
    let calls = |&block: &BlockId| graph[block].nodes.iter().any(|&node| matches!(graph[node].op, Op::Call(..)));
    if found.blocks.iter().any(|block| graph[*block].frequency >= often && calls(block)) {
        return;
    }
    let (effects, mut open) = (Effects::of(graph, found), FxHashSet::from_iter([found.preheader]));
    for &block in &found.blocks {
        let is_under_invariant_branch = match nest.predecessors[block.index()][..] {
            [only] if graph[only].exit.successors().len() > 1 => {
                graph[only].exit.inputs().iter().all(|&input| nest.is_invariant(found, input))
            }
            _ => false,
        };
        let is_frequent = graph[block].frequency >= often || nest.runs_in_every_round(found, block);
        if is_under_invariant_branch || !is_frequent || !open.contains(&nest.dominators.parent(block)) {
            continue;
        }
        open.insert(block);
        for value in std::mem::take(&mut graph[block].nodes) {
            let node = graph[value].clone();
            match node.op {
                _ if !node.inputs.iter().all(|&input| nest.is_invariant(found, input)) => {
                    graph[block].nodes.push(value)
                }
                Op::Guard { test, expected, .. } => {
                    nest.guard_before(graph, found, (test, expected), &node.inputs, state)
                }
                op if effects.spare(op) => _ = nest.put_before(graph, found, value),
                _ => graph[block].nodes.push(value),
            }
        }
    }
}
