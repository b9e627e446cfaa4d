use std::env;
use std::process::ExitCode;

fn main() -> anyhow::Result<ExitCode> {
    env_logger::init();
    rjvm::launcher::main(env::args_os().skip(1))
}
