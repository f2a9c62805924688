//! A Bloom filter of tokens, in which a lookup reads one 64-byte line.
//!
//! It is written here because its bits are part of the file format, which must not change with a library's hashing.

use prefetch_index::prefetch_index;

const LINE_BYTES: usize = 64;
const MAX_PROBES: u8 = 16;

/// Appends a filter of `tokens`: its lines, then the number of probes. With a chance of 1 it is empty.
pub fn build(tokens: &[u64], false_positive_chance: f64, out: &mut Vec<u8>) {
    if false_positive_chance >= 1.0 || tokens.is_empty() {
        return;
    }
    let probes = (-false_positive_chance.log2()).clamp(1.0, f64::from(MAX_PROBES));
    // The textbook 1.44 bits per probe, and more for the uneven load of lines.
    let bits_per_token = probes * 1.44 * (1.0 + probes * probes / 1200.0);
    let lines = ((tokens.len() as f64 * bits_per_token) as usize).div_ceil(LINE_BYTES * 8);
    let (start, probes) = (out.len(), probes.round() as u8);
    out.resize(start + lines * LINE_BYTES, 0);
    for &token in tokens {
        bits(token, lines, probes).for_each(|bit| out[start + bit / 8] |= 1 << (bit % 8));
    }
    out.push(probes);
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Line([u8; LINE_BYTES]);

/// A filter in memory, where each of its lines is one of the processor's.
pub struct Filter {
    lines: Box<[Line]>,
    probes: u8,
}

impl Filter {
    pub fn decode(bytes: &[u8]) -> Self {
        let (&probes, lines) = bytes.split_last().unwrap_or((&0, &[]));
        let lines: Box<[_]> = lines.as_chunks().0.iter().copied().map(Line).collect();
        Self { probes: if lines.is_empty() { 0 } else { probes }, lines }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.lines)
    }

    /// False only if `token` is certainly not in it.
    #[inline]
    pub fn may_contain(&self, token: u64) -> bool {
        bits(token, self.lines.len(), self.probes).all(|bit| self.has(bit))
    }

    #[inline]
    pub fn prefetch(&self, token: u64) {
        bits(token, self.lines.len(), 1).for_each(|bit| prefetch_index(&self.lines, bit / 8 / LINE_BYTES));
    }

    #[inline]
    fn has(&self, bit: usize) -> bool {
        self.lines[bit / 8 / LINE_BYTES].0[bit / 8 % LINE_BYTES] & 1 << (bit % 8) != 0
    }
}

#[inline]
fn bits(token: u64, lines: usize, probes: u8) -> impl Iterator<Item = usize> {
    const MIX: u64 = 0x9E37_79B9_7F4A_7C15;
    // The tokens of one filter are neighbours and share their top bits, so mix in the low ones.
    let mut hash = token.wrapping_mul(MIX);
    let line = ((u128::from(hash) * lines as u128) >> 64) as usize;
    (0..probes).map(move |_| {
        hash = (hash ^ hash >> 32).wrapping_mul(MIX);
        line * LINE_BYTES * 8 + (hash >> 55) as usize
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_has_every_token_and_about_the_asked_share_of_others() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut neighbour = || 0xABCD << 48 | random.u64(..1 << 48);
        let tokens: Vec<u64> = (0..5000).map(|_| neighbour()).collect();
        for chance in [0.1, 0.01, 0.001] {
            let mut filter = Vec::new();
            build(&tokens, chance, &mut filter);
            let filter = Filter::decode(&filter);
            assert!(tokens.iter().all(|&token| filter.may_contain(token)));
            let share = (0..200_000).filter(|_| filter.may_contain(neighbour())).count() as f64 / 200_000.0;
            assert!((chance / 2.0..chance * 1.3).contains(&share), "asked for {chance}, got {share}");
        }
    }
}
