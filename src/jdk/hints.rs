//! The annotations by which the library instructs the VM. Their packages differ between releases; their names do not.

use crate::classfile::Attributes;
use crate::runtime::{ClassId, Hints};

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
