//! `AccessController`, `SecurityManager`, and the other natives that ask who has called.

use crate::jdk::callers::{caller_class, callers};
use crate::jdk::known::{self, KnownMethod};
use crate::jdk::security::{self, RUN, RUN_THROWING};
use crate::jdk::{loaders, mirrors, threads};
use crate::native::{natives, nothing};
use crate::runtime::frames::java_frames;
use crate::runtime::{ClassId, JResult, Obj, Thread, Value, access};

natives! {
    "java/security/AccessController" {
        "doPrivileged" "(Ljava/security/PrivilegedAction;)Ljava/lang/Object;" =>
            |thread: &mut Thread, action| do_privileged(thread, &RUN, action, None);
        "doPrivileged" "(Ljava/security/PrivilegedAction;Ljava/security/AccessControlContext;)Ljava/lang/Object;" =>
            |thread: &mut Thread, action, context| do_privileged(thread, &RUN, action, context);
        "doPrivileged" "(Ljava/security/PrivilegedExceptionAction;)Ljava/lang/Object;" =>
            |thread: &mut Thread, action| do_privileged(thread, &RUN_THROWING, action, None);
        "doPrivileged"
            "(Ljava/security/PrivilegedExceptionAction;Ljava/security/AccessControlContext;)Ljava/lang/Object;" =>
            |thread: &mut Thread, action, context| do_privileged(thread, &RUN_THROWING, action, context);
        "getStackAccessControlContext" "()Ljava/security/AccessControlContext;" => security::stack_context;
        "getInheritedAccessControlContext" "()Ljava/security/AccessControlContext;" =>
            |thread: &mut Thread| threads::INHERITED_CONTEXT.get(thread, thread.handle(thread.object)?);
        "getProtectionDomain" "(Ljava/lang/Class;)Ljava/security/ProtectionDomain;" =>
            |thread: &mut Thread, mirror: Obj| mirrors::PROTECTION_DOMAIN.get(thread, mirror);
        "ensureMaterializedForStackWalk" "(Ljava/lang/Object;)V" => nothing;
    }
    "java/lang/SecurityManager" {
        "getClassContext" "()[Ljava/lang/Class;" => class_context;
        "currentLoadedClass0" "()Ljava/lang/Class;" => |thread: &mut Thread| newest_loaded(thread).map(|it| it.1);
        "currentClassLoader0" "()Ljava/lang/ClassLoader;" => |thread: &mut Thread| newest_loaded(thread)?.1.loader.object();
        "classLoaderDepth0" "()I" => |thread: &mut Thread| newest_loaded(thread).map_or(-1, |it| it.0 as i32);
        "classDepth" "(Ljava/lang/String;)I" => class_depth;
    }
    "jdk/internal/reflect/Reflection|sun/reflect/Reflection" {
        "getCallerClass" "()Ljava/lang/Class;" => |thread: &mut Thread| caller_class(thread);
        "getCallerClass" "(I)Ljava/lang/Class;" =>
            |thread: &mut Thread, depth: i32| callers(thread).nth(depth as usize).map(|method| method.class);
    }
    "jdk/internal/misc/VM|sun/misc/VM" {
        "latestUserDefinedLoader0|latestUserDefinedLoader" "()Ljava/lang/ClassLoader;" => latest_user_loader;
    }
}

fn do_privileged(thread: &mut Thread, run: &KnownMethod, action: Obj, context: Option<Obj>) -> JResult<Value> {
    let run = run.resolve(thread)?;
    security::do_privileged(thread, run, action, context)
}

fn class_context(thread: &mut Thread) -> JResult<Obj> {
    let classes: Vec<ClassId> = callers(thread).filter(|it| !it.is_native()).map(|method| method.class).collect();
    let component = known::CLASS.load(thread)?;
    thread.new_object_array(component, classes, |_, class| Ok(Some(class.mirror())))
}

fn class_depth(thread: &mut Thread, _: Obj, name: Obj) -> i32 {
    let name = name.to_internal_name(thread);
    let mut methods = java_frames(thread).map(|frame| frame.method()).filter(|method| !method.is_native());
    methods.position(|method| method.class.name == name).map_or(-1, |depth| depth as i32)
}

/// The newest class above any privileged action whose loader is not a built-in one, and its depth.
fn newest_loaded(thread: &mut Thread) -> Option<(usize, ClassId)> {
    let system = loaders::system_loader(thread).map_err(|thrown| thread.discard(thrown)).ok()?;
    let methods = java_frames(thread).map(|frame| frame.method()).take_while(|method| !method.name.is("doPrivileged"));
    let mut classes = methods.filter(|method| !method.is_native()).map(|method| method.class).enumerate();
    classes.find(|(_, class)| class.loader != system && !loaders::is_privileged(class.loader))
}

fn latest_user_loader(thread: &mut Thread) -> Option<Obj> {
    let mut classes = callers(thread).map(|method| method.class);
    classes.find(|&class| !loaders::is_privileged(class.loader) && !access::is_privileged(class))?.loader.object()
}
