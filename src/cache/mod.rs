//! What rjvm keeps between runs: for each build, JDK and module configuration, an image of the booted VM.
//!
//! `key` says which image suits a launch, `store` is the folder, and `image` the file. When a run finds none, it
//! leaves the `writer` behind. That has a `workload` run and `recording` note what it used, and then `builder` makes
//! the same ready in a boot of its own. Nothing of the user's run reaches the image, and whatever is wrong with the
//! cache means an ordinary cold start.

mod builder;
mod image;
mod key;
mod recording;
mod store;
mod workload;
mod writer;

use std::io;
use std::path::PathBuf;

use parking_lot::Mutex;
use thiserror::Error;

use crate::classpath::Classpath;
use crate::jdk::installation::Jdk;
use crate::jdk::loaders;
use crate::options::{CacheUse, Options, Stream};
use crate::os::memory::FilePart;
use crate::runtime::snapshot::Snapshot;
use crate::runtime::{Origin, vm};
pub use builder::build;
use image::Image;
use key::Key;
use store::Store;
pub use store::{clear, describe};
pub use writer::{Errand, Step, write};

/// Why a launch boots cold.
#[derive(Debug, Error)]
pub enum Refusal {
    #[error("{0} is given")]
    Option(&'static str),
    #[error("the library reads the property {0} while it boots")]
    Property(String),
    #[error("neither XDG_CACHE_HOME nor HOME names a folder")]
    NoFolder,
    #[error("another user can write to {}", .0.display())]
    Untrusted(PathBuf),
    #[error("there is none yet")]
    Missing,
    #[error("it could not be made: {0}")]
    Failed(String),
    #[error("it is damaged")]
    Damaged,
    #[error("the JDK has changed")]
    Stale,
    #[error("it cannot be read: {0}")]
    Unreadable(#[from] io::Error),
}

enum AtExit {
    Write(Errand),
    /// Where the recording goes.
    Record(PathBuf),
}

static AT_EXIT: Mutex<Option<AtExit>> = Mutex::new(None);

/// A launch's dealings with the cache.
pub struct Plan {
    image: Result<Image, Refusal>,
    at_exit: Option<AtExit>,
}

impl Plan {
    pub fn new(jdk: &Jdk, options: &Options, classpath: &Classpath) -> Self {
        let (key, store) = match Key::of_launch(jdk, options, classpath).and_then(|key| Ok((key, Store::locate()?))) {
            Ok(found) => found,
            Err(refusal) => return Self { image: Err(refusal), at_exit: None },
        };
        let image = Image::find(&store, &key, jdk);
        let is_wanted = matches!(image, Err(Refusal::Missing | Refusal::Damaged | Refusal::Stale))
            || matches!(options.cache, CacheUse::Now { .. });
        let at_exit = is_wanted.then(|| AtExit::Write(Errand::new(&store, jdk, options)));
        Self { image: image.and_then(|image| image.admit(options)), at_exit }
    }

    pub fn training(errand: &Errand) -> Self {
        Self { image: Err(Refusal::Missing), at_exit: Some(AtExit::Record(errand.recording())) }
    }

    pub fn checking(errand: &Errand) -> Result<Self, Refusal> {
        Ok(Self { image: Ok(Image::read(std::fs::File::open(errand.draft())?)?), at_exit: None })
    }

    pub fn snapshot(&self) -> Option<Snapshot<FilePart<'_>>> {
        self.image.as_ref().ok().map(Image::snapshot)
    }

    /// Says what `-verbose` and `-verbose:class` ask for about the VM that has just been made.
    pub fn report(&self) {
        let verdict = || match (&self.image, &vm().origin) {
            (Err(refusal), _) => format!("Boot image: not used, as {refusal}"),
            (_, Origin::Refused(unfit)) => format!("Boot image: not used, as {unfit}"),
            _ => "Boot image: used".into(),
        };
        log::debug!("{}", verdict());
        if vm().options.verbose {
            Stream::Stdout.say(&verdict());
        }
        if vm().options.verbose_class && vm().is_restored() {
            loaders::report_restored();
        }
    }

    /// A launch whose boot has failed leaves nothing behind.
    pub fn note_booted(self) {
        if matches!(self.at_exit, Some(AtExit::Record(_))) {
            recording::forget_heat();
        }
        *AT_EXIT.lock() = self.at_exit;
    }
}

pub fn before_exit() {
    let outcome = match (AT_EXIT.lock().take(), vm().options.cache) {
        (None, _) => return,
        (Some(AtExit::Record(path)), _) => std::fs::write(path, recording::capture()),
        (Some(AtExit::Write(errand)), CacheUse::Now { is_shared }) => writer::write_now(&errand, is_shared)
            .inspect_err(|error| Stream::Stderr.say(&format!("rjvm cannot write its cache: {error}"))),
        (Some(AtExit::Write(errand)), _) => writer::leave_behind(&errand),
    };
    outcome.unwrap_or_else(|error| log::info!("the cache is not written: {error}"));
}
