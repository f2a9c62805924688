//! The permissions that each statement needs.

use model::auth::Permission::{self, Alter, Create, Drop, Execute, Modify, Select, SelectMasked, Unmask};
use model::auth::{Auth, Resource};
use model::schema::Table;
use model::{CqlError, CqlResult};

use super::{Rights, ensure};
use crate::Catalog;
use crate::masking::Sight;
use crate::plan::{Plan, Work};
use crate::select::SelectPlan;
use crate::syntax::ast::{Admin, Ddl, Joined, QualifiedName, Statement};

/// The ADMIN verbs that change nothing and show no user's data, for which SELECT on ALL MBEANS is enough. Any other
/// needs EXECUTE, so one that is missing here is safe.
const REPORTS: &[&str] = &[
    "buildstatus",
    "cfhistograms",
    "cfstats",
    "compactionstats",
    "describecluster",
    "getendpoints",
    "gossipinfo",
    "info",
    "listsnapshots",
    "netstats",
    "ring",
    "status",
    "tablehistograms",
    "tablestats",
    "tpstats",
    "version",
    "viewbuildstatus",
];

impl Rights<'_> {
    /// Checks a statement that reads or writes rows, and says how it must be planned for this role.
    pub fn check_plan(&self, plan: &Plan, catalog: Catalog) -> CqlResult<Sight> {
        let is_masked = match &plan.work {
            Work::Select(select) => self.check_select(select).map(|()| self.sees_masks(&select.table))?,
            Work::Write(_) | Work::Batch(_) => {
                plan.writes()
                    .iter()
                    .try_for_each(|it| self.check_write(&it.table, it.precondition.is_some(), catalog))?;
                plan.writes().iter().any(|write| write.precondition.is_some() && self.sees_masks(&write.table))
            }
        };
        Ok(if is_masked { Sight::Masked } else { Sight::Clear })
    }

    /// Checks a statement that has no plan.
    pub fn check(&self, statement: &Statement, catalog: Catalog, current: Option<&str>) -> CqlResult<()> {
        match statement {
            Statement::Truncate(name) => self.require(Modify, &named(name, current)?),
            // It passes by the guardrails and can purge data at once, so it is for operators, as `nodetool import` is.
            Statement::Import(import) => {
                self.check_write(catalog.table(&import.table, current)?.1, false, catalog)?;
                self.check_operator(false)
            }
            Statement::Ddl(ddl) => self.check_ddl(ddl, catalog, current),
            Statement::Admin(admin) => self.check_admin(admin),
            // Drivers read the whole schema, so it is no secret.
            Statement::Use(_) | Statement::Describe(_) => Ok(()),
            // It needs what its statement does, which is checked once that has been planned.
            Statement::Explain(_) => Ok(()),
            // What these need depends on the roles that they name, and is checked along with those.
            Statement::Roles(_) | Statement::List(_) => Ok(()),
            Statement::Select(_) | Statement::Write(_) | Statement::Batch(_) => unreachable!("these have plans"),
        }
    }

    fn check_admin(&self, admin: &Admin) -> CqlResult<()> {
        self.check_operator(admin.words.first().is_some_and(|verb| REPORTS.contains(&&**verb)))
    }

    fn check_operator(&self, is_report: bool) -> CqlResult<()> {
        // With no permissions to grant, a mere login must not be enough to stop a node or take it out of its cluster.
        ensure(
            is_report || self.is_superuser || self.auth == Auth::Permissions,
            || "Only superusers are allowed to run this command under AllowAllAuthorizer",
        )?;
        let needed = if is_report && !self.has(Execute, &Resource::AllMBeans) { Select } else { Execute };
        self.require(needed, &Resource::AllMBeans)
    }

    /// Checks the least that any statement needs which `reads` the table, or else writes it.
    pub fn check_table(&self, table: &Table, reads: bool) -> CqlResult<()> {
        match &table.view {
            _ if !reads => self.require(Modify, &resource(table)),
            _ if is_public(table) => Ok(()),
            Some(view) => self.require(Select, &Resource::table(&table.keyspace, &view.base)),
            None => self.require(Select, &resource(table)),
        }
    }

    fn check_select(&self, SelectPlan { table, tests_masked, .. }: &SelectPlan) -> CqlResult<()> {
        self.check_table(table, true)?;
        // A filter would let a role find a masked value by guessing.
        let may_test = || [Unmask, SelectMasked].into_iter().any(|permission| self.has(permission, &resource(table)));
        ensure(tests_masked.is_empty() || may_test(), || {
            let columns = Joined(tests_masked.iter().map(|&column| &table.columns[column].name));
            format!(
                "User {} has no UNMASK nor SELECT_MASKED permission on table {}.{}, cannot query masked columns [{columns}]",
                self.name, table.keyspace, table.name
            )
        })
    }

    fn check_write(&self, table: &Table, is_conditional: bool, catalog: Catalog) -> CqlResult<()> {
        self.check_table(table, false)?;
        let keyspace = catalog.keyspace(&table.keyspace);
        let mut views = keyspace.into_iter().flat_map(|keyspace| keyspace.views_of(&table.name)).peekable();
        if is_conditional || views.peek().is_some() {
            self.require(Select, &resource(table))?;
        }
        views.try_for_each(|view| self.require(Modify, &resource(view)))
    }

    fn sees_masks(&self, table: &Table) -> bool {
        !table.masks.is_empty() && !self.has(Unmask, &resource(table))
    }

    /// An index or a view belongs to its table, so this must see the schema that the statement will change.
    pub fn check_ddl(&self, ddl: &Ddl, catalog: Catalog, current: Option<&str>) -> CqlResult<()> {
        let all_tables = |name: &QualifiedName| CqlResult::Ok(Resource::AllTablesIn(name.keyspace_or(current)?.into()));
        let keyspace = |name: &QualifiedName| CqlResult::Ok(catalog.user.keyspace(name.keyspace_or(current)?));
        let (permission, on): (Permission, _) = match ddl {
            Ddl::CreateKeyspace { .. } => (Create, Resource::AllKeyspaces),
            Ddl::AlterKeyspace { name, .. } => (Alter, Resource::Keyspace(name.to_string())),
            Ddl::DropKeyspace { name, .. } => (Drop, Resource::Keyspace(name.to_string())),
            Ddl::CreateTable(table) => (Create, all_tables(&table.name)?),
            Ddl::AlterTable { name, .. } => (Alter, named(name, current)?),
            Ddl::DropTable { name, .. } => (Drop, named(name, current)?),
            Ddl::CreateType { name, .. } => (Create, all_tables(name)?),
            Ddl::AlterType { name, .. } => (Alter, all_tables(name)?),
            Ddl::DropType { name, .. } => (Drop, all_tables(name)?),
            Ddl::CreateIndex(index) => (Alter, named(&index.table, current)?),
            Ddl::DropIndex { name, .. } => match keyspace(name)?.and_then(|keyspace| keyspace.index(&name.name)) {
                Some((table, _)) => (Alter, resource(table)),
                None => return Ok(()),
            },
            Ddl::CreateView(view) => (Alter, Resource::table(view.table.name.keyspace_or(current)?, &view.base.name)),
            Ddl::AlterView { name, .. } | Ddl::DropView { name, .. } => {
                let table = keyspace(name)?.and_then(|keyspace| keyspace.table(&name.name));
                match table.and_then(|table| Some((&table.keyspace, table.view.as_ref()?))) {
                    Some((keyspace, view)) => (Alter, Resource::table(keyspace, &view.base)),
                    None => return Ok(()),
                }
            }
            Ddl::DropAbsent { .. } => return Ok(()),
        };
        match on.keyspace() {
            Some(name @ ("system" | "system_schema")) => {
                Err(CqlError::unauthorized(format!("{name} keyspace is not user-modifiable.")))
            }
            Some("system_auth" | "system_traces") if !matches!(ddl, Ddl::AlterKeyspace { .. }) => {
                Err(CqlError::unauthorized(format!("Cannot {permission} {on}")))
            }
            _ => self.require(permission, &on),
        }
    }
}

/// Whether every role may read it, as drivers and cqlsh do.
fn is_public(table: &Table) -> bool {
    match &*table.keyspace {
        "system" => matches!(&*table.name, "local" | "peers" | "peers_v2" | "size_estimates" | "table_estimates"),
        keyspace => matches!(keyspace, "system_schema" | "system_virtual_schema" | "system_traces"),
    }
}

fn resource(table: &Table) -> Resource {
    Resource::table(&table.keyspace, &table.name)
}

fn named(table: &QualifiedName, current: Option<&str>) -> CqlResult<Resource> {
    Ok(Resource::table(table.keyspace_or(current)?, &table.name))
}
