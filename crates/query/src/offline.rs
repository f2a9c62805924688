//! A schema with no node behind it, which takes statements as a session does, by the same code.
//!
//! It stands for a new cluster on which a superuser has logged in. It has the system tables, and no rows.

use std::collections::BTreeSet;

use cql::Catalog;
use cql::auth::{Change, Rights, User};
use cql::plan::Plan;
use cql::syntax::ast::{Ddl, Parsed, Password, Property, RoleChange, Statement};
use cql::{ddl, describe};
use model::CqlResult;
use model::auth::{Auth, Role, RoleEdit, Roles};
use model::key::Partitioner;
use model::schema::Schema;
use uuid::Uuid;

use crate::auth::{FIRST_SUPERUSER, check_hash};
use crate::system::SystemTables;
use crate::{admin, database, request, unplanned};

const DATA_CENTER: &str = "datacenter1";
/// So many that no replication factor is too high.
const NODES: u32 = 1 << 12;

pub struct Offline {
    /// The cluster's. If there are none, it is taken to have any that a statement names.
    pub data_centers: BTreeSet<String>,
    pub partitioner: Partitioner,
    /// The current one, which USE sets.
    pub keyspace: Option<String>,
    schema: Schema,
    system: SystemTables,
    roles: Roles,
    user: User,
}

impl Default for Offline {
    fn default() -> Self {
        let role = Role { is_superuser: true, can_login: true, ..Role::default() };
        Self {
            data_centers: BTreeSet::new(),
            partitioner: Partitioner::default(),
            schema: Schema::default(),
            system: SystemTables::new(),
            user: User { name: FIRST_SUPERUSER.into(), id: role.id },
            roles: Roles::default().apply(&[RoleEdit::Put(FIRST_SUPERUSER.into(), role)]),
            keyspace: None,
        }
    }
}

impl Offline {
    pub fn catalog(&self) -> Catalog<'_> {
        Catalog::new(&self.schema, self.system.schema())
    }

    /// That of the last USE.
    pub fn keyspace(&self) -> Option<&str> {
        self.keyspace.as_deref()
    }

    /// Parses and [runs](Self::run) one statement, and drops its plan and its warnings.
    pub fn apply(&mut self, text: &str) -> CqlResult<()> {
        self.run(&cql::syntax::parse(text)?, &mut Vec::new()).map(drop)
    }

    /// Makes the statement's change to the schema, the roles or the current keyspace. One that reads or writes rows
    /// gives its plan, whose constants a [`Rehearsal`](crate::Rehearsal) may yet refuse.
    pub fn run(&mut self, parsed: &Parsed, warnings: &mut Vec<String>) -> CqlResult<Option<Plan>> {
        let (catalog, current) = (self.catalog(), self.keyspace());
        let plan = database::plan(parsed, catalog, current, self.partitioner)?;
        if plan.is_none() {
            request::check_bound(parsed.marker_count, &[])?;
        }
        match &parsed.statement {
            Statement::Select(_) | Statement::Write(_) | Statement::Batch(_) | Statement::Explain(_) => {}
            Statement::Use(name) => {
                unplanned::check_use(catalog, name)?;
                self.keyspace = Some(name.to_string());
            }
            Statement::Truncate(name) => _ = unplanned::truncated(catalog, name, current)?,
            Statement::Import(import) => drop(catalog.table(&import.table, current)?),
            Statement::Ddl(statement) => self.alter_schema(statement, warnings)?,
            Statement::Roles(statement) => self.alter_roles(statement, warnings)?,
            Statement::List(statement) => drop(cql::auth::list(statement, &self.rights()?, catalog, current)?),
            Statement::Describe(statement) => drop(describe::describe(&statement.target, &catalog, current)?),
            Statement::Admin(statement) => drop(admin::parse(statement)?),
        }
        Ok(plan)
    }

    fn alter_schema(&mut self, statement: &Ddl, warnings: &mut Vec<String>) -> CqlResult<()> {
        let options = match statement {
            Ddl::CreateKeyspace { properties, .. } | Ddl::AlterKeyspace { properties, .. }
                if let Some(Property::Map(options)) = properties.get("replication") =>
            {
                Vec::from_iter(options.keys().filter(|name| !["class", "replication_factor"].contains(&name.as_str())))
            }
            _ => Vec::new(),
        };
        let context = ddl::Context {
            catalog: self.catalog(),
            current: self.keyspace(),
            partitioner: self.partitioner,
            data_centers: &self.data_centers_with(options).into_iter().map(|name| (name, NODES)).collect(),
            table_uuid: Uuid::from_u64_pair(u64::MAX, self.schema.epoch),
            now_micros: 0,
        };
        if let Some(command) = ddl::plan(statement, &context, warnings)? {
            (self.schema, self.roles) = (self.schema.apply(&command), self.roles.following(&command));
        }
        Ok(())
    }

    fn alter_roles(&mut self, statement: &RoleChange, warnings: &mut Vec<String>) -> CqlResult<()> {
        if let Some(Password::Hashed(hash)) = statement.password() {
            check_hash(hash)?;
        }
        let named = match statement {
            RoleChange::Create { options, .. } | RoleChange::Alter { options, .. } => options.data_centers.as_ref(),
            _ => None,
        };
        let change = Change {
            rights: self.rights()?,
            catalog: self.catalog(),
            current: self.keyspace(),
            data_centers: &self.data_centers_with(named.into_iter().flatten()),
            id: 0,
            hash: None,
        };
        self.roles = self.roles.apply(&change.plan(statement, warnings)?);
        Ok(())
    }

    fn rights(&self) -> CqlResult<Rights<'_>> {
        Rights::new(&self.roles, Some(&self.user), Auth::Permissions, DATA_CENTER)
    }

    /// Those that exist for a statement which has these names.
    fn data_centers_with<'a>(&self, named: impl IntoIterator<Item = &'a String>) -> BTreeSet<String> {
        let mut all = self.data_centers.clone();
        if all.is_empty() {
            all.extend(named.into_iter().cloned());
        }
        if all.is_empty() { [DATA_CENTER.into()].into() } else { all }
    }
}
