//! The function table of `JNIEnv`.

use std::sync::LazyLock;

use jni_sys::{JNINativeInterface__24 as Interface, JavaVM};

use super::calls::{self, Array, List};
use super::entry::{Status, bare_entry, entry};
use super::{arrays, binding, classes, exceptions, fields, java_vm, references, strings};
use crate::classfile::BasicType;
use crate::jdk::{jni, reflection};
use crate::runtime::{ClassId, Obj, Thread};

const SLOT_SIZE: usize = size_of::<usize>();
/// How many functions a family has: one for each primitive type, then one more for objects, then for `void`.
const PRIMITIVE_TYPES: usize = 8;
const FIELD_TYPES: usize = PRIMITIVE_TYPES + 1;
const RESULT_TYPES: usize = FIELD_TYPES + 1;

/// Makes the table from rows of a function's name and what goes into the slots from there on.
macro_rules! table {
    ($($($name:ident)|+ => $functions:expr,)*) => {{
        let mut table = [0; size_of::<Interface>() / SLOT_SIZE];
        $(for start in [$(std::mem::offset_of!(Interface, $name) / SLOT_SIZE),+] {
            let functions: &[*const ()] = &$functions;
            table[start..].iter_mut().zip(functions).for_each(|(slot, &function)| *slot = function as usize);
        })*
        table
    }};
}

/// What a thread's `JNIEnv` points to.
pub fn function_table() -> *const () {
    static TABLE: LazyLock<[usize; size_of::<Interface>() / SLOT_SIZE]> = LazyLock::new(build);
    TABLE.as_ptr().cast()
}

/// The three forms of a call: with `...`, with a `va_list` and with an array.
macro_rules! forms {
    ($variadic:ident, $function:ident) => {
        [calls::$variadic::entry as *const (), entry(calls::$function::<List>), entry(calls::$function::<Array>)]
    };
}

macro_rules! array_constructors {
    ($($type:ident)*) => { [$(entry(arrays::new_primitive::<{ BasicType::$type as u8 }>)),*] };
}

