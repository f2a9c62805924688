//! Checks CREATE, ALTER and DROP against a schema, and turns each into the command that carries it out.
//!
//! All that is not a function of the statement and the schema, such as the time and a new table's id, comes in
//! through the [`Context`] and goes out in the command, so that replaying the schema log takes no decision.

mod alter_table;
mod column_type;
mod create_table;
mod index;
mod keyspace;
mod mask;
mod options;
#[cfg(test)]
mod tests;
mod user_type;
mod view;

use std::collections::BTreeMap;
use std::sync::Arc;

use model::error::ErrorKind;
use model::key::Partitioner;
use model::schema::{Keyspace, SchemaCommand, Table};
use model::{CqlError, CqlResult, invalid};
use uuid::Uuid;

pub use create_table::built_in_table;
pub(crate) use index::SASI_CLASS;

use crate::Catalog;
use crate::syntax::ast::Ddl;

const MAX_KEYSPACE_NAME_LEN: usize = 48;

/// Cassandra's own keyspaces. Their names are kept free even where Helenus has no such keyspace.
pub const SYSTEM_KEYSPACES: [&str; 7] = [
    "system",
    "system_auth",
    "system_distributed",
    "system_schema",
    "system_traces",
    "system_views",
    "system_virtual_schema",
];

pub struct Context<'a> {
    pub catalog: Catalog<'a>,
    /// The session's keyspace.
    pub current: Option<&'a str>,
    pub partitioner: Partitioner,
    /// How many nodes each data center has.
    pub data_centers: &'a BTreeMap<String, u32>,
    /// For a new table that does not choose its id.
    pub table_uuid: Uuid,
    /// When columns are dropped, unless the statement says.
    pub now_micros: i64,
}

/// `None` if the statement would change nothing.
type Planned = CqlResult<Option<SchemaCommand>>;

/// The command for `statement`, or `None` if it would change nothing.
pub fn plan(statement: &Ddl, context: &Context, warnings: &mut Vec<String>) -> Planned {
    let keyspace = match statement {
        Ddl::CreateKeyspace { name, .. } | Ddl::AlterKeyspace { name, .. } | Ddl::DropKeyspace { name, .. } => name,
        Ddl::CreateTable(table) => table.name.keyspace_or(context.current)?,
        Ddl::CreateIndex(index) => index.table.keyspace_or(context.current)?,
        Ddl::CreateView(view) => {
            let keyspace = view.table.name.keyspace_or(context.current)?;
            if view.base.keyspace.as_ref().is_some_and(|other| other != keyspace) {
                return Err(invalid!("Cannot create a materialized view on a table in a different keyspace"));
            }
            keyspace
        }
        Ddl::AlterTable { name, .. }
        | Ddl::DropIndex { name, .. }
        | Ddl::AlterView { name, .. }
        | Ddl::DropView { name, .. }
        | Ddl::DropTable { name, .. }
        | Ddl::CreateType { name, .. }
        | Ddl::AlterType { name, .. }
        | Ddl::DropType { name, .. }
        | Ddl::DropAbsent { name } => name.keyspace_or(context.current)?,
    };
    if let Ddl::AlterKeyspace { properties, .. } = statement
        && keyspace == "system_auth"
    {
        // Setting up Cassandra's login includes raising this keyspace's replication, so scripts do it.
        keyspace::check_properties(properties)?;
        warnings.push("Nothing has changed: every node has all of system_auth, whatever its replication".into());
        return Ok(None);
    }
    // Cassandra checks permissions first, but for these statements only on what exists.
    let is_permitted = matches!(
        statement,
        Ddl::CreateKeyspace { .. } | Ddl::DropIndex { .. } | Ddl::AlterView { .. } | Ddl::DropView { .. }
    );
    check_keyspace_name(keyspace, is_permitted)?;
    let existing = context.catalog.user.keyspace(keyspace).map(Arc::as_ref);
    let no_keyspace = || invalid!("Keyspace '{keyspace}' doesn't exist");
    let table = |name: &str| existing.and_then(|existing| Some((existing, existing.table(name)?)));
    let view = |name: &str| table(name).map(|(_, table)| table).filter(|table| table.view.is_some());
    let no_view = |name: &str| invalid!("Materialized view '{keyspace}.{name}' doesn't exist");
    let no_table = |name: &str| invalid!("Table '{keyspace}.{name}' doesn't exist");
    let user_type = |name: &str| existing.and_then(|existing| Some((existing, existing.user_type(name)?)));
    match statement {
        Ddl::CreateKeyspace { if_not_exists, properties, .. } => {
            keyspace::create(keyspace, *if_not_exists, properties, context, warnings)
        }
        Ddl::AlterKeyspace { if_exists, properties, .. } => {
            keyspace::check_properties(properties)?;
            let Some(existing) = existing else { return unless(*if_exists, no_keyspace()) };
            keyspace::alter(existing, properties, context, warnings)
        }
        Ddl::DropKeyspace { if_exists, .. } => {
            let Some(Keyspace { name, tables, .. }) = existing else { return unless(*if_exists, no_keyspace()) };
            let tables = tables.values().map(|table| table.id).collect();
            Ok(Some(SchemaCommand::DropKeyspace { name: name.clone(), tables }))
        }
        Ddl::CreateTable(table) => create_table::plan(table, existing.ok_or_else(no_keyspace)?, context, warnings),
        Ddl::AlterTable { name, if_exists, change } => {
            let Some((existing, table)) = table(&name.name) else { return unless(*if_exists, no_table(&name.name)) };
            alter_table::plan(existing, table, change, context, warnings)
        }
        Ddl::DropTable { name, if_exists } => match table(&name.name) {
            None => unless(*if_exists, no_table(&name.name)),
            Some((_, table)) if table.view.is_some() => Err(invalid!(
                "Cannot use DROP TABLE on a materialized view. Please use DROP MATERIALIZED VIEW instead."
            )),
            // Cassandra names the keyspace here.
            Some((existing, table)) if existing.views_of(&table.name).next().is_some() => {
                Err(invalid!("Cannot drop a table when materialized views still depend on it ({keyspace})"))
            }
            Some((_, table)) => drop_table(table),
        },
        Ddl::CreateIndex(statement) => {
            let options = index::options(statement)?;
            index::create(statement, options, existing.ok_or_else(no_keyspace)?, context, warnings)
        }
        Ddl::DropIndex { name, if_exists } => match existing.and_then(|existing| existing.index(&name.name)) {
            Some((table, index)) => Ok(Some(index::drop(table, index))),
            None => unless(*if_exists, invalid!("Index '{keyspace}.{}' doesn't exist'", name.name)),
        },
        Ddl::CreateView(statement) => view::create(statement, existing.ok_or_else(no_keyspace)?, context, warnings),
        Ddl::AlterView { name, if_exists, properties } => match view(&name.name) {
            Some(view) => view::alter(view, properties, warnings),
            None => unless(*if_exists, no_view(&name.name)),
        },
        Ddl::DropView { name, if_exists } => match view(&name.name) {
            Some(view) => drop_table(view),
            None => unless(*if_exists, no_view(&name.name)),
        },
        Ddl::CreateType { name, if_not_exists, fields } => {
            user_type::create(existing.ok_or_else(no_keyspace)?, &name.name, *if_not_exists, fields, context)
        }
        Ddl::AlterType { name, if_exists, change } => match user_type(&name.name) {
            Some((existing, ty)) => user_type::alter(existing, ty, change, context),
            None => unless(*if_exists, invalid!("Type {keyspace}.{} doesn't exist", name.name)),
        },
        Ddl::DropAbsent { .. } => Ok(None),
        Ddl::DropType { name, if_exists } => match user_type(&name.name) {
            Some((existing, ty)) => user_type::drop(existing, &ty.name),
            None => unless(*if_exists, invalid!("Type '{keyspace}.{}' doesn't exist", name.name)),
        },
    }
}

