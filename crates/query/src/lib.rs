//! Runs statements.
//!
//! A node has one [`Database`], and each connection a [`Session`] on it. A session has `cql` plan a statement, or finds
//! its plan among the `prepared`; `bind`s the request's values into it; and then either has the coordinator `read`
//! rows into the client's sink, or encodes a `write` and hands it over. System tables are read by the same code as
//! any other. Changes of schema or roles, DESCRIBE and administration are `unplanned`, and run from their syntax trees.
//! None of it happens before `auth` has found that the session's role may. [`Offline`] takes statements
//! with no node, and a `rehearsal` binds a plan with no rows, as `explain` does.
//!
//! Nothing here waits unless it is told that it may. At [`Pace::Inline`] a request's future is ready when it is first
//! polled: work that would wait or run long ends in an [`Interrupt`] having changed nothing, and the caller runs it again
//! at the pace that it needs. A write is answered later, when the session's [`Writer`](cluster::Writer) reports its tag.

mod admin;
mod auth;
mod bind;
mod builds;
mod context;
mod database;
mod ddl;
mod describe;
mod explain;
pub mod guardrails;
mod indexed;
mod inputs;
pub mod monitor;
mod nodetool;
mod offline;
mod prepared;
mod read;
mod rehearsal;
mod request;
mod session;
mod system;
mod unplanned;
mod write;

pub use cluster::{EndOfService, NodeConfig, OpenError, Timeouts, Tokens};
pub use cql::auth::User;
pub use database::Database;
pub use model::read::{Interrupt, Pace};
pub use nodetool::{printable, verb};
pub use offline::Offline;
pub use rehearsal::{Rehearsal, Warnings};
pub use request::{Outcome, Request, failure};
pub use session::Session;
