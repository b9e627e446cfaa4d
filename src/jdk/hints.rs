//! The annotations by which the library instructs the VM. Their packages differ between releases; their names do not.

use super::known;
use crate::classfile::{AccessFlags, Attributes};
use crate::runtime::{ClassId, FieldId, Hints, Method, Obj, vm};

const PACKAGES: [&str; 4] =
    ["Ljdk/internal/vm/annotation/", "Ljdk/internal/reflect/", "Ljava/lang/invoke/", "Lsun/reflect/"];

/// The hints among a member's attributes. Only the JDK's own classes may give any.
pub fn read(class: ClassId, attributes: Attributes<'static>) -> Hints {
    if !super::loaders::is_privileged(class.loader) {
        return Hints::empty();
    }
    let names = attributes
        .annotation_types(class.pool())
        .filter_map(|descriptor| PACKAGES.iter().find_map(|package| descriptor.strip_prefix(package.as_bytes())));
    let hint = |name: &[u8]| match name {
        b"Hidden;" | b"LambdaForm$Hidden;" => Hints::HIDDEN,
        b"CallerSensitive;" => Hints::CALLER_SENSITIVE,
        b"ForceInline;" => Hints::FORCE_INLINE,
        b"DontInline;" => Hints::DONT_INLINE,
        b"LambdaForm$Compiled;" => Hints::LAMBDA_FORM,
        b"Stable;" => Hints::STABLE,
        _ => Hints::empty(),
    };
    names.map(hint).collect()
}

pub fn of_method(method: &Method) -> Hints {
    let is = |class, name| method.is_native() && method.class.name.is(class) && method.name.is(name);
    let suspends = is(super::continuations::CONTINUATION.name(), "doYield") || is(known::OBJECT.name(), "wait0");
    read(method.class, method.attributes())
        | if suspends { Hints::SUSPENDS | Hints::DONT_INLINE } else { Hints::empty() }
}

/// Whether a final field of `holder` keeps its value for good, beyond the reach of reflection and of the VM.
pub fn is_truly_final(field: FieldId, holder: Obj) -> bool {
    let class = field.class;
    let is_in = |names: &[&str]| class.loader.is_boot() && names.iter().any(|name| class.name.is(name));
    if field.is_static() && vm().options.builds_image {
        return super::image::is_settled(field);
    }
    if field.is_static() {
        return !(is_in(&["java/lang/System"]) && field.descriptor.bytes().starts_with(b"Ljava/io/"));
    }
    if Some(class) == known::CALL_SITE.loaded() {
        return holder.class().name.is("java/lang/invoke/ConstantCallSite");
    }
    is_never_changed(field)
}

/// Whether an instance field keeps what its constructor has stored, in every object.
pub fn is_never_changed(field: FieldId) -> bool {
    let class = field.class;
    if field.is_static() || !field.flags.contains(AccessFlags::FINAL) || Some(class) == known::CALL_SITE.loaded() {
        return false;
    }
    let packages = ["java/lang/invoke", "sun/invoke/util", "java/util/concurrent/atomic"];
    class.is_hidden
        || class.superclass.is_some_and(|superclass| superclass.name.is("java/lang/Record"))
        || class.loader.is_boot() && packages.iter().any(|package| class.package.name.is(package))
        || known::WRAPPERS.iter().any(|(_, wrapper)| wrapper.loaded() == Some(class))
        || Some(class) == known::STRING.loaded()
}
