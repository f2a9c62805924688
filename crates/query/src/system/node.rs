//! The rows of the `system` keyspace.

use cluster::{Coordinator, NodeStatus, Standing};
use model::CqlResult;
use model::schema::Schema;
use model::types::composite::build_list;
use model::types::number::address;

use super::row::Rows;
use crate::builds;

/// Drivers choose their protocol and their schema queries by this, so it is the Cassandra that Helenus stands in for.
pub const RELEASE_VERSION: &str = "5.0.9";
const CQL_VERSION: &str = "3.4.7";

pub fn put_rows(rows: &mut Rows, coordinator: &Coordinator) -> CqlResult<()> {
    match &*rows.table.name {
        "IndexInfo" => put_built_indexes(rows, coordinator),
        "built_views" => put_built_views(rows, &coordinator.schema()),
        _ => put_nodes(rows, coordinator),
    }
}

/// Cassandra has the keyspace in the column `table_name`.
fn put_built_indexes(rows: &mut Rows, coordinator: &Coordinator) -> CqlResult<()> {
    coordinator.schema().tables().try_for_each(|table| {
        let mut built = table.indexes.iter().filter(|index| builds::of_index(coordinator, table, index).is_none());
        built.try_for_each(|index| rows.put(&[&table.keyspace, &index.name], []))
    })
}

fn put_built_views(rows: &mut Rows, schema: &Schema) -> CqlResult<()> {
    let mut built = schema.tables().filter(|table| table.view.as_ref().is_some_and(|view| view.is_built));
    built.try_for_each(|view| rows.put(&[&view.keyspace, &view.name], [("status_replicated", &[1][..])]))
}

/// A node never lists itself among its peers, nor one that is still joining.
fn put_nodes(rows: &mut Rows, coordinator: &Coordinator) -> CqlResult<()> {
    let (table, local) = (rows.table, coordinator.local());
    for NodeStatus { member, is_me, epoch, generation, standing, .. } in coordinator.nodes() {
        let port = |port: u16| i32::from(port).to_be_bytes();
        let (ip, client_ip) = (address(member.storage_address.ip()), address(member.address.ip()));
        let (client_port, storage_port) = (port(member.address.port()), port(member.storage_address.port()));
        let key: &[&[u8]] = match (&*table.name, is_me) {
            _ if standing == Standing::Joining => continue,
            ("local", true) => &[b"local"],
            ("peers", false) => &[&ip],
            ("peers_v2", false) => &[&ip, &storage_port],
            _ => continue,
        };
        let mut tokens = Vec::from_iter(member.tokens.iter().map(|&token| local.partitioner.token_text(token)));
        tokens.sort_unstable();
        let version = Schema::version_at(epoch);
        let cells: [(_, &[u8]); _] = [
            ("bootstrapped", b"COMPLETED"),
            ("broadcast_address", &ip),
            ("broadcast_port", &storage_port),
            ("cluster_name", local.cluster_name.as_bytes()),
            ("cql_version", CQL_VERSION.as_bytes()),
            ("data_center", member.data_center.as_bytes()),
            ("gossip_generation", &(generation.max(local.started_at.into()) as u32).to_be_bytes()),
            ("host_id", member.id.as_bytes()),
            ("listen_address", &ip),
            ("listen_port", &storage_port),
            ("native_address", &client_ip),
            ("native_port", &client_port),
            ("native_protocol_version", b"5"),
            ("partitioner", local.partitioner.class_name().as_bytes()),
            ("rack", member.rack.as_bytes()),
            ("release_version", RELEASE_VERSION.as_bytes()),
            ("rpc_address", &client_ip),
            ("rpc_port", &client_port),
            ("schema_version", version.as_bytes()),
            ("tokens", &build_list(&tokens)),
        ];
        rows.put(key, cells.into_iter().filter(|(name, _)| table.column(name).is_some()))?;
    }
    Ok(())
}
