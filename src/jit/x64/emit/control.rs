//! Comparisons, branches and switches.

use regalloc2::{Block as BlockIndex, InstOrEdit};

use super::Emitter;
use crate::jit::ir::{BlockId, Constant, Exit};
use crate::jit::x64::assembler::Width::{W8, W32, W64};
use crate::jit::x64::assembler::{AluOp, Cond, Gpr, Label, Mem, RegMem, Scale};
use crate::jit::x64::lir::{Comparison, Condition, Inst, Source, precision_of, width_of};
use crate::jit::x64::registers::SCRATCH;

/// With more cases than this, a switch uses a table or halves them.
const MOST_SERIAL_CASES: usize = 3;
const TABLE_ENTRIES_PER_CASE: i64 = 6;

struct Switch<'a> {
    key: Gpr,
    table: Gpr,
    /// The first is the default.
    targets: &'a [Label],
}

impl Emitter<'_> {
    /// Gives each block its label, and lists those that need code.
    pub(super) fn label_blocks(&mut self) -> Vec<BlockIndex> {
        let lir = self.lir;
        self.labels = lir.blocks.iter().map(|_| self.asm.new_label()).collect();
        let mut is_skipped = vec![false; lir.blocks.len()];
        // Backwards, a block's target has its final label already, unless that is a loop's header, which is never skipped.
        for index in (1..lir.blocks.len()).rev() {
            let mut steps = self.allocation.block_insts_and_edits(lir, BlockIndex::new(index));
            let only_jumps = matches!(steps.next(), Some(InstOrEdit::Inst(first))
                if matches!(lir.instructions[first.index()].inst, Inst::Jump));
            let is_jumped_back_to = lir.predecessors[index].iter().any(|from| from.index() >= index);
            if only_jumps && !is_jumped_back_to {
                self.labels[index] = self.labels[lir.successors[index][0].index()];
                is_skipped[index] = true;
            }
        }
        lir.layout.iter().copied().filter(|block| !is_skipped[block.index()]).collect()
    }

    /// Ends a block.
    pub(super) fn jump(&mut self, target: Label) {
        if self.next != Some(target) {
            self.asm.jmp(target);
        }
    }

    pub(super) fn branch(&mut self, condition: Condition, successors: &[BlockIndex]) {
        let [then, otherwise] = [0, 1].map(|index| self.labels[successors[index].index()]);
        // Where neither follows, the likelier way gets by with one jump.
        let is_otherwise_likelier =
            self.lir.blocks[successors[0].index()].is_cold || self.asm.label_offset(otherwise).is_some();
        if self.next == Some(then) || self.next != Some(otherwise) && is_otherwise_likelier {
            self.jump_if(condition, false, otherwise);
            self.jump(then);
        } else {
            self.jump_if(condition, true, then);
            self.jump(otherwise);
        }
    }

    pub(super) fn catch(&mut self, successors: &[BlockIndex]) {
        self.asm.jcc(Cond::CARRY, self.labels[successors[1].index()]);
        self.jump(self.labels[successors[0].index()]);
    }

    /// Jumps if the condition comes out as `outcome`.
    pub(super) fn jump_if(&mut self, condition: Condition, outcome: bool, target: Label) {
        let for_outcome = |cond: Cond| if outcome { cond } else { cond.negated() };
        match condition {
            Condition::Flags(comparison) => {
                self.compare(comparison);
                self.asm.jcc(for_outcome(comparison.cond), target);
            }
            Condition::OrderedEquality(comparison) => {
                let (cond, past) = (for_outcome(comparison.cond), self.asm.new_label());
                self.compare(comparison);
                self.asm.jcc(Cond::Parity, if cond == Cond::Equal { past } else { target });
                self.asm.jcc(cond, target);
                self.asm.bind(past);
            }
            Condition::Instance { object, class, table, if_null } => {
                let (object, past) = (self.gpr(object), self.asm.new_label());
                let if_answer = |answer: bool| if answer == outcome { target } else { past };
                if let Some(answer) = if_null {
                    self.asm.test(W32, object, object);
                    self.asm.jcc(Cond::Equal, if_answer(answer));
                }
                self.check_instance(object, class, table.map(|table| self.gpr(table)), if_answer(true));
                self.asm.jcc(for_outcome(Cond::Equal), target);
                self.asm.bind(past);
            }
        }
    }

    pub(super) fn compare(&mut self, Comparison { kind, left, right, .. }: Comparison) {
        if let (true, Source::Operand(left)) = (kind.is_floating(), left) {
            let right = self.floating_source(right);
            return self.asm.ucomis(precision_of(kind), self.xmm(left), right);
        }
        let width = width_of(kind);
        match (self.general_source(left), right) {
            (RegMem::Reg(left), Source::Constant(Constant::Bits(0))) => self.asm.test(width, left, left),
            (RegMem::Reg(left), _) => self.alu(AluOp::Cmp, width, left, right),
            (left, Source::Constant(Constant::Bits(bits))) => self.asm.alu_imm(AluOp::Cmp, width, left, bits as i32),
            _ => unreachable!("memory is compared only with a number"),
        }
    }

    pub(super) fn set_if(&mut self, cond: Cond, dst: Gpr) {
        self.asm.setcc(cond, dst);
        self.asm.movzx(dst, W8, dst);
    }

    pub(super) fn test(&mut self, dst: Gpr, condition: Condition) {
        if let Condition::Flags(comparison) = condition {
            self.compare(comparison);
            return self.set_if(comparison.cond, dst);
        }
        let (fails, done) = (self.asm.new_label(), self.asm.new_label());
        self.jump_if(condition, false, fails);
        self.constant(dst, Constant::Bits(1));
        self.asm.jmp(done);
        self.asm.bind(fails);
        self.constant(dst, Constant::Bits(0));
        self.asm.bind(done);
    }

    pub(super) fn order(&mut self, dst: Gpr, comparison: Comparison) {
        self.compare(comparison);
        self.asm.setcc(comparison.cond, dst);
        self.asm.setcc(comparison.cond.swapped(), SCRATCH);
        self.asm.alu(AluOp::Sub, W8, dst, SCRATCH);
        self.asm.movsx(W32, dst, W8, dst);
    }

    pub(super) fn switch(&mut self, key: Gpr, table: Gpr, origin: BlockId, successors: &[BlockIndex]) {
        let Exit::Switch { cases, .. } = &self.graph[origin].exit else { unreachable!("the block ends in a switch") };
        let targets: Vec<Label> = successors.iter().map(|block| self.labels[block.index()]).collect();
        self.search(&Switch { key, table, targets: &targets }, cases);
    }

    fn search(&mut self, switch: &Switch, cases: &[(i32, usize)]) {
        if cases.len() <= MOST_SERIAL_CASES {
            for &(key, target) in cases {
                self.asm.alu_imm(AluOp::Cmp, W32, switch.key, key);
                self.asm.jcc(Cond::Equal, switch.targets[target]);
            }
            return self.asm.jmp(switch.targets[0]);
        }
        let span = i64::from(cases[cases.len() - 1].0) - i64::from(cases[0].0) + 1;
        if span <= cases.len() as i64 * TABLE_ENTRIES_PER_CASE {
            return self.jump_by_table(switch, cases, span as i32);
        }
        let ((lower, upper), to_upper) = (cases.split_at(cases.len() / 2), self.asm.new_label());
        self.asm.alu_imm(AluOp::Cmp, W32, switch.key, upper[0].0);
        self.asm.jcc(Cond::GreaterEqual, to_upper);
        self.search(switch, lower);
        self.asm.bind(to_upper);
        self.search(switch, upper);
    }

    fn jump_by_table(&mut self, switch: &Switch, cases: &[(i32, usize)], span: i32) {
        let (lowest, table) = (cases[0].0, self.asm.new_label());
        let mut entries = vec![switch.targets[0]; span as usize];
        cases.iter().for_each(|&(key, target)| entries[(key - lowest) as usize] = switch.targets[target]);
        self.jump_tables.push((table, entries));

        self.asm.lea(W32, SCRATCH, Mem::base(switch.key, lowest.wrapping_neg()));
        self.asm.alu_imm(AluOp::Cmp, W32, SCRATCH, span);
        self.asm.jcc(Cond::AboveEqual, switch.targets[0]);
        self.asm.lea(W64, switch.table, Mem::label(table));
        self.asm.movsx(W64, SCRATCH, W32, Mem::indexed(switch.table, SCRATCH, Scale::X4, 0));
        self.asm.alu(AluOp::Add, W64, SCRATCH, switch.table);
        self.asm.jmp_indirect(SCRATCH);
    }
}
