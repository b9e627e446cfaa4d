//! The one VM of this process.

use std::fmt::Arguments;
use std::io::{self, Write};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI64, AtomicU64};
use std::time::Instant;

use thiserror::Error;

use super::arena::{self, Arena, Id, Link};
use super::exception::Spares;
use super::roots::{RootLists, RootPool, Strength};
use super::safepoint::World;
use super::snapshot::{self, Snapshot, Unfit};
use super::strings::InternTable;
use super::symbol::SymbolTable;
use super::table::Table;
use super::unload::Life;
use super::{Class, ClassId, JResult, Loader, LoaderId, Root, Thread, collections, define, mirror};
use crate::classfile::BasicType;
use crate::classpath::Classpath;
use crate::heap::{Heap, HeapConfig, HeapError};
use crate::jdk::installation::Jdk;
use crate::jdk::{known, loaders};
use crate::jit::{self, LeafCells};
use crate::options::Options;
use crate::os::memory::FilePart;

static VM: OnceLock<Vm> = OnceLock::new();

/// What belongs to this process. All that could be saved with the method area hangs from `core`.
pub struct Vm {
    pub started: Instant,
    pub options: Options,
    pub jdk: Jdk,
    pub classpath: Classpath,
    pub heap: Heap,
    pub core: Id<Core>,
    pub origin: Origin,
    pub roots: RootLists,
    pub world: World,
    pub(super) strings: InternTable,
}

/// What a VM's memory held at its start.
pub enum Origin {
    Empty,
    Restored,
    Refused(Unfit),
}

/// The root of the method area.
#[repr(C)]
pub struct Core {
    pub(super) arena: Arena,
    pub(super) symbols: SymbolTable,
    pub(super) boot_loader: LoaderId,
    pub(super) newest_loader: Link<Loader>,
    pub(super) global_roots: [RootPool; 2],
    pub(super) polymorphic_methods: Table,
    primitive_classes: [Link<Class>; BasicType::Void as usize + 1],
    pub(super) spares: Spares,
    /// The references that collections have cleared and the library has yet to take.
    pub(super) pending_references: Root,
    /// The library counts thread ids here, by this address.
    pub next_thread_id: AtomicI64,
    pub unloaded_classes: AtomicU64,
    /// The strings that were interned when the VM was saved: from their hashes to weak roots.
    pub(super) saved_strings: Table,
    pub leaf_cells: LeafCells,
}

impl Core {
    fn create() -> Id<Self> {
        let (arena, global_roots) = (Arena::default(), [Strength::Strong, Strength::Weak].map(RootPool::new));
        let root = || global_roots[Strength::Strong as usize].add(&arena, None);
        let core = Core {
            symbols: SymbolTable::new(),
            boot_loader: Loader::create(None, Life::Permanent),
            newest_loader: Link::new(),
            polymorphic_methods: Table::new(&arena, 1),
            primitive_classes: Default::default(),
            spares: Spares { out_of_memory: root(), stack_overflow: root() },
            pending_references: root(),
            next_thread_id: AtomicI64::new(0),
            unloaded_classes: AtomicU64::new(0),
            saved_strings: Table::new(&arena, 1),
            leaf_cells: LeafCells::default(),
            global_roots,
            arena,
        };
        Arena::allocate_owner(core, |core| &core.arena)
    }
}

#[derive(Debug, Error)]
pub enum StartError {
    #[error(transparent)]
    Heap(#[from] HeapError),
    #[error("Could not reserve address space for {0}: {1}")]
    Reserve(&'static str, io::Error),
}

#[inline]
pub fn vm() -> &'static Vm {
    VM.get().expect("the VM has been created")
}

impl Vm {
    /// Reserves the VM's memory, and fills it from the snapshot if that fits. No class is loaded otherwise.
    pub fn create(
        options: Options,
        jdk: Jdk,
        classpath: Classpath,
        snapshot: Option<Snapshot<FilePart>>,
    ) -> Result<&'static Self, StartError> {
        arena::reserve().map_err(|error| StartError::Reserve("classes", error))?;
        jit::reserve_code_space().map_err(|error| StartError::Reserve("compiled code", error))?;
        collections::IS_VERBOSE.store(options.verbose_gc, Relaxed);
        loaders::IS_VERBOSE.store(options.verbose_class, Relaxed);
        let verify = options.stress.verify_heap;
        let heap = Heap::new(HeapConfig { max: options.flags.max_heap, initial: options.flags.initial_heap, verify })?;
        let restored = snapshot.map(|snapshot| snapshot::restore(&snapshot, &heap)).transpose();
        let (core, origin) = match restored.map_err(|error| StartError::Reserve("the boot image", error))? {
            Some(Ok(core)) => (core, Origin::Restored),
            Some(Err(unfit)) => (Core::create(), Origin::Refused(unfit)),
            None => (Core::create(), Origin::Empty),
        };
        let (roots, world, strings) = Default::default();
        Ok(VM.get_or_init(|| Self {
            started: Instant::now(),
            options,
            jdk,
            classpath,
            heap,
            core,
            origin,
            roots,
            world,
            strings,
        }))
    }

    pub fn is_restored(&self) -> bool {
        matches!(self.origin, Origin::Restored)
    }

    /// Loads the classes without which no object can be made, and gives them their mirrors.
    pub fn load_first_classes(&self, thread: &mut Thread) -> JResult<()> {
        if !self.is_restored() {
            known::CLASS.load(thread)?;
            for class in Loader::boot().classes() {
                mirror::create(thread, class, None)?;
            }
            for basic_type in BasicType::PRIMITIVES {
                let class = define::define_primitive(basic_type);
                mirror::create(thread, class, None)?;
                self.core.primitive_classes[basic_type as usize].set(Some(class));
            }
        }
        known::STRING.load(thread)?;
        known::REFERENCE.load(thread)?;
        self.heap.set_reference_offsets(known::reference_offsets());
        Ok(())
    }

    pub fn primitive_class(&self, basic_type: BasicType) -> ClassId {
        self.core.primitive_classes[basic_type as usize].get().expect("a primitive type")
    }
}

/// Ends the process after a fault that no Java exception can stand for.
pub fn fatal(message: Arguments) -> ! {
    let _ = writeln!(io::stderr(), "rjvm: fatal error: {message}");
    std::process::exit(1)
}
