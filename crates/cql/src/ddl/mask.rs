//! Setting and dropping the masks of a table's columns.

use model::CqlResult;
use model::schema::Table;

use super::Context;
use crate::masking;
use crate::syntax::ast::{ColumnDefinition, Mask};
use crate::term::Scope;

/// Replaces or removes the mask of the column at this place in the table's `columns`.
pub fn set(table: &mut Table, column: usize, mask: Option<&Mask>, context: &Context) -> CqlResult<()> {
    let (column, scope) =
        (&table.columns[column], Scope { catalog: context.catalog, table, partitioner: context.partitioner });
    let (id, new) = (column.id, mask.map(|mask| masking::define(mask, column, &scope)).transpose()?);
    let (start, end) =
        (table.masks.partition_point(|it| it.column < id), table.masks.partition_point(|it| it.column <= id));
    table.masks.splice(start..end, new);
    Ok(())
}

/// Sets the masks of columns that have just been added.
pub fn set_all<'a>(
    table: &mut Table,
    added: impl IntoIterator<Item = &'a ColumnDefinition<'a>>,
    context: &Context,
) -> CqlResult<()> {
    added.into_iter().filter(|definition| definition.mask.is_some()).try_for_each(|definition| {
        let column = table.column_index(&definition.name).expect("it has been added");
        set(table, column, definition.mask.as_ref(), context)
    })
}

/// Gives a view's columns the masks that they have in its base.
pub fn inherit(view: &mut Table, base: &Table) {
    view.masks = base.masks.iter().filter(|mask| view.columns.iter().any(|it| it.id == mask.column)).cloned().collect();
}
