//! `snapshot`, `listsnapshots` and `clearsnapshot`.

use std::collections::BTreeMap;

use cluster::{Coordinator, SavedTable};
use cql::Catalog;
use jiff::Timestamp;
use model::{CqlResult, invalid};
use serde_json::json;

use super::report::{Report, columns, size};
use super::verb::{ClearSnapshot, Snapshot, Tables};

fn list_or_all(names: &[String]) -> String {
    if names.is_empty() { "all keyspaces".into() } else { names.join(", ") }
}

pub fn take(coordinator: &Coordinator, catalog: &Catalog, wanted: &Snapshot) -> CqlResult<Report> {
    let Snapshot { tag, table, kt_list, keyspaces } = wanted;
    if table.is_some() && keyspaces.len() != 1 {
        return Err(invalid!("When specifying the table for a snapshot, you must specify one and only one keyspace"));
    }
    let of_keyspace = |name: &String| Tables { keyspace: Some(name.clone()), tables: Vec::from_iter(table.clone()) };
    let mut named =
        Vec::from_iter(keyspaces.iter().map(of_keyspace).chain(kt_list.iter().map(|it| Tables::dotted(it))));
    named.extend(named.is_empty().then(Tables::default));
    let mut tables = named.iter().map(|it| it.stored(catalog)).collect::<CqlResult<Vec<_>>>()?.concat();
    tables.sort_by_key(|table| table.id);
    tables.dedup_by_key(|table| table.id);

    let tag = tag.clone().unwrap_or_else(|| coordinator.next_timestamp().to_string());
    coordinator.take_snapshot(&tag, &tables)?;
    let names = if kt_list.is_empty() { list_or_all(keyspaces) } else { kt_list.join(",") };
    let text = format!(
        "Requested creating snapshot(s) for [{names}] with snapshot name [{tag}] and options {{skipFlush=false}}\n\
         Snapshot directory: {tag}"
    );
    Ok(Report::new(text, json!({"snapshot": tag, "tables": Vec::from_iter(tables.iter().map(|it| it.to_string()))})))
}

pub fn list(coordinator: &Coordinator, Tables { keyspace, tables }: &Tables) -> CqlResult<Report> {
    let mut saved = coordinator.saved_tables()?;
    saved.retain(|SavedTable { table, .. }| {
        keyspace.as_ref().is_none_or(|keyspace| *keyspace == table.keyspace)
            && (tables.is_empty() || tables.contains(&table.name))
    });
    let heads = ["Snapshot name", "Keyspace name", "Column family name", "True size", "Size on disk", "Creation time"];
    let mut rows = vec![Vec::from_iter(heads.into_iter().chain(["Expiration time"]).map(String::from))];
    let mut objects = Vec::new();
    for SavedTable { tag, table, bytes, own_bytes, taken_at_micros } in &saved {
        let time = format!("{:.3}", Timestamp::from_microsecond(*taken_at_micros).unwrap_or_default());
        let cells = [tag, &table.keyspace, &table.name, &size(*own_bytes), &size(*bytes), &time, ""];
        rows.push(cells.map(String::from).into());
        objects.push(json!({
            "snapshot": tag, "keyspace": table.keyspace, "table": table.name,
            "true_bytes": own_bytes, "bytes": bytes, "taken_at": time,
        }));
    }
    let total = size(saved.iter().map(|it| it.own_bytes).sum());
    let body = match saved[..] {
        [] => "There are no snapshots".into(),
        _ => format!("{}\nTotal TrueDiskSpaceUsed: {total}\n\n", columns(&rows, " ")),
    };
    Ok(Report::new(format!("Snapshot Details: \n{body}"), objects.into()))
}

pub fn clear(coordinator: &Coordinator, wanted: &ClearSnapshot) -> CqlResult<Report> {
    let ClearSnapshot { tag, older_than, older_than_timestamp, keyspaces, .. } = wanted;
    let now = coordinator.env().clock.micros();
    let before = (older_than.map(|age| i128::from(now) - age.as_micros()))
        .or(older_than_timestamp.map(|time| time.as_microsecond().into()));
    if before.is_none() && keyspaces.is_empty() {
        coordinator.clear_snapshots(tag.as_deref())?;
    } else {
        let tags = chosen(coordinator.saved_tables()?, wanted, before.unwrap_or(i128::MAX))?;
        tags.iter().try_for_each(|tag| coordinator.clear_snapshots(Some(tag)))?;
    }
    let which = tag.as_ref().map_or("[all snapshots]".into(), |tag| format!("snapshot name [{tag}]"));
    let age = (older_than.map(|age| format!(" older than {} seconds.", age.as_secs())))
        .or(older_than_timestamp.map(|time| format!(" older than timestamp {time}")))
        .unwrap_or_default();
    let text = format!("Requested clearing snapshot(s) for [{}] with {which}{age}", list_or_all(keyspaces));
    Ok(Report::new(text, json!({})))
}

/// A snapshot is one folder, and goes whole or not at all.
fn chosen(saved: Vec<SavedTable>, wanted: &ClearSnapshot, before_micros: i128) -> CqlResult<Vec<String>> {
    let mut snapshots = BTreeMap::<_, Vec<_>>::new();
    for SavedTable { tag, table, taken_at_micros, .. } in saved {
        if i128::from(taken_at_micros) < before_micros && wanted.tag.as_ref().is_none_or(|wanted| *wanted == tag) {
            snapshots.entry(tag).or_default().push(table.keyspace.clone());
        }
    }
    let is_named = |keyspace: &String| wanted.keyspaces.is_empty() || wanted.keyspaces.contains(keyspace);
    snapshots.retain(|_, keyspaces| keyspaces.iter().any(is_named));
    let whole = |(tag, keyspaces): (String, Vec<String>)| match keyspaces.iter().find(|it| !is_named(it)) {
        Some(other) => Err(invalid!("Snapshot '{tag}' also holds keyspace {other}, and can only be cleared whole")),
        None => Ok(tag),
    };
    snapshots.into_iter().map(whole).collect()
}
