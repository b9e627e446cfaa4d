//! What the boot image keeps of the class library's state.
//!
//! An image has no threads, properties, open files or C libraries: every start runs the library's first and last boot
//! phases again, on code that is ready linked. It keeps the module graph, the method-handle machinery and other state
//! that is the same in every run. Only classes on the list in `pure.txt` keep their static fields. `inputs` checks
//! that those learn nothing from outside while an image is made, `rewind` undoes the rest, and `audit` checks that
//! nothing of it is left.

pub mod audit;
pub mod inputs;
pub mod resume;
pub mod rewind;

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::known::{self, KnownClass, known_classes};
use crate::runtime::{ClassId, FieldId};

/// The value of every path and name that the maker of an image is given, by which `audit` finds copies of them.
pub const UNBOUND: &str = "/unbound-in-boot-image";

known_classes! {
    VM = "jdk/internal/misc/VM";
    VM_8 = "sun/misc/VM";
    NATIVE_LIBRARIES = "jdk/internal/loader/NativeLibraries";
}

/// The classes whose initialisers every start runs before anything else, in this order.
static FIRST_INITIALIZED: [&KnownClass; 6] =
    [&super::boot::SYSTEM, &VM, &VM_8, &known::THREAD, &known::CLASS_LOADER, &NATIVE_LIBRARIES];

/// The fields of kept classes that each start sets anew.
const REBOUND_FIELDS: [(&str, &str); 4] = [
    ("java/nio/charset/Charset", "defaultCharset"),
    ("java/util/concurrent/ConcurrentHashMap", "NCPU"),
    ("java/util/ImmutableCollections", "SALT32L"),
    ("java/util/ImmutableCollections", "REVERSE"),
];

/// What becomes of a class's static state.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Kept,
    /// Its fields are emptied, and it has no initialiser.
    Emptied,
    /// Its fields are emptied, and its initialiser runs so early in each start that code need not check for it.
    Rerun,
    /// It is initialised when it is first used, as if it had only been loaded.
    Reset,
}

pub fn fate(class: ClassId) -> Fate {
    let is = |known: &KnownClass| known.loaded() == Some(class);
    match class.superclass {
        _ if class.is_hidden || class.is_array() || class.is_primitive() => Fate::Kept,
        _ if FIRST_INITIALIZED.into_iter().any(is) || is(&known::REFERENCE) => Fate::Rerun,
        Some(superclass) if fate(superclass) == Fate::Reset => Fate::Reset,
        _ if is_pure(class.name.bytes()) => Fate::Kept,
        _ if class.initializer().is_none() => Fate::Emptied,
        _ => Fate::Reset,
    }
}

/// Whether a static field has the same value in every run that starts from the image.
pub fn is_settled(field: FieldId) -> bool {
    fate(field.class) == Fate::Kept
        && !REBOUND_FIELDS.iter().any(|(class, name)| field.class.name.is(class) && field.name.is(name))
}

/// The longest entry that is the class, its outer class or a package around it decides.
fn is_pure(name: &[u8]) -> bool {
    static ENTRIES: LazyLock<FxHashSet<&[u8]>> = LazyLock::new(|| {
        let lines = include_str!("pure.txt").lines().filter(|line| !line.starts_with('#'));
        lines.flat_map(str::split_whitespace).map(str::as_bytes).collect()
    });
    let ends =
        (1..=name.len()).rev().filter(|&end| name.get(end).is_none_or(|&next| next == b'$') || name[end - 1] == b'/');
    let verdict = |entry: &[u8]| {
        let is_excepted = ENTRIES.contains(&[b"-", entry].concat()[..]);
        (is_excepted || ENTRIES.contains(entry)).then_some(!is_excepted)
    };
    ends.map(|end| &name[..end]).find_map(verdict).unwrap_or(false)
}
