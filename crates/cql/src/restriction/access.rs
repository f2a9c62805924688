//! Applies the rules for a SELECT to a whole clause, and chooses how its rows are reached.

use model::key::Partitioner;
use model::schema::TableKind;

use super::{
    Clause, Comparison, FilteringCause, Operand, Operands, Part, Predicate, Refusal, Restriction, Test, Tokens,
};
use crate::term::Term;

/// How a SELECT finds its rows.
#[derive(Debug)]
pub struct Access {
    pub partitions: Partitions,
    /// Narrows either kind of `partitions`.
    pub tokens: Option<Tokens>,
    /// The restrictions that clustering order answers, in that order. None is a `CONTAINS` or a `LIKE`.
    pub rows: Vec<Restriction>,
    /// How many of `rows` form a prefix of the key, which needs no ALLOW FILTERING.
    pub prefix_len: usize,
    /// Tests on the partition key and on static columns.
    pub partition_filter: Vec<Predicate>,
    pub row_filter: Vec<Predicate>,
    /// Whether the indexes of those predicates are worth asking.
    pub looks_up: bool,
}

impl Access {
    /// Whether there is a WHERE clause.
    pub fn is_restricted(&self) -> bool {
        let has_filter = !self.partition_filter.is_empty() || !self.row_filter.is_empty();
        has_filter || self.partitions.keys().is_some() || self.tokens.is_some() || !self.rows.is_empty()
    }
}

