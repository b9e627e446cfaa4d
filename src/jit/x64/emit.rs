//! Writes out allocated instructions: the blocks, then the paths that are rarely taken, then tables and constants.

mod arithmetic;
mod calls;
mod control;
mod division;
mod memory;
mod objects;
mod out_of_line;
mod type_checks;
pub mod vector;

use regalloc2::{Allocation, Block as BlockIndex, Edit, InstOrEdit, Output, RegClass};

use self::out_of_line::{OutOfLine, SiteScratch};
use super::assembler::{
    AluOp, Assembler, Gpr, GprMem, Imm, Label, Mem, PackedOp, Precision, RegMem, Width, Xmm, XmmMem,
};
use super::frame::FIRST_SPILL_SLOT;
use super::lir::{Inst, Instruction, Lir, OperandId, Source, precision_of};
use super::registers::THREAD;
use super::stubs::Stub;
use crate::jit::code::{MachineCode, Relocation, Target};
use crate::jit::ir::{Constant, Graph, Kind};
use crate::jit::sites::{Action, SiteTable};

const WORD: u32 = 8;
const STACK_ALIGNMENT: u32 = 16;
const LOOP_ALIGNMENT: u32 = 32;
/// A pool entry can be the operand of a packed instruction.
const POOL_ENTRY_BYTES: u32 = 16;
/// The field of an immediate or displacement that is wholly a relocation's value.
const RELOCATED: Imm = Imm::relocatable(0);

struct Emitter<'a> {
    graph: &'a Graph,
    lir: &'a Lir,
    allocation: &'a Output,
    asm: Assembler,
    start: Label,
    relocations: Vec<Relocation>,
    sites: SiteTable,
    site_scratch: SiteScratch,

    /// The instruction that is being written, and where its operands are.
    current: regalloc2::Inst,
    places: &'a [Allocation],
    /// The label of each block, which for one that would only jump is that of the block where it leads.
    labels: Vec<Label>,
    /// The label of the block that is written next.
    next: Option<Label>,

    out_of_line: Vec<(Label, regalloc2::Inst, OutOfLine)>,
    /// Returns with the carry flag as it is.
    unwind: Option<Label>,
    jump_tables: Vec<(Label, Vec<Label>)>,
    pool: rustc_hash::FxHashMap<u64, Label>,
}

pub fn emit(graph: &Graph, lir: &Lir, allocation: &Output) -> MachineCode {
    let mut asm = Assembler::new();
    let mut emitter = Emitter {
        graph,
        lir,
        allocation,
        start: asm.new_label(),
        asm,
        relocations: Vec::new(),
        sites: SiteTable::default(),
        site_scratch: SiteScratch::new(graph),
        current: regalloc2::Inst::new(0),
        places: &[],
        labels: Vec::new(),
        next: None,
        out_of_line: Vec::new(),
        unwind: None,
        jump_tables: Vec::new(),
        pool: Default::default(),
    };
    emitter.prologue();
    let blocks = emitter.label_blocks();
    for (position, &block) in blocks.iter().enumerate() {
        emitter.next = blocks.get(position + 1).map(|next| emitter.labels[next.index()]);
        emitter.block(block);
    }
    emitter.write_out_of_line();
    emitter.finish()
}

/// How many words below the frame pointer a place on the stack is.
fn slot_of(place: Allocation) -> u32 {
    FIRST_SPILL_SLOT + place.index() as u32
}

fn spill_slot(place: Allocation) -> Mem {
    Mem::base(Gpr::Rbp, -((slot_of(place) * WORD) as i32))
}

fn in_thread(offset: usize) -> Mem {
    Mem::base(THREAD, offset as i32)
}

/// What stands for a constant that is not a number.
fn target_of(constant: Constant) -> Target {
    match constant {
        Constant::Object(root) => Target::Object(root),
        Constant::Class(class) => Target::Class(class),
        Constant::Method(method) => Target::Method(method),
        Constant::Bits(_) => unreachable!("a number needs no relocation"),
    }
}

impl<'a> Emitter<'a> {
    fn prologue(&mut self) {
        let words = FIRST_SPILL_SLOT - 1 + self.allocation.num_spillslots as u32;
        self.asm.bind(self.start);
        self.asm.push(Gpr::Rbp);
        self.asm.mov(Width::W64, Gpr::Rbp, Gpr::Rsp);
        self.asm.alu_imm(AluOp::Sub, Width::W64, Gpr::Rsp, (words * WORD).next_multiple_of(STACK_ALIGNMENT) as i32);
    }

    fn block(&mut self, index: BlockIndex) {
        let (lir, allocation) = (self.lir, self.allocation);
        let block = &lir.blocks[index.index()];
        if block.is_aligned {
            self.asm.align(LOOP_ALIGNMENT);
        }
        self.asm.bind(self.labels[index.index()]);
        for step in allocation.block_insts_and_edits(lir, index) {
            match step {
                InstOrEdit::Edit(&Edit::Move { from, to }) => self.transfer(to, from),
                InstOrEdit::Inst(inst) => {
                    self.select_instruction(inst);
                    self.write_instruction(&lir.successors[index.index()]);
                }
            }
        }
    }

