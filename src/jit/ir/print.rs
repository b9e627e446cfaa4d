//! The graph as text.

use std::fmt::{self, Formatter};

use super::{Callee, Constant, Exit, Graph, Kind, Op, Place, StateId, Value};

impl Graph {
    fn write_values(&self, f: &mut Formatter, values: &[Value]) -> fmt::Result {
        values.iter().try_for_each(|&value| match self.constant(value) {
            Some(_) if let Some(integer) = self.integer(value) => write!(f, " {integer}"),
            Some(Constant::Bits(bits)) => write!(f, " {bits:#x}"),
            Some(Constant::Object(root)) => write!(f, " object@{root:?}"),
            Some(Constant::Class(class)) => write!(f, " {class}"),
            Some(Constant::Method(method)) => write!(f, " {method}"),
            None => write!(f, " v{}", value.0),
        })
    }

    fn end_line(&self, f: &mut Formatter, state: Option<StateId>) -> fmt::Result {
        for frame in state.into_iter().flat_map(|state| self.frames(state)) {
            write!(f, "  [{}@{}", frame.body.method.name, frame.pc.0)?;
            self.write_values(f, &frame.values().collect::<Vec<_>>())?;
            write!(f, "]")?;
        }
        writeln!(f)
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Load(Place::Field(field), _) => write!(f, "Load {field}"),
            Self::Store { place: Place::Field(field), .. } => write!(f, "Store {field}"),
            Self::New(class) | Self::NewArray(class) => write!(f, "New {class}"),
            Self::Call(Callee::Direct(method) | Callee::Native(method), on_throw) => {
                write!(f, "Call {method} or {on_throw:?}")
            }
            Self::Call(Callee::Virtual(method) | Callee::Interface(method), on_throw) => {
                write!(f, "Dispatch {method} or {on_throw:?}")
            }
            Self::Leaf(intrinsic) => write!(f, "Leaf {}", intrinsic.get().name),
            other => write!(f, "{other:?}"),
        }
    }
}

impl fmt::Display for Graph {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for &id in &self.order {
            let block = &self[id];
            write!(
                f,
                "b{} x{:.3}{}{}:",
                id.0,
                block.frequency,
                if block.is_loop_header { " loop" } else { "" },
                if block.is_cold { " cold" } else { "" }
            )?;
            self.write_values(f, &block.parameters)?;
            writeln!(f)?;
            for &value in &block.nodes {
                match self[value].kind {
                    Kind::Void => write!(f, "    {}", self[value].op)?,
                    kind => write!(f, "    v{}: {kind:?} = {}", value.0, self[value].op)?,
                }
                self.write_values(f, &self[value].inputs)?;
                self.end_line(f, self[value].state)?;
            }
            match &block.exit {
                Exit::Jump(..) => write!(f, "    Jump"),
                Exit::Branch { test, .. } => write!(f, "    Branch {test:?}"),
                Exit::Switch { cases, .. } => write!(f, "    Switch {cases:?}"),
                Exit::Catch { .. } => write!(f, "    Catch"),
                Exit::Return(_) => write!(f, "    Return"),
                Exit::Unwind => write!(f, "    Unwind"),
                Exit::Deoptimize(reason, _) => write!(f, "    Deoptimize {reason:?}"),
            }?;
            self.write_values(f, block.exit.inputs())?;
            block.exit.successors().iter().try_for_each(|next| write!(f, " -> b{}", next.0))?;
            self.end_line(f, block.exit.state())?;
        }
        Ok(())
    }
}
