//! The message of a `NullPointerException` that an instruction threw: what it could not do, and what was null.
//!
//! It is worked out from the bytecode when it is asked for, by following which instruction pushed each stack slot.

use std::collections::BTreeSet;
use std::collections::btree_map::{BTreeMap, Entry};

use super::MethodId;
use crate::classfile::{BasicType, Code, Constant, CpIndex, Instruction, MemberRef, Opcode, Operand};
use crate::classfile::{decode, descriptor, mutf8};
use crate::verifier::stack_effect;

/// How many steps of an expression are named, and how many indices within indices.
const DETAIL: (usize, usize) = (5, 16);
/// How many slots may be copied in the analysis of one method.
const MOST_SLOTS: usize = 1 << 24;
const ELEMENT_TYPES: [&str; 8] = ["int", "long", "float", "double", "object", "byte/boolean", "char", "short"];

/// How things stand before an instruction.
#[derive(Clone, PartialEq, Default)]
struct State {
    /// For each slot the instruction that pushed it, if all paths agree.
    sources: Vec<Option<u32>>,
    /// A bit for each of the first locals that may have been written.
    written: u64,
}

struct Analysis {
    method: MethodId,
    code: Code<'static>,
    states: BTreeMap<u32, State>,
}

/// The message for the instruction at `bci`, unless that cannot have found null.
pub fn message(method: MethodId, bci: u16) -> Option<String> {
    let (mut analysis, bci) = (Analysis { method, code: method.code()?, states: BTreeMap::new() }, bci.into());
    let (action, depth) = analysis.action(&analysis.instruction(bci)?)?;
    let cause = analysis.follow_to(bci).and_then(|()| {
        let source = analysis.source(bci, depth)?;
        let is_call = (Opcode::Invokevirtual..=Opcode::Invokeinterface).contains(&analysis.instruction(source)?.opcode);
        let lead = if is_call { "the return value of " } else { "" };
        Some(format!(" because {lead}\"{}\" is null", analysis.expression(bci, depth, DETAIL)?))
    });
    Some(format!("Cannot {action}{}", cause.unwrap_or_default()))
}

fn abbreviated(name: String) -> String {
    let is_common = ["java.lang.Object", "java.lang.String"].iter().any(|common| name.starts_with(common));
    if is_common { name["java.lang.".len()..].into() } else { name }
}

