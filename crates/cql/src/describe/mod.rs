//! What DESCRIBE lists, and the statements that would create each item again.

mod create;

use model::schema::{Index, Keyspace, Quoted, Replication, Table};
use model::types::UserType;
use model::{CqlError, CqlResult, CqlType, invalid};

pub(crate) use create::{clustering_order, key_of, mask, primary_key, text_map};

use crate::Catalog;
use crate::syntax::ast::{DescribeTarget, QualifiedName};
use crate::value::Text;

pub enum Description<'a> {
    /// The node answers this one: the schema has no part in it.
    Cluster,
    /// A list without statements.
    Names(Vec<Item<'a>>),
    Statements(Vec<Item<'a>>),
}

/// One row of a description.
#[derive(Clone, Copy)]
pub enum Item<'a> {
    Keyspace(&'a Keyspace),
    Type(&'a UserType),
    /// Or a materialized view.
    Table(&'a Table),
    Index(&'a Table, &'a Index),
}

impl<'a> Item<'a> {
    /// The `keyspace_name`, `type` and `name` columns.
    pub fn label(self) -> [String; 3] {
        let (keyspace, kind) = match self {
            Self::Keyspace(keyspace) => (&keyspace.name, "keyspace"),
            Self::Type(ty) => (&ty.keyspace, "type"),
            Self::Table(table) => (&table.keyspace, if table.view.is_some() { "materialized_view" } else { "table" }),
            Self::Index(table, _) => (&table.keyspace, "index"),
        };
        [Quoted(keyspace).to_string(), kind.into(), Quoted(self.name()).to_string()]
    }

    /// With `internals`, a table's statement also restores its id and its dropped columns.
    pub fn create_statement(self, internals: bool) -> String {
        match self {
            Self::Keyspace(keyspace) => create::keyspace(keyspace),
            Self::Type(ty) => create::user_type(ty),
            Self::Table(table @ Table { view: Some(view), .. }) => create::view(table, view, internals),
            Self::Table(table) => create::table(table, internals),
            Self::Index(table, index) => create::index(table, index),
        }
    }

    fn name(self) -> &'a str {
        match self {
            Self::Keyspace(Keyspace { name, .. })
            | Self::Type(UserType { name, .. })
            | Self::Index(_, Index { name, .. })
            | Self::Table(Table { name, .. }) => name,
        }
    }
}

pub fn describe<'a>(
    target: &DescribeTarget,
    catalog: &Catalog<'a>,
    current: Option<&str>,
) -> CqlResult<Description<'a>> {
    let find = |name: Option<&str>| -> CqlResult<&'a Keyspace> {
        let name = name.or(current).ok_or_else(|| invalid!("No keyspace specified and no current keyspace"))?;
        catalog.keyspace(name).map(|keyspace| &**keyspace).ok_or_else(|| invalid!("'{name}' not found in keyspaces"))
    };
    let all = || {
        let mut keyspaces: Vec<&'a Keyspace> = catalog.keyspaces().into_iter().map(|keyspace| &**keyspace).collect();
        keyspaces.sort_by_cached_key(|keyspace| keyspace.name.to_lowercase());
        keyspaces
    };
    let list = |items: fn(&'a Keyspace) -> Vec<Item<'a>>| {
        let keyspaces = if current.is_some() { vec![find(None)?] } else { all() };
        Ok(Description::Names(keyspaces.into_iter().flat_map(items).collect()))
    };
    let missing = |what: &str, name: &QualifiedName| -> CqlResult<CqlError> {
        Ok(invalid!("{what} '{}' not found in '{}'", name.name, find(name.keyspace.as_deref())?.name))
    };
    let element = |name: &QualifiedName, what: &str, items: fn(&'a Keyspace, &str) -> Option<Vec<Item<'a>>>| {
        let (keyspace, name) = (find(name.keyspace.as_deref())?, &name.name);
        items(keyspace, name).ok_or_else(|| invalid!("{what}'{name}' not found in keyspace '{}'", keyspace.name))
    };
    Ok(Description::Statements(match target {
        DescribeTarget::Cluster => return Ok(Description::Cluster),
        DescribeTarget::Keyspaces => return Ok(Description::Names(all().into_iter().map(Item::Keyspace).collect())),
        DescribeTarget::Tables => return list(tables),
        DescribeTarget::Types => return list(|keyspace| by_name(keyspace.types.values().map(|ty| Item::Type(ty)))),
        DescribeTarget::Functions | DescribeTarget::Aggregates => return list(|_| Vec::new()),
        DescribeTarget::Schema { full } => {
            let wanted = |keyspace: &&Keyspace| *full || keyspace.replication != Replication::Local;
            all().into_iter().filter(wanted).flat_map(contents).collect()
        }
        DescribeTarget::Keyspace { name, only: true } => vec![Item::Keyspace(find(name.as_deref())?)],
        DescribeTarget::Keyspace { name, only: false } => contents(find(name.as_deref())?),
        DescribeTarget::Table(name) => element(name, "Table ", table)?,
        DescribeTarget::Type(name) => match find(name.keyspace.as_deref())?.user_type(&name.name) {
            Some(ty) => vec![Item::Type(ty)],
            None => return Err(missing("User defined type", name)?),
        },
        DescribeTarget::Index(name) => match index(find(name.keyspace.as_deref())?, &name.name) {
            Some(items) => items,
            None => return Err(missing("Table for existing index", name)?),
        },
        DescribeTarget::View(name) => match view(find(name.keyspace.as_deref())?, &name.name) {
            Some(items) => items,
            None => return Err(missing("Materialized view", name)?),
        },
        DescribeTarget::Function(name) => return Err(missing("User defined function", name)?),
        DescribeTarget::Aggregate(name) => return Err(missing("User defined aggregate", name)?),
        DescribeTarget::Any(QualifiedName { keyspace: None, name })
            if current.is_none() || catalog.keyspace(name).is_some() =>
        {
            contents(find(Some(name))?)
        }
        DescribeTarget::Any(name) => {
            element(name, "", |keyspace, name| [table, index, view].iter().find_map(|kind| kind(keyspace, name)))?
        }
    }))
}

/// The keyspace and all that is in it, in an order in which they can be created.
fn contents(keyspace: &Keyspace) -> Vec<Item<'_>> {
    let types = keyspace.types_in_dependency_order().into_iter().map(Item::Type);
    let tables = tables(keyspace).into_iter().filter_map(|item| table(keyspace, item.name())).flatten();
    [Item::Keyspace(keyspace)].into_iter().chain(types).chain(tables).collect()
}

