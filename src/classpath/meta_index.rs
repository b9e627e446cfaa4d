//! JDK 8's `meta-index` files, which tell without opening a jar of the JDK what its entries' names start with.

use std::fs;
use std::path::{Path, PathBuf};

const HEADER: &str = "% VERSION 2";
const JAR_MARKS: [char; 3] = ['!', '@', '#'];

/// The index of the folder that was asked about last.
#[derive(Default)]
pub struct MetaIndex {
    folder: PathBuf,
    text: String,
}

impl MetaIndex {
    /// The beginnings of all names in a jar, if its folder's index lists it.
    pub fn prefixes(&mut self, jar: &Path) -> Option<Vec<String>> {
        let (folder, name) = (jar.parent()?, jar.file_name()?.to_str()?);
        if self.folder != folder {
            let text = fs::read_to_string(folder.join("meta-index")).ok().filter(|text| text.starts_with(HEADER));
            *self = Self { folder: folder.to_owned(), text: text.unwrap_or_default() };
        }
        let mut lines = self.text.lines();
        lines.find(|line| line.strip_prefix(JAR_MARKS).is_some_and(|listed| listed.trim() == name))?;
        Some(lines.take_while(|line| !line.starts_with(JAR_MARKS)).map(String::from).collect())
    }
}
