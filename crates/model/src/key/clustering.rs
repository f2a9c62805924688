//! Clustering values into a row's [position](super::position) and spelling, and back.
//!
//! The spelling is empty unless a value [needs one](sortable::spelling). It is then laid out as a tuple of the
//! clustering values, with null for those that the position gives back.

use super::sortable;
use crate::schema::{Column, ColumnKind, Order};
use crate::types::composite;

/// Appends the next value of a bound or row to `position`. The caller adds the closing byte.
#[inline]
pub fn push(column: &Column, value: &[u8], position: &mut Vec<u8>) {
    let order = match column.kind {
        ColumnKind::Clustering { order, .. } => order,
        _ => Order::Ascending,
    };
    sortable::encode(&column.ty, order, value, position);
}

/// Appends a value that is left out, as the last ones of a compact table's row may be.
#[inline]
pub fn push_null(position: &mut Vec<u8>) {
    position.push(sortable::NULL);
}

/// Adds the next value of a row to `spelling`, which starts out empty and holds nothing else.
#[inline]
pub fn spell(column: &Column, value: &[u8], spelling: &mut Vec<u8>) {
    if let ColumnKind::Clustering { position, .. } = column.kind
        && !sortable::spelling(&column.ty, value).is_empty()
    {
        for _ in composite::fields(spelling).count()..position {
            composite::push_item(None, spelling);
        }
        composite::push_item(Some(value), spelling);
    }
}

/// The start of `position` that encodes its first `count` values, or as many as it has.
#[inline]
pub fn prefix(position: &[u8], count: usize) -> &[u8] {
    let mut end = 0;
    for _ in 0..count {
        let Some(length) = sortable::skip(&position[end..]) else { break };
        end += length;
    }
    &position[..end]
}

/// The clustering values of one row after another, in buffers that are reused.
#[derive(Clone, Debug, Default)]
pub struct Values {
    bytes: Vec<u8>,
    /// Where each value lies in `bytes`, or `None` for null.
    spans: Vec<Option<(usize, usize)>>,
}

impl Values {
    /// Reads the values of `columns`, which are the table's clustering columns or the first few of them.
    #[inline(always)]
    pub fn decode(&mut self, columns: &[Column], mut position: &[u8], mut spelling: &[u8]) {
        self.bytes.clear();
        self.spans.clear();
        for column in columns {
            let start = self.bytes.len();
            let length = match composite::take_item(&mut spelling).flatten() {
                Some(spelled) => {
                    self.bytes.extend_from_slice(spelled);
                    sortable::skip(position)
                }
                None => sortable::decode(&column.ty, position, &mut self.bytes),
            };
            let Some(length) = length else { break };
            self.spans.push((position[0] != sortable::NULL).then_some((start, self.bytes.len())));
            position = &position[length..];
        }
    }

    /// The value of the clustering column at `index`. `None` if it is null, as all are for a partition's head.
    #[inline]
    pub fn get(&self, index: usize) -> Option<&[u8]> {
        let (start, end) = (*self.spans.get(index)?)?;
        Some(&self.bytes[start..end])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::key::position;
    use crate::schema::ColumnId;
    use crate::types::arbitrary;

    #[test]
    fn rows_give_back_the_clients_bytes() {
        let mut rng = fastrand::Rng::with_seed(4);
        let mut decoded = Values::default();
        for _ in 0..2_000 {
            let columns = [0, 1, 2, 3].map(|position| Column {
                id: ColumnId(0),
                name: String::new(),
                ty: arbitrary::ty(&mut rng, 1),
                kind: ColumnKind::Clustering { position, order: [Order::Ascending, Order::Descending][rng.usize(..2)] },
            });
            let values: Vec<_> = columns[..3].iter().map(|column| arbitrary::value(&mut rng, &column.ty)).collect();
            let (mut row, mut spelling) = (Vec::new(), Vec::new());
            for (index, (column, value)) in columns.iter().zip(&values).enumerate() {
                push(column, value, &mut row);
                spell(column, value, &mut spelling);
                assert_eq!(prefix(&[&row[..], &[position::AFTER]].concat(), index + 2), row);
            }
            push_null(&mut row);
            row.push(position::ROW);

            decoded.decode(&columns, &row, &spelling);
            assert!(values.iter().enumerate().all(|(index, value)| decoded.get(index) == Some(value)));
            assert_eq!(decoded.get(3), None);
        }
    }
}
