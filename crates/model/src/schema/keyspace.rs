//! A keyspace: its replication, tables and user types.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{ByName, Index, OptionMap, SchemaCommand, Table, TableKind};
use crate::types::{CqlType, UserType};

#[derive(Clone, Debug)]
pub struct Keyspace {
    pub name: String,
    pub replication: Replication,
    pub durable_writes: bool,
    /// Materialized views among them.
    pub tables: ByName<Table>,
    pub types: ByName<UserType>,
    /// The names of views, by the name of their base.
    views: ByName<BTreeSet<String>>,
}

impl Keyspace {
    pub fn new(name: String, replication: Replication) -> Self {
        Self {
            name,
            replication,
            durable_writes: true,
            tables: ByName::default(),
            types: ByName::default(),
            views: ByName::default(),
        }
    }

    /// The command that creates it, empty.
    pub fn command(&self) -> SchemaCommand {
        let Self { name, replication, durable_writes, .. } = self.clone();
        SchemaCommand::PutKeyspace { name, replication, durable_writes }
    }

    pub fn table(&self, name: &str) -> Option<&Arc<Table>> {
        self.tables.get(name)
    }

    /// The materialized views of the table called `base`, in order of name.
    pub fn views_of(&self, base: &str) -> impl Iterator<Item = &Arc<Table>> {
        self.views.get(base).into_iter().flat_map(|names| names.iter()).filter_map(|name| self.table(name))
    }

    /// The index called `name`, with its table.
    pub fn index(&self, name: &str) -> Option<(&Arc<Table>, &Index)> {
        self.tables.values().find_map(|table| Some((table, table.indexes.iter().find(|index| index.name == name)?)))
    }

    pub fn is_virtual(&self) -> bool {
        self.tables.first().is_some_and(|(_, table)| table.kind == TableKind::Virtual)
    }

    pub fn user_type(&self, name: &str) -> Option<&Arc<UserType>> {
        self.types.get(name)
    }

    /// The user types in order of name, except that each comes after those that it contains.
    pub fn types_in_dependency_order(&self) -> Vec<&UserType> {
        fn visit<'a>(ty: &'a UserType, seen: &mut HashSet<&'a str>, order: &mut Vec<&'a UserType>) {
            if !seen.insert(&ty.name) {
                return;
            }
            let mut pending: Vec<_> = ty.fields.iter().rev().map(|(_, field)| field).collect();
            while let Some(part) = pending.pop() {
                match part {
                    CqlType::User { definition, .. } => visit(definition, seen, order),
                    _ => pending.extend(part.children().collect::<Vec<_>>().into_iter().rev()),
                }
            }
            order.push(ty);
        }
        let (mut seen, mut order) = (HashSet::new(), Vec::new());
        self.types.values().for_each(|ty| visit(ty, &mut seen, &mut order));
        order
    }

    pub fn put_table(&mut self, table: Arc<Table>) {
        self.forget_view(&table.name);
        if let Some(view) = &table.view {
            self.edit_views(&view.base, |names| names.insert(table.name.clone()));
        }
        self.tables.insert_mut(table.name.clone(), table);
    }

    pub(super) fn remove_table(&mut self, name: &str) {
        self.forget_view(name);
        self.tables.remove_mut(name);
    }

    fn forget_view(&mut self, name: &str) {
        if let Some(base) = self.table(name).and_then(|table| Some(table.view.as_ref()?.base.clone())) {
            self.edit_views(&base, |names| names.remove(name));
        }
    }

    fn edit_views(&mut self, base: &str, edit: impl FnOnce(&mut BTreeSet<String>) -> bool) {
        let mut names = self.views.get(base).map(|names| BTreeSet::clone(names)).unwrap_or_default();
        edit(&mut names);
        if names.is_empty() {
            self.views.remove_mut(base);
        } else {
            self.views.insert_mut(base.into(), Arc::new(names));
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Replication {
    /// Each node has data of its own. Only system keyspaces do this.
    Local,
    Simple {
        factor: u32,
    },
    /// Replicas by data center.
    NetworkTopology {
        factors: BTreeMap<String, u32>,
    },
}

impl Replication {
    /// The `replication` map as clients read it back.
    pub fn to_options(&self) -> OptionMap {
        let (class, mut options) = match self {
            Self::Local => ("LocalStrategy", OptionMap::new()),
            Self::Simple { factor } => ("SimpleStrategy", [("replication_factor".into(), factor.to_string())].into()),
            Self::NetworkTopology { factors } => {
                ("NetworkTopologyStrategy", factors.iter().map(|(dc, n)| (dc.clone(), n.to_string())).collect())
            }
        };
        options.insert("class".into(), format!("org.apache.cassandra.locator.{class}"));
        options
    }
}
