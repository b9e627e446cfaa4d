//! What `java`'s launcher asks of the library: the version banner, the main class and the call of its `main`.

use std::ffi::{OsStr, OsString};

use super::known::{self, known_classes, known_fields, known_methods};
use super::properties::platform_string;
use super::{built_in, loaders};
use crate::options::Stream;
use crate::runtime::{ClassId, JResult, Symbol, Thread, Value, strings, vm};

const MAIN_WITH_ARGUMENTS: &str = "([Ljava/lang/String;)V";
/// A bit of JDK 21's `mainType`.
const WITHOUT_ARGUMENTS: i32 = 1;
const LAUNCHER_ATTRIBUTES: [&str; 5] =
    ["Add-Exports", "Add-Opens", "Enable-Native-Access", "JavaFX-Application-Class", "Launcher-Agent-Class"];

known_classes! {
    HELPER = "sun/launcher/LauncherHelper";
    VERSION = "java/lang/VersionProps";
    VERSION_8 = "sun/misc/Version";
}

known_fields! {
    MAIN_TYPE: i32 = HELPER."mainType";
}

known_methods! {
    CHECK_AND_LOAD_MAIN = HELPER."checkAndLoadMain" "(ZILjava/lang/String;)Ljava/lang/Class;";
    SHOW_SETTINGS = HELPER."showSettings" "(ZLjava/lang/String;JJJ)V";
    SHOW_SETTINGS_8 = HELPER."showSettings" "(ZLjava/lang/String;JJJZ)V";
    LIST_MODULES = HELPER."listModules" "()V";
    DESCRIBE_MODULE = HELPER."describeModule" "(Ljava/lang/String;)V";
    PRINT_VERSION = VERSION."print" "(Z)V";
    PRINT_VERSION_8 = VERSION_8."print" "()V";
}

/// What names the main class, numbered as `LauncherHelper` numbers it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Class = 1,
    Jar = 2,
    Module = 3,
}

/// What is asked of the library in place of running a program.
#[derive(Clone, Debug, PartialEq)]
pub enum Query {
    Version(Stream),
    FullVersion(Stream),
    Modules,
    Module(OsString),
    /// Booting is the whole job.
    Nothing,
}

pub fn answer(thread: &mut Thread, query: &Query) -> JResult<()> {
    match query {
        Query::Version(stream) => print_version(thread, *stream),
        Query::FullVersion(stream) => print_full_version(thread, *stream),
        Query::Modules => LIST_MODULES.call(thread, &[]).map(drop),
        Query::Module(name) => {
            let name = platform_string(thread, name)?;
            DESCRIBE_MODULE.call(thread, &[name.into()]).map(drop)
        }
        Query::Nothing => Ok(()),
    }
}

/// Prints what the options want to see before the program runs.
pub fn announce(thread: &mut Thread) -> JResult<()> {
    let options = &vm().options;
    if let Some(option) = &options.show_settings {
        // A size of zero was not given, and the library then asks for the estimate.
        let flags = &options.flags;
        let max_heap = if flags.was_given("MaxHeapSize") { flags.max_heap } else { 0 };
        let mut arguments = vec![true.into(), strings::from_str(thread, option)?.into()];
        arguments.extend([flags.initial_heap, max_heap, flags.stack_kilobytes << 10].map(|it| Value::Long(it as i64)));
        match SHOW_SETTINGS.exists(thread) {
            true => SHOW_SETTINGS.call(thread, &arguments)?,
            false => SHOW_SETTINGS_8.call(thread, &[&arguments[..], &[true.into()]].concat())?,
        };
    }
    options.show_version.map_or(Ok(()), |stream| print_version(thread, stream))
}

