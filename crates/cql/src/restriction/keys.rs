//! How much of the primary key a clause names, and how much a write must.

use std::ops::Range;

use super::{Clause, Refusal, Restriction, Test, Tokens};
use crate::plan::Verb;

impl Clause<'_> {
    fn within(&self, columns: Range<usize>) -> &[Restriction] {
        let place = |column| self.restrictions.partition_point(|restriction| restriction.columns.start < column);
        &self.restrictions[place(columns.start)..place(columns.end)]
    }

    pub(super) fn partition_columns(&self) -> Range<usize> {
        0..self.table.partition_key_len
    }

    pub(super) fn clustering_columns(&self) -> Range<usize> {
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
    pub(super) fn first_open(&self, mut columns: Range<usize>) -> Option<usize> {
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
        let ranked_by = self.ranked_by.filter(|&column| column >= self.table.partition_key_len);
        let mut columns = self.on_values().iter().map(|restriction| restriction.columns.start).chain(ranked_by);
        self.on_clustering().is_empty() && columns.all(|column| self.table.columns[column].is_static())
    }

    fn unrestricted(&self, columns: Range<usize>) -> Vec<String> {
        let missing = columns.filter(|&column| self.on_column(column).is_none());
        missing.map(|column| self.table.columns[column].name.clone()).collect()
    }

    /// Without filtering, the restricted clustering columns must be the first ones.
    pub(super) fn check_clustering_prefix(&self) -> Result<(), Refusal> {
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