    fn finish(mut self) -> MachineCode {
        for (table, targets) in self.jump_tables {
            self.asm.jump_table(table, targets);
        }
        for (bits, label) in self.pool {
            self.asm.align(POOL_ENTRY_BYTES);
            self.asm.bind(label);
            self.asm.bytes(&u128::from(bits).to_le_bytes());
        }
        MachineCode { bytes: self.asm.finish(), relocations: self.relocations, sites: self.sites }
    }

    fn select_instruction(&mut self, inst: regalloc2::Inst) {
        (self.current, self.places) = (inst, self.allocation.inst_allocs(inst));
    }

    fn instruction(&self) -> &'a Instruction {
        &self.lir.instructions[self.current.index()]
    }

    fn write_instruction(&mut self, successors: &[BlockIndex]) {
        match self.instruction().inst {
            Inst::Entry => self.entry(),
            Inst::Keep => {}
            Inst::Constant { dst, constant, kind } => match constant {
                Constant::Bits(bits) if kind.is_floating() => self.floating_constant(self.xmm(dst), kind, bits),
                _ => self.constant(self.gpr(dst), constant),
            },

            Inst::Add { width, dst, left, right } => self.add(width, self.gpr(dst), self.gpr(left), right),
            Inst::Alu { op, width, dst, right } => self.alu(op, width, self.gpr(dst), right),
            Inst::Multiply { width, dst, right } => {
                let right = self.general_source(right);
                self.asm.imul(width, self.gpr(dst), right);
            }
            Inst::MultiplyByConstant { width, dst, left, factor } => {
                self.multiply_by(width, self.gpr(dst), self.gpr(left), factor);
            }
            Inst::MultiplyHigh { right } => self.multiply_high(self.general(right)),
            Inst::Divide { width, divisor, is_remainder } => self.divide(width, self.general(divisor), is_remainder),
            Inst::DivideByConstant { width, dst, dividend, divisor, is_remainder: false } => {
                self.quotient(width, self.gpr(dst), self.gpr(dividend), divisor);
            }
            Inst::DivideByConstant { width, dst, dividend, divisor, is_remainder: true } => {
                self.remainder(width, self.gpr(dst), self.gpr(dividend), divisor);
            }
            Inst::Shift { op, width, dst, count: Some(count) } => self.asm.shift_imm(op, width, self.gpr(dst), count),
            Inst::Shift { op, width, dst, count: None } => self.asm.shift_cl(op, width, self.gpr(dst)),
            Inst::ShiftByRegister { op, width, dst, left, count } => {
                self.asm.shift_by(op, width, self.gpr(dst), self.gpr(left), self.gpr(count));
            }
            Inst::Float { op, precision, dst, right } => {
                let right = self.floating_source(right);
                self.asm.float(op, precision, self.xmm(dst), right);
            }
            Inst::Unary { op, from, to, dst, src } => self.unary(op, from, to, dst, src),
            Inst::Order { dst, comparison } => self.order(self.gpr(dst), comparison),
            Inst::Test { dst, condition } => self.test(self.gpr(dst), condition),
            Inst::Select { dst, comparison, then } => {
                self.compare(comparison);
                self.asm.cmov(comparison.cond, Width::W64, self.gpr(dst), self.general(then));
            }

            Inst::ClassOf { dst, object } => self.class_of(self.gpr(dst), self.gpr(object)),
            Inst::Load { dst, address, basic_type } => self.load(dst, address, basic_type),
            Inst::Store { address, value, basic_type, marks_card } => {
                self.store(address, value, basic_type, marks_card)
            }
            Inst::Atomic { op, address, value, basic_type } => self.atomic(op, address, self.gpr(value), basic_type),
            Inst::Fence => self.asm.fence(),
            Inst::Vector(id) => self.vector_loop(&self.graph[id]),

            Inst::Guard { condition, expected, reason } => {
                let exit = self.deoptimization(reason);
                self.jump_if(condition, !expected, exit);
            }
            Inst::Unlock { object } => self.unlock(self.gpr(object)),
            Inst::Call { callee, on_throw, result } => self.call(callee, on_throw, result),
            Inst::Leaf { intrinsic, result } => self.call_leaf(intrinsic, result),

            Inst::Poll => self.poll(),
            Inst::EnsureInitialized(class) => self.ensure_initialized(class),
            Inst::New { dst, class } => self.new_instance(self.gpr(dst), class),
            Inst::NewArray { dst, class, length } => self.new_array(self.gpr(dst), class, length),
            Inst::NewSlowly => self.call_slow(Action::NewSlowly),
            Inst::Lock { object } => self.lock(self.gpr(object)),

            Inst::Jump => {}
            Inst::Branch(condition) => return self.branch(condition, successors),
            Inst::Switch { key, table, origin } => {
                return self.switch(self.gpr(key), self.gpr(table), origin, successors);
            }
            Inst::Catch => return self.catch(successors),
            Inst::Return => self.return_(),
            Inst::Unwind => {
                self.asm.stc();
                self.leave();
            }
            Inst::Deoptimize(reason) => self.call_slow(Action::Deoptimize(reason)),
        }
        if regalloc2::Function::is_branch(self.lir, self.current) {
            self.jump(self.labels[successors[0].index()]);
        }
    }

    /// One of the allocator's moves, which never has the stack on both sides. It leaves the flags alone.
    fn transfer(&mut self, to: Allocation, from: Allocation) {
        let register = to.as_reg().or(from.as_reg()).expect("a move involves a register");
        let number = register.hw_enc();
        match (register.class(), to.is_reg(), from.as_reg()) {
            (RegClass::Int, true, _) => self.asm.mov(Width::W64, Gpr::from_number(number), general_place(from)),
            (RegClass::Int, false, _) => self.asm.store(Width::W64, spill_slot(to), Gpr::from_number(number)),
            (_, true, Some(from)) => self.asm.movaps(Xmm::from_number(number), Xmm::from_number(from.hw_enc())),
            (_, true, None) => self.asm.load_float(Precision::Double, Xmm::from_number(number), spill_slot(from)),
            (_, false, _) => self.asm.store_float(Precision::Double, spill_slot(to), Xmm::from_number(number)),
        }
    }

    fn place(&self, operand: OperandId) -> Allocation {
        self.places[operand.0 as usize]
    }

    fn register_number(&self, operand: OperandId) -> usize {
        self.place(operand).as_reg().expect("the operand is constrained to a register").hw_enc()
    }

    fn gpr(&self, operand: OperandId) -> Gpr {
        Gpr::from_number(self.register_number(operand))
    }

    fn xmm(&self, operand: OperandId) -> Xmm {
        Xmm::from_number(self.register_number(operand))
    }

    fn general(&self, operand: OperandId) -> GprMem {
        general_place(self.place(operand))
    }

    fn floating(&self, operand: OperandId) -> XmmMem {
        let place = self.place(operand);
        place.as_reg().map_or_else(|| spill_slot(place).into(), |register| Xmm::from_number(register.hw_enc()).into())
    }

    /// For a source that is not a constant. This may take the scratch register.
    fn general_source(&mut self, source: Source) -> GprMem {
        match source {
            Source::Operand(operand) => self.general(operand),
            Source::Memory(address) => self.address(address).into(),
            Source::Constant(constant) => unreachable!("{constant:?} has no place"),
        }
    }

    fn floating_source(&mut self, source: Source) -> XmmMem {
        match source {
            Source::Operand(operand) => self.floating(operand),
            Source::Memory(address) => self.address(address).into(),
            Source::Constant(Constant::Bits(bits)) => self.pooled(bits).into(),
            Source::Constant(constant) => unreachable!("{constant:?} is not floating"),
        }
    }

    fn pooled(&mut self, bits: u64) -> Mem {
        Mem::label(*self.pool.entry(bits).or_insert_with(|| self.asm.new_label()))
    }

    /// This may change the flags.
    fn constant(&mut self, dst: Gpr, constant: Constant) {
        match constant {
            Constant::Bits(0) => self.asm.alu(AluOp::Xor, Width::W32, dst, dst),
            Constant::Bits(bits) => self.asm.load_constant(dst, bits as i64),
            Constant::Object(root) => {
                self.asm.mov(Width::W32, dst, Mem::absolute(RELOCATED));
                self.relocate_displacement(Target::Object(root));
            }
            Constant::Class(_) | Constant::Method(_) => self.set_relocated(dst, target_of(constant)),
        }
    }

    fn floating_constant(&mut self, dst: Xmm, kind: Kind, bits: u64) {
        if bits == 0 {
            return self.asm.packed(PackedOp::Xor, dst, dst);
        }
        let entry = self.pooled(bits);
        self.asm.load_float(precision_of(kind), dst, entry);
    }

    fn copy(&mut self, width: Width, dst: Gpr, src: impl Into<GprMem>) {
        let src = src.into();
        if src != RegMem::Reg(dst) {
            self.asm.mov(width, dst, src);
        }
    }

    fn set_relocated(&mut self, dst: impl Into<GprMem>, target: Target) {
        self.asm.mov_imm(Width::W32, dst, RELOCATED);
        self.relocate_immediate(target);
    }

    fn relocate_immediate(&mut self, target: Target) {
        self.relocations.push(Relocation { offset: self.asm.immediate_field(), target });
    }

    fn relocate_displacement(&mut self, target: Target) {
        self.relocations.push(Relocation { offset: self.asm.displacement_field(), target });
    }

    fn call_stub(&mut self, stub: Stub) {
        self.relocations.push(Relocation { offset: self.asm.call_rel32(), target: Target::Stub(stub) });
    }

    fn leave(&mut self) {
        self.asm.leave();
        self.asm.ret();
    }
}

fn general_place(place: Allocation) -> GprMem {
    place.as_reg().map_or_else(|| spill_slot(place).into(), |register| Gpr::from_number(register.hw_enc()).into())
}
