//! All that a launch depends on besides its command line and the files that it names.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use super::line::VARIABLES;

/// The folders in which Linux distributions and vendors install JDKs.
const SYSTEM_FOLDERS: [&str; 4] = ["/usr/lib/jvm", "/usr/lib64/jvm", "/usr/java", "/opt/java"];

#[derive(Default)]
pub struct Environment {
    /// Without links. It is unknown if it has been deleted.
    pub working_dir: Option<PathBuf>,
    pub class_path: Option<OsString>,
    /// The variables that hold options and are set.
    pub option_variables: Vec<(&'static str, OsString)>,
    /// The made home whose `java` or other tool is running.
    pub made_home: Option<PathBuf>,
    pub java_home: Option<PathBuf>,
    /// The directories on `PATH`.
    pub path: Vec<PathBuf>,
    pub system_folders: Vec<PathBuf>,
}

impl Environment {
    pub fn of_process() -> Environment {
        Environment {
            working_dir: env::current_dir().ok(),
            class_path: env::var_os("CLASSPATH"),
            option_variables: VARIABLES.into_iter().filter_map(|name| Some((name, env::var_os(name)?))).collect(),
            made_home: None,
            java_home: env::var_os("JAVA_HOME").filter(|home| !home.is_empty()).map(PathBuf::from),
            path: env::var_os("PATH").iter().flat_map(env::split_paths).collect(),
            system_folders: SYSTEM_FOLDERS.map(PathBuf::from).into(),
        }
    }

    pub fn options(&self, variable: &str) -> Option<&OsStr> {
        self.option_variables.iter().find(|(name, _)| *name == variable).map(|(_, value)| value.as_os_str())
    }
}
