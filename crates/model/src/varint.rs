//! The primitives of every stored format: LEB128 numbers and length-prefixed bytes.
//!
//! Each `take` function removes what it reads from the front of its input, and gives `None` if the input
//! ends early.

#[inline]
pub fn put(out: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

#[inline]
pub fn put_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    put(out, bytes.len() as u64);
    out.extend_from_slice(bytes);
}

/// Leaves room for the length of the bytes that follow. Give the result to [`close`] once they are written.
#[inline]
pub fn open(out: &mut Vec<u8>) -> usize {
    out.push(0);
    out.len()
}

#[inline]
pub fn close(out: &mut Vec<u8>, start: usize) {
    let length = out.len() - start;
    if length < 0x80 {
        out[start - 1] = length as u8;
    } else if length < 0x4000 {
        out[start - 1] = length as u8 | 0x80;
        out.insert(start, (length >> 7) as u8);
    } else {
        let mut prefix = Vec::new();
        put(&mut prefix, length as u64);
        out.splice(start - 1..start, prefix);
    }
}

#[inline(always)]
pub fn take(input: &mut &[u8]) -> Option<u64> {
    match **input {
        [low, ref rest @ ..] if low < 0x80 => {
            *input = rest;
            Some(u64::from(low))
        }
        [low, high, ref rest @ ..] if high < 0x80 => {
            *input = rest;
            Some(u64::from(low & 0x7F) | u64::from(high) << 7)
        }
        _ => {
            let (number, length) = read_long(input)?;
            *input = &input[length..];
            Some(number)
        }
    }
}

#[cold]
fn read_long(input: &[u8]) -> Option<(u64, usize)> {
    let last = input.iter().take(10).position(|&byte| byte < 0x80)?;
    Some((input[..=last].iter().rfold(0, |number, &byte| number << 7 | u64::from(byte & 0x7F)), last + 1))
}

#[inline(always)]
pub fn take_bytes<'a>(input: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = usize::try_from(take(input)?).ok()?;
    let (bytes, rest) = input.split_at_checked(length)?;
    *input = rest;
    Some(bytes)
}

#[inline(always)]
pub fn take_array<const N: usize>(input: &mut &[u8]) -> Option<[u8; N]> {
    let (bytes, rest) = input.split_first_chunk()?;
    *input = rest;
    Some(*bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_of_every_width_read_back() {
        for number in (0..64).flat_map(|bits| [(1 << bits) - 1, 1 << bits]).chain([u64::MAX]) {
            let mut bytes = Vec::new();
            put(&mut bytes, number);
            assert_eq!(take(&mut &bytes[..]), Some(number));
            assert_eq!(take(&mut &bytes[..bytes.len() - 1]), None);
        }
    }

    #[test]
    fn a_length_written_afterwards_equals_one_written_first() {
        for length in [0, 127, 128, 16_383, 16_384, 3_000_000] {
            let (payload, mut first, mut afterwards) = (vec![7; length], vec![1], vec![1]);
            put_bytes(&mut first, &payload);
            let start = open(&mut afterwards);
            afterwards.extend_from_slice(&payload);
            close(&mut afterwards, start);
            assert!(first == afterwards, "length {length}");
        }
    }
}
