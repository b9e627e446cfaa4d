//! What to run, and where its classes are.

use std::env;
use std::ffi::{OsStr, OsString};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::cmd::Cmd;
use super::error::LaunchError;
use super::settings::stream_of;
use crate::classpath::{self, Archive, Entry};
use crate::options::Stream;

#[derive(Clone, Debug, PartialEq)]
pub enum Program {
    /// A class's name as typed, with dots or slashes.
    Class(OsString),
    /// A jar whose manifest has a `Main-Class`.
    Jar(PathBuf),
    /// `module` or `module/class`.
    Module(OsString),
    Version {
        to_stdout: bool,
    },
}

impl Program {
    /// Takes the main class or the jar from the front of `operands`, where there must be one.
    pub(super) fn choose(cmd: &Cmd, operands: &mut impl Iterator<Item = OsString>) -> Result<Program, LaunchError> {
        if let Some(option) = &cmd.version {
            return Ok(Program::Version { to_stdout: stream_of(option) == Stream::Stdout });
        }
        if let Some(module) = &cmd.module {
            return Ok(Program::Module(module.clone()));
        }
        match (operands.next(), cmd.jar) {
            (Some(class), false) => Ok(Program::Class(class)),
            (Some(jar), true) => Ok(Program::Jar(jar.into())),
            (None, false) => Err(LaunchError::NoProgram),
            (None, true) => {
                Err(LaunchError::MissingValue { option: "-jar".into(), requires: "jar file specification" })
            }
        }
    }

    /// The class, jar or module as typed.
    pub(super) fn name(&self) -> Option<&OsStr> {
        match self {
            Program::Class(name) | Program::Module(name) => Some(name),
            Program::Jar(path) => Some(path.as_os_str()),
            Program::Version { .. } => None,
        }
    }

    /// The user's class path, given the one that was asked for and the one that stands in for none.
    pub(super) fn class_path(&self, asked: Option<&OsStr>, default: &str) -> Result<Vec<Entry>, LaunchError> {
        Ok(match self {
            Program::Jar(path) => vec![Entry::Zip { path: path.clone(), opened: Some(open_main_jar(path)?) }],
            Program::Module(_) if asked.is_none_or(OsStr::is_empty) => Vec::new(),
            _ => Entry::parse_list(asked.unwrap_or(default.as_ref())),
        })
    }

    /// Whether the jar, the entry that holds the main class, or the whole module path is under `directory`.
    pub(super) fn lies_under(&self, directory: &Path, class_path: Option<&OsStr>, module_path: Option<&OsStr>) -> bool {
        let is_under = |path: &Path| directory.join(path).canonicalize().is_ok_and(|path| path.starts_with(directory));
        match self {
            Program::Class(name) => {
                let entries = Entry::parse_list(class_path.unwrap_or_default());
                classpath::holder_of(entries, &name.to_string_lossy().replace('.', "/")).is_some_and(|at| is_under(&at))
            }
            Program::Jar(path) => is_under(path),
            Program::Module(_) => module_path.is_some_and(|list| env::split_paths(list).all(|path| is_under(&path))),
            Program::Version { .. } => false,
        }
    }
}

fn open_main_jar(path: &Path) -> Result<Arc<Archive>, LaunchError> {
    let real_path = path.canonicalize().map_err(|_| LaunchError::MissingJar(path.into()))?;
    let jar = Archive::open(&real_path).map_err(|error| {
        log::info!("{error}");
        match error.cause.kind() {
            ErrorKind::PermissionDenied => LaunchError::MissingJar(path.into()),
            _ => LaunchError::CorruptJar(path.into()),
        }
    })?;
    let manifest = jar.manifest().ok_or_else(|| LaunchError::CorruptJar(path.into()))?;
    manifest.main_class().ok_or_else(|| LaunchError::NoMainClass(path.into()))?;
    Ok(Arc::new(jar))
}