fn drop_table(Table { keyspace, name, id, .. }: &Table) -> Planned {
    Ok(Some(SchemaCommand::DropTable { keyspace: keyspace.clone(), name: name.clone(), id: *id }))
}

/// Refuses a statement, unless its IF [NOT] EXISTS has `excused` it.
fn unless(excused: bool, error: CqlError) -> Planned {
    if excused { Ok(None) } else { Err(error) }
}

fn check_keyspace_name(name: &str, is_permitted: bool) -> CqlResult<()> {
    if SYSTEM_KEYSPACES.iter().any(|system| system.eq_ignore_ascii_case(name)) {
        return Err(if is_permitted {
            invalid!("System keyspace '{name}' is not user-modifiable")
        } else {
            CqlError::new(ErrorKind::Unauthorized, format!("{name} keyspace is not user-modifiable."))
        });
    }
    if !is_word(name) {
        return Err(invalid!(
            "Keyspace name must not be empty and must contain alphanumeric or underscore characters only (got \"{name}\")"
        ));
    }
    match name.len() {
        ..=MAX_KEYSPACE_NAME_LEN => Ok(()),
        len => Err(invalid!(
            "Keyspace name must not be more than {MAX_KEYSPACE_NAME_LEN} characters long (got {len} characters for \"{name}\")"
        )),
    }
}

fn is_word(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// `table` is empty for a keyspace.
fn already_exists(keyspace: &str, table: &str) -> CqlError {
    let message = match table {
        "" => format!("Cannot add existing keyspace \"{keyspace}\""),
        _ => format!("Cannot add already existing table \"{table}\" to keyspace \"{keyspace}\""),
    };
    CqlError::new(ErrorKind::AlreadyExists { keyspace: keyspace.into(), table: table.into() }, message)
}

/// A Config (0x2300) error with a formatted message.
macro_rules! config {
    ($($format:tt)*) => { model::CqlError::config(format!($($format)*)) };
}
use config;
