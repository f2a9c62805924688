//! The keys that a run of `=` and `IN` restrictions names.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::ops::Range;

use cql::restriction::{Restriction, Test};
use cql::term::Bindings;
use model::CqlResult;
use model::schema::{Column, Table};

use super::Role;
use super::listed::{self, Tuple};

/// Walks every combination of the listed values in their order, like an odometer. Nine lists of ten values take the
/// room of ninety values, and equalities alone take no allocation.
#[derive(Default)]
pub(crate) struct Product<'a> {
    current: Tuple<'a>,
    wheels: Vec<Wheel<'a>>,
}

/// One `IN`.
struct Wheel<'a> {
    /// Its values' places in the key.
    places: Range<usize>,
    /// Its choices, laid end to end.
    values: Vec<Cow<'a, [u8]>>,
    choice: usize,
    is_descending: bool,
}

impl<'a> Wheel<'a> {
    fn len(&self) -> usize {
        self.values.len() / self.places.len()
    }

    fn turn_to(&mut self, choice: usize, key: &mut [Cow<'a, [u8]>]) {
        self.choice = choice;
        let width = self.places.len();
        key[self.places.clone()].clone_from_slice(&self.values[choice * width..][..width]);
    }
}

impl<'a> Product<'a> {
    /// Binds a new product and stands on its first key. Returns whether there is one: an empty `IN` leaves none.
    #[inline]
    pub(crate) fn bind(
        &mut self,
        restrictions: &'a [Restriction],
        table: &Table,
        bindings: &Bindings<'a>,
    ) -> CqlResult<bool> {
        for restriction in restrictions {
            if let Test::Equal(operand) = &restriction.test {
                listed::equal(restriction, operand, table, bindings, Role::Key, &mut self.current)?;
                continue;
            }
            let mut values = listed::choices(restriction, table, bindings, Role::Key)?;
            let is_descending =
                table.view.iter().any(|view| view.descending.contains(&table.columns[restriction.columns.start].id));
            if is_descending {
                values.reverse();
            }
            let Some(first) = values.get(..restriction.columns.len()) else { return Ok(false) };
            let places = self.current.len()..self.current.len() + first.len();
            self.current.extend(first.iter().cloned());
            self.wheels.push(Wheel { places, values, choice: 0, is_descending });
        }
        Ok(true)
    }

    #[inline]
    pub(crate) fn current(&self) -> &[Cow<'a, [u8]>] {
        &self.current
    }

    pub(crate) fn count(&self) -> usize {
        self.wheels.iter().map(Wheel::len).fold(1, usize::saturating_mul)
    }

    /// Steps to the next key. After the last it returns false, and stands on the first again.
    #[inline]
    pub(crate) fn advance(&mut self) -> bool {
        self.advance_within(self.wheels.len())
    }

    /// Steps the first `wheels` on by one.
    #[inline]
    fn advance_within(&mut self, wheels: usize) -> bool {
        self.wheels[..wheels].iter_mut().rev().any(|wheel| {
            wheel.turn_to((wheel.choice + 1) % wheel.len(), &mut self.current);
            wheel.choice != 0
        })
    }

    /// From the first key, steps to the first that is not before `key`, and returns whether there is one. `key` is
    /// valid for `columns`. Only the columns that have an `IN` are compared.
    pub(crate) fn seek(&mut self, columns: &[Column], key: &[&[u8]]) -> bool {
        for index in 0..self.wheels.len() {
            let wheel = &mut self.wheels[index];
            let (columns, wanted) = (&columns[wheel.places.clone()], &key[wheel.places.clone()]);
            let choices: Vec<_> = wheel.values.chunks(columns.len()).collect();
            let along = |order: Ordering| if wheel.is_descending { order.reverse() } else { order };
            match choices.binary_search_by(|choice| along(listed::compare(columns, choice, wanted))) {
                Ok(choice) => wheel.turn_to(choice, &mut self.current),
                Err(later) if later < wheel.len() => {
                    wheel.turn_to(later, &mut self.current);
                    break;
                }
                Err(_) => return self.advance_within(index),
            }
        }
        true
    }
}
