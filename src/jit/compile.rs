//! One compilation, from a body to installed code.

use std::fs::File;
use std::io::Write;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::build::{self, Built, Request};
use super::code::Dependency;
use super::ir::{Constant, Graph, Op};
use super::queue::Task;
use super::{Compiled, CompiledId, Gear, dependencies, passes, unloading, x64};
use crate::runtime::{Root, Thread, fatal, table, vm};

/// Larger bodies take the register allocator too long to be worth it.
const LARGEST_BODY: usize = 20_000;
/// `-XX:+DeoptimizeALot` makes one of this many first guards fail.
const STRESSED_GUARDS: u32 = 24;

static NANOS_COMPILING: AtomicU64 = AtomicU64::new(0);

pub fn time_compiling() -> Duration {
    Duration::from_nanos(NANOS_COMPILING.load(Relaxed))
}

/// Compiles and publishes a task's code, and says whether the body can be compiled at all.
pub fn compile(thread: &mut Thread, Task { body, entry_pc, gear }: Task) -> bool {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    let (number, started, stress) = (COUNT.fetch_add(1, Relaxed), Instant::now(), &vm().options.stress);
    if body.size() > LARGEST_BODY || stress.compile_range.as_ref().is_some_and(|range| !range.contains(&number)) {
        return false;
    }
    let failing_guard = stress.deoptimize_always.then(|| table::hash(number) % STRESSED_GUARDS);
    let redefinitions = dependencies::REDEFINITIONS.load(Relaxed);
    let request = Request { body, entry_pc, gear, may_speculate: body.compilation.may_speculate(), failing_guard };
    let Some(Built { mut graph, dependencies, roots }) = build::build(thread, &request) else { return false };
    let dependencies: Vec<Dependency> = dependencies.into_iter().collect();
    let check = |graph: &Graph, stage: &str| {
        if let Some(problem) = stress.verify_ir.then(|| graph.verify().err()).flatten() {
            fatal(format_args!("bad graph for {} after {stage}: {problem}\n{graph}", body.method));
        }
    };
    let in_back_end = unloading::BACK_ENDS.read();
    let code = thread.blocking(|| {
        let _until_installed = in_back_end;
        check(&graph, "building");
        passes::optimize(&mut graph, gear, check);
        let gear = if graph.profiles { gear } else { Gear::Full };
        if stress.print_ir.as_ref().is_some_and(|part| body.method.to_string().contains(part)) {
            let listing: String = body.instructions().map(|instruction| format!("{instruction}\n")).collect();
            eprintln!("{}\n{listing}\n{graph}", body.method);
        }
        Compiled::install(body, entry_pc, gear, x64::generate(&graph)?, &dependencies)
    });
    release_unused(&graph, roots);
    let Some(code) = code else { return false };
    if redefinitions == dependencies::REDEFINITIONS.load(Relaxed) {
        dependencies::publish(code);
    }
    NANOS_COMPILING.fetch_add(started.elapsed().as_nanos() as u64, Relaxed);
    if stress.print_compilation {
        let entry = entry_pc.map_or(String::new(), |pc| format!(" @ {}", body.origin(pc).bci));
        let (micros, bytes) = (started.elapsed().as_micros(), code.size);
        eprintln!("{number:6} {:5} {micros:6} us {bytes:6} bytes  {}{entry}", format!("{gear:?}"), body.method);
    }
    if stress.perf_map {
        add_to_perf_map(code);
    }
    true
}

/// Clears the roots of the constants that folding has used up.
fn release_unused(graph: &Graph, mut roots: Vec<Root>) {
    if roots.is_empty() {
        return;
    }
    for (node, _) in graph.nodes.iter().zip(passes::find_needed(graph)).filter(|(_, is_needed)| *is_needed) {
        if let Op::Constant(Constant::Object(used)) = node.op {
            roots.retain(|&root| root != used);
        }
    }
    roots.into_iter().for_each(|root| root.clear());
}

/// Tells Linux's `perf` the code's name, through the file in which it looks.
fn add_to_perf_map(code: CompiledId) {
    static MAP: LazyLock<Option<File>> =
        LazyLock::new(|| File::create_new(format!("/tmp/perf-{}.map", std::process::id())).ok());
    if let Some(mut map) = MAP.as_ref() {
        let name = code.body.method.to_string();
        let _ = map.write_all(format!("{:x} {:x} {}\n", code.start, code.size, name.escape_debug()).as_bytes());
    }
}
