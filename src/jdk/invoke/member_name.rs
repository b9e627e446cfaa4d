//! `MemberName`, the library's reference to a field or method. A resolved one holds the member in an injected field.

use crate::classfile::{AccessFlags, RefKind};
use crate::jdk::known::{self, MEMBER_NAME, MEMBER_TARGET, errors, known_classes, known_fields};
use crate::jdk::reflection;
use crate::runtime::polymorphic::Polymorphic;
use crate::runtime::{ClassId, FieldId, Hints, JResult, MethodId, Obj, Symbol, Thread, resolve, strings, vm};

known_classes! {
    METHOD_TYPE = "java/lang/invoke/MethodType";
}

known_fields! {
    OWNER: Obj = MEMBER_NAME."clazz";
    NAME: Obj = MEMBER_NAME."name";
    TYPE: Obj = MEMBER_NAME."type";
    FLAGS: i32 = MEMBER_NAME."flags";
    FIELD: FieldId = MEMBER_NAME."vmField";
    RETURN_TYPE: Obj = METHOD_TYPE."rtype";
    PARAMETER_TYPES: Obj = METHOD_TYPE."ptypes";
}

// What `flags` holds above the member's modifiers.
const IS_METHOD: i32 = 1 << 16;
const IS_CONSTRUCTOR: i32 = 1 << 17;
const IS_FIELD: i32 = 1 << 18;
const CALLER_SENSITIVE: i32 = 1 << 20;
const TRUSTED_FINAL: i32 = 1 << 21;
const HIDDEN: i32 = 1 << 22;
const KIND_SHIFT: u32 = 24;

fn kind(member: Obj) -> Option<RefKind> {
    RefKind::from_u8((FLAGS.get(member) >> KIND_SHIFT) as u8 & 0xf)
}

fn flags(modifiers: AccessFlags, properties: &[(i32, bool)]) -> i32 {
    i32::from(modifiers.bits()) | properties.iter().filter(|(_, holds)| *holds).map(|(flag, _)| flag).sum::<i32>()
}

/// What `flags` holds for a method, but for the kind of call.
pub fn method_flags(method: MethodId) -> i32 {
    let properties = [
        (if method.is_constructor() { IS_CONSTRUCTOR } else { IS_METHOD }, true),
        (CALLER_SENSITIVE, method.hints().contains(Hints::CALLER_SENSITIVE)),
        (HIDDEN, vm().jdk.release > 21 && method.is_hidden()),
    ];
    // One use of a signature-polymorphic method has a fixed arity.
    flags(if method.polymorphic().is_some() { method.flags - AccessFlags::VARARGS } else { method.flags }, &properties)
}

fn set_flags(member: Obj, flags: i32, kind: RefKind) {
    FLAGS.set(member, flags | (kind as i32) << KIND_SHIFT);
}

/// Makes `member` stand for a method, called in the way that suits its declaration.
pub fn set_method(member: Obj, method: MethodId) {
    set_call(member, method, method.class, method.is_statically_bound());
}

/// Makes `member` stand for a call of `method` through the class `named`.
fn set_call(member: Obj, method: MethodId, named: ClassId, is_direct: bool) {
    let owner = if !is_direct && method.class.is_interface() && !named.is_interface() { named } else { method.class };
    let kind = match is_direct {
        true if method.is_static() => RefKind::InvokeStatic,
        true => RefKind::InvokeSpecial,
        false if owner.is_interface() => RefKind::InvokeInterface,
        false => RefKind::InvokeVirtual,
    };
    set_flags(member, method_flags(method), kind);
    OWNER.set(member, Some(owner.mirror()));
    MEMBER_TARGET.set(member, Some(method));
}

fn set_field(member: Obj, field: FieldId, is_setter: bool) {
    let kind = match (is_setter, field.is_static()) {
        (false, false) => RefKind::GetField,
        (false, true) => RefKind::GetStatic,
        (true, false) => RefKind::PutField,
        (true, true) => RefKind::PutStatic,
    };
    let is_trusted = vm().jdk.release > 14 && reflection::is_trusted_final(field);
    set_flags(member, flags(field.flags, &[(IS_FIELD, true), (TRUSTED_FINAL, is_trusted)]), kind);
    OWNER.set(member, Some(field.class.mirror()));
    FIELD.set(member, Some(field));
}

