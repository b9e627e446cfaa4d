//! Linking a class, which is verifying it (JVMS 5.4.1) and setting its constant fields, and the verifier's view of the loaded classes.
//!
//! Threads may verify one class at the same time. A failure is not remembered, so each attempt meets it anew.

use std::sync::atomic::Ordering;

use super::{ClassId, JResult, Symbol, Thread, Thrown, access, define, resolve, vm};
use crate::classfile::AccessFlags;
use crate::jdk::known::errors;
use crate::options::Verification;
use crate::verifier::{self, Hierarchy, Rejection, Unloadable};

impl ClassId {
    /// Verifies the class and its supertypes, if that is still to do. No code of a class runs before this.
    #[inline]
    pub fn link(self, thread: &mut Thread) -> JResult<()> {
        if self.is_linked.load(Ordering::Acquire) { Ok(()) } else { link(thread, self) }
    }
}

fn link(thread: &mut Thread, class: ClassId) -> JResult<()> {
    thread.check_stack()?;
    class.superclass.iter().chain(class.interfaces.get()).try_for_each(|supertype| supertype.link(thread))?;
    verify(thread, class, class.bytes.get())?;
    for field in class.fields.iter().filter(|field| field.is_static()) {
        if let Some(index) = field.attributes().constant_value(class.pool()) {
            let value = resolve::constant(thread, class, index)?;
            // A thread that has overtaken this one may be running the initialiser by now.
            if !class.is_linked.load(Ordering::Acquire) {
                class.mirror().set_value(field.offset, field.basic_type, value);
            }
        }
    }
    class.is_linked.store(true, Ordering::Release);
    Ok(())
}

fn must_verify(class: ClassId) -> bool {
    let is_wanted = match vm().options.verification {
        Verification::None => false,
        Verification::Remote => !class.is_trusted && !class.loader.is_boot(),
        Verification::All => true,
    };
    // These borrow rights that their bytecode does not show.
    is_wanted && class.anonymous_host.is_none() && !access::is_privileged(class)
}

/// Verifies `bytes`, which have passed the format checks, as the code of `class`.
pub(super) fn verify(thread: &mut Thread, class: ClassId, bytes: &[u8]) -> JResult<()> {
    if !must_verify(class) {
        return Ok(());
    }
    let file = define::parse(thread, bytes, Some(class.name), true)?;
    let own_name = [class.name.bytes(), if class.is_hidden { b"/" } else { b"" }].concat();
    let mut view = View { thread, class, own_name: &own_name, merged: Vec::new(), failure: None };
    match (verifier::verify(&file, &own_name, &mut view), view.failure) {
        (_, Some(thrown)) => Err(thrown),
        (Err(Rejection::Unsafe(message)), _) => Err(thread.throw(&errors::VERIFY, message)),
        (Err(Rejection::Malformed(message)), _) => Err(thread.throw(&errors::CLASS_FORMAT, message)),
        _ => Ok(()),
    }
}

/// The classes as the one under verification sees them.
struct View<'a> {
    thread: &'a mut Thread,
    class: ClassId,
    own_name: &'a [u8],
    /// The common superclasses that have been found, which the loader need not know by name.
    merged: Vec<ClassId>,
    failure: Option<Thrown>,
}

impl View<'_> {
    fn load(&mut self, name: &[u8]) -> Result<ClassId, Unloadable> {
        if name == self.own_name {
            return Ok(self.class);
        }
        let (loader, name) = (self.class.loader, Symbol::intern(name));
        let known = loader.find_loaded(name).or_else(|| self.merged.iter().copied().find(|class| class.name == name));
        known.map_or_else(|| self.thread.scope(|thread| loader.load(thread, name)), Ok).map_err(|thrown| {
            self.failure = Some(thrown);
            Unloadable
        })
    }
}

impl<'a> Hierarchy<'a> for View<'_> {
    fn is_interface(&mut self, class: &[u8]) -> Result<bool, Unloadable> {
        Ok(self.load(class)?.is_interface())
    }

    fn is_subclass(&mut self, class: &[u8], ancestor: &[u8]) -> Result<bool, Unloadable> {
        let (ancestor, class) = (self.load(ancestor)?, self.load(class)?);
        Ok(class.ancestry().any(|class| class == ancestor))
    }

    fn common_superclass(&mut self, first: &[u8], second: &[u8]) -> Result<&'a [u8], Unloadable> {
        let (first, second) = (self.load(first)?, self.load(second)?);
        let common = first.ancestry().find(|&class| !class.is_interface() && second.is_subtype_of(class));
        let common = common.expect("every class extends Object");
        if !self.merged.contains(&common) {
            self.merged.push(common);
        }
        Ok(common.name.bytes())
    }

    fn is_protected(&mut self, class: &[u8], name: &[u8], descriptor: &[u8]) -> bool {
        let declaration = || {
            let named = self.class.ancestry().skip(1).find(|superclass| superclass.name.bytes() == class)?;
            let (name, descriptor) = (Symbol::find(name)?, Symbol::find(descriptor)?);
            match descriptor.bytes().starts_with(b"(") {
                true => named.find_method(name, descriptor).map(|method| (method.class, method.flags)),
                false => named.find_field(name, descriptor).map(|field| (field.class, field.flags)),
            }
        };
        declaration()
            .is_some_and(|(owner, flags)| flags.contains(AccessFlags::PROTECTED) && owner.package != self.class.package)
    }
}
