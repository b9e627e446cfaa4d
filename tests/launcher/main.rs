//! The binary's options and messages, compared with `java`'s where it has them.

mod homes;
mod options;
#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::path::Path;
use std::process::Command;

use support::{TestJdk, jdks};
use tempfile::TempDir;

#[derive(Debug, PartialEq)]
struct Outcome {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

fn run(command: &mut Command, directory: &Path, line: &str) -> Outcome {
    command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
    let output = command.args(line.split_whitespace()).current_dir(directory).env_remove("CLASSPATH").output().unwrap();
    let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
    Outcome { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

fn rjvm() -> Command {
    Command::new(env!("CARGO_BIN_EXE_rjvm"))
}

fn rjvm_on(jdk: &TestJdk, directory: &Path, line: &str) -> Outcome {
    run(rjvm().arg("-Xjre").arg(&jdk.jdk.home), directory, line)
}

/// A working directory that holds `Show.java` and its class.
struct Workshop<'a> {
    jdk: &'a TestJdk,
    directory: TempDir,
}

impl Workshop<'_> {
    fn new(jdk: &TestJdk) -> Workshop<'_> {
        let workshop = Workshop { jdk, directory: TempDir::new().unwrap() };
        workshop.write("Show.java", include_str!("Show.java"));
        workshop.tool("javac", "Show.java");
        workshop
    }

    fn path(&self) -> &Path {
        self.directory.path()
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn tool(&self, name: &str, line: &str) {
        let outcome = run(&mut Command::new(self.jdk.tool(name)), self.path(), line);
        assert_eq!(outcome.code, Some(0), "{name} {line}: {outcome:?}");
    }

    /// Checks that rjvm does what `java` does, and gives the standard output.
    fn agree_with(&self, line: &str, prepare: impl Fn(&mut Command) -> &mut Command) -> String {
        let expected = run(prepare(&mut Command::new(self.jdk.tool("java"))), self.path(), line);
        let actual = run(prepare(rjvm().env("JAVA_HOME", &self.jdk.jdk.home)), self.path(), line);
        assert_eq!(actual, expected, "{line} on {}", self.jdk.jdk.release);
        actual.stdout
    }

    fn agree(&self, line: &str) -> String {
        self.agree_with(line, |command| command)
    }
}

#[test]
fn help_goes_where_javas_does() {
    let here = Path::new(".");
    let help = run(&mut rjvm(), here, "--help");
    assert!(help.stdout.starts_with("Usage: rjvm") && help.stdout.contains("-Xjre <path>"));
    assert_eq!((help.code, &help.stderr[..]), (Some(0), ""));
    for (line, code) in [("-help", 0), ("-? -bad", 0), ("", 1), ("-ea", 1)] {
        let expected = Outcome { code: Some(code), stdout: String::new(), stderr: help.stdout.clone() };
        assert_eq!(run(&mut rjvm(), here, line), expected);
    }
}

#[test]
fn errors_are_javas() {
    let scratch = TempDir::new().unwrap();
    let directory = scratch.path();
    fs::write(directory.join("text"), "not a jar").unwrap();
    let jdks = jdks();
    for line in ["cf library.jar text", "cfM plain.jar text"] {
        assert_eq!(run(&mut Command::new(jdks[0].tool("jar")), directory, line).code, Some(0));
    }
    let jars = ["-jar absent.jar", "-jar text", "-jar .", "-jar library.jar", "-jar plain.jar"];
    let options = ["-bad A", "-XX:+Bad A", "-Xmx1x A", "-Xms1x A", "-Xss1x A", "-Xms1 A", "-Xms64m -Xmx32m A"];
    let flags = ["-XX:UseG1GC A", "-XX:+NewSize A", "-XX:MaxRAM=x A", "-bad", "-XX:Bad=1 A"];
    for jdk in &jdks {
        for line in jars.iter().chain(&options).chain(&flags) {
            let expected = run(&mut Command::new(jdk.tool("java")), directory, line);
            assert_eq!(rjvm_on(jdk, directory, line), expected, "{line} on {}", jdk.jdk.release);
        }
    }
}

#[test]
fn the_quit_signal_prints_a_thread_dump_even_if_it_was_blocked() {
    let jdk = &jdks()[0];
    let workshop = Workshop::new(jdk);
    let dump = workshop.path().join("dump");
    let mut command = Command::new("env");
    command.args(["--block-signal=QUIT", env!("CARGO_BIN_EXE_rjvm"), "-Xshare:off"]);
    command.env("JAVA_HOME", &jdk.jdk.home).stdout(fs::File::create(&dump).unwrap());
    assert_eq!(run(&mut command, workshop.path(), "Show quit=dump").code, Some(0));
    let dump = fs::read_to_string(dump).unwrap();
    let own_lock = dump.lines().skip_while(|line| !line.starts_with("\tat Show.answer(Show.java:")).nth(1).unwrap();
    assert!(dump.contains("\n\"main\" #") && own_lock.ends_with("(a java.lang.String)"), "{dump}");
}

#[test]
fn a_wrong_java_home_is_an_error() {
    let outcome = run(rjvm().env("JAVA_HOME", "nowhere"), Path::new("."), "Main");
    assert_eq!(outcome.stderr, "Error: nowhere (named by JAVA_HOME) is not a usable JDK: there is no such directory\n");
    assert_eq!(outcome.code, Some(1));
}

#[test]
fn verbose_lists_the_jre_and_the_entries() {
    let scratch = TempDir::new().unwrap();
    fs::create_dir(scratch.path().join("lib")).unwrap();
    fs::write(scratch.path().join("lib/a.jar"), "").unwrap();
    for jdk in jdks() {
        let stdout = rjvm_on(&jdk, scratch.path(), "-verbose -cp lib/*:gone: Main").stdout;
        let (home, release) = (jdk.jdk.home.display(), jdk.jdk.release);
        let start = format!("JRE: {home} (Java {release}, named by -Xjre)\nBootstrap class path:\n  {home}/lib/");
        assert!(stdout.starts_with(&start), "{stdout}");
        assert!(stdout.contains(&format!("Extension class path:\n  {home}/lib/")), "{stdout}");
        assert!(stdout.contains("User class path:\n  lib/a.jar (from lib/*)\n  gone (missing)\n  .\n"), "{stdout}");
    }
}
