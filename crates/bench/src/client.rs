//! The stock driver, set up to spend as little as it can on each request.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use scylla::client::execution_profile::ExecutionProfile;
use scylla::client::session::Session;
use scylla::client::session_builder::SessionBuilder;
use scylla::policies::load_balancing::{NodeIdentifier, SingleTargetLoadBalancingPolicy};
use scylla::policies::retry::FallthroughRetryPolicy;
use scylla::response::PagingState;
use scylla::response::query_result::QueryRowsResult;
use scylla::serialize::row::SerializeRow;
use scylla::statement::SerialConsistency;
use scylla::statement::batch::Batch;
use scylla::statement::prepared::PreparedStatement;

use crate::args::{Args, Compression};

/// A session whose current keyspace is the benchmark's.
pub struct Client {
    session: Session,
}

impl Client {
    pub async fn connect(args: &Args) -> Result<Self> {
        // A retry would hide a failure, and a timeout costs a timer per request: the pass has one watchdog instead.
        let profile = ExecutionProfile::builder()
            .consistency(args.consistency.into())
            .serial_consistency(Some(SerialConsistency::Serial))
            .retry_policy(Arc::new(FallthroughRetryPolicy))
            .request_timeout(None);
        let mut handle = profile.clone().build().into_handle();
        let address = args.address();
        let session = (args.credentials.apply(SessionBuilder::new())?)
            .known_node_addr(address)
            .default_execution_profile_handle(handle.clone())
            .compression(args.compression.map(|compression| match compression {
                Compression::Lz4 => scylla::frame::Compression::Lz4,
                Compression::Snappy => scylla::frame::Compression::Snappy,
            }))
            .write_coalescing(true)
            .fetch_schema_metadata(false)
            .auto_await_schema_agreement(false)
            .build()
            .await
            .with_context(|| format!("cannot connect to a CQL server at {address}"))?;
        if let [node] = session.get_cluster_state().get_nodes_info() {
            let no_routing = SingleTargetLoadBalancingPolicy::new(NodeIdentifier::Node(node.clone()), None);
            handle.map_to_another_profile(profile.load_balancing_policy(no_routing).build());
        }

        let client = Self { session };
        client.create_keyspace(&args.keyspace, args.replicas).await?;
        client.session.use_keyspace(&args.keyspace, false).await?;
        Ok(client)
    }

    /// Keeps a keyspace that exists, unless it would be measured with other than the `replicas` asked for.
    async fn create_keyspace(&self, name: &str, replicas: Option<u16>) -> Result<()> {
        let replication = format!("{{'class': 'SimpleStrategy', 'replication_factor': {}}}", replicas.unwrap_or(1));
        self.define(&format!("CREATE KEYSPACE IF NOT EXISTS {name} WITH replication = {replication}")).await?;
        let Some(replicas) = replicas else { return Ok(()) };
        let select = format!("SELECT replication FROM system_schema.keyspaces WHERE keyspace_name = '{name}'");
        let (found,): (HashMap<String, String>,) = self.query(select).await?.single_row()?;
        ensure!(
            found.get("replication_factor") == Some(&replicas.to_string()),
            "keyspace {name} exists with replication {found:?}, not a factor of {replicas}: choose another --keyspace"
        );
        Ok(())
    }

    /// Runs a schema statement and, in a cluster, waits until every node has it.
    pub async fn define(&self, cql: &str) -> Result<()> {
        self.run(cql).await?;
        if self.session.get_cluster_state().get_nodes_info().len() > 1 {
            self.session.await_schema_agreement().await?;
        }
        Ok(())
    }

    /// Runs an unprepared statement that returns no rows.
    pub async fn run(&self, cql: &str) -> Result<()> {
        self.session.query_unpaged(cql, ()).await.with_context(|| cql.to_owned())?;
        Ok(())
    }

    /// Runs an unprepared statement that returns rows.
    pub async fn query(&self, cql: String) -> Result<QueryRowsResult> {
        Ok(self.session.query_unpaged(cql, ()).await?.into_rows_result()?)
    }

    pub async fn prepare(&self, cql: &str) -> Result<PreparedStatement> {
        let mut statement = self.session.prepare(cql).await.with_context(|| cql.to_owned())?;
        // A conditional write has no result columns until it has run, so there is nothing to cache.
        let has_columns = statement.get_current_result_set_col_specs().get().len() > 0;
        statement.set_use_cached_result_metadata(has_columns);
        Ok(statement)
    }

    pub async fn write(&self, statement: &PreparedStatement, values: impl SerializeRow) -> Result<()> {
        Ok(self.session.execute_unpaged(statement, values).await?.result_not_rows()?)
    }

    pub async fn write_batch(&self, batch: &Batch, values: &[impl SerializeRow]) -> Result<()> {
        Ok(self.session.batch(batch, values).await?.result_not_rows()?)
    }

    /// Reads an answer that is known to be small.
    pub async fn read(&self, statement: &PreparedStatement, values: impl SerializeRow) -> Result<QueryRowsResult> {
        Ok(self.session.execute_unpaged(statement, values).await?.into_rows_result()?)
    }

    /// Reads an answer of any size, handing each page to `on_page`.
    pub async fn read_pages(
        &self,
        statement: &PreparedStatement,
        values: impl SerializeRow,
        mut on_page: impl FnMut(&QueryRowsResult) -> Result<()>,
    ) -> Result<()> {
        let mut state = Some(PagingState::start());
        while let Some(from) = state {
            let (page, next) = self.session.execute_single_page(statement, &values, from).await?;
            on_page(&page.into_rows_result()?)?;
            state = next.into_paging_control_flow().continue_value();
        }
        Ok(())
    }
}
