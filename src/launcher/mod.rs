//! From `java`'s command line to a running program.
//!
//! [`prepare`] parses the options, chooses the JDK and sets up the class path. It starts nothing: it ends either in a
//! [`Launch`], which is all that a VM needs, or in a message and an exit code. `run` takes it from there.

mod cmd;
mod environment;
mod error;
mod find_jdk;
mod program;
mod run;
mod settings;
mod spelling;
#[cfg(test)]
mod tests;

use std::env;
use std::ffi::{OsStr, OsString};
use std::ops::ControlFlow;
use std::process::ExitCode;

use crate::classpath::{Additions, Classpath, Entry};
use crate::jdk::installation::Jdk;
use crate::options::{Options, Stream};
use cmd::CommandLine;
use environment::Environment;
use error::LaunchError;
pub use program::Program;

/// Everything that a VM is started with.
pub struct Launch {
    pub jdk: Jdk,
    pub classpath: Classpath,
    pub options: Options,
    pub program: Program,
    /// The arguments of the program's `main`.
    pub arguments: Vec<OsString>,
}

/// Does what `java` does with the words after its name.
pub fn main(words: impl IntoIterator<Item = OsString>) -> anyhow::Result<ExitCode> {
    match prepare(words) {
        ControlFlow::Break(code) => Ok(code),
        ControlFlow::Continue(launch) => run::run(launch),
    }
}

/// Prepares a launch, or prints the help or the reason why there is none and gives the exit code.
pub fn prepare(words: impl IntoIterator<Item = OsString>) -> ControlFlow<ExitCode, Launch> {
    let launch = match CommandLine::parse(words) {
        Ok(CommandLine { cmd: cmd::Cmd { help: Some(option), .. }, .. }) => {
            settings::stream_of(&option).say(&cmd::help());
            return ControlFlow::Break(ExitCode::SUCCESS);
        }
        line => line.and_then(|line| Launch::new(line, &Environment::of_process())),
    };
    match launch {
        Ok(launch) => ControlFlow::Continue(launch),
        Err(error) => {
            error.stream().say(&error.to_string());
            ControlFlow::Break(ExitCode::FAILURE)
        }
    }
}

impl Launch {
    fn new(line: CommandLine, environment: &Environment) -> Result<Launch, LaunchError> {
        let mut options = settings::options(&line)?;
        let CommandLine { cmd, module_option, operands, .. } = line;
        let mut operands = operands.into_iter();
        let program = Program::choose(&cmd, &mut operands)?;
        let arguments: Vec<_> = operands.collect();

        let class_path = cmd.class_path.as_deref().or(environment.class_path.as_deref());
        let (jdk, origin) = find_jdk::find_jdk(cmd.jre.as_deref(), environment, |directory| {
            program.lies_under(directory, class_path, cmd.module_path.as_deref())
        })?;
        if let Some(option) = module_option.filter(|_| !jdk.has_modules()) {
            return Err(LaunchError::unrecognized(&option));
        }

        let additions = Additions {
            boot_append: cmd.boot_append.iter().flat_map(env::split_paths).map(Entry::at).collect(),
            extension_dirs: options.property("java.ext.dirs").map(|list| env::split_paths(list).collect()),
            user: program.class_path(class_path, jdk.default_class_path())?,
        };
        let classpath = Classpath::new(&jdk.classes, additions);
        if options.verbose {
            Stream::Stdout.say(&format!("JRE: {} (Java {}, {origin})\n{classpath}", jdk.home.display(), jdk.release));
        }

        options.properties.push(("sun.java.launcher".into(), "SUN_STANDARD".into()));
        if let Some(name) = program.name() {
            let command: Vec<_> = [name].into_iter().chain(arguments.iter().map(OsString::as_os_str)).collect();
            options.properties.push(("sun.java.command".into(), command.join(OsStr::new(" "))));
        }
        if jdk.has_modules() && !cmd.boot_append.is_empty() {
            options.properties.push(("jdk.boot.class.path.append".into(), cmd.boot_append.join(OsStr::new(":"))));
        }
        Ok(Launch { jdk, classpath, options, program, arguments })
    }
}
