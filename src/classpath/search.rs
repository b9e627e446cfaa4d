//! The search through one tier's entries.
//!
//! A manifest's `Class-Path` comes right after its jar, so the order is known only as far as jars have been opened.
//! The opened places form a list that only grows at its end: searches walk it without a lock, and the first to reach
//! the end opens the next place.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::{fs, io};

use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use super::entry::or_working_directory;
use super::meta_index::MetaIndex;
use super::{Archive, ClasspathError, Entry, Found, Image, Manifest, Source, Tier, url};

pub(super) struct SearchPath {
    entry: Entry,
    /// The release that multi-release jars serve. The boot loader knows nothing of them.
    release: Option<u16>,
    first: Link,
    unopened: Mutex<Unopened>,
}

/// The next opened place, or `None` at the end of the path.
type Link = OnceLock<Option<Box<Opened>>>;

struct Opened {
    place: Place,
    next: Link,
}

enum Place {
    Directory(Arc<Path>),
    Archive(Arc<Archive>),
    /// A jar of the JDK, which stays closed until a name with one of the prefixes is sought.
    Indexed {
        path: PathBuf,
        prefixes: Vec<String>,
        opened: OnceLock<Option<Box<Place>>>,
    },
    Modules(Arc<Image>, Tier),
}

struct Unopened {
    tier: Tier,
    /// A stack: the next to open is last.
    entries: Vec<(Entry, NamedBy)>,
    /// The jar opened last, whose `Class-Path` is not needed until a search goes past it.
    latest_jar: Option<Arc<Archive>>,
    seen: FxHashSet<PathBuf>,
    meta_index: MetaIndex,
}

#[derive(Clone, Copy, PartialEq)]
enum NamedBy {
    Launcher,
    Manifest,
}

impl SearchPath {
    pub fn new(entry: Entry, tier: Tier, release: u16) -> SearchPath {
        let entries = entry.leaves().into_iter().rev().map(|leaf| (leaf.clone(), NamedBy::Launcher)).collect();
        let unopened = Mutex::new(Unopened {
            tier,
            entries,
            latest_jar: None,
            seen: FxHashSet::default(),
            meta_index: MetaIndex::default(),
        });
        SearchPath { entry, release: (tier != Tier::Boot).then_some(release), first: Link::new(), unopened }
    }

    pub fn entry(&self) -> &Entry {
        &self.entry
    }

    /// Reads the first file of this name.
    pub fn read(&self, file: &str) -> Result<Option<Found>, ClasspathError> {
        let open_next = || self.unopened.lock().open_next().map(|place| Box::new(Opened { place, next: Link::new() }));
        let mut link = &self.first;
        while let Some(opened) = link.get_or_init(open_next) {
            if let Some(found) = self.read_from(&opened.place, file)? {
                return Ok(Some(found));
            }
            link = &opened.next;
        }
        Ok(None)
    }

    fn read_from(&self, place: &Place, file: &str) -> Result<Option<Found>, ClasspathError> {
        match place {
            Place::Directory(directory) => {
                let path = directory.join(file);
                match fs::read(&path) {
                    Ok(bytes) => Ok(Some(Found { bytes, source: Source::Directory(directory.clone()) })),
                    Err(cause) if cause.kind() == io::ErrorKind::NotFound || !path.is_file() => Ok(None),
                    Err(cause) => Err(ClasspathError::new(file, directory, cause)),
                }
            }
            Place::Archive(archive) => {
                let bytes = match self.release {
                    Some(release) => archive.read_for_release(file, release)?,
                    None => archive.read(file)?,
                };
                Ok(bytes.map(|bytes| Found { bytes, source: Source::Archive(archive.clone()) }))
            }
            Place::Indexed { prefixes, .. } if !prefixes.iter().any(|prefix| file.starts_with(prefix)) => Ok(None),
            Place::Indexed { path, opened, .. } => {
                let opened = opened.get_or_init(|| open_archive(path).map(Place::Archive).map(Box::new));
                opened.as_ref().map_or(Ok(None), |place| self.read_from(place, file))
            }
            Place::Modules(image, tier) => image.read_in_tier(*tier, file),
        }
    }
}

fn open_archive(path: &Path) -> Option<Arc<Archive>> {
    Archive::open(path).inspect_err(|error| log::info!("{error}")).ok().map(Arc::new)
}

impl Unopened {
    fn open_next(&mut self) -> Option<Place> {
        if let Some(jar) = self.latest_jar.take() {
            self.push_class_path(&jar);
        }
        loop {
            let (entry, named_by) = self.entries.pop()?;
            if let Some(place) = self.open(entry, named_by) {
                return Some(place);
            }
        }
    }

    fn push_class_path(&mut self, jar: &Archive) {
        for url in jar.manifest().into_iter().flat_map(Manifest::class_path).rev() {
            let Some(path) = url::resolve(jar.path(), url) else { continue };
            let is_directory = matches!(url.rsplit('/').next(), Some("" | "." | ".."));
            let entry = if is_directory { Entry::Directory(path) } else { Entry::zip(path) };
            self.entries.push((entry, NamedBy::Manifest));
        }
    }

    /// Like `java`, passes over whatever is missing or is no archive.
    fn open(&mut self, entry: Entry, named_by: NamedBy) -> Option<Place> {
        match entry {
            Entry::Directory(path) => Some(Place::Directory(self.first_visit(path, named_by)?.into())),
            Entry::Zip { path, opened } => {
                let path = self.first_visit(path, named_by)?;
                if let Some(prefixes) = (self.tier != Tier::User).then(|| self.meta_index.prefixes(&path)).flatten() {
                    return Some(Place::Indexed { path, prefixes, opened: OnceLock::new() });
                }
                let archive = opened.or_else(|| open_archive(&path))?;
                self.latest_jar = (self.tier != Tier::Boot).then(|| archive.clone());
                Some(Place::Archive(archive))
            }
            Entry::Jimage(image, tier) => Some(Place::Modules(image, tier)),
            Entry::Wildcard { .. } | Entry::Composite(_) => unreachable!("only leaves are opened"),
        }
    }

    /// The path by which classes will know their source, unless it has been searched already.
    fn first_visit(&mut self, path: PathBuf, named_by: NamedBy) -> Option<PathBuf> {
        let is_canonicalised = self.tier != Tier::Boot && named_by == NamedBy::Launcher;
        let path = or_working_directory(&path);
        let path = if is_canonicalised { path.canonicalize().ok()? } else { path.to_owned() };
        self.seen.insert(path.clone()).then_some(path)
    }
}
