//! Turns the items of an IMPORT into mutations, and refuses any that does not fit its table.

use std::borrow::Cow;

use cql::import::{self, Item};
use model::key::{Partitioner, clustering, partition, position, sortable};
use model::mutation::Mutations;
use model::read::Interrupt;
use model::row::{Cell, Life, RowHeader, RowWriter, Stamp};
use model::schema::{Column, Order, Quoted, Table};
use model::types::composite;
use model::{CqlResult, CqlType, invalid};

use crate::context::Context;
use crate::database::list_place;
use crate::inputs::field_path;
use crate::write::encode::{Buffers, MAX_TTL, check_size};

/// The time of a timeuuid that was made in 1970, in its unit of 100 ns.
const UNIX_EPOCH: i64 = 122_192_928_000_000_000;

/// `columns` are those that the statement lists.
pub(super) fn mutations(
    table: &Table,
    columns: &[&Column],
    context: &Context,
    mut items: &[u8],
) -> Result<Mutations, Interrupt> {
    let (mut out, mut place, mut path, mut rows) = (Mutations::default(), Buffers::default(), Vec::new(), 0);
    let mut next = Item::take(&mut items)?;
    while let Some(item) = next {
        next = Item::take(&mut items)?;
        let header = match item {
            Item::Partition(raw) => {
                out.partition(table.id, &key(table, context.partitioner(), raw)?);
                continue;
            }
            _ if out.is_empty() => return Err(invalid!("IMPORT data must begin with a partition").into()),
            Item::Cell(_) => return Err(invalid!("IMPORT data has a cell outside any row").into()),
            Item::Range { start, end, deletion } => {
                let (start, end) = (bound(table, start)?, bound(table, end)?);
                if deletion.is_none() || start > end {
                    return Err(invalid!("IMPORT data has a range that is reversed, or has no deletion").into());
                }
                out.delete_range(&start, &end, deletion);
                check_size(context, table, &out, &mut rows)?;
                continue;
            }
            Item::Head(deletion) => {
                place.position.clear();
                place.spelling.clear();
                RowHeader { deletion, ..RowHeader::default() }
            }
            Item::Row { clustering, liveness, deletion } => {
                liveness.map(check_stamp).transpose()?;
                if liveness.is_some_and(|stamp| stamp.is_tombstone() || table.counter) {
                    return Err(invalid!("IMPORT data has a row with an invalid liveness").into());
                }
                let (values, nulls) = prefix(table, clustering)?;
                if values.len() + nulls != table.clustering_len {
                    return Err(invalid!("IMPORT data has a row with too few clustering values").into());
                }
                place.locate(table, &values)?;
                RowHeader { liveness, deletion, ..RowHeader::default() }
            }
        };
        let usual = if let Some(Item::Cell(cell)) = next { Some(cell.stamp) } else { None };
        let mut row = out.row(&place.position, RowHeader { spelling: &place.spelling, ..header }, usual);
        while let Some(Item::Cell(cell)) = next {
            let column = columns.get(cell.column).filter(|it| it.is_static() == (place.position == position::HEAD));
            let column =
                column.ok_or_else(|| invalid!("IMPORT data has a cell of a column that its row cannot have"))?;
            put_cell(column, cell, &mut path, &mut row).map_err(|error| about(column, &error))?;
            next = Item::take(&mut items)?;
        }
        drop(row);
        check_size(context, table, &out, &mut rows)?;
    }
    // A partition with no change would be stored, and found by scans.
    Ok(out.iter().filter(|mutation| mutation.changes().next().is_some()).collect())
}

fn about(column: &Column, error: &model::CqlError) -> model::CqlError {
    invalid!("Invalid IMPORT data for column {} of type {}: {error}", Quoted(&column.name), column.ty)
}

fn accept<'a>(column: &Column, value: &'a [u8]) -> CqlResult<Cow<'a, [u8]>> {
    column.ty.accept(value).map_err(|error| about(column, &error))
}

fn key(table: &Table, partitioner: Partitioner, raw: &[u8]) -> CqlResult<Vec<u8>> {
    let (columns, mut key) = (table.partition_key(), Vec::new());
    partitioner.begin(&mut key);
    let given = [&key, raw].concat();
    let values = Vec::from_iter(partitioner.components(&given, columns.len()));
    values.iter().for_each(|value| partition::push_component(value, columns.len(), &mut key));
    if values.len() != columns.len() || key != given {
        return Err(invalid!("IMPORT data has a malformed partition key"));
    }
    let values = columns.iter().zip(values).map(|(column, value)| accept(column, value));
    key.clear();
    partitioner.encode(values.collect::<CqlResult<Vec<_>>>()?, &mut key).map(|()| key)
}

