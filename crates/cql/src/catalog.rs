//! What a statement can name: the user's keyspaces and the system's, seen as one.

use std::sync::Arc;

use model::schema::{Keyspace, Schema, Table};
use model::{CqlError, CqlResult, CqlType, invalid};

use crate::syntax::ast::{QualifiedName, TypeName};

#[derive(Clone, Copy)]
pub struct Catalog<'a> {
    pub user: &'a Schema,
    pub system: &'a Schema,
}

impl<'a> Catalog<'a> {
    pub fn new(user: &'a Schema, system: &'a Schema) -> Self {
        Self { user, system }
    }

    pub fn keyspace(&self, name: &str) -> Option<&'a Arc<Keyspace>> {
        self.user.keyspace(name).or_else(|| self.system.keyspace(name))
    }

    /// All keyspaces, in order of name.
    pub fn keyspaces(&self) -> Vec<&'a Arc<Keyspace>> {
        let mut keyspaces: Vec<_> = self.user.keyspaces().chain(self.system.keyspaces()).collect();
        keyspaces.sort_by_key(|keyspace| &keyspace.name);
        keyspaces
    }

    /// The table that a statement reads or writes, given the session's current keyspace.
    pub fn table(&self, name: &QualifiedName, current: Option<&str>) -> CqlResult<(&'a Arc<Keyspace>, &'a Arc<Table>)> {
        let keyspace = name.keyspace_or(current)?;
        let keyspace = self.keyspace(keyspace).ok_or_else(|| invalid!("keyspace {keyspace} does not exist"))?;
        let table = keyspace.table(&name.name).ok_or_else(|| invalid!("table {} does not exist", name.name))?;
        Ok((keyspace, table))
    }

    /// Checks a type that is written in a statement on `keyspace`, and looks up the user types in it.
    pub fn resolve_type(&self, ty: &TypeName, keyspace: &str) -> CqlResult<CqlType> {
        let part = |part| self.resolve_type(part, keyspace).map(Arc::new);
        Ok(match ty {
            TypeName::Native(native) => native.clone(),
            TypeName::List { element, frozen } => {
                check_element(ty, element)?;
                CqlType::List { element: part(element)?, frozen: *frozen }
            }
            TypeName::Set { element, frozen } => {
                check_element(ty, element)?;
                if **element == TypeName::Native(CqlType::Duration) {
                    return Err(invalid!("Durations are not allowed inside sets: {ty}"));
                }
                CqlType::Set { element: part(element)?, frozen: *frozen }
            }
            TypeName::Map { key, value, frozen } => {
                check_element(ty, value)?;
                check_element(ty, key)?;
                if **key == TypeName::Native(CqlType::Duration) {
                    return Err(invalid!("Durations are not allowed as map keys: {ty}"));
                }
                CqlType::Map { value: part(value)?, key: part(key)?, frozen: *frozen }
            }
            TypeName::Tuple(fields) => {
                let fields = fields.iter().map(|field| match field {
                    TypeName::Native(CqlType::Counter) => Err(invalid!("Counters are not allowed inside tuples")),
                    _ => self.resolve_type(field, keyspace),
                });
                CqlType::Tuple(fields.collect::<CqlResult<_>>()?)
            }
            TypeName::Vector { element, dimension } => {
                let element = part(element)?;
                if *dimension <= 0 {
                    return Err(invalid!("vectors may only have positive dimensions; given {dimension}"));
                }
                CqlType::Vector { element, dimension: dimension.unsigned_abs() }
            }
            TypeName::User { name, frozen } => self.resolve_user_type(name, *frozen, keyspace)?,
        })
    }

    fn resolve_user_type(&self, name: &QualifiedName, frozen: bool, keyspace: &str) -> CqlResult<CqlType> {
        if let Some(other) = name.keyspace.as_deref().filter(|other| *other != keyspace) {
            return Err(invalid!(
                "Statement on keyspace {keyspace} cannot refer to a user type in keyspace {other}; \
                 user types can only be used in the keyspace they are defined in"
            ));
        }
        let definition = self.keyspace(keyspace).and_then(|keyspace| keyspace.user_type(&name.name));
        let definition = definition.ok_or_else(|| invalid!("Unknown type {keyspace}.{}", name.name))?;
        Ok(CqlType::User { definition: definition.clone(), frozen })
    }
}

fn check_element(collection: &TypeName, element: &TypeName) -> CqlResult<()> {
    let what = match element {
        TypeName::List { frozen: false, .. }
        | TypeName::Set { frozen: false, .. }
        | TypeName::Map { frozen: false, .. } => "Non-frozen collections",
        TypeName::User { frozen: false, .. } => "Non-frozen UDTs",
        TypeName::Native(CqlType::Counter) => "Counters",
        _ => return Ok(()),
    };
    Err(invalid!("{what} are not allowed inside collections: {collection}"))
}

impl QualifiedName<'_> {
    /// The keyspace that this names, or else the session's `current` one.
    pub fn keyspace_or<'s>(&'s self, current: Option<&'s str>) -> CqlResult<&'s str> {
        self.keyspace.as_deref().or(current).ok_or_else(no_keyspace)
    }
}

pub(crate) fn no_keyspace() -> CqlError {
    invalid!("No keyspace has been specified. USE a keyspace, or explicitly specify keyspace.tablename")
}
