//! Access control (JVMS 5.4.4), and the words with which errors place a class.

use super::define::Shape;
use super::{ClassId, JResult, LoaderId, ModuleId, PackageId, Symbol, Thread, resolve};
use crate::classfile::AccessFlags;
use crate::jdk::known::{self, errors};

/// The class whose rights code in `class` has.
fn rights_of(class: ClassId) -> ClassId {
    class.anonymous_host.map_or(class, rights_of)
}

/// The accessors that reflection generates may reach anything.
pub fn is_privileged(class: ClassId) -> bool {
    class.ancestry().any(known::is_magic_accessor)
}

fn is_visible_in(package: PackageId, class: ClassId) -> bool {
    class.package == package || class.flags.contains(AccessFlags::PUBLIC) && module_barrier(package, class).is_none()
}

/// What keeps a public class from the code of another module.
enum Barrier {
    NotRead,
    NotExported,
}

fn module_barrier(package: PackageId, class: ClassId) -> Option<(ModuleId, ModuleId, Barrier)> {
    let (from, to) = (package.module()?, class.package.module()?);
    if from == to {
        None
    } else if !from.can_read(to) {
        Some((from, to, Barrier::NotRead))
    } else {
        (!to.is_exported(class.package, from)).then_some((from, to, Barrier::NotExported))
    }
}

/// Says why the class named `accessor` cannot use `class`, if modules are the reason.
pub fn explain_module_barrier(thread: &Thread, accessor: &str, package: PackageId, class: ClassId) -> Option<String> {
    let (from, to, barrier) = module_barrier(package, class).filter(|_| class.flags.contains(AccessFlags::PUBLIC))?;
    let [from, to] = [from, to].map(|module| match module.object.object().filter(|_| module.name.is_none()) {
        Some(object) => format!("{module} @{:#x}", object.identity_hash(thread)),
        None => module.to_string(),
    });
    let reason = match barrier {
        Barrier::NotRead => format!("{from} does not read {to}"),
        Barrier::NotExported => format!("{to} does not export {} to {from}", class.package.name).replace('/', "."),
    };
    Some(format!("class {accessor} (in {from}) cannot access class {class} (in {to}) because {reason}"))
}

pub fn can_access_class(accessor: ClassId, class: ClassId) -> bool {
    is_visible_in(accessor.package, class.innermost()) || is_privileged(accessor)
}

/// Whether `accessor` may use a member that `owner` declares, and that it names through `named`.
pub fn can_access_member(
    thread: &mut Thread,
    accessor: ClassId,
    named: ClassId,
    owner: ClassId,
    flags: AccessFlags,
) -> bool {
    let accessor = accessor.identity();
    if flags.contains(AccessFlags::PUBLIC) || accessor == owner {
        return true;
    }
    let rights = rights_of(accessor);
    let allowed = if flags.contains(AccessFlags::PRIVATE) {
        rights == owner || nest_host(thread, rights) == nest_host(thread, owner)
    } else {
        let is_related = flags.contains(AccessFlags::STATIC)
            || rights != accessor
            || named.is_subtype_of(rights)
            || rights.is_subtype_of(named);
        accessor.package == owner.package
            || flags.contains(AccessFlags::PROTECTED) && rights.is_subtype_of(owner) && is_related
    };
    allowed || is_privileged(accessor)
}

/// The host of a class's nest. A class whose claim to a nest does not hold is its own host.
pub fn nest_host(thread: &mut Thread, class: ClassId) -> ClassId {
    class.nest_host.get().unwrap_or_else(|| {
        let claimed = class.attributes().nest_host(class.pool()).filter(|_| !class.is_hidden);
        let host = claimed.and_then(|index| resolve::class(thread, class, index).map_err(|e| thread.discard(e)).ok());
        let lists_class = |host: &ClassId| {
            let mut members = host.attributes().nest_members(host.pool());
            host.package == class.package
                && members.any(|member| host.pool().class_name(member) == Some(class.name.bytes()))
        };
        class.nest_host.set_once(host.filter(lists_class).unwrap_or(class))
    })
}

/// Checks that a class which is being defined may extend and implement what it names.
pub(super) fn check_supertypes(thread: &mut Thread, shape: &Shape) -> JResult<()> {
    let is_accessor = shape.superclass.is_some_and(is_privileged);
    let supertypes = shape.superclass.iter().map(|class| (class, false));
    for (&supertype, wants_interface) in supertypes.chain(shape.interfaces.iter().map(|class| (class, true))) {
        let name = || shape.java_name();
        let (kind, message) = if supertype.is_interface() && !wants_interface {
            (&errors::INCOMPATIBLE_CLASS_CHANGE, format!("class {} has interface {supertype} as super class", name()))
        } else if !supertype.is_interface() && wants_interface {
            let message = format!("class {} can not implement {supertype}, because it is not an interface", name());
            (&errors::INCOMPATIBLE_CLASS_CHANGE, message)
        } else if supertype.flags.contains(AccessFlags::FINAL) {
            (errors::final_overridden(), format!("class {} cannot inherit from final class {supertype}", name()))
        } else if !permits(supertype, shape.name) {
            let verb = if wants_interface { "implement sealed interface" } else { "inherit from sealed class" };
            (&errors::INCOMPATIBLE_CLASS_CHANGE, format!("class {} cannot {verb} {supertype}", name()))
        } else if !is_visible_in(shape.package, supertype) && !is_accessor {
            let role = if wants_interface { "superinterface" } else { "superclass" };
            let message = match explain_module_barrier(thread, &name(), shape.package, supertype) {
                Some(barrier) => format!("{role} access check failed: {barrier}"),
                None => format!("class {} cannot access its {role} {supertype}", name()),
            };
            (&errors::ILLEGAL_ACCESS, message)
        } else {
            continue;
        };
        return Err(thread.throw(kind, message));
    }
    Ok(())
}

fn permits(supertype: ClassId, name: Symbol) -> bool {
    let pool = supertype.pool();
    let permitted = supertype.attributes().permitted_subclasses(pool);
    permitted.is_none_or(|mut classes| classes.any(|class| pool.class_name(class) == Some(name.bytes())))
}

pub fn describe_loader(thread: &Thread, loader: LoaderId) -> String {
    let Some(object) = loader.object() else { return "'bootstrap'".into() };
    let name = known::LOADER_NAME_AND_ID.exists().then(|| known::LOADER_NAME_AND_ID.get(thread, object)).flatten();
    name.map_or_else(|| object.class().to_string(), |name| name.to_rust_string(thread))
}

/// Says which modules and loaders two classes are in, as a parenthesis for a message; nothing before modules.
pub fn describe_places(thread: &Thread, first: ClassId, second: ClassId) -> String {
    let place = |class: ClassId| {
        let module = class.package.module()?;
        Some(format!("{module} of loader {}", describe_loader(thread, class.loader)))
    };
    match (place(first), place(second)) {
        (Some(one), Some(other)) if one == other => format!(" ({first} and {second} are in {one})"),
        (Some(one), Some(other)) => format!(" ({first} is in {one}; {second} is in {other})"),
        _ => String::new(),
    }
}
