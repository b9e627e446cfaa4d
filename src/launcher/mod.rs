//! From `java`'s command line to a running program.
//!
//! [`prepare`] parses the options, chooses the JDK and sets up the class path. It starts nothing: it ends either in a
//! [`Launch`], which is all that a VM needs, or in a message and an exit code. `run` takes it from there.

mod cmd;
mod environment;
mod errand;
mod error;
mod find_jdk;
mod home;
mod line;
mod program;
mod run;
mod settings;
mod sizes;
mod spelling;
#[cfg(test)]
mod tests;
mod words;

use std::env;
use std::ffi::{OsStr, OsString};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use crate::cache::{self, Errand, Plan};
use crate::classpath::{Additions, Classpath, Entry};
use crate::jdk::installation::Jdk;
use crate::jdk::tools::Tool;
use crate::options::{Options, Stream};
use cmd::Cmd;
use environment::Environment;
use error::LaunchError;
use line::CommandLine;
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

/// Does what `java` does with a command line, or what the tool that its first word names does.
pub fn main(words: impl IntoIterator<Item = OsString>) -> anyhow::Result<ExitCode> {
    let words: Vec<_> = words.into_iter().collect();
    if let Some(errand) = Errand::parse(&words) {
        return errand::run(errand);
    }
    match prepare(words) {
        ControlFlow::Break(code) => Ok(code),
        ControlFlow::Continue(launch) => run::run(Plan::new(&launch.jdk, &launch.options, &launch.classpath), launch),
    }
}

/// Prepares a launch, or else does what needs no VM, or says why there is no launch, and gives the exit code.
pub fn prepare(words: impl IntoIterator<Item = OsString>) -> ControlFlow<ExitCode, Launch> {
    let mut words = words.into_iter();
    let executable = PathBuf::from(words.next().unwrap_or_default());
    match try_prepare(executable.file_name().unwrap_or_default(), words.collect()) {
        Ok(Some(launch)) => ControlFlow::Continue(launch),
        Ok(None) => ControlFlow::Break(ExitCode::SUCCESS),
        Err(error) => {
            error.stream().say(&error.to_string());
            ControlFlow::Break(ExitCode::FAILURE)
        }
    }
}

fn try_prepare(name: &OsStr, mut words: Vec<OsString>) -> Result<Option<Launch>, LaunchError> {
    let mut environment = Environment::of_process();
    if name != env!("CARGO_PKG_NAME") {
        environment.made_home = home::of_process();
    }
    if let Some(tool) = Tool::named(name) {
        let (jdk, _) = find_jdk::find_jdk(None, &environment, |_| false)?;
        words = home::tool_command(tool, &jdk, words, &mut environment);
    }
    let line = CommandLine::parse(words)?;
    if let Some(option) = &line.cmd.help {
        settings::stream_of(option).say(&cmd::help());
        return Ok(None);
    }
    if line.cmd.cache_clear || line.cmd.cache_info {
        let report = if line.cmd.cache_clear { cache::clear() } else { cache::describe() };
        Stream::Stdout.say(&report.map_err(|error| LaunchError::Cache(error.to_string()))?);
        return Ok(None);
    }
    let new_home = line.cmd.make_home.clone();
    let launch = Launch::new(line, &environment)?;
    let Some(folder) = new_home else { return Ok(Some(launch)) };
    let folder = home::make(&folder, &launch.jdk).map_err(LaunchError::CannotMakeHome)?;
    Stream::Stdout.say(&format!("Made a home for Java {}. Set JAVA_HOME to {}", launch.jdk.release, folder.display()));
    Ok(None)
}

impl Launch {
    fn new(mut line: CommandLine, environment: &Environment) -> Result<Launch, LaunchError> {
        let mut program = Program::choose(&line.cmd, line.operands.first()).map_err(|error| {
            let earlier = line.first_unknown().map(LaunchError::unrecognized);
            earlier.or_else(|| settings::options(&line, &[]).err()).unwrap_or(error)
        })?;
        let class_path = |cmd: &Cmd| cmd.class_path.clone().or(environment.class_path.clone());
        let (jdk, origin) = find_jdk::find_jdk(line.cmd.jre.as_deref(), environment, |directory| {
            program.lies_under(directory, class_path(&line.cmd).as_deref(), line.cmd.module_path.as_deref())
        })?;
        let unknown = line.complete(environment, &jdk)?;
        match &program {
            Program::Source(file) if !jdk.runs_source_files() => program = Program::Class(file.into()),
            Program::Source(_) => line.cmd.add_modules.push("ALL-DEFAULT".into()),
            _ => {}
        }
        let mut options = settings::options(&line, &unknown)?;
        let CommandLine { cmd, operands: mut arguments, .. } = line;
        let user = program.class_path(class_path(&cmd).as_deref(), jdk.default_class_path())?;
        let classpath = Classpath::new(&jdk.classes, additions(&cmd, &options, &jdk, user));
        if options.verbose {
            Stream::Stdout.say(&format!("JRE: {} (Java {}, {origin})\n{classpath}", jdk.home.display(), jdk.release));
        }
        if options.flags.prints_flags {
            let lines: String = options.flags.report().iter().map(|flag| format!("\n{flag}")).collect();
            Stream::Stdout.say(&format!("[Global flags]{lines}"));
        }

        options.properties.push(("sun.java.launcher".into(), "SUN_STANDARD".into()));
        if !matches!(program, Program::Query(_)) {
            let command: Vec<_> = cmd.module.iter().chain(&arguments).map(OsString::as_os_str).collect();
            options.properties.push(("sun.java.command".into(), command.join(OsStr::new(" "))));
        }
        if matches!(program, Program::Class(_) | Program::Jar(_)) {
            arguments.remove(0);
        }
        if jdk.has_modules() && !cmd.boot_append.is_empty() {
            options.properties.push(("jdk.boot.class.path.append".into(), cmd.boot_append.join(OsStr::new(":"))));
        }
        Ok(Launch { jdk, classpath, options, program, arguments })
    }
}

fn additions(cmd: &Cmd, options: &Options, jdk: &Jdk, user: Vec<Entry>) -> Additions {
    let entries = |list: &OsString| -> Vec<_> { env::split_paths(list).map(Entry::at).collect() };
    let folders = |property| options.property(property).map(|list| env::split_paths(list).collect::<Vec<_>>());
    let endorsed = match jdk.has_modules() {
        true => Vec::new(),
        false => folders("java.endorsed.dirs").unwrap_or_else(|| vec![jdk.home.join("lib/endorsed")]),
    };
    let endorsed = endorsed.iter().filter(|folder| *folder != Path::new(""));
    let endorsed =
        endorsed.flat_map(|folder| Entry::files_in(folder, |it| it.ends_with(b".jar") || it.ends_with(b".zip")));
    let patches = cmd.patch_module.iter().map(|patch| settings::split_at(patch, b'='));
    Additions {
        boot_prepend: cmd.boot_prepend.iter().rev().flat_map(entries).chain(endorsed).collect(),
        boot: cmd.boot_path.as_ref().map(entries),
        boot_append: cmd.boot_append.iter().flat_map(entries).collect(),
        patches: patches.map(|(module, list)| (module.to_string_lossy().into(), entries(&list))).collect(),
        extension_dirs: folders("java.ext.dirs"),
        user,
    }
}
