//! Finding methods: by name for resolution (JVMS 5.4.3.3 and 5.4.3.4), and by receiver for a call (5.4.6).

use smallvec::SmallVec;

use super::arena::Id;
use super::member::signature;
use super::{Class, ClassId, JResult, Method, MethodId, Symbol, Thread, Thrown};
use crate::classfile::AccessFlags;
use crate::jdk::known::errors;

impl Class {
    /// Finds a method as resolution does: in the class and its superclasses, then in its superinterfaces.
    pub fn find_method(&self, name: Symbol, descriptor: Symbol) -> Option<MethodId> {
        let is_inherited_by_interfaces =
            |method: &MethodId| method.flags.contains(AccessFlags::PUBLIC) && !method.is_static();
        let mut declared = self.ancestry().filter_map(|class| class.declared_method(name, descriptor));
        let found = declared.find(|m| !self.is_interface() || m.class == self.id() || is_inherited_by_interfaces(m));
        found.or_else(|| {
            let candidates = self.most_specific_interface_methods(name, descriptor);
            candidates.iter().find(|method| !method.is_abstract()).or(candidates.first()).copied()
        })
    }

    fn most_specific_interface_methods(&self, name: Symbol, descriptor: Symbol) -> SmallVec<[MethodId; 4]> {
        let all: SmallVec<[MethodId; 4]> = (self.all_interfaces.iter())
            .filter_map(|interface| interface.declared_method(name, descriptor))
            .filter(|method| !method.is_static() && !method.is_private())
            .collect();
        let is_shadowed =
            |method: &MethodId| all.iter().any(|other| other.class.all_interfaces.contains(&method.class));
        all.iter().filter(|method| !is_shadowed(method)).copied().collect()
    }

    /// The implementation of an interface method, if a call has already looked for it.
    #[inline(always)]
    pub fn known_implementation(&self, interface_method: MethodId) -> Option<MethodId> {
        // SAFETY: the answers for methods are methods.
        self.answers.get(interface_method.bits()).map(|bits| unsafe { Id::from_bits_unchecked(bits) })
    }

    /// The method that a call of `resolved` reaches in an instance of this class. It may be abstract.
    #[inline]
    pub fn select(&self, resolved: MethodId) -> Result<MethodId, SelectionError> {
        if resolved.vtable_index != Method::NOT_VIRTUAL {
            return self.vtable().get(resolved.vtable_index as usize).copied().ok_or(SelectionError::NotImplemented);
        }
        if !resolved.class.is_interface() || resolved.is_statically_bound() {
            return Ok(resolved);
        }
        self.known_implementation(resolved).map_or_else(|| self.find_implementation(resolved), Ok)
    }

    fn find_implementation(&self, resolved: MethodId) -> Result<MethodId, SelectionError> {
        if !self.is_subtype_of(resolved.class) {
            return Err(SelectionError::NotImplemented);
        }
        let mut declared =
            self.ancestry().filter_map(|class| class.declared_method(resolved.name, resolved.descriptor));
        let is_candidate = |it: &MethodId| !it.is_static() && (!it.is_private() || errors::private_methods_obstruct());
        let selected = match declared.find(is_candidate) {
            Some(method) if method.flags.contains(AccessFlags::PUBLIC) => method,
            Some(method) => return Err(SelectionError::NotPublic(method)),
            None => self.default_method(resolved)?,
        };
        if selected.is_abstract() {
            return Err(SelectionError::Abstract);
        }
        self.answers.find_or_add(&self.owner.arena, resolved.bits(), |_| true, || selected.bits());
        Ok(selected)
    }

    /// The one default method that the class inherits for `resolved`.
    pub(super) fn default_method(&self, resolved: MethodId) -> Result<MethodId, SelectionError> {
        let candidates = self.most_specific_interface_methods(resolved.name, resolved.descriptor);
        let mut defaults = candidates.into_iter().filter(|method| !method.is_abstract());
        match (defaults.next(), defaults.next()) {
            (Some(only), None) => Ok(only),
            (Some(first), Some(second)) => Err(SelectionError::Conflict(first, second)),
            (None, _) => Err(SelectionError::Abstract),
        }
    }
}

#[derive(Clone, Copy)]
pub enum SelectionError {
    NotImplemented,
    Abstract,
    NotPublic(MethodId),
    Conflict(MethodId, MethodId),
}

impl SelectionError {
    pub fn throw(self, thread: &mut Thread, receiver: ClassId, resolved: MethodId) -> Thrown {
        let owner = resolved.class;
        match self {
            Self::NotImplemented => thread.throw(
                &errors::INCOMPATIBLE_CLASS_CHANGE,
                format!("Class {receiver} does not implement the requested interface {owner}"),
            ),
            Self::Abstract => {
                let method = signature(&resolved.name.to_string(), resolved.descriptor.bytes());
                let kind = if owner.is_interface() { "interface" } else { "abstract class" };
                let message = format!(
                    "Receiver class {receiver} does not define or inherit an implementation of the resolved method \
                     'abstract {method}' of {kind} {owner}."
                );
                thread.throw(&errors::ABSTRACT_METHOD, message)
            }
            Self::NotPublic(method) => thread.throw(&errors::ILLEGAL_ACCESS, format!("'{}'", method.signature())),
            Self::Conflict(first, second) => {
                let (name, first, second) = (resolved.name, first.class.name, second.class.name);
                let message = format!("Conflicting default methods: {first}.{name} {second}.{name}");
                thread.throw(&errors::INCOMPATIBLE_CLASS_CHANGE, message)
            }
        }
    }
}

/// As [`Class::select`], throwing what the call would.
pub fn select(thread: &mut Thread, receiver: ClassId, resolved: MethodId) -> JResult<MethodId> {
    receiver.select(resolved).map_err(|error| error.throw(thread, receiver, resolved))
}
