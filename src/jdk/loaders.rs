//! Asking a class loader for a class.

use std::fmt::Display;

use super::known::{CLASS_LOADER, errors, known_fields, known_methods};
use crate::classfile::mutf8;
use crate::classpath::Tier;
use crate::runtime::{ClassId, Definition, JResult, LoaderId, Obj, Symbol, Thread, define_class, strings, vm};

known_fields! {
    PARALLEL_LOCKS: Obj = CLASS_LOADER."parallelLockMap";
}

known_methods! {
    LOAD_CLASS = CLASS_LOADER."loadClass" "(Ljava/lang/String;)Ljava/lang/Class;";
}

/// Loads a class that `loader` does not know yet.
pub fn load(thread: &mut Thread, loader: LoaderId, name: Symbol) -> JResult<Option<ClassId>> {
    let Some(object) = loader.object() else { return load_from_boot_path(thread, loader, name) };
    let binary_name: Vec<u8> = name.bytes().iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).collect();
    let arguments = [object.into(), strings::from_modified_utf8(thread, &binary_name)?.into()];
    let mirror = match PARALLEL_LOCKS.get(thread, object) {
        Some(_) => LOAD_CLASS.call(thread, &arguments),
        None => thread.synchronized(object, |thread| LOAD_CLASS.call(thread, &arguments)),
    };
    Ok(mirror?.object().map(Obj::mirrored))
}

fn load_from_boot_path(thread: &mut Thread, loader: LoaderId, name: Symbol) -> JResult<Option<ClassId>> {
    let found = vm().classpath.read_class(Tier::Boot, &mutf8::to_string(name.bytes()));
    let Some(found) = found.map_err(|error| thread.throw(&errors::NO_CLASS_DEF_FOUND, error))? else { return Ok(None) };
    let definition = Definition {
        bytes: &found.bytes,
        name: Some(name),
        loader,
        protection_domain: None,
        source: &found.source,
        trusted: true,
        hidden: None,
        may_race: true,
    };
    define_class(thread, &definition).map(Some)
}

/// Whether a loader's classes are the JDK's own.
pub fn is_privileged(loader: LoaderId) -> bool {
    let names = ["jdk/internal/loader/ClassLoaders$PlatformClassLoader", "sun/misc/Launcher$ExtClassLoader"];
    let is_platform = |class: ClassId| class.loader.is_boot() && names.iter().any(|name| class.name.is(name));
    loader.object().is_none_or(|object| is_platform(object.class()))
}

pub fn report_loaded(class: ClassId, source: &dyn Display) {
    log::debug!("loaded {class} from {source}");
}
