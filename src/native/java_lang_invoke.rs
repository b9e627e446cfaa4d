//! The natives of `java.lang.invoke`.

use std::sync::atomic::{Ordering, fence};

use crate::classfile::BasicType;
use crate::classfile::descriptor::is_initialiser_name;
use crate::jdk::invoke::member_name;
use crate::jdk::known::{self, errors};
use crate::native::{natives, nothing};
use crate::runtime::{ClassId, JResult, Obj, Thread, Value};

natives! {
    "java/lang/invoke/MethodHandleNatives" {
        "registerNatives" "()V" => nothing;
        "init" "(Ljava/lang/invoke/MemberName;Ljava/lang/Object;)V" => member_name::set_reflected;
        "expand" "(Ljava/lang/invoke/MemberName;)V" => member_name::expand;
        "resolve" "(Ljava/lang/invoke/MemberName;Ljava/lang/Class;)Ljava/lang/invoke/MemberName;" =>
            |thread: &mut Thread, member: Obj, caller: Option<ClassId>| resolve(thread, member, caller, false);
        "resolve" "(Ljava/lang/invoke/MemberName;Ljava/lang/Class;Z)Ljava/lang/invoke/MemberName;" => resolve;
        "resolve" "(Ljava/lang/invoke/MemberName;Ljava/lang/Class;IZ)Ljava/lang/invoke/MemberName;" => resolve_in_mode;
        "getMembers"
            "(Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;ILjava/lang/Class;I[Ljava/lang/invoke/MemberName;)I" =>
            list_methods;
        "objectFieldOffset|staticFieldOffset" "(Ljava/lang/invoke/MemberName;)J" => field_offset;
        "staticFieldBase" "(Ljava/lang/invoke/MemberName;)Ljava/lang/Object;" => static_field_base;
        "getMemberVMInfo" "(Ljava/lang/invoke/MemberName;)Ljava/lang/Object;" => member_info;
        "setCallSiteTargetNormal|setCallSiteTargetVolatile"
            "(Ljava/lang/invoke/CallSite;Ljava/lang/invoke/MethodHandle;)V" => set_target;
        // The VM keeps nothing in a call site's context.
        "clearCallSiteContext" "(Ljava/lang/invoke/MethodHandleNatives$CallSiteContext;)V" => nothing;
        // Zero says that the VM has no such setting, and that it names no constants for the library to compare.
        "getConstant|getNamedCon" "(I)I|(I[Ljava/lang/Object;)I" => |_: &mut Thread| 0;
    }
    "java/lang/invoke/MethodHandle" {
        "invoke" "([Ljava/lang/Object;)Ljava/lang/Object;" => |thread: &mut Thread| refuse(thread, "invoke");
        "invokeExact" "([Ljava/lang/Object;)Ljava/lang/Object;" => |thread: &mut Thread| refuse(thread, "invokeExact");
    }
}

/// A speculative resolution answers null where it would throw.
fn resolve(thread: &mut Thread, member: Obj, caller: Option<ClassId>, is_speculative: bool) -> JResult<Option<Obj>> {
    match member_name::resolve(thread, member, caller) {
        Err(thrown) if is_speculative => thread.catch(thrown, &errors::LINKAGE).map(|_| None),
        outcome => outcome.map(|()| Some(member)),
    }
}

fn resolve_in_mode(
    thread: &mut Thread,
    member: Obj,
    caller: Option<ClassId>,
    _lookup_mode: i32,
    is_speculative: bool,
) -> JResult<Option<Obj>> {
    resolve(thread, member, caller, is_speculative)
}

/// Resolves `results` to the methods that a class declares, from the `skip`th on, and says how many were left to list.
/// The library asks for no other kind of member, and never filters them.
#[expect(clippy::too_many_arguments, reason = "the library declares them")]
fn list_methods(
    thread: &mut Thread,
    class: ClassId,
    _name: Value,
    _descriptor: Value,
    _kinds: Value,
    _caller: Value,
    skip: i32,
    results: Obj,
) -> i32 {
    let methods = class.methods.ids().filter(|method| !is_initialiser_name(method.name.bytes())).skip(skip as usize);
    let members = (0..results.length()).filter_map(|index| results.element(thread, index));
    members.zip(methods.clone()).for_each(|(member, method)| member_name::set_method(member, method));
    methods.count() as i32
}

fn field_offset(thread: &mut Thread, member: Obj) -> JResult<i64> {
    Ok(member_name::field(thread, member)?.offset.into())
}

fn static_field_base(thread: &mut Thread, member: Obj) -> JResult<ClassId> {
    Ok(member_name::field(thread, member)?.class)
}

/// An index and a target, which the library's assertions compare with the member's kind.
fn member_info(thread: &mut Thread, member: Obj) -> JResult<Obj> {
    let (index, target) = match known::MEMBER_TARGET.get(member) {
        Some(method) if member_name::is_dispatched(member) => (method.vtable_index.into(), member),
        Some(_) => (-1, member),
        None => (field_offset(thread, member)?, static_field_base(thread, member)?.mirror()),
    };
    let info = [thread.box_value(BasicType::Long, Value::Long(index))?, Some(target)];
    let object = known::OBJECT.load(thread)?;
    thread.new_object_array(object, info, |_, part| Ok(part))
}

fn set_target(_: &mut Thread, site: Obj, target: Option<Obj>) {
    known::CALL_SITE_TARGET.set(site, target);
    fence(Ordering::SeqCst);
}

/// Only reflection and JNI reach the declaration of a signature-polymorphic method.
fn refuse(thread: &mut Thread, name: &str) -> JResult<()> {
    Err(thread.throw(&errors::UNSUPPORTED_OPERATION, format!("MethodHandle.{name} cannot be invoked reflectively")))
}
