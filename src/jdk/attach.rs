//! The attach socket, through which the VM's owner loads agents and asks for its threads and properties.
//!
//! It does not exist until a client has made a trigger file and sent `SIGQUIT`.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::process;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::agents::{self, Occasion, StartError};
use super::known::{known_classes, known_methods};
use super::{thread_dump, threads, traces};
use crate::options::Stream;
use crate::os::users;
use crate::runtime::{JResult, Thread, vm};

const LARGEST_REQUEST: u64 = 8 << 10;
const PATIENCE: Duration = Duration::from_secs(10);
// The codes that clients know.
const BAD_VERSION: i32 = 101;
const BAD_JAR: i32 = 100;
const AGENT_FAILED: i32 = 102;

known_classes! {
    SUPPORT = "jdk/internal/vm/VMSupport";
    SUPPORT_8 = "sun/misc/VMSupport";
}

known_methods! {
    PROPERTIES = SUPPORT."serializePropertiesToByteArray" "()[B";
    PROPERTIES_8 = SUPPORT_8."serializePropertiesToByteArray" "()[B";
}

static HAS_LISTENED: AtomicBool = AtomicBool::new(false);

fn socket_path() -> PathBuf {
    format!("/tmp/.java_pid{}", process::id()).into()
}

/// Whether the VM's owner has made the trigger file.
pub fn is_requested() -> bool {
    let has_trigger = |folder| {
        fs::metadata(format!("{folder}/.attach_pid{}", process::id())).is_ok_and(|it| it.uid() == users::own())
    };
    !vm().options.flags.refuses_attachment && [".", "/tmp"].into_iter().any(has_trigger)
}

pub fn start_listener(thread: &mut Thread) -> JResult<()> {
    // Something may have cleaned the socket away.
    if HAS_LISTENED.swap(true, Ordering::Relaxed) && socket_path().exists() {
        return Ok(());
    }
    match listen() {
        Ok(listener) => threads::start_service(thread, "Attach Listener", move |thread| serve(thread, &listener)),
        Err(error) => {
            Stream::Stderr.say(&format!("rjvm cannot make the attach socket {}: {error}", socket_path().display()));
            Ok(())
        }
    }
}

/// The socket gets its name only once it is private.
fn listen() -> io::Result<UnixListener> {
    let draft = socket_path().with_extension("tmp");
    let _ = fs::remove_file(&draft);
    let listener = UnixListener::bind(&draft)?;
    fs::set_permissions(&draft, Permissions::from_mode(0o600))?;
    fs::rename(draft, socket_path()).map(|()| listener)
}

pub fn remove_socket() {
    if HAS_LISTENED.load(Ordering::Relaxed) {
        let _ = fs::remove_file(socket_path());
    }
}

fn serve(thread: &mut Thread, listener: &UnixListener) {
    while let Ok((mut client, _)) = thread.blocking(|| listener.accept()) {
        let Ok(request) =
            thread.blocking(|| read_request(&client)).inspect_err(|error| log::info!("attaching: {error}"))
        else {
            continue;
        };
        let (status, text) = thread.scope(|thread| {
            perform(thread, &request).unwrap_or_else(|thrown| {
                let exception = thread.take_exception(thrown);
                (-1, traces::summary(thread, exception))
            })
        });
        let _ = thread.blocking(|| client.write_all(format!("{status}\n{text}").as_bytes()));
    }
}

/// The protocol's version, a command and three arguments, each of which ends in NUL.
fn read_request(client: &UnixStream) -> io::Result<[Vec<u8>; 5]> {
    if users::of_peer(client)? != users::own() {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    client.set_read_timeout(Some(PATIENCE))?;
    client.set_write_timeout(Some(PATIENCE))?;
    let (mut reader, mut words) = (BufReader::new(client.take(LARGEST_REQUEST)), <[Vec<u8>; 5]>::default());
    for word in &mut words {
        reader.read_until(0, word)?;
        word.pop_if(|last| *last == 0).ok_or(io::ErrorKind::UnexpectedEof)?;
    }
    Ok(words)
}

fn perform(thread: &mut Thread, [version, command, first, _, third]: &[Vec<u8>; 5]) -> JResult<(i32, String)> {
    Ok(match &command[..] {
        _ if version != b"1" => (BAD_VERSION, String::new()),
        b"load" if !vm().options.flags.loads_agents_late => (-1, "Dynamic agent loading is not enabled.\n".into()),
        b"load" if first == b"instrument" => {
            let lead = if vm().jdk.has_modules() { "return code: " } else { "" };
            (0, format!("{lead}{}\n", load_agent(thread, OsStr::from_bytes(third))))
        }
        b"load" => (-1, "rjvm cannot load a native agent: it has no JVMTI\n".into()),
        b"threaddump" => (0, thread_dump::text(thread)),
        b"properties" => {
            let bytes = if vm().jdk.has_modules() { &PROPERTIES } else { &PROPERTIES_8 }.call(thread, &[])?.object();
            (0, String::from_utf8_lossy(thread.non_null(bytes)?.elements(thread)).into())
        }
        _ => (-1, format!("Operation {} not recognized!\n", command.escape_ascii())),
    })
}

fn load_agent(thread: &mut Thread, request: &OsStr) -> i32 {
    match agents::start(thread, request, Occasion::Attachment) {
        Ok(()) => 0,
        Err(StartError::BadJar(problem)) => {
            Stream::Stderr.say(&problem);
            BAD_JAR
        }
        Err(StartError::Threw(thrown)) => {
            threads::report_uncaught(thread, thrown);
            AGENT_FAILED
        }
    }
}
