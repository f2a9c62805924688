//! All roles of a cluster, and what each has been granted.

use std::collections::{BTreeMap, BTreeSet};

use rpds::RedBlackTreeMapSync;
use serde::{Deserialize, Serialize};

use super::{Permissions, Resource, Secret};
use crate::schema::SchemaCommand;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Role {
    /// Random, so that the sessions of a dropped role do not pass for those of a later one with its name.
    pub id: u64,
    pub is_superuser: bool,
    pub can_login: bool,
    /// The bcrypt hash of its password.
    pub hash: Option<Secret>,
    /// The roles that were granted to it.
    pub member_of: BTreeSet<String>,
    /// Where it may connect. Empty for everywhere.
    pub data_centers: BTreeSet<String>,
}

/// One change, already validated.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum RoleEdit {
    Put(String, Role),
    /// Removes a role, its memberships, and all permissions of it and on it.
    Drop(String),
    /// Replaces what a role has on a resource.
    Permit(String, Resource, Permissions),
}

/// Cheap to clone. It is stored as the edits that would make it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Vec<RoleEdit>", into = "Vec<RoleEdit>")]
pub struct Roles {
    roles: RedBlackTreeMapSync<String, Role>,
    /// By resource and role. No set is empty.
    grants: RedBlackTreeMapSync<Resource, BTreeMap<String, Permissions>>,
}

impl Roles {
    pub fn is_empty(&self) -> bool {
        self.roles.is_empty()
    }

    pub fn get(&self, name: &str) -> Option<&Role> {
        self.roles.get(name)
    }

    /// In order of name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Role)> {
        self.roles.iter().map(|(name, role)| (name.as_str(), role))
    }

    /// A role, those granted to it, those granted to them, and so on.
    pub fn held_by<'a>(&'a self, name: &'a str) -> BTreeSet<&'a str> {
        let (mut held, mut next) = (BTreeSet::new(), vec![name]);
        while let Some(name) = next.pop() {
            if let Some(role) = self.get(name)
                && held.insert(name)
            {
                next.extend(role.member_of.iter().map(String::as_str));
            }
        }
        held
    }

    /// Whether it is a superuser, or holds a role that is.
    pub fn is_superuser(&self, name: &str) -> bool {
        self.held_by(name).into_iter().any(|name| self.roles[name].is_superuser)
    }

    /// What was granted to this very role on this very resource.
    pub fn granted(&self, role: &str, resource: &Resource) -> Option<&Permissions> {
        self.grants.get(resource)?.get(role)
    }

    pub fn grants(&self) -> impl Iterator<Item = (&str, &Resource, &Permissions)> {
        let all = self.grants.iter();
        all.flat_map(|(resource, by_role)| by_role.iter().map(move |(role, set)| (role.as_str(), resource, set)))
    }

    #[must_use]
    pub fn apply(&self, edits: &[RoleEdit]) -> Self {
        let mut next = self.clone();
        for edit in edits {
            match edit {
                RoleEdit::Put(name, role) => next.roles.insert_mut(name.clone(), role.clone()),
                RoleEdit::Drop(name) => next.drop_role(name),
                RoleEdit::Permit(role, resource, permissions) => next.permit(role, resource, permissions),
            }
        }
        next
    }

    /// Permissions end with what they are on, so a later table of the same name starts with none.
    #[must_use]
    pub fn following(&self, command: &SchemaCommand) -> Self {
        let mut next = self.clone();
        match command {
            SchemaCommand::DropKeyspace { name, .. } => {
                for resource in self.grants.keys().filter(|resource| resource.keyspace() == Some(name)) {
                    next.grants.remove_mut(resource);
                }
            }
            SchemaCommand::DropTable { keyspace, name, .. } => {
                next.grants.remove_mut(&Resource::table(keyspace, name));
            }
            _ => {}
        }
        next
    }

    fn permit(&mut self, role: &str, resource: &Resource, permissions: &Permissions) {
        if !self.grants.contains_key(resource) {
            self.grants.insert_mut(resource.clone(), BTreeMap::new());
        }
        let by_role = self.grants.get_mut(resource).expect("it has just been added");
        match permissions.is_empty() {
            true => by_role.remove(role),
            false => by_role.insert(role.into(), permissions.clone()),
        };
        if by_role.is_empty() {
            self.grants.remove_mut(resource);
        }
    }

    fn drop_role(&mut self, name: &str) {
        let before = self.clone();
        for (member, role) in before.iter().filter(|(_, role)| role.member_of.contains(name)) {
            let mut role = role.clone();
            role.member_of.remove(name);
            self.roles.insert_mut(member.into(), role);
        }
        for (_, resource, _) in before.grants().filter(|&(role, ..)| role == name) {
            self.permit(name, resource, &Permissions::new());
        }
        self.grants.remove_mut(&Resource::Role(name.into()));
        self.roles.remove_mut(name);
    }
}

impl From<Vec<RoleEdit>> for Roles {
    fn from(edits: Vec<RoleEdit>) -> Self {
        Self::default().apply(&edits)
    }
}

impl From<Roles> for Vec<RoleEdit> {
    fn from(all: Roles) -> Self {
        let roles = all.iter().map(|(name, role)| RoleEdit::Put(name.into(), role.clone()));
        let grants = all.grants().map(|(role, on, set)| RoleEdit::Permit(role.into(), on.clone(), set.clone()));
        roles.chain(grants).collect()
    }
}
