//! Made homes: JDK-shaped folders whose executables are rjvm.
//!
//! `bin/java` is a copy of rjvm, so that scripts which follow links to find the JDK arrive at the home. The other tools
//! are links to it, and all else is a link into the real JDK. Programs see the home as `java.home`, so what they fork
//! is rjvm too. `.rjvm` has a link to the JDK and a second name for the copy, which is how rjvm knows its own work.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use anyhow::{Context, Result, ensure};

use super::environment::Environment;
use crate::classpath::Entry;
use crate::jdk::installation::Jdk;
use crate::jdk::tools::Tool;

const RECORDS: &str = ".rjvm";
const JDK_LINK: &str = ".rjvm/jdk";
const COPY: &str = ".rjvm/rjvm";
const JAVA: &str = "bin/java";
/// The folders that a home has of its own, and the way from each `bin` to the copy.
const FOLDERS: [(&str, Option<&str>); 4] =
    [("", None), ("bin", Some("java")), ("jre", None), ("jre/bin", Some("../../bin/java"))];

/// The home that this executable is the `java` of.
pub fn of_process() -> Option<PathBuf> {
    let home = env::current_exe().ok().filter(|path| path.ends_with(JAVA))?.ancestors().nth(2)?.to_owned();
    home.join(RECORDS).is_dir().then_some(home)
}

/// Makes or renews a home, and gives its path. Nothing is changed if anything else is in the way.
pub fn make(folder: &Path, jdk: &Jdk) -> Result<PathBuf> {
    let root = fs::read_link(jdk.root().join(JDK_LINK)).unwrap_or_else(|_| jdk.root().to_owned());
    let links = links_into(&root).with_context(|| format!("cannot list {}", root.display()))?;
    let is_usable = folder.join(RECORDS).is_dir() || fs::read_dir(folder).map_or(true, |mut all| all.next().is_none());
    ensure!(is_usable, "{} is not empty, and rjvm did not make it", folder.display());
    let old = own_work(folder);
    for path in links.iter().map(|(path, _)| folder.join(path)).chain([folder.join(JAVA)]) {
        let is_linked = |parent: &Path| parent != folder && parent.starts_with(folder) && parent.is_symlink();
        let is_free =
            (path.symlink_metadata().is_err() || old.contains(&path)) && !path.ancestors().skip(1).any(is_linked);
        ensure!(is_free, "{} is in the way, and rjvm did not make it", path.display());
    }
    write(folder, &root, &old, &links).with_context(|| format!("cannot write to {}", folder.display()))
}

/// The links of a home, by their paths in it.
fn links_into(root: &Path) -> io::Result<Vec<(PathBuf, PathBuf)>> {
    let mut links = Vec::new();
    for (folder, java) in FOLDERS.into_iter().filter(|(folder, _)| folder.is_empty() || root.join(folder).is_dir()) {
        for child in fs::read_dir(root.join(folder))? {
            let name = child?.file_name();
            let path = Path::new(folder).join(&name);
            let target = match java {
                Some(java) => (name == "java" || Tool::named(&name).is_some()).then(|| java.into()),
                None => FOLDERS.iter().all(|(own, _)| path != Path::new(own)).then(|| root.join(&path)),
            };
            links.extend(target.filter(|_| path != Path::new(JAVA)).map(|target| (path, target)));
        }
    }
    Ok(links)
}

/// What an earlier run has left in a home, and nobody has replaced since.
fn own_work(home: &Path) -> Vec<PathBuf> {
    let root = fs::read_link(home.join(JDK_LINK)).unwrap_or_default();
    let identity = |name| home.join(name).symlink_metadata().ok().map(|it| (it.dev(), it.ino()));
    let mut paths =
        Vec::from_iter(identity(COPY).filter(|&copy| Some(copy) == identity(JAVA)).map(|_| home.join(JAVA)));
    for (folder, java) in FOLDERS {
        for child in fs::read_dir(home.join(folder)).into_iter().flatten().map_while(Result::ok) {
            let own_target = java.map_or_else(|| root.join(folder).join(child.file_name()), PathBuf::from);
            paths.extend(fs::read_link(child.path()).is_ok_and(|target| target == own_target).then(|| child.path()));
        }
    }
    paths
}

fn write(home: &Path, root: &Path, old: &[PathBuf], links: &[(PathBuf, PathBuf)]) -> io::Result<PathBuf> {
    fs::create_dir_all(home.join(RECORDS))?;
    let fresh = home.join(COPY).with_extension("new");
    fs::copy(env::current_exe()?, &fresh)?;
    old.iter().try_for_each(fs::remove_file)?;
    fs::rename(fresh, home.join(COPY))?;
    if home.join(JDK_LINK).is_symlink() {
        fs::remove_file(home.join(JDK_LINK))?;
    }
    symlink(root, home.join(JDK_LINK))?;
    fs::create_dir_all(home.join("bin"))?;
    fs::hard_link(home.join(COPY), home.join(JAVA))?;
    for (path, target) in links {
        let path = home.join(path);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        symlink(target, path)?;
    }
    home.canonicalize()
}

/// The command line of `java` that a tool's stands for. Options that start with `-J` are the VM's.
pub fn tool_command(tool: &Tool, jdk: &Jdk, words: Vec<OsString>, environment: &mut Environment) -> Vec<OsString> {
    environment.option_variables.retain(|(name, _)| *name != super::line::LAUNCHER_VARIABLE);
    let (for_vm, mut for_tool): (Vec<_>, Vec<_>) =
        words.into_iter().partition(|word| word.as_bytes().starts_with(b"-J"));
    let expand = |list: &OsStr| Entry::Composite(Entry::parse_list(list)).to_path_list();
    for index in (0..for_tool.len()).filter(|_| tool.takes_wildcards()) {
        if let Some(list) = for_tool[index].as_bytes().strip_prefix(b"--class-path=") {
            for_tool[index] = ["--class-path".into(), expand(OsStr::from_bytes(list))].join(OsStr::new("="));
        } else if index > 0 && ["-cp", "-classpath", "--class-path"].iter().any(|it| for_tool[index - 1] == *it) {
            for_tool[index] = expand(&for_tool[index]);
        }
    }
    let class_path =
        environment.class_path.take().map(|list| ["-Denv.class.path".into(), expand(&list)].join(OsStr::new("=")));
    let for_vm = for_vm.iter().map(|word| OsStr::from_bytes(&word.as_bytes()[2..]).to_owned());
    class_path.into_iter().chain(for_vm).chain(tool.command(jdk)).chain(for_tool).collect()
}
