//! Checks the values that were typed and turns them into the VM's [`Options`].

use std::ffi::{OsStr, OsString};
use std::num::NonZero;
use std::os::unix::ffi::OsStrExt;

use super::cmd::Cmd;
use super::error::LaunchError;
use super::line::CommandLine;
use super::sizes;
use crate::options::flags::{Flags, Problem};
use crate::options::{AssertionDirective, AssertionScope, Assertions, CacheUse, Options, Stream, Stress, Verification};

/// `unknown` has the options that were left out of the line.
pub fn options(line: &CommandLine, unknown: &[OsString]) -> Result<Options, LaunchError> {
    let cmd = &line.cmd;
    let flags = flags(cmd, unknown)?;
    if let Some(agent) = &cmd.native_agent {
        let reason =
            format!("rjvm cannot load the native agent {}: it has no JVMTI", split_at(agent, b'=').0.display());
        return Err(LaunchError::CannotStart(reason));
    }
    Ok(Options {
        properties: properties(cmd, &flags),
        vm_arguments: line.vm_arguments(),
        assertions: assertions(cmd),
        agents: cmd.agents.clone(),
        flags,
        enable_preview: cmd.enable_preview,
        skips_finalizers: cmd.finalization.as_ref().is_some_and(|option| option.ends_with("disabled")),
        show_settings: cmd.show_settings.clone(),
        dry_run: cmd.dry_run,
        interpret_only: cmd.execution.as_deref() == Some("-Xint"),
        verification: match cmd.verification.as_deref() {
            Some("-Xverify:none" | "-noverify") => Verification::None,
            Some("-Xverify:remote") | None => Verification::Remote,
            Some(_) => Verification::All,
        },
        verbose: cmd.verbose,
        verbose_class: cmd.verbose || cmd.verbose_class,
        verbose_gc: cmd.verbose_gc,
        show_version: cmd.show_version.as_deref().map(stream_of),
        cache: match cmd.share.as_deref() {
            Some("off") => CacheUse::Off,
            _ if cmd.cache_now || cmd.cache_shared => CacheUse::Now { is_shared: cmd.cache_shared },
            _ => CacheUse::Usual,
        },
        builds_image: false,
        stress: stress(cmd)?,
    })
}

/// Where an option that prints does so: the spellings with two dashes use standard output.
pub fn stream_of(option: &str) -> Stream {
    if option.starts_with("--") { Stream::Stdout } else { Stream::Stderr }
}

fn flags(cmd: &Cmd, unknown: &[OsString]) -> Result<Flags, LaunchError> {
    let mut flags = Flags::default();
    let problems: Vec<_> = cmd.hotspot_flags.iter().filter_map(|flag| Some((flag, flags.set(flag).err()?))).collect();
    if let Some(option) = unknown.first().filter(|_| !flags.ignores_unknown) {
        return Err(LaunchError::unrecognized(option));
    }
    if let Some((flag, problem)) =
        problems.into_iter().find(|(_, it)| *it != Problem::Unknown || !flags.ignores_unknown)
    {
        return Err(LaunchError::bad_flag(flag, problem));
    }
    flags.reduces_signals |= cmd.reduce_signals;
    sizes::settle(cmd, &mut flags).map(|()| flags)
}

/// The `-D` options, and the properties by which the library learns of other options.
fn properties(cmd: &Cmd, flags: &Flags) -> Vec<(OsString, OsString)> {
    let mut properties: Vec<_> = cmd.properties.iter().map(|definition| split_at(definition, b'=')).collect();
    let if_set = |is_set: bool| is_set.then(|| "true".into());
    let if_given = |flag, value: i128| flags.was_given(flag).then(|| value.to_string().into());
    let single = [
        ("jdk.module.main", cmd.module.as_ref().map(|main| split_at(main, b'/').0)),
        ("jdk.module.path", cmd.module_path.clone()),
        ("jdk.module.upgrade.path", cmd.upgrade_module_path.clone()),
        ("jdk.module.limitmods", cmd.limit_modules.clone()),
        ("jdk.module.illegalAccess", cmd.illegal_access.clone()),
        ("jdk.module.illegal.native.access", cmd.illegal_native_access.clone()),
        ("jdk.module.validation", if_set(cmd.validate_modules)),
        ("jdk.module.showModuleResolution", if_set(cmd.show_module_resolution)),
        ("jdk.internal.javac.source", cmd.source.clone()),
        ("sun.misc.unsafe.memory.access", cmd.unsafe_access.clone()),
        ("sun.nio.MaxDirectMemorySize", if_given("MaxDirectMemorySize", flags.max_direct_memory.into())),
        ("java.lang.Integer.IntegerCache.high", if_given("AutoBoxCacheMax", flags.largest_cached_box.into())),
    ];
    properties.extend(single.into_iter().filter_map(|(name, value)| Some((name.into(), value?))));
    for (name, values) in [
        ("addmods", &cmd.add_modules),
        ("addopens", &cmd.add_opens),
        ("addexports", &cmd.add_exports),
        ("addreads", &cmd.add_reads),
        ("patch", &cmd.patch_module),
        ("enable.native.access", &cmd.enable_native_access),
    ] {
        let numbered = (0..).map(|number| format!("jdk.module.{name}.{number}").into());
        properties.extend(numbered.zip(values.iter().cloned()));
    }
    properties
}

/// What precedes and what follows the first separator.
pub fn split_at(text: &OsStr, separator: u8) -> (OsString, OsString) {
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
        stays_quick: cmd.quick_gear_only == Some(true),
        deoptimize_always: cmd.deoptimize_a_lot == Some(true),
        print_compilation: cmd.print_compilation == Some(true),
        print_ir: cmd.print_ir.clone(),
        verify_ir: cmd.verify_ir == Some(true),
        compile_range: checked(&cmd.compile_range, "Invalid range of compilations: -XX:CompileRange=", range)?,
        perf_map: cmd.perf_map == Some(true),
    })
}

/// Parses an option's value, if it was given. A bad one is appended to `complaint`.
pub fn checked<T>(
    value: &Option<String>,
    complaint: &str,
    parse: impl Fn(&str) -> Option<T>,
) -> Result<Option<T>, LaunchError> {
    value
        .as_ref()
        .map(|text| parse(text).ok_or_else(|| LaunchError::BadOption(format!("{complaint}{text}"))))
        .transpose()
}
