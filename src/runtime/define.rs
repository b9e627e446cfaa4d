//! Turning a class file into a class (JVMS 5.3.5), and making array classes and the primitive types.

use std::fmt::Display;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicU64};

use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use super::arena::{Link, Span};
use super::class::{CLASS_ALIGNMENT, DISPLAY_DEPTH, InitState};
use super::constraints::{self, Violation};
use super::table::Table;
use super::vtable::{Declaration, Plan};
use super::{Class, ClassId, Field, JResult, Loader, LoaderId, Method, Obj, PackageId, Symbol, Thread};
use super::{access, layout, mirror, module, unload, vm};
use crate::classfile::{AccessFlags, BasicType, ClassFile, CpIndex, ParseOptions, mutf8};
use crate::heap::{HEADER_SIZE, Layout, LayoutKind};
use crate::jdk::known::{self, errors};
use crate::jdk::{agents, loaders, modules};
use crate::jit;

/// A class file and the circumstances of its definition.
pub struct Definition<'a> {
    pub bytes: &'a [u8],
    /// The name that the class must have, if the caller knows it.
    pub name: Option<Symbol>,
    pub loader: LoaderId,
    pub protection_domain: Option<Obj>,
    /// Where the bytes came from, for `-verbose:class`.
    pub source: &'a dyn Display,
    /// The JDK's own classes are neither checked for format errors nor verified.
    pub trusted: bool,
    pub hidden: Option<Hidden>,
    /// Whether, if another thread defines the class first, that class is the result rather than an error.
    pub may_race: bool,
}

/// What is particular to a hidden or VM-anonymous class.
#[derive(Clone, Copy, Default)]
pub struct Hidden {
    pub nest_host: Option<ClassId>,
    pub anonymous_host: Option<ClassId>,
    /// Whether the class stays for as long as its loader.
    pub is_strong: bool,
}

/// Held while a class is entered into its loader.
static PUBLICATION: Mutex<()> = Mutex::new(());

pub fn define_class(thread: &mut Thread, definition: &Definition) -> JResult<ClassId> {
    if !agents::exist() || definition.hidden.is_some() {
        return define_as_given(thread, definition);
    }
    let Definition { name, loader, protection_domain, .. } = *definition;
    let subject = agents::Subject { name, loader, protection_domain, redefined: None };
    let base = subject.transform(thread, definition.bytes, false)?;
    let bytes = subject.transform(thread, &base, true)?;
    let trusted = definition.trusted && *bytes == *definition.bytes;
    define_as_given(thread, &Definition { bytes: &bytes, trusted, ..*definition })
        .inspect(|class| class.set_base_bytes(&base))
}

pub(super) fn parse<'a>(
    thread: &mut Thread,
    bytes: &'a [u8],
    name: Option<Symbol>,
    trusted: bool,
) -> JResult<ClassFile<'a>> {
    let options =
        ParseOptions { max_major: vm().jdk.release + 44, allow_preview: vm().options.enable_preview, trusted };
    ClassFile::parse(bytes, options).map_err(|error| {
        let kind = if error.is_unsupported_version() { &errors::UNSUPPORTED_VERSION } else { &errors::CLASS_FORMAT };
        thread.throw(kind, error.message(&name.map_or("<Unknown>".into(), |name| name.to_string())))
    })
}

