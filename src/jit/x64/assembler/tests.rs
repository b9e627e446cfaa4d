//! What is emitted must read back, through iced-x86, as what was asked for.

use iced_x86::{Decoder, DecoderOptions, Formatter, Instruction, IntelFormatter, MemorySizeOptions, Mnemonic};

use super::Gpr::*;
use super::Precision::*;
use super::Width::*;
use super::Xmm::*;
use super::*;

fn assemble<T>(emit: impl FnOnce(&mut Assembler) -> T) -> Vec<u8> {
    let mut asm = Assembler::new();
    emit(&mut asm);
    asm.finish()
}

fn decode(code: &[u8]) -> Vec<Instruction> {
    Decoder::new(64, code, DecoderOptions::NONE).into_iter().collect()
}

#[track_caller]
fn check<T>(expected: &str, emit: impl FnOnce(&mut Assembler) -> T) {
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_number_base(iced_x86::NumberBase::Decimal);
    options.set_signed_immediate_operands(true);
    options.set_memory_size_options(MemorySizeOptions::Minimal);
    options.set_branch_leading_zeros(false);
    let lines = decode(&assemble(emit)).into_iter().map(|instruction| {
        let mut line = String::new();
        formatter.format(&instruction, &mut line);
        line
    });
    assert_eq!(lines.collect::<Vec<_>>().join("; "), expected);
}

fn lower(value: impl std::fmt::Debug) -> String {
    format!("{value:?}").to_lowercase()
}

fn name(register: Gpr, width: Width) -> String {
    let full = lower(register);
    let stem = &full[1..];
    match (width, register >= R8) {
        (W64, _) => full,
        (_, true) => full + ["b", "w", "d"][width as usize],
        (W32, _) => format!("e{stem}"),
        (W16, _) => stem.to_owned(),
        (W8, _) => format!("{}l", stem.trim_end_matches('x')),
    }
}

fn pairs<A: Copy, B: Copy>(first: [A; 16], second: [B; 16]) -> impl Iterator<Item = (A, B)> {
    first.into_iter().flat_map(move |a| second.map(|b| (a, b)))
}

#[test]
fn every_address() {
    let bases = Gpr::ALL.map(Some).into_iter().chain([None]);
    let indices = Gpr::ALL.into_iter().filter(|&index| index != Rsp);
    let indices = indices.flat_map(|index| [1, 2, 4, 8].map(|factor| Some((index, factor)))).chain([None]);
    for (base, index) in bases.flat_map(|base| indices.clone().map(move |index| (base, index))) {
        for displacement in [0, 127, 128, -128, -129, i32::MIN] {
            let scaled = index.map(|(index, factor)| (index, Scale::from_factor(factor).unwrap()));
            let address = Mem::new(base, scaled, displacement);
            let code =
                assemble(|asm| (asm.mov(W64, R9, address), asm.fused(FusedOp::Add231, Double, Xmm1, Xmm2, address)));
            let instructions = decode(&code);
            assert_eq!(instructions.len(), 2);
            for read in instructions {
                assert_eq!(lower(read.memory_base()), base.map_or("none".into(), lower));
                assert_eq!(lower(read.memory_index()), index.map_or("none".into(), |(index, _)| lower(index)));
                assert_eq!(read.memory_index_scale(), index.map_or(1, |(_, factor)| factor));
                assert_eq!(read.memory_displacement64() as i64, displacement.into());
            }
        }
    }
}

#[test]
fn locked_operations_on_bits() {
    let memory = Mem::base(R12, 8);
    check("lock bts dword ptr [r12+8],0", |asm| asm.lock_bts(W32, memory, 0));
    check("lock and dword ptr [r12+8],-2", |asm| asm.lock_alu_imm(AluOp::And, W32, memory, -2));
}

