//! Booting the class library.

use crate::runtime::{ClassId, JResult, Thread};

/// Does what the VM owes a class between its static initialiser and its first use.
pub fn after_initializer(_thread: &mut Thread, _class: ClassId) -> JResult<()> {
    Ok(())
}
