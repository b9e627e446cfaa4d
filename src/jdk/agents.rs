//! Java agents: starting one from its jar, and passing class files through their transformers.
//!
//! The VM takes the place of the JDK's libinstrument, which would need JVMTI.

use std::borrow::Cow;
use std::cell::RefCell;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::RwLock;

use super::known::{CLASS, errors, known_classes, known_fields, known_methods};
use super::loaders;
use super::properties::platform_string;
use crate::classfile::BasicType;
use crate::classpath::Archive;
use crate::runtime::roots::Strength;
use crate::runtime::{ClassId, JResult, LoaderId, Obj, Root, Symbol, Thread, Thrown, Value, strings, vm};

known_classes! {
    INSTRUMENTATION = "sun/instrument/InstrumentationImpl";
    DEFINITION = "java/lang/instrument/ClassDefinition";
    UNMODIFIABLE = "java/lang/instrument/UnmodifiableClassException";
    MODULES = "jdk/internal/module/Modules";
}

known_fields! {
    DEFINED_CLASS: Obj = DEFINITION."mClass";
    DEFINING_BYTES: Obj = DEFINITION."mClassFile";
    REDEFINED_COUNT: i32 = CLASS."classRedefinedCount";
}

known_methods! {
    NEW_WITH_WARNING = INSTRUMENTATION."<init>" "(JZZZ)V";
    PREMAIN = INSTRUMENTATION."loadClassAndCallPremain" "(Ljava/lang/String;Ljava/lang/String;)V";
    AGENTMAIN = INSTRUMENTATION."loadClassAndCallAgentmain" "(Ljava/lang/String;Ljava/lang/String;)V";
    TRANSFORM = INSTRUMENTATION."transform"
        "(Ljava/lang/Module;Ljava/lang/ClassLoader;Ljava/lang/String;Ljava/lang/Class;Ljava/security/ProtectionDomain;[BZ)[B";
    TRANSFORM_8 = INSTRUMENTATION."transform"
        "(Ljava/lang/ClassLoader;Ljava/lang/String;Ljava/lang/Class;Ljava/security/ProtectionDomain;[BZ)[B";
    LOAD_MODULE = MODULES."loadModule" "(Ljava/lang/String;)Ljava/lang/Module;";
    NOTE_TRANSFORMED = MODULES."transformedByAgent" "(Ljava/lang/Module;)V";
}

pub struct Agent {
    pub jar: PathBuf,
    pub can_retransform: bool,
    instrumentation: Option<Root>,
    /// Whether it has ordinary transformers, and retransforming ones.
    has_transformers: [bool; 2],
}

/// The library knows each by its index.
pub static AGENTS: RwLock<Vec<Agent>> = RwLock::new(Vec::new());
static HAS_AGENTS: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// The agents whose transformers are running, and so do not see the classes that they load.
    static BUSY: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) };
}

/// Who asks for an agent.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Occasion {
    CommandLine,
    MainJar,
    Attachment,
}

pub enum StartError {
    /// What is wrong with the jar.
    BadJar(String),
    Threw(Thrown),
}

impl From<Thrown> for StartError {
    fn from(thrown: Thrown) -> Self {
        Self::Threw(thrown)
    }
}

/// Starts the agent that `jar=options` or `jar` names.
pub fn start(thread: &mut Thread, request: &OsStr, occasion: Occasion) -> Result<(), StartError> {
    let mut parts = request.as_bytes().splitn(2, |&byte| byte == b'=').map(OsStr::from_bytes);
    let (path, options) = match occasion {
        Occasion::MainJar => (Path::new(request), Some(OsStr::new(""))),
        _ => (Path::new(parts.next().unwrap_or_default()), parts.next()),
    };
    let archive = Archive::open(path).ok();
    let unreadable =
        || StartError::BadJar(format!("Error opening zip file or JAR manifest missing : {}", path.display()));
    let manifest = archive.as_ref().and_then(Archive::manifest).ok_or_else(unreadable)?;
    let (attribute, entry) = match occasion {
        Occasion::CommandLine => ("Premain-Class", &PREMAIN),
        Occasion::MainJar => ("Launcher-Agent-Class", &AGENTMAIN),
        Occasion::Attachment => ("Agent-Class", &AGENTMAIN),
    };
    let nameless =
        || StartError::BadJar(format!("Failed to find {attribute} manifest attribute in {}", path.display()));
    let class_name = strings::from_str(thread, manifest.get(attribute).ok_or_else(nameless)?.trim())?;
    let allows = |name| manifest.get(name).is_some_and(|value| value.trim().eq_ignore_ascii_case("true"));

    let real_path = path.canonicalize().map_err(|_| unreadable())?;
    vm().classpath.append_to_boot_from(&real_path, manifest.get("Boot-Class-Path").unwrap_or_default());
    if occasion != Occasion::MainJar {
        append_to_system_path(thread, path.as_os_str())?;
    }
    // JDK 8 does not say whether there are ordinary transformers.
    let has_transformers = [!vm().jdk.has_modules(), false];
    let agent = Agent {
        jar: path.into(),
        can_retransform: allows("Can-Retransform-Classes"),
        instrumentation: None,
        has_transformers,
    };
    let instrumentation = register(thread, agent, allows("Can-Redefine-Classes"), occasion)?;
    let options = options.map(|options| platform_string(thread, options)).transpose()?;
    Ok(entry.call(thread, &[instrumentation.into(), class_name.into(), options.into()]).map(drop)?)
}

