//! What each register is for.

use regalloc2::{PReg, PRegSet, RegClass};

use super::assembler::{Gpr, Xmm};

pub const THREAD: Gpr = Gpr::R15;
/// These two hold nothing from one LIR instruction to the next.
pub const SCRATCH: Gpr = Gpr::R11;
pub const FLOAT_SCRATCH: Xmm = Xmm::Xmm15;

pub const ARGUMENTS: [Gpr; 6] = [Gpr::Rdi, Gpr::Rsi, Gpr::Rdx, Gpr::Rcx, Gpr::R8, Gpr::R9];
pub const METHOD: Gpr = Gpr::Rax;
pub const RESULT: Gpr = Gpr::Rax;
/// Where a call's floating result is put, once it has come back as bits.
pub const FLOAT_RESULT: Xmm = Xmm::Xmm0;

/// The allocatable general registers that a C function may change, and those that it preserves.
pub const CHANGED_BY_C: PRegSet =
    set_of(&[Gpr::Rax, Gpr::Rcx, Gpr::Rdx, Gpr::Rsi, Gpr::Rdi, Gpr::R8, Gpr::R9, Gpr::R10]);
pub const PRESERVED_BY_C: PRegSet = set_of(&[Gpr::Rbx, Gpr::R12, Gpr::R13, Gpr::R14]);

/// The allocatable floating registers.
pub const FLOATING: PRegSet = {
    let (mut set, mut number) = (PRegSet::empty(), 0);
    while number < FLOAT_SCRATCH as usize {
        set.add(floating(Xmm::from_number(number)));
        number += 1;
    }
    set
};

pub const fn general(register: Gpr) -> PReg {
    PReg::new(register as usize, RegClass::Int)
}

pub const fn floating(register: Xmm) -> PReg {
    PReg::new(register as usize, RegClass::Float)
}

pub const fn set_of(registers: &[Gpr]) -> PRegSet {
    match registers {
        [] => PRegSet::empty(),
        [first, rest @ ..] => set_of(rest).with(general(*first)),
    }
}
