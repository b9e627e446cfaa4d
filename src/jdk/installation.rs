//! An installed JDK: where its classes and C libraries are, and which release it is.

use std::fmt;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::classpath::{ClassLibrary, ClasspathError};

/// Where JDK 8 has the classes of its tools.
pub const TOOLS_JAR: &str = "lib/tools.jar";
const RELEASES: RangeInclusive<u16> = 8..=25;
/// Where `java.home` may be in what a user calls a JDK: itself, JDK 8's runtime, or inside a conda environment.
const HOMES: [&str; 3] = [".", "jre", "lib/jvm"];
/// JDK 8 keeps its C libraries in a folder named for the CPU.
const LIBRARY_DIRS: [&str; 2] = ["lib", "lib/amd64"];

#[derive(Clone, Debug)]
pub struct Jdk {
    /// `java.home`, without links. On JDK 8 this is the `jre` folder.
    pub home: PathBuf,
    pub release: u16,
    /// The folder that holds libjava.so.
    pub library_dir: PathBuf,
    pub classes: ClassLibrary,
}

/// Why a folder is not a usable JDK.
#[derive(Debug, thiserror::Error)]
pub enum JdkError {
    #[error("there is no such directory")]
    Missing,
    #[error("it has neither lib/modules nor jre/lib/rt.jar")]
    NoClasses,
    #[error("it has no libjava.so")]
    NoLibraries,
    #[error("it is Java {0}, and rjvm runs on {first} to {last}", first = RELEASES.start(), last = RELEASES.end())]
    Unsupported(u16),
    #[error(transparent)]
    Damaged(#[from] ClasspathError),
}

impl fmt::Display for Jdk {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "the Java {} class library in {}", self.release, self.home.display())
    }
}

impl Jdk {
    /// Opens the JDK whose home, or `jre` folder, is `path`.
    pub fn open(path: &Path) -> Result<Jdk, JdkError> {
        if !path.is_dir() {
            return Err(JdkError::Missing);
        }
        let mut homes = HOMES.iter().filter_map(|home| path.join(home).canonicalize().ok());
        let home = homes.find(|home| ClassLibrary::is_at(home)).ok_or(JdkError::NoClasses)?;
        let classes = ClassLibrary::open(&home)?;
        let release = classes.release();
        if !RELEASES.contains(&release) {
            return Err(JdkError::Unsupported(release));
        }
        let library_dir = LIBRARY_DIRS.iter().map(|dir| home.join(dir)).find(|dir| dir.join("libjava.so").is_file());
        Ok(Jdk { library_dir: library_dir.ok_or(JdkError::NoLibraries)?, home, release, classes })
    }

    /// The files that a booted VM's state comes from. Some may not exist.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.classes.boot_files().chain([self.library_dir.join("libjava.so")])
    }

    pub fn has_modules(&self) -> bool {
        self.release >= 9
    }

    pub fn runs_source_files(&self) -> bool {
        self.release >= 11
    }

    /// The folder of the tools' `bin`: on JDK 8 the one around `jre`, unless that is all there is.
    pub fn root(&self) -> &Path {
        self.home.parent().filter(|root| !self.has_modules() && root.join(TOOLS_JAR).is_file()).unwrap_or(&self.home)
    }

    /// `java.class.path` when nothing sets it and no program is named. Both values mean the working directory.
    pub fn default_class_path(&self) -> &'static str {
        if self.has_modules() { "" } else { "." }
    }

    /// The line that this release's HotSpot prints under `-verbose:class`, for a class named like `java/lang/Object`.
    pub fn class_loaded_line(&self, class: &str, origin: &str, uptime: Duration) -> String {
        let class = class.replace('/', ".");
        if self.has_modules() {
            format!("[{:.3}s][info][class,load] {class} source: {origin}", uptime.as_secs_f64())
        } else {
            format!("[Loaded {class} from {origin}]")
        }
    }
}
