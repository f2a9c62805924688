//! CREATE and DROP INDEX. What a class of index makes of its options is in [`sai`] and [`sasi`].

mod sai;
mod sasi;

use std::collections::HashSet;

use model::index::Analyzer;
use model::schema::{Column, Index, IndexKind, IndexTarget, Keyspace, OptionMap, Order, Quoted, SchemaCommand, Table};
use model::{CqlResult, CqlType, invalid};

pub(crate) use self::sasi::CLASS as SASI_CLASS;
use super::options::Reader;
use super::{Context, Planned, config, is_word, unless};
use crate::syntax::ast::{CreateIndex, Indexed, Joined};

const LEGACY_CLASS: &str = "legacy_local_table";
const MAX_CUSTOM_TARGET_LEN: usize = 48;

/// A column, and what of it a statement asks to index.
#[derive(Clone, Copy)]
struct Target<'a> {
    column: &'a Column,
    part: Indexed,
}

impl Target<'_> {
    fn held(self) -> IndexTarget {
        match self.part {
            Indexed::Plain | Indexed::Full => IndexTarget::Whole,
            Indexed::Keys => IndexTarget::Keys,
            Indexed::Values => IndexTarget::Values,
            Indexed::Entries => IndexTarget::Entries,
        }
    }
}

/// What the options of a custom index are checked against.
struct Custom<'a> {
    table: &'a Table,
    targets: &'a [Target<'a>],
    options: &'a OptionMap,
    context: &'a Context<'a>,
}

impl Custom<'_> {
    fn option(&self, name: &str) -> Option<&str> {
        self.options.get(name).map(String::as_str)
    }

    /// The only target, or else the text of them all.
    fn target(&self) -> Result<Target<'_>, String> {
        match self.targets {
            [target] => Ok(*target),
            all => Err(Joined(all.iter().map(|target| target.held().cql(target.column))).to_string()),
        }
    }
}

/// The options that the statement gives, with its class among them. They are empty for a legacy index.
pub fn options(statement: &CreateIndex) -> CqlResult<OptionMap> {
    let (reader, class) = (Reader(&statement.properties), statement.class.as_deref().unwrap_or(LEGACY_CLASS));
    reader.allow_only(&["options"])?;
    if !statement.is_custom && class.eq_ignore_ascii_case(LEGACY_CLASS) {
        return match statement.properties.is_empty() {
            true => Ok(OptionMap::new()),
            false => Err(invalid!("Cannot specify options for a non-CUSTOM index")),
        };
    }
    let mut options = reader.map("options")?.cloned().unwrap_or_default();
    if let Some(reserved) = [Index::CLASS_OPTION, "target"].into_iter().find(|name| options.contains_key(*name)) {
        return Err(invalid!("Cannot specify {reserved} as a CUSTOM option"));
    }
    options.insert(Index::CLASS_OPTION.into(), class.into());
    Ok(options)
}

pub fn create(
    statement: &CreateIndex,
    options: OptionMap,
    keyspace: &Keyspace,
    context: &Context,
    warnings: &mut Vec<String>,
) -> Planned {
    let table = &statement.table.name;
    let table = keyspace.table(table).ok_or_else(|| invalid!("Table '{table}' doesn't exist"))?;
    if let Some(name) = statement.name.as_ref().filter(|name| keyspace.index(name).is_some()) {
        return unless(statement.if_not_exists, invalid!("Index '{name}' already exists"));
    }
    if table.counter {
        return Err(invalid!("Secondary indexes on counter tables aren't supported"));
    }
    if table.view.is_some() {
        return Err(invalid!("Secondary indexes on materialized views aren't supported"));
    }
    let targets = targets(statement, table, !options.is_empty())?;
    let name = statement.name.as_deref().map_or_else(|| free_name(keyspace, table, &targets), String::from);
    if let [target] = targets[..]
        && let Some(twin) = indexes_of(table, target).find(|index| index.options == options)
    {
        let error = invalid!("Index {name} is a duplicate of existing index {}", twin.name);
        return unless(statement.if_not_exists, error);
    }
    if !is_word(&name) {
        return Err(config!("Illegal index name {name}"));
    }

    let custom = Custom { table, targets: &targets, options: &options, context };
    let (kind, analyzer) = match custom.option(Index::CLASS_OPTION) {
        None => (IndexKind::Legacy, Analyzer::default()),
        Some(class) if sai::is_called(class) => sai::define(&custom, warnings)?,
        Some(sasi::CLASS) => sasi::define(&custom, warnings)?,
        Some(class) => return Err(config!("Unable to find custom indexer class '{class}'")),
    };
    // Every class has refused any other number of targets.
    let (column, target) = (targets[0].column.id, targets[0].held());
    let mut table = Table::clone(table);
    table.indexes.push(Index { name, column, target, kind, analyzer, options });
    table.indexes.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(Some(SchemaCommand::put_table(table)))
}

pub fn drop(table: &Table, index: &Index) -> SchemaCommand {
    let mut table = table.clone();
    table.indexes.retain(|other| other.name != index.name);
    SchemaCommand::put_table(table)
}

