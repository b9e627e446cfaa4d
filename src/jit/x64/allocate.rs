//! Presents the LIR to regalloc2.

use std::cell::RefCell;

use regalloc2::{Block, Ctx, InstRange, MachineEnv, Operand, Output, PRegSet, RegClass, RegallocOptions, VReg};

use super::assembler::Gpr;
use super::lir::{Inst, Lir, takes_rax};
use super::registers::{
    CHANGED_BY_C, FLOAT_RESULT, FLOAT_SCRATCH, FLOATING, PRESERVED_BY_C, RESULT, SCRATCH, floating, general, set_of,
};
use crate::jit::ir::Kind;

thread_local! {
    /// The allocator's working memory, kept from one method to the next.
    static CONTEXT: RefCell<Ctx> = RefCell::default();
}

pub fn with_allocation<R>(lir: &Lir, consume: impl FnOnce(&Output) -> R) -> Option<R> {
    let machine = MachineEnv {
        preferred_regs_by_class: [CHANGED_BY_C, FLOATING, PRegSet::empty()],
        non_preferred_regs_by_class: [PRESERVED_BY_C, PRegSet::empty(), PRegSet::empty()],
        scratch_by_class: [Some(general(SCRATCH)), Some(floating(FLOAT_SCRATCH)), None],
        fixed_stack_slots: Vec::new(),
    };
    let options = RegallocOptions { validate_ssa: cfg!(debug_assertions), ..RegallocOptions::default() };
    let allocate = |context: &mut Ctx| match regalloc2::run_with_ctx(lir, &machine, &options, context) {
        Ok(allocation) => Some(consume(allocation)),
        Err(error) => {
            log::warn!("registers cannot be allocated: {error}");
            *context = Ctx::default();
            None
        }
    };
    // A thread of C code's may still run Java code while its thread-locals are being destroyed.
    CONTEXT.try_with(|context| allocate(&mut context.borrow_mut())).ok()?
}

/// The register that an instruction defines must not be among its clobbers.
fn without_result(mut registers: PRegSet, result: Kind) -> PRegSet {
    match result {
        Kind::Void => {}
        Kind::Float | Kind::Double => registers.remove(floating(FLOAT_RESULT)),
        Kind::Int | Kind::Long | Kind::Object => registers.remove(general(RESULT)),
    }
    registers
}

impl regalloc2::Function for Lir {
    fn num_insts(&self) -> usize {
        self.instructions.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn num_vregs(&self) -> usize {
        self.register_count
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        self.blocks[block.index()].instructions
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.successors[block.index()]
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.predecessors[block.index()]
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.parameters[block.index()]
    }

    fn is_block_cold(&self, block: Block) -> bool {
        self.blocks[block.index()].is_cold
    }

    fn is_ret(&self, index: regalloc2::Inst) -> bool {
        matches!(self.instructions[index.index()].inst, Inst::Return | Inst::Unwind | Inst::Deoptimize(_))
    }

    fn is_branch(&self, index: regalloc2::Inst) -> bool {
        use Inst::*;
        let inst = &self.instructions[index.index()].inst;
        matches!(inst, Jump | Branch(_) | Switch { .. } | Catch)
            || matches!(inst, Poll | EnsureInitialized(_) | New { .. } | NewArray { .. } | NewSlowly | Lock { .. })
    }

    fn branch_blockparams(&self, block: Block, _: regalloc2::Inst, _: usize) -> &[VReg] {
        &self.passed[block.index()]
    }

    fn inst_operands(&self, index: regalloc2::Inst) -> &[Operand] {
        self.operands_of(&self.instructions[index.index()])
    }

    fn inst_clobbers(&self, index: regalloc2::Inst) -> PRegSet {
        const RAX: PRegSet = set_of(&[Gpr::Rax]);
        const RDX: PRegSet = set_of(&[Gpr::Rdx]);
        match self.instructions[index.index()].inst {
            Inst::Call { result, .. } => without_result(CHANGED_BY_C | PRESERVED_BY_C | FLOATING, result),
            Inst::Leaf { result, .. } => without_result(CHANGED_BY_C | FLOATING, result),
            Inst::Vector(_) => FLOATING,
            Inst::Divide { is_remainder: false, .. } => RDX,
            Inst::Divide { .. } | Inst::MultiplyHigh { .. } => RAX,
            Inst::DivideByConstant { width, divisor, .. } if takes_rax(width, divisor) => RAX,
            _ => PRegSet::empty(),
        }
    }

    fn spillslot_size(&self, _: RegClass) -> usize {
        1
    }
}
