//! The life of a `java.lang.Thread`, and what it holds for the VM.
//!
//! A thread is alive from `start` or `attach` to `detach`. For that time it is on the list here, and its `eetop`
//! field holds the root that keeps it.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering;

use parking_lot::{Condvar, Mutex};

use super::known::{THREAD, errors, known_classes, known_fields, known_methods};
use crate::runtime::roots::Strength;
use crate::runtime::{JResult, Obj, Root, Thread, Thrown, strings, vm};

known_classes! {
    GROUP = "java/lang/ThreadGroup";
    FIELD_HOLDER = "java/lang/Thread$FieldHolder";
}

known_fields! {
    VM_HANDLE: i64 = THREAD."eetop";
    ID: i64 = THREAD."tid";
    NAME: Obj = THREAD."name";
    INHERITED_CONTEXT: Obj = THREAD."inheritedAccessControlContext";
    STATUS: i32 = THREAD."threadStatus";
    PRIORITY: i32 = THREAD."priority";
    DAEMON: bool = THREAD."daemon";
    STACK_SIZE: i64 = THREAD."stackSize";
    HOLDER: Obj = THREAD."holder";
    HELD_STATUS: i32 = FIELD_HOLDER."threadStatus";
    HELD_DAEMON: bool = FIELD_HOLDER."daemon";
    HELD_STACK_SIZE: i64 = FIELD_HOLDER."stackSize";
    GROUP_PARENT: Obj = GROUP."parent";
}

known_methods! {
    CONSTRUCTOR = THREAD."<init>" "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V";
    RUN = THREAD."run" "()V";
    EXIT = THREAD."exit" "()V";
    DISPATCH_UNCAUGHT = THREAD."dispatchUncaughtException" "(Ljava/lang/Throwable;)V";
    ADD_TO_GROUP = GROUP."add" "(Ljava/lang/Thread;)V";
}

const NORMAL_PRIORITY: i32 = 5;

/// A thread's state, in the JVMTI encoding that `Thread.getState` decodes.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(i32)]
pub enum Status {
    New = 0,
    Terminated = 0x2,
    Runnable = 0x5,
    Sleeping = 0xe1,
    Waiting = 0x191,
    WaitingTimed = 0x1a1,
    Parked = 0x291,
    ParkedTimed = 0x2a1,
    Blocked = 0x401,
}

struct Alive {
    /// By `eetop`.
    threads: BTreeMap<i64, Root>,
    /// How many of them are no daemons.
    users: usize,
    started: usize,
    peak: usize,
    main_group: Option<Root>,
}

static ALIVE: Mutex<Alive> =
    Mutex::new(Alive { threads: BTreeMap::new(), users: 0, started: 0, peak: 0, main_group: None });
static USER_ENDED: Condvar = Condvar::new();

/// From JDK 21 a platform thread keeps part of its state in a second object.
fn holder(thread: &Thread, java_thread: Obj) -> Option<Obj> {
    HOLDER.exists().then(|| HOLDER.get(thread, java_thread))?
}

pub fn set_status(thread: &Thread, java_thread: Obj, status: Status) {
    match holder(thread, java_thread) {
        Some(holder) => HELD_STATUS.set(holder, status as i32),
        None if STATUS.exists() => STATUS.set(java_thread, status as i32),
        None => {}
    }
}

/// The number of a thread's [`Status`].
pub fn status_bits(thread: &Thread, java_thread: Obj) -> i32 {
    holder(thread, java_thread).map_or_else(|| STATUS.get(java_thread), |holder| HELD_STATUS.get(holder))
}

pub fn is_daemon(thread: &Thread, java_thread: Obj) -> bool {
    holder(thread, java_thread).map_or_else(|| DAEMON.get(java_thread), |holder| HELD_DAEMON.get(holder))
}

pub fn is_alive(java_thread: Obj) -> bool {
    VM_HANDLE.get(java_thread) != 0
}

pub fn name(thread: &Thread, java_thread: Obj) -> String {
    NAME.get(thread, java_thread).map(|name| name.to_rust_string(thread)).unwrap_or_default()
}

