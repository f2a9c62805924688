//! What a role may do, and the statements that change or list it.
//!
//! [`Rights`] are those of one session at one epoch. `needs` has what each statement asks of them, `change` turns a
//! statement about roles into edits, and `list` answers LIST. Checks come in Cassandra's order: a role that lacks the
//! right is told so before it is told that something does not exist.

mod change;
mod list;
mod needs;

use std::collections::BTreeSet;

pub use change::{Change, creators_grants, plan_anonymous};
pub use list::{Listing, list};
use model::auth::{Auth, Permission, Resource, Roles};
use model::{CqlError, CqlResult, invalid};

use crate::Catalog;
use crate::ddl::SYSTEM_KEYSPACES;
use crate::syntax::ast;

/// The role that a session has logged in as.
#[derive(Clone, Debug)]
pub struct User {
    pub name: String,
    /// See [`Role::id`](model::auth::Role::id).
    pub id: u64,
}

pub struct Rights<'a> {
    roles: &'a Roles,
    name: &'a str,
    /// Its own role, and all that it has through that.
    held: BTreeSet<&'a str>,
    is_superuser: bool,
    auth: Auth,
}

impl<'a> Rights<'a> {
    /// Fails if the user could not log in now, at a node in this data center.
    pub fn new(roles: &'a Roles, user: Option<&'a User>, auth: Auth, data_center: &str) -> CqlResult<Self> {
        let User { name, id } = user.ok_or_else(|| CqlError::unauthorized("You have not logged in"))?;
        let held = roles.held_by(name);
        let is_superuser = held.iter().filter_map(|name| roles.get(name)).any(|role| role.is_superuser);
        let is_welcome = roles.get(name).is_some_and(|role| {
            let is_here = is_superuser || role.data_centers.is_empty() || role.data_centers.contains(data_center);
            role.id == *id && role.can_login && is_here
        });
        if !is_welcome {
            return Err(CqlError::unauthorized(format!("You do not have access to this datacenter ({data_center})")));
        }
        Ok(Self { roles, name, held, is_superuser, auth })
    }

    pub fn is_superuser(&self) -> bool {
        self.is_superuser
    }

    fn has(&self, permission: Permission, resource: &Resource) -> bool {
        // A grant on all keyspaces does not reach the system's, where the hashes of passwords are.
        let is_system = resource.keyspace().is_some_and(|name| SYSTEM_KEYSPACES.contains(&name));
        let is_granted = |on: Resource| {
            self.held.iter().filter_map(|role| self.roles.granted(role, &on)).any(|set| set.contains(&permission))
        };
        self.is_superuser
            || self.auth != Auth::Permissions
            || resource.chain().filter(|on| !(is_system && *on == Resource::AllKeyspaces)).any(is_granted)
    }

    fn require(&self, permission: Permission, resource: &Resource) -> CqlResult<()> {
        ensure(self.has(permission, resource), || {
            format!("User {} has no {permission} permission on {resource} or any of its parents", self.name)
        })
    }

    /// Fails where a node keeps no permissions.
    fn check_authorizer(&self, operation: &str) -> CqlResult<()> {
        match self.auth {
            Auth::Permissions => Ok(()),
            _ => Err(invalid!("{operation} operation is not supported by AllowAllAuthorizer")),
        }
    }

    fn exists(&self, resource: &Resource, catalog: Catalog) -> bool {
        let keyspace = resource.keyspace().map(|name| catalog.keyspace(name));
        match resource {
            Resource::Table(_, name) => keyspace.flatten().is_some_and(|keyspace| keyspace.table(name).is_some()),
            Resource::Role(name) => self.roles.get(name).is_some(),
            _ => keyspace.is_none_or(|found| found.is_some()),
        }
    }
}

/// The refusal of what only a role can do, at a node that has no login.
pub fn anonymous() -> CqlError {
    CqlError::unauthorized("You have to be logged in and not anonymous to perform this request")
}

fn ensure<T: Into<String>>(is_allowed: bool, refusal: impl FnOnce() -> T) -> CqlResult<()> {
    if is_allowed { Ok(()) } else { Err(CqlError::unauthorized(refusal())) }
}

fn resolve(resource: &ast::Resource, current: Option<&str>) -> CqlResult<Resource> {
    match resource {
        ast::Resource::Table(table) => Ok(Resource::table(table.keyspace_or(current)?, &table.name)),
        ast::Resource::Other(Resource::AllFunctionsIn(keyspace)) if keyspace == "system" => {
            Err(invalid!("Altering permissions on builtin functions is not supported"))
        }
        ast::Resource::Other(resource) => Ok(resource.clone()),
    }
}
