//! `java.lang.reflect.Array`.

use super::widening::{convert, widen};
use crate::classfile::BasicType::{self, Boolean, Byte, Char, Double, Float, Int, Long, Short};
use crate::classfile::descriptor::{MAX_DIMENSIONS, dimensions};
use crate::jdk::known::errors;
use crate::native::natives;
use crate::runtime::{ClassId, JResult, Obj, Thread, Value, array_class};

natives! {
    "java/lang/reflect/Array" {
        "newArray" "(Ljava/lang/Class;I)Ljava/lang/Object;" => new_array;
        "multiNewArray" "(Ljava/lang/Class;[I)Ljava/lang/Object;" => new_multi_array;
        "getLength" "(Ljava/lang/Object;)I" => length;
        "get" "(Ljava/lang/Object;I)Ljava/lang/Object;" => get;
        "set" "(Ljava/lang/Object;ILjava/lang/Object;)V" => set;
        "getBoolean" "(Ljava/lang/Object;I)Z" => getter(Boolean);
        "setBoolean" "(Ljava/lang/Object;IZ)V" => setter(Boolean);
        "getByte" "(Ljava/lang/Object;I)B" => getter(Byte);
        "setByte" "(Ljava/lang/Object;IB)V" => setter(Byte);
        "getChar" "(Ljava/lang/Object;I)C" => getter(Char);
        "setChar" "(Ljava/lang/Object;IC)V" => setter(Char);
        "getShort" "(Ljava/lang/Object;I)S" => getter(Short);
        "setShort" "(Ljava/lang/Object;IS)V" => setter(Short);
        "getInt" "(Ljava/lang/Object;I)I" => getter(Int);
        "setInt" "(Ljava/lang/Object;II)V" => setter(Int);
        "getLong" "(Ljava/lang/Object;I)J" => getter(Long);
        "setLong" "(Ljava/lang/Object;IJ)V" => setter(Long);
        "getFloat" "(Ljava/lang/Object;I)F" => getter(Float);
        "setFloat" "(Ljava/lang/Object;IF)V" => setter(Float);
        "getDouble" "(Ljava/lang/Object;I)D" => getter(Double);
        "setDouble" "(Ljava/lang/Object;ID)V" => setter(Double);
    }
}

fn new_array(thread: &mut Thread, component: ClassId, length: i32) -> JResult<Obj> {
    allocate(thread, component, &[length])
}

fn new_multi_array(thread: &mut Thread, element: ClassId, lengths: Obj) -> JResult<Obj> {
    let lengths = lengths.elements::<i32>(thread).to_vec();
    if !(1..=MAX_DIMENSIONS).contains(&lengths.len()) {
        return Err(thread.throw(&errors::ILLEGAL_ARGUMENT, "Wrong number of dimensions"));
    }
    allocate(thread, element, &lengths)
}

fn allocate(thread: &mut Thread, element: ClassId, lengths: &[i32]) -> JResult<Obj> {
    if element.basic_type == BasicType::Void || dimensions(element.name.bytes()) + lengths.len() > MAX_DIMENSIONS {
        return Err(thread.throw_without_message(&errors::ILLEGAL_ARGUMENT));
    }
    let class = lengths.iter().try_fold(element, |class, _| array_class(thread, class))?;
    thread.new_multi_array(class, lengths)
}

fn component(thread: &mut Thread, array: Obj) -> JResult<ClassId> {
    array.class().component.ok_or_else(|| thread.throw(&errors::ILLEGAL_ARGUMENT, "Argument is not an array"))
}

fn primitive_component(thread: &mut Thread, array: Obj) -> JResult<BasicType> {
    match component(thread, array)?.basic_type {
        BasicType::Reference => {
            Err(thread.throw(&errors::ILLEGAL_ARGUMENT, "Argument is not an array of primitive type"))
        }
        primitive => Ok(primitive),
    }
}

fn checked(thread: &mut Thread, array: Obj, index: i32) -> JResult<usize> {
    let index = usize::try_from(index).ok().filter(|&index| index < array.length());
    index.ok_or_else(|| thread.throw_without_message(&errors::ARRAY_INDEX))
}

fn length(thread: &mut Thread, array: Obj) -> JResult<i32> {
    component(thread, array).map(|_| array.length() as i32)
}

fn get(thread: &mut Thread, array: Obj, index: i32) -> JResult<Option<Obj>> {
    let (component, index) = (component(thread, array)?, checked(thread, array, index)?);
    thread.box_value(component.basic_type, array.element_value(thread, index))
}

fn set(thread: &mut Thread, array: Obj, index: i32, element: Option<Obj>) -> JResult<()> {
    let (component, index) = (component(thread, array)?, checked(thread, array, index)?);
    if !component.is_primitive() && element.is_some_and(|element| !element.is_instance_of(component)) {
        return Err(thread.throw(&errors::ILLEGAL_ARGUMENT, "array element type mismatch"));
    }
    convert(thread, element, component).map(|value| array.set_element(index, value))
}

fn getter(wanted: BasicType) -> impl Fn(&mut Thread, Obj, i32) -> JResult<Value> {
    move |thread, array, index| {
        let (found, index) = (primitive_component(thread, array)?, checked(thread, array, index)?);
        widen(thread, array.element_value(thread, index), found, wanted)
    }
}

fn setter(given: BasicType) -> impl Fn(&mut Thread, Obj, i32, Value) -> JResult<()> {
    move |thread, array, index, value| {
        let (wanted, index) = (primitive_component(thread, array)?, checked(thread, array, index)?);
        widen(thread, value, given, wanted).map(|value| array.set_element(index, value))
    }
}
