//! The Gregorian calendar, extended backwards, over the whole range of CQL's dates and timestamps.
//!
//! Those reach millions of years, and calendar libraries stop at 9999. The calendar repeats every 400 years,
//! so whole cycles are counted here and the rest is left to `jiff`.

use jiff::SignedDuration;
use jiff::civil;

pub const MILLIS_PER_DAY: i64 = 86_400_000;
pub const NANOS_PER_MILLI: i64 = 1_000_000;
pub const NANOS_PER_DAY: i64 = MILLIS_PER_DAY * NANOS_PER_MILLI;
/// The `date` value of 1970-01-01.
const EPOCH_DATE: i64 = 1 << 31;

const EPOCH: civil::Date = civil::date(1970, 1, 1);
const CYCLE_YEARS: i64 = 400;
const CYCLE_DAYS: i64 = 146_097;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Date {
    pub year: i64,
    pub month: i8,
    pub day: i8,
}

impl Date {
    /// The date this many days after 1970-01-01.
    pub fn from_days(days: i64) -> Self {
        let date = EPOCH.saturating_add(SignedDuration::from_hours(days.rem_euclid(CYCLE_DAYS) * 24));
        let year = i64::from(date.year()) + days.div_euclid(CYCLE_DAYS) * CYCLE_YEARS;
        Self { year, month: date.month(), day: date.day() }
    }

    pub fn from_millis(millis: i64) -> Self {
        Self::from_days(millis.div_euclid(MILLIS_PER_DAY))
    }

    /// The days since 1970-01-01, if the month has such a day.
    pub fn days(self) -> Option<i64> {
        let date = civil::Date::new(self.year.rem_euclid(CYCLE_YEARS) as i16, self.month, self.day).ok()?;
        let cycles = self.year.div_euclid(CYCLE_YEARS).checked_mul(CYCLE_DAYS)?;
        cycles.checked_add(date.duration_since(EPOCH).as_hours() / 24)
    }

    /// The months since the start of year zero.
    pub fn months(self) -> i64 {
        self.year * 12 + i64::from(self.month) - 1
    }
}

/// The same day and time, `months` later. A day that the new month lacks becomes its last.
pub fn add_months(millis: i64, months: i64) -> Option<i64> {
    let start = Date::from_millis(millis);
    let months = start.months().checked_add(months)?;
    let (year, month) = (months.div_euclid(12), months.rem_euclid(12) as i8 + 1);
    let days = (1..=start.day).rev().take(4).find_map(|day| Date { year, month, day }.days())?;
    days.checked_mul(MILLIS_PER_DAY)?.checked_add(millis.rem_euclid(MILLIS_PER_DAY))
}

/// The `date` value of a day counted from 1970-01-01, if the type reaches that far.
pub fn encode_date(days: i64) -> Option<[u8; 4]> {
    u32::try_from(days.checked_add(EPOCH_DATE)?).ok().map(u32::to_be_bytes)
}

/// The days from 1970-01-01 to a `date` value.
pub fn decode_date(bytes: &[u8]) -> Option<i64> {
    Some(i64::from(u32::from_be_bytes(bytes.try_into().ok()?)) - EPOCH_DATE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn days_and_dates_convert_both_ways() {
        assert_eq!(Date::from_days(-(1 << 31)), Date { year: -5_877_641, month: 6, day: 23 });
        for days in (-800_000..800_000).step_by(59) {
            assert_eq!(Date::from_days(days).days(), Some(days));
        }
        assert_eq!(Date { year: 1900, month: 2, day: 29 }.days(), None);
    }
}
