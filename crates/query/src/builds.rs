//! How far indexes and views have come in taking in the rows that their tables had before them.

use std::sync::Arc;

use cluster::{Coordinator, ViewProgress};
use model::index::Indexer;
use model::schema::{Index, Schema, Table};

/// The share of this node's rows that `index` has, or `None` once it has them all.
pub fn of_index(coordinator: &Coordinator, table: &Table, index: &Index) -> Option<f64> {
    let id = Indexer::new(table, index, coordinator.local().partitioner).id;
    let (done, total) = coordinator.index_progress(table.id, id);
    (done < total).then(|| done as f64 / total as f64)
}

/// The name, kind, table and state on this node of each index and view of `tables`.
pub async fn status(coordinator: &Arc<Coordinator>, schema: &Schema, tables: &[Arc<Table>]) -> Vec<[String; 4]> {
    let mut rows = Vec::new();
    for table in tables {
        for index in &table.indexes {
            let state = of_index(coordinator, table, index).map_or("built".into(), building);
            rows.push([index.name.clone(), "index".into(), table.to_string(), state]);
        }
        let views = schema.keyspace(&table.keyspace).into_iter().flat_map(|keyspace| keyspace.views_of(&table.name));
        for view in Vec::from_iter(views) {
            rows.push([view.name.clone(), "view".into(), table.to_string(), view_state(coordinator, view).await]);
        }
    }
    rows
}

async fn view_state(coordinator: &Arc<Coordinator>, view: &Table) -> String {
    if !view.is_unbuilt_view() {
        return "built".into();
    }
    match coordinator.view_progress(view.id).await.get(&coordinator.local().host_id) {
        Some(&ViewProgress::Scanning(share)) => building(share.into()),
        _ => "waiting for other nodes".into(),
    }
}

fn building(share: f64) -> String {
    format!("building, {}%", (share * 100.0).floor())
}
