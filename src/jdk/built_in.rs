//! Loading for the platform and application loaders straight from the `Classpath`, so that no zip is parsed in bytecode.
//!
//! The outcome is what the loaders' own code would give: the same lock, loader, package and protection domain. In any
//! case that is not plain, a missing class included, the answer is `None`, and the caller runs that code instead.

use std::sync::OnceLock;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::known::{CLASS_LOADER, errors, known_classes, known_fields, known_methods};
use super::loaders::{binary_name, named_module};
use crate::classfile::mutf8;
use crate::classpath::{Found, Manifest, Source, Tier};
use crate::runtime::{ClassId, Definition, JResult, Loader, LoaderId, Obj, PackageId, Root, Symbol, Thread, Value};
use crate::runtime::{define_class, package_name, strings, vm};

pub(super) const APPLICATION_LOADERS: [&str; 2] =
    ["jdk/internal/loader/ClassLoaders$AppClassLoader", "sun/misc/Launcher$AppClassLoader"];
/// In the order of `definePackage`'s parameters.
const PACKAGE_ATTRIBUTES: [&str; 6] = [
    "Specification-Title",
    "Specification-Version",
    "Specification-Vendor",
    "Implementation-Title",
    "Implementation-Version",
    "Implementation-Vendor",
];

known_classes! {
    SECURE_LOADER = "java/security/SecureClassLoader";
    CODE_SOURCE = "java/security/CodeSource";
    URL = "java/net/URL";
    PACKAGE = "java/lang/Package";
}

known_fields! {
    PARENT: Obj = CLASS_LOADER."parent";
}

known_methods! {
    LOADING_LOCK = CLASS_LOADER."getClassLoadingLock" "(Ljava/lang/String;)Ljava/lang/Object;";
    BEFORE_DEFINING = CLASS_LOADER."preDefineClass"
        "(Ljava/lang/String;Ljava/security/ProtectionDomain;)Ljava/security/ProtectionDomain;";
    AFTER_DEFINING = CLASS_LOADER."postDefineClass" "(Ljava/lang/Class;Ljava/security/ProtectionDomain;)V";
    FIND_PACKAGE = CLASS_LOADER."getDefinedPackage" "(Ljava/lang/String;)Ljava/lang/Package;";
    FIND_PACKAGE_8 = CLASS_LOADER."getPackage" "(Ljava/lang/String;)Ljava/lang/Package;";
    DEFINE_PACKAGE = CLASS_LOADER."definePackage"
        "(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;\
         Ljava/lang/String;Ljava/net/URL;)Ljava/lang/Package;";
    IS_SEALED = PACKAGE."isSealed" "()Z";
    DOMAIN_OF = SECURE_LOADER."getProtectionDomain" "(Ljava/security/CodeSource;)Ljava/security/ProtectionDomain;";
}

struct BuiltIn {
    platform: LoaderId,
    application: LoaderId,
    /// By loader and code source.
    domains: Mutex<FxHashMap<(LoaderId, Symbol), Root>>,
}

static BUILT_IN: OnceLock<BuiltIn> = OnceLock::new();

/// Begins to load for the built-in loaders, unless the launch has changed what they are or where they look.
pub fn take_over(thread: &Thread, system_loader: LoaderId) {
    let is_stock = |object: &Obj| APPLICATION_LOADERS.iter().any(|name| object.class().name.is(name));
    let is_redirected = vm().options.property("java.class.path").is_some();
    if let Some(object) = system_loader.object().filter(|object| is_stock(object) && !is_redirected) {
        let platform = Loader::of(PARENT.get(thread, object));
        BUILT_IN.get_or_init(|| BuiltIn { platform, application: system_loader, domains: Mutex::default() });
    }
}

pub fn load(thread: &mut Thread, loader: LoaderId, name: Symbol) -> JResult<Option<ClassId>> {
    let Some(built_in) = BUILT_IN.get().filter(|it| loader == it.application || loader == it.platform) else {
        return Ok(None);
    };
    if super::security::has_manager() {
        return Ok(None);
    }
    if let Some(class) = Loader::boot().find(thread, name)? {
        return Ok(Some(class));
    }
    match built_in.search(loader, name) {
        Some(Located::Loaded(class)) => Ok(Some(class)),
        Some(Located::Read(owner, found)) if is_plain(&found.source) => built_in.define(thread, owner, name, &found),
        _ => Ok(None),
    }
}

enum Located {
    Loaded(ClassId),
    /// A class file, and the loader that is to define it.
    Read(LoaderId, Found),
}

