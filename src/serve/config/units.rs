//! Values as cassandra.yaml spells them. Since 4.1 a quantity carries its unit, which before was part of its key.

use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::document::Section;

pub fn text<T: for<'a> From<&'a str>>(text: &str) -> Result<T> {
    Ok(text.into())
}

/// YAML 1.1's, which Cassandra reads.
pub fn boolean(text: &str) -> Result<bool> {
    match &*text.to_lowercase() {
        "true" | "yes" | "on" => Ok(true),
        "false" | "no" | "off" => Ok(false),
        _ => bail!("expected true or false, not '{text}'"),
    }
}

pub fn number<T: FromStr>(text: &str) -> Result<T> {
    text.replace('_', "").parse().ok().with_context(|| format!("'{text}' is not a whole number in its range"))
}

fn quantity(text: &str, units: &[(&str, u64)]) -> Result<u64> {
    let (digits, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let factor = units.iter().find(|(name, _)| unit.trim_start() == *name || text == "0").map(|&(_, factor)| factor);
    let names = || Vec::from_iter(units.iter().map(|&(name, _)| name)).join(", ");
    let wrong = || format!("expected a whole number and one of {}, not '{text}'", names());
    scaled(digits.parse().ok().with_context(wrong)?, factor.with_context(wrong)?)
}

fn scaled(count: u64, factor: u64) -> Result<u64> {
    count.checked_mul(factor).context("it is too large")
}

pub fn duration(text: &str) -> Result<Duration> {
    const MS: u64 = 1_000_000;
    const S: u64 = 1000 * MS;
    let units = [("d", 86_400 * S), ("h", 3600 * S), ("m", 60 * S), ("s", S), ("ms", MS), ("us", 1000), ("ns", 1)];
    quantity(&text.replace('µ', "u"), &units).map(Duration::from_nanos)
}

pub fn bytes(text: &str) -> Result<u64> {
    quantity(text, &[("B", 1), ("KiB", 1 << 10), ("MiB", 1 << 20), ("GiB", 1 << 30)])
}

fn bytes_per_second(text: &str) -> Result<u64> {
    quantity(text, &[("B/s", 1), ("KiB/s", 1 << 10), ("MiB/s", 1 << 20)])
}

impl Section {
    pub fn get<T>(&mut self, key: &str, parse: impl FnOnce(&str) -> Result<T>) -> Result<Option<T>> {
        self.take(key).map(|setting| setting.parse(parse)).transpose()
    }

    /// Reads `key`, or else the bare number under `key` with its `old` ending.
    fn either<T>(
        &mut self,
        key: &str,
        parse: impl FnOnce(&str) -> Result<T>,
        (old, convert): (&str, impl FnOnce(u64) -> Result<T>),
    ) -> Result<Option<T>> {
        let Some(setting) = self.take_either(key, &format!("{key}{old}"))? else { return Ok(None) };
        setting.parse(|text| if setting.key == key { parse(text) } else { convert(number(text)?) }).map(Some)
    }

    pub fn duration(&mut self, key: &str) -> Result<Option<Duration>> {
        self.either(key, duration, ("_in_ms", |count| scaled(count, 1_000_000).map(Duration::from_nanos)))
    }

    pub fn bytes(&mut self, key: &str) -> Result<Option<u64>> {
        self.either(key, bytes, ("_in_kb", |count| scaled(count, 1 << 10)))
    }

    pub fn bytes_per_second(&mut self, key: &str) -> Result<Option<u64>> {
        self.either(key, bytes_per_second, ("_megabits_per_sec", |count| scaled(count, 125_000)))
    }
}
