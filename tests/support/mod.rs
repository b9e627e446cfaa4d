//! The JDKs that tests run on.

use std::path::{Path, PathBuf};
use std::{env, fs};

use rjvm::jdk::installation::Jdk;

/// A JDK that has a compiler.
pub struct TestJdk {
    pub jdk: Jdk,
    bin: PathBuf,
}

impl TestJdk {
    fn open(path: &Path) -> Option<TestJdk> {
        let jdk = Jdk::open(path).ok()?;
        let bin = jdk.home.ancestors().take(2).map(|home| home.join("bin")).find(|bin| bin.join("javac").is_file())?;
        Some(TestJdk { jdk, bin })
    }

    pub fn tool(&self, name: &str) -> PathBuf {
        self.bin.join(name)
    }
}

/// One JDK of each supported release that is installed: the homes listed in `RJVM_TEST_JDKS`, or else `JAVA_HOME`,
/// those that the project's scripts installed, and the system's.
pub fn jdks() -> Vec<TestJdk> {
    let homes: Vec<PathBuf> = match env::var_os("RJVM_TEST_JDKS") {
        Some(list) => env::split_paths(&list).collect(),
        None => {
            let folders = [Path::new(env!("CARGO_MANIFEST_DIR")).join("target/jdks"), "/usr/lib/jvm".into()];
            let installed = folders.iter().flat_map(fs::read_dir).flatten().map(|child| child.unwrap().path());
            env::var_os("JAVA_HOME").map(PathBuf::from).into_iter().chain(installed).collect()
        }
    };
    let mut jdks: Vec<_> = homes.iter().filter_map(|home| TestJdk::open(home)).collect();
    jdks.sort_by_key(|found| found.jdk.release);
    jdks.dedup_by_key(|found| found.jdk.release);
    assert!(!jdks.is_empty(), "no JDK was found: scripts/test installs one");
    jdks
}
