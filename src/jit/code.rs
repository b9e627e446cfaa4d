//! Installed code: the range that holds it, what it mentions and assumes, and the way from an address back to it.
//!
//! Code is never written again while it is installed, and never holds an address that no relocation accounts for.

use std::io;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering};

use parking_lot::Mutex;

use super::Gear;
use super::sites::{SiteTable, Sites};
use super::x64::stubs::{Stub, Stubs};
use crate::heap::cards;
use crate::interpreter::{BodyId, Pc};
use crate::native::intrinsics::IntrinsicId;
use crate::os::memory::{self, CodeMapping, FilePart, Mapping};
use crate::runtime::arena::{Id, Link, Span};
use crate::runtime::free_list::FreeList;
use crate::runtime::{ClassId, LoaderId, MethodId, Root, table, vm};

const PREFERRED_START: usize = 0x5000_0000;
const LARGEST_SPACE: u64 = 256 << 20;
/// Where each piece of code starts; no two share such a block.
pub const CODE_ALIGNMENT: usize = 64;

struct CodeSpace {
    mapping: CodeMapping,
    used: AtomicUsize,
    holes: Mutex<FreeList>,
    /// The code that each aligned block belongs to.
    owners: Mapping,
    stubs: Stubs,
}

static SPACE: OnceLock<CodeSpace> = OnceLock::new();

#[inline]
fn space() -> &'static CodeSpace {
    SPACE.get().expect("the code space is reserved first")
}

pub fn reserve_code_space() -> io::Result<()> {
    let size = memory::address_space_limit().map_or(LARGEST_SPACE, |limit| LARGEST_SPACE.min(limit / 32));
    let size = (size as usize).next_multiple_of(1 << 20);
    let mapping = CodeMapping::low(PREFERRED_START, size, 1 << 31)?;
    let owners = Mapping::anywhere(size / CODE_ALIGNMENT * size_of::<Link<Compiled>>())?;
    let (stubs, stub_bytes) = Stubs::install(&mapping);
    SPACE.get_or_init(|| CodeSpace {
        mapping,
        used: stub_bytes.next_multiple_of(CODE_ALIGNMENT).into(),
        holes: Mutex::default(),
        owners,
        stubs,
    });
    Ok(())
}

#[inline]
pub fn stubs() -> &'static Stubs {
    &space().stubs
}

pub fn space_start() -> usize {
    space().mapping.start()
}

/// All code so far, and the table of its owners.
pub fn save_space() -> [Vec<u8>; 2] {
    let used = space().used.load(Ordering::Relaxed);
    [space().mapping.first_bytes(used), space().owners.first_bytes(used / CODE_ALIGNMENT * size_of::<Link<Compiled>>())]
}

/// Takes in the code that [`save_space`] gave in a space with the same start. Nothing has been installed yet.
pub fn adopt_code(code: FilePart) -> io::Result<()> {
    space().mapping.overlay(code)?;
    space().used.store(code.len.next_multiple_of(memory::page_size()), Ordering::Relaxed);
    Ok(())
}

pub fn adopt_index(owners: FilePart) -> io::Result<()> {
    space().owners.overlay(owners)
}

impl CodeSpace {
    #[inline]
    fn owner(&self, address: usize) -> &Link<Compiled> {
        assert!((self.mapping.start()..self.mapping.end()).contains(&address), "{address:#x} is not compiled code");
        let block = (address - self.mapping.start()) / CODE_ALIGNMENT;
        // SAFETY: `owners` has a zero-initialised link for each block.
        unsafe { &*(self.owners.start() as *const Link<Compiled>).add(block) }
    }
}

/// What four bytes of code stand for.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(C, u8)]
pub enum Target {
    Class(ClassId),
    Method(MethodId),
    /// The address of the cell.
    Object(Root),
    /// The [`table::hash`] by which the class or method is looked up in a class's answers.
    ClassHash(ClassId),
    MethodHash(MethodId),
    /// The address of the body, and of its first instruction.
    Body(BodyId),
    Instructions(BodyId),
    CardTable,
    /// The distance to the stub from the end of the four bytes.
    Stub(Stub),
    /// The address of a cell that holds the leaf's address.
    Leaf(IntrinsicId),
}

/// The value of `target` is added to the four bytes at `offset`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Relocation {
    pub offset: u32,
    pub target: Target,
}

