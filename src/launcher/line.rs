//! Reading a command line, and the variables that add to it.
//!
//! clap does not read `java`'s single-dash spellings, so a pass over the words up to the main class looks each one up
//! in the table of flags and rewrites it as `--field=value`.

use std::ffi::{OsStr, OsString};

use super::cmd::{self, Cmd, Role};
use super::environment::Environment;
use super::error::LaunchError;
use super::spelling::Match;
use super::words::{Words, split_variable};
use crate::jdk::installation::Jdk;
use crate::options::Stream;

pub const LAUNCHER_VARIABLE: &str = "JDK_JAVA_OPTIONS";
const FIRST_VM_VARIABLE: &str = "JAVA_TOOL_OPTIONS";
const LAST_VM_VARIABLE: &str = "_JAVA_OPTIONS";
pub const VARIABLES: [&str; 3] = [LAUNCHER_VARIABLE, FIRST_VM_VARIABLE, LAST_VM_VARIABLE];

/// One option, with its value.
#[derive(Debug)]
struct Given {
    typed: OsString,
    role: Role,
    field: &'static str,
    for_clap: OsString,
    /// As one word.
    for_vm: OsString,
}

impl Given {
    fn unknown(typed: OsString) -> Given {
        Given { typed, role: Role::Unknown, field: "", for_clap: OsString::new(), for_vm: OsString::new() }
    }
}

#[derive(Debug)]
pub struct CommandLine {
    pub cmd: Cmd,
    options: Vec<Given>,
    /// The words after the options.
    pub operands: Vec<OsString>,
}

impl CommandLine {
    /// Parses the words after the executable's name.
    pub fn parse(words: impl IntoIterator<Item = OsString>) -> Result<CommandLine, LaunchError> {
        let (options, operands) = split(Words::new(words, true))?;
        Ok(CommandLine { cmd: interpret(&options)?, options, operands })
    }

    /// Adds the options in the environment, and then drops those that the JDK's own `java` would not know.
    /// They are returned, since whether they are an error depends on the rest.
    pub fn complete(&mut self, environment: &Environment, jdk: &Jdk) -> Result<Vec<OsString>, LaunchError> {
        let typed_count = self.options.len();
        let from_launcher = match environment.options(LAUNCHER_VARIABLE).filter(|_| jdk.has_modules()) {
            Some(value) => launcher_options(value)?,
            None => Vec::new(),
        };
        self.options.splice(..0, vm_options(environment, FIRST_VM_VARIABLE)?.into_iter().chain(from_launcher));
        self.options.extend(vm_options(environment, LAST_VM_VARIABLE)?);
        let is_unknown = |option: &mut Given| match option.role {
            Role::Modules | Role::MainModule | Role::ModuleQuery => !jdk.has_modules(),
            Role::BootPath => jdk.has_modules(),
            role => role == Role::Unknown,
        };
        let unknown: Vec<_> = self.options.extract_if(.., is_unknown).map(|option| option.typed).collect();
        if self.options.len() != typed_count || !unknown.is_empty() {
            self.cmd = interpret(&self.options)?;
        }
        Ok(unknown)
    }

    pub fn first_unknown(&self) -> Option<&OsStr> {
        self.options.iter().find(|option| option.role == Role::Unknown).map(|option| option.typed.as_os_str())
    }

    /// The options that are the VM's rather than the launcher's.
    pub fn vm_arguments(&self) -> Vec<OsString> {
        self.options.iter().filter(|option| option.role.is_for_vm()).map(|option| option.for_vm.clone()).collect()
    }
}

fn interpret(options: &[Given]) -> Result<Cmd, LaunchError> {
    let known = options.iter().filter(|option| option.role != Role::Unknown);
    let fields: Vec<_> = known.clone().map(|option| option.field).collect();
    Ok(Cmd::parse(&fields, known.map(|option| &option.for_clap))?)
}

/// The options, and the words after them.
fn split(mut words: Words) -> Result<(Vec<Given>, Vec<OsString>), LaunchError> {
    let is_option = |word: &OsString| word.as_encoded_bytes().starts_with(b"-");
    let mut options = Vec::new();
    while let Some(typed) = words.take()? {
        if !is_option(&typed) {
            return Ok((options, [typed].into_iter().chain(words.rest()).collect()));
        }
        let Some((flag, found)) = cmd::look_up(&typed) else {
            options.push(Given::unknown(typed));
            continue;
        };
        let long = OsString::from(["--", flag.field].concat());
        let (for_clap, for_vm) = match found {
            Match::Switch => (long, typed.clone()),
            Match::Value(value) => (assignment(&long, value), typed.clone()),
            Match::ValueFollows => {
                let missing = || LaunchError::MissingValue { option: typed.clone(), requires: flag.requires };
                let value = words.take()?.filter(|next| !is_option(next)).ok_or_else(missing)?;
                (assignment(&long, &value), assignment(flag.long_spelling().as_ref(), &value))
            }
        };
        words.reads_files &= flag.field != "no_argument_files";
        options.push(Given { typed, role: flag.role, field: flag.field, for_clap, for_vm });
        if flag.role.is_last() {
            break;
        }
    }
    Ok((options, words.rest().collect()))
}

fn assignment(name: &OsStr, value: &OsStr) -> OsString {
    [name, value].join(OsStr::new("="))
}

fn words_of(variable: &'static str, value: &OsStr) -> Result<Vec<OsString>, LaunchError> {
    split_variable(value).ok_or(LaunchError::UnmatchedQuote(variable))
}

fn launcher_options(value: &OsStr) -> Result<Vec<Given>, LaunchError> {
    Stream::Stderr.say(&format!("NOTE: Picked up {LAUNCHER_VARIABLE}: {}", value.display()));
    let (options, operands) = split(Words::new(words_of(LAUNCHER_VARIABLE, value)?, true))?;
    match options.iter().find(|option| option.role.is_last() || option.typed == "-jar") {
        Some(option) => Err(LaunchError::NotInVariable(option.typed.clone(), LAUNCHER_VARIABLE)),
        None if !operands.is_empty() => Err(LaunchError::ClassInVariable(LAUNCHER_VARIABLE)),
        None => Ok(options),
    }
}

fn vm_options(environment: &Environment, variable: &'static str) -> Result<Vec<Given>, LaunchError> {
    let Some(value) = environment.options(variable) else { return Ok(Vec::new()) };
    Stream::Stderr.say(&format!("Picked up {variable}: {}", value.display()));
    let option = |word: OsString| {
        let option = split(Words::new([word.clone()], false)).ok().and_then(|(mut options, _)| options.pop());
        let is_allowed = |it: &Given| it.role.is_for_vm() || word.as_encoded_bytes().starts_with(b"-D");
        option.filter(is_allowed).unwrap_or_else(|| Given::unknown(word))
    };
    Ok(words_of(variable, value)?.into_iter().map(option).collect())
}
