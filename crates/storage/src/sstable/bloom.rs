//! A Bloom filter of tokens, in which a lookup reads one 64-byte line.
//!
//! It is written here because its bits are part of the file format, which must not change with a library's hashing.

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

/// False only if `token` is certainly not among those of `filter`.
#[inline]
pub fn may_contain(filter: &[u8], token: u64) -> bool {
    match filter.split_last() {
        Some((&probes, lines)) if lines.len() >= LINE_BYTES => {
            bits(token, lines.len() / LINE_BYTES, probes).all(|bit| lines[bit / 8] & 1 << (bit % 8) != 0)
        }
        _ => true,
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
            assert!(tokens.iter().all(|&token| may_contain(&filter, token)));
            let share = (0..200_000).filter(|_| may_contain(&filter, neighbour())).count() as f64 / 200_000.0;
            assert!((chance / 2.0..chance * 1.3).contains(&share), "asked for {chance}, got {share}");
        }
    }
}