fn define_as_given(thread: &mut Thread, definition: &Definition) -> JResult<ClassId> {
    let (loader, file) = (definition.loader, parse(thread, definition.bytes, definition.name, definition.trusted)?);
    let own_name = class_name(&file, file.this_class);
    let name = definition.name.unwrap_or(own_name);
    if name != own_name && definition.hidden.is_none() {
        return Err(thread.throw(&errors::NO_CLASS_DEF_FOUND, errors::wrong_name_message(name, own_name)));
    }
    if file.is_module() {
        let message = format!("{name} is not a class because access_flag ACC_MODULE is set");
        return Err(thread.throw(&errors::NO_CLASS_DEF_FOUND, message));
    }
    // A VM-anonymous class joins its host's package, whatever its name.
    let host = definition.hidden.and_then(|hidden| hidden.anonymous_host);
    if host.is_none() && name.bytes().starts_with(b"java/") && !loaders::is_privileged(loader) {
        let package = mutf8::to_string(module::package_name(name.bytes())).replace('/', ".");
        return Err(thread.throw(&errors::SECURITY, format!("Prohibited package name: {package}")));
    }
    let mut supertypes = file.super_class.iter().chain(file.interfaces.iter());
    let extends_itself = definition.hidden.is_none() && supertypes.any(|&index| class_name(&file, index) == name);
    if extends_itself || thread.classes_being_defined.contains(&(loader, name)) {
        return Err(thread.throw(&errors::CLASS_CIRCULARITY, name));
    }
    thread.check_stack()?;
    thread.classes_being_defined.push((loader, name));
    let supertypes = load_supertypes(thread, &file, loader);
    thread.classes_being_defined.pop();
    let (superclass, interfaces) = supertypes?;

    modules::unnamed(thread, loader);
    let package =
        host.map_or_else(|| loader.package(Symbol::intern(module::package_name(name.bytes()))), |h| h.package);
    let mut shape = Shape { name, package, owner: loader, flags: file.flags, superclass, interfaces: &interfaces };
    access::check_supertypes(thread, &shape)?;
    let pool = file.pool();
    let text = |index| Symbol::intern(pool.utf8(index).unwrap_or_default());
    let declare = |member: &crate::classfile::Member| Declaration {
        name: text(member.name),
        descriptor: text(member.descriptor),
        flags: member.flags,
    };
    let methods: Vec<Declaration> = file.methods.iter().map(declare).collect();
    let fields: Vec<Declaration> = file.fields.iter().map(declare).collect();
    let plan = match file.flags.contains(AccessFlags::INTERFACE) {
        true => Plan::inherit(superclass, methods.len()),
        false => Plan::new(thread, name, package, superclass, &methods)?,
    };
    let hidden = definition.hidden.filter(|hidden| !hidden.is_strong && unload::is_allowed());
    if hidden.is_some() || loader.can_be_unloaded() {
        unload::make_room(thread);
    }
    shape.owner = hidden.map_or(loader, |_| Loader::stand_in());
    let class = build(definition, &file, &shape, fields, &methods, &plan);
    let mirrored = mirror::create(thread, class, definition.protection_domain);
    class.owner.finish(thread, class.mirror_root());
    mirrored?;
    jit::note_overridden(thread, &plan.overridden());
    let published = publish_named(class).map_err(|violation| violation.throw(thread))?;
    if published == class {
        loaders::report_loaded(class, definition.source);
    } else if !definition.may_race {
        let loader = access::describe_loader(thread, loader);
        let message = format!("loader {loader} attempted duplicate class definition for {class}.");
        return Err(thread.throw(&errors::LINKAGE, message));
    }
    Ok(published)
}

fn class_name(file: &ClassFile, index: CpIndex) -> Symbol {
    Symbol::intern(file.pool().class_name(index).unwrap_or_default())
}

fn load_supertypes(
    thread: &mut Thread,
    file: &ClassFile,
    loader: LoaderId,
) -> JResult<(Option<ClassId>, Vec<ClassId>)> {
    let mut load = |&index: &CpIndex| loader.load(thread, class_name(file, index));
    let interfaces = file.interfaces.iter().map(&mut load).collect::<JResult<_>>()?;
    Ok((file.super_class.as_ref().map(load).transpose()?, interfaces))
}

/// Enters a class into its loader, and returns the class that then has its name there.
fn publish_named(class: ClassId) -> Result<ClassId, Violation> {
    let winner = if class.is_hidden { class } else { constraints::record(class.loader, class)? };
    Ok(publish(class, winner))
}

/// Lists a class with its loader, unless another thread's class has won its place.
fn publish(class: ClassId, winner: ClassId) -> ClassId {
    if winner == class {
        let (_publication, loader) = (PUBLICATION.lock(), class.owner);
        class.next_in_loader.set(loader.newest_class.get());
        loader.newest_class.set(Some(class));
    }
    winner
}

