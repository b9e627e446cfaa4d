//! What the flags ask for when the heap is full, before any `OutOfMemoryError` is thrown.

use std::process::{self, Command};
use std::sync::atomic::{AtomicBool, Ordering};

use super::{Thread, vm};
use crate::options::Stream;

const EXIT_STATUS: i32 = 3;

pub(super) fn react(thread: &mut Thread, message: &str) {
    static HAS_REACTED: AtomicBool = AtomicBool::new(false);
    if HAS_REACTED.swap(true, Ordering::Relaxed) {
        return;
    }
    let flags = &vm().options.flags;
    let error = format!("java.lang.OutOfMemoryError: {message}");
    for command in flags.commands_when_full.split(';').map(str::trim).filter(|command| !command.is_empty()) {
        let command = command.replace("%p", &process::id().to_string());
        vm().options.report_stream().say(&format!("#\n# {error}\n#   Executing /bin/sh -c \"{command}\"..."));
        if let Err(cause) = thread.blocking(|| Command::new("/bin/sh").args(["-c", &command]).status()) {
            Stream::Stderr.say(&format!("rjvm cannot run the command of -XX:OnOutOfMemoryError: {cause}"));
        }
    }
    if flags.aborts_when_full {
        vm().options.report_stream().say(&format!("Aborting due to {error}"));
        process::abort();
    }
    if flags.exits_when_full {
        vm().options.report_stream().say(&format!("Terminating due to {error}"));
        process::exit(EXIT_STATUS);
    }
}
