//! Where a row of a base belongs in one view, and which of its columns show there.

use std::cmp::Ordering;
use std::ops::Bound;
use std::sync::Arc;

use model::CqlType;
use model::key::partition::MAX_KEY_BYTES;
use model::key::{Partitioner, clustering, position};
use model::schema::{Column, ColumnId, ColumnKind, Table, TableId, ViewTest};
use model::types::composite;
use smallvec::SmallVec;

pub struct Projection {
    base: Arc<Table>,
    view: Arc<Table>,
    partitioner: Partitioner,
    /// For each column of the view's primary key, what it is in the base.
    sources: Vec<ColumnKind>,
    /// The regular column of the base that is among those.
    pub anchor: Option<ColumnId>,
    /// By column id.
    shown: Vec<bool>,
}

/// A row's place in a view, in buffers that are reused.
#[derive(Default)]
pub struct Place {
    pub key: Vec<u8>,
    pub position: Vec<u8>,
    pub spelling: Vec<u8>,
    clustering: clustering::Values,
}

/// What decides that place.
pub struct Origin<'a> {
    pub key: &'a [u8],
    pub position: &'a [u8],
    pub spelling: &'a [u8],
    /// The value of the anchor, unless it is null.
    pub anchor: Option<&'a [u8]>,
}

impl Projection {
    pub fn new(base: Arc<Table>, view: Arc<Table>, partitioner: Partitioner) -> Self {
        let in_base = |id| base.columns.iter().find(|it| it.id == id).expect("a view's columns are its base's");
        let key = Vec::from_iter(view.primary_key().iter().map(|column| in_base(column.id)));
        let anchor = key.iter().find(|column| !column.is_primary_key()).map(|column| column.id);
        let (sources, mut shown) = (key.iter().map(|column| column.kind).collect(), Vec::new());
        for id in view.regular_columns().iter().map(|column| column.id.0 as usize) {
            shown.resize(shown.len().max(id + 1), false);
            shown[id] = true;
        }
        Self { base, view, partitioner, sources, anchor, shown }
    }

    pub fn id(&self) -> TableId {
        self.view.id
    }

    /// Whether it is a regular column of the view.
    #[inline]
    pub fn shows(&self, column: ColumnId) -> bool {
        self.shown.get(column.0 as usize).is_some_and(|&is_shown| is_shown)
    }

    /// Fills in `place`, or says that the view has none for such a row.
    ///
    /// As in Cassandra, a key may be one that no client could name, being empty or too long. Only a scan finds its rows.
    pub fn locate(&self, origin: &Origin, place: &mut Place) -> bool {
        let Place { key, position, spelling, clustering } = place;
        clustering.decode(self.base.clustering(), origin.position, origin.spelling);
        let value = |source: &ColumnKind| match *source {
            ColumnKind::PartitionKey { position } => {
                self.partitioner.components(origin.key, self.base.partition_key_len).nth(position)
            }
            ColumnKind::Clustering { position, .. } => clustering.get(position),
            _ => origin.anchor,
        };
        let Some(values) = self.sources.iter().map(value).collect::<Option<SmallVec<_, 8>>>() else { return false };
        let (partition, rest) = values.split_at(self.view.partition_key_len);
        // A key of several columns has two bytes for the length of each.
        let fits = partition.len() == 1 || partition.iter().all(|value| value.len() <= MAX_KEY_BYTES);
        if !fits || !self.view.view.iter().flat_map(|view| &view.filter).all(|test| self.passes(test, &values)) {
            return false;
        }
        [&mut *key, position, spelling].into_iter().for_each(Vec::clear);
        self.partitioner.encode_any(partition, key);
        for (column, value) in self.view.clustering().iter().zip(rest) {
            clustering::push(column, value, position);
            clustering::spell(column, value, spelling);
        }
        position.push(position::ROW);
        true
    }

    /// The key and position of the base's row from which a row of the view comes.
    pub fn trace(&self, key: &[u8], position: &[u8], spelling: &[u8]) -> Option<(Vec<u8>, Vec<u8>)> {
        let (mut clustering, columns) = (clustering::Values::default(), self.view.partition_key_len);
        clustering.decode(self.view.clustering(), position, spelling);
        let value = |column: &Column| match self.sources.iter().position(|source| *source == column.kind)? {
            at if at < columns => self.partitioner.components(key, columns).nth(at),
            at => clustering.get(at - columns),
        };
        let (mut key, mut position) = (Vec::new(), Vec::new());
        self.partitioner
            .encode_any(&self.base.partition_key().iter().map(value).collect::<Option<Vec<_>>>()?, &mut key);
        for column in self.base.clustering() {
            clustering::push(column, value(column)?, &mut position);
        }
        position.push(position::ROW);
        Some((key, position))
    }

    /// The `values` are those of the view's primary key.
    fn passes(&self, test: &ViewTest, values: &[&[u8]]) -> bool {
        let find = |id| self.view.primary_key().iter().zip(values).find(|(it, _)| it.id == id);
        let (columns, intervals) = match test {
            ViewTest::Within { columns, intervals } => (columns, intervals),
            ViewTest::Contains { column, element, is_key } => {
                return find(*column).is_some_and(|(column, value)| contains(&column.ty, value, element, *is_key));
            }
        };
        let compare = |end: &Vec<Vec<u8>>| {
            let orders = columns.iter().zip(end).filter_map(|(&id, end)| {
                let (column, value) = find(id)?;
                Some(column.ty.compare(value, end))
            });
            orders.fold(Ordering::Equal, Ordering::then)
        };
        let admits = |bound: &Bound<_>, inside: Ordering| match bound {
            Bound::Included(end) => compare(end) != inside.reverse(),
            Bound::Excluded(end) => compare(end) == inside,
            Bound::Unbounded => true,
        };
        intervals.iter().any(|(low, high)| admits(low, Ordering::Greater) && admits(high, Ordering::Less))
    }
}

fn contains(ty: &CqlType, collection: &[u8], element: &[u8], is_key: bool) -> bool {
    // The keys and values of a map alternate.
    let (first, step) = if let CqlType::Map { .. } = ty { (usize::from(!is_key), 2) } else { (0, 1) };
    let mut parts = composite::parts(ty, collection).skip(first).step_by(step);
    parts.any(|(ty, part)| part.is_some_and(|part| ty.compare(part, element).is_eq()))
}
