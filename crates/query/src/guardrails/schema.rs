//! The guardrails on DDL. They judge the command that a statement has come to, so one that changes nothing passes.

use std::borrow::Cow;

use cql::syntax::ast::{Ddl, Properties, TableChange, TypeChange};
use model::schema::{Codec, IndexKind, Replication, Schema, SchemaCommand, Strategy, Table};
use model::{CqlResult, CqlType, invalid};

use super::{Feature, Guardrails, Limit, Policy, Warn};

impl Policy {
    pub(crate) fn check_schema(&self, statement: &Ddl, command: &SchemaCommand, before: &Schema) -> CqlResult<()> {
        let sasi = |table: &Table| table.indexes.iter().filter(|it| matches!(it.kind, IndexKind::Sasi(_))).count();
        let adds_sasi = |new: &Table| before.table(&new.keyspace, &new.name).is_some_and(|old| sasi(old) < sasi(new));
        match statement {
            Ddl::CreateView(_) if !self.allows_views => {
                Err(invalid!("Materialized views are disabled. Enable in cassandra.yaml to use."))
            }
            Ddl::CreateIndex(_) if !self.allows_sasi && command.changed_tables().iter().any(|it| adds_sasi(it)) => {
                Err(invalid!("SASI indexes are disabled. Enable in cassandra.yaml to use."))
            }
            _ => Ok(()),
        }
    }
}

fn table_properties<'s, 'a>(statement: &'s mut Ddl<'a>) -> Option<&'s mut Properties<'a>> {
    match statement {
        Ddl::CreateTable(table) => Some(&mut table.properties),
        Ddl::CreateView(view) => Some(&mut view.table.properties),
        Ddl::AlterTable { change: TableChange::Options(properties), .. } | Ddl::AlterView { properties, .. } => {
            Some(properties)
        }
        _ => None,
    }
}

impl Guardrails {
    /// Gives the statement without the table properties that are ignored.
    pub(crate) fn check_properties<'s, 'a>(&self, statement: &'s Ddl<'a>, warn: Warn) -> CqlResult<Cow<'s, Ddl<'a>>> {
        let mut stripped = statement.clone();
        let Some(properties) = table_properties(&mut stripped) else { return Ok(Cow::Borrowed(statement)) };
        let given = Vec::from_iter(properties.keys().map(AsRef::as_ref));
        self.table_properties.check(("table_properties", "Table Properties"), &given, warn)?;
        properties.retain(|name, _| !self.table_properties.ignored.contains::<str>(name));
        Ok(Cow::Owned(stripped))
    }

    pub(crate) fn check_removal(&self, warn: Warn) -> CqlResult<()> {
        self.permit(Feature::DropTable, "DROP and TRUNCATE TABLE functionality", warn)
    }

    pub(crate) fn check_schema(
        &self,
        statement: &Ddl,
        command: &SchemaCommand,
        before: &Schema,
        warn: Warn,
    ) -> CqlResult<()> {
        match (statement, command) {
            (_, SchemaCommand::PutKeyspace { name, replication, .. }) => {
                self.check_keyspace(name, replication, before, warn)
            }
            (Ddl::DropKeyspace { .. }, _) => self.permit(Feature::DropKeyspace, "DROP KEYSPACE functionality", warn),
            (Ddl::DropTable { .. }, _) => self.check_removal(warn),
            (Ddl::AlterType { change: TypeChange::Rename { .. }, .. }, _) => Ok(()),
            (_, SchemaCommand::PutTypes { types, .. }) => {
                let (new, keyspace) = (&types[0], before.keyspace(&types[0].keyspace));
                let had = keyspace.and_then(|it| it.user_type(&new.name)).map_or(0, |old| old.fields.len());
                self.count(Limit::Fields, new.fields.len(), &new.name, warn)?;
                new.fields
                    .iter()
                    .skip(had)
                    .try_for_each(|(name, ty)| self.check_type(&format!("Field {name}"), ty, warn))
            }
            (_, SchemaCommand::PutTables(tables)) => self.check_table(statement, &tables[0], before, warn),
            _ => Ok(()),
        }
    }

