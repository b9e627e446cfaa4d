//! AES and the hash of its Galois mode, by the processor's own instructions.
//!
//! Input and output may be one array, so each block is copied out before any is written.

use std::arch::x86_64::*;

use super::Intrinsic;
use super::Meaning::Opaque;
use super::leaf::{Array, Object, intrinsics, span};
use crate::jdk::ciphers::{AES as AES_CLASS, CIPHER, COUNTER, KEY_STREAM, KEY_STREAM_USED, ROUND_KEYS};

const BLOCK_BYTES: usize = 16;
const MOST_ROUND_KEYS: usize = 15;

type Block = [u8; BLOCK_BYTES];

pub const AES: &[Intrinsic] = intrinsics! {
    "implEncryptBlock" "([BI[BI)V" => Opaque, over_block(Schedule::encrypt);
    "implDecryptBlock" "([BI[BI)V" => Opaque, over_block(Schedule::decrypt);
};

pub const COUNTER_MODE: &[Intrinsic] = intrinsics! {
    "implCrypt" "([BII[BI)I" => Opaque, in_counter_mode;
};

pub const GHASH: &[Intrinsic] = intrinsics! {
    "processBlocks" "([BII[J[J)V" => Opaque, hash_blocks;
};

/// The tables above are used only if this holds.
pub fn is_supported() -> bool {
    is_x86_feature_detected!("aes") && is_x86_feature_detected!("pclmulqdq") && is_x86_feature_detected!("ssse3")
}

fn vector(bits: u128) -> __m128i {
    // SAFETY: both are 16 plain bytes.
    unsafe { std::mem::transmute(bits) }
}

fn bits(vector: __m128i) -> u128 {
    // SAFETY: as in `vector`.
    unsafe { std::mem::transmute(vector) }
}

/// A cipher's round keys, for the direction that it was initialised in.
struct Schedule {
    keys: [__m128i; MOST_ROUND_KEYS],
    count: usize,
}

impl Schedule {
    fn of(cipher: Object) -> Option<Self> {
        (Some(cipher.class()) == AES_CLASS.loaded()).then_some(())?;
        // SAFETY: the field is an `int[]`.
        let words = unsafe { Array::<u32>::in_field(cipher, ROUND_KEYS.offset()) }?;
        let mut schedule = Self { keys: [vector(0); _], count: words.len() / 4 };
        for (key, four) in schedule.keys.iter_mut().zip(words.as_chunks::<4>().0) {
            *key = vector(four.iter().rev().fold(0, |key, word| key << 32 | u128::from(word.swap_bytes())));
        }
        (2..=MOST_ROUND_KEYS).contains(&schedule.count).then_some(schedule)
    }

    #[target_feature(enable = "aes")]
    fn encrypt(&self, block: Block) -> Block {
        let [first, middle @ .., last] = &self.keys[..self.count] else { unreachable!("there are at least two keys") };
        let start = _mm_xor_si128(vector(u128::from_le_bytes(block)), *first);
        bits(_mm_aesenclast_si128(middle.iter().fold(start, |state, &key| _mm_aesenc_si128(state, key)), *last))
            .to_le_bytes()
    }

    /// The library keeps the last key of this direction first.
    #[target_feature(enable = "aes")]
    fn decrypt(&self, block: Block) -> Block {
        let [last, first, middle @ ..] = &self.keys[..self.count] else { unreachable!("there are at least two keys") };
        let start = _mm_xor_si128(vector(u128::from_le_bytes(block)), *first);
        bits(_mm_aesdeclast_si128(middle.iter().fold(start, |state, &key| _mm_aesdec_si128(state, key)), *last))
            .to_le_bytes()
    }
}

fn over_block(
    transform: unsafe fn(&Schedule, Block) -> Block,
) -> impl Fn(Object, Array<u8>, u32, Array<u8>, u32) -> Option<()> {
    move |cipher, input, from, mut output, to| {
        // SAFETY: see `is_supported`.
        let block = unsafe { transform(&Schedule::of(cipher)?, *input.get(from as usize..)?.first_chunk()?) };
        *output.get_mut(to as usize..)?.first_chunk_mut()? = block;
        Some(())
    }
}

