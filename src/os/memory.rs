//! Address space: reserving it, giving its pages back, and mapping code.
//!
//! A mapping hands out addresses, never Rust references, so whoever reads or writes there answers for the access.

use std::fs::File;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::{io, ptr};

use libc::{c_int, c_void};

/// The size of a transparent huge page.
pub const HUGE_PAGE_BYTES: usize = 2 << 20;

const READ_WRITE: c_int = libc::PROT_READ | libc::PROT_WRITE;

/// A part of a file that starts at a page's boundary, and is followed by zeros up to the next.
#[derive(Clone, Copy)]
pub struct FilePart<'a> {
    pub file: &'a File,
    pub offset: u64,
    pub len: usize,
}

/// Zeroed memory that costs nothing until it is touched.
#[derive(Debug)]
pub struct Mapping {
    start: usize,
    len: usize,
}

impl Mapping {
    /// Reserves `size` bytes wherever the kernel likes.
    pub fn anywhere(size: usize) -> io::Result<Mapping> {
        Mapping::map(0, size, READ_WRITE, libc::MAP_PRIVATE)
    }

    /// Reserves `size` bytes at `preferred`, or else at a free address, wholly below `ceiling`.
    pub fn low(preferred: usize, size: usize, ceiling: usize) -> io::Result<Mapping> {
        Mapping::search(preferred, size, ceiling, READ_WRITE, libc::MAP_PRIVATE)
    }

    fn search(preferred: usize, size: usize, ceiling: usize, protection: c_int, flags: c_int) -> io::Result<Mapping> {
        let highest = ceiling.saturating_sub(size);
        let upwards = (preferred..=highest).step_by(HUGE_PAGE_BYTES);
        let downwards = (1..=preferred.min(highest) / HUGE_PAGE_BYTES).rev().map(|step| step * HUGE_PAGE_BYTES);
        for address in upwards.chain(downwards) {
            match Mapping::map(address, size, protection, flags | libc::MAP_FIXED_NOREPLACE) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                outcome => return outcome,
            }
        }
        Err(io::Error::new(io::ErrorKind::OutOfMemory, format!("no {size} free bytes below address {ceiling:#x}")))
    }

    fn map(address: usize, size: usize, protection: c_int, flags: c_int) -> io::Result<Mapping> {
        let flags = flags | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: without MAP_FIXED no existing mapping is replaced.
        Mapping::adopt(unsafe { libc::mmap(address as *mut c_void, size, protection, flags, -1, 0) }, size)
    }

    fn adopt(start: *mut c_void, len: usize) -> io::Result<Mapping> {
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        Ok(Mapping { start: start as usize, len })
    }

    #[inline]
    pub fn start(&self) -> usize {
        self.start
    }

    #[inline]
    pub fn end(&self) -> usize {
        self.start + self.len
    }

    #[inline]
    #[expect(clippy::len_without_is_empty, reason = "a mapping is never empty")]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Replaces the first pages by a private copy of a file's, each read when it is first touched.
    /// Discarding those pages brings the file's contents back.
    pub fn overlay(&self, part: FilePart) -> io::Result<()> {
        self.overlay_as(part, READ_WRITE)
    }

    fn overlay_as(&self, FilePart { file, offset, len }: FilePart, protection: c_int) -> io::Result<()> {
        if len > self.len {
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        let (start, flags) = (self.start as *mut c_void, libc::MAP_PRIVATE | libc::MAP_FIXED);
        // SAFETY: only pages of this mapping are replaced.
        let mapped = unsafe { libc::mmap(start, len, protection, flags, file.as_raw_fd(), offset as i64) };
        if mapped == libc::MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(()) }
    }

    /// A copy of the first `len` bytes, which no other thread is writing.
    pub fn first_bytes(&self, len: usize) -> Vec<u8> {
        assert!(len <= self.len);
        // SAFETY: the bytes lie in this mapping, which is readable.
        unsafe { std::slice::from_raw_parts(self.start as *const u8, len) }.to_vec()
    }

    /// Makes a range of addresses read zero, and gives the whole pages in it back to the system.
    pub fn discard(&self, range: Range<usize>) {
        self.assert_holds(&range);
        let first_page = range.start.next_multiple_of(page_size()).min(range.end);
        let pages = first_page..page_start(range.end).max(first_page);
        for edge in [range.start..pages.start, pages.end..range.end] {
            // SAFETY: the edge lies in this mapping, which is writable.
            unsafe { ptr::write_bytes(edge.start as *mut u8, 0, edge.len()) };
        }
        // The kernel refuses to drop locked pages.
        if !pages.is_empty() && !self.advise(pages.clone(), libc::MADV_DONTNEED) {
            // SAFETY: as above.
            unsafe { ptr::write_bytes(pages.start as *mut u8, 0, pages.len()) };
        }
    }

    /// Asks for huge pages in a page-aligned range. The kernel is free to decline.
    pub fn prefer_huge_pages(&self, range: Range<usize>) {
        self.assert_holds(&range);
        self.advise(range, libc::MADV_HUGEPAGE);
    }

    fn advise(&self, pages: Range<usize>, advice: c_int) -> bool {
        // SAFETY: every caller has checked that the pages belong to this mapping.
        unsafe { libc::madvise(pages.start as *mut c_void, pages.len(), advice) == 0 }
    }

    fn assert_holds(&self, range: &Range<usize>) {
        let holds = self.start <= range.start && range.start <= range.end && range.end <= self.end();
        assert!(holds, "{range:#x?} is outside {self:x?}");
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this value owns the range.
        unsafe { libc::munmap(self.start as *mut c_void, self.len) };
    }
}

