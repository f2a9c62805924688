//! CREATE, ALTER and DROP ROLE, GRANT and REVOKE: each is checked, and becomes the edits that carry it out.

use std::collections::BTreeSet;

use model::auth::Permission::{self, Alter, Authorize, Create, Describe, Drop, Select};
use model::auth::{Auth, Permissions, Resource, Role, RoleEdit, Roles, Secret};
use model::{CqlResult, invalid};

use super::{Rights, anonymous, ensure, resolve};
use crate::Catalog;
use crate::syntax::ast::{Joined, RoleChange, RoleOptions};

/// A role's path is a key in `system_auth`.
const MAX_PATH_BYTES: usize = u16::MAX as usize;

type Edits = CqlResult<Vec<RoleEdit>>;

/// All that the edits depend on, besides the statement.
pub struct Change<'a> {
    pub rights: Rights<'a>,
    pub catalog: Catalog<'a>,
    /// The session's keyspace.
    pub current: Option<&'a str>,
    pub data_centers: &'a BTreeSet<String>,
    /// For a new role.
    pub id: u64,
    /// That of the statement's password.
    pub hash: Option<&'a Secret>,
}

impl Change<'_> {
    pub fn plan(&self, statement: &RoleChange, warnings: &mut Vec<String>) -> Edits {
        match statement {
            RoleChange::Create { name, if_not_exists, options } => self.create(name, *if_not_exists, options),
            RoleChange::Alter { name, if_exists, options } => self.alter(name, *if_exists, options),
            RoleChange::Drop { name, if_exists } => self.drop(name, *if_exists),
            RoleChange::Membership { is_grant, role, member } => self.membership(*is_grant, role, member),
            RoleChange::Permissions { is_grant, permissions, resource, role } => {
                self.permissions(*is_grant, permissions, resolve(resource, self.current)?, role, warnings)
            }
        }
    }

    fn create(&self, name: &str, if_not_exists: bool, options: &RoleOptions) -> Edits {
        let Self { rights, .. } = self;
        self.require(Create, &Resource::AllRoles)?;
        ensure(
            rights.is_superuser || options.superuser != Some(true),
            || "Only superusers can create a role with superuser status",
        )?;
        self.check_options(options)?;
        let resource = Resource::Role(name.into());
        let length = resource.path().len();
        if name.is_empty() {
            return Err(invalid!("Role name can't be an empty string"));
        } else if length > MAX_PATH_BYTES {
            return Err(invalid!("Key length of {length} is longer than maximum of {MAX_PATH_BYTES}"));
        } else if rights.roles.get(name).is_some() {
            return if if_not_exists { Ok(Vec::new()) } else { Err(invalid!("{name} already exists")) };
        }
        let role = with_options(&Role { id: self.id, ..Role::default() }, options, self.hash);
        Ok([RoleEdit::Put(name.into(), role)].into_iter().chain(creators_grants(rights, [resource])).collect())
    }

    fn alter(&self, name: &str, if_exists: bool, options: &RoleOptions) -> Edits {
        let Self { rights, .. } = self;
        ensure(
            options.superuser.is_none() || !rights.held.contains(name),
            || "You aren't allowed to alter your own superuser status or that of a role granted to you",
        )?;
        if !rights.is_superuser {
            let only_superusers = |what| format!("Only superusers are allowed to alter {what}");
            ensure(options.superuser.is_none(), || only_superusers("superuser status"))?;
            ensure(options.data_centers.is_none(), || only_superusers("access to datacenters."))?;
            ensure(!options.from_anywhere, || only_superusers("access from CIDR groups."))?;
            if name == rights.name {
                ensure(options.login.is_none(), || "You aren't allowed to alter LOGIN")?;
                ensure(!options.has_custom, || "You aren't allowed to alter OPTIONS")?;
            } else {
                self.require(Alter, &Resource::Role(name.into()))?;
            }
        }
        self.check_options(options)?;
        if *options == RoleOptions::default() {
            return Err(invalid!("ALTER [ROLE|USER] can't be empty"));
        }
        match rights.roles.get(name) {
            Some(role) => Ok(vec![RoleEdit::Put(name.into(), with_options(role, options, self.hash))]),
            None if if_exists => Ok(Vec::new()),
            None => Err(invalid!("Role {name} doesn't exist")),
        }
    }

    fn drop(&self, name: &str, if_exists: bool) -> Edits {
        let Self { rights, .. } = self;
        self.require(Drop, &Resource::Role(name.into()))?;
        ensure(
            rights.is_superuser || !rights.roles.is_superuser(name),
            || "Only superusers can drop a role with superuser status",
        )?;
        match self.role(name) {
            Err(_) if if_exists => Ok(Vec::new()),
            Ok(_) if name == rights.name => Err(invalid!("Cannot DROP primary role for current login")),
            found => found.map(|_| vec![RoleEdit::Drop(name.into())]),
        }
    }

    fn membership(&self, is_grant: bool, role: &str, member: &str) -> Edits {
        self.require(Authorize, &Resource::Role(role.into()))?;
        let mut changed = self.role(role).and(self.role(member))?.clone();
        if is_grant {
            for (holder, held) in [(member, role), (role, member)] {
                if self.rights.roles.held_by(holder).contains(held) {
                    return Err(invalid!("{holder} is a member of {held}"));
                }
            }
            changed.member_of.insert(role.into());
        } else if !changed.member_of.remove(role) {
            return Err(invalid!("{member} is not a member of {role}"));
        }
        Ok(vec![RoleEdit::Put(member.into(), changed)])
    }

    fn permissions(
        &self,
        is_grant: bool,
        named: &Permissions,
        resource: Resource,
        role: &str,
        warnings: &mut Vec<String>,
    ) -> Edits {
        let Self { rights, catalog, .. } = self;
        // A role can hand on only what it has.
        [Authorize].iter().chain(named).try_for_each(|&permission| rights.require(permission, &resource))?;
        self.role(role).map_err(|_| invalid!("Role {role} doesn't exist"))?;
        if !rights.exists(&resource, *catalog) {
            return Err(invalid!("Resource {resource} doesn't exist"));
        }
        let system = resource.keyspace().and_then(|name| catalog.system.keyspace(name));
        if is_grant && system.is_some_and(|it| !it.is_virtual()) && !matches!(resource, Resource::AllFunctionsIn(_)) {
            ensure(
                named.is_subset(&[Select, Describe, Alter].into()),
                || "Granting permissions on system keyspaces is strictly limited, this operation is not permitted",
            )?;
        }
        rights.check_authorizer(if is_grant { "GRANT" } else { "REVOKE" })?;

        let old = rights.roles.granted(role, &resource).cloned().unwrap_or_default();
        let (new, idle, was) = if is_grant {
            (&old | named, named & &old, "was already")
        } else {
            (&old - named, named - &old, "was not")
        };
        if !idle.is_empty() {
            warnings.push(format!("Role '{role}' {was} granted {} on {resource}", Joined(&idle)));
        }
        Ok(Vec::from_iter((new != old).then(|| RoleEdit::Permit(role.into(), resource, new))))
    }

    fn check_options(&self, options: &RoleOptions) -> CqlResult<()> {
        match &options.data_centers {
            _ if options.has_custom => {
                Err(invalid!("org.apache.cassandra.auth.CassandraRoleManager doesn't support OPTIONS"))
            }
            Some(named) if !named.is_subset(self.data_centers) => Err(invalid!(
                "Invalid value(s) for DATACENTERS '[{}]',All values must be valid datacenters",
                Joined(named)
            )),
            _ => Ok(()),
        }
    }

    fn role(&self, name: &str) -> CqlResult<&Role> {
        self.rights.roles.get(name).ok_or_else(|| invalid!("{name} doesn't exist"))
    }

    /// Unlike [`Rights::require`], it does not say what is missing.
    fn require(&self, permission: Permission, resource: &Resource) -> CqlResult<()> {
        ensure(self.rights.has(permission, resource), || {
            format!("User {} does not have sufficient privileges to perform the requested operation", self.rights.name)
        })
    }
}

