//! Gathers the relations of a WHERE clause, and refuses those that clash.

use std::fmt::Display;

use model::schema::Table;
use model::{CqlError, CqlResult, invalid};

use super::relation::{self, Checked};
use super::{Interval, Operand, Refusal, Restriction, Test, Tokens};
use crate::plan::{PlanResult, Planner, Verb};
use crate::syntax::ast::{self, Joined, Operator, Relation};
use crate::term::Term;

/// The statement that a clause belongs to, as far as the key rules care.
#[derive(Clone, Copy)]
pub(crate) struct Purpose {
    pub verb: Verb,
    pub allow_filtering: bool,
    /// Whether the statement reads or writes static columns and no others outside the partition key.
    pub only_statics: bool,
}

pub(crate) struct Clause<'a> {
    pub(super) table: &'a Table,
    pub(super) purpose: Purpose,
    /// Disjoint, and in the order of the table's columns.
    pub(super) restrictions: Vec<Restriction>,
    pub(super) tokens: Option<Tokens>,
    /// The place of the column of an `ANN OF`, which the rules count among the restricted ones.
    pub(super) ranked_by: Option<usize>,
}

impl<'a> Clause<'a> {
    pub(crate) fn new(planner: &mut Planner<'a>, relations: &[Relation], purpose: Purpose) -> PlanResult<Self> {
        if purpose.verb != Verb::Select && relations.iter().any(Relation::is_expression) {
            let refusal = "Custom index expressions cannot be used in WHERE clauses for UPDATE or DELETE statements";
            return Err(CqlError::invalid(refusal).into());
        }
        let restrictions = Vec::with_capacity(relations.len());
        let mut clause = Self { table: planner.table, purpose, restrictions, tokens: None, ranked_by: None };
        for relation in relations {
            if let Relation::Column { column, test: ast::Test::Compare(operator, _) } = relation
                && matches!(operator, Operator::Contains | Operator::ContainsKey)
                && purpose.verb != Verb::Select
            {
                let (verb, operator, column) = (purpose.verb, *operator, column.to_string());
                return Err(Refusal::WriteByContains { verb, operator, column }.into());
            }
            match relation::check(planner, relation)? {
                Checked::Columns(like @ Restriction { test: Test::Like(_), .. }) if !clause.is_indexed(&like) => {
                    return Err(Refusal::LikeWithoutIndex {
                        relation: relation.to_string(),
                        column: clause.name(&like),
                    }
                    .into());
                }
                Checked::Columns(restriction) => clause.add(restriction)?,
                Checked::Expression => {}
                Checked::Token(tokens) => clause.add_tokens(tokens)?,
            }
        }
        Ok(clause)
    }

    /// The places of the columns that it asks anything of.
    pub(crate) fn tested(&self) -> impl Iterator<Item = usize> {
        let by_token = self.tokens.iter().flat_map(|_| 0..self.table.partition_key_len);
        let by_value = self.restrictions.iter().flat_map(|it| it.columns.clone()).chain(self.ranked_by);
        by_token.chain(by_value.filter(|&it| self.tokens.is_none() || it >= self.table.partition_key_len))
    }

    /// Notes that rows are to be ordered by their likeness in `column` to `vector`.
    pub(crate) fn rank_by(&mut self, column: usize, vector: &Term) -> PlanResult<()> {
        self.ranked_by = Some(column);
        // It clashes with a restriction as an equality would.
        if self.on_values().iter().any(|restriction| restriction.columns.start == column) {
            let test = Test::Equal(Operand::Single(vector.clone()));
            self.add(Restriction { columns: column..column + 1, tuple: false, test })?;
        }
        Ok(())
    }

    pub(crate) fn add(&mut self, new: Restriction) -> PlanResult<()> {
        let place = self.restrictions.partition_point(|old| old.columns.end <= new.columns.start);
        match self.restrictions.get_mut(place).filter(|old| old.columns.start < new.columns.end) {
            Some(old) => {
                join(self.table, old, new)?;
                // A range that has grown into a tuple may now cover the columns of the next restriction.
                let end = old.columns.end;
                if self.restrictions.get(place + 1).is_some_and(|next| next.columns.start < end) {
                    let grown = self.restrictions.remove(place);
                    join(self.table, &mut self.restrictions[place], grown)?;
                }
                self.check_range_is_last(&self.restrictions[place], None, self.restrictions.get(place + 1))?;
            }
            None => {
                self.check_range_is_last(&new, self.restrictions[..place].last(), self.restrictions.get(place))?;
                self.restrictions.insert(place, new);
            }
        }
        Ok(())
    }

