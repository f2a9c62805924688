//! Turns the items of an IMPORT into mutations, and refuses any that does not fit its table.

use std::borrow::Cow;

use cql::import::{self, Item};
use model::key::{Partitioner, clustering, partition, position, sortable};
use model::mutation::Mutations;
use model::row::{Cell, Life, RowHeader, RowWriter, Stamp};
use model::schema::{Column, Order, Quoted, Table};
use model::types::composite;
use model::{CqlResult, CqlType, invalid};

use crate::database::list_place;
use crate::inputs::field_path;
use crate::write::encode::MAX_TTL;

/// The time of a timeuuid that was made in 1970, in its unit of 100 ns.
const UNIX_EPOCH: i64 = 122_192_928_000_000_000;

/// `columns` are those that the statement lists.
pub(super) fn mutations(
    table: &Table,
    columns: &[&Column],
    partitioner: Partitioner,
    mut items: &[u8],
) -> CqlResult<Mutations> {
    let (mut out, mut path) = (Mutations::default(), Vec::new());
    let mut next = Item::take(&mut items)?;
    while let Some(item) = next {
        next = Item::take(&mut items)?;
        let (place, header) = match item {
            Item::Partition(raw) => {
                out.partition(table.id, &key(table, partitioner, raw)?);
                continue;
            }
            _ if out.is_empty() => return Err(invalid!("IMPORT data must begin with a partition")),
            Item::Cell(_) => return Err(invalid!("IMPORT data has a cell outside any row")),
            Item::Range { start, end, deletion } => {
                let (start, end) = (bound(table, start)?, bound(table, end)?);
                if deletion.is_none() || start > end {
                    return Err(invalid!("IMPORT data has a range that is reversed, or has no deletion"));
                }
                out.delete_range(&start, &end, deletion);
                continue;
            }
            Item::Head(deletion) => (Place::default(), RowHeader { deletion, ..RowHeader::default() }),
            Item::Row { clustering, liveness, deletion } => {
                liveness.map(check_stamp).transpose()?;
                if liveness.is_some_and(|stamp| stamp.is_tombstone() || table.counter) {
                    return Err(invalid!("IMPORT data has a row with an invalid liveness"));
                }
                (Place::of_row(table, clustering)?, RowHeader { liveness, deletion, ..RowHeader::default() })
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

/// By default, the partition's head.
#[derive(Default)]
struct Place {
    position: Vec<u8>,
    spelling: Vec<u8>,
    values: usize,
}

impl Place {
    /// All of it but the position's closing byte.
    fn of_prefix(table: &Table, mut values: &[u8]) -> CqlResult<Self> {
        let mut place = Self::default();
        while !values.is_empty() {
            match (table.clustering().get(place.values), composite::take_item(&mut values)) {
                (Some(column), Some(Some(value))) => {
                    partition::check_length(value.len())?;
                    let value = accept(column, value)?;
                    clustering::push(column, &value, &mut place.position);
                    clustering::spell(column, &value, &mut place.spelling);
                }
                (Some(_), Some(None)) if table.compact => clustering::push_null(&mut place.position),
                _ => return Err(invalid!("IMPORT data has malformed clustering values")),
            }
            place.values += 1;
        }
        Ok(place)
    }

    fn of_row(table: &Table, values: &[u8]) -> CqlResult<Self> {
        let mut place = Self::of_prefix(table, values)?;
        if place.values != table.clustering_len {
            return Err(invalid!("IMPORT data has a row with too few clustering values"));
        }
        place.position.push(position::ROW);
        Ok(place)
    }
}

fn bound(table: &Table, import::Bound { prefix, is_after }: import::Bound) -> CqlResult<Vec<u8>> {
    let mut bound = Place::of_prefix(table, prefix)?.position;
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
