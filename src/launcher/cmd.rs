//! The options as they were typed, and the one table of them that parsing and help share.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};

use super::spelling::{self, Match};
use crate::options::flags::Flags;

/// Whom a flag is addressed to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Launcher,
    /// The launcher, and no option can follow it.
    Last,
    Vm,
    /// The module system, which JDK 8 lacks.
    Modules,
    /// The module system, and no option can follow it.
    MainModule,
    /// The launcher, about the module system.
    ModuleQuery,
    /// The boot class path, which only JDK 8 lets one replace.
    BootPath,
    Unknown,
}

impl Role {
    pub fn is_last(self) -> bool {
        matches!(self, Role::Last | Role::MainModule)
    }

    pub fn is_for_vm(self) -> bool {
        matches!(self, Role::Vm | Role::Modules | Role::BootPath)
    }
}

pub struct Flag {
    pub field: &'static str,
    pub role: Role,
    /// As help shows them, which is also how [`spelling`] reads them.
    spellings: &'static [&'static str],
    /// Completes "-flag requires" when the next word should be a value and is not.
    pub requires: &'static str,
    help: &'static str,
}

/// The type of a field of [`Cmd`].
trait Field {
    fn argument(name: &'static str) -> Arg;

    fn take(matches: &mut ArgMatches, name: &str) -> Self;
}

macro_rules! fields {
    ($($type:ty = $action:ident of $item:ty, $take:expr;)*) => {
        $(impl Field for $type {
            fn argument(name: &'static str) -> Arg {
                Arg::new(name).long(name).action(ArgAction::$action).value_parser(value_parser!($item))
            }

            fn take(matches: &mut ArgMatches, name: &str) -> Self {
                $take(matches.remove_many::<$item>(name).into_iter().flatten())
            }
        })*
    };
}

fields! {
    bool = SetTrue of bool, |values| Iterator::last(values) == Some(true);
    Option<bool> = Set of bool, Iterator::last;
    Option<String> = Set of String, Iterator::last;
    Option<OsString> = Set of OsString, Iterator::last;
    Option<PathBuf> = Set of PathBuf, Iterator::last;
    Vec<String> = Append of String, Iterator::collect;
    Vec<OsString> = Append of OsString, Iterator::collect;
}

macro_rules! flags {
    ($($title:literal { $(
        #[doc = $help:literal]
        $field:ident: $type:ty = $role:ident $spellings:tt $(requires $requires:literal)?;
    )* })*) => {
        /// The options before the main class.
        #[derive(Debug, Default)]
        pub struct Cmd {
            $($(#[doc = $help] pub $field: $type,)*)*
        }

        impl Cmd {
            /// Parses words like `--field=value`. Only the fields that occur are declared to clap, since declaring
            /// them all would add a quarter of a millisecond to each start.
            pub fn parse<'a>(fields: &[&str], words: impl Iterator<Item = &'a OsString>) -> clap::error::Result<Cmd> {
                let mut command = Command::new("rjvm").no_binary_name(true).args_override_self(true);
                $($(if fields.contains(&stringify!($field)) {
                    command = command.arg(<$type>::argument(stringify!($field)));
                })*)*
                let (mut matches, mut cmd) = (command.try_get_matches_from(words)?, Cmd::default());
                $($(if fields.contains(&stringify!($field)) {
                    cmd.$field = Field::take(&mut matches, stringify!($field));
                })*)*
                Ok(cmd)
            }
        }

        const SECTIONS: &[(&str, &[Flag])] = &[$(($title, &[$(Flag {
            field: stringify!($field),
            role: Role::$role,
            spellings: &$spellings,
            requires: concat!($($requires)?),
            help: $help,
        }),*])),*];
    };
}

// The first spelling that matches a word counts.
flags! {
    "Finding the program" {
        /// directories, jars and dir/* wildcards to search for classes, separated by ':'
        class_path: Option<OsString> = Launcher
            ["-cp <path>", "-classpath <path>", "--class-path <path>", "-Djava.class.path=<path>"]
            requires "class path specification";
        /// run the Main-Class of the jar that is named in place of a class
        jar: bool = Launcher ["-jar"];
        /// the JDK whose class library to use: its home or its jre folder
        jre: Option<PathBuf> = Launcher ["-Xjre <path>"] requires "the path of a JDK";
        /// more entries for the boot class path
        boot_append: Vec<OsString> = Vm ["-Xbootclasspath/a:<path>"];
        /// entries before the boot class path, on JDK 8
        boot_prepend: Vec<OsString> = BootPath ["-Xbootclasspath/p:<path>"];
        /// the whole boot class path, on JDK 8
        boot_path: Option<OsString> = BootPath ["-Xbootclasspath:<path>"];
        /// run a source file of this release, whatever its name
        source: Option<OsString> = ModuleQuery ["--source <release>"] requires "source version";
        /// take the words that start with @ as they are, from here on
        no_argument_files: bool = Launcher ["--disable-@files"];
    }
    "Modules" {
        /// run a module's main class, or the class after the slash
        module: Option<OsString> = MainModule ["-m <module>[/<class>]", "--module <module>[/<class>]"]
            requires "module name";
        /// modules and directories of modules, separated by ':'
        module_path: Option<OsString> = Modules ["-p <path>", "--module-path <path>"]
            requires "module path specification";
        /// more root modules
        add_modules: Vec<OsString> = Modules ["--add-modules <module>,..."] requires "modules to be specified";
        /// let the targets reflect on all of a package
        add_opens: Vec<OsString> = Modules ["--add-opens <module>/<package>=<target>,..."]
            requires "modules to be specified";
        /// let the targets use a package's public types
        add_exports: Vec<OsString> = Modules ["--add-exports <module>/<package>=<target>,..."]
            requires "modules to be specified";
        /// let a module read the targets
        add_reads: Vec<OsString> = Modules ["--add-reads <module>=<target>,..."] requires "modules to be specified";
        /// modules that replace the JDK's upgradeable ones
        upgrade_module_path: Option<OsString> = Modules ["--upgrade-module-path <path>"]
            requires "module path specification";
        /// see only these modules and what they require
        limit_modules: Option<OsString> = Modules ["--limit-modules <module>,..."] requires "modules to be specified";
        /// classes and resources that come before a module's own
        patch_module: Vec<OsString> = Modules ["--patch-module <module>=<path>"] requires "modules to be specified";
        /// let modules use JNI and foreign functions without a warning
        enable_native_access: Vec<OsString> = Modules ["--enable-native-access <module>,..."]
            requires "modules to be specified";
        /// allow, warn or deny when other modules do
        illegal_native_access: Option<OsString> = Modules ["--illegal-native-access=<mode>"];
        /// permit, warn, debug or deny deep reflection on the JDK, up to JDK 16
        illegal_access: Option<OsString> = Modules ["--illegal-access=<mode>"];
        /// allow, warn, debug or deny when sun.misc.Unsafe accesses memory
        unsafe_access: Option<OsString> = Modules ["--sun-misc-unsafe-memory-access=<mode>"];
        /// list the observable modules and exit
        list_modules: bool = ModuleQuery ["--list-modules"];
        /// describe a module and exit
        describe_module: Option<OsString> = ModuleQuery ["-d <module>", "--describe-module <module>"]
            requires "module name";
        /// check the module path and exit
        validate_modules: bool = ModuleQuery ["--validate-modules"];
        /// print how the modules are resolved
        show_module_resolution: bool = Modules ["--show-module-resolution"];
    }
    "Running" {
        /// set a system property
        properties: Vec<OsString> = Vm ["-D<name>=<value>"];
        /// enable or disable assertions: in the program, in a class, or in a package written as name...
        assertions: Vec<String> = Vm
            ["-ea[:<name>]", "-enableassertions[:<name>]", "-da[:<name>]", "-disableassertions[:<name>]"];
        /// enable or disable assertions in the JDK's boot classes
        system_assertions: Option<String> = Vm ["-esa|-enablesystemassertions|-dsa|-disablesystemassertions"];
        /// start the agent in a jar before the program
        agents: Vec<OsString> = Vm ["-javaagent:<jar>"];
        /// the largest heap, like 512m or 2g
        max_heap: Option<String> = Vm ["-Xmx<size>", "-mx<size>", "-XX:MaxHeapSize=<size>"];
        /// the initial heap
        initial_heap: Option<String> = Vm ["-Xms<size>", "-ms<size>", "-XX:InitialHeapSize=<size>"];
        /// the stack of each thread
        stack_size: Option<String> = Vm ["-Xss<size>", "-ss<size>"];
        /// only interpret; compile what is hot (the default); compile each method at its first call
        execution: Option<String> = Vm ["-Xint|-Xmixed|-Xcomp"];
        /// verify no class; all but the JDK's own (the default); all
        verification: Option<String> = Vm ["-Xverify:none|-noverify|-Xverify:remote|-Xverify:all|-Xverify|-verify"];
        /// allow the preview features of the JDK's release
        enable_preview: bool = Modules ["--enable-preview"];
        /// whether finalize methods run
        finalization: Option<String> = Modules ["--finalization=enabled|--finalization=disabled"];
        /// leave the signals that end a process alone
        reduce_signals: bool = Vm ["-Xrs"];
        /// load the main class, but do not run it
        dry_run: bool = Launcher ["--dry-run"];
        /// make a JDK-shaped folder in which java, javac and the other tools are rjvm, and exit
        make_home: Option<PathBuf> = Launcher ["--make-home <folder>"] requires "the path of a folder";
        /// list what the cache holds, and exit
        cache_info: bool = Launcher ["--cache-info"];
        /// empty the cache, and exit
        cache_clear: bool = Launcher ["--cache-clear"];
        /// write the cache before this run exits
        cache_now: bool = Launcher ["--cache-now"];
        /// the same, and let every user read it
        cache_shared: bool = Launcher ["--cache-shared"];
    }
    "Information" {
        /// print the JDK chosen, the class paths, and each class as it is loaded
        verbose: bool = Vm ["-verbose"];
        /// print each class as it is loaded
        verbose_class: bool = Vm ["-verbose:class", "-XX:+TraceClassLoading"];
        /// print a line for each collection
        verbose_gc: bool = Vm ["-verbose:gc", "-verbosegc"];
        /// print the version and exit; with two dashes, to standard output
        version: Option<String> = Last ["-version|--version"];
        /// print the version and go on; with two dashes, to standard output
        show_version: Option<String> = Launcher ["-showversion|--show-version"];
        /// print the JDK's version on one line and exit; with two dashes, to standard output
        full_version: Option<String> = Last ["-fullversion|--full-version"];
        /// print settings and go on: all, vm, properties, locale and so on
        show_settings: Option<String> = Launcher ["-XshowSettings[:<kind>]"];
        /// print this help and exit; with two dashes, to standard output
        help: Option<String> = Last ["-?|-h|-help|--help|-X|--help-extra"];
    }
    "Testing rjvm" {
        /// collect garbage at every nth allocation
        collect_every: Option<String> = Vm ["-XX:CollectEvery=<n>"];
        /// check the heap before and after each collection
        verify_heap: Option<bool> = Vm ["-XX:±VerifyHeap"];
        /// use the full gear only to enter loops that are running
        quick_gear_only: Option<bool> = Vm ["-XX:±QuickGearOnly"];
        /// leave compiled code at every chance
        deoptimize_a_lot: Option<bool> = Vm ["-XX:±DeoptimizeALot"];
        /// print a numbered line for each compilation
        print_compilation: Option<bool> = Vm ["-XX:±PrintCompilation"];
        /// perform only the compilations numbered from a up to, but not including, b
        compile_range: Option<String> = Vm ["-XX:CompileRange=<a>..<b>"];
        /// print the IR of the methods whose names contain the text
        print_ir: Option<String> = Vm ["-XX:PrintIR=<text>"];
        /// check the IR between the compiler's passes
        verify_ir: Option<bool> = Vm ["-XX:±VerifyIR"];
        /// write the names of compiled methods where perf looks for them
        perf_map: Option<bool> = Vm ["-XX:±PerfMap"];
    }
    "Accepted for compatibility" {
        /// no effect: there is one VM
        vm_kind: Option<String> = Launcher ["-server|-client|-d64"];
        /// with off, neither use the cache nor write it
        share: Option<String> = Vm ["-Xshare:<mode>"];
        /// no effect: the collector sizes the young generation
        young_size: Option<String> = Vm ["-Xmn<size>"];
        /// no effect: HotSpot's logs, checks and switches
        hotspot_only: Option<String> = Vm [
            "-Xlog[:<what>]", "-Xloggc[:<file>]", "-verbose:jni|-verbose:module",
            "-Xbatch|-Xcheck:jni|-Xdebug|-Xdiag|-Xfuture|-Xincgc|-Xnoagent|-Xnoclassgc|-noclassgc", "-splash[:<image>]"
        ];
        /// refused: native agents, debuggers among them, need JVMTI
        native_agent: Option<OsString> = Vm ["-agentlib:<name>", "-agentpath:<path>", "-Xrun<name>"];
        /// HotSpot's flags: those below take effect, and the tuning flags of start scripts have none
        hotspot_flags: Vec<String> = Vm ["-XX:<flag>"];
    }
}

const USAGE: &str = "\
Usage: rjvm [options] <class> [args...]
       rjvm [options] -jar <file> [args...]
       rjvm [options] -m <module>[/<class>] [args...]
       rjvm [options] <file>.java [args...]

Everything after the class, file or module is passed to the program.
Before that, @<file> stands for the words in the file.
";

pub fn help() -> String {
    let mut text = USAGE.to_owned();
    for (title, flags) in SECTIONS {
        text += &format!("\n{title}:\n");
        for flag in *flags {
            text += &format!("  {}\n       {}\n", flag.spellings.join(", ").replace('|', ", "), flag.help);
        }
    }
    text += "\nHotSpot's flags, as -XX:+<name>, -XX:-<name> or -XX:<name>=<value>:\n";
    text.extend(Flags::HELP.iter().map(|(name, help)| format!("  {name}\n       {help}\n")));
    text
}

impl Flag {
    pub fn long_spelling(&self) -> &'static str {
        let names = self.spellings.iter().filter_map(|spelling| Some(spelling.split_once(' ')?.0));
        names.max_by_key(|name| name.len()).unwrap_or_default()
    }
}

pub fn look_up(word: &OsStr) -> Option<(&'static Flag, Match<'_>)> {
    let mut flags = SECTIONS.iter().flat_map(|(_, flags)| *flags);
    flags.find_map(|flag| Some((flag, flag.spellings.iter().find_map(|spelling| spelling::matches(spelling, word))?)))
}
