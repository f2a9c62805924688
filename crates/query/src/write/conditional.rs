//! Conditional statements and batches. The coordinator reads one partition under its lock, and this decides from what
//! it read whether to write, and what to tell the client if not.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use cql::masking::{Masker, Sight};
use cql::plan::Verb;
use cql::restriction::{Predicate, Restriction};
use cql::select::Layout;
use cql::term::Bindings;
use cql::write::{Precondition, Target, WritePlan};
use model::key::position;
use model::request::{ColumnSpec, ResultSink};
use model::schema::Table;
use model::{CqlResult, CqlType, invalid};

use super::Statement;
use super::encode::{self, Buffers};
use super::snapshot::{Sample, Snapshot};
use crate::bind::{BoundPredicate, Product};
use crate::context::Context;
use crate::inputs::{Loader, Shape, Values};

/// What the statements ask of one row, or of the partition's static cells.
enum Test<'a> {
    Exists(bool),
    Passes(Vec<(usize, BoundPredicate<'a>)>),
}

pub(super) struct Conditions<'a> {
    statements: &'a [Statement<'a>],
    shape: Shape<'a>,
    pub key: Vec<u8>,
    /// By position.
    tests: BTreeMap<Vec<u8>, Test<'a>>,
    /// The rows whose present values some change depends on.
    read_by_changes: BTreeSet<Vec<u8>>,
}