/// A class's place in the hierarchy.
pub(super) struct Shape<'a> {
    pub name: Symbol,
    pub package: PackageId,
    pub owner: LoaderId,
    pub flags: AccessFlags,
    pub superclass: Option<ClassId>,
    pub interfaces: &'a [ClassId],
}

impl Shape<'_> {
    pub fn java_name(&self) -> String {
        mutf8::to_string(self.name.bytes()).replace('/', ".")
    }

    /// A class of this shape without members, to be stored at `id`.
    pub(super) fn bare_class(&self, id: ClassId, layout: Layout) -> Class {
        let (loader, owner) = (self.package.loader, self.owner);
        let mut display = self.superclass.map_or([None; DISPLAY_DEPTH], |superclass| superclass.display);
        let depth = self.superclass.map_or(0, |superclass| superclass.ancestry().take(DISPLAY_DEPTH).count());
        let is_array = matches!(layout.kind, LayoutKind::ReferenceArray);
        let mut display_offset = 0;
        if depth < DISPLAY_DEPTH && !is_array && !self.flags.contains(AccessFlags::INTERFACE) {
            display[depth] = Some(id);
            display_offset = (std::mem::offset_of!(Class, display) + depth * size_of::<ClassId>()) as u32;
        }
        let stands_for_owner = layout.kind == LayoutKind::Mirror
            || loader.is_boot() && self.name.is(known::CLASS_LOADER.name())
            || self.superclass.is_some_and(|superclass| superclass.layout.is_watched);
        Class {
            layout: Layout { is_watched: stands_for_owner || owner.can_be_unloaded(), ..layout },
            display,
            answers: Table::new(&owner.arena, 1),
            component: None,
            display_offset,
            mirror: owner.keep(None),
            array_class: Link::new(),
            state: AtomicU8::new(InitState::Initialized as u8),
            basic_type: BasicType::Reference,
            element_type: BasicType::Void,
            has_finalizer: false,
            flags: self.flags,
            major_version: 0,
            name: self.name,
            loader,
            owner,
            package: self.package,
            superclass: self.superclass,
            interfaces: owner.arena.copy(self.interfaces),
            all_interfaces: self.all_interfaces(),
            fields: Span::EMPTY,
            methods: Span::EMPTY,
            fields_end: HEADER_SIZE as u32,
            vtable_len: self.superclass.map_or(0, |superclass| superclass.vtable_len),
            initializing_thread: AtomicU64::new(0),
            bytes: Span::EMPTY,
            pool_offsets: Span::EMPTY,
            resolved: Span::EMPTY,
            attributes: Span::EMPTY,
            nest_host: Link::new(),
            anonymous_host: None,
            is_hidden: false,
            is_trusted: true,
            is_linked: AtomicBool::new(true),
            original: None,
            latest_version: Link::new(),
            base_bytes: Link::new(),
            next_in_loader: Link::new(),
        }
    }

    fn all_interfaces(&self) -> Span<ClassId> {
        let inherited = self.superclass.map_or(Span::EMPTY, |superclass| superclass.all_interfaces);
        if self.interfaces.is_empty() {
            return inherited;
        }
        let own = self.interfaces.iter().flat_map(|direct| [direct].into_iter().chain(direct.all_interfaces.get()));
        let mut seen = FxHashSet::default();
        let all: Vec<ClassId> = own.chain(inherited.get()).copied().filter(|&class| seen.insert(class)).collect();
        self.owner.arena.copy(&all)
    }
}

