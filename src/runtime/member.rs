//! Fields and methods.

use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicUsize, Ordering};

use bitflags::bitflags;

use super::arena::{Id, Link, Span};
use super::class::attributes_in;
use super::{ClassId, Symbol};
use crate::classfile::{self, AccessFlags, Attributes, BasicType, descriptor};
use crate::interpreter::Body;
use crate::{jdk, jit};

pub type FieldId = Id<Field>;
pub type MethodId = Id<Method>;

bitflags! {
    /// What the JDK's own classes tell the VM about a member through annotations.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct Hints: u8 {
        const HIDDEN = 1;
        const CALLER_SENSITIVE = 1 << 1;
        const FORCE_INLINE = 1 << 2;
        const DONT_INLINE = 1 << 3;
        const LAMBDA_FORM = 1 << 4;
        const STABLE = 1 << 5;
        /// A native that may suspend a continuation, and so is always interpreted.
        const SUSPENDS = 1 << 6;
        const KNOWN = 1 << 7;
    }
}

#[repr(C)]
pub struct Field {
    pub class: ClassId,
    pub name: Symbol,
    pub descriptor: Symbol,
    /// The byte offset in an instance, or in the class's mirror for a static field.
    pub offset: u32,
    pub(super) attributes: Span<u8>,
    pub flags: AccessFlags,
    pub basic_type: BasicType,
    /// Added by the VM, and invisible to reflection.
    pub is_injected: bool,
}

impl Field {
    pub fn is_static(&self) -> bool {
        self.flags.contains(AccessFlags::STATIC)
    }

    pub fn is_volatile(&self) -> bool {
        self.flags.contains(AccessFlags::VOLATILE)
    }

    pub fn attributes(&self) -> Attributes<'static> {
        attributes_in(self.attributes)
    }

    pub fn hints(&self) -> Hints {
        jdk::hints::read(self.class, self.attributes())
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.class, self.name)
    }
}

/// A method's identity. What it does is its [`Body`], made at its first call.
#[repr(C)]
pub struct Method {
    /// The code that a call jumps to: compiled code, or the way into the interpreter. First, for `call [method]`.
    pub entry: AtomicUsize,
    pub body: Link<Body>,
    pub class: ClassId,
    pub name: Symbol,
    pub descriptor: Symbol,
    pub(super) attributes: Span<u8>,
    /// The method's slot in vtables, or [`Method::NOT_VIRTUAL`].
    pub vtable_index: u32,
    /// Which implementation a native method is bound to: an index that `native` gives out, or zero.
    pub binding: AtomicU32,
    /// The code that takes the method not to be overridden.
    pub dependents: Link<jit::Dependent>,
    pub flags: AccessFlags,
    hints: AtomicU8,
    /// Whether some loaded class overrides the method.
    pub is_overridden: AtomicBool,
}

impl Method {
    pub const NOT_VIRTUAL: u32 = u32::MAX;

    pub(super) fn new(class: ClassId, name: Symbol, descriptor: Symbol, flags: AccessFlags) -> Self {
        Self {
            entry: AtomicUsize::new(jit::stubs().interpreter_entry),
            body: Link::new(),
            class,
            name,
            descriptor,
            attributes: Span::EMPTY,
            vtable_index: Self::NOT_VIRTUAL,
            binding: AtomicU32::new(0),
            dependents: Link::new(),
            flags,
            hints: AtomicU8::new(0),
            is_overridden: AtomicBool::new(false),
        }
    }

    pub fn is_static(&self) -> bool {
        self.flags.contains(AccessFlags::STATIC)
    }

    pub fn is_private(&self) -> bool {
        self.flags.contains(AccessFlags::PRIVATE)
    }

    pub fn is_abstract(&self) -> bool {
        self.flags.contains(AccessFlags::ABSTRACT)
    }

    pub fn is_native(&self) -> bool {
        self.flags.contains(AccessFlags::NATIVE)
    }

    pub fn is_constructor(&self) -> bool {
        self.name.is("<init>")
    }

    pub fn is_initializer(&self) -> bool {
        self.is_static() && self.name.is("<clinit>") && self.descriptor.is("()V")
    }

    /// Whether a call reaches this very method, whatever the receiver.
    pub fn is_statically_bound(&self) -> bool {
        self.flags.intersects(AccessFlags::STATIC | AccessFlags::PRIVATE | AccessFlags::FINAL)
            || self.class.flags.contains(AccessFlags::FINAL)
            || self.is_constructor()
    }

    pub fn attributes(&self) -> Attributes<'static> {
        attributes_in(self.attributes)
    }

    /// The original bytecode; abstract and native methods have none.
    pub fn code(&self) -> Option<classfile::Code<'static>> {
        self.attributes().code(self.class.pool())
    }

    pub fn line_number(&self, bci: u16) -> Option<u16> {
        self.code()?.attributes.line_number(self.class.pool(), bci)
    }

    /// The descriptors of the declared parameters.
    pub fn parameters(&self) -> impl Iterator<Item = &'static [u8]> + use<> {
        descriptor::parameters(self.descriptor.bytes())
    }

    /// The types of the arguments of a call, the receiver first.
    pub fn argument_types(&self) -> impl Iterator<Item = BasicType> + use<> {
        let receiver = (!self.is_static()).then_some(BasicType::Reference);
        receiver.into_iter().chain(self.parameters().map(BasicType::of_descriptor))
    }

    pub fn return_type(&self) -> BasicType {
        BasicType::of_descriptor(descriptor::return_type(self.descriptor.bytes()))
    }

    #[inline]
    pub fn hints(&self) -> Hints {
        let mut hints = Hints::from_bits_retain(self.hints.load(Ordering::Relaxed));
        if hints.is_empty() {
            hints = jdk::hints::of_method(self) | Hints::KNOWN;
            self.hints.store(hints.bits(), Ordering::Relaxed);
        }
        hints
    }

    /// Whether stack traces leave the method's frames out.
    #[inline]
    pub fn is_hidden(&self) -> bool {
        self.hints().contains(Hints::HIDDEN) || self.class.is_hidden
    }

    /// The method as error messages quote it, as in `int java.lang.String.indexOf(int)`.
    pub fn signature(&self) -> String {
        signature(&format!("{}.{}", self.class, self.name), self.descriptor.bytes())
    }
}

pub fn signature(name: &str, method_descriptor: &[u8]) -> String {
    let parameters: Vec<String> = descriptor::parameters(method_descriptor).map(descriptor::java_name).collect();
    format!("{} {name}({})", descriptor::java_name(descriptor::return_type(method_descriptor)), parameters.join(", "))
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}{}", self.class, self.name, self.descriptor)
    }
}
