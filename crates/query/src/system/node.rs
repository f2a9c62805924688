//! The rows of the `system` keyspace.

use std::net::IpAddr;

use cluster::LocalNode;
use model::CqlResult;
use model::types::composite::build_list;
use uuid::Uuid;

use super::row::Rows;

/// Drivers choose their protocol and their schema queries by this, so it is the Cassandra that Helenus stands in for.
const RELEASE_VERSION: &str = "5.0.9";
const CQL_VERSION: &str = "3.4.7";

/// Cassandra's port between nodes. Drivers use it only as part of a node's name.
pub const INTERNODE_PORT: u16 = 7000;

/// Only `local` has a row: a node never lists itself among its peers, and there are no size estimates.
pub fn put_rows(rows: &mut Rows, node: &LocalNode, schema_version: Uuid) -> CqlResult<()> {
    if rows.table.name != "local" {
        return Ok(());
    }
    let address = match node.address.ip() {
        IpAddr::V4(address) => address.octets().to_vec(),
        IpAddr::V6(address) => address.octets().to_vec(),
    };
    let port = |port: u16| i32::from(port).to_be_bytes();
    let cells: [(_, &[u8]); _] = [
        ("bootstrapped", b"COMPLETED"),
        ("broadcast_address", &address),
        ("broadcast_port", &port(INTERNODE_PORT)),
        ("cluster_name", node.cluster_name.as_bytes()),
        ("cql_version", CQL_VERSION.as_bytes()),
        ("data_center", node.data_center.as_bytes()),
        ("gossip_generation", &node.started_at.to_be_bytes()),
        ("host_id", node.host_id.as_bytes()),
        ("listen_address", &address),
        ("listen_port", &port(INTERNODE_PORT)),
        ("native_protocol_version", b"5"),
        ("partitioner", node.partitioner.class_name().as_bytes()),
        ("rack", node.rack.as_bytes()),
        ("release_version", RELEASE_VERSION.as_bytes()),
        ("rpc_address", &address),
        ("rpc_port", &port(node.address.port())),
        ("schema_version", schema_version.as_bytes()),
        ("tokens", &build_list(&node.tokens)),
    ];
    rows.put(&["local"], cells)
}
