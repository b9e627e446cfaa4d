//! Operations on numbers.

use super::Intrinsic;
use super::Meaning::*;
use super::leaf::intrinsics;
use crate::jit::ir::BinaryOp::*;
use crate::jit::ir::UnaryOp::*;

/// Operators that have no instruction.
pub const OPERATORS: &[Intrinsic] = intrinsics! {
    "%" "(DD)D" => Pure, |dividend: f64, divisor: f64| dividend % divisor;
};

pub const FLOAT: &[Intrinsic] = intrinsics! {
    "floatToRawIntBits" "(F)I" => Unary(Reinterpret), f32::to_bits;
    "intBitsToFloat" "(I)F" => Unary(Reinterpret), f32::from_bits;
};

pub const DOUBLE: &[Intrinsic] = intrinsics! {
    "doubleToRawLongBits" "(D)J" => Unary(Reinterpret), f64::to_bits;
    "longBitsToDouble" "(J)D" => Unary(Reinterpret), f64::from_bits;
};

pub const INTEGER: &[Intrinsic] = intrinsics! {
    "bitCount" "(I)I" => Unary(BitCount), u32::count_ones;
    "numberOfLeadingZeros" "(I)I" => Unary(LeadingZeros), u32::leading_zeros;
    "numberOfTrailingZeros" "(I)I" => Unary(TrailingZeros), u32::trailing_zeros;
    "reverseBytes" "(I)I" => Unary(ReverseBytes), u32::swap_bytes;
    "rotateLeft" "(II)I" => Binary(RotateLeft), u32::rotate_left;
    "rotateRight" "(II)I" => Binary(RotateRight), u32::rotate_right;
};

pub const LONG: &[Intrinsic] = intrinsics! {
    "bitCount" "(J)I" => Unary(BitCount), u64::count_ones;
    "numberOfLeadingZeros" "(J)I" => Unary(LeadingZeros), u64::leading_zeros;
    "numberOfTrailingZeros" "(J)I" => Unary(TrailingZeros), u64::trailing_zeros;
    "reverseBytes" "(J)J" => Unary(ReverseBytes), u64::swap_bytes;
    "rotateLeft" "(JI)J" => Binary(RotateLeft), u64::rotate_left;
    "rotateRight" "(JI)J" => Binary(RotateRight), u64::rotate_right;
};

/// The functions that have one right answer.
pub const EXACT_MATH: &[Intrinsic] = intrinsics! {
    "abs" "(I)I" => Unary(Abs), i32::wrapping_abs;
    "abs" "(J)J" => Unary(Abs), i64::wrapping_abs;
    "abs" "(F)F" => Unary(Abs), f32::abs;
    "abs" "(D)D" => Unary(Abs), f64::abs;
    "min" "(II)I" => Binary(Min), i32::min;
    "min" "(JJ)J" => Binary(Min), i64::min;
    "max" "(II)I" => Binary(Max), i32::max;
    "max" "(JJ)J" => Binary(Max), i64::max;
    "sqrt" "(D)D" => Unary(Sqrt), f64::sqrt;
    "floor" "(D)D" => Unary(Floor), f64::floor;
    "ceil" "(D)D" => Unary(Ceil), f64::ceil;
    "rint" "(D)D" => Unary(Rint), f64::round_ties_even;
    "multiplyHigh" "(JJ)J" => Binary(MulHigh), |a: i64, b: i64| ((i128::from(a) * i128::from(b)) >> 64) as i64;
    "fma" "(FFF)F" => Pure, f32::mul_add;
    "fma" "(DDD)D" => Pure, f64::mul_add;
};

/// The functions that may be off by one unit in the last place, which the system's are within.
pub const APPROXIMATE_MATH: &[Intrinsic] = intrinsics! {
    "sin" "(D)D" => Pure, f64::sin;
    "cos" "(D)D" => Pure, f64::cos;
    // Near the poles that are far out, glibc's is off by more.
    "tan" "(D)D" => Opaque, |angle: f64| (angle.abs() < 1e6).then(|| angle.tan());
    "log" "(D)D" => Pure, f64::ln;
    "log10" "(D)D" => Pure, f64::log10;
    "exp" "(D)D" => Pure, f64::exp;
    "pow" "(DD)D" => Pure, power;
};

fn power(base: f64, exponent: f64) -> f64 {
    if exponent == 2.0 {
        base * base
    } else if base.abs() == 1.0 && !exponent.is_finite() {
        // Here C answers 1.
        f64::NAN
    } else {
        base.powf(exponent)
    }
}
