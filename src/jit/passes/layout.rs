//! Orders the blocks so that the likely way falls through, loops stay together, and what seldom runs is out of the way.

use crate::jit::ir::{BlockId, Exit, Graph, Predecessors};

/// A way is cold if it is taken less often than this, for each run of its branch and for each entry into the code.
const COLD_ODDS: f32 = 0.01;

pub fn arrange(graph: &mut Graph) {
    let predecessors = graph.predecessors();
    let mut position = vec![0; graph.blocks.len()];
    graph.order.iter().enumerate().for_each(|(at, block)| position[block.index()] = at);
    // Only the jumps that go forwards count, so that a loop's header does not wait for its body.
    let earlier = |block: BlockId| -> Predecessors {
        predecessors[block.index()]
            .iter()
            .copied()
            .filter(|from| position[from.index()] < position[block.index()])
            .collect()
    };
    let earlier: Vec<Predecessors> = (0..graph.blocks.len() as u32).map(BlockId).map(earlier).collect();
    mark_cold(graph, &earlier);

    let mut waiting_for: Vec<usize> = earlier.iter().map(Predecessors::len).collect();
    let (mut order, mut ready) = (Vec::with_capacity(graph.order.len()), vec![graph.order[0]]);
    while let Some(block) = ready.pop() {
        order.push(block);
        let mut successors = graph[block].exit.successors();
        // A cold block goes first, so that what it rejoins need not wait for it; it is moved away below.
        let urgency = |next: &BlockId| if graph[*next].is_cold { f32::INFINITY } else { graph[*next].frequency };
        successors.sort_by(|one, other| urgency(one).total_cmp(&urgency(other)));
        for next in successors.into_iter().filter(|next| position[next.index()] > position[block.index()]) {
            waiting_for[next.index()] -= 1;
            ready.extend((waiting_for[next.index()] == 0).then_some(next));
        }
    }
    let (cold, warm): (Vec<_>, Vec<_>) = order.into_iter().partition(|&block| graph[block].is_cold);
    graph.order = [warm, cold].concat();
}

/// A block is cold if it is unlikely, throws or deoptimises, leads only to cold blocks, or is reached only from them.
fn mark_cold(graph: &mut Graph, earlier: &[Predecessors]) {
    let order = graph.order.clone();
    let mut leads_to_cold = vec![false; graph.blocks.len()];
    for &block in order.iter().rev() {
        leads_to_cold[block.index()] = match &graph[block].exit {
            Exit::Unwind | Exit::Deoptimize(..) => true,
            Exit::Return(_) => false,
            exit => exit.successors().iter().all(|next| leads_to_cold[next.index()]),
        };
    }
    for &block in &order[1..] {
        let from = &earlier[block.index()];
        let is_arm = matches!(from[..], [only] if matches!(graph[only].exit, Exit::Branch { .. }));
        let is_unlikely = is_arm && graph[block].frequency < COLD_ODDS * graph[from[0]].frequency.min(1.0);
        graph[block].is_cold |=
            is_unlikely || leads_to_cold[block.index()] || from.iter().all(|&from| graph[from].is_cold);
    }
}