fn build(
    definition: &Definition,
    file: &ClassFile,
    shape: &Shape,
    mut fields: Vec<Declaration>,
    methods: &[Declaration],
    plan: &Plan,
) -> ClassId {
    let (owner, hidden) = (shape.owner.get(), definition.hidden.unwrap_or_default());
    let bytes = owner.cold.copy(definition.bytes);
    let stored = |part| same_part(bytes, definition.bytes, part);
    if definition.loader.is_boot() {
        for (name, descriptor) in known::injected_fields(shape.name.bytes()) {
            let (name, descriptor) = (Symbol::intern(name), Symbol::intern(descriptor));
            if fields.iter().all(|field| field.name != name) {
                fields.push(Declaration { name, descriptor, flags: AccessFlags::PRIVATE });
            }
        }
    }
    let placed = PlacedFields::new(shape, &fields);

    owner.arena.allocate_with_tail_from(CLASS_ALIGNMENT, plan.len as usize, |id| {
        let methods = owner.arena.collect(methods.iter().enumerate().map(|(index, declared)| {
            let mut method = Method::new(id, declared.name, declared.descriptor, declared.flags);
            method.attributes = stored(file.methods[index].attributes.raw());
            method.vtable_index = plan.indices[index];
            method
        }));
        let fields = owner.arena.collect(fields.iter().enumerate().map(|(index, declared)| Field {
            class: id,
            name: declared.name,
            descriptor: declared.descriptor,
            offset: placed.offsets[index],
            attributes: file.fields.get(index).map_or(Span::EMPTY, |field| stored(field.attributes.raw())),
            flags: declared.flags,
            basic_type: BasicType::of_descriptor(declared.descriptor.bytes()),
            is_injected: index >= file.fields.len(),
        }));
        let class = Class {
            state: AtomicU8::new(InitState::Loaded as u8),
            has_finalizer: !vm().options.skips_finalizers && has_finalizer(file, shape.superclass),
            major_version: file.major,
            fields,
            methods,
            fields_end: placed.end,
            vtable_len: plan.len,
            bytes,
            pool_offsets: owner.cold.copy(&file.pool_offsets),
            resolved: owner.arena.collect(file.pool_offsets.iter().map(|_| AtomicU32::new(0))),
            attributes: stored(file.attributes.raw()),
            anonymous_host: hidden.anonymous_host,
            is_hidden: definition.hidden.is_some(),
            is_trusted: definition.trusted,
            is_linked: AtomicBool::new(false),
            ..shape.bare_class(id, placed.layout)
        };
        class.nest_host.set(hidden.nest_host);
        hidden.nest_host.or(hidden.anonymous_host).inspect(|host| owner.depend_on(host.owner));
        class.resolved[usize::from(file.this_class.0)].store(id.bits(), std::sync::atomic::Ordering::Relaxed);
        (class, plan.vtable(|index| methods.id(index)))
    })
}

/// The part of `copy` that corresponds to a part of `bytes`.
pub(super) fn same_part(copy: Span<u8>, bytes: &[u8], part: &[u8]) -> Span<u8> {
    copy.narrow(&copy[part.as_ptr() as usize - bytes.as_ptr() as usize..][..part.len()])
}

/// Whether instances need finalizing: an empty `finalize` does not count.
fn has_finalizer(file: &ClassFile, superclass: Option<ClassId>) -> bool {
    let pool = file.pool();
    let own = file.methods.iter().find(|method| {
        pool.utf8(method.name) == Some(b"finalize")
            && pool.utf8(method.descriptor) == Some(b"()V")
            && !method.flags.contains(AccessFlags::STATIC)
    });
    match own {
        Some(method) => method.attributes.code(pool).is_none_or(|code| code.bytecode.len() > 1),
        None => superclass.is_some_and(|superclass| superclass.has_finalizer),
    }
}

struct PlacedFields {
    offsets: Vec<u32>,
    end: u32,
    layout: Layout,
}

