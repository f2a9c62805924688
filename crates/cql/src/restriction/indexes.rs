//! What may be asked of each kind of index, and of several at once.
//!
//! One engine could answer any of these questions. The limits are Cassandra's, and decide what needs ALLOW FILTERING.

use model::index::{Analyzer, Indexer, Split};
use model::key::Partitioner;
use model::schema::{Column, Index, IndexKind, IndexTarget, Order, SasiMode, Table};
use model::{CqlResult, CqlType, invalid};

use super::{Clause, Comparison, Operands, Part, Predicate, Refusal, Restriction, Test};
use crate::plan::Verb;
use crate::syntax::ast::Relation;

/// An index, as a predicate's plan keeps it.
#[derive(Debug)]
pub struct IndexUse {
    pub kind: IndexKind,
    /// The predicate compares the tokens that this makes, and not the texts.
    pub analyzer: Analyzer,
    pub indexer: Indexer,
}

/// Where the `%` stands in the operand of a LIKE.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    Exact,
    Prefix,
    Suffix,
    Contains,
}

impl IndexUse {
    /// Whether it answers a LIKE of this form.
    pub fn finds(&self, pattern: Pattern) -> bool {
        let has_suffixes = self.kind == IndexKind::Sasi(SasiMode::Contains);
        match pattern {
            Pattern::Exact => true,
            Pattern::Prefix => !has_suffixes || self.analyzer.split == Split::Never,
            Pattern::Suffix | Pattern::Contains => has_suffixes,
        }
    }
}

/// One test of one column.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Question {
    Equal,
    Range,
    Like,
    Element,
    Key,
    Entry,
}

impl Question {
    fn of(predicate: &Predicate) -> Self {
        match (predicate.comparison, &predicate.part) {
            (_, Part::Element(_)) => Self::Entry,
            (Comparison::Contains, _) => Self::Element,
            (Comparison::ContainsKey, _) => Self::Key,
            (Comparison::Like, _) => Self::Like,
            (Comparison::Less { .. } | Comparison::Greater { .. }, _) => Self::Range,
            (Comparison::Equal | Comparison::NotEqual, _) => Self::Equal,
        }
    }

    fn is_for(self, index: &Index, column: &Column) -> bool {
        let is_text = matches!(column.ty, CqlType::Text | CqlType::Ascii);
        index.column == column.id
            && match (self, index.target, index.kind) {
                (_, _, IndexKind::Vector(_)) => false,
                (Self::Element, IndexTarget::Values, _) | (Self::Key, IndexTarget::Keys, _) => true,
                (Self::Entry, IndexTarget::Entries, _) => true,
                (Self::Equal, IndexTarget::Whole, _) => index.analyzer.split == Split::Never,
                (Self::Like, _, IndexKind::Sasi(_)) => is_text,
                (Self::Range, _, IndexKind::Sasi(mode)) => !is_text && mode != SasiMode::Contains,
                (Self::Range, _, IndexKind::Sai) => match column.ty {
                    CqlType::Uuid => column.order() == Order::Descending,
                    _ => column.ty.is_native() && !is_text && column.ty != CqlType::Boolean,
                },
                _ => false,
            }
    }
}

/// Whether `index` answers some of what `test` asks of `column`. None answers an `IN`.
fn answers(index: &Index, column: &Column, test: &Test) -> bool {
    match test {
        Test::Equal(_) => Question::Equal.is_for(index, column),
        Test::Between(_) => Question::Range.is_for(index, column),
        Test::Like(_) => Question::Like.is_for(index, column),
        Test::Contains(predicates) => predicates.iter().any(|it| Question::of(it).is_for(index, column)),
        Test::In(_) | Test::InMarker(_) => false,
    }
}

fn is_sai(index: &Index) -> bool {
    matches!(index.kind, IndexKind::Sai | IndexKind::Vector(_))
}

/// The index by which rows can be ranked in `column`.
pub(crate) fn vector_index(table: &Table, column: usize) -> Option<&Index> {
    let id = table.columns[column].id;
    table.indexes.iter().find(|index| index.column == id && matches!(index.kind, IndexKind::Vector(_)))
}

