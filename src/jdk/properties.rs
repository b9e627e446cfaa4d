//! The system properties that the VM supplies. The library adds the platform's and its own.

use std::env;
use std::ffi::{CString, OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use super::known::{known_classes, known_methods};
use crate::classfile::BasicType;
use crate::native::jni;
use crate::runtime::{JResult, Obj, Thread, Value, strings, vm};

const SYSTEM_LIBRARY_PATH: &str = "/usr/java/packages/lib:/usr/lib/x86_64-linux-gnu:/usr/lib64:/lib64:/lib:/usr/lib";

known_classes! {
    PROPERTIES = "java/util/Properties";
}

known_methods! {
    SET_PROPERTY = PROPERTIES."setProperty" "(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/Object;";
}

/// Names and values, of which the last of a name counts.
pub fn of_vm() -> Vec<(OsString, OsString)> {
    let (jdk, options, classpath) = (&vm().jdk, &vm().options, &vm().classpath);
    let join = |paths: Vec<OsString>| paths.join(OsStr::new(":"));
    let specification = if jdk.has_modules() { jdk.release.to_string() } else { format!("1.{}", jdk.release) };
    let mut properties: Vec<(&str, OsString)> = vec![
        ("java.vm.specification.name", "Java Virtual Machine Specification".into()),
        ("java.vm.specification.vendor", "Oracle Corporation".into()),
        ("java.vm.specification.version", specification.into()),
        ("java.vm.name", env!("CARGO_PKG_NAME").into()),
        ("java.vm.vendor", env!("CARGO_PKG_NAME").into()),
        ("java.vm.version", env!("CARGO_PKG_VERSION").into()),
        ("java.vm.info", if options.interpret_only { "interpreted mode" } else { "mixed mode" }.into()),
        ("java.home", jdk.home.clone().into()),
        ("sun.boot.library.path", jdk.library_dir.clone().into()),
        (
            "java.library.path",
            join(env::var_os("LD_LIBRARY_PATH").into_iter().chain([SYSTEM_LIBRARY_PATH.into()]).collect()),
        ),
        ("java.class.path", classpath.user_path()),
        ("sun.nio.MaxDirectMemorySize", "-1".into()),
    ];
    if !options.interpret_only {
        properties.push(("sun.management.compiler", env!("CARGO_PKG_NAME").into()));
    }
    if jdk.has_modules() {
        properties.push(("jdk.debug", "release".into()));
    } else {
        properties.extend([
            ("sun.boot.class.path", classpath.boot_path()),
            ("java.ext.dirs", join(jdk.classes.extension_dirs().into_iter().map(Into::into).collect())),
            ("java.endorsed.dirs", jdk.home.join("lib/endorsed").into()),
        ]);
    }
    // The library removes these as it builds the module graph, which an image has done.
    let is_used_up = |name: &OsStr| vm().is_restored() && is_module_option(name) && name != "jdk.module.main";
    let given = options.properties.iter().filter(|(name, _)| !is_used_up(name)).cloned();
    properties.into_iter().map(|(name, value)| (name.into(), value)).chain(given).collect()
}

/// Whether a property stands for an option that shapes the module graph.
pub fn is_module_option(name: &OsStr) -> bool {
    name.as_bytes().starts_with(b"jdk.module.")
}

/// A string that came from the command line or the environment, read in the locale's encoding.
pub fn platform_string(thread: &mut Thread, text: &OsStr) -> JResult<Obj> {
    let decoder = (!text.is_ascii()).then(|| jni::libjava_function(thread, "JNU_NewStringPlatform")).flatten();
    let Some((decoder, text)) = decoder.zip(CString::new(text.as_bytes()).ok()) else {
        return strings::from_str(thread, &text.to_string_lossy());
    };
    // SAFETY: the function takes a C string and returns a `jstring`.
    let string =
        unsafe { jni::call_function(thread, decoder, [Value::Long(text.as_ptr() as i64)], BasicType::Reference) }?;
    thread.non_null(string.object())
}

/// Adds the VM's properties to a `Properties`, which is how libjava asks for them up to JDK 11.
pub fn add_to(thread: &mut Thread, properties: Obj) -> JResult<()> {
    of_vm().iter().try_for_each(|(name, value)| {
        let arguments =
            [properties.into(), platform_string(thread, name)?.into(), platform_string(thread, value)?.into()];
        SET_PROPERTY.call(thread, &arguments).map(drop)
    })
}