impl Analysis {
    fn instruction(&self, bci: u32) -> Option<Instruction<'static>> {
        decode(self.code.bytecode, bci).ok()
    }

    fn member(&self, instruction: &Instruction) -> Option<MemberRef<'static>> {
        let Operand::Pool(index) = instruction.operand else { return None };
        self.method.class.pool().member_ref(index)
    }

    fn qualified_name(&self, member: &MemberRef) -> Option<String> {
        let class = mutf8::to_string(self.method.class.pool().class_name(member.class)?).replace('/', ".");
        let is_common = matches!(&*class, "java.lang.Object" | "java.lang.String");
        Some(format!("{}.{}", if is_common { abbreviated(class) } else { class }, mutf8::to_string(member.name)))
    }

    fn call(&self, callee: &MemberRef) -> Option<String> {
        let parameters: Vec<_> =
            descriptor::parameters(callee.descriptor).map(descriptor::java_name).map(abbreviated).collect();
        Some(format!("{}({})", self.qualified_name(callee)?, parameters.join(", ")))
    }

    /// What an instruction does with a reference, and how many slots lie above that.
    fn action(&self, instruction: &Instruction) -> Option<(String, usize)> {
        use Opcode::*;
        let (opcode, member) = (instruction.opcode, self.member(instruction));
        let element = |first: Opcode| ELEMENT_TYPES[opcode as usize - first as usize];
        let action = match opcode {
            _ if (Iaload..=Saload).contains(&opcode) => format!("load from {} array", element(Iaload)),
            _ if (Iastore..=Sastore).contains(&opcode) => format!("store to {} array", element(Iastore)),
            Arraylength => "read the array length".into(),
            Athrow => "throw exception".into(),
            Monitorenter => "enter synchronized block".into(),
            Monitorexit => "exit synchronized block".into(),
            Getfield => format!("read field \"{}\"", mutf8::to_string(member?.name)),
            Putfield => format!("assign field \"{}\"", mutf8::to_string(member?.name)),
            Invokevirtual | Invokespecial | Invokeinterface if member?.name != b"<init>" => {
                format!("invoke \"{}\"", self.call(&member?)?)
            }
            _ => return None,
        };
        Some((action, self.effect(instruction)?.0 - 1))
    }

    fn source(&self, bci: u32, depth: usize) -> Option<u32> {
        *self.states.get(&bci)?.sources.iter().nth_back(depth)?
    }

    /// The expression whose value lies `depth` slots down the stack at `bci`.
    fn expression(&self, bci: u32, depth: usize, (steps, nesting): (usize, usize)) -> Option<String> {
        use Opcode::*;
        let source = self.source(bci, depth).filter(|_| steps > 0)?;
        let instruction = self.instruction(source)?;
        let part = |depth| self.expression(source, depth, (steps - 1, nesting));
        Some(match (instruction.opcode, instruction.operand) {
            (Iload | Aload, Operand::Local(local)) => self.local(source, local, self.states[&bci].written),
            (AconstNull, _) => "null".into(),
            (_, Operand::Int(value)) => value.to_string(),
            (Iaload | Aaload, _) => {
                let index = nesting.checked_sub(1).and_then(|nesting| self.expression(source, 0, (steps, nesting)));
                format!("{}[{}]", part(1).unwrap_or("<array>".into()), index.unwrap_or("...".into()))
            }
            (Getstatic, _) => self.qualified_name(&self.member(&instruction)?)?,
            (Getfield, _) => {
                let holder = part(0).map(|holder| holder + ".").unwrap_or_default();
                format!("{holder}{}", mutf8::to_string(self.member(&instruction)?.name))
            }
            (Invokevirtual | Invokespecial | Invokestatic | Invokeinterface, _) => {
                self.call(&self.member(&instruction)?)?
            }
            _ => return None,
        })
    }

    fn local(&self, bci: u32, local: u16, written: u64) -> String {
        let pool = self.method.class.pool();
        let mut variables = self.code.attributes.local_variables(pool).filter(|variable| variable.slot == local);
        let declared =
            variables.find(|it| (it.start.into()..=u32::from(it.start) + u32::from(it.length)).contains(&bci));
        if let Some(name) = declared.and_then(|variable| pool.utf8(variable.name)) {
            return mutf8::to_string(name).into();
        }
        let arguments = self.method.argument_types().enumerate();
        let argument =
            arguments.flat_map(|(index, it)| std::iter::repeat_n(index, it.slots().into())).nth(local.into());
        match argument.filter(|_| written.checked_shr(local.into()).is_some_and(|bits| bits & 1 == 0)) {
            Some(0) if !self.method.is_static() => "this".into(),
            Some(index) => format!("<parameter{}>", index + usize::from(self.method.is_static())),
            None => format!("<local{local}>"),
        }
    }

    /// Sweeps over the code until a path has reached `goal`.
    fn follow_to(&mut self, goal: u32) -> Option<()> {
        let caught = |bci: u16| (bci.into(), State { sources: vec![Some(bci.into())], written: 0 });
        self.states = self.code.handlers().map(|entry| caught(entry.handler)).chain([(0, State::default())]).collect();
        let (mut waiting, mut budget, mut from) =
            (self.states.keys().copied().collect::<BTreeSet<u32>>(), MOST_SLOTS, 0);
        while let Some(&bci) = waiting.range(from..).next().or(waiting.first()).filter(|&&bci| bci != goal) {
            waiting.remove(&bci);
            from = bci + 1;
            let (instruction, mut state) = (self.instruction(bci)?, self.states[&bci].clone());
            self.step(bci, &instruction, &mut state)?;
            for next in instruction.targets().chain(instruction.falls_through().then_some(instruction.next)) {
                budget = budget.checked_sub(1 + state.sources.len())?;
                match self.states.entry(next) {
                    Entry::Vacant(unknown) => _ = (unknown.insert(state.clone()), waiting.insert(next)),
                    Entry::Occupied(known) => known.into_mut().merge(&state),
                }
            }
        }
        Some(())
    }

    fn step(&self, bci: u32, instruction: &Instruction, state: &mut State) -> Option<()> {
        use Opcode::*;
        let (opcode, height) = (instruction.opcode, state.sources.len());
        match opcode {
            Checkcast => {}
            Swap => state.sources.get_mut(height.checked_sub(2)?..)?.reverse(),
            Dup | DupX1 | DupX2 | Dup2 | Dup2X1 | Dup2X2 => {
                let variant = opcode as usize - Dup as usize;
                let (slots, under) = (variant / 3 + 1, variant % 3);
                let bottom = height.checked_sub(slots + under)?;
                state.sources.extend_from_within(bottom + under..);
                state.sources[bottom..].rotate_right(slots);
            }
            _ => {
                let (popped, pushed) = self.effect(instruction)?;
                state.sources.truncate(height.checked_sub(popped)?);
                state.sources.extend(std::iter::repeat_n(Some(bci), pushed));
                if let (Istore | Lstore | Fstore | Dstore | Astore, Operand::Local(local)) =
                    (opcode, instruction.operand)
                {
                    state.written |= ((1u64 << popped) - 1).checked_shl(local.into()).unwrap_or(0);
                }
            }
        }
        Some(())
    }

    /// The slots that an instruction pops and pushes.
    fn effect(&self, instruction: &Instruction) -> Option<(usize, usize)> {
        use Opcode::*;
        let slots = |field: &[u8]| usize::from(BasicType::of_descriptor(field).slots());
        let (opcode, index) = match instruction.operand {
            Operand::Dimensions { count, .. } => return Some((count.into(), 1)),
            Operand::Pool(index) if (Getstatic..=Invokedynamic).contains(&instruction.opcode) => {
                (instruction.opcode, index)
            }
            _ => return Some(stack_effect(instruction)),
        };
        let descriptor = self.descriptor_at(index)?;
        let receiver = usize::from(!matches!(opcode, Getstatic | Putstatic | Invokestatic | Invokedynamic));
        Some(match opcode {
            Getstatic | Getfield => (receiver, slots(descriptor)),
            Putstatic | Putfield => (receiver + slots(descriptor), 0),
            _ => (receiver + descriptor::parameter_slots(descriptor), slots(descriptor::return_type(descriptor))),
        })
    }

    fn descriptor_at(&self, index: CpIndex) -> Option<&'static [u8]> {
        let pool = self.method.class.pool();
        match pool.get(index)? {
            Constant::InvokeDynamic { name_and_type, .. } => Some(pool.name_and_type(name_and_type)?.1),
            _ => Some(pool.member_ref(index)?.descriptor),
        }
    }
}

impl State {
    fn merge(&mut self, other: &Self) {
        let slots = self.sources.iter_mut().zip(&other.sources);
        slots.filter(|(own, other)| own != other).for_each(|(own, _)| *own = None);
        self.written |= other.written;
    }
}
