//! Statements that a server takes, and that hurt once there is much data.
//!
//! A scan or a `batch` is judged by itself. The `growth` of partitions, an `index` and a mix of writes are judged at the
//! end, by the last schema and by all that the scripts do with each table.

mod batch;
mod growth;
mod index;

use std::collections::BTreeMap;

use cql::function::Surroundings;
use cql::plan::{Plan, Verb, Work};
use cql::select::SelectPlan;
use cql::syntax::ast::Ddl;
use cql::write::{Action, WritePlan};
use model::schema::{ColumnId, Schema, Table, TableId};
use query::Offline;

use crate::finding::{Finding, Place, Warning};

#[derive(Default)]
pub struct Traps<'a> {
    tables: BTreeMap<TableId, Usage<'a>>,
    findings: Vec<Finding<'a>>,
}

/// What the scripts do with one table. Each place is the first of its kind.
#[derive(Default)]
struct Usage<'a> {
    created: Option<Place<'a>>,
    indexes: BTreeMap<String, Place<'a>>,
    /// The columns that a SELECT tests, and whether each such one names its partitions.
    tested: BTreeMap<ColumnId, bool>,
    overwritten: BTreeMap<ColumnId, Place<'a>>,
    /// Whether each INSERT and UPDATE has a TTL, if there are any.
    all_expire: Option<bool>,
    conditional: Option<Place<'a>>,
    plain: Option<Place<'a>>,
}

impl<'a> Traps<'a> {
    /// `offline` has applied it.
    pub fn see_ddl(&mut self, statement: &Ddl, place: &Place<'a>, offline: &Offline) {
        let name = match statement {
            Ddl::CreateTable(table) => &table.name,
            Ddl::CreateView(view) => &view.table.name,
            Ddl::CreateIndex(index) => &index.table,
            _ => return,
        };
        let Ok((_, table)) = offline.catalog().table(name, offline.keyspace()) else { return };
        let usage = self.tables.entry(table.id).or_default();
        usage.created.get_or_insert_with(|| place.clone());
        for index in &table.indexes {
            usage.indexes.entry(index.name.clone()).or_insert_with(|| place.clone());
        }
    }

    pub fn see_plan(&mut self, plan: &Plan, place: &Place<'a>, surroundings: &dyn Surroundings) {
        match &plan.work {
            Work::Select(select) => self.see_select(select, place),
            Work::Batch(batch) => self.findings.extend(batch::trap(batch, &plan.markers, place, surroundings)),
            Work::Write(_) => {}
        }
        // One condition covers its whole batch.
        let is_conditional = plan.writes().iter().any(|write| write.precondition.is_some());
        for write in plan.writes() {
            self.tables.entry(write.table.id).or_default().see_write(write, is_conditional, place);
        }
    }

    fn see_select(&mut self, select: &SelectPlan, place: &Place<'a>) {
        let SelectPlan { table, access, .. } = select;
        let names_partitions = access.partitions.keys().is_some();
        for test in access.partition_filter.iter().chain(&access.row_filter) {
            let tested = &mut self.tables.entry(table.id).or_default().tested;
            *tested.entry(table.columns[test.column].id).or_insert(true) &= names_partitions;
        }
        let is_narrowed = names_partitions || access.tokens.is_some() || access.looks_up || select.ranking.is_some();
        let ends_early = select.limit.is_some() && !access.is_restricted() && select.grouping.is_none();
        if !is_narrowed && !ends_early && !table.is_system() {
            self.findings.push(Finding::trap(
                Warning::FullScan,
                &place.last_mention(&table.name),
                format!("this query reads all partitions of {table}"),
                "it asks every node, and takes longer as the table grows, however few rows it returns",
                format!("restrict {} with = or IN, or keep a table that is keyed for this query", partition_key(table)),
            ));
        }
    }

    pub fn finish(mut self, schema: &Schema) -> Vec<Finding<'a>> {
        for table in schema.tables() {
            let Some(usage) = self.tables.get(&table.id) else { continue };
            // A view's rows expire with those of its base.
            let base = table.view.as_ref().and_then(|view| schema.table(&table.keyspace, &view.base)).unwrap_or(table);
            let rows_expire = base.options.default_time_to_live > 0
                || self.tables.get(&base.id).is_some_and(|usage| usage.all_expire == Some(true));
            self.findings.extend(usage.created.iter().filter(|_| !rows_expire).flat_map(|it| growth::trap(table, it)));
            self.findings.extend(table.indexes.iter().flat_map(|it| index::traps(table, it, usage)));
            self.findings.extend(usage.mixed_writes(table));
        }
        self.findings
    }
}

impl<'a> Usage<'a> {
    fn see_write(&mut self, write: &WritePlan, is_conditional: bool, place: &Place<'a>) {
        let first = if is_conditional { &mut self.conditional } else { &mut self.plain };
        if first.is_none() && !place.allows(Warning::MixedConditional) {
            *first = Some(place.clone());
        }
        if write.verb != Verb::Delete {
            let is_forever = |ttl: &[u8]| ttl.iter().all(|&byte| byte == 0);
            let expires =
                write.ttl.as_ref().is_some_and(|ttl| !ttl.as_constant().is_some_and(|it| it.is_none_or(is_forever)));
            *self.all_expire.get_or_insert(true) &= expires;
        }
        for change in write.regular.iter().chain(&write.statics) {
            if write.verb != Verb::Insert && !matches!(change.action, Action::Extend(_) | Action::Prepend(_)) {
                self.overwritten.entry(write.table.columns[change.column].id).or_insert_with(|| place.clone());
            }
        }
    }

    fn mixed_writes(&self, table: &Table) -> Option<Finding<'a>> {
        let (plain, conditional) = (self.plain.as_ref()?, self.conditional.clone()?);
        let finding = Finding::trap(
            Warning::MixedConditional,
            plain,
            format!("{table} has both plain and conditional writes"),
            "a plain write takes no part in Paxos and has another clock, so on the same row it can be lost, or undo a condition",
            "give this write an IF too, such as IF EXISTS, or keep the two kinds on different rows or columns",
        );
        Some(Finding { related: Some((conditional, "a conditional write")), ..finding })
    }
}

fn partition_key(table: &Table) -> String {
    Vec::from_iter(table.partition_key().iter().map(|column| column.name.as_str())).join(" and ")
}

/// The words of a name such as `created_at` or `createdAt`, in lower case.
fn words_of(name: &str) -> Vec<String> {
    let (mut words, mut before) = (Vec::<String>::new(), '_');
    for letter in name.chars() {
        if letter != '_' && (before == '_' || before.is_lowercase() && letter.is_uppercase()) {
            words.push(String::new());
        }
        words.last_mut().filter(|_| letter != '_').into_iter().for_each(|word| word.extend(letter.to_lowercase()));
        before = letter;
    }
    words
}

fn is_among(word: Option<&String>, words: &[&str]) -> bool {
    word.is_some_and(|word| words.contains(&word.as_str()))
}
