//! Turning a freshly booted VM into an image.

use std::fs::{self, File};
use std::io;

use super::image::{self, JdkState};
use super::key::{self, Key};
use super::recording::{self, Replay};
use super::{Errand, workload};
use crate::interpreter::{link, profile};
use crate::jdk::image::{Fate, audit, fate, inputs, rewind};
use crate::jdk::{boot, properties, traces};
use crate::jit;
use crate::runtime::{Definition, JResult, Loader, Symbol, Thread, define_class, snapshot, vm};

/// A method that the workload gave this much heat is compiled: it was called a dozen times, or looped.
const HEAT_FOR_CODE: u32 = 100;

/// Writes the errand's draft. The VM is of no use afterwards.
pub fn build(thread: &mut Thread, errand: &Errand) -> io::Result<()> {
    let jdk = &vm().jdk;
    let jdk_state = JdkState { files: key::identities(jdk), fingerprint: key::fingerprint(jdk)? };
    let (recording, linking) = (fs::read_to_string(errand.recording())?, workload::linking_class(jdk.has_modules())?);
    let replay = thread.scope(|thread| prepare(thread, &recording, &linking)).map_err(|thrown| {
        let exception = thread.take_exception(thrown);
        io::Error::other(traces::to_text(thread, exception))
    })?;
    for body in recording::all_bodies() {
        // A run then has no need to look into the class file for these.
        body.method.hints();
        link::settle(body);
        profile::forget_receivers(body);
    }
    for &(body, ..) in replay.bodies.iter().filter(|(_, heat, _)| *heat >= HEAT_FOR_CODE) {
        jit::compile_ahead(thread, body);
    }
    recording::forget_heat();
    rewind::collect(thread);
    let inputs = inputs::take();
    let faults: Vec<String> = inputs.faults.into_iter().chain(audit::strays(thread)).collect();
    if !faults.is_empty() {
        return Err(io::Error::other(faults.join("\n")));
    }
    rewind::finish();
    let snapshot = thread.stop_world(snapshot::take);
    log::debug!("the image's parts have {:?} bytes", snapshot.parts.each_ref().map(Vec::len));
    let inputs: String = inputs
        .properties
        .iter()
        .filter(|name| !properties::is_module_option(name.as_ref()))
        .map(|name| format!("{name}\n"))
        .collect();
    image::write(&mut File::create(errand.draft())?, &Key::new(jdk, &errand.properties), &inputs, &jdk_state, &snapshot)
}

/// Does all that takes Java code, and then rewinds.
fn prepare<'a>(thread: &mut Thread, recording: &'a str, linking: &[u8]) -> JResult<Replay<'a>> {
    boot::start_for_image(thread)?;
    let replay = Replay::load(thread, recording)?;
    for &class in &replay.initialized {
        if fate(class) == Fate::Reset { class.link(thread) } else { class.initialize(thread) }?;
    }
    let definition = Definition {
        bytes: linking,
        name: Some(Symbol::intern(workload::LINKING)),
        loader: Loader::boot(),
        protection_domain: None,
        source: &"the boot image",
        trusted: true,
        hidden: None,
        may_race: false,
    };
    let class = define_class(thread, &definition)?;
    class.initialize(thread)?;
    let run = thread.method_named(class, "run", "()V")?;
    thread.call(run, &[])?;
    replay.link(thread);
    rewind::rewind(thread).map(|()| replay)
}
