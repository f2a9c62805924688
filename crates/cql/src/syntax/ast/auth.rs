//! Statements about roles and permissions. Those about users are the same, in an older spelling.

use std::collections::BTreeSet;

use model::auth::{self, Permissions, Secret};

use super::{Name, QualifiedName};

#[derive(Clone, Debug, PartialEq)]
pub enum RoleChange<'a> {
    Create {
        name: Name<'a>,
        if_not_exists: bool,
        options: RoleOptions,
    },
    Alter {
        name: Name<'a>,
        if_exists: bool,
        options: RoleOptions,
    },
    Drop {
        name: Name<'a>,
        if_exists: bool,
    },
    /// `GRANT role TO member`, or `REVOKE role FROM member`.
    Membership {
        is_grant: bool,
        role: Name<'a>,
        member: Name<'a>,
    },
    /// `permissions` has only those that the resource can have.
    Permissions {
        is_grant: bool,
        permissions: Permissions,
        resource: Resource<'a>,
        role: Name<'a>,
    },
}

impl RoleChange<'_> {
    pub fn password(&self) -> Option<&Password> {
        match self {
            Self::Create { options, .. } | Self::Alter { options, .. } => options.password.as_ref(),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RoleOptions {
    pub password: Option<Password>,
    pub superuser: Option<bool>,
    pub login: Option<bool>,
    /// Empty for `ALL DATACENTERS`.
    pub data_centers: Option<BTreeSet<String>>,
    /// `ACCESS FROM ALL CIDRS`, which every role has.
    pub from_anywhere: bool,
    /// `OPTIONS = {…}`, which Cassandra parses only to refuse it.
    pub has_custom: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Password {
    Plain(Secret),
    Hashed(Secret),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Resource<'a> {
    /// It may lack its keyspace.
    Table(QualifiedName<'a>),
    Other(auth::Resource),
}

#[derive(Clone, Debug, PartialEq)]
pub enum List<'a> {
    Users,
    Roles { of: Option<Name<'a>>, is_recursive: bool },
    Permissions { permissions: Permissions, on: Option<Resource<'a>>, of: Option<Name<'a>>, is_recursive: bool },
}
