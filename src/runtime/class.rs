//! A loaded class, interface, array class or primitive type.

use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicU64, Ordering};

use super::arena::{self, Id, Link, Span};
use super::table::Table;
use super::{Field, FieldId, LoaderId, Method, MethodId, Obj, PackageId, Root, Symbol};
use crate::classfile::{AccessFlags, Attributes, BasicType, ConstantPool, descriptor, mutf8};
use crate::heap::Layout;

pub type ClassId = Id<Class>;

/// How many of its superclasses, from `Object` down, a class lists inline.
pub const DISPLAY_DEPTH: usize = 8;

/// What the low byte of an object's header leaves of a class's address.
pub const CLASS_ALIGNMENT: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(u8)]
pub enum InitState {
    Loaded,
    Initializing,
    Failed,
    Initialized,
}

/// A class. Its vtable follows it in memory.
#[repr(C)]
pub struct Class {
    /// First, so that an object's header leads both here and to its layout.
    pub layout: Layout,
    /// The class itself and its superclasses, by depth.
    pub display: [Option<ClassId>; DISPLAY_DEPTH],
    /// Answers found so far: an interface method's implementation, or whether a type is a supertype (1 or 0).
    pub answers: Table,
    pub component: Option<ClassId>,
    /// The offset of this class's place in its subclasses' displays; zero for interfaces, arrays and deep classes.
    pub display_offset: u32,
    pub(super) mirror: Root,
    pub(super) array_class: Link<Class>,
    pub(super) state: AtomicU8,
    /// The type of a value of this class: `Reference`, but for the primitive types.
    pub basic_type: BasicType,
    /// The type of an array's elements, or `Void`.
    pub element_type: BasicType,
    pub has_finalizer: bool,
    pub flags: AccessFlags,
    pub major_version: u16,
    /// The internal name, as in `java/lang/String` and `[I`.
    pub name: Symbol,
    pub loader: LoaderId,
    /// Whose memory and roots the class uses; see `unload`.
    pub owner: LoaderId,
    pub package: PackageId,
    pub superclass: Option<ClassId>,
    pub interfaces: Span<ClassId>,
    /// Every superinterface, direct or not.
    pub all_interfaces: Span<ClassId>,
    pub fields: Span<Field>,
    pub methods: Span<Method>,
    /// Where the instance fields end, before rounding; a subclass's start there.
    pub(super) fields_end: u32,
    pub(super) vtable_len: u32,
    pub(super) initializing_thread: AtomicU64,
    /// The class file, kept whole; all else that is needed rarely is read from it.
    pub bytes: Span<u8>,
    pub(super) pool_offsets: Span<u32>,
    /// What each constant has been resolved to, by index; see `resolve`.
    pub(super) resolved: Span<AtomicU32>,
    pub(super) attributes: Span<u8>,
    pub(super) nest_host: Link<Class>,
    /// The class whose access rights a VM-anonymous class has.
    pub anonymous_host: Option<ClassId>,
    /// Hidden and VM-anonymous classes cannot be found by name.
    pub is_hidden: bool,
    /// Whether the class is one of the JDK's own.
    pub(super) is_trusted: bool,
    pub(super) is_linked: AtomicBool,
    /// See `redefine`.
    pub(super) original: Option<ClassId>,
    pub(super) latest_version: Link<Class>,
    /// The class file before retransforming agents changed it, if they did.
    pub(super) base_bytes: Link<Span<u8>>,
    pub(super) next_in_loader: Link<Class>,
}

impl Class {
    #[inline(always)]
    pub fn id(&self) -> ClassId {
        // SAFETY: classes exist only in the method area.
        unsafe { Id::from_bits_unchecked(std::ptr::from_ref(self) as usize as u32) }
    }

    /// The `java.lang.Class` object, which also holds the static fields.
    pub fn mirror(&self) -> Obj {
        self.mirror.object().expect("a published class has a mirror")
    }

    pub fn mirror_root(&self) -> Root {
        self.mirror
    }

