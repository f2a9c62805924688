//! CREATE, ALTER and DROP TYPE.
//!
//! Tables and types hold the definitions of the user types in them, so altering one puts all of those anew.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use model::schema::{Column, Keyspace, Quoted, SchemaCommand, Table};
use model::types::UserType;
use model::{CqlResult, CqlType, invalid};

use super::{Context, Planned, column_type, unless};
use crate::syntax::ast::{Joined, Name, TypeChange, TypeName};

pub fn create(
    keyspace: &Keyspace,
    name: &str,
    if_not_exists: bool,
    fields: &[(Name, TypeName)],
    context: &Context,
) -> Planned {
    if keyspace.user_type(name).is_some() {
        return unless(if_not_exists, invalid!("A user type with name '{name}' already exists"));
    }
    if let Some(field) = first_repeated(fields.iter().map(|(field, _)| &**field)) {
        return Err(invalid!("Duplicate field name '{field}' in type '{name}'"));
    }
    fields.iter().try_for_each(|(_, ty)| check_field(ty))?;
    let fields = (fields.iter())
        .map(|(field, ty)| Ok((field.to_string(), context.catalog.resolve_type(ty, &keyspace.name)?)))
        .collect::<CqlResult<_>>()?;
    let definition = sized(UserType { keyspace: keyspace.name.clone(), name: name.into(), fields })?;
    Ok(Some(SchemaCommand::PutTypes { types: vec![definition], tables: Vec::new() }))
}

pub fn alter(keyspace: &Keyspace, old: &UserType, change: &TypeChange, context: &Context) -> Planned {
    let mut new = old.clone();
    let name = full_name(old);
    match change {
        TypeChange::Add { field, ty, if_not_exists } => {
            check_field(ty)?;
            if old.field(field).is_some() {
                let error =
                    invalid!("Cannot add field {field} to type {name}: a field with name {field} already exists");
                return unless(*if_not_exists, error);
            }
            new.fields.push((field.to_string(), added_field(keyspace, old, field, ty, context)?));
        }
        TypeChange::Rename { renames, if_exists } => {
            for (from, to) in renames {
                match old.field(from) {
                    Some((index, _)) => new.fields[index].0 = to.to_string(),
                    None if *if_exists => {}
                    None => return Err(invalid!("Unkown field {from} in user type {name}")),
                }
            }
            if let Some(field) = first_repeated(new.fields.iter().map(|(field, _)| &**field)) {
                // Cassandra names the keyspace here.
                return Err(invalid!("Duplicate field name {field} in type {}", keyspace.name));
            }
        }
        TypeChange::AlterFieldType => return Err(invalid!("Altering field types is no longer supported")),
    }
    if new == *old { Ok(None) } else { redefine(keyspace, new).map(Some) }
}

pub fn drop(keyspace: &Keyspace, name: &str) -> Planned {
    let used_by = |kind: &str, users: Vec<&String>| match users[..] {
        [] => Ok(()),
        _ => Err(invalid!(
            "Cannot drop user type '{}.{name}' as it is still used by {kind} {}",
            keyspace.name,
            Joined(&users)
        )),
    };
    used_by("user types", keyspace.types.values().filter(|ty| has_field_of(ty, name)).map(|ty| &ty.name).collect())?;
    let tables = keyspace.tables.values().filter(|table| table.view.is_none() && has_column_of(&table.columns, name));
    used_by("tables", tables.map(|table| &table.name).collect())?;
    Ok(Some(SchemaCommand::DropType { keyspace: keyspace.name.clone(), name: name.into() }))
}

fn check_field(ty: &TypeName) -> CqlResult<()> {
    match ty {
        TypeName::Native(CqlType::Counter) => Err(invalid!("A user type cannot contain counters")),
        TypeName::User { frozen: false, .. } => Err(invalid!("A user type cannot contain non-frozen UDTs")),
        _ => Ok(()),
    }
}

fn added_field(
    keyspace: &Keyspace,
    owner: &UserType,
    field: &str,
    written: &TypeName,
    context: &Context,
) -> CqlResult<CqlType> {
    let ty = context.catalog.resolve_type(written, &keyspace.name)?;
    let refuse = |reason: &str| {
        let (written, owner) = (written.qualified(&keyspace.name), full_name(owner));
        invalid!("Cannot add new field {field} of type {written} to user type {owner} as {reason}")
    };
    if ty.references_user_type(&owner.name) {
        return Err(refuse("it would create a circular reference"));
    }
    // One more null at the end of a key would give it another token.
    let keyed = keyspace.tables.values().filter(|table| has_column_of(table.partition_key(), &owner.name));
    match &keyed.collect::<Vec<_>>()[..] {
        [] => Ok(ty),
        tables => {
            Err(refuse(&format!("the type is being used in partition key by the following tables: {}", Joined(tables))))
        }
    }
}

/// The command that puts `changed`, and every type and table that contains it.
fn redefine(keyspace: &Keyspace, changed: UserType) -> CqlResult<SchemaCommand> {
    let changed = sized(changed)?;
    let name = &changed.name;
    let mut types = vec![changed.clone()];
    let mut by_name = HashMap::from([(name.clone(), changed.clone())]);
    for old in keyspace.types_in_dependency_order().into_iter().filter(|ty| has_field_of(ty, name)) {
        let mut new = old.clone();
        new.fields.iter_mut().for_each(|(_, ty)| *ty = refreshed(ty, &by_name));
        let new = sized(new)?;
        by_name.insert(new.name.clone(), new.clone());
        types.push(new);
    }
    let mut tables = Vec::new();
    for old in keyspace.tables.values().filter(|table| has_column_of(&table.columns, name)) {
        let mut new = Table::clone(old);
        for column in &mut new.columns {
            column.ty = refreshed(&column.ty, &by_name);
            column_type::check_size(&column.ty)?;
            if column.is_primary_key() && column.ty.references_duration() {
                return Err(invalid!("duration type is not supported for PRIMARY KEY column '{}'", column.name));
            }
        }
        tables.push(Arc::new(new));
    }
    Ok(SchemaCommand::PutTypes { types, tables })
}

fn refreshed(ty: &CqlType, definitions: &HashMap<String, Arc<UserType>>) -> CqlType {
    column_type::map_user_types(ty, &|user| match user {
        CqlType::User { definition, frozen } => CqlType::User {
            definition: definitions.get(&definition.name).unwrap_or(definition).clone(),
            frozen: *frozen,
        },
        _ => user.clone(),
    })
}

fn sized(definition: UserType) -> CqlResult<Arc<UserType>> {
    let definition = Arc::new(definition);
    column_type::check_size(&CqlType::User { definition: definition.clone(), frozen: true })?;
    Ok(definition)
}

fn full_name(ty: &UserType) -> String {
    format!("{}.{}", Quoted(&ty.keyspace), Quoted(&ty.name))
}

fn has_field_of(owner: &UserType, name: &str) -> bool {
    owner.fields.iter().any(|(_, ty)| ty.references_user_type(name))
}

fn has_column_of(columns: &[Column], name: &str) -> bool {
    columns.iter().any(|column| !column.ty.is_native() && column.ty.references_user_type(name))
}

fn first_repeated<'a>(mut names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let mut seen = HashSet::new();
    names.find(|name| !seen.insert(*name))
}
