//! From `java.lang.Module` objects to the method area's modules.

use super::known::{CLASS_LOADER, known_classes, known_fields};
use super::mirrors;
use crate::runtime::{Loader, LoaderId, Module, ModuleId, Obj, Thread};

known_classes! {
    MODULE = "java/lang/Module";
}

known_fields! {
    DATA: ModuleId = MODULE."vmModule";
    NAME: Obj = MODULE."name";
    LOADER: Obj = MODULE."loader";
    UNNAMED_MODULE: Obj = CLASS_LOADER."unnamedModule";
}

pub fn loader_of(thread: &Thread, module: Obj) -> LoaderId {
    Loader::of(LOADER.get(thread, module))
}

/// The module behind a `java.lang.Module`, unless that is named and has not been defined.
pub fn of(thread: &Thread, module: Obj) -> Option<ModuleId> {
    DATA.get(module)
        .or_else(|| NAME.get(thread, module).is_none().then(|| unnamed(thread, loader_of(thread, module)))?)
}

/// A loader's unnamed module, which is recorded when it is first needed. JDK 8 has none.
pub fn unnamed(thread: &Thread, loader: LoaderId) -> Option<ModuleId> {
    loader.unnamed_module.get().or_else(|| {
        let object = UNNAMED_MODULE.get(thread, loader.object().filter(|_| UNNAMED_MODULE.exists())?)?;
        Some(define_unnamed(loader, object))
    })
}

pub fn define_unnamed(loader: LoaderId, object: Obj) -> ModuleId {
    loader.unnamed_module.set_once(loader.arena.allocate(Module::new(loader, object)))
}

/// Ties a named module to its object. The classes that were loaded before `java.base` existed join it now.
pub fn publish(module: ModuleId, object: Obj) {
    DATA.set(object, Some(module));
    if module.is_base() {
        Loader::boot().classes().for_each(mirrors::set_module);
    }
}
