//! Size-tiered compaction: merge files of like size once there are enough of them.

use std::ops::RangeInclusive;

/// Files below this size are all of one tier.
const SMALL_FILE_BYTES: u64 = 1 << 20;

/// The indexes in `sizes` of the files to merge next: as many as `count` allows of the fullest tier.
pub fn size_tiered(sizes: &[u64], count: RangeInclusive<usize>) -> Option<Vec<usize>> {
    let mut by_size: Vec<usize> = (0..sizes.len()).collect();
    by_size.sort_by_key(|&index| sizes[index]);
    let (mut rest, mut fullest) = (&by_size[..], &[][..]);
    while let Some(&smallest) = rest.first() {
        let limit = (sizes[smallest] * 2).max(SMALL_FILE_BYTES);
        let (tier, larger) = rest.split_at(rest.partition_point(|&index| sizes[index] <= limit));
        if tier.len() > fullest.len() {
            fullest = tier;
        }
        rest = larger;
    }
    (fullest.len() >= *count.start().max(&2)).then(|| fullest[..fullest.len().min(*count.end())].to_vec())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pick(megabytes: &[u64], count: RangeInclusive<usize>) -> Option<Vec<usize>> {
        size_tiered(&megabytes.iter().map(|size| size << 20).collect::<Vec<_>>(), count)
    }

    #[test]
    fn only_enough_files_of_like_size_are_merged() {
        assert_eq!(pick(&[40, 41, 42, 160, 170, 640], 4..=32), None);
        assert_eq!(pick(&[160, 43, 41, 42, 40, 640], 4..=32), Some(vec![4, 2, 3, 1]));
        assert_eq!(pick(&[10, 11, 12, 13, 14], 2..=3), Some(vec![0, 1, 2]));
    }

    #[test]
    fn small_files_are_one_tier() {
        assert_eq!(size_tiered(&[100, 900_000, 5000, 70], 4..=32), Some(vec![3, 0, 2, 1]));
    }
}
