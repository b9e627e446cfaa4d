//! Reading and writing fields. The field tells its own type, and whether it is static.

use std::sync::atomic::{Ordering, fence};

use crate::runtime::{FieldId, JResult, Obj, Thread, Value};

#[inline]
fn holder(thread: &mut Thread, object: Option<Obj>, field: FieldId) -> JResult<Obj> {
    if field.is_static() { Ok(field.class.mirror()) } else { thread.non_null(object) }
}

pub(super) fn get(thread: &mut Thread, object: Option<Obj>, field: FieldId) -> JResult<Value> {
    Ok(holder(thread, object, field)?.get_value(thread, field.offset, field.basic_type))
}

pub(super) fn set<T: Into<Value>>(thread: &mut Thread, object: Option<Obj>, field: FieldId, value: T) -> JResult<()> {
    holder(thread, object, field)?.set_value(field.offset, field.basic_type, value.into());
    if field.is_volatile() {
        fence(Ordering::SeqCst);
    }
    Ok(())
}