impl BuiltIn {
    /// Delegates as the loaders do: by the module that has the package, or else to the parent first.
    fn search(&self, loader: LoaderId, name: Symbol) -> Option<Located> {
        let (classpath, text) = (&vm().classpath, mutf8::to_string(name.bytes()));
        let loaders = [Loader::boot(), self.platform, self.application];
        if let Some(module) = loaders.into_iter().find_map(|owner| named_module(owner, name)) {
            let module_name = module.location?.bytes().strip_prefix(b"jrt:/").filter(|_| !module.loader.is_boot())?;
            let read = || classpath.read_from_module(&mutf8::to_string(module_name), &text).ok()?;
            let loaded = module.loader.find_loaded(name).map(Located::Loaded);
            return loaded.or_else(|| Some(Located::Read(module.loader, read()?)));
        }
        if let Some(class) = self.platform.find_loaded(name) {
            return Some(Located::Loaded(class));
        }
        if !vm().jdk.has_modules()
            && let Some(found) = classpath.read_class(Tier::Extension, &text).ok()?
        {
            return Some(Located::Read(self.platform, found));
        }
        let found = (loader == self.application).then(|| classpath.read_class(Tier::User, &text))?;
        Some(Located::Read(loader, found.ok()??))
    }

    fn define(&self, thread: &mut Thread, loader: LoaderId, name: Symbol, found: &Found) -> JResult<Option<ClassId>> {
        let (object, java_name) = (Value::from(loader.object()), Value::from(binary_name(thread, name)?));
        let url = Symbol::intern(found.source.to_string());
        let domain = self.domain(thread, loader, url)?;
        let package = loader.package(Symbol::intern(package_name(name.bytes())));
        // The library's checks and records are all by package, so its first class stands for the rest.
        let is_first = package.location.get().is_none();
        if is_first {
            if !define_package(thread, package, &found.source)? {
                return Ok(None);
            }
            BEFORE_DEFINING.call(thread, &[object, java_name, domain.into()])?;
        }
        let definition = Definition {
            bytes: &found.bytes,
            name: Some(name),
            loader,
            protection_domain: domain,
            source: &url,
            trusted: matches!(found.source, Source::Module(_)),
            hidden: None,
            may_race: true,
        };
        let lock = LOADING_LOCK.call(thread, &[object, java_name])?.object();
        let lock = thread.non_null(lock)?;
        let define =
            |thread: &mut Thread| loader.find_loaded(name).map_or_else(|| define_class(thread, &definition), Ok);
        let class = thread.synchronized(lock, define)?;
        if is_first {
            AFTER_DEFINING.call(thread, &[object, class.into(), domain.into()])?;
            package.location.set(Some(url));
        }
        Ok(Some(class))
    }

    fn domain(&self, thread: &mut Thread, loader: LoaderId, url: Symbol) -> JResult<Option<Obj>> {
        if let Some(known) = self.domains.lock().get(&(loader, url)) {
            return Ok(known.object());
        }
        let (url_class, source_class) = (URL.load(thread)?, CODE_SOURCE.load(thread)?);
        let text = strings::from_modified_utf8(thread, url.bytes())?;
        let arguments = [thread.construct(url_class, "(Ljava/lang/String;)V", &[text.into()])?.into(), Value::NULL];
        let source = thread.construct(source_class, "(Ljava/net/URL;[Ljava/security/CodeSigner;)V", &arguments)?;
        let domain = DOMAIN_OF.call(thread, &[loader.object().into(), source.into()])?.object();
        self.domains.lock().insert((loader, url), loader.keep(domain));
        Ok(domain)
    }
}

fn manifest(source: &Source) -> Option<&Manifest> {
    match source {
        Source::Archive(archive) => archive.manifest(),
        _ => None,
    }
}

/// Whether a source has no signature to check and says the same of all its packages, none of which it seals.
fn is_plain(source: &Source) -> bool {
    !matches!(source, Source::Archive(archive) if archive.is_signed())
        && manifest(source).is_none_or(|manifest| !manifest.has_entry_sections() && manifest.get("Sealed").is_none())
}

/// Gives a package of the class path its `Package`, and says whether it is open to classes from `source`.
fn define_package(thread: &mut Thread, package: PackageId, source: &Source) -> JResult<bool> {
    if package.name.bytes().is_empty() || package.named_module.get().is_some() {
        return Ok(true);
    }
    let mut arguments = vec![package.loader.object().into(), binary_name(thread, package.name)?.into()];
    let find = if vm().jdk.has_modules() { &FIND_PACKAGE } else { &FIND_PACKAGE_8 };
    if let Some(existing) = find.call(thread, &arguments)?.object() {
        return Ok(IS_SEALED.call(thread, &[existing.into()])?.int() == 0);
    }
    for attribute in PACKAGE_ATTRIBUTES {
        let value = manifest(source).and_then(|manifest| manifest.get(attribute));
        arguments.push(value.map(|value| strings::from_str(thread, value)).transpose()?.into());
    }
    arguments.push(Value::NULL);
    // Another thread may have come first.
    let defined = DEFINE_PACKAGE.call(thread, &arguments).map(|_| true);
    defined.or_else(|thrown| thread.catch(thrown, &errors::ILLEGAL_ARGUMENT).map(|_| false))
}
