//! The `duration` type.

use super::vint;
use crate::{CqlResult, invalid};

/// A span of calendar time. Its three parts do not convert into each other, and never differ in sign.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Duration {
    pub months: i32,
    pub days: i32,
    pub nanos: i64,
}

impl Duration {
    pub fn decode(mut bytes: &[u8]) -> CqlResult<Self> {
        let size = bytes.len();
        if size < 3 {
            return Err(invalid!("Expected at least 3 bytes for a duration ({size})"));
        }
        let mut part = || vint::read_signed(&mut bytes).ok_or_else(|| invalid!("Not enough bytes to read a duration"));
        let (months, days, nanos) = (part()?, part()?, part()?);
        let narrow = |value: i64, unit| {
            i32::try_from(value).map_err(|_| invalid!("The duration {unit} must be a 32 bits integer but was: {value}"))
        };
        let duration = Self { months: narrow(months, "months")?, days: narrow(days, "days")?, nanos };
        if duration.is_negative() && (months > 0 || days > 0 || nanos > 0) {
            return Err(invalid!(
                "The duration months, days and nanoseconds must be all of the same sign ({months}, {days}, {nanos})"
            ));
        }
        Ok(duration)
    }

    pub fn encode(self) -> Vec<u8> {
        let mut out = Vec::new();
        for part in [self.months.into(), self.days.into(), self.nanos] {
            vint::write_signed(part, &mut out);
        }
        out
    }

    pub fn is_negative(self) -> bool {
        self.months < 0 || self.days < 0 || self.nanos < 0
    }
}
