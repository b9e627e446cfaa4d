//! Which image a launch can use, and whether the JDK is still the one that it was made from.

use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::hash::{BuildHasher, Hasher};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};

use rustc_hash::{FxBuildHasher, FxHasher};

use super::Refusal;
use crate::classpath::Classpath;
use crate::jdk::installation::Jdk;
use crate::jdk::properties::is_module_option;
use crate::jit::x64;
use crate::options::{CacheUse, Options, Verification};
use crate::os::process;

/// A jimage's index and a jar's central directory lie within this much of an end of their file.
const INDEX_BYTES: u64 = 3 << 20;
/// The beginnings of the names of the classes that an image can hold.
const LIBRARY_PACKAGES: [&str; 4] = ["java", "jdk", "sun", "com/sun"];

/// All that must be the same for two launches to share an image, as lines for people to read.
#[derive(PartialEq, Eq)]
pub struct Key(pub String);

impl Key {
    pub fn new(jdk: &Jdk, module_options: &[(OsString, OsString)]) -> Self {
        let mut text = format!("{}\n{}\ncpu: {}\n", jdk.home.display(), build_line(), x64::features().join(" "));
        text.extend(module_options.iter().map(|(name, value)| format!("{}: {value:?}\n", name.display())));
        Self(text)
    }

    pub fn of_launch(jdk: &Jdk, options: &Options, classpath: &Classpath) -> Result<Self, Refusal> {
        let has = |name| options.property(name).is_some();
        let assertions = &options.assertions;
        let mut enabled = assertions.directives.iter().filter(|directive| directive.enabled);
        let is_in_library = |name: &str| LIBRARY_PACKAGES.iter().any(|start| name.starts_with(start));
        let obstacles = [
            (options.cache == CacheUse::Off, "-Xshare:off"),
            (options.interpret_only, "-Xint"),
            (options.verification == Verification::All, "-Xverify:all"),
            (!options.agents.is_empty(), "-javaagent"),
            (options.skips_finalizers, "--finalization=disabled"),
            (assertions.system_default || enabled.any(|it| is_in_library(&it.name)), "-ea for the JDK's classes"),
            (classpath.changes_library(), "a boot class path or a patch"),
            (has("jdk.module.path") || has("jdk.module.upgrade.path"), "a module path"),
        ];
        match obstacles.into_iter().find(|(is_given, _)| *is_given) {
            Some((_, option)) => Err(Refusal::Option(option)),
            None => Ok(Self::new(jdk, &module_options(options))),
        }
    }

    /// What the names of the image's files start with.
    pub fn stem(&self) -> String {
        format!("{:016x}", FxBuildHasher.hash_one(&self.0))
    }
}

pub fn module_options(options: &Options) -> Vec<(OsString, OsString)> {
    options.properties.iter().filter(|(name, _)| is_module_option(name)).cloned().collect()
}

/// The line of a key that names this executable.
pub fn build_line() -> String {
    let mut hasher = FxHasher::default();
    process::build_notes().for_each(|notes| hasher.write(notes));
    format!("build: {:016x}", hasher.finish())
}

/// What the file system changes whenever a file is written, and no program can put back.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Identity {
    pub inode: u64,
    pub changed: u64,
}

impl From<&Metadata> for Identity {
    fn from(file: &Metadata) -> Self {
        Self { inode: file.ino(), changed: (file.ctime() * 1_000_000_000 + file.ctime_nsec()) as u64 }
    }
}

pub fn identities(jdk: &Jdk) -> Vec<Identity> {
    let absent = Identity { inode: 0, changed: 0 };
    jdk.files().map(|path| fs::metadata(path).map_or(absent, |file| Identity::from(&file))).collect()
}

/// A digest of the JDK's sizes and indexes, which stays the same when the JDK is copied.
pub fn fingerprint(jdk: &Jdk) -> io::Result<u64> {
    let (mut digest, mut buffer) = (FxHasher::default(), vec![0; 64 << 10]);
    for file in jdk.files().filter(|path| path.exists()).map(File::open) {
        let (file, step) = (file?, buffer.len() as u64);
        let len = file.metadata()?.len();
        digest.write_u64(len);
        let is_near_an_end = |&offset: &u64| offset < INDEX_BYTES || offset + step + INDEX_BYTES > len;
        for offset in (0..len).step_by(step as usize).filter(is_near_an_end) {
            let piece = &mut buffer[..step.min(len - offset) as usize];
            file.read_exact_at(piece, offset)?;
            digest.write_u32(crc32fast::hash(piece));
        }
    }
    Ok(digest.finish())
}