/// A table, and then its indexes and views.
fn table<'a>(keyspace: &'a Keyspace, name: &str) -> Option<Vec<Item<'a>>> {
    let table = keyspace.table(name).filter(|table| table.view.is_none())?;
    let indexes = by_name(table.indexes.iter().map(|index| Item::Index(table, index)));
    let views = by_name(keyspace.views_of(name).map(|view| Item::Table(view)));
    Some([vec![Item::Table(table)], indexes, views].concat())
}

fn index<'a>(keyspace: &'a Keyspace, name: &str) -> Option<Vec<Item<'a>>> {
    keyspace.index(name).map(|(table, index)| vec![Item::Index(table, index)])
}

fn view<'a>(keyspace: &'a Keyspace, name: &str) -> Option<Vec<Item<'a>>> {
    keyspace.table(name).filter(|table| table.view.is_some()).map(|view| vec![Item::Table(view)])
}

fn tables(keyspace: &Keyspace) -> Vec<Item<'_>> {
    by_name(keyspace.tables.values().filter(|table| table.view.is_none()).map(|table| Item::Table(table)))
}

fn by_name<'a>(items: impl Iterator<Item = Item<'a>>) -> Vec<Item<'a>> {
    let mut items: Vec<_> = items.collect();
    items.sort_by_cached_key(|item| item.name().to_lowercase());
    items
}

/// An option's number, as Java prints it.
pub(crate) fn double(value: f64) -> String {
    Text(&CqlType::Double, &value.to_be_bytes()).to_string()
}
