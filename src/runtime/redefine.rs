//! Giving the methods of a loaded class new code.
//!
//! Nothing that running code relies on is changed. The new class file becomes a *version*: a class that only holds
//! constants and code, and has the rights and the mirror of its original. A method keeps its identity, and its next
//! call translates a body from the latest version. Frames go on in the bodies that they have.

use std::sync::atomic::{AtomicU32, Ordering};

use super::arena::Span;
use super::class::CLASS_ALIGNMENT;
use super::define::{self, Shape};
use super::{Class, ClassId, JResult, Method, MethodId, Symbol, Thread, link};
use crate::classfile::{AccessFlags, Attributes, ClassFile, ConstantPool, CpIndex, Member};
use crate::interpreter::BodyId;
use crate::jdk::known::errors;
use crate::jit;

impl Class {
    /// The class itself, or the one that it is a version of.
    #[inline]
    pub fn identity(&self) -> ClassId {
        self.original.unwrap_or(self.id())
    }

    /// The class or its version that has the code in force.
    pub fn latest(&self) -> ClassId {
        self.latest_version.get().unwrap_or(self.id())
    }

    /// All bodies of the class's methods. Each version leads to the one before it, and keeps the bodies that it replaced.
    pub fn bodies(&self) -> impl Iterator<Item = BodyId> + use<> {
        let versions = std::iter::successors(Some(self.id()), |class| class.latest_version.get());
        versions.flat_map(|class| class.methods.get()).filter_map(|method| method.body.get())
    }

    pub fn is_modifiable(&self) -> bool {
        !self.bytes.is_empty() && !self.is_hidden
    }

    /// The class file that retransformation starts from.
    pub fn base_bytes(&self) -> &'static [u8] {
        let latest = self.latest();
        latest.base_bytes.get().map_or(latest.bytes, |bytes| *bytes).get()
    }

    pub fn set_base_bytes(&self, bytes: &[u8]) {
        self.base_bytes.set((bytes != self.bytes.get()).then(|| self.owner.cold.allocate(self.owner.cold.copy(bytes))));
    }
}

impl MethodId {
    /// The method as the latest version of its class has it.
    pub fn latest(self) -> Self {
        let index = self.class.methods.index_of(self);
        self.class.latest_version.get().zip(index).map_or(self, |(version, index)| version.methods.id(index))
    }
}

/// Checks that a class file may take the place of a class's, and makes a version of it that is not yet in force.
pub fn new_version(thread: &mut Thread, class: ClassId, bytes: &[u8]) -> JResult<ClassId> {
    class.link(thread)?;
    let file = define::parse(thread, bytes, Some(class.name), false)?;
    let found = Symbol::intern(file.pool().class_name(file.this_class).unwrap_or_default());
    if found != class.name {
        return Err(thread.throw(&errors::NO_CLASS_DEF_FOUND, errors::wrong_name_message(class.name, found)));
    }
    let members = matching_methods(class, &file).map_err(|change| {
        thread.throw(&errors::UNSUPPORTED_OPERATION, format!("class redefinition failed: attempted to {change}"))
    })?;
    link::verify(thread, class, bytes)?;

    let (owner, package, superclass) = (class.owner.get(), class.package, class.superclass);
    let stored = owner.cold.copy(bytes);
    let shape =
        Shape { name: class.name, package, owner: class.owner, flags: class.flags, superclass, interfaces: &[] };
    let version = owner.arena.allocate_with_tail::<Class, u8>(CLASS_ALIGNMENT, &[], |id| Class {
        mirror: class.mirror,
        original: Some(class),
        major_version: file.major,
        methods: owner.arena.collect(class.methods.iter().zip(members).map(|(method, member)| {
            let mut method = Method::new(id, method.name, method.descriptor, member.flags);
            method.attributes = define::same_part(stored, bytes, member.attributes.raw());
            method
        })),
        vtable_len: 0,
        bytes: stored,
        pool_offsets: owner.cold.copy(&file.pool_offsets),
        resolved: owner.arena.collect(file.pool_offsets.iter().map(|_| AtomicU32::new(0))),
        attributes: define::same_part(stored, bytes, file.attributes.raw()),
        fields: Span::EMPTY,
        ..shape.bare_class(id, class.layout)
    });
    version.resolved[usize::from(file.this_class.0)].store(class.bits(), Ordering::Relaxed);
    Ok(version)
}

