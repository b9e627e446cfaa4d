//! What is done to a graph between building it and generating its code.

mod dead;
mod layout;
mod threading;

pub use dead::find_needed;

use super::ir::{Graph, Op};

type Pass = fn(&mut Graph);

/// Runs every pass, with `check` after each.
pub fn optimize(graph: &mut Graph, mut check: impl FnMut(&Graph, &str)) {
    let passes: [(Pass, &str); 4] = [
        (drop_needless_entry_poll, "entry poll"),
        (dead::remove, "dead code"),
        (threading::thread_jumps, "jump threading"),
        (layout::sink_cold_blocks, "layout"),
    ];
    for (pass, name) in passes {
        pass(graph);
        check(graph, name);
    }
}

/// Code that calls no method can neither overflow the stack nor, its loops aside, run for long.
fn drop_needless_entry_poll(graph: &mut Graph) {
    let entry = graph.order[0];
    let starts_with_poll = graph[entry].nodes.first().is_some_and(|&first| graph[first].op == Op::Poll);
    if starts_with_poll && !graph.nodes.iter().any(|node| matches!(node.op, Op::Call(..))) {
        graph[entry].nodes.remove(0);
    }
}
