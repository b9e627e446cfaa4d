//! Making an image, in processes that know nothing of the run that asked for it but its JDK and module options.

use std::ffi::OsString;
use std::fs::{self, TryLockError};
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use super::image::{self, Image};
use super::key::{self, Key};
use super::store::Store;
use super::workload;
use crate::jdk::installation::Jdk;
use crate::options::{Options, Stream};
use crate::os::process::EXECUTABLE;
use crate::runtime::vm;

const OPTION: &str = "--cache-errand";

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Step {
    /// Has the other steps done, and publishes the image.
    WriteInBackground,
    /// Runs the workload, and records what it uses.
    Train,
    Build,
    /// Runs the workload on the image.
    Check,
}

/// A process's part in making an image.
pub struct Errand {
    pub step: Step,
    store: Store,
    pub home: PathBuf,
    /// Those that stand for module options.
    pub properties: Vec<(OsString, OsString)>,
}

impl Errand {
    pub(super) fn new(store: &Store, jdk: &Jdk, options: &Options) -> Self {
        let (store, properties) = (Store { folder: store.folder.clone() }, key::module_options(options));
        Self { step: Step::WriteInBackground, store, home: jdk.home.clone(), properties }
    }

    /// The errand in a command line that [`Errand::command`] made.
    pub fn parse(words: &[OsString]) -> Option<Self> {
        let [_, option, step, folder, home, properties @ ..] = words else { return None };
        let steps = [Step::WriteInBackground, Step::Train, Step::Build, Step::Check];
        let step = steps.into_iter().find(|known| option == OPTION && *step == *format!("{known:?}"))?;
        let properties = properties.as_chunks().0.iter().map(|pair: &[OsString; 2]| pair.clone().into()).collect();
        Some(Self { step, store: Store { folder: folder.into() }, home: home.into(), properties })
    }

    fn command(&self, step: Step) -> Command {
        let mut command = Command::new(EXECUTABLE);
        std::os::unix::process::CommandExt::arg0(&mut command, env!("CARGO_PKG_NAME"));
        command.arg(OPTION).arg(format!("{step:?}")).arg(&self.store.folder).arg(&self.home);
        command.args(self.properties.iter().flat_map(|(name, value)| [name, value]));
        command.env_clear().env("LC_ALL", "C.UTF-8");
        command
    }

    pub fn workload(&self) -> PathBuf {
        self.store.work().join("workload.jar")
    }

    pub(super) fn recording(&self) -> PathBuf {
        self.store.work().join("recording")
    }

    pub(super) fn draft(&self) -> PathBuf {
        self.store.work().join("draft")
    }

    /// What a step prints, if it succeeds.
    fn perform(&self, step: Step) -> io::Result<Vec<u8>> {
        let output = self.command(step).current_dir(self.store.work()).stdin(Stdio::null()).output()?;
        let complaint = || {
            format!(
                "the step {step:?} ended with {}: {}",
                output.status,
                String::from_utf8_lossy(&output.stderr).trim()
            )
        };
        if output.status.success() { Ok(output.stdout) } else { Err(io::Error::other(complaint())) }
    }
}

/// Starts a writer that outlives this process, unless one is at work.
pub fn leave_behind(errand: &Errand) -> io::Result<()> {
    let lock = errand.store.lock_file()?;
    match lock.try_lock() {
        Err(TryLockError::WouldBlock) => return Ok(()),
        locked => locked?,
    }
    // The lock goes with the file, which the writer holds as its standard input.
    let mut writer = errand.command(Step::WriteInBackground);
    writer.current_dir("/").stdin(lock).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(drop)
}

/// Does `--cache-now`.
pub fn write_now(errand: &Errand, is_shared: bool) -> io::Result<()> {
    let lock = errand.store.lock_file()?;
    lock.lock()?;
    if is_shared {
        errand.store.share()?;
    }
    write(errand, &vm().jdk, io::stderr().is_terminal().then_some(Stream::Stderr))
}

/// Makes the image unless it is there by now. The caller holds the lock.
pub fn write(errand: &Errand, jdk: &Jdk, progress: Option<Stream>) -> io::Result<()> {
    let (store, key) = (&errand.store, Key::new(jdk, &errand.properties));
    if Image::find(store, &key, jdk).is_ok() {
        return Ok(());
    }
    let say = |doing: &str| progress.iter().for_each(|stream| stream.say(&format!("rjvm: {doing}")));
    // These are left from earlier attempts, if they exist.
    let _ = fs::remove_dir_all(store.work());
    [image::name(&key), image::failure_name(&key)]
        .iter()
        .for_each(|name| drop(fs::remove_file(store.folder.join(name))));
    let made = fs::create_dir(store.work()).and_then(|()| {
        fs::write(errand.workload(), workload::JAR)?;
        say("training the boot image (1 of 3)");
        let expected = errand.perform(Step::Train)?;
        say("building it (2 of 3)");
        errand.perform(Step::Build)?;
        say("checking it (3 of 3)");
        if errand.perform(Step::Check)? != expected {
            return Err(io::Error::other("the workload runs differently on it"));
        }
        store.publish(&errand.draft(), &image::name(&key))
    });
    let _ = fs::remove_dir_all(store.work());
    made.inspect_err(|error| drop(store.put(&image::failure_name(&key), error.to_string().as_bytes())))?;
    // Finding it leaves its stamp.
    Image::find(store, &key, jdk).map_err(io::Error::other)?;
    store.evict()
}
