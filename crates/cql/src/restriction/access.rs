//! Applies the key rules to a whole clause, and chooses how its rows are reached.

use std::ops::Range;

use model::schema::TableKind;

use super::{
    Clause, Comparison, FilteringCause, Operand, Operands, Part, Predicate, Refusal, Restriction, Test, Tokens,
};
use crate::plan::Verb;

/// How a SELECT finds its rows.
#[derive(Debug)]
pub struct Access {
    pub partitions: Partitions,
    /// Narrows either kind of `partitions`.
    pub tokens: Option<Tokens>,
    /// The restrictions that clustering order answers, in that order. None is a [`Test::Contains`].
    pub rows: Vec<Restriction>,
    /// How many of `rows` form a prefix of the key, which needs no ALLOW FILTERING.
    pub prefix_len: usize,
    /// Tests on the partition key and on static columns.
    pub partition_filter: Vec<Predicate>,
    pub row_filter: Vec<Predicate>,
}

/// The access path. An index would be one more.
#[derive(Debug)]
pub enum Partitions {
    /// For each partition key column, the values that it may take. Partitions come in the order of those values.
    Keys(Vec<Restriction>),
    /// Every partition, in token order.
    Scan,
}

impl Partitions {
    /// `None` for a scan.
    #[inline]
    pub fn keys(&self) -> Option<&[Restriction]> {
        match self {
            Self::Keys(keys) => Some(keys),
            Self::Scan => None,
        }
    }
}

