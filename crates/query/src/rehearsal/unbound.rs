//! Rehearses a plan whose markers have no values.

use cql::plan::Plan;
use cql::term::Bindings;
use cql::write::WritePlan;
use model::error::ErrorKind;
use model::request::Parameters;
use model::schema::Keyspace;
use model::types::Bound;
use model::{CqlError, CqlResult};

use super::sample::{Sample, samples};
use crate::bind::Product;
use crate::database::Database;
use crate::guardrails::Guard;
use crate::write::{Statement, with_values};

impl Database {
    /// As [`Self::rehearse`], but only what two unlike sets of values both meet with counts.
    pub(crate) fn rehearse_unbound(
        &self,
        guard: &Guard,
        plan: &Plan,
        keyspace: &Keyspace,
        parameters: &Parameters,
    ) -> CqlResult<Vec<String>> {
        let with = |values: &[Bound]| self.rehearse(guard, plan, keyspace, &Parameters { values, ..*parameters });
        if plan.markers.is_empty() {
            return with(&[]);
        }
        let [Some(first), Some(second)] = [Sample::First, Sample::Second].map(|which| samples(plan, which)) else {
            return Ok(Vec::new());
        };
        let both = [&first, &second].map(|values| Vec::from_iter(values.iter().map(|value| Bound::Bytes(value))));
        match both.each_ref().map(|values| with(values)) {
            [Ok(first), Ok(second)] => Ok(first.into_iter().filter(|it| second.contains(it)).collect()),
            [Err(first), Err(second)] if first == second && self.is_certain(&first, plan, &both) => Err(first),
            _ => Ok(Vec::new()),
        }
    }

    /// Whether other values would get this error too. The rules of a batch with conditions turn on which of its keys
    /// are equal, which is known only of those that have no marker.
    fn is_certain(&self, error: &CqlError, plan: &Plan, both: &[Vec<Bound>; 2]) -> bool {
        let fixed_key = |write, of_row| {
            let [first, second] = both.each_ref().map(|values| self.key(write, values, of_row));
            first.filter(|first| second.as_ref() == Some(first))
        };
        if error.message() == "Batch with conditions cannot span multiple partitions" {
            let mut keys = plan.writes().iter().filter_map(|write| fixed_key(write, false));
            keys.next().is_some_and(|first| keys.any(|other| other != first))
        } else if error.message().starts_with("Cannot mix IF") {
            let mut conditional = plan.writes().iter().filter(|write| write.precondition.is_some());
            conditional.all(|write| fixed_key(write, true).is_some())
        } else {
            !matches!(error.kind(), ErrorKind::FunctionFailure { .. })
        }
    }

    /// The values of a write's partition key, or else of its clustering columns.
    fn key(&self, plan: &WritePlan, values: &[Bound], of_row: bool) -> Option<Vec<Vec<u8>>> {
        let key = with_values(Statement { plan, bindings: Bindings { values, surroundings: self } }, |bindings| {
            let mut key = Product::default();
            key.bind(if of_row { plan.clustering() } else { plan.partition_key() }, &plan.table, bindings)?;
            CqlResult::Ok(key.current().iter().map(|value| value.to_vec()).collect())
        });
        key.ok()
    }
}
