//! Watches each call while an image is made, for what the state that is kept learns from outside.
//!
//! A property that it reads becomes an input of the image: a launch that sets it boots cold. Anything else from
//! outside, such as a property that the platform supplies, the clock or a C function, cancels the image.

use std::collections::BTreeSet;

use parking_lot::Mutex;

use super::{Fate, fate};
use crate::interpreter::Register;
use crate::native;
use crate::runtime::frames::{self, java_frames};
use crate::runtime::{MethodId, Thread};

/// The methods that take a property's name as their first declared argument.
const PROPERTY_READERS: [(&str, &str); 4] = [
    ("java/util/Properties", "getProperty"),
    ("java/util/Properties", "containsKey"),
    ("jdk/internal/misc/VM", "getSavedProperty"),
    ("sun/misc/VM", "getSavedProperty"),
];

/// The properties that differ between launches without any `-D`, by a part of their names.
const PLATFORM_PROPERTIES: [&str; 6] =
    ["user.", ".encoding", "java.class.path", "java.library.path", "os.version", "sun.java.command"];

/// The VM's own natives whose results differ between runs.
const UNSTEADY_NATIVES: [&str; 8] = [
    "availableProcessors",
    "currentTimeMillis",
    "nanoTime",
    "getNanoTimeAdjustment",
    "maxMemory",
    "getRuntimeArguments",
    "start0",
    "handle0",
];

/// Methods, and the inputs that may be read under them, by the start of their names.
const HARMLESS: [(&str, &str, &str); 7] = [
    // `resume` replaces what these make of them.
    ("java/util/ImmutableCollections", "<clinit>", "nanoTime"),
    ("java/util/concurrent/ConcurrentHashMap", "<clinit>", "availableProcessors"),
    ("jdk/internal/loader/ClassLoaders", "<clinit>", ""),
    // These only feed counters, which are not kept.
    ("jdk/internal/module/ModuleBootstrap", "boot", "nanoTime"),
    ("java/lang/ClassLoader", "loadClass", "nanoTime"),
    // JDK 8 puts descriptors together with `String.format`.
    ("java/lang/invoke/TypeConvertingMethodAdapter", "boxingDescriptor", ""),
    ("java/lang/StringUTF16", "<clinit>", "isBigEndian"),
];

#[derive(Default)]
pub struct Inputs {
    pub properties: BTreeSet<String>,
    /// Why the state cannot be kept.
    pub faults: BTreeSet<String>,
    /// Whether what runs outside any initialiser lasts. The first boot phase, which each start repeats, does not.
    is_lasting: bool,
}

static INPUTS: Mutex<Option<Inputs>> = Mutex::new(None);

pub fn begin_lasting_work() {
    INPUTS.lock().get_or_insert_default().is_lasting = true;
}

pub fn take() -> Inputs {
    INPUTS.lock().take().unwrap_or_default()
}

/// Looks at the call that made the thread's newest frame.
pub fn observe(thread: &Thread, method: MethodId) {
    let is_reader = PROPERTY_READERS.iter().any(|(class, name)| method.name.is(name) && method.class.name.is(class));
    let is_unsteady =
        method.is_native() && (native::is_in_c(method) || UNSTEADY_NATIVES.iter().any(|it| method.name.is(it)));
    if !is_reader && !is_unsteady {
        return;
    }
    let mut inputs = INPUTS.lock();
    let inputs = inputs.get_or_insert_default();
    let reader = java_frames(thread).map(|frame| frame.method()).find(|method| method.is_initializer());
    if !reader.map_or(inputs.is_lasting, |initializer| fate(initializer.class) == Fate::Kept) {
        return;
    }
    let reader = reader.map_or("the boot".into(), |initializer| initializer.class.to_string());
    let property = is_reader.then(|| frames::reference_in(thread, 0, Register((!method.is_static()).into()))).flatten();
    let input = property.map_or_else(|| method.name.to_string(), |name| name.to_rust_string(thread));
    let excuses = |caller: MethodId| {
        let applies = |(class, name, start): &(&str, &str, &str)| {
            caller.class.name.is(class) && caller.name.is(name) && input.starts_with(start)
        };
        HARMLESS.iter().any(applies)
    };
    let mut callers = java_frames(thread).map(|frame| frame.method());
    if callers.find(|&caller| excuses(caller) || caller.is_initializer()).is_some_and(excuses) {
        return;
    }
    if is_unsteady || PLATFORM_PROPERTIES.iter().any(|part| input.contains(part)) {
        inputs.faults.insert(format!("{reader} depends on {input}"));
    } else {
        inputs.properties.insert(input);
    }
}
