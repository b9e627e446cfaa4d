//! The table through which libmanagement reaches the VM. It must exist for the library to load, but the registry has
//! the natives that would use it, so all that arrives here is a request for something that the VM does not offer.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicI32, Ordering};

use crate::jdk::known::errors;
use crate::native::jni::entry::entry;
use crate::runtime::frames::java_frames;
use crate::runtime::{JResult, Thread};

/// More than any release's table has.
const SLOTS: usize = 64;
const VERSION_SLOT: usize = 2;

static REQUESTED_VERSION: AtomicI32 = AtomicI32::new(0);

fn refuse(thread: &mut Thread) -> JResult<()> {
    let caller = java_frames(thread).next().map(|frame| frame.method().signature()).unwrap_or_default();
    Err(thread.throw(&errors::UNSUPPORTED_OPERATION, format!("rjvm does not provide {caller}")))
}

#[unsafe(no_mangle)]
extern "C" fn JVM_GetManagement(version: i32) -> *const usize {
    static TABLE: LazyLock<[usize; SLOTS]> = LazyLock::new(|| {
        let mut table = [entry(refuse) as usize; SLOTS];
        table[VERSION_SLOT] = entry(|_: &mut Thread| REQUESTED_VERSION.load(Ordering::Relaxed)) as usize;
        table
    });
    REQUESTED_VERSION.store(version, Ordering::Relaxed);
    TABLE.as_ptr()
}
