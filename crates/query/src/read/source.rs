//! Where a SELECT gets its rows. It is a type and not a value, so that a request pays nothing for the choice.

use model::read::{Interrupt, Nearest, Neighbour, ReadCommand, ReadStats, RowSink};
use model::schema::Table;

use crate::context::Context;

pub(crate) trait Source {
    /// Whether an answer is made of what it gives.
    const IS_ANSWERED: bool;

    /// `table` is in the context's keyspace.
    async fn read(
        context: &Context<'_>,
        table: &Table,
        command: &ReadCommand<'_>,
        sink: &mut impl RowSink,
    ) -> Result<ReadStats, Interrupt>;

    async fn nearest(context: &Context<'_>, nearest: &Nearest) -> Result<Vec<Neighbour>, Interrupt>;
}

/// The rows that the table has.
pub(crate) struct Stored;

impl Source for Stored {
    const IS_ANSWERED: bool = true;

    #[inline]
    fn read(
        context: &Context<'_>,
        table: &Table,
        command: &ReadCommand<'_>,
        sink: &mut impl RowSink,
    ) -> impl Future<Output = Result<ReadStats, Interrupt>> {
        context.read(context.keyspace, table, command, sink)
    }

    async fn nearest(context: &Context<'_>, nearest: &Nearest) -> Result<Vec<Neighbour>, Interrupt> {
        let Context { database, keyspace, parameters, pace, .. } = context;
        database.coordinator().nearest(keyspace, nearest, parameters.consistency, *pace).await
    }
}
