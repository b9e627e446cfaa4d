//! Where a class's fields go. The same field types always get the same offsets.

use crate::classfile::BasicType;

/// Places fields from `start` on, largest first, and fills an alignment gap with smaller ones.
/// Returns each field's offset, and where the fields end.
pub fn place_instance_fields(start: u32, types: &[BasicType]) -> (Vec<u32>, u32) {
    let mut order: Vec<usize> = (0..types.len()).collect();
    order.sort_by_key(|&field| (std::cmp::Reverse(types[field].size()), types[field] != BasicType::Reference));
    let first = order.first().map_or(start, |&field| start.next_multiple_of(types[field].size()));
    let (mut offsets, mut gap_end, mut end) = (vec![0; types.len()], first, first);
    for field in order {
        let size = types[field].size();
        if gap_end >= start + size {
            gap_end -= size;
            offsets[field] = gap_end;
        } else {
            offsets[field] = end;
            end += size;
        }
    }
    (offsets, end)
}

/// Places static fields from `start` on, references first, as the collector expects them in a mirror.
pub fn place_static_fields(start: u32, types: &[BasicType]) -> Vec<u32> {
    let (references, primitives): (Vec<usize>, Vec<usize>) =
        (0..types.len()).partition(|&field| types[field] == BasicType::Reference);
    let (mut offsets, mut end) = (vec![0; types.len()], start);
    for field in references.into_iter().chain(primitives) {
        offsets[field] = end.next_multiple_of(types[field].size());
        end = offsets[field] + types[field].size();
    }
    offsets
}

#[cfg(test)]
mod tests {
    use super::*;
    use BasicType::*;

    #[test]
    fn small_fields_fill_the_gap_before_a_long() {
        assert_eq!(place_instance_fields(12, &[Byte, Long, Short, Byte]), (vec![13, 16, 14, 12], 24));
    }

    #[test]
    fn fields_are_aligned_and_never_overlap() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let pick = |_| [Byte, Char, Int, Long, Reference][random.usize(..5)];
            let types: Vec<_> = (0..6).map(pick).collect();
            let start = random.u32(8..24);
            let (offsets, end) = place_instance_fields(start, &types);
            let mut ranges: Vec<_> = offsets.iter().zip(&types).map(|(&at, kind)| (at, kind.size())).collect();
            ranges.sort_unstable();
            assert!(ranges.iter().all(|&(at, size)| at >= start && at % size == 0 && at + size <= end));
            assert!(ranges.windows(2).all(|pair| pair[0].0 + pair[0].1 <= pair[1].0));
        }
    }
}
