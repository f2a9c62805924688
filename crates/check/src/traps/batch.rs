//! A batch across partitions.

use cql::function::Surroundings;
use cql::restriction::{Operand, Test};
use cql::term::{Bindings, Term, Value};
use cql::value::json;
use cql::write::{BatchPlan, WritePlan};
use model::request::{BatchKind, ColumnSpec};
use model::types::Bound;

use crate::finding::{Finding, Place, Warning};

/// What is known of one column of a partition key.
#[derive(PartialEq)]
enum Part<'a> {
    Bytes(Vec<u8>),
    /// A marker, which has its column's name unless it has its own. Those of one name are taken to be bound alike.
    Named(&'a str),
    Several,
    Unknown,
}

pub fn trap<'a>(
    batch: &BatchPlan,
    markers: &[ColumnSpec],
    place: &Place<'a>,
    surroundings: &dyn Surroundings,
) -> Option<Finding<'a>> {
    let keys = Vec::from_iter(batch.writes.iter().map(|write| key(write, markers, surroundings)));
    let (first, first_key) = (&batch.writes.first()?.table, &keys[0]);
    // Tables of one keyspace have a key on the same replicas, and take it as one write.
    let is_elsewhere = |(write, key): (&WritePlan, &Vec<Part>)| {
        write.table.keyspace != first.keyspace || key.len() != first_key.len() || key.iter().zip(first_key).any(differ)
    };
    // The server lets no batch with conditions span partitions.
    if batch.writes.iter().any(|write| write.precondition.is_some())
        || !batch.writes.iter().zip(&keys).any(is_elsewhere)
    {
        return None;
    }
    let (note, help) = match batch.kind {
        BatchKind::Logged => (
            "its coordinator first logs it on two other nodes, and readers can still see one part before another",
            "send the writes one by one, in parallel, unless they must all take effect in the end",
        ),
        _ => (
            "it is not atomic, and one coordinator does all the work that the driver would spread",
            "send the writes one by one, in parallel, or in one batch for each partition",
        ),
    };
    Some(Finding::trap(
        Warning::MultiPartitionBatch,
        place,
        "this batch writes to several partitions".into(),
        note,
        help,
    ))
}

fn differ(parts: (&Part, &Part)) -> bool {
    match parts {
        (Part::Several, _) | (_, Part::Several) => true,
        (Part::Bytes(_), Part::Bytes(_)) | (Part::Named(_), Part::Named(_)) => parts.0 != parts.1,
        _ => false,
    }
}

fn key<'a>(write: &WritePlan, markers: &'a [ColumnSpec], surroundings: &dyn Surroundings) -> Vec<Part<'a>> {
    let known = |value: Option<&Value>| value.and_then(Value::bytes).map_or(Part::Unknown, |it| Part::Bytes(it.into()));
    if let Some(row) = &write.json {
        let document = row.document.as_constant().flatten().map(String::from_utf8_lossy);
        let values = document.and_then(|text| json::parse_row(&text, &write.table.columns, surroundings).ok());
        return (0..write.table.partition_key_len).map(|at| known(values.as_ref().and_then(|it| it.get(at)))).collect();
    }
    let bindings = Bindings { values: &vec![Bound::Null; markers.len()], surroundings };
    let part = |term: &Term| match term.marker() {
        Some(index) => Part::Named(&markers[index].name),
        None => known(term.bind(&bindings).ok().as_ref()),
    };
    let parts = write.partition_key().iter().map(|restriction| match &restriction.test {
        Test::Equal(Operand::Single(term)) => part(term),
        Test::In(operands) if let [Operand::Single(term)] = &operands[..] => part(term),
        Test::In(operands) if operands.is_empty() => Part::Unknown,
        _ => Part::Several,
    });
    parts.collect()
}
