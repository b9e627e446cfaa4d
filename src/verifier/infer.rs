//! Verification by type inference (JVMS 4.10.2), for classes from before stack maps.
//!
//! A frame is kept for each instruction at which paths meet, and for each `jsr` and `ret`. The code is swept from start
//! to end until none of them changes. A `ret` takes the locals that its subroutine has used from its own frame, and
//! the others from the frame of each `jsr`.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::Verifier;
use super::class::Class;
use super::code::Mark;
use super::error::{Outcome, require};
use super::frame::{Frame, Subroutine, padded};
use super::types::{Kind, Type};
use crate::classfile::{Opcode, Operand, decode};

/// The uses of one subroutine.
#[derive(Default)]
struct Calls {
    /// The position of each `jsr`, and the one after it.
    sites: Vec<(u32, u32)>,
    ret: Option<u32>,
}

struct Inference {
    /// By position: whether a frame is kept there.
    is_junction: Vec<bool>,
    frames: FxHashMap<u32, Frame>,
    changed: BTreeSet<u32>,
    /// By the subroutine's entry.
    calls: FxHashMap<u32, Calls>,
}

impl Verifier<'_, '_> {
    pub(super) fn infer_types(&mut self) -> Outcome {
        let mut inference = self.find_junctions()?;
        self.flow_to(&mut inference, 0)?;
        let mut from = 0;
        while let Some(&start) = inference.changed.range(from..).next().or(inference.changed.first()) {
            inference.changed.remove(&start);
            self.frame.clone_from(&inference.frames[&start]);
            self.frame.is_changed = true;
            self.class.spend(self.frame.size())?;
            self.follow(&mut inference, start)?;
            from = start + 1;
        }
        Ok(())
    }

    fn find_junctions(&mut self) -> Outcome<Inference> {
        let (mut is_junction, mut calls) = (vec![false; self.method.bytecode.len()], FxHashMap::<_, Calls>::default());
        self.each_instruction(|verifier, instruction| {
            let bci = verifier.method.bci;
            is_junction[bci as usize] |= matches!(instruction.opcode, Opcode::Jsr | Opcode::Ret);
            match (instruction.opcode, instruction.operand) {
                (Opcode::Jsr, Operand::Target(entry)) => {
                    calls.entry(entry).or_default().sites.push((bci, instruction.next))
                }
                (opcode, Operand::Pool(index))
                    if (Opcode::Invokevirtual..=Opcode::Invokeinterface).contains(&opcode) =>
                {
                    let method = verifier.class.reference(index)?;
                    verifier.check_callee(opcode, &method)?;
                }
                _ => {}
            }
            instruction.targets().try_for_each(|target| {
                require!(verifier.method.is_marked(target, Mark::INSTRUCTION), "Illegal target of jump or branch");
                is_junction[target as usize] = true;
                Ok(())
            })
        })?;
        self.method.guards.iter().for_each(|(_, handler)| is_junction[handler.target as usize] = true);
        Ok(Inference { is_junction, frames: FxHashMap::default(), changed: BTreeSet::new(), calls })
    }

    /// Follows the code from a kept frame as far as the next one.
    fn follow(&mut self, inference: &mut Inference, start: u32) -> Outcome {
        self.method.bci = start;
        loop {
            let instruction = decode(self.method.bytecode, self.method.bci)?;
            self.class.spend(8 + self.frame.subroutines.len())?;
            match (instruction.opcode, instruction.operand) {
                (Opcode::Jsr, Operand::Target(entry)) => return self.enter_subroutine(inference, entry),
                (Opcode::Ret, Operand::Local(local)) => return self.leave_subroutine(inference, local),
                _ => self.step_guarded(&instruction, |verifier| verifier.flow_to_handlers(inference))?,
            }
            instruction.targets().try_for_each(|target| self.flow_to(inference, target))?;
            if !instruction.falls_through() {
                return Ok(());
            }
            if inference.is_junction.get(instruction.next as usize) != Some(&false) {
                return self.flow_to(inference, instruction.next);
            }
            self.method.bci = instruction.next;
        }
    }

    /// Merges the current frame into the one that is kept at `target`.
    fn flow_to(&mut self, inference: &mut Inference, target: u32) -> Outcome {
        require!((target as usize) < self.method.bytecode.len(), "Falling off the end of the code");
        let is_changed = match inference.frames.get_mut(&target) {
            Some(known) => self.class.merge_frames(&self.frame, known)?,
            None => {
                self.class.spend_on_storing(self.frame.size())?;
                inference.frames.insert(target, self.frame.clone());
                true
            }
        };
        if is_changed {
            inference.changed.insert(target);
        }
        Ok(())
    }

