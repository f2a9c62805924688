//! What a secondary index holds, and what is asked of it.
//!
//! An index maps *terms* to the rows, or the whole partitions, that have had them. A term is 64 bits: a hash of a value,
//! or the start of its sortable bytes. So it names more than is wanted, and whoever asks tests each row that it gives.

mod analyzer;
mod similarity;
mod terms;

use std::borrow::Cow;

pub use analyzer::{Analyzer, Case, Split};
use serde::{Deserialize, Serialize};
use terms::Scheme;
pub use terms::{Term, Wanted};
use xxhash_rust::xxh3::xxh3_64;

use crate::CqlType;
use crate::key::{Partitioner, clustering, sortable};
use crate::row::Cell;
use crate::schema::{Column, ColumnKind, Index, IndexKind, IndexTarget, Similarity, Table};
use crate::types::composite;

/// A text longer than this is not taken apart, since its terms would take a hundred times its size.
const LONG_BYTES: usize = 16 << 10;

/// A hash of all that decides an index's terms. What was stored under it is right for any index that has the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct IndexId(pub u64);

/// Asks for the rows that have any term in any of some ranges.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lookup {
    pub index: IndexId,
    /// The first and the last of each.
    pub ranges: Vec<(Term, Term)>,
    /// See [`Indexer::is_of_partitions`].
    pub is_of_partitions: bool,
}

impl Lookup {
    pub fn admits(&self, term: Term) -> bool {
        self.ranges.iter().any(|&(first, last)| first <= term && term <= last)
    }
}

/// A row's key, position and [spelling](crate::row::RowHeader::spelling).
type Place<'a> = (&'a [u8], &'a [u8], &'a [u8]);

/// Finds the terms of one index in stored rows.
#[derive(Clone, Debug, PartialEq)]
pub struct Indexer {
    pub id: IndexId,
    column: Column,
    target: IndexTarget,
    scheme: Scheme,
    analyzer: Analyzer,
    partitioner: Partitioner,
    partition_key_len: usize,
    /// Set for an index of vectors, which has no terms.
    pub similarity: Option<Similarity>,
}

impl Indexer {
    pub fn new(table: &Table, index: &Index, partitioner: Partitioner) -> Self {
        let column = table.columns.iter().find(|it| it.id == index.column).expect("an indexed column stays").clone();
        let (target, analyzer) = (index.target, index.analyzer.clone());
        let scheme = Scheme::new(index.kind, target, &column.ty);
        let similarity = if let IndexKind::Vector(similarity) = index.kind { Some(similarity) } else { None };
        let definition =
            serde_json::to_vec(&(column.id, target, scheme, &analyzer, similarity)).expect("it is plain data");
        let (id, partition_key_len) = (IndexId(xxh3_64(&definition)), table.partition_key_len);
        Self { id, column, target, scheme, analyzer, partitioner, partition_key_len, similarity }
    }

    /// Whether its terms are of whole partitions, and come from their keys and heads.
    #[inline]
    pub fn is_of_partitions(&self) -> bool {
        matches!(self.column.kind, ColumnKind::PartitionKey { .. } | ColumnKind::Static)
    }

    /// Whether the row or head at `position` is of the kind that has terms.
    #[inline]
    pub fn covers(&self, position: &[u8]) -> bool {
        self.is_of_partitions() == position.is_empty()
    }

    /// Asks for the rows that have any of what is `wanted`. Text is given as the tokens that the analyzer makes of it.
    pub fn lookup<'a>(&self, wanted: impl IntoIterator<Item = Wanted<'a>>) -> Lookup {
        let ranges = wanted.into_iter().map(|wanted| self.scheme.range(self.value_type(), &self.column.ty, wanted));
        let long = self.has_many_terms().then_some((terms::LONG, terms::LONG));
        let ranges = ranges.filter(|(first, last)| first <= last).chain(long).collect();
        Lookup { index: self.id, ranges, is_of_partitions: self.is_of_partitions() }
    }

    /// Gives `take` the terms of a row or a head with these cells, dead or alive. Some may come twice.
    pub fn terms<'a>(&self, place: Place, cells: impl Iterator<Item = Cell<'a>>, mut take: impl FnMut(Term)) {
        let (ty, scratch) = (self.value_type(), &mut Vec::new());
        self.cells(place, cells, |cell| {
            let value = match (self.target, &self.column.ty) {
                (IndexTarget::Entries, _) => return take(terms::of_entry(cell.path, ty, cell.value)),
                (IndexTarget::Keys, _) | (IndexTarget::Values, CqlType::Set { .. }) => {
                    sortable::element(ty, cell.path, cell.spelling, scratch)
                }
                _ => cell.value,
            };
            match (ty, str::from_utf8(value)) {
                _ if value.len() > LONG_BYTES && self.has_many_terms() => take(terms::LONG),
                (CqlType::Text | CqlType::Ascii, Ok(text)) => {
                    self.analyzer.tokens(text, |token: Cow<str>| self.scheme.terms(ty, token.as_bytes(), &mut take));
                }
                _ => self.scheme.terms(ty, value, &mut take),
            }
        });
    }

    /// Gives `take` those of the `cells` that hold a value of the column. A value in the key is given as such a cell.
    pub fn cells<'a>(
        &self,
        (key, position, spelling): Place,
        cells: impl Iterator<Item = Cell<'a>>,
        mut take: impl FnMut(Cell),
    ) {
        let of_key = |value: &[u8], take: &mut dyn FnMut(Cell)| {
            take(Cell::whole(self.column.id, crate::row::Stamp::write(0, 0, 0), value))
        };
        match self.column.kind {
            ColumnKind::PartitionKey { position } => {
                let value = self.partitioner.components(key, self.partition_key_len).nth(position);
                value.into_iter().for_each(|value| of_key(value, &mut take));
            }
            ColumnKind::Clustering { position: place, .. } => {
                let (encoded, mut value) = (&position[clustering::prefix(position, place).len()..], Vec::new());
                if let Some(spelled) = composite::field(spelling, place) {
                    of_key(spelled, &mut take);
                } else if encoded.first() != Some(&sortable::NULL)
                    && sortable::decode(&self.column.ty, encoded, &mut value).is_some()
                {
                    of_key(&value, &mut take);
                }
            }
            _ => {
                let own =
                    cells.skip_while(|it| it.column < self.column.id).take_while(|it| it.column == self.column.id);
                own.filter(|cell| cell.stamp.is_live(0)).for_each(take);
            }
        }
    }

    /// Whether a longer text has more terms.
    fn has_many_terms(&self) -> bool {
        self.scheme == Scheme::HashAndSuffixes || self.analyzer.split != Split::Never
    }

    fn value_type(&self) -> &CqlType {
        match (self.target, &self.column.ty) {
            (IndexTarget::Whole, ty) => ty,
            (IndexTarget::Values | IndexTarget::Entries, CqlType::Map { value, .. }) => value,
            (_, ty) => ty.child(0).unwrap_or(ty),
        }
    }
}