    fn check_keyspace(&self, name: &str, replication: &Replication, before: &Schema, warn: Warn) -> CqlResult<()> {
        if before.keyspace(name).is_none() {
            self.count(Limit::Keyspaces, before.keyspaces().count() + 1, name, warn)?;
        }
        let factors = match replication {
            Replication::Simple { factor } => {
                self.permit(Feature::SimpleStrategy, "SimpleStrategy", warn)?;
                vec![*factor]
            }
            Replication::NetworkTopology { factors } => factors.values().copied().collect(),
            _ => Vec::new(),
        };
        factors.into_iter().try_for_each(|factor| {
            self.count(Limit::FewestReplicas, factor as usize, name, warn)?;
            self.count(Limit::MostReplicas, factor as usize, name, warn)
        })
    }

    fn check_table(&self, statement: &Ddl, table: &Table, before: &Schema, warn: Warn) -> CqlResult<()> {
        let name = &table.name;
        match statement {
            Ddl::CreateTable(_) => {
                self.check_columns(table, None, warn)?;
                self.count(Limit::Tables, before.tables().filter(|it| it.view.is_none()).count() + 1, name, warn)?;
                if table.compact {
                    self.permit(Feature::CompactTables, "Creation of new COMPACT STORAGE tables", warn)?;
                }
                self.check_options(table, warn)
            }
            Ddl::AlterTable { change: TableChange::Options(_), .. } => self.check_options(table, warn),
            Ddl::AlterTable { change: TableChange::Add { .. }, .. } => {
                self.permit(Feature::AlterTable, "ALTER TABLE changing columns", warn)?;
                self.check_columns(table, before.table(&table.keyspace, name).map(AsRef::as_ref), warn)
            }
            Ddl::AlterTable { change: TableChange::Drop { .. } | TableChange::Rename(_), .. } => {
                self.permit(Feature::AlterTable, "ALTER TABLE changing columns", warn)
            }
            Ddl::CreateIndex(index) => {
                self.permit(Feature::Indexes, "Creating secondary indexes", warn)?;
                let own = index.name.as_ref().map_or(String::new(), |own| format!("{own} "));
                self.count(Limit::Indexes, table.indexes.len(), format_args!("{own}on table {name}"), warn)
            }
            Ddl::CreateView(view) => {
                let base = &view.base.name;
                let others = before.keyspace(&table.keyspace).map_or(0, |it| it.views_of(base).count());
                self.count(Limit::Views, others + 1, format_args!("{name} on table {base}"), warn)
            }
            _ => Ok(()),
        }
    }

    fn check_options(&self, Table { options, .. }: &Table, warn: Warn) -> CqlResult<()> {
        if options.compression.codec == Codec::None {
            self.permit(Feature::Uncompressed, "Uncompressed table", warn)?;
        }
        if options.default_time_to_live == 0
            && matches!(options.compaction.policy.strategy, Strategy::TimeWindow { .. })
        {
            let what = "0 default_time_to_live on a table with TimeWindowCompactionStrategy compaction strategy";
            self.permit(Feature::ZeroTtlInWindows, what, warn)?;
        }
        Ok(())
    }

    fn check_columns(&self, table: &Table, old: Option<&Table>, warn: Warn) -> CqlResult<()> {
        self.count(Limit::Columns, table.columns.len(), &table.name, warn)?;
        let mut added = table.columns.iter().filter(|it| old.is_none_or(|old| old.column(&it.name).is_none()));
        added.try_for_each(|column| self.check_type(&format!("Column {}", column.name), &column.ty, warn))
    }

    fn check_type(&self, name: &str, ty: &CqlType, warn: Warn) -> CqlResult<()> {
        match ty {
            // It was checked when it was made.
            CqlType::User { .. } => return Ok(()),
            CqlType::Vector { dimension, .. } => {
                self.permit(Feature::Vectors, name, warn)?;
                self.count(Limit::Dimensions, *dimension as usize, name, warn)?;
            }
            _ => {}
        }
        ty.children().try_for_each(|child| self.check_type(name, child, warn))
    }
}
