//! `java.lang.Class`: finding classes, and what they tell of themselves and their members.

use crate::classfile::{AccessFlags, BasicType, descriptor, mutf8};
use crate::jdk::known::{CLASS, errors, known_fields};
use crate::jdk::mirrors::{PROTECTION_DOMAIN, SIGNERS};
use crate::jdk::reflection::{self, ANNOTATIONS, TYPE_ANNOTATIONS, attribute_bytes, class_array};
use crate::jdk::security;
use crate::native::{natives, nothing};
use crate::runtime::{ClassId, JResult, Loader, MethodId, Obj, Symbol, Thread, strings, vm};

known_fields! {
    CACHED_NAME: Obj = CLASS."name";
}

natives! {
    "java/lang/Class" {
        "registerNatives" "()V" => nothing;
        "forName0" "(Ljava/lang/String;ZLjava/lang/ClassLoader;Ljava/lang/Class;)Ljava/lang/Class;" => for_name;
        "forName0" "(Ljava/lang/String;ZLjava/lang/ClassLoader;)Ljava/lang/Class;" =>
            |thread: &mut Thread, name, initialize, loader| for_name(thread, name, initialize, loader, None);
        "getPrimitiveClass" "(Ljava/lang/String;)Ljava/lang/Class;" => primitive_class;
        "desiredAssertionStatus0" "(Ljava/lang/Class;)Z" => desires_assertions;
        "getName0|initClassName" "()Ljava/lang/String;" => name;
        "isInstance" "(Ljava/lang/Object;)Z" => is_instance;
        "isAssignableFrom" "(Ljava/lang/Class;)Z" => is_assignable_from;
        "isInterface" "()Z" => |_: &mut Thread, this: ClassId| this.is_interface();
        "isArray" "()Z" => |_: &mut Thread, this: ClassId| this.is_array();
        "isPrimitive" "()Z" => |_: &mut Thread, this: ClassId| this.is_primitive();
        "isHidden" "()Z" => |_: &mut Thread, this: ClassId| this.is_hidden;
        "isRecord0" "()Z" => |_: &mut Thread, this: ClassId| reflection::is_record(this);
        "getComponentType" "()Ljava/lang/Class;" => |_: &mut Thread, this: ClassId| this.component;
        "getSuperclass" "()Ljava/lang/Class;" => superclass;
        "getInterfaces0" "()[Ljava/lang/Class;" => interfaces;
        "getModifiers" "()I" => |_: &mut Thread, this: ClassId| i32::from(reflection::class_modifiers(this).bits());
        "getClassAccessFlagsRaw0" "()I" => |_: &mut Thread, this: ClassId| i32::from(this.flags.bits());
        "getClassFileVersion0" "()I" => file_version;
        "getSigners" "()[Ljava/lang/Object;" => signers;
        "setSigners" "([Ljava/lang/Object;)V" => set_signers;
        "getProtectionDomain0" "()Ljava/security/ProtectionDomain;" => protection_domain;
        "getGenericSignature0" "()Ljava/lang/String;" => generic_signature;
        "getRawAnnotations" "()[B" => annotations;
        "getRawTypeAnnotations" "()[B" => type_annotations;
        "getConstantPool" "()Lsun/reflect/ConstantPool;|()Ljdk/internal/reflect/ConstantPool;" => constant_pool;
        "getDeclaredFields0" "(Z)[Ljava/lang/reflect/Field;" => declared_fields;
        "getDeclaredMethods0" "(Z)[Ljava/lang/reflect/Method;" => declared_methods;
        "getDeclaredConstructors0" "(Z)[Ljava/lang/reflect/Constructor;" => declared_constructors;
        "getRecordComponents0" "()[Ljava/lang/reflect/RecordComponent;" => record_components;
    }
}

fn for_name(
    thread: &mut Thread,
    name: Obj,
    initialize: bool,
    loader: Option<Obj>,
    caller: Option<ClassId>,
) -> JResult<ClassId> {
    let mut name = name.to_modified_utf8(thread);
    let is_binary_name = !name.contains(&b'/');
    if is_binary_name {
        name.iter_mut().filter(|byte| **byte == b'.').for_each(|byte| *byte = b'/');
    }
    let is_legal = is_binary_name && (descriptor::is_class_name(&name) || name.starts_with(b"["));
    let found = if is_legal { Loader::of(loader).find(thread, Symbol::intern(&name))? } else { None };
    let class = found.ok_or_else(|| thread.throw(&errors::CLASS_NOT_FOUND, mutf8::to_string(&name)))?;
    caller.map_or(Ok(()), |caller| security::check_package_access(thread, caller, Loader::of(loader), class))?;
    if initialize {
        class.initialize(thread)?;
    }
    Ok(class)
}

