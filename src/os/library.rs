//! Shared libraries.

use std::ffi::{CStr, c_void};
use std::ptr::NonNull;

/// A loaded library. `Option<Library>` has the representation of the dynamic linker's handle.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Library(NonNull<c_void>);

// SAFETY: the dynamic linker may be called from any thread.
unsafe impl Send for Library {}
// SAFETY: as above.
unsafe impl Sync for Library {}

impl Library {
    /// Loads a library and runs its initialisers, or gives the dynamic linker's reason.
    pub fn open(path: &CStr) -> Result<Self, String> {
        // SAFETY: `path` is a C string, and `dlerror` has a message after a failure.
        unsafe {
            let handle = NonNull::new(libc::dlopen(path.as_ptr(), libc::RTLD_LAZY));
            handle.map(Self).ok_or_else(|| CStr::from_ptr(libc::dlerror()).to_string_lossy().into_owned())
        }
    }

    /// The address of a symbol in `library` or its dependencies; without a library, anywhere in the process.
    pub fn symbol(library: Option<Self>, name: &CStr) -> Option<NonNull<c_void>> {
        // SAFETY: the handle is open, and `name` is a C string.
        NonNull::new(unsafe { libc::dlsym(library.map_or(libc::RTLD_DEFAULT, |it| it.0.as_ptr()), name.as_ptr()) })
    }

    /// # Safety
    /// Nothing uses the library any more.
    pub unsafe fn close(self) {
        // SAFETY: the caller vouches for it.
        unsafe { libc::dlclose(self.0.as_ptr()) };
    }
}