/// Refuses to change a column that has indexes. `refusal` is how that starts, as in "Cannot drop".
pub fn check_unindexed(table: &Table, Column { id, name, .. }: &Column, refusal: &str) -> CqlResult<()> {
    let indexes = table.indexes.iter().filter(|index| index.column == *id).map(|index| &index.name);
    match indexes.clone().next() {
        None => Ok(()),
        Some(_) => {
            Err(invalid!("{refusal} column {name} because it has dependent secondary indexes ({})", Joined(indexes)))
        }
    }
}

fn indexes_of<'a>(table: &'a Table, target: Target<'a>) -> impl Iterator<Item = &'a Index> {
    table.indexes.iter().filter(move |index| (index.column, index.target) == (target.column.id, target.held()))
}

fn targets<'a>(statement: &CreateIndex, table: &'a Table, is_custom: bool) -> CqlResult<Vec<Target<'a>>> {
    let targets = statement.targets.iter().map(|(part, name)| {
        let column =
            table.column(name).ok_or_else(|| invalid!("Undefined column name {} in table {table}", Quoted(name)))?;
        // Cassandra does not see the collection in a descending column, which shows in its refusal.
        let implies_values = *part == Indexed::Plain && column.ty.is_collection() && column.order() == Order::Ascending;
        Ok(Target { column, part: if implies_values { Indexed::Values } else { *part } })
    });
    let targets = targets.collect::<CqlResult<Vec<_>>>()?;
    match targets.len() {
        0 if !is_custom => {
            return Err(invalid!("Only CUSTOM indexes can be created without specifying a target column"));
        }
        2.. if !is_custom => return Err(invalid!("Only CUSTOM indexes support multiple columns")),
        _ => {}
    }
    let mut seen = HashSet::new();
    if let Some(repeated) = targets.iter().find(|target| !seen.insert(target.column.id)) {
        return Err(invalid!("Duplicate column '{}' in index target list", repeated.column.name));
    }
    for &target in &targets {
        check_column(table, target.column, is_custom)?;
        check_part(target)?;
    }
    Ok(targets)
}

fn check_column(table: &Table, column: &Column, is_custom: bool) -> CqlResult<()> {
    let Column { name, ty, .. } = column;
    let not_on = |what: &str| Err(invalid!("Secondary indexes are not supported on {what}"));
    if is_custom && !is_word(name) {
        Err(invalid!("Column '{name}' contains non-alphanumeric-underscore characters"))
    } else if is_custom && name.len() > MAX_CUSTOM_TARGET_LEN {
        Err(invalid!(
            "Column '{name}' is longer than the permissible name length of {MAX_CUSTOM_TARGET_LEN} characters"
        ))
    } else if let Some(holder) =
        crate::restriction::duration_holder(ty).filter(|_| !matches!(ty, CqlType::Vector { .. }))
    {
        not_on(&holder.map_or_else(|| "duration columns".into(), |holder| format!("{holder} containing durations")))
    } else if table.compact && column.is_primary_key() {
        not_on("PRIMARY KEY columns in COMPACT STORAGE tables")
    } else if table.compact && table.clustering_len > 0 {
        not_on("compact value column of COMPACT STORAGE tables")
    } else if table.partition_key() == std::slice::from_ref(column) {
        Err(invalid!("Cannot create secondary index on the only partition key column {name}"))
    } else {
        Ok(())
    }
}

fn check_part(Target { column: Column { name, ty, .. }, part }: Target) -> CqlResult<()> {
    let (word, is_frozen_collection) = (part.word(), ty.is_collection() && ty.is_frozen());
    Err(match (part, ty) {
        (Indexed::Full, _) if is_frozen_collection => return Ok(()),
        (Indexed::Full, _) => invalid!("full() indexes can only be created on frozen collections"),
        _ if is_frozen_collection => invalid!(
            "Cannot create {word}() index on frozen column {name}. Frozen collections are immutable and must be \
             fully indexed by using the 'full({})' modifier",
            Quoted(name)
        ),
        (Indexed::Plain, CqlType::User { frozen: false, .. }) => {
            invalid!("Cannot create index on non-frozen UDT column {name}")
        }
        (Indexed::Plain, _) | (_, CqlType::Map { .. }) => return Ok(()),
        _ if !ty.is_collection() => {
            invalid!("Cannot create {word}() index on {name}. Non-collection columns only support simple indexes")
        }
        (Indexed::Values, _) => return Ok(()),
        _ => invalid!("Cannot create index on {word} of column {name} with non-map type"),
    })
}

/// `table_column_idx`, with a number after it if that is taken.
fn free_name(keyspace: &Keyspace, table: &Table, targets: &[Target]) -> String {
    let mut stem = match targets {
        [target] => format!("{}_{}_idx", table.name, target.column.name),
        _ => format!("{}_idx", table.name),
    };
    stem.retain(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    let name = |number| if number == 0 { stem.clone() } else { format!("{stem}_{number}") };
    (0_u32..).map(name).find(|name| keyspace.index(name).is_none()).unwrap_or_default()
}