/// A node without login takes one statement about roles: a new password, which is the way back from a lost one.
pub fn plan_anonymous(roles: &Roles, statement: &RoleChange, hash: Option<&Secret>) -> Edits {
    match statement {
        RoleChange::Alter { name, options: options @ RoleOptions { password: Some(_), .. }, .. }
            if *options == (RoleOptions { password: options.password.clone(), ..RoleOptions::default() })
                && let Some(role) = roles.get(name) =>
        {
            Ok(vec![RoleEdit::Put(name.to_string(), with_options(role, options, hash))])
        }
        _ => Err(anonymous()),
    }
}

/// Whoever creates something gets every permission on it.
pub fn creators_grants(creator: &Rights, created: impl IntoIterator<Item = Resource>) -> Vec<RoleEdit> {
    let grant = |resource: Resource| RoleEdit::Permit(creator.name.into(), resource.clone(), resource.permissions());
    created.into_iter().filter(|_| creator.auth == Auth::Permissions).map(grant).collect()
}

fn with_options(role: &Role, options: &RoleOptions, hash: Option<&Secret>) -> Role {
    Role {
        is_superuser: options.superuser.unwrap_or(role.is_superuser),
        can_login: options.login.unwrap_or(role.can_login),
        hash: hash.or(role.hash.as_ref()).cloned(),
        data_centers: options.data_centers.as_ref().unwrap_or(&role.data_centers).clone(),
        ..role.clone()
    }
}
