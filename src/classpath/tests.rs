//! Class paths over scratch directories, with archives written by the zip crate.

use std::fs;
use std::io::{Cursor, Write};

use tempfile::TempDir;
use zip::CompressionMethod::{Deflated, Stored};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::*;

const MANIFEST: &str = "META-INF/MANIFEST.MF";

fn zip_with(options: SimpleFileOptions, files: &[(&str, &str)]) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in files {
        writer.start_file(*name, options).unwrap();
        writer.write_all(text.as_bytes()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn zip(files: &[(&str, &str)]) -> Vec<u8> {
    zip_with(SimpleFileOptions::default().compression_method(Deflated), files)
}

struct Scratch(TempDir);

impl Scratch {
    fn new() -> Scratch {
        Scratch(TempDir::new().unwrap())
    }

    fn root(&self) -> PathBuf {
        self.0.path().canonicalize().unwrap()
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.root().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        path
    }

    /// Parses a list in which `@` stands for this directory.
    fn entries(&self, list: &str) -> Entry {
        Entry::Composite(Entry::parse_list(list.replace('@', self.root().to_str().unwrap()).as_ref()))
    }

    fn search(&self, list: &str) -> SearchPath {
        SearchPath::new(self.entries(list), Tier::User, 17)
    }
}

fn text(search: &SearchPath, file: &str) -> Option<String> {
    search.read(file).unwrap().map(|found| String::from_utf8(found.bytes).unwrap())
}

#[test]
fn the_first_entry_with_the_file_wins_and_bad_entries_are_passed_over() {
    let scratch = Scratch::new();
    scratch.write("not-a.jar", "text");
    scratch.write("my dir/p/A", "dir");
    scratch.write("a.zip", zip(&[("p/A", "zip"), ("p/B", "zip"), ("Empty", "")]));
    let search = scratch.search("@/missing:@/not-a.jar:@/my dir/:@/a.zip");
    assert_eq!(text(&search, "p/A").unwrap(), "dir");
    assert_eq!(text(&search, "p/B").unwrap(), "zip");
    assert_eq!(text(&search, "Empty").unwrap(), "");
    assert_eq!(text(&search, "p"), None);
    let source = search.read("p/A").unwrap().unwrap().source;
    assert_eq!(source.to_string(), format!("file:{}/my%20dir/", scratch.root().display()));
}

#[test]
fn an_archive_is_opened_only_when_a_search_reaches_it() {
    let scratch = Scratch::new();
    scratch.write("a.jar", zip(&[("A", "a")]));
    let search = scratch.search("@/a.jar:@/b.jar");
    assert_eq!(text(&search, "A").unwrap(), "a");
    scratch.write("b.jar", zip(&[("B", "b")]));
    assert_eq!(text(&search, "B").unwrap(), "b");
}

#[test]
fn an_empty_entry_is_the_working_directory() {
    let search = Scratch::new().search("");
    assert!(text(&search, "Cargo.toml").is_some());
    assert_eq!(search.entry().to_path_list(), "");
}

#[test]
fn a_wildcard_means_the_jars_of_one_directory() {
    let scratch = Scratch::new();
    for name in ["lib/a.JAR", "lib/b.zip", "lib/c.Jar", "lib/deep/d.jar"] {
        scratch.write(name, zip(&[]));
    }
    let entries = scratch.entries("@/lib/*:@/none/*");
    let root = scratch.root().display().to_string();
    assert_eq!(entries.to_path_list(), *"@/lib/a.JAR:@/none/*".replace('@', &root));
    assert_eq!(entries.to_string(), "  @/lib/a.JAR (from @/lib/*)\n  @/none/* (missing)\n".replace('@', &root));
}

#[test]
fn manifests_extend_the_path_depth_first_despite_cycles() {
    let scratch = Scratch::new();
    scratch.write("app.jar", zip(&[(MANIFEST, "Class-Path: gone.jar my%20libs/one.jar data/\n")]));
    scratch.write("my libs/one.jar", zip(&[("meta-inf/manifest.mf", "Class-Path: ../app.jar two.jar\n")]));
    scratch.write("my libs/two.jar", zip(&[("A", "two")]));
    scratch.write("data/A", "data");
    scratch.write("data/B", "data");
    scratch.write("last.jar", zip(&[("B", "last"), ("C", "last")]));
    let search = scratch.search("@/app.jar:@/last.jar");
    assert_eq!(["A", "B", "C"].map(|name| text(&search, name).unwrap()), ["two", "data", "last"]);
    assert_eq!(text(&search, "D"), None);
    assert_eq!(text(&SearchPath::new(scratch.entries("@/app.jar"), Tier::Boot, 17), "A"), None);
}

#[test]
fn a_multi_release_jar_serves_the_newest_edition_allowed() {
    let scratch = Scratch::new();
    let editions = [("A", "base"), ("META-INF/versions/9/A", "9"), ("META-INF/versions/17/A", "17")];
    scratch.write("plain.jar", zip(&editions));
    scratch.write("multi.jar", zip(&[&editions[..], &[(MANIFEST, "Multi-Release: true\n")]].concat()));
    let edition = |list, tier, release| text(&SearchPath::new(scratch.entries(list), tier, release), "A").unwrap();
    assert_eq!([8, 11, 25].map(|release| edition("@/multi.jar", Tier::User, release)), ["base", "9", "17"]);
    assert_eq!(edition("@/multi.jar", Tier::Boot, 17), "base");
    assert_eq!(edition("@/plain.jar", Tier::User, 17), "base");
}

#[test]
fn reads_zip64_behind_a_prefix_and_before_padding() {
    let names: Vec<String> = (0..70_000).map(|number| format!("p/{number}")).collect();
    let files: Vec<(&str, &str)> = names.iter().map(|name| (&name[..], &name[2..])).collect();
    let archive = zip_with(SimpleFileOptions::default().compression_method(Stored).large_file(true), &files);
    let scratch = Scratch::new();
    let archive = Archive::open(&scratch.write("tool", [b"#!/bin/sh\n", &archive[..], &[0; 99]].concat())).unwrap();
    for (name, text) in files {
        assert_eq!(archive.read(name).unwrap().unwrap(), text.as_bytes());
    }
}

#[test]
fn tells_signed_jars() {
    let scratch = Scratch::new();
    let is_signed = |name| Archive::open(&scratch.write("a.jar", zip(&[(name, "")]))).unwrap().is_signed();
    assert!(is_signed("META-INF/key.sf"));
    assert!(!is_signed("KEY.SF"));
}

#[test]
fn damaged_archives_give_errors_that_name_them() {
    let scratch = Scratch::new();
    let intact = zip(&[("A", &"some text ".repeat(20)), (MANIFEST, "Main-Class: A\n")]);
    let mut random = fastrand::Rng::with_seed(1);
    let mut errors = 0;
    for _ in 0..2000 {
        let mut bytes = intact.clone();
        let start = random.usize(..bytes.len() - 4);
        bytes[start..start + random.usize(1..=4)].fill(if random.bool() { 0xff } else { random.u8(..) });
        if let Err(error) = Archive::open(&scratch.write("bad.jar", bytes)).and_then(|archive| archive.read("A")) {
            assert!(error.to_string().contains("bad.jar"));
            errors += 1;
        }
    }
    assert!(errors > 100);
}

#[test]
fn no_class_name_leads_out_of_an_entry() {
    assert_eq!(class_file_name("a/B$1").unwrap(), "a/B$1.class");
    for name in ["", "/a", "../a", "a//b", "a.b", "a\0"] {
        assert_eq!(class_file_name(name), None);
    }
}
