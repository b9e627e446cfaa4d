//! Run-time packages and modules, with what each module reads and exports. Rights are only ever added.

use std::fmt;
use std::sync::atomic::AtomicBool;

use super::arena::{Id, Link};
use super::symbol::Text;
use super::table::Table;
use super::{LoaderId, Obj, Root, Symbol};

pub type PackageId = Id<Package>;
pub type ModuleId = Id<Module>;

/// A package name within one loader. Two classes are in the same run-time package if they share this.
#[repr(C)]
pub struct Package {
    /// The internal name, as in `java/lang`; empty for the unnamed package.
    pub name: Symbol,
    pub loader: LoaderId,
    /// The named module that holds the package, if one does.
    pub named_module: Link<Module>,
    /// Where the VM read the package's first class from, if the VM did the reading.
    pub location: Link<Text>,
    pub has_classes: AtomicBool,
}

impl Package {
    pub(super) fn new(name: Symbol, loader: LoaderId) -> Self {
        Self { name, loader, named_module: Link::new(), location: Link::new(), has_classes: AtomicBool::new(false) }
    }

    /// The package's module. There is none on JDK 8, nor early in the boot.
    pub fn module(&self) -> Option<ModuleId> {
        self.named_module.get().or(self.loader.unnamed_module.get())
    }
}

#[repr(C)]
pub struct Module {
    /// The `java.lang.Module`.
    pub object: Root,
    pub loader: LoaderId,
    pub name: Option<Symbol>,
    pub version: Option<Symbol>,
    /// The URI that the module was found at.
    pub location: Option<Symbol>,
    /// An open module exports all its packages.
    pub is_open: bool,
    /// The grantees that the module reads, as keys.
    pub reads: Table,
    /// From packages to the grantees that they are exported to.
    pub exports: Table,
}

/// The modules that a module reads, or exports a package to.
#[derive(Clone, Copy)]
pub enum Grantee {
    All,
    AllUnnamed,
    One(ModuleId),
}

impl Grantee {
    /// No module lies at such low addresses.
    fn bits(self) -> u32 {
        match self {
            Self::All => 1,
            Self::AllUnnamed => 2,
            Self::One(module) => module.bits(),
        }
    }

    fn covering(module: ModuleId) -> impl Iterator<Item = u32> {
        let unnamed = module.name.is_none().then_some(Self::AllUnnamed);
        [Self::All, Self::One(module)].into_iter().chain(unnamed).map(Self::bits)
    }
}

impl Module {
    /// An unnamed module.
    pub fn new(loader: LoaderId, object: Obj) -> Self {
        let (reads, exports) = (Table::new(&loader.arena, 1), Table::new(&loader.arena, 1));
        Self {
            object: loader.keep(Some(object)),
            loader,
            name: None,
            version: None,
            location: None,
            is_open: true,
            reads,
            exports,
        }
    }

    pub fn is_base(&self) -> bool {
        self.name.is_some_and(|name| name.is("java.base"))
    }

    pub fn add_reads(&self, other: Grantee) {
        self.reads.find_or_add(&self.loader.arena, other.bits(), |_| true, || 1);
    }

    pub fn add_export(&self, package: PackageId, to: Grantee) {
        self.exports.find_or_add(&self.loader.arena, package.bits(), |known| known == to.bits(), || to.bits());
    }

    pub fn can_read(&self, other: ModuleId) -> bool {
        self.name.is_none() || other.is_base() || Grantee::covering(other).any(|key| self.reads.get(key).is_some())
    }

    pub fn is_exported(&self, package: PackageId, to: ModuleId) -> bool {
        self.is_open || self.exports.find(package.bits(), |known| Grantee::covering(to).any(|it| it == known)).is_some()
    }
}

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.name {
            Some(name) => write!(f, "module {name}"),
            None => f.write_str("unnamed module"),
        }
    }
}

/// The package part of an internal class name.
pub fn package_name(class_name: &[u8]) -> &[u8] {
    &class_name[..class_name.iter().rposition(|&byte| byte == b'/').unwrap_or(0)]
}
