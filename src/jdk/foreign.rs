//! How the foreign function API tells the VM where the arguments and results of a C function go.

use super::known::{known_classes, known_fields};
use crate::os::abi::{self, Location};
use crate::runtime::{Obj, Thread};

known_classes! {
    STORAGE = "jdk/internal/foreign/abi/VMStorage";
    ENTRY_POINT = "jdk/internal/foreign/abi/NativeEntryPoint";
    CALL_REGISTERS = "jdk/internal/foreign/abi/UpcallLinker$CallRegs";
}

known_fields! {
    KIND: u8 = STORAGE."type";
    INDEX: i32 = STORAGE."indexOrOffset";
    DOWNCALL: i64 = ENTRY_POINT."downcallStubAddress";
    UPCALL_ARGUMENTS: Obj = CALL_REGISTERS."argRegs";
    UPCALL_RESULTS: Obj = CALL_REGISTERS."retRegs";
}

// The kinds of storage on x86-64.
const INTEGER: u8 = 0;
const VECTOR: u8 = 1;
const STACK: u8 = 3;
const PLACEHOLDER: u8 = 4;

/// What one of the values on the Java side of a call is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Passed(Location),
    /// The function's address.
    Target,
    /// Where a result in several registers is kept.
    ResultBuffer,
    /// Where `errno` is to be kept.
    CapturedState,
    /// An offset into the array that comes before it, or an address if that is null.
    Offset,
    /// Tells a variadic function how many vector registers to save; it is always told to save all.
    VectorCount,
}

/// The roles that an array of `VMStorage` gives, unless it names a place that the C calling convention does not use.
pub fn roles(thread: &Thread, storages: Obj, are_results: bool) -> Option<Box<[Role]>> {
    let role = |index| {
        let Some(storage) = storages.element(thread, index) else { return Some(Role::Offset) };
        let index = INDEX.get(storage) as usize;
        Some(match KIND.get(storage) {
            INTEGER if index == 0 && !are_results => Role::VectorCount,
            INTEGER => Role::Passed(abi::integer_location(index, are_results)?),
            VECTOR => Role::Passed(Location::Float(index)),
            STACK => Role::Passed(Location::Stack(index / size_of::<u64>())),
            PLACEHOLDER => *[Role::Target, Role::ResultBuffer, Role::CapturedState].get(index)?,
            _ => return None,
        })
    };
    (0..storages.length()).map(role).collect()
}
