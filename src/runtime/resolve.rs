//! Resolving a class's symbolic references (JVMS 5.4.3).
//!
//! Each constant has one cell for its result: a class, field or method handle, or the root that keeps its object.
//! The first result to be stored wins, and a `LinkageError` is thrown again by every later attempt.

use std::sync::atomic::Ordering;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::arena::Id;
use super::{
    ClassId, FieldId, JResult, MethodId, Obj, Root, Symbol, Thread, Thrown, Value, access, constraints, polymorphic,
    strings,
};
use crate::classfile::{AccessFlags, BasicType, Constant, CpIndex, MemberRef, RefKind, descriptor, mutf8};
use crate::jdk::invoke;
use crate::jdk::known::errors;
use crate::jdk::security;

/// The errors that resolution ended in, by the address of what was being resolved.
static FAILURES: Mutex<Option<FxHashMap<usize, Root>>> = Mutex::new(None);

/// Runs `attempt` unless it has failed before at this `place`, which lies in `class`'s metadata.
pub fn failing_for_good<T>(
    thread: &mut Thread,
    class: ClassId,
    place: usize,
    attempt: impl FnOnce(&mut Thread) -> JResult<T>,
) -> JResult<T> {
    let earlier = FAILURES.lock().as_ref().and_then(|failures| failures.get(&place)?.object());
    if let Some(error) = earlier {
        return Err(thread.raise(error));
    }
    thread.scope(|thread| {
        attempt(thread).map_err(|thrown| match thread.catch(thrown, &errors::LINKAGE) {
            Ok(error) => {
                FAILURES.lock().get_or_insert_default().insert(place, class.owner.keep(Some(error)));
                thread.raise(error)
            }
            Err(other) => other,
        })
    })
}

pub(super) fn forget_failures(dead: &super::unload::Dead) {
    FAILURES.lock().iter_mut().for_each(|failures| failures.retain(|&place, _| !dead.holds_address(place)));
}

/// The stored result for a constant, whose tag decides `T`.
fn stored<T>(class: ClassId, index: CpIndex) -> Option<Id<T>> {
    // SAFETY: every caller has checked the constant's tag, and each tag stores one type.
    unsafe { Id::from_bits(class.resolved[usize::from(index.0)].load(Ordering::Acquire)) }
}

fn once<T>(
    thread: &mut Thread,
    class: ClassId,
    index: CpIndex,
    resolve: impl FnOnce(&mut Thread) -> JResult<Id<T>>,
) -> JResult<Id<T>> {
    if let Some(result) = stored(class, index) {
        return Ok(result);
    }
    let cell = &class.resolved[usize::from(index.0)];
    let result = failing_for_good(thread, class, cell.as_ptr() as usize, resolve)?;
    let _ = cell.compare_exchange(0, result.bits(), Ordering::AcqRel, Ordering::Acquire);
    Ok(stored(class, index).unwrap_or(result))
}

pub fn wrong_constant(thread: &mut Thread, class: ClassId, index: CpIndex) -> Thrown {
    thread.throw(&errors::VERIFY, format!("Illegal type at constant pool entry {} in class {class}", index.0))
}

pub fn class_if_resolved(accessor: ClassId, index: CpIndex) -> Option<ClassId> {
    accessor.pool().class_name(index).and_then(|_| stored(accessor, index))
}

/// Whether resolving a class constant would succeed without loading anything.
pub fn is_at_hand(accessor: ClassId, index: CpIndex) -> bool {
    let Some(name) = accessor.pool().class_name(index) else { return false };
    let element = match descriptor::dimensions(name) {
        0 => Some(name),
        dimensions => descriptor::class_name(&name[dimensions..]),
    };
    let is_usable = |name| {
        let class = Symbol::find(name).and_then(|name| accessor.loader.find_loaded(name));
        class.is_some_and(|class| access::can_access_class(accessor, class)) && !security::has_manager()
    };
    class_if_resolved(accessor, index).is_some() || element.is_none_or(is_usable)
}

pub fn field_if_resolved(accessor: ClassId, index: CpIndex) -> Option<FieldId> {
    matches!(accessor.pool().get(index), Some(Constant::FieldRef { .. })).then(|| stored(accessor, index))?
}

/// The field of a constant that a linked instruction names.
///
/// # Safety
/// The constant is a field reference that has been resolved.
#[inline]
pub unsafe fn known_field(accessor: ClassId, index: CpIndex) -> FieldId {
    // SAFETY: by the caller's contract.
    unsafe { stored(accessor, index).unwrap_unchecked() }
}

pub fn class(thread: &mut Thread, accessor: ClassId, index: CpIndex) -> JResult<ClassId> {
    let name = accessor.pool().class_name(index).ok_or_else(|| wrong_constant(thread, accessor, index))?;
    once(thread, accessor, index, |thread| {
        let name = Symbol::intern(name);
        let class = if name == accessor.name { accessor.identity() } else { accessor.loader.load(thread, name)? };
        security::check_package_access(thread, accessor, accessor.loader, class)?;
        check_class_access(thread, accessor, class).map(|()| class)
    })
}

