//! CREATE, ALTER and DROP of what is derived from a table: indexes and materialized views.

use std::collections::HashSet;

use model::{CqlError, CqlResult, invalid};

use super::{Keyword as K, Kind, Parser};
use crate::syntax::ast::{
    ConstantKind, CreateIndex, CreateTable, CreateView, Ddl, Indexed, Name, Properties, QualifiedName, Selected,
    Selection, Selector,
};

impl<'a> Parser<'a> {
    /// What follows `verb`, or `None` if that is neither an index nor a view.
    pub(super) fn derived(&mut self, verb: Kind) -> CqlResult<Option<Ddl<'a>>> {
        let Kind::Keyword(verb) = verb else { return Ok(None) };
        Ok(Some(if self.phrase([K::Materialized, K::View])? {
            match verb {
                K::Create => Ddl::CreateView(self.create_view()?),
                K::Alter => {
                    Ddl::AlterView { if_exists: self.if_exists()?, name: self.table_name()?, properties: self.with()? }
                }
                _ => Ddl::DropView { if_exists: self.if_exists()?, name: self.table_name()? },
            }
        } else if verb == K::Create && (self.at(K::Custom) || self.at(K::Index)) {
            Ddl::CreateIndex(self.create_index()?)
        } else if verb == K::Drop && self.eat(K::Index) {
            Ddl::DropIndex { if_exists: self.if_exists()?, name: self.qualified_index_name()? }
        } else {
            return Ok(None);
        }))
    }

    pub(super) fn index_name(&mut self) -> CqlResult<Name<'a>> {
        if self.at(b'?') {
            return Err(CqlError::syntax("Bind variables cannot be used for index names"));
        }
        self.name("an index name")
    }

    fn qualified_index_name(&mut self) -> CqlResult<QualifiedName<'a>> {
        Ok(QualifiedName { keyspace: self.keyspace_prefix(), name: self.index_name()? })
    }

    fn create_index(&mut self) -> CqlResult<CreateIndex<'a>> {
        let is_custom = self.eat(K::Custom);
        self.expect(K::Index)?;
        let if_not_exists = self.if_not_exists()?;
        let name = (!self.at(K::On)).then(|| self.index_name()).transpose()?;
        self.expect(K::On)?;
        let (table, targets) = (self.table_name()?, self.enclosed(b"()", Self::index_target)?);
        let mut class = None;
        if self.eat(K::Using) {
            let constant = self.at(Kind::Constant(ConstantKind::String)).then(|| self.constant()).flatten();
            class = Some(constant.ok_or_else(|| self.expected("an index class in single quotes"))?.text);
        }
        let properties = if self.at(K::With) { self.with()? } else { Properties::new() };
        Ok(CreateIndex { name, if_not_exists, table, targets, is_custom, class, properties })
    }

    fn index_target(&mut self) -> CqlResult<(Indexed, Name<'a>)> {
        let parts = [Indexed::Keys, Indexed::Values, Indexed::Entries, Indexed::Full];
        let Some(part) = parts.into_iter().find(|part| self.next_is(b'(') && self.eat_word(part.word())) else {
            return Ok((Indexed::Plain, self.column()?));
        };
        self.advance();
        let column = self.column()?;
        self.expect(b')')?;
        Ok((part, column))
    }

    fn create_view(&mut self) -> CqlResult<CreateView<'a>> {
        let if_not_exists = self.if_not_exists()?;
        let mut table = CreateTable::new(self.table_name()?, if_not_exists);
        self.expect(K::As)?;
        self.expect(K::Select)?;
        let selection = if self.eat(b'*') { Vec::new() } else { self.separated(b',', Self::selected)? };
        self.expect(K::From)?;
        let base = self.table_name()?;
        let relations = if self.at(K::Where) { self.where_clause()? } else { Vec::new() };
        self.expect(K::Primary)?;
        self.expect(K::Key)?;
        (table.partition_key, table.clustering) = self.primary_key()?;
        if self.eat(K::With) {
            let ordered = &mut HashSet::new();
            self.separated(K::And, |parser| parser.table_property(&mut table, "view", ordered))?;
        }
        if table.compact_storage {
            return Err(CqlError::syntax("COMPACT STORAGE tables are not allowed starting with version 4.0"));
        }
        if self.marker_count > 0 {
            return Err(invalid!("Bind variables are not allowed in CREATE MATERIALIZED VIEW statements"));
        }
        Ok(CreateView { table, base, selection, relations })
    }

    fn selected(&mut self) -> CqlResult<Selected<'a>> {
        let start = self.token.start;
        let selection = self.selection()?;
        let text = self.text[start..self.token.start].trim_end();
        Ok(match selection {
            Selection { alias: Some(_), .. } => Selected::Aliased(text),
            Selection { selector: Selector::Column(name), .. } => Selected::Column(name),
            _ => Selected::Expression(text),
        })
    }
}