#[test]
fn integer_operations_at_every_width() {
    use {AluOp::*, BitOp::*, ShiftOp::*, UnaryOp::*};
    let memory = Mem::base(R12, 8);
    for (width, (a, b)) in [W8, W16, W32, W64].into_iter().flat_map(|w| pairs(Gpr::ALL, Gpr::ALL).map(move |p| (w, p)))
    {
        let (x, y) = (name(a, width), name(b, width));
        check(&format!("mov {x},{y}; mov [r12+8],{y}"), |asm| (asm.mov(width, a, b), asm.store(width, memory, b)));
        check(&format!("mov {x},-2; test {x},-2"), |asm| (asm.mov_imm(width, a, -2), asm.test_imm(width, a, -2)));
        check(&format!("test {x},{y}; xchg {x},{y}"), |asm| (asm.test(width, a, b), asm.xchg(width, a, b)));
        check(&format!("lock xadd [r12+8],{x}"), |asm| asm.lock_xadd(width, memory, a));
        check(&format!("lock cmpxchg [r12+8],{x}"), |asm| asm.lock_cmpxchg(width, memory, a));
        for op in [Add, Or, Adc, Sbb, And, Sub, Xor, Cmp] {
            check(&format!("{} {x},{y}", lower(op)), |asm| asm.alu(op, width, a, b));
            check(&format!("{} [r12+8],{y}", lower(op)), |asm| asm.alu_to(op, width, memory, b));
            check(&format!("{} {x},-128", lower(op)), |asm| asm.alu_imm(op, width, a, -128));
        }
        for op in [Not, Neg, Mul, Imul, Div, Idiv] {
            check(&format!("{} {x}", lower(op)), |asm| asm.unary(op, width, a));
        }
        for op in [Rol, Ror, Shl, Shr, Sar] {
            check(&format!("{0} {x},1; {0} {x},5; {0} {x},cl", lower(op)), |asm| {
                (asm.shift_imm(op, width, a, 1), asm.shift_imm(op, width, a, 5), asm.shift_cl(op, width, a))
            });
        }
        if width >= W16 {
            check(&format!("cmp {x},128; lea {x},[r12+8]"), |asm| {
                (asm.alu_imm(Cmp, width, a, 128), asm.lea(width, a, memory))
            });
            check(&format!("imul {x},{y}"), |asm| asm.imul(width, a, b));
            check(&format!("movsx {x},{}", name(b, W8)), |asm| asm.movsx(width, a, W8, b));
            for op in [Popcnt, Lzcnt, Tzcnt, Bsr, Bsf] {
                check(&format!("{} {x},{y}", lower(op)), |asm| asm.bit_op(op, width, a, b));
            }
        } else {
            check(&format!("movzx {},{y}; sete {y}", name(a, W32)), |asm| {
                (asm.movzx(a, W8, b), asm.setcc(Cond::Equal, b))
            });
        }
        if width >= W32 {
            check(&format!("bswap {x}"), |asm| asm.bswap(width, a));
            for op in [Shl, Shr, Sar] {
                check(&format!("{}x {x},{y},{x}", lower(op)), |asm| asm.shift_by(op, width, a, b, a));
            }
        }
    }
}

#[test]
fn particular_forms() {
    let top = Mem::base(Rsp, 0);
    check("mov r8d,-1; mov rax,-1; mov r15,4294967296", |asm| {
        (asm.load_constant(R8, 0xffff_ffff), asm.load_constant(Rax, -1), asm.load_constant(R15, 1 << 32))
    });
    check("mov word ptr [rsp],300", |asm| asm.mov_imm(W16, top, 300));
    check("movzx eax,si; mov eax,esi", |asm| (asm.movzx(Rax, W16, Rsi), asm.movzx(Rax, W32, Rsi)));
    check("movsx eax,si; movsxd rax,esi", |asm| (asm.movsx(W32, Rax, W16, Rsi), asm.movsx(W64, Rax, W32, Rsi)));
    check("imul r8,rcx,3; imul r8,rcx,300", |asm| [3, 300].map(|factor| asm.imul_imm(W64, R8, Rcx, factor)));
    check("cdq; cqo", |asm| [W32, W64].map(|width| asm.sign_extend_rax(width)));
    check("push r15; push qword ptr [rsp]; pop rbp; pop qword ptr [rsp]", |asm| {
        (asm.push(R15), asm.push(top), asm.pop(Rbp), asm.pop(top))
    });
    check("push -1; push 300", |asm| [-1, 300].map(|value| asm.push_imm(value)));
    check("call r11; jmp qword ptr [rsp]", |asm| (asm.call_indirect(R11), asm.jmp_indirect(top)));
    check("leave; ret; clc; stc; int3", |asm| (asm.leave(), asm.ret(), asm.clc(), asm.stc(), asm.int3()));
    check("ud2; pause; mfence; lock add dword ptr [rsp-64],0", |asm| {
        (asm.ud2(), asm.pause(), asm.mfence(), asm.fence())
    });
}

#[test]
fn conditions() {
    let names = ["o", "no", "b", "ae", "e", "ne", "be", "a", "s", "ns", "p", "np", "l", "ge", "le", "g"];
    for (cond, name) in Cond::ALL.into_iter().zip(names) {
        check(&format!("set{name} al; cmov{name} r8,rcx"), |asm| (asm.setcc(cond, Rax), asm.cmov(cond, W64, R8, Rcx)));
        let mut jump = decode(&assemble(|asm| asm.jcc_rel32(cond)))[0];
        assert_eq!(lower(jump.condition_code()), name);
        jump.negate_condition_code();
        assert_eq!(lower(jump.condition_code()), names[cond.negated() as usize]);
        assert_eq!(names[cond.swapped().swapped() as usize], name);
    }
}

