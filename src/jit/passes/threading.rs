//! Sends a jump past an empty block whose way onward it decides, as after an inlined method that returns a boolean.

use crate::jit::ir::{Block, BlockId, Exit, Graph, Test, Value};

pub fn thread_jumps(graph: &mut Graph) {
    let uses = count_uses(graph);
    // A block can be skipped if it does nothing, and nothing but its own exit uses its parameters.
    let is_skippable = |block: &Block| {
        let own_uses = |parameter: &Value| block.exit.inputs().iter().filter(|&input| input == parameter).count();
        block.nodes.is_empty()
            && block.parameters.iter().all(|parameter| uses[parameter.index()] == own_uses(parameter))
    };
    let is_skippable: Vec<bool> = graph.blocks.iter().map(is_skippable).collect();
    let mut shortcuts = Vec::new();
    // Going backwards, a jump that is skipped has already been threaded itself.
    for &block in graph.order.clone().iter().rev() {
        while let Exit::Jump(target, arguments) = &graph[block].exit {
            let Some(exit) = is_skippable[target.index()].then(|| exit_past(graph, *target, arguments)).flatten()
            else {
                break;
            };
            if let (Exit::Branch { .. }, Exit::Jump(arm, _)) = (&graph[*target].exit, &exit) {
                shortcuts.push((*target, *arm));
            }
            graph[block].exit = exit;
        }
    }
    split_shared_arms(graph, shortcuts);
    super::dead::remove(graph);
}

/// Where a jump to `block` with these arguments leads next, if that can be told.
fn exit_past(graph: &Graph, block: BlockId, arguments: &[Value]) -> Option<Exit> {
    let Block { parameters, exit, .. } = &graph[block];
    let passed =
        |value: Value| parameters.iter().position(|&parameter| parameter == value).map_or(value, |at| arguments[at]);
    match *exit {
        Exit::Jump(target, ref onward) if !graph[target].is_loop_header => {
            Some(Exit::Jump(target, onward.iter().copied().map(passed).collect()))
        }
        Exit::Branch { test: Test::Compare(relation), inputs: [left, right], then, otherwise } => {
            let holds = relation.holds(graph.integer(passed(left))?, graph.integer(passed(right))?);
            Some(Exit::Jump(if holds { then } else { otherwise }, Vec::new()))
        }
        _ => None,
    }
}

/// Gives a branch an arm of its own again wherever jumps have come to share it.
fn split_shared_arms(graph: &mut Graph, mut shared: Vec<(BlockId, BlockId)>) {
    shared.sort_unstable();
    shared.dedup();
    let mut before = vec![None; graph.blocks.len()];
    for (branch, arm) in shared {
        let own = BlockId(graph.blocks.len() as u32);
        graph.blocks.push(Block {
            exit: Exit::Jump(arm, Vec::new()),
            frequency: graph[arm].frequency,
            ..Block::default()
        });
        if let Exit::Branch { then, otherwise, .. } = &mut graph[branch].exit {
            *if *then == arm { then } else { otherwise } = own;
        }
        before[arm.index()] = Some(own);
    }
    graph.order = graph.order.iter().flat_map(|&block| before[block.index()].into_iter().chain([block])).collect();
}

fn count_uses(graph: &Graph) -> Vec<usize> {
    let mut uses = vec![0; graph.nodes.len()];
    let mut count = |value: Value| uses[value.index()] += 1;
    for block in graph.order.iter().map(|&block| &graph[block]) {
        let nodes = block.nodes.iter().map(|&node| &graph[node]);
        nodes.clone().flat_map(|node| &node.inputs).chain(block.exit.inputs()).copied().for_each(&mut count);
        let states = nodes.filter_map(|node| node.state).chain(block.exit.state());
        states.flat_map(|state| graph.state_values(state)).for_each(&mut count);
    }
    uses
}
