//! Gets the values that a [`Layout`] names out of stored rows.
//!
//! A plain cell is borrowed from where it lies. What has to be put together (a collection from its elements, a
//! counter from its shards, a write time), or has to outlive its row (a static value), goes into reused buffers.

use cql::select::{Layout, Source};
use cql::selector::Input;
use cql::syntax::ast::CellMetadata;
use model::CqlType;
use model::counter::Shard;
use model::key::{Partitioner, clustering, sortable};
use model::row::{Cell, LiveRow};
use model::schema::Table;
use model::types::composite::{self, CollectionBuilder};
use smallvec::SmallVec;

/// A row's value for each input.
pub(crate) type Values<'a> = SmallVec<Option<&'a [u8]>, 32>;

/// A list of values that it owns. A reusable buffer.
#[derive(Default)]
pub(crate) struct Held {
    bytes: Vec<u8>,
    spans: Vec<Option<(usize, usize)>>,
}

impl Held {
    #[inline]
    pub(crate) fn clear(&mut self) {
        self.bytes.clear();
        self.spans.clear();
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.spans.len()
    }

    /// The bytes of all its values.
    pub(crate) fn size(&self) -> usize {
        self.bytes.len()
    }

    #[inline]
    pub(crate) fn push(&mut self, value: Option<&[u8]>) {
        self.push_with(|out| value.map(|value| out.extend_from_slice(value)));
    }

    /// Adds what `write` appends, or null if it returns `None`.
    #[inline]
    fn push_with(&mut self, write: impl FnOnce(&mut Vec<u8>) -> Option<()>) {
        let start = self.bytes.len();
        let written = write(&mut self.bytes);
        self.spans.push(written.map(|()| (start, self.bytes.len())));
    }

    #[inline]
    pub(crate) fn get(&self, index: usize) -> Option<&[u8]> {
        let (start, end) = (*self.spans.get(index)?)?;
        Some(&self.bytes[start..end])
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Option<&[u8]>> {
        (0..self.len()).map(|index| self.get(index))
    }
}

/// What stays the same while rows of one table are read.
#[derive(Clone, Copy)]
pub(crate) struct Shape<'a> {
    pub table: &'a Table,
    pub partitioner: Partitioner,
    /// The second from which a TTL counts.
    pub now: u32,
}

/// The buffers for one layout.
#[derive(Default)]
pub(crate) struct Loader {
    key: Held,
    statics: Held,
    clustering: clustering::Values,
    computed: Held,
    scratch: Vec<u8>,
}

impl Loader {
    /// Starts on a partition.
    #[inline]
    pub(crate) fn enter(&mut self, layout: &Layout, shape: Shape, key: &[u8], statics: Option<&LiveRow>) {
        self.key.clear();
        let components = shape.partitioner.components(key, shape.table.partition_key_len);
        components.take(layout.partition_key_len).for_each(|value| self.key.push(Some(value)));
        self.statics.clear();
        if let Some(statics) = statics {
            compute(&layout.statics, shape, statics, &mut self.statics, &mut self.scratch);
        }
    }

    /// Fills the empty `values` from a row of that partition, or from the partition alone.
    #[inline(always)]
    pub(crate) fn load<'a>(
        &'a mut self,
        layout: &Layout,
        shape: Shape,
        position: &[u8],
        row: Option<&LiveRow<'a>>,
        values: &mut Values<'a>,
    ) {
        if layout.clustering_len > 0 {
            let columns = &shape.table.clustering()[..layout.clustering_len];
            self.clustering.decode(columns, position, row.map_or(&[], LiveRow::spelling));
        }
        if !layout.computed.is_empty() {
            self.computed.clear();
            if let Some(row) = row {
                compute(&layout.computed, shape, row, &mut self.computed, &mut self.scratch);
            }
        }
        let this = &*self;
        for source in &layout.sources {
            values.push(match *source {
                Source::Cell => None,
                Source::PartitionKey(index) => this.key.get(index),
                Source::Clustering(index) => this.clustering.get(index),
                Source::Static(index) => this.statics.get(index),
                Source::Computed(index) => this.computed.get(index),
            });
        }

        let (Some(row), mut wanted @ [_, ..]) = (row, &layout.cells[..]) else { return };
        let values = &mut values[..];
        for cell in row.cells() {
            while let [(column, input), rest @ ..] = wanted
                && *column <= cell.column
            {
                if *column == cell.column {
                    values[*input] = Some(cell.value);
                }
                wanted = rest;
            }
            if wanted.is_empty() {
                break;
            }
        }
    }
}

