//! Turns the changes to one row into cells.

use std::collections::BTreeMap;

use cql::term::{Bindings, Term, Value};
use cql::write::{Action, Change};
use model::key::sortable;
use model::row::{Cell, LiveRow, RowWriter, Stamp};
use model::schema::{Column, ColumnId, Order, Table};
use model::types::{Bound, composite};
use model::{CqlResult, CqlType, invalid};

use crate::bind::Integer;
use crate::database::Database;
use crate::inputs::field_path;

pub(super) struct Cells<'a> {
    pub row: RowWriter<'a>,
    pub database: &'a Database,
    pub bindings: &'a Bindings<'a>,
    /// Of the cells that have a value.
    pub stamp: Stamp,
    pub now: u32,
    /// The timestamp of a conditional write, which orders it after others whatever the clocks say. Otherwise the lowest.
    pub ballot: i64,
    /// The row's live values by column and path, if a change depends on them. Each change sees those before it.
    pub present: Option<Present>,
    pub path: &'a mut Vec<u8>,
}

pub(super) type Present = BTreeMap<ColumnId, BTreeMap<Vec<u8>, Vec<u8>>>;

pub(super) fn present(row: Option<LiveRow>) -> Present {
    let mut present = Present::new();
    for cell in row.iter().flat_map(LiveRow::cells) {
        present.entry(cell.column).or_default().insert(cell.path.to_vec(), cell.value.to_vec());
    }
    present
}

