//! The tables of `system_auth`, which show the roles and take no writes.

use model::auth::{Resource, Roles, Secret};
use model::types::composite::build_set;
use model::{CqlResult, CqlType};

use super::definitions::Definition;
use super::row::Rows;

pub const DEFINITIONS: &[Definition] = &[
    (
        "cidr_groups",
        "cidr groups to cidrs mapping",
        &["cidr_group text PRIMARY KEY, cidrs frozen<set<tuple<inet, smallint>>>"],
    ),
    ("cidr_permissions", "user cidr permissions", &["role text PRIMARY KEY, cidr_groups frozen<set<text>>"]),
    ("identity_to_role", "mtls authorized identities lookup table", &["identity text PRIMARY KEY, role text"]),
    ("network_permissions", "user network permissions", &["role text PRIMARY KEY, dcs frozen<set<text>>"]),
    (
        "resource_role_permissons_index",
        "index of db roles with permissions granted on a resource",
        &["resource text, role text, PRIMARY KEY (resource, role)"],
    ),
    ("role_members", "role memberships lookup table", &["role text, member text, PRIMARY KEY (role, member)"]),
    (
        "role_permissions",
        "permissions granted to db roles",
        &["role text, resource text, permissions set<text>, PRIMARY KEY (role, resource)"],
    ),
    (
        "roles",
        "role definitions",
        &["role text PRIMARY KEY, can_login boolean, is_superuser boolean, member_of set<text>, salted_hash text"],
    ),
];

pub fn put_rows(rows: &mut Rows, roles: &Roles) -> CqlResult<()> {
    match &*rows.table.name {
        "roles" => roles.iter().try_for_each(|(name, role)| {
            let cells: [(_, &[u8]); _] = [
                ("can_login", &[role.can_login.into()]),
                ("is_superuser", &[role.is_superuser.into()]),
                ("member_of", &build_set(&CqlType::Text, &role.member_of)),
            ];
            let hash = role.hash.as_ref().map(|Secret(hash)| ("salted_hash", hash.as_bytes()));
            rows.put(&[name], cells.into_iter().chain(hash))
        }),
        "role_members" => roles.iter().try_for_each(|(member, role)| {
            role.member_of.iter().try_for_each(|granted| rows.put(&[granted.as_str(), member], []))
        }),
        "role_permissions" => roles.grants().try_for_each(|(role, resource, permissions)| {
            let permissions = build_set(&CqlType::Text, permissions.iter().map(|permission| permission.name()));
            rows.put(&[role, &resource.path()], [("permissions", &permissions[..])])
        }),
        "resource_role_permissons_index" => {
            roles.grants().try_for_each(|(role, resource, _)| rows.put(&[&resource.path(), role], []))
        }
        "network_permissions" => {
            (roles.iter().filter(|(_, role)| !role.data_centers.is_empty())).try_for_each(|(name, role)| {
                rows.put(
                    &[Resource::Role(name.into()).path()],
                    [("dcs", &build_set(&CqlType::Text, &role.data_centers)[..])],
                )
            })
        }
        // The others list things that Helenus does not have.
        _ => Ok(()),
    }
}
