//! Builds the graph of a method and of what it inlines, in one pass.
//!
//! The builder runs the register code on symbolic values. As it goes it folds constants (`fold`), reuses values and
//! loads, and drops the checks that it knows to pass (`facts`, `types`). Code that has never run is not compiled, and
//! an instruction that would throw is not completed: both deoptimise. It reads the heap, so its thread is running.

mod calls;
mod constants;
mod facts;
mod fold;
mod inlining;
mod instructions;
mod intrinsics;
mod memory;
mod outline;
mod paths;
mod types;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Gear;
use super::code::Dependency;
use super::ir::{
    Block, BlockId, Dominators, Exit, Graph, Inputs, Kind, Op, Place, Reason, State, StateId, Test, Value,
};
use crate::classfile::BasicType;
use crate::interpreter::instruction::Instruction;
use crate::interpreter::{BodyId, Pc, Register, flow};
use crate::runtime::{ClassId, LoaderId, Root, Thread};
use facts::{Facts, Memory, Version};
use outline::Outline;
use paths::{Edge, Path};
use types::Type;

/// The current path has ended: it has returned, jumped, thrown or deoptimised.
struct Ended;

type Flow<T = ()> = Result<T, Ended>;

/// A method whose code is being added: the one being compiled, or an inlined one.
struct Activation {
    body: BodyId,
    outline: Rc<Outline>,
    /// The instruction being added, which for a caller is its call.
    instruction: Instruction,
    registers: Vec<Option<Value>>,
    caller: Option<StateId>,
    /// The block in which it began.
    entry: BlockId,
    /// Those of the current stretch.
    odds: f32,
    /// By stretch: the paths that wait to enter it.
    arrivals: Vec<Vec<Edge>>,
    /// By stretch: a loop header's block, and the registers that are its parameters.
    loops: FxHashMap<usize, (BlockId, Vec<Register>)>,
    returns: Vec<Edge>,
}

pub struct Request {
    pub body: BodyId,
    /// The loop at which to take over a running frame, if the code is not for calls.
    pub entry_pc: Option<Pc>,
    pub gear: Gear,
    /// Whether a wrong guess at a receiver's class or at a branch may deoptimise.
    pub may_speculate: bool,
    /// Under stress: which guard is to fail whatever its test says.
    pub failing_guard: Option<u32>,
}

pub struct Built {
    pub graph: Graph,
    pub dependencies: FxHashSet<Dependency>,
    /// The global roots that were made for constants.
    pub roots: Vec<Root>,
}

struct Builder<'t> {
    thread: &'t mut Thread,
    gear: Gear,
    is_for_calls: bool,
    may_speculate: bool,
    /// How often the current instruction runs for each entry into the code.
    frequency: f32,
    guards_until_failure: Option<u32>,
    built: Built,
    activations: Vec<Activation>,
    path: Path,
    /// The state before the current instruction, once something has needed it.
    state: Option<StateId>,
    outlines: FxHashMap<BodyId, Rc<Outline>>,
    /// The constant objects, each with the owner that keeps it.
    objects: Vec<(Value, LoaderId)>,
    /// The constant arrays whose elements do not change once they are set.
    stable_arrays: FxHashSet<Value>,
    dominators: Dominators,
    values: Facts<(Op, Kind, Inputs, Version), Value>,
    answers: Facts<(Test, [Value; 2]), bool>,
    types: Facts<Value, Type>,
    initialized: Facts<ClassId, ()>,
    newest_version: Version,
    /// Set on meeting code that a verifier would have refused.
    is_malformed: bool,
}

