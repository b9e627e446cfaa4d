//! Signals. A handler only counts the signal and posts a semaphore; a thread in [`next_caught`] does the rest.

use std::cell::UnsafeCell;
use std::ffi::c_int;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicU32, Ordering};

/// Linux's signals, from number 1.
const NAMES: [&str; 31] = [
    "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2", "PIPE", "ALRM", "TERM",
    "STKFLT", "CHLD", "CONT", "STOP", "TSTP", "TTIN", "TTOU", "URG", "XCPU", "XFSZ", "VTALRM", "PROF", "WINCH", "IO",
    "PWR", "SYS",
];
pub const QUIT: c_int = libc::SIGQUIT;
const RESERVED: [c_int; 4] = [libc::SIGFPE, libc::SIGILL, libc::SIGSEGV, libc::SIGQUIT];
/// A process that was started with one of these ignored, as `nohup` does, goes on ignoring it.
pub const TERMINATING: [c_int; 3] = [libc::SIGHUP, libc::SIGINT, libc::SIGTERM];

struct Semaphore(UnsafeCell<MaybeUninit<libc::sem_t>>);

// SAFETY: it is only ever handed to the semaphore functions, which are made for sharing.
unsafe impl Sync for Semaphore {}

static ARRIVALS: Semaphore = Semaphore(UnsafeCell::new(MaybeUninit::uninit()));
static CAUGHT: [AtomicU32; NAMES.len() + 1] = [const { AtomicU32::new(0) }; NAMES.len() + 1];

/// What a signal does, numbered as `Signal.handle0` numbers it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Disposition {
    Default = 0,
    Ignore = 1,
    Catch = 2,
}

extern "C" fn catch(signal: c_int) {
    CAUGHT[signal as usize].fetch_add(1, Ordering::SeqCst);
    // SAFETY: `prepare` has initialised the semaphore, and a handler may post it.
    unsafe { libc::sem_post(ARRIVALS.0.get().cast()) };
}

extern "C" fn drop_signal(_: c_int) {}

/// Comes before all else here. Failed writes become errors instead of signals, in a way that children do not inherit.
pub fn prepare() {
    // SAFETY: no handler uses the semaphore yet.
    unsafe { libc::sem_init(ARRIVALS.0.get().cast(), 0, 0) };
    for signal in [libc::SIGPIPE, libc::SIGXFSZ] {
        install(signal, drop_signal as *const () as usize);
    }
}

/// Makes `SIGQUIT`, which programs cannot handle, arrive at [`next_caught`].
pub fn catch_quit() {
    install(QUIT, catch as *const () as usize);
}

/// Lets the calling thread take `SIGQUIT` and the signals that end a process. HotSpot's children start with some blocked.
pub fn unblock() {
    let mut set = MaybeUninit::uninit();
    // SAFETY: the set is emptied before it is used.
    unsafe {
        libc::sigemptyset(set.as_mut_ptr());
        TERMINATING.iter().chain(&[QUIT]).for_each(|&signal| _ = libc::sigaddset(set.as_mut_ptr(), signal));
        libc::pthread_sigmask(libc::SIG_UNBLOCK, set.as_ptr(), std::ptr::null_mut());
    }
}

fn install(signal: c_int, handler: libc::sighandler_t) -> libc::sighandler_t {
    // SAFETY: the handlers of this module do only what a handler may.
    unsafe { libc::signal(signal, handler) }
}

/// The number of a signal named like `INT`.
pub fn number(name: &str) -> Option<c_int> {
    NAMES.iter().position(|known| *known == name).map(|index| index as c_int + 1)
}

/// Changes what a signal does and returns what it did, unless the signal is not the program's to change.
pub fn dispose(signal: c_int, disposition: Disposition) -> Option<Disposition> {
    if RESERVED.contains(&signal) || !(1..=NAMES.len() as c_int).contains(&signal) {
        return None;
    }
    let handler = match disposition {
        Disposition::Default => libc::SIG_DFL,
        Disposition::Ignore => libc::SIG_IGN,
        Disposition::Catch => catch as *const () as usize,
    };
    match install(signal, handler) {
        libc::SIG_ERR => None,
        libc::SIG_DFL => Some(Disposition::Default),
        libc::SIG_IGN => {
            if TERMINATING.contains(&signal) {
                install(signal, libc::SIG_IGN);
            }
            Some(Disposition::Ignore)
        }
        _ => Some(Disposition::Catch),
    }
}

pub fn raise(signal: c_int) {
    // SAFETY: any number may be raised.
    unsafe { libc::raise(signal) };
}

/// Waits for a signal whose disposition is `Catch`.
pub fn next_caught() -> c_int {
    let take = |count: &AtomicU32| count.fetch_update(Ordering::SeqCst, Ordering::SeqCst, |n| n.checked_sub(1)).is_ok();
    loop {
        if let Some(signal) = CAUGHT.iter().position(take) {
            return signal as c_int;
        }
        // SAFETY: `prepare` has initialised the semaphore.
        unsafe { libc::sem_wait(ARRIVALS.0.get().cast()) };
    }
}
