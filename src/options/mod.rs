//! The settings that a VM starts with, already checked.

pub mod flags;

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::ops::Range;
use std::sync::OnceLock;

use flags::Flags;

use crate::os::limits;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// System properties in the order given, so the last of a name counts: those from `-D`, the `jdk.module.*` ones
    /// that stand for the module options, and the launcher's own. The class path is not among them.
    pub properties: Vec<(OsString, OsString)>,
    /// The options as `RuntimeMXBean.getInputArguments` reports them.
    pub vm_arguments: Vec<OsString>,
    pub assertions: Assertions,
    /// What follows each `-javaagent:`.
    pub agents: Vec<OsString>,
    pub flags: Flags,
    /// `--enable-preview`.
    pub enable_preview: bool,
    /// `--finalization=disabled`.
    pub skips_finalizers: bool,
    /// `-Xint`.
    pub interpret_only: bool,
    pub verification: Verification,
    /// `-verbose`, which also sets `verbose_class`.
    pub verbose: bool,
    /// Print a line for each class loaded.
    pub verbose_class: bool,
    /// Print a line for each collection.
    pub verbose_gc: bool,
    /// Where to print the version before the program runs.
    pub show_version: Option<Stream>,
    /// The `-XshowSettings` option, as typed.
    pub show_settings: Option<String>,
    /// Load the main class, but do not run it.
    pub dry_run: bool,
    pub cache: CacheUse,
    /// Whether this VM runs no program, and is to become a boot image.
    pub builds_image: bool,
    pub stress: Stress,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CacheUse {
    /// What is missing is written after the run, in the background.
    #[default]
    Usual,
    /// `-Xshare:off`.
    Off,
    /// `--cache-now`, perhaps for other users to read too.
    Now { is_shared: bool },
}

impl Options {
    pub fn property(&self, name: &str) -> Option<&OsStr> {
        self.properties.iter().rfind(|(key, _)| key == name).map(|(_, value)| value.as_os_str())
    }

    /// Where thread dumps, verbose lines and the like go.
    pub fn report_stream(&self) -> Stream {
        if self.flags.reports_to_stderr { Stream::Stderr } else { Stream::Stdout }
    }

    /// How many processors the program and the VM are to use.
    pub fn processors(&self) -> usize {
        static COUNT: OnceLock<usize> = OnceLock::new();
        let given = usize::try_from(self.flags.processors).ok().filter(|&count| count > 0);
        given.unwrap_or_else(|| *COUNT.get_or_init(|| limits::processors(self.flags.respects_container)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

impl Stream {
    /// Prints some lines. A closed stream is no reason to fail, so errors are dropped.
    pub fn say(self, text: &str) {
        let lines = format!("{}\n", text.trim_end());
        _ = match self {
            Stream::Stdout => io::stdout().write_all(lines.as_bytes()),
            Stream::Stderr => io::stderr().write_all(lines.as_bytes()),
        };
    }
}

/// Which classes are verified.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verification {
    None,
    /// All but the JDK's own and the rest of the boot class path.
    #[default]
    Remote,
    All,
}

/// Switches that make the VM's own bugs show.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stress {
    /// Collect at every Nth allocation. Never zero.
    pub gc_every: Option<u32>,
    /// Check the heap before and after each collection.
    pub verify_heap: bool,
    pub compile_at_first_call: bool,
    /// Use the full gear only for loops that are running.
    pub stays_quick: bool,
    /// Leave compiled code at every chance.
    pub deoptimize_always: bool,
    pub print_compilation: bool,
    /// Print the IR of the methods whose names contain this.
    pub print_ir: Option<String>,
    pub verify_ir: bool,
    /// Perform only the compilations with these sequence numbers.
    pub compile_range: Option<Range<u32>>,
    /// Tell Linux's `perf` the names of compiled methods.
    pub perf_map: bool,
}

/// What `-ea`, `-da`, `-esa` and `-dsa` asked for.
#[derive(Clone, Debug, Default)]
pub struct Assertions {
    /// In the order given.
    pub directives: Vec<AssertionDirective>,
    /// The status of the classes that no directive covers, outside the boot loader.
    pub user_default: bool,
    /// The same for the boot loader's classes.
    pub system_default: bool,
}

#[derive(Clone, Debug)]
pub struct AssertionDirective {
    pub scope: AssertionScope,
    /// A name with slashes. The unnamed package's is empty.
    pub name: String,
    pub enabled: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AssertionScope {
    Class,
    /// A package and the packages below it.
    Package,
}

impl Assertions {
    /// The status of a class named like `java/lang/Object`. The most specific directive counts, and of equals the last.
    pub fn is_enabled(&self, class: &str, in_boot_loader: bool) -> bool {
        let directive = |scope, name: &str| self.directives.iter().rfind(|it| it.scope == scope && it.name == name);
        let packages = class.rmatch_indices('/').map(|(end, _)| &class[..end]);
        let mut packages = packages.chain((!class.contains('/')).then_some(""));
        directive(AssertionScope::Class, class)
            .or_else(|| packages.find_map(|package| directive(AssertionScope::Package, package)))
            .map_or(if in_boot_loader { self.system_default } else { self.user_default }, |it| it.enabled)
    }
}
