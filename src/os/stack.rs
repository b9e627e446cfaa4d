//! The stacks of threads that the VM did not start.

use std::io;
use std::mem::MaybeUninit;

/// The lowest address of the calling thread's stack.
pub fn lowest_address() -> io::Result<usize> {
    let (mut attributes, mut lowest, mut size) = (MaybeUninit::uninit(), std::ptr::null_mut(), 0);
    // SAFETY: the attributes are read only once they have been filled in.
    unsafe {
        match libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) {
            0 => libc::pthread_attr_getstack(attributes.as_ptr(), &raw mut lowest, &raw mut size),
            error => return Err(io::Error::from_raw_os_error(error)),
        };
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
    }
    Ok(lowest as usize)
}
