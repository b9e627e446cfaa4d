//! The natives behind `java.lang.instrument.Instrumentation`. Most take an agent's index after their receiver.

use std::borrow::Cow;
use std::path::Path;

use crate::jdk::agents::{self, AGENTS, DEFINED_CLASS, DEFINING_BYTES, Occasion, REDEFINED_COUNT, StartError, Subject};
use crate::jdk::known::errors;
use crate::jdk::mirrors::PROTECTION_DOMAIN;
use crate::jdk::properties::platform_string;
use crate::jdk::reflection::class_array;
use crate::native::natives;
use crate::runtime::{ClassId, JResult, Loader, Obj, Thread, redefine, vm};

natives! {
    "sun/instrument/InstrumentationImpl" {
        "loadAgent0" "(Ljava/lang/String;)V" => start_from_main_jar;
        "jarFile" "(J)Ljava/lang/String;" => jar_file;
        "isModifiableClass0" "(JLjava/lang/Class;)Z" => |_: &mut Thread, _: Obj, _: i64, class: ClassId| class.is_modifiable();
        "isRetransformClassesSupported0" "(J)Z" =>
            |_: &mut Thread, _: Obj, agent: i64| AGENTS.read()[agent as usize].can_retransform;
        "setHasTransformers" "(JZ)V" =>
            |_: &mut Thread, _: Obj, agent: i64, has_any| agents::set_has_transformers(agent as usize, false, has_any);
        "setHasRetransformableTransformers" "(JZ)V" =>
            |_: &mut Thread, _: Obj, agent: i64, has_any| agents::set_has_transformers(agent as usize, true, has_any);
        "retransformClasses0" "(J[Ljava/lang/Class;)V" => retransform;
        "redefineClasses0" "(J[Ljava/lang/instrument/ClassDefinition;)V" => redefine;
        "getAllLoadedClasses0" "(J)[Ljava/lang/Class;" => all_classes;
        "getInitiatedClasses0" "(JLjava/lang/ClassLoader;)[Ljava/lang/Class;" => initiated_classes;
        // SAFETY: a handle holds a live object.
        "getObjectSize0" "(JLjava/lang/Object;)J" => |_: &mut Thread, _: Obj, _: i64, of: Obj| unsafe { of.raw().size() } as i64;
        "appendToClassLoaderSearch0" "(JLjava/lang/String;Z)V" => append_to_path;
    }
}

fn start_from_main_jar(thread: &mut Thread, jar: Obj) -> JResult<()> {
    let jar = jar.to_rust_string(thread);
    agents::start(thread, jar.as_ref(), Occasion::MainJar).map_err(|error| match error {
        StartError::BadJar(problem) => thread.throw(&errors::INTERNAL, problem),
        StartError::Threw(thrown) => thrown,
    })
}

fn jar_file(thread: &mut Thread, _: Obj, agent: i64) -> JResult<Obj> {
    let jar = AGENTS.read()[agent as usize].jar.clone();
    platform_string(thread, jar.as_os_str())
}

fn retransform(thread: &mut Thread, _: Obj, _: i64, classes: Obj) -> JResult<()> {
    replace_code(thread, classes, |_, mirror| (Some(mirror), None))
}

fn redefine(thread: &mut Thread, _: Obj, _: i64, definitions: Obj) -> JResult<()> {
    replace_code(thread, definitions, |thread, it| (DEFINED_CLASS.get(thread, it), DEFINING_BYTES.get(thread, it)))
}

/// Changes all the classes or none. Each request names a class, and perhaps a new class file.
fn replace_code(
    thread: &mut Thread,
    requests: Obj,
    read: impl Fn(&Thread, Obj) -> (Option<Obj>, Option<Obj>),
) -> JResult<()> {
    let mut versions = Vec::new();
    for index in 0..requests.length() {
        versions.push(thread.scope(|thread| {
            let request = thread.non_null(requests.element(thread, index))?;
            let (mirror, bytes) = read(thread, request);
            let class = thread.non_null(mirror)?.mirrored();
            new_version(thread, class, bytes.map(|bytes| bytes.elements(thread).to_vec()))
        })?);
    }
    redefine::install(thread, &versions);
    versions.iter().for_each(|it| REDEFINED_COUNT.set(it.mirror(), REDEFINED_COUNT.get(it.mirror()).wrapping_add(1)));
    Ok(())
}

fn new_version(thread: &mut Thread, class: ClassId, bytes: Option<Vec<u8>>) -> JResult<ClassId> {
    if !class.is_modifiable() {
        return Err(thread.throw(&agents::UNMODIFIABLE, class));
    }
    let protection_domain = PROTECTION_DOMAIN.get(thread, class.mirror());
    let subject = Subject { name: Some(class.name), loader: class.loader, protection_domain, redefined: Some(class) };
    let base = match &bytes {
        Some(bytes) => subject.transform(thread, bytes, false)?,
        None => Cow::Borrowed(class.base_bytes()),
    };
    let transformed = subject.transform(thread, &base, true)?;
    redefine::new_version(thread, class, &transformed).inspect(|version| version.set_base_bytes(&base))
}

/// The mirrors are held first, so that no class is unloaded meanwhile.
fn list(thread: &mut Thread, classes: impl Iterator<Item = ClassId>) -> JResult<Obj> {
    let mirrors: Vec<Obj> =
        classes.filter(|it| !it.is_primitive()).filter_map(|it| thread.handle(it.mirror().raw())).collect();
    class_array(thread, mirrors, |_, mirror| Ok(mirror.mirrored()))
}

fn all_classes(thread: &mut Thread) -> JResult<Obj> {
    list(thread, Loader::all().flat_map(|loader| loader.classes()))
}

fn initiated_classes(thread: &mut Thread, _: Obj, _: i64, loader: Option<Obj>) -> JResult<Obj> {
    list(thread, Loader::of(loader).known_classes())
}

fn append_to_path(thread: &mut Thread, _: Obj, _: i64, jar: Obj, is_for_boot: bool) -> JResult<()> {
    let jar = jar.to_rust_string(thread);
    if !is_for_boot {
        return agents::append_to_system_path(thread, jar.as_ref());
    }
    vm().classpath.append_to_boot(Path::new(&jar).to_owned());
    Ok(())
}
