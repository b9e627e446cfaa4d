//! Vector loops. Each step's result is in the register of its own number.

use super::Emitter;
use crate::jit::ir::vector::{Step, StepId, VECTOR_BYTES, VectorLoop};
use crate::jit::ir::{BinaryOp, Kind};
use crate::jit::x64::assembler::Width::{W8, W16, W32, W64};
use crate::jit::x64::assembler::{AluOp, Cond, FloatOp, Mem, Precision, Scale, VectorOp, VectorShift, Width, Xmm};
use crate::jit::x64::lir::{OperandId, precision_of};
use crate::jit::x64::registers::{FLOAT_SCRATCH, SCRATCH};

pub fn has_vectors() -> bool {
    is_x86_feature_detected!("avx2")
}

pub fn has_vector_op(op: BinaryOp, kind: Kind, lane_bytes: u32) -> bool {
    operation(op, kind, width_of(lane_bytes)).is_some() || shift(op, width_of(lane_bytes)).is_some()
}

fn width_of(lane_bytes: u32) -> Width {
    [W8, W16, W32, W64][lane_bytes.ilog2() as usize]
}

fn operation(op: BinaryOp, kind: Kind, width: Width) -> Option<VectorOp> {
    let floating = |op| VectorOp::Float(op, precision_of(kind));
    Some(match (op, kind.is_floating(), width) {
        (BinaryOp::Add, true, _) => floating(FloatOp::Add),
        (BinaryOp::Sub, true, _) => floating(FloatOp::Sub),
        (BinaryOp::Mul, true, _) => floating(FloatOp::Mul),
        (BinaryOp::Div, true, _) => floating(FloatOp::Div),
        (BinaryOp::Add, ..) => VectorOp::Add(width),
        (BinaryOp::Sub, ..) => VectorOp::Sub(width),
        (BinaryOp::Mul, _, W16 | W32) => VectorOp::Mul(width),
        (BinaryOp::Min, _, W32) => VectorOp::MinInt,
        (BinaryOp::Max, _, W32) => VectorOp::MaxInt,
        (BinaryOp::And, ..) => VectorOp::And,
        (BinaryOp::Or, ..) => VectorOp::Or,
        (BinaryOp::Xor, ..) => VectorOp::Xor,
        _ => return None,
    })
}

fn shift(op: BinaryOp, width: Width) -> Option<VectorShift> {
    match (op, width) {
        (BinaryOp::Shl, W16 | W32 | W64) => Some(VectorShift::Left),
        (BinaryOp::Ushr, W32 | W64) => Some(VectorShift::Right),
        (BinaryOp::Shr, W32) => Some(VectorShift::RightSigned),
        _ => None,
    }
}

fn register(step: StepId) -> Xmm {
    Xmm::from_number(step)
}

impl Emitter<'_> {
    pub(super) fn vector_loop(&mut self, VectorLoop { lane_bytes, steps, reduction }: &VectorLoop) {
        let (width, bytes) = (width_of(*lane_bytes), self.gpr(OperandId(0)));
        let supported = |op, kind| operation(op, kind, width).expect("the planner has asked");
        for (id, step) in steps.iter().enumerate() {
            if let Step::Splat(input) = *step {
                self.asm.mov(W64, SCRATCH, self.general(OperandId(input as u32)));
                self.asm.vector_splat(width, register(id), SCRATCH);
            }
        }
        let (round, test) = (self.asm.new_label(), self.asm.new_label());
        self.asm.alu(AluOp::Xor, W32, SCRATCH, SCRATCH);
        self.asm.jmp(test);
        self.asm.align(super::LOOP_ALIGNMENT);
        self.asm.bind(round);
        steps.iter().enumerate().for_each(|(id, &step)| self.vector_step(register(id), step, width));
        if let Some((op, gathered, term)) = *reduction {
            self.asm.vector(supported(op, Kind::Int), register(gathered), register(gathered), register(term));
        }
        self.asm.alu_imm(AluOp::Add, W64, SCRATCH, VECTOR_BYTES as i32);
        self.asm.bind(test);
        self.asm.alu(AluOp::Cmp, W64, SCRATCH, bytes);
        self.asm.jcc(Cond::Below, round);
        if let Some((op, gathered, _)) = *reduction {
            for half in [16, 8, 4].into_iter().filter(|half| half >= lane_bytes) {
                self.asm.vector_bring_down(half, FLOAT_SCRATCH, register(gathered));
                self.asm.vector(supported(op, Kind::Int), register(gathered), register(gathered), FLOAT_SCRATCH);
            }
        }
        self.asm.vzeroupper();
        if let Some((_, gathered, _)) = *reduction {
            self.asm.mov_from_xmm(width, self.gpr(OperandId(self.places.len() as u32 - 1)), register(gathered));
        }
    }

    fn vector_step(&mut self, dst: Xmm, step: Step, width: Width) {
        let at = |this: &Self, stream: usize| Mem::indexed(this.gpr(OperandId(stream as u32)), SCRATCH, Scale::X1, 0);
        match step {
            Step::Splat(_) => {}
            Step::Load(stream) => self.asm.vector_load(dst, at(self, stream)),
            Step::Store(stream, value) => self.asm.vector_store(at(self, stream), register(value)),
            Step::Binary(op, kind, left, right) => {
                let op = operation(op, kind, width).expect("the planner has asked");
                self.asm.vector(op, dst, register(left), register(right));
            }
            Step::Shift(op, value, count) => {
                self.asm.vector_shift(
                    shift(op, width).expect("the planner has asked"),
                    width,
                    dst,
                    register(value),
                    count,
                );
            }
            Step::Sqrt(value) => {
                let precision = if width == W64 { Precision::Double } else { Precision::Single };
                self.asm.vector(VectorOp::Float(FloatOp::Sqrt, precision), dst, dst, register(value));
            }
            Step::IntToFloat(value) => self.asm.vector_int_to_float(dst, register(value)),
        }
    }
}
