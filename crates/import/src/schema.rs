//! Gives the server what it lacks of the snapshot's schema, and checks that what it has can take the data.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use cql::syntax::ast::{Ddl, Joined, Statement, TableChange};
use cql::syntax::{parse, script};
use model::CqlType;
use model::schema::{Column, Keyspace, Quoted, Table};
use query::Offline;

use crate::definition::{Definition, Name, uncommented};
use crate::find::Source;
use crate::server::Server;

/// The replicas in each data centre of a keyspace that has to be created, as far as there are nodes.
const REPLICAS: usize = 3;

/// Gives the server's table for each of the snapshot's.
pub fn make(server: &Server, sources: &[Source]) -> Result<BTreeMap<Name, Arc<Table>>> {
    let mut targets = BTreeMap::new();
    for sources in sources.chunk_by(|one, next| one.definition.name.0 == next.definition.name.0) {
        let mut definitions = Vec::from_iter(sources.iter().map(|source| &source.definition));
        definitions.sort_by_key(|definition| definition.table.is_none());
        let name = &definitions[0].name.0;
        make_keyspace(server, name).with_context(|| format!("cannot create keyspace {}", Quoted(name)))?;

        let before = describe(server, name)?;
        for definition in &definitions {
            if let Some((target, saved)) = before.table(&definition.name.1).zip(definition.table.as_ref()) {
                if Some(target.uuid) != definition.id {
                    check(target, saved).with_context(|| differs(definition, saved))?;
                }
                check_drops(target, saved, Some(target.uuid) == definition.id)?;
            }
            for statement in definition.statements.iter().filter(|it| is_needed(it, definition, &before)) {
                let (start, path) = (statement.lines().next().unwrap_or_default(), definition.path.display());
                server
                    .run(statement)
                    .with_context(|| format!("cannot run `{}` of {path}", start.trim_end_matches(" (")))?;
            }
        }
        let after = describe(server, name)?;
        for definition in definitions {
            let Some(table) = &definition.table else { continue };
            let target = after.table(&table.name).with_context(|| format!("{table} has just been dropped"))?;
            check(target, table).with_context(|| differs(definition, table))?;
            targets.insert(definition.name.clone(), target.clone());
        }
    }
    Ok(targets)
}

/// A snapshot does not tell its keyspace's replication.
fn make_keyspace(server: &Server, name: &str) -> Result<()> {
    let names = server.run("SELECT keyspace_name FROM system_schema.keyspaces")?.into_rows_result()?;
    if names.rows::<(&str,)>()?.collect::<Result<BTreeSet<_>, _>>()?.contains(&(name,)) {
        return Ok(());
    }
    let data_centers = server.data_centers();
    let factors =
        data_centers.iter().map(|(name, nodes)| format!("'{}': {}", name.replace('\'', "''"), REPLICAS.min(*nodes)));
    let replication = format!("{{'class': 'NetworkTopologyStrategy', {}}}", Joined(factors));
    server.run(&format!("CREATE KEYSPACE IF NOT EXISTS {} WITH replication = {replication}", Quoted(name)))?;
    eprintln!("note: created keyspace {} with replication = {replication}", Quoted(name));
    Ok(())
}

fn describe(server: &Server, keyspace: &str) -> Result<Arc<Keyspace>> {
    let mut offline = Offline::default();
    let rows = server.run(&format!("DESCRIBE KEYSPACE {} WITH INTERNALS", Quoted(keyspace)))?.into_rows_result()?;
    for row in rows.rows::<(&str, &str, &str, &str)>()? {
        for piece in script::statements(&uncommented(row?.3)) {
            offline.apply(piece.text).with_context(|| format!("cannot follow the server's {}", piece.text))?;
        }
    }
    offline.catalog().keyspace(keyspace).cloned().context("the server has described another keyspace")
}

