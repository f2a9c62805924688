//! Keys and values as cheap pure functions of a row's number, and the check that an answer is the expected one.

use std::fmt::Debug;

use anyhow::{Result, ensure};

/// The most rows that can be asked for. It leaves keys to spare for workloads that write past a table's end.
pub const MAX_ROWS: u64 = 1_000_000_000;

const KEY_DIGITS: usize = 10;
const VALUE_BYTES: usize = 34;
/// The rest of a value is the same in all of them, which makes LZ4 halve a block of values.
const RANDOM_BYTES: usize = 13;

pub type Value = [u8; VALUE_BYTES];

/// A text key: the row's number, padded with zeros.
pub struct Key([u8; KEY_DIGITS]);

impl Key {
    pub fn new(mut row: u64) -> Self {
        let mut digits = [0; KEY_DIGITS];
        for digit in digits.iter_mut().rev() {
            *digit = b'0' + (row % 10) as u8;
            row /= 10;
        }
        Self(digits)
    }

    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.0).expect("digits are ASCII")
    }
}

/// Stirs a number so that neighbours give unrelated results: multiplies by an odd constant and folds the halves, twice.
pub fn scramble(number: u64) -> u64 {
    let fold = |x: u64| {
        let product = u128::from(x) * 0x9E37_79B9_7F4A_7C15;
        (product >> 64) as u64 ^ product as u64
    };
    fold(fold(number ^ 0x5851_F42D_4C95_7F2D))
}

/// The uniformly random choice in `0..count` that operation number `operation` makes.
pub fn pick(operation: u64, count: u64) -> u64 {
    ((u128::from(scramble(operation)) * u128::from(count)) >> 64) as u64
}

/// Like [`pick`], but the nth likeliest choice comes in proportion to about 1/n, which is Zipf's law. The likely choices
/// are scattered over the range.
pub fn pick_skewed(operation: u64, count: u64) -> u64 {
    let uniform = scramble(operation) as f64 / u64::MAX as f64;
    pick((count as f64 + 1.0).powf(uniform) as u64, count)
}

/// A timestamp in microseconds that rises with the number of a write, and is as long as a clock's.
pub fn timestamp(write: u64) -> i64 {
    1_700_000_000_000_000 + write as i64
}

/// The value of one cell. `column` is below 8.
pub fn value(row: u64, column: usize) -> Value {
    let first = scramble(row << 3 | column as u64);
    let random = u128::from(first) << 64 | u128::from(scramble(first));
    let mut value = *b".............the same in every row";
    value[..RANDOM_BYTES].copy_from_slice(&random.to_be_bytes()[..RANDOM_BYTES]);
    value
}

/// Fails unless the server's answer about `subject` is the expected one.
pub fn check<A: PartialEq<E> + Debug, E: Debug>(subject: impl Debug, answer: A, expected: E) -> Result<()> {
    ensure!(answer == expected, "wrong answer for {subject:?}: got {answer:?}, expected {expected:?}");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lz4_halves_a_block_of_values() {
        for block_bytes in [4096, 16_384, 65_536] {
            let block: Vec<u8> = (0..).flat_map(|cell| value(cell / 5, cell as usize % 5)).take(block_bytes).collect();
            let ratio = lz4_flex::block::compress(&block).len() as f64 / block.len() as f64;
            assert!((0.48..0.53).contains(&ratio), "{block_bytes} bytes compress to {ratio}");
        }
    }

    #[test]
    fn picks_are_uniform() {
        let mut counts = [0; 100];
        (0..100_000).for_each(|operation| counts[pick(operation, 100) as usize] += 1);
        assert!(counts.iter().all(|count| (870..1130).contains(count)), "{counts:?}");
    }

    #[test]
    fn each_tenfold_of_ranks_gets_an_equal_share_of_skewed_picks() {
        let mut counts = vec![0; 99_999];
        (0..100_000).for_each(|operation| counts[pick_skewed(operation, 99_999) as usize] += 1);
        counts.sort_unstable_by(|a, b| b.cmp(a));
        for ranks in [0..9, 9..99, 99..999] {
            let share: u32 = counts[ranks.clone()].iter().sum();
            assert!((19_000..21_500).contains(&share), "{ranks:?} get {share}");
        }
    }

    #[test]
    fn a_key_spells_its_row() {
        assert_eq!(Key::new(40_213).as_str(), "0000040213");
    }

    #[test]
    fn a_wrong_answer_names_both_values() {
        assert_eq!(check("k", 1, 2).unwrap_err().to_string(), "wrong answer for \"k\": got 1, expected 2");
    }
}
