//! Who may do what: [`Roles`], and the [`Permission`]s that each has on a [`Resource`].
//!
//! Like the schema, the roles never change in place. A statement is checked against them and turned into [`RoleEdit`]s,
//! which go on the metadata's log.

mod resource;
mod roles;

use std::fmt;

pub use resource::{Permission, Permissions, Resource};
pub use roles::{Role, RoleEdit, Roles};

/// What a node asks of its clients.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Auth {
    /// Nothing: Cassandra's `AllowAllAuthenticator` and `AllowAllAuthorizer`.
    #[default]
    Open,
    /// A password, after which a role may do all that is not for superusers only: `PasswordAuthenticator` alone.
    Login,
    /// A password, and permission for each statement: `PasswordAuthenticator` and `CassandraAuthorizer`.
    Permissions,
}

/// A password or its hash, which is never printed.
#[derive(Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Secret(pub String);

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("*******")
    }
}
