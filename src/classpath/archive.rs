//! An open zip or jar file.

use std::collections::BTreeSet;
use std::hash::Hasher;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{fmt, io};

use hashbrown::HashTable;
use rustc_hash::FxHasher;

use super::central_directory::{CentralDirectory, Data, RecordOffset};
use super::file::{Framing, SharedFile, damaged, inflate};
use super::{ClasspathError, Manifest};

const STORED: u16 = 0;
const DEFLATED: u16 = 8;
const META_INF: &[u8] = b"META-INF/";
/// The oldest release that a multi-release jar may have a folder for.
const BASE_RELEASE: u16 = 8;

/// A zip file, indexed by the hashes of its entries' names.
pub struct Archive {
    path: PathBuf,
    file: SharedFile,
    directory: CentralDirectory,
    index: HashTable<(NameHash, RecordOffset)>,
    meta_inf: MetaInf,
    manifest: OnceLock<Option<Manifest>>,
}

#[derive(Clone, Copy, PartialEq)]
struct NameHash(u32);

impl NameHash {
    fn of(name: &[u8]) -> NameHash {
        let mut hasher = FxHasher::default();
        hasher.write(name);
        NameHash(hasher.finish() as u32)
    }

    /// The table takes its bucket from the low bits and its tag from the high bits.
    fn widen(self) -> u64 {
        u64::from(self.0) << 32 | u64::from(self.0)
    }
}

/// What the names under `META-INF/` tell. As in the JDK, their case does not matter.
#[derive(Default)]
struct MetaInf {
    manifest_name: Option<String>,
    is_signed: bool,
    releases: BTreeSet<u16>,
}

impl MetaInf {
    fn note(&mut self, name: &[u8]) {
        let Some((folder, rest)) = name.split_at_checked(META_INF.len()) else { return };
        if !folder.eq_ignore_ascii_case(META_INF) {
            return;
        }
        let rest = String::from_utf8_lossy(rest).to_ascii_uppercase();
        if rest == "MANIFEST.MF" {
            self.manifest_name = Some(String::from_utf8_lossy(name).into_owned());
        } else if let Some((release, _)) = rest.strip_prefix("VERSIONS/").and_then(|rest| rest.split_once('/')) {
            self.releases.extend(release.parse::<u16>().ok().filter(|release| *release >= BASE_RELEASE));
        } else if [".SF", ".RSA", ".DSA", ".EC"].iter().any(|suffix| rest.ends_with(suffix)) {
            self.is_signed = true;
        }
    }
}

impl Archive {
    /// Opens and indexes the file, reading nothing but its central directory.
    pub fn open(path: &Path) -> Result<Archive, ClasspathError> {
        Self::index(path, |_| false).map_err(|cause| ClasspathError::new("the central directory", path, cause))
    }

    /// Reads the first class file, without the cost of indexing what follows it.
    pub fn first_class(path: &Path) -> Result<Option<Vec<u8>>, ClasspathError> {
        let mut first = None;
        let start = Self::index(path, |name| {
            first = name.ends_with(b".class").then(|| String::from_utf8_lossy(name).into_owned());
            first.is_some()
        });
        let start = start.map_err(|cause| ClasspathError::new("the central directory", path, cause))?;
        first.map_or(Ok(None), |name| start.read(&name))
    }

    fn index(path: &Path, mut is_last: impl FnMut(&[u8]) -> bool) -> io::Result<Archive> {
        let file = SharedFile::open(path)?;
        let directory = CentralDirectory::locate(&file)?;
        let mut index = HashTable::with_capacity(directory.expected_count());
        let mut meta_inf = MetaInf::default();
        directory.scan(&file, |name, offset| {
            let hash = NameHash::of(name);
            index.insert_unique(hash.widen(), (hash, offset), |(hash, _)| hash.widen());
            meta_inf.note(name);
            !is_last(name)
        })?;
        log::debug!("indexed {} entries of {}", index.len(), path.display());
        Ok(Archive { path: path.to_owned(), file, directory, index, meta_inf, manifest: OnceLock::new() })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether the jar has signature files, which only the JDK's own code can check.
    pub fn is_signed(&self) -> bool {
        self.meta_inf.is_signed
    }

    /// The main section of the manifest, unless that is missing or damaged.
    pub fn manifest(&self) -> Option<&Manifest> {
        let read = || self.read_manifest().inspect_err(|error| log::warn!("{error}")).ok()?;
        self.manifest.get_or_init(read).as_ref()
    }

    fn read_manifest(&self) -> Result<Option<Manifest>, ClasspathError> {
        let Some(name) = &self.meta_inf.manifest_name else { return Ok(None) };
        let parse = |bytes| Manifest::parse(bytes).map_err(|cause| ClasspathError::new(name, &self.path, cause));
        self.read(name)?.map(parse).transpose()
    }

    /// Reads the entry of exactly this name.
    pub fn read(&self, name: &str) -> Result<Option<Vec<u8>>, ClasspathError> {
        let read = || self.find(name.as_bytes())?.map(|data| self.extract(&data)).transpose();
        read().map_err(|cause| ClasspathError::new(name, &self.path, cause))
    }

    /// Reads an entry as the given Java release sees it: a multi-release jar serves the newest edition allowed.
    pub fn read_for_release(&self, name: &str, release: u16) -> Result<Option<Vec<u8>>, ClasspathError> {
        let releases = &self.meta_inf.releases;
        if release > BASE_RELEASE && !releases.is_empty() && self.manifest().is_some_and(Manifest::is_multi_release) {
            for edition in releases.range(..=release).rev() {
                if let Some(bytes) = self.read(&format!("META-INF/versions/{edition}/{name}"))? {
                    return Ok(Some(bytes));
                }
            }
        }
        self.read(name)
    }

    /// Of several entries with one name the last counts, as in the JDK.
    fn find(&self, name: &[u8]) -> io::Result<Option<Data>> {
        let hash = NameHash::of(name);
        let mut last = None;
        for &(other, offset) in self.index.iter_hash(hash.widen()) {
            if other == hash
                && last.as_ref().is_none_or(|(latest, _)| offset > *latest)
                && let Some(data) = self.directory.data(&self.file, offset, name)?
            {
                last = Some((offset, data));
            }
        }
        Ok(last.map(|(_, data)| data))
    }

    fn extract(&self, data: &Data) -> io::Result<Vec<u8>> {
        let stored = self.file.read(data.offset, data.stored_size)?;
        match data.method {
            STORED => Ok(stored),
            DEFLATED => inflate(&stored, data.size, Framing::Raw),
            method => Err(damaged(format!("compression method {method} is not supported"))),
        }
    }
}

impl fmt::Debug for Archive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Archive").field(&self.path).finish()
    }
}
