//! A body's control flow as the compiler sees it: only what has run, in an order that suits one pass.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::interpreter::flow::{self, RegisterSets};
use crate::interpreter::instruction::{Instruction, Op, Shape};
use crate::interpreter::{BodyId, Pc};

/// A way that a branch has not gone in so many runs is taken to be unused.
const RUNS_TO_TRUST: f32 = 12.0;
const MOST_ROUNDS: f32 = 1000.0;
/// How likely a handler is taken to be, beside the code that it covers.
const HANDLER_ODDS: f32 = 0.01;

pub struct Stretch {
    /// A snapshot, as other threads go on linking. It ends early at an instruction that has never run.
    pub instructions: Vec<Instruction>,
    successors: SmallVec<[usize; 2]>,
    predecessors: SmallVec<[usize; 2]>,
    /// Set if a later stretch jumps back here.
    pub header: Option<Header>,
    /// The share of its runs in which its last instruction, a branch, jumps. At 0 or 1 the other way is left out.
    pub odds: f32,
    /// How often it runs for each entry into the body.
    pub frequency: f32,
}

pub struct Header {
    /// Which registers the loop writes.
    pub written: Vec<bool>,
    /// Whether the loop can be entered other than through its header.
    pub is_irreducible: bool,
    /// The loop's stretches.
    members: Vec<usize>,
    /// How often the header runs for each entry into the loop.
    rounds: f32,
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

    /// The share of its runs that go on to the stretch at `next`.
    fn share_for(&self, next: Pc) -> f32 {
        let last = self.instructions[self.instructions.len() - 1];
        match last.branch_counts() {
            Some(_) if next == last.target() => self.odds,
            Some(_) if next == last.next() => 1.0 - self.odds,
            _ if last.successors().any(|pc| pc == next) => match last.op().shape() {
                Shape::Switch => 1.0 / self.successors.len() as f32,
                _ => 1.0,
            },
            _ => HANDLER_ODDS,
        }
    }
}

/// Whether a run of instructions shows that it has never been entered.
fn is_unreached(run: &[Instruction]) -> bool {
    run.iter().find(|at| at.op().may_throw()).is_some_and(|at| at.op().is_unlinked())
}

fn odds_of(counts: [u32; 2], is_unreached: [bool; 2], trusts_counts: bool) -> f32 {
    let [onward, jumped] = counts.map(|count| count as f32);
    match is_unreached {
        [_, true] => 0.0,
        [true, _] => 1.0,
        _ if trusts_counts && onward + jumped >= RUNS_TO_TRUST && counts.contains(&0) => jumped / (onward + jumped),
        _ => ((jumped + 0.5) / (onward + jumped + 1.0)).clamp(1e-5, 1.0 - 1e-5),
    }
}

impl Outline {
    pub fn new(body: BodyId, entry: Pc, trusts_counts: bool) -> Self {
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
            let last = reached[reached.len() - 1];
            let ways = || [last.next(), last.target()];
            let counts = last.branch_counts().filter(|_| last.next() != last.target());
            let odds =
                counts.map_or(0.5, |it| odds_of(it, ways().map(|pc| is_unreached(runs[starts[&pc]])), trusts_counts));
            let is_left_out =
                |pc| last.op().is_unlinked() || odds == 0.0 && pc == last.target() || odds == 1.0 && pc == last.next();
            let onward = last.successors().filter(|&pc| !is_left_out(pc));
            let mut successors: SmallVec<[usize; 2]> = onward.chain(handlers).map(|pc| starts[&pc]).collect();
            successors.sort_unstable();
            successors.dedup();
            Stretch {
                instructions: reached.to_vec(),
                successors,
                predecessors: SmallVec::new(),
                header: None,
                odds,
                frequency: 0.0,
            }
        };
        let stretches = runs.iter().map(stretch).collect();
        let mut outline = Self { live: flow::live(&body), stretches, order: Vec::new(), starts, size: 0 };
        outline.find_order(entry);
        outline.find_loops(body);
        outline.find_frequencies();
        outline.size = outline.order.iter().map(|&index| outline.stretches[index].instructions.len()).sum();
        outline
    }

    pub fn has_loops(&self) -> bool {
        self.stretches.iter().any(|stretch| stretch.header.is_some())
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
            let mut found = Header {
                written: vec![false; body.register_count as usize],
                is_irreducible: false,
                members: Vec::new(),
                rounds: 1.0,
            };
            found.written[body.first_temporary.index()] = true;
            pending.push(header);
            while let Some(index) = pending.pop() {
                if rank[index] < rank[header] {
                    found.is_irreducible = true;
                } else if std::mem::replace(&mut loop_of[index], header) != header {
                    let stretch = &self.stretches[index];
                    found.members.push(index);
                    let written = stretch.instructions.iter().filter_map(Instruction::written);
                    written.for_each(|register| found.written[register.index()] = true);
                    pending.extend(stretch.predecessors.iter().filter(|_| index != header));
                }
            }
            found.members.sort_unstable_by_key(|&index| rank[index]);
            self.stretches[header].header = Some(found);
        }
    }

    /// From the innermost loop outwards, how much of what enters a header comes back tells how often it runs.
    fn find_frequencies(&mut self) {
        for index in self.order.clone().into_iter().rev() {
            let Some(mut header) = self.stretches[index].header.take() else { continue };
            header.rounds = 1.0 / (1.0 - self.spread(&header.members)).max(1.0 / MOST_ROUNDS);
            self.stretches[index].header = Some(header);
        }
        self.spread(&self.order.clone());
    }

    /// Lets one run of the first stretch flow through the others, and gives how much of it comes back.
    fn spread(&mut self, stretches: &[usize]) -> f32 {
        let mut inflow: FxHashMap<usize, f32> = [(stretches[0], 1.0)].into_iter().collect();
        for &index in stretches {
            let rounds = self.stretches[index].header.as_ref().map_or(1.0, |header| header.rounds);
            self.stretches[index].frequency = inflow.remove(&index).unwrap_or(0.0) * rounds;
            let stretch = &self.stretches[index];
            for &next in &stretch.successors {
                *inflow.entry(next).or_default() += stretch.frequency * stretch.share_for(self.stretches[next].start());
            }
        }
        inflow.remove(&stretches[0]).unwrap_or(0.0)
    }
}
