//! Control flow: branches, guards, and the joining of paths.

use super::facts::{Memory, Version};
use super::fold::Question;
use super::outline::Stretch;
use super::types::Type;
use super::{Activation, Builder, Ended, Flow};
use crate::interpreter::{Pc, Register};
use crate::jit::ir::{Block, BlockId, Exit, Kind, Op, Reason, Value};

/// A point in the graph at which nodes can be added.
#[derive(Clone, Copy)]
pub struct Path {
    pub block: BlockId,
    pub memory: Memory,
    /// An instance that has been allocated since the last safepoint, and so is young.
    pub unpublished: Option<Value>,
}

/// A path that waits to be joined with others, and the values that it brings.
pub struct Edge {
    path: Path,
    /// Whether the path's block has its place in the order yet.
    is_begun: bool,
    values: Vec<Value>,
}

fn count_down(counter: &mut u32) -> bool {
    std::mem::replace(counter, counter.wrapping_sub(1)) == 0
}

impl Builder<'_> {
    pub(super) fn new_block(&mut self, dominator: BlockId) -> BlockId {
        let block = BlockId(self.graph().blocks.len() as u32);
        self.dominators.add(block, dominator);
        self.built.graph.blocks.push(Block { frequency: self.frequency, ..Block::default() });
        block
    }

    pub(super) fn new_version(&mut self) -> Version {
        self.newest_version += 1;
        self.newest_version
    }

    /// A path into a new block, which the current block's exit is about to name.
    pub(super) fn fork(&mut self) -> Path {
        Path { block: self.new_block(self.path.block), ..self.path }
    }

    /// Goes on in a block that is still empty.
    pub(super) fn follow(&mut self, path: Path) {
        self.path = path;
        self.built.graph.order.push(path.block);
    }

    /// Leaves the current path, to be joined later.
    pub(super) fn edge(&self, values: Vec<Value>) -> Edge {
        Edge { path: self.path, is_begun: self.graph().order.last() == Some(&self.path.block), values }
    }

    /// Goes on where all the edges meet, and gives the values that they bring.
    pub(super) fn join(&mut self, mut edges: Vec<Edge>) -> Flow<Vec<Value>> {
        if edges.len() > 1 {
            return Ok(self.merge(&edges, None, |_| false));
        }
        let edge = edges.pop().ok_or(Ended)?;
        self.path = edge.path;
        if !edge.is_begun {
            self.follow(edge.path);
        } else if self.graph().order.last() != Some(&edge.path.block) {
            let onward = self.fork();
            self.built.graph[edge.path.block].exit = Exit::Jump(onward.block, Vec::new());
            self.follow(onward);
        }
        Ok(edge.values)
    }

    /// Goes on in a new block that the edges jump to. A value becomes a parameter if they differ on it, or if `varies`.
    fn merge(&mut self, edges: &[Edge], dominator: Option<BlockId>, varies: impl Fn(usize) -> bool) -> Vec<Value> {
        let blocks = edges.iter().map(|edge| edge.path.block);
        let common = blocks.reduce(|first, second| self.dominators.common(first, second));
        let block = self.new_block(dominator.or(common).expect("there is an edge"));
        let (mut values, mut varying) = (edges[0].values.clone(), Vec::new());
        for (index, value) in values.iter_mut().enumerate() {
            if !varies(index) && edges.iter().all(|edge| edge.values[index] == *value) {
                continue;
            }
            let kind = self.kind(*value);
            self.is_malformed |= edges.iter().any(|edge| self.kind(edge.values[index]) != kind);
            *value = self.new_parameter(block, kind);
            varying.push(index);
            if kind == Kind::Object && !varies(index) {
                let types = edges.iter().map(|edge| self.type_in(edge.path.block, edge.values[index]));
                self.types.add(block, *value, types.reduce(Type::either).unwrap_or_default());
            }
        }
        let (mut memory, fresh) = (edges[0].path.memory, self.new_version());
        for edge in edges {
            memory.meet(&edge.path.memory, fresh);
            self.built.graph[edge.path.block].exit =
                Exit::Jump(block, varying.iter().map(|&at| edge.values[at]).collect());
            self.built.graph.order.extend((!edge.is_begun).then_some(edge.path.block));
        }
        self.follow(Path { block, memory, unpublished: None });
        values
    }

    /// Ends the current path by going to `pc` in the activation at `level`; for a handler, with its exception.
    pub(super) fn go_to(&mut self, level: usize, pc: Pc, exception: Option<Value>) {
        let activation = &self.activations[level];
        let index = activation.outline.index_at(pc);
        let value = |register: Register| match exception {
            Some(exception) if register == activation.body.first_temporary => Some(exception),
            _ => activation.registers[register.index()],
        };
        let values: Option<Vec<Value>> = match activation.loops.get(&index) {
            Some((_, registers)) => registers.iter().copied().map(value).collect(),
            None => activation.outline.live.at(pc).map(value).collect(),
        };
        let header = activation.loops.get(&index).map(|&(header, _)| header);
        let Some(values) = values else { return self.is_malformed = true };
        let edge = self.edge(values);
        let Some(header) = header else { return self.activations[level].arrivals[index].push(edge) };
        let parameters = &self.graph()[header].parameters;
        self.is_malformed |= parameters.iter().zip(&edge.values).any(|(&to, &from)| self.kind(to) != self.kind(from));
        self.built.graph.order.extend((!edge.is_begun).then_some(self.path.block));
        self.built.graph[self.path.block].exit = Exit::Jump(header, edge.values);
    }

    /// Joins paths that go to a stretch of the current activation, and takes up their registers.
    pub(super) fn enter_with(&mut self, edges: Vec<Edge>, stretch: &Stretch) -> Flow {
        let values = self.join(edges)?;
        self.set_live_registers(stretch, values);
        Ok(())
    }

    fn set_live_registers(&mut self, stretch: &Stretch, values: Vec<Value>) {
        let Activation { outline, registers, .. } = self.current_mut();
        outline
            .live
            .at(stretch.start())
            .zip(values)
            .for_each(|(register, value)| registers[register.index()] = Some(value));
    }

    /// Begins a stretch of the current activation. A loop header gets one way in, and the loop's variables as parameters.
    pub(super) fn enter(&mut self, index: usize, stretch: &Stretch) -> Flow {
        let edges = std::mem::take(&mut self.current_mut().arrivals[index]);
        let Some(header) = &stretch.header else { return self.enter_with(edges, stretch) };
        let live: Vec<Register> = self.current().outline.live.at(stretch.start()).collect();
        let varies = |at: usize| header.is_irreducible || header.written[live[at].index()];
        let (values, entry) = (self.join(edges)?, self.current().entry);
        let values = self.merge(&[self.edge(values)], header.is_irreducible.then_some(entry), varies);
        self.set_live_registers(stretch, values);
        let (block, parameters) =
            (self.path.block, (0..live.len()).filter(|&at| varies(at)).map(|at| live[at]).collect());
        self.current_mut().loops.insert(index, (block, parameters));
        self.built.graph[block].is_loop_header = true;
        self.forget_memory();
        self.stop(Op::Poll, Kind::Void, &[]);
        Ok(())
    }

    /// Ends the current path with a branch, and gives the paths on which the question is true, with these odds, and false.
    pub(super) fn branch(&mut self, question: Question, odds: f32) -> [Path; 2] {
        let paths = [self.fork(), self.fork()];
        self.built.graph[paths[0].block].frequency *= odds;
        self.built.graph[paths[1].block].frequency *= 1.0 - odds;
        let [then, otherwise] = if question.is_negated { [paths[1], paths[0]] } else { paths }.map(|path| path.block);
        self.built.graph[self.path.block].exit =
            Exit::Branch { test: question.test, inputs: question.inputs, then, otherwise };
        self.learn_answer(paths[0].block, question, true);
        self.learn_answer(paths[1].block, question, false);
        paths
    }

    /// The value that one of two pieces of code gives, as the question decides.
    pub(super) fn choose(
        &mut self,
        (question, odds): (Question, f32),
        then: impl FnOnce(&mut Self) -> Flow<Option<Value>>,
        otherwise: impl FnOnce(&mut Self) -> Flow<Option<Value>>,
    ) -> Flow<Option<Value>> {
        if let Some(answer) = self.answer(question) {
            return if answer { then(self) } else { otherwise(self) };
        }
        let ([if_true, if_false], whole, mut edges) = (self.branch(question, odds), self.frequency, Vec::new());
        self.follow(if_true);
        self.frequency = whole * odds;
        edges.extend(then(self).map(|value| self.edge(value.into_iter().collect())));
        self.follow(if_false);
        self.frequency = whole * (1.0 - odds);
        edges.extend(otherwise(self).map(|value| self.edge(value.into_iter().collect())));
        self.frequency = whole;
        Ok(self.join(edges)?.pop())
    }

    /// Deoptimises unless the question is true.
    pub(super) fn guard(&mut self, question: Question, reason: Reason) -> Flow {
        match self.answer(question) {
            Some(true) => Ok(()),
            Some(false) => self.deoptimize(reason),
            None if self.guards_until_failure.as_mut().is_some_and(count_down) => self.deoptimize(Reason::Unreached),
            None => {
                let (op, state) =
                    (Op::Guard { test: question.test, expected: !question.is_negated, reason }, self.state());
                self.append(op, Kind::Void, &question.inputs, Some(state));
                self.learn_answer(self.path.block, question, true);
                Ok(())
            }
        }
    }

    /// Jumps to `target` if the question is true, and otherwise goes on to the next instruction.
    pub(super) fn jump_if(&mut self, question: Question, target: Pc) -> Flow {
        let (level, odds) = (self.activations.len() - 1, self.current().odds);
        let is_taken = match self.answer(question) {
            _ if odds == 0.0 => self.guard(question.negated(), Reason::Unreached).map(|()| false)?,
            _ if odds == 1.0 => self.guard(question, Reason::Unreached).map(|()| true)?,
            Some(answer) => answer,
            None => {
                let [taken, onward] = self.branch(question, odds);
                self.path = taken;
                self.go_to(level, target, None);
                self.path = onward;
                false
            }
        };
        if is_taken { self.jump(target) } else { Ok(()) }
    }

    pub(super) fn jump(&mut self, target: Pc) -> Flow {
        self.go_to(self.activations.len() - 1, target, None);
        Err(Ended)
    }
}
