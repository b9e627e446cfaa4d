//! What `java`'s launcher asks of the library: the version banner, the main class and the call of its `main`.

use std::ffi::{OsStr, OsString};

use super::known::{self, known_classes, known_methods};
use super::properties::platform_string;
use super::{built_in, loaders};
use crate::options::Stream;
use crate::runtime::{ClassId, JResult, Thread, strings, vm};

const LAUNCHER_ATTRIBUTES: [&str; 5] =
    ["Add-Exports", "Add-Opens", "Enable-Native-Access", "JavaFX-Application-Class", "Launcher-Agent-Class"];

known_classes! {
    HELPER = "sun/launcher/LauncherHelper";
    VERSION = "java/lang/VersionProps";
    VERSION_8 = "sun/misc/Version";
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

pub fn call_main(thread: &mut Thread, class: ClassId, arguments: &[OsString]) -> JResult<()> {
    let main = thread.method_named(class, "main", "([Ljava/lang/String;)V")?;
    let string = known::STRING.load(thread)?;
    let arguments =
        thread.new_object_array(string, arguments, |thread, argument| platform_string(thread, argument).map(Some))?;
    class.initialize(thread)?;
    thread.call(main, &[arguments.into()]).map(drop)
}
