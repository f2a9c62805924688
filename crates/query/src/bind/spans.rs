//! The stretches of a partition that one clustering restriction admits.

use std::borrow::Cow;

use cql::restriction::{End, Interval, Operand, Restriction, Test};
use cql::term::{Bindings, Value};
use model::CqlResult;
use model::key::clustering;
use model::key::position::{AFTER, BEFORE};
use model::schema::{Column, Order, Table};
use smallvec::SmallVec;

use super::Role;
use super::listed::{self, Tuple};

/// Pairs of bounds, ascending and disjoint. A reusable buffer.
#[derive(Default)]
pub(crate) struct Spans {
    /// The encoding of the values of earlier columns, with which every bound starts.
    prefix: Vec<u8>,
    bytes: Vec<u8>,
    spans: Vec<Span>,
}

/// Where a bound lies in `bytes`.
type Place = (usize, usize);
type Span = (Place, Place);

impl Spans {
    /// Forgets everything, and returns the prefix to be filled.
    #[inline]
    pub(crate) fn restart(&mut self) -> &mut Vec<u8> {
        self.bytes.clear();
        self.spans.clear();
        self.prefix.clear();
        &mut self.prefix
    }

    #[inline]
    pub(crate) fn prefix_len(&self) -> usize {
        self.prefix.len()
    }

    /// The bytes of all bounds.
    #[inline]
    pub(crate) fn size(&self) -> usize {
        self.bytes.len()
    }

    #[inline]
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        self.spans.iter().map(|&span| self.get(span))
    }

    /// The span that holds `position`, or else the nearest in the direction of reading.
    #[inline]
    pub(crate) fn nearest(&self, position: &[u8], reversed: bool) -> Option<(&[u8], &[u8])> {
        let index = if reversed {
            self.spans.partition_point(|&(start, _)| self.bound(start) < position).checked_sub(1)?
        } else {
            self.spans.partition_point(|&(_, end)| self.bound(end) < position)
        };
        self.spans.get(index).map(|&span| self.get(span))
    }

    /// Adds the values of the equalities at the start of `restrictions` to the prefix, and returns the others.
    #[inline]
    pub(crate) fn fix<'r>(
        &mut self,
        restrictions: &'r [Restriction],
        table: &Table,
        bindings: &Bindings,
    ) -> CqlResult<&'r [Restriction]> {
        let mut rest = restrictions;
        while let [restriction @ Restriction { test: Test::Equal(operand), .. }, others @ ..] = rest {
            let mut values = Tuple::new();
            listed::equal(restriction, operand, table, bindings, Role::Key, &mut values)?;
            let columns = &table.columns[restriction.columns.clone()];
            columns.iter().zip(&values).for_each(|(column, value)| clustering::push(column, value, &mut self.prefix));
            rest = others;
        }
        Ok(rest)
    }

    /// Admits the rows that start with the prefix and pass `restriction`, if any, on the next columns.
    #[inline]
    pub(crate) fn admit(
        &mut self,
        restriction: Option<&Restriction>,
        table: &Table,
        bindings: &Bindings,
        role: Role,
    ) -> CqlResult<()> {
        let Some(restriction) = restriction else {
            let all = self.around(&[], &[]);
            self.spans.push(all);
            return Ok(());
        };
        let columns = &table.columns[restriction.columns.clone()];
        let mut values = Tuple::new();
        match &restriction.test {
            Test::Between(interval) => self.admit_range(restriction, columns, interval, bindings, role)?,
            Test::Equal(operand) => listed::equal(restriction, operand, table, bindings, role, &mut values)?,
            _ => values = listed::choices(restriction, table, bindings, role)?.into(),
        }
        for choice in values.chunks(columns.len()) {
            let span = self.around(columns, choice);
            self.spans.push(span);
        }
        let bytes = &self.bytes;
        self.spans.sort_unstable_by_key(|&((from, to), _)| &bytes[from..to]);
        Ok(())
    }

    fn admit_range(
        &mut self,
        restriction: &Restriction,
        columns: &[Column],
        interval: &Interval<Operand>,
        bindings: &Bindings,
        role: Role,
    ) -> CqlResult<()> {
        let mut sides = [SmallVec::<Span, 2>::new(), SmallVec::new()];
        for ((end, greater), spans) in [(&interval.lower, true), (&interval.upper, false)].into_iter().zip(&mut sides) {
            let Some(End { value, inclusive }) = end else {
                spans.push(self.around(&[], &[]));
                continue;
            };
            let mut values = Tuple::new();
            for (value, column) in listed::fields(value, columns, bindings)?.into_iter().zip(columns) {
                match value {
                    Value::Bytes(bytes) => values.push(bytes),
                    Value::Null if role == Role::Key && !restriction.tuple => {}
                    missing => return Err(listed::no_value(&missing, column, role)),
                }
            }
            if values.is_empty() {
                // Cassandra takes null as a bound that lies before every row, in either clustering order.
                if greater == (columns[0].order() == Order::Ascending) {
                    spans.push(self.around(&[], &[]));
                }
            } else {
                self.beyond(&columns[..values.len()], &values, greater, *inclusive, spans);
            }
        }
        for &(lower_start, lower_end) in &sides[0] {
            for &(upper_start, upper_end) in &sides[1] {
                let start = std::cmp::max_by_key(lower_start, upper_start, |&place| self.bound(place));
                let end = std::cmp::min_by_key(lower_end, upper_end, |&place| self.bound(place));
                if self.bound(start) < self.bound(end) {
                    self.spans.push((start, end));
                }
            }
        }
        Ok(())
    }

    /// The rows whose `columns` are greater, or else less, than `values`. Those that first differ from `values` in
    /// one run of columns of the same clustering order lie together, so there is a span for each run.
    fn beyond(
        &mut self,
        columns: &[Column],
        values: &Tuple,
        greater: bool,
        inclusive: bool,
        out: &mut SmallVec<Span, 2>,
    ) {
        let mut start = 0;
        for run in columns.chunk_by(|a, b| a.order() == b.order()) {
            let end = start + run.len();
            let takes_equal = inclusive && end == columns.len();
            let mut bound = |count: usize, side| self.push_bound(columns, &values[..count], side);
            out.push(if greater == (run[0].order() == Order::Ascending) {
                (bound(end, if takes_equal { BEFORE } else { AFTER }), bound(start, AFTER))
            } else {
                (bound(start, BEFORE), bound(end, if takes_equal { AFTER } else { BEFORE }))
            });
            start = end;
        }
    }

    #[inline]
    fn around(&mut self, columns: &[Column], values: &[Cow<[u8]>]) -> Span {
        (self.push_bound(columns, values, BEFORE), self.push_bound(columns, values, AFTER))
    }

    #[inline]
    fn push_bound(&mut self, columns: &[Column], values: &[Cow<[u8]>], side: u8) -> Place {
        let start = self.bytes.len();
        self.bytes.extend_from_slice(&self.prefix);
        columns.iter().zip(values).for_each(|(column, value)| clustering::push(column, value, &mut self.bytes));
        self.bytes.push(side);
        (start, self.bytes.len())
    }

    #[inline]
    fn bound(&self, (from, to): Place) -> &[u8] {
        &self.bytes[from..to]
    }

    #[inline]
    fn get(&self, (start, end): Span) -> (&[u8], &[u8]) {
        (self.bound(start), self.bound(end))
    }
}
