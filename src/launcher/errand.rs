//! Starting the processes that write the cache, which have no user and no ordinary command line.

use std::process::ExitCode;

use anyhow::{Context, anyhow};

use super::{Launch, Program, run};
use crate::cache::{self, Errand, Plan, Step};
use crate::classpath::{Additions, Classpath, Entry};
use crate::jdk::image::UNBOUND;
use crate::jdk::installation::Jdk;
use crate::options::Options;
use crate::runtime::{Thread, Vm};

const HEAP_SIZE: u64 = 256 << 20;
const UNBOUND_PROPERTIES: [&str; 5] = ["user.dir", "user.home", "user.name", "java.io.tmpdir", "java.library.path"];

pub fn run(errand: Errand) -> anyhow::Result<ExitCode> {
    if errand.step == Step::WriteInBackground {
        crate::os::process::retire_to_background();
    }
    let jdk = Jdk::open(&errand.home)?;
    let mut options = Options { properties: errand.properties.clone(), ..Options::default() };
    options.flags.max_heap = HEAP_SIZE;
    let plan = match errand.step {
        Step::WriteInBackground => return Ok(cache::write(&errand, &jdk, None).map(|()| ExitCode::SUCCESS)?),
        Step::Build => return build(errand, jdk, options),
        Step::Train => Plan::training(&errand),
        Step::Check => Plan::checking(&errand)?,
    };
    options.interpret_only = errand.step == Step::Train;
    let program = Program::Jar(errand.workload());
    let user = program.class_path(None, jdk.default_class_path())?;
    let classpath = Classpath::new(&jdk.classes, Additions { user, ..Additions::default() });
    run::run(plan, Launch { jdk, classpath, options, program, arguments: Vec::new() })
}

fn build(errand: Errand, jdk: Jdk, mut options: Options) -> anyhow::Result<ExitCode> {
    options.builds_image = true;
    options.properties.extend(UNBOUND_PROPERTIES.map(|name| (name.into(), UNBOUND.into())));
    let additions = Additions { user: vec![Entry::Directory(UNBOUND.into())], ..Additions::default() };
    let classpath = Classpath::new(&jdk.classes, additions);
    Vm::create(options, jdk, classpath, None)?;
    let builder = Thread::spawn("main", None, move |thread| cache::build(thread, &errand));
    builder.context("cannot start the main thread")?.join().map_err(|_| anyhow!("the main thread failed"))??;
    Ok(ExitCode::SUCCESS)
}
