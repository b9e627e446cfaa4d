//! Booting the class library, and shutting it down.

use super::image::{inputs, resume, rewind};
use super::known::{self, errors, known_classes, known_fields, known_methods};
use super::{built_in, invoke, loaders, references, signals, threads};
use crate::os;
use crate::runtime::{ClassId, JResult, Thread, vm};

known_classes! {
    SYSTEM = "java/lang/System";
    SHUTDOWN = "java/lang/Shutdown";
    REFLECTED_METHOD = "java/lang/reflect/Method";
    UNSAFE_CONSTANTS = "jdk/internal/misc/UnsafeConstants";
}

known_fields! {
    ADDRESS_SIZE: i32 = UNSAFE_CONSTANTS."ADDRESS_SIZE0";
    PAGE_SIZE: i32 = UNSAFE_CONSTANTS."PAGE_SIZE";
    UNALIGNED_ACCESS: bool = UNSAFE_CONSTANTS."UNALIGNED_ACCESS";
}

known_methods! {
    INITIALIZE_SYSTEM_CLASS = SYSTEM."initializeSystemClass" "()V";
    INIT_PHASE_1 = SYSTEM."initPhase1" "()V";
    INIT_PHASE_2 = SYSTEM."initPhase2" "(ZZ)I";
    INIT_PHASE_3 = SYSTEM."initPhase3" "()V";
    RUN_SHUTDOWN_HOOKS = SHUTDOWN."shutdown" "()V";
}

/// Brings the library up on the calling thread, which becomes the Java thread `main`.
pub fn start(thread: &mut Thread) -> JResult<()> {
    first_phase(thread)?;
    references::start_hand_over(thread)?;
    signals::start_dispatcher(thread)?;
    if vm().jdk.has_modules() {
        if vm().is_restored() { resume::modules(thread) } else { second_phase(thread) }?;
        INIT_PHASE_3.call(thread, &[])?;
    }
    loaders::system_loader(thread).map(|loader| built_in::take_over(thread, loader))
}

/// Boots as far as an image goes.
pub fn start_for_image(thread: &mut Thread) -> JResult<()> {
    first_phase(thread)?;
    inputs::begin_lasting_work();
    if vm().jdk.has_modules() { second_phase(thread) } else { rewind::stand_in_for_system_loader(thread) }
}

/// The main thread, the properties and the standard streams.
fn first_phase(thread: &mut Thread) -> JResult<()> {
    vm().load_first_classes(thread)?;
    if vm().is_restored() {
        resume::begin(thread)?;
    }
    known::THROWABLE.load(thread)?;
    for class in [&known::STRING, &SYSTEM, &known::CLASS] {
        class.initialized(thread)?;
    }
    threads::attach_main(thread)?;
    // The first gives the library its access to reflection; the others start the reference threads.
    for class in [&REFLECTED_METHOD, &known::REFERENCE, &known::FINALIZER] {
        class.initialized(thread)?;
    }
    os::signals::prepare();
    let first_phase = if vm().jdk.has_modules() { &INIT_PHASE_1 } else { &INITIALIZE_SYSTEM_CLASS };
    first_phase.call(thread, &[])?;
    thread.prepare_spare_errors()?;
    // An initialiser that first ran on a full stack would fail for good.
    errors::NULL_POINTER.initialized(thread).map(drop)
}

/// The module graph.
fn second_phase(thread: &mut Thread) -> JResult<()> {
    // Reflection on fields refuses to work until this has run.
    invoke::NATIVES.initialized(thread)?;
    // The library has said why it failed.
    if INIT_PHASE_2.call(thread, &[false.into(), false.into()])?.int() != 0 {
        halt(1);
    }
    Ok(())
}

/// Does what the VM owes a class between its static initialiser and its first use.
pub fn after_initializer(_thread: &mut Thread, class: ClassId) -> JResult<()> {
    if class.loader.is_boot() && class.name.is(UNSAFE_CONSTANTS.name()) {
        ADDRESS_SIZE.set(class.mirror(), size_of::<usize>() as i32);
        PAGE_SIZE.set(class.mirror(), os::memory::page_size() as i32);
        UNALIGNED_ACCESS.set(class.mirror(), true);
    }
    Ok(())
}

/// Waits for the last thread that is no daemon, and runs the shutdown hooks. The caller has no Java thread.
pub fn shut_down(thread: &mut Thread) {
    let attached = threads::attach(thread, None, "DestroyJavaVM", false);
    let is_attached = attached.map_err(|thrown| thread.discard(thrown)).is_ok();
    threads::wait_for_user_threads(thread, is_attached.into());
    if is_attached && let Err(thrown) = RUN_SHUTDOWN_HOOKS.call(thread, &[]) {
        thread.discard(thrown);
    }
}

/// Ends the process. Every orderly exit comes through here.
pub fn halt(status: i32) -> ! {
    super::attach::remove_socket();
    crate::cache::before_exit();
    std::process::exit(status)
}
