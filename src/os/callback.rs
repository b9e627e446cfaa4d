//! C functions that are made at run time. Each is a thunk that passes its arguments, as they arrived, to a closure.

use std::arch::naked_asm;
use std::io;

use hashbrown::HashMap;
use parking_lot::Mutex;

use super::abi::{Registers, Results};
use super::memory::CodeMapping;

const THUNK_BYTES: usize = 32;
const MOST_THUNKS: usize = 1 << 20;
/// Above the heap.
const PREFERRED_START: usize = 1 << 40;

/// A call from C.
#[repr(C)]
pub struct Incoming {
    pub registers: Registers,
    pub stack: *const u64,
    pub results: Results,
}

type Handler = Box<dyn Fn(&mut Incoming) + Send + Sync>;

struct Thunks {
    code: CodeMapping,
    free: Vec<usize>,
    /// By address. A thunk points to its handler, so that needs a box of its own.
    handlers: HashMap<usize, Box<Handler>>,
}

static THUNKS: Mutex<Option<Thunks>> = Mutex::new(None);

/// The address of a new function, which lasts until it is [removed](remove).
pub fn add(handler: impl Fn(&mut Incoming) + Send + Sync + 'static) -> io::Result<usize> {
    match &mut *THUNKS.lock() {
        Some(thunks) => thunks.add(Box::new(handler)),
        none => {
            let code = CodeMapping::low(PREFERRED_START, MOST_THUNKS * THUNK_BYTES, 2 * PREFERRED_START)?;
            none.insert(Thunks { code, free: Vec::new(), handlers: HashMap::new() }).add(Box::new(handler))
        }
    }
}

/// Says whether there was such a function.
///
/// # Safety
/// It is not running, and will not be called again.
pub unsafe fn remove(address: usize) -> bool {
    let mut thunks = THUNKS.lock();
    thunks.as_mut().and_then(|thunks| thunks.handlers.remove(&address).map(|_| thunks.free.push(address))).is_some()
}

impl Thunks {
    fn add(&mut self, handler: Handler) -> io::Result<usize> {
        const MOVE_TO_R11: &[u8] = &[0x49, 0xbb];
        const MOVE_TO_RAX: &[u8] = &[0x48, 0xb8];
        const JUMP_TO_RAX: &[u8] = &[0xff, 0xe0];
        let address = self.free.pop().unwrap_or(self.code.start() + self.handlers.len() * THUNK_BYTES);
        if address == self.code.end() {
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        let handler = Box::new(handler);
        let [data, target] = [&raw const *handler as usize, receive as *const () as usize].map(usize::to_le_bytes);
        self.code.write(address, &[MOVE_TO_R11, &data, MOVE_TO_RAX, &target, JUMP_TO_RAX].concat());
        self.handlers.insert(address, handler);
        Ok(address)
    }
}

extern "C" fn dispatch(handler: &Handler, incoming: &mut Incoming) {
    handler(incoming);
}

/// Builds an [`Incoming`] for the handler in `r11`.
#[unsafe(naked)]
unsafe extern "C" fn receive() {
    naked_asm!(
        ".cfi_startproc",
        "push rbp",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        ".rept 5",
        "push 0",
        ".endr",
        "lea rax, [rbp + 16]",
        "push rax",
        ".irp n, 7, 6, 5, 4, 3, 2, 1, 0",
        "movq rax, xmm\\n",
        "push rax",
        ".endr",
        ".irp register, r9, r8, rcx, rdx, rsi, rdi",
        "push \\register",
        ".endr",
        "mov rdi, r11",
        "mov rsi, rsp",
        "call {dispatch}",
        "mov rax, [rsp + {results}]",
        "mov rdx, [rsp + {results} + 8]",
        "movq xmm0, qword ptr [rsp + {results} + 16]",
        "movq xmm1, qword ptr [rsp + {results} + 24]",
        "leave",
        ".cfi_def_cfa rsp, 8",
        "ret",
        ".cfi_endproc",
        dispatch = sym dispatch,
        results = const std::mem::offset_of!(Incoming, results),
    )
}
