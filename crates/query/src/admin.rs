//! Runs the ADMIN statements, which stand in for nodetool.

use std::sync::Arc;

use cluster::{Coordinator, Damage};
use cql::Catalog;
use cql::syntax::ast::{Admin, QualifiedName};
use model::request::ResultSink;
use model::schema::{Table, TableId};
use model::{CqlResult, invalid};
use serde_json::json;

use crate::builds;
use crate::database::Database;
use crate::nodetool::verb::{Invocation, Style, Tables, Verb};
use crate::nodetool::{self, Report, View, activity, movement, snapshots};
use crate::request::Outcome;
use crate::system::RELEASE_VERSION;

/// Returns once the work is done.
pub async fn execute(
    database: &Database,
    catalog: &Catalog<'_>,
    statement: &Admin<'_>,
    sink: &mut dyn ResultSink,
) -> CqlResult<Outcome> {
    let Invocation { verb, style } = match parse(statement)? {
        Ok(invocation) => invocation,
        Err(help) => return Ok(Report::new(help, json!({})).send(false, sink)),
    };
    Ok(run(database, catalog, &verb, style).await?.send(style.json, sink))
}

/// The command, or else the help that it asks for.
pub(crate) fn parse(statement: &Admin) -> CqlResult<Result<Invocation, String>> {
    match Invocation::from_words(&statement.words) {
        Err(error) if error.use_stderr() => {
            Err(invalid!("{}", error.to_string().trim_start_matches("error: ").trim_end()))
        }
        parsed => Ok(parsed.map_err(|help| help.to_string())),
    }
}

async fn run(database: &Database, catalog: &Catalog<'_>, verb: &Verb, style: Style) -> CqlResult<Report> {
    let coordinator = database.coordinator();
    let view = |keyspace| View::new(database, catalog.user, keyspace, style);
    let done = |()| Report::done();
    Ok(match verb {
        Verb::Status { keyspace } => {
            view(keyspace.as_deref()).await?.status(coordinator.repair_status().await.as_ref())
        }
        Verb::Info { tokens } => view(None).await?.info(*tokens),
        Verb::Ring { keyspace } => view(keyspace.as_deref()).await?.ring(),
        Verb::DescribeCluster => view(None).await?.describe_cluster(),
        Verb::GetEndpoints { keyspace, table: name, key } => {
            nodetool::endpoints(coordinator, catalog, table(catalog, keyspace, name)?, key, style)?
        }
        Verb::GossipInfo => view(None).await?.gossip_info(),
        Verb::Version { verbose } => version(*verbose),

        Verb::TableStats(wanted) => nodetool::table_stats(database, catalog, wanted)?,
        Verb::TableHistograms { names } => nodetool::table_histograms(database, catalog, names)?,
        Verb::CompactionStats { human_readable, vtable } => {
            activity::compaction_stats(database, *human_readable, *vtable)
        }
        Verb::TpStats(_) => activity::pool_stats(database),
        Verb::TopPartitions(wanted) => nodetool::top_partitions(database, catalog, wanted).await?,
        Verb::RefreshSizeEstimates => {
            database.monitor().estimates.clear();
            Report::done()
        }
        Verb::StopDaemon => {
            coordinator.ask_to_stop();
            Report::done()
        }
        Verb::NetStats { human_readable } => movement::netstats(coordinator, *human_readable, style).await,
        Verb::Decommission { force } => done(coordinator.decommission(*force).await?),
        Verb::RemoveNode { id, force } => done(coordinator.remove_node(*id, *force).await?),
        Verb::Abandon { ids, recover_metadata } => {
            done(coordinator.abandon(ids.iter().copied().collect(), *recover_metadata).await?)
        }
        Verb::Abort => movement::aborted(&coordinator.abort_movement().await?),
        Verb::Rebuild => {
            coordinator.await_rest().await;
            Report::done()
        }
        Verb::Cleanup(tables) => done(tables.ids(catalog).map(|_| coordinator.await_cleanup())?.await?),
        Verb::Repair { partitioner_range, tables, .. } => {
            let ids = tables.ids(catalog)?;
            movement::repaired(&match partitioner_range {
                true => coordinator.repair_own_share(&ids).await?,
                false => coordinator.repair(tables.keyspace.as_ref().map(|_| ids)).await?,
            })
        }
        Verb::Drain => done(coordinator.drain()?),

        Verb::Flush(tables) => done(coordinator.flush(&tables.ids(catalog)?)?),
        Verb::Compact { tables, .. } => done(coordinator.compact(&tables.ids(catalog)?)?),
        Verb::Verify { tables, .. } => find_damage(coordinator, &tables.stored(catalog)?, false).await?,
        Verb::Scrub { tables, .. } => find_damage(coordinator, &tables.stored(catalog)?, true).await?,
        Verb::RebuildIndex { names } => done(coordinator.rebuild_indexes(indexed_table(catalog, names)?)?),
        Verb::ViewBuildStatus { names } => nodetool::view_build_status(coordinator, names).await?,
        Verb::BuildStatus(tables) => {
            let rows = builds::status(coordinator, catalog.user, &tables.stored(catalog)?).await;
            Report::table(["name", "kind", "table", "state"], &rows)
        }

        Verb::Snapshot(wanted) => snapshots::take(coordinator, catalog, wanted)?,
        Verb::ListSnapshots { tables, .. } => snapshots::list(coordinator, tables)?,
        Verb::ClearSnapshot(wanted) => snapshots::clear(coordinator, wanted)?,
        Verb::Restore { tag, tables: Tables { keyspace, tables } } => {
            let named = Vec::from_iter(tables.iter().map(String::as_str));
            done(coordinator.restore(tag, keyspace.as_deref(), &named).await?)
        }
    })
}

