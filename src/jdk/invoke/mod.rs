//! The calls into `java.lang.invoke` that link call sites and constants.

pub mod member_name;

use super::known::{self, KnownMethod, errors, known_classes, known_methods};
use super::reflection::class_array;
use crate::classfile::{BasicType, Constant, CpIndex, RefKind, descriptor};
use crate::runtime::{ClassId, JResult, MethodId, Obj, Thread, Thrown, Value, resolve, strings, vm};

known_classes! {
    NATIVES = "java/lang/invoke/MethodHandleNatives";
}

known_methods! {
    FIND_METHOD_TYPE = NATIVES."findMethodHandleType" "(Ljava/lang/Class;[Ljava/lang/Class;)Ljava/lang/invoke/MethodType;";
    LINK_HANDLE = NATIVES."linkMethodHandleConstant"
        "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;)Ljava/lang/invoke/MethodHandle;";
    LINK_METHOD = NATIVES."linkMethod"
        "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;[Ljava/lang/Object;)\
         Ljava/lang/invoke/MemberName;";
    LINK_SITE = NATIVES."linkCallSite"
        "(Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;\
         [Ljava/lang/Object;)Ljava/lang/invoke/MemberName;";
    LINK_INDEXED_SITE = NATIVES."linkCallSite"
        "(Ljava/lang/Object;ILjava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;\
         [Ljava/lang/Object;)Ljava/lang/invoke/MemberName;";
    LINK_CONSTANT = NATIVES."linkDynamicConstant"
        "(Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;)\
         Ljava/lang/Object;";
    LINK_INDEXED_CONSTANT = NATIVES."linkDynamicConstant"
        "(Ljava/lang/Object;ILjava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;)\
         Ljava/lang/Object;";
}

/// What a call site is linked to: a static method that takes the site's arguments, then the appendix if there is one.
pub struct Adapter {
    pub method: MethodId,
    pub appendix: Option<Obj>,
}

/// Makes a call that answers with a `MemberName`, and puts the appendix into the array that `link` passes on.
fn adapter(thread: &mut Thread, link: impl FnOnce(&mut Thread, Obj) -> JResult<Value>) -> JResult<Adapter> {
    let object = known::OBJECT.load(thread)?;
    let appendix = thread.new_array_of(object, 1)?;
    let method = link(thread, appendix)?.object().and_then(|member| known::MEMBER_TARGET.get(member));
    let method = method.ok_or_else(|| thread.throw(&errors::LINKAGE, "the library linked a call to no method"))?;
    Ok(Adapter { method, appendix: appendix.element(thread, 0) })
}

/// Links an `invokedynamic` of `accessor`, whose constant is `index`.
pub fn link_call_site(thread: &mut Thread, accessor: ClassId, index: CpIndex) -> JResult<Adapter> {
    let linked = adapter(thread, |thread, appendix| {
        bootstrap(thread, accessor, index, [&LINK_SITE, &LINK_INDEXED_SITE], Some(appendix))
    });
    linked.map_err(|thrown| blame_bootstrap(thread, thrown))
}

/// JDK 8 reports every `LinkageError` of a call site as a `BootstrapMethodError`.
fn blame_bootstrap(thread: &mut Thread, thrown: Thrown) -> Thrown {
    if vm().jdk.release > 8 || thread.pending_is(&errors::BOOTSTRAP_METHOD) {
        return thrown;
    }
    match thread.catch(thrown, &errors::LINKAGE) {
        Ok(cause) => thread.throw_constructed(&errors::BOOTSTRAP_METHOD, "(Ljava/lang/Throwable;)V", &[cause.into()]),
        Err(other) => other,
    }
}

/// The value of a dynamic constant, boxed if it is primitive.
pub fn dynamic_constant(thread: &mut Thread, accessor: ClassId, index: CpIndex) -> JResult<Option<Obj>> {
    bootstrap(thread, accessor, index, [&LINK_CONSTANT, &LINK_INDEXED_CONSTANT], None).map(Value::object)
}

