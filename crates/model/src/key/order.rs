//! Comparing short keys without a call to `memcmp`.
//!
//! The call costs more than comparing a few bytes. With an empty slice it costs far more on some processors, because
//! the slice's dangling pointer is loaded from under a mask.

use std::cmp::Ordering;

/// The same as `a.cmp(b)`.
#[inline(always)]
pub fn compare(a: &[u8], b: &[u8]) -> Ordering {
    let shared = a.len().min(b.len());
    let word = |bytes: &[u8], at: usize| u64::from_be_bytes(bytes[at..at + 8].try_into().expect("eight bytes"));
    let order = match shared {
        ..8 => a.iter().zip(b).map(|(a, b)| a.cmp(b)).find(|order| order.is_ne()).unwrap_or(Ordering::Equal),
        8..=16 => (word(a, 0), word(a, shared - 8)).cmp(&(word(b, 0), word(b, shared - 8))),
        _ => return a.cmp(b),
    };
    order.then(a.len().cmp(&b.len()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn it_agrees_with_the_standard_order() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..50_000 {
            let mut key = || (0..random.usize(..20)).map(|_| u8::from(random.u8(..16) == 0) << 7).collect::<Vec<_>>();
            let (a, b) = (key(), key());
            assert_eq!(super::compare(&a, &b), a.cmp(&b), "{a:?} {b:?}");
        }
    }
}
