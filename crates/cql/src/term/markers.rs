//! The bind markers of a statement, as PREPARE describes them.

use std::sync::Arc;

use model::request::ColumnSpec;
use model::schema::Table;

use super::Receiver;
use crate::syntax::ast;

pub struct Markers {
    specs: Vec<Option<ColumnSpec>>,
    /// How many declarations there have been.
    declared: usize,
    /// The keyspace and table of the last one, which the next one nearly always shares.
    names: Option<(Arc<str>, Arc<str>)>,
}

impl Markers {
    pub fn new(count: usize) -> Self {
        Self { specs: vec![None; count], declared: 0, names: None }
    }

    /// Records what `marker` is bound to, and returns its index among the bound values.
    pub fn declare(&mut self, marker: &ast::Marker, receiver: Receiver, table: &Table) -> usize {
        self.names.take_if(|(keyspace, name)| **keyspace != table.keyspace || **name != table.name);
        let (keyspace, table) =
            self.names.get_or_insert_with(|| ((*table.keyspace).into(), (*table.name).into())).clone();
        let name = marker.name.as_deref().unwrap_or(receiver.name).to_owned();
        if let Some(spec) = self.specs.get_mut(marker.index) {
            *spec = Some(ColumnSpec { keyspace, table, name, ty: receiver.ty.clone() });
        }
        self.declared += 1;
        marker.index
    }

    pub(super) fn declared(&self) -> usize {
        self.declared
    }

    pub(crate) fn into_declared(self) -> Vec<Option<ColumnSpec>> {
        self.specs
    }

    /// The markers in order. One that nothing uses, such as the first value of a repeated field, takes any bytes.
    pub fn into_specs(self) -> Vec<ColumnSpec> {
        let (keyspace, table) = self.names.unwrap_or_default();
        let unused = || ColumnSpec {
            keyspace: keyspace.clone(),
            table: table.clone(),
            name: "[unused]".into(),
            ty: model::CqlType::Blob,
        };
        self.specs.into_iter().map(|spec| spec.unwrap_or_else(unused)).collect()
    }
}
