//! Runs each Java program under fixtures/ on the JDK's `java` and on rjvm, and compares what they do.
//!
//! There is a test for each program, JDK and mode, named like `threads/Monitors::jdk17::interpreted`.
//! docs/testing.md describes the modes and the header that a program may start with.

mod random_program;
mod support;

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus, Stdio};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use libtest_mimic::{Arguments, Trial};
use support::TestJdk;
use tempfile::TempDir;
use wait_timeout::ChildExt;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures");
const GENERATED: &str = env!("CARGO_TARGET_TMPDIR");
const CACHE_HOME: &str = env!("CARGO_TARGET_TMPDIR");
const DEFAULT_SEEDS: &str = "0..6";
/// The folder, and package, of the classes that fixtures share.
const SHARED: &str = "support";
const THOROUGH_RELEASE: u16 = 17;
const PARALLEL_RUNS: usize = 2;
const TIMEOUT: Duration = Duration::from_secs(60);
const DEFAULT_COLLECT_EVERY: u32 = 1000;
/// How much of rjvm's standard error a failure shows.
const STDERR_LINES: usize = 30;

struct Mode {
    name: &'static str,
    /// `{n}` stands for the fixture's `collect-every`.
    flags: &'static [&'static str],
}

const MODES: &[Mode] = &[
    Mode { name: "default", flags: &[] },
    Mode { name: "interpreted", flags: &["-Xint"] },
    Mode { name: "compiled", flags: &["-Xcomp", "-XX:+VerifyIR"] },
    Mode { name: "quick", flags: &["-Xcomp", "-XX:+QuickGearOnly", "-XX:+VerifyIR"] },
    Mode { name: "cold", flags: &["-Xshare:off", "-XX:+VerifyIR"] },
    Mode { name: "deoptimized", flags: &["-Xcomp", "-XX:+DeoptimizeALot"] },
    Mode { name: "gc-stress", flags: &["-XX:CollectEvery={n}", "-XX:+VerifyHeap"] },
];

fn main() -> Result<ExitCode> {
    let mut arguments = Arguments::from_args();
    arguments.test_threads.get_or_insert(PARALLEL_RUNS);

    let read = |path: PathBuf| Fixture::read(&path).map(Arc::new).with_context(|| path.display().to_string());
    let paths = [java_files(Path::new(FIXTURES))?, write_random_programs()?].concat();
    let fixtures: Vec<_> = paths.into_iter().map(read).collect::<Result<_>>()?;
    let mut trials = Vec::new();
    let jdks = support::jdks();
    let releases: Vec<u16> = jdks.iter().map(|jdk| jdk.jdk.release).collect();
    for jdk in jdks {
        let release = jdk.jdk.release;
        let fixtures = fixtures.iter().filter(|fixture| fixture.releases.contains(&release));
        let sources = fixtures.clone().map(|fixture| fixture.path.clone()).collect();
        let build = Arc::new(Build { jdk, sources, classes: OnceLock::new(), image: OnceLock::new() });
        for fixture in fixtures.filter(|fixture| !Path::new(&fixture.name).starts_with(SHARED)) {
            let case = Arc::new(Case { fixture: fixture.clone(), build: build.clone(), expected: OnceLock::new() });
            for mode in modes(release, &releases) {
                let case = case.clone();
                let name = format!("{}::jdk{release}::{}", fixture.name, mode.name);
                let trial = Trial::test(name, move || case.check(mode).map_err(|error| format!("{error:#}").into()));
                trials.push(trial.with_ignored_flag(fixture.skipped_modes.iter().any(|name| name == mode.name)));
            }
        }
    }
    Ok(libtest_mimic::run(&arguments, trials).exit_code())
}

/// The modes test the VM more than they test a library, so one JDK runs them all, and the oldest and newest two.
fn modes(release: u16, installed: &[u16]) -> &'static [Mode] {
    let thorough = installed.iter().min_by_key(|other| other.abs_diff(THOROUGH_RELEASE));
    if thorough == Some(&release) || std::env::var_os("RJVM_TEST_ALL_MODES").is_some() {
        MODES
    } else if [installed.first(), installed.last()].contains(&Some(&release)) {
        &MODES[..2]
    } else {
        &MODES[..1]
    }
}

/// The programs for the seeds in `RJVM_TEST_SEEDS`, which is like `0..100`.
fn write_random_programs() -> Result<Vec<PathBuf>> {
    let seeds = std::env::var("RJVM_TEST_SEEDS").unwrap_or(DEFAULT_SEEDS.into());
    let (first, end) = seeds.split_once("..").context("RJVM_TEST_SEEDS is not a range")?;
    let folder = Path::new(GENERATED).join("random");
    fs::create_dir_all(&folder)?;
    let write = |seed: u64| {
        let (name, path) = (format!("Seed{seed}"), folder.join(format!("Seed{seed}.java")));
        fs::write(&path, random_program::generate(&name, seed))?;
        Ok(path)
    };
    (first.parse()?..end.parse()?).map(write).collect()
}

