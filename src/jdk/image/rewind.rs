//! Takes a booted VM back to the state that an image holds.

use std::sync::atomic::Ordering;

use super::{Fate, fate, resume};
use crate::classfile::BasicType;
use crate::heap::Request;
use crate::jdk::known::{self, CLASS_LOADER, known_classes, known_fields, known_methods};
use crate::jdk::threads;
use crate::native;
use crate::runtime::{ClassId, FieldId, JResult, Loader, Obj, Thread, Value};

/// The fields that kept classes set in others, and that no initialiser touches.
const PRESERVED_FIELDS: [(&str, &str); 2] =
    [("java/lang/System", "bootLayer"), ("jdk/internal/misc/VM", "javaLangInvokeInited")];

known_classes! {
    CHARSET = "java/nio/charset/Charset";
    BOOT_LOADER = "jdk/internal/loader/BootLoader";
    MAP = "java/util/Map";
    PLAIN_LOADER = "java/security/SecureClassLoader";
}

known_fields! {
    DEFAULT_CHARSET: Obj = CHARSET."defaultCharset";
    BOOT_LIBRARIES: Obj = BOOT_LOADER."NATIVE_LIBS";
    SYSTEM_LOADER: Obj = CLASS_LOADER."scl";
    HAS_SYSTEM_LOADER: bool = CLASS_LOADER."sclSet";
}

known_methods! {
    CLEAR = MAP."clear" "()V";
}

/// JDK 8's method handles find the library's classes through the system loader, which would bring in the class path.
/// One that only asks the bootstrap loader stands in for it until the rewind.
pub fn stand_in_for_system_loader(thread: &mut Thread) -> JResult<()> {
    let class = PLAIN_LOADER.load(thread)?;
    let loader = thread.construct(class, "(Ljava/lang/ClassLoader;)V", &[Value::NULL])?;
    let statics = CLASS_LOADER.load(thread)?.mirror();
    SYSTEM_LOADER.set(statics, Some(loader));
    HAS_SYSTEM_LOADER.set(statics, true);
    Ok(())
}

pub fn all_classes() -> impl Iterator<Item = ClassId> {
    Loader::all().flat_map(|loader| loader.classes())
}

/// Empties all that is not kept. No Java code can run afterwards.
pub fn rewind(thread: &mut Thread) -> JResult<()> {
    forget_boot_libraries(thread)?;
    resume::bind_modules(thread, None, None);
    DEFAULT_CHARSET.set(CHARSET.load(thread)?.mirror(), None);
    threads::forget_all(thread);
    for class in all_classes() {
        let bound_to_c =
            class.methods.iter().filter(|method| method.binding.load(Ordering::Relaxed) >= native::FIRST_JNI_BINDING);
        bound_to_c.for_each(|method| method.binding.store(0, Ordering::Relaxed));
        let fate = fate(class);
        for field in class.fields.ids().filter(|&field| fate != Fate::Kept && is_emptied(field)) {
            class.mirror().set_value(field.offset, field.basic_type, Value::Void);
        }
        if fate == Fate::Reset {
            class.set_initialized(false);
        }
    }
    Ok(())
}

fn is_emptied(field: FieldId) -> bool {
    let is_preserved = PRESERVED_FIELDS.iter().any(|(class, name)| field.name.is(name) && field.class.name.is(class));
    field.is_static() && !is_preserved && field.attributes().constant_value(field.class.pool()).is_none()
}

/// From JDK 15 the bootstrap loader's C libraries are listed in a class that is kept.
fn forget_boot_libraries(thread: &mut Thread) -> JResult<()> {
    let holder = BOOT_LOADER.loaded().filter(|_| BOOT_LIBRARIES.exists());
    let Some(libraries) = holder.and_then(|class| BOOT_LIBRARIES.get(thread, class.mirror())) else { return Ok(()) };
    let list = libraries.class().fields.ids().find(|field| field.name.is("libraries"));
    let list = list.map(|field| libraries.get_value(thread, field.offset, BasicType::Reference));
    list.map_or(Ok(()), |list| CLEAR.call(thread, &[list]).map(drop))
}

/// Leaves only what lives, with no reference waiting for a thread that will never hear of it.
pub fn collect(thread: &mut Thread) {
    loop {
        thread.collect(Request::Full);
        let had_pending = thread.scope(|thread| {
            let head = thread.take_pending_references();
            let pending = std::iter::successors(head, |&reference| known::REFERENCE_DISCOVERED.get(thread, reference));
            pending.collect::<Vec<_>>().into_iter().for_each(|it| known::REFERENCE_DISCOVERED.set(it, None));
            head.is_some()
        });
        if !had_pending {
            return;
        }
    }
}

/// Lets the initialisers that code has been told not to check for run again.
pub fn finish() {
    all_classes().filter(|&class| fate(class) == Fate::Rerun).for_each(|class| class.set_initialized(false));
}
