//! What compiled code records about each call that it makes, found by the return address.
//!
//! A site says what the call is for, where the frame's references are, and how to rebuild the interpreted frames.
//! Records are runs of variable-length integers in one stream, and sites share the scopes that they have in common.

use rustc_hash::FxHashMap;

use super::code::{Compiled, CompiledId};
use super::ir::{Constant, Contents, Graph, Op, Reason, Slot, StateId, Value};
use super::x64::frame::NativeFrame;
use crate::classfile::BasicType;
use crate::heap::Ref;
use crate::interpreter::{BodyId, Pc, Register};
use crate::runtime::arena::{Arena, Id, Span};
use crate::runtime::{ClassId, Root};

/// What a site calls for. All but `Call` go through the `Slow` stub, which saves every register.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Action {
    /// A Java or native method.
    Call,
    Poll,
    /// Initialises the class in the first operand.
    Initialize,
    /// Puts in the first operand a new instance of the class in the second.
    New,
    /// Puts in the first operand a new array of the class in the second, with the lengths in the others.
    NewArray,
    /// Puts in the first operand what the state's instruction allocates, with the lengths in the others.
    NewSlowly,
    /// Enters the monitor of the first operand.
    Lock,
    /// Deoptimises, for the interpreter to handle the exception that the state's call has thrown. Does not return.
    Rethrow,
    /// Does not return.
    Deoptimize(Reason),
}

const ACTIONS: [Action; 12] = [
    Action::Call,
    Action::Poll,
    Action::Initialize,
    Action::New,
    Action::NewArray,
    Action::NewSlowly,
    Action::Lock,
    Action::Rethrow,
    Action::Deoptimize(Reason::Rare),
    Action::Deoptimize(Reason::Unreached),
    Action::Deoptimize(Reason::Speculation),
    Action::Deoptimize(Reason::Hoisted),
];

/// Where a value is at a site.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Location {
    /// A register, by its index in the `Slow` stub's save area.
    Register(u8),
    /// This many words below the frame pointer.
    Slot(u32),
    Bits(u64),
    Object(Root),
    /// The site's dissolved object at this position.
    Dissolved(u32),
}

impl From<Constant> for Location {
    fn from(constant: Constant) -> Self {
        match constant {
            Constant::Bits(bits) => Self::Bits(bits),
            Constant::Object(root) => Self::Object(root),
            Constant::Class(class) => Self::Bits(class.bits().into()),
            Constant::Method(method) => Self::Bits(method.bits().into()),
        }
    }
}

fn write(stream: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        stream.push(number as u8 | 0x80);
        number >>= 7;
    }
    stream.push(number as u8);
}

fn write_location(stream: &mut Vec<u8>, location: Location) {
    match location {
        Location::Register(index) => write(stream, u64::from(index) << 2),
        Location::Slot(words) => write(stream, u64::from(words) << 2 | 1),
        Location::Object(root) => write(stream, u64::from(root.bits()) << 2 | 2),
        Location::Bits(bits) => {
            write(stream, 3);
            write(stream, bits);
        }
        Location::Dissolved(position) => write(stream, u64::from(position + 1) << 2 | 3),
    }
}