impl Clause<'_> {
    fn within(&self, columns: Range<usize>) -> &[Restriction] {
        let place = |column| self.restrictions.partition_point(|restriction| restriction.columns.start < column);
        &self.restrictions[place(columns.start)..place(columns.end)]
    }

    fn partition_columns(&self) -> Range<usize> {
        0..self.table.partition_key_len
    }

    fn clustering_columns(&self) -> Range<usize> {
        self.table.partition_key_len..self.table.primary_key().len()
    }

    pub(crate) fn on_partition_key(&self) -> &[Restriction] {
        self.within(self.partition_columns())
    }

    pub(crate) fn on_clustering(&self) -> &[Restriction] {
        self.within(self.clustering_columns())
    }

    pub(crate) fn on_values(&self) -> &[Restriction] {
        self.within(self.table.primary_key().len()..self.table.columns.len())
    }

    fn on_column(&self, column: usize) -> Option<&Restriction> {
        let place = self.restrictions.partition_point(|restriction| restriction.columns.end <= column);
        self.restrictions.get(place).filter(|restriction| restriction.columns.contains(&column))
    }

    /// Whether every row has the same value in `column`.
    pub(crate) fn fixes(&self, column: usize) -> bool {
        self.on_column(column).is_some_and(|restriction| matches!(restriction.test, Test::Equal(_)))
    }

    /// The first of `columns` whose values are not listed by `=` or `IN`.
    fn first_open(&self, mut columns: Range<usize>) -> Option<usize> {
        columns.find(|&column| !self.on_column(column).is_some_and(Restriction::lists_values))
    }

    pub(crate) fn names_partitions(&self) -> bool {
        self.first_open(self.partition_columns()).is_none()
    }

    pub(crate) fn names_rows(&self) -> bool {
        self.first_open(self.clustering_columns()).is_none()
    }

    /// Whether it asks nothing of a row but its partition key and static columns.
    pub(crate) fn takes_whole_partitions(&self) -> bool {
        let is_static = |restriction: &Restriction| self.table.columns[restriction.columns.start].is_static();
        self.on_clustering().is_empty() && self.on_values().iter().all(is_static)
    }

    fn unrestricted(&self, columns: Range<usize>) -> Vec<String> {
        let missing = columns.filter(|&column| self.on_column(column).is_none());
        missing.map(|column| self.table.columns[column].name.clone()).collect()
    }

    fn need_filtering(&self, cause: FilteringCause, column: Option<usize>) -> Result<(), Refusal> {
        // Virtual tables are small enough to be filtered unasked.
        match column.filter(|_| !self.purpose.allow_filtering && self.table.kind != TableKind::Virtual) {
            Some(column) => Err(Refusal::NeedsFiltering { cause, column: self.table.columns[column].name.clone() }),
            None => Ok(()),
        }
    }

    /// Without filtering, the restricted clustering columns must be the first ones.
    fn check_clustering_prefix(&self) -> Result<(), Refusal> {
        if self.purpose.allow_filtering {
            return Ok(());
        }
        if let Some(contains) = self.on_clustering().iter().find(|it| matches!(it.test, Test::Contains(_))) {
            return Err(Refusal::ContainsOnClustering { column: self.name(contains) });
        }
        let mut next = self.table.partition_key_len;
        for restriction in self.on_clustering() {
            if restriction.columns.start != next {
                let skipped = self.table.columns[next].name.clone();
                return Err(Refusal::SkippedClustering { column: self.name(restriction), skipped });
            }
            next = restriction.columns.end;
        }
        Ok(())
    }

    /// The rules for a SELECT that Cassandra checks before it looks at the other clauses.
    pub(crate) fn check_read(&self) -> Result<(), Refusal> {
        if !self.on_partition_key().is_empty() {
            self.need_filtering(FilteringCause::OpenPartitionKey, self.first_open(self.partition_columns()))?;
        }
        if let Some(first) = self.on_clustering().first().filter(|_| self.purpose.only_statics) {
            return Err(Refusal::ClusteringOfStaticRead { column: self.name(first) });
        }
        self.check_clustering_prefix()?;
        self.need_filtering(FilteringCause::OutsideKey, self.on_values().first().map(|first| first.columns.start))
    }

    /// Checks the remaining rules for a SELECT, and sorts the restrictions by how they are answered.
    pub(crate) fn into_access(self) -> Result<Access, Refusal> {
        let named = self.names_partitions();
        let first_clustering = self.on_clustering().first().map(|first| first.columns.start);
        self.need_filtering(FilteringCause::ClusteringOfScan, first_clustering.filter(|_| !named))?;

        let first_open = self.first_open(self.clustering_columns()).unwrap_or(usize::MAX);
        let in_prefix = |it: &Restriction| it.columns.start <= first_open && !matches!(it.test, Test::Contains(_));
        let prefix_len = self.on_clustering().iter().take_while(|it| in_prefix(it)).count();
        for filter in &self.on_clustering()[prefix_len..] {
            if filter.tuple && filter.is_range() {
                return Err(Refusal::FilterByTupleRange { first_column: self.name(filter) });
            } else if filter.columns.len() > 1 && filter.is_in() {
                return Err(Refusal::FilterByTupleIn { first_column: self.name(filter) });
            }
        }

        let clustering = self.clustering_columns();
        let (mut keys, mut rows, mut partition_filter, mut row_filter) = (vec![], vec![], vec![], vec![]);
        for restriction in self.restrictions {
            let column = restriction.columns.start;
            if column < clustering.start && named {
                keys.push(restriction);
            } else if column < clustering.start || self.table.columns[column].is_static() {
                partition_filter.extend(predicates(restriction));
            } else if clustering.contains(&column) && !matches!(restriction.test, Test::Contains(_)) {
                rows.push(restriction);
            } else {
                row_filter.extend(predicates(restriction));
            }
        }
        let partitions = if named { Partitions::Keys(keys) } else { Partitions::Scan };
        Ok(Access { partitions, tokens: self.tokens, rows, prefix_len, partition_filter, row_filter })
    }

    /// The rules for a write: it names its partitions, and its rows too unless it deletes them.
    pub(crate) fn check_write(&self) -> Result<(), Refusal> {
        let verb = self.purpose.verb;
        if self.tokens.is_some() && !self.names_partitions() {
            return Err(Refusal::WriteByToken { verb });
        }
        if self.on_partition_key().len() < self.table.partition_key_len {
            return Err(Refusal::MissingPartitionKey { columns: self.unrestricted(self.partition_columns()) });
        }
        if let Some(range) = self.on_partition_key().iter().find(|it| !it.lists_values()) {
            return Err(Refusal::WriteByPartitionRange { verb, column: self.name(range) });
        }

        let clustering = self.on_clustering();
        if let Some(first) = clustering.first().filter(|_| self.purpose.only_statics) {
            return Err(Refusal::ClusteringOfStaticWrite { verb, column: self.name(first) });
        }
        if let Some(range) = clustering.iter().find(|it| it.is_range() && verb != Verb::Delete) {
            return Err(Refusal::WriteByClusteringRange { verb, column: self.name(range) });
        }
        // A compact table's rows may leave out their last clustering values.
        if verb == Verb::Delete || (self.table.compact && !clustering.is_empty()) {
            self.check_clustering_prefix()?;
        } else if !self.purpose.only_statics && !self.names_rows() {
            return Err(Refusal::MissingClustering { columns: self.unrestricted(self.clustering_columns()) });
        }

        let mut columns: Vec<_> = self.on_values().iter().map(|restriction| self.name(restriction)).collect();
        columns.sort();
        if columns.is_empty() { Ok(()) } else { Err(Refusal::WriteByValue { columns }) }
    }

    /// The restrictions of a write that [passed](Self::check_write), the partition key's first, and on its token.
    pub(crate) fn into_key(self) -> (Vec<Restriction>, Option<Tokens>) {
        (self.restrictions, self.tokens)
    }
}

/// The same test as `restriction`, which is on one column, for trying on values.
fn predicates(restriction: Restriction) -> Vec<Predicate> {
    let term = |operand| match operand {
        Operand::Single(term) => term,
        Operand::Tuple(_) | Operand::TupleMarker(_) => unreachable!("tuples are of clustering columns, and are sought"),
    };
    let column = restriction.columns.start;
    let predicate = |comparison, operands| Predicate { column, part: Part::Whole, comparison, operands };
    match restriction.test {
        Test::Equal(value) => vec![predicate(Comparison::Equal, Operands::One(term(value)))],
        Test::In(values) => vec![predicate(Comparison::Equal, Operands::In(values.into_iter().map(term).collect()))],
        Test::InMarker(marker) => vec![predicate(Comparison::Equal, Operands::InMarker(marker))],
        Test::Between(interval) => {
            let lower = interval.lower.map(|end| (Comparison::Greater { or_equal: end.inclusive }, end.value));
            let upper = interval.upper.map(|end| (Comparison::Less { or_equal: end.inclusive }, end.value));
            let ends = lower.into_iter().chain(upper);
            ends.map(|(comparison, value)| predicate(comparison, Operands::One(term(value)))).collect()
        }
        Test::Contains(predicates) => predicates,
    }
}
