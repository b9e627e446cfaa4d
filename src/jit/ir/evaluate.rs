//! Integer operations on constants.

use super::{BinaryOp, Kind, Relation};

impl Relation {
    pub fn holds(self, left: i64, right: i64) -> bool {
        match self {
            Self::Eq => left == right,
            Self::Ne => left != right,
            Self::Lt => left < right,
            Self::Ge => left >= right,
            Self::Gt => left > right,
            Self::Le => left <= right,
            Self::Below => (left as u64) < right as u64,
            Self::NotBelow => left as u64 >= right as u64,
        }
    }
}

impl BinaryOp {
    /// The result for two constants, whose upper half an `Int` is yet to lose.
    pub fn evaluate(self, kind: Kind, left: i64, right: i64) -> Option<i64> {
        let count = right as u32 & if kind == Kind::Int { 31 } else { 63 };
        Some(match self {
            BinaryOp::Add => left.wrapping_add(right),
            BinaryOp::Sub => left.wrapping_sub(right),
            BinaryOp::Mul => left.wrapping_mul(right),
            BinaryOp::Div => left.checked_div(right)?,
            BinaryOp::Rem => left.checked_rem(right)?,
            BinaryOp::And => left & right,
            BinaryOp::Or => left | right,
            BinaryOp::Xor => left ^ right,
            BinaryOp::Shl => left << count,
            BinaryOp::Shr => left >> count,
            BinaryOp::Ushr if kind == Kind::Int => (left as u32 >> count).into(),
            BinaryOp::Ushr => (left as u64 >> count) as i64,
            BinaryOp::Min => left.min(right),
            BinaryOp::Max => left.max(right),
            BinaryOp::RotateLeft | BinaryOp::RotateRight | BinaryOp::MulHigh => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn int_shifts_use_five_bits_of_their_count() {
        assert_eq!(BinaryOp::Ushr.evaluate(Kind::Int, -1, 60), Some(15));
        assert_eq!(BinaryOp::Ushr.evaluate(Kind::Long, -1, 60), Some(15));
        assert_eq!(BinaryOp::Shl.evaluate(Kind::Int, 1, 33), Some(2));
    }

    #[test]
    fn divisions_that_trap_are_left_to_run() {
        assert_eq!(BinaryOp::Div.evaluate(Kind::Int, 1, 0), None);
        assert_eq!(BinaryOp::Rem.evaluate(Kind::Long, i64::MIN, -1), None);
    }
}
