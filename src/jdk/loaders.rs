//! Asking a class loader for a class.

use std::fmt::Display;
use std::sync::atomic::{AtomicBool, Ordering};

use super::built_in;
use super::known::{CLASS_LOADER, errors, known_classes, known_fields, known_methods};
use crate::classfile::mutf8;
use crate::classpath::{ClasspathError, Found, Source, Tier};
use crate::runtime::{
    ClassId, Definition, JResult, Loader, LoaderId, ModuleId, Obj, Symbol, Thread, define_class, package_name, strings,
    vm,
};

/// Whether each class is reported as it is loaded.
pub static IS_VERBOSE: AtomicBool = AtomicBool::new(false);

const PLATFORM_LOADERS: [&str; 2] =
    ["jdk/internal/loader/ClassLoaders$PlatformClassLoader", "sun/misc/Launcher$ExtClassLoader"];

known_classes! {
    BUFFER = "java/nio/Buffer";
    DIRECTIVES = "java/lang/AssertionStatusDirectives";
}

known_fields! {
    BUFFER_ADDRESS: i64 = BUFFER."address";
    DIRECTIVE_CLASSES: Obj = DIRECTIVES."classes";
    CLASS_ENABLED: Obj = DIRECTIVES."classEnabled";
    DIRECTIVE_PACKAGES: Obj = DIRECTIVES."packages";
    PACKAGE_ENABLED: Obj = DIRECTIVES."packageEnabled";
    ENABLED_BY_DEFAULT: bool = DIRECTIVES."deflt";
    PARALLEL_LOCKS: Obj = CLASS_LOADER."parallelLockMap";
}

known_methods! {
    SYSTEM_LOADER = CLASS_LOADER."getSystemClassLoader" "()Ljava/lang/ClassLoader;";
    LOAD_CLASS = CLASS_LOADER."loadClass" "(Ljava/lang/String;)Ljava/lang/Class;";
}

/// Loads a class that `loader` does not know yet.
pub fn load(thread: &mut Thread, loader: LoaderId, name: Symbol) -> JResult<Option<ClassId>> {
    let Some(object) = loader.object() else { return load_from_boot_path(thread, loader, name) };
    if let Some(class) = built_in::load(thread, loader, name)? {
        return Ok(Some(class));
    }
    let arguments = [object.into(), binary_name(thread, name)?.into()];
    let mirror = match PARALLEL_LOCKS.get(thread, object) {
        Some(_) => LOAD_CLASS.call(thread, &arguments),
        None => thread.synchronized(object, |thread| LOAD_CLASS.call(thread, &arguments)),
    };
    Ok(mirror?.object().map(Obj::mirrored))
}

/// A class's or package's name with dots.
pub(super) fn binary_name(thread: &mut Thread, name: Symbol) -> JResult<Obj> {
    let dotted: Vec<u8> = name.bytes().iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).collect();
    strings::from_modified_utf8(thread, &dotted)
}

fn load_from_boot_path(thread: &mut Thread, loader: LoaderId, name: Symbol) -> JResult<Option<ClassId>> {
    let Some(found) = read_boot_class(name).map_err(|error| thread.throw(&errors::NO_CLASS_DEF_FOUND, error))? else {
        return Ok(None);
    };
    let origin = found.source.origin(Tier::Boot);
    let definition = Definition {
        bytes: &found.bytes,
        name: Some(name),
        loader,
        protection_domain: None,
        source: &origin,
        trusted: is_from_jdk(&found.source),
        hidden: None,
        may_race: true,
    };
    let class = define_class(thread, &definition)?;
    if class.package.location.get().is_none() {
        class.package.location.set(Some(Symbol::intern(origin)));
    }
    Ok(Some(class))
}

/// Of the image, the bootstrap loader sees `java.base` and the modules that have been defined to it.
fn read_boot_class(name: Symbol) -> Result<Option<Found>, ClasspathError> {
    let (classpath, text) = (&vm().classpath, mutf8::to_string(name.bytes()));
    if let Some(module) = named_module(Loader::boot(), name).and_then(|module| module.name) {
        return classpath.read_from_module(&mutf8::to_string(module.bytes()), &text);
    }
    let is_visible = |found: &Found| !matches!(&found.source, Source::Module(module) if &**module != "java.base");
    Ok(classpath.read_class(Tier::Boot, &text)?.filter(is_visible))
}

/// The loader's module that has the package of `class`.
pub(super) fn named_module(loader: LoaderId, class: Symbol) -> Option<ModuleId> {
    loader.packages.get(Symbol::find(package_name(class.bytes()))?)?.named_module.get()
}

fn is_from_jdk(source: &Source) -> bool {
    match source {
        Source::Module(_) => true,
        Source::Archive(archive) => archive.path().parent().is_some_and(|folder| folder == vm().jdk.home.join("lib")),
        Source::Directory(_) => false,
    }
}

/// `ClassLoader.getSystemClassLoader`, which on JDK 8 makes the built-in loaders.
pub fn system_loader(thread: &mut Thread) -> JResult<LoaderId> {
    Ok(Loader::of(SYSTEM_LOADER.call(thread, &[])?.object()))
}

/// Whether a loader's classes are the JDK's own.
pub fn is_privileged(loader: LoaderId) -> bool {
    loader.object().is_none_or(|object| is_one_of(object, &PLATFORM_LOADERS))
}

pub fn is_built_in(loader: Obj) -> bool {
    is_one_of(loader, &PLATFORM_LOADERS) || is_one_of(loader, &built_in::APPLICATION_LOADERS)
}

fn is_one_of(loader: Obj, classes: &[&str]) -> bool {
    loader.class().loader.is_boot() && classes.iter().any(|name| loader.class().name.is(name))
}

pub fn report_loaded(class: ClassId, source: &dyn Display) {
    log::debug!("loaded {class} from {source}");
    if IS_VERBOSE.load(Ordering::Relaxed) {
        vm().options.report_stream().say(&vm().jdk.class_loaded_line(
            &class.to_string(),
            &source.to_string(),
            vm().started.elapsed(),
        ));
    }
}

/// Reports the classes that the boot image has brought, in the order in which it loaded them.
pub fn report_restored() {
    let classes: Vec<_> = Loader::boot().classes().filter(|class| !class.is_array() && !class.is_hidden).collect();
    let located = classes.into_iter().rev().filter_map(|class| Some((class, class.package.location.get()?)));
    located.filter(|(class, _)| !class.is_primitive()).for_each(|(class, location)| report_loaded(class, &location));
}