/// The graph, with its blocks in the order in which they were begun. `None` if the code cannot be compiled.
pub fn build(thread: &mut Thread, request: &Request) -> Option<Built> {
    let mut builder = Builder {
        thread,
        gear: request.gear,
        is_for_calls: request.entry_pc.is_none(),
        may_speculate: request.may_speculate,
        frequency: 1.0,
        guards_until_failure: request.failing_guard,
        built: Built { graph: Graph::default(), dependencies: FxHashSet::default(), roots: Vec::new() },
        activations: Vec::new(),
        path: Path { block: BlockId(0), memory: Memory::all(1), unpublished: None },
        state: None,
        outlines: FxHashMap::default(),
        objects: Vec::new(),
        stable_arrays: FxHashSet::default(),
        dominators: Dominators::default(),
        values: Facts::default(),
        answers: Facts::default(),
        types: Facts::default(),
        initialized: Facts::default(),
        newest_version: 1,
        is_malformed: false,
    };
    let graph = &mut builder.built.graph;
    (graph.blocks, graph.order) = (vec![Block { frequency: 1.0, ..Block::default() }], vec![BlockId(0)]);
    graph.profiles = request.gear == Gear::Quick;
    let (body, pc) = (request.body, request.entry_pc.unwrap_or(Pc::ENTRY));
    let outline = Rc::new(Outline::new(body, pc, request.may_speculate));
    let registers = match request.entry_pc {
        Some(pc) => builder.take_over_frame(body, &outline, pc),
        None => builder.receive_arguments(body),
    };
    builder.activate(body, outline, pc, registers, None);
    if request.entry_pc.is_none() {
        builder.stop(Op::Poll, Kind::Void, &[]);
    }
    builder.run_activation(pc);
    (!builder.is_malformed).then_some(builder.built)
}

