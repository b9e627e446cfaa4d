//! Finds the loops that have one way in.

use rustc_hash::FxHashSet;

use crate::jit::ir::{BlockId, Dominators, Graph, Kind, Op, Predecessors, Reason, StateId, Test, Value};

pub struct Loop {
    pub header: BlockId,
    /// The block that jumps into the loop.
    pub preheader: BlockId,
    /// The blocks that jump back.
    pub latches: Vec<BlockId>,
    /// In the graph's order, with those of inner loops.
    pub blocks: Vec<BlockId>,
    members: FxHashSet<BlockId>,
}

pub struct Nest {
    /// Each before those around it.
    pub loops: Vec<Loop>,
    pub dominators: Dominators,
    pub predecessors: Vec<Predecessors>,
    /// The block of each value that has one.
    homes: Vec<Option<BlockId>>,
}

impl Loop {
    pub fn contains(&self, block: BlockId) -> bool {
        self.members.contains(&block)
    }

    /// The poll with which the header starts, whose state is that at the start of a round.
    pub fn poll(&self, graph: &Graph) -> Option<Value> {
        graph[self.header].nodes.first().copied().filter(|&first| graph[first].op == Op::Poll)
    }

    /// The state in which the loop is entered.
    pub fn entry_state(&self, graph: &mut Graph) -> Option<StateId> {
        let mut state = graph[graph[self.poll(graph)?].state?].clone();
        let (parameters, arguments) = (&graph[self.header].parameters, graph[self.preheader].exit.inputs());
        for value in state.values_mut() {
            *value = parameters.iter().position(|parameter| parameter == value).map_or(*value, |at| arguments[at]);
        }
        Some(graph.new_state(state))
    }

    pub fn nodes<'a>(&'a self, graph: &'a Graph) -> impl Iterator<Item = Value> + 'a {
        self.blocks.iter().flat_map(|&block| &graph[block].nodes).copied()
    }

    pub fn is_innermost(&self, graph: &Graph) -> bool {
        self.blocks[1..].iter().all(|&block| !graph[block].is_loop_header)
    }
}

impl Nest {
    pub fn of(graph: &Graph) -> Self {
        let predecessors = graph.predecessors();
        let dominators = Dominators::of(graph, &predecessors);
        let (mut homes, mut position) = (vec![None; graph.nodes.len()], vec![0; graph.blocks.len()]);
        for (at, &block) in graph.order.iter().enumerate() {
            position[block.index()] = at;
            graph[block]
                .parameters
                .iter()
                .chain(&graph[block].nodes)
                .for_each(|value| homes[value.index()] = Some(block));
        }
        let find = |&header: &BlockId| {
            let ways_in = predecessors[header.index()].iter().copied();
            let (latches, entries): (Vec<_>, Vec<_>) = ways_in.partition(|&from| dominators.dominates(header, from));
            let (&[preheader], false) = (&entries[..], latches.is_empty()) else { return None };
            let (mut members, mut pending) = (FxHashSet::from_iter([header]), latches.clone());
            while let Some(block) = pending.pop() {
                if members.insert(block) {
                    pending.extend(&predecessors[block.index()]);
                }
            }
            let mut blocks: Vec<_> = members.iter().copied().collect();
            blocks.sort_unstable_by_key(|block| position[block.index()]);
            Some(Loop { header, preheader, latches, blocks, members })
        };
        let loops = graph.order.iter().rev().filter(|&&block| graph[block].is_loop_header).filter_map(find).collect();
        Self { loops, dominators, predecessors, homes }
    }

    pub fn is_invariant(&self, found: &Loop, value: Value) -> bool {
        self.homes.get(value.index()).copied().flatten().is_none_or(|home| !found.contains(home))
    }

    pub fn runs_in_every_round(&self, found: &Loop, block: BlockId) -> bool {
        found.latches.iter().all(|&latch| self.dominators.dominates(block, latch))
    }

    /// Puts a node that is in no block at the end of the loop's preheader.
    pub fn put_before(&mut self, graph: &mut Graph, found: &Loop, value: Value) -> Value {
        self.homes.resize(graph.nodes.len(), None);
        self.homes[value.index()] = Some(found.preheader);
        graph[found.preheader].nodes.push(value);
        value
    }

    pub fn compute_before(&mut self, graph: &mut Graph, found: &Loop, op: Op, kind: Kind, inputs: &[Value]) -> Value {
        let value = graph.new_node(op, kind, inputs, None);
        self.put_before(graph, found, value)
    }

    pub fn guard_before(
        &mut self,
        graph: &mut Graph,
        found: &Loop,
        (test, expected): (Test, bool),
        inputs: &[Value],
        state: StateId,
    ) {
        let guard =
            graph.new_node(Op::Guard { test, expected, reason: Reason::Hoisted }, Kind::Void, inputs, Some(state));
        self.put_before(graph, found, guard);
    }
}
