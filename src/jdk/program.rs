//! What `java`'s launcher asks of the library: the version banner, the main class and the call of its `main`.

use std::ffi::{OsStr, OsString};

use super::known::{self, known_classes, known_fields, known_methods};
use super::properties::platform_string;
use super::{built_in, loaders};
use crate::options::Stream;
use crate::runtime::{ClassId, JResult, Symbol, Thread, strings, vm};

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

pub fn print_version(thread: &mut Thread, stream: Stream) -> JResult<()> {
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
