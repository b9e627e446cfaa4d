//! This process: its executable, its user, and making it one that nobody waits for.

use std::slice;

/// A path to the running executable, even if its file has been replaced since.
pub const EXECUTABLE: &str = "/proc/self/exe";

/// The executable's ELF notes, among which is the linker's hash of the whole build.
pub fn build_notes() -> impl Iterator<Item = &'static [u8]> {
    // SAFETY: the kernel passes the address and the number of the executable's program headers.
    let headers: &[libc::Elf64_Phdr] = unsafe {
        slice::from_raw_parts(libc::getauxval(libc::AT_PHDR) as *const _, libc::getauxval(libc::AT_PHNUM) as usize)
    };
    let own = headers.iter().find(|header| header.p_type == libc::PT_PHDR);
    let base = own.map_or(0, |own| headers.as_ptr() as u64 - own.p_vaddr);
    headers.iter().filter(|header| header.p_type == libc::PT_NOTE).map(move |notes| {
        // SAFETY: a note segment lies in one that is loaded for good.
        unsafe { slice::from_raw_parts((base + notes.p_vaddr) as *const u8, notes.p_memsz as usize) }
    })
}

pub fn user_id() -> u32 {
    // SAFETY: `geteuid` has no preconditions.
    unsafe { libc::geteuid() }
}

/// Leaves the caller's session, lets go of its files beyond the standard three, and runs only on idle processors.
/// Nothing in this process may have opened a file yet.
pub fn retire_to_background() {
    // SAFETY: no descriptor above 2 is owned by anything here, and `priority` is valid for reading.
    unsafe {
        libc::setsid();
        libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0);
        let priority: libc::sched_param = std::mem::zeroed();
        libc::sched_setscheduler(0, libc::SCHED_IDLE, &priority);
    }
}
