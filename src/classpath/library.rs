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

/// The file that holds `java.lang.Object`.
#[derive(Clone, Debug)]
enum Core {
    Jar(Arc<Archive>),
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
            let jar = Archive::open(&home.join(RUNTIME_JAR))?;
            let object = jar.read(OBJECT)?;
            (Core::Jar(Arc::new(jar)), object)
        };
        let Some(&[0xca, 0xfe, 0xba, 0xbe, _, _, high, low, ..]) = object.as_deref() else {
            return Err(ClasspathError::new(OBJECT, home, damaged("it is missing or is no class file")));
        };
        let release = u16::from_be_bytes([high, low]).saturating_sub(CLASS_VERSION_OF_RELEASE_ZERO);
        Ok(ClassLibrary { home: home.to_owned(), release, core })
    }

    /// The Java release, by the version of `java.lang.Object`: not every JDK has a `release` file.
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
            Core::Jar(_) => None,
        }
    }

    pub(super) fn boot_entries(&self) -> Vec<Entry> {
        match &self.core {
            Core::Image(image) => vec![Entry::Jimage(image.clone(), Tier::Boot)],
            Core::Jar(runtime) => {
                let jar = |name| Entry::Zip {
                    path: self.home.join(name),
                    opened: (name == RUNTIME_JAR).then(|| runtime.clone()),
                };
                BOOT_JARS.into_iter().map(jar).chain([Entry::Directory(self.home.join("classes"))]).collect()
            }
        }
    }

    pub(super) fn extension_entries(&self, directories: Option<Vec<PathBuf>>) -> Vec<Entry> {
        match &self.core {
            Core::Image(image) => vec![Entry::Jimage(image.clone(), Tier::Extension)],
            Core::Jar(_) => (directories.unwrap_or_else(|| self.extension_dirs()).iter())
                .filter(|directory| !directory.as_os_str().is_empty())
                .flat_map(|directory| Entry::files_in(directory, |name| name != b"meta-index"))
                .collect(),
        }
    }
}
