//! Moves the blocks that seldom run out of the way of the others.

use crate::jit::ir::{Exit, Graph};

/// A block is cold if it throws or deoptimises, leads only to cold blocks, or is reached only from them.
pub fn sink_cold_blocks(graph: &mut Graph) {
    let (order, predecessors) = (graph.order.clone(), graph.predecessors());
    let mut leads_to_cold = vec![false; graph.blocks.len()];
    for &block in order.iter().rev() {
        leads_to_cold[block.index()] = match &graph[block].exit {
            Exit::Unwind | Exit::Deoptimize(..) => true,
            Exit::Return(_) => false,
            exit => exit.successors().iter().all(|next| leads_to_cold[next.index()]),
        };
    }
    let mut is_placed = vec![false; graph.blocks.len()];
    is_placed[order[0].index()] = true;
    for &block in &order[1..] {
        let mut earlier = predecessors[block.index()].iter().filter(|from| is_placed[from.index()]);
        graph[block].is_cold |= leads_to_cold[block.index()] || earlier.all(|&from| graph[from].is_cold);
        is_placed[block.index()] = true;
    }
    let (cold, warm): (Vec<_>, Vec<_>) = order.into_iter().partition(|&block| graph[block].is_cold);
    graph.order = [warm, cold].concat();
}
