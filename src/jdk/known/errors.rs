//! The exceptions that the VM throws.

use super::{KnownClass, known_classes};
use crate::runtime::{Symbol, Thread, Thrown, signature, vm};

known_classes! {
    ABSTRACT_METHOD = "java/lang/AbstractMethodError";
    ARITHMETIC = "java/lang/ArithmeticException";
    ARRAY_INDEX = "java/lang/ArrayIndexOutOfBoundsException";
    ARRAY_STORE = "java/lang/ArrayStoreException";
    BOOTSTRAP_METHOD = "java/lang/BootstrapMethodError";
    CLASS_CAST = "java/lang/ClassCastException";
    CLASS_CIRCULARITY = "java/lang/ClassCircularityError";
    CLASS_FORMAT = "java/lang/ClassFormatError";
    CLASS_NOT_FOUND = "java/lang/ClassNotFoundException";
    CLONE_NOT_SUPPORTED = "java/lang/CloneNotSupportedException";
    ERROR = "java/lang/Error";
    ILLEGAL_ACCESS = "java/lang/IllegalAccessError";
    ILLEGAL_ARGUMENT = "java/lang/IllegalArgumentException";
    ILLEGAL_MONITOR_STATE = "java/lang/IllegalMonitorStateException";
    ILLEGAL_STATE = "java/lang/IllegalStateException";
    ILLEGAL_THREAD_STATE = "java/lang/IllegalThreadStateException";
    INCOMPATIBLE_CLASS_CHANGE = "java/lang/IncompatibleClassChangeError";
    INDEX_OUT_OF_BOUNDS = "java/lang/IndexOutOfBoundsException";
    IN_INITIALIZER = "java/lang/ExceptionInInitializerError";
    INSTANTIATION = "java/lang/InstantiationError";
    INSTANTIATION_EXCEPTION = "java/lang/InstantiationException";
    INTERNAL = "java/lang/InternalError";
    INTERRUPTED = "java/lang/InterruptedException";
    INVOCATION_TARGET = "java/lang/reflect/InvocationTargetException";
    LINKAGE = "java/lang/LinkageError";
    NEGATIVE_ARRAY_SIZE = "java/lang/NegativeArraySizeException";
    NO_CLASS_DEF_FOUND = "java/lang/NoClassDefFoundError";
    NO_SUCH_FIELD = "java/lang/NoSuchFieldError";
    NO_SUCH_METHOD = "java/lang/NoSuchMethodError";
    NULL_POINTER = "java/lang/NullPointerException";
    OUT_OF_MEMORY = "java/lang/OutOfMemoryError";
    SECURITY = "java/lang/SecurityException";
    STACK_OVERFLOW = "java/lang/StackOverflowError";
    STRING_INDEX = "java/lang/StringIndexOutOfBoundsException";
    UNSATISFIED_LINK = "java/lang/UnsatisfiedLinkError";
    UNSUPPORTED_OPERATION = "java/lang/UnsupportedOperationException";
    UNSUPPORTED_VERSION = "java/lang/UnsupportedClassVersionError";
    VERIFY = "java/lang/VerifyError";
}

/// The error for extending a final class or overriding a final method.
pub fn final_overridden() -> &'static KnownClass {
    if vm().jdk.release < 16 { &VERIFY } else { &INCOMPATIBLE_CLASS_CHANGE }
}

/// Whether a plain method reference may name a static method of an interface.
pub fn tolerates_plain_interface_references() -> bool {
    vm().jdk.release < 9
}

/// Whether an interface call that meets a private method fails, rather than look further up.
pub fn private_methods_obstruct() -> bool {
    vm().jdk.release < 11
}

/// The message of a `NoSuchMethodError`; `name` includes the class.
pub fn missing_method_message(name: &str, descriptor: Symbol) -> String {
    if vm().jdk.release < 11 {
        format!("{name}{descriptor}")
    } else {
        format!("'{}'", signature(name, descriptor.bytes()))
    }
}

#[cold]
pub fn negative_array_size(thread: &mut Thread, length: i32) -> Thrown {
    match vm().jdk.release {
        ..11 => thread.throw_without_message(&NEGATIVE_ARRAY_SIZE),
        _ => thread.throw(&NEGATIVE_ARRAY_SIZE, length),
    }
}

/// The message for a class file that holds another class than was asked for.
pub fn wrong_name_message(wanted: Symbol, found: Symbol) -> String {
    let (first, second) = if vm().jdk.release < 17 { (found, wanted) } else { (wanted, found) };
    format!("{first} (wrong name: {second})")
}

/// The message of an `ArrayIndexOutOfBoundsException`.
pub fn index_message(index: i32, length: usize) -> String {
    if vm().jdk.release < 11 { index.to_string() } else { format!("Index {index} out of bounds for length {length}") }
}

/// Whether the exceptions of `System.arraycopy` have messages.
pub fn explains_arraycopy() -> bool {
    vm().jdk.release >= 11
}

/// The message of a `ClassCastException`; `places` says where the two classes are.
pub fn cast_message(found: impl std::fmt::Display, wanted: impl std::fmt::Display, places: &str) -> String {
    match vm().jdk.release {
        ..11 => format!("{found} cannot be cast to {wanted}"),
        _ => format!("class {found} cannot be cast to class {wanted}{places}"),
    }
}
