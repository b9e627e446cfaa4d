//! The cache's folder. It holds machine code, so nothing is used that anyone but the user or root can write.
//!
//! Files appear by renaming, and are never written in place. Whoever holds the lock owns the `work` folder.

use std::fs::{self, DirBuilder, File, Metadata, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::{env, process};

use super::image::{self, Image};
use super::{Refusal, key};
use crate::os::process::user_id;

const LOCK: &str = "lock";
const WORK: &str = "work";
const LARGEST_TOTAL: u64 = 1 << 30;
const WRITABLE_BY_OTHERS: u32 = 0o022;
const READABLE_BY_OTHERS: u32 = 0o044;

pub struct Store {
    pub folder: PathBuf,
}

fn check_trust(path: &Path, file: &Metadata) -> Result<(), Refusal> {
    let is_trusted = (file.uid() == 0 || file.uid() == user_id()) && file.mode() & WRITABLE_BY_OTHERS == 0;
    if is_trusted { Ok(()) } else { Err(Refusal::Untrusted(path.to_owned())) }
}

impl Store {
    pub fn locate() -> Result<Self, Refusal> {
        let absolute = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let parent = absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")));
        let folder = parent.ok_or(Refusal::NoFolder)?.join(env!("CARGO_PKG_NAME"));
        fs::metadata(&folder).map_or(Ok(()), |found| check_trust(&folder, &found))?;
        Ok(Self { folder })
    }

    pub fn open(&self, name: &str) -> Result<(File, Metadata), Refusal> {
        let path = self.folder.join(name);
        let file = File::open(&path).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => Refusal::Missing,
            _ => error.into(),
        })?;
        let metadata = file.metadata()?;
        check_trust(&path, &metadata).map(|()| (file, metadata))
    }

    /// Makes the folder, and opens the file that its one writer locks.
    pub fn lock_file(&self) -> io::Result<File> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
        File::options().append(true).create(true).mode(0o600).open(self.folder.join(LOCK))
    }

    pub fn work(&self) -> PathBuf {
        self.folder.join(WORK)
    }

    /// Puts a small file in place.
    pub fn put(&self, name: &str, contents: &[u8]) -> io::Result<()> {
        let draft = self.folder.join(format!("{name}.{}", process::id()));
        let written = File::options().write(true).create_new(true).mode(0o600).open(&draft)?.write_all(contents);
        written.and_then(|()| self.publish(&draft, name)).inspect_err(|_| drop(fs::remove_file(&draft)))
    }

    /// Gives a finished file its name, and the readers that the folder has.
    pub fn publish(&self, draft: &Path, name: &str) -> io::Result<()> {
        let readers = fs::metadata(&self.folder)?.mode() & READABLE_BY_OTHERS;
        fs::set_permissions(draft, Permissions::from_mode(0o600 | readers))?;
        fs::rename(draft, self.folder.join(name))
    }

    /// Lets every user read what is there, and what is to come.
    pub fn share(&self) -> io::Result<()> {
        fs::set_permissions(&self.folder, Permissions::from_mode(0o755))?;
        let private = self.files()?.into_iter().filter(|(_, file)| file.mode() & READABLE_BY_OTHERS == 0);
        private.into_iter().try_for_each(|(path, _)| fs::set_permissions(path, Permissions::from_mode(0o644)))
    }

    /// What is stored, the most recently read first.
    fn files(&self) -> io::Result<Vec<(PathBuf, Metadata)>> {
        let children = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            children => {
                children?.filter_map(|child| child.and_then(|child| Ok((child.path(), child.metadata()?))).ok())
            }
        };
        let mut files: Vec<_> = children.filter(|(path, file)| file.is_file() && !path.ends_with(LOCK)).collect();
        files.sort_by_key(|(_, file)| -file.atime().max(file.mtime()));
        Ok(files)
    }

    /// Drops what has been unused for longest, until the rest is within the limit.
    pub fn evict(&self) -> io::Result<()> {
        let mut total = 0;
        let mut excess = self.files()?.into_iter().skip_while(|(_, file)| {
            total += file.len();
            total <= LARGEST_TOTAL
        });
        excess.try_for_each(|(path, _)| fs::remove_file(path))
    }
}

fn megabytes(files: &[(PathBuf, Metadata)]) -> String {
    format!("{:.1} MB", files.iter().map(|(_, file)| file.len()).sum::<u64>() as f64 / f64::from(1 << 20))
}

/// The report of `--cache-info`.
pub fn describe() -> Result<String, Refusal> {
    let store = Store::locate()?;
    let files = store.files()?;
    let mut report = format!("{}: {}", store.folder.display(), megabytes(&files));
    for file in files.iter().filter(|(path, _)| path.extension().is_some_and(|it| it == image::EXTENSION)) {
        report += &format!("\n{:>10}  boot image ", megabytes(std::slice::from_ref(file)));
        let Ok(image) = File::open(&file.0).map_err(Refusal::from).and_then(Image::read) else {
            report += "(damaged)";
            continue;
        };
        let lines: Vec<&str> = image.key().0.lines().collect();
        let (home, options) = (lines.first().unwrap_or(&""), lines.iter().filter(|line| line.starts_with("jdk.")));
        report += &options.fold(format!("for {home}"), |text, option| format!("{text}, {option}"));
        if !lines.contains(&key::build_line().as_str()) {
            report += " (of another build of rjvm)";
        }
    }
    Ok(report)
}

/// Does `--cache-clear`, once any writer has finished.
pub fn clear() -> Result<String, Refusal> {
    let store = Store::locate()?;
    let _lock =
        store.folder.exists().then(|| store.lock_file().and_then(|file| file.lock().map(|()| file))).transpose()?;
    let files = store.files()?;
    files.iter().try_for_each(|(path, _)| fs::remove_file(path))?;
    if store.work().exists() {
        fs::remove_dir_all(store.work())?;
    }
    Ok(format!("Removed {} from {}", megabytes(&files), store.folder.display()))
}
