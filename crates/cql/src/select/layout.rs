//! Where in a stored row each wanted value lies, worked out once so that reading a row is one pass over its cells.

use model::CqlType;
use model::schema::{ColumnId, ColumnKind, Table};

use crate::selector::Input;

/// How to get a list of inputs from each row. Columns that it does not name are never decoded.
#[derive(Debug, Default)]
pub struct Layout {
    /// One for each input.
    pub sources: Vec<Source>,
    /// The inputs that are one regular cell's bytes, in order of column id.
    pub cells: Vec<(ColumnId, usize)>,
    /// What is put together from a row's cells, in order of column id.
    pub computed: Vec<Input>,
    /// What is put together from a partition's static cells, in order of column id.
    pub statics: Vec<Input>,
    /// How many of the clustering values must be decoded.
    pub clustering_len: usize,
    /// How many of the partition key's values must be split off.
    pub partition_key_len: usize,
}

#[derive(Clone, Copy, Debug)]
pub enum Source {
    PartitionKey(usize),
    Clustering(usize),
    /// A place in [`Layout::statics`].
    Static(usize),
    /// A place in [`Layout::computed`].
    Computed(usize),
    /// See [`Layout::cells`].
    Cell,
}

impl Layout {
    pub fn new(table: &Table, inputs: &[Input]) -> Self {
        let mut layout = Self { sources: vec![Source::Cell; inputs.len()], ..Self::default() };
        let mut by_id: Vec<_> = inputs.iter().enumerate().collect();
        by_id.sort_by_key(|(_, input)| table.columns[input.column].id);
        for (index, &input) in by_id {
            let column = &table.columns[input.column];
            let push = |list: &mut Vec<Input>| {
                list.push(input);
                list.len() - 1
            };
            layout.sources[index] = match column.kind {
                ColumnKind::PartitionKey { position } => {
                    layout.partition_key_len = layout.partition_key_len.max(position + 1);
                    Source::PartitionKey(position)
                }
                ColumnKind::Clustering { position, .. } => {
                    layout.clustering_len = layout.clustering_len.max(position + 1);
                    Source::Clustering(position)
                }
                ColumnKind::Static => Source::Static(push(&mut layout.statics)),
                _ if input.metadata.is_some() || column.ty.is_multi_cell() || column.ty == CqlType::Counter => {
                    Source::Computed(push(&mut layout.computed))
                }
                ColumnKind::Regular => {
                    layout.cells.push((column.id, index));
                    Source::Cell
                }
            };
        }
        layout
    }

    /// For the values of these places in the table's `columns`.
    pub fn of_columns(table: &Table, columns: impl Iterator<Item = usize>) -> Self {
        Self::new(table, &columns.map(|column| Input { column, metadata: None }).collect::<Vec<_>>())
    }
}
