//! A view or a table whose key is made for the query.

use model::CqlType;
use model::schema::{Column, Order, Quoted, Table};

use super::difference::differences;
use super::{Case, Proposal};
use crate::describe::{clustering_order, key_of, mask};
use crate::explain::draft::Draft;
use crate::plan::Work;
use crate::restriction::Comparison;
use crate::syntax::ast::{Joined, Operator, Relation, Select, Selector, Test};

/// Cassandra's limit on the names of keyspaces, and long enough for any.
const MAX_NAME_LEN: usize = 48;

struct Key<'a> {
    /// Empty if the query names no value to partition by.
    partition: Vec<&'a Column>,
    clustering: Vec<(&'a Column, Order)>,
    /// Whether it would be worth having even if the query still had to filter.
    helps_filtering: bool,
    /// Whether it differs from the key that the table has.
    is_new: bool,
    /// Whether all that it has to offer is the order of its rows.
    only_sorts: bool,
}

pub(super) fn ordered<'a>(select: &'a Select) -> Vec<&'a str> {
    select.order_by.iter().map(|ordering| &*ordering.column).collect()
}

/// The columns of GROUP BY, or of DISTINCT.
pub(super) fn grouped<'a>(select: &'a Select) -> Vec<&'a str> {
    fn column<'a>(selector: &'a Selector) -> Option<&'a str> {
        match selector {
            Selector::Column(name) => Some(name),
            Selector::Call { arguments, .. } => arguments.iter().find_map(column),
            _ => None,
        }
    }
    let distinct = select.selection.iter().map(|it| &it.selector).filter(|_| select.distinct);
    select.group_by.iter().chain(distinct).filter_map(column).collect()
}

impl<'a> Key<'a> {
    /// First come the columns whose values are given, then those that group and sort, then one with a range, and last the
    /// rest of the old key, which keeps rows apart.
    fn design(case: &Case<'a>) -> Option<Self> {
        let (table, select) = (case.table, case.select?);
        if (select.distinct && !case.relations.is_empty())
            || select.order_by.iter().any(|ordering| ordering.ann_of.is_some())
        {
            return None;
        }
        let (mut equal, mut listed, mut tupled, mut ranged) = (vec![], vec![], vec![], vec![]);
        for relation in &case.relations {
            let (Relation::Column { test, .. } | Relation::Tuple { test, .. }) = relation else { continue };
            let list = match test {
                Test::Compare(operator, _) if Comparison::of(*operator).is_some_and(Comparison::is_range) => {
                    &mut ranged
                }
                Test::Compare(operator, _) if *operator != Operator::Eq => continue,
                _ if matches!(relation, Relation::Tuple { .. }) => &mut tupled,
                Test::Compare(..) => &mut equal,
                Test::In(_) | Test::InMarker(_) => &mut listed,
            };
            list.extend(relation.columns().iter().map(|name| &**name));
        }
        let (grouped, ordered) = (grouped(select), ordered(select));
        let is_sorted = |name: &&str| grouped.contains(name) || ordered.contains(name);
        let leading = equal.iter().chain(listed.iter().filter(|_| grouped.is_empty())).chain(&tupled);
        let old_key = table.primary_key().iter().map(|column| &*column.name);
        let later = [&grouped, &ordered, &listed, &ranged].into_iter().flatten().copied().chain(old_key);
        let mut columns = Vec::new();
        for column in leading.copied().filter(|it| !is_sorted(it)).chain(later).filter_map(|name| table.column(name)) {
            if !columns.contains(&column) && column.ty != CqlType::Counter && !column.ty.references_duration() {
                columns.push(column);
            }
        }
        let is_given = |name| (equal.contains(&name) || listed.contains(&name)) && !ordered.contains(&name);
        let len = match columns.iter().take_while(|column| is_given(&column.name)).count() {
            0 if select.distinct => columns.iter().take_while(|column| grouped.contains(&&*column.name)).count(),
            0 if case.relations.is_empty() && ordered.is_empty() => grouped.len().min(1),
            len => len,
        };
        let order = |column: &Column| select.order_by.iter().rfind(|it| it.column == column.name).map(|it| it.order);
        let clustering = columns.drain(len..).map(|it| (it, order(it).unwrap_or(it.order()))).collect::<Vec<_>>();
        let was_named =
            table.partition_key().iter().all(|it| equal.contains(&&*it.name) || listed.contains(&&*it.name));
        let keeps_partitions = columns.iter().copied().eq(table.partition_key());
        let is_new =
            !keeps_partitions || !clustering.iter().copied().eq(table.clustering().iter().map(|it| (it, it.order())));
        let helps_filtering = !grouped.is_empty() || !ordered.is_empty() || (len > 0 && !was_named);
        let only_sorts = len == 0 || (keeps_partitions && is_new);
        Some(Self { partition: columns, clustering, helps_filtering, is_new, only_sorts })
    }

