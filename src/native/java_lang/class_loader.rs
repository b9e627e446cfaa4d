//! `ClassLoader` and the other ways to define a class, and the packages of the bootstrap loader.

use crate::classfile::{BasicType, Constant, CpIndex};
use crate::jdk::known::{self, errors};
use crate::jdk::loaders::{self, BUFFER_ADDRESS};
use crate::jdk::mirrors;
use crate::native::{natives, nothing};
use crate::options::AssertionScope;
use crate::runtime::{
    ClassId, Definition, Hidden, JResult, Loader, Obj, Symbol, Thread, Value, define_class, resolve, strings, vm,
};

/// The flags of `Lookup`'s class definitions.
const NESTMATE: i32 = 1;
const HIDDEN: i32 = 2;
const STRONG: i32 = 4;

// The loader is the receiver on JDK 8 and the first parameter later, so it is the first argument in both.
natives! {
    "java/lang/ClassLoader" {
        "registerNatives" "()V" => nothing;
        "resolveClass0" "(Ljava/lang/Class;)V" => |_: &mut Thread, _: Obj, _: ClassId| ();
        "defineClass0" "(Ljava/lang/String;[BIILjava/security/ProtectionDomain;)Ljava/lang/Class;" =>
            |thread: &mut Thread, loader, name, array, start, length, domain| {
                define_from_array(thread, loader, name, array, start, length, domain, None)
            };
        "defineClass1"
            "(Ljava/lang/String;[BIILjava/security/ProtectionDomain;Ljava/lang/String;)Ljava/lang/Class;|\
             (Ljava/lang/ClassLoader;Ljava/lang/String;[BIILjava/security/ProtectionDomain;Ljava/lang/String;)\
             Ljava/lang/Class;" => define_from_array;
        "defineClass2"
            "(Ljava/lang/String;Ljava/nio/ByteBuffer;IILjava/security/ProtectionDomain;Ljava/lang/String;)\
             Ljava/lang/Class;|\
             (Ljava/lang/ClassLoader;Ljava/lang/String;Ljava/nio/ByteBuffer;IILjava/security/ProtectionDomain;\
             Ljava/lang/String;)Ljava/lang/Class;" => define_from_buffer;
        "defineClass0"
            "(Ljava/lang/ClassLoader;Ljava/lang/Class;Ljava/lang/String;[BIILjava/security/ProtectionDomain;ZI\
             Ljava/lang/Object;)Ljava/lang/Class;" => define_for_lookup;
        "findBootstrapClass" "(Ljava/lang/String;)Ljava/lang/Class;" => find_bootstrap_class;
        "findLoadedClass0" "(Ljava/lang/String;)Ljava/lang/Class;" => find_loaded_class;
        "retrieveDirectives" "()Ljava/lang/AssertionStatusDirectives;" => assertion_directives;
    }
    "java/lang/reflect/Proxy" {
        "defineClass0" "(Ljava/lang/ClassLoader;Ljava/lang/String;[BII)Ljava/lang/Class;" =>
            |thread: &mut Thread, loader, name, array, start, length| {
                define_from_array(thread, loader, name, array, start, length, None, None)
            };
    }
    "sun/misc/Unsafe|jdk/internal/misc/Unsafe" {
        "defineClass|defineClass0"
            "(Ljava/lang/String;[BIILjava/lang/ClassLoader;Ljava/security/ProtectionDomain;)Ljava/lang/Class;" =>
            |thread: &mut Thread, _: Obj, name, array, start, length, loader, domain| {
                define_from_array(thread, loader, name, array, start, length, domain, None)
            };
        "defineAnonymousClass|defineAnonymousClass0" "(Ljava/lang/Class;[B[Ljava/lang/Object;)Ljava/lang/Class;" =>
            define_anonymous;
    }
    "jdk/internal/loader/BootLoader|java/lang/Package" {
        "getSystemPackageLocation|getSystemPackage0" "(Ljava/lang/String;)Ljava/lang/String;" => package_location;
        "getSystemPackageNames|getSystemPackages0" "()[Ljava/lang/String;" => package_names;
    }
}

fn copy_bytes(thread: &mut Thread, array: Obj, start: i32, length: i32) -> JResult<Vec<u8>> {
    let bytes = array.elements(thread).get(start as usize..).and_then(|rest| rest.get(..length as usize));
    bytes.map(<[u8]>::to_vec).ok_or_else(|| thread.throw_without_message(&errors::ARRAY_INDEX))
}

/// A class's loader, name, protection domain and source, as Java code gives them.
struct Request {
    loader: Option<Obj>,
    name: Option<Obj>,
    domain: Option<Obj>,
    source: String,
}

impl Request {
    fn define(self, thread: &mut Thread, bytes: &[u8], hidden: Option<Hidden>) -> JResult<ClassId> {
        let definition = Definition {
            bytes,
            name: self.name.map(|name| name.to_internal_name(thread)),
            loader: Loader::of(self.loader),
            protection_domain: self.domain,
            source: &self.source,
            trusted: self.loader.is_none() && hidden.is_some(),
            hidden,
            may_race: false,
        };
        define_class(thread, &definition)
    }
}

fn source_text(thread: &Thread, source: Option<Obj>) -> String {
    source.map_or("__JVM_DefineClass__".into(), |source| source.to_rust_string(thread))
}

#[expect(clippy::too_many_arguments, reason = "the library's signature")]
fn define_from_array(
    thread: &mut Thread,
    loader: Option<Obj>,
    name: Option<Obj>,
    array: Obj,
    start: i32,
    length: i32,
    domain: Option<Obj>,
    source: Option<Obj>,
) -> JResult<ClassId> {
    let bytes = copy_bytes(thread, array, start, length)?;
    Request { loader, name, domain, source: source_text(thread, source) }.define(thread, &bytes, None)
}

