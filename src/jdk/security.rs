//! What a `SecurityManager` needs: a say in which classes code may name, and the access control context of a stack,
//! which is its protection domains down to the newest privileged action.

use std::cell::RefCell;

use super::boot::SYSTEM;
use super::callers::is_go_between;
use super::known::{CLASS_LOADER, known_classes, known_fields, known_methods};
use super::mirrors::PROTECTION_DOMAIN;
use crate::interpreter::Register;
use crate::runtime::frames::{self, java_frames};
use crate::runtime::{ClassId, JResult, LoaderId, MethodId, Obj, Thread, Value};

known_classes! {
    CONTROLLER = "java/security/AccessController";
    CONTEXT = "java/security/AccessControlContext";
    DOMAIN = "java/security/ProtectionDomain";
    ACTION = "java/security/PrivilegedAction";
    THROWING_ACTION = "java/security/PrivilegedExceptionAction";
    ACTION_FAILED = "java/security/PrivilegedActionException";
    EXCEPTION = "java/lang/Exception";
    RUNTIME_EXCEPTION = "java/lang/RuntimeException";
}

known_fields! {
    MANAGER: u32 = SYSTEM."security";
    DOMAINS: Obj = CONTEXT."context";
    PRIVILEGED_CONTEXT: Obj = CONTEXT."privilegedContext";
    IS_PRIVILEGED: bool = CONTEXT."isPrivileged";
    IS_AUTHORIZED: bool = CONTEXT."isAuthorized";
}

known_methods! {
    CHECK_PACKAGE_ACCESS = CLASS_LOADER."checkPackageAccess" "(Ljava/lang/Class;Ljava/security/ProtectionDomain;)V";
    RUN = ACTION."run" "()Ljava/lang/Object;";
    RUN_THROWING = THROWING_ACTION."run" "()Ljava/lang/Object;";
}

/// The parameters of `AccessController.executePrivileged`, which keeps them alive for the VM to read.
const CONTEXT_PARAMETER: Register = Register(1);
const CALLER_PARAMETER: Register = Register(2);

thread_local! {
    /// The contexts of the native `doPrivileged` calls on this thread's stack.
    static NATIVE_CONTEXTS: RefCell<Vec<Option<Obj>>> = const { RefCell::new(Vec::new()) };
}

pub fn has_manager() -> bool {
    MANAGER.exists() && SYSTEM.loaded().is_some_and(|system| MANAGER.get(system.mirror()) != 0)
}

/// Lets the security manager keep a class, which `loader` has found, from the code of `accessor`.
pub fn check_package_access(thread: &mut Thread, accessor: ClassId, loader: LoaderId, class: ClassId) -> JResult<()> {
    let Some(loader) = loader.object().filter(|_| has_manager() && !class.innermost().is_primitive()) else {
        return Ok(());
    };
    let Some(domain) = PROTECTION_DOMAIN.get(thread, accessor.mirror()) else { return Ok(()) };
    CHECK_PACKAGE_ACCESS.call(thread, &[loader.into(), class.innermost().into(), domain.into()]).map(drop)
}

/// `doPrivileged`, which is native up to JDK 11. `run` is the action's method.
pub fn do_privileged(thread: &mut Thread, run: MethodId, action: Obj, context: Option<Obj>) -> JResult<Value> {
    NATIVE_CONTEXTS.with_borrow_mut(|contexts| contexts.push(context));
    let result = thread.call_virtual(run, &[action.into()]);
    NATIVE_CONTEXTS.with_borrow_mut(Vec::pop);
    result.map_err(|thrown| {
        if !thread.pending_is(&EXCEPTION) || thread.pending_is(&RUNTIME_EXCEPTION) {
            return thrown;
        }
        let cause = thread.take_exception(thrown);
        thread.throw_constructed(&ACTION_FAILED, "(Ljava/lang/Exception;)V", &[cause.into()])
    })
}

/// The stack's context, or none if it holds only the system's code and a privileged action without a context.
pub fn stack_context(thread: &mut Thread) -> JResult<Option<Obj>> {
    let (controller, mut domains) = (CONTROLLER.load(thread)?, Vec::<Obj>::new());
    let mut methods = java_frames(thread).map(|frame| frame.method()).enumerate();
    let mut privileged_with = None;
    while privileged_with.is_none()
        && let Some((depth, method)) = methods.next()
    {
        let mut mirror = Some(method.class.mirror());
        if method.class == controller && method.name.is("executePrivileged") {
            privileged_with = Some(frames::reference_in(thread, depth, CONTEXT_PARAMETER));
            mirror = frames::reference_in(thread, depth, CALLER_PARAMETER);
        } else if method.class == controller && method.is_native() && method.name.is("doPrivileged") {
            privileged_with = NATIVE_CONTEXTS.with_borrow(|contexts| contexts.last().copied());
            mirror = methods.find(|&(_, caller)| !is_go_between(caller)).map(|(_, caller)| caller.class.mirror());
        }
        let domain = mirror.and_then(|mirror| PROTECTION_DOMAIN.get(thread, mirror));
        domains.extend(domain.filter(|&domain| !domains.iter().any(|known| known.is(domain))));
    }
    if domains.is_empty() && matches!(privileged_with, Some(None)) {
        return Ok(None);
    }
    let (context_class, domain_class) = (CONTEXT.load(thread)?, DOMAIN.load(thread)?);
    let context = thread.new_instance(context_class)?;
    if !domains.is_empty() {
        DOMAINS.set(context, Some(thread.new_object_array(domain_class, domains, |_, domain| Ok(Some(domain)))?));
    }
    PRIVILEGED_CONTEXT.set(context, privileged_with.flatten());
    IS_PRIVILEGED.set(context, privileged_with.is_some());
    IS_AUTHORIZED.set(context, true);
    Ok(Some(context))
}
