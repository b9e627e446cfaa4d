//! Signature-polymorphic methods (JVMS 2.9.3): each descriptor that one is used with gets a method of its own.

use super::arena::Id;
use super::{ClassId, Method, MethodId, Symbol, vm};
use crate::classfile::AccessFlags;
use crate::heap::Ref;
use crate::jdk::known;

/// What calling a signature-polymorphic method means.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Polymorphic {
    /// `invokeExact`, `invoke` or a `VarHandle` mode, which the library links to an adapter.
    Adapted,
    /// Calls the receiver's lambda form with the same arguments.
    InvokeBasic,
    /// Calls the member that the last argument names, with the other arguments.
    LinkToStatic,
    LinkToSpecial,
    /// As `LinkToSpecial`, but selects by the receiver; also for interface methods.
    LinkToVirtual,
    /// Calls a C function as its last argument describes. This one is an ordinary native.
    LinkToNative,
}

fn is_template(method: &Method) -> bool {
    method.flags.contains(AccessFlags::NATIVE | AccessFlags::VARARGS)
        && method.class.loader.is_boot()
        && ["java/lang/invoke/MethodHandle", "java/lang/invoke/VarHandle"].iter().any(|name| method.class.name.is(name))
}

impl Method {
    pub fn polymorphic(&self) -> Option<Polymorphic> {
        is_template(self).then(|| match self.name.bytes() {
            b"invokeBasic" => Polymorphic::InvokeBasic,
            b"linkToStatic" => Polymorphic::LinkToStatic,
            b"linkToSpecial" => Polymorphic::LinkToSpecial,
            b"linkToVirtual" | b"linkToInterface" => Polymorphic::LinkToVirtual,
            b"linkToNative" => Polymorphic::LinkToNative,
            _ => Polymorphic::Adapted,
        })
    }
}

/// The method for one use of a signature-polymorphic name, if `name` is one in `class`.
pub(super) fn find(class: ClassId, name: Symbol, descriptor: Symbol) -> Option<MethodId> {
    let owner = class.ancestry().find(|class| class.package.name.is("java/lang/invoke"))?;
    let mut templates = owner.ancestry().flat_map(|class| class.methods.ids());
    let template = templates.find(|method| method.name == name && is_template(method))?;
    let (core, arena) = (vm().core, &template.class.loader.arena);
    // SAFETY: the table's values are all methods.
    let stored = |bits| unsafe { Id::<Method>::from_bits_unchecked(bits) };
    let matches = |bits| stored(bits).name == name && stored(bits).class == template.class;
    let create = || arena.allocate(Method::new(template.class, name, descriptor, template.flags)).bits();
    Some(stored(core.polymorphic_methods.find_or_add(arena, descriptor.bits(), matches, create)))
}

/// The method that a resolved `MemberName` stands for.
///
/// # Safety
/// `member` is a live `MemberName` of a method or constructor.
#[inline]
pub unsafe fn member_target(member: Ref) -> Option<MethodId> {
    // SAFETY: resolution stores a method's handle in that field.
    unsafe { Id::from_bits(member.read(known::MEMBER_TARGET.offset() as usize)) }
}

/// The method that `invokeBasic` on a method handle runs.
///
/// # Safety
/// `handle` is a live `MethodHandle`.
#[inline]
pub unsafe fn handle_target(handle: Ref) -> Option<MethodId> {
    // SAFETY: a method handle always has a prepared form, whose entry is a resolved `MemberName`.
    unsafe {
        let form: Ref = handle.read(known::HANDLE_FORM.offset() as usize);
        member_target(form.read(known::FORM_ENTRY.offset() as usize))
    }
}
