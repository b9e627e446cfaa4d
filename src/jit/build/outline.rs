//! A body's control flow as the compiler sees it: only what has run, in an order that suits one pass.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::interpreter::flow::{self, RegisterSets};
use crate::interpreter::instruction::{Instruction, Op, Shape};
use crate::interpreter::{BodyId, Pc};

pub struct Stretch {
    /// A snapshot, as other threads go on linking. It ends early at an instruction that has never run.
    pub instructions: Vec<Instruction>,
    successors: SmallVec<[usize; 2]>,
    predecessors: SmallVec<[usize; 2]>,
    /// Set if a later stretch jumps back here.
    pub header: Option<Header>,
    pub is_in_loop: bool,
}

pub struct Header {
    /// Which registers the loop writes.
    pub written: Vec<bool>,
    /// Whether the loop can be entered other than through its header.
    pub is_irreducible: bool,
}

/// The straight stretches of a body's code.
pub struct Outline {
    pub live: RegisterSets,
    pub stretches: Vec<Stretch>,
    /// The reachable stretches, each after all that lead to it other than by a loop.
    pub order: Vec<usize>,
    starts: FxHashMap<Pc, usize>,
    /// The number of instructions that are reachable.
    pub size: usize,
}

impl Stretch {
    pub fn start(&self) -> Pc {
        self.instructions[0].pc
    }

    /// Whether the stretch shows that it has never been entered.
    pub fn is_unreached(&self) -> bool {
        self.instructions.iter().find(|at| at.op().may_throw()).is_some_and(|at| at.op().is_unlinked())
    }
}

impl Outline {
    pub fn new(body: BodyId, entry: Pc) -> Self {
        let all: Vec<Instruction> = body.instructions().collect();
        let mut is_start = vec![false; body.size() + 1];
        let after_jumps = all.iter().filter(|at| !at.op().falls_through() || at.targets().next().is_some());
        let starts = after_jumps.flat_map(|at| at.targets().chain([at.next()]));
        let handlers = body.handlers.iter().map(|handler| handler.target);
        starts.chain(handlers).chain([entry]).for_each(|pc| is_start[pc.index()] = true);

        let runs: Vec<&[Instruction]> = all.chunk_by(|_, next| !is_start[next.pc.index()]).collect();
        let starts: FxHashMap<Pc, usize> = runs.iter().enumerate().map(|(index, run)| (run[0].pc, index)).collect();
        let stretch = |run: &&[Instruction]| {
            let reached = run.iter().position(|at| at.op().is_unlinked()).map_or(*run, |last| &run[..=last]);
            // Compiled code throws only from calls and `athrow`; it leaves all other exceptions to the interpreter.
            let throwing = reached.iter().filter(|at| at.op() == Op::Throw || at.op().shape() == Shape::Call);
            let handlers = throwing.flat_map(|at| body.handlers_at(at.pc)).map(|handler| handler.target);
            let onward =
                reached.last().filter(|last| !last.op().is_unlinked()).into_iter().flat_map(Instruction::successors);
            let mut successors: SmallVec<[usize; 2]> = onward.chain(handlers).map(|pc| starts[&pc]).collect();
            successors.sort_unstable();
            successors.dedup();
            Stretch {
                instructions: reached.to_vec(),
                successors,
                predecessors: SmallVec::new(),
                header: None,
                is_in_loop: false,
            }
        };
        let stretches = runs.iter().map(stretch).collect();
        let mut outline = Self { live: flow::live(&body), stretches, order: Vec::new(), starts, size: 0 };
        outline.find_order(entry);
        outline.find_loops(body);
        outline.size = outline.order.iter().map(|&index| outline.stretches[index].instructions.len()).sum();
        outline
    }

    pub fn index_at(&self, pc: Pc) -> usize {
        self.starts[&pc]
    }

    /// Reverse postorder. Searching the later successor first keeps to the order of the code where possible.
    fn find_order(&mut self, entry: Pc) {
        let mut is_seen = vec![false; self.stretches.len()];
        let entry = self.index_at(entry);
        is_seen[entry] = true;
        let mut path = vec![(entry, self.stretches[entry].successors.clone())];
        while let Some((index, remaining)) = path.last_mut() {
            let index = *index;
            let Some(next) = remaining.pop() else {
                self.order.push(index);
                path.pop();
                continue;
            };
            self.stretches[next].predecessors.push(index);
            if !std::mem::replace(&mut is_seen[next], true) {
                path.push((next, self.stretches[next].successors.clone()));
            }
        }
        self.order.reverse();
    }

    fn find_loops(&mut self, body: BodyId) {
        let mut rank = vec![0; self.stretches.len()];
        self.order.iter().enumerate().for_each(|(position, &index)| rank[index] = position);
        let mut loop_of = vec![usize::MAX; self.stretches.len()];
        for &header in &self.order {
            let latches = self.stretches[header].predecessors.iter().filter(|&&from| rank[from] >= rank[header]);
            let mut pending: Vec<usize> = latches.copied().collect();
            if pending.is_empty() {
                continue;
            }
            let mut found = Header { written: vec![false; body.register_count as usize], is_irreducible: false };
            found.written[body.first_temporary.index()] = true;
            pending.push(header);
            while let Some(index) = pending.pop() {
                if rank[index] < rank[header] {
                    found.is_irreducible = true;
                } else if std::mem::replace(&mut loop_of[index], header) != header {
                    let stretch = &mut self.stretches[index];
                    stretch.is_in_loop = true;
                    let written = stretch.instructions.iter().filter_map(Instruction::written);
                    written.for_each(|register| found.written[register.index()] = true);
                    pending.extend(stretch.predecessors.iter().filter(|_| index != header));
                }
            }
            self.stretches[header].header = Some(found);
        }
    }
}
