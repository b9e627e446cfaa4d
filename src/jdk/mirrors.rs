//! The fields of `java.lang.Class` that the VM fills in.

use super::known::{CLASS, OBJECT, known_fields};
use super::reflection::class_modifiers;
use crate::runtime::{ClassId, Obj, Thread};

known_fields! {
    LOADER: Obj = CLASS."classLoader";
    MODULE: Obj = CLASS."module";
    COMPONENT_TYPE: Obj = CLASS."componentType";
    PROTECTION_DOMAIN: Obj = CLASS."protectionDomain";
    SIGNERS: Obj = CLASS."signers";
    CLASS_DATA: Obj = CLASS."classData";
    MODIFIERS: u16 = CLASS."modifiers";
    IS_PRIMITIVE: bool = CLASS."primitive";
}

/// Fills in a new mirror.
pub fn fill(thread: &Thread, class: ClassId, protection_domain: Option<Obj>) {
    let mirror = class.mirror();
    LOADER.set(mirror, class.loader.object());
    let of_elements = || PROTECTION_DOMAIN.get(thread, class.component?.mirror());
    PROTECTION_DOMAIN.set(mirror, protection_domain.or_else(of_elements));
    if MODIFIERS.exists() {
        MODIFIERS.set(mirror, class_modifiers(class).bits());
    }
    if IS_PRIMITIVE.exists() {
        IS_PRIMITIVE.set(mirror, class.is_primitive());
    }
    if let Some(component) = class.component.filter(|_| COMPONENT_TYPE.exists()) {
        COMPONENT_TYPE.set(mirror, Some(component.mirror()));
    }
    set_module(class);
}

/// Sets a mirror's module, which the classes loaded before `java.base` is defined get late.
pub fn set_module(class: ClassId) {
    let has_base = OBJECT.loaded().is_some_and(|object| object.package.named_module.get().is_some());
    if let Some(module) = class.package.module().filter(|_| has_base) {
        MODULE.set(class.mirror(), module.object.object());
    }
}
