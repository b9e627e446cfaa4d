//! The attributes of `module-info.class`.

use super::reader::{Table, items};
use super::{Attributes, ConstantPool, CpIndex};

items! {
    pub struct Module<'a> {
        pub name: CpIndex,
        pub flags: u16,
        pub version: Option<CpIndex>,
        pub requires: Table<'a, Requires>,
        pub exports: Table<'a, PackageGrant<'a>>,
        pub opens: Table<'a, PackageGrant<'a>>,
        pub uses: Table<'a, CpIndex>,
        pub provides: Table<'a, Provides<'a>>,
    }

    pub struct Requires {
        pub module: CpIndex,
        pub flags: u16,
        pub version: Option<CpIndex>,
    }

    /// An `exports` or `opens` directive.
    pub struct PackageGrant<'a> {
        pub package: CpIndex,
        pub flags: u16,
        /// Empty for a grant to every module.
        pub to: Table<'a, CpIndex>,
    }

    pub struct Provides<'a> {
        pub service: CpIndex,
        pub with: Table<'a, CpIndex>,
    }
}

impl<'a> Attributes<'a> {
    pub fn module(&self, pool: ConstantPool<'_, '_>) -> Option<Module<'a>> {
        self.decode(pool, "Module")
    }

    pub fn module_packages(&self, pool: ConstantPool<'_, '_>) -> Table<'a, CpIndex> {
        self.decode(pool, "ModulePackages").unwrap_or_default()
    }

    pub fn module_main_class(&self, pool: ConstantPool<'_, '_>) -> Option<CpIndex> {
        self.decode(pool, "ModuleMainClass")
    }
}