    /// Rows that match a range on one clustering column and a test on a later one do not lie together.
    fn check_range_is_last(
        &self,
        new: &Restriction,
        previous: Option<&Restriction>,
        next: Option<&Restriction>,
    ) -> Result<(), Refusal> {
        let clustering = self.table.partition_key_len..self.table.primary_key().len();
        let on_clustering = |restriction: &&Restriction| clustering.contains(&restriction.columns.start);
        if self.purpose.allow_filtering || !on_clustering(&new) || self.is_indexed(new) {
            return Ok(());
        }
        let (range, later, range_came_first) = match (previous.filter(on_clustering), next) {
            (_, Some(next)) if on_clustering(&next) => (new, next, false),
            (Some(previous), _) => (previous, new, true),
            _ => return Ok(()),
        };
        if range.is_range() {
            return Err(Refusal::PastRange { column: self.name(later), range: self.name(range), range_came_first });
        }
        Ok(())
    }

    fn add_tokens(&mut self, new: Tokens) -> CqlResult<()> {
        let names = Joined(self.table.partition_key().iter().map(|column| &column.name));
        match (&mut self.tokens, new) {
            (None, new) => self.tokens = Some(new),
            (Some(Tokens::Equal(_)), _) => return Err(restricted_twice(names, "an Equal")),
            (Some(Tokens::Between(old)), Tokens::Between(new)) => old.join(new, names)?,
            (Some(Tokens::Between(_)), Tokens::Equal(_)) => return Err(equality_and_range("Columns", names)),
        }
        Ok(())
    }

    /// The name of the first column of `restriction`.
    pub(super) fn name(&self, restriction: &Restriction) -> String {
        self.table.columns[restriction.columns.start].name.clone()
    }
}

/// Adds `new` to `old`, with which it shares a column. Only the two ends of a range, or containments, go together.
fn join(table: &Table, old: &mut Restriction, new: Restriction) -> CqlResult<()> {
    let shared = &table.columns[old.columns.start.max(new.columns.start)..old.columns.end.min(new.columns.end)];
    let names = shared.iter().map(|column| column.name.as_str()).collect::<Vec<_>>().join(" ,");
    match (&mut old.test, new.test) {
        (Test::Equal(_), _) => return Err(restricted_twice(names, "an Equal")),
        (Test::In(_) | Test::InMarker(_), _) => return Err(restricted_twice(names, "a IN")),
        (Test::Like(_), _) => return Err(restricted_twice(names, "a LIKE")),
        (Test::Contains(predicates), Test::Contains(more)) => predicates.extend(more),
        (Test::Contains(_), _) => {
            return Err(invalid!(
                "Collection column {names} can only be restricted by CONTAINS, CONTAINS KEY, or map-entry equality"
            ));
        }
        (Test::Between(_), Test::Between(_)) if old.columns.start != new.columns.start => {
            let column = &shared[0].name;
            return Err(invalid!(
                "Column \"{column}\" cannot be restricted by two inequalities not starting with the same column"
            ));
        }
        (Test::Between(interval), Test::Between(other)) => interval.join(other, names)?,
        (Test::Between(_), _) => return Err(equality_and_range("Column", names)),
    }
    old.columns.end = old.columns.end.max(new.columns.end);
    old.tuple |= new.tuple;
    Ok(())
}

impl<T> Interval<T> {
    fn join(&mut self, other: Self, names: impl Display) -> CqlResult<()> {
        for (side, ours, theirs) in [("start", &mut self.lower, other.lower), ("end", &mut self.upper, other.upper)] {
            if theirs.is_some() && std::mem::replace(ours, theirs).is_some() {
                return Err(invalid!("More than one restriction was found for the {side} bound on {names}"));
            }
        }
        Ok(())
    }
}

fn restricted_twice(names: impl Display, first: &str) -> CqlError {
    invalid!("{names} cannot be restricted by more than one relation if it includes {first}")
}

fn equality_and_range(noun: &str, names: impl Display) -> CqlError {
    invalid!("{noun} \"{names}\" cannot be restricted by both an equality and an inequality relation")
}
