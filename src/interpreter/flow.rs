//! Data flow over a body's registers: which are live, and which hold a given kind of value.

use smallvec::SmallVec;

use super::instruction::{Instruction, Op};
use super::{Body, Kind, Pc, Register};
use crate::runtime::arena::Span;

/// A set of registers for each instruction, as things stand before it runs.
pub struct RegisterSets {
    bits: Vec<u32>,
    stride: usize,
}

fn members(set: &[u32]) -> impl Iterator<Item = Register> {
    set.iter().enumerate().flat_map(|(index, &word)| {
        let remaining = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
        remaining
            .take_while(|&rest| rest != 0)
            .map(move |rest| Register((index as u32 * 32 + rest.trailing_zeros()) as u16))
    })
}

fn has(set: &[u32], register: Register) -> bool {
    set[register.index() / 32] >> (register.index() % 32) & 1 != 0
}

fn assign(set: &mut [u32], register: Register, is_member: bool) {
    let (word, bit) = (&mut set[register.index() / 32], register.index() % 32);
    *word = *word & !(1 << bit) | u32::from(is_member) << bit;
}

impl RegisterSets {
    fn filled(body: &Body, fill: u32) -> Self {
        let stride = (body.register_count as usize).div_ceil(32);
        Self { bits: vec![fill; body.size() * stride], stride }
    }

    fn row(&self, pc: Pc) -> &[u32] {
        &self.bits[pc.index() * self.stride..][..self.stride]
    }

    /// Combines `set` into the row for `pc`, and says whether that changed it.
    fn merge(&mut self, pc: Pc, set: &[u32], combine: impl Fn(u32, u32) -> u32) -> bool {
        let row = &mut self.bits[pc.index() * self.stride..][..self.stride];
        let mut changed = false;
        for (word, &other) in row.iter_mut().zip(set) {
            changed |= std::mem::replace(word, combine(*word, other)) != *word;
        }
        changed
    }

    pub fn contains(&self, pc: Pc, register: Register) -> bool {
        has(self.row(pc), register)
    }

    pub fn at(&self, pc: Pc) -> impl Iterator<Item = Register> {
        members(self.row(pc))
    }
}

/// The targets of backward jumps, in order.
fn loop_heads(instructions: impl Iterator<Item = Instruction>) -> Vec<Pc> {
    let mut heads = Vec::new();
    instructions.for_each(|at| heads.extend(at.targets().filter(|&target| target <= at.pc)));
    heads.sort_unstable();
    heads
}

/// Gives the handlers that an instruction may lead to: if it throws, or if `Thread.stop` strikes at a loop's head.
fn handler_finder(body: &Body) -> impl Fn(&Instruction) -> SmallVec<[Pc; 4]> {
    let heads = if body.handlers.is_empty() { Vec::new() } else { loop_heads(body.instructions()) };
    move |at| match at.op().may_throw() || heads.binary_search(&at.pc).is_ok() {
        true => body.handlers_at(at.pc).map(|handler| handler.target).collect(),
        false => SmallVec::new(),
    }
}

impl Body {
    /// Whether a frame that stands at `pc` has all that its handlers need.
    pub fn may_throw_at(&self, pc: Pc) -> bool {
        self.instruction(pc).op().may_throw() || loop_heads(self.instructions()).contains(&pc)
    }

    /// The registers whose monitors the frame would leave if it threw at `pc`, innermost first.
    pub fn locks_at(&self, pc: Pc) -> impl Iterator<Item = Register> {
        self.handlers_at(pc).filter(|handler| handler.catch_type.is_none()).filter_map(|handler| {
            let mut code = std::iter::successors(Some(self.instruction(handler.target)), |at| {
                (at.op() == Op::Move).then(|| self.instruction(at.next()))
            });
            code.find(|at| at.op() == Op::MonitorExit).map(|exit| exit.a())
        })
    }
}

