//! Timestamps and dates. Python's calendar has only the years 1 to 9999, and cqlsh shows any other as a number.

use std::ops::RangeInclusive;

use anyhow::{Context, Result};
use cql::value::Text;
use jiff::Timestamp;
use jiff::fmt::strtime::{self, BrokenDownTime};
use jiff::tz::{Offset, TimeZone};
use model::CqlType;
use model::types::number;

use super::{Medium, Style};

/// The first and last day of Python's calendar, counted from 1970.
const PLAIN_DAYS: RangeInclusive<i64> = -719_162..=2_932_896;
pub const MILLIS_PER_DAY: i64 = 86_400_000;
const DEFAULT_FORMAT: &str = "%Y-%m-%d %H:%M:%S.%f%z";

/// A pattern for `strftime`, as Python reads it.
#[derive(Clone, Debug)]
pub struct TimeFormat(String);

impl TimeFormat {
    pub fn new(pattern: &str) -> Result<Self> {
        let format = Self(pattern.into());
        format.print(0, &Style::table()).with_context(|| format!("'{pattern}' is not a format for times"))?;
        Ok(format)
    }

    fn print(&self, millis: i64, style: &Style) -> Result<String, jiff::Error> {
        // Python's `%f` has a fixed width.
        let fraction = if style.medium == Medium::Csv { "%3f" } else { "%6f" };
        let pattern = self.0.split("%%").map(|part| part.replace("%f", fraction)).collect::<Vec<_>>().join("%%");
        let zone = style.time_zone.clone().unwrap_or(TimeZone::UTC);
        strtime::format(pattern, &Timestamp::from_millisecond(millis)?.to_zoned_datetime(zone))
    }

    /// The milliseconds from 1970 that `text` spells. With no zone it is in UTC, as it was written.
    pub fn parse(&self, text: &str) -> Option<i64> {
        let time = BrokenDownTime::parse(&self.0, text).ok()?;
        let instant = time.to_timestamp().or_else(|_| Offset::UTC.to_timestamp(time.to_datetime()?));
        let millis = instant.ok()?.as_millisecond();
        // `%Y` takes `24` for the year 24. An early year counts only in full, as an export has it.
        let is_early = time.year().is_some_and(|year| year < 1000);
        (!is_early || self.print(millis, &Style::csv()).is_ok_and(|printed| printed == text)).then_some(millis)
    }
}

/// Whether cqlsh prints this day, counted from 1970, as a date.
pub fn is_plain_date(days: i64) -> bool {
    PLAIN_DAYS.contains(&days)
}

pub fn timestamp(bytes: &[u8], style: &Style) -> String {
    let millis = number::integer(bytes).unwrap_or_default();
    if !is_plain_date(millis.div_euclid(MILLIS_PER_DAY)) {
        return millis.to_string();
    }
    let chosen = match (&style.time_format, &style.time_zone) {
        (Some(format), _) => format.print(millis, style).ok(),
        (None, Some(_)) => TimeFormat(DEFAULT_FORMAT.into()).print(millis, style).ok(),
        (None, None) => None,
    };
    // This way is quicker, and reaches the last day of 9999, which `jiff` does not.
    chosen.unwrap_or_else(|| {
        let mut text = Text(&CqlType::Timestamp, bytes).to_string().replace('T', " ");
        text.pop();
        text + if style.medium == Medium::Csv { "+0000" } else { "000+0000" }
    })
}

pub fn date(bytes: &[u8], medium: Medium) -> String {
    let days = bytes.try_into().map_or(0, |bytes| i64::from(u32::from_be_bytes(bytes)) - (1 << 31));
    if medium == Medium::Csv || is_plain_date(days) {
        Text(&CqlType::Date, bytes).to_string()
    } else {
        days.to_string()
    }
}
