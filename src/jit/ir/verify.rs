//! Checks what the back end relies on.

use super::{BlockId, Dominators, Exit, Graph, OnThrow, Op, Value};

impl Graph {
    /// The first rule that the graph breaks, if any.
    pub fn verify(&self) -> Result<(), String> {
        let predecessors = self.predecessors();
        let mut position = vec![usize::MAX; self.blocks.len()];
        self.order.iter().enumerate().for_each(|(at, block)| position[block.index()] = at);
        let dominators = Dominators::of(self, &predecessors);
        let mut home: Vec<Option<BlockId>> = vec![None; self.nodes.len()];
        for (at, &id) in self.order.iter().enumerate() {
            let block = &self[id];
            let fail = |problem: &str| Err(format!("b{}: {problem}", id.0));
            let is_dominated_by = |upper| dominators.dominates(upper, id);
            let check_uses = |home: &[Option<BlockId>], inputs: &[Value], state: Option<_>| {
                let mut used =
                    inputs.iter().copied().chain(state.into_iter().flat_map(|state| self.state_values(state)));
                let is_defined =
                    |value: &Value| self.constant(*value).is_some() || home[value.index()].is_some_and(is_dominated_by);
                used.find(|value| !is_defined(value))
                    .map_or(Ok(()), |value| fail(&format!("v{} is not defined here", value.0)))
            };
            if position[id.index()] != at {
                return fail("it is in the order twice");
            }
            block.parameters.iter().for_each(|parameter| home[parameter.index()] = Some(id));
            for &node in &block.nodes {
                check_uses(&home, &self[node].inputs, self[node].state)?;
                home[node.index()] = Some(id);
            }
            check_uses(&home, block.exit.inputs(), block.exit.state())?;
            let catches = block.nodes.last().is_some_and(|&last| matches!(self[last].op, Op::Call(_, OnThrow::Catch)));
            if catches != matches!(block.exit, Exit::Catch { .. }) {
                return fail("a catching call and a Catch exit go together");
            }
            let kinds = |values: &[Value]| values.iter().map(|&value| self[value].kind).collect::<Vec<_>>();
            for next in block.exit.successors() {
                match &block.exit {
                    _ if position[next.index()] == usize::MAX => return fail("a successor is not in the order"),
                    Exit::Jump(_, arguments) if kinds(arguments) != kinds(&self[next].parameters) => {
                        return fail("its arguments do not suit the target");
                    }
                    Exit::Jump(..) => {}
                    _ if predecessors[next.index()].len() > 1 || !self[next].parameters.is_empty() => {
                        return fail("an edge is critical");
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }
}
