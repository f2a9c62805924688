//! What an operator lets clients do: Cassandra's guardrails, and its older thresholds and switches.
//!
//! `schema` checks DDL and `rows` checks reads and writes. Every refusal and warning is in Cassandra's words, which
//! `words` holds. A request pays nothing for this unless some guardrail is set.

mod rows;
mod schema;
mod words;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use cql::auth::User;
use model::{CqlError, CqlResult};

pub use self::words::{Feature, Limit};
use crate::Database;

/// All but the guardrails hold for every role.
#[derive(Clone, Debug)]
pub struct Policy {
    pub tombstone_warning: u64,
    pub batch_warning_bytes: usize,
    pub batch_max_bytes: usize,
    pub unlogged_batch_warning_partitions: usize,
    pub allows_views: bool,
    pub allows_sasi: bool,
    pub guardrails: Option<Guardrails>,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            tombstone_warning: 1000,
            batch_warning_bytes: 5 << 10,
            batch_max_bytes: 50 << 10,
            unlogged_batch_warning_partitions: 10,
            allows_views: true,
            allows_sasi: true,
            guardrails: None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Guardrails {
    /// Those of timestamps are in microseconds from now.
    pub thresholds: BTreeMap<(Limit, Severity), i64>,
    pub features: BTreeMap<Feature, Severity>,
    pub table_properties: Values,
    pub read_levels: Values,
    pub write_levels: Values,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Warn,
    Fail,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Values {
    pub warned: BTreeSet<String>,
    pub ignored: BTreeSet<String>,
    pub disallowed: BTreeSet<String>,
}

/// Takes warnings for the client.
pub(crate) type Warn<'a> = &'a mut dyn FnMut(String);

impl Database {
    /// As in Cassandra, superusers are exempt, and without login everybody counts as one.
    pub(crate) fn guardrails_for(&self, user: Option<&User>) -> Option<&Guardrails> {
        let is_ordinary = || self.authorize(user, |rights| Ok(!rights.is_superuser())).unwrap_or(true);
        self.policy().guardrails.as_ref().filter(|_| is_ordinary())
    }
}

/// Whether the guardrails hold for a session, as of an epoch.
#[derive(Default)]
pub(crate) struct Guard(Option<(u64, bool)>);

impl Guard {
    #[inline]
    pub(crate) fn refresh(&mut self, database: &Database, user: Option<&User>) {
        if database.policy().guardrails.is_some() {
            let epoch = database.coordinator().epoch();
            if self.0.is_none_or(|(known, _)| known != epoch) {
                self.0 = Some((epoch, database.guardrails_for(user).is_some()));
            }
        }
    }

    #[inline]
    pub(crate) fn get<'a>(&self, database: &'a Database) -> Option<&'a Guardrails> {
        self.0.filter(|&(_, holds)| holds).and(database.policy().guardrails.as_ref())
    }
}

fn report(severity: Severity, name: &str, text: String, warn: Warn) -> CqlResult<()> {
    let text = format!("Guardrail {name} violated: {text}");
    match severity {
        Severity::Fail => return Err(CqlError::invalid(text)),
        Severity::Warn => warn(text),
    }
    Ok(())
}

impl Guardrails {
    fn has(&self, limit: Limit) -> bool {
        [Severity::Fail, Severity::Warn].iter().any(|&severity| self.thresholds.contains_key(&(limit, severity)))
    }

    fn count(&self, limit: Limit, count: usize, what: impl Display, warn: Warn) -> CqlResult<()> {
        self.measure(limit, count.try_into().unwrap_or(i64::MAX), 0, what, warn)
    }

    /// The thresholds count from `origin`.
    fn measure(&self, limit: Limit, value: i64, origin: i64, what: impl Display, warn: Warn) -> CqlResult<()> {
        for severity in [Severity::Fail, Severity::Warn] {
            let Some(threshold) = self.thresholds.get(&(limit, severity)) else { continue };
            let threshold = origin.saturating_add(*threshold);
            if if limit.is_minimum() { value < threshold } else { value > threshold } {
                return report(severity, limit.name(), limit.text(severity, &what, value, threshold), warn);
            }
        }
        Ok(())
    }

    /// `what` names the feature, or this use of it.
    fn permit(&self, feature: Feature, what: &str, warn: Warn) -> CqlResult<()> {
        let Some(&severity) = self.features.get(&feature) else { return Ok(()) };
        report(severity, feature.name(), feature.text(severity, what), warn)
    }
}

impl Values {
    fn check(&self, (name, what): (&str, &str), given: &[&str], warn: Warn) -> CqlResult<()> {
        for (set, severity, start, verdict, kind) in [
            (&self.disallowed, Severity::Fail, "Provided", "are not allowed", "disallowed"),
            (&self.ignored, Severity::Warn, "Ignoring provided", "as they are not supported", "ignored"),
            (&self.warned, Severity::Warn, "Provided", "are not recommended", "warned"),
        ] {
            let all = || set.iter().map(String::as_str);
            if all().any(|value| given.contains(&value)) {
                let found = Vec::from_iter(all().filter(|value| given.contains(value))).join(", ");
                let all = Vec::from_iter(all()).join(", ");
                let text = format!("{start} values [{found}] {verdict} for {what} ({kind} values are: [{all}])");
                report(severity, name, text, warn)?;
            }
        }
        Ok(())
    }
}
