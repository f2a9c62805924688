//! `viewbuildstatus`.

use std::collections::BTreeMap;
use std::sync::Arc;

use cluster::{Coordinator, ViewProgress};

/// One line if the view is built, and otherwise a table of the nodes. None knows of a view that does not exist.
pub async fn build_status(coordinator: &Arc<Coordinator>, keyspace: &str, name: &str) -> String {
    let schema = coordinator.schema();
    let progress = match schema.table(keyspace, name).filter(|table| table.view.is_some()) {
        Some(view) if view.is_unbuilt_view() => coordinator.view_progress(view.id).await,
        Some(_) => return format!("{keyspace}.{name} has finished building"),
        None => BTreeMap::new(),
    };
    let mut rows = vec![("Host".to_owned(), "Info")];
    rows.extend(coordinator.nodes().into_iter().map(|node| {
        let state = match progress.get(&node.member.id) {
            Some(ViewProgress::Done) => "SUCCESS",
            Some(_) => "STARTED",
            None => "UNKNOWN",
        };
        (format!("/{}", node.member.address.ip()), state)
    }));
    let width = rows.iter().map(|(host, _)| host.len()).max().unwrap_or(0);
    let table = String::from_iter(rows.iter().map(|(host, state)| format!("{host:width$} {state:7}\n")));
    format!("{keyspace}.{name} has not finished building; node status is below.\n\n{table}")
}
