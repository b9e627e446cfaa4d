//! Binds what an image has kept to this run.

use super::{FIRST_INITIALIZED, VM};
use crate::classfile::BasicType;
use crate::jdk::boot::SYSTEM;
use crate::jdk::known::{known_classes, known_fields, known_methods};
use crate::jdk::properties::platform_string;
use crate::os::clock;
use crate::runtime::{JResult, Obj, Thread, Value, vm};

const MODULES_ARE_READY: i32 = 2;

known_classes! {
    CONCURRENT_MAP = "java/util/concurrent/ConcurrentHashMap";
    IMMUTABLES = "java/util/ImmutableCollections";
    LOADERS = "jdk/internal/loader/ClassLoaders";
    CLASS_PATH = "jdk/internal/loader/URLClassPath";
    ACCESS_LOGGER = "jdk/internal/module/IllegalAccessLogger";
}

known_fields! {
    PROCESSORS: i32 = CONCURRENT_MAP."NCPU";
    ITERATION_SALT: i64 = IMMUTABLES."SALT32L";
    ITERATES_IN_REVERSE: bool = IMMUTABLES."REVERSE";
    APPLICATION_LOADER: Obj = LOADERS."APP_LOADER";
    LOGGER: Obj = ACCESS_LOGGER."logger";
    WARNING_STREAM: Obj = ACCESS_LOGGER."warningStream";
    STANDARD_ERROR: Obj = SYSTEM."err";
}

known_methods! {
    SET_INIT_LEVEL = VM."initLevel" "(I)V";
}

/// Comes before any other Java code.
pub fn begin(thread: &mut Thread) -> JResult<()> {
    PROCESSORS.set(CONCURRENT_MAP.load(thread)?.mirror(), vm().options.processors() as i32);
    // Where the salt has this name it decides nothing but the order of iteration.
    if let Some(class) = IMMUTABLES.loaded().filter(|_| ITERATION_SALT.exists()) {
        let salt = crate::runtime::table::hash(clock::monotonic().subsec_nanos());
        ITERATION_SALT.set(class.mirror(), (salt << 1).into());
        ITERATES_IN_REVERSE.set(class.mirror(), salt & 1 == 0);
    }
    FIRST_INITIALIZED.iter().filter_map(|class| class.loaded()).try_for_each(|class| class.initialize(thread))
}

/// Takes the place of the library's second boot phase.
pub fn modules(thread: &mut Thread) -> JResult<()> {
    let options = &vm().options;
    let path = options.property("java.class.path").map_or_else(|| vm().classpath.user_path(), Into::into);
    let is_absent = path.is_empty() && options.property("jdk.module.main").is_some();
    let path = if is_absent { Value::NULL } else { platform_string(thread, &path)?.into() };
    let class = CLASS_PATH.load(thread)?;
    let class_path = thread.construct(class, "(Ljava/lang/String;Z)V", &[path, false.into()])?;
    let statics = SYSTEM.load(thread)?.mirror();
    let errors = STANDARD_ERROR.get(thread, statics);
    bind_modules(thread, Some(class_path), errors);
    SET_INIT_LEVEL.call(thread, &[MODULES_ARE_READY.into()]).map(drop)
}

pub(super) fn bind_modules(thread: &Thread, class_path: Option<Obj>, errors: Option<Obj>) {
    if let Some(loader) = LOADERS.loaded().and_then(|class| APPLICATION_LOADER.get(thread, class.mirror())) {
        // Up to JDK 15 both the loader's class and its superclass have the field.
        let fields =
            loader.class().ancestry().flat_map(|class| class.fields.get()).filter(|field| field.name.is("ucp"));
        fields.for_each(|field| loader.set_value(field.offset, BasicType::Reference, class_path.into()));
    }
    if let Some(logger) = ACCESS_LOGGER.loaded().and_then(|class| LOGGER.get(thread, class.mirror())) {
        WARNING_STREAM.set(logger, errors);
    }
}