impl PlacedFields {
    fn new(shape: &Shape, fields: &[Declaration]) -> Self {
        let own_kind = shape.package.loader.is_boot().then(|| known::layout_kind(shape.name.bytes())).flatten();
        let kind = own_kind.or(shape.superclass.map(|class| class.layout.kind)).unwrap_or(LayoutKind::Instance);
        let is_mirror = matches!(kind, LayoutKind::Mirror);
        let inherited_end = shape.superclass.map_or(HEADER_SIZE as u32, |class| class.fields_end);
        let is_static = |field: &&Declaration| field.flags.contains(AccessFlags::STATIC);
        let type_of = |field: &Declaration| BasicType::of_descriptor(field.descriptor.bytes());

        let types: Vec<BasicType> = fields.iter().filter(|field| !is_static(field)).map(type_of).collect();
        let start = if is_mirror { mirror::FIELDS_START } else { inherited_end };
        let (instance_offsets, end) = layout::place_instance_fields(start, &types);
        let instance_size = end.next_multiple_of(8);
        let static_types: Vec<BasicType> = fields.iter().filter(is_static).map(type_of).collect();
        let static_offsets = layout::place_static_fields(mirror::STATICS_START, &static_types);
        assert!(!is_mirror || instance_size <= mirror::STATICS_START, "java.lang.Class has too many fields");

        let own = instance_offsets.iter().zip(&types).filter(|(_, kind)| **kind == BasicType::Reference);
        let inherited = shape.superclass.iter().flat_map(|class| class.ancestry()).flat_map(|class| class.fields.get());
        let mut references: Vec<u32> = inherited
            .filter(|field| !field.is_static() && field.basic_type == BasicType::Reference)
            .filter(|field| matches!(kind, LayoutKind::Instance) || !known::is_referent(field))
            .map(|field| field.offset)
            .chain(own.map(|(offset, _)| *offset))
            .collect();
        references.sort_unstable();
        let layout = Layout {
            kind,
            element_shift: 0,
            is_watched: false,
            instance_size: if is_mirror { mirror::STATICS_START } else { instance_size },
            ref_count: references.len() as u32,
            ref_offsets: shape.owner.arena.copy(&references).address(),
        };
        let mut offsets = [instance_offsets.into_iter(), static_offsets.into_iter()];
        let offsets = fields.iter().filter_map(|field| offsets[usize::from(is_static(&field))].next()).collect();
        Self { offsets, end, layout }
    }
}

fn memberless_layout(kind: LayoutKind, element_shift: u8) -> Layout {
    Layout { kind, element_shift, is_watched: false, instance_size: HEADER_SIZE as u32, ref_count: 0, ref_offsets: 4 }
}

/// The class of arrays of `component`.
#[inline]
pub fn array_class(thread: &mut Thread, component: ClassId) -> JResult<ClassId> {
    component.array_class.get().map_or_else(|| define_array_class(thread, component), Ok)
}

fn define_array_class(thread: &mut Thread, component: ClassId) -> JResult<ClassId> {
    let object = known::OBJECT.load(thread)?;
    let interfaces = [known::CLONEABLE.load(thread)?, known::SERIALIZABLE.load(thread)?];
    let shape = Shape {
        name: Symbol::intern([b"[", &component.descriptor()[..]].concat()),
        package: component.package,
        owner: component.owner,
        flags: component.flags & AccessFlags::PUBLIC | AccessFlags::FINAL | AccessFlags::ABSTRACT,
        superclass: Some(object),
        interfaces: &interfaces,
    };
    let kind = if component.is_primitive() { LayoutKind::PrimitiveArray } else { LayoutKind::ReferenceArray };
    let layout = memberless_layout(kind, component.basic_type.size().trailing_zeros() as u8);
    let class = component.owner.arena.allocate_with_tail(CLASS_ALIGNMENT, object.vtable(), |id| Class {
        component: Some(component),
        element_type: component.basic_type,
        ..shape.bare_class(id, layout)
    });
    mirror::create(thread, class, None)?;
    Ok(publish(class, component.array_class.set_once(class)))
}

pub(super) fn define_primitive(basic_type: BasicType) -> ClassId {
    let shape = Shape {
        name: Symbol::intern(basic_type.java_name()),
        package: Loader::boot().package(Symbol::intern("java/lang")),
        owner: Loader::boot(),
        flags: AccessFlags::PUBLIC | AccessFlags::FINAL | AccessFlags::ABSTRACT,
        superclass: None,
        interfaces: &[],
    };
    let layout = memberless_layout(LayoutKind::Instance, 0);
    let build = |id| Class { basic_type, ..shape.bare_class(id, layout) };
    let class = Loader::boot().arena.allocate_with_tail::<Class, u8>(CLASS_ALIGNMENT, &[], build);
    publish(class, class)
}