    fn flow_to_handlers(&mut self, inference: &mut Inference) -> Outcome {
        for guard in self.method.current_guards() {
            let (_, handler) = self.method.guards[guard];
            let stack = std::mem::take(&mut self.frame.stack);
            self.push(handler.caught)?;
            self.flow_to(inference, handler.target)?;
            self.frame.stack = stack;
        }
        Ok(())
    }

    /// No object goes into or out of a subroutine before it is initialised.
    fn forget_uninitialized(&mut self) {
        let slots = self.frame.locals.iter_mut().chain(&mut self.frame.stack);
        slots.filter(|slot| slot.kind == Kind::Uninitialized).for_each(|slot| *slot = Type::TOP);
    }

    fn enter_subroutine(&mut self, inference: &mut Inference, entry: u32) -> Outcome {
        self.forget_uninitialized();
        self.flow_to_handlers(inference)?;
        require!(self.frame.subroutines.iter().all(|active| active.entry != entry), "Recursive call to jsr entry");
        self.frame.subroutines.push(Subroutine { entry, used: Vec::new() });
        self.push(Type::new(Kind::ReturnAddress, entry))?;
        // What the subroutine leaves alone may have changed.
        inference.changed.extend(inference.calls[&entry].ret);
        self.flow_to(inference, entry)
    }

    fn leave_subroutine(&mut self, inference: &mut Inference, local: u16) -> Outcome {
        self.forget_uninitialized();
        self.flow_to_handlers(inference)?;
        let address = self.frame.use_local(local.into());
        require!(address.kind == Kind::ReturnAddress, "Register {local} does not contain return address");
        let depth = self.frame.subroutines.iter().position(|active| active.entry == address.index);
        require!(depth.is_some(), "Illegal return from subroutine");
        let used =
            self.frame.subroutines.drain(depth.unwrap_or_default()..).next().map(|left| left.used).unwrap_or_default();
        let calls = inference.calls.entry(address.index).or_default();
        require!(*calls.ret.get_or_insert(self.method.bci) == self.method.bci, "Multiple returns to single jsr");

        let own = std::mem::take(&mut self.frame.locals);
        self.class.spend(calls.sites.len())?;
        for (site, next) in calls.sites.clone() {
            let Some(caller) = inference.frames.get(&site) else { continue };
            self.frame.locals.clone_from(&caller.locals);
            for (index, _) in used.iter().enumerate().filter(|(_, is_used)| **is_used) {
                *padded(&mut self.frame.locals, index) = own.get(index).copied().unwrap_or(Type::TOP);
            }
            self.flow_to(inference, next)?;
        }
        Ok(())
    }
}

impl Class<'_, '_> {
    /// Makes `known` cover `incoming` too, and says whether that changed it.
    fn merge_frames(&mut self, incoming: &Frame, known: &mut Frame) -> Outcome<bool> {
        self.spend(1 + incoming.size() + known.size())?;
        let heights = (incoming.stack.len(), known.stack.len());
        require!(heights.0 == heights.1, "Inconsistent stack height {} != {}", heights.0, heights.1);
        let mut is_changed = self.merge_slots(&incoming.stack, &mut known.stack)?;
        require!(!(is_changed && known.stack.contains(&Type::TOP)), "Mismatched stack types");
        is_changed |= self.merge_slots(&incoming.locals, &mut known.locals)?;
        is_changed |= incoming.is_unconstructed && !std::mem::replace(&mut known.is_unconstructed, true);
        Ok(merge_subroutines(&incoming.subroutines, &mut known.subroutines) || is_changed)
    }

    /// Slots are merged only if one of them must be, because merging loads classes that an assignment would not.
    fn merge_slots(&mut self, incoming: &[Type], known: &mut Vec<Type>) -> Outcome<bool> {
        let is_shortened = known.len() > incoming.len();
        known.truncate(incoming.len());
        for index in 0..known.len() {
            if !self.is_assignable(incoming[index], known[index])? {
                for (known, &incoming) in known.iter_mut().zip(incoming).skip(index) {
                    *known = self.merge(incoming, *known)?;
                }
                return Ok(true);
            }
        }
        Ok(is_shortened)
    }
}

/// Keeps the subroutines that both paths are inside, with the locals that either has used.
fn merge_subroutines(mut incoming: &[Subroutine], known: &mut Vec<Subroutine>) -> bool {
    let mut is_changed = false;
    known.retain_mut(|subroutine| {
        let Some(position) = incoming.iter().position(|other| other.entry == subroutine.entry) else {
            is_changed = true;
            return false;
        };
        for (index, _) in incoming[position].used.iter().enumerate().filter(|(_, is_used)| **is_used) {
            is_changed |= !std::mem::replace(padded(&mut subroutine.used, index), true);
        }
        incoming = &incoming[position + 1..];
        true
    });
    is_changed
}
