//! `--make-home`.

use std::fs;
use std::process::Command;

use super::support::jdks;
use super::{Workshop, rjvm_on, run};

#[test]
fn tools_and_forks_run_on_rjvm() {
    for jdk in &jdks() {
        let workshop = Workshop::new(jdk);
        assert_eq!(rjvm_on(jdk, workshop.path(), "--make-home home").code, Some(0));
        let tool = |name: &str, line| {
            let outcome = run(&mut Command::new(workshop.path().join("home/bin").join(name)), workshop.path(), line);
            assert_eq!(outcome.code, Some(0), "{name} on {}: {outcome:?}", jdk.jdk.release);
            outcome.stdout
        };
        workshop.write("User.java", "class User extends Show {}");
        tool("jar", "-J-Xmx64m cf show.jar Show.class");
        tool("javac", "-cp * User.java");
        assert!(tool("javap", "User").contains("class User extends Show"));
        tool("java", "--make-home home");
        assert_eq!(tool("java", "User fork"), "property=java.vm.name: rjvm\nfork: 0\n");
    }
}

#[test]
fn nothing_foreign_is_overwritten() {
    let jdk = &jdks()[0];
    let workshop = Workshop::new(jdk);
    let refusal = |line| rjvm_on(jdk, workshop.path(), line).stderr;
    assert_eq!(refusal("--make-home ."), "Error: cannot make a home: . is not empty, and rjvm did not make it\n");
    for name in ["home/bin/java", "home/bin/javac", "home/lib"] {
        assert_eq!(refusal("--make-home home"), "");
        fs::remove_file(workshop.path().join(name)).unwrap();
        workshop.write(name, "mine");
        let expected = format!("Error: cannot make a home: {name} is in the way, and rjvm did not make it\n");
        assert_eq!(refusal("--make-home home"), expected);
        assert_eq!(fs::read_to_string(workshop.path().join(name)).unwrap(), "mine");
        fs::remove_file(workshop.path().join(name)).unwrap();
    }
}
