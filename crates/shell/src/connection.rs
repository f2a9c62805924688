//! The driver's session with one node, which coordinates every statement.

use std::collections::HashSet;
use std::io::{IsTerminal, stdin};
use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use scylla::client::execution_profile::ExecutionProfile;
use scylla::client::session::Session;
use scylla::client::session_builder::SessionBuilder;
use scylla::deserialize::row::DeserializeRow;
use scylla::errors::ExecutionError;
use scylla::policies::retry::FallthroughRetryPolicy;
use scylla::policies::timestamp_generator::MonotonicTimestampGenerator;
use scylla::response::query_result::QueryResult;
use scylla::response::{PagingState, PagingStateResponse};
use scylla::serialize::row::SerializeRow;
use scylla::statement::{Consistency, Statement};
use uuid::Uuid;

use crate::console::note;

const MAX_AGREEMENT_WAIT: Duration = Duration::from_secs(10);
pub const POLL_INTERVAL: Duration = Duration::from_millis(10);

#[derive(Clone, PartialEq)]
pub struct Login {
    pub role: String,
    password: String,
}

impl Login {
    /// Asks for the password if there is none.
    pub fn new(role: &str, password: Option<&str>) -> Result<Self> {
        let ask = || rpassword::prompt_password("Password: ");
        let hint = if stdin().is_terminal() { "" } else { ". Set HELENUS_PASSWORD, or use --credentials" };
        let password = password.map_or_else(ask, |given| Ok(given.into()));
        let password = password.map_err(|error| anyhow::anyhow!("Could not ask for a password: {error}{hint}"))?;
        Ok(Self { role: role.into(), password })
    }
}

/// All that it takes to connect, or to connect again.
#[derive(Clone)]
pub struct Target {
    pub host: String,
    pub port: u16,
    pub login: Option<Login>,
    pub keyspace: Option<String>,
    pub least_cql_version: Option<String>,
    pub connect_timeout: Duration,
    pub request_timeout: Duration,
    /// Set up for TLS, if that is wanted.
    pub driver: SessionBuilder,
}

#[derive(Clone)]
pub struct Connection {
    /// Its keyspace follows USE.
    pub target: Target,
    pub address: SocketAddr,
    pub session: Arc<Session>,
    pub node: Node,
}

#[derive(Clone, Default, scylla::DeserializeRow)]
pub struct Node {
    pub cluster_name: String,
    pub data_center: String,
    pub partitioner: String,
    pub release_version: String,
    pub cql_version: String,
}

impl Connection {
    pub async fn open(target: Target) -> Result<Self> {
        let Target { host, port, connect_timeout, .. } = &target;
        let addresses = (&**host, *port).to_socket_addrs().with_context(|| format!("cannot find {host}"))?;
        // A node listens on one address, and `localhost` may name two.
        let address = addresses.min_by_key(SocketAddr::is_ipv6).with_context(|| format!("{host} has no address"))?;
        // A retry could apply a write twice.
        let profile = ExecutionProfile::builder()
            .consistency(Consistency::One)
            .request_timeout(Some(target.request_timeout))
            .retry_policy(Arc::new(FallthroughRetryPolicy));
        let mut driver = bench::one_node::only(address, target.driver.clone())
            .default_execution_profile_handle(profile.build().into_handle())
            .timestamp_generator(Arc::new(MonotonicTimestampGenerator::new().without_warnings()))
            .connection_timeout(*connect_timeout)
            .fetch_schema_metadata(false)
            .auto_await_schema_agreement(false);
        if let Some(Login { role, password }) = &target.login {
            driver = driver.user(role, password);
        }
        // The driver's own limit does not cover a server that accepts and then says nothing.
        let session = tokio::time::timeout(*connect_timeout, driver.build()).await;
        let session = session.ok().with_context(|| format!("no answer from {address} in {connect_timeout:?}"))?;
        let session = session.map_err(|error| crate::failure::of_connecting(address, &error))?;
        if let Some(keyspace) = &target.keyspace {
            session.query_unpaged(format!("USE {}", model::schema::Quoted(keyspace)), ()).await?;
        }
        let local = "SELECT cluster_name, data_center, partitioner, release_version, cql_version FROM system.local";
        let node: Node = session.query_unpaged(local, ()).await?.into_rows_result()?.first_row()?;
        if let Some(least) = &target.least_cql_version {
            let numbers = |version: &str| version.split('.').map(str::parse).collect::<Result<Vec<u32>, _>>();
            let (wanted, spoken) = (numbers(least).unwrap_or_default(), numbers(&node.cql_version)?);
            ensure!(
                wanted.first() == spoken.first() && wanted <= spoken,
                "the node speaks CQL {}, not {least}",
                node.cql_version
            );
        }
        Ok(Self { target, address, session: Arc::new(session), node })
    }

