//! Defining the classes that programs and the library generate: hidden and VM-anonymous ones, proxies, accessors.

use crate::classfile::{Constant, CpIndex};
use crate::jdk::known::errors;
use crate::jdk::mirrors::{CLASS_DATA, PROTECTION_DOMAIN};
use crate::native::natives;
use crate::runtime::access::nest_host;
use crate::runtime::{ClassId, Definition, Hidden, JResult, Loader, Obj, Symbol, Thread, Value, define_class, resolve};

natives! {
    "java/lang/ClassLoader" {
        "defineClass0"
            "(Ljava/lang/ClassLoader;Ljava/lang/Class;Ljava/lang/String;[BIILjava/security/ProtectionDomain;\
             ZILjava/lang/Object;)Ljava/lang/Class;" => define_through_lookup;
    }
    "java/lang/reflect/Proxy" {
        "defineClass0" "(Ljava/lang/ClassLoader;Ljava/lang/String;[BII)Ljava/lang/Class;" => define_proxy;
    }
    "sun/misc/Unsafe|jdk/internal/misc/Unsafe" {
        "defineAnonymousClass|defineAnonymousClass0" "(Ljava/lang/Class;[B[Ljava/lang/Object;)Ljava/lang/Class;" =>
            define_anonymous;
    }
}

// The flags of `ClassLoader.defineClass0`.
const NESTMATE: i32 = 1;
const HIDDEN: i32 = 2;

#[expect(clippy::too_many_arguments, reason = "the library declares them")]
fn define_through_lookup(
    thread: &mut Thread,
    loader: Option<Obj>,
    lookup: ClassId,
    name: Option<Obj>,
    data: Obj,
    start: i32,
    length: i32,
    protection_domain: Option<Obj>,
    initialize: bool,
    flags: i32,
    class_data: Option<Obj>,
) -> JResult<ClassId> {
    let nest_host = (flags & NESTMATE != 0).then(|| nest_host(thread, lookup));
    let hidden = (flags & HIDDEN != 0).then_some(Hidden { nest_host, anonymous_host: None });
    let bytes = data.elements::<u8>(thread).get(start as usize..).and_then(|rest| rest.get(..length as usize));
    let bytes = bytes.map(<[u8]>::to_vec).ok_or_else(|| thread.throw_without_message(&errors::ARRAY_INDEX))?;
    let name = name.map(|name| Symbol::intern(name.to_rust_string(thread).replace('.', "/")));
    let (loader, source) = (Loader::of(loader), &lookup);
    let trusted = loader.is_boot();
    let definition =
        Definition { bytes: &bytes, name, loader, protection_domain, source, trusted, hidden, may_race: false };
    let class = define_class(thread, &definition)?;
    CLASS_DATA.set(class.mirror(), class_data);
    if initialize {
        class.initialize(thread)?;
    }
    Ok(class)
}

fn define_proxy(
    thread: &mut Thread,
    loader: Option<Obj>,
    name: Option<Obj>,
    data: Obj,
    start: i32,
    length: i32,
) -> JResult<ClassId> {
    super::misc_unsafe::define(thread, Value::Void, name, data, start, length, loader, None)
}

/// Each element of `patches` that is not null takes the place of the constant with its index.
fn define_anonymous(thread: &mut Thread, _: Obj, host: ClassId, data: Obj, patches: Option<Obj>) -> JResult<ClassId> {
    let bytes = data.elements::<u8>(thread).to_vec();
    let definition = Definition {
        bytes: &bytes,
        name: None,
        loader: host.loader,
        protection_domain: PROTECTION_DOMAIN.get(thread, host.mirror()),
        source: &host,
        trusted: host.loader.is_boot(),
        hidden: Some(Hidden { nest_host: None, anonymous_host: Some(host) }),
        may_race: false,
    };
    let class = define_class(thread, &definition)?;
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
