use std::process::{self, ExitCode};
use std::{env, panic};

fn main() -> anyhow::Result<ExitCode> {
    env_logger::init();
    // A thread that unwound would leave the others waiting for it at the next safepoint.
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        report(panic);
        process::abort()
    }));
    rjvm::launcher::main(env::args_os())
}
