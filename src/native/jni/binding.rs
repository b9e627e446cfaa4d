//! Finding the C function of a native method.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_void};
use std::fmt::Write;
use std::os::unix::ffi::OsStringExt;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, Ordering};

use jni_sys::JNINativeMethod;
use parking_lot::Mutex;

use super::entry::Status;
use super::java_vm;
use crate::classfile::{BasicType, mutf8};
use crate::jdk::jni;
use crate::jdk::known::errors;
use crate::native::{self, FIRST_JNI_BINDING};
use crate::os::library::Library;
use crate::runtime::{ClassId, JResult, MethodId, Symbol, Thread, fatal, vm};

const MOST_FUNCTIONS: usize = 1 << 18;

/// The functions that have been bound. The method area holds no C address, only indices into this.
static FUNCTIONS: [AtomicPtr<c_void>; MOST_FUNCTIONS] =
    [const { AtomicPtr::new(std::ptr::null_mut()) }; MOST_FUNCTIONS];

/// `Method::binding` for a C function: its index, above the descriptor character of its result.
#[derive(Clone, Copy)]
pub(super) struct Binding(pub(super) u32);

impl Binding {
    fn new(thread: &mut Thread, method: MethodId, function: *mut c_void) -> JResult<Self> {
        static INDICES: Mutex<BTreeMap<usize, usize>> = Mutex::new(BTreeMap::new());
        let mut indices = INDICES.lock();
        let next = indices.len();
        let index = *indices.entry(function as usize).or_insert(next);
        drop(indices);
        let slot = FUNCTIONS.get(index).ok_or_else(|| thread.throw_out_of_memory("too many native functions"))?;
        slot.store(function, Ordering::Relaxed);
        Ok(Self(FIRST_JNI_BINDING | (index as u32) << 8 | u32::from(method.return_type().descriptor_char())))
    }

    #[inline]
    pub(super) fn function(self) -> *const c_void {
        FUNCTIONS[(self.0 >> 8) as usize % MOST_FUNCTIONS].load(Ordering::Relaxed)
    }

    #[inline]
    pub(super) fn return_type(self) -> BasicType {
        BasicType::of_descriptor(&[self.0 as u8])
    }
}

/// Finds the C function of a native method, and gives its binding.
pub fn bind(thread: &mut Thread, method: MethodId) -> JResult<u32> {
    let names = symbol_names(method.class.name.bytes(), method.name.bytes(), method.descriptor.bytes());
    let function = thread.scope(|thread| find(thread, method, &names))?;
    log::trace!("binding {method} to C");
    Ok(Binding::new(thread, method, function)?.0)
}

fn find(thread: &mut Thread, method: MethodId, names: &[String]) -> JResult<*mut c_void> {
    if method.class.loader.is_boot()
        && let Some(function) = names.iter().find_map(|name| libjava_function(thread, name))
    {
        return Ok(function);
    }
    for name in names {
        match jni::find_native(thread, method, name)? {
            0 => {}
            address => return Ok(address as *mut c_void),
        }
    }
    Err(thread.throw(&errors::UNSATISFIED_LINK, jni::unlinked_message(method)))
}

/// A function of the JDK's libjava, which is loaded on first need.
pub fn libjava_function(thread: &mut Thread, name: &str) -> Option<*mut c_void> {
    static LIBJAVA: OnceLock<Library> = OnceLock::new();
    let library = thread.blocking(|| *LIBJAVA.get_or_init(load_libjava));
    Library::symbol(Some(library), &CString::new(name).ok()?).map(|address| address.as_ptr())
}

fn load_libjava() -> Library {
    let path = vm().jdk.library_dir.join("libjava.so").into_os_string().into_vec();
    let path = CString::new(path).expect("a path that exists holds no NUL");
    let library = Library::open(&path).unwrap_or_else(|reason| fatal(format_args!("cannot load libjava: {reason}")));
    if let Some(on_load) = Library::symbol(Some(library), c"JNI_OnLoad") {
        type OnLoad = unsafe extern "C" fn(*mut jni_sys::JavaVM, *mut c_void) -> i32;
        // SAFETY: the specification gives `JNI_OnLoad` this signature, and the thread is safe.
        unsafe { std::mem::transmute::<*mut c_void, OnLoad>(on_load.as_ptr())(java_vm(), std::ptr::null_mut()) };
    }
    library
}

/// The short name of a method's function, and the long one, which tells overloads apart.
fn symbol_names(class: &[u8], name: &[u8], descriptor: &[u8]) -> [String; 2] {
    let parameters: Vec<u8> = crate::classfile::descriptor::parameters(descriptor).flatten().copied().collect();
    let short = format!("Java_{}_{}", mangle(class), mangle(name));
    let long = format!("{short}__{}", mangle(&parameters));
    [short, long]
}

fn mangle(text: &[u8]) -> String {
    let mut mangled = String::with_capacity(text.len());
    for unit in mutf8::units(text) {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii_alphanumeric() => mangled.push(byte.into()),
            Ok(b'/') => mangled.push('_'),
            Ok(b'_') => mangled.push_str("_1"),
            Ok(b';') => mangled.push_str("_2"),
            Ok(b'[') => mangled.push_str("_3"),
            _ => write!(mangled, "_0{unit:04x}").expect("a string takes any text"),
        }
    }
    mangled
}

pub(super) fn register(
    thread: &mut Thread,
    class: ClassId,
    rows: *const JNINativeMethod,
    count: i32,
) -> JResult<Status> {
    for index in 0..count as isize {
        // SAFETY: C code passes `count` rows, each with two C strings.
        let (row, [name, descriptor]) = unsafe {
            let row = &*rows.offset(index);
            (row, [row.name, row.signature].map(|text| Symbol::intern(CStr::from_ptr(text).to_bytes())))
        };
        let method = class.find_method(name, descriptor);
        let Some(method) = method.filter(|method| method.is_native()) else {
            let fault = if method.is_some() { "is not declared as native" } else { "name or signature does not match" };
            return Err(thread.throw(&errors::NO_SUCH_METHOD, format!("Method '{class}.{name}{descriptor}' {fault}")));
        };
        if !native::is_registered(method) {
            let binding = if row.fnPtr.is_null() { 0 } else { Binding::new(thread, method, row.fnPtr)?.0 };
            method.binding.store(binding, Ordering::Release);
        }
    }
    Ok(Status)
}

pub(super) fn unregister(_: &mut Thread, class: ClassId) -> Status {
    let natives = class.methods.iter().filter(|method| method.is_native());
    natives.for_each(|method| method.binding.store(0, Ordering::Release));
    Status
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_are_mangled_as_the_specification_says() {
        let names = super::symbol_names(b"p/Outer$In_ner", "gr\u{fc}n".as_bytes(), b"(I[Ljava/lang/String;)V");
        assert_eq!(names[0], "Java_p_Outer_00024In_1ner_gr_000fcn");
        assert_eq!(names[1], "Java_p_Outer_00024In_1ner_gr_000fcn__I_3Ljava_lang_String_2");
    }
}
