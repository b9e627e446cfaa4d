//! The assembly that joins Rust, the interpreter and compiled code. It is copied to the start of the code space, and
//! reaches Rust only through its thread, so that no address in the executable is ever stored in a method or a frame.
//!
//! The Java calling convention ignores types. `r15` is the thread and `eax` the method. The first six arguments are in
//! `rdi, rsi, rdx, rcx, r8, r9`, floating ones as bits, and the others in the thread's `arguments`, at their index.
//! The result is in `rax`. A callee that throws leaves the exception in the thread and returns with the carry flag
//! set. Only `rbp`, `rsp` and `r15` survive a call, and `rsp` is a multiple of 16 before it.

use std::arch::global_asm;
use std::mem::offset_of;
use std::ops::Range;

use super::frame::SAVE_AREA_BYTES;
use crate::heap::Ref;
use crate::interpreter::{self, Event, Next};
use crate::jit::slow;
use crate::os::memory::CodeMapping;
use crate::runtime::{ClassId, MethodId, Thread, monitor};

/// The stubs that compiled code calls or returns to.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(u8)]
pub enum Stub {
    /// Called as a Java method: calls the receiver's implementation of the method in `eax`.
    Select,
    /// Called as a Java method: runs the native code of the method in `eax`.
    Native,
    /// Does what the site of its return address says. It preserves every register but a result's, and not the flags.
    Slow,
    /// Returned to in place of invalidated code.
    Invalidated,
    /// Sets the zero flag if the object in the low half of `r11` is an instance of the class in its high half.
    /// Like those below, it preserves every register and is no safepoint.
    IsInstance,
    /// Wakes a thread that waits to lock the object in `r11`.
    WakeContender,
    /// Notes the class in the low half of `r11` as a receiver of the call whose address is in its high half.
    NoteReceiver,
}

/// The Rust functions that the stubs call.
#[repr(C)]
pub struct Helpers {
    interpret: unsafe extern "C" fn(&mut Thread, Event, u64) -> interpreter::Exit,
    native: unsafe extern "C" fn(&mut Thread, MethodId) -> u64,
    slow: unsafe extern "C" fn(&mut Thread, slow::Arrival) -> slow::Departure,
    is_instance: unsafe extern "C" fn(Ref, ClassId) -> bool,
    wake_contender: unsafe extern "C" fn(Ref),
    note_receiver: unsafe extern "C" fn(ClassId, u32),
}

impl Default for Helpers {
    fn default() -> Self {
        Self {
            interpret: interpreter::interpret,
            native: slow::call_native,
            slow: slow::run_site,
            is_instance,
            wake_contender,
            note_receiver,
        }
    }
}

/// # Safety
/// The object is live.
unsafe extern "C" fn is_instance(object: Ref, class: ClassId) -> bool {
    // SAFETY: a live object's header names its class.
    unsafe { ClassId::from_bits_unchecked(object.class_address()) }.is_subtype_of(class)
}

/// # Safety
/// The object is live.
unsafe extern "C" fn wake_contender(object: Ref) {
    // SAFETY: by the caller's contract.
    unsafe { monitor::wake_contender(object) }
}

/// # Safety
/// As for [`interpreter::profile::note_receiver`].
unsafe extern "C" fn note_receiver(class: ClassId, call: u32) {
    // SAFETY: by the caller's contract.
    unsafe { interpreter::profile::note_receiver(call as usize, class) }
}

