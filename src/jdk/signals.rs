//! The thread that passes signals to their Java handlers, among them those that run the shutdown hooks.
//! For `SIGQUIT` it prints a thread dump, unless a client wants to attach.

use super::known::{known_classes, known_methods};
use super::{attach, thread_dump, threads};
use crate::os::signals;
use crate::runtime::{JResult, Thread, vm};

known_classes! {
    SIGNAL = "jdk/internal/misc/Signal";
    SIGNAL_8 = "sun/misc/Signal";
}

known_methods! {
    DISPATCH = SIGNAL."dispatch" "(I)V";
    DISPATCH_8 = SIGNAL_8."dispatch" "(I)V";
}

pub fn start_dispatcher(thread: &mut Thread) -> JResult<()> {
    let dispatch = if vm().jdk.has_modules() { &DISPATCH } else { &DISPATCH_8 };
    if !vm().options.flags.reduces_signals {
        signals::catch_quit();
    }
    threads::start_service(thread, "Signal Dispatcher", move |thread| {
        signals::unblock();
        loop {
            let signal = thread.blocking(signals::next_caught);
            let handled = thread.scope(|thread| match signal {
                signals::QUIT if attach::is_requested() => attach::start_listener(thread),
                signals::QUIT => {
                    vm().options.report_stream().say(&thread_dump::text(thread));
                    Ok(())
                }
                _ => dispatch.call(thread, &[signal.into()]).map(drop),
            });
            if let Err(thrown) = handled {
                log::warn!("signal {signal} could not be dispatched");
                thread.discard(thrown);
            }
        }
    })
}
