//! The fields of `java.lang.Class` that the VM fills in.

use super::known::{CLASS, known_fields};
use crate::runtime::{ClassId, Obj};

known_fields! {
    LOADER: Obj = CLASS."classLoader";
    MODULE: Obj = CLASS."module";
    COMPONENT_TYPE: Obj = CLASS."componentType";
    PROTECTION_DOMAIN: Obj = CLASS."protectionDomain";
    SIGNERS: Obj = CLASS."signers";
    CLASS_DATA: Obj = CLASS."classData";
}

/// Fills in a new mirror.
pub fn fill(class: ClassId, protection_domain: Option<Obj>) {
    let mirror = class.mirror();
    LOADER.set(mirror, class.loader.object());
    PROTECTION_DOMAIN.set(mirror, protection_domain);
    if let Some(component) = class.component.filter(|_| COMPONENT_TYPE.exists()) {
        COMPONENT_TYPE.set(mirror, Some(component.mirror()));
    }
    set_module(class);
}

/// Sets a mirror's module, which the classes loaded before the module system get late.
pub fn set_module(class: ClassId) {
    if let Some(module) = class.package.module() {
        MODULE.set(class.mirror(), module.object.object());
    }
}
