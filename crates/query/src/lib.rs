//! Runs statements.
//!
//! A node has one [`Database`], and each connection a [`Session`] on it. A session has `cql` plan a statement, or finds
//! its plan among the `prepared`; `bind`s the request's values into it; and then either has the coordinator `read`
//! rows into the client's sink, or encodes a `write` and hands it over. System tables are read by the same code as
//! any other. Schema changes, DESCRIBE and administration have no plan, and run from their syntax trees.
//!
//! Nothing here waits unless it is told that it may. At [`Pace::Inline`], work that would block or run long ends in
//! [`Interrupt::WouldBlock`] having changed nothing, and the caller runs it again on a worker thread. A write is
//! answered later, when the session's [`Writer`](cluster::Writer) reports its tag.

mod bind;
mod context;
mod database;
mod inputs;
mod prepared;
mod read;
mod session;
mod write;

pub use cluster::{NodeConfig, OpenError};
pub use database::Database;
pub use model::read::{Interrupt, Pace};
pub use session::{Outcome, Request, Session};

// Until their modules land, these refuse by name.
mod system {
    pub struct SystemTables(model::schema::Schema);
    impl SystemTables {
        pub fn new() -> Self {
            Self(Default::default())
        }
        pub fn schema(&self) -> &model::schema::Schema {
            &self.0
        }
        pub fn rows(
            &self,
            _: &cluster::Coordinator,
            _: &model::schema::Table,
            _: &model::read::ReadCommand,
        ) -> std::sync::Arc<cluster::StaticRows> {
            cluster::StaticRows::new(&Default::default()).into()
        }
    }
    pub fn refuse_write(_: &model::schema::Table) -> model::CqlError {
        model::CqlError::unsupported("writes to system tables")
    }
}
mod ddl {
    pub fn execute(
        _: &cluster::Coordinator,
        _: &crate::system::SystemTables,
        _: &env::Env,
        _: &cql::syntax::ast::Ddl,
        _: Option<&str>,
        _: &mut dyn model::request::ResultSink,
    ) -> model::CqlResult<Vec<model::schema::SchemaEvent>> {
        Err(model::CqlError::unsupported("schema changes"))
    }
}
mod describe {
    pub fn execute(
        _: &cluster::Coordinator,
        _: &cql::Catalog,
        _: &cql::syntax::ast::Describe,
        _: Option<&str>,
        _: &model::request::Parameters,
        _: &mut dyn model::request::ResultSink,
    ) -> model::CqlResult<()> {
        Err(model::CqlError::unsupported("DESCRIBE"))
    }
}
mod admin {
    pub fn execute(_: &cluster::Coordinator, _: &cql::Catalog, _: &cql::syntax::ast::Admin) -> model::CqlResult<()> {
        Err(model::CqlError::unsupported("ADMIN"))
    }
}
