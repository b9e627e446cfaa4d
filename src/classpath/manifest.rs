//! A jar's manifest.

use std::io;

use super::file::damaged;

/// A manifest whose main section is parsed. The sections for single entries, which can be long, are left as bytes.
#[derive(Debug)]
pub struct Manifest {
    attributes: Vec<(String, String)>,
    has_entry_sections: bool,
    bytes: Vec<u8>,
}

impl Manifest {
    pub fn parse(bytes: Vec<u8>) -> io::Result<Manifest> {
        // Lines wrap between any two bytes, so values are decoded only once they are whole.
        let mut headers: Vec<(&[u8], Vec<u8>)> = Vec::new();
        let mut rest = &bytes[..];
        while let Some(line) = next_line(&mut rest).filter(|line| !line.is_empty()) {
            if let Some(continuation) = line.strip_prefix(b" ") {
                let (_, value) = headers.last_mut().ok_or_else(|| damaged("the first line is a continuation"))?;
                value.extend(continuation);
            } else {
                let colon = line.windows(2).position(|pair| pair == b": ");
                let colon = colon.ok_or_else(|| damaged(format!("invalid header field: {}", line.escape_ascii())))?;
                headers.push((&line[..colon], line[colon + 2..].to_vec()));
            }
        }
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let attributes = headers.iter().map(|(name, value)| (text(name), text(value))).collect();
        Ok(Manifest { attributes, has_entry_sections: !rest.trim_ascii_start().is_empty(), bytes })
    }

    /// An attribute of the main section. Names ignore case, and the last of a name counts.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.attributes.iter().rfind(|(other, _)| other.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    pub fn main_class(&self) -> Option<&str> {
        self.get("Main-Class").map(str::trim)
    }

    /// The URLs in `Class-Path`.
    pub fn class_path(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.get("Class-Path").unwrap_or_default().split_ascii_whitespace()
    }

    pub fn is_multi_release(&self) -> bool {
        self.get("Multi-Release").is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    /// Whether sections follow the main one. They may seal a package or give it a version of its own.
    pub fn has_entry_sections(&self) -> bool {
        self.has_entry_sections
    }

    /// The whole file.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}

/// Takes a line that ends in CR, LF or both. As in the JDK, a last line that ends in neither is not one.
fn next_line<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (line, end) = rest.split_at(rest.iter().position(|byte| matches!(byte, b'\r' | b'\n'))?);
    *rest = end.strip_prefix(b"\r\n").unwrap_or(&end[1..]);
    Some(line)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joins_lines_wrapped_inside_a_character() {
        let manifest = Manifest::parse(b"main-class: Gr\xc3\r\n \xb6sse \rClass-Path: a  b\n\n".to_vec()).unwrap();
        assert_eq!(manifest.main_class(), Some("Grösse"));
        assert_eq!(manifest.class_path().collect::<Vec<_>>(), ["a", "b"]);
        assert!(!manifest.has_entry_sections());
    }

    #[test]
    fn the_main_section_ends_at_a_blank_line() {
        let manifest = Manifest::parse(b"A: 1\nA: 2\n\nName: p/\nSealed: true\n".to_vec()).unwrap();
        assert_eq!((manifest.get("A"), manifest.get("Sealed")), (Some("2"), None));
        assert!(manifest.has_entry_sections());
    }

    #[test]
    fn rejects_malformed_headers() {
        assert!(Manifest::parse(b"Main-Class A\n".to_vec()).is_err());
        assert!(Manifest::parse(b" continued\n".to_vec()).is_err());
    }
}
