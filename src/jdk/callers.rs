//! Who called: the stack as caller-sensitive methods see it, without the frames of reflection and method handles.

use crate::runtime::frames::java_frames;
use crate::runtime::{ClassId, Hints, MethodId, Thread};

const METHOD_ACCESSORS: [&str; 2] = ["jdk/internal/reflect/MethodAccessorImpl", "sun/reflect/MethodAccessorImpl"];

/// Whether the method only passes a call on.
pub fn is_go_between(method: MethodId) -> bool {
    let is_named = |class: ClassId, name| class.loader.is_boot() && class.name.is(name);
    method.hints().contains(Hints::LAMBDA_FORM)
        || method.polymorphic().is_some()
        || is_named(method.class, "java/lang/reflect/Method") && method.name.is("invoke")
        || method.class.ancestry().any(|class| METHOD_ACCESSORS.iter().any(|name| is_named(class, name)))
}

/// The methods on the calling thread's stack, newest first, beginning with the native that asks.
pub fn callers(thread: &Thread) -> impl Iterator<Item = MethodId> + use<> {
    java_frames(thread).map(|frame| frame.method()).filter(|&method| !is_go_between(method))
}

/// The class that called the caller-sensitive method which called the running native.
pub fn caller_class(thread: &Thread) -> Option<ClassId> {
    let methods = java_frames(thread).skip(2).map(|frame| frame.method());
    methods.filter(|&method| !is_go_between(method)).map(|method| method.class).next()
}
