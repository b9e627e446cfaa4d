//! Chooses instructions for a graph, block by block, and says where their operands may be.
//!
//! An instruction's operands are gathered first, and `push` then makes it of them. Asking for an operand may push
//! other instructions, which fetch a constant or the load that was held back.

mod arithmetic;
mod calls;
mod control;
mod memory;

use regalloc2::{Block as BlockIndex, InstRange, Operand, OperandConstraint, OperandKind, OperandPos, RegClass, VReg};

use super::assembler::Gpr;
use super::lir::{Block, Inst, Instruction, Lir, OperandId, Site, Source};
use super::lists::Lists;
use super::liveness::{is_safepoint, live_references};
use super::registers::general;
use crate::jit::ir::{BlockId, Constant, Graph, Kind, Op, StateId, Value};

struct Lowering<'a> {
    graph: &'a Graph,
    lir: Lir,
    /// By block: whether a loop that runs for long jumps back to it.
    is_aligned: Vec<bool>,
    /// How often each value is used; a state counts as several uses.
    uses: Vec<u8>,
    live_references: Lists<Value>,
    /// The first of the blocks that each of the graph's becomes.
    first_blocks: Vec<BlockIndex>,
    successors: Vec<(usize, BlockIndex)>,
    passed: Vec<(usize, VReg)>,
    /// The latest load, if its only user may yet take it as an operand.
    held_load: Option<Value>,

    /// The operands of the instructions in the making; those of the innermost start at `first_operand`.
    operands: Vec<Operand>,
    first_operand: usize,
    /// For each value, the number of the latest site that has it among its operands.
    latest_sites: Vec<u32>,
    site_count: u32,
}

pub fn lower(graph: &Graph) -> Lir {
    let edges =
        graph.order.iter().flat_map(|&from| graph[from].exit.successors().into_iter().map(move |to| (to, from)));
    let edges: Vec<_> = edges.map(|(to, from)| (to.index(), from)).collect();
    let predecessors = Lists::group(graph.blocks.len(), &edges);
    let order = allocation_order(graph, &predecessors);

    let (layout, is_aligned) = rotate_loops(graph, &predecessors);
    let mut ranges = vec![0..0; graph.blocks.len()];
    let mut count = 0;
    for &id in &order {
        let start = count;
        count += 1 + graph[id].nodes.iter().filter(|&&node| ends_block(graph[node].op)).count();
        ranges[id.index()] = start..count;
    }

    let mut lowering = Lowering {
        graph,
        lir: Lir {
            layout: layout.iter().flat_map(|id| ranges[id.index()].clone()).map(BlockIndex::new).collect(),
            blocks: Vec::with_capacity(count),
            instructions: Vec::with_capacity(graph.nodes.len()),
            register_count: graph.nodes.len(),
            ..Lir::default()
        },
        is_aligned,
        uses: count_uses(graph),
        live_references: live_references(graph, &predecessors),
        first_blocks: ranges.iter().map(|range| BlockIndex::new(range.start)).collect(),
        successors: Vec::new(),
        passed: Vec::new(),
        held_load: None,
        operands: Vec::new(),
        first_operand: 0,
        latest_sites: vec![0; graph.nodes.len()],
        site_count: 0,
    };
    lowering.entry(&graph[order[0]].parameters);
    order.iter().for_each(|&id| lowering.block(id));
    lowering.finish(&order)
}

fn ends_block(op: Op) -> bool {
    is_safepoint(op) && !matches!(op, Op::Call(..))
}

/// The graph's order, but with each cold block straight after the last way into it. The allocator takes any jump to
/// an earlier block for a loop.
fn allocation_order(graph: &Graph, predecessors: &Lists<BlockId>) -> Vec<BlockId> {
    let mut order = Vec::with_capacity(graph.order.len());
    let mut is_placed = vec![false; graph.blocks.len()];
    let mut ways_in = vec![0; graph.blocks.len()];
    let mut waiting: Vec<BlockId> = graph.order.iter().rev().copied().collect();
    while let Some(id) = waiting.pop() {
        if std::mem::replace(&mut is_placed[id.index()], true) {
            continue;
        }
        order.push(id);
        for next in graph[id].exit.successors() {
            ways_in[next.index()] += 1;
            let is_ready = graph[next].is_loop_header || ways_in[next.index()] == predecessors[next.index()].len();
            waiting.extend((graph[next].is_cold && is_ready).then_some(next));
        }
    }
    order
}

