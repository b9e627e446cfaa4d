//! The notation in which a flag's spelling is both shown and matched.
//!
//! | spelling | matches | value |
//! | --- | --- | --- |
//! | `-jar` | itself | none |
//! | `-cp <path>` | `-cp`; for a spelling with two dashes also `--name=value` | the next word |
//! | `-Xmx<size>` | any word that starts with `-Xmx` | the rest |
//! | `-XX:±Name` | `-XX:+Name`, `-XX:-Name` | `true`, `false` |
//! | `-ea[:<name>]` | `-ea`, `-ea:anything` | the word |
//! | `-Xint\|-Xcomp` | either | the word |

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

pub enum Match<'a> {
    Switch,
    Value(&'a OsStr),
    ValueFollows,
}

pub fn matches<'a>(spelling: &str, word: &'a OsStr) -> Option<Match<'a>> {
    let value = |bytes| Match::Value(OsStr::from_bytes(bytes));
    let Some((at, marker)) = spelling.match_indices([' ', '<', '±', '[', '|']).next() else {
        return (word == spelling).then_some(Match::Switch);
    };
    let (head, tail) = (&spelling[..at], &spelling[at + marker.len()..]);
    if marker == "|" {
        return spelling.split('|').any(|choice| word == choice).then_some(Match::Value(word));
    }
    match (marker, word.as_bytes().strip_prefix(head.as_bytes())?) {
        (" ", []) => Some(Match::ValueFollows),
        (" ", [b'=', rest @ ..]) if head.starts_with("--") => Some(value(rest)),
        ("<", rest) => Some(value(rest)),
        ("±", [b'+', name @ ..]) if name == tail.as_bytes() => Some(value(b"true")),
        ("±", [b'-', name @ ..]) if name == tail.as_bytes() => Some(value(b"false")),
        ("[", [] | [b':', ..]) => Some(Match::Value(word)),
        _ => None,
    }
}
