//! The boot image: that it cannot be noticed, and that nothing which befalls the cache spoils a run.

mod storage;
#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use support::{TestJdk, jdks};
use tempfile::TempDir;

const USED: &str = "used";

/// A cache of its own, and a working directory that holds `Surroundings.class` in `classes`.
struct Bench {
    jdk: TestJdk,
    directory: TempDir,
}

impl Bench {
    fn new(jdk: TestJdk) -> Self {
        let bench = Self { jdk, directory: TempDir::new().unwrap() };
        fs::create_dir(bench.path("classes")).unwrap();
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cache/Surroundings.java");
        let mut javac = Command::new(bench.jdk.tool("javac"));
        assert!(javac.arg("-d").arg(bench.path("classes")).arg(source).status().unwrap().success());
        bench
    }

    /// On the newest JDK, with its image made.
    fn warm() -> Self {
        Self::new(jdks().pop().unwrap()).warmed()
    }

    fn warmed(self) -> Self {
        self.shell("$VM --cache-now -cp classes Surroundings");
        assert_eq!(self.verdict("$VM"), USED, "on JDK {}", self.jdk.jdk.release);
        self
    }

    fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    fn command(&self, vm: &str, script: &str) -> Command {
        let mut shell = Command::new("sh");
        shell.args(["-c", script]).current_dir(self.directory.path()).env_remove("CLASSPATH");
        shell.env("VM", vm).env("RJVM", env!("CARGO_BIN_EXE_rjvm")).env("XDG_CACHE_HOME", self.path("cache"));
        shell.env("LC_ALL", "C.UTF-8");
        shell
    }

    fn rjvm(&self, script: &str) -> Command {
        self.command(&format!("{} -Xjre {}", env!("CARGO_BIN_EXE_rjvm"), self.jdk.jdk.home.display()), script)
    }

    /// What a script prints in which `$VM` is rjvm. It must succeed, and print no complaint.
    fn shell(&self, script: &str) -> String {
        quiet_output(self.rjvm(script).output().unwrap(), script)
    }

    fn on_java(&self, script: &str) -> String {
        quiet_output(self.command(&self.jdk.tool("java").display().to_string(), script).output().unwrap(), script)
    }

    /// What `-verbose` says of the image after these words, without leaving a writer at work.
    fn verdict(&self, launcher: &str) -> String {
        let output = self.shell(&format!("{launcher} -verbose -cp classes Surroundings"));
        self.wait_for_writer();
        output.lines().find_map(|line| line.strip_prefix("Boot image: ")).unwrap().into()
    }

    fn wait_for_writer(&self) {
        if let Ok(lock) = fs::File::open(self.path("cache/rjvm/lock")) {
            lock.lock().unwrap();
        }
    }

    fn stored(&self, extension: &str) -> Vec<PathBuf> {
        let files = fs::read_dir(self.path("cache/rjvm")).into_iter().flatten().map(|file| file.unwrap().path());
        files.filter(|path| path.extension().is_some_and(|it| it == extension)).collect()
    }
}

fn quiet_output(output: Output, script: &str) -> String {
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && stderr.is_empty(), "`{script}` ended with {}:\n{stderr}", output.status);
    String::from_utf8_lossy(&output.stdout).into_owned()
}

fn contains(file: &Path, text: &str) -> bool {
    let (bytes, wide) = (fs::read(file).unwrap(), text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    [text.as_bytes(), &wide].iter().any(|needle| memchr::memmem::find(&bytes, needle).is_some())
}

#[test]
fn one_image_serves_launches_that_differ() {
    for bench in jdks().into_iter().map(|jdk| Bench::new(jdk).warmed()) {
        fs::create_dir(bench.path("other")).unwrap();
        fs::write(bench.path("other/marker"), "").unwrap();
        for script in [
            "$VM -cp classes Surroundings one two",
            "$VM -cp other:classes -Down.key=value -Duser.home=/elsewhere -Djava.io.tmpdir=other -Xmx64m Surroundings",
            "cd classes && OWN_VARIABLE=set TZ=Asia/Tokyo $VM -XX:ActiveProcessorCount=7 Surroundings",
            "LC_ALL=C $VM -cp classes Surroundings",
            "$VM -Duser.language=tr -Duser.country=TR -Dfile.encoding=ISO-8859-1 -Duser.timezone=UTC -cp classes Surroundings",
            "echo kept >log && $VM -ea -cp classes Surroundings >>log && cat log",
            "script -qec \"$VM -cp classes Surroundings\" /dev/null </dev/null",
        ] {
            let release = bench.jdk.jdk.release;
            assert_eq!(bench.shell(script), bench.on_java(script), "`{script}` on JDK {release}");
            assert!(bench.shell(&script.replace("$VM", "$VM -verbose")).contains("Boot image: used"), "`{script}`");
        }
        assert_eq!(bench.stored("image").len(), 1);

        let [first, second] = [(); 2].map(|()| bench.shell("$VM -cp classes Surroundings random"));
        assert!(first.lines().zip(second.lines()).all(|(one, other)| one != other), "{first}{second}");
    }
}

#[test]
fn what_the_boot_reads_takes_effect() {
    let bench = Bench::warm();
    let script = "$VM -Djava.lang.Integer.IntegerCache.high=1000 -cp classes Surroundings";
    assert_eq!(bench.shell(script), bench.on_java(script));
    assert!(bench.verdict("$VM -XX:AutoBoxCacheMax=1000").contains("java.lang.Integer.IntegerCache.high"));
    assert!(bench.verdict("$VM -Xbootclasspath/a:classes").contains("a boot class path"));
    if bench.jdk.jdk.has_modules() {
        let launcher = "$VM --add-opens java.base/java.lang=ALL-UNNAMED --limit-modules java.base";
        assert_eq!([(); 2].map(|()| bench.verdict(launcher)), ["not used, as there is none yet", USED]);
        let script = format!("{launcher} -cp classes Surroundings && {launcher} --list-modules");
        assert_eq!(bench.shell(&script), bench.on_java(&script));
    }
}

#[test]
fn nothing_of_the_users_is_stored() {
    let bench = Bench::new(jdks().pop().unwrap());
    let script = "mkdir secret-folder && cd secret-folder && \
        OWN_VARIABLE=secret-variable $VM -Down.key=secret-property -cp ../classes Surroundings secret-argument";
    bench.shell(script);
    bench.wait_for_writer();
    let files = [bench.stored("image"), bench.stored("stamp")].concat();
    assert_eq!(files.len(), 2);
    assert!(contains(&files[0], "java/lang/Object") && files.iter().all(|file| !contains(file, "secret-")));
}
