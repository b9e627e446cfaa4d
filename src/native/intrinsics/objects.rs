//! What the library asks about objects, classes, the current thread and the time.

use super::Intrinsic;
use super::Meaning::*;
use super::arraycopy;
use super::leaf::{Object, current_thread, intrinsics};
use crate::heap::Ref;
use crate::jdk::known;
use crate::os::clock;
use crate::runtime::{ClassId, object};

pub const OBJECT: &[Intrinsic] = intrinsics! {
    "getClass" "()Ljava/lang/Class;" => GetClass, |this: Object| this.class().mirror().raw();
    "hashCode" "()I" => IdentityHash, identity_hash;
};

pub const SYSTEM: &[Intrinsic] = intrinsics! {
    "arraycopy" "(Ljava/lang/Object;ILjava/lang/Object;II)V" => Opaque, arraycopy::copy;
    "identityHashCode" "(Ljava/lang/Object;)I" => IdentityHash, identity_hash;
    "nanoTime" "()J" => Opaque, || clock::monotonic().as_nanos() as i64;
    "currentTimeMillis" "()J" => Opaque, || clock::since_epoch().as_millis() as i64;
};

pub const THREAD: &[Intrinsic] = intrinsics! {
    "currentThread" "()Ljava/lang/Thread;" => CurrentThread, || current_thread().object;
};

pub const CLASS: &[Intrinsic] = intrinsics! {
    "isInstance" "(Ljava/lang/Object;)Z" => IsInstance, is_instance;
    "isAssignableFrom" "(Ljava/lang/Class;)Z" => Opaque, |this: ClassId, other: ClassId| other.is_subtype_of(this);
    "isInterface" "()Z" => Opaque, |this: ClassId| this.is_interface();
    "isArray" "()Z" => Opaque, |this: ClassId| this.is_array();
    "isPrimitive" "()Z" => Opaque, |this: ClassId| this.is_primitive();
};

pub const REFERENCE: &[Intrinsic] = intrinsics! {
    "reachabilityFence" "(Ljava/lang/Object;)V" => KeepAlive, || ();
    "refersTo0" "(Ljava/lang/Object;)Z" => Opaque, refers_to;
};

pub const ARRAY: &[Intrinsic] = intrinsics! {
    "newArray" "(Ljava/lang/Class;I)Ljava/lang/Object;" => NewArray, || None::<Ref>;
    "getLength" "(Ljava/lang/Object;)I" => Opaque, Object::length;
};

pub const METHOD_HANDLE_IMPL: &[Intrinsic] = intrinsics! {
    "isCompileConstant" "(Ljava/lang/Object;)Z" => IsConstant, || false;
};

fn identity_hash(object: Option<Object>) -> u32 {
    // SAFETY: an `Object` is live.
    object.map_or(0, |object| unsafe { object::identity_hash(object.raw(), current_thread()) })
}

fn is_instance(class: ClassId, object: Option<Object>) -> bool {
    object.is_some_and(|object| object.class().is_subtype_of(class))
}

fn refers_to(reference: Object, candidate: Ref) -> bool {
    reference.with_handle(|reference| reference.get::<u32>(known::REFERENT.offset())) == candidate.bits()
}
