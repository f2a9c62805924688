//! `viewbuildstatus`.

use std::collections::BTreeMap;
use std::sync::Arc;

use cluster::{Coordinator, ViewProgress};
use model::{CqlResult, invalid};
use serde_json::{Value, json};

use super::Report;

/// One line if the view is built, and otherwise a table of the nodes. None knows of a view that does not exist.
pub async fn view_build_status(coordinator: &Arc<Coordinator>, names: &[String]) -> CqlResult<Report> {
    let [keyspace, name] = Vec::from_iter(names.iter().flat_map(|names| names.split('.')))[..] else {
        return Err(invalid!("viewbuildstatus requires keyspace and view name arguments"));
    };
    let schema = coordinator.schema();
    let progress = match schema.table(keyspace, name).filter(|table| table.view.is_some()) {
        Some(view) if view.is_unbuilt_view() => coordinator.view_progress(view.id).await,
        Some(_) => return Ok(Report::new(format!("{keyspace}.{name} has finished building"), json!({"built": true}))),
        None => BTreeMap::new(),
    };
    let mut rows = vec![("Host".to_owned(), "Info")];
    rows.extend(coordinator.nodes().into_iter().map(|node| {
        let state = match progress.get(&node.member.id) {
            Some(ViewProgress::Done) => "SUCCESS",
            Some(_) => "STARTED",
            None => "UNKNOWN",
        };
        (format!("/{}", node.member.storage_address.ip()), state)
    }));
    let width = rows.iter().map(|(host, _)| host.len()).max().unwrap_or(0);
    let table = String::from_iter(rows.iter().map(|(host, state)| format!("{host:width$} {state:7}\n")));
    let text = format!("{keyspace}.{name} has not finished building; node status is below.\n\n{table}");
    let nodes = Value::from_iter(rows[1..].iter().map(|(host, state)| (&host[1..], *state)));
    Ok(Report::new(text, json!({"built": false, "nodes": nodes})).failing_if(true, "the view is not built"))
}