fn build() -> [usize; size_of::<Interface>() / SLOT_SIZE] {
    let set_int = entry(fields::set::<i32>);
    table! {
        GetVersion => [entry(|_: &mut Thread| jni::versions().last().unwrap_or_default())],
        GetJavaVM => [entry(get_java_vm)],

        DefineClass => [entry(classes::define)],
        FindClass => [entry(classes::find)],
        GetSuperclass => [entry(classes::superclass)],
        IsAssignableFrom => [entry(|_: &mut Thread, class: ClassId, target: ClassId| class.is_subtype_of(target))],
        GetModule => [entry(classes::module)],
        GetMethodID => [entry(classes::method_id::<false>)],
        GetStaticMethodID => [entry(classes::method_id::<true>)],
        GetFieldID => [entry(classes::field_id::<false>)],
        GetStaticFieldID => [entry(classes::field_id::<true>)],
        FromReflectedMethod => [entry(|thread: &mut Thread, method: Obj| reflection::method_of(thread, method))],
        FromReflectedField => [entry(|thread: &mut Thread, field: Obj| reflection::field_of(thread, field))],
        ToReflectedMethod => [entry(|thread: &mut Thread, _: ClassId, id| reflection::new_executable(thread, id))],
        ToReflectedField => [entry(|thread: &mut Thread, _: ClassId, id| reflection::new_field(thread, id))],
        RegisterNatives => [entry(binding::register)],
        UnregisterNatives => [entry(binding::unregister)],

        Throw => [entry(exceptions::throw)],
        ThrowNew => [entry(exceptions::throw_new)],
        ExceptionOccurred => [bare_entry(exceptions::occurred)],
        ExceptionCheck => [bare_entry(|thread: &mut Thread| thread.check_exception().is_err())],
        ExceptionDescribe => [bare_entry(exceptions::describe)],
        ExceptionClear => [bare_entry(exceptions::clear)],
        FatalError => [entry(exceptions::fatal_error)],

        PushLocalFrame => [bare_entry(references::push_local_frame)],
        PopLocalFrame => [bare_entry(references::pop_local_frame)],
        EnsureLocalCapacity => [entry(references::ensure_capacity)],
        NewLocalRef => [entry(|_: &mut Thread, object: Option<Obj>| object)],
        DeleteLocalRef => [bare_entry(references::delete_local)],
        NewGlobalRef => [entry(references::new_global)],
        NewWeakGlobalRef => [entry(references::new_weak)],
        DeleteGlobalRef | DeleteWeakGlobalRef => [entry(references::delete_root)],
        GetObjectRefType => [entry(references::kind)],
        IsSameObject => [entry(references::is_same)],

        AllocObject => [entry(classes::allocate)],
        NewObject => forms!(variadic_new, new_object),
        GetObjectClass => [entry(|_: &mut Thread, object: Obj| object.class())],
        IsInstanceOf => [entry(classes::is_instance)],
        IsVirtualThread => [entry(is_virtual_thread)],
        MonitorEnter => [entry(monitor_enter)],
        MonitorExit => [entry(|thread: &mut Thread, object: Obj| thread.unlock(object).map(|()| Status))],

        CallObjectMethod => forms!(variadic_virtual, call_virtual).repeat(RESULT_TYPES),
        CallNonvirtualObjectMethod => forms!(variadic_nonvirtual, call_nonvirtual).repeat(RESULT_TYPES),
        CallStaticObjectMethod => forms!(variadic_static, call_static).repeat(RESULT_TYPES),

        GetObjectField | GetStaticObjectField => [entry(fields::get); FIELD_TYPES],
        SetObjectField | SetStaticObjectField => [entry(fields::set::<Option<Obj>>)],
        SetBooleanField | SetByteField | SetCharField | SetShortField | SetIntField => [set_int],
        SetStaticBooleanField | SetStaticByteField | SetStaticCharField | SetStaticShortField => [set_int],
        SetStaticIntField => [set_int],
        SetLongField | SetStaticLongField => [entry(fields::set::<i64>)],
        SetFloatField | SetStaticFloatField => [entry(fields::set::<f32>)],
        SetDoubleField | SetStaticDoubleField => [entry(fields::set::<f64>)],

        NewString => [entry(strings::new)],
        NewStringUTF => [entry(strings::new_utf)],
        GetStringLength => [entry(strings::length)],
        GetStringUTFLength | GetStringUTFLengthAsLong => [entry(strings::utf_length)],
        GetStringChars | GetStringCritical => [entry(strings::chars)],
        GetStringUTFChars => [entry(strings::utf_chars)],
        ReleaseStringChars | ReleaseStringCritical | ReleaseStringUTFChars => [strings::release as *const ()],
        GetStringRegion => [entry(strings::region)],
        GetStringUTFRegion => [entry(strings::utf_region)],

        GetArrayLength => [entry(|_: &mut Thread, array: Obj| array.length())],
        NewObjectArray => [entry(arrays::new_of_objects)],
        GetObjectArrayElement => [entry(arrays::get_object)],
        SetObjectArrayElement => [entry(arrays::set_object)],
        NewBooleanArray => array_constructors!(Boolean Byte Char Short Int Long Float Double),
        GetBooleanArrayElements => [entry(arrays::elements); PRIMITIVE_TYPES],
        ReleaseBooleanArrayElements => [entry(arrays::release_elements); PRIMITIVE_TYPES],
        GetBooleanArrayRegion => [entry(arrays::get_region); PRIMITIVE_TYPES],
        SetBooleanArrayRegion => [entry(arrays::set_region); PRIMITIVE_TYPES],
        GetPrimitiveArrayCritical => [entry(arrays::enter_critical)],
        ReleasePrimitiveArrayCritical => [entry(arrays::leave_critical)],

        NewDirectByteBuffer => [entry(jni::new_direct_buffer)],
        GetDirectBufferAddress => [entry(arrays::buffer_address)],
        GetDirectBufferCapacity => [entry(arrays::buffer_capacity)],
    }
}

fn get_java_vm(_: &mut Thread, result: Option<&mut *mut JavaVM>) -> Status {
    if let Some(result) = result {
        *result = java_vm();
    }
    Status
}

fn monitor_enter(thread: &mut Thread, object: Obj) -> Status {
    thread.lock(object);
    Status
}

fn is_virtual_thread(_: &mut Thread, object: Option<Obj>) -> bool {
    object.zip(jni::VIRTUAL_THREAD.loaded()).is_some_and(|(object, class)| object.is_instance_of(class))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_reserved_slots_are_empty() {
        let empty = super::build().into_iter().enumerate().filter(|&(_, function)| function == 0);
        assert_eq!(empty.map(|(slot, _)| slot).collect::<Vec<_>>(), [0, 1, 2, 3]);
    }
}
