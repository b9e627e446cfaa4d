//! The image file, `lib/modules`, that holds a JDK's classes from release 9 on.
//!
//! Besides each `/module/path/File.class`, an image has `/modules`, which lists the locations of its modules, and a
//! `/packages/a.b` for each package, which lists the modules that have such a folder.

mod compression;
mod index;
mod loaders;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use parking_lot::RwLock;
use rustc_hash::FxHashMap;

use super::file::damaged;
use super::{ClasspathError, Found, Source, Tier};
use index::{Index, StringOffset};

/// An open image.
#[derive(Debug)]
pub struct Image {
    path: PathBuf,
    index: Index,
    /// Sorted by name.
    modules: OnceLock<Box<[Module]>>,
    /// Each package asked about so far, with its module's position in `modules`.
    packages: RwLock<FxHashMap<Box<str>, Option<usize>>>,
}

#[derive(Debug)]
struct Module {
    name: Arc<str>,
    tier: Tier,
}

impl Image {
    pub fn open(path: &Path) -> Result<Image, ClasspathError> {
        let index = Index::open(path).map_err(|cause| ClasspathError::new("the index", path, cause))?;
        Ok(Image { path: path.to_owned(), index, modules: OnceLock::new(), packages: RwLock::default() })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Reads a file, named like `java/lang/Object.class`, from a module.
    pub fn read(&self, module: &str, file: &str) -> Result<Option<Found>, ClasspathError> {
        let name = ["/", module, "/", file].concat();
        let bytes = self.resource(&name).map_err(|cause| ClasspathError::new(&name, &self.path, cause))?;
        Ok(bytes.map(|bytes| Found { bytes, source: Source::Module(module.into()) }))
    }

    /// The module that has files in a package named like `java/lang`.
    pub fn module_of_package(&self, package: &str) -> Result<Option<&str>, ClasspathError> {
        Ok(self.owner(package)?.map(|module| &*module.name))
    }

    /// Reads a file from the module of its package, if that module belongs to the given loader.
    pub(super) fn read_in_tier(&self, tier: Tier, file: &str) -> Result<Option<Found>, ClasspathError> {
        let Some((package, _)) = file.rsplit_once('/') else { return Ok(None) };
        match self.owner(package)? {
            Some(module) if module.tier == tier => self.read(&module.name, file),
            _ => Ok(None),
        }
    }

    fn owner(&self, package: &str) -> Result<Option<&Module>, ClasspathError> {
        let failed = |cause| ClasspathError::new(package, &self.path, cause);
        let modules = self.modules().map_err(failed)?;
        let known = self.packages.read().get(package).copied();
        let position = match known {
            Some(position) => position,
            None => {
                let position = self.find_owner(package, modules).map_err(failed)?;
                self.packages.write().insert(package.into(), position);
                position
            }
        };
        Ok(position.map(|position| &modules[position]))
    }

    fn find_owner(&self, package: &str, modules: &[Module]) -> io::Result<Option<usize>> {
        let words = self.words(&["/packages/", &package.replace('/', ".")].concat())?;
        let Some(&[_, name]) = words.as_chunks().0.iter().find(|[is_empty, _]| *is_empty == 0) else { return Ok(None) };
        let name = self.index.string(StringOffset(name))?;
        Ok(modules.binary_search_by(|module| module.name.as_bytes().cmp(&name)).ok())
    }

    fn modules(&self) -> io::Result<&[Module]> {
        if let Some(modules) = self.modules.get() {
            return Ok(modules);
        }
        let mut modules = Vec::new();
        for offset in self.words("/modules")? {
            let path = self.index.name(&self.index.location(offset)?)?;
            let name = path.strip_prefix(b"/modules/").ok_or_else(|| damaged("the list of modules is damaged"))?;
            let name = String::from_utf8_lossy(name);
            modules.push(Module { tier: loaders::tier_of(&name), name: name.into() });
        }
        modules.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(self.modules.get_or_init(|| modules.into()))
    }

    /// A resource that is a list of numbers. A missing one is empty.
    fn words(&self, name: &str) -> io::Result<Vec<u32>> {
        let bytes = self.resource(name)?.unwrap_or_default();
        Ok(bytes.as_chunks().0.iter().copied().map(u32::from_ne_bytes).collect())
    }

    fn resource(&self, name: &str) -> io::Result<Option<Vec<u8>>> {
        let Some(location) = self.index.find(name.as_bytes())? else { return Ok(None) };
        let stored = self.index.stored_bytes(&location)?;
        if location.is_compressed() { compression::expand(stored, &self.index).map(Some) } else { Ok(Some(stored)) }
    }
}
