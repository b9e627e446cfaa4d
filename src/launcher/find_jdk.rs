//! Chooses the JDK. One that the user named must be usable; the other places are merely tried.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use super::environment::Environment;
use super::error::LaunchError;
use crate::jdk::installation::Jdk;

/// The links by which distributions mark their default JDK.
const DEFAULT_NAMES: [&str; 3] = ["default-java", "default", "java"];

/// Why a JDK was chosen, in order of precedence.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    Option,
    MadeHome,
    WorkingDirectory,
    JavaHome,
    Path,
    System,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Origin::Option => "named by -Xjre",
            Origin::MadeHome => "the home that this java is in",
            Origin::WorkingDirectory => "./jre, beside the program",
            Origin::JavaHome => "named by JAVA_HOME",
            Origin::Path => "home of the java on PATH",
            Origin::System => "found in the system's JDK folders",
        })
    }
}

/// `is_program_under` tells whether the program to run lies under a directory. A JDK's C libraries get loaded, so
/// a `jre` folder that merely happens to be in the working directory must not be trusted.
pub fn find_jdk(
    option: Option<&Path>,
    environment: &Environment,
    is_program_under: impl Fn(&Path) -> bool,
) -> Result<(Jdk, Origin), LaunchError> {
    let named = |path: &Path, origin| match Jdk::open(path) {
        Ok(jdk) => Ok((jdk, origin)),
        Err(cause) => Err(LaunchError::BadJdk { origin, path: path.to_owned(), cause }),
    };
    if let Some(path) = option {
        return named(path, Origin::Option);
    }
    if let Some(path) = &environment.made_home {
        return named(path, Origin::MadeHome);
    }
    if let Some(directory) = &environment.working_dir
        && directory.join("jre").is_dir()
        && is_program_under(directory)
        && let Some(jdk) = try_open(&directory.join("jre"))
    {
        return Ok((jdk, Origin::WorkingDirectory));
    }
    if let Some(path) = &environment.java_home {
        return named(path, Origin::JavaHome);
    }
    if let Some(jdk) = environment.path.iter().find_map(|directory| home_of(&directory.join("java"))) {
        return Ok((jdk, Origin::Path));
    }
    Ok((installed(&environment.system_folders).ok_or(LaunchError::NoJdk)?, Origin::System))
}

/// The JDK whose `bin/java` this is or links to. A version manager's script, or rjvm itself, is in none.
fn home_of(java: &Path) -> Option<Jdk> {
    try_open(java.canonicalize().ok()?.parent()?.parent()?)
}

/// The system's default JDK, or else its newest.
fn installed(folders: &[PathBuf]) -> Option<Jdk> {
    let mut defaults = folders.iter().flat_map(|folder| DEFAULT_NAMES.map(|name| folder.join(name)));
    defaults.find_map(|path| try_open(&path)).or_else(|| {
        let children = folders.iter().flat_map(fs::read_dir).flatten().map_while(Result::ok);
        children.filter_map(|child| try_open(&child.path())).min_by_key(|jdk| (Reverse(jdk.release), jdk.home.clone()))
    })
}

fn try_open(path: &Path) -> Option<Jdk> {
    Jdk::open(path).inspect_err(|cause| log::debug!("{} is not a usable JDK: {cause}", path.display())).ok()
}
