//! Requests as the query layer makes them, on tables whose partitions are one number.

use std::future::poll_fn;
use std::sync::Arc;

use model::counter::Shard;
use model::error::WriteKind;
use model::key::{Partitioner, position};
use model::mutation::Mutations;
use model::read::{Flow, Interrupt, Pace, ReadCommand, RowSink, Slices};
use model::row::{Cell, Deletion, LiveRow, RowHeader, Stamp};
use model::schema::{ColumnId, Keyspace, Table};
use model::{Consistency, CqlError, CqlResult};

use crate::{Conditional, Coordinator, Proposer, Writer};

pub struct Client<'a> {
    pub node: &'a Arc<Coordinator>,
    pub keyspace: Arc<Keyspace>,
    pub table: Arc<Table>,
}

pub fn key(number: u64) -> Vec<u8> {
    let mut key = Vec::new();
    Partitioner::Murmur3.encode([number.to_be_bytes()], &mut key).unwrap();
    key
}

fn failed(interrupt: Interrupt) -> CqlError {
    let Interrupt::Failed(error) = interrupt else { panic!("work that may block does") };
    error
}

/// A partition's value, or else the sum of its counter's shards. It is zero if there is neither.
#[derive(Default)]
struct Number(i64);

impl RowSink for Number {
    fn partition(&mut self, _key: &[u8], head: Option<&LiveRow>) -> Result<Flow, Interrupt> {
        let value = |cell: Cell| {
            Shard::decode(cell.value)
                .map_or_else(|| i64::from_be_bytes(cell.value.try_into().unwrap()), |it| it.subtotal)
        };
        self.0 = head.iter().flat_map(|head| head.cells()).map(value).sum();
        Ok(Flow::Next)
    }

    fn row(&mut self, _position: &[u8], _row: &LiveRow) -> Result<Flow, Interrupt> {
        unreachable!("there are no rows")
    }
}

struct Swap<'a> {
    client: &'a Client<'a>,
    key: u64,
    expected: i64,
    new: i64,
    found: Number,
    update: Mutations,
}

impl RowSink for Swap<'_> {
    fn partition(&mut self, key: &[u8], head: Option<&LiveRow>) -> Result<Flow, Interrupt> {
        self.found.partition(key, head)
    }

    fn row(&mut self, position: &[u8], row: &LiveRow) -> Result<Flow, Interrupt> {
        self.found.row(position, row)
    }
}

impl Proposer for Swap<'_> {
    fn begin(&mut self) {
        self.found = Number::default();
    }

    fn propose(&mut self, timestamp: i64) -> CqlResult<Option<&Mutations>> {
        self.update = self.client.set(&[self.key], self.new, timestamp);
        Ok((self.found.0 == self.expected).then_some(&self.update))
    }

    fn has_applied(&mut self) {
        self.found = Number(self.expected);
    }
}

impl<'a> Client<'a> {
    pub fn new(node: &'a Arc<Coordinator>, table: &str) -> Self {
        let keyspace = node.schema().keyspace("ks").unwrap().clone();
        Self { node, table: keyspace.table(table).unwrap().clone(), keyspace }
    }

    fn set(&self, keys: &[u64], value: i64, timestamp: i64) -> Mutations {
        let (mut out, stamp) = (Mutations::default(), Stamp::write(timestamp, 0, 0));
        for &number in keys {
            out.partition(self.table.id, &key(number));
            out.row(position::HEAD, RowHeader::default(), None).cell(Cell::whole(
                ColumnId(1),
                stamp,
                &value.to_be_bytes(),
            ));
        }
        out
    }

    pub async fn written(&self, start: impl AsyncFnOnce(&mut Writer) -> Result<(), Interrupt>) -> CqlResult<()> {
        let (mut writer, mut result) = (Writer::new(self.node.clone()), Ok(()));
        start(&mut writer).await.map_err(failed)?;
        poll_fn(|cx| writer.poll_done(cx, |_, outcome| result = outcome)).await;
        result
    }

