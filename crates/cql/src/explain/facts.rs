//! How a plan reaches its rows, in the words of its statement.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use model::index::Indexer;
use model::request::BatchKind;
use model::schema::{Order, Quoted, Table};

use super::Explainer;
use super::draft::{Draft, Outline};
use super::words::{statements, words};
use crate::plan::{Plan, Verb, Work};
use crate::restriction::{Restriction, Test};
use crate::select::SelectPlan;
use crate::syntax::ast::{Joined, Relation};
use crate::syntax::{parse_name, parse_relations};
use crate::write::{Target, WritePlan};

/// Each restriction is CQL, as it was written.
#[derive(Clone, Debug, PartialEq)]
pub struct Facts {
    pub verb: Verb,
    pub keyspace: String,
    pub table: String,
    pub path: Path,
    /// The restrictions that choose partitions.
    pub partitions: Vec<String>,
    /// Those that the clustering order answers.
    pub slices: Vec<String>,
    /// Those that an index answers, each after the name of its index.
    pub indexes: Vec<(String, String)>,
    /// Those that are left to try on each row that is read.
    pub filters: Vec<String>,
    /// That of the answer, unless it has one row at most.
    pub order: Option<String>,
    /// Whether it has an IF.
    pub is_conditional: bool,
    /// That of the batch that it is in.
    pub batch: Option<BatchKind>,
    /// What it does besides reaching its rows, in sentences.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Path {
    OnePartition,
    /// How many at most, unless a marker stands for a list.
    Partitions(Option<u64>),
    TokenRange,
    Index,
    VectorSearch,
    FullScan,
}

impl Path {
    /// How many partitions it names, if that is known.
    pub fn partitions(self) -> Option<u64> {
        match self {
            Self::OnePartition => Some(1),
            Self::Partitions(count) => count,
            _ => None,
        }
    }

    /// For the `=` and `IN` restrictions of a key.
    pub fn of_keys(keys: &[Restriction]) -> Self {
        let choices = |key: &Restriction| {
            let (constants, others): (Vec<_>, Vec<_>) = key.listed_terms().partition(|it| it.as_constant().is_some());
            let count = BTreeSet::from_iter(constants.iter().map(|term| term.as_constant())).len() + others.len();
            (!matches!(key.test, Test::InMarker(_)) && !key.tuple).then_some(count as u64)
        };
        match keys.iter().try_fold(1_u64, |product, key| Some(product.saturating_mul(choices(key)?))) {
            Some(1) => Self::OnePartition,
            count => Self::Partitions(count),
        }
    }
}

impl Display for Path {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OnePartition => "one partition",
            Self::Partitions(Some(count)) => return write!(f, "{count} partitions"),
            Self::Partitions(None) => "several partitions",
            Self::TokenRange => "token range",
            Self::Index => "index",
            Self::VectorSearch => "vector search",
            Self::FullScan => "full scan",
        })
    }
}

impl Facts {
    fn new(verb: Verb, table: &Table, path: Path) -> Self {
        let (partitions, slices, indexes, filters, notes) = Default::default();
        let (keyspace, table) = (table.keyspace.clone(), table.name.clone());
        Self {
            verb,
            keyspace,
            table,
            path,
            partitions,
            slices,
            indexes,
            filters,
            notes,
            order: None,
            is_conditional: false,
            batch: None,
        }
    }
}

