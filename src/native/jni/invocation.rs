//! The functions of `JavaVM`, with which threads that C code started join and leave the VM.

use std::ffi::CStr;
use std::sync::atomic::{AtomicU32, Ordering};

use jni_sys::{JNI_EDETACHED, JNI_ENOMEM, JNI_ERR, JNI_EVERSION, JNI_OK, JavaVM, JavaVMAttachArgs};

use super::references::{self, Reference};
use crate::classfile::mutf8;
use crate::jdk::{jni, threads};
use crate::runtime::Thread;
use crate::runtime::frames::java_frames;

type Attach = unsafe extern "C" fn(*mut JavaVM, &mut *mut Thread, Option<&JavaVMAttachArgs>) -> i32;

#[repr(C)]
struct Functions {
    reserved: [usize; 3],
    destroy: extern "C" fn(*mut JavaVM) -> i32,
    attach: Attach,
    detach: unsafe extern "C" fn(*mut JavaVM) -> i32,
    get_env: extern "C" fn(*mut JavaVM, &mut *mut Thread, i32) -> i32,
    attach_as_daemon: Attach,
}

static JAVA_VM: &Functions = &Functions {
    reserved: [0; 3],
    destroy,
    attach: attach::<false>,
    detach,
    get_env,
    attach_as_daemon: attach::<true>,
};

pub fn java_vm() -> *mut JavaVM {
    (&raw const JAVA_VM).cast_mut().cast()
}

/// The calling thread, or null. One that C code started is attached as a daemon until it ends.
pub fn attach_for_good() -> *mut Thread {
    struct Attachment;
    impl Drop for Attachment {
        fn drop(&mut self) {
            // SAFETY: the thread is ending, so it has no Java frames.
            unsafe { detach(java_vm()) };
        }
    }
    thread_local!(static ATTACHMENT: Attachment = const { Attachment });

    let mut thread = Thread::current();
    // SAFETY: there are no arguments to read.
    if thread.is_null() && unsafe { attach::<true>(java_vm(), &mut thread, None) } == JNI_OK {
        let _ = ATTACHMENT.try_with(|_| ());
    }
    thread
}

/// Only the launcher, which made the VM, ends it.
extern "C" fn destroy(_: *mut JavaVM) -> i32 {
    JNI_ERR
}

extern "C" fn get_env(_: *mut JavaVM, env: &mut *mut Thread, version: i32) -> i32 {
    let is_supported = jni::is_supported(version);
    *env = if is_supported { Thread::current() } else { std::ptr::null_mut() };
    match Thread::current().is_null() {
        true => JNI_EDETACHED,
        false if is_supported => JNI_OK,
        false => JNI_EVERSION,
    }
}

unsafe extern "C" fn attach<const IS_DAEMON: bool>(
    _: *mut JavaVM,
    env: &mut *mut Thread,
    arguments: Option<&JavaVMAttachArgs>,
) -> i32 {
    static UNNAMED: AtomicU32 = AtomicU32::new(0);
    *env = Thread::current();
    if !env.is_null() {
        return JNI_OK;
    }
    let Ok(mut thread) = Thread::enter_foreign() else { return JNI_ENOMEM };
    let arguments = arguments.filter(|arguments| jni::is_supported(arguments.version));
    let name = match arguments.filter(|arguments| !arguments.name.is_null()) {
        // SAFETY: C code passes a C string.
        Some(arguments) => mutf8::to_string(unsafe { CStr::from_ptr(arguments.name) }.to_bytes()),
        None => format!("Thread-{}", UNNAMED.fetch_add(1, Ordering::Relaxed)).into(),
    };
    // SAFETY: C code passes a global reference or null.
    let group = arguments.and_then(|arguments| unsafe { Reference::from_bits(arguments.group as u64) }.object(&thread));
    if threads::attach(&mut thread, group, &name, IS_DAEMON).is_err() {
        thread.leave();
        return JNI_ERR;
    }
    references::push_frame(&mut thread);
    thread.jni.is_foreign = true;
    thread.become_safe();
    *env = Box::into_raw(thread);
    JNI_OK
}

unsafe extern "C" fn detach(_: *mut JavaVM) -> i32 {
    // SAFETY: a thread lives until it detaches.
    let Some(thread) = (unsafe { Thread::current().as_mut() }) else { return JNI_OK };
    thread.resume();
    if !thread.jni.is_foreign || java_frames(thread).next().is_some() {
        thread.become_safe();
        return JNI_ERR;
    }
    if let Err(thrown) = thread.check_exception() {
        threads::report_uncaught(thread, thrown);
    }
    while let Some(&held) = thread.locks.held().last() {
        thread.try_unlock(held.object);
    }
    threads::detach(thread);
    // SAFETY: `attach` made the pointer from a box.
    unsafe { Box::from_raw(thread) }.leave();
    JNI_OK
}
