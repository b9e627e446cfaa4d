//! Adding to a graph, and replacing its values.

use super::{BlockId, Constant, Exit, Graph, Kind, Node, Op, State, StateId, Value};

impl Graph {
    /// A node that is in no block yet.
    pub fn new_node(&mut self, op: Op, kind: Kind, inputs: &[Value], state: Option<StateId>) -> Value {
        self.nodes.push(Node { op, kind, inputs: inputs.into(), state });
        Value(self.nodes.len() as u32 - 1)
    }

    pub fn append(&mut self, block: BlockId, op: Op, kind: Kind, inputs: &[Value], state: Option<StateId>) -> Value {
        let value = self.new_node(op, kind, inputs, state);
        self[block].nodes.push(value);
        value
    }

    pub fn new_parameter(&mut self, block: BlockId, kind: Kind) -> Value {
        let parameter = self.new_node(Op::Parameter, kind, &[], None);
        self[block].parameters.push(parameter);
        parameter
    }

    pub fn new_state(&mut self, state: State) -> StateId {
        self.states.push(state);
        StateId(self.states.len() as u32 - 1)
    }

    pub fn intern(&mut self, constant: Constant, kind: Kind) -> Value {
        self.constants.get(&(constant, kind)).copied().unwrap_or_else(|| {
            let value = self.new_node(Op::Constant(constant), kind, &[], None);
            self.constants.insert((constant, kind), value);
            value
        })
    }

    /// A constant with these bits, or with as many of them as its kind has.
    pub fn number(&mut self, kind: Kind, bits: i64) -> Value {
        self.intern(Constant::Bits(if kind.is_wide() { bits as u64 } else { (bits as u32).into() }), kind)
    }

    /// What a block that ends in a jump passes.
    pub fn arguments_mut(&mut self, block: BlockId) -> &mut Vec<Value> {
        match &mut self[block].exit {
            Exit::Jump(_, arguments) => arguments,
            _ => unreachable!("only a jump leads to a block with parameters"),
        }
    }
}

/// Values that are to give way to others.
#[derive(Default)]
pub struct Replacements(Vec<Option<Value>>);

impl Replacements {
    pub fn add(&mut self, old: Value, new: Value) {
        self.0.resize(self.0.len().max(old.index() + 1), None);
        self.0[old.index()] = Some(new);
    }

    pub fn resolve(&self, mut value: Value) -> Value {
        while let Some(&Some(new)) = self.0.get(value.index()) {
            value = new;
        }
        value
    }

    /// Rewrites every use, and says whether there was anything to replace.
    pub fn apply(self, graph: &mut Graph) -> bool {
        if self.0.is_empty() {
            return false;
        }
        let inputs = graph.nodes.iter_mut().flat_map(|node| &mut node.inputs);
        let passed = graph.blocks.iter_mut().flat_map(|block| block.exit.inputs_mut());
        let held = graph.states.iter_mut().flat_map(State::values_mut);
        inputs.chain(passed).chain(held).for_each(|value| *value = self.resolve(*value));
        true
    }
}