pub fn all_alive(thread: &Thread) -> Vec<Obj> {
    ALIVE.lock().threads.values().filter_map(|root| thread.handle(root.raw())).collect()
}

/// Counts of threads.
pub struct Census {
    pub alive: usize,
    pub daemons: usize,
    pub started: usize,
    /// The most that were alive at once, since [`reset_peak`].
    pub peak: usize,
}

pub fn census() -> Census {
    let Alive { ref threads, users, started, peak, .. } = *ALIVE.lock();
    Census { alive: threads.len(), daemons: threads.len() - users, started, peak }
}

pub fn reset_peak() {
    let mut alive = ALIVE.lock();
    alive.peak = alive.threads.len();
}

fn enlist(thread: &Thread, java_thread: Obj) -> Root {
    let root = vm().roots.add_global(Strength::Strong, Some(java_thread));
    VM_HANDLE.set(java_thread, root.bits().into());
    set_status(thread, java_thread, Status::Runnable);
    let mut alive = ALIVE.lock();
    alive.threads.insert(root.bits().into(), root);
    alive.started += 1;
    alive.peak = alive.peak.max(alive.threads.len());
    alive.users += usize::from(!is_daemon(thread, java_thread));
    root
}

fn delist(thread: &Thread, java_thread: Obj, status: Status) {
    let (mut alive, handle) = (ALIVE.lock(), VM_HANDLE.get(java_thread));
    set_status(thread, java_thread, status);
    VM_HANDLE.set(java_thread, 0);
    if let Some(root) = alive.threads.remove(&handle) {
        vm().roots.remove_global(Strength::Strong, root);
        if !is_daemon(thread, java_thread) {
            alive.users -= 1;
            USER_ENDED.notify_all();
        }
    }
}

/// Lets go of every thread and group, in a VM that is about to be saved.
pub(super) fn forget_all(thread: &mut Thread) {
    let mut alive = ALIVE.lock();
    let roots = std::mem::take(&mut alive.threads).into_values().chain(alive.main_group.take());
    roots.for_each(|root| vm().roots.remove_global(Strength::Strong, root));
    thread.object = Obj::raw_or_null(None);
}

/// Waits until only `remaining` of the threads that are no daemons are left.
pub fn wait_for_user_threads(thread: &mut Thread, remaining: usize) {
    thread.blocking(|| USER_ENDED.wait_while(&mut ALIVE.lock(), |alive| alive.users > remaining));
}

/// `Thread.start`.
pub fn start(thread: &mut Thread, java_thread: Obj) -> JResult<()> {
    spawn(thread, java_thread, |thread| {
        thread.expect_requests();
        if let Err(thrown) = RUN.call(thread, &[thread.java_thread().into()]) {
            report_uncaught(thread, thrown);
        }
    })
}

/// Starts a daemon of the system's thread group that runs Rust code.
pub fn start_service(thread: &mut Thread, name: &str, body: impl FnOnce(&mut Thread) + Send + 'static) -> JResult<()> {
    let system_group = main_group(thread).and_then(|main| GROUP_PARENT.get(thread, main));
    let java_thread = allocate(thread)?;
    construct(thread, java_thread, system_group, name, true)?;
    join_group(thread, java_thread, system_group)?;
    spawn(thread, java_thread, body)
}

fn spawn(thread: &mut Thread, java_thread: Obj, body: impl FnOnce(&mut Thread) + Send + 'static) -> JResult<()> {
    let stack_size =
        holder(thread, java_thread).map_or_else(|| STACK_SIZE.get(java_thread), |it| HELD_STACK_SIZE.get(it));
    let stack_size = usize::try_from(stack_size).ok().filter(|&size| size > 0);
    let root = enlist(thread, java_thread);
    // An image holds no stack, and each start makes these threads anew.
    if vm().options.builds_image {
        return Ok(());
    }
    let spawned = Thread::spawn(&name(thread, java_thread).replace('\0', ""), stack_size, move |thread| {
        thread.object = root.raw();
        body(thread);
        detach(thread);
    });
    spawned.map(drop).map_err(|error| {
        delist(thread, java_thread, Status::New);
        thread.throw(&errors::OUT_OF_MEMORY, format!("unable to create native thread: {error}"))
    })
}

