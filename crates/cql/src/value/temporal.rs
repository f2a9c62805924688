//! Reading and printing `timestamp`, `date` and `time`.

use std::fmt::{self, Display, Formatter};
use std::ops::RangeBounds;

use model::{CqlResult, invalid};

use super::calendar::{self, Date, MILLIS_PER_DAY, NANOS_PER_DAY, NANOS_PER_MILLI};
use super::zone;

const NANOS_PER_SECOND: i64 = 1_000_000_000;

/// Milliseconds from 1970, given as such or as a date with an optional time and zone.
pub fn parse_timestamp(text: &str) -> CqlResult<i64> {
    if is_integer(text) {
        return text.parse().map_err(|_| invalid!("Unable to make long (for date) from: '{text}'"));
    }
    let (mut with_time, mut midnight) = (Scanner(text), Scanner(text));
    let instant = match with_time.loose_date().zip(with_time.time_of_day()) {
        Some((days, millis)) => with_time.finish_with_zone(days, millis),
        None => midnight.iso_date().and_then(|days| midnight.finish_with_zone(days, 0)),
    };
    instant.ok_or_else(|| invalid!("Unable to parse a date/time from '{text}'"))
}

/// A `date` value, given as `yyyy-mm-dd` or as the unsigned number that it is stored as.
pub fn parse_date(text: &str) -> CqlResult<[u8; 4]> {
    if is_integer(text) {
        let raw = text.parse::<i64>().ok().and_then(|raw| u32::try_from(raw).ok());
        return raw
            .map(u32::to_be_bytes)
            .ok_or_else(|| invalid!("Unable to make unsigned int (for date) from: '{text}'"));
    }
    let mut scanner = Scanner(text);
    let days = scanner.iso_date().filter(|days| scanner.0.is_empty() && days.checked_mul(MILLIS_PER_DAY).is_some());
    let days = days.ok_or_else(|| invalid!("Unable to coerce '{text}' to a formatted date (long)"))?;
    calendar::encode_date(days).ok_or_else(|| match days {
        ..0 => invalid!("Input date {text} is less than min supported date -5877641-06-23T00:00Z"),
        _ => invalid!("Input date {text} is greater than max supported date +5881580-07-11T00:00Z"),
    })
}

/// Nanoseconds from midnight, given as such or as `hh:mm:ss[.fffffffff]`.
pub fn parse_time(text: &str) -> CqlResult<i64> {
    if is_integer(text) {
        let nanos = text.parse().ok().filter(|nanos| (0..NANOS_PER_DAY).contains(nanos));
        return nanos.ok_or_else(|| invalid!("Unable to make long (for time) from: '{text}'"));
    }
    clock_nanos(text.trim_ascii())
        .ok_or_else(|| invalid!("(TimeType) Unable to coerce '{text}' to a formatted time (long)"))
}

fn clock_nanos(text: &str) -> Option<i64> {
    let (clock, fraction) = text.split_at(text.find('.').unwrap_or(text.len()));
    let mut parts = clock.splitn(3, ':');
    let seconds = [24, 60, 60].into_iter().try_fold(0, |total, limit| {
        parts.next()?.parse().ok().filter(|part| (0..limit).contains(part)).map(|part: i64| total * 60 + part)
    })?;
    let mut rest = Scanner(fraction);
    let nanos = rest.fraction_nanos()?;
    (rest.0.is_empty() && fraction != ".").then_some(seconds * NANOS_PER_SECOND + nanos)
}

fn is_integer(text: &str) -> bool {
    let digits = text.strip_prefix('-').unwrap_or(text);
    !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
}

/// The text that is still to be read.
pub(super) struct Scanner<'a>(pub &'a str);

impl<'a> Scanner<'a> {
    pub fn eat(&mut self, expected: char) -> bool {
        self.0.strip_prefix(expected).map(|rest| self.0 = rest).is_some()
    }