/// Declines for other ciphers than AES, and if the output would overwrite input that is yet to be read.
fn in_counter_mode(
    mode: Object,
    input: Array<u8>,
    from: u32,
    length: u32,
    mut output: Array<u8>,
    to: u32,
) -> Option<u32> {
    // SAFETY: these are the fields' types.
    let (cipher, [counter, stream]) = unsafe {
        let arrays = [&COUNTER, &KEY_STREAM].map(|field| Array::<u8>::in_field(mode, field.offset()));
        (Object::new(mode.raw().read(CIPHER.offset() as usize))?, arrays)
    };
    let (schedule, mut counter, mut stream) = (Schedule::of(cipher)?, counter?, stream?);
    let (counter, stream): (&mut Block, &mut Block) = (counter.first_chunk_mut()?, stream.first_chunk_mut()?);
    (input.get(span(from, length)).is_some() && output.get(span(to, length)).is_some()).then_some(())?;
    (input.as_ptr() != output.as_ptr() || to <= from || to - from >= length).then_some(())?;
    let (mut used, mut done) = (mode.with_handle(|mode| KEY_STREAM_USED.get(mode)) as usize, 0);
    while done < length as usize {
        if used >= BLOCK_BYTES {
            // SAFETY: see `is_supported`.
            (*stream, used) = (unsafe { schedule.encrypt(*counter) }, 0);
            *counter = u128::from_be_bytes(*counter).wrapping_add(1).to_be_bytes();
        }
        let (from, to) = (from as usize + done, to as usize + done);
        let whole = input[from..].first_chunk().filter(|_| used == 0 && length as usize - done >= BLOCK_BYTES);
        let step = match whole.map(|&block| u128::from_ne_bytes(block) ^ u128::from_ne_bytes(*stream)) {
            Some(block) => {
                output[to..to + BLOCK_BYTES].copy_from_slice(&block.to_ne_bytes());
                BLOCK_BYTES
            }
            None => {
                output[to] = input[from] ^ stream[used];
                1
            }
        };
        (used, done) = (used + step, done + step);
    }
    mode.with_handle(|mode| KEY_STREAM_USED.set(mode, used as i32));
    Some(length)
}

fn hash_blocks(data: Array<u8>, start: u32, count: u32, mut state: Array<u64>, key: Array<u64>) -> Option<()> {
    let join = |&[high, low]: &[u64; 2]| u128::from(high) << 64 | u128::from(low);
    let (blocks, key) = (data.get(span(start, count.checked_mul(BLOCK_BYTES as u32)?))?, join(key.first_chunk()?));
    // SAFETY: see `is_supported`.
    let absorb = |sum: u128, &block| unsafe { multiply(sum ^ u128::from_be_bytes(block), key) };
    let sum = blocks.as_chunks().0.iter().fold(join(state.first_chunk()?), absorb);
    *state.first_chunk_mut()? = [(sum >> 64) as u64, sum as u64];
    Some(())
}

/// Modulo x^128 + x^7 + x^2 + x + 1, with the highest bit standing for the lowest power.
#[target_feature(enable = "pclmulqdq")]
fn multiply(left: u128, right: u128) -> u128 {
    let (left, right) = (vector(left), vector(right));
    let middle = bits(_mm_clmulepi64_si128::<0x01>(left, right)) ^ bits(_mm_clmulepi64_si128::<0x10>(left, right));
    let low = bits(_mm_clmulepi64_si128::<0x00>(left, right)) ^ middle << 64;
    let high = bits(_mm_clmulepi64_si128::<0x11>(left, right)) ^ middle >> 64;
    // Mirrored factors give a product that is one place short.
    let (low, high) = (low << 1, high << 1 | low >> 127);
    let folded = low ^ low << 127 ^ low << 126 ^ low << 121;
    high ^ folded ^ folded >> 1 ^ folded >> 2 ^ folded >> 7
}
