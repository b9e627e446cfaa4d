//! The foreign function API's calls into C and back. The library has worked out where each value goes.

use std::ffi::c_void;

use smallvec::SmallVec;

use super::jni::entry::{Reply, from_c};
use crate::classfile::BasicType;
use crate::jdk::foreign::{self, DOWNCALL, Role, UPCALL_ARGUMENTS, UPCALL_RESULTS};
use crate::jdk::invoke::member_name::RETURN_TYPE;
use crate::jdk::known::errors;
use crate::jdk::traces;
use crate::native::{jni, natives, nothing, yes};
use crate::os::abi::{Arguments, Location};
use crate::os::callback::{self, Incoming};
use crate::runtime::roots::Strength;
use crate::runtime::{JResult, Obj, Root, Thread, Value, fatal, polymorphic, vm};

natives! {
    "jdk/internal/vm/ForeignLinkerSupport" {
        "isSupported0" "()Z" => yes;
    }
    "jdk/internal/foreign/abi/NativeEntryPoint" {
        "registerNatives" "()V" => nothing;
        "makeDowncallStub"
            "(Ljava/lang/invoke/MethodType;Ljdk/internal/foreign/abi/ABIDescriptor;[Ljdk/internal/foreign/abi/VMStorage;\
             [Ljdk/internal/foreign/abi/VMStorage;ZIZ)J" => plan_downcall;
        "freeDowncallStub0" "(J)Z" => free_downcall;
    }
    "java/lang/invoke/MethodHandle" {
        "linkToNative" "([Ljava/lang/Object;)Ljava/lang/Object;" => call_down;
    }
    "jdk/internal/foreign/abi/UpcallLinker|jdk/internal/foreign/abi/UpcallStubs" {
        "registerNatives" "()V" => nothing;
        "makeUpcallStub"
            "(Ljava/lang/invoke/MethodHandle;Ljdk/internal/foreign/abi/ABIDescriptor;\
             Ljdk/internal/foreign/abi/UpcallLinker$CallRegs;ZJ)J" => make_upcall;
        // SAFETY: the library frees a function when its arena is closed, after which it must not be called.
        "freeUpcallStub0" "(J)Z" => |_: &mut Thread, address: i64| unsafe { callback::remove(address as usize) };
    }
}

/// A struct that is returned in registers takes at most two vectors.
const RESULT_BUFFER_WORDS: usize = 4;

/// Where the values of one kind of call go.
struct Plan {
    arguments: Box<[Role]>,
    results: Box<[Location]>,
}

impl Plan {
    fn new(thread: &mut Thread, arguments: Obj, results: Obj) -> JResult<Self> {
        let location = |role: &Role| if let Role::Passed(location) = *role { Some(location) } else { None };
        let results = foreign::roles(thread, results, true).and_then(|roles| roles.iter().map(location).collect());
        let plan = foreign::roles(thread, arguments, false)
            .zip(results)
            .map(|(arguments, results)| Self { arguments, results });
        plan.ok_or_else(|| thread.throw(&errors::UNSUPPORTED_OPERATION, "a call uses a register that rjvm cannot pass"))
    }

    /// Each result with its word in a result buffer, where a vector register takes two.
    fn buffered_results(&self) -> impl Iterator<Item = (Location, usize)> {
        self.results.iter().scan(0, |next, &location| {
            let words = if matches!(location, Location::Float(_)) { 2 } else { 1 };
            Some((location, std::mem::replace(next, *next + words)))
        })
    }
}

struct Downcall {
    plan: Plan,
    result_type: BasicType,
    /// If not, the function is short and may be given addresses in the heap, so collections wait for it.
    may_block: bool,
}

#[expect(clippy::too_many_arguments, reason = "the library's signature")]
fn plan_downcall(
    thread: &mut Thread,
    method_type: Obj,
    _abi: Obj,
    arguments: Obj,
    results: Obj,
    _has_buffer: bool,
    _captured: i32,
    may_block: bool,
) -> JResult<i64> {
    let result_type = RETURN_TYPE.get(thread, method_type).map_or(BasicType::Void, |it| it.mirrored().basic_type);
    let plan = Plan::new(thread, arguments, results)?;
    Ok(Box::into_raw(Box::new(Downcall { plan, result_type, may_block })) as i64)
}

fn free_downcall(_: &mut Thread, downcall: i64) -> bool {
    // SAFETY: the library passes what `plan_downcall` gave it, once, when its entry point has become unreachable.
    drop(unsafe { Box::from_raw(downcall as *mut Downcall) });
    true
}

