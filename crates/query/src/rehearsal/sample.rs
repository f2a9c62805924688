//! Ordinary values, to stand for those that an application would bind.

use cql::plan::Plan;
use cql::value::json;
use model::CqlType;
use model::schema::Table;
use model::types::composite::{build_list, build_map, build_set, build_tuple, build_vector};

/// No sample is made of a type whose values are larger.
const MAX_BYTES: usize = 1 << 20;

/// The two differ for every type.
#[derive(Clone, Copy)]
pub(super) enum Sample {
    First,
    Second,
}

/// One for each marker.
pub(super) fn samples(plan: &Plan, which: Sample) -> Option<Vec<Vec<u8>>> {
    let mut values = plan.markers.iter().map(|marker| sample(&marker.ty, which)).collect::<Option<Vec<_>>>()?;
    for write in plan.writes() {
        if let Some(at) = write.json.as_ref().and_then(|row| row.document.marker()) {
            values[at] = document(&write.table, which)?;
        }
    }
    Some(values)
}

/// A whole row, for INSERT JSON.
fn document(table: &Table, which: Sample) -> Option<Vec<u8>> {
    let mut text = Vec::new();
    for column in &table.columns {
        text.push(if text.is_empty() { b'{' } else { b',' });
        json::write_name(&column.name, &mut text);
        text.push(b':');
        json::write(&column.ty, &sample(&column.ty, which)?, &mut text).ok()?;
    }
    text.push(b'}');
    Some(text)
}

fn sample(ty: &CqlType, which: Sample) -> Option<Vec<u8>> {
    use CqlType::*;
    let part = |ty: &CqlType| sample(ty, which);
    let parsed = |texts: [&str; 2]| cql::value::parse(ty, texts[which as usize]).ok();
    let value = match ty {
        Ascii | Text => parsed(["1", "ab"]),
        Blob => parsed(["01", "0203"]),
        Boolean => parsed(["true", "false"]),
        Date | Timestamp => parsed(["2020-01-01", "2021-02-03"]),
        Time => parsed(["01:00:00", "02:00:00"]),
        Duration => parsed(["1h", "2h"]),
        Inet => parsed(["127.0.0.1", "::1"]),
        Uuid | TimeUuid | LexicalUuid => {
            parsed(["00000001-0000-11ef-8000-000000000001", "00000002-0000-11ef-8000-000000000002"])
        }
        TinyInt | SmallInt | Int | BigInt | VarInt | Counter | Float | Double | Decimal => parsed(["1", "2"]),
        List { element, .. } => Some(build_list([part(element)?])),
        Set { element, .. } => Some(build_set(element, [part(element)?])),
        Map { key, value, .. } => Some(build_map(key, [(part(key)?, part(value)?)])),
        Tuple(_) | User { .. } => {
            let fields = ty.children().map(|field| part(field).map(Some));
            Some(build_tuple(fields.collect::<Option<Vec<_>>>()?))
        }
        Vector { element, dimension } => {
            let (value, count) = (part(element)?, *dimension as usize);
            (value.len() * count <= MAX_BYTES).then(|| build_vector(element, std::iter::repeat_n(&value, count)))
        }
    };
    value.filter(|value| value.len() <= MAX_BYTES)
}
