//! What the Java Native Interface needs from the class library.

use jni_sys::*;

use super::known::{CLASS_LOADER, KnownMethod, THROWABLE, known_classes, known_fields, known_methods};
use crate::runtime::{ClassId, JResult, Loader, LoaderId, MethodId, Obj, Thread, Value, strings, vm};

known_classes! {
    BUFFER = "java/nio/Buffer";
    DIRECT_BUFFER = "sun/nio/ch/DirectBuffer";
    DIRECT_BYTE_BUFFER = "java/nio/DirectByteBuffer";
    VIRTUAL_THREAD = "java/lang/BaseVirtualThread";
    NATIVE_LIBRARY = "java/lang/ClassLoader$NativeLibrary";
    NATIVE_LIBRARIES = "jdk/internal/loader/NativeLibraries";
}

known_fields! {
    BUFFER_ADDRESS: i64 = BUFFER."address";
    BUFFER_CAPACITY: i32 = BUFFER."capacity";
}

known_methods! {
    FIND_NATIVE = CLASS_LOADER."findNative" "(Ljava/lang/ClassLoader;Ljava/lang/String;)J";
    FIND_NATIVE_CHECKING_ACCESS =
        CLASS_LOADER."findNative" "(Ljava/lang/ClassLoader;Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;)J";
    SYSTEM_LOADER = CLASS_LOADER."getSystemClassLoader" "()Ljava/lang/ClassLoader;";
    LIBRARY_REQUESTER = NATIVE_LIBRARY."getFromClass" "()Ljava/lang/Class;";
    LIBRARIES_REQUESTER = NATIVE_LIBRARIES."getFromClass" "()Ljava/lang/Class;";
    PRINT_STACK_TRACE = THROWABLE."printStackTrace" "()V";
    WRAP_MEMORY = DIRECT_BYTE_BUFFER."<init>" "(JJ)V";
}

/// Each version of the interface, and the release that brought it.
const VERSIONS: [(jint, u16); 11] = [
    (JNI_VERSION_1_1, 1),
    (JNI_VERSION_1_2, 2),
    (JNI_VERSION_1_4, 4),
    (JNI_VERSION_1_6, 6),
    (JNI_VERSION_1_8, 8),
    (JNI_VERSION_9, 9),
    (JNI_VERSION_10, 10),
    (JNI_VERSION_19, 19),
    (JNI_VERSION_20, 20),
    (JNI_VERSION_21, 21),
    (JNI_VERSION_24, 24),
];

/// The versions of the interface that this JDK has, oldest first.
pub fn versions() -> impl Iterator<Item = jint> {
    VERSIONS.into_iter().filter(|&(_, release)| release <= vm().jdk.release).map(|(version, _)| version)
}

pub fn is_supported(version: jint) -> bool {
    versions().any(|supported| supported == version)
}

/// The address of `symbol`, or zero, in the libraries that the loader of a native method's class has loaded.
pub fn find_native(thread: &mut Thread, method: MethodId, symbol: &str) -> JResult<u64> {
    let (loader, symbol) = (method.class.loader.object().into(), strings::from_str(thread, symbol)?.into());
    if FIND_NATIVE.exists(thread) {
        return FIND_NATIVE.call(thread, &[loader, symbol]).map(Value::bits);
    }
    let name = strings::from_modified_utf8(thread, method.name.bytes())?.into();
    FIND_NATIVE_CHECKING_ACCESS.call(thread, &[loader, method.class.into(), symbol, name]).map(Value::bits)
}

/// The loader that `FindClass` uses under a native method of `caller`, or on a thread that has no Java frame.
pub fn context_loader(thread: &mut Thread, caller: Option<ClassId>) -> JResult<LoaderId> {
    let Some(caller) = caller else { return Ok(Loader::of(SYSTEM_LOADER.call(thread, &[])?.object())) };
    // `JNI_OnLoad` sees the classes of whoever asked for the library.
    let requester: &KnownMethod = match caller.loader.is_boot() {
        true if caller.name.is(NATIVE_LIBRARY.name()) => &LIBRARY_REQUESTER,
        true if caller.name.is(NATIVE_LIBRARIES.name()) => &LIBRARIES_REQUESTER,
        _ => return Ok(caller.loader),
    };
    Ok(requester.call(thread, &[])?.object().map_or(caller, Obj::mirrored).loader)
}

pub fn new_direct_buffer(thread: &mut Thread, address: i64, capacity: i64) -> JResult<Obj> {
    let class = DIRECT_BYTE_BUFFER.initialized(thread)?;
    match WRAP_MEMORY.exists(thread) {
        true => thread.construct(class, "(JJ)V", &[address.into(), capacity.into()]),
        false => thread.construct(class, "(JI)V", &[address.into(), (capacity as i32).into()]),
    }
}

/// The message of the `UnsatisfiedLinkError` for a native method that no library has.
pub fn unlinked_message(method: MethodId) -> String {
    if vm().jdk.release < 11 { method.to_string() } else { format!("'{}'", method.signature()) }
}

/// Whether `JVM_LoadLibrary` is told if a failure is to be thrown.
pub fn may_load_quietly() -> bool {
    vm().jdk.release >= 11
}

/// The revision of the `JVM_*` functions that libjava insists on. The newest releases do not ask.
pub fn exports_version() -> i32 {
    match vm().jdk.release {
        8 => 4,
        9 | 10 => 5,
        _ => 6,
    }
}