    /// The digits that come next, if any.
    pub fn digits(&mut self) -> &'a str {
        let (digits, rest) = self.0.split_at(self.0.bytes().take_while(u8::is_ascii_digit).count());
        self.0 = rest;
        digits
    }

    pub fn number<N: std::str::FromStr>(&mut self, width: impl RangeBounds<usize>) -> Option<N> {
        Some(self.digits()).filter(|digits| width.contains(&digits.len()))?.parse().ok()
    }

    pub fn number_after<N: std::str::FromStr>(&mut self, mark: char, width: impl RangeBounds<usize>) -> Option<N> {
        if self.eat(mark) { self.number(width) } else { None }
    }

    /// Days from 1970, from `yyyy-mm-dd`. A year of more than four digits needs a sign.
    fn iso_date(&mut self) -> Option<i64> {
        let year = match self.0.as_bytes().first()? {
            b'+' => self.number_after('+', 5..=9)?,
            b'-' => -self.number_after::<i64>('-', 4..=9).filter(|&year| year != 0)?,
            _ => self.number(4..=4)?,
        };
        Date { year, month: self.number_after('-', 2..=2)?, day: self.number_after('-', 2..=2)? }.days()
    }

    /// Days from 1970, from `y-m-d` with parts of any width.
    fn loose_date(&mut self) -> Option<i64> {
        let year = self.number(..).filter(|&year| year > 0)?;
        Date { year, month: self.number_after('-', ..)?, day: self.number_after('-', ..)? }.days()
    }

    /// Milliseconds from midnight, from `Th:m[:s[.f]]` or the same after a space. 24:00 ends the day.
    fn time_of_day(&mut self) -> Option<i64> {
        let hour: u8 = if self.eat('T') { self.number(..)? } else { self.number_after(' ', ..)? };
        let minute: u8 = self.number_after(':', ..)?;
        let (second, nanos): (u8, _) = if self.eat(':') { (self.number(..)?, self.fraction_nanos()?) } else { (0, 0) };
        let seconds = (i64::from(hour) * 60 + i64::from(minute)) * 60 + i64::from(second);
        let millis = seconds * 1000 + nanos / NANOS_PER_MILLI;
        (minute < 60 && second < 60 && millis <= MILLIS_PER_DAY).then_some(millis)
    }

    /// An optional point and up to nine digits.
    fn fraction_nanos(&mut self) -> Option<i64> {
        let digits = if self.eat('.') { self.digits() } else { "" };
        let missing = 9_u32.checked_sub(digits.len().try_into().ok()?)?;
        Some(digits.parse().unwrap_or(0) * 10_i64.pow(missing))
    }

    /// The instant at which the clocks of the zone in the remaining text show this day and time.
    fn finish_with_zone(self, days: i64, millis: i64) -> Option<i64> {
        let local = days.checked_mul(MILLIS_PER_DAY)?.checked_add(millis)?;
        local.checked_sub(zone::offset_seconds(self.0, local.div_euclid(1000))? * 1000)
    }
}

impl Display for Date {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let sign = match self.year {
            ..0 => "-",
            0..=9999 => "",
            _ => "+",
        };
        write!(f, "{sign}{:04}-{:02}-{:02}", self.year.abs(), self.month, self.day)
    }
}

/// Prints a timestamp in UTC, with `separator` between its date and its time.
pub fn timestamp_text(millis: i64, separator: char) -> impl Display {
    let (date, millis) = (Date::from_millis(millis), millis.rem_euclid(MILLIS_PER_DAY));
    fmt::from_fn(move |f| write!(f, "{date}{separator}{}.{:03}Z", clock_text(millis / 1000), millis % 1000))
}

pub fn time_text(nanos: i64) -> impl Display {
    fmt::from_fn(move |f| write!(f, "{}.{:09}", clock_text(nanos / NANOS_PER_SECOND), nanos % NANOS_PER_SECOND))
}

fn clock_text(seconds: i64) -> impl Display {
    fmt::from_fn(move |f| write!(f, "{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60))
}
