//! Who may do what.

use std::fmt;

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
