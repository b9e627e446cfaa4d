//! Loading C libraries. The natives that do so are libjava's, and so is the call of `JNI_OnLoad`.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::NonNull;

use jni_sys::{JNI_OK, JavaVM};

use crate::jdk::jni;
use crate::jdk::known::errors;
use crate::native::jni::entry::{IntoC, from_c};
use crate::native::jni::java_vm;
use crate::os::library::Library;
use crate::runtime::Thread;

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_LoadLibrary(path: *const c_char, should_throw: u8) -> Option<Library> {
    // SAFETY: libjava passes a C string, on one of the VM's threads.
    let (path, thread) = unsafe { (CStr::from_ptr(path), &mut *Thread::current()) };
    let library = Library::open(path);
    if let Err(reason) = &library
        && (should_throw != 0 || !jni::may_load_quietly())
    {
        let message = format!("{}: {reason}", path.to_string_lossy());
        from_c(thread, |thread| Err::<(), _>(thread.throw(&errors::UNSATISFIED_LINK, message)).into_c());
    }
    library.ok()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_UnloadLibrary(library: Library) {
    // SAFETY: the class library unloads only what no class can use any more.
    unsafe { library.close() }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_FindLibraryEntry(library: Option<Library>, name: *const c_char) -> Option<NonNull<c_void>> {
    // SAFETY: C code passes a C string.
    Library::symbol(library, unsafe { CStr::from_ptr(name) })
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsSupportedJNIVersion(version: i32) -> bool {
    jni::is_supported(version)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsStaticallyLinked() -> bool {
    false
}

#[unsafe(no_mangle)]
extern "C" fn JNI_GetCreatedJavaVMs(first: Option<&mut *mut JavaVM>, capacity: i32, count: Option<&mut i32>) -> i32 {
    if let Some(first) = first.filter(|_| capacity > 0) {
        *first = java_vm();
    }
    if let Some(count) = count {
        *count = 1;
    }
    JNI_OK
}