    /// One page if there is a `page_size`, and otherwise every row.
    pub async fn fetch(
        &mut self,
        statement: &Statement,
        page_size: Option<i32>,
        from: PagingState,
    ) -> Result<(QueryResult, PagingStateResponse)> {
        let send = async |session: &Session| match page_size {
            Some(size) => session.query_single_page(statement.clone().with_page_size(size), (), from.clone()).await,
            None => Ok((session.query_unpaged(statement.clone(), ()).await?, PagingStateResponse::NoMorePages)),
        };
        let answer = match send(&self.session).await {
            // Nothing has been sent, so it is safe to try again.
            Err(ExecutionError::ConnectionPoolError(_) | ExecutionError::EmptyPlan) => {
                self.reopen().await.context("NoHostAvailable")?;
                send(&self.session).await?
            }
            answer => answer?,
        };
        self.target.keyspace = self.session.get_keyspace().map(|keyspace| keyspace.to_string());
        Ok(answer)
    }

    /// The node may have come back empty, and the driver would insist on a keyspace that is gone.
    async fn reopen(&mut self) -> Result<()> {
        *self = match Self::open(self.target.clone()).await {
            Err(error) if crate::failure::refusal(&error).is_some() => {
                note(&format!("Connected again, in no keyspace. {}", crate::failure::line(&error)));
                Self::open(Target { keyspace: None, ..self.target.clone() }).await?
            }
            connection => connection?,
        };
        Ok(())
    }

    /// For answers that are small.
    pub async fn select<Row>(&self, statement: &str, values: impl SerializeRow) -> Result<Vec<Row>>
    where
        Row: for<'a> DeserializeRow<'a, 'a>,
    {
        let rows = self.session.query_unpaged(statement, values).await?.into_rows_result()?;
        Ok(rows.rows()?.collect::<Result<_, _>>()?)
    }

    pub async fn schema_version(&self) -> Result<Option<Uuid>> {
        Ok(self.select("SELECT schema_version FROM system.local", ()).await?.pop().and_then(|(version,)| version))
    }

    /// The other nodes that have the same schema as ours.
    pub async fn peers_in_agreement(&self) -> Result<HashSet<IpAddr>> {
        if self.session.get_cluster_state().get_nodes_info().len() == 1 {
            return Ok(HashSet::new());
        }
        let own = self.schema_version().await?;
        let peers: Vec<(IpAddr, Option<Uuid>)> =
            self.select("SELECT peer, schema_version FROM system.peers", ()).await?;
        Ok(peers.into_iter().filter(|(_, version)| *version == own).map(|(peer, _)| peer).collect())
    }

    /// Waits only for those that agreed before a change, so a node that is down holds up one change and not each.
    pub async fn await_agreement(&self, before: &HashSet<IpAddr>) -> Result<()> {
        let start = Instant::now();
        while !before.is_empty() && !self.peers_in_agreement().await?.is_superset(before) {
            if start.elapsed() > MAX_AGREEMENT_WAIT {
                note("Warning: a node has not taken this change of schema yet. See system.peers.");
                break;
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }
        Ok(())
    }
}