/// Memory for machine code, which is never writable at the address where it runs.
///
/// The pages are shared, not copied, with a forked child.
#[derive(Debug)]
pub struct CodeMapping {
    executable: Mapping,
    writable: Mapping,
}

impl CodeMapping {
    /// Places the executable view as [`Mapping::low`] does.
    pub fn low(preferred: usize, size: usize, ceiling: usize) -> io::Result<CodeMapping> {
        let executable =
            Mapping::search(preferred, size, ceiling, libc::PROT_READ | libc::PROT_EXEC, libc::MAP_SHARED)?;
        // SAFETY: an old size of zero makes a second view of a shared mapping and leaves the first alone.
        let alias = unsafe { libc::mremap(executable.start as *mut c_void, 0, size, libc::MREMAP_MAYMOVE) };
        let writable = Mapping::adopt(alias, size)?;
        // SAFETY: nothing uses the new view yet.
        if unsafe { libc::mprotect(alias, size, READ_WRITE) } != 0 {
            return Err(io::Error::last_os_error());
        }
        Ok(CodeMapping { executable, writable })
    }

    pub fn start(&self) -> usize {
        self.executable.start()
    }

    pub fn end(&self) -> usize {
        self.executable.end()
    }

    #[expect(clippy::len_without_is_empty, reason = "a mapping is never empty")]
    pub fn len(&self) -> usize {
        self.executable.len()
    }

    /// As [`Mapping::overlay`]. Those pages cannot be written afterwards.
    pub fn overlay(&self, part: FilePart) -> io::Result<()> {
        self.executable.overlay_as(part, libc::PROT_READ | libc::PROT_EXEC)
    }

    pub fn first_bytes(&self, len: usize) -> Vec<u8> {
        self.executable.first_bytes(len)
    }

    /// Makes `bytes` appear at the executable `address`. Each call costs a system call and a page fault.
    pub fn write(&self, address: usize, bytes: &[u8]) {
        self.executable.assert_holds(&(address..address + bytes.len()));
        let alias = self.writable.start + (address - self.start());
        // SAFETY: the views are equally long, so the target lies in the writable one.
        unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), alias as *mut u8, bytes.len()) };
        // A page counts as resident once for each view that maps it. Shared pages keep their contents.
        self.writable.advise(page_start(alias)..alias + bytes.len(), libc::MADV_DONTNEED);
    }
}

pub fn page_size() -> usize {
    // SAFETY: `sysconf` has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

fn page_start(address: usize) -> usize {
    address & !(page_size() - 1)
}

/// `RLIMIT_AS` in bytes, if it is set.
pub fn address_space_limit() -> Option<u64> {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: `limit` is valid for writing.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    (limit.rlim_cur != libc::RLIM_INFINITY).then_some(limit.rlim_cur)
}

/// Hints that `address`, which need not be mapped, will soon be read.
#[inline(always)]
pub fn prefetch(address: usize) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
    // SAFETY: a prefetch never faults, and every x86-64 processor has SSE.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address as *const i8) };
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Far from the addresses that the other tests of this process use.
    const QUIET: usize = 0x20_0000_0000;

    #[test]
    fn a_taken_address_yields_another_below_the_ceiling() {
        let (size, ceiling) = (HUGE_PAGE_BYTES, QUIET + 2 * HUGE_PAGE_BYTES);
        let mappings = [(); 3].map(|()| Mapping::low(QUIET, size, ceiling).unwrap());
        assert_eq!(mappings.each_ref().map(Mapping::start), [QUIET, QUIET + size, QUIET - size]);
        assert_eq!(Mapping::low(QUIET, ceiling, ceiling).unwrap_err().kind(), io::ErrorKind::OutOfMemory);
    }

    #[test]
    fn discarding_zeroes_exactly_the_range() {
        let mapping = Mapping::anywhere(4 * page_size()).unwrap();
        for range in [10..20, 100..3 * page_size() + 7, page_size()..2 * page_size(), 5..5] {
            // SAFETY: the whole mapping is writable.
            unsafe { ptr::write_bytes(mapping.start() as *mut u8, 1, mapping.len()) };
            mapping.discard(mapping.start() + range.start..mapping.start() + range.end);
            // SAFETY: nothing writes while the slice lives.
            let bytes = unsafe { std::slice::from_raw_parts(mapping.start() as *const u8, mapping.len()) };
            assert!(bytes.iter().enumerate().all(|(index, &byte)| (byte == 0) == range.contains(&index)));
        }
    }

    #[test]
    fn written_code_runs_and_is_not_writable_there() {
        let code = CodeMapping::low(2 * QUIET, 1 << 20, 3 * QUIET).unwrap();
        let entry = code.start() + page_size() - 2;
        for answer in [42, 43] {
            code.write(entry, &[0xb8, answer, 0, 0, 0, 0xc3]);
            // SAFETY: the bytes are `mov eax, answer; ret`.
            let function = unsafe { std::mem::transmute::<usize, extern "C" fn() -> u32>(entry) };
            assert_eq!(function(), u32::from(answer));
        }
        let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
        assert!(maps.contains(&format!("{:x}-{:x} r-xs", code.start(), code.end())));
    }
}