    fn columns(&self) -> impl Iterator<Item = &'a Column> + Clone {
        self.partition.iter().copied().chain(self.clustering.iter().map(|&(column, _)| column))
    }

    /// What it is for: its partition key, or its first clustering column.
    fn purpose(&self) -> Vec<&'a str> {
        let (skipped, count) = if self.only_sorts { (self.partition.len(), 1) } else { (0, self.partition.len()) };
        self.columns().skip(skipped).take(count).map(|column| &*column.name).collect()
    }

    /// `bucket` is the partition key if there is no other.
    fn primary_key(&self, bucket: &str) -> String {
        let names = Vec::from_iter(self.columns().map(|column| &*column.name));
        match names.split_at(self.partition.len()) {
            ([], clustering) => key_of(&[bucket], clustering),
            (partition, clustering) => key_of(partition, clustering),
        }
    }

    fn clustering_order(&self) -> Option<String> {
        let is_plain = |&(column, order): &(&Column, Order)| order == Order::Ascending && column.order() == order;
        (!self.clustering.iter().all(is_plain)).then(|| clustering_order(&self.clustering))
    }

    /// `table_by_column`, with a number after it if that is taken.
    fn free_name(&self, case: &Case) -> Option<String> {
        let mut stem = format!("{}_by_{}", case.table.name, self.purpose().join("_"));
        stem.retain(|letter| letter.is_ascii_alphanumeric() || letter == '_');
        stem.truncate(MAX_NAME_LEN);
        let keyspace = case.search.catalog.keyspace(&case.table.keyspace)?;
        let name = |number| if number == 1 { stem.clone() } else { format!("{stem}_{number}") };
        (1_u32..).map(name).find(|name| keyspace.table(name).is_none()).map(|name| case.draft.beside_table(&name))
    }

    fn propose(&self, case: &Case, noun: &str, create: String, query: &Draft) -> Option<Proposal> {
        let by = if self.only_sorts { "sorted by" } else { "keyed by" };
        let step = format!("create a {noun} {by} {}", Joined(self.purpose().into_iter().map(Quoted)));
        let mut attempts = [false].into_iter().chain(self.helps_filtering.then_some(true));
        let proposal =
            attempts.find_map(|filters| answer(case, &step, vec![create.clone()], query.filtering(filters)))?;
        Some(match self.partition.iter().all(|column| column.ty == CqlType::Boolean) {
            true => proposal.costing("It has so few partitions that it suits only a small table."),
            false => proposal,
        })
    }
}

/// One that exists, or else a new one.
pub(super) fn view(case: &Case) -> Option<Proposal> {
    let (table, draft) = (case.table, case.draft);
    let views = case.search.catalog.keyspace(&table.keyspace)?.views_of(&table.name);
    let existing = views.filter_map(|view| {
        let query = Draft { table: draft.beside_table(&view.name), ..draft.filtering(false) };
        answer(case, &format!("ask the view {}", Quoted(&view.name)), Vec::new(), query)
    });
    let existing = existing.min_by_key(|proposal| proposal.differences.len());
    let new = new_view(case);
    existing.into_iter().chain(new).min_by_key(|proposal| proposal.differences.len())
}

fn new_view(case: &Case) -> Option<Proposal> {
    let (table, key) = (case.table, Key::design(case).filter(|key| key.is_new && !key.partition.is_empty())?);
    let name = key.free_name(case)?;
    let columns = match table.static_columns() {
        [] => "*".into(),
        _ => Joined(table.columns.iter().filter(|it| !it.is_static()).map(|it| Quoted(&it.name))).to_string(),
    };
    let relations = key.columns().map(|column| format!("{} IS NOT NULL", Quoted(&column.name))).collect();
    let select = Draft { relations, ..Draft::select(columns, &case.draft.table) };
    let create =
        format!("CREATE MATERIALIZED VIEW {name} AS {select} {}{}", key.primary_key(""), with(key.clustering_order()));
    let proposal = key.propose(case, "view", create, &Draft { table: name, ..case.draft.clone() })?;
    Some(proposal.costing("The rows are stored twice, and each write reads first."))
}

pub(super) fn table(case: &Case) -> Option<Proposal> {
    let key = Key::design(case).filter(|key| key.is_new)?;
    new_table(case, &key, "The application copies the rows, and makes each write to both tables")
}

/// For a case whose table stands for a join.
pub(super) fn joined_table(case: &Case) -> Option<Proposal> {
    new_table(case, &Key::design(case)?, "The application writes the joined rows, again whenever either side changes")
}

fn new_table(case: &Case, key: &Key, upkeep: &str) -> Option<Proposal> {
    let table = case.table;
    let (name, bucket) = (key.free_name(case)?, table.hidden_column_name("bucket"));
    let mut query = Draft { table: name.clone(), ..case.draft.clone() };
    let mut columns = Vec::from_iter(table.columns.iter().map(|column| definition(table, column)));
    if key.partition.is_empty() {
        columns.push(format!("{bucket} int"));
        query.relations.insert(0, format!("{bucket} = 0"));
        if case.select?.selection.is_empty() {
            query.head = query.head.replace('*', &Joined(table.columns.iter().map(|it| Quoted(&it.name))).to_string());
        }
    }
    let ttl = table.options.default_time_to_live;
    let options = key.clustering_order().into_iter().chain((ttl > 0).then(|| format!("default_time_to_live = {ttl}")));
    let create = format!("CREATE TABLE {name} ({}, {}){}", Joined(&columns), key.primary_key(&bucket), with(options));
    let also = if key.partition.is_empty() { format!(", with {bucket} = 0") } else { String::new() };
    let proposal = key.propose(case, "table", create, &query)?;
    Some(proposal.costing(format!("{upkeep}{also}.")))
}

/// `None` unless `query` is accepted after `setup`.
fn answer(case: &Case, step: &str, setup: Vec<String>, query: Draft) -> Option<Proposal> {
    let Work::Select(plan) = case.search.attempt(&setup, &query).ok()?.work else { return None };
    Some(Proposal { setup, differences: differences(case, case.select?, &plan), ..Proposal::new(step, [query]) })
}

/// A copy keeps its column's mask, and is never static.
fn definition(table: &Table, column: &Column) -> String {
    format!("{} {}{}", Quoted(&column.name), column.ty, mask(table, column))
}

fn with(options: impl IntoIterator<Item = String>) -> String {
    let words = [" WITH "].into_iter().chain(std::iter::repeat(" AND "));
    words.zip(options).map(|(word, option)| format!("{word}{option}")).collect()
}