#[test]
fn floating_point() {
    use FloatOp::*;
    let memory = Mem::scaled(R9, Scale::X8, 16);
    for (precision, s, other) in [(Single, "s", "d"), (Double, "d", "s")] {
        for (a, b) in pairs(Xmm::ALL, Xmm::ALL) {
            let (x, y) = (lower(a), lower(b));
            for op in [Sqrt, Add, Mul, Sub, Min, Div, Max] {
                check(&format!("{}s{s} {x},{y}", lower(op)), |asm| asm.float(op, precision, a, b));
            }
            for op in [FusedOp::Add132, FusedOp::Add213, FusedOp::Add231] {
                check(&format!("vfm{}s{s} {x},{y},{x}", lower(op)), |asm| asm.fused(op, precision, a, b, a));
            }
            check(&format!("movs{s} {x},[r9*8+16]"), |asm| asm.load_float(precision, a, memory));
            check(&format!("movs{s} [r9*8+16],{x}"), |asm| asm.store_float(precision, memory, a));
            check(&format!("ucomis{s} {x},{y}; movaps {x},{y}"), |asm| (asm.ucomis(precision, a, b), asm.movaps(a, b)));
            check(&format!("cvts{other}2s{s} {x},{y}"), |asm| asm.float_to_float(precision, a, b));
            check(&format!("rounds{s} {x},{y},9"), |asm| asm.round(Rounding::Down, precision, a, b));
        }
        for (xmm, gpr) in pairs(Xmm::ALL, Gpr::ALL) {
            for (width, mov) in [(W32, "movd"), (W64, "movq")] {
                let (x, r) = (lower(xmm), name(gpr, width));
                check(&format!("cvtsi2s{s} {x},{r}"), |asm| asm.int_to_float(precision, xmm, width, gpr));
                check(&format!("cvtts{s}2si {r},{x}"), |asm| asm.float_to_int(width, gpr, precision, xmm));
                check(&format!("{mov} {x},{r}"), |asm| asm.mov_to_xmm(width, xmm, gpr));
                check(&format!("{mov} {r},{x}"), |asm| asm.mov_from_xmm(width, gpr, xmm));
            }
        }
    }
    check("andps xmm8,xmm1; andnps xmm8,xmm1; orps xmm8,xmm1; xorps xmm8,xmm1", |asm| {
        [PackedOp::And, PackedOp::AndNot, PackedOp::Or, PackedOp::Xor].map(|op| asm.packed(op, Xmm8, Xmm1))
    });
    check("movups xmm9,[r9*8+16]; movups [r9*8+16],xmm0", |asm| {
        (asm.movups_load(Xmm9, memory), asm.movups_store(memory, Xmm0))
    });
}

#[test]
fn branches_reach_their_labels() {
    for gap in 120..135 {
        let mut asm = Assembler::new();
        let (start, end) = (asm.new_label(), asm.new_label());
        asm.bind(start);
        asm.nops(gap);
        asm.jcc(Cond::Less, start);
        asm.jmp(start);
        asm.jmp(end);
        asm.call(end);
        asm.bind(end);
        let code = asm.finish();
        let branches: Vec<_> = decode(&code).into_iter().filter(|read| read.mnemonic() != Mnemonic::Nop).collect();
        let end = code.len() as u64;
        assert!(branches.iter().map(Instruction::near_branch_target).eq([0, 0, end, end]));
        assert!(branches.iter().map(Instruction::mnemonic).eq([
            Mnemonic::Jl,
            Mnemonic::Jmp,
            Mnemonic::Jmp,
            Mnemonic::Call
        ]));
        assert_eq!((branches[0].len() == 2, branches[1].len() == 2), (gap <= 126, gap <= 124));
    }
}

#[test]
fn tables_are_reached_relative_to_rip() {
    let mut asm = Assembler::new();
    let (before, table, after) = (asm.new_label(), asm.new_label(), asm.new_label());
    asm.bind(before);
    asm.lea(W64, Rax, Mem::label(table));
    asm.alu_imm(AluOp::Cmp, W32, Mem::label(table), 300);
    asm.jump_table(table, [before, after]);
    asm.bind(after);
    assert_eq!(asm.label_offset(table), Some(20));
    let code = asm.finish();
    assert!(decode(&code)[..2].iter().all(|read| read.ip_rel_memory_address() == 20));
    assert_eq!(code[20..], [-20, 8].map(i32::to_le_bytes).concat());
}

#[test]
fn alignment_uses_few_nops() {
    for length in 1..=64 {
        let code = assemble(|asm| (asm.bytes(&vec![0xc3; length]), asm.align(64)));
        let padding = decode(&code[length..]);
        assert_eq!((code.len(), padding.len()), (64, (64 - length).div_ceil(9)));
        assert!(padding.iter().all(|read| read.mnemonic() == Mnemonic::Nop));
    }
}

#[test]
fn relocatable_fields_can_be_patched() {
    let mut asm = Assembler::new();
    asm.alu_imm(AluOp::Cmp, W64, Mem::base(Rax, Imm::relocatable(0)), Imm::relocatable(0));
    let mut fields = vec![asm.displacement_field(), asm.immediate_field()];
    asm.mov_imm(W32, R8, Imm::relocatable(0));
    fields.extend([asm.immediate_field(), asm.mov_imm64(Rcx, 0), asm.call_rel32(), asm.jmp_rel32()]);
    let mut code = asm.finish();
    for field in fields {
        code[field as usize..][..4].copy_from_slice(&1_000_000_000i32.to_le_bytes());
    }
    let expected = "cmp qword ptr [rax+1000000000],1000000000; mov r8d,1000000000; mov rcx,1000000000; \
                    call 1000000032; jmp 1000000037";
    check(expected, |asm| asm.bytes(&code));
}