impl<'a> Conditions<'a> {
    /// `statements` are on one table, and there is at least one.
    pub(super) fn bind(
        statements: &'a [Statement<'a>],
        in_batch: bool,
        context: &Context,
        buffers: &mut Buffers,
    ) -> CqlResult<Self> {
        let shape = context.shape(&statements[0].plan.table);
        let mut conditions =
            Self { statements, shape, key: Vec::new(), tests: BTreeMap::new(), read_by_changes: BTreeSet::new() };
        for &statement in statements {
            let plan = statement.plan;
            encode::with_values(statement, |bindings| conditions.locate(plan, bindings, in_batch, buffers))?;
            let position = &buffers.position;
            if plan.reads {
                conditions.read_by_changes.insert(position.clone());
            }
            match &plan.precondition {
                None => {}
                Some(Precondition::Exists) => conditions.expect(position, true)?,
                Some(Precondition::NotExists) => conditions.expect(position, false)?,
                Some(Precondition::Conditions(predicates)) => {
                    predicates.iter().try_for_each(|it| conditions.require(position, it, &statement.bindings))?;
                }
            }
        }
        Ok(conditions)
    }

    /// Checks that a statement is on the one partition, and leaves the position of its row, or the head, in `buffers`.
    fn locate(
        &mut self,
        plan: &WritePlan,
        bindings: &Bindings,
        in_batch: bool,
        buffers: &mut Buffers,
    ) -> CqlResult<()> {
        let table = self.shape.table;
        let writes = if plan.verb == Verb::Update { "updates" } else { "deletions" };
        let mut key = Product::default();
        buffers.key.clear();
        if key.bind(plan.partition_key(), table, bindings)? {
            self.shape.partitioner.encode(key.current(), &mut buffers.key)?;
        }
        let many_keys = plan.partition_key().iter().any(Restriction::is_in);
        if many_keys && !in_batch {
            return Err(invalid!("IN on the partition key is not supported with conditional {writes}"));
        } else if many_keys {
            return Err(invalid!(
                "Batch with conditions cannot span multiple partitions (you cannot use IN on the partition key)"
            ));
        } else if !(self.key.is_empty() || self.key == buffers.key) {
            return Err(invalid!("Batch with conditions cannot span multiple partitions"));
        } else if plan.clustering().iter().any(Restriction::is_in) {
            return Err(invalid!("IN on the clustering key columns is not supported with conditional {writes}"));
        }
        self.key.clone_from(&buffers.key);

        buffers.position.clear();
        if !matches!(plan.target, Target::DeleteRanges | Target::ColumnsOfRange)
            && (table.clustering_len == 0 || !plan.clustering().is_empty())
        {
            let mut row = Product::default();
            row.bind(plan.clustering(), table, bindings)?;
            buffers.locate(table, row.current())?;
        }
        Ok(())
    }

    fn expect(&mut self, position: &[u8], exists: bool) -> CqlResult<()> {
        match self.tests.entry(position.to_vec()).or_insert(Test::Exists(exists)) {
            Test::Exists(earlier) if *earlier == exists => Ok(()),
            Test::Exists(_) => Err(invalid!("Cannot mix IF EXISTS and IF NOT EXISTS conditions for the same row")),
            Test::Passes(_) => Err(invalid!(
                "Cannot mix IF conditions and IF {}EXISTS for the same row",
                if exists { "" } else { "NOT " }
            )),
        }
    }

    fn require(&mut self, row: &[u8], predicate: &'a Predicate, bindings: &Bindings<'a>) -> CqlResult<()> {
        let table = self.shape.table;
        let position = if table.columns[predicate.column].is_static() { position::HEAD } else { row };
        let Test::Passes(predicates) = self.tests.entry(position.to_vec()).or_insert(Test::Passes(Vec::new())) else {
            return Err(invalid!("Cannot mix IF conditions and IF NOT EXISTS for the same row"));
        };
        predicates.push((predicate.column, BoundPredicate::condition(predicate, table, bindings)?));
        Ok(())
    }

    fn plans(&self) -> impl Iterator<Item = &'a WritePlan> + use<'a> {
        self.statements.iter().map(|statement| statement.plan)
    }

    /// Whether any statement is on rows, and not on static cells or the whole partition alone.
    fn writes_rows(&self) -> bool {
        self.plans().any(|plan| !plan.clustering().is_empty())
    }

    /// An empty snapshot of what must be read. Where only static cells are tested, Cassandra's answer also shows the
    /// partition's first row.
    pub(super) fn snapshot(&self) -> Snapshot {
        let sample = match self.tests.keys().all(Vec::is_empty) {
            false => Sample::None,
            true if self.writes_rows() => Sample::First,
            true => Sample::FirstInserted,
        };
        Snapshot::new(self.tests.keys().chain(&self.read_by_changes).cloned().collect(), sample, self.shape.now)
    }

    pub(super) fn hold(&self, snapshot: &Snapshot) -> bool {
        self.tests.iter().all(|(position, test)| match test {
            Test::Exists(exists) => snapshot.get(position).is_some() == *exists,
            Test::Passes(predicates) => {
                let layout = Layout::of_columns(self.shape.table, predicates.iter().map(|(column, _)| *column));
                let (mut loader, mut values) = (Loader::default(), Values::new());
                loader.enter(&layout, self.shape, &self.key, snapshot.get(position::HEAD).as_ref());
                loader.load(&layout, self.shape, position, snapshot.get(position).as_ref(), &mut values);
                predicates.iter().zip(&values).all(|((_, predicate), value)| predicate.holds(*value))
            }
        })
    }

    /// Answers that the conditions failed, with each row that they name and that exists.
    pub(super) fn refuse(&self, snapshot: &Snapshot, in_batch: bool, sink: &mut impl ResultSink) {
        let table = self.shape.table;
        let statics = snapshot.get(position::HEAD);
        let named = self.tests.keys().chain(&snapshot.sampled).filter(|position| !position.is_empty());
        let mut rows: Vec<_> = named.filter_map(|it| Some((it.as_slice(), Some(snapshot.get(it)?)))).collect();
        let fetched = self.fetched_columns();
        let is_fetched = |id| table.columns.iter().zip(&fetched).any(|(column, fetched)| *fetched && column.id == id);
        if rows.is_empty() && statics.is_some_and(|statics| statics.cells().any(|cell| is_fetched(cell.column))) {
            rows.push((position::HEAD, None));
        }
        if rows.is_empty() {
            return answer_plainly(table, false, sink);
        }

        let columns = self.shown_columns(in_batch);
        sink.begin(&specs(table, &columns), None);
        let (layout, mut loader) = (Layout::of_columns(table, columns.iter().copied()), Loader::default());
        loader.enter(&layout, self.shape, &self.key, statics.as_ref());
        // Cassandra shows these rows unmasked, to any role that may write them.
        let is_masked = self.plans().any(|plan| plan.sight == Sight::Masked);
        let maskers =
            Vec::from_iter(columns.iter().map(|&it| Masker::of(table, &table.columns[it]).filter(|_| is_masked)));
        for (position, row) in &rows {
            let mut values = Values::new();
            loader.load(&layout, self.shape, position, row.as_ref(), &mut values);
            sink.cell(Some(&[0]));
            for ((&column, masker), &value) in columns.iter().zip(&maskers).zip(&values) {
                let masked = masker.as_ref().map(|masker| masker.apply(value));
                sink.cell(masked.as_ref().map_or(value, Option::as_deref).filter(|_| fetched[column]));
            }
        }
        sink.finish(rows.len() as u32, None);
    }

    /// For each column, whether Cassandra would have read it. It shows null for the others, whatever they hold.
    fn fetched_columns(&self) -> Vec<bool> {
        let conditional = || self.plans().filter(|plan| plan.precondition.is_some());
        let (table, statics) = (self.shape.table, conditional().any(|plan| !plan.statics.is_empty()));
        let regular = table.clustering_len == 0 || self.writes_rows();
        let by_kind =
            table.columns.iter().map(|it| it.is_primary_key() || if it.is_static() { statics } else { regular });
        let mut fetched: Vec<_> = by_kind.collect();
        self.tested_columns().for_each(|column| fetched[column] = true);
        fetched
    }

    fn tested_columns(&self) -> impl Iterator<Item = usize> {
        self.plans().flat_map(|plan| &plan.precondition).flat_map(Precondition::predicates).map(|it| it.column)
    }

    fn shown_columns(&self, in_batch: bool) -> Vec<usize> {
        let table = self.shape.table;
        if self.tests.values().any(|test| matches!(test, Test::Exists(_))) {
            return (0..table.columns.len()).collect();
        }
        let key = if in_batch { 0..table.primary_key().len() } else { 0..0 };
        let mut seen = BTreeSet::new();
        key.chain(self.tested_columns()).filter(|&column| seen.insert(column)).collect()
    }
}

/// Answers with `[applied]` alone.
pub(super) fn answer_plainly(table: &Table, applied: bool, sink: &mut impl ResultSink) {
    sink.begin(&specs(table, &[]), None);
    sink.cell(Some(&[applied.into()]));
    sink.finish(1, None);
}

/// `[applied]`, and then `columns`.
fn specs(table: &Table, columns: &[usize]) -> Vec<ColumnSpec> {
    let (keyspace, name): (Arc<str>, Arc<str>) = (table.keyspace.as_str().into(), table.name.as_str().into());
    let columns = columns.iter().map(|&column| (table.columns[column].name.as_str(), &table.columns[column].ty));
    let spec = |(column, ty): (&str, &CqlType)| ColumnSpec {
        keyspace: keyspace.clone(),
        table: name.clone(),
        name: column.into(),
        ty: ty.clone(),
    };
    [("[applied]", &CqlType::Boolean)].into_iter().chain(columns).map(spec).collect()
}