#[expect(clippy::too_many_arguments, reason = "the library's signature")]
fn define_from_buffer(
    thread: &mut Thread,
    loader: Option<Obj>,
    name: Option<Obj>,
    buffer: Obj,
    start: i32,
    length: i32,
    domain: Option<Obj>,
    source: Option<Obj>,
) -> JResult<ClassId> {
    let address = (BUFFER_ADDRESS.get(buffer) + i64::from(start)) as *const u8;
    // SAFETY: the library passes the position and the remaining length of a direct buffer, which the handle keeps.
    let bytes = if length > 0 { unsafe { std::slice::from_raw_parts(address, length as usize) } } else { &[] }.to_vec();
    Request { loader, name, domain, source: source_text(thread, source) }.define(thread, &bytes, None)
}

#[expect(clippy::too_many_arguments, reason = "the library's signature")]
fn define_for_lookup(
    thread: &mut Thread,
    loader: Option<Obj>,
    lookup: ClassId,
    name: Option<Obj>,
    array: Obj,
    start: i32,
    length: i32,
    domain: Option<Obj>,
    initialize: bool,
    flags: i32,
    data: Option<Obj>,
) -> JResult<ClassId> {
    let bytes = copy_bytes(thread, array, start, length)?;
    let nest_host = (flags & NESTMATE != 0).then(|| crate::runtime::access::nest_host(thread, lookup));
    let hidden =
        (flags & HIDDEN != 0).then_some(Hidden { nest_host, anonymous_host: None, is_strong: flags & STRONG != 0 });
    let class = Request { loader, name, domain, source: lookup.to_string() }.define(thread, &bytes, hidden)?;
    mirrors::CLASS_DATA.set(class.mirror(), data);
    if initialize { class.initialize(thread) } else { class.link(thread) }.map(|()| class)
}

/// Each element of `patches` that is not null takes the place of the constant with its index.
fn define_anonymous(thread: &mut Thread, _: Obj, host: ClassId, data: Obj, patches: Option<Obj>) -> JResult<ClassId> {
    let bytes = data.elements::<u8>(thread).to_vec();
    let domain = mirrors::PROTECTION_DOMAIN.get(thread, host.mirror());
    let request = Request { loader: host.loader.object(), name: None, domain, source: host.to_string() };
    let class = request.define(thread, &bytes, Some(Hidden { anonymous_host: Some(host), ..Hidden::default() }))?;
    let Some(patches) = patches else { return Ok(class) };
    for index in 0..patches.length().min(class.pool().len()) {
        let (Some(patch), index) = (patches.element(thread, index), CpIndex(index as u16)) else { continue };
        if !matches!(class.pool().get(index), Some(Constant::String(_))) {
            let message = format!("constant {index} of {class} is not a string, and cannot be patched");
            return Err(thread.throw(&errors::CLASS_FORMAT, message));
        }
        resolve::patch_string(class, index, patch);
    }
    Ok(class)
}

/// The name is the last argument: the method is static only from JDK 17.
fn find_bootstrap_class(thread: &mut Thread, arguments: &[Value]) -> JResult<Value> {
    let Some(name) = arguments.last().and_then(|name| name.object()) else { return Ok(Value::NULL) };
    Ok(Loader::boot().find(thread, name.to_internal_name(thread))?.into())
}

fn find_loaded_class(thread: &mut Thread, this: Obj, name: Option<Obj>) -> Option<ClassId> {
    Loader::of(Some(this)).find_loaded(name?.to_internal_name(thread))
}

fn assertion_directives(thread: &mut Thread) -> JResult<Obj> {
    let (assertions, string) = (&vm().options.assertions, known::STRING.load(thread)?);
    let class = loaders::DIRECTIVES.load(thread)?;
    let directives = thread.new_instance(class)?;
    for (scope, names_field, enabled_field) in [
        (AssertionScope::Class, &loaders::DIRECTIVE_CLASSES, &loaders::CLASS_ENABLED),
        (AssertionScope::Package, &loaders::DIRECTIVE_PACKAGES, &loaders::PACKAGE_ENABLED),
    ] {
        let in_scope = assertions.directives.iter().filter(|directive| directive.scope == scope);
        let (names, enabled): (Vec<_>, Vec<_>) = in_scope.map(|it| (it.name.replace('/', "."), it.enabled)).unzip();
        let names =
            thread.new_object_array(string, names, |thread, name| strings::from_str(thread, &name).map(Some))?;
        names_field.set(directives, Some(names));
        enabled_field.set(directives, Some(thread.new_primitive_array(BasicType::Boolean, &enabled)?));
    }
    loaders::ENABLED_BY_DEFAULT.set(directives, assertions.user_default);
    Ok(directives)
}

/// JDK 8 ends a package's name with a slash.
fn package_suffix() -> &'static str {
    if vm().jdk.has_modules() { "" } else { "/" }
}

fn package_location(thread: &mut Thread, name: Obj) -> JResult<Option<Obj>> {
    let name = name.to_modified_utf8(thread);
    let name = name.strip_suffix(package_suffix().as_bytes()).and_then(Symbol::find);
    let location = name.and_then(|name| Loader::boot().packages.get(name)?.location.get());
    location.map(|location| strings::from_str(thread, &String::from_utf8_lossy(location.bytes()))).transpose()
}

fn package_names(thread: &mut Thread) -> JResult<Obj> {
    let packages: Vec<_> = Loader::boot().packages.values().filter(|it| it.location.get().is_some()).collect();
    let string = known::STRING.load(thread)?;
    thread.new_object_array(string, packages, |thread, package| {
        strings::from_str(thread, &format!("{}{}", package.name, package_suffix())).map(Some)
    })
}
