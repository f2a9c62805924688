//! Reading and printing durations: `1h30m`, and ISO 8601's `P1DT2H`, `P2W` and `P0001-02-03T04:05:06`.

use std::fmt::{self, Display, Formatter};

use model::types::Duration;
use model::{CqlError, CqlResult, invalid};

use super::temporal::Scanner;

/// A unit's symbol, its name, and how many of which [part](PARTS) of a duration it is.
struct Unit(&'static str, &'static str, i64, usize);

/// In the order in which they must be written.
const UNITS: [Unit; 10] = [
    Unit("y", "years", 12, 0),
    Unit("mo", "months", 1, 0),
    Unit("w", "weeks", 7, 1),
    Unit("d", "days", 1, 1),
    Unit("h", "hours", 3_600_000_000_000, 2),
    Unit("m", "minutes", 60_000_000_000, 2),
    Unit("s", "seconds", 1_000_000_000, 2),
    Unit("ms", "milliseconds", 1_000_000, 2),
    Unit("us", "microseconds", 1_000, 2),
    Unit("ns", "nanoseconds", 1, 2),
];

/// The name and greatest value of each part of a duration.
const PARTS: [(&str, i64); 3] = [("months", i32::MAX as i64), ("days", i32::MAX as i64), ("nanoseconds", i64::MAX)];

/// A number, as its digits, and the symbol of its unit.
type Amount<'a> = (&'a str, &'static str);

pub fn parse(text: &str) -> CqlResult<Duration> {
    let mut scanner = Scanner(text);
    let sign = if scanner.eat('-') { -1 } else { 1 };
    let unsigned = scanner.0;
    let amounts = match scanner.eat('P') {
        false => symbol_amounts(&mut scanner),
        true if unsigned.ends_with('W') => designated_amounts(&mut scanner, &[('W', "w")]),
        true if unsigned.contains('-') => positional_amounts(&mut scanner),
        true => iso_amounts(&mut scanner),
    };
    let [months, days, nanos] = add_up(&amounts)?;
    if !scanner.0.is_empty() || unsigned.is_empty() {
        return Err(invalid!("Unable to convert '{unsigned}' to a duration"));
    }
    Ok(Duration { months: (months * sign) as i32, days: (days * sign) as i32, nanos: nanos * sign })
}

/// Whether `error` came from [`parse`]. Cassandra passes those on as they are, where it adds context to others.
pub fn is_duration_error(error: &CqlError) -> bool {
    ["Unable to convert '", "Invalid duration. "].iter().any(|start| error.message().starts_with(start))
}

// Each reader of amounts leaves in the scanner whatever it does not understand.

fn symbol_amounts<'a>(scanner: &mut Scanner<'a>) -> Vec<Amount<'a>> {
    let symbols = || UNITS.iter().map(|unit| (unit.0, unit.0)).chain([("µs", "us")]);
    std::iter::from_fn(|| {
        let mut ahead = Scanner(scanner.0);
        let digits = Some(ahead.digits()).filter(|digits| !digits.is_empty())?;
        let (written, symbol) = symbols()
            .filter(|(written, _)| ahead.0.get(..written.len()).is_some_and(|next| next.eq_ignore_ascii_case(written)))
            .max_by_key(|(written, _)| written.len())?;
        scanner.0 = &ahead.0[written.len()..];
        Some((digits, symbol))
    })
    .collect()
}

fn iso_amounts<'a>(scanner: &mut Scanner<'a>) -> Vec<Amount<'a>> {
    let mut amounts = designated_amounts(scanner, &[('Y', "y"), ('M', "mo"), ('D', "d")]);
    if scanner.eat('T') {
        amounts.extend(designated_amounts(scanner, &[('H', "h"), ('M', "m"), ('S', "s")]));
    }
    amounts
}

fn designated_amounts<'a>(scanner: &mut Scanner<'a>, designators: &[(char, &'static str)]) -> Vec<Amount<'a>> {
    let amounts = designators.iter().filter_map(|&(designator, symbol)| {
        let mut ahead = Scanner(scanner.0);
        let digits = Some(ahead.digits()).filter(|digits| !digits.is_empty() && ahead.eat(designator))?;
        scanner.0 = ahead.0;
        Some((digits, symbol))
    });
    amounts.collect()
}

fn positional_amounts<'a>(scanner: &mut Scanner<'a>) -> Vec<Amount<'a>> {
    let text = scanner.0;
    if !text.bytes().map(|byte| if byte.is_ascii_digit() { b'0' } else { byte }).eq(*b"0000-00-00T00:00:00") {
        return Vec::new();
    }
    scanner.0 = "";
    text.split(['-', 'T', ':']).zip(["y", "mo", "d", "h", "m", "s"]).collect()
}

fn add_up(amounts: &[Amount]) -> CqlResult<[i64; 3]> {
    let mut totals = [0_i64; 3];
    let mut previous: Option<(usize, &str)> = None;
    for &(digits, symbol) in amounts {
        let Some((rank, &Unit(_, name, size, part))) = UNITS.iter().enumerate().find(|(_, unit)| unit.0 == symbol)
        else {
            continue;
        };
        match previous.replace((rank, name)) {
            Some((before, _)) if before == rank => {
                return Err(invalid!("Invalid duration. The {name} are specified multiple times"));
            }
            Some((before, smaller)) if before > rank => {
                return Err(invalid!("Invalid duration. The {smaller} should be after {name}"));
            }
            _ => {}
        }
        let (part_name, limit) = PARTS[part];
        let total = digits.parse().ok().and_then(|count: i64| count.checked_mul(size)?.checked_add(totals[part]));
        // Cassandra names this limit for nanoseconds too.
        totals[part] = total.filter(|&total| total <= limit).ok_or_else(|| {
            invalid!("Invalid duration. The total number of {part_name} must be less or equal to {}", i32::MAX)
        })?;
    }
    Ok(totals)
}

/// Displays a duration in the largest units that it fills, weeks aside. Zero is no text at all.
pub struct DurationText(pub Duration);

impl Display for DurationText {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.0.is_negative() {
            f.write_str("-")?;
        }
        let mut left = [self.0.months.into(), self.0.days.into(), self.0.nanos].map(i64::unsigned_abs);
        for &Unit(symbol, _, size, part) in UNITS.iter().filter(|unit| unit.0 != "w") {
            let count = left[part] / size.unsigned_abs();
            left[part] %= size.unsigned_abs();
            if count > 0 {
                write!(f, "{count}{symbol}")?;
            }
        }
        Ok(())
    }
}
