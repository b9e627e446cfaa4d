//! Checksums, and the block functions of message digests.

use zlib_rs::adler32::adler32;
use zlib_rs::crc32::crc32;

use super::Intrinsic;
use super::Meaning::{Opaque, Pure};
use super::leaf::{Array, Object, intrinsics, span};
use crate::jdk::digests::{MD5_STATE, SHA1_STATE, SHA256_STATE, SHA512_STATE};
use crate::runtime::Primitive;

pub const CRC32: &[Intrinsic] = intrinsics! {
    "update" "(II)I" => Pure, |sum, byte: u8| crc32(sum, &[byte]);
    "updateBytes|updateBytes0" "(I[BII)I" => Opaque, over_array(crc32);
    "updateByteBuffer|updateByteBuffer0" "(IJII)I" => Opaque, over_buffer(crc32);
};

pub const ADLER32: &[Intrinsic] = intrinsics! {
    "update" "(II)I" => Pure, |sum, byte: u8| adler32(sum, &[byte]);
    "updateBytes" "(I[BII)I" => Opaque, over_array(adler32);
    "updateByteBuffer" "(IJII)I" => Opaque, over_buffer(adler32);
};

/// These take an end where the others take a length.
pub const CRC32C: &[Intrinsic] = intrinsics! {
    "updateBytes" "(I[BII)I" => Opaque,
        |sum, bytes, start: u32, end: u32| over_array(inverted_crc32c)(sum, bytes, start, end.checked_sub(start)?);
    "updateDirectByteBuffer" "(IJII)I" => Opaque,
        |sum, address, start: u32, end: u32| over_buffer(inverted_crc32c)(sum, address, start, end.checked_sub(start)?);
};

pub const MD5: &[Intrinsic] = intrinsics! {
    "implCompress0" "([BI)V" => Opaque, over_block(MD5_STATE.offset(), md5::block_api::compress);
};

pub const SHA1: &[Intrinsic] = intrinsics! {
    "implCompress0" "([BI)V" => Opaque, over_block(SHA1_STATE.offset(), sha1::block_api::compress);
};

pub const SHA256: &[Intrinsic] = intrinsics! {
    "implCompress0" "([BI)V" => Opaque, over_block(SHA256_STATE.offset(), sha2::block_api::compress256);
};

pub const SHA512: &[Intrinsic] = intrinsics! {
    "implCompress0" "([BI)V" => Opaque, over_block(SHA512_STATE.offset(), sha2::block_api::compress512);
};

type Checksum = fn(u32, &[u8]) -> u32;

fn inverted_crc32c(sum: u32, bytes: &[u8]) -> u32 {
    !crc32c::crc32c_append(!sum, bytes)
}

fn over_array(checksum: Checksum) -> impl Fn(u32, Array<u8>, u32, u32) -> Option<u32> {
    move |sum, bytes, start, length| Some(checksum(sum, bytes.get(span(start, length))?))
}

fn over_buffer(checksum: Checksum) -> impl Fn(u32, u64, u32, u32) -> Option<u32> {
    move |sum, address, start, length| {
        let start = (address != 0).then(|| (address + u64::from(start)) as *const u8)?;
        // SAFETY: the library has checked that the bytes lie in a direct buffer.
        Some(checksum(sum, unsafe { std::slice::from_raw_parts(start, length as usize) }))
    }
}

/// The leaf of a digest that keeps its words in an array at `state_offset`.
fn over_block<Word: Primitive, const WORDS: usize, const BYTES: usize>(
    state_offset: u32,
    compress: fn(&mut [Word; WORDS], &[[u8; BYTES]]),
) -> impl Fn(Object, Array<u8>, u32) -> Option<()> {
    move |digest, input, start| {
        // SAFETY: each row pairs a class's field with a function of words of that size.
        let mut state = unsafe { Array::<Word>::in_field(digest, state_offset) }?;
        compress(state.first_chunk_mut()?, input.get(span(start, BYTES as u32))?.as_chunks().0);
        Some(())
    }
}
