//! Functions of time. A `timestamp`, `date` or `timeuuid` is worked on as milliseconds from 1970, in UTC.

use std::sync::atomic::{AtomicU64, Ordering};

use model::types::{Duration, number};
use model::{CqlType, invalid};

use super::number::{Computed, OVERFLOW};
use super::{Call, Output, Surroundings};
use crate::value::DurationText;
use crate::value::calendar::{self, Date, MILLIS_PER_DAY, NANOS_PER_DAY, NANOS_PER_MILLI};

/// A `timeuuid` counts ticks of 100 ns from 1582-10-15, in 60 bits.
const TICKS_PER_MILLI: i64 = 10_000;
const TICKS_AT_1970: i64 = 122_192_928_000_000_000;
const TICK_LIMIT: i64 = 1 << 60;

const NEGATIVE_FLOOR: &str = "Negative durations are not supported by the floor function";

/// Makes each `now()` of a node later than the one before, even if the clock stands still or steps back.
#[derive(Debug, Default)]
pub struct TimeUuids {
    last_ticks: AtomicU64,
}

impl TimeUuids {
    fn next(&self, now_micros: i64) -> i64 {
        self.last_ticks
            .fetch_max(now_micros.saturating_mul(10).saturating_add(TICKS_AT_1970).max(0) as u64, Ordering::Relaxed);
        self.last_ticks.fetch_add(1, Ordering::Relaxed) as i64
    }
}

/// The present, as whichever type the function returns.
pub fn now(call: &Call, surroundings: &dyn Surroundings) -> Output {
    let micros = surroundings.now_micros();
    call.finish(match call.returns() {
        CqlType::Time => Ok((micros.rem_euclid(NANOS_PER_DAY / 1000) * 1000).to_be_bytes().into()),
        CqlType::TimeUuid => {
            // The variant, a random clock sequence, and a random node marked as not being a real address.
            let tail = surroundings.random() >> 2 | 1 << 63 | 1 << 40;
            time_uuid(Some(surroundings.time_uuids().next(micros)), tail.to_be_bytes())
        }
        ty => encode(ty, Some(micros.div_euclid(1000))),
    })
}

pub fn convert(call: &Call) -> Output {
    millis(call, 0).map_or(Ok(None), |millis| call.finish(encode(call.returns(), Some(millis))))
}

pub fn min_time_uuid(call: &Call) -> Output {
    millis(call, 0).map_or(Ok(None), |millis| call.finish(first_time_uuid(millis)))
}

pub fn max_time_uuid(call: &Call) -> Output {
    millis(call, 0).map_or(Ok(None), |millis| call.finish(time_uuid(ticks(millis, TICKS_PER_MILLI - 1), [0x7F; 8])))
}

/// The `timeuuid` of this millisecond that sorts first. Its second half compares as signed bytes.
pub fn first_time_uuid(millis: i64) -> Computed<Vec<u8>> {
    time_uuid(ticks(millis, 0), [0x80; 8])
}

/// A timestamp or date with a duration added `sign` times.
pub fn shift(call: &Call, sign: i64) -> Output {
    let Some((start, span)) = millis(call, 0).zip(duration(call)) else { return Ok(None) };
    if !is_whole(span, call.returns()) {
        let unit = if *call.returns() == CqlType::Date { "day" } else { "millisecond" };
        return Err(call
            .function
            .fail(format_args!("The duration must have a {unit} precision. Was: {}", DurationText(span))));
    }
    call.finish(encode(call.returns(), add(start, span, sign)))
}

/// The latest time, not after the given one, that is a whole number of durations from the start (or from 1970).
pub fn floor(call: &Call) -> Output {
    let start = if call.arguments.len() > 2 { millis(call, 2) } else { Some(0) };
    let (Some(time), Some(step), Some(start)) = (millis(call, 0), duration(call), start) else { return Ok(None) };
    if !is_whole(step, call.returns()) {
        let (of, unit) =
            if *call.returns() == CqlType::Date { (" on date values", "day") } else { ("", "millisecond") };
        let step = DurationText(step);
        return Err(invalid!(
            "The floor{of} cannot be computed for the {step} duration as precision is below 1 {unit}"
        ));
    }
    if start > time {
        return Err(invalid!("The floor function starting time is greater than the provided time"));
    }
    if step.is_negative() {
        return Err(invalid!("{NEGATIVE_FLOOR}"));
    }
    let floor = match (step.months, fixed_millis(step)) {
        (0, 0) => Some(time),
        (0, step) => time.checked_sub_unsigned(time.abs_diff(start) % step.unsigned_abs()),
        _ => floor_by_months(time, step, start),
    };
    call.finish(encode(call.returns(), floor))
}

