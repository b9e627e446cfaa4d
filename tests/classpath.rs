//! Reading the class libraries of real JDKs.

mod support;

use std::fs;
use std::process::Command;

use rjvm::classpath::{Additions, ClassLibrary, Classpath, Tier};
use support::jdks;
use tempfile::TempDir;

fn classpath(library: &ClassLibrary) -> Classpath {
    Classpath::new(library, Additions::default())
}

#[test]
fn the_jdks_classes_are_in_their_tiers() {
    for found in jdks() {
        let classpath = classpath(&found.jdk.classes);
        let tiers =
            |name| [Tier::Boot, Tier::Extension].map(|tier| classpath.read_class(tier, name).unwrap().is_some());
        assert_eq!(tiers("java/util/Map$Entry"), [true, false]);
        assert_eq!(tiers("sun/security/pkcs11/SunPKCS11"), [false, true]);
        assert_eq!(tiers("com/sun/tools/javac/Main"), [false, false]);
        assert_eq!(tiers("java/util/Absent"), [false, false]);
    }
}

#[test]
fn an_image_knows_its_modules() {
    for found in jdks().iter().filter(|found| found.jdk.has_modules()) {
        let classpath = classpath(&found.jdk.classes);
        let modules = ["java/lang", "java/awt", "java", "no/such"].map(|package| classpath.module_of_package(package));
        assert_eq!(modules, [Some("java.base"), Some("java.desktop"), None, None]);
        let read = |module| classpath.read_from_module(module, "com/sun/tools/javac/Main").unwrap();
        assert_eq!(read("jdk.compiler").unwrap().source.to_string(), "jrt:/jdk.compiler");
        assert!(read("java.base").is_none());
    }
}

#[test]
fn compressed_images_boot_and_hold_the_same_classes() {
    for found in jdks().iter().filter(|found| found.jdk.has_modules()).step_by(3) {
        let scratch = TempDir::new().unwrap();
        let [plain, shared_strings, deflated] = ["0", "1", "2"].map(|level| {
            let home = scratch.path().join(level);
            let options = ["-J-XX:TieredStopAtLevel=1", "--add-modules=java.base", "--compress", level, "--output"];
            assert!(Command::new(found.tool("jlink")).args(options).arg(&home).status().unwrap().success());
            let booted = Command::new(env!("CARGO_BIN_EXE_rjvm"))
                .arg("-Xjre")
                .arg(&home)
                .args(["-Xshare:off", "--version"])
                .output();
            assert!(String::from_utf8_lossy(&booted.unwrap().stdout).contains("rjvm"));
            classpath(&ClassLibrary::open(&home).unwrap())
        });
        let names = fs::read_to_string(found.jdk.home.join("lib/classlist")).unwrap();
        let mut compared = 0;
        for name in names.lines() {
            let bytes = |classpath: &Classpath| classpath.read_class(Tier::Boot, name).unwrap().map(|it| it.bytes);
            let expected = bytes(&plain);
            assert!(bytes(&shared_strings) == expected && bytes(&deflated) == expected, "{name}");
            compared += usize::from(expected.is_some());
        }
        assert!(compared > 500);
    }
}
