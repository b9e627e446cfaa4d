//! What is done to a graph between building it and generating its code.

mod counted;
mod dead;
mod escape;
mod hoist;
mod layout;
mod loops;
mod ranges;
mod select;
mod simplify;
mod threading;
mod vectorize;

pub use dead::find_needed;

use super::Gear;
use super::ir::{Graph, Op};

type Pass = (fn(&mut Graph), &'static str);

const QUICK: &[Pass] = &[
    (drop_needless_entry_poll, "entry poll"),
    (dead::remove, "dead code"),
    (threading::thread_jumps, "jump threading"),
    (layout::arrange, "layout"),
];

const FULL: &[Pass] = &[
    (drop_needless_entry_poll, "entry poll"),
    (simplify::simplify, "simplifying"),
    (threading::thread_jumps, "jump threading"),
    (escape::dissolve_objects, "escape analysis"),
    (select::choose_without_branching, "selects"),
    (optimize_loops, "loops"),
    (layout::arrange, "layout"),
];

/// Runs the gear's passes, with `check` after each.
pub fn optimize(graph: &mut Graph, gear: Gear, mut check: impl FnMut(&Graph, &str)) {
    for (pass, name) in if gear == Gear::Quick { QUICK } else { FULL } {
        pass(graph);
        check(graph, name);
    }
}

/// Code that calls no method can neither overflow the stack nor, its loops aside, run for long.
fn drop_needless_entry_poll(graph: &mut Graph) {
    let entry = graph.order[0];
    let starts_with_poll = graph[entry].nodes.first().is_some_and(|&first| graph[first].op == Op::Poll);
    if starts_with_poll && !graph.nodes.iter().any(|node| matches!(node.op, Op::Call(..))) {
        // Without loops either, a profile has nothing to tell, and the code is as good as it gets.
        graph.profiles &= graph.blocks.iter().any(|block| block.is_loop_header);
        if !graph.profiles {
            graph[entry].nodes.remove(0);
        }
    }
}

fn optimize_loops(graph: &mut Graph) {
    if !graph.order.iter().any(|&block| graph[block].is_loop_header) {
        return;
    }
    let mut nest = loops::Nest::of(graph);
    for found in std::mem::take(&mut nest.loops) {
        hoist::hoist_invariants(graph, &mut nest, &found);
        ranges::remove_range_checks(graph, &mut nest, &found);
    }
    simplify::simplify(graph);
    let mut nest = loops::Nest::of(graph);
    for found in std::mem::take(&mut nest.loops) {
        vectorize::vectorize(graph, &mut nest, &found);
    }
    dead::remove(graph);
}