fn register(thread: &mut Thread, agent: Agent, can_redefine: bool, occasion: Occasion) -> JResult<Obj> {
    if vm().jdk.has_modules() {
        let module = strings::from_str(thread, "java.instrument")?;
        LOAD_MODULE.call(thread, &[module.into()])?;
    }
    let class = INSTRUMENTATION.initialized(thread)?;
    let index = {
        let mut agents = AGENTS.write();
        agents.push(agent);
        agents.len() - 1
    };
    let warns = occasion == Occasion::Attachment && !vm().options.flags.was_given("EnableDynamicAgentLoading");
    let arguments = [Value::Long(index as i64), can_redefine.into(), false.into(), warns.into()];
    let instrumentation = match NEW_WITH_WARNING.exists(thread) {
        true => thread.construct(class, "(JZZZ)V", &arguments)?,
        false => thread.construct(class, "(JZZ)V", &arguments[..3])?,
    };
    AGENTS.write()[index].instrumentation = Some(vm().roots.add_global(Strength::Strong, Some(instrumentation)));
    HAS_AGENTS.store(true, Ordering::Release);
    Ok(instrumentation)
}

pub fn append_to_system_path(thread: &mut Thread, jar: &OsStr) -> JResult<()> {
    let loader = loaders::system_loader(thread)?.object();
    let (loader, jar) = (thread.non_null(loader)?, platform_string(thread, jar)?);
    let [name, descriptor] = ["appendToClassPathForInstrumentation", "(Ljava/lang/String;)V"].map(Symbol::intern);
    let append = loader.class().find_method(name, descriptor).filter(|method| !method.is_static());
    let append =
        append.ok_or_else(|| thread.throw(&errors::UNSUPPORTED_OPERATION, "the system class loader takes no jars"))?;
    thread.call(append, &[loader.into(), jar.into()]).map(drop)
}

pub fn set_has_transformers(agent: usize, can_retransform: bool, has_any: bool) {
    AGENTS.write()[agent].has_transformers[usize::from(can_retransform)] = has_any;
}

/// Whether class files may have to pass through transformers.
#[inline]
pub fn exist() -> bool {
    HAS_AGENTS.load(Ordering::Acquire)
}

/// The class that a class file is for.
pub struct Subject {
    pub name: Option<Symbol>,
    pub loader: LoaderId,
    pub protection_domain: Option<Obj>,
    pub redefined: Option<ClassId>,
}

impl Subject {
    /// Passes a class file through the agents' retransforming transformers, or else through their ordinary ones.
    pub fn transform<'a>(&self, thread: &mut Thread, bytes: &'a [u8], can_retransform: bool) -> JResult<Cow<'a, [u8]>> {
        let (mut bytes, count) = (Cow::Borrowed(bytes), AGENTS.read().len());
        for index in 0..count {
            let wants =
                |agent: &Agent| agent.instrumentation.filter(|_| agent.has_transformers[usize::from(can_retransform)]);
            let Some(instrumentation) = wants(&AGENTS.read()[index]) else { continue };
            if BUSY.try_with(|busy| busy.borrow().contains(&index)).unwrap_or(true) {
                continue;
            }
            BUSY.with_borrow_mut(|busy| busy.push(index));
            let changed = thread.scope(|thread| self.offer(thread, instrumentation, &bytes, can_retransform));
            BUSY.with_borrow_mut(Vec::pop);
            bytes = changed?.map_or(bytes, Cow::Owned);
        }
        Ok(bytes)
    }

    fn offer(&self, thread: &mut Thread, to: Root, bytes: &[u8], can_retransform: bool) -> JResult<Option<Vec<u8>>> {
        let module =
            self.name.and_then(|name| loaders::named_module(self.loader, name)).and_then(|it| it.object.object());
        let name = self.name.map(|name| strings::from_modified_utf8(thread, name.bytes())).transpose()?;
        let mut arguments: Vec<Value> =
            vec![to.object().into(), self.loader.object().into(), name.into(), self.redefined.into()];
        let array = thread.new_primitive_array(BasicType::Byte, bytes)?;
        arguments.extend([self.protection_domain.into(), array.into(), Value::from(can_retransform)]);
        let changed = if vm().jdk.has_modules() {
            arguments.insert(1, module.into());
            TRANSFORM.call(thread, &arguments)?
        } else {
            TRANSFORM_8.call(thread, &arguments)?
        };
        let Some(changed) = changed.object() else { return Ok(None) };
        // The new code may call the agent's classes.
        if module.is_some() {
            NOTE_TRANSFORMED.call(thread, &[module.into()])?;
        }
        Ok(Some(changed.elements(thread).to_vec()))
    }
}