/// Months differ in length, so the number of steps is searched for.
fn floor_by_months(time: i64, step: Duration, start: i64) -> Option<i64> {
    let months = Date::from_millis(time).months() - Date::from_millis(start).months();
    let (mut fits, mut too_many) = (0, months / i64::from(step.months) + 1);
    // The most that the months allow is nearly always the answer.
    let mut guess = too_many - 1;
    while fits + 1 < too_many {
        match add(start, step, guess) {
            Some(reached) if reached <= time => fits = guess,
            _ => too_many = guess,
        }
        guess = fits.midpoint(too_many);
    }
    add(start, step, fits)
}

pub fn floor_time(call: &Call) -> Output {
    let Some((nanos, step)) = call.bytes(0).and_then(number::integer).zip(duration(call)) else { return Ok(None) };
    if step.is_negative() {
        return Err(invalid!("{NEGATIVE_FLOOR}"));
    }
    if step.months != 0 || step.days != 0 || step.nanos > NANOS_PER_DAY {
        return Err(invalid!("For time values, the floor can only be computed for durations smaller that a day"));
    }
    Ok(Some((nanos - nanos.checked_rem(step.nanos).unwrap_or(0)).to_be_bytes().into()))
}

fn millis(call: &Call, index: usize) -> Option<i64> {
    let value = call.bytes(index)?;
    match call.parameter(index) {
        CqlType::Date => Some(calendar::decode_date(value)? * MILLIS_PER_DAY),
        CqlType::TimeUuid => {
            let [a, b, c, d, e, f, g, h] = *value.first_chunk()?;
            // As in Cassandra, microseconds are rounded down, and then milliseconds towards 1970.
            let ticks = i64::from_be_bytes([g & 0x0F, h, e, f, a, b, c, d]) - TICKS_AT_1970;
            Some(ticks.div_euclid(TICKS_PER_MILLI / 1000) / 1000)
        }
        _ => number::integer(value),
    }
}

fn duration(call: &Call) -> Option<Duration> {
    Duration::decode(call.bytes(1)?).ok()
}

/// Whether `span` has nothing finer than a value of type `ty` can hold.
fn is_whole(span: Duration, ty: &CqlType) -> bool {
    if *ty == CqlType::Date { span.nanos == 0 } else { span.nanos % NANOS_PER_MILLI == 0 }
}

/// All of `span` but its months.
fn fixed_millis(span: Duration) -> i64 {
    i64::from(span.days) * MILLIS_PER_DAY + span.nanos / NANOS_PER_MILLI
}

fn add(millis: i64, span: Duration, times: i64) -> Option<i64> {
    let moved = match span.months {
        0 => millis,
        months => calendar::add_months(millis, i64::from(months).checked_mul(times)?)?,
    };
    moved.checked_add(fixed_millis(span).checked_mul(times)?)
}

/// A `date`, or else milliseconds as they are. `None` stands for an overflow.
fn encode(ty: &CqlType, millis: Option<i64>) -> Computed<Vec<u8>> {
    let millis = millis.ok_or(OVERFLOW)?;
    match ty {
        CqlType::Date => calendar::encode_date(millis.div_euclid(MILLIS_PER_DAY)).map(Vec::from).ok_or(OVERFLOW),
        _ => Ok(millis.to_be_bytes().into()),
    }
}

fn ticks(millis: i64, extra_ticks: i64) -> Option<i64> {
    millis.checked_mul(TICKS_PER_MILLI)?.checked_add(TICKS_AT_1970 + extra_ticks)
}

fn time_uuid(ticks: Option<i64>, tail: [u8; 8]) -> Computed<Vec<u8>> {
    let [g, h, e, f, a, b, c, d] = ticks.filter(|ticks| (0..TICK_LIMIT).contains(ticks)).ok_or(OVERFLOW)?.to_be_bytes();
    Ok([[a, b, c, d, e, f, g | 0x10, h], tail].concat())
}
