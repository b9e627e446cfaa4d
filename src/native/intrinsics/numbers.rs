//! Operations on numbers.

use super::Intrinsic;
use super::Meaning::*;
use super::leaf::intrinsics;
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
