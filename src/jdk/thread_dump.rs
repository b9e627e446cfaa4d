//! A thread dump, in the form that people and their tools know from HotSpot. Objects go by their identity hashes.

use super::snapshots::{self, Detail, Snapshot};
use super::threads::{self, Status};
use crate::runtime::frames::JavaFrame;
use crate::runtime::{Obj, Thread};

const STATES: [(Status, &str); 6] = [
    (Status::Sleeping, "TIMED_WAITING (sleeping)"),
    (Status::Waiting, "WAITING (on object monitor)"),
    (Status::WaitingTimed, "TIMED_WAITING (on object monitor)"),
    (Status::Parked, "WAITING (parking)"),
    (Status::ParkedTimed, "TIMED_WAITING (parking)"),
    (Status::Blocked, "BLOCKED (on object monitor)"),
];

pub fn text(thread: &mut Thread) -> String {
    let snapshots = snapshots::take(thread, Detail { depth: -1, monitors: true, synchronizers: false });
    let mut lines = vec![format!("Full thread dump {} ({}):", env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION"))];
    for (id, snapshot) in &snapshots {
        let daemon = if threads::is_daemon(thread, snapshot.java_thread) { " daemon" } else { "" };
        let state = STATES.iter().find(|(status, _)| *status as i32 == snapshot.status).map_or("RUNNABLE", |it| it.1);
        lines.push(format!("\n{} #{id}{daemon}", name(thread, snapshot.java_thread)));
        lines.push(format!("   java.lang.Thread.State: {state}"));
        lines.extend(stack(thread, snapshot));
    }
    for circle in snapshots::deadlocks(&snapshots, true) {
        lines.push("\nFound one Java-level deadlock:\n=============================".into());
        for (waiter, (lock, owner)) in circle.iter().filter_map(|it| Some((it.java_thread, it.awaited.zip(it.owner)?)))
        {
            let (waiter, lock, owner) = (name(thread, waiter), object(thread, lock), name(thread, owner));
            lines.push(format!("{waiter}:\n  waiting to lock {lock},\n  which is held by {owner}"));
        }
    }
    lines.join("\n")
}

fn name(thread: &Thread, java_thread: Obj) -> String {
    format!("{:?}", threads::name(thread, java_thread))
}

fn object(thread: &Thread, object: Obj) -> String {
    format!("<{:#018x}> (a {})", object.identity_hash(thread), object.class())
}

fn stack(thread: &Thread, snapshot: &Snapshot) -> Vec<String> {
    let mut lines = Vec::new();
    for (index, &frame) in snapshot.frames.iter().enumerate() {
        lines.push(format!("\tat {}.{}({})", frame.method().class, frame.method().name, place(frame)));
        if let Some(awaited) = snapshot.awaited.filter(|_| index == 0) {
            let verb = match snapshot.awaits_monitor {
                true if snapshot.status == Status::Blocked as i32 => "waiting to lock",
                true => "waiting on",
                false => "parking to wait for ",
            };
            lines.push(format!("\t- {verb} {}", object(thread, awaited)));
        }
        let taken = snapshot.monitors.iter().filter(|(_, frame)| *frame == Some(index));
        lines.extend(taken.map(|&(monitor, _)| format!("\t- locked {}", object(thread, monitor))));
    }
    lines
}

fn place(frame: JavaFrame) -> String {
    let method = frame.body.source;
    let file = method.class.attributes().source_file(method.class.pool()).map(String::from_utf8_lossy);
    match (file, method.line_number(frame.bci())) {
        _ if method.is_native() => "Native Method".into(),
        (Some(file), Some(line)) => format!("{file}:{line}"),
        (file, _) => file.map_or("Unknown Source".into(), String::from),
    }
}