/// The order for emission: a loop's opening test goes to its end, where it serves as the jump back too.
fn rotate_loops(graph: &Graph, predecessors: &Lists<BlockId>) -> (Vec<BlockId>, Vec<bool>) {
    const ALIGNED_FREQUENCY: f32 = 8.0;
    let (mut layout, mut is_aligned) = (graph.order.clone(), vec![false; graph.blocks.len()]);
    for &header in graph.order.iter().rev().filter(|&&block| graph[block].is_loop_header && !graph[block].is_cold) {
        let start = layout.iter().take_while(|&&block| block != header).count();
        let is_latch = |block: &BlockId| predecessors[header.index()].contains(block) && !graph[*block].is_cold;
        let Some(end) = layout.iter().rposition(is_latch).filter(|&end| end >= start) else { continue };
        let ways = graph[header].exit.successors();
        if end > start
            && ways.len() == 2
            && [start + 1, end + 1].iter().all(|&at| layout.get(at).is_some_and(|it| ways.contains(it)))
        {
            layout[start..=end].rotate_left(1);
        }
        is_aligned[layout[start].index()] = !graph.profiles && graph[header].frequency >= ALIGNED_FREQUENCY;
    }
    (layout, is_aligned)
}

fn count_uses(graph: &Graph) -> Vec<u8> {
    let mut uses = vec![0u8; graph.nodes.len()];
    let mut is_counted = vec![false; graph.states.len()];
    for block in graph.order.iter().map(|&id| &graph[id]) {
        let users = block.nodes.iter().map(|&node| (&graph[node].inputs[..], graph[node].state));
        for (inputs, mut state) in users.chain([(block.exit.inputs(), block.exit.state())]) {
            inputs.iter().for_each(|input| uses[input.index()] = uses[input.index()].saturating_add(1));
            while let Some(id) = state.filter(|id| !std::mem::replace(&mut is_counted[id.index()], true)) {
                graph[id].values().for_each(|value| uses[value.index()] = u8::MAX);
                state = graph[id].caller;
            }
        }
    }
    uses
}

fn class_of(kind: Kind) -> RegClass {
    if kind.is_floating() { RegClass::Float } else { RegClass::Int }
}