impl Builder<'_> {
    fn graph(&self) -> &Graph {
        &self.built.graph
    }

    fn current(&self) -> &Activation {
        self.activations.last().expect("a method is active")
    }

    fn current_mut(&mut self) -> &mut Activation {
        self.activations.last_mut().expect("a method is active")
    }

    fn assume(&mut self, dependency: Dependency) {
        self.built.dependencies.insert(dependency);
    }

    fn receive_arguments(&mut self, body: BodyId) -> Vec<Option<Value>> {
        let method = body.method;
        let receiver = (!method.is_static()).then_some(Type { class: Some(method.class), ..Type::NON_NULL });
        let declared = method.parameters().map(|descriptor| Type::declared(method.class, descriptor));
        let arguments = body.argument_types.iter().zip(receiver.into_iter().chain(declared));
        let receive = |(&basic_type, known): (&BasicType, Type)| {
            let argument = self.new_parameter(self.path.block, basic_type.into());
            self.learn_type(argument, known);
            Some(argument)
        };
        arguments.map(receive).collect()
    }

    /// Reads the live registers of the interpreted frame whose address is the one argument.
    fn take_over_frame(&mut self, body: BodyId, outline: &Outline, pc: Pc) -> Vec<Option<Value>> {
        let frame = self.new_parameter(self.path.block, Kind::Long);
        let mut registers = vec![None; body.register_count as usize];
        for basic_type in [BasicType::Int, BasicType::Long, BasicType::Float, BasicType::Double, BasicType::Reference] {
            let holding = flow::holding(&body, basic_type.into());
            for register in outline.live.at(pc).filter(|&register| holding.contains(pc, register)) {
                registers[register.index()] =
                    Some(self.load_afresh(Place::Address(i32::from(register.0) * 8), basic_type, &[frame]));
            }
        }
        registers
    }

    fn activate(
        &mut self,
        body: BodyId,
        outline: Rc<Outline>,
        pc: Pc,
        mut registers: Vec<Option<Value>>,
        caller: Option<StateId>,
    ) {
        registers.resize(body.register_count as usize, None);
        self.state = None;
        self.activations.push(Activation {
            body,
            instruction: outline.stretches[outline.index_at(pc)].instructions[0],
            registers,
            caller,
            entry: self.path.block,
            odds: 0.0,
            arrivals: outline.stretches.iter().map(|_| Vec::new()).collect(),
            loops: FxHashMap::default(),
            returns: Vec::new(),
            outline,
        });
    }

    /// Adds all the code of the newest activation, and ends it. Gives the paths on which it returns.
    fn run_activation(&mut self, entry: Pc) -> Vec<Edge> {
        let (level, outline) = (self.activations.len() - 1, self.current().outline.clone());
        let calls = self.frequency;
        self.go_to(level, entry, None);
        for &index in &outline.order {
            let stretch = &outline.stretches[index];
            (self.frequency, self.current_mut().odds) = (calls * stretch.frequency, stretch.odds);
            self.begin(stretch.instructions[0]);
            let added = self.enter(index, stretch).and_then(|()| {
                stretch.instructions.iter().try_for_each(|&instruction| {
                    self.begin(instruction);
                    self.add_instruction(instruction)
                })
            });
            if added.is_ok() {
                self.go_to(level, self.current().instruction.next(), None);
            }
            self.thread.poll();
        }
        // Folding may cut the way into an irreducible loop's header and leave the way back to it.
        for index in 0..outline.stretches.len() {
            let late = std::mem::take(&mut self.current_mut().arrivals[index]);
            self.begin(outline.stretches[index].instructions[0]);
            if !late.is_empty() && self.enter_with(late, &outline.stretches[index]).is_ok() {
                let _: Flow = self.deoptimize(Reason::Rare);
            }
        }
        (self.state, self.frequency) = (None, calls);
        self.activations.pop().map_or(Vec::new(), |activation| activation.returns)
    }

    fn begin(&mut self, instruction: Instruction) {
        self.current_mut().instruction = instruction;
        self.state = None;
    }

    fn get(&mut self, register: Register, kind: Kind) -> Value {
        match self.current().registers[register.index()] {
            Some(value) if self.graph()[value].kind == kind => value,
            _ => self.malformed(kind),
        }
    }

    fn get_any(&mut self, register: Register) -> Value {
        self.current().registers[register.index()].unwrap_or_else(|| self.malformed(Kind::Int))
    }

    fn malformed(&mut self, kind: Kind) -> Value {
        self.is_malformed = true;
        self.number(kind, 0)
    }

    fn kind(&self, value: Value) -> Kind {
        self.graph()[value].kind
    }

    fn new_parameter(&mut self, block: BlockId, kind: Kind) -> Value {
        self.built.graph.new_parameter(block, kind)
    }

    fn append(&mut self, op: Op, kind: Kind, inputs: &[Value], state: Option<StateId>) -> Value {
        self.built.graph.append(self.path.block, op, kind, inputs, state)
    }

    /// A node whose value depends only on its inputs and on a version of memory, so that an earlier one can serve.
    fn reuse_or_append(&mut self, op: Op, kind: Kind, inputs: &[Value], version: Version) -> Value {
        let key = (op, kind, inputs.into(), version);
        let earlier = self.values.all(&self.dominators, self.path.block, &key).next();
        earlier.unwrap_or_else(|| {
            let value = self.append(op, kind, inputs, None);
            self.values.add(self.path.block, key, value);
            value
        })
    }

    fn pure(&mut self, op: Op, kind: Kind, inputs: &[Value]) -> Value {
        self.reuse_or_append(op, kind, inputs, facts::IMMUTABLE)
    }

    /// A node at which the thread may stop for a collection.
    fn stop(&mut self, op: Op, kind: Kind, inputs: &[Value]) -> Value {
        let state = self.state();
        self.path.unpublished = None;
        self.append(op, kind, inputs, Some(state))
    }

    /// The state before the current instruction.
    fn state(&mut self) -> StateId {
        let state = self.state.unwrap_or_else(|| self.new_state(|_, _| true));
        *self.state.insert(state)
    }

    /// The state during the current instruction, a call, whose arguments need not be kept.
    fn state_in_call(&mut self) -> StateId {
        self.new_state(|Activation { body, outline, instruction, .. }, register| {
            register != instruction.a() && outline.live.contains(instruction.next(), register)
                || body.handlers_at(instruction.pc).any(|handler| outline.live.contains(handler.target, register))
        })
    }

    fn new_state(&mut self, is_needed: impl Fn(&Activation, Register) -> bool) -> StateId {
        let activation = self.current();
        let pc = activation.instruction.pc;
        let live = activation.outline.live.at(pc).filter(|&register| is_needed(activation, register));
        let registers = live.filter_map(|register| Some((register, activation.registers[register.index()]?))).collect();
        let state = State { body: activation.body, pc, registers, caller: activation.caller, objects: Vec::new() };
        self.built.graph.new_state(state)
    }

    fn end<T>(&mut self, exit: Exit) -> Flow<T> {
        self.built.graph[self.path.block].exit = exit;
        Err(Ended)
    }

    fn deoptimize<T>(&mut self, reason: Reason) -> Flow<T> {
        let state = self.state();
        self.end(Exit::Deoptimize(reason, state))
    }
}