global_asm!(
    r#"
    .macro rjvm_arguments direction
        .set rjvm_offset, 0
        .irp register, rdi, rsi, rdx, rcx, r8, r9
            .ifc \direction, load
                mov \register, [r15 + {arguments} + rjvm_offset]
            .else
                mov [r15 + {arguments} + rjvm_offset], \register
            .endif
            .set rjvm_offset, rjvm_offset + 8
        .endr
    .endm

    // Each register has the place of its number; rsp, rbp and r15 need no saving.
    .macro rjvm_registers direction
        .set rjvm_offset, 0
        .irp register, rax, rcx, rdx, rbx, none, none, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, none
            .ifnc \register, none
                .ifc \direction, load
                    mov \register, [rsp + rjvm_offset]
                .else
                    mov [rsp + rjvm_offset], \register
                .endif
            .endif
            .set rjvm_offset, rjvm_offset + 8
        .endr
        .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
            .ifc \direction, load
                movsd xmm\number, [rsp + rjvm_offset + 8 * \number]
            .else
                movsd [rsp + rjvm_offset + 8 * \number], xmm\number
            .endif
        .endr
    .endm

    // Calls a helper with the halves of r11, and compares its result with true.
    .macro rjvm_preserving_call helper
        push rbp
        mov rbp, rsp
        sub rsp, {save_area}
        rjvm_registers store
        mov edi, r11d
        mov rsi, r11
        shr rsi, 32
        call qword ptr [r15 + \helper]
        cmp al, 1
        rjvm_registers load
        leave
        ret
    .endm

    .macro rjvm_entry_frame
    push rbp
        mov rbp, rsp
        push qword ptr [rdi + {last_frame}]
        .irp register, rbx, r12, r13, r14, r15
            push \register
        .endr
        mov r15, rdi
    .endm

.macro rjvm_label name
        .globl rjvm_stub_\name
        .hidden rjvm_stub_\name
    rjvm_stub_\name:
    .endm

    .pushsection .rodata.rjvm_stubs, "a"
    .balign 64

    // From Rust: rdi is the thread and esi the method.
    rjvm_label enter
        rjvm_entry_frame
    mov eax, esi
        rjvm_arguments load
        call qword ptr [rax]
    rjvm_label entry_return
        mov rcx, [rbp - 8]
        mov [r15 + {last_frame}], rcx
        .irp register, r15, r14, r13, r12, rbx
            pop \register
        .endr
        leave
        ret

// From Rust: rdi is the thread. The function in rdx fills rsi bytes with frames, given rcx, and answers with an event.
    .balign 16, 0xcc
    rjvm_label resume
    rjvm_entry_frame
    sub rsp, rsi
    mov rsi, rsp
    xchg rdx, rcx
    call rcx
    mov esi, eax
    xor eax, eax
    pop rbp
    pop rcx
    jmp rjvm_stub_trampoline

    .balign 16, 0xcc
    rjvm_label select
        mov r10d, {select}
        jmp 2f
    .balign 16, 0xcc
    rjvm_label interpreter_entry
        mov r10d, {call}
    2:  push rbp
        mov rbp, rsp
        push qword ptr [r15 + {top_frame}]
        push rax
        rjvm_arguments store
        mov esi, r10d
    // The trampoline: esi is an event, and rax its value.
    rjvm_label trampoline
        call 5f
        cmp edx, {next_call}
        jae 3f
        neg edx
        leave
        ret
    3:  mov r10d, edx
        rjvm_arguments load
        cmp r10d, {next_call}
        jne 4f
        call rax
        mov esi, {returned}
        adc esi, 0
        jmp rjvm_stub_trampoline
    4:  leave
        jmp rax
    5:  push rbp
        mov [r15 + {last_frame}], rsp
        mov rdi, r15
        mov rdx, rax
        call qword ptr [r15 + {interpret}]
        pop rbp
        ret
    rjvm_label trampoline_end

    .balign 16, 0xcc
    rjvm_label native
        push rbp
        mov [r15 + {last_frame}], rsp
        rjvm_arguments store
        mov rdi, r15
        mov esi, eax
        call qword ptr [r15 + {native}]
        xor ecx, ecx
        cmp ecx, [r15 + {exception}]
        pop rbp
        ret

    .balign 16, 0xcc
    rjvm_label invalidated
        push qword ptr [rbp - 8]
        push rbp
        mov rbp, rsp
        lea rsp, [rsp - {save_area}]
        rjvm_registers store
        mov esi, {invalidated}
        jmp 6f
    .balign 16, 0xcc
    rjvm_label slow
        push rbp
        mov rbp, rsp
        sub rsp, {save_area}
        rjvm_registers store
        mov esi, {called}
    6:  mov [r15 + {last_frame}], rbp
        mov rdi, r15
        call qword ptr [r15 + {slow}]
        test edx, edx
        jnz 7f
        rjvm_registers load
        leave
        ret
    // The compiled frame has been deoptimised, and becomes the trampoline's.
    7:  mov esi, edx
        mov rbp, [rbp]
        lea rsp, [rbp - 16]
        jmp rjvm_stub_trampoline

    .balign 16, 0xcc
    rjvm_label is_instance
        rjvm_preserving_call {is_instance}
    .balign 16, 0xcc
    rjvm_label wake_contender
        rjvm_preserving_call {wake_contender}
    .balign 16, 0xcc
    rjvm_label note_receiver
        rjvm_preserving_call {note_receiver}
    rjvm_label end
    .popsection
    "#,
    arguments = const offset_of!(Thread, arguments),
    last_frame = const offset_of!(Thread, last_frame),
    top_frame = const offset_of!(Thread, top_frame),
    exception = const offset_of!(Thread, exception),
    interpret = const offset_of!(Thread, helpers.interpret),
    native = const offset_of!(Thread, helpers.native),
    slow = const offset_of!(Thread, helpers.slow),
    is_instance = const offset_of!(Thread, helpers.is_instance),
    wake_contender = const offset_of!(Thread, helpers.wake_contender),
    note_receiver = const offset_of!(Thread, helpers.note_receiver),
    save_area = const SAVE_AREA_BYTES,
    call = const Event::Call as u64,
    select = const Event::Select as u64,
    returned = const Event::Returned as u64,
    next_call = const Next::Call as u64,
    called = const slow::Arrival::Called as u32,
    invalidated = const slow::Arrival::Invalidated as u32,
);

