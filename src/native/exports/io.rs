//! The file and socket calls that JDK 8 makes through the VM.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::io::{Error, ErrorKind};

use libc::{sockaddr, socklen_t};

/// `JVM_Open`'s own flag, to unlink the file once it is open, and its own result for `EEXIST`.
const DELETE_ON_OPEN: c_int = 0x10000;
const ALREADY_EXISTS: c_int = -100;

/// Makes a system call again for as long as a signal interrupts it.
fn restarting(mut call: impl FnMut() -> c_int) -> c_int {
    loop {
        let result = call();
        if result != -1 || Error::last_os_error().kind() != ErrorKind::Interrupted {
            return result;
        }
    }
}

macro_rules! system_calls {
    ($($name:ident($($argument:ident: $type:ty),*) => $call:expr;)*) => {
        $(#[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $type),*) -> c_int {
            // SAFETY: C code vouches for its arguments.
            unsafe { $call }
        })*
    };
}

system_calls! {
    JVM_Close(file: c_int) => libc::close(file);
    JVM_Socket(domain: c_int, kind: c_int, protocol: c_int) => libc::socket(domain, kind, protocol);
    JVM_SocketClose(socket: c_int) => libc::close(socket);
    JVM_SocketShutdown(socket: c_int, how: c_int) => libc::shutdown(socket, how);
    JVM_Listen(socket: c_int, backlog: c_int) => libc::listen(socket, backlog);
    JVM_Connect(socket: c_int, address: *const sockaddr, length: socklen_t) =>
        restarting(|| libc::connect(socket, address, length));
    JVM_Send(socket: c_int, bytes: *const c_void, length: c_int, flags: c_int) =>
        restarting(|| libc::send(socket, bytes, length as usize, flags) as c_int);
    JVM_SocketAvailable(socket: c_int, count: *mut c_int) => (libc::ioctl(socket, libc::FIONREAD, count) >= 0).into();
    JVM_GetSockName(socket: c_int, address: *mut sockaddr, length: *mut socklen_t) =>
        libc::getsockname(socket, address, length);
    JVM_GetSockOpt(socket: c_int, level: c_int, option: c_int, value: *mut c_void, length: *mut socklen_t) =>
        libc::getsockopt(socket, level, option, value, length);
    JVM_SetSockOpt(socket: c_int, level: c_int, option: c_int, value: *const c_void, length: socklen_t) =>
        libc::setsockopt(socket, level, option, value, length);
    JVM_GetHostName(name: *mut c_char, length: c_int) => libc::gethostname(name, length as usize);
}

/// Sockets need no setting up on this system.
#[unsafe(no_mangle)]
extern "C" fn JVM_InitializeSocketLibrary() -> c_int {
    0
}

/// Paths need no conversion on this system.
#[unsafe(no_mangle)]
extern "C" fn JVM_NativePath(path: *mut c_char) -> *mut c_char {
    path
}

/// Opens anything but a directory.
#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_Open(path: *const c_char, flags: c_int, mode: c_int) -> c_int {
    // SAFETY: C code passes a C string, and `status` is plain data.
    unsafe {
        let file = restarting(|| libc::open(path, flags & !DELETE_ON_OPEN | libc::O_CLOEXEC, mode));
        if file == -1 {
            return if Error::last_os_error().kind() == ErrorKind::AlreadyExists { ALREADY_EXISTS } else { -1 };
        }
        let mut status: libc::stat = std::mem::zeroed();
        if libc::fstat(file, &raw mut status) == 0 && status.st_mode & libc::S_IFMT == libc::S_IFDIR {
            libc::close(file);
            *libc::__errno_location() = libc::EISDIR;
            return -1;
        }
        if flags & DELETE_ON_OPEN != 0 {
            libc::unlink(path);
        }
        file
    }
}

/// Describes `errno`, and gives the length of the text.
#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_GetLastErrorString(buffer: *mut c_char, size: c_int) -> c_int {
    let Some(code) = Error::last_os_error().raw_os_error().filter(|&code| code != 0 && size > 0) else { return 0 };
    // SAFETY: C code passes `size` bytes, and `strerror_r` always ends its text.
    unsafe {
        libc::strerror_r(code, buffer, size as usize);
        CStr::from_ptr(buffer).count_bytes() as c_int
    }
}
