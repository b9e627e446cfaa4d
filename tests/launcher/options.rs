//! Options, and the files and variables that they come from.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::support::jdks;
use super::{Workshop, rjvm_on};

#[test]
fn variables_surround_the_command_line() {
    for jdk in &jdks() {
        let workshop = Workshop::new(jdk);
        let variables = [
            ("JAVA_TOOL_OPTIONS", "-Da=tool -Db=tool -Dc=tool -Dd='to ol'"),
            ("JDK_JAVA_OPTIONS", "-Da=jdk -Db=jdk -Dc=jdk --add-opens java.base/java.io=ALL-UNNAMED"),
            ("_JAVA_OPTIONS", "-Da=last"),
        ];
        let line = "-Da=line -Db=line Show property=a property=b property=c property=d options";
        assert!(workshop.agree_with(line, |java| java.envs(variables)).starts_with("property=a: last"));
        for value in ["-jar", "Show", "'open"] {
            workshop.agree_with("Show", |java| java.env("JDK_JAVA_OPTIONS", value));
        }
        workshop.agree_with("Show", |java| java.env("JAVA_TOOL_OPTIONS", "-version"));
    }
}

#[test]
fn argument_files_end_at_the_main_class() {
    for jdk in jdks().iter().filter(|jdk| jdk.jdk.has_modules()) {
        let workshop = Workshop::new(jdk);
        workshop.write("first", "\"-Da=1 \\\r\n  2\" # -Da=3\r\n-cp");
        workshop.write("second", ". Show property=a @first");
        assert!(workshop.agree("@first @second @absent").starts_with("property=a: 1 2\n@first: "));
        workshop.agree("@absent");
        workshop.agree("@@first");
    }
}

#[test]
fn flags_take_effect_and_are_reported() {
    for jdk in &jdks() {
        let workshop = Workshop::new(jdk);
        let questions = "flag=MaxHeapSize flag=ThreadStackSize flag=UseCompressedOops flag=DisableExplicitGC";
        let answers = workshop.agree(&format!("-Xmx64m -Xss2m -XX:+DisableExplicitGC -XX:NewRatio=3 Show {questions}"));
        assert!(answers.starts_with("flag=MaxHeapSize: 67108864\n"));
        workshop.agree("-Xbad -XX:+Bad -XX:+IgnoreUnrecognizedVMOptions Show word");

        let own = |line| rjvm_on(jdk, workshop.path(), line);
        let full = own("-Xmx8m -XX:+ExitOnOutOfMemoryError -XX:OnOutOfMemoryError=:>noted Show fill");
        assert!(full.code == Some(3) && workshop.path().join("noted").exists(), "{full:?}");
        assert!(own("-Xmx64m -XshowSettings:vm -version").stderr.contains("Max. Heap Size: 64.00M"));
        assert_eq!(own("-XX:+UseG1GC Show flag=UseG1GC").stdout, "flag=UseG1GC: false\n");
        let huge = own("-Xmx100g -XX:+PrintFlagsFinal Show");
        assert!(huge.code == Some(0) && huge.stderr.contains("beyond 32-bit references"), "{huge:?}");
        let line = huge.stdout.lines().find(|line| line.contains(" MaxHeapSize ")).unwrap();
        assert_eq!(line.split_whitespace().nth(3).unwrap(), rjvm::heap::LARGEST_HEAP.to_string());
    }
}

#[test]
fn modules_can_be_patched_limited_and_described() {
    for jdk in jdks().iter().filter(|jdk| jdk.jdk.has_modules()) {
        let workshop = Workshop::new(jdk);
        for (module, package) in [("java.base", "util"), ("java.sql", "sql")] {
            let source = format!("{module}/java/{package}/Extra.java");
            workshop.write(&source, &format!("package java.{package}; public class Extra {{}}"));
            workshop.tool("javac", &format!("--patch-module {module}={module} {source}"));
            let line = format!("-Xshare:off --patch-module {module}={module} Show class=java.{package}.Extra");
            assert!(!workshop.agree(&line).contains("Exception"));
        }
        workshop.agree("--limit-modules java.base Show class=java.sql.Date class=java.util.logging.Level");
        for line in
            ["--list-modules", "-d java.scripting", "--validate-modules", "--dry-run Show word", "--full-version"]
        {
            workshop.agree(line);
        }
    }
}

#[test]
fn source_files_run_with_preview_features() {
    for jdk in jdks().iter().filter(|jdk| jdk.jdk.runs_source_files()) {
        let workshop = Workshop::new(jdk);
        workshop
            .write("script", &format!("#!/usr/bin/env java\n{}", include_str!("Show.java").replace("Show", "Script")));
        let line = format!("--enable-preview --source {} script word", jdk.jdk.release);
        assert!(workshop.agree(&line).starts_with("word: "));
    }
}

#[test]
fn jars_may_be_signed_or_sealed() {
    for jdk in &jdks() {
        let workshop = Workshop::new(jdk);
        workshop.write("Both.java", "package p; class Inside {} class Outside {}");
        workshop.write("seal", "Sealed: true\n");
        workshop.tool("javac", "-d . Both.java");
        workshop.tool("jar", "cfm sealed.jar seal p/Inside.class");
        workshop.tool("jar", "cf signed.jar p/Inside.class");
        let store = "-keystore keys -storepass password -keypass password";
        workshop.tool("keytool", &format!("-genkeypair -keyalg RSA -alias test -dname CN=test {store}"));
        workshop.tool("jarsigner", &format!("{store} signed.jar test"));
        for jar in ["sealed.jar", "signed.jar"] {
            let answers = workshop.agree(&format!("-cp {jar}:. Show class=p.Inside class=p.Outside"));
            assert!(answers.contains("true") && answers.ends_with("SecurityException\n"), "{answers}");
        }
    }
}

#[test]
fn words_need_not_be_in_the_locales_encoding() {
    for jdk in &jdks() {
        let workshop = Workshop::new(jdk);
        for locale in ["C", "C.UTF-8"] {
            let words = [&b"-Da=\xc3\xa9\xff"[..], b"Show", b"\xc3\xa9", b"a\xffb"].map(OsStr::from_bytes);
            workshop.agree_with("property=a", |java| java.env("LC_ALL", locale).args(words));
        }
    }
}