/// Appends the value of each of `inputs`, which are in order of column id.
fn compute(inputs: &[Input], shape: Shape, row: &LiveRow, out: &mut Held, scratch: &mut Vec<u8>) {
    let mut rest = row.cells().peekable();
    for input in inputs {
        let column = &shape.table.columns[input.column];
        while rest.next_if(|cell| cell.column < column.id).is_some() {}
        let present = rest.peek().is_some_and(|cell| cell.column == column.id);
        let cells = rest.clone().take_while(|cell| cell.column == column.id);
        out.push_with(|out| match input.metadata {
            _ if !present => None,
            None => value(&column.ty, cells, out, scratch),
            Some(kind) => metadata(&column.ty, kind, shape.now, cells, out),
        });
    }
}

/// Appends the value of a column that has these `cells`.
fn value<'a>(
    ty: &CqlType,
    mut cells: impl Iterator<Item = Cell<'a>>,
    out: &mut Vec<u8>,
    scratch: &mut Vec<u8>,
) -> Option<()> {
    match ty {
        CqlType::Counter => {
            let shards = cells.filter_map(|cell| Shard::decode(cell.value));
            out.extend(shards.fold(0_i64, |sum, shard| sum.wrapping_add(shard.subtotal)).to_be_bytes());
        }
        CqlType::List { frozen: false, .. } => {
            let mut list = CollectionBuilder::new(out);
            cells.for_each(|cell| list.push(cell.value));
        }
        CqlType::Set { element, frozen: false } => {
            let mut set = CollectionBuilder::new(out);
            cells.for_each(|cell| set.push(sortable::element(element, cell.path, cell.spelling, scratch)));
        }
        CqlType::Map { key, frozen: false, .. } => {
            let mut map = CollectionBuilder::new(out);
            cells
                .for_each(|cell| map.push_entry(sortable::element(key, cell.path, cell.spelling, scratch), cell.value));
        }
        CqlType::User { definition, frozen: false } => {
            by_field(definition.fields.len(), cells)
                .for_each(|cell| composite::push_item(cell.map(|it| it.value), out));
        }
        _ => out.extend_from_slice(cells.next()?.value),
    }
    Some(())
}

/// Appends the write time or TTL of a column that has these `cells`: a list of them if it is stored as many.
fn metadata<'a>(
    ty: &CqlType,
    kind: CellMetadata,
    now: u32,
    cells: impl Iterator<Item = Cell<'a>>,
    out: &mut Vec<u8>,
) -> Option<()> {
    let of = |cell: Cell| match kind {
        CellMetadata::Ttl => cell.stamp.ttl_left(now).map(|left| SmallVec::<u8, 8>::from(left.to_be_bytes())),
        CellMetadata::WriteTime | CellMetadata::MaxWriteTime => Some(cell.stamp.timestamp.to_be_bytes().into()),
    };
    let items: Vec<_> = match ty {
        CqlType::User { definition, frozen: false } => {
            by_field(definition.fields.len(), cells).map(|it| of(it?)).collect()
        }
        _ if ty.is_multi_cell() => cells.map(of).collect(),
        _ => return cells.max_by_key(|cell| cell.stamp.timestamp).and_then(of).map(|it| out.extend_from_slice(&it)),
    };
    out.extend((items.len() as u32).to_be_bytes());
    items.iter().for_each(|item| composite::push_item(item.as_deref(), out));
    Some(())
}

/// The path of the cell of a user type's field.
pub(crate) fn field_path(field: usize) -> [u8; 2] {
    (field as u16).to_be_bytes()
}

fn by_field<'a>(fields: usize, cells: impl Iterator<Item = Cell<'a>>) -> impl Iterator<Item = Option<Cell<'a>>> {
    let mut cells = cells.peekable();
    (0..fields).map(move |field| cells.next_if(|cell| cell.path == field_path(field)))
}
