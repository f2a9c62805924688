//! Login, and the statements about roles.
//!
//! `login` takes a client's credentials, at the pace that `throttle` allows, and `passwords` does the hashing. A
//! session then keeps only who it is. What it may do is worked out from the node's present roles: for a statement that
//! comes as text each time, and for a prepared one once in each epoch.

mod login;
mod passwords;
mod throttle;

use std::collections::BTreeSet;

use cql::Catalog;
use cql::auth::{self, Change, Listing, Rights, User};
use cql::syntax::ast::{List, Password, RoleChange};
use model::CqlResult;
use model::auth::{Auth, Resource, RoleEdit, Roles, Secret};
use model::error::ErrorKind;
use model::request::ResultSink;
use model::schema::{Schema, SchemaCommand};

pub(crate) use self::login::{Door, FIRST_SUPERUSER};
pub(crate) use self::passwords::check_hash;
use crate::database::Database;
use crate::request::Outcome;

/// Who sends a statement, and the keyspace that it is meant in.
#[derive(Clone, Copy)]
pub(crate) struct Caller<'a> {
    pub user: Option<&'a User>,
    pub keyspace: Option<&'a str>,
}

impl Database {
    fn rights<'a>(&self, roles: &'a Roles, user: Option<&'a User>) -> CqlResult<Rights<'a>> {
        match self.auth() {
            Auth::Open => Err(auth::anonymous()),
            auth => Rights::new(roles, user, auth, &self.coordinator().local().data_center),
        }
    }

    /// Asks about the present rights of `user`. Without login nothing is asked, and the answer is the default.
    #[inline]
    pub(crate) fn authorize<T: Default>(
        &self,
        user: Option<&User>,
        ask: impl FnOnce(&Rights) -> CqlResult<T>,
    ) -> CqlResult<T> {
        match self.auth() {
            Auth::Open => Ok(T::default()),
            _ => ask(&self.rights(&self.coordinator().roles(), user)?),
        }
    }
}

/// Returns once every node that answers has the change.
pub(crate) async fn change(
    database: &Database,
    statement: &RoleChange<'_>,
    caller: Caller<'_>,
    sink: &mut dyn ResultSink,
) -> CqlResult<()> {
    let coordinator = database.coordinator();
    let mut warnings = Vec::new();
    let mut plan = |roles: &Roles, schema: &Schema, hash: Option<&Secret>| -> CqlResult<Vec<RoleEdit>> {
        if database.auth() == Auth::Open {
            return auth::plan_anonymous(roles, statement, hash);
        }
        let data_centers = &BTreeSet::from_iter(coordinator.nodes().into_iter().map(|node| node.member.data_center));
        let (rights, catalog) = (database.rights(roles, caller.user)?, database.catalog(schema));
        let id = database.env().random.u64();
        warnings.clear();
        Change { rights, catalog, current: caller.keyspace, data_centers, id, hash }.plan(statement, &mut warnings)
    };
    // A role without the right gets no hash made, and takes no turn at changing the metadata.
    if let Err(error) = plan(&coordinator.roles(), &coordinator.schema(), None)
        && *error.kind() == ErrorKind::Unauthorized
    {
        return Err(error);
    }
    if let Some(Password::Hashed(hash)) = statement.password() {
        check_hash(hash)?;
    }
    if let RoleChange::Alter { name, options, .. } = statement
        && options.password.is_some()
        && caller.user.is_some_and(|user| user.name == **name)
    {
        database.door().throttle.change_own_password(name)?;
    }
    let hash = match statement.password() {
        Some(Password::Plain(password)) => Some(database.door().passwords.hash(password).await),
        Some(Password::Hashed(hash)) => Some(hash.clone()),
        None => None,
    };
    coordinator.alter_roles(|roles, schema| plan(roles, schema, hash.as_ref())).await?;
    warnings.into_iter().for_each(|warning| sink.warn(warning));
    Ok(())
}

pub(crate) fn list(
    database: &Database,
    catalog: Catalog,
    statement: &List,
    caller: Caller,
    sink: &mut dyn ResultSink,
) -> CqlResult<Outcome> {
    let roles = database.coordinator().roles();
    let Listing { columns, rows } =
        auth::list(statement, &database.rights(&roles, caller.user)?, catalog, caller.keyspace)?;
    if rows.is_empty() {
        return Ok(Outcome::Void);
    }
    sink.begin(&columns, None);
    rows.iter().flatten().for_each(|cell| sink.cell(Some(cell)));
    sink.finish(rows.len() as u32, None);
    Ok(Outcome::Rows)
}

/// Gives whoever has made a keyspace or a table every permission on it.
pub(crate) async fn grant_to_creator(database: &Database, user: Option<&User>, made: &SchemaCommand) -> CqlResult<()> {
    let grant = |roles: &Roles, schema: &Schema| {
        // It may be gone already, and so may its creator.
        let resources = match made {
            SchemaCommand::PutKeyspace { name, .. } if schema.keyspace(name).is_some() => {
                vec![Resource::Keyspace(name.clone()), Resource::AllFunctionsIn(name.clone())]
            }
            _ => (made.changed_tables().iter())
                .filter(|made| schema.table(&made.keyspace, &made.name).is_some_and(|now| now.uuid == made.uuid))
                .map(|made| Resource::table(&made.keyspace, &made.name))
                .collect(),
        };
        Ok(database.rights(roles, user).map(|creator| auth::creators_grants(&creator, resources)).unwrap_or_default())
    };
    if database.auth() == Auth::Permissions { database.coordinator().alter_roles(grant).await } else { Ok(()) }
}