impl Lowering<'_> {
    fn block(&mut self, id: BlockId) {
        let block = &self.graph[id];
        for &value in &block.nodes {
            self.node(value);
            if ends_block(self.graph[value].op) {
                let current = self.lir.blocks.len();
                self.successors.push((current, BlockIndex::new(current + 1)));
                self.end_block(id);
            }
        }
        self.exit(id);
        self.end_block(id);
    }

    fn end_block(&mut self, origin: BlockId) {
        let start = self.lir.blocks.last().map_or(regalloc2::Inst::new(0), |block| block.instructions.last().next());
        let is_first = self.first_blocks[origin.index()].index() == self.lir.blocks.len();
        self.lir.blocks.push(Block {
            instructions: InstRange::new(start, regalloc2::Inst::new(self.lir.instructions.len())),
            is_cold: self.graph[origin].is_cold,
            is_aligned: is_first && self.is_aligned[origin.index()],
        });
    }

    fn finish(self, order: &[BlockId]) -> Lir {
        let count = self.lir.blocks.len();
        let mut parameters = Vec::new();
        for &id in &order[1..] {
            let block = self.first_blocks[id.index()].index();
            parameters.extend(self.graph[id].parameters.iter().map(|&value| (block, self.own_register(value))));
        }
        let reversed: Vec<_> = self.successors.iter().map(|&(from, to)| (to.index(), BlockIndex::new(from))).collect();
        Lir {
            successors: Lists::group(count, &self.successors),
            predecessors: Lists::group(count, &reversed),
            parameters: Lists::group(count, &parameters),
            passed: Lists::group(count, &self.passed),
            ..self.lir
        }
    }

    fn node(&mut self, value: Value) {
        let node = &self.graph[value];
        let inputs = &node.inputs[..];
        // A load keeps its place among all other accesses, whose ordering the graph may rely on.
        if !matches!(node.op, Op::Binary(_) | Op::Unary(_) | Op::Order { .. } | Op::Test(_) | Op::Guard { .. }) {
            self.release_load();
        }
        match node.op {
            Op::Parameter | Op::Constant(_) | Op::Dissolved(..) => {}
            Op::Vector(id) => self.vector(value, id),
            Op::Binary(op) => self.binary(value, op, inputs[0], inputs[1]),
            Op::Unary(op) => {
                let (src, dst) = (self.register(inputs[0]), self.define(value));
                self.push(Inst::Unary { op, from: self.graph[inputs[0]].kind, to: node.kind, dst, src });
            }
            Op::Order { if_unordered } => self.order(value, inputs[0], inputs[1], if_unordered),
            Op::Test(test) => {
                let (condition, dst) = (self.condition(test, inputs[0], inputs[1]), self.define(value));
                self.push(Inst::Test { dst, condition });
            }
            Op::Select(relation) => self.select(value, relation, [inputs[0], inputs[1], inputs[2], inputs[3]]),
            Op::ClassOf => {
                let (object, dst) = (self.register(inputs[0]), self.define(value));
                self.push(Inst::ClassOf { dst, object });
            }
            Op::Load(_, basic_type) => self.load(value, basic_type),
            Op::Store { place, basic_type, marks_card } => self.store(place, inputs, basic_type, marks_card),
            Op::Atomic(op, basic_type) => self.atomic(value, op, basic_type),
            Op::Fence => self.push(Inst::Fence),
            Op::KeepAlive => self.keep(inputs.iter().copied()),
            Op::Guard { test, expected, reason } => {
                let condition = self.condition(test, inputs[0], inputs[1]);
                self.push_with_site(Inst::Guard { condition, expected, reason }, value, OperandPos::Early);
            }
            Op::Unlock => {
                let object = self.register(inputs[0]);
                self.push_with_site(Inst::Unlock { object }, value, OperandPos::Early);
            }
            Op::Poll => self.push_with_site(Inst::Poll, value, OperandPos::Late),
            Op::EnsureInitialized(class) => self.ensure_initialized(value, class),
            Op::New(class) => self.new_instance(value, class),
            Op::NewArray(class) => self.new_array(value, class, inputs[0]),
            Op::NewSlowly => self.new_slowly(value),
            Op::Lock => self.lock(value, inputs[0]),
            Op::Call(callee, on_throw) => self.call(value, Inst::Call { callee, on_throw, result: node.kind }),
            Op::Leaf(intrinsic) => self.call(value, Inst::Leaf { intrinsic, result: node.kind }),
        }
    }

    fn push(&mut self, inst: Inst) {
        self.push_instruction(inst, None);
    }

    /// The instruction takes the arguments that have been added since the last one.
    fn push_instruction(&mut self, inst: Inst, site: Option<Site>) {
        let lir = &mut self.lir;
        let first = lir.operands.len() as u32;
        lir.operands.extend(self.operands.drain(self.first_operand..));
        let first_argument = lir.instructions.last().map_or(0, |previous| previous.arguments.end);
        let (operands, arguments) = (first..lir.operands.len() as u32, first_argument..lir.arguments.len() as u32);
        lir.instructions.push(Instruction { inst, operands, arguments, site });
    }

    /// Pushes the instruction for a node, with its state and the references that outlive it as further operands.
    fn push_with_site(&mut self, inst: Inst, node: Value, position: OperandPos) {
        let site = self.site(self.graph[node].state.expect("a node that may stop has a state"), position);
        for index in 0..self.live_references[node.index()].len() {
            self.add_to_site(self.live_references[node.index()][index], position);
        }
        self.push_instruction(inst, Some(site));
    }

    fn site(&mut self, state: StateId, position: OperandPos) -> Site {
        let (graph, first) = (self.graph, self.next_operand());
        self.site_count += 1;
        let values = graph.state_values(state).filter(|&value| graph.constant(value).is_none());
        values.for_each(|value| self.add_to_site(value, position));
        Site { state, first }
    }

    fn add_to_site(&mut self, value: Value, position: OperandPos) {
        if std::mem::replace(&mut self.latest_sites[value.index()], self.site_count) != self.site_count {
            self.operand(Operand::new(self.own_register(value), OperandConstraint::Any, OperandKind::Use, position));
        }
    }

    fn keep(&mut self, values: impl Iterator<Item = Value>) {
        let graph = self.graph;
        values.filter(|&value| graph.constant(value).is_none()).for_each(|value| _ = self.anywhere(value));
        if !self.operands.is_empty() {
            self.push(Inst::Keep);
        }
    }

    /// Pushes an instruction ahead of the one whose operands are being gathered.
    fn push_ahead(&mut self, make: impl FnOnce(&mut Self) -> Inst) {
        let outer = std::mem::replace(&mut self.first_operand, self.operands.len());
        let inst = make(self);
        self.push(inst);
        self.first_operand = outer;
    }

    fn own_register(&self, value: Value) -> VReg {
        VReg::new(value.index(), class_of(self.graph[value].kind))
    }

    fn new_register(&mut self, kind: Kind) -> VReg {
        self.lir.register_count += 1;
        VReg::new(self.lir.register_count - 1, class_of(kind))
    }

    /// A virtual register that holds the value by now. A constant gets a new one for each use.
    fn fetch(&mut self, value: Value) -> VReg {
        if let Some(constant) = self.graph.constant(value) {
            let kind = self.graph[value].kind;
            let register = self.new_register(kind);
            self.push_ahead(|this| Inst::Constant { dst: this.operand(Operand::reg_def(register)), constant, kind });
            return register;
        }
        if self.held_load == Some(value) {
            self.release_load();
        }
        self.own_register(value)
    }

    fn next_operand(&self) -> OperandId {
        OperandId((self.operands.len() - self.first_operand) as u32)
    }

    fn operand(&mut self, operand: Operand) -> OperandId {
        let id = self.next_operand();
        self.operands.push(operand);
        id
    }

    fn input(&mut self, value: Value, constrain: impl FnOnce(VReg) -> Operand) -> OperandId {
        let register = self.fetch(value);
        self.operand(constrain(register))
    }

    fn register(&mut self, value: Value) -> OperandId {
        self.input(value, Operand::reg_use)
    }

    /// In a register that the instruction's result does not share.
    fn lasting_register(&mut self, value: Value) -> OperandId {
        self.input(value, Operand::reg_use_at_end)
    }

    fn fixed(&mut self, value: Value, register: Gpr) -> OperandId {
        self.input(value, |value| Operand::reg_fixed_use(value, general(register)))
    }

    /// In a register or a spill slot.
    fn anywhere(&mut self, value: Value) -> OperandId {
        self.input(value, Operand::any_use)
    }

    /// The constant, if an arithmetic instruction can take it as it is.
    fn immediate(&self, value: Value) -> Option<Constant> {
        let fits = self.graph.integer(value).is_none_or(|number| i32::try_from(number).is_ok());
        self.graph.constant(value).filter(|_| fits)
    }

    /// The value in whatever form is cheapest.
    fn source(&mut self, value: Value) -> Source {
        match self.immediate(value) {
            Some(constant) => Source::Constant(constant),
            None if self.held_load == Some(value) => Source::Memory(self.fold_load(value)),
            None => Source::Operand(self.anywhere(value)),
        }
    }

    fn define(&mut self, value: Value) -> OperandId {
        self.operand(Operand::reg_def(self.own_register(value)))
    }

    fn define_in(&mut self, value: Value, register: Gpr) -> OperandId {
        self.operand(Operand::reg_fixed_def(self.own_register(value), general(register)))
    }

    /// Defines `value` in a register that starts out holding `input`.
    fn define_over(&mut self, value: Value, input: Value) -> OperandId {
        let input = self.register(input);
        self.operand(Operand::reg_reuse_def(self.own_register(value), input.0 as usize))
    }

    fn temporary(&mut self) -> OperandId {
        let register = self.new_register(Kind::Long);
        self.operand(Operand::reg_temp(register))
    }
}