pub fn check_class_access(thread: &mut Thread, accessor: ClassId, class: ClassId) -> JResult<()> {
    if access::can_access_class(accessor, class) {
        return Ok(());
    }
    if let Some(barrier) =
        access::explain_module_barrier(thread, &accessor.to_string(), accessor.package, class.innermost())
    {
        return Err(thread.throw(&errors::ILLEGAL_ACCESS, barrier));
    }
    let places = access::describe_places(thread, class, accessor);
    Err(thread.throw(&errors::ILLEGAL_ACCESS, format!("failed to access class {class} from class {accessor}{places}")))
}

fn member(thread: &mut Thread, accessor: ClassId, index: CpIndex) -> JResult<(ClassId, Symbol, Symbol)> {
    let member = accessor.pool().member_ref(index).ok_or_else(|| wrong_constant(thread, accessor, index))?;
    let MemberRef { class: owner, name, descriptor } = member;
    Ok((class(thread, accessor, owner)?, Symbol::intern(name), Symbol::intern(descriptor)))
}

fn denied(thread: &mut Thread, accessor: ClassId, owner: ClassId, flags: AccessFlags, what: String) -> Thrown {
    let modifiers = [(AccessFlags::ABSTRACT, "abstract "), (AccessFlags::PROTECTED, "protected ")];
    let modifiers = modifiers.into_iter().chain([(AccessFlags::PRIVATE, "private ")]);
    let modifiers: String = modifiers.filter(|(flag, _)| flags.contains(*flag)).map(|(_, word)| word).collect();
    let places = access::describe_places(thread, accessor, owner);
    thread.throw(&errors::ILLEGAL_ACCESS, format!("class {accessor} tried to access {modifiers}{what}{places}"))
}

pub fn field(thread: &mut Thread, accessor: ClassId, index: CpIndex) -> JResult<FieldId> {
    if !matches!(accessor.pool().get(index), Some(Constant::FieldRef { .. })) {
        return Err(wrong_constant(thread, accessor, index));
    }
    once(thread, accessor, index, |thread| {
        let (named, name, descriptor) = member(thread, accessor, index)?;
        field_named(thread, Some(accessor), named, name, descriptor)
    })
}

/// Resolves a field of `named`, with `accessor`'s rights if there is one.
pub fn field_named(
    thread: &mut Thread,
    accessor: Option<ClassId>,
    named: ClassId,
    name: Symbol,
    descriptor: Symbol,
) -> JResult<FieldId> {
    let field = named.find_field(name, descriptor).ok_or_else(|| thread.throw(&errors::NO_SUCH_FIELD, name))?;
    match accessor {
        Some(accessor) if !access::can_access_member(thread, accessor, named, field.class, field.flags) => {
            Err(denied(thread, accessor, field.class, field.flags, format!("field {field}")))
        }
        Some(accessor) => {
            constraints::impose(thread, accessor, field.class, descriptor, || format!("field {field}")).map(|()| field)
        }
        None => Ok(field),
    }
}

pub fn method(thread: &mut Thread, accessor: ClassId, index: CpIndex) -> JResult<MethodId> {
    let in_interface = match accessor.pool().get(index) {
        Some(Constant::MethodRef { .. }) => false,
        Some(Constant::InterfaceMethodRef { .. }) => true,
        _ => return Err(wrong_constant(thread, accessor, index)),
    };
    once(thread, accessor, index, |thread| {
        let (named, name, descriptor) = member(thread, accessor, index)?;
        let is_tolerated = !in_interface
            && errors::tolerates_plain_interface_references()
            && named.declared_method(name, descriptor).is_some_and(|method| method.is_static());
        if !is_tolerated {
            check_interface(thread, named, in_interface)?;
        }
        method_named(thread, Some(accessor), named, name, descriptor)
    })
}

/// Checks that `named` is an interface exactly if the reference to its method says so.
pub fn check_interface(thread: &mut Thread, named: ClassId, in_interface: bool) -> JResult<()> {
    if named.is_interface() == in_interface {
        return Ok(());
    }
    let (found, expected) = if in_interface { ("class", "interface") } else { ("interface", "class") };
    Err(thread.throw(&errors::INCOMPATIBLE_CLASS_CHANGE, format!("Found {found} {named}, but {expected} was expected")))
}

