//! The classes, fields and methods of the library that the core of the VM depends on.

pub mod errors;
mod lookup;

pub use lookup::{KnownClass, KnownField, KnownMethod};
pub(crate) use lookup::{known_classes, known_fields, known_methods};

use crate::classfile::BasicType;
use crate::heap::{LayoutKind, ReferenceOffsets};
use crate::runtime::{ClassId, Field, LoaderId, MethodId, Obj, vm};

known_classes! {
    OBJECT = "java/lang/Object";
    CLASS = "java/lang/Class";
    STRING = "java/lang/String";
    CLONEABLE = "java/lang/Cloneable";
    SERIALIZABLE = "java/io/Serializable";
    CLASS_LOADER = "java/lang/ClassLoader";
    THREAD = "java/lang/Thread";
    THROWABLE = "java/lang/Throwable";
    REFERENCE = "java/lang/ref/Reference";
    FINALIZER = "java/lang/ref/Finalizer";
    METHOD_HANDLE = "java/lang/invoke/MethodHandle";
    LAMBDA_FORM = "java/lang/invoke/LambdaForm";
    MEMBER_NAME = "java/lang/invoke/MemberName";
    CALL_SITE = "java/lang/invoke/CallSite";
}

known_fields! {
    LOADER_DATA: LoaderId = CLASS_LOADER."vmLoader";
    LOADER_NAME_AND_ID: Obj = CLASS_LOADER."nameAndId";
    THREAD_INTERRUPTED: bool = THREAD."interrupted";
    THREAD_PERMIT: bool = THREAD."vmPermit";
    THREAD_QUEUE: i64 = THREAD."vmQueue";
    THREAD_STOP: Obj = THREAD."vmStop";
    THREAD_SUSPENDED: bool = THREAD."vmSuspended";
    THROWABLE_CAUSE: Obj = THROWABLE."cause";
    THROWABLE_MESSAGE: Obj = THROWABLE."detailMessage";
    REFERENT: Obj = REFERENCE."referent";
    REFERENCE_NEXT: Obj = REFERENCE."next";
    REFERENCE_DISCOVERED: Obj = REFERENCE."discovered";
    HANDLE_FORM: Obj = METHOD_HANDLE."form";
    FORM_ENTRY: Obj = LAMBDA_FORM."vmentry";
    MEMBER_TARGET: MethodId = MEMBER_NAME."vmMethod";
    CALL_SITE_TARGET: Obj = CALL_SITE."target";
}

known_methods! {
    REGISTER_FINALIZER = FINALIZER."register" "(Ljava/lang/Object;)V";
}

pub static WRAPPERS: [(BasicType, KnownClass); 8] = [
    (BasicType::Int, KnownClass::new("java/lang/Integer")),
    (BasicType::Long, KnownClass::new("java/lang/Long")),
    (BasicType::Boolean, KnownClass::new("java/lang/Boolean")),
    (BasicType::Double, KnownClass::new("java/lang/Double")),
    (BasicType::Char, KnownClass::new("java/lang/Character")),
    (BasicType::Float, KnownClass::new("java/lang/Float")),
    (BasicType::Byte, KnownClass::new("java/lang/Byte")),
    (BasicType::Short, KnownClass::new("java/lang/Short")),
];

/// The fields, as names and descriptors, that the VM adds to a class of the library unless it declares them.
pub fn injected_fields(class: &[u8]) -> &'static [(&'static str, &'static str)] {
    const ANY: &str = "Ljava/lang/Object;";
    match class {
        b"java/lang/Class" => &[("protectionDomain", ANY), ("signers", ANY), ("vmFailure", ANY)],
        b"java/lang/ClassLoader" => &[("vmLoader", "I")],
        b"java/lang/Module" => &[("vmModule", "I")],
        b"java/lang/Thread" => &[
            ("interrupted", "Z"),
            ("vmPermit", "Z"),
            ("vmQueue", "J"),
            ("vmStop", ANY),
            ("vmSuspended", "Z"),
            ("vmScopedValueCache", ANY),
        ],
        b"java/lang/VirtualThread" => &[("vmBlockedOn", ANY), ("vmQueueEntry", "I"), ("vmIsInWait", "Z")],
        b"jdk/internal/vm/StackChunk" => &[("vmWords", ANY), ("vmPlaces", ANY), ("vmObjects", ANY)],
        b"java/lang/Throwable" => &[("vmOriginIsHidden", "Z"), ("vmOwners", ANY)],
        b"java/lang/invoke/MemberName" => &[("vmMethod", "I"), ("vmField", "I")],
        b"java/lang/invoke/ResolvedMethodName" => &[("vmMethod", "I")],
        _ => &[],
    }
}

/// How the collector treats instances of a class of the library, where that is not as its superclass's.
pub fn layout_kind(class: &[u8]) -> Option<LayoutKind> {
    match class {
        b"java/lang/Class" => Some(LayoutKind::Mirror),
        b"java/lang/ref/SoftReference" => Some(LayoutKind::SoftReference),
        b"java/lang/ref/WeakReference" => Some(LayoutKind::WeakReference),
        b"java/lang/ref/FinalReference" => Some(LayoutKind::FinalReference),
        b"java/lang/ref/PhantomReference" => Some(LayoutKind::PhantomReference),
        _ => None,
    }
}

pub fn is_referent(field: &Field) -> bool {
    field.name.is("referent") && Some(field.class) == REFERENCE.loaded()
}

pub fn reference_offsets() -> ReferenceOffsets {
    ReferenceOffsets {
        referent: REFERENT.offset(),
        next: REFERENCE_NEXT.offset(),
        discovered: REFERENCE_DISCOVERED.offset(),
    }
}

/// Whether this is `sun.misc.Unsafe` in a release where it checks, warns and hands on to the internal one.
pub fn is_unsafe_facade(class: ClassId) -> bool {
    class.name.is("sun/misc/Unsafe") && vm().jdk.release > 8
}

/// Whether this is the superclass of the accessors that reflection generates.
pub fn is_magic_accessor(class: ClassId) -> bool {
    let names = ["sun/reflect/MagicAccessorImpl", "jdk/internal/reflect/MagicAccessorImpl"];
    class.loader.is_boot() && names.iter().any(|name| class.name.is(name))
}
