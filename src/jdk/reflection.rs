//! The objects of `java.lang.reflect`. Each names its member by its class and its slot, the member's index there.

use super::known::{CLASS, KnownClass, KnownField, known_classes, known_fields};
use crate::classfile::{AccessFlags, Attributes, BasicType, CpIndex, InnerClass, RecordComponent, descriptor};
use crate::runtime::{ClassId, FieldId, JResult, MethodId, Obj, Symbol, Thread, resolve, strings, vm};

known_classes! {
    FIELD = "java/lang/reflect/Field";
    METHOD = "java/lang/reflect/Method";
    CONSTRUCTOR = "java/lang/reflect/Constructor";
    PARAMETER = "java/lang/reflect/Parameter";
    RECORD_COMPONENT = "java/lang/reflect/RecordComponent";
    RECORD = "java/lang/Record";
    OLD_POOL = "sun/reflect/ConstantPool";
    POOL = "jdk/internal/reflect/ConstantPool";
}

known_fields! {
    FIELD_CLASS: Obj = FIELD."clazz";
    FIELD_SLOT: i32 = FIELD."slot";
    FIELD_NAME: Obj = FIELD."name";
    FIELD_TYPE: Obj = FIELD."type";
    FIELD_MODIFIERS: i32 = FIELD."modifiers";
    FIELD_TRUSTED_FINAL: bool = FIELD."trustedFinal";
    FIELD_SIGNATURE: Obj = FIELD."signature";
    FIELD_ANNOTATIONS: Obj = FIELD."annotations";
    METHOD_NAME: Obj = METHOD."name";
    METHOD_RETURN_TYPE: Obj = METHOD."returnType";
    METHOD_DEFAULT: Obj = METHOD."annotationDefault";
    COMPONENT_CLASS: Obj = RECORD_COMPONENT."clazz";
    COMPONENT_NAME: Obj = RECORD_COMPONENT."name";
    COMPONENT_TYPE: Obj = RECORD_COMPONENT."type";
    COMPONENT_ACCESSOR: Obj = RECORD_COMPONENT."accessor";
    COMPONENT_SIGNATURE: Obj = RECORD_COMPONENT."signature";
    COMPONENT_ANNOTATIONS: Obj = RECORD_COMPONENT."annotations";
    COMPONENT_TYPE_ANNOTATIONS: Obj = RECORD_COMPONENT."typeAnnotations";
    OLD_POOL_OWNER: Obj = OLD_POOL."constantPoolOop";
    POOL_OWNER: Obj = POOL."constantPoolOop";
}

pub const ANNOTATIONS: &str = "RuntimeVisibleAnnotations";
pub const TYPE_ANNOTATIONS: &str = "RuntimeVisibleTypeAnnotations";

/// The fields that `Method` and `Constructor` each declare for themselves.
struct ExecutableFields {
    class: KnownField<Obj>,
    slot: KnownField<i32>,
    modifiers: KnownField<i32>,
    parameter_types: KnownField<Obj>,
    exception_types: KnownField<Obj>,
    signature: KnownField<Obj>,
    annotations: KnownField<Obj>,
    parameter_annotations: KnownField<Obj>,
}

impl ExecutableFields {
    const fn of(class: &'static KnownClass) -> Self {
        Self {
            class: KnownField::new(class, "clazz"),
            slot: KnownField::new(class, "slot"),
            modifiers: KnownField::new(class, "modifiers"),
            parameter_types: KnownField::new(class, "parameterTypes"),
            exception_types: KnownField::new(class, "exceptionTypes"),
            signature: KnownField::new(class, "signature"),
            annotations: KnownField::new(class, "annotations"),
            parameter_annotations: KnownField::new(class, "parameterAnnotations"),
        }
    }
}

static METHOD_FIELDS: ExecutableFields = ExecutableFields::of(&METHOD);
static CONSTRUCTOR_FIELDS: ExecutableFields = ExecutableFields::of(&CONSTRUCTOR);

fn executable_fields(executable: Obj) -> &'static ExecutableFields {
    if Some(executable.class()) == METHOD.loaded() { &METHOD_FIELDS } else { &CONSTRUCTOR_FIELDS }
}

fn new_blank(thread: &mut Thread, class: &KnownClass) -> JResult<Obj> {
    let class = class.load(thread)?;
    thread.new_instance(class)
}

