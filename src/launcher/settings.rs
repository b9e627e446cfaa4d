//! Checks the values that were typed and turns them into the VM's [`Options`].

use std::ffi::{OsStr, OsString};
use std::num::NonZero;
use std::os::unix::ffi::OsStrExt;

use super::cmd::{Cmd, CommandLine};
use super::error::LaunchError;
use crate::options::{AssertionDirective, AssertionScope, Assertions, Options, Stream, Stress, Verification};

const KB: u64 = 1024;
const MB: u64 = 1024 * KB;
const MIN_MAX_HEAP: u64 = 2 * MB;
const MIN_INITIAL_HEAP: u64 = MB;
const MIN_STACK: u64 = 136 * KB;
const MAX_STACK: u64 = 1024 * MB;

pub fn options(line: &CommandLine) -> Result<Options, LaunchError> {
    let cmd = &line.cmd;
    let (max_heap, initial_heap) = heap_sizes(cmd)?;
    Ok(Options {
        properties: properties(cmd),
        vm_arguments: line.vm_arguments.clone(),
        assertions: assertions(cmd),
        max_heap,
        initial_heap,
        stack_size: stack_size(cmd)?,
        interpret_only: cmd.execution.as_deref() == Some("-Xint"),
        verification: match cmd.verification.as_deref() {
            Some("-Xverify:none" | "-noverify") => Verification::None,
            Some("-Xverify:remote") | None => Verification::Remote,
            Some(_) => Verification::All,
        },
        verbose: cmd.verbose,
        verbose_class: cmd.verbose || cmd.verbose_class,
        show_version: cmd.show_version.as_deref().map(stream_of),
        stress: stress(cmd)?,
    })
}

/// Where an option that prints does so: the spellings with two dashes use standard output.
pub fn stream_of(option: &str) -> Stream {
    if option.starts_with("--") { Stream::Stdout } else { Stream::Stderr }
}

fn properties(cmd: &Cmd) -> Vec<(OsString, OsString)> {
    let mut properties: Vec<_> = cmd.properties.iter().map(|definition| split_at(definition, b'=')).collect();
    properties.extend(cmd.module.iter().map(|main| ("jdk.module.main".into(), split_at(main, b'/').0)));
    properties.extend(cmd.module_path.iter().map(|path| ("jdk.module.path".into(), path.clone())));
    for (name, values) in [
        ("addmods", &cmd.add_modules),
        ("addopens", &cmd.add_opens),
        ("addexports", &cmd.add_exports),
        ("addreads", &cmd.add_reads),
    ] {
        let numbered = (0..).map(|number| format!("jdk.module.{name}.{number}").into());
        properties.extend(numbered.zip(values.iter().cloned()));
    }
    properties
}

/// What precedes and what follows the first separator.
fn split_at(text: &OsStr, separator: u8) -> (OsString, OsString) {
    let mut parts = text.as_bytes().splitn(2, |&byte| byte == separator);
    let mut part = || OsStr::from_bytes(parts.next().unwrap_or_default()).to_owned();
    (part(), part())
}

fn assertions(cmd: &Cmd) -> Assertions {
    let enables = |option: &String| option.starts_with("-e");
    let system_default = cmd.system_assertions.as_ref().is_some_and(enables);
    let mut assertions = Assertions { system_default, ..Assertions::default() };
    for option in &cmd.assertions {
        let enabled = enables(option);
        let Some((_, name)) = option.split_once(':').filter(|(_, name)| !name.is_empty()) else {
            assertions.user_default = enabled;
            continue;
        };
        let (scope, name) = match name.strip_suffix("...") {
            Some(package) => (AssertionScope::Package, package),
            None => (AssertionScope::Class, name),
        };
        assertions.directives.push(AssertionDirective { scope, name: name.replace('.', "/"), enabled });
    }
    assertions
}

fn heap_sizes(cmd: &Cmd) -> Result<(Option<u64>, Option<u64>), LaunchError> {
    let max = checked(&cmd.max_heap, "Invalid maximum heap size: -Xmx", |text| size(text).filter(|size| *size > 0))?;
    let initial = checked(&cmd.initial_heap, "Invalid initial heap size: -Xms", size)?.filter(|size| *size > 0);
    match (max, initial) {
        (Some(..MIN_MAX_HEAP), _) => Err(LaunchError::BadHeap("Too small maximum heap")),
        (_, Some(..MIN_INITIAL_HEAP)) => Err(LaunchError::BadHeap("Too small initial heap")),
        (Some(max), Some(initial)) if initial > max => {
            Err(LaunchError::BadHeap("Initial heap size set to a larger value than the maximum heap size"))
        }
        sizes => Ok(sizes),
    }
}

fn stack_size(cmd: &Cmd) -> Result<Option<u64>, LaunchError> {
    let parse = |text: &str| size(text).filter(|size| *size <= MAX_STACK);
    match checked(&cmd.stack_size, "Invalid thread stack size: -Xss", parse)? {
        Some(0) => Ok(None),
        Some(..MIN_STACK) => Err(LaunchError::BadOption(format!(
            "The Java thread stack size specified is too small. Specify at least {}k",
            MIN_STACK / KB
        ))),
        size => Ok(size),
    }
}

fn stress(cmd: &Cmd) -> Result<Stress, LaunchError> {
    let count = |text: &str| text.parse().ok().map(NonZero::<u32>::get);
    let range = |text: &str| {
        let (start, end) = text.split_once("..")?;
        Some(start.parse().ok()?..end.parse().ok()?).filter(|range| range.start <= range.end)
    };
    Ok(Stress {
        gc_every: checked(&cmd.collect_every, "Invalid number of allocations: -XX:CollectEvery=", count)?,
        verify_heap: cmd.verify_heap == Some(true),
        compile_at_first_call: cmd.execution.as_deref() == Some("-Xcomp"),
        deoptimize_always: cmd.deoptimize_a_lot == Some(true),
        print_compilation: cmd.print_compilation == Some(true),
        print_ir: cmd.print_ir.clone(),
        verify_ir: cmd.verify_ir == Some(true),
        compile_range: checked(&cmd.compile_range, "Invalid range of compilations: -XX:CompileRange=", range)?,
        perf_map: cmd.perf_map == Some(true),
    })
}

/// Parses an option's value, if it was given. A bad one is appended to `complaint`.
fn checked<T>(
    value: &Option<String>,
    complaint: &str,
    parse: impl Fn(&str) -> Option<T>,
) -> Result<Option<T>, LaunchError> {
    value
        .as_ref()
        .map(|text| parse(text).ok_or_else(|| LaunchError::BadOption(format!("{complaint}{text}"))))
        .transpose()
}

/// A number of bytes, like `4096`, `0x1000` or `4k`.
fn size(text: &str) -> Option<u64> {
    let text = text.to_ascii_lowercase();
    let units = [('k', 10), ('m', 20), ('g', 30), ('t', 40)];
    let with_unit = units.into_iter().find_map(|(unit, shift)| Some((text.strip_suffix(unit)?, shift)));
    let (number, shift) = with_unit.unwrap_or((&text, 0));
    let (digits, radix) = number.strip_prefix("0x").map_or((number, 10), |digits| (digits, 16));
    u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?.checked_mul(1 << shift)
}
