//! Finds and reads class files for the three built-in loaders.
//!
//! An [`Entry`] says where to look, and a [`Classpath`] holds one list of entries for each [`Tier`]. Nothing here
//! knows of the VM: delegation between loaders is the caller's business, and class files are only bytes.
//!
//! An archive is opened when a search first reaches it, and stays open. Files are read with `pread`, never mapped,
//! so any number of threads read at once without a lock, and what has been read does not stay resident.

mod archive;
mod central_directory;
mod entry;
mod file;
mod jimage;
mod library;
mod manifest;
mod meta_index;
mod search;
#[cfg(test)]
mod tests;
mod url;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

pub use archive::Archive;
pub use entry::Entry;
pub use jimage::Image;
pub use library::ClassLibrary;
pub use manifest::Manifest;
use parking_lot::RwLock;
use search::SearchPath;

/// One of the built-in loaders. `Extension` is the platform loader from JDK 9 on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tier {
    Boot,
    Extension,
    User,
}

/// A class file, and where it was.
#[derive(Debug)]
pub struct Found {
    pub bytes: Vec<u8>,
    pub source: Source,
}

/// Where a class came from. Displays as the URL of the class's code source.
#[derive(Clone, Debug)]
pub enum Source {
    Directory(Arc<Path>),
    Archive(Arc<Archive>),
    Module(Arc<str>),
}

impl Source {
    /// The source as `-verbose:class` names it: the URL, except that the boot loader's files are plain paths.
    pub fn origin(&self, tier: Tier) -> String {
        match (self, tier) {
            (Source::Directory(path), Tier::Boot) => path.display().to_string(),
            (Source::Archive(archive), Tier::Boot) => archive.path().display().to_string(),
            _ => self.to_string(),
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Source::Directory(path) => write!(f, "file:{}/", url::encode(path).trim_end_matches('/')),
            Source::Archive(archive) => write!(f, "file:{}", url::encode(archive.path())),
            Source::Module(name) => write!(f, "jrt:/{name}"),
        }
    }
}

/// A file that exists but cannot be read, or is damaged.
#[derive(Debug, thiserror::Error)]
#[error("cannot read {name} from {}: {cause}", path.display())]
pub struct ClasspathError {
    /// What was being read.
    pub name: String,
    /// The directory, archive or image that holds it.
    pub path: PathBuf,
    pub cause: io::Error,
}

impl ClasspathError {
    fn new(name: &str, path: &Path, cause: io::Error) -> Self {
        ClasspathError { name: name.to_owned(), path: path.to_owned(), cause }
    }
}

/// What the command line adds to the JDK's own classes.
#[derive(Default)]
pub struct Additions {
    /// JDK 8's `-Xbootclasspath/p` and endorsed jars.
    pub boot_prepend: Vec<Entry>,
    /// JDK 8's `-Xbootclasspath`, which replaces the JDK's own boot jars.
    pub boot: Option<Vec<Entry>>,
    /// `--patch-module`, by module.
    pub patches: Vec<(String, Vec<Entry>)>,
    /// `-Xbootclasspath/a`.
    pub boot_append: Vec<Entry>,
    /// `java.ext.dirs`, which replaces JDK 8's extension directories.
    pub extension_dirs: Option<Vec<PathBuf>>,
    pub user: Vec<Entry>,
}

/// The search paths of the built-in loaders.
pub struct Classpath {
    boot: SearchPath,
    /// What agents have added to the boot class path.
    appended: RwLock<Vec<SearchPath>>,
    ext: SearchPath,
    user: SearchPath,
    patches: Vec<(String, SearchPath)>,
    image: Option<Arc<Image>>,
    changes_library: bool,
}

impl Classpath {
    pub fn new(library: &ClassLibrary, additions: Additions) -> Classpath {
        let search = |tier, entries| SearchPath::new(Entry::Composite(entries), tier, library.release());
        let is_extended = !(additions.boot_prepend.is_empty() && additions.boot_append.is_empty());
        let changes_library = is_extended || additions.boot.is_some() || !additions.patches.is_empty();
        // The first classes are read before any module is defined.
        let base_patch = additions.patches.iter().filter(|(module, _)| module == "java.base").flat_map(|(_, it)| it);
        let first = base_patch.cloned().chain(additions.boot_prepend);
        let boot = first.chain(additions.boot.unwrap_or_else(|| library.boot_entries())).chain(additions.boot_append);
        Classpath {
            boot: search(Tier::Boot, boot.collect()),
            appended: RwLock::default(),
            ext: search(Tier::Extension, library.extension_entries(additions.extension_dirs)),
            user: search(Tier::User, additions.user),
            patches: additions.patches.into_iter().map(|(module, it)| (module, search(Tier::Boot, it))).collect(),
            image: library.image().cloned(),
            changes_library,
        }
    }

