//! Where the words of a command line come from: the arguments, the `@files` among them, and environment variables.

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use super::error::LaunchError;

pub const LARGEST_FILE_MEGABYTES: u64 = 64;
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// Words that are taken one by one, so that an `@file` after the main class is left alone.
pub struct Words {
    typed: VecDeque<OsString>,
    /// The rest of the latest file, in which `@` is an ordinary character.
    from_file: VecDeque<OsString>,
    pub reads_files: bool,
}

impl Words {
    pub fn new(typed: impl IntoIterator<Item = OsString>, reads_files: bool) -> Words {
        Words { typed: typed.into_iter().collect(), from_file: VecDeque::new(), reads_files }
    }

    pub fn take(&mut self) -> Result<Option<OsString>, LaunchError> {
        while self.from_file.is_empty() {
            let Some(word) = self.typed.pop_front() else { break };
            match word.as_bytes().strip_prefix(b"@").filter(|rest| self.reads_files && !rest.is_empty()) {
                None => return Ok(Some(word)),
                Some(escaped @ [b'@', ..]) => return Ok(Some(OsStr::from_bytes(escaped).into())),
                Some(path) => self.from_file = split_file(&read(OsStr::from_bytes(path).as_ref())?),
            }
        }
        Ok(self.from_file.pop_front())
    }

    pub fn rest(self) -> impl Iterator<Item = OsString> {
        self.from_file.into_iter().chain(self.typed)
    }
}

fn read(path: &Path) -> Result<Vec<u8>, LaunchError> {
    let (mut text, limit) = (Vec::new(), LARGEST_FILE_MEGABYTES << 20);
    match File::open(path).and_then(|file| file.take(limit + 1).read_to_end(&mut text)) {
        Ok(length) if length as u64 > limit => Err(LaunchError::HugeArgumentFile(path.into())),
        Ok(_) => Ok(text),
        Err(_) => Err(LaunchError::MissingArgumentFile(path.into())),
    }
}

/// `#` starts a comment. Quotes end with their line, and a backslash is special only within them.
fn split_file(text: &[u8]) -> VecDeque<OsString> {
    let is_line_end = |byte: &u8| matches!(byte, b'\n' | b'\r');
    let mut bytes = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text).iter().copied().peekable();
    let (mut words, mut word, mut quote) = (VecDeque::new(), None::<Vec<u8>>, None);
    while let Some(byte) = bytes.next() {
        match (byte, quote) {
            _ if is_line_end(&byte) || byte.is_ascii_whitespace() && quote.is_none() => {
                words.extend(word.take().map(OsString::from_vec));
                quote = None;
            }
            (b'#', None) => {
                word = None;
                bytes.find(is_line_end);
            }
            (b'"' | b'\'', None) => (quote, _) = (Some(byte), word.get_or_insert_default()),
            _ if Some(byte) == quote => quote = None,
            (b'\\', Some(_)) => match bytes.next() {
                Some(b'\n' | b'\r') => while bytes.next_if(u8::is_ascii_whitespace).is_some() {},
                escaped => word.get_or_insert_default().extend(escaped.map(unescape)),
            },
            _ => word.get_or_insert_default().push(byte),
        }
    }
    words.extend(word.map(OsString::from_vec));
    words
}

fn unescape(letter: u8) -> u8 {
    match letter {
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        b'f' => 0x0c,
        other => other,
    }
}

/// The words of a variable, unless a quote is left open. Only white space and quotes are special.
pub fn split_variable(value: &OsStr) -> Option<Vec<OsString>> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<Vec<u8>>, None);
    for &byte in value.as_bytes() {
        match (byte, quote) {
            (_, None) if byte.is_ascii_whitespace() => words.extend(word.take().map(OsString::from_vec)),
            (b'"' | b'\'', None) => (quote, _) = (Some(byte), word.get_or_insert_default()),
            _ if Some(byte) == quote => quote = None,
            _ => word.get_or_insert_default().push(byte),
        }
    }
    words.extend(word.map(OsString::from_vec));
    quote.is_none().then_some(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_have_comments_quotes_and_escapes() {
        let text = "\u{feff}a\\n 'b \"#'c # d\r\n\"\" \"e\\tf\\\r\n   g\" \"open\n@h";
        assert_eq!(split_file(text.as_bytes()), ["a\\n", "b \"#c", "", "e\tfg", "open", "@h"]);
    }

    #[test]
    fn variables_have_only_quotes() {
        assert_eq!(split_variable(" a'b \"'\n#c\\ ''".as_ref()).unwrap(), ["ab \"", "#c\\", ""]);
        assert_eq!(split_variable("a 'b".as_ref()), None);
    }
}