impl Cells<'_> {
    /// `changes` are in order of column id.
    #[inline]
    pub(super) fn write(&mut self, table: &Table, changes: &[Change]) -> CqlResult<()> {
        if table.counter {
            let mut by_column = changes.chunk_by(|a, b| a.column == b.column);
            return by_column.try_for_each(|changes| self.count(&table.columns[changes[0].column], changes));
        }
        for change in changes {
            let column = &table.columns[change.column];
            match &change.action {
                Action::Set(value) => self.assign(column.id, &[], Some(value))?,
                action => self.change(column, action)?,
            }
        }
        Ok(())
    }

    /// Writes the sum of the steps of one counter as its cell, which the coordinator adds to this node's shard.
    fn count(&mut self, column: &Column, changes: &[Change]) -> CqlResult<()> {
        let mut sum = None;
        for change in changes {
            let Action::Count { amount, negate } = &change.action else {
                self.put(column.id, &[], &[], None);
                return Ok(());
            };
            let step = match Integer::bind(Some(amount), self.bindings)? {
                Integer::Unset => continue,
                Integer::Null => return Err(invalid!("Invalid null value for counter increment/decrement")),
                Integer::Is(step) if *negate => step.checked_neg().ok_or_else(|| {
                    invalid!("The negation of {step} overflows supported counter precision (signed 8 bytes integer)")
                })?,
                Integer::Is(step) => step,
            };
            sum = Some(step.wrapping_add(sum.unwrap_or(0)));
        }
        if let Some(sum) = sum {
            self.put(column.id, &[], &[], Some(&sum.to_be_bytes()));
        }
        Ok(())
    }

    fn change(&mut self, column: &Column, action: &Action) -> CqlResult<()> {
        let (id, bindings) = (column.id, self.bindings);
        match action {
            Action::Set(_) | Action::Count { .. } => unreachable!("written by the caller"),
            Action::Delete => self.put(id, &[], &[], None),
            Action::Replace(value) => {
                let value = value.bind(bindings)?;
                if !matches!(value, Value::Unset) {
                    // One tick earlier, so that it spares the new elements.
                    let earlier = Stamp::tombstone((self.stamp.timestamp - 1).max(i64::MIN + 1), self.now);
                    if earlier.timestamp < self.stamp.timestamp {
                        self.row.cell(Cell::whole(id, earlier, &[]));
                    }
                    self.extend(column, value.bytes().unwrap_or_default(), false);
                }
            }
            Action::Extend(value) => self.extend(column, value.bind(bindings)?.bytes().unwrap_or_default(), false),
            Action::Prepend(value) => self.extend(column, value.bind(bindings)?.bytes().unwrap_or_default(), true),
            Action::RemoveKeys(keys) => {
                let keys = keys.bind(bindings)?;
                composite::elements(keys.bytes().unwrap_or_default())
                    .for_each(|key| self.put_at_key(column, key, None));
            }
            Action::RemoveValues(values) => {
                let values = values.bind(bindings)?;
                let mut unwanted: Vec<_> = composite::elements(values.bytes().unwrap_or_default()).collect();
                unwanted.sort_unstable();
                let found = self.cells_of(id).filter(|(_, value)| unwanted.binary_search(&value.as_slice()).is_ok());
                for path in found.map(|(path, _)| path.clone()).collect::<Vec<_>>() {
                    self.put(id, &path, &[], None);
                }
            }
            Action::AtKey { key, value } => {
                let is_set = matches!(column.ty, CqlType::Set { .. });
                let noun = if is_set { "set element" } else { "map key" };
                match (key.bind(bindings)?, value.as_ref().map_or(Ok(Value::Null), |value| value.bind(bindings))?) {
                    (Value::Null, _) => return Err(invalid!("Invalid null {noun}")),
                    (Value::Unset, _) if !is_set => return Err(invalid!("Invalid unset {noun}")),
                    (Value::Unset, _) | (_, Value::Unset) => {}
                    (Value::Bytes(key), value) => self.put_at_key(column, &key, value.bytes()),
                }
            }
            Action::AtIndex { index, value } => self.at_index(id, index, value.as_ref())?,
            Action::AtField { field, value } => self.assign(id, &field_path(*field), value.as_ref())?,
            Action::Add { operand, sum } => {
                let (operand, present) = (operand.bind(bindings)?, self.cells_of(id).next());
                if let (Some(operand), Some((_, present))) = (operand.bytes(), present) {
                    let values = &[Bound::Bytes(present), Bound::Bytes(operand)];
                    let sum = sum.bind(&Bindings { values, ..*bindings })?.bytes().map(<[u8]>::to_vec);
                    self.put(id, &[], &[], sum.as_deref());
                }
            }
        }
        Ok(())
    }

    /// Adds every element or field of `value`, which is empty for none.
    fn extend(&mut self, column: &Column, value: &[u8], at_front: bool) {
        match &column.ty {
            CqlType::List { .. } => {
                let mut path = self.database.list_path(at_front, self.ballot);
                for (index, element) in (0_u32..).zip(composite::elements(value)) {
                    let counter = path.len() - size_of::<u32>();
                    path[counter..].copy_from_slice(&index.to_be_bytes());
                    self.put(column.id, &path, &[], Some(element));
                }
            }
            CqlType::Set { .. } => composite::elements(value).for_each(|key| self.put_at_key(column, key, Some(&[]))),
            CqlType::Map { .. } => {
                composite::entries(value).for_each(|(key, it)| self.put_at_key(column, key, Some(it)))
            }
            _ => {
                for (field, value) in composite::fields(value).enumerate().filter(|(_, value)| value.is_some()) {
                    self.put(column.id, &field_path(field), &[], value);
                }
            }
        }
    }

    fn at_index(&mut self, column: ColumnId, index: &Term, value: Option<&Term>) -> CqlResult<()> {
        let index = Integer::bind(Some(index), self.bindings)?;
        // A malformed value is refused before the list is looked at.
        value.map(|value| value.bind(self.bindings)).transpose()?;
        let index = match index {
            // A rehearsal has read no list, which may be of any length.
            Integer::Is(0..) if self.present.is_none() => return Ok(()),
            Integer::Is(index) => index,
            Integer::Null => return Err(invalid!("Invalid null value for list index")),
            Integer::Unset if value.is_none() => return Ok(()),
            Integer::Unset => return Err(invalid!("Invalid unset value for list index")),
        };
        let found = usize::try_from(index).ok().and_then(|index| self.cells_of(column).nth(index));
        let Some(path) = found.map(|(path, _)| path.clone()) else {
            return Err(match (self.cells_of(column).count(), value) {
                (0, Some(_)) => invalid!("Attempted to set an element on a list which is null"),
                (0, None) => invalid!("Attempted to delete an element from a list which is null"),
                (size, _) => invalid!("List index {index} out of bound, list has size {size}"),
            });
        };
        self.assign(column, &path, value)
    }

    fn cells_of(&self, column: ColumnId) -> impl Iterator<Item = (&Vec<u8>, &Vec<u8>)> {
        self.present.iter().filter_map(move |present| present.get(&column)).flatten()
    }

    fn put_at_key(&mut self, column: &Column, key: &[u8], value: Option<&[u8]>) {
        let ty = column.ty.child(0).unwrap_or(&column.ty);
        let mut path = std::mem::take(self.path);
        path.clear();
        sortable::encode(ty, Order::Ascending, key, &mut path);
        self.put(column.id, &path, if value.is_some() { sortable::spelling(ty, key) } else { &[] }, value);
        *self.path = path;
    }

    /// Sets a cell to a term's value. No term deletes it, as null does.
    #[inline]
    fn assign(&mut self, column: ColumnId, path: &[u8], value: Option<&Term>) -> CqlResult<()> {
        match value.map_or(Ok(Value::Null), |value| value.bind(self.bindings))? {
            Value::Unset => {}
            value => self.put(column, path, &[], value.bytes()),
        }
        Ok(())
    }

    /// Writes a cell, or with no value its tombstone.
    #[inline(always)]
    fn put(&mut self, column: ColumnId, path: &[u8], spelling: &[u8], value: Option<&[u8]>) {
        let stamp = if value.is_some() { self.stamp } else { Stamp::tombstone(self.stamp.timestamp, self.now) };
        self.row.cell(Cell { column, path, spelling, stamp, value: value.unwrap_or_default() });
        if let Some(present) = &mut self.present {
            note(present.entry(column).or_default(), path, value);
        }
    }
}

fn note(cells: &mut BTreeMap<Vec<u8>, Vec<u8>>, path: &[u8], value: Option<&[u8]>) {
    match value {
        Some(value) => drop(cells.insert(path.to_vec(), value.to_vec())),
        None if path.is_empty() => cells.clear(),
        None => drop(cells.remove(path)),
    }
}
