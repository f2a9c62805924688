//! CREATE, ALTER and DROP.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};

use model::{CqlError, CqlResult, invalid};

use super::{Class, Keyword as K, Kind, Parser};
use crate::syntax::ast::{
    ColumnDefinition, CreateTable, Ddl, Mask, Name, Properties, Property, QualifiedName, TableChange, Term, TypeChange,
    TypeName,
};

impl<'a> Parser<'a> {
    pub(super) fn ddl(&mut self) -> CqlResult<Ddl<'a>> {
        let verb = self.token.kind;
        self.advance();
        if let Some(derived) = self.derived(verb)? {
            return Ok(derived);
        }
        let (Kind::Keyword(verb), Kind::Keyword(object @ (K::Keyspace | K::Table | K::Type))) = (verb, self.token.kind)
        else {
            let refusal = self.other_object();
            return if verb == K::Drop.into() { self.drop_absent()?.ok_or(refusal) } else { Err(refusal) };
        };
        self.advance();
        let guarded = if verb == K::Create { self.if_not_exists()? } else { self.if_exists()? };
        Ok(match (verb, object) {
            (K::Create, K::Keyspace) => {
                Ddl::CreateKeyspace { name: self.keyspace_name()?, if_not_exists: guarded, properties: self.with()? }
            }
            (K::Alter, K::Keyspace) => {
                Ddl::AlterKeyspace { name: self.keyspace_name()?, if_exists: guarded, properties: self.with()? }
            }
            (_, K::Keyspace) => Ddl::DropKeyspace { name: self.keyspace_name()?, if_exists: guarded },
            (K::Create, K::Table) => Ddl::CreateTable(self.create_table(guarded)?),
            (K::Alter, K::Table) => {
                Ddl::AlterTable { name: self.table_name()?, if_exists: guarded, change: self.table_change()? }
            }
            (_, K::Table) => Ddl::DropTable { name: self.table_name()?, if_exists: guarded },
            (K::Create, _) => {
                let name = self.user_type_name()?;
                Ddl::CreateType { name, if_not_exists: guarded, fields: self.definitions(Self::field_definition)? }
            }
            (K::Alter, _) => {
                Ddl::AlterType { name: self.user_type_name()?, if_exists: guarded, change: self.type_change()? }
            }
            _ => Ddl::DropType { name: self.user_type_name()?, if_exists: guarded },
        })
    }

    /// `None` unless it is the rest of a `DROP … IF EXISTS` that has nothing to do.
    fn drop_absent(&mut self) -> CqlResult<Option<Ddl<'a>>> {
        let object = self.token.kind;
        let is_known = [K::Function, K::Aggregate, K::Trigger].into_iter().any(|word| self.eat(word));
        if !(is_known && self.if_exists()?) {
            return Ok(None);
        }
        if object == K::Trigger.into() {
            self.name("a trigger name")?;
            self.expect(K::On)?;
        }
        let name = self.table_name()?;
        if matches!(object, Kind::Keyword(K::Function | K::Aggregate)) && self.at(b'(') {
            self.enclosed(b"()", Self::type_name)?;
        }
        Ok(Some(Ddl::DropAbsent { name }))
    }

    fn other_object(&self) -> CqlError {
        CqlError::unsupported(match self.token.kind {
            Kind::Keyword(K::Function | K::Aggregate | K::Or) => "user-defined functions and aggregates",
            Kind::Keyword(K::Trigger) => "triggers",
            _ => return self.expected("KEYSPACE, TABLE, TYPE, INDEX, MATERIALIZED VIEW or ROLE"),
        })
    }

    pub(super) fn if_not_exists(&mut self) -> CqlResult<bool> {
        self.phrase([K::If, K::Not, K::Exists])
    }

    pub(super) fn if_exists(&mut self) -> CqlResult<bool> {
        self.phrase([K::If, K::Exists])
    }

    /// `(a, b)`, where any item but the first may be missing: `(a,, b,)`.
    fn definitions<T>(&mut self, mut item: impl FnMut(&mut Self) -> CqlResult<T>) -> CqlResult<Vec<T>> {
        self.expect(b'(')?;
        let mut items = vec![item(self)?];
        while self.eat(b',') {
            if !self.at(b',') && !self.at(b')') {
                items.push(item(self)?);
            }
        }
        self.expect(b')')?;
        Ok(items)
    }

    /// `a` or `(a, b)`.
    fn one_or_more<T>(&mut self, mut item: impl FnMut(&mut Self) -> CqlResult<T>) -> CqlResult<Vec<T>> {
        if self.at(b'(') { self.parenthesized(item) } else { Ok(vec![item(self)?]) }
    }

    fn column_name(&mut self) -> CqlResult<Name<'a>> {
        self.name("a column name")
    }

    fn column_definition(&mut self) -> CqlResult<ColumnDefinition<'a>> {
        let (name, ty, is_static) = (self.column_name()?, self.type_name()?, self.eat(K::Static));
        Ok(ColumnDefinition { name, ty, is_static, mask: self.mask()? })
    }

    fn mask(&mut self) -> CqlResult<Option<Mask<'a>>> {
        if !self.phrase([K::Masked, K::With])? {
            return Ok(None);
        } else if !self.at_call() && self.eat(K::Default) {
            let function = QualifiedName { keyspace: Some("system".into()), name: "mask_default".into() };
            return Ok(Some(Mask { function, arguments: Vec::new() }));
        }
        let mask = Mask { function: self.function_name()?, arguments: self.enclosed(b"()", Self::term)? };
        match self.marker_count {
            0 => Ok(Some(mask)),
            _ => Err(invalid!("Bind variables cannot be used in the arguments of a mask")),
        }
    }

    fn field_definition(&mut self) -> CqlResult<(Name<'a>, TypeName<'a>)> {
        Ok((self.name("a field name")?, self.type_name()?))
    }

    fn create_table(&mut self, if_not_exists: bool) -> CqlResult<CreateTable<'a>> {
        let mut table = CreateTable::new(self.table_name()?, if_not_exists);
        let (mut declared, mut ordered) = (HashSet::new(), HashSet::new());
        self.definitions(|parser| parser.table_element(&mut table, &mut declared))?;
        if self.eat(K::With) {
            self.separated(K::And, |parser| parser.table_property(&mut table, "table", &mut ordered))?;
        }
        Ok(table)
    }

    /// `((a, b), c)`: the partition key and the clustering columns.
    pub(super) fn primary_key(&mut self) -> CqlResult<(Vec<Name<'a>>, Vec<Name<'a>>)> {
        self.expect(b'(')?;
        let (partition_key, mut clustering) = (self.one_or_more(Self::column_name)?, Vec::new());
        while self.eat(b',') {
            clustering.push(self.column_name()?);
        }
        self.expect(b')')?;
        Ok((partition_key, clustering))
    }

    /// A column or the primary key. `declared` holds the names of the columns so far.
    fn table_element(&mut self, table: &mut CreateTable<'a>, declared: &mut HashSet<Name<'a>>) -> CqlResult<()> {
        let mut partition_key = Vec::new();
        if self.phrase([K::Primary, K::Key])? {
            (partition_key, table.clustering) = self.primary_key()?;
        } else {
            let column = self.column_definition()?;
            if !declared.insert(column.name.clone()) {
                return Err(invalid!("Duplicate column '{}' declaration for table '{}'", column.name, table.name));
            }
            if self.phrase([K::Primary, K::Key])? {
                partition_key.push(column.name.clone());
            }
            table.columns.push(column);
        }
        if !partition_key.is_empty() && !table.partition_key.is_empty() {
            return Err(invalid!("Multiple PRIMARY KEY specified for table '{}' (exactly one required)", table.name));
        }
        table.partition_key.append(&mut partition_key);
        Ok(())
    }

    /// `ordered` holds the columns that have been given a clustering order. `noun` is "table" or "view".
    pub(super) fn table_property(
        &mut self,
        table: &mut CreateTable<'a>,
        noun: &str,
        ordered: &mut HashSet<Name<'a>>,
    ) -> CqlResult<()> {
        if self.next_is(b'=') {
            self.property(&mut table.properties)
        } else if self.phrase([K::Compact, K::Storage])? {
            table.compact_storage = true;
            Ok(())
        } else if self.phrase([K::Clustering, K::Order, K::By])? {
            let orders = self.parenthesized(|parser| {
                let column = parser.column_name()?;
                let order = parser.direction().ok_or_else(|| parser.expected("ASC or DESC"))?;
                if !ordered.insert(column.clone()) {
                    let name = &table.name;
                    return Err(invalid!(
                        "Duplicate column '{column}' in CLUSTERING ORDER BY clause for {noun} '{name}'"
                    ));
                }
                Ok((column, order))
            })?;
            table.clustering_order.extend(orders);
            Ok(())
        } else {
            self.property(&mut table.properties)
        }
    }

    fn table_change(&mut self) -> CqlResult<TableChange<'a>> {
        if self.eat(K::Add) {
            let if_not_exists = self.if_not_exists()?;
            Ok(TableChange::Add { columns: self.one_or_more(Self::column_definition)?, if_not_exists })
        } else if self.eat(K::Drop) {
            if self.next_is(K::Storage) && self.phrase([K::Compact, K::Storage])? {
                return Ok(TableChange::DropCompactStorage);
            }
            Ok(TableChange::Drop {
                if_exists: self.if_exists()?,
                columns: self.one_or_more(Self::column_name)?,
                timestamp_micros: self
                    .phrase([K::Using, K::Timestamp])?
                    .then(|| self.integer("a timestamp"))
                    .transpose()?,
            })
        } else if self.eat(K::Rename) {
            self.if_exists()?;
            self.renames("a column name").map(TableChange::Rename)
        } else if self.eat(K::Alter) {
            let (if_exists, column, mask) = (self.if_exists()?, self.column()?, self.mask()?);
            if mask.is_some() || self.phrase([K::Drop, K::Masked])? {
                return Ok(TableChange::Mask { column, if_exists, mask });
            } else if if_exists {
                return Err(self.expected("MASKED WITH or DROP MASKED"));
            }
            self.expect(K::Type)?;
            self.type_name().map(|_| TableChange::AlterColumnType)
        } else if self.at(K::With) {
            self.with().map(TableChange::Options)
        } else {
            Err(self.expected("ADD, DROP, RENAME, ALTER or WITH"))
        }
    }

    fn type_change(&mut self) -> CqlResult<TypeChange<'a>> {
        if self.eat(K::Add) {
            let if_not_exists = self.if_not_exists()?;
            self.field_definition().map(|(field, ty)| TypeChange::Add { field, ty, if_not_exists })
        } else if self.eat(K::Rename) {
            Ok(TypeChange::Rename { if_exists: self.if_exists()?, renames: self.renames("a field name")? })
        } else if self.eat(K::Alter) {
            self.name("a field name")?;
            self.expect(K::Type)?;
            self.type_name().map(|_| TypeChange::AlterFieldType)
        } else {
            Err(self.expected("ADD, RENAME or ALTER"))
        }
    }

    fn renames(&mut self, what: &str) -> CqlResult<Vec<(Name<'a>, Name<'a>)>> {
        self.separated(K::And, |parser| {
            let old = parser.name(what)?;
            parser.expect(K::To)?;
            Ok((old, parser.name(what)?))
        })
    }

    pub(super) fn with(&mut self) -> CqlResult<Properties<'a>> {
        self.expect(K::With)?;
        let mut properties = Properties::new();
        self.separated(K::And, |parser| parser.property(&mut properties))?;
        Ok(properties)
    }

    fn property(&mut self, properties: &mut Properties<'a>) -> CqlResult<()> {
        let name = self.name("a property name")?;
        self.expect(b'=')?;
        let value = match self.token.kind {
            Kind::Symbol(b'{') => Property::Map(self.property_map()?),
            Kind::Keyword(word) if word.class() != Class::Reserved => Property::Text(Cow::Borrowed(self.advance())),
            _ => Property::Text(self.constant().ok_or_else(|| self.expected("a constant or a map"))?.text),
        };
        match properties.insert(name.clone(), value) {
            Some(_) => Err(CqlError::syntax(format!("Multiple definitions for property '{name}'"))),
            None => Ok(()),
        }
    }

    fn property_map(&mut self) -> CqlResult<BTreeMap<String, String>> {
        let refuse = |complaint: String, term: &Term| match term {
            Term::Marker(_) => CqlError::syntax(complaint + " (bind variables are not supported in DDL queries)"),
            _ => CqlError::syntax(complaint),
        };
        let mut map = BTreeMap::new();
        self.enclosed(b"{}", |parser| {
            let key = parser.term()?;
            parser.expect(b':')?;
            match (&key, &parser.term()?) {
                (Term::Constant(key), Term::Constant(value)) => {
                    match map.insert(key.text.to_string(), value.text.to_string()) {
                        Some(_) => Err(CqlError::syntax(format!("Multiple definition for property {}", key.text))),
                        None => Ok(()),
                    }
                }
                (Term::Constant(_), value) => {
                    Err(refuse(format!("Invalid property value: {value} for property: {key}"), value))
                }
                _ => Err(refuse(format!("Invalid property name: {key}"), &key)),
            }
        })?;
        Ok(map)
    }
}
