//! Time zones in timestamp literals: offsets, regions of the IANA database, and common names.
//!
//! As in Cassandra, a name such as `PST` stands for its whole region, and so follows daylight saving. Names that
//! mean several regions (`IST`, `BST`) are left out, since Cassandra reads them as one that few would expect.

use jiff::Timestamp;
use jiff::tz::{Offset, TimeZone, TimeZoneDatabase};

/// Lines of `region: name, name, …`.
const NAMES: &str = include_str!("zone_names.txt");
const MAX_OFFSET_SECONDS: i64 = 18 * 3600;

/// The seconds by which a wall clock is ahead of UTC, given the text that follows its time, and the time itself
/// in seconds from 1970. No text means UTC.
pub fn offset_seconds(text: &str, local_seconds: i64) -> Option<i64> {
    match text.strip_prefix(' ') {
        _ if text.is_empty() => Some(0),
        None => offset(text).filter(|_| text.len() <= "+01:30".len()),
        Some("UTC" | "GMT" | "UT") => Some(0),
        Some(name) => offset(name).or_else(|| prefixed_offset(name)).or_else(|| region_offset(name, local_seconds)),
    }
}

/// `Z`, `+01`, `+0130`, `+01:30` or `+01:30:15`.
fn offset(text: &str) -> Option<i64> {
    let (sign, parts) = match *text.as_bytes() {
        [b'Z'] => return Some(0),
        [sign, a, b] => (sign, [[a, b], *b"00", *b"00"]),
        [sign, a, b, c, d] | [sign, a, b, b':', c, d] => (sign, [[a, b], [c, d], *b"00"]),
        [sign, a, b, b':', c, d, b':', e, f] => (sign, [[a, b], [c, d], [e, f]]),
        _ => return None,
    };
    let seconds = parts.iter().try_fold(0, |total, part| match *part {
        [tens @ b'0'..=b'5', ones @ b'0'..=b'9'] => Some(total * 60 + i64::from((tens - b'0') * 10 + ones - b'0')),
        _ => None,
    })?;
    match sign {
        _ if seconds > MAX_OFFSET_SECONDS => None,
        b'+' => Some(seconds),
        b'-' => Some(-seconds),
        _ => None,
    }
}

/// `UTC+01:30`.
fn prefixed_offset(text: &str) -> Option<i64> {
    let rest = ["UTC", "GMT", "UT"].iter().find_map(|prefix| text.strip_prefix(prefix))?;
    offset(rest).filter(|_| rest.contains(':'))
}

fn region_offset(name: &str, local_seconds: i64) -> Option<i64> {
    let zone = region(name)?;
    let local = local_seconds.clamp(Timestamp::MIN.as_second(), Timestamp::MAX.as_second());
    let wall_clock = Offset::UTC.to_datetime(Timestamp::from_second(local).ok()?);
    // A time that a change of the clocks skips or repeats is read with the offset from before the change.
    let offset = match zone.to_ambiguous_timestamp(wall_clock).offset() {
        jiff::tz::AmbiguousOffset::Unambiguous { offset } => offset,
        jiff::tz::AmbiguousOffset::Gap { before, .. } | jiff::tz::AmbiguousOffset::Fold { before, .. } => before,
    };
    Some(offset.seconds().into())
}

/// From the database in the binary, so that all nodes agree.
fn region(name: &str) -> Option<TimeZone> {
    let mut lines = NAMES.lines().filter_map(|line| line.split_once(": "));
    let region = lines.find(|(_, names)| names.split(", ").any(|known| known == name)).map_or(name, |line| line.0);
    TimeZoneDatabase::bundled().get(region).ok().filter(|zone| zone.iana_name() == Some(region))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_has_a_region() {
        for name in NAMES.lines().flat_map(|line| line.split_once(": ").unwrap().1.split(", ")) {
            assert!(region(name).is_some(), "{name}");
        }
    }
}
