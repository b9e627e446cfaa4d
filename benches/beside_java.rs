//! Times each program under benches/programs on rjvm and on the JDK's `java`, turn by turn.
//!
//! `cargo bench` runs them all on the newest JDK; words after `--` pick programs by name.

#[path = "../tests/support/mod.rs"]
mod support;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs, io};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

const PAIRS: usize = 3;

struct Run {
    output: String,
    seconds: f64,
    megabytes: f64,
}

fn run(command: &mut Command) -> Result<Run> {
    let started = Instant::now();
    let mut child = command.stdout(Stdio::piped()).spawn()?;
    let output = io::read_to_string(child.stdout.take().context("standard output is piped")?)?;
    // SAFETY: zero is a valid `rusage`, and both results are valid for writing.
    let (status, usage) = unsafe {
        let (mut status, mut usage) = (0, std::mem::zeroed::<libc::rusage>());
        libc::wait4(child.id() as i32, &mut status, 0, &mut usage);
        (status, usage)
    };
    ensure!(status == 0, "{command:?} failed");
    Ok(Run { output, seconds: started.elapsed().as_secs_f64(), megabytes: usage.ru_maxrss as f64 / 1024.0 })
}

fn median(mut values: [f64; PAIRS]) -> f64 {
    values.sort_by(f64::total_cmp);
    values[PAIRS / 2]
}

fn main() -> Result<()> {
    let (jdk, scratch) = (support::jdks().pop().context("there is a JDK")?, TempDir::new()?);
    let wanted: Vec<String> = env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let folder = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/programs"))?;
    let mut sources: Vec<PathBuf> = folder.map(|file| Ok(file?.path())).collect::<Result<_>>()?;
    sources.sort();
    run(Command::new(jdk.tool("javac")).arg("-d").arg(scratch.path()).args(&sources))?;
    let rjvm = || {
        let mut rjvm = Command::new(env!("CARGO_BIN_EXE_rjvm"));
        rjvm.env("XDG_CACHE_HOME", scratch.path()).arg("-Xjre").arg(&jdk.jdk.home);
        rjvm
    };
    run(rjvm().args(["--cache-now", "-version"]))?;

    println!(
        "{:14} {:>8} {:>8} {:>6} {:>8} {:>8} {:>6}",
        "", "rjvm s", "java s", "ratio", "rjvm MB", "java MB", "ratio"
    );
    let names = sources.iter().filter_map(|source| source.file_stem()?.to_str());
    for name in names.filter(|name| wanted.is_empty() || wanted.iter().any(|word| name.contains(word))) {
        let on = |mut vm: Command| run(vm.arg("-cp").arg(scratch.path()).arg(name));
        let pairs: Vec<[Run; 2]> =
            (0..PAIRS).map(|_| Ok([on(rjvm())?, on(Command::new(jdk.tool("java")))?])).collect::<Result<_>>()?;
        ensure!(pairs.iter().all(|[ours, theirs]| ours.output == theirs.output), "{name} gives another result on rjvm");
        let medians =
            |figure: fn(&Run) -> f64| [0, 1].map(|side| median(std::array::from_fn(|pair| figure(&pairs[pair][side]))));
        let ([our_time, their_time], [our_size, their_size]) =
            (medians(|run| run.seconds), medians(|run| run.megabytes));
        let (time, size) = (our_time / their_time, our_size / their_size);
        println!("{name:14} {our_time:8.3} {their_time:8.3} {time:6.2} {our_size:8.0} {their_size:8.0} {size:6.2}");
    }
    Ok(())
}
