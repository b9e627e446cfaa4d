//! Escape analysis. An object that is only read, written, locked and held by states is *dissolved*: its fields become
//! values, and each state lists what it would hold, for deoptimisation to make it from.
//!
//! An object that is stored in another can be dissolved in the round after that one.

use rustc_hash::FxHashMap;

use super::simplify::simplify;
use crate::classfile::BasicType;
use crate::heap::ARRAY_DATA_OFFSET;
use crate::jit::ir::{
    BinaryOp, BlockId, Contents, Exit, Graph, Kind, Node, Op, Place, Replacements, Slot, StateId, UnaryOp, Value,
};

const MOST_ROUNDS: usize = 5;
const LONGEST_ARRAY: i64 = 16;

pub fn dissolve_objects(graph: &mut Graph) {
    for _ in 0..MOST_ROUNDS {
        let objects = find_confined(graph);
        if objects.is_empty() {
            return;
        }
        Dissolver::new(graph, objects).run();
        simplify(graph);
    }
}

/// The slot that a node reads or writes in its first input, if that is all that it does with it.
fn slot_of(graph: &Graph, node: &Node) -> Option<Slot> {
    match node.op {
        Op::Load(Place::Field(field), basic_type) | Op::Store { place: Place::Field(field), basic_type, .. } => {
            Some(Slot::At(field.offset, basic_type))
        }
        Op::Load(Place::Element, basic_type) | Op::Store { place: Place::Element, basic_type, .. } => {
            let length = graph.integer(*graph[node.inputs[0]].inputs.first()?)?;
            let index = graph.integer(node.inputs[1]).filter(|index| (0..length.min(LONGEST_ARRAY)).contains(index))?;
            // `sastore` is stored as a char, and `saload` extends the sign.
            (basic_type != BasicType::Short)
                .then(|| Slot::At(ARRAY_DATA_OFFSET as u32 + index as u32 * basic_type.size(), basic_type))
        }
        Op::Lock | Op::Unlock => Some(Slot::Locks),
        _ => None,
    }
}

struct Object {
    home: BlockId,
    /// Each slot that is used, and whether a block other than the object's home changes it.
    slots: Vec<(Slot, bool)>,
}

fn find_confined(graph: &Graph) -> FxHashMap<Value, Object> {
    let mut objects: FxHashMap<Value, Object> = FxHashMap::default();
    for &block in &graph.order {
        for &value in &graph[block].nodes {
            let node = &graph[value];
            let access = node
                .inputs
                .first()
                .and_then(|holder| objects.get_mut(holder))
                .and_then(|object| Some((object, slot_of(graph, node)?)));
            let passed_on = &node.inputs[usize::from(access.is_some())..];
            if let Some((Object { home, slots }, slot)) = access {
                let varies = *home != block && !matches!(node.op, Op::Load(..));
                match slots.iter_mut().find(|(known, _)| *known == slot) {
                    Some((_, known_to_vary)) => *known_to_vary |= varies,
                    None => slots.push((slot, varies)),
                }
            }
            passed_on.iter().for_each(|input| drop(objects.remove(input)));
            let is_short = || graph.integer(node.inputs[0]).is_some_and(|length| (0..=LONGEST_ARRAY).contains(&length));
            if matches!(node.op, Op::New(_)) || matches!(node.op, Op::NewArray(_)) && is_short() {
                objects.insert(value, Object { home: block, slots: Vec::new() });
            }
        }
        graph[block].exit.inputs().iter().for_each(|input| drop(objects.remove(input)));
    }
    objects
}

/// Where the present value of a slot is kept.
#[derive(Clone, Copy)]
enum Cell {
    /// Once its object's home has been passed, it is the same everywhere.
    Settled(usize),
    Varying(usize),
}

struct Dissolver<'g> {
    graph: &'g mut Graph,
    cells: FxHashMap<Value, Vec<(Slot, Cell)>>,
    settled: Vec<Value>,
    /// A slot is zero wherever its object is not, so that every path has a value for it.
    zeros: Vec<Value>,
    varying: Vec<Value>,
    replacements: Replacements,
}

fn kind_of(slot: Slot) -> Kind {
    match slot {
        Slot::At(_, basic_type) => basic_type.into(),
        Slot::Locks => Kind::Int,
    }
}

