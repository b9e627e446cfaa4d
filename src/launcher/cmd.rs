//! The command line as it was typed, and the one table of flags that parsing and help share.
//!
//! clap does not read `java`'s single-dash spellings, so a pass over the words up to the main class looks each one up
//! in the table and rewrites it as `--field=value`.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use clap::Parser;

use super::error::LaunchError;
use super::spelling::{self, Match};

/// Whom a flag is addressed to.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Launcher,
    /// The launcher, and no option can follow it.
    Last,
    Vm,
    /// The module system, which JDK 8 lacks.
    Modules,
    /// The module system, and no option can follow it.
    MainModule,
}

struct Flag {
    field: &'static str,
    role: Role,
    /// As help shows them, which is also how [`spelling`] reads them.
    spellings: &'static [&'static str],
    /// Completes "-flag requires" when the next word should be a value and is not.
    requires: &'static str,
    help: &'static str,
}

macro_rules! flags {
    ($($title:literal { $(
        #[doc = $help:literal]
        $field:ident: $type:ty = $role:ident $spellings:tt $(requires $requires:literal)?;
    )* })*) => {
        /// The options before the main class.
        #[derive(Debug, Parser)]
        #[command(no_binary_name = true, args_override_self = true, disable_help_flag = true)]
        pub struct Cmd {
            $($(#[doc = $help] #[arg(long = stringify!($field))] pub $field: $type,)*)*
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
    }
    "Running" {
        /// set a system property
        properties: Vec<OsString> = Vm ["-D<name>=<value>"];
        /// enable or disable assertions: in the program, in a class, or in a package written as name...
        assertions: Vec<String> = Vm
            ["-ea[:<name>]", "-enableassertions[:<name>]", "-da[:<name>]", "-disableassertions[:<name>]"];
        /// enable or disable assertions in the JDK's boot classes
        system_assertions: Option<String> = Vm ["-esa|-enablesystemassertions|-dsa|-disablesystemassertions"];
        /// the largest heap, like 512m or 2g
        max_heap: Option<String> = Vm ["-Xmx<size>"];
        /// the initial heap
        initial_heap: Option<String> = Vm ["-Xms<size>"];
        /// the stack of each thread
        stack_size: Option<String> = Vm ["-Xss<size>"];
        /// only interpret; compile what is hot (the default); compile each method at its first call
        execution: Option<String> = Vm ["-Xint|-Xmixed|-Xcomp"];
        /// verify no class; all but the JDK's own (the default); all
        verification: Option<String> = Vm ["-Xverify:none|-noverify|-Xverify:remote|-Xverify:all|-Xverify|-verify"];
    }
    "Information" {
        /// print the JDK chosen, the class paths, and each class as it is loaded
        verbose: bool = Vm ["-verbose"];
        /// print each class as it is loaded
        verbose_class: bool = Vm ["-verbose:class"];
        /// print the version and exit; with two dashes, to standard output
        version: Option<String> = Last ["-version|--version"];
        /// print the version and go on; with two dashes, to standard output
        show_version: Option<String> = Launcher ["-showversion|--show-version"];
        /// print this help and exit; with two dashes, to standard output
        help: Option<String> = Last ["-?|-h|-help|--help"];
    }
    "Testing rjvm" {
        /// collect garbage at every nth allocation
        collect_every: Option<String> = Vm ["-XX:CollectEvery=<n>"];
        /// check the heap before and after each collection
        verify_heap: Option<bool> = Vm ["-XX:±VerifyHeap"];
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
        vm_kind: Option<String> = Launcher ["-server|-client"];
        /// no effect: there is no class data sharing archive
        share: Option<String> = Vm ["-Xshare:<mode>"];
        /// no effect: the collector sizes the young generation
        young_size: Option<String> = Vm ["-Xmn<size>"];
        /// no effect: exceptions always have their stack traces
        omit_stack_trace: Option<bool> = Vm ["-XX:±OmitStackTraceInFastThrow"];
    }
}

const USAGE: &str = "\
Usage: rjvm [options] <class> [args...]
       rjvm [options] -jar <file> [args...]
       rjvm [options] -m <module>[/<class>] [args...]

Everything after the class, file or module is passed to the program.
";

pub fn help() -> String {
    let mut text = USAGE.to_owned();
    for (title, flags) in SECTIONS {
        text += &format!("\n{title}:\n");
        for flag in *flags {
            text += &format!("  {}\n       {}\n", flag.spellings.join(", ").replace('|', ", "), flag.help);
        }
    }
    text
}

/// A whole command line.
#[derive(Debug)]
pub struct CommandLine {
    pub cmd: Cmd,
    /// The options that are the VM's rather than the launcher's.
    pub vm_arguments: Vec<OsString>,
    /// The first option that needs a module system.
    pub module_option: Option<OsString>,
    /// The words after the options.
    pub operands: Vec<OsString>,
}

impl CommandLine {
    /// Parses the words after the executable's name.
    pub fn parse(words: impl IntoIterator<Item = OsString>) -> Result<CommandLine, LaunchError> {
        let is_option = |word: &OsString| word.as_encoded_bytes().starts_with(b"-");
        let mut words = words.into_iter().peekable();
        let (mut rewritten, mut vm_arguments, mut module_option) = (Vec::new(), Vec::new(), None);
        while let Some(word) = words.next_if(is_option) {
            let (flag, found) = look_up(&word).ok_or_else(|| LaunchError::unrecognized(&word))?;
            let long = OsString::from(["--", flag.field].concat());
            let (for_clap, for_vm) = match found {
                Match::Switch => (long, word.clone()),
                Match::Value(value) => (assignment(&long, value), word.clone()),
                Match::ValueFollows => {
                    let missing = || LaunchError::MissingValue { option: word.clone(), requires: flag.requires };
                    let value = words.next_if(|next| !is_option(next)).ok_or_else(missing)?;
                    (assignment(&long, &value), assignment(flag.long_spelling().as_ref(), &value))
                }
            };
            rewritten.push(for_clap);
            if matches!(flag.role, Role::Vm | Role::Modules) {
                vm_arguments.push(for_vm);
            }
            if matches!(flag.role, Role::Modules | Role::MainModule) {
                module_option.get_or_insert(word);
            }
            if matches!(flag.role, Role::Last | Role::MainModule) {
                break;
            }
        }
        Ok(CommandLine { cmd: Cmd::try_parse_from(rewritten)?, vm_arguments, module_option, operands: words.collect() })
    }
}

impl Flag {
    fn long_spelling(&self) -> &'static str {
        let names = self.spellings.iter().filter_map(|spelling| Some(spelling.split_once(' ')?.0));
        names.max_by_key(|name| name.len()).unwrap_or_default()
    }
}

fn look_up(word: &OsStr) -> Option<(&'static Flag, Match<'_>)> {
    let mut flags = SECTIONS.iter().flat_map(|(_, flags)| *flags);
    flags.find_map(|flag| Some((flag, flag.spellings.iter().find_map(|spelling| spelling::matches(spelling, word))?)))
}

fn assignment(name: &OsStr, value: &OsStr) -> OsString {
    [name, value].join(OsStr::new("="))
}
