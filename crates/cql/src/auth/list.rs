//! LIST ROLES, LIST USERS and LIST PERMISSIONS.

use std::collections::BTreeSet;

use model::auth::Permission::{self, Describe};
use model::auth::{Permissions, Resource, Role, Roles};
use model::request::ColumnSpec;
use model::{CqlResult, CqlType, invalid};

use super::{Rights, ensure, resolve};
use crate::Catalog;
use crate::syntax::ast::{Joined, List};

pub struct Listing {
    pub columns: Vec<ColumnSpec>,
    pub rows: Vec<Vec<Vec<u8>>>,
}

pub fn list(statement: &List, rights: &Rights, catalog: Catalog, current: Option<&str>) -> CqlResult<Listing> {
    use CqlType::{Boolean, Text};
    let roles = rights.roles;
    let existing = |resource: Resource| match rights.exists(&resource, catalog) {
        true => Ok(resource),
        false => Err(invalid!("{resource} doesn't exist")),
    };
    let check_role = |of: Option<&str>| of.map(|name| existing(Resource::Role(name.into()))).transpose();
    Ok(match statement {
        List::Users => {
            let users = visible_roles(rights, None, false)?.filter(|(_, role)| role.can_login);
            let rows = users.map(|(name, role)| {
                vec![name.into(), vec![roles.is_superuser(name).into()], data_centers(roles, name, role).into()]
            });
            listing("users", [("name", Text), ("super", Boolean), ("datacenters", Text)], rows)
        }
        List::Roles { of, is_recursive } => {
            check_role(of.as_deref())?;
            let rows = visible_roles(rights, of.as_deref(), *is_recursive)?.map(|(name, role)| {
                let (is_superuser, can_login) = (vec![role.is_superuser.into()], vec![role.can_login.into()]);
                let no_options = 0_i32.to_be_bytes().into();
                vec![name.into(), is_superuser, can_login, no_options, data_centers(roles, name, role).into()]
            });
            let options = CqlType::map(Text, Text).freeze();
            let columns =
                [("role", Text), ("super", Boolean), ("login", Boolean), ("options", options), ("datacenters", Text)];
            listing("roles", columns, rows)
        }
        List::Permissions { permissions, on, of, is_recursive } => {
            let on = on.as_ref().map(|on| resolve(on, current).and_then(existing)).transpose()?;
            check_role(of.as_deref())?;
            let on = on.map(|on| on.chain().take(if *is_recursive { usize::MAX } else { 1 }).collect());
            let rows = grants(rights, permissions, on, of.as_deref())?;
            listing("permissions", ["role", "username", "resource", "permission"].map(|name| (name, Text)), rows)
        }
    })
}

fn visible_roles<'a>(
    rights: &Rights<'a>,
    of: Option<&'a str>,
    is_recursive: bool,
) -> CqlResult<impl Iterator<Item = (&'a str, &'a Role)> + use<'a>> {
    let (roles, sees_all) = (rights.roles, rights.has(Describe, &Resource::AllRoles));
    let names = match of.or((!sees_all).then_some(rights.name)) {
        None => roles.iter().map(|(name, _)| name).collect(),
        Some(name) => {
            let may_see = sees_all || rights.held.contains(name);
            ensure(may_see, || format!("You are not authorized to view roles granted to {name} "))?;
            let granted = roles.get(name).into_iter().flat_map(|role| &role.member_of).map(String::as_str);
            if is_recursive { roles.held_by(name) } else { granted.chain([name]).collect() }
        }
    };
    Ok(names.into_iter().filter_map(move |name| Some((name, roles.get(name)?))))
}

/// `on` and `of` stand for everything and everyone if they are absent.
fn grants(
    rights: &Rights,
    wanted: &Permissions,
    on: Option<BTreeSet<Resource>>,
    of: Option<&str>,
) -> CqlResult<Vec<Vec<Vec<u8>>>> {
    rights.check_authorizer("LIST PERMISSIONS")?;
    let may_see = of.is_some_and(|name| rights.held.contains(name))
        || rights.has(Describe, &of.map_or(Resource::AllRoles, |name| Resource::Role(name.into())));
    ensure(may_see, || format!("You are not authorized to view {}'s permissions", of.unwrap_or("everyone")))?;
    let holders = of.map(|name| rights.roles.held_by(name));
    let mut found = Vec::from_iter(rights.roles.grants().filter(|(role, resource, _)| {
        holders.as_ref().is_none_or(|it| it.contains(role)) && on.as_ref().is_none_or(|it| it.contains(resource))
    }));
    found.sort_by_cached_key(|&(role, resource, _)| (role, resource.path()));
    let rows = found.into_iter().flat_map(|(role, resource, granted)| {
        let row = move |it: &Permission| vec![role.into(), role.into(), resource.to_string().into(), it.name().into()];
        granted.intersection(wanted).map(row)
    });
    Ok(rows.collect())
}

fn data_centers(roles: &Roles, name: &str, role: &Role) -> String {
    match role {
        Role { can_login: false, .. } => "n/a".into(),
        Role { data_centers, .. } if data_centers.is_empty() || roles.is_superuser(name) => "ALL".into(),
        Role { data_centers, .. } => Joined(data_centers).to_string(),
    }
}

fn listing<const N: usize>(
    table: &str,
    columns: [(&str, CqlType); N],
    rows: impl IntoIterator<Item = Vec<Vec<u8>>>,
) -> Listing {
    let spec = |(name, ty): (&str, _)| ColumnSpec {
        keyspace: "system_auth".into(),
        table: table.into(),
        name: name.into(),
        ty,
    };
    Listing { columns: columns.map(spec).into(), rows: rows.into_iter().collect() }
}
