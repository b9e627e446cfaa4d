//! Class initialisation (JVMS 5.5).

use std::sync::atomic::Ordering;

use parking_lot::{Condvar, Mutex};

use super::class::InitState;
use super::{ClassId, JResult, MethodId, Thread, Thrown, Value};
use crate::classfile::AccessFlags;
use crate::jdk::failures;
use crate::jdk::known::errors;

/// Guards every class's move out of `Loaded` and `Initializing`.
static TRANSITION: Mutex<()> = Mutex::new(());
static FINISHED: Condvar = Condvar::new();

impl ClassId {
    /// Returns once the class is initialised, or is being initialised by this thread.
    #[inline]
    pub fn initialize(self, thread: &mut Thread) -> JResult<()> {
        if self.is_usable_by(thread) { Ok(()) } else { initialize(thread, self) }
    }

    /// Whether [`ClassId::initialize`] would return at once.
    #[inline]
    pub fn is_usable_by(self, thread: &Thread) -> bool {
        self.is_initialized() || self.initializing_thread.load(Ordering::Relaxed) == thread.serial
    }

    /// Makes the class wait for its initialiser again, or takes that to have run. No other thread uses the class.
    pub fn set_initialized(self, is_initialized: bool) {
        let state = if is_initialized { InitState::Initialized } else { InitState::Loaded };
        self.state.store(state as u8, Ordering::Release);
    }

    pub fn initializer(self) -> Option<MethodId> {
        self.methods.ids().find(|method| method.is_initializer())
    }

    fn is_in(self, state: InitState) -> bool {
        self.state.load(Ordering::Acquire) == state as u8
    }
}

fn initialize(thread: &mut Thread, class: ClassId) -> JResult<()> {
    let serial = thread.serial;
    thread.check_stack()?;
    class.link(thread)?;
    let is_ours = thread.blocking(|| {
        let mut transition = TRANSITION.lock();
        FINISHED.wait_while(&mut transition, |()| class.is_in(InitState::Initializing));
        let is_ours = class.is_in(InitState::Loaded);
        if is_ours {
            class.state.store(InitState::Initializing as u8, Ordering::Release);
            class.initializing_thread.store(serial, Ordering::Relaxed);
        }
        is_ours
    });
    if !is_ours {
        return match class.is_initialized() {
            true => Ok(()),
            false => Err(failures::throw_for(thread, class)),
        };
    }
    let result = thread.scope(|thread| run_initializers(thread, class));
    let state = if result.is_ok() { InitState::Initialized } else { InitState::Failed };
    let _transition = TRANSITION.lock();
    class.initializing_thread.store(0, Ordering::Relaxed);
    class.state.store(state as u8, Ordering::Release);
    FINISHED.notify_all();
    result
}

fn run_initializers(thread: &mut Thread, class: ClassId) -> JResult<()> {
    if !class.is_interface() {
        let supertypes = class.superclass.map_or(Ok(()), |superclass| superclass.initialize(thread));
        let supertypes = supertypes.and_then(|()| initialize_interfaces_with_defaults(thread, class, &mut Vec::new()));
        supertypes.map_err(|thrown| failures::record(thread, class, thrown))?;
    }
    if let Some(initializer) = class.initializer() {
        log::trace!("initialising {class}");
        let outcome = thread.call(initializer, &[]).map_err(|thrown| failures::record(thread, class, thrown));
        outcome.map_err(|thrown| wrap_exception(thread, thrown))?;
    }
    crate::jdk::boot::after_initializer(thread, class)
}

fn initialize_interfaces_with_defaults(thread: &mut Thread, class: ClassId, seen: &mut Vec<ClassId>) -> JResult<()> {
    for &interface in class.interfaces.get() {
        if seen.contains(&interface) {
            continue;
        }
        seen.push(interface);
        initialize_interfaces_with_defaults(thread, interface, seen)?;
        let bodiless = AccessFlags::ABSTRACT | AccessFlags::STATIC;
        if !interface.is_initialized() && interface.methods.iter().any(|method| !method.flags.intersects(bodiless)) {
            interface.initialize(thread)?;
        }
    }
    Ok(())
}

fn wrap_exception(thread: &mut Thread, thrown: Thrown) -> Thrown {
    if thread.pending_is(&errors::ERROR) {
        return thrown;
    }
    let cause = thread.take_exception(thrown);
    thread.throw_constructed(&errors::IN_INITIALIZER, "(Ljava/lang/Throwable;)V", &[Value::from(cause)])
}
