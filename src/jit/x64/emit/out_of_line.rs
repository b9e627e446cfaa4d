//! The rare paths that follow a method's blocks, and the sites of its calls.

use regalloc2::{Allocation, RegClass};
use smallvec::SmallVec;

use super::{Emitter, slot_of};
use crate::jit::ir::{Graph, Kind, Reason, State, StateId, Value};
use crate::jit::sites::{Action, Location, SiteDraft};
use crate::jit::x64::assembler::{Gpr, Label, Width, Xmm};
use crate::jit::x64::frame::FIRST_SAVED_XMM;
use crate::jit::x64::lir::Source;
use crate::jit::x64::stubs::Stub;
use crate::runtime::MethodId;

/// Each is written by the method of its name, with the operands of the instruction that deferred it.
#[derive(Clone, Copy)]
pub enum OutOfLine {
    Slow { action: Action, resume: Option<Label> },
    Select { method: MethodId, returned: Label },
    NoteReceiver { class: Gpr, resume: Label },
    Saturate { from: Kind, to: Kind, dst: Gpr, src: Xmm, resume: Label },
    DivideByMinusOne { width: Width, is_remainder: bool, resume: Label },
    SearchSupertypes { object: Gpr, class: Source, table: Gpr, resume: Label },
    AskIsInstance { object: Gpr, class: Source, resume: Label },
    NextSlot { table: Gpr, probe: Label, missing: Label },
    NestLock { resume: Label },
    WakeContender { object: Gpr, resume: Label },
}

/// What is kept from one site to the next.
pub struct SiteScratch {
    /// Where each value of the current site is.
    locations: Vec<Location>,
    references: Vec<Location>,
    latest_deoptimization: Option<(Label, regalloc2::Inst, Reason)>,
}

impl SiteScratch {
    pub fn new(graph: &Graph) -> Self {
        Self {
            locations: vec![Location::Bits(0); graph.nodes.len()],
            references: Vec::new(),
            latest_deoptimization: None,
        }
    }
}

fn location_of(place: Allocation) -> Location {
    match place.as_reg() {
        Some(register) if register.class() == RegClass::Int => Location::Register(register.hw_enc() as u8),
        Some(register) => Location::Register(FIRST_SAVED_XMM + register.hw_enc() as u8),
        None => Location::Slot(slot_of(place)),
    }
}

impl<'a> Emitter<'a> {
    pub(super) fn defer(&mut self, path: OutOfLine) -> Label {
        let label = self.asm.new_label();
        self.out_of_line.push((label, self.current, path));
        label
    }

    pub(super) fn write_out_of_line(&mut self) {
        if let Some(unwind) = self.unwind {
            self.asm.bind(unwind);
            self.leave();
        }
        // A path may defer further ones.
        while let Some((label, inst, path)) = self.out_of_line.pop() {
            self.select_instruction(inst);
            self.asm.bind(label);
            match path {
                OutOfLine::Slow { action, resume } => {
                    self.call_slow(action);
                    resume.inspect(|&resume| self.asm.jmp(resume));
                }
                OutOfLine::Select { method, returned } => self.call_selected(method, returned),
                OutOfLine::NoteReceiver { class, resume } => self.note_receiver(class, resume),
                OutOfLine::Saturate { from, to, dst, src, resume } => self.saturate(from, to, dst, src, resume),
                OutOfLine::DivideByMinusOne { width, is_remainder, resume } => {
                    self.divide_by_minus_one(width, is_remainder, resume);
                }
                OutOfLine::SearchSupertypes { object, class, table, resume } => {
                    self.search_supertypes(object, class, table, resume);
                    self.asm.jmp(resume);
                }
                OutOfLine::AskIsInstance { object, class, resume } => self.ask_is_instance(object, class, resume),
                OutOfLine::NextSlot { table, probe, missing } => self.next_slot(table, probe, missing),
                OutOfLine::NestLock { resume } => self.nest_lock(resume),
                OutOfLine::WakeContender { object, resume } => self.wake_contender(object, resume),
            }
        }
    }

    /// An instruction's state, and where its site's values are.
    fn site_of(&self, inst: regalloc2::Inst) -> (StateId, &'a [Allocation]) {
        let site = self.lir.instructions[inst.index()].site.expect("the instruction has a site");
        (site.state, &self.allocation.inst_allocs(inst)[site.first.0 as usize..])
    }

    pub(super) fn state(&self) -> &'a State {
        &self.graph[self.site_of(self.current).0]
    }

    /// The way out for the current instruction. Neighbouring guards of one bytecode usually share it.
    pub(super) fn deoptimization(&mut self, reason: Reason) -> Label {
        if let Some((label, inst, earlier_reason)) = self.site_scratch.latest_deoptimization
            && earlier_reason == reason
            && self.site_of(inst) == self.site_of(self.current)
        {
            return label;
        }
        let label = self.defer(OutOfLine::Slow { action: Action::Deoptimize(reason), resume: None });
        self.site_scratch.latest_deoptimization = Some((label, self.current, reason));
        label
    }

    pub(super) fn call_slow(&mut self, action: Action) {
        self.call_stub(Stub::Slow);
        self.record_site(action);
    }

    /// Describes the call that has just been written.
    pub(super) fn record_site(&mut self, action: Action) {
        let (instruction, (state, places)) = (self.instruction(), self.site_of(self.current));
        let goes_on = !matches!(action, Action::Rethrow | Action::Deoptimize(_));
        let arguments = if goes_on && action != Action::Call { self.lir.arguments_of(instruction) } else { &[] };
        let locate_argument = |source| match source {
            Source::Operand(operand) => location_of(self.place(operand)),
            Source::Constant(constant) => constant.into(),
            Source::Memory(_) => unreachable!("no load is folded into an argument"),
        };
        let operands: SmallVec<[Location; 4]> =
            arguments.iter().map(|argument| locate_argument(argument.source)).collect();

        let SiteScratch { locations, references, .. } = &mut self.site_scratch;
        references.clear();
        for (operand, &place) in self.lir.operands_of(instruction).iter().rev().zip(places.iter().rev()) {
            let value = Value(operand.vreg().vreg() as u32);
            locations[value.index()] = location_of(place);
            if (goes_on || !self.graph[state].objects.is_empty()) && self.graph[value].kind == Kind::Object {
                references.push(location_of(place));
            }
        }
        // The register that holds the object to lock may be a second copy, which later code may be given.
        if action == Action::Lock && !references.contains(&operands[0]) {
            references.push(operands[0]);
        }
        let locate = &|value: Value| locations[value.index()];
        let return_offset = self.asm.offset();
        self.sites
            .add(self.graph, &SiteDraft { return_offset, action, state, locate, references, operands: &operands });
    }
}
