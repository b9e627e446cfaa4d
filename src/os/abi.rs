//! The C calling convention: System V on x86-64.

use std::arch::naked_asm;
use std::ffi::c_void;

use smallvec::SmallVec;

const INTEGER_REGISTERS: usize = 6;
const FLOAT_REGISTERS: usize = 8;
/// The size of the part of a `va_list`'s save area that holds the integer registers, and of all of it.
const SAVED_INTEGERS: u32 = 8 * INTEGER_REGISTERS as u32;
const SAVED_REGISTERS: u32 = SAVED_INTEGERS + 16 * FLOAT_REGISTERS as u32;

/// Both result registers, so that one signature serves C functions of every scalar result type.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Returned {
    pub integer: u64,
    pub float: f64,
}

impl Returned {
    /// A result that the caller may take for an integer, a pointer, a `float` or a `double`.
    #[inline(always)]
    pub fn either(bits: u64) -> Self {
        Self { integer: bits, float: f64::from_bits(bits) }
    }
}

/// Where an argument or a result is, by its index among the registers of its kind or the words on the stack.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Location {
    Integer(usize),
    Float(usize),
    Stack(usize),
}

/// The location of the general register that instructions encode as `number`.
pub fn integer_location(number: usize, is_result: bool) -> Option<Location> {
    let numbers: &[usize] = if is_result { &[0, 2] } else { &[7, 6, 2, 1, 8, 9] };
    numbers.iter().position(|&used| used == number).map(Location::Integer)
}

/// The registers that hold arguments.
#[derive(Default)]
#[repr(C)]
pub struct Registers {
    pub integers: [u64; INTEGER_REGISTERS],
    pub floats: [u64; FLOAT_REGISTERS],
}

/// The two general and the two floating registers in which a small struct is returned.
#[derive(Default)]
#[repr(C)]
pub struct Results([u64; 4]);

impl Results {
    pub fn at(&mut self, location: Location) -> &mut u64 {
        match location {
            Location::Integer(index) => &mut self.0[index],
            Location::Float(index) => &mut self.0[2 + index],
            Location::Stack(_) => unreachable!("no result is on the stack"),
        }
    }
}

/// The arguments of a call to a C function whose signature is known only at run time.
#[derive(Default)]
pub struct Arguments {
    registers: Registers,
    integer_count: usize,
    float_count: usize,
    stack: SmallVec<[u64; 16]>,
}

impl Arguments {
    /// Adds a pointer, or an integer that has been extended to at least 32 bits.
    #[inline]
    pub fn push_integer(&mut self, bits: u64) {
        match self.registers.integers.get_mut(self.integer_count) {
            Some(register) => *register = bits,
            None => self.stack.push(bits),
        }
        self.integer_count += 1;
    }

    /// Adds a `double`, or a `float` in the low half.
    #[inline]
    pub fn push_float(&mut self, bits: u64) {
        match self.registers.floats.get_mut(self.float_count) {
            Some(register) => *register = bits,
            None => self.stack.push(bits),
        }
        self.float_count += 1;
    }

    /// # Safety
    /// `function` is a C function that takes these arguments.
    #[inline]
    pub unsafe fn call(&self, function: *const c_void) -> Returned {
        // SAFETY: the caller vouches for the function.
        unsafe {
            call(function, &self.registers.integers, &self.registers.floats, self.stack.as_ptr(), self.stack.len())
        }
    }

    pub fn set(&mut self, location: Location, bits: u64) {
        match location {
            Location::Integer(index) => self.registers.integers[index] = bits,
            Location::Float(index) => self.registers.floats[index] = bits,
            Location::Stack(index) => {
                self.stack.resize(self.stack.len().max(index + 1), 0);
                self.stack[index] = bits;
            }
        }
    }

    /// # Safety
    /// As for [`Arguments::call`].
    pub unsafe fn call_for_all_results(&self, function: *const c_void) -> Results {
        let (Registers { integers, floats }, mut results) = (&self.registers, Results::default());
        // SAFETY: the caller vouches for the function.
        unsafe { call_and_store(function, integers, floats, self.stack.as_ptr(), self.stack.len(), &mut results) };
        results
    }
}

#[unsafe(naked)]
unsafe extern "C" fn call_and_store(
    function: *const c_void,
    integers: &[u64; INTEGER_REGISTERS],
    floats: &[u64; FLOAT_REGISTERS],
    stack: *const u64,
    stack_count: usize,
    results: &mut Results,
) {
    naked_asm!(
        ".cfi_startproc",
        "push r9",
        ".cfi_adjust_cfa_offset 8",
        "call {call}",
        "pop rcx",
        ".cfi_adjust_cfa_offset -8",
        "mov [rcx], rax",
        "mov [rcx + 8], rdx",
        "movq qword ptr [rcx + 16], xmm0",
        "movq qword ptr [rcx + 24], xmm1",
        "ret",
        ".cfi_endproc",
        call = sym call,
    )
}

