//! The conversions that reflection applies to values (JLS 5.1.2).

use crate::classfile::BasicType::{self, Byte, Char, Double, Float, Int, Long, Short};
use crate::jdk::known::errors;
use crate::runtime::{ClassId, JResult, Obj, Thread, Thrown, Value};

fn mismatch(thread: &mut Thread) -> Thrown {
    thread.throw(&errors::ILLEGAL_ARGUMENT, "argument type mismatch")
}

pub fn widen(thread: &mut Thread, value: Value, from: BasicType, to: BasicType) -> JResult<Value> {
    Ok(match (value, from, to) {
        _ if from == to => value,
        (_, Byte, Short) | (_, Byte | Short | Char, Int) => value,
        (Value::Int(value), Byte | Short | Char | Int, Long) => Value::Long(value.into()),
        (Value::Int(value), Byte | Short | Char | Int, Float) => Value::Float(value as f32),
        (Value::Int(value), Byte | Short | Char | Int, Double) => Value::Double(value.into()),
        (Value::Long(value), _, Float) => Value::Float(value as f32),
        (Value::Long(value), _, Double) => Value::Double(value as f64),
        (Value::Float(value), _, Double) => Value::Double(value.into()),
        _ => return Err(mismatch(thread)),
    })
}

/// An object as a value of type `wanted`, unboxed and widened if that is primitive.
pub fn convert(thread: &mut Thread, object: Option<Obj>, wanted: ClassId) -> JResult<Value> {
    match object {
        None if wanted.is_primitive() => Err(thread.throw_without_message(&errors::ILLEGAL_ARGUMENT)),
        Some(boxed) if wanted.is_primitive() => {
            let (found, value) = boxed.unbox(thread).ok_or_else(|| mismatch(thread))?;
            widen(thread, value, found, wanted.basic_type)
        }
        Some(object) if !object.is_instance_of(wanted) => Err(mismatch(thread)),
        _ => Ok(object.into()),
    }
}
