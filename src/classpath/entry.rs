//! The places that a class path can name.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fmt, fs, slice};

use super::{Archive, Image, Tier};

/// A part of a class path. Paths are kept as typed, and an empty one is the working directory.
#[derive(Clone, Debug)]
pub enum Entry {
    Directory(PathBuf),
    /// A zip or jar file, which need not exist. `opened` spares the search from indexing it a second time.
    Zip {
        path: PathBuf,
        opened: Option<Arc<Archive>>,
    },
    /// `dir/*`, with the jars that were in `dir` at launch. There is at least one.
    Wildcard {
        pattern: PathBuf,
        jars: Vec<Entry>,
    },
    Composite(Vec<Entry>),
    /// The modules of the JDK's image that belong to one loader.
    Jimage(Arc<Image>, Tier),
}

impl Entry {
    /// Parses a list like `classes:lib/*:a.jar`.
    pub fn parse_list(list: &OsStr) -> Vec<Entry> {
        env::split_paths(list).map(|path| Entry::wildcard(&path).unwrap_or_else(|| Entry::at(path))).collect()
    }

    /// The directory or else the archive at `path`.
    pub fn at(path: PathBuf) -> Entry {
        if or_working_directory(&path).is_dir() { Entry::Directory(path) } else { Entry::zip(path) }
    }

    pub(super) fn zip(path: PathBuf) -> Entry {
        Entry::Zip { path, opened: None }
    }

    /// Like `java`, leaves a pattern alone if it matches nothing or if a file is really called `*`.
    fn wildcard(pattern: &Path) -> Option<Entry> {
        let directory = pattern.as_os_str().as_bytes().strip_suffix(b"*")?;
        if !matches!(directory, [] | [.., b'/']) || pattern.exists() {
            return None;
        }
        let is_jar = |name: &[u8]| (name.ends_with(b".jar") || name.ends_with(b".JAR")) && !name.contains(&b':');
        let jars = Entry::files_in(Path::new(OsStr::from_bytes(directory)), is_jar);
        (!jars.is_empty()).then(|| Entry::Wildcard { pattern: pattern.to_owned(), jars })
    }

    /// The accepted files of a directory, in the file system's order, which is the order that `java` searches in.
    pub fn files_in(directory: &Path, accept: impl Fn(&[u8]) -> bool) -> Vec<Entry> {
        let files = fs::read_dir(or_working_directory(directory)).into_iter().flatten().map_while(Result::ok);
        let names = files.map(|file| file.file_name()).filter(|name| accept(name.as_bytes()));
        names.map(|name| Entry::at(directory.join(name))).collect()
    }

    /// The directories, archives and images in this entry, in search order.
    pub(super) fn leaves(&self) -> Vec<&Entry> {
        match self {
            Entry::Wildcard { jars: parts, .. } | Entry::Composite(parts) => {
                parts.iter().flat_map(Entry::leaves).collect()
            }
            leaf => vec![leaf],
        }
    }

    fn paths(&self) -> Vec<&OsStr> {
        match self {
            Entry::Directory(path) | Entry::Zip { path, .. } => vec![path.as_os_str()],
            Entry::Jimage(image, _) => vec![image.path().as_os_str()],
            Entry::Wildcard { jars: parts, .. } | Entry::Composite(parts) => {
                parts.iter().flat_map(Entry::paths).collect()
            }
        }
    }

    /// The entry as a list of paths, with wildcards expanded.
    pub fn to_path_list(&self) -> OsString {
        self.paths().join(OsStr::new(":"))
    }
}

/// One indented line for each place searched.
impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (leaves, note) = match self {
            Entry::Composite(parts) if parts.is_empty() => return writeln!(f, "  (none)"),
            Entry::Composite(parts) => return parts.iter().try_for_each(|part| part.fmt(f)),
            Entry::Wildcard { pattern, jars } => (&jars[..], format!(" (from {})", pattern.display())),
            Entry::Jimage(_, Tier::Boot) => (slice::from_ref(self), " (boot modules)".into()),
            Entry::Jimage(_, Tier::Extension) => (slice::from_ref(self), " (platform modules)".into()),
            _ => (slice::from_ref(self), String::new()),
        };
        leaves.iter().flat_map(Entry::paths).try_for_each(|path| {
            let path = or_working_directory(Path::new(path));
            writeln!(f, "  {}{note}{}", path.display(), if path.exists() { "" } else { " (missing)" })
        })
    }
}

pub(super) fn or_working_directory(path: &Path) -> &Path {
    if path.as_os_str().is_empty() { Path::new(".") } else { path }
}