fn java_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for child in fs::read_dir(folder)? {
        let path = child?.path();
        if path.is_dir() {
            files.extend(java_files(&path)?);
        } else if path.extension().is_some_and(|extension| extension == "java") {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}

/// A source file, and what its header says.
struct Fixture {
    path: PathBuf,
    /// Like `threads/Monitors`.
    name: String,
    flags: Vec<String>,
    arguments: Vec<String>,
    releases: RangeInclusive<u16>,
    exit_code: i32,
    compares_stderr: bool,
    skipped_modes: Vec<String>,
    collect_every: u32,
}

impl Fixture {
    fn read(path: &Path) -> Result<Fixture> {
        let mut fixture = Fixture {
            path: path.to_owned(),
            name: path
                .strip_prefix(FIXTURES)
                .or(path.strip_prefix(GENERATED))?
                .with_extension("")
                .display()
                .to_string(),
            flags: Vec::new(),
            arguments: Vec::new(),
            releases: 0..=u16::MAX,
            exit_code: 0,
            compares_stderr: false,
            skipped_modes: Vec::new(),
            collect_every: DEFAULT_COLLECT_EVERY,
        };
        for line in fs::read_to_string(path)?.lines().map_while(|line| line.strip_prefix("// ")) {
            fixture.apply(line).with_context(|| format!("bad header line `{line}`"))?;
        }
        Ok(fixture)
    }

    fn apply(&mut self, line: &str) -> Result<()> {
        let (key, value) = line.split_once(": ").context("expected `key: value`")?;
        let words: Vec<_> = value.split_whitespace().map(String::from).collect();
        match key {
            "flags" => self.flags = words,
            "arguments" => self.arguments = words,
            "min-release" => self.releases = value.parse()?..=*self.releases.end(),
            "max-release" => self.releases = *self.releases.start()..=value.parse()?,
            "exit" => self.exit_code = value.parse()?,
            "stderr" if value == "compare" => self.compares_stderr = true,
            "skip" if words.iter().all(|word| MODES.iter().any(|mode| mode.name == word)) => self.skipped_modes = words,
            "collect-every" => self.collect_every = value.parse()?,
            _ => bail!("unknown key or value"),
        }
        Ok(())
    }

    fn main_class(&self) -> &str {
        self.name.rsplit_once('/').map_or(&self.name, |(_, class)| class)
    }
}

/// The fixtures as one JDK compiles them.
struct Build {
    jdk: TestJdk,
    sources: Vec<PathBuf>,
    classes: OnceLock<Result<PathBuf>>,
    image: OnceLock<Result<()>>,
}

impl Build {
    fn classes(&self) -> Result<&PathBuf> {
        once(&self.classes, || self.compile())
    }

    /// Every run that can use the boot image then does.
    fn make_image(&self) -> Result<()> {
        let mut rjvm = Command::new(env!("CARGO_BIN_EXE_rjvm"));
        rjvm.env("XDG_CACHE_HOME", CACHE_HOME).arg("-Xjre").arg(&self.jdk.jdk.home);
        let complaint = String::from_utf8(rjvm.args(["--cache-now", "-version"]).output()?.stderr)?;
        ensure!(!complaint.contains("cache"), "{complaint}");
        Ok(())
    }

    /// Compiles into a folder that is named for its inputs and appears only when it is complete.
    fn compile(&self) -> Result<PathBuf> {
        let javac = self.jdk.tool("javac");
        let mut hasher = DefaultHasher::new();
        (&javac, javac.metadata()?.modified()?).hash(&mut hasher);
        for source in &self.sources {
            (source, fs::read(source)?, fs::read(source.with_extension("c")).ok()).hash(&mut hasher);
        }
        let cache = Path::new(env!("CARGO_TARGET_TMPDIR"));
        let classes = cache.join(format!("fixtures-jdk{}-{:016x}", self.jdk.jdk.release, hasher.finish()));
        if !classes.is_dir() {
            let partial = TempDir::new_in(cache)?;
            let options =
                ["-J-XX:TieredStopAtLevel=1", "-XDignore.symbol.file", "-Xmaxwarns", "1", "-encoding", "UTF-8", "-d"];
            let output = Command::new(&javac).args(options).arg(partial.path()).args(&self.sources).output()?;
            ensure!(output.status.success(), "javac failed:\n{}", String::from_utf8_lossy(&output.stderr));
            for source in self.sources.iter().map(|source| source.with_extension("c")).filter(|path| path.is_file()) {
                self.compile_library(&source, partial.path())?;
            }
            let renamed = fs::rename(partial.path(), &classes);
            ensure!(classes.is_dir(), "cannot create {}: {renamed:?}", classes.display());
        }
        Ok(classes)
    }

    fn compile_library(&self, source: &Path, folder: &Path) -> Result<()> {
        let headers = self.jdk.tool("../include");
        let name = source.file_stem().context("a source has a name")?.display();
        let mut cc = Command::new("cc");
        cc.args(["-shared", "-fPIC", "-pthread", "-I"]).arg(&headers).arg("-I").arg(headers.join("linux"));
        let output = cc.arg(source).arg("-o").arg(folder.join(format!("lib{name}.so"))).output()?;
        ensure!(output.status.success(), "cc failed:\n{}", String::from_utf8_lossy(&output.stderr));
        Ok(())
    }
}

/// One fixture on one JDK.
struct Case {
    fixture: Arc<Fixture>,
    build: Arc<Build>,
    expected: OnceLock<Result<Outcome>>,
}

struct Outcome {
    /// `None` after a timeout.
    status: Option<ExitStatus>,
    stdout: String,
    stderr: String,
}

impl Case {
    fn check(&self, mode: &Mode) -> Result<()> {
        let expected = once(&self.expected, || self.run_java())?;
        once(&self.build.image, || self.build.make_image())?;
        let mut rjvm = Command::new(env!("CARGO_BIN_EXE_rjvm"));
        rjvm.arg("-Xjre").arg(&self.build.jdk.jdk.home);
        rjvm.args(mode.flags.iter().map(|flag| flag.replace("{n}", &self.fixture.collect_every.to_string())));
        let actual = self.run(&mut rjvm)?;

        let mut problems = Vec::new();
        if actual.status != expected.status {
            problems.push(format!("java ended with {}, rjvm with {}", expected.ending(), actual.ending()));
        }
        problems.extend(first_difference("stdout", &expected.stdout, &actual.stdout));
        if self.fixture.compares_stderr {
            problems.extend(first_difference("stderr", &expected.stderr, &actual.stderr));
        }
        let words = [rjvm.get_program()].into_iter().chain(rjvm.get_args()).collect::<Vec<_>>().join(" ".as_ref());
        let stderr: String = actual.stderr.split_inclusive('\n').take(STDERR_LINES).collect();
        ensure!(problems.is_empty(), "{}\n{}\nrjvm's stderr:\n{stderr}", words.display(), problems.join("\n"));
        Ok(())
    }

    /// A fixture that fails on both VMs alike must not pass, so `java`'s exit code is checked against the header.
    fn run_java(&self) -> Result<Outcome> {
        let outcome = self.run(Command::new(self.build.jdk.tool("java")).arg("-XX:-OmitStackTraceInFastThrow"))?;
        let is_as_declared = outcome.status.and_then(|status| status.code()) == Some(self.fixture.exit_code);
        ensure!(is_as_declared, "java itself ended with {}:\n{}", outcome.ending(), outcome.stderr);
        Ok(outcome)
    }

    /// Runs the fixture in an empty directory.
    fn run(&self, vm: &mut Command) -> Result<Outcome> {
        let scratch = TempDir::new()?;
        let [work, stdout, stderr] = ["work", "stdout", "stderr"].map(|name| scratch.path().join(name));
        fs::create_dir(&work)?;
        let classes = self.build.classes()?;
        vm.args(&self.fixture.flags).arg(format!("-Djava.library.path={}", classes.display())).arg("-cp").arg(classes);
        vm.arg(self.fixture.main_class()).args(&self.fixture.arguments);
        vm.current_dir(work).env("LC_ALL", "C.UTF-8").env("XDG_CACHE_HOME", CACHE_HOME);
        let mut child =
            vm.stdin(Stdio::null()).stdout(File::create(&stdout)?).stderr(File::create(&stderr)?).spawn()?;
        let status = child.wait_timeout(TIMEOUT)?;
        if status.is_none() {
            child.kill()?;
            child.wait()?;
        }
        let text = |path| fs::read(path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Ok(Outcome { status, stdout: text(stdout)?, stderr: text(stderr)? })
    }
}

impl Outcome {
    fn ending(&self) -> String {
        self.status.map_or_else(|| format!("a timeout after {TIMEOUT:?}"), |status| status.to_string())
    }
}

fn first_difference(stream: &str, expected: &str, actual: &str) -> Option<String> {
    let (mut expected, mut actual) = (expected.split_inclusive('\n'), actual.split_inclusive('\n'));
    let mut pairs = (1..).map(|number| (number, expected.next(), actual.next()));
    let (number, java, rjvm) = pairs.find(|(_, java, rjvm)| java != rjvm || java.is_none())?;
    let show = |line: Option<&str>| line.map_or("(no more output)".into(), |line| format!("{line:?}"));
    (java != rjvm).then(|| format!("{stream} differs at line {number}\n  java: {}\n  rjvm: {}", show(java), show(rjvm)))
}

/// Does a job that several tests need once, and reports its failure to each.
fn once<T>(cell: &OnceLock<Result<T>>, job: impl FnOnce() -> Result<T>) -> Result<&T> {
    cell.get_or_init(job).as_ref().map_err(|error| anyhow!("{error:#}"))
}