/// Has the library run the bootstrap method of a call site or constant. Some releases also want the constant's index.
fn bootstrap(
    thread: &mut Thread,
    accessor: ClassId,
    index: CpIndex,
    [plain, indexed]: [&KnownMethod; 2],
    appendix: Option<Obj>,
) -> JResult<Value> {
    let pool = accessor.pool();
    let parts = match pool.get(index) {
        Some(Constant::Dynamic { bootstrap, name_and_type } | Constant::InvokeDynamic { bootstrap, name_and_type }) => {
            accessor.attributes().bootstrap_methods(pool).nth(bootstrap.into()).zip(pool.name_and_type(name_and_type))
        }
        _ => None,
    };
    let (specifier, (name, descriptor)) = parts.ok_or_else(|| resolve::wrong_constant(thread, accessor, index))?;
    let method = resolve::constant(thread, accessor, specifier.method)?;
    let name = strings::intern_modified_utf8(thread, name)?;
    let resolved_type = type_object(thread, accessor, descriptor)?;
    let object = known::OBJECT.load(thread)?;
    let constants = (specifier.arguments().len() > 0)
        .then(|| thread.new_object_array(object, specifier.arguments(), |thread, index| boxed(thread, accessor, index)))
        .transpose()?;

    let mut arguments = vec![accessor.into(), method, name.into(), resolved_type.into(), constants.into()];
    arguments.extend(appendix.map(Value::from));
    if plain.exists(thread) {
        return plain.call(thread, &arguments);
    }
    arguments.insert(1, i32::from(index.0).into());
    indexed.call(thread, &arguments)
}

/// A loadable constant as an object.
fn boxed(thread: &mut Thread, accessor: ClassId, index: CpIndex) -> JResult<Option<Obj>> {
    match accessor.pool().get(index) {
        Some(Constant::Integer(value)) => thread.box_value(BasicType::Int, value.into()),
        Some(Constant::Long(value)) => thread.box_value(BasicType::Long, value.into()),
        Some(Constant::Float(value)) => thread.box_value(BasicType::Float, value.into()),
        Some(Constant::Double(value)) => thread.box_value(BasicType::Double, value.into()),
        _ => Ok(resolve::object(thread, accessor, index)?.object()),
    }
}

/// Links a call of `invokeExact`, `invoke` or a `VarHandle` mode; `method` has the call's descriptor.
pub fn link_method(thread: &mut Thread, accessor: ClassId, method: MethodId) -> JResult<Adapter> {
    let name = strings::intern_modified_utf8(thread, method.name.bytes())?;
    let call_type = method_type(thread, accessor, method.descriptor.bytes())?;
    adapter(thread, |thread, appendix| {
        let kind = (RefKind::InvokeVirtual as i32).into();
        LINK_METHOD
            .call(thread, &[accessor.into(), kind, method.class.into(), name.into(), call_type.into(), appendix.into()])
    })
}

/// Loads a type that `accessor` names in a descriptor, and must be able to access.
fn accessible_type(thread: &mut Thread, accessor: ClassId, field_descriptor: &[u8]) -> JResult<ClassId> {
    let class = accessor.loader.load_type(thread, field_descriptor)?;
    resolve::check_class_access(thread, accessor, class).map(|()| class)
}

pub fn method_type(thread: &mut Thread, accessor: ClassId, descriptor: &[u8]) -> JResult<Obj> {
    let parameters: Vec<_> = descriptor::parameters(descriptor).collect();
    let parameters = class_array(thread, parameters, |thread, parameter| accessible_type(thread, accessor, parameter))?;
    let returned = accessible_type(thread, accessor, descriptor::return_type(descriptor))?;
    let found = FIND_METHOD_TYPE.call(thread, &[returned.into(), parameters.into()])?;
    thread.non_null(found.object())
}

/// The `MethodType` of a method descriptor, or the `Class` of a field descriptor.
fn type_object(thread: &mut Thread, accessor: ClassId, descriptor: &[u8]) -> JResult<Obj> {
    match descriptor.starts_with(b"(") {
        true => method_type(thread, accessor, descriptor),
        false => Ok(accessible_type(thread, accessor, descriptor)?.mirror()),
    }
}

pub fn method_handle(thread: &mut Thread, accessor: ClassId, kind: RefKind, index: CpIndex) -> JResult<Obj> {
    let member = accessor.pool().member_ref(index).ok_or_else(|| resolve::wrong_constant(thread, accessor, index))?;
    let owner = resolve::class(thread, accessor, member.class)?;
    let name = strings::intern_modified_utf8(thread, member.name)?;
    let member_type = type_object(thread, accessor, member.descriptor)?;
    let arguments = [accessor.into(), (kind as i32).into(), owner.into(), name.into(), member_type.into()];
    let handle = LINK_HANDLE.call(thread, &arguments)?;
    thread.non_null(handle.object())
}
