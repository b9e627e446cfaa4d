//! Where a JDK keeps its classes: in jars up to release 8, in an image afterwards.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::file::damaged;
use super::{Archive, ClasspathError, Entry, Image, Tier};

const IMAGE: &str = "lib/modules";
const RUNTIME_JAR: &str = "lib/rt.jar";
const BOOT_JARS: [&str; 7] = [
    "lib/resources.jar",
    RUNTIME_JAR,
    "lib/sunrsasign.jar",
    "lib/jsse.jar",
    "lib/jce.jar",
    "lib/charsets.jar",
    "lib/jfr.jar",
];
const SHARED_EXTENSIONS: &str = "/usr/java/packages/lib/ext";
const OBJECT: &str = "java/lang/Object.class";
/// A release's class file version exceeds its number by this much.
const CLASS_VERSION_OF_RELEASE_ZERO: u16 = 44;

/// The classes of one JDK.
#[derive(Clone, Debug)]
pub struct ClassLibrary {
    home: PathBuf,
    release: u16,
    core: Core,
}

/// What holds `java.lang.Object`.
#[derive(Clone, Debug)]
enum Core {
    Jar,
    Image(Arc<Image>),
}

impl ClassLibrary {
    /// Whether `home` looks like a `java.home`.
    pub fn is_at(home: &Path) -> bool {
        home.join(IMAGE).is_file() || home.join(RUNTIME_JAR).is_file()
    }

    pub fn open(home: &Path) -> Result<ClassLibrary, ClasspathError> {
        let (core, object) = if home.join(IMAGE).is_file() {
            let image = Image::open(&home.join(IMAGE))?;
            let object = image.read("java.base", OBJECT)?.map(|found| found.bytes);
            (Core::Image(Arc::new(image)), object)
        } else {
            (Core::Jar, Archive::first_class(&home.join(RUNTIME_JAR))?)
        };
        let Some(&[0xca, 0xfe, 0xba, 0xbe, _, _, high, low, ..]) = object.as_deref() else {
            return Err(ClasspathError::new(OBJECT, home, damaged("it is missing or is no class file")));
        };
        let release = u16::from_be_bytes([high, low]).saturating_sub(CLASS_VERSION_OF_RELEASE_ZERO);
        Ok(ClassLibrary { home: home.to_owned(), release, core })
    }

    /// The Java release, by the version of its classes: not every JDK has a `release` file.
    pub fn release(&self) -> u16 {
        self.release
    }

    /// JDK 8's default for `java.ext.dirs`.
    pub fn extension_dirs(&self) -> Vec<PathBuf> {
        vec![self.home.join("lib/ext"), SHARED_EXTENSIONS.into()]
    }

    pub(super) fn image(&self) -> Option<&Arc<Image>> {
        match &self.core {
            Core::Image(image) => Some(image),
            Core::Jar => None,
        }
    }

    /// The image or the jars that the bootstrap loader reads.
    pub fn boot_files(&self) -> impl Iterator<Item = PathBuf> {
        let names = if self.image().is_some() { &[IMAGE][..] } else { &BOOT_JARS };
        names.iter().map(|name| self.home.join(name))
    }

    pub(super) fn boot_entries(&self) -> Vec<Entry> {
        match &self.core {
            Core::Image(image) => vec![Entry::Jimage(image.clone(), Tier::Boot)],
            Core::Jar => {
                self.boot_files().map(Entry::zip).chain([Entry::Directory(self.home.join("classes"))]).collect()
            }
        }
    }

    pub(super) fn extension_entries(&self, directories: Option<Vec<PathBuf>>) -> Vec<Entry> {
        match &self.core {
            Core::Image(image) => vec![Entry::Jimage(image.clone(), Tier::Extension)],
            Core::Jar => (directories.unwrap_or_else(|| self.extension_dirs()).iter())
                .filter(|directory| !directory.as_os_str().is_empty())
                .flat_map(|directory| Entry::files_in(directory, |name| name != b"meta-index"))
                .collect(),
        }
    }
}
