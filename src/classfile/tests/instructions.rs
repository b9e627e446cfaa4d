use crate::classfile::{BytecodeError, CpIndex, Opcode, Operand, decode};

/// A switch at position 1, followed by enough code to jump into.
fn switch(opcode: Opcode, operands: &[i32]) -> Vec<u8> {
    let operands = operands.iter().flat_map(|operand| operand.to_be_bytes());
    [0, opcode as u8, 0, 0].into_iter().chain(operands).chain([0; 16]).collect()
}

#[test]
fn spellings_are_normalised() {
    for (code, opcode, operand) in [
        (&[0x02][..], Opcode::Sipush, Operand::Int(-1)),
        (&[0x10, 0x80], Opcode::Sipush, Operand::Int(-128)),
        (&[0x2d], Opcode::Aload, Operand::Local(3)),
        (&[0xc4, 0x37, 1, 0], Opcode::Lstore, Operand::Local(256)),
        (&[0xc4, 0x84, 0, 1, 0xff, 0], Opcode::Iinc, Operand::Increment { local: 1, by: -256 }),
        (&[0x14, 1, 2], Opcode::Ldc, Operand::Pool(CpIndex(258))),
        (&[0xb9, 0, 7, 1, 0], Opcode::Invokeinterface, Operand::Pool(CpIndex(7))),
        (&[0xc8, 0, 0, 0, 0], Opcode::Goto, Operand::Target(0)),
    ] {
        let instruction = decode(code, 0).unwrap();
        assert_eq!((instruction.opcode, instruction.operand), (opcode, operand));
        assert_eq!((instruction.written as u8, instruction.next as usize), (code[0], code.len()));
    }
}

#[test]
fn switches_list_their_cases() {
    for code in [
        switch(Opcode::Tableswitch, &[-1, i32::MAX - 1, i32::MAX, 30, 31]),
        switch(Opcode::Lookupswitch, &[-1, 2, i32::MAX - 1, 30, i32::MAX, 31]),
    ] {
        let Operand::Switch(switch) = decode(&code, 1).unwrap().operand else { panic!("not a switch") };
        assert_eq!(switch.default(), 0);
        assert!(switch.cases().eq([(i32::MAX - 1, 31), (i32::MAX, 32)]));
    }
}

#[test]
fn malformed_instructions_are_refused() {
    for (code, error) in [
        (vec![0, 0x11, 0], BytecodeError::Truncated),
        (vec![0, 0xca], BytecodeError::BadOpcode(0xca)),
        (vec![0, 0xc4, 0x00], BytecodeError::BadWide),
        (vec![0, 0xa7, 0xff, 0xfe], BytecodeError::BadTarget),
        (vec![0, 0xbc, 12], BytecodeError::BadArrayType(12)),
        (switch(Opcode::Tableswitch, &[0, 1, 0]), BytecodeError::BadTableSwitch),
        (switch(Opcode::Tableswitch, &[0, 0, 0, 99]), BytecodeError::BadTarget),
        (switch(Opcode::Tableswitch, &[0, i32::MIN, i32::MAX]), BytecodeError::Truncated),
        (switch(Opcode::Lookupswitch, &[0, 2, 5, 0, 5, 0]), BytecodeError::BadLookupSwitch),
    ] {
        assert_eq!(decode(&code, 1), Err(error));
    }
}