/// The file's methods in the order of the class's, or else the change that rules the file out.
fn matching_methods<'a>(class: ClassId, file: &ClassFile<'a>) -> Result<Vec<Member<'a>>, &'static str> {
    let pool = file.pool();
    let key = |member: &Member| {
        [member.name, member.descriptor].map(|index| Symbol::intern(pool.utf8(index).unwrap_or_default()))
    };
    let supertypes = file.super_class.iter().chain(&file.interfaces).map(|&index| pool.class_name(index));
    if !supertypes.eq(class.superclass.iter().chain(class.interfaces.get()).map(|it| Some(it.name.bytes()))) {
        return Err("change superclass or interfaces");
    }
    if (file.flags ^ class.flags) - AccessFlags::SUPER != AccessFlags::empty() {
        return Err("change the class modifiers");
    }
    if relatives(file.attributes, pool) != relatives(class.attributes(), class.pool()) {
        return Err("change the class NestHost, NestMembers, Record, or PermittedSubclasses attribute");
    }
    let fields = class.fields.iter().filter(|field| !field.is_injected).map(|it| ([it.name, it.descriptor], it.flags));
    if !fields.eq(file.fields.iter().map(|field| (key(field), field.flags))) {
        return Err("change the schema (add/remove fields)");
    }
    let mut offered: rustc_hash::FxHashMap<_, _> = file.methods.iter().map(|method| (key(method), *method)).collect();
    let members: Vec<_> =
        class.methods.iter().map(|method| offered.remove(&[method.name, method.descriptor])).collect();
    if !offered.is_empty() {
        return Err("add a method");
    }
    let members: Vec<_> = members.into_iter().collect::<Option<_>>().ok_or("delete a method")?;
    let is_same = class.methods.iter().zip(&members).all(|(method, member)| method.flags == member.flags);
    if is_same { Ok(members) } else { Err("change method modifiers") }
}

/// The names in the attributes that other classes rely on.
fn relatives<'a>(attributes: Attributes<'a>, pool: ConstantPool<'a, '_>) -> [Vec<Option<&'a [u8]>>; 4] {
    let names = |classes: &mut dyn Iterator<Item = CpIndex>| {
        let mut names: Vec<_> = classes.map(|class| pool.class_name(class)).collect();
        names.sort_unstable();
        names
    };
    let components = attributes.record_components(pool).unwrap_or_default();
    [
        names(&mut attributes.nest_host(pool).into_iter()),
        names(&mut attributes.nest_members(pool)),
        names(&mut attributes.permitted_subclasses(pool).unwrap_or_default()),
        components.flat_map(|it| [pool.utf8(it.name), pool.utf8(it.descriptor)]).collect(),
    ]
}

/// Puts versions in force, all at one moment.
pub fn install(thread: &mut Thread, versions: &[ClassId]) {
    thread.stop_world(|world| {
        for &version in versions {
            let class = version.identity();
            version.latest_version.set(class.latest_version.get());
            class.latest_version.set(Some(version));
            for (method, keeper) in class.methods.iter().zip(version.methods.get()).filter(|(it, _)| !it.is_native()) {
                keeper.body.set(method.body.get());
                method.body.set(None);
            }
        }
        let classes: rustc_hash::FxHashSet<ClassId> = versions.iter().map(|version| version.identity()).collect();
        jit::note_redefined(world, |method| classes.contains(&method.class));
    });
}
