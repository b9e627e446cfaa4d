//! Starting the VM and running the program to its end.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Context;

use super::{Launch, Program};
use crate::cache::Plan;
use crate::jdk::agents::{self, Occasion, StartError};
use crate::jdk::known::errors;
use crate::jdk::program::{self, Mode};
use crate::jdk::{boot, threads, traces};
use crate::options::Stream;
use crate::runtime::{JResult, Thread, Thrown, Vm, vm};

const FAILED_TO_START: &str = "Error occurred during initialization of VM";

/// Ends the process with the program's exit status, and returns only if the VM cannot be started.
pub fn run(plan: Plan, Launch { jdk, classpath, options, program, arguments }: Launch) -> anyhow::Result<ExitCode> {
    if let Err(cause) = Vm::create(options, jdk, classpath, plan.snapshot()) {
        Stream::Stdout.say(&format!("{FAILED_TO_START}\n{cause}"));
        return Ok(ExitCode::FAILURE);
    }
    plan.report();
    let main = Thread::spawn("main", None, move |thread| boot::halt(main_thread(thread, plan, &program, &arguments)));
    main.context("cannot start the main thread")?.join().unwrap_or(Ok(ExitCode::FAILURE))
}

fn main_thread(thread: &mut Thread, plan: Plan, program: &Program, arguments: &[OsString]) -> i32 {
    if let Err(thrown) = thread.scope(boot::start) {
        report_failed_boot(thread, thrown);
        return 1;
    }
    plan.note_booted();
    for agent in &vm().options.agents {
        if let Err(error) = thread.scope(|thread| agents::start(thread, agent, Occasion::CommandLine)) {
            match error {
                StartError::BadJar(problem) => Stream::Stderr.say(&problem),
                StartError::Threw(thrown) => threads::report_uncaught(thread, thrown),
            }
            Stream::Stdout.say(&format!("{FAILED_TO_START}\nprocessing of -javaagent:{} failed", agent.display()));
            return 1;
        }
    }
    let outcome = run_program(thread, program, arguments).map_err(|thrown| threads::report_uncaught(thread, thrown));
    threads::detach(thread);
    boot::shut_down(thread);
    outcome.is_err().into()
}

fn run_program(thread: &mut Thread, program: &Program, arguments: &[OsString]) -> JResult<()> {
    program::announce(thread)?;
    let (mode, name) = match program {
        Program::Query(query) => return program::answer(thread, query),
        Program::Source(_) => (Mode::Module, program::source_launcher().as_ref()),
        Program::Class(name) => (Mode::Class, name.as_os_str()),
        Program::Jar(path) => (Mode::Jar, path.as_os_str()),
        Program::Module(name) => (Mode::Module, name.as_os_str()),
    };
    let class = program::load_main_class(thread, mode, name)?;
    program::call_main(thread, class, arguments)
}

fn report_failed_boot(thread: &mut Thread, thrown: Thrown) {
    let is_incomplete = thread.pending_is(&errors::LINKAGE) && !thread.pending_is(&errors::IN_INITIALIZER);
    let exception = thread.take_exception(thrown);
    Stream::Stdout.say(&format!("{FAILED_TO_START}\n{}", traces::to_text(thread, exception)));
    if is_incomplete {
        Stream::Stderr.say(&format!("rjvm cannot boot {}: {}", vm().jdk, traces::summary(thread, exception)));
    }
}
