//! Which annotations are present. Their values are left to the class library, which takes the raw attribute.

use super::reader::Reader;
use super::{Attributes, ConstantPool, CpIndex};

impl<'a> Attributes<'a> {
    /// The descriptors of the `RuntimeVisibleAnnotations`, up to the first malformed one.
    pub fn annotation_types<'o>(&self, pool: ConstantPool<'a, 'o>) -> impl Iterator<Item = &'a [u8]> + use<'a, 'o> {
        let mut reader = Reader::new(self.find(pool, "RuntimeVisibleAnnotations").unwrap_or_default());
        let count: u16 = reader.read().unwrap_or(0);
        (0..count).map_while(move |_| {
            let descriptor = pool.utf8(reader.read()?)?;
            skip_elements(&mut reader)?;
            Some(descriptor)
        })
    }
}

/// What is left of an annotation's named values, or of an array's unnamed ones.
struct Values {
    remaining: u16,
    named: bool,
}

/// Skips an annotation's elements, which may nest deeper than the Rust stack could.
fn skip_elements(reader: &mut Reader<'_>) -> Option<()> {
    let mut current = Values { remaining: reader.read()?, named: true };
    let mut enclosing = Vec::new();
    loop {
        while current.remaining == 0 {
            let Some(outer) = enclosing.pop() else { return Some(()) };
            current = outer;
        }
        current.remaining -= 1;
        if current.named {
            reader.read::<CpIndex>()?;
        }
        let tag: u8 = reader.read()?;
        match tag {
            b'B' | b'C' | b'D' | b'F' | b'I' | b'J' | b'S' | b'Z' | b's' | b'c' | b'@' => reader.take(2)?,
            b'e' => reader.take(4)?,
            b'[' => &[],
            _ => return None,
        };
        if matches!(tag, b'@' | b'[') {
            let inner = Values { remaining: reader.read()?, named: tag == b'@' };
            enclosing.push(std::mem::replace(&mut current, inner));
        }
    }
}
