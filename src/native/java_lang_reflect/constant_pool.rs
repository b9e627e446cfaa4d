//! The library's view of a constant pool, through which it reads the values of annotations.

use crate::classfile::{Constant, CpIndex};
use crate::jdk::known::{STRING, errors};
use crate::jdk::reflection;
use crate::native::natives;
use crate::runtime::{ClassId, JResult, Obj, Symbol, Thread, Value, resolve, strings};

natives! {
    "sun/reflect/ConstantPool|jdk/internal/reflect/ConstantPool" {
        "getSize0" "(Ljava/lang/Object;)I" => |_: &mut Thread, _: Obj, class: ClassId| class.pool().len() as i32;
        "getIntAt0" "(Ljava/lang/Object;I)I" => loadable(|it| matches!(it, Constant::Integer(_)));
        "getLongAt0" "(Ljava/lang/Object;I)J" => loadable(|it| matches!(it, Constant::Long(_)));
        "getFloatAt0" "(Ljava/lang/Object;I)F" => loadable(|it| matches!(it, Constant::Float(_)));
        "getDoubleAt0" "(Ljava/lang/Object;I)D" => loadable(|it| matches!(it, Constant::Double(_)));
        "getStringAt0" "(Ljava/lang/Object;I)Ljava/lang/String;" => loadable(|it| matches!(it, Constant::String(_)));
        "getClassAt0" "(Ljava/lang/Object;I)Ljava/lang/Class;" => loadable(|it| matches!(it, Constant::Class(_)));
        "getUTF8At0" "(Ljava/lang/Object;I)Ljava/lang/String;" => text;
        "getMethodAt0" "(Ljava/lang/Object;I)Ljava/lang/reflect/Member;" => method;
        "getFieldAt0" "(Ljava/lang/Object;I)Ljava/lang/reflect/Field;" => field;
        "getMemberRefInfoAt0" "(Ljava/lang/Object;I)[Ljava/lang/String;" => member_names;
        "getClassAtIfLoaded0" "(Ljava/lang/Object;I)Ljava/lang/Class;" => class_if_loaded;
        "getMethodAtIfLoaded0" "(Ljava/lang/Object;I)Ljava/lang/reflect/Member;" => if_loaded(is_method, method);
        "getFieldAtIfLoaded0" "(Ljava/lang/Object;I)Ljava/lang/reflect/Field;" => if_loaded(is_field, field);
        "getClassRefIndexAt0" "(Ljava/lang/Object;I)I" => class_index;
        "getNameAndTypeRefIndexAt0" "(Ljava/lang/Object;I)I" => name_and_type_index;
        "getNameAndTypeRefInfoAt0" "(Ljava/lang/Object;I)[Ljava/lang/String;" => name_and_type;
        "getTagAt0" "(Ljava/lang/Object;I)B" =>
            |thread: &mut Thread, _: Obj, class: ClassId, index| entry(thread, class, index, |at| Some(class.pool().tag(at) as i8));
    }
}

/// What `read` finds at an index, where `None` means a constant of the wrong kind.
fn entry<T>(thread: &mut Thread, class: ClassId, index: i32, read: impl FnOnce(CpIndex) -> Option<T>) -> JResult<T> {
    if !(1..class.pool().len() as i32).contains(&index) {
        return Err(thread.throw(&errors::ILLEGAL_ARGUMENT, "Constant pool index out of bounds"));
    }
    read(CpIndex(index as u16))
        .ok_or_else(|| thread.throw(&errors::ILLEGAL_ARGUMENT, "Wrong type at constant pool index"))
}

fn index_of_kind(thread: &mut Thread, class: ClassId, index: i32, is_kind: fn(Constant) -> bool) -> JResult<CpIndex> {
    entry(thread, class, index, |index| class.pool().get(index).is_some_and(is_kind).then_some(index))
}

fn loadable(is_kind: fn(Constant) -> bool) -> impl Fn(&mut Thread, Obj, ClassId, i32) -> JResult<Value> {
    move |thread, _, class, index| {
        let index = index_of_kind(thread, class, index, is_kind)?;
        resolve::constant(thread, class, index)
    }
}

fn text(thread: &mut Thread, _: Obj, class: ClassId, index: i32) -> JResult<Obj> {
    let text = entry(thread, class, index, |index| class.pool().utf8(index))?;
    strings::from_modified_utf8(thread, text)
}

fn is_method(constant: Constant) -> bool {
    matches!(constant, Constant::MethodRef { .. } | Constant::InterfaceMethodRef { .. })
}

fn is_field(constant: Constant) -> bool {
    matches!(constant, Constant::FieldRef { .. })
}

fn method(thread: &mut Thread, _: Obj, class: ClassId, index: i32) -> JResult<Obj> {
    let index = index_of_kind(thread, class, index, is_method)?;
    let method = resolve::method(thread, class, index)?;
    reflection::new_executable(thread, method)
}

fn field(thread: &mut Thread, _: Obj, class: ClassId, index: i32) -> JResult<Obj> {
    let index = index_of_kind(thread, class, index, is_field)?;
    let field = resolve::field(thread, class, index)?;
    reflection::new_field(thread, field)
}

fn member_names(thread: &mut Thread, _: Obj, class: ClassId, index: i32) -> JResult<Obj> {
    let member = entry(thread, class, index, |index| class.pool().member_ref(index))?;
    string_array(thread, &[class.pool().class_name(member.class).unwrap_or_default(), member.name, member.descriptor])
}

fn name_and_type(thread: &mut Thread, _: Obj, class: ClassId, index: i32) -> JResult<Obj> {
    let (name, descriptor) = entry(thread, class, index, |index| class.pool().name_and_type(index))?;
    string_array(thread, &[name, descriptor])
}

fn string_array(thread: &mut Thread, texts: &[&[u8]]) -> JResult<Obj> {
    let string = STRING.load(thread)?;
    thread.new_object_array(string, texts, |thread, text| strings::from_modified_utf8(thread, text).map(Some))
}

fn class_index(thread: &mut Thread, _: Obj, class: ClassId, index: i32) -> JResult<i32> {
    entry(thread, class, index, |index| Some(class.pool().member_ref(index)?.class.0.into()))
}

fn name_and_type_index(thread: &mut Thread, _: Obj, class: ClassId, index: i32) -> JResult<i32> {
    entry(thread, class, index, |index| match class.pool().get(index)? {
        Constant::FieldRef { name_and_type, .. }
        | Constant::MethodRef { name_and_type, .. }
        | Constant::InterfaceMethodRef { name_and_type, .. }
        | Constant::InvokeDynamic { name_and_type, .. } => Some(name_and_type.0.into()),
        _ => None,
    })
}

fn class_if_loaded(thread: &mut Thread, _: Obj, class: ClassId, index: i32) -> JResult<Option<ClassId>> {
    let name = entry(thread, class, index, |index| class.pool().class_name(index))?;
    let known = || class.loader.find_loaded(Symbol::find(name)?);
    Ok(resolve::class_if_resolved(class, CpIndex(index as u16)).or_else(known))
}

/// Answers null for a member whose class has yet to be loaded.
fn if_loaded(
    is_kind: fn(Constant) -> bool,
    reflect: fn(&mut Thread, Obj, ClassId, i32) -> JResult<Obj>,
) -> impl Fn(&mut Thread, Obj, ClassId, i32) -> JResult<Option<Obj>> {
    move |thread, this, class, index| {
        index_of_kind(thread, class, index, is_kind)?;
        let owner = class_index(thread, this, class, index)?;
        class_if_loaded(thread, this, class, owner)?.map(|_| reflect(thread, this, class, index)).transpose()
    }
}