// The trampoline turns the carry flag into an event, and an exit into the carry flag.
const _: () = assert!(Event::Threw as u64 == Event::Returned as u64 + 1);
const _: () = assert!(Next::Return as u64 == 0 && Next::Throw as u64 == 1 && Next::Call as u64 == 2);

macro_rules! label {
    ($name:ident) => {{
        unsafe extern "C" {
            #[link_name = concat!("rjvm_stub_", stringify!($name))]
            static LABEL: u8;
        }
        &raw const LABEL as usize
    }};
}

/// Where the copies of the stubs are.
pub struct Stubs {
    enter: usize,
    resume: usize,
    pub entry_return: usize,
    /// The entry of every method that has no compiled code.
    pub interpreter_entry: usize,
    pub trampoline: Range<usize>,
    by_stub: [usize; 7],
}

impl Stubs {
    /// Copies the stubs to the start of `space`, and says how many bytes they take.
    pub fn install(space: &CodeMapping) -> (Self, usize) {
        let (start, size) = (label!(enter), label!(end) - label!(enter));
        // SAFETY: the two labels enclose the assembly above.
        space.write(space.start(), unsafe { std::slice::from_raw_parts(start as *const u8, size) });
        let copy = |label: usize| space.start() + (label - start);
        let stubs = Self {
            enter: copy(start),
            resume: copy(label!(resume)),
            entry_return: copy(label!(entry_return)),
            interpreter_entry: copy(label!(interpreter_entry)),
            trampoline: copy(label!(trampoline))..copy(label!(trampoline_end)),
            by_stub: [
                label!(select),
                label!(native),
                label!(slow),
                label!(invalidated),
                label!(is_instance),
                label!(wake_contender),
                label!(note_receiver),
            ]
            .map(copy),
        };
        (stubs, size)
    }

    #[inline]
    pub fn address(&self, stub: Stub) -> usize {
        self.by_stub[stub as usize]
    }
}

/// Calls a method, and returns its result as a register holds it; if it throws, the exception is left in the thread.
///
/// # Safety
/// The thread is running, and its `arguments` suit the method.
#[inline]
pub unsafe fn enter_java(thread: &mut Thread, method: MethodId) -> u64 {
    // SAFETY: the stub has this signature.
    unsafe {
        std::mem::transmute::<usize, extern "C" fn(&mut Thread, MethodId) -> u64>(crate::jit::stubs().enter)(
            thread, method,
        )
    }
}

type Fill<'a> = &'a mut dyn FnMut(&mut Thread, *mut u64) -> Event;

/// Has `fill` write `bytes` of frames above a new entry frame, and runs them from the event that it gives.
///
/// # Safety
/// The thread is running, and the newest of the frames is the stub frame of a trampoline.
pub unsafe fn resume_java(thread: &mut Thread, bytes: usize, mut fill: Fill) {
    type Callback = extern "C" fn(&mut Thread, *mut u64, &mut Fill) -> Event;
    extern "C" fn callback(thread: &mut Thread, place: *mut u64, fill: &mut Fill) -> Event {
        fill(thread, place)
    }
    type Resume = extern "C" fn(&mut Thread, usize, Callback, &mut Fill);
    // SAFETY: the stub has this signature.
    unsafe { std::mem::transmute::<usize, Resume>(crate::jit::stubs().resume)(thread, bytes, callback, &mut fill) }
}