/// The last argument is the entry point, whose handle keeps its plan.
fn call_down(thread: &mut Thread, values: &[Value]) -> JResult<Value> {
    let entry_point = thread.non_null(values.last().and_then(|value| value.object()))?;
    // SAFETY: the field holds what `plan_downcall` gave.
    let Downcall { plan, result_type, may_block } = unsafe { &*(DOWNCALL.get(entry_point) as *const Downcall) };
    let (mut arguments, mut target, mut buffer, mut state) = (Arguments::default(), 0, 0, 0);
    for (index, role) in plan.arguments.iter().enumerate() {
        let bits = match values[index] {
            Value::Object(base) => Obj::raw_or_null(base).address() as u64 + values[index + 1].bits(),
            Value::Int(value) => i64::from(value) as u64,
            value => value.bits(),
        };
        match *role {
            Role::Passed(location) => arguments.set(location, bits),
            Role::Target => target = bits,
            Role::ResultBuffer => buffer = bits,
            Role::CapturedState => state = bits,
            Role::Offset | Role::VectorCount => {}
        }
    }
    // SAFETY: the program vouches for the function, and the library for the two buffers.
    let call = || unsafe {
        let mut results = arguments.call_for_all_results(target as *const c_void);
        if state != 0 {
            (state as *mut i32).write_unaligned(std::io::Error::last_os_error().raw_os_error().unwrap_or(0));
        }
        for (location, word) in plan.buffered_results().filter(|_| buffer != 0) {
            (buffer as *mut u64).add(word).write_unaligned(*results.at(location));
        }
        plan.results.first().map_or(0, |&location| *results.at(location))
    };
    let bits = if *may_block { thread.blocking(call) } else { call() };
    Ok(Value::from_bits(thread, *result_type, bits))
}

struct Upcall {
    plan: Plan,
    /// A method handle of primitive types.
    target: Root,
}

impl Drop for Upcall {
    fn drop(&mut self) {
        vm().roots.remove_global(Strength::Strong, self.target);
    }
}

fn make_upcall(thread: &mut Thread, target: Obj, _abi: Obj, registers: Obj) -> JResult<i64> {
    let [arguments, results] = [&UPCALL_ARGUMENTS, &UPCALL_RESULTS].map(|field| field.get(thread, registers));
    let (arguments, results) = (thread.non_null(arguments)?, thread.non_null(results)?);
    let upcall = Upcall {
        plan: Plan::new(thread, arguments, results)?,
        target: vm().roots.add_global(Strength::Strong, Some(target)),
    };
    let function = callback::add(move |incoming| upcall.receive(incoming));
    function
        .map(|address| address as i64)
        .map_err(|error| thread.throw(&errors::OUT_OF_MEMORY, format!("no room for an upcall stub: {error}")))
}

impl Upcall {
    /// C code cannot be told of an exception, so one ends the process; the library does that for most.
    fn receive(&self, incoming: &mut Incoming) {
        // SAFETY: a thread lives until it detaches.
        let thread = unsafe { jni::attach_for_good().as_mut() };
        let thread = thread.unwrap_or_else(|| fatal(format_args!("cannot attach a thread for an upcall")));
        from_c(thread, |thread| match self.run(thread, incoming) {
            Ok(()) => Reply::Bits(0),
            Err(thrown) => {
                let exception = thread.take_exception(thrown);
                fatal(format_args!("an upcall threw {}", traces::to_text(thread, exception)))
            }
        });
    }

    fn run(&self, thread: &mut Thread, incoming: &mut Incoming) -> JResult<()> {
        let handle = thread.non_null(self.target.object())?;
        // SAFETY: the root holds a method handle.
        let method = unsafe { polymorphic::handle_target(handle.raw()) }.ok_or_else(|| thread.throw_null_pointer())?;
        let mut buffer = [0u64; RESULT_BUFFER_WORDS];
        let buffer_address = buffer.as_mut_ptr() as u64;
        let mut values = SmallVec::<[Value; 8]>::from_slice(&[handle.into()]);
        for (role, basic_type) in self.plan.arguments.iter().zip(method.argument_types().skip(1)) {
            let bits = match *role {
                // SAFETY: the program vouches that its caller passes this many arguments.
                Role::Passed(Location::Stack(slot)) => unsafe { incoming.stack.add(slot).read() },
                Role::Passed(Location::Integer(index)) => incoming.registers.integers[index],
                Role::Passed(Location::Float(index)) => incoming.registers.floats[index],
                _ => buffer_address,
            };
            values.push(Value::from_bits(thread, basic_type, bits));
        }
        let result = thread.call(method, &values)?;
        for (location, word) in self.plan.buffered_results() {
            *incoming.results.at(location) = if self.plan.results.len() > 1 { buffer[word] } else { result.bits() };
        }
        Ok(())
    }
}