fn interned(thread: &mut Thread, text: &[u8]) -> JResult<Option<Obj>> {
    strings::intern_modified_utf8(thread, text).map(Some)
}

/// A `Class[]` of what `find` makes of each item.
pub fn class_array<T>(
    thread: &mut Thread,
    items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
    mut find: impl FnMut(&mut Thread, T) -> JResult<ClassId>,
) -> JResult<Obj> {
    let class = CLASS.load(thread)?;
    thread.new_object_array(class, items, |thread, item| Ok(Some(find(thread, item)?.mirror())))
}

/// The body of an attribute as a `byte[]`, which the library parses.
pub fn attribute_bytes(thread: &mut Thread, class: ClassId, table: Attributes, name: &str) -> JResult<Option<Obj>> {
    table.find(class.pool(), name).map(|body| thread.new_primitive_array(BasicType::Byte, body)).transpose()
}

pub fn generic_signature(thread: &mut Thread, class: ClassId, table: Attributes<'static>) -> JResult<Option<Obj>> {
    table.signature(class.pool()).map(|text| strings::from_modified_utf8(thread, text)).transpose()
}

/// The flags of a member, which old compilers marked as synthetic with an attribute.
fn member_modifiers(class: ClassId, flags: AccessFlags, table: Attributes) -> i32 {
    (if table.is_synthetic(class.pool()) { flags | AccessFlags::SYNTHETIC } else { flags }).bits().into()
}

/// A `Method`, or a `Constructor` for a constructor.
pub fn new_executable(thread: &mut Thread, method: MethodId) -> JResult<Obj> {
    let (class, table) = (method.class, method.attributes());
    let object = new_blank(thread, if method.is_constructor() { &CONSTRUCTOR } else { &METHOD })?;
    let fields = executable_fields(object);
    fields.class.set(object, Some(class.mirror()));
    fields.slot.set(object, class.methods.index_of(method).map_or(-1, |slot| slot as i32));
    fields.modifiers.set(object, member_modifiers(class, method.flags, table));
    let parameters: Vec<_> = method.parameters().collect();
    let parameters = class_array(thread, parameters, |thread, parameter| class.loader.load_type(thread, parameter))?;
    fields.parameter_types.set(object, Some(parameters));
    let thrown = class_array(thread, table.exceptions(class.pool()), |thread, index| load(thread, class, index))?;
    fields.exception_types.set(object, Some(thrown));
    fields.signature.set(object, generic_signature(thread, class, table)?);
    fields.annotations.set(object, attribute_bytes(thread, class, table, ANNOTATIONS)?);
    let parameter_annotations = attribute_bytes(thread, class, table, "RuntimeVisibleParameterAnnotations")?;
    fields.parameter_annotations.set(object, parameter_annotations);
    if !method.is_constructor() {
        let returned = class.loader.load_type(thread, descriptor::return_type(method.descriptor.bytes()))?;
        METHOD_RETURN_TYPE.set(object, Some(returned.mirror()));
        METHOD_NAME.set(object, interned(thread, method.name.bytes())?);
        METHOD_DEFAULT.set(object, attribute_bytes(thread, class, table, "AnnotationDefault")?);
    }
    Ok(object)
}

/// Loads the class of a constant without asking whether `class` may access it.
pub fn load(thread: &mut Thread, class: ClassId, index: CpIndex) -> JResult<ClassId> {
    let load = || class.loader.load(thread, Symbol::intern(class.pool().class_name(index).unwrap_or_default()));
    resolve::class_if_resolved(class, index).map_or_else(load, Ok)
}

pub fn new_field(thread: &mut Thread, field: FieldId) -> JResult<Obj> {
    let (class, table) = (field.class, field.attributes());
    let object = new_blank(thread, &FIELD)?;
    FIELD_CLASS.set(object, Some(class.mirror()));
    FIELD_SLOT.set(object, class.fields.index_of(field).map_or(-1, |slot| slot as i32));
    FIELD_MODIFIERS.set(object, member_modifiers(class, field.flags, table));
    FIELD_NAME.set(object, interned(thread, field.name.bytes())?);
    FIELD_TYPE.set(object, Some(class.loader.load_type(thread, field.descriptor.bytes())?.mirror()));
    FIELD_SIGNATURE.set(object, generic_signature(thread, class, table)?);
    FIELD_ANNOTATIONS.set(object, attribute_bytes(thread, class, table, ANNOTATIONS)?);
    if FIELD_TRUSTED_FINAL.exists() {
        FIELD_TRUSTED_FINAL.set(object, is_trusted_final(field));
    }
    Ok(object)
}

