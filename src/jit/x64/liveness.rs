//! Which references outlive each safepoint.

use super::lists::Lists;
use crate::jit::ir::{BlockId, Graph, Kind, Op, StateId, Value};

/// Whether objects may move during the operation, after which the code goes on.
pub fn is_safepoint(op: Op) -> bool {
    matches!(
        op,
        Op::Poll | Op::EnsureInitialized(_) | Op::New(_) | Op::NewArray(_) | Op::NewSlowly | Op::Lock | Op::Call(..)
    )
}

/// For each safepoint node, the references other than its own result that later code or states use.
pub fn live_references(graph: &Graph, predecessors: &Lists<BlockId>) -> Lists<Value> {
    let at_exits = live_at_exits(graph, predecessors);
    let mut live = ValueSet { members: Vec::new(), positions: vec![0; graph.nodes.len()] };
    let mut pairs = Vec::new();
    for &id in &graph.order {
        let block = &graph[id];
        let Some(first) = block.nodes.iter().position(|&node| is_safepoint(graph[node].op)) else { continue };
        live.members.clear();
        at_exits[id.index()].iter().for_each(|&value| live.insert(value));
        references(graph, block.exit.inputs(), block.exit.state()).for_each(|value| live.insert(value));
        for &value in block.nodes[first..].iter().rev() {
            let node = &graph[value];
            live.remove(value);
            if is_safepoint(node.op) {
                pairs.extend(live.members.iter().map(|&member| (value.index(), member)));
            }
            references(graph, &node.inputs, node.state).for_each(|value| live.insert(value));
        }
    }
    Lists::group(graph.nodes.len(), &pairs)
}

/// The references that are not constants among some inputs and a state.
fn references(graph: &Graph, inputs: &[Value], state: Option<StateId>) -> impl Iterator<Item = Value> {
    let values = inputs.iter().copied().chain(state.into_iter().flat_map(|state| graph.state_values(state)));
    values.filter(|&value| graph[value].kind == Kind::Object && graph.constant(value).is_none())
}

/// Follows each reference back from its uses to its definition, so the cost is that of the answer.
fn live_at_exits(graph: &Graph, predecessors: &Lists<BlockId>) -> Lists<Value> {
    // The last block that is known to define or use each value.
    let mut seen_in = vec![None; graph.nodes.len()];
    let mut defined_in = vec![None; graph.nodes.len()];
    let mut uses = Vec::new();
    for &id in &graph.order {
        let block = &graph[id];
        for value in block.parameters.iter().chain(&block.nodes) {
            (defined_in[value.index()], seen_in[value.index()]) = (Some(id), Some(id));
        }
        let users = block.nodes.iter().map(|&node| (&graph[node].inputs[..], graph[node].state));
        for (inputs, state) in users.chain([(block.exit.inputs(), block.exit.state())]) {
            let fresh = references(graph, inputs, state).filter(|value| seen_in[value.index()].replace(id) != Some(id));
            fresh.for_each(|value| uses.push((value, id)));
        }
    }
    uses.sort_unstable();

    let mut last_live_out = vec![None; graph.blocks.len()];
    let (mut pairs, mut live_into) = (Vec::new(), Vec::new());
    for (value, user) in uses {
        live_into.push(user);
        while let Some(block) = live_into.pop() {
            for &predecessor in &predecessors[block.index()] {
                if last_live_out[predecessor.index()].replace(value) != Some(value) {
                    pairs.push((predecessor.index(), value));
                    live_into.extend((defined_in[value.index()] != Some(predecessor)).then_some(predecessor));
                }
            }
        }
    }
    Lists::group(graph.blocks.len(), &pairs)
}

/// A set that is cleared by clearing its members: a position counts only if the member there agrees.
struct ValueSet {
    members: Vec<Value>,
    positions: Vec<u32>,
}

impl ValueSet {
    fn position(&self, value: Value) -> Option<usize> {
        let position = self.positions[value.index()] as usize;
        (self.members.get(position) == Some(&value)).then_some(position)
    }

    fn insert(&mut self, value: Value) {
        if self.position(value).is_none() {
            self.positions[value.index()] = self.members.len() as u32;
            self.members.push(value);
        }
    }

    fn remove(&mut self, value: Value) {
        let Some(position) = self.position(value) else { return };
        self.members.swap_remove(position);
        if let Some(moved) = self.members.get(position) {
            self.positions[moved.index()] = position as u32;
        }
    }
}