impl<'g> Dissolver<'g> {
    fn new(graph: &'g mut Graph, objects: FxHashMap<Value, Object>) -> Self {
        let (mut settled, mut zeros) = (Vec::new(), Vec::new());
        let mut cell = |(slot, varies): (Slot, bool)| {
            let values: &mut Vec<Value> = if varies { &mut zeros } else { &mut settled };
            values.push(graph.number(kind_of(slot), 0));
            (slot, if varies { Cell::Varying(values.len() - 1) } else { Cell::Settled(values.len() - 1) })
        };
        let cells = objects
            .into_iter()
            .map(|(value, object)| (value, object.slots.into_iter().map(&mut cell).collect()))
            .collect();
        Self { graph, cells, settled, varying: zeros.clone(), zeros, replacements: Replacements::default() }
    }

    fn run(mut self) {
        let predecessors = self.graph.predecessors();
        let mut at_exit: Vec<Vec<Value>> = vec![Vec::new(); self.graph.blocks.len()];
        for block in self.graph.order.clone() {
            // Every merge gets a parameter for every varying slot; most turn out needless or dead.
            self.varying = match predecessors[block.index()][..] {
                [] => self.zeros.clone(),
                [only] => at_exit[only.index()].clone(),
                _ => self
                    .zeros
                    .clone()
                    .iter()
                    .map(|&zero| self.graph.new_parameter(block, self.graph[zero].kind))
                    .collect(),
            };
            std::mem::take(&mut self.graph[block].nodes).into_iter().for_each(|node| self.node(block, node));
            match self.graph[block].exit {
                Exit::Deoptimize(reason, state) => {
                    self.graph[block].exit = Exit::Deoptimize(reason, self.described(state))
                }
                Exit::Jump(target, _) if predecessors[target.index()].len() > 1 => {
                    self.graph.arguments_mut(block).extend(&self.varying)
                }
                _ => {}
            }
            at_exit[block.index()] = std::mem::take(&mut self.varying);
        }
        for &object in self.cells.keys() {
            let length = self.graph[object].inputs.first().and_then(|&length| self.graph.integer(length));
            if let Op::New(class) | Op::NewArray(class) = self.graph[object].op {
                let op = Op::Dissolved(class, length.unwrap_or(0) as u8);
                self.graph[object] = Node { op, kind: Kind::Object, inputs: Default::default(), state: None };
            }
        }
        self.replacements.apply(self.graph);
    }

    fn value(&mut self, cell: Cell) -> &mut Value {
        match cell {
            Cell::Settled(index) => &mut self.settled[index],
            Cell::Varying(index) => &mut self.varying[index],
        }
    }

    fn node(&mut self, block: BlockId, value: Value) {
        if let Some(cells) = self.cells.get(&value) {
            for &(_, cell) in cells {
                if let Cell::Varying(index) = cell {
                    self.varying[index] = self.zeros[index];
                }
            }
            return;
        }
        let node = self.graph[value].clone();
        let cells = node.inputs.first().and_then(|holder| self.cells.get(holder));
        let found = cells.and_then(|cells| cells.iter().find(|(slot, _)| Some(*slot) == slot_of(self.graph, &node)));
        let Some(&(_, cell)) = found else {
            self.graph[value].state = node.state.map(|state| self.described(state));
            return self.graph[block].nodes.push(value);
        };
        let (held, stored) = (*self.value(cell), node.inputs[node.inputs.len() - 1]);
        *self.value(cell) = match node.op {
            Op::Store { basic_type: narrow @ (BasicType::Byte | BasicType::Char | BasicType::Short), .. } => {
                self.graph.append(block, Op::Unary(UnaryOp::Narrow(narrow)), Kind::Int, &[stored], None)
            }
            Op::Store { .. } => stored,
            Op::Lock | Op::Unlock => {
                let step = self.graph.number(Kind::Int, if node.op == Op::Lock { 1 } else { -1 });
                self.graph.append(block, Op::Binary(BinaryOp::Add), Kind::Int, &[held, step], None)
            }
            _ => return self.replacements.add(value, held),
        };
    }

    /// The state, with the present contents of the objects of this round that it refers to.
    fn described(&mut self, state: StateId) -> StateId {
        let held = self.graph.frames(state).flat_map(|frame| frame.values());
        let mut objects: Vec<Value> = held.filter(|value| self.cells.contains_key(value)).collect();
        if objects.is_empty() {
            return state;
        }
        objects.sort_unstable();
        objects.dedup();
        let mut described = self.graph[state].clone();
        for object in objects {
            let slots = self.cells[&object].clone().into_iter().map(|(slot, cell)| (slot, *self.value(cell)));
            described.objects.push(Contents { object, slots: slots.collect() });
        }
        self.graph.new_state(described)
    }
}