/// A table that has the snapshot's id may be the work of an import that was cut short, or of an earlier snapshot, and is
/// given the rest. In one that someone has made, only a column that Cassandra has dropped and added again is made anew.
fn is_needed(statement: &str, definition: &Definition, present: &Keyspace) -> bool {
    let Some(table) = present.table(&definition.name.1) else { return true };
    let Ok(Statement::Ddl(ddl)) = parse(statement).map(|parsed| parsed.statement) else { return true };
    let Some(saved) = &definition.table else { return false };
    let is_ours = Some(table.uuid) == definition.id;
    match ddl {
        Ddl::AlterTable { change: TableChange::Drop { columns, .. }, .. } => {
            columns.iter().all(|name| lacks_drop(table, saved, name) && (is_ours || saved.column(name).is_some()))
        }
        Ddl::AlterTable { change: TableChange::Add { columns, .. }, .. } => {
            columns.iter().all(|it| lacks_drop(table, saved, &it.name) || lacks_add(table, saved, &it.name))
        }
        Ddl::CreateIndex(index) => is_ours && index.name.is_none_or(|name| present.index(&name).is_none()),
        _ => false,
    }
}

fn dropped_at(table: &Table, name: &str) -> Option<i64> {
    table.dropped.iter().filter(|it| it.column.name == name).map(|it| it.dropped_at_micros).max()
}

/// Whether the target's column may have values that Cassandra has dropped.
fn lacks_drop(target: &Table, saved: &Table, name: &str) -> bool {
    target.column(name).is_some() && dropped_at(target, name) < dropped_at(saved, name)
}

/// Whether an import was cut short between dropping the column and adding it again.
fn lacks_add(target: &Table, saved: &Table, name: &str) -> bool {
    target.column(name).is_none() && dropped_at(saved, name).is_some_and(|at| dropped_at(target, name) == Some(at))
}

/// Tells of the columns whose drops will still differ, and keeps a mask from being lost with its column.
fn check_drops(target: &Table, saved: &Table, is_ours: bool) -> Result<()> {
    for Column { name, id, .. } in &target.columns {
        let (column, is_saved) = (format!("column {} of {target}", Quoted(name)), saved.column(name).is_some());
        if is_saved && dropped_at(target, name) > dropped_at(saved, name) {
            eprintln!("note: the server has dropped {column} since, which hides the values that were written before");
        } else if !is_ours && lacks_drop(target, saved, name) {
            if !is_saved {
                eprintln!("note: Cassandra has dropped {column}, which keeps whatever it has on the server");
            } else if target.masks.iter().any(|mask| mask.column == *id) {
                bail!("{column} has to be dropped and added again, as in Cassandra. Set its mask after the import");
            }
        }
    }
    Ok(())
}

fn differs(definition: &Definition, table: &Table) -> String {
    format!("the server's {table} differs from {}", definition.path.display())
}

/// The target may have more columns and fields, and other options.
fn check(target: &Table, saved: &Table) -> Result<()> {
    let shape = |table: &Table| (table.partition_key_len, table.clustering_len, table.compact, table.view.is_some());
    if shape(target) != shape(saved) {
        bail!("it has another primary key, or is another kind of table");
    }
    for Column { name, ty, kind, .. } in &saved.columns {
        match target.column(name) {
            None if lacks_add(target, saved, name) => {}
            None => bail!("it has no column {}", Quoted(name)),
            Some(column) if column.kind != *kind => bail!("its column {} has another role or order", Quoted(name)),
            Some(column) if !holds(&column.ty, ty) => bail!("its column {} is not of the same type {ty}", Quoted(name)),
            Some(_) => {}
        }
    }
    Ok(())
}

fn holds(target: &CqlType, saved: &CqlType) -> bool {
    let has_its_fields = match (target, saved) {
        (CqlType::User { definition: target, .. }, CqlType::User { definition: saved, .. }) => target
            .fields
            .iter()
            .take(saved.fields.len())
            .map(|field| &field.0)
            .eq(saved.fields.iter().map(|field| &field.0)),
        _ => true,
    };
    has_its_fields
        && target.to_string() == saved.to_string()
        && target.children().zip(saved.children()).all(|(target, saved)| holds(target, saved))
}
