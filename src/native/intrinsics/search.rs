//! Comparing, searching and hashing runs of bytes or chars. Most are short, so nothing here has a cost of setting up.
//!
//! Loops over whole chunks have no early exit inside a chunk, which lets the compiler use vectors.

use std::ops::BitOr;

/// The elements in a chunk.
const LANES: usize = 16;

/// A Latin-1 or UTF-16 code unit.
pub trait Unit: Copy + Eq + Default + Into<u16> + TryFrom<u16> + BitOr<Output = Self> {
    fn bytes(units: &[Self]) -> &[u8];

    fn find(self, text: &[Self]) -> Option<usize>;
}

impl Unit for u8 {
    #[inline(always)]
    fn bytes(units: &[u8]) -> &[u8] {
        units
    }

    #[inline]
    fn find(self, text: &[u8]) -> Option<usize> {
        memchr::memchr(self, text)
    }
}

impl Unit for u16 {
    #[inline(always)]
    fn bytes(units: &[u16]) -> &[u8] {
        // SAFETY: all memory that holds integers can be read as bytes.
        unsafe { std::slice::from_raw_parts(units.as_ptr().cast(), size_of_val(units)) }
    }

    #[inline]
    fn find(self, text: &[u16]) -> Option<usize> {
        let lacks = |chunk: &&[u16; LANES]| !chunk.iter().fold(false, |found, &unit| found | (unit == self));
        let skipped = text.as_chunks().0.iter().take_while(lacks).count() * LANES;
        text[skipped..].iter().position(|&unit| unit == self).map(|index| skipped + index)
    }
}

/// The index of the first difference, within the shorter of the two.
#[inline(always)]
pub fn mismatch(left: &[u8], right: &[u8]) -> Option<usize> {
    const WORD: usize = size_of::<u64>();
    let length = left.len().min(right.len());
    let (left, right) = (&left[..length], &right[..length]);
    let Some(last) = length.checked_sub(WORD) else { return left.iter().zip(right).position(|(a, b)| a != b) };
    let chunks = left.as_chunks::<{ 2 * LANES }>().0.iter().zip(right.as_chunks::<{ 2 * LANES }>().0);
    let mut next = chunks.take_while(|(a, b)| a == b).count() * 2 * LANES;
    loop {
        let start = next.min(last);
        let word = |bytes: &[u8]| bytes[start..].first_chunk().map_or(0, |&word| u64::from_le_bytes(word));
        match word(left) ^ word(right) {
            0 if start == last => return None,
            0 => next += WORD,
            difference => return Some(start + difference.trailing_zeros() as usize / 8),
        }
    }
}

#[inline(always)]
pub fn equal<T: Unit>(left: &[T], right: &[T]) -> bool {
    left.len() == right.len() && mismatch(T::bytes(left), T::bytes(right)).is_none()
}

/// As `String.compareTo`.
#[inline(always)]
pub fn compare<T: Unit>(left: &[T], right: &[T]) -> i32 {
    match mismatch(T::bytes(left), T::bytes(right)).map(|offset| offset / size_of::<T>()) {
        Some(index) => i32::from(left[index].into()) - i32::from(right[index].into()),
        None => left.len() as i32 - right.len() as i32,
    }
}

/// Where `pattern` first occurs in `text`.
#[inline]
pub fn find<T: Unit, P: Unit>(text: &[T], pattern: &[P]) -> Option<usize> {
    let Some((&first, rest)) = pattern.split_first() else { return Some(0) };
    let (first, starts) = (T::try_from(first.into()).ok()?, &text[..text.len().checked_sub(rest.len())?]);
    let mut start = 0;
    loop {
        start += first.find(&starts[start..])?;
        if text[start + 1..].iter().zip(rest).all(|(&unit, &wanted)| unit.into() == wanted.into()) {
            return Some(start);
        }
        start += 1;
    }
}

/// How many units at the start are at most `limit`, which is one less than a power of two.
#[inline(always)]
pub fn count_up_to<T: Unit>(limit: u16, text: &[T]) -> usize {
    let fits = |chunk: &&[T; LANES]| chunk.iter().fold(T::default(), |bits, &unit| bits | unit).into() <= limit;
    let skipped = text.as_chunks().0.iter().take_while(fits).count() * LANES;
    skipped + text[skipped..].iter().take_while(|&&unit| unit.into() <= limit).count()
}

/// Goes on with the hash of strings and arrays, which multiplies by 31 for each element.
#[inline]
pub fn hash<T: Copy + Into<i32>>(initial: i32, elements: &[T]) -> i32 {
    let step = |hash: i32, &element: &T| hash.wrapping_mul(31).wrapping_add(element.into());
    // The hashes of the groups do not wait for each other.
    let (groups, rest) = elements.as_chunks::<4>();
    let join = |hash: i32, group: &[T; 4]| hash.wrapping_mul(31i32.pow(4)).wrapping_add(group.iter().fold(0, step));
    rest.iter().fold(groups.iter().fold(initial, join), step)
}