#[derive(Clone, Copy)]
struct Reader(&'static [u8]);

impl Reader {
    #[inline]
    fn number(&mut self) -> u64 {
        let (mut number, mut shift) = (0, 0);
        while let Some((&byte, rest)) = self.0.split_first() {
            self.0 = rest;
            number |= u64::from(byte & 0x7f) << shift;
            shift += 7;
            if byte < 0x80 {
                break;
            }
        }
        number
    }

    fn location(&mut self) -> Location {
        let number = self.number();
        match number & 3 {
            0 => Location::Register((number >> 2) as u8),
            1 => Location::Slot((number >> 2) as u32),
            // SAFETY: `write_location` wrote a root's bits.
            2 => Location::Object(unsafe { Id::from_bits_unchecked((number >> 2) as u32) }),
            _ if number > 3 => Location::Dissolved((number >> 2) as u32 - 1),
            _ => Location::Bits(self.number()),
        }
    }

    fn locations(&mut self) -> impl Iterator<Item = Location> {
        (0..self.number()).map(|_| self.location())
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Entry {
    return_offset: u32,
    record: u32,
}

/// The sites of code that is being made.
#[derive(Default)]
pub struct SiteTable {
    entries: Vec<Entry>,
    stream: Vec<u8>,
    /// Where each distinct scope starts in the stream.
    scopes: FxHashMap<Vec<u8>, u32>,
    scratch: Vec<u8>,
}

/// One site, as the back end knows it.
pub struct SiteDraft<'a> {
    pub return_offset: u32,
    pub action: Action,
    pub state: StateId,
    /// Where each value of the state is; it is not asked about constants.
    pub locate: &'a dyn Fn(Value) -> Location,
    /// Every register or slot that holds a reference which the state or later code needs, once each.
    /// None are needed for an action that does not return, unless the state has dissolved objects to make.
    pub references: &'a [Location],
    pub operands: &'a [Location],
}

impl SiteTable {
    pub fn add(&mut self, graph: &Graph, site: &SiteDraft) {
        let objects = &graph[site.state].objects;
        let locate = &|value: Value| match graph[value].op {
            Op::Constant(constant) => constant.into(),
            Op::Dissolved(..) => Location::Dissolved(objects.iter().take_while(|it| it.object != value).count() as u32),
            _ => (site.locate)(value),
        };
        let scope = self.add_scope(graph, site.state, locate);
        self.entries.push(Entry { return_offset: site.return_offset, record: self.stream.len() as u32 });
        write(&mut self.stream, scope.into());
        self.stream.extend(ACTIONS.iter().position(|&action| action == site.action).map(|index| index as u8));
        for locations in [site.references, site.operands] {
            write(&mut self.stream, locations.len() as u64);
            locations.iter().for_each(|&location| write_location(&mut self.stream, location));
        }
        write(&mut self.stream, objects.len() as u64);
        for Contents { object, slots } in objects {
            let Op::Dissolved(class, length) = graph[*object].op else { unreachable!("only those have contents") };
            let slots: Vec<_> =
                slots.iter().filter(|(_, value)| graph.constant(*value) != Some(Constant::Bits(0))).collect();
            [class.bits(), length.into(), slots.len() as u32]
                .into_iter()
                .for_each(|number| write(&mut self.stream, number.into()));
            for &(slot, value) in slots {
                let (offset, descriptor) = match slot {
                    Slot::At(offset, basic_type) => (offset, basic_type.descriptor_char()),
                    Slot::Locks => (0, 0),
                };
                [offset, descriptor.into()].into_iter().for_each(|number| write(&mut self.stream, number.into()));
                write_location(&mut self.stream, locate(value));
            }
        }
    }

    fn add_scope(&mut self, graph: &Graph, state: StateId, locate: &dyn Fn(Value) -> Location) -> u32 {
        let state = &graph[state];
        let caller = state.caller.map_or(0, |caller| self.add_scope(graph, caller, locate) + 1);
        let record = &mut self.scratch;
        record.clear();
        record.extend(state.body.bits().to_le_bytes());
        [state.pc.0, caller, state.registers.len() as u32].into_iter().for_each(|number| write(record, number.into()));
        for &(register, value) in &state.registers {
            write(record, register.0.into());
            write_location(record, locate(value));
        }
        if let Some(&known) = self.scopes.get(record) {
            return known;
        }
        let start = self.stream.len() as u32;
        self.stream.extend_from_slice(record);
        self.scopes.insert(record.clone(), start);
        start
    }

    pub(super) fn store(mut self, arena: &Arena) -> Sites {
        self.entries.sort_unstable_by_key(|entry| entry.return_offset);
        Sites { entries: arena.copy(&self.entries), stream: arena.copy(&self.stream) }
    }
}

/// The sites of installed code.
#[repr(C)]
pub struct Sites {
    entries: Span<Entry>,
    stream: Span<u8>,
}

#[derive(Clone, Copy)]
pub struct Site {
    stream: &'static [u8],
    scope: u32,
    rest: Reader,
}

impl Site {
    /// The innermost of the methods that are active here.
    #[inline]
    pub fn scope(self) -> Scope {
        Scope::at(self.stream, self.scope)
    }

    pub fn action(mut self) -> Action {
        ACTIONS[self.rest.number() as usize]
    }

    pub fn operands(mut self) -> impl Iterator<Item = Location> {
        self.rest.number();
        self.rest.locations().for_each(drop);
        (0..self.rest.number()).map(move |_| self.rest.location())
    }

    pub fn dissolved(mut self) -> impl Iterator<Item = Dissolved> {
        self.rest.number();
        (0..2).for_each(|_| self.rest.locations().for_each(drop));
        (0..self.rest.number()).map(move |_| {
            let rest = &mut self.rest;
            // SAFETY: `add` wrote a class's bits.
            let (class, length) = (unsafe { Id::from_bits_unchecked(rest.number() as u32) }, rest.number() as i32);
            let slots = (0..rest.number()).map(|_| match [rest.number(), rest.number()] {
                [0, _] => (Slot::Locks, rest.location()),
                [offset, kind] => (Slot::At(offset as u32, BasicType::of_descriptor(&[kind as u8])), rest.location()),
            });
            Dissolved { class, length, slots: slots.collect() }
        })
    }
}

/// An object that the code has done without, and where what it would hold is.
pub struct Dissolved {
    pub class: ClassId,
    pub length: i32,
    pub slots: Vec<(Slot, Location)>,
}

/// One method's part of a compiled frame.
#[derive(Clone, Copy)]
pub struct Scope {
    pub body: BodyId,
    pub pc: Pc,
    stream: &'static [u8],
    caller: u32,
    registers: Reader,
}

impl Scope {
    #[inline]
    fn at(stream: &'static [u8], start: u32) -> Self {
        let (body, rest) = stream[start as usize..].split_first_chunk().expect("a scope starts with its body");
        let mut reader = Reader(rest);
        // SAFETY: `add_scope` wrote a body's bits.
        let body = unsafe { Id::from_bits_unchecked(u32::from_le_bytes(*body)) };
        Self { body, pc: Pc(reader.number() as u32), stream, caller: reader.number() as u32, registers: reader }
    }

    #[inline]
    pub fn caller(self) -> Option<Self> {
        self.caller.checked_sub(1).map(|start| Self::at(self.stream, start))
    }

    pub fn registers(mut self) -> impl Iterator<Item = (Register, Location)> {
        (0..self.registers.number()).map(move |_| (Register(self.registers.number() as u16), self.registers.location()))
    }
}

/// A frame of compiled code that is waiting for a call to return.
#[derive(Clone, Copy)]
pub struct CompiledFrame {
    pub code: CompiledId,
    pub callee: NativeFrame,
    return_offset: u32,
}

impl CompiledFrame {
    #[inline]
    pub fn caller_of(callee: NativeFrame) -> Self {
        let address = callee.original_return_address();
        let code = Compiled::containing(address);
        Self { code, callee, return_offset: address as u32 - code.start }
    }

    #[inline]
    pub fn site(self) -> Site {
        let Sites { entries, stream } = &self.code.get().sites;
        let index = entries.binary_search_by_key(&self.return_offset, |entry| entry.return_offset);
        let mut rest = Reader(&stream.get()[entries[index.expect("every call has a site")].record as usize..]);
        Site { stream: stream.get(), scope: rest.number() as u32, rest }
    }

    fn place(self, location: Location) -> *mut u64 {
        match location {
            Location::Register(index) => self.callee.saved_register(index),
            Location::Slot(words) => self.callee.caller().slot(words),
            _ => unreachable!("{location:?} has no place"),
        }
    }

    /// A dissolved object reads as null.
    pub fn get(self, location: Location) -> u64 {
        match location {
            Location::Bits(bits) => bits,
            Location::Object(root) => root.raw().bits().into(),
            Location::Dissolved(_) => 0,
            // SAFETY: a site names only slots of its frame, and registers only if they have been saved.
            _ => unsafe { self.place(location).read() },
        }
    }

    pub fn set(self, location: Location, bits: u64) {
        // SAFETY: as in `get`.
        unsafe { self.place(location).write(bits) }
    }

    pub fn visit_references(self, visit: &mut dyn FnMut(&mut Ref)) {
        let mut rest = self.site().rest;
        rest.number();
        // SAFETY: as in `get`; a reference is the low half of its word.
        rest.locations().for_each(|location| visit(unsafe { &mut *self.place(location).cast() }));
    }
}