/// Makes `member` stand for a `Field`, `Method` or `Constructor`. The library deals with polymorphic methods itself.
pub fn set_reflected(thread: &mut Thread, member: Obj, reflected: Obj) {
    if Some(reflected.class()) == reflection::FIELD.loaded() {
        return set_field(member, reflection::field_of(thread, reflected), false);
    }
    let method = reflection::method_of(thread, reflected);
    if method.polymorphic().is_none() {
        set_method(member, method);
    }
}

/// Fills in the name and type of a resolved member, where they are missing.
pub fn expand(thread: &mut Thread, member: Obj) -> JResult<()> {
    let (name, descriptor) = match (MEMBER_TARGET.get(member), FIELD.get(member)) {
        (Some(method), _) => (method.name, method.descriptor),
        (_, Some(field)) => (field.name, field.descriptor),
        _ => return Err(thread.throw(&errors::INTERNAL, "nothing to expand")),
    };
    for (part, text) in [(&NAME, name), (&TYPE, descriptor)] {
        if part.get(thread, member).is_none() {
            part.set(member, Some(strings::intern_modified_utf8(thread, text.bytes())?));
        }
    }
    Ok(())
}

/// The descriptor of a member's type, which is a `MethodType`, a `Class` or already a descriptor.
fn descriptor_of(thread: &Thread, member_type: Obj) -> Symbol {
    if Some(member_type.class()) == known::STRING.loaded() {
        return Symbol::intern(member_type.to_modified_utf8(thread));
    }
    if Some(member_type.class()) == known::CLASS.loaded() {
        return Symbol::intern(member_type.mirrored().descriptor());
    }
    let spell = |mirror: Option<Obj>| mirror.map(|mirror| mirror.mirrored().descriptor()).unwrap_or_default();
    let mut descriptor = vec![b'('];
    if let Some(parameters) = PARAMETER_TYPES.get(thread, member_type) {
        descriptor.extend((0..parameters.length()).flat_map(|index| spell(parameters.element(thread, index))));
    }
    descriptor.push(b')');
    descriptor.extend(spell(RETURN_TYPE.get(thread, member_type)));
    Symbol::intern(descriptor)
}

/// Finds the member that a symbolic `MemberName` describes, with the rights of `accessor` if there is one.
pub fn resolve(thread: &mut Thread, member: Obj, accessor: Option<ClassId>) -> JResult<()> {
    if MEMBER_TARGET.get(member).is_some() {
        return Ok(());
    }
    let kind = kind(member);
    let [owner, name, member_type] = [&OWNER, &NAME, &TYPE].map(|part| part.get(thread, member));
    let (Some(kind), Some(owner), Some(name), Some(member_type)) = (kind, owner, name, member_type) else {
        return Err(thread.throw(&errors::ILLEGAL_ARGUMENT, "nothing to resolve"));
    };
    let (named, name) = (owner.mirrored(), Symbol::intern(name.to_modified_utf8(thread)));
    named.link(thread)?;
    let descriptor = descriptor_of(thread, member_type);
    if kind.is_field() {
        // The library checks access to fields itself.
        let field = resolve::field_named(thread, None, named, name, descriptor)?;
        set_field(member, field, matches!(kind, RefKind::PutField | RefKind::PutStatic));
        return Ok(());
    }
    if matches!(kind, RefKind::InvokeVirtual | RefKind::InvokeInterface) {
        resolve::check_interface(thread, named, kind == RefKind::InvokeInterface)?;
    }
    let resolved = resolve::method_named(thread, accessor, named, name, descriptor)?;
    if name.is("<clinit>") || resolved.polymorphic() == Some(Polymorphic::Adapted) {
        return Err(thread.throw(&errors::NO_SUCH_METHOD, name));
    }
    let method = resolve::for_call(thread, accessor, kind, named, resolved)?;
    set_call(member, method, named, kind == RefKind::InvokeSpecial || method.is_statically_bound());
    Ok(())
}

/// The field of a resolved `MemberName`.
pub fn field(thread: &mut Thread, member: Obj) -> JResult<FieldId> {
    FIELD.get(member).ok_or_else(|| thread.throw(&errors::INTERNAL, "mname not resolved"))
}

/// Whether a resolved `MemberName` selects its method by the receiver.
pub fn is_dispatched(member: Obj) -> bool {
    matches!(kind(member), Some(RefKind::InvokeVirtual | RefKind::InvokeInterface))
}