fn print_full_version(thread: &mut Thread, stream: Stream) -> JResult<()> {
    let class = if vm().jdk.has_modules() { &VERSION } else { &VERSION_8 }.initialized(thread)?;
    let [name, version] = ["launcher_name", "java_runtime_version"].map(|wanted| {
        let field = class.fields.iter().find(|field| field.name.bytes().eq_ignore_ascii_case(wanted.as_bytes()));
        let text = field.and_then(|field| class.mirror().get_object(thread, field.offset));
        text.map(|text| text.to_rust_string(thread)).unwrap_or_default()
    });
    stream.say(&match stream {
        Stream::Stdout => format!("{name} {version}"),
        Stream::Stderr => format!("{name} full version \"{version}\""),
    });
    Ok(())
}

/// The module and class that compile and run a source file.
pub fn source_launcher() -> &'static str {
    match vm().jdk.release {
        ..22 => "jdk.compiler/com.sun.tools.javac.launcher.Main",
        _ => "jdk.compiler/com.sun.tools.javac.launcher.SourceLauncher",
    }
}

fn print_version(thread: &mut Thread, stream: Stream) -> JResult<()> {
    match vm().jdk.has_modules() {
        true => PRINT_VERSION.call(thread, &[(stream == Stream::Stderr).into()]).map(drop),
        false => PRINT_VERSION_8.call(thread, &[]).map(drop),
    }
}

/// Loads and checks the main class. If it will not do, the library says why and exits.
pub fn load_main_class(thread: &mut Thread, mode: Mode, name: &OsStr) -> JResult<ClassId> {
    let (mode, name) = match plain_main_class().filter(|_| mode == Mode::Jar) {
        Some(class) => (Mode::Class, strings::from_str(thread, class)?),
        None => (mode, platform_string(thread, name)?),
    };
    // JDK 8's helper would go past the VM to the loader. It meets any failure again, and reports it.
    if mode == Mode::Class {
        let loader = loaders::system_loader(thread)?;
        let early = built_in::load(thread, loader, name.to_internal_name(thread));
        early.map_or_else(|thrown| thread.discard(thrown), drop);
    }
    let arguments = [true.into(), (mode as i32).into(), name.into()];
    let mirror = CHECK_AND_LOAD_MAIN.call(thread, &arguments)?.object();
    Ok(thread.non_null(mirror)?.mirrored())
}

/// The main jar's `Main-Class`, if its manifest asks nothing else of the launcher.
fn plain_main_class() -> Option<&'static str> {
    let manifest = vm().classpath.main_jar()?.manifest()?;
    manifest.main_class().filter(|_| LAUNCHER_ATTRIBUTES.iter().all(|name| manifest.get(name).is_none()))
}

/// Calls the `main` that the library has accepted: from JDK 21 it may lack the parameter, or need an instance.
pub fn call_main(thread: &mut Thread, class: ClassId, words: &[OsString]) -> JResult<()> {
    if vm().options.dry_run {
        return Ok(());
    }
    let takes_words = takes_arguments(thread, class)?;
    let main = thread.method_named(class, "main", if takes_words { MAIN_WITH_ARGUMENTS } else { "()V" })?;
    class.initialize(thread)?;
    let mut arguments = Vec::new();
    if !main.is_static() {
        arguments.push(thread.construct(class, "()V", &[])?.into());
    }
    if takes_words {
        let string = known::STRING.load(thread)?;
        let array = thread.new_object_array(string, words, |thread, word| platform_string(thread, word).map(Some))?;
        arguments.push(array.into());
    }
    if main.is_static() { thread.call(main, &arguments) } else { thread.call_virtual(main, &arguments) }.map(drop)
}

fn takes_arguments(thread: &mut Thread, class: ClassId) -> JResult<bool> {
    let helper = HELPER.load(thread)?.mirror();
    if MAIN_TYPE.exists() {
        return Ok(MAIN_TYPE.get(helper) & WITHOUT_ARGUMENTS == 0);
    }
    let main = class.find_method(Symbol::intern("main"), Symbol::intern(MAIN_WITH_ARGUMENTS));
    Ok(main.is_some_and(|main| !main.is_private()))
}
