//! Makes the executable stand in for `libjvm.so`, which the JDK's C libraries are linked against.
//!
//! The dynamic linker takes an object that is already loaded for any library of the same `SONAME`, so it never
//! searches for HotSpot's.

use std::path::PathBuf;
use std::{env, fs, io};

const EXPORTS: [&str; 3] = ["JVM_*", "JNI_*", "jio_*"];

fn main() -> io::Result<()> {
    let script = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")).join("libjvm.map");
    fs::write(&script, format!("SUNWprivate_1.1 {{ global: {}; }};\n", EXPORTS.join("; ")))?;
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-link-arg-bins=-Wl,-soname,libjvm.so");
    println!("cargo::rustc-link-arg-bins=-Wl,--version-script={}", script.display());
    // The cache is keyed on this hash.
    println!("cargo::rustc-link-arg-bins=-Wl,--build-id=sha1");
    for pattern in EXPORTS {
        println!("cargo::rustc-link-arg-bins=-Wl,--export-dynamic-symbol={pattern}");
    }
    Ok(())
}
