//! The functions of `JavaVM`.

use std::ffi::c_void;

use jni_sys::{JNI_EDETACHED, JNI_ERR, JNI_EVERSION, JNI_OK, JavaVM};

use crate::jdk::jni;
use crate::runtime::Thread;

type GetEnv = extern "C" fn(*mut JavaVM, &mut *mut Thread, i32) -> i32;
type Attach = extern "C" fn(*mut JavaVM, &mut *mut Thread, *const c_void) -> i32;

#[repr(C)]
struct Functions {
    reserved: [usize; 3],
    destroy: extern "C" fn(*mut JavaVM) -> i32,
    attach: Attach,
    detach: extern "C" fn(*mut JavaVM) -> i32,
    get_env: GetEnv,
    attach_as_daemon: Attach,
}

static JAVA_VM: &Functions =
    &Functions { reserved: [0; 3], destroy: refuse, attach, detach: refuse, get_env, attach_as_daemon: attach };

pub fn java_vm() -> *mut JavaVM {
    (&raw const JAVA_VM).cast_mut().cast()
}

extern "C" fn refuse(_: *mut JavaVM) -> i32 {
    JNI_ERR
}

extern "C" fn get_env(_: *mut JavaVM, env: &mut *mut Thread, version: i32) -> i32 {
    let is_supported = jni::versions().any(|supported| supported == version);
    *env = if is_supported { Thread::current() } else { std::ptr::null_mut() };
    match Thread::current().is_null() {
        true => JNI_EDETACHED,
        false if is_supported => JNI_OK,
        false => JNI_EVERSION,
    }
}

extern "C" fn attach(_: *mut JavaVM, env: &mut *mut Thread, _arguments: *const c_void) -> i32 {
    *env = Thread::current();
    if env.is_null() { JNI_ERR } else { JNI_OK }
}
