//! The multiplications of `BigInteger`, on 64-bit limbs.
//!
//! The library keeps magnitudes as ints, the most significant first. Limbs here start with the least significant.

use smallvec::{SmallVec, smallvec};

use super::Intrinsic;
use super::Meaning::Opaque;
use super::leaf::{Array, intrinsics};

type Magnitude = Array<u32>;
type Limbs = SmallVec<[u64; 128]>;

pub const BIG_INTEGER: &[Intrinsic] = intrinsics! {
    "multiplyToLen|implMultiplyToLen" "([II[II[I)[I" => Opaque, multiply_magnitudes;
    "implSquareToLen" "([II[II)[I" => Opaque, square_magnitude;
    "implMontgomeryMultiply" "([I[I[IIJ[I)[I" => Opaque, |a: Magnitude, b: Magnitude, modulus, length, inverse, result| {
        montgomery(&limbs(&a, length)?, Some(&limbs(&b, length)?), modulus, length, inverse, result)
    };
    "implMontgomerySquare" "([I[IIJ[I)[I" => Opaque, |a: Magnitude, modulus, length, inverse, result| {
        montgomery(&limbs(&a, length)?, None, modulus, length, inverse, result)
    };
};

fn multiply_magnitudes(
    a: Magnitude,
    a_length: u32,
    b: Magnitude,
    b_length: u32,
    result: Option<Magnitude>,
) -> Option<Magnitude> {
    let (a_limbs, b_limbs, length) = (limbs(&a, a_length)?, limbs(&b, b_length)?, (a_length + b_length) as usize);
    let mut result = result.filter(|result| result.len() >= length).or_else(|| a.another(length))?;
    let mut product: Limbs = smallvec![0; a_limbs.len() + b_limbs.len()];
    multiply(&a_limbs, &b_limbs, &mut product);
    store(&product, &mut result[..length]);
    Some(result)
}

fn square_magnitude(a: Magnitude, length: u32, mut result: Magnitude) -> Option<Magnitude> {
    let a = limbs(&a, length)?;
    let mut product: Limbs = smallvec![0; 2 * a.len()];
    square(&a, &mut product);
    store(&product, result.get_mut(..2 * length as usize)?);
    Some(result)
}

/// The Montgomery product of `a` and `b`, or of `a` and itself. The library has checked that `length` is even.
fn montgomery(
    a: &[u64],
    b: Option<&[u64]>,
    modulus: Magnitude,
    length: u32,
    inverse: u64,
    mut result: Magnitude,
) -> Option<Magnitude> {
    let mut product: Limbs = smallvec![0; 2 * a.len()];
    match b {
        Some(b) => multiply(a, b, &mut product),
        None => square(a, &mut product),
    }
    store(reduce(&mut product, &limbs(&modulus, length)?, inverse), result.get_mut(..length as usize)?);
    Some(result)
}

/// The number in the first `length` ints, which must be at least one.
#[inline(always)]
fn limbs(magnitude: &[u32], length: u32) -> Option<Limbs> {
    let (odd, pairs) = magnitude.get(..length as usize).filter(|ints| !ints.is_empty())?.as_rchunks();
    let mut limbs: Limbs = pairs.iter().rev().map(|&[high, low]| u64::from(high) << 32 | u64::from(low)).collect();
    limbs.extend(odd.first().map(|&top| top.into()));
    Some(limbs)
}

/// Fills `magnitude` with a number that fits it.
fn store(limbs: &[u64], magnitude: &mut [u32]) {
    let (odd, pairs) = magnitude.as_rchunks_mut();
    pairs.iter_mut().rev().zip(limbs).for_each(|(pair, &limb)| *pair = [(limb >> 32) as u32, limb as u32]);
    if let [top] = odd {
        *top = limbs[pairs.len()] as u32;
    }
}

/// Adds `factor` times `limbs` to as many limbs of `sum`, and gives the carry.
#[inline(always)]
fn add_multiple(sum: &mut [u64], limbs: &[u64], factor: u64) -> u64 {
    sum.iter_mut().zip(limbs).fold(0, |carry, (sum, &limb)| {
        // The carry comes in last, so that nothing else waits for it.
        let (low, high) = limb.carrying_mul(factor, *sum);
        let (low, overflow) = low.overflowing_add(carry);
        *sum = low;
        high + u64::from(overflow)
    })
}

/// `product` starts as zero.
fn multiply(a: &[u64], b: &[u64], product: &mut [u64]) {
    let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
    for (index, &factor) in short.iter().enumerate() {
        product[index + long.len()] = add_multiple(&mut product[index..], long, factor);
    }
}

/// Sums the products of distinct limbs once, then doubles that and adds the squares. `product` starts as zero.
fn square(limbs: &[u64], product: &mut [u64]) {
    for (index, &factor) in limbs.iter().enumerate() {
        product[index + limbs.len()] = add_multiple(&mut product[2 * index + 1..], &limbs[index + 1..], factor);
    }
    let (mut shifted_out, mut carry) = (0, false);
    for (pair, &limb) in product.as_chunks_mut::<2>().0.iter_mut().zip(limbs) {
        let half = u128::from(pair[1]) << 64 | u128::from(pair[0]);
        let (sum, overflow) = (half << 1 | shifted_out).carrying_add(u128::from(limb) * u128::from(limb), carry);
        (*pair, shifted_out, carry) = ([sum as u64, (sum >> 64) as u64], half >> 127, overflow);
    }
}

/// Montgomery's reduction, where `inverse` times the modulus is -1 in the lowest limb.
fn reduce<'a>(product: &'a mut [u64], modulus: &[u64], inverse: u64) -> &'a [u64] {
    let mut overflow = false;
    for index in 0..modulus.len() {
        let (factor, top) = (product[index].wrapping_mul(inverse), index + modulus.len());
        let carry = add_multiple(&mut product[index..], modulus, factor);
        (product[top], overflow) = product[top].carrying_add(carry, overflow);
    }
    let result = &mut product[modulus.len()..];
    while overflow || result.iter().rev().ge(modulus.iter().rev()) {
        overflow ^= result.iter_mut().zip(modulus).fold(false, |mut borrow, (limb, &subtracted)| {
            (*limb, borrow) = limb.borrowing_sub(subtracted, borrow);
            borrow
        });
    }
    result
}