/// The registers whose values may yet be read.
pub fn live(body: &Body) -> RegisterSets {
    let instructions: Vec<Instruction> = body.instructions().collect();
    let handler_targets = handler_finder(body);
    let is_backward = |at: &Instruction| at.targets().chain(handler_targets(at)).any(|target| target <= at.pc);
    let has_cycle = instructions.iter().any(is_backward);
    let mut sets = RegisterSets::filled(body, 0);
    let (mut set, mut caught) = (vec![0; sets.stride], vec![0; sets.stride]);
    let add = |set: &mut [u32], other: &[u32]| set.iter_mut().zip(other).for_each(|(word, other)| *word |= other);
    loop {
        let mut changed = false;
        for instruction in instructions.iter().rev() {
            set.fill(0);
            instruction.successors().for_each(|next| add(&mut set, sets.row(next)));
            instruction.written().into_iter().for_each(|register| assign(&mut set, register, false));
            instruction.read().for_each(|register| assign(&mut set, register, true));
            for target in handler_targets(instruction) {
                caught.copy_from_slice(sets.row(target));
                assign(&mut caught, body.first_temporary, false);
                add(&mut set, &caught);
            }
            changed |= sets.merge(instruction.pc, &set, |old, new| old | new);
        }
        if !changed || !has_cycle {
            return sets;
        }
    }
}

/// The registers that hold a value of `kind` on every path.
pub fn holding(body: &Body, kind: Kind) -> RegisterSets {
    let instructions: Vec<Instruction> = body.instructions().collect();
    let handler_targets = handler_finder(body);
    let mut sets = RegisterSets::filled(body, u32::MAX);
    let mut set = vec![0; sets.stride];
    for (index, &argument) in body.argument_types.iter().enumerate() {
        assign(&mut set, Register(index as u16), Kind::from(argument) == kind);
    }
    sets.merge(Pc::ENTRY, &set, |_, arguments| arguments);
    let mut must_repeat = true;
    while std::mem::take(&mut must_repeat) {
        for instruction in &instructions {
            let mut flow = |sets: &mut RegisterSets, target: Pc, written: Option<(Register, Kind)>| {
                set.copy_from_slice(sets.row(instruction.pc));
                written.into_iter().for_each(|(register, written)| assign(&mut set, register, written == kind));
                must_repeat |= sets.merge(target, &set, |old, new| old & new) && target <= instruction.pc;
            };
            let result = instruction.written().map(|register| (register, body.origin(instruction.pc).result));
            instruction.successors().for_each(|next| flow(&mut sets, next, result));
            let caught = Some((body.first_temporary, Kind::Object));
            handler_targets(instruction).into_iter().for_each(|target| flow(&mut sets, target, caught));
        }
    }
    sets
}

/// The registers that the collector must visit, for each instruction.
///
/// A local variable keeps its object until it is overwritten, as programs expect; a temporary only while it is live.
#[repr(C)]
pub struct ReferenceMap(Span<u32>);

impl Body {
    pub(super) fn references_at(&self, pc: Pc) -> impl Iterator<Item = Register> {
        members(self.reference_set(pc))
    }

    pub(super) fn is_reference_at(&self, pc: Pc, register: Register) -> bool {
        has(self.reference_set(pc), register)
    }

    fn reference_set(&self, pc: Pc) -> &'static [u32] {
        let map = self.references.get().unwrap_or_else(|| {
            let (mut references, live) = (holding(self, Kind::Object), live(self));
            let mut locals = vec![0; live.stride];
            (0..self.first_temporary.0).for_each(|local| assign(&mut locals, Register(local), true));
            for (index, word) in references.bits.iter_mut().enumerate() {
                *word &= live.bits[index] | locals[index % live.stride];
            }
            let arena = &self.method.class.owner.get().arena;
            self.references.set_once(arena.allocate(ReferenceMap(arena.copy(&references.bits))))
        });
        let stride = (self.register_count as usize).div_ceil(32);
        &map.0.get()[pc.index() * stride..][..stride]
    }
}