fn primitive_class(thread: &mut Thread, name: Obj) -> JResult<ClassId> {
    let name = name.to_rust_string(thread);
    let found = BasicType::PRIMITIVES.into_iter().find(|primitive| primitive.java_name() == name);
    found.map(|primitive| vm().primitive_class(primitive)).ok_or_else(|| thread.throw(&errors::CLASS_NOT_FOUND, name))
}

fn desires_assertions(_: &mut Thread, class: ClassId) -> bool {
    vm().options.assertions.is_enabled(&class.name.to_string(), class.loader.is_boot())
}

fn name(thread: &mut Thread, this: ClassId) -> JResult<Obj> {
    let name = strings::intern_modified_utf8(thread, &this.binary_name())?;
    CACHED_NAME.set(this.mirror(), Some(name));
    Ok(name)
}

fn is_instance(_: &mut Thread, this: ClassId, object: Option<Obj>) -> bool {
    object.is_some_and(|object| object.is_instance_of(this))
}

fn is_assignable_from(_: &mut Thread, this: ClassId, other: ClassId) -> bool {
    other.is_subtype_of(this)
}

fn superclass(_: &mut Thread, this: ClassId) -> Option<ClassId> {
    this.superclass.filter(|_| !this.is_interface())
}

fn interfaces(thread: &mut Thread, this: ClassId) -> JResult<Obj> {
    class_array(thread, this.interfaces.get(), |_, &interface| Ok(interface))
}

/// The minor version above the major one, as a class file has them; the newest for a type without a file.
fn file_version(_: &mut Thread, this: ClassId) -> i32 {
    let stored = this.bytes.get().get(4..8).and_then(|version| version.try_into().ok());
    stored.map_or(i32::from(vm().jdk.release) + 44, i32::from_be_bytes)
}

fn signers(thread: &mut Thread, this: Obj) -> JResult<Option<Obj>> {
    SIGNERS.get(thread, this).map(|signers| thread.copy_object(signers)).transpose()
}

fn set_signers(_: &mut Thread, this: ClassId, signers: Option<Obj>) {
    if !this.is_primitive() && !this.is_array() {
        SIGNERS.set(this.mirror(), signers);
    }
}

fn protection_domain(thread: &mut Thread, this: ClassId) -> Option<Obj> {
    PROTECTION_DOMAIN.get(thread, this.mirror())
}

fn generic_signature(thread: &mut Thread, this: ClassId) -> JResult<Option<Obj>> {
    reflection::generic_signature(thread, this, this.attributes())
}

fn annotations(thread: &mut Thread, this: ClassId) -> JResult<Option<Obj>> {
    attribute_bytes(thread, this, this.attributes(), ANNOTATIONS)
}

fn type_annotations(thread: &mut Thread, this: ClassId) -> JResult<Option<Obj>> {
    attribute_bytes(thread, this, this.attributes(), TYPE_ANNOTATIONS)
}

fn constant_pool(thread: &mut Thread, this: ClassId) -> JResult<Option<Obj>> {
    (!this.bytes.is_empty()).then(|| reflection::new_constant_pool(thread, this)).transpose()
}

fn is_listed(flags: AccessFlags, only_public: bool) -> bool {
    !only_public || flags.contains(AccessFlags::PUBLIC)
}

fn declared_fields(thread: &mut Thread, this: ClassId, only_public: bool) -> JResult<Obj> {
    this.link(thread)?;
    let fields: Vec<_> =
        this.fields.ids().filter(|field| !field.is_injected && is_listed(field.flags, only_public)).collect();
    let class = reflection::FIELD.load(thread)?;
    thread.new_object_array(class, fields, |thread, field| reflection::new_field(thread, field).map(Some))
}

fn declared_methods(thread: &mut Thread, this: ClassId, only_public: bool) -> JResult<Obj> {
    let class = reflection::METHOD.load(thread)?;
    executables(thread, class, this, |method| {
        !descriptor::is_initialiser_name(method.name.bytes()) && is_listed(method.flags, only_public)
    })
}

fn declared_constructors(thread: &mut Thread, this: ClassId, only_public: bool) -> JResult<Obj> {
    let class = reflection::CONSTRUCTOR.load(thread)?;
    executables(thread, class, this, |method| method.is_constructor() && is_listed(method.flags, only_public))
}

fn executables(thread: &mut Thread, kind: ClassId, owner: ClassId, wanted: impl Fn(&MethodId) -> bool) -> JResult<Obj> {
    owner.link(thread)?;
    let methods: Vec<_> = owner.methods.ids().filter(wanted).collect();
    thread.new_object_array(kind, methods, |thread, method| reflection::new_executable(thread, method).map(Some))
}

fn record_components(thread: &mut Thread, this: ClassId) -> JResult<Option<Obj>> {
    let Some(components) = this.attributes().record_components(this.pool()) else { return Ok(None) };
    let class = reflection::RECORD_COMPONENT.load(thread)?;
    let reflect = |thread: &mut Thread, component| reflection::new_record_component(thread, this, component).map(Some);
    thread.new_object_array(class, components, reflect).map(Some)
}