    pub async fn send(&self, mutations: &Mutations, level: Consistency) -> CqlResult<()> {
        self.written(async |writer| Ok(writer.write(&self.keyspace, mutations, level, WriteKind::Batch, 0)?)).await
    }

    /// A logged batch, if there are several keys. The value is also its timestamp.
    pub async fn write(&self, keys: &[u64], value: i64, level: Consistency) -> CqlResult<()> {
        self.send(&self.set(keys, value, value), level).await
    }

    pub async fn add(&self, key: u64, delta: i64, level: Consistency) -> CqlResult<()> {
        let deltas = self.set(&[key], delta, self.node.next_timestamp());
        self.written(async |writer| writer.add(&deltas, level, Pace::Blocking, 0)).await
    }

    /// Its timestamp is later than any clock's.
    pub async fn delete(&self, number: u64, level: Consistency) -> CqlResult<()> {
        let (timestamp, at) = (self.node.next_timestamp() + 10_000_000, self.node.env().clock.seconds());
        let mut out = Mutations::default();
        out.partition(self.table.id, &key(number));
        out.row(position::HEAD, RowHeader { deletion: Deletion { timestamp, at }, ..RowHeader::default() }, None);
        self.send(&out, level).await
    }

    /// Whether this node stores anything of a partition, dead or alive.
    pub fn has_trace_of(&self, number: u64) -> bool {
        let (key, slices) = (key(number), Slices::all());
        let command = ReadCommand::of(self.table.id, &key, &slices, 0);
        !self.node.store.excerpt(&command, &[], None, Pace::Blocking).unwrap().mutations.is_empty()
    }

    /// Sends increments of a counter at once, on one connection. `None` deletes it.
    pub async fn pipeline(&self, number: u64, deltas: &[Option<i64>], level: Consistency) -> CqlResult<()> {
        let update = |delta: &Option<i64>| {
            let (mut out, timestamp) = (Mutations::default(), self.node.next_timestamp());
            out.partition(self.table.id, &key(number));
            out.row(
                position::HEAD,
                RowHeader { deletion: Deletion { timestamp, at: 0 }, ..RowHeader::default() },
                None,
            );
            delta.map_or(out, |delta| self.set(&[number], delta, timestamp))
        };
        let mut updates = deltas.iter().map(update);
        self.written(async |writer| updates.try_for_each(|it| writer.add(&it, level, Pace::Blocking, 0))).await
    }

    /// Gives the value that was found.
    pub async fn swap(&self, number: u64, expected: i64, new: i64) -> CqlResult<i64> {
        let mut swap =
            Swap { client: self, key: number, expected, new, found: Number(0), update: Mutations::default() };
        let (key, slices) = (key(number), Slices::all());
        let (keyspace, table, read) =
            (&*self.keyspace, &*self.table, &ReadCommand::of(self.table.id, &key, &slices, 0));
        let conditional = Conditional { keyspace, table, read, serial: Consistency::Serial, commit: Consistency::One };
        self.written(async |writer| writer.compare_and_set(conditional, Pace::Blocking, 0, &mut swap).await).await?;
        Ok(swap.found.0)
    }

    pub async fn run(&self, command: &ReadCommand<'_>, level: Consistency, sink: &mut impl RowSink) -> CqlResult<()> {
        let read = match self.node.read(&self.keyspace, command, level, Pace::Blocking, sink) {
            Err(Interrupt::WouldWait) => {
                self.node.read_from_ring((&self.keyspace, &self.table), command, level, Pace::Blocking, sink).await
            }
            read => read,
        };
        read.map(drop).map_err(failed)
    }

    pub async fn read(&self, number: u64, level: Consistency) -> CqlResult<i64> {
        let mut found = Number::default();
        self.run(&ReadCommand::of(self.table.id, &key(number), &Slices::all(), 0), level, &mut found).await?;
        Ok(found.0)
    }
}