impl Relocation {
    fn value(self, code_start: usize) -> u32 {
        match self.target {
            Target::Class(class) => class.bits(),
            Target::Method(method) => method.bits(),
            Target::Object(root) => root.bits(),
            Target::ClassHash(class) => table::hash(class.bits()),
            Target::MethodHash(method) => table::hash(method.bits()),
            Target::Body(body) => body.bits(),
            Target::Instructions(body) => body.address(),
            Target::CardTable => cards::table_base() as u32,
            Target::Stub(stub) => stubs().address(stub).wrapping_sub(code_start + self.offset as usize + 4) as u32,
            Target::Leaf(intrinsic) => vm().core.leaf_cells.address(intrinsic),
        }
    }
}

/// Something that compiled code takes to be so.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[repr(C, u8)]
pub enum Dependency {
    /// No loaded class overrides the method. Loading one that does invalidates the code.
    NotOverridden(MethodId),
    Initialized(ClassId),
    /// The class has the field offsets, instance size, vtable slots and supertypes that it has now.
    Layout(ClassId),
    /// The method, which is inlined, has the body that it has now.
    Inlined(MethodId),
    /// The code holds a value that was computed in this run, so it can serve no other.
    ThisRun,
}

/// What the back end makes of a graph.
#[derive(Default)]
pub struct MachineCode {
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation>,
    pub sites: SiteTable,
}

pub type CompiledId = Id<Compiled>;

#[repr(C)]
pub struct Compiled {
    pub body: BodyId,
    /// The loop at which this code takes over a running frame, if it is not called as the method is.
    pub entry_pc: Option<Pc>,
    pub gear: Gear,
    pub start: u32,
    pub size: u32,
    pub sites: Sites,
    pub relocations: Span<Relocation>,
    pub dependencies: Span<Dependency>,
    /// Those that it must not outlive; see `unloading`.
    pub owners: Span<LoaderId>,
    /// How often it has deoptimised in a way that new code would avoid.
    pub traps: AtomicU32,
    /// Set once a dependency has failed: no frame may go on in this code.
    pub is_invalid: AtomicBool,
    /// The body's previous code for a loop.
    pub next_for_loops: Link<Compiled>,
}

/// The spare byte keeps the return address of a final call inside the code.
fn room_for(size: usize) -> usize {
    (size + 1).next_multiple_of(CODE_ALIGNMENT)
}

impl Compiled {
    /// Relocates code into the code space, unless that is full. Nothing calls it yet.
    pub fn install(
        body: BodyId,
        entry_pc: Option<Pc>,
        gear: Gear,
        mut code: MachineCode,
        dependencies: &[Dependency],
    ) -> Option<CompiledId> {
        let (space, arena) = (space(), &body.method.class.owner.get().arena);
        let room = room_for(code.bytes.len());
        let reused = space.holes.lock().take(room);
        let start = reused.unwrap_or_else(|| space.mapping.start() + space.used.fetch_add(room, Ordering::Relaxed));
        if start + room > space.mapping.end() {
            return None;
        }
        for relocation in &code.relocations {
            let field = code.bytes[relocation.offset as usize..].first_chunk_mut()?;
            *field = u32::from_le_bytes(*field).wrapping_add(relocation.value(start)).to_le_bytes();
        }
        space.mapping.write(start, &code.bytes);
        let compiled = arena.allocate(Self {
            body,
            entry_pc,
            gear,
            start: start as u32,
            size: code.bytes.len() as u32,
            sites: code.sites.store(arena),
            relocations: body.method.class.owner.cold.copy(&code.relocations),
            dependencies: body.method.class.owner.cold.copy(dependencies),
            owners: arena.copy(&super::unloading::owners_of(body, &code.relocations, dependencies)),
            traps: AtomicU32::new(0),
            is_invalid: AtomicBool::new(false),
            next_for_loops: Link::new(),
        });
        (start..start + room).step_by(CODE_ALIGNMENT).for_each(|block| space.owner(block).set(Some(compiled)));
        Some(compiled)
    }

    /// Gives back the room of code that nothing can reach.
    pub(super) fn uninstall(&self) {
        let room = self.start as usize..self.start as usize + room_for(self.size as usize);
        room.clone().step_by(CODE_ALIGNMENT).for_each(|block| space().owner(block).set(None));
        space().holes.lock().give(room);
    }

    /// All installed code, in the order of its addresses.
    pub fn all() -> impl Iterator<Item = CompiledId> {
        let (space, start) = (space(), space().mapping.start());
        let blocks =
            (start..space.mapping.end().min(start + space.used.load(Ordering::Relaxed))).step_by(CODE_ALIGNMENT);
        blocks.filter_map(|block| space.owner(block).get().filter(|code| code.start as usize == block))
    }

    #[inline]
    pub fn containing(address: usize) -> CompiledId {
        space().owner(address).get().expect("a return address lies in installed code")
    }
}