/// Resolves a method of `named`, with `accessor`'s rights if there is one.
pub fn method_named(
    thread: &mut Thread,
    accessor: Option<ClassId>,
    named: ClassId,
    name: Symbol,
    descriptor: Symbol,
) -> JResult<MethodId> {
    let declared = named.find_method(name, descriptor).filter(|method| method.polymorphic().is_none());
    let found = declared.or_else(|| polymorphic::find(named, name, descriptor));
    let Some(method) = found.filter(|method| !method.is_constructor() || method.class == named) else {
        let message = errors::missing_method_message(&format!("{named}.{name}"), descriptor);
        return Err(thread.throw(&errors::NO_SUCH_METHOD, message));
    };
    let is_array_clone = named.is_array() && name.is("clone");
    match accessor.filter(|_| !is_array_clone) {
        Some(accessor) if !access::can_access_member(thread, accessor, named, method.class, method.flags) => {
            Err(denied(thread, accessor, method.class, method.flags, format!("method '{}'", method.signature())))
        }
        Some(accessor) if declared.is_some() => {
            let what = || format!("method '{}'", method.signature());
            constraints::impose(thread, accessor, method.class, descriptor, what).map(|()| method)
        }
        _ => Ok(method),
    }
}

/// Checks that a resolved method suits the kind of call, and gives the method that the call names in the end:
/// for `invokespecial`, that is the one which it selects.
pub fn for_call(
    thread: &mut Thread,
    accessor: Option<ClassId>,
    kind: RefKind,
    named: ClassId,
    resolved: MethodId,
) -> JResult<MethodId> {
    if resolved.is_static() != (kind == RefKind::InvokeStatic) {
        let expected = if resolved.is_static() { "Expecting non-static" } else { "Expected static" };
        let message = format!("{expected} method '{}'", resolved.signature());
        return Err(thread.throw(&errors::INCOMPATIBLE_CLASS_CHANGE, message));
    }
    if kind != RefKind::InvokeSpecial || resolved.is_constructor() || resolved.is_private() {
        return Ok(resolved);
    }
    let superclass = accessor.and_then(|accessor| accessor.superclass);
    let start = superclass.filter(|class| !named.is_interface() && class.is_subtype_of(named)).unwrap_or(named);
    let inherited = |class: ClassId| class.find_method(resolved.name, resolved.descriptor).filter(|it| !it.is_static());
    let found = start.ancestry().find_map(inherited).unwrap_or(resolved);
    if found.is_abstract() {
        return Err(thread.throw(&errors::ABSTRACT_METHOD, format!("'{}'", found.signature())));
    }
    match found.class.is_interface() && found.class != start {
        true => start.default_method(found).map_err(|error| error.throw(thread, start, found)),
        false => Ok(found),
    }
}

/// Makes a `String` constant stand for another object, as `Unsafe.defineAnonymousClass` may ask.
pub fn patch_string(class: ClassId, index: CpIndex, object: Obj) {
    if let Some(Constant::String(_)) = class.pool().get(index) {
        class.resolved[usize::from(index.0)].store(class.owner.keep(Some(object)).bits(), Ordering::Release);
    }
}

/// The cell that keeps the object of a loadable constant. A dynamic constant of primitive type is boxed.
pub fn object(thread: &mut Thread, accessor: ClassId, index: CpIndex) -> JResult<Root> {
    let pool = accessor.pool();
    let text = |index| pool.utf8(index).unwrap_or_default();
    let constant = match pool.get(index) {
        Some(Constant::Class(_)) => return Ok(class(thread, accessor, index)?.mirror_root()),
        Some(
            constant @ (Constant::String(_)
            | Constant::MethodType(_)
            | Constant::MethodHandle { .. }
            | Constant::Dynamic { .. }),
        ) => constant,
        _ => return Err(wrong_constant(thread, accessor, index)),
    };
    once(thread, accessor, index, |thread| {
        thread.check_stack()?;
        let object = match constant {
            Constant::String(utf8) => Some(strings::intern_chars(thread, &mutf8::decode(text(utf8)))?),
            Constant::MethodType(descriptor) => Some(invoke::method_type(thread, accessor, text(descriptor))?),
            Constant::MethodHandle { kind, reference } => {
                Some(invoke::method_handle(thread, accessor, kind, reference)?)
            }
            _ => invoke::dynamic_constant(thread, accessor, index)?,
        };
        Ok(accessor.owner.keep(object))
    })
}

/// The value of a loadable constant, as `ldc` pushes it.
pub fn constant(thread: &mut Thread, accessor: ClassId, index: CpIndex) -> JResult<Value> {
    let pool = accessor.pool();
    let basic_type = match pool.get(index) {
        Some(Constant::Integer(value)) => return Ok(value.into()),
        Some(Constant::Long(value)) => return Ok(value.into()),
        Some(Constant::Float(value)) => return Ok(value.into()),
        Some(Constant::Double(value)) => return Ok(value.into()),
        Some(Constant::Dynamic { name_and_type, .. }) => {
            pool.name_and_type(name_and_type).map_or(BasicType::Reference, |(_, kind)| BasicType::of_descriptor(kind))
        }
        _ => BasicType::Reference,
    };
    let object = object(thread, accessor, index)?.object();
    let unboxed = object.filter(|_| basic_type != BasicType::Reference).and_then(|boxed| boxed.unbox(thread));
    Ok(unboxed.map_or(object.into(), |(_, value)| value))
}
