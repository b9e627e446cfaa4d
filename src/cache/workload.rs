//! The Java program that images are trained on. `scripts/workload` makes its jar from the sources beside it.

use std::io::{self, Cursor, Read};

use zip::ZipArchive;

pub const JAR: &[u8] = include_bytes!("workload/workload.jar");
/// The one class that also runs inside the image, to warm what links lambdas and concatenations.
pub const LINKING: &str = "rjvm/Linking";

fn entry(name: &str) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    ZipArchive::new(Cursor::new(JAR))?.by_name(name)?.read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn linking_class(has_modules: bool) -> io::Result<Vec<u8>> {
    entry(&format!("{}{LINKING}.class", if has_modules { "META-INF/versions/9/" } else { "" }))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_jar_was_made_from_the_present_sources() {
        for (name, source) in [
            ("Linking.java", include_str!("workload/Linking.java")),
            ("Modern.java", include_str!("workload/Modern.java")),
            ("Workload.java", include_str!("workload/Workload.java")),
        ] {
            assert!(super::entry(name).unwrap() == source.as_bytes(), "{name} has changed: run scripts/workload");
        }
    }
}