/// Clustering values, and the number of nulls after them. Only a compact table has any, and never in its first column.
fn prefix<'a>(table: &Table, mut tuple: &'a [u8]) -> CqlResult<(Vec<Cow<'a, [u8]>>, usize)> {
    let (mut values, mut nulls) = (Vec::new(), 0);
    while !tuple.is_empty() {
        match (table.clustering().get(values.len() + nulls), composite::take_item(&mut tuple)) {
            (Some(column), Some(Some(value))) if nulls == 0 => {
                partition::check_length(value.len())?;
                values.push(accept(column, value)?);
            }
            (Some(_), Some(None)) if table.compact && !values.is_empty() => nulls += 1,
            _ => return Err(invalid!("IMPORT data has malformed clustering values")),
        }
    }
    Ok((values, nulls))
}

fn bound(table: &Table, import::Bound { prefix: tuple, is_after }: import::Bound) -> CqlResult<Vec<u8>> {
    let ((values, nulls), mut bound) = (prefix(table, tuple)?, Vec::new());
    table.clustering().iter().zip(&values).for_each(|(column, value)| clustering::push(column, value, &mut bound));
    (0..nulls).for_each(|_| clustering::push_null(&mut bound));
    bound.push(if is_after { position::AFTER } else { position::BEFORE });
    Ok(bound)
}

fn check_stamp(Stamp { timestamp, life }: Stamp) -> CqlResult<()> {
    let is_possible = match life {
        Life::Forever | Life::Deleted { .. } => true,
        Life::Expires { ttl, .. } => (1..=MAX_TTL).contains(&ttl.into()),
        Life::Expired { .. } => false,
    };
    if is_possible && timestamp != i64::MIN { Ok(()) } else { Err(invalid!("Invalid timestamp or TTL")) }
}

/// `path` is a buffer.
fn put_cell(column: &Column, cell: import::Cell, path: &mut Vec<u8>, row: &mut RowWriter) -> CqlResult<()> {
    let (ty, stamp, is_tombstone) = (&column.ty, cell.stamp, cell.stamp.is_tombstone());
    check_stamp(stamp)?;
    path.clear();
    let mut key = None;
    // The type of the value, if it has one.
    let value_type = match (ty, cell.path) {
        (_, None) if is_tombstone => None,
        (CqlType::Counter, Some(id)) if id.len() == 16 && stamp.life == Life::Forever => {
            if !matches!(cell.value, [..0x80, rest @ ..] if rest.len() == 15) {
                return Err(invalid!("Malformed shard"));
            }
            path.extend_from_slice(id);
            Some(&CqlType::Blob)
        }
        (_, None) if !ty.is_multi_cell() && *ty != CqlType::Counter => Some(ty),
        (CqlType::List { element, frozen: false }, Some(time)) => {
            push_list_path(time, path)?;
            Some(&**element)
        }
        (
            CqlType::Set { element: key_type, frozen: false } | CqlType::Map { key: key_type, frozen: false, .. },
            Some(it),
        ) => {
            let (_, key) = key.insert((key_type, key_type.accept(it)?));
            sortable::encode(key_type, Order::Ascending, key, path);
            ty.child(1)
        }
        (CqlType::User { frozen: false, .. }, Some(&[high, low])) => {
            let field = u16::from_be_bytes([high, low]).into();
            path.extend(field_path(field));
            Some(ty.child(field).ok_or_else(|| invalid!("There is no field number {field}"))?)
        }
        _ => return Err(invalid!("Malformed cell")),
    };
    let value = match value_type.filter(|_| !is_tombstone) {
        Some(ty) => ty.accept(cell.value)?,
        None if cell.value.is_empty() => Cow::default(),
        None => return Err(invalid!("A tombstone or a set's element has a value")),
    };
    let spelling = key.as_ref().filter(|_| !is_tombstone).map_or(&[][..], |(ty, key)| sortable::spelling(ty, key));
    row.cell(Cell { column: column.id, path, spelling, stamp, value: &value });
    Ok(())
}

/// Keeps Cassandra's order of timeuuids, and lies between the paths of whatever is prepended or appended later.
fn push_list_path(timeuuid: &[u8], path: &mut Vec<u8>) -> CqlResult<()> {
    let uuid = uuid::Uuid::from_slice(timeuuid).ok().filter(|uuid| uuid.get_version_num() == 1);
    let (low, middle, high, rest) = uuid.as_ref().ok_or_else(|| invalid!("A list's path is no timeuuid"))?.as_fields();
    let ticks = (i64::from(high & 0x0FFF) << 48 | i64::from(middle) << 32 | i64::from(low)) - UNIX_EPOCH;
    path.extend(list_place(ticks.div_euclid(10)).to_be_bytes());
    path.push(ticks.rem_euclid(10) as u8);
    path.extend(rest.map(|signed| signed ^ 0x80));
    Ok(())
}
