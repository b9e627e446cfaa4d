//! What reflection asks about members after it has their objects, and about access to them.

use crate::classfile::MethodParameter;
use crate::jdk::known::errors;
use crate::jdk::reflection::{PARAMETER, TYPE_ANNOTATIONS, attribute_bytes, field_of, method_of};
use crate::native::natives;
use crate::runtime::access::nest_host;
use crate::runtime::{ClassId, JResult, Obj, Thread, strings};

natives! {
    "java/lang/reflect/Executable" {
        "getParameters0" "()[Ljava/lang/reflect/Parameter;" => parameters;
        "getTypeAnnotationBytes0" "()[B" => method_type_annotations;
    }
    "java/lang/reflect/Field" {
        "getTypeAnnotationBytes0" "()[B" => field_type_annotations;
    }
    "sun/reflect/Reflection|jdk/internal/reflect/Reflection" {
        "getClassAccessFlags" "(Ljava/lang/Class;)I" => |_: &mut Thread, class: ClassId| i32::from(class.flags.bits());
        "areNestMates" "(Ljava/lang/Class;Ljava/lang/Class;)Z" => are_nestmates;
    }
}

fn parameters(thread: &mut Thread, this: Obj) -> JResult<Option<Obj>> {
    let method = method_of(thread, this);
    let pool = method.class.pool();
    let Some(parameters) = method.attributes().method_parameters(pool) else { return Ok(None) };
    let class = PARAMETER.load(thread)?;
    let reflect = |thread: &mut Thread, (index, parameter): (usize, MethodParameter)| {
        let mut text = |name| {
            pool.utf8(name).ok_or_else(|| thread.throw(&errors::ILLEGAL_ARGUMENT, "Wrong type at constant pool index"))
        };
        let name = parameter.name.map(&mut text).transpose()?;
        let name = name.map(|name| strings::from_modified_utf8(thread, name)).transpose()?;
        let arguments = [name.into(), i32::from(parameter.flags.bits()).into(), this.into(), (index as i32).into()];
        thread.construct(class, "(Ljava/lang/String;ILjava/lang/reflect/Executable;I)V", &arguments).map(Some)
    };
    thread.new_object_array(class, parameters.enumerate(), reflect).map(Some)
}

fn method_type_annotations(thread: &mut Thread, this: Obj) -> JResult<Option<Obj>> {
    let method = method_of(thread, this);
    attribute_bytes(thread, method.class, method.attributes(), TYPE_ANNOTATIONS)
}

fn field_type_annotations(thread: &mut Thread, this: Obj) -> JResult<Option<Obj>> {
    let field = field_of(thread, this);
    attribute_bytes(thread, field.class, field.attributes(), TYPE_ANNOTATIONS)
}

fn are_nestmates(thread: &mut Thread, first: ClassId, second: ClassId) -> bool {
    nest_host(thread, first) == nest_host(thread, second)
}