fn main_group(thread: &Thread) -> Option<Obj> {
    thread.handle(ALIVE.lock().main_group?.raw())
}

fn allocate(thread: &mut Thread) -> JResult<Obj> {
    let class = THREAD.load(thread)?;
    let java_thread = thread.new_instance(class)?;
    // A constructor copies the current thread's priority, and the current thread may be this very one.
    if PRIORITY.exists() {
        PRIORITY.set(java_thread, NORMAL_PRIORITY);
    }
    Ok(java_thread)
}

fn construct(thread: &mut Thread, java_thread: Obj, group: Option<Obj>, name: &str, is_daemon: bool) -> JResult<()> {
    let name = strings::from_str(thread, name)?;
    CONSTRUCTOR.call(thread, &[java_thread.into(), group.into(), name.into()])?;
    match holder(thread, java_thread) {
        Some(holder) => HELD_DAEMON.set(holder, is_daemon),
        None => DAEMON.set(java_thread, is_daemon),
    }
    Ok(())
}

/// Before JDK 19 a group lists its threads.
fn join_group(thread: &mut Thread, java_thread: Obj, group: Option<Obj>) -> JResult<()> {
    if ADD_TO_GROUP.exists(thread) {
        ADD_TO_GROUP.call(thread, &[group.into(), java_thread.into()])?;
    }
    Ok(())
}

fn adopt(thread: &mut Thread, group: Option<Obj>, name: &str, is_daemon: bool) -> JResult<Obj> {
    let java_thread = allocate(thread)?;
    thread.object = java_thread.raw();
    construct(thread, java_thread, group, name, is_daemon)?;
    enlist(thread, java_thread);
    Ok(java_thread)
}

/// Makes the first thread groups and the thread `main`, which the library adds to its group when it boots.
pub(super) fn attach_main(thread: &mut Thread) -> JResult<()> {
    let class = GROUP.load(thread)?;
    let arguments = [thread.construct(class, "()V", &[])?.into(), strings::from_str(thread, "main")?.into()];
    let group = thread.construct(class, "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V", &arguments)?;
    ALIVE.lock().main_group = Some(vm().roots.add_global(Strength::Strong, Some(group)));
    let main = adopt(thread, Some(group), "main", false)?;
    vm().core.next_thread_id.store(ID.get(main) + 1, Ordering::Relaxed);
    Ok(())
}

/// Gives the calling thread a `java.lang.Thread`, in `group` or else in the main group.
pub fn attach(thread: &mut Thread, group: Option<Obj>, name: &str, is_daemon: bool) -> JResult<()> {
    let group = group.or_else(|| main_group(thread));
    let java_thread = adopt(thread, group, name, is_daemon)?;
    join_group(thread, java_thread, group).inspect_err(|_| delist(thread, java_thread, Status::Terminated))
}

/// Ends the calling thread's `java.lang.Thread`, and wakes those that have joined it.
pub fn detach(thread: &mut Thread) {
    let Some(java_thread) = thread.java_thread() else { return };
    if let Err(thrown) = EXIT.call(thread, &[java_thread.into()]) {
        thread.discard(thrown);
    }
    thread.synchronized(java_thread, |thread| {
        delist(thread, java_thread, Status::Terminated);
        thread.notify(java_thread, usize::MAX).unwrap_or_else(|thrown| thread.discard(thrown));
    });
    thread.object = Obj::raw_or_null(None);
}

/// Hands the pending exception to the thread's uncaught exception handler.
pub fn report_uncaught(thread: &mut Thread, thrown: Thrown) {
    let (exception, own) = (thread.take_exception(thrown), thread.java_thread());
    if let Err(thrown) = DISPATCH_UNCAUGHT.call(thread, &[own.into(), exception.into()]) {
        let class = thread.take_exception(thrown).class();
        let name = own.map(|own| name(thread, own)).unwrap_or_default();
        let message = format!("\nException: {class} thrown from the UncaughtExceptionHandler in thread \"{name}\"");
        crate::options::Stream::Stderr.say(&message);
    }
}
