//! Runs the ADMIN statements, which stand in for nodetool.

use std::sync::Arc;

use cluster::{Damage, SavedTable};
use cql::Catalog;
use cql::syntax::ast::{Admin, AdminVerb, QualifiedName};
use model::request::{ColumnSpec, ResultSink};
use model::schema::Table;
use model::{CqlResult, CqlType, invalid};

use crate::database::Database;
use crate::session::Outcome;
use crate::{builds, nodetool};

/// Returns once the work is done.
pub async fn execute(
    database: &Database,
    catalog: &Catalog<'_>,
    statement: &Admin<'_>,
    sink: &mut dyn ResultSink,
) -> CqlResult<Outcome> {
    let (coordinator, keyspace) = (database.coordinator(), statement.keyspace.as_deref());
    let named = Vec::from_iter(statement.tables.iter().map(|name| &**name));
    let tables = || stored_tables(catalog, statement);
    let ids = || tables().map(|tables| Vec::from_iter(tables.iter().map(|table| table.id)));
    match &statement.verb {
        AdminVerb::Flush => coordinator.flush(&ids()?)?,
        AdminVerb::Compact => coordinator.compact(&ids()?)?,
        AdminVerb::ClearSnapshot(tag) => coordinator.clear_snapshots(tag.as_deref())?,
        AdminVerb::Restore(tag) => coordinator.restore(tag, keyspace, &named).await?,
        AdminVerb::RebuildIndex(names) => {
            let [table] = &statement.tables[..] else {
                return Err(invalid!("REBUILD_INDEX needs a keyspace and one table"));
            };
            let (_, table) = catalog.table(&QualifiedName { keyspace: None, name: table.clone() }, keyspace)?;
            if let Some(name) = names.iter().find(|&name| table.indexes.iter().all(|index| index.name != *name)) {
                return Err(invalid!("Table {table} has no index {name}"));
            }
            coordinator.rebuild_indexes(table.id)?;
        }
        AdminVerb::BuildStatus => {
            return Ok(answer(
                ["name", "kind", "table", "state"],
                &builds::status(coordinator, catalog.user, &tables()?).await,
                sink,
            ));
        }
        AdminVerb::Report(report) => {
            let text = nodetool::report(database, catalog, report, statement).await?;
            return Ok(answer(["line"], &Vec::from_iter(text.lines().map(|line| [line.to_owned()])), sink));
        }
        AdminVerb::Verify | AdminVerb::Scrub => {
            let mut rows = Vec::new();
            for table in tables()? {
                let is_scrub = statement.verb == AdminVerb::Scrub;
                let found = if is_scrub { coordinator.scrub(&table).await? } else { coordinator.verify(table.id)? };
                rows.extend(found.into_iter().map(|Damage { error, tokens }| {
                    let (first, last) = coordinator.local().partitioner.tokens_between(tokens);
                    [table.to_string(), first.to_string(), last.to_string(), error.to_string()]
                }));
            }
            return Ok(answer(["table", "first_token", "last_token", "problem"], &rows, sink));
        }
        AdminVerb::Snapshot(tag) => {
            let tag = tag.as_deref().map_or_else(|| coordinator.next_timestamp().to_string(), str::to_owned);
            coordinator.take_snapshot(&tag, &tables()?)?;
            return Ok(answer(["snapshot"], &[[tag]], sink));
        }
        AdminVerb::ListSnapshots => {
            let is_wanted = |saved: &SavedTable| {
                keyspace.is_none_or(|keyspace| keyspace == saved.table.keyspace)
                    && (named.is_empty() || named.contains(&&*saved.table.name))
            };
            let rows = coordinator.saved_tables()?.into_iter().filter(is_wanted).map(|saved| {
                let taken_at = jiff::Timestamp::from_second(saved.taken_at_micros / 1_000_000).unwrap_or_default();
                [saved.tag, saved.table.to_string(), saved.bytes.to_string(), taken_at.to_string()]
            });
            return Ok(answer(["snapshot", "table", "bytes", "taken_at"], &Vec::from_iter(rows), sink));
        }
    }
    Ok(Outcome::Void)
}

/// A report for people, all in text.
fn answer<const N: usize>(names: [&str; N], rows: &[[String; N]], sink: &mut dyn ResultSink) -> Outcome {
    let column = |name: &str| ColumnSpec {
        keyspace: "system".into(),
        table: "admin".into(),
        name: name.into(),
        ty: CqlType::Text,
    };
    sink.begin(&names.map(column), None);
    rows.iter().flatten().for_each(|text| sink.cell(Some(text.as_bytes())));
    sink.finish(rows.len() as u32, None);
    Outcome::Rows
}

/// System tables may be named, but have nothing on disk.
fn stored_tables(catalog: &Catalog, statement: &Admin) -> CqlResult<Vec<Arc<Table>>> {
    let mut tables: Vec<_> = match (statement.keyspace.as_deref(), &statement.tables[..]) {
        (None, _) => catalog.user.tables().collect(),
        (Some(name), []) => {
            catalog.keyspace(name).ok_or_else(|| invalid!("keyspace {name} does not exist"))?.tables.values().collect()
        }
        (keyspace, names) => (names.iter())
            .map(|name| Ok(catalog.table(&QualifiedName { keyspace: None, name: name.clone() }, keyspace)?.1))
            .collect::<CqlResult<_>>()?,
    };
    tables.sort_by_key(|table| table.id);
    tables.dedup_by_key(|table| table.id);
    Ok(tables.into_iter().filter(|table| !table.is_system()).cloned().collect())
}
