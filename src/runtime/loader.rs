//! Class loaders, and finding a class by name through one.

use std::sync::atomic::AtomicU8;

use parking_lot::Mutex;

use super::arena::{Arena, Id, Link};
use super::constraints::{self, Constraint};
use super::roots::{RootPool, Strength};
use super::symbol::Text;
use super::table::Map;
use super::unload::{self, Life};
use super::{Class, ClassId, JResult, Module, Obj, Package, PackageId, Root, Symbol, Thread, array_class, vm};
use crate::classfile::{BasicType, descriptor};
use crate::jdk::known::{self, errors};
use crate::jdk::loaders;

/// Held while the list of loaders grows.
static CREATION: Mutex<()> = Mutex::new(());

pub type LoaderId = Id<Loader>;

/// A class loader and everything that it owns in the method area.
#[repr(C)]
pub struct Loader {
    pub arena: Arena,
    /// Class files and other data that execution seldom touches.
    pub cold: Arena,
    pub roots: RootPool,
    /// The `ClassLoader`, or a stand-in's mirror; the bootstrap loader has none.
    pub(super) object: Option<Root>,
    /// The classes that this loader has defined or been asked for.
    pub(super) dictionary: Map<Text, Class>,
    pub(super) constraints: Map<Text, Constraint>,
    pub packages: Map<Text, Package>,
    pub unnamed_module: Link<Module>,
    pub(super) newest_class: Link<Class>,
    pub(super) life: AtomicU8,
    older_loader: Link<Loader>,
}

impl Loader {
    pub(super) fn create(object: Option<Obj>, life: Life) -> LoaderId {
        let (arena, roots) = (Arena::default(), RootPool::new(Strength::Strong));
        let loader = Self {
            object: (object.is_some() || life == Life::Unfinished).then(|| roots.add(&arena, object)),
            dictionary: Map::new(&arena),
            constraints: Map::new(&arena),
            packages: Map::new(&arena),
            arena,
            cold: Arena::default(),
            roots,
            unnamed_module: Link::new(),
            newest_class: Link::new(),
            life: life.cell(),
            older_loader: Link::new(),
        };
        Arena::allocate_owner(loader, |loader| &loader.arena)
    }

    pub fn boot() -> LoaderId {
        vm().core.boot_loader
    }

    /// The loader behind a `ClassLoader`, where null stands for the bootstrap loader.
    pub fn of(object: Option<Obj>) -> LoaderId {
        let Some(object) = object else { return Self::boot() };
        known::LOADER_DATA.get(object).unwrap_or_else(|| {
            let _creation = CREATION.lock();
            known::LOADER_DATA.get(object).unwrap_or_else(|| {
                let loader = Self::enlist(
                    Some(object),
                    if loaders::is_built_in(object) || !unload::is_allowed() { Life::Permanent } else { Life::Marked },
                );
                known::LOADER_DATA.set(object, Some(loader));
                loader
            })
        })
    }

    /// An owner for one hidden class.
    pub(super) fn stand_in() -> LoaderId {
        let _creation = CREATION.lock();
        Self::enlist(None, Life::Unfinished)
    }

    fn enlist(object: Option<Obj>, life: Life) -> LoaderId {
        let loader = Self::create(object, life);
        loader.older_loader.set(Self::all().next());
        vm().core.newest_loader.set(Some(loader));
        loader
    }

    /// Takes loaders off the list, while the world is stopped.
    pub(super) fn remove_all(is_dead: impl Fn(LoaderId) -> bool) -> Vec<LoaderId> {
        let (mut removed, mut link) = (Vec::new(), &vm().core.get().newest_loader);
        while let Some(loader) = link.get() {
            if is_dead(loader) {
                link.set(loader.older_loader.get());
                removed.push(loader);
            } else {
                link = &loader.get().older_loader;
            }
        }
        removed
    }

    /// All loaders and stand-ins, until the next safepoint.
    pub fn all() -> impl Iterator<Item = LoaderId> {
        std::iter::successors(vm().core.newest_loader.get().or(Some(Self::boot())), |loader| loader.older_loader.get())
    }

    pub fn is_boot(&self) -> bool {
        self.object.is_none()
    }

    pub fn object(&self) -> Option<Obj> {
        self.object?.object()
    }

    /// The classes that this loader owns, newest first.
    pub fn classes(&self) -> impl Iterator<Item = ClassId> + use<> {
        std::iter::successors(self.newest_class.get(), |class| class.next_in_loader.get())
    }

    /// The classes that this loader has defined or been asked for by name.
    pub fn known_classes(&self) -> impl Iterator<Item = ClassId> + use<> {
        self.dictionary.values()
    }

    /// Keeps an object for as long as the loader lives.
    pub fn keep(&self, object: Option<Obj>) -> Root {
        self.roots.add(&self.arena, object)
    }

    /// The class or interface of that name, if this loader already knows it.
    pub fn find_loaded(&self, name: Symbol) -> Option<ClassId> {
        self.dictionary.get(name)
    }
}

impl LoaderId {
    /// This loader's package of that internal name.
    pub fn package(self, name: Symbol) -> PackageId {
        self.packages.get_or_add(&self.arena, name, || self.arena.allocate(Package::new(name, self)))
    }

    /// Loads a class or array class. The bootstrap loader answers `None` where other loaders throw.
    pub fn find(self, thread: &mut Thread, name: Symbol) -> JResult<Option<ClassId>> {
        if let Some(class) = self.find_loaded(name) {
            return Ok(Some(class));
        }
        if name.bytes().starts_with(b"[") {
            return self.find_array(thread, name.bytes());
        }
        let found = thread.scope(|thread| loaders::load(thread, self, name))?.filter(|class| class.name == name);
        found.map(|class| constraints::record(self, class).map_err(|violation| violation.throw(thread))).transpose()
    }

    fn find_array(self, thread: &mut Thread, name: &[u8]) -> JResult<Option<ClassId>> {
        if !descriptor::is_field_descriptor(name) {
            return Ok(None);
        }
        let dimensions = name.iter().take_while(|&&byte| byte == b'[').count();
        let element = match &name[dimensions..] {
            [b'L', element @ .., b';'] => self.find(thread, Symbol::intern(element))?,
            primitive => Some(vm().primitive_class(BasicType::of_descriptor(primitive))),
        };
        element.map(|element| (0..dimensions).try_fold(element, |class, _| array_class(thread, class))).transpose()
    }

    /// Loads a class as resolution does: a missing one is a `NoClassDefFoundError`.
    pub fn load(self, thread: &mut Thread, name: Symbol) -> JResult<ClassId> {
        match self.find(thread, name) {
            Ok(Some(class)) => Ok(class),
            Ok(None) => Err(thread.throw(&errors::NO_CLASS_DEF_FOUND, name)),
            Err(thrown) => {
                let cause = thread.catch(thrown, &errors::CLASS_NOT_FOUND)?;
                Err(thread.throw_caused(&errors::NO_CLASS_DEF_FOUND, name, cause))
            }
        }
    }

    /// Loads the type that a field descriptor, or `V`, names.
    pub fn load_type(self, thread: &mut Thread, field_descriptor: &[u8]) -> JResult<ClassId> {
        match field_descriptor {
            [b'L', name @ .., b';'] => self.load(thread, Symbol::intern(name)),
            [b'[', ..] => self.load(thread, Symbol::intern(field_descriptor)),
            primitive => Ok(vm().primitive_class(BasicType::of_descriptor(primitive))),
        }
    }
}
