//! `file:` URLs, as the JDK's class loaders write and resolve them.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Component, Path, PathBuf};

pub(super) fn encode(path: &Path) -> String {
    let mut encoded = String::new();
    for &byte in path.as_os_str().as_bytes() {
        if byte.is_ascii_alphanumeric() || b"/-_.!~*'():@&+$,".contains(&byte) {
            encoded.push(byte.into());
        } else {
            encoded += &format!("%{byte:02x}");
        }
    }
    encoded
}

fn decode(mut rest: &[u8]) -> Option<PathBuf> {
    let mut decoded = Vec::new();
    while let Some(&byte) = rest.split_off_first() {
        decoded.push(match byte {
            b'%' => u8::from_str_radix(str::from_utf8(rest.split_off(..2)?).ok()?, 16).ok()?,
            _ => byte,
        });
    }
    Some(OsString::from_vec(decoded).into())
}

/// The file that a URL in `jar`'s manifest names, if it is a local one. `..` is resolved without following links.
pub(super) fn resolve(jar: &Path, url: &str) -> Option<PathBuf> {
    let path = match url.split_once(':') {
        Some((scheme, path)) if scheme.eq_ignore_ascii_case("file") => path.strip_prefix("//localhost").unwrap_or(path),
        Some((scheme, _)) if !scheme.contains('/') => return None,
        _ => url,
    };
    let mut resolved = jar.parent()?.to_owned();
    for component in decode(path.as_bytes())?.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = resolved.pop(),
            _ => resolved.push(component),
        }
    }
    Some(resolved)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_what_the_jdk_escapes() {
        assert_eq!(encode(Path::new("/a b/ö#=$+.jar")), "/a%20b/%c3%b6%23%3d$+.jar");
    }

    #[test]
    fn resolves_local_urls_only() {
        let resolve = |url| resolve(Path::new("/app/lib/main.jar"), url);
        assert_eq!(resolve("./my%20lib.jar"), Some("/app/lib/my lib.jar".into()));
        assert_eq!(resolve("../data/"), Some("/app/data".into()));
        assert_eq!(resolve("file:///opt/a.jar"), Some("/opt/a.jar".into()));
        assert_eq!(resolve("ftp:a.jar"), None);
        assert_eq!(resolve("a%2"), None);
    }
}
