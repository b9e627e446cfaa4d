//! What `java`'s launcher asks of the library: the version banner, the main class and the call of its `main`.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use super::known::{self, known_classes, known_methods};
use super::properties::platform_string;
use crate::classfile::BasicType;
use crate::options::Stream;
use crate::runtime::{ClassId, JResult, Obj, Thread, vm};

known_classes! {
    HELPER = "sun/launcher/LauncherHelper";
    VERSION = "java/lang/VersionProps";
    VERSION_8 = "sun/misc/Version";
}

known_methods! {
    CHECK_AND_LOAD_MAIN = HELPER."checkAndLoadMain" "(ZILjava/lang/String;)Ljava/lang/Class;";
    DECODE = HELPER."makePlatformString" "(Z[B)Ljava/lang/String;";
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
    let arguments = [true.into(), (mode as i32).into(), decode(thread, name)?.into()];
    let mirror = CHECK_AND_LOAD_MAIN.call(thread, &arguments)?.object();
    Ok(thread.non_null(mirror)?.mirrored())
}

pub fn call_main(thread: &mut Thread, class: ClassId, arguments: &[OsString]) -> JResult<()> {
    let main = thread.method_named(class, "main", "([Ljava/lang/String;)V")?;
    let string = known::STRING.load(thread)?;
    let arguments = thread.new_object_array(string, arguments, |thread, argument| decode(thread, argument))?;
    class.initialize(thread)?;
    thread.call(main, &[arguments.into()]).map(drop)
}

/// A word of the command line, read in the locale's encoding.
fn decode(thread: &mut Thread, word: &OsStr) -> JResult<Option<Obj>> {
    if word.is_ascii() {
        return platform_string(thread, word).map(Some);
    }
    let bytes = thread.new_primitive_array(BasicType::Byte, word.as_bytes())?;
    Ok(DECODE.call(thread, &[true.into(), bytes.into()])?.object())
}