impl Clause<'_> {
    fn indexes(&self) -> &[Index] {
        if self.purpose.verb == Verb::Select { &self.table.indexes } else { &[] }
    }

    fn indexes_of(&self, restriction: &Restriction) -> impl Iterator<Item = &Index> {
        let columns = &self.table.columns[restriction.columns.clone()];
        self.indexes().iter().filter(|index| columns.iter().any(|column| answers(index, column, &restriction.test)))
    }

    pub(super) fn is_indexed(&self, restriction: &Restriction) -> bool {
        self.indexes_of(restriction).next().is_some()
    }

    pub(super) fn is_analyzed(&self, restriction: &Restriction) -> bool {
        self.indexes_of(restriction).any(|index| !index.analyzer.is_plain())
    }

    /// Whether an index answers any of the clause.
    pub(super) fn has_index(&self) -> bool {
        self.ranked_by.is_some_and(|column| vector_index(self.table, column).is_some())
            || self.restrictions.iter().any(|restriction| self.is_indexed(restriction))
    }

    /// The storage-attached indexes of a table work together, and any other works alone. Unless one such team answers all
    /// of `filters`, this gives the column of one that is left over.
    pub(super) fn first_beside_index<'r>(
        &self,
        filters: impl Iterator<Item = &'r Restriction> + Clone,
    ) -> Option<usize> {
        let first_left = |is_member: &dyn Fn(&Index) -> bool| {
            filters.clone().find_map(|Restriction { columns, test, .. }| {
                let is_several = matches!(test, Test::Contains(predicates) if predicates.len() > 1);
                let team = || self.indexes().iter().filter(|index| is_member(index) && (is_sai(index) || !is_several));
                columns.clone().find(|&column| !team().any(|index| answers(index, &self.table.columns[column], test)))
            })
        };
        let loners = self.indexes().iter().filter(|index| !is_sai(index) && self.ranked_by.is_none());
        let mut left_by_loners = loners.map(|loner| first_left(&|index| index.name == loner.name));
        left_by_loners.try_fold(first_left(&is_sai)?, |furthest, left| Some(furthest.max(left?)))
    }

    /// Of two indexes on a column, the analyzer of the one that Cassandra would choose decides what matches.
    pub(super) fn indexes_for(&self, predicate: &Predicate, partitioner: Partitioner) -> Vec<IndexUse> {
        let (column, question) = (&self.table.columns[predicate.column], Question::of(predicate));
        // Cassandra only filters by a list of values, and so compares them as they are.
        let is_list = !matches!(predicate.operands, Operands::One(_));
        let fits = |index: &&Index| question.is_for(index, column) && (!is_list || index.analyzer.is_plain());
        let mut indexes = Vec::from_iter(self.indexes().iter().filter(fits));
        indexes.sort_by_key(|index| (!matches!(index.kind, IndexKind::Sasi(_)), is_sai(index)));
        let uses = indexes.into_iter().map(|index| IndexUse {
            kind: index.kind,
            analyzer: index.analyzer.clone(),
            indexer: Indexer::new(self.table, index, partitioner),
        });
        uses.collect()
    }

    /// An indexed vector can only rank rows, and then all that they are filtered by must have an index of some kind.
    pub(super) fn check_vectors(&self) -> Result<(), Refusal> {
        let column = |place: usize| &self.table.columns[place];
        let has_any_index = |column: &Column| self.indexes().iter().any(|index| index.column == column.id);
        let mut values = self.on_values().iter().map(|restriction| column(restriction.columns.start));
        let Some(ranked_by) = self.ranked_by else {
            let first = values.filter(|it| matches!(it.ty, CqlType::Vector { .. })).min_by_key(|it| &it.name);
            let indexed = first.filter(|first| has_any_index(first));
            return indexed.map_or(Ok(()), |it| Err(Refusal::FilterByIndexedVector { column: it.name.clone() }));
        };
        let Column { name, ty, .. } = column(ranked_by);
        if !matches!(ty, CqlType::Vector { element, .. } if **element == CqlType::Float) {
            return Err(Refusal::RankByOtherType { column: name.clone() });
        } else if vector_index(self.table, ranked_by).is_none() {
            return Err(Refusal::RankWithoutIndex { column: name.clone() });
        }
        let is_sought = (self.names_partitions() || self.tokens.is_some()) && !self.leaves_prefix();
        let mut clustering = self.on_clustering().iter().flat_map(|it| it.columns.clone()).map(column);
        let filtered = (self.key_filters().first().map(|first| column(first.columns.start)))
            .or_else(|| values.find(|it| !has_any_index(it)))
            .or_else(|| clustering.find(|it| !is_sought && !has_any_index(it)));
        filtered.map_or(Ok(()), |column| Err(Refusal::RankWithFiltering { column: column.name.clone() }))
    }
}

/// No index of Cassandra's own takes an `expr(…)`, so the only question is which refusal it gets.
pub(crate) fn refuse_expressions(table: &Table, relations: &[Relation]) -> CqlResult<()> {
    let mut names = relations.iter().filter_map(|relation| match relation {
        Relation::Expression { index, .. } => Some(index),
        _ => None,
    });
    let Some(name) = names.next() else { return Ok(()) };
    Err(match table.indexes.iter().find(|index| index.name == *name).map(|index| index.kind) {
        _ if names.next().is_some() => {
            invalid!("Multiple custom index expressions in a single query are not supported")
        }
        None => invalid!("Invalid index expression, index {name} not found for {table}"),
        Some(IndexKind::Legacy) => {
            invalid!("Only CUSTOM indexes may be used in custom index expressions, {name} is not valid")
        }
        Some(_) => invalid!("Index {name} does not support custom expressions"),
    })
}
