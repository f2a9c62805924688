//! Putting the values of a literal's parts together, under each kind's rules for null and unset.

use model::types::{UserType, composite};
use model::{CqlError, CqlResult, CqlType, invalid};

use super::Value;

/// The value of type `ty`, which is not native, that has these parts. A map's keys and values alternate.
pub fn assemble(ty: &CqlType, parts: Vec<Value>) -> CqlResult<Vec<u8>> {
    let values = || parts.iter().map(Value::bytes);
    let unset = parts.iter().position(|part| *part == Value::Unset);
    match (ty, unset) {
        (CqlType::Tuple(_), Some(index)) => Err(invalid!("Invalid unset value for tuple field number {index}")),
        (CqlType::User { definition, frozen: true }, Some(index)) => Err(invalid!(
            "Invalid unset value for field '{}' of user defined type {}",
            definition.fields[index].0,
            definition.name
        )),
        (CqlType::Tuple(_) | CqlType::User { .. }, _) => Ok(composite::build_tuple(values())),
        (CqlType::Vector { element, .. }, _) => {
            if values().any(|value| value.is_none_or(|value| value.is_empty() && !element.has_meaningful_empty())) {
                return Err(invalid!("null is not supported inside vectors"));
            }
            Ok(composite::build_vector(element, values().flatten()))
        }
        _ if values().any(|value| value.is_none()) => Err(invalid!("null is not supported inside collections")),
        (CqlType::Set { element, .. }, _) => Ok(composite::build_set(element, values().flatten())),
        (CqlType::Map { key, .. }, _) => {
            Ok(composite::build_map(key, values().flatten().step_by(2).zip(values().flatten().skip(1).step_by(2))))
        }
        _ => Ok(composite::build_list(values().flatten())),
    }
}

pub fn unknown_field(field: &str, definition: &UserType) -> CqlError {
    invalid!("Unknown field '{field}' in value of user defined type {}", definition.name)
}
