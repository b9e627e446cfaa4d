//! The system's clocks.

use std::time::Duration;

/// The time since some fixed moment, which never goes back.
#[inline]
pub fn monotonic() -> Duration {
    read(libc::CLOCK_MONOTONIC)
}

/// The time of day, since the start of 1970.
#[inline]
pub fn since_epoch() -> Duration {
    read(libc::CLOCK_REALTIME)
}

#[inline]
fn read(clock: libc::clockid_t) -> Duration {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `now` is writable, and a clock that does not exist leaves it as it is.
    unsafe { libc::clock_gettime(clock, &mut now) };
    Duration::new(now.tv_sec as u64, now.tv_nsec as u32)
}

#[derive(Clone, Copy)]
pub enum CpuTime {
    Total,
    User,
}

/// The clock of one thread's time on a processor. It can be read for as long as that thread lives.
#[derive(Clone, Copy)]
pub struct CpuClock(libc::clockid_t);

impl CpuClock {
    pub fn of_current_thread() -> Self {
        let mut clock = 0;
        // SAFETY: the thread is alive, and `clock` is a valid place for the result.
        unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &raw mut clock) };
        Self(clock)
    }

    pub fn read(self, time: CpuTime) -> Duration {
        // The low bits of a clock's id tell Linux what to count.
        const KIND: libc::clockid_t = 3;
        const USER: libc::clockid_t = 1;
        match time {
            CpuTime::Total => read(self.0),
            CpuTime::User => read(self.0 & !KIND | USER),
        }
    }
}