fn version(verbose: bool) -> Report {
    const OURS: &str = env!("CARGO_PKG_VERSION");
    let more = if verbose { format!("HelenusVersion: {OURS}") } else { String::new() };
    let json = json!({"release_version": RELEASE_VERSION, "helenus_version": OURS});
    Report::new(format!("ReleaseVersion: {RELEASE_VERSION}\n{more}"), json)
}

async fn find_damage(coordinator: &Arc<Coordinator>, tables: &[Arc<Table>], scrubs: bool) -> CqlResult<Report> {
    let mut rows = Vec::new();
    for table in tables {
        let found = if scrubs { coordinator.scrub(table).await? } else { coordinator.verify(table.id)? };
        rows.extend(found.into_iter().map(|Damage { error, tokens }| {
            let (first, last) = coordinator.local().partitioner.tokens_between(tokens);
            [table.to_string(), first.to_string(), last.to_string(), error.to_string()]
        }));
    }
    let mut report = Report::table(["table", "first_token", "last_token", "problem"], &rows);
    if rows.is_empty() {
        report.text = "no damage found".into();
    } else if scrubs {
        report.text += "What these parts held is lost, deletions too. A pre-scrub snapshot has the files as they were.";
    }
    Ok(report.failing_if(!rows.is_empty() && !scrubs, "found damage; `helenus scrub` saves the rest of these files"))
}

/// As for nodetool, an index may be given as `table.index`.
fn indexed_table(catalog: &Catalog, names: &[String]) -> CqlResult<TableId> {
    let Some(([keyspace, name], indexes @ [_, ..])) = names.split_first_chunk() else {
        return Err(invalid!("rebuild_index requires ks, cf and idx args"));
    };
    let table = table(catalog, keyspace, name)?;
    let mut indexes = indexes.iter().map(|index| index.strip_prefix(&format!("{name}.")).unwrap_or(index));
    match indexes.find(|&name| table.indexes.iter().all(|index| index.name != name)) {
        Some(name) => Err(invalid!("Table {table} has no index {name}")),
        None => Ok(table.id),
    }
}

fn table<'a>(catalog: &Catalog<'a>, keyspace: &str, name: &str) -> CqlResult<&'a Arc<Table>> {
    Ok(catalog.table(&QualifiedName { keyspace: None, name: name.into() }, Some(keyspace))?.1)
}

impl Tables {
    /// From `keyspace` or `keyspace.table`.
    pub(crate) fn dotted(name: &str) -> Self {
        let mut parts = name.trim().splitn(2, '.').map(String::from);
        Self { keyspace: parts.next(), tables: parts.collect() }
    }

    /// System tables may be named, but have nothing on disk.
    pub(crate) fn stored(&self, catalog: &Catalog) -> CqlResult<Vec<Arc<Table>>> {
        let mut tables: Vec<_> = match (&self.keyspace, &self.tables[..]) {
            (None, _) => catalog.user.tables().collect(),
            (Some(name), []) => catalog
                .keyspace(name)
                .ok_or_else(|| invalid!("keyspace {name} does not exist"))?
                .tables
                .values()
                .collect(),
            (Some(keyspace), names) => {
                names.iter().map(|name| table(catalog, keyspace, name)).collect::<CqlResult<_>>()?
            }
        };
        tables.sort_by_key(|table| table.id);
        tables.dedup_by_key(|table| table.id);
        Ok(tables.into_iter().filter(|table| !table.is_system()).cloned().collect())
    }

    fn ids(&self, catalog: &Catalog) -> CqlResult<Vec<TableId>> {
        Ok(self.stored(catalog)?.iter().map(|table| table.id).collect())
    }
}
