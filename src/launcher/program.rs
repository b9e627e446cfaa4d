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
use crate::jdk::program::Query;

#[derive(Clone, Debug, PartialEq)]
pub enum Program {
    /// A class's name as typed, with dots or slashes.
    Class(OsString),
    /// A jar whose manifest has a `Main-Class`.
    Jar(PathBuf),
    /// `module` or `module/class`.
    Module(OsString),
    /// A source file, which the JDK's compiler is to run.
    Source(PathBuf),
    Query(Query),
}

impl Program {
    /// What the options name, or else the first of the words after them.
    pub(super) fn choose(cmd: &Cmd, operand: Option<&OsString>) -> Result<Program, LaunchError> {
        let query = (cmd.version.as_deref().map(|option| Query::Version(stream_of(option))))
            .or(cmd.full_version.as_deref().map(|option| Query::FullVersion(stream_of(option))))
            .or(cmd.list_modules.then_some(Query::Modules))
            .or(cmd.describe_module.clone().map(Query::Module))
            .or((cmd.validate_modules || cmd.make_home.is_some()).then_some(Query::Nothing));
        if let Some(query) = query {
            return Ok(Program::Query(query));
        }
        if let Some(module) = &cmd.module {
            return Ok(Program::Module(module.clone()));
        }
        let is_source = |name: &OsString| name.as_encoded_bytes().ends_with(b".java") && Path::new(name).exists();
        match (operand.cloned(), cmd.jar) {
            (Some(file), false) if cmd.source.is_some() || is_source(&file) => Ok(Program::Source(file.into())),
            (Some(class), false) => Ok(Program::Class(class)),
            (Some(jar), true) => Ok(Program::Jar(jar.into())),
            (None, false) => Err(LaunchError::NoProgram),
            (None, true) => {
                Err(LaunchError::MissingValue { option: "-jar".into(), requires: "jar file specification" })
            }
        }
    }

    /// The user's class path, given the one that was asked for and the one that stands in for none.
    pub(super) fn class_path(&self, asked: Option<&OsStr>, default: &str) -> Result<Vec<Entry>, LaunchError> {
        Ok(match self {
            Program::Jar(path) => vec![Entry::Zip { path: path.clone(), opened: Some(open_main_jar(path)?) }],
            Program::Module(_) if asked.is_none_or(OsStr::is_empty) => Vec::new(),
            Program::Class(_) | Program::Source(_) => Entry::parse_list(asked.unwrap_or(".".as_ref())),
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
            Program::Jar(path) | Program::Source(path) => is_under(path),
            Program::Module(_) => module_path.is_some_and(|list| env::split_paths(list).all(|path| is_under(&path))),
            Program::Query(_) => false,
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