/// The access path. An index only lets a read of either kind pass over rows.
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
    fn need_filtering(&self, cause: FilteringCause, column: Option<usize>) -> Result<(), Refusal> {
        // Virtual tables are small enough to be filtered unasked.
        match column.filter(|_| !self.purpose.allow_filtering && self.table.kind != TableKind::Virtual) {
            Some(column) => Err(Refusal::NeedsFiltering { cause, column: self.table.columns[column].name.clone() }),
            None => Ok(()),
        }
    }

    /// How many of the clustering restrictions form a prefix of the key.
    fn prefix_len(&self) -> usize {
        let first_open = self.first_open(self.clustering_columns()).unwrap_or(usize::MAX);
        self.on_clustering().iter().take_while(|it| it.columns.start <= first_open && it.follows_order()).count()
    }

    pub(super) fn leaves_prefix(&self) -> bool {
        self.prefix_len() < self.on_clustering().len()
    }

    /// The restrictions on a partition key that they do not name.
    pub(super) fn key_filters(&self) -> &[Restriction] {
        if self.names_partitions() { &[] } else { self.on_partition_key() }
    }

    /// Whether Cassandra has settled on an index by the time that it has looked at the primary key. If a `token` is all
    /// that restricts the partitions, it takes more than an index on a column outside the key.
    fn takes_index_for_key(&self) -> bool {
        let is_scan = !self.names_partitions();
        let has_only_tokens = self.tokens.is_some() && self.on_partition_key().is_empty();
        self.has_index()
            && (self.leaves_prefix()
                || (is_scan && (!has_only_tokens || self.on_clustering().iter().any(|it| self.is_indexed(it)))))
    }

    /// Whether the rules for a query by index apply.
    pub(crate) fn takes_index(&self) -> bool {
        self.takes_index_for_key() || (self.has_index() && (self.ranked_by.is_some() || !self.on_values().is_empty()))
    }

    /// The clustering restrictions, if they count as filters: all of them do, or none.
    fn clustering_filters(&self) -> &[Restriction] {
        if self.takes_index_for_key() || self.leaves_prefix() { self.on_clustering() } else { &[] }
    }

    /// The rules for a SELECT that Cassandra checks before it looks at the other clauses.
    pub(crate) fn check_read(&self) -> Result<(), Refusal> {
        let has_index = self.has_index();
        if !has_index && !self.on_partition_key().is_empty() {
            self.need_filtering(FilteringCause::OpenPartitionKey, self.first_open(self.partition_columns()))?;
        }
        if let Some(first) = self.on_clustering().first().filter(|_| self.purpose.only_statics) {
            return Err(Refusal::ClusteringOfStaticRead { column: self.name(first) });
        }
        if !has_index {
            self.check_clustering_prefix()?;
        }
        self.check_vectors()?;
        if !has_index {
            let first = self.on_values().first().map(|first| first.columns.start);
            return self.need_filtering(FilteringCause::OutsideKey, first);
        }
        let listed = self.on_partition_key().iter().find(|it| it.is_in());
        match listed.filter(|_| self.takes_index() && (self.tokens.is_none() || self.names_partitions())) {
            Some(listed) => Err(Refusal::IndexOfManyKeys { column: self.name(listed) }),
            None => Ok(()),
        }
    }

    /// The rules that it checks last.
    fn check_filters(&self) -> Result<(), Refusal> {
        if self.takes_index() {
            let filters = self.key_filters().iter().chain(self.clustering_filters()).chain(self.on_values());
            self.need_filtering(FilteringCause::BesideIndex, self.first_beside_index(filters))?;
        } else if !self.names_partitions() {
            let first = self.on_clustering().first().map(|first| first.columns.start);
            self.need_filtering(FilteringCause::ClusteringOfScan, first)?;
        }
        // What follows a restriction that an index answers is no longer in the prefix.
        let filters = self.clustering_filters();
        let sought = filters.iter().take(self.prefix_len()).take_while(|it| !self.is_indexed(it)).count();
        for filter in &filters[sought..] {
            if filter.tuple && filter.is_range() {
                return Err(Refusal::FilterByTupleRange { first_column: self.name(filter) });
            } else if filter.columns.len() > 1 && filter.is_in() {
                return Err(Refusal::FilterByTupleIn { first_column: self.name(filter) });
            }
        }
        Ok(())
    }

    /// Checks the remaining rules for a SELECT, and sorts the restrictions by how they are answered.
    pub(crate) fn into_access(mut self, partitioner: Partitioner) -> Result<Access, Refusal> {
        self.check_filters()?;
        let (named, names_rows, prefix_len) = (self.names_partitions(), self.names_rows(), self.prefix_len());
        let (clustering, is_filtered) = (self.clustering_columns(), !self.clustering_filters().is_empty());
        let (mut keys, mut rows, mut partition_filter, mut row_filter) = (vec![], vec![], vec![], vec![]);
        for restriction in std::mem::take(&mut self.restrictions) {
            let column = restriction.columns.start;
            if column < clustering.start && named {
                keys.push(restriction);
            } else if column < clustering.start || self.table.columns[column].is_static() {
                partition_filter.extend(predicates(restriction));
            } else if !clustering.contains(&column) || !restriction.follows_order() {
                row_filter.extend(predicates(restriction));
            } else if is_filtered && self.is_indexed(&restriction) {
                row_filter.extend(parts(&restriction).into_iter().flat_map(predicates));
                // Texts that an analyzer makes alike need not lie together.
                if rows.len() < prefix_len || restriction.tuple || !self.is_analyzed(&restriction) {
                    rows.push(restriction);
                }
            } else {
                rows.push(restriction);
            }
        }
        for predicate in partition_filter.iter_mut().chain(&mut row_filter) {
            predicate.indexes = self.indexes_for(predicate, partitioner);
        }
        let is_indexed = |filter: &[Predicate]| filter.iter().any(|predicate| !predicate.indexes.is_empty());
        let looks_up = (!named && is_indexed(&partition_filter)) || (!(named && names_rows) && is_indexed(&row_filter));
        let partitions = if named { Partitions::Keys(keys) } else { Partitions::Scan };
        Ok(Access { partitions, tokens: self.tokens, rows, prefix_len, partition_filter, row_filter, looks_up })
    }
}

/// What an equality or a range asks of each of its columns, as far as that is known before values are bound.
fn parts(restriction: &Restriction) -> Vec<Restriction> {
    let on = |(column, test)| Restriction { columns: column..column + 1, tuple: false, test };
    let equal = |term: &Term| Test::Equal(Operand::Single(term.clone()));
    let tests = match &restriction.test {
        Test::Equal(Operand::Single(term)) => vec![equal(term)],
        Test::Equal(Operand::Tuple(terms)) => terms.iter().map(equal).collect(),
        Test::Between(interval) if !restriction.tuple => vec![Test::Between(interval.clone())],
        _ => Vec::new(),
    };
    restriction.columns.clone().zip(tests).map(on).collect()
}

/// The same test as `restriction`, for trying on values. It is on one column, and is no tuple.
fn predicates(restriction: Restriction) -> Vec<Predicate> {
    let term = |operand| match operand {
        Operand::Single(term) => term,
        Operand::Tuple(_) | Operand::TupleMarker(_) => unreachable!("tuples are of clustering columns, and are sought"),
    };
    let column = restriction.columns.start;
    let predicate = |comparison, operands| Predicate::new(column, Part::Whole, comparison, operands);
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
        Test::Like(pattern) => vec![predicate(Comparison::Like, Operands::One(pattern))],
    }
}