    /// Whether the bootstrap loader or a module has classes that are not the JDK's.
    pub fn changes_library(&self) -> bool {
        self.changes_library
    }

    /// Searches one tier, and no other, for a class named like `java/lang/Object`.
    pub fn read_class(&self, tier: Tier, name: &str) -> Result<Option<Found>, ClasspathError> {
        let Some(file) = class_file_name(name) else { return Ok(None) };
        match self.search_path(tier).read(&file)? {
            None if tier == Tier::Boot => {
                self.appended.read().iter().find_map(|it| it.read(&file).transpose()).transpose()
            }
            found => Ok(found),
        }
    }

    pub fn append_to_boot(&self, path: PathBuf) {
        self.appended.write().push(SearchPath::new(Entry::at(path), Tier::Boot, 0));
    }

    /// Appends what a list of URLs in the manifest of `jar` names.
    pub fn append_to_boot_from(&self, jar: &Path, urls: &str) {
        urls.split_ascii_whitespace()
            .filter_map(|url| url::resolve(jar, url))
            .for_each(|path| self.append_to_boot(path));
    }

    /// Reads a class from one module of the JDK's image or from its patch, whichever loader the module belongs to.
    pub fn read_from_module(&self, module: &str, name: &str) -> Result<Option<Found>, ClasspathError> {
        let (Some(image), Some(file)) = (&self.image, class_file_name(name)) else { return Ok(None) };
        let patch = self.patches.iter().find(|(patched, _)| patched == module);
        match patch.map(|(_, patch)| patch.read(&file)).transpose()?.flatten() {
            None => image.read(module, &file),
            patched => Ok(patched),
        }
    }

    /// The module of the JDK's image that holds a package named like `java/lang`.
    pub fn module_of_package(&self, package: &str) -> Option<&str> {
        self.image.as_ref()?.module_of_package(package).inspect_err(|error| log::warn!("{error}")).ok()?
    }

    /// The value of `java.class.path`: the user's entries as typed, with wildcards expanded.
    pub fn user_path(&self) -> OsString {
        self.user.entry().to_path_list()
    }

    /// The jar of `-jar`, which the launcher has opened.
    pub fn main_jar(&self) -> Option<&Archive> {
        match self.user.entry().leaves().first()? {
            Entry::Zip { opened, .. } => opened.as_deref(),
            _ => None,
        }
    }

    /// The value of `sun.boot.class.path`.
    pub fn boot_path(&self) -> OsString {
        self.boot.entry().to_path_list()
    }

    fn search_path(&self, tier: Tier) -> &SearchPath {
        match tier {
            Tier::Boot => &self.boot,
            Tier::Extension => &self.ext,
            Tier::User => &self.user,
        }
    }
}

/// Lists the entries in search order, for `-verbose`.
impl fmt::Display for Classpath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (title, tier) in [("Bootstrap", Tier::Boot), ("Extension", Tier::Extension), ("User", Tier::User)] {
            write!(f, "{title} class path:\n{}", self.search_path(tier).entry())?;
        }
        Ok(())
    }
}

/// The directory or archive in which a search of a user's entries finds a class. This needs no JDK.
pub fn holder_of(entries: Vec<Entry>, name: &str) -> Option<PathBuf> {
    let search = SearchPath::new(Entry::Composite(entries), Tier::User, u16::MAX);
    match search.read(&class_file_name(name)?).ok()??.source {
        Source::Directory(path) => Some(path.to_path_buf()),
        Source::Archive(archive) => Some(archive.path().to_owned()),
        Source::Module(_) => None,
    }
}

/// The relative path of a class's file. A name that no class can have has none, so no name leads out of an entry.
fn class_file_name(name: &str) -> Option<String> {
    let is_legal = name.split('/').all(|part| !part.is_empty() && !part.contains(['.', '\0']));
    is_legal.then(|| [name, ".class"].concat())
}