    #[inline(always)]
    pub fn vtable(&self) -> &'static [MethodId] {
        // SAFETY: a class is allocated with its vtable as its tail.
        unsafe { arena::tail(self, self.vtable_len as usize) }
    }

    #[inline]
    pub fn is_initialized(&self) -> bool {
        self.state.load(Ordering::Acquire) == InitState::Initialized as u8
    }

    pub const STATE_OFFSET: usize = std::mem::offset_of!(Self, state);
    pub const MIRROR_OFFSET: usize = std::mem::offset_of!(Self, mirror);

    pub fn is_interface(&self) -> bool {
        self.flags.contains(AccessFlags::INTERFACE)
    }

    #[inline]
    pub fn is_array(&self) -> bool {
        self.component.is_some()
    }

    pub fn is_primitive(&self) -> bool {
        self.basic_type != BasicType::Reference
    }

    /// Whether making an instance takes no more than memory, once the class is initialised.
    pub fn is_plainly_allocated(&self) -> bool {
        !self.flags.intersects(AccessFlags::ABSTRACT | AccessFlags::INTERFACE) && !self.has_finalizer
    }

    /// Whether no other class can be a subtype of this one.
    pub fn is_leaf(&self) -> bool {
        self.innermost().flags.contains(AccessFlags::FINAL)
    }

    /// The element type of an array of any number of dimensions, or else the class itself.
    pub fn innermost(&self) -> ClassId {
        self.component.map_or(self.id(), |component| component.innermost())
    }

    /// The class of arrays of this class, if anything has needed it yet.
    pub fn existing_array_class(&self) -> Option<ClassId> {
        self.array_class.get()
    }

    /// The class, then its superclasses.
    pub fn ancestry(&self) -> impl Iterator<Item = ClassId> + use<> {
        std::iter::successors(Some(self.id()), |class| class.superclass)
    }

    #[inline(always)]
    pub fn is_subtype_of(&self, target: ClassId) -> bool {
        if target.display_offset != 0 {
            // SAFETY: a display offset names a slot of `display`, which every class has.
            return unsafe { *((self.id().bits() + target.display_offset) as usize as *const u32) } == target.bits();
        }
        self.answers.get(target.bits()).map_or_else(|| self.find_supertype(target), |answer| answer != 0)
    }

    /// Searches for a supertype that the display cannot hold, and keeps the answer.
    #[cold]
    fn find_supertype(&self, target: ClassId) -> bool {
        let answer = match (self.component, target.component) {
            (Some(component), Some(wanted)) => component.is_subtype_of(wanted),
            _ => self.all_interfaces.contains(&target) || self.ancestry().any(|class| class == target),
        };
        self.answers.find_or_add(&self.owner.arena, target.bits(), |_| true, || answer.into());
        answer
    }

    pub fn pool(&self) -> ConstantPool<'static, 'static> {
        ConstantPool::new(self.bytes.get(), self.pool_offsets.get())
    }

    pub fn attributes(&self) -> Attributes<'static> {
        attributes_in(self.attributes)
    }

    pub fn declared_method(&self, name: Symbol, descriptor: Symbol) -> Option<MethodId> {
        self.methods.ids().find(|method| method.name == name && method.descriptor == descriptor)
    }

    /// Finds a field as resolution does: here, in the superinterfaces, then in the superclass.
    pub fn find_field(&self, name: Symbol, descriptor: Symbol) -> Option<FieldId> {
        let owners = self.ancestry().flat_map(|class| [class].into_iter().chain(class.own_interfaces()));
        owners.flat_map(|class| class.fields.ids()).find(|field| field.name == name && field.descriptor == descriptor)
    }

    /// The superinterfaces that the class has by its own declaration, depth first.
    fn own_interfaces(&self) -> impl Iterator<Item = ClassId> + use<> {
        let direct = self.interfaces.get().iter();
        direct.flat_map(|interface| [interface].into_iter().chain(interface.all_interfaces.get())).copied()
    }

    /// The name as `Class.getName` gives it, in modified UTF-8.
    pub fn binary_name(&self) -> Vec<u8> {
        let mut name: Vec<u8> = self.name.bytes().iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).collect();
        let innermost = self.innermost();
        if innermost.is_hidden {
            let end = name.len() - usize::from(self.is_array());
            name.splice(end..end, format!("/{:#018x}", innermost.bits()).into_bytes());
        }
        name
    }

    /// The field descriptor of this type.
    pub fn descriptor(&self) -> Vec<u8> {
        match self.basic_type {
            BasicType::Reference if self.is_array() => self.name.bytes().to_vec(),
            BasicType::Reference => [b"L", self.name.bytes(), b";"].concat(),
            primitive => vec![primitive.descriptor_char()],
        }
    }

    /// The name as source code has it, as in `java.lang.String[]`.
    pub fn source_name(&self) -> String {
        descriptor::java_name(&self.descriptor())
    }
}

/// Views a stored attribute table; what the VM made itself has none.
pub(super) fn attributes_in(raw: Span<u8>) -> Attributes<'static> {
    Attributes::new(if raw.is_empty() { &[0, 0] } else { raw.get() })
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&mutf8::to_string(&self.binary_name()))
    }
}