/// Whether not even reflection may change the field.
pub fn is_trusted_final(field: FieldId) -> bool {
    field.flags.contains(AccessFlags::FINAL) && (field.is_static() || field.class.is_hidden || is_record(field.class))
}

pub fn is_record(class: ClassId) -> bool {
    class.flags.contains(AccessFlags::FINAL)
        && class.superclass.is_some_and(|superclass| superclass.name.is(RECORD.name()))
        && class.attributes().record_components(class.pool()).is_some()
}

pub fn new_record_component(thread: &mut Thread, class: ClassId, component: RecordComponent<'static>) -> JResult<Obj> {
    let text = |index| class.pool().utf8(index).unwrap_or_default();
    let (name, field_type, table) = (text(component.name), text(component.descriptor), component.attributes);
    let object = new_blank(thread, &RECORD_COMPONENT)?;
    COMPONENT_CLASS.set(object, Some(class.mirror()));
    COMPONENT_NAME.set(object, interned(thread, name)?);
    COMPONENT_TYPE.set(object, Some(class.loader.load_type(thread, field_type)?.mirror()));
    let accessor = class.declared_method(Symbol::intern(name), Symbol::intern([b"()", field_type].concat()));
    COMPONENT_ACCESSOR.set(object, accessor.map(|method| new_executable(thread, method)).transpose()?);
    COMPONENT_SIGNATURE.set(object, generic_signature(thread, class, table)?);
    COMPONENT_ANNOTATIONS.set(object, attribute_bytes(thread, class, table, ANNOTATIONS)?);
    COMPONENT_TYPE_ANNOTATIONS.set(object, attribute_bytes(thread, class, table, TYPE_ANNOTATIONS)?);
    Ok(object)
}

/// A `ConstantPool`, which hands its class's mirror to each of its natives.
pub fn new_constant_pool(thread: &mut Thread, class: ClassId) -> JResult<Obj> {
    let (pool_class, owner) = if vm().jdk.release < 9 { (&OLD_POOL, &OLD_POOL_OWNER) } else { (&POOL, &POOL_OWNER) };
    let pool = new_blank(thread, pool_class)?;
    owner.set(pool, Some(class.mirror()));
    Ok(pool)
}

fn holder(thread: &Thread, field: &KnownField<Obj>, member: Obj) -> ClassId {
    field.get(thread, member).expect("a reflected member has a class").mirrored()
}

/// The method behind a `Method` or `Constructor`.
pub fn method_of(thread: &Thread, executable: Obj) -> MethodId {
    let fields = executable_fields(executable);
    holder(thread, &fields.class, executable).methods.id(fields.slot.get(executable) as usize)
}

/// The `Class[]` of the parameters of a `Method` or `Constructor`.
pub fn parameter_types(thread: &Thread, executable: Obj) -> Obj {
    executable_fields(executable).parameter_types.get(thread, executable).expect("an executable has parameter types")
}

/// The field behind a `Field`.
pub fn field_of(thread: &Thread, field: Obj) -> FieldId {
    holder(thread, &FIELD_CLASS, field).fields.id(FIELD_SLOT.get(field) as usize)
}

/// The entry of the `InnerClasses` attribute that describes the class itself.
pub fn own_nesting(class: ClassId) -> Option<InnerClass> {
    let pool = class.pool();
    class.attributes().inner_classes(pool).find(|entry| pool.class_name(entry.inner) == Some(class.name.bytes()))
}

/// What `Class.getModifiers` answers: for a nested class, the modifiers that it had in the source.
pub fn class_modifiers(class: ClassId) -> AccessFlags {
    if let Some(component) = class.component {
        let visibility = AccessFlags::PUBLIC | AccessFlags::PRIVATE | AccessFlags::PROTECTED;
        return class_modifiers(component) & visibility | AccessFlags::ABSTRACT | AccessFlags::FINAL;
    }
    own_nesting(class).map_or(class.flags, |entry| entry.flags.of_inner_class(class.major_version)) - AccessFlags::SUPER
}
