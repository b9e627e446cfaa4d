//! What the user is told when a launch fails. Where `java` has words for a failure, these are its words.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use super::cmd;
use super::find_jdk::Origin;
use super::words::LARGEST_FILE_MEGABYTES;
use crate::jdk::installation::JdkError;
use crate::options::Stream;
use crate::options::flags::Problem;

const FATAL: &str = "\
Error: Could not create the Java Virtual Machine.
Error: A fatal exception has occurred. Program will exit.";

/// A launch that ends with exit code 1. Displays as the whole message.
#[derive(Debug, thiserror::Error)]
pub enum LaunchError {
    #[error("{}", cmd::help())]
    NoProgram,
    #[error("Error: {} requires {requires}", option.display())]
    MissingValue { option: OsString, requires: &'static str },
    #[error("{0}\n{FATAL}")]
    BadOption(String),
    #[error("{0}{FATAL}")]
    BadEncoding(#[from] clap::Error),
    #[error("Error occurred during initialization of VM\n{0}")]
    CannotStart(String),
    #[error("Error: could not open `{}'", .0.display())]
    MissingArgumentFile(PathBuf),
    #[error("Error: the argument file {} is larger than {LARGEST_FILE_MEGABYTES} MB", .0.display())]
    HugeArgumentFile(PathBuf),
    #[error("Error: Unmatched quote in environment variable {0}")]
    UnmatchedQuote(&'static str),
    #[error("Error: Option {} is not allowed in environment variable {}", .0.display(), .1)]
    NotInVariable(OsString, &'static str),
    #[error("Error: Cannot specify main class in environment variable {0}")]
    ClassInVariable(&'static str),
    #[error("Error: cannot make a home: {0:#}")]
    CannotMakeHome(anyhow::Error),
    #[error("Error: cannot use the cache: {0}")]
    Cache(String),
    #[error("Error: Unable to access jarfile {}", .0.display())]
    MissingJar(PathBuf),
    #[error("Error: Invalid or corrupt jarfile {}", .0.display())]
    CorruptJar(PathBuf),
    #[error("no main manifest attribute, in {}", .0.display())]
    NoMainClass(PathBuf),
    #[error("Error: {} ({origin}) is not a usable JDK: {cause}", path.display())]
    BadJdk { origin: Origin, path: PathBuf, cause: JdkError },
    #[error(
        "Error: no JDK found. rjvm runs programs on the class library of an installed JDK.\n\
         Install one, for example with `apt install default-jdk-headless` or `dnf install java-devel`,\n\
         or name one with -Xjre <path> or JAVA_HOME."
    )]
    NoJdk,
}

impl LaunchError {
    pub(super) fn unrecognized(option: &OsStr) -> LaunchError {
        LaunchError::BadOption(format!("Unrecognized option: {}", option.display()))
    }

    /// `flag` is what follows `-XX:`.
    pub(super) fn bad_flag(flag: &str, problem: Problem) -> LaunchError {
        let complaint = match problem {
            Problem::Unknown => "Unrecognized",
            Problem::NeedsSign => "Missing +/- setting for",
            Problem::NeedsValue => "Unexpected +/- setting in",
            Problem::BadValue => "Improperly specified",
        };
        LaunchError::BadOption(format!("{complaint} VM option '{}'", flag.trim_start_matches(['+', '-'])))
    }

    /// Where `java` prints this message.
    pub(super) fn stream(&self) -> Stream {
        if matches!(self, LaunchError::CannotStart(_)) { Stream::Stdout } else { Stream::Stderr }
    }
}
