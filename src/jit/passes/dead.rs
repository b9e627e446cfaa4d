//! Removes the blocks that cannot be reached, and the nodes and parameters that nothing needs.

use crate::jit::ir::{BlockId, Exit, Graph, Node, Op, StateId, Value};

fn has_effect(node: &Node) -> bool {
    match node.op {
        Op::Store { .. } | Op::Atomic(..) | Op::Fence | Op::KeepAlive | Op::Vector(_) => true,
        Op::New(_) => false,
        _ => node.state.is_some(),
    }
}

struct Marker<'g> {
    graph: &'g Graph,
    is_needed: Vec<bool>,
    has_marked_state: Vec<bool>,
    pending: Vec<Value>,
}

impl Marker<'_> {
    fn mark(&mut self, value: Value) {
        if !std::mem::replace(&mut self.is_needed[value.index()], true) {
            self.pending.push(value);
        }
    }

    fn mark_state(&mut self, mut state: Option<StateId>) {
        while let Some(id) = state.filter(|id| !std::mem::replace(&mut self.has_marked_state[id.index()], true)) {
            self.graph[id].values().for_each(|value| self.mark(value));
            state = self.graph[id].caller;
        }
    }
}

pub fn remove(graph: &mut Graph) {
    remove_unreachable(graph);
    let is_needed = find_needed(graph);
    for block in graph.order.clone() {
        graph[block].nodes.retain(|node| is_needed[node.index()]);
        if let Exit::Jump(target, arguments) = &graph[block].exit {
            let passed = arguments.iter().zip(&graph[*target].parameters).filter(|(_, to)| is_needed[to.index()]);
            graph[block].exit = Exit::Jump(*target, passed.map(|(&argument, _)| argument).collect());
        }
    }
    for index in 1..graph.order.len() {
        let block = graph.order[index];
        graph[block].parameters.retain(|parameter| is_needed[parameter.index()]);
    }
}

fn remove_unreachable(graph: &mut Graph) {
    let (mut is_reached, mut pending) = (vec![false; graph.blocks.len()], vec![graph.order[0]]);
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut is_reached[block.index()], true) {
            pending.extend(graph[block].exit.successors());
        }
    }
    graph.order.retain(|block| is_reached[block.index()]);
}

/// Which values an effect or an exit depends on.
pub fn find_needed(graph: &Graph) -> Vec<bool> {
    let (is_needed, has_marked_state) = (vec![false; graph.nodes.len()], vec![false; graph.states.len()]);
    let mut marker = Marker { graph, is_needed, has_marked_state, pending: Vec::new() };
    let mut home: Vec<Option<(BlockId, usize)>> = vec![None; graph.nodes.len()];
    let predecessors = graph.predecessors();
    for &id in &graph.order {
        let block = &graph[id];
        block.parameters.iter().enumerate().for_each(|(index, parameter)| home[parameter.index()] = Some((id, index)));
        block.nodes.iter().filter(|&&node| has_effect(&graph[node])).for_each(|&node| marker.mark(node));
        if !matches!(block.exit, Exit::Jump(..)) {
            block.exit.inputs().iter().for_each(|&input| marker.mark(input));
            marker.mark_state(block.exit.state());
        }
    }
    while let Some(value) = marker.pending.pop() {
        graph[value].inputs.iter().for_each(|&input| marker.mark(input));
        marker.mark_state(graph[value].state);
        if let Some((block, index)) = home[value.index()] {
            predecessors[block.index()].iter().for_each(|&from| marker.mark(graph[from].exit.inputs()[index]));
        }
    }
    marker.is_needed
}