#[unsafe(naked)]
unsafe extern "C" fn call(
    function: *const c_void,
    integers: &[u64; INTEGER_REGISTERS],
    floats: &[u64; FLOAT_REGISTERS],
    stack: *const u64,
    stack_count: usize,
) -> Returned {
    naked_asm!(
        ".cfi_startproc",
        "push rbp",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        "lea rax, [r8 * 8]",
        "sub rsp, rax",
        "and rsp, -16",
        "jmp 3f",
        "2:",
        "mov rax, [rcx + r8 * 8]",
        "mov [rsp + r8 * 8], rax",
        "3:",
        "sub r8, 1",
        "jae 2b",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        "movq xmm\\n, qword ptr [rdx + 8 * \\n]",
        ".endr",
        "mov r11, rdi",
        "mov rdi, [rsi]",
        "mov rdx, [rsi + 16]",
        "mov rcx, [rsi + 24]",
        "mov r8, [rsi + 32]",
        "mov r9, [rsi + 40]",
        "mov rsi, [rsi + 8]",
        // A variadic callee is told how many vector registers may be in use.
        "mov eax, 8",
        "call r11",
        "leave",
        ".cfi_def_cfa rsp, 8",
        "ret",
        ".cfi_endproc",
    )
}

/// What a C `va_list` parameter points to.
#[derive(Clone)]
#[repr(C)]
pub struct VaList {
    integer_offset: u32,
    float_offset: u32,
    stack: *const u64,
    saved_registers: *const u8,
}

impl VaList {
    /// The bits of the next argument, which is a `double` or else an integer or pointer.
    ///
    /// # Safety
    /// The caller passed such an argument.
    pub unsafe fn next(&mut self, is_float: bool) -> u64 {
        let (offset, step, end) = match is_float {
            true => (&mut self.float_offset, 16, SAVED_REGISTERS),
            false => (&mut self.integer_offset, 8, SAVED_INTEGERS),
        };
        let place = if *offset < end {
            self.saved_registers.wrapping_add(std::mem::replace(offset, *offset + step) as usize).cast()
        } else {
            let following = self.stack.wrapping_add(1);
            std::mem::replace(&mut self.stack, following)
        };
        // SAFETY: the convention puts the argument there.
        unsafe { place.read() }
    }
}

/// Defines a variadic C function, which Rust cannot. It takes so many integers or pointers, and passes them on to
/// the target, followed by a [`VaList`] of the rest.
macro_rules! variadic {
    ($(#[$attribute:meta])* $visibility:vis fn $name:ident($fixed:tt, ...) => $target:path) => {
        $(#[$attribute])*
        #[unsafe(naked)]
        $visibility unsafe extern "C" fn $name() {
            std::arch::naked_asm!(
                ".cfi_startproc",
                // The save area takes 176 bytes, and the list the 24 after them.
                "sub rsp, 200",
                ".cfi_def_cfa_offset 208",
                "mov [rsp + 16], rdx",
                "mov [rsp + 24], rcx",
                "mov [rsp + 32], r8",
                "mov [rsp + 40], r9",
                ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
                "movaps [rsp + 48 + 16 * \\n], xmm\\n",
                ".endr",
                concat!("mov dword ptr [rsp + 176], 8 * ", $fixed),
                "mov dword ptr [rsp + 180], 48",
                "lea rax, [rsp + 208]",
                "mov [rsp + 184], rax",
                "mov [rsp + 192], rsp",
                concat!("lea ", $crate::os::abi::variadic!(@register_after $fixed), ", [rsp + 176]"),
                "call {target}",
                "add rsp, 200",
                ".cfi_def_cfa_offset 8",
                "ret",
                ".cfi_endproc",
                target = sym $target,
            )
        }
    };
    (@register_after 2) => { "rdx" };
    (@register_after 3) => { "rcx" };
    (@register_after 4) => { "r8" };
}
pub(crate) use variadic;

#[cfg(test)]
mod tests {
    use super::*;

    /// Weighs each of `pairs` integers and doubles by its position, so that a misplaced one shows.
    unsafe extern "C" fn weigh(start: u64, pairs: u64, list: &mut VaList) -> f64 {
        // SAFETY: the test passes that many pairs.
        let mut pair = || unsafe { list.next(false) as f64 + f64::from_bits(list.next(true)) };
        (1..=pairs).map(|position| position as f64 * pair()).sum::<f64>() + start as f64
    }

    variadic!(fn weigh_all(2, ...) => weigh);

    #[test]
    fn arguments_reach_a_variadic_function_in_registers_and_on_the_stack() {
        for pairs in 0..24 {
            let mut arguments = Arguments::default();
            arguments.push_integer(7);
            arguments.push_integer(pairs);
            for position in 1..=pairs {
                arguments.push_integer(position);
                arguments.push_float((position as f64 / 2.0).to_bits());
            }
            let expected = 7.0 + (1..=pairs).map(|position| 1.5 * (position * position) as f64).sum::<f64>();
            // SAFETY: the arguments are the ones that `weigh` reads.
            assert_eq!(unsafe { arguments.call(weigh_all as *const c_void) }.float, expected);
        }
    }
}
