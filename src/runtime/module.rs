//! Run-time packages and modules.

use super::arena::{Id, Link};
use super::{LoaderId, Root, Symbol};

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
}

impl Package {
    pub(super) fn new(name: Symbol, loader: LoaderId) -> Self {
        Self { name, loader, named_module: Link::new() }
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
    pub name: Option<Symbol>,
    pub version: Option<Symbol>,
}

/// The package part of an internal class name.
pub fn package_name(class_name: &[u8]) -> &[u8] {
    &class_name[..class_name.iter().rposition(|&byte| byte == b'/').unwrap_or(0)]
}
