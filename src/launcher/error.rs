//! What the user is told when a launch fails. Where `java` has words for a failure, these are its words.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use super::cmd;
use super::find_jdk::Origin;
use crate::jdk::installation::JdkError;
use crate::options::Stream;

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
    BadHeap(&'static str),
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
        let option = option.to_string_lossy();
        LaunchError::BadOption(match option.strip_prefix("-XX:") {
            Some(name) => format!("Unrecognized VM option '{}'", name.trim_start_matches(['+', '-'])),
            None => format!("Unrecognized option: {option}"),
        })
    }

    /// Where `java` prints this message.
    pub(super) fn stream(&self) -> Stream {
        if matches!(self, LaunchError::BadHeap(_)) { Stream::Stdout } else { Stream::Stderr }
    }
}
