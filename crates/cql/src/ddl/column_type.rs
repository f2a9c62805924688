//! Rules on the types of columns and fields.

use std::sync::Arc;

use model::{CqlResult, CqlType, invalid};

use crate::Catalog;
use crate::syntax::MAX_DEPTH;
use crate::syntax::ast::TypeName;

/// The most parts that a type may have with its user types spelled out, as result metadata spells them. Twenty user
/// types that each hold the last one twice would have a million.
const MAX_PARTS: usize = 1 << 18;

pub fn resolve(ty: &TypeName, keyspace: &str, catalog: &Catalog) -> CqlResult<CqlType> {
    let ty = catalog.resolve_type(ty, keyspace)?;
    check_size(&ty)?;
    Ok(ty)
}

/// The parser bounds a type as written. This bounds what user types add to it.
pub fn check_size(ty: &CqlType) -> CqlResult<()> {
    let (mut pending, mut parts) = (vec![(ty, 1)], 0);
    while let Some((ty, depth)) = pending.pop() {
        parts += 1;
        if depth > MAX_DEPTH || parts > MAX_PARTS {
            return Err(invalid!(
                "A type cannot be more than {MAX_DEPTH} levels deep or have more than {MAX_PARTS} parts"
            ));
        }
        pending.extend(ty.children().map(|child| (child, depth + 1)));
    }
    Ok(())
}

/// A cell has one path, so a user type that is stored field by field cannot store a field element by element.
pub fn has_multi_cell_fields(ty: &CqlType) -> bool {
    matches!(ty, CqlType::User { frozen: false, .. }) && ty.children().any(CqlType::is_multi_cell)
}

/// `ty` with each outermost user type in it replaced.
pub fn map_user_types(ty: &CqlType, replace: &impl Fn(&CqlType) -> CqlType) -> CqlType {
    let part = |part: &CqlType| Arc::new(map_user_types(part, replace));
    match ty {
        CqlType::List { element, frozen } => CqlType::List { element: part(element), frozen: *frozen },
        CqlType::Set { element, frozen } => CqlType::Set { element: part(element), frozen: *frozen },
        CqlType::Map { key, value, frozen } => CqlType::Map { key: part(key), value: part(value), frozen: *frozen },
        CqlType::Vector { element, dimension } => CqlType::Vector { element: part(element), dimension: *dimension },
        CqlType::Tuple(fields) => CqlType::Tuple(fields.iter().map(|field| map_user_types(field, replace)).collect()),
        CqlType::User { .. } => replace(ty),
        native => native.clone(),
    }
}

/// `ty` with tuples for its user types, which lets a dropped column outlive them.
pub fn without_user_types(ty: &CqlType) -> CqlType {
    map_user_types(ty, &|user| {
        CqlType::Tuple(user.children().map(|field| without_user_types(&field.freeze())).collect())
    })
}

/// Whether a column of type `new` may take the name of a dropped one of type `old`. As in Cassandra, a user type can
/// come back only as a tuple, unless it is in a vector.
pub fn can_replace(new: &CqlType, old: &CqlType) -> bool {
    let same_layout = new.vector_stride() == old.vector_stride() && new.is_multi_cell() == old.is_multi_cell();
    let same_values = match (new, old) {
        (CqlType::List { element: new, .. }, CqlType::List { element: old, .. })
        | (CqlType::Map { value: new, .. }, CqlType::Map { value: old, .. }) => can_replace(new, old),
        (CqlType::Blob, _) => !old.is_collection(),
        _ => true,
    };
    same_layout && same_values && reads(new, old, false)
}

/// Whether every value of `old` is a value of `new`, and if `in_order`, whether they also sort alike.
fn reads(new: &CqlType, old: &CqlType, in_order: bool) -> bool {
    use CqlType::*;
    match (new, old) {
        (Blob, Ascii | Text) | (Text, Ascii) => true,
        (Blob, _) if !in_order => true,
        (VarInt, Int | BigInt | Timestamp) | (BigInt, Timestamp) | (Timestamp | Time, BigInt) => !in_order,
        (Date, Int) | (Uuid, TimeUuid) => !in_order,
        _ if new.is_multi_cell() != old.is_multi_cell() => false,
        (List { element: new, .. }, List { element: old, .. }) => reads(new, old, in_order),
        (Set { element: new, .. }, Set { element: old, .. }) => reads(new, old, true),
        (Map { key, value, .. }, Map { key: old_key, value: old_value, .. }) => {
            reads(key, old_key, true) && reads(value, old_value, in_order)
        }
        (Tuple(_), Tuple(fields)) => (fields.iter().enumerate())
            .all(|(index, old)| new.child(index).is_some_and(|new| reads(new, old, in_order))),
        (Vector { .. }, Vector { .. }) => without_user_types(new) == *old,
        _ => new == old,
    }
}
