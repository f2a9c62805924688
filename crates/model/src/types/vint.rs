//! The protocol's variable-length integers, found inside durations and vectors, and throughout Cassandra's files.
//!
//! The number of leading one bits in the first byte is the number of bytes that follow, big-endian.

pub fn write(value: u64, out: &mut Vec<u8>) {
    let extra = ((63 - (value | 1).leading_zeros()) / 7).min(8) as usize;
    let bytes = u128::from(value).to_be_bytes();
    out.push(bytes[15 - extra] | (0xFF00_u16 >> extra) as u8);
    out.extend_from_slice(&bytes[16 - extra..]);
}

pub fn read(input: &mut &[u8]) -> Option<u64> {
    let first = *input.split_off_first()?;
    let extra = first.leading_ones() as usize;
    let high = u64::from(first) & (0xFF >> extra);
    Some(input.split_off(..extra)?.iter().fold(high, |value, &byte| value << 8 | u64::from(byte)))
}

pub fn write_signed(value: i64, out: &mut Vec<u8>) {
    write(((value << 1) ^ (value >> 63)) as u64, out);
}

pub fn read_signed(input: &mut &[u8]) -> Option<i64> {
    read(input).map(|zigzag| (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_the_example_in_the_protocol_specification() {
        let mut out = Vec::new();
        write(256_000, &mut out);
        assert_eq!(out, [0b1100_0011, 0b1110_1000, 0]);
    }

    #[test]
    fn round_trips_at_every_width() {
        for value in (0..64).flat_map(|bit| [1_i64 << bit, !(1 << bit), (1_i64 << bit).wrapping_sub(1)]) {
            let mut out = Vec::new();
            write_signed(value, &mut out);
            let mut input = &out[..];
            assert_eq!(read_signed(&mut input), Some(value));
            assert!(input.is_empty());
        }
    }
}
