//! Runs DESCRIBE. Its paging state is the schema's version and the number of rows already sent.

use std::collections::HashMap;

use cluster::Coordinator;
use cql::Catalog;
use cql::describe::{Description, describe};
use cql::syntax::ast::Describe;
use model::request::{ColumnSpec, Parameters, ResultSink};
use model::schema::Replication;
use model::types::composite::{build_list, build_map};
use model::{CqlError, CqlResult, CqlType, invalid};
use uuid::Uuid;

pub fn execute(
    coordinator: &Coordinator,
    catalog: &Catalog,
    statement: &Describe,
    current: Option<&str>,
    parameters: &Parameters,
    sink: &mut dyn ResultSink,
) -> CqlResult<()> {
    let version = catalog.user.version();
    let sent = parameters.paging_state.map_or(Ok(0), |state| rows_sent(state, version))?;
    let (items, with_statements) = match describe(&statement.target, catalog, current)? {
        Description::Names(items) => (items, false),
        Description::Statements(items) => (items, true),
        Description::Cluster => {
            let replication =
                current.and_then(|name| catalog.user.keyspace(name)).map(|keyspace| &keyspace.replication);
            cluster(coordinator, replication, sink);
            return Ok(());
        }
    };
    let names = ["keyspace_name", "type", "name"].into_iter().chain(with_statements.then_some("create_statement"));
    sink.begin(&names.map(|name| column(name, CqlType::Text)).collect::<Vec<_>>(), None);
    let mut rows = 0;
    for item in items.iter().skip(sent as usize).take(parameters.page_size.map_or(usize::MAX, |size| size as usize)) {
        let create = with_statements.then(|| item.create_statement(statement.internals));
        item.label().iter().chain(&create).for_each(|text| sink.cell(Some(text.as_bytes())));
        rows += 1;
    }
    let state =
        (parameters.page_size == Some(rows)).then(|| [&version.as_bytes()[..], &(sent + rows).to_be_bytes()].concat());
    sink.finish(rows, state.as_deref());
    Ok(())
}

fn rows_sent(state: &[u8], version: Uuid) -> CqlResult<u32> {
    let garbled = || CqlError::protocol("Invalid value for the paging state");
    let (earlier, sent) = state.split_first_chunk::<16>().ok_or_else(garbled)?;
    let sent = u32::from_be_bytes(sent.try_into().map_err(|_| garbled())?);
    if earlier != version.as_bytes() {
        return Err(invalid!(
            "The schema has changed since the previous page of the DESCRIBE statement result. \
             Please retry the DESCRIBE statement."
        ));
    }
    Ok(sent)
}

/// With a user's keyspace in use, the row also says who has the range that ends at each token.
fn cluster(coordinator: &Coordinator, replication: Option<&Replication>, sink: &mut dyn ResultSink) {
    let node = coordinator.local();
    let mut columns: Vec<_> = ["cluster", "partitioner", "snitch"].map(|name| column(name, CqlType::Text)).into();
    let ranges = replication.map(|replication| {
        columns.push(column("range_ownership", CqlType::map(CqlType::Text, CqlType::list(CqlType::Text).freeze())));
        let nodes =
            coordinator.nodes().into_iter().map(|node| (node.member.id, format!("/{}", node.member.storage_address)));
        let addresses: HashMap<_, _> = nodes.collect();
        let ranges = coordinator.ranges(replication).into_iter().map(|(token, owners)| {
            (node.partitioner.token_text(token), build_list(owners.iter().filter_map(|id| addresses.get(id))))
        });
        build_map(&CqlType::Text, ranges)
    });
    sink.begin(&columns, None);
    let partitioner = node.partitioner.class_name().trim_start_matches("org.apache.cassandra.dht.");
    let texts = [node.cluster_name.as_str(), partitioner, "SimpleSnitch"].map(str::as_bytes);
    texts.into_iter().chain(ranges.as_deref()).for_each(|value| sink.cell(Some(value)));
    sink.finish(1, None);
}

fn column(name: &str, ty: CqlType) -> ColumnSpec {
    ColumnSpec { keyspace: "system".into(), table: "describe".into(), name: name.into(), ty }
}