impl Explainer<'_> {
    /// `plan` is that of `text`.
    pub(super) fn facts(&self, text: &str, plan: &Plan) -> Vec<Facts> {
        let words = words(text);
        let drafts = statements(&words).into_iter().map(|it| Outline::of(it).unwrap_or_default().draft());
        let batch = match &plan.work {
            Work::Select(select) => return drafts.map(|draft| self.of_select(&draft, select)).collect(),
            Work::Write(_) => None,
            Work::Batch(batch) => Some(batch.kind),
        };
        drafts.zip(plan.writes()).map(|(draft, write)| Facts { batch, ..self.of_write(&draft, write) }).collect()
    }

    fn of_select(&self, draft: &Draft, plan: &SelectPlan) -> Facts {
        let (table, access) = (&*plan.table, &plan.access);
        let looks_up = access.looks_up && !plan.reversed;
        let path = match access.partitions.keys() {
            _ if plan.ranking.is_some() => Path::VectorSearch,
            Some(keys) => Path::of_keys(keys),
            None if looks_up => Path::Index,
            None if access.tokens.is_some() => Path::TokenRange,
            None => Path::FullScan,
        };
        let mut facts = Facts { order: order(plan, path), ..Facts::new(Verb::Select, table, path) };
        let mut predicates = Vec::from_iter(access.partition_filter.iter().chain(&access.row_filter));
        for text in draft.relations.iter().cloned() {
            let is_key = |&column: &usize| column < table.partition_key_len && access.partitions.keys().is_some();
            let Some(column) = first_column(&text, table).filter(|column| !is_key(column)) else {
                facts.partitions.push(text);
                continue;
            };
            // The predicates of a column are in the order of the text, but for the ends of a range, which share an index.
            let predicate = predicates.iter().position(|it| it.column == column).map(|at| predicates.remove(at));
            let used = predicate.and_then(|it| it.indexes.first()).filter(|_| looks_up);
            let index = used.and_then(|used| {
                let mut indexes = table.indexes.iter().filter(|index| index.kind == used.kind);
                indexes.find(|index| Indexer::new(table, index, self.partitioner).id == used.indexer.id)
            });
            let is_sought = access.rows.iter().take(access.prefix_len).any(|it| it.columns.contains(&column));
            facts.indexes.extend(index.map(|index| (index.name.clone(), text.clone())));
            if is_sought {
                facts.slices.push(text);
            } else if index.is_none() {
                facts.filters.push(text);
            }
        }
        if let Some(index) = plan.ranking.as_ref().and_then(|it| crate::restriction::vector_index(table, it.column)) {
            facts.indexes.push((index.name.clone(), draft.order_by.clone()));
        }
        let notes = [
            (plan.distinct, "Only the start of each partition is read."),
            (plan.grouping.is_some(), "Every row of a group is read, and the coordinator folds them into one."),
            (plan.sort_len.is_some(), "Paging must be off."),
        ];
        facts.notes = notes.into_iter().filter(|(holds, _)| *holds).map(|(_, note)| note.into()).collect();
        facts
    }

    fn of_write(&self, draft: &Draft, plan: &WritePlan) -> Facts {
        let table = &*plan.table;
        let mut facts = Facts::new(plan.verb, table, Path::of_keys(plan.partition_key()));
        let (names, values, _) = draft.insert_lists().filter(|_| plan.verb == Verb::Insert).unwrap_or_default();
        let inserted = names.iter().zip(&values).map(|(name, value)| {
            (parse_name(name).and_then(|name| table.column_index(&name)), format!("{name} = {value}"))
        });
        for (column, text) in draft.relations.iter().map(|it| (first_column(it, table), it.clone())).chain(inserted) {
            match column.filter(|&column| column >= table.partition_key_len) {
                None => facts.partitions.push(text),
                Some(column) if table.columns[column].is_primary_key() => facts.slices.push(text),
                Some(_) => {}
            }
        }
        facts.is_conditional = plan.precondition.is_some();
        let keyspace = self.catalog.keyspace(&table.keyspace);
        let views = Vec::from_iter(keyspace.iter().flat_map(|it| it.views_of(&table.name)).map(|it| Quoted(&it.name)));
        let of_views = format!("Each replica reads the rows first, to update the views {}.", Joined(&views));
        let notes = [
            (plan.target == Target::DeletePartition, "It leaves one tombstone for each partition."),
            (plan.target == Target::DeleteRanges, "It leaves one tombstone for each range of rows."),
            (plan.target == Target::DeleteRows, "It leaves one tombstone for each row."),
            (facts.is_conditional, "Its IF takes Paxos: two round trips to a quorum before the write."),
            (
                table.counter && plan.verb == Verb::Update,
                "One replica reads the counter first. A retry may count twice.",
            ),
            (plan.reads && !table.counter, "It reads the rows first."),
            (!views.is_empty(), &of_views),
        ];
        facts.notes = notes.into_iter().filter(|(holds, _)| *holds).map(|(_, note)| note.into()).collect();
        facts
    }
}

/// `None` for a restriction of the token.
fn first_column(relation: &str, table: &Table) -> Option<usize> {
    match parse_relations(relation).ok()?.first()? {
        Relation::Token { .. } => None,
        relation => table.column_index(relation.columns().first()?),
    }
}

fn order(plan: &SelectPlan, path: Path) -> Option<String> {
    let rows = Joined(plan.table.clustering().iter().map(|column| {
        let is_ascending = (column.order() == Order::Ascending) != plan.reversed;
        format!("{} {}", Quoted(&column.name), if is_ascending { "ASC" } else { "DESC" })
    }));
    let partitions = match path {
        Path::VectorSearch => return Some("the most similar first".into()),
        _ if plan.sort_len.is_some() => return Some(format!("{rows}, sorted in memory across partitions")),
        Path::OnePartition => None,
        Path::Partitions(_) => Some("partitions by key".to_owned()),
        Path::TokenRange | Path::Index | Path::FullScan => Some("partitions by token".to_owned()),
    };
    let direction = if plan.reversed { "the reverse of the stored order" } else { "as stored" };
    let rows = (plan.table.clustering_len > 0 && !plan.distinct).then(|| format!("{rows} ({direction})"));
    partitions.into_iter().chain(rows).reduce(|partitions, rows| format!("{partitions}, then {rows}"))
}
