//! JSON into values. Any type also takes a string: a native one in its CQL spelling, any other as JSON again.

use std::borrow::Cow;

use model::schema::Column;
use model::types::{UserType, composite};
use model::{CqlError, CqlResult, CqlType, invalid};
use serde_json::value::RawValue;

use super::Node;
use crate::function::Surroundings;
use crate::value::decimal::Decimal;
use crate::value::{Value, is_duration_error, parse};

type Members<'a> = [(Cow<'a, str>, &'a RawValue)];

/// The values that `INSERT JSON` gives to `columns`, in their order. A column that it leaves out is unset.
pub fn parse_row(text: &str, columns: &[Column], surroundings: &dyn Surroundings) -> CqlResult<Vec<Value<'static>>> {
    let malformed = |why: String| invalid!("Could not decode JSON string as a map: {why}. (String was: {text})");
    let members = match Node::parse(text).map_err(|error| malformed(error.to_string()))? {
        Node::Object(members) => members,
        Node::Null => return Err(invalid!("Got null for INSERT JSON values")),
        _ => return Err(malformed("expected an object".into())),
    };
    let (slots, unknown) = match_names(&members, columns.iter().map(|column| &*column.name));
    let values = columns.iter().zip(slots).map(|(column, slot)| match slot {
        None => Ok(Value::Unset),
        Some(raw) => {
            read_raw(&column.ty, raw, surroundings).map(Value::from).map_err(|error| match is_duration_error(&error) {
                true => error,
                false => invalid!("Error decoding JSON value for {}: {error}", column.name),
            })
        }
    });
    let values = values.collect::<CqlResult<_>>()?;
    unknown.map_or(Ok(values), |name| Err(invalid!("JSON values map contains unrecognized column: {name}")))
}

/// The value of type `ty` that `node` stands for, or `None` for null.
pub fn read(ty: &CqlType, node: &Node, surroundings: &dyn Surroundings) -> CqlResult<Option<Vec<u8>>> {
    let value = match node {
        Node::Null => return Ok(None),
        Node::String(text) if *ty == CqlType::Timestamp && text.eq_ignore_ascii_case("now") => {
            Ok(surroundings.now_micros().div_euclid(1000).to_be_bytes().into())
        }
        _ if ty.is_native() => read_native(ty, node),
        Node::String(text) => read_parts(ty, &parse_nested(text)?, surroundings),
        _ => read_parts(ty, node, surroundings),
    };
    value.map(Some)
}

fn read_raw(ty: &CqlType, raw: &RawValue, surroundings: &dyn Surroundings) -> CqlResult<Option<Vec<u8>>> {
    read(ty, &parse_nested(raw.get())?, surroundings)
}

fn parse_nested(text: &str) -> CqlResult<Node<'_>> {
    Node::parse(text).map_err(|error| invalid!("Error decoding JSON string: {error}"))
}

/// For each name the last member that has it, and the first key that is none of the names. A key is folded to
/// lower case unless it has double quotes of its own.
fn match_names<'a, 'n>(
    members: &Members<'a>,
    names: impl ExactSizeIterator<Item = &'n str> + Clone,
) -> (Vec<Option<&'a RawValue>>, Option<String>) {
    let (mut slots, mut unknown) = (vec![None; names.len()], None);
    for (key, value) in members {
        let key = match key.strip_prefix('"').and_then(|key| key.strip_suffix('"')) {
            Some(quoted) => Cow::Borrowed(quoted),
            None if key.chars().any(char::is_uppercase) => Cow::Owned(key.to_lowercase()),
            None => Cow::Borrowed(&**key),
        };
        match names.clone().position(|name| name == key) {
            Some(index) => slots[index] = Some(*value),
            None => _ = unknown.get_or_insert_with(|| key.into_owned()),
        }
    }
    (slots, unknown)
}

fn read_native(ty: &CqlType, node: &Node) -> CqlResult<Vec<u8>> {
    use CqlType as T;
    match (ty, node) {
        (T::Blob, _) => {
            read_blob(node).map_err(|why| invalid!("Value '{node}' is not a valid blob representation: {why}"))
        }
        (T::Decimal | T::VarInt, _) => {
            // Cassandra passes a real number through a double. We do too for its scale, but never to lose digits.
            let text = match node {
                Node::Real(text) if !Decimal::fits_double(text) => (*text).to_owned(),
                _ => node.to_string(),
            };
            let value = parse(ty, &text).ok().filter(|value| *ty == T::Decimal || !value.is_empty());
            value.ok_or_else(|| invalid!("Value '{node}' is not a valid representation of a {ty} value"))
        }
        (_, Node::String(text)) => parse(ty, text),
        (T::Boolean, &Node::Boolean(value)) => Ok(vec![value.into()]),
        (T::Float | T::Double, Node::Integer(text) | Node::Real(text)) => parse(ty, text),
        (T::TinyInt | T::SmallInt, Node::Integer(_) | Node::Real(_)) => parse(ty, &node.to_string()),
        (T::Int | T::BigInt | T::Counter, Node::Integer(text)) => parse(ty, text).map_err(|_| mismatch(ty, node)),
        // An oddity kept from Cassandra: a number that would fit an `int` is not taken for a timestamp.
        (T::Timestamp, Node::Integer(text)) if node.class() == "Long" => parse(ty, text),
        _ => Err(mismatch(ty, node)),
    }
}

fn read_blob(node: &Node) -> CqlResult<Vec<u8>> {
    let Node::String(text) = node else { return Err(invalid!("expected a string")) };
    let digits = text.strip_prefix("0x");
    parse(&CqlType::Blob, digits.ok_or_else(|| invalid!("String representation of blob is missing 0x prefix: {text}"))?)
}

fn read_parts(ty: &CqlType, node: &Node, surroundings: &dyn Surroundings) -> CqlResult<Vec<u8>> {
    let elements = |ty, items: &[&RawValue], kind: &str| -> CqlResult<Vec<_>> {
        let null = || invalid!("Invalid null element in {kind}");
        items.iter().map(|item| read_raw(ty, item, surroundings)?.ok_or_else(null)).collect()
    };
    match (ty, node) {
        (CqlType::List { element, .. }, Node::Array(items)) => {
            elements(element, items, "list").map(composite::build_list)
        }
        (CqlType::Set { element, .. }, Node::Array(items)) => {
            Ok(composite::build_set(element, elements(element, items, "set")?))
        }
        (CqlType::Vector { dimension, .. }, Node::Array(items)) if items.len() != *dimension as usize => {
            Err(invalid!("List had incorrect size: expected {dimension} but given {}; {node}", items.len()))
        }
        (CqlType::Vector { element, .. }, Node::Array(items)) => {
            let elements = elements(element, items, "list")?;
            crate::term::assemble(ty, elements.into_iter().map(|element| Some(element).into()).collect())
        }
        (CqlType::Tuple(fields), Node::Array(items)) if items.len() != fields.len() => {
            let problem = if items.len() > fields.len() { "contains extra" } else { "is missing" };
            Err(invalid!("Tuple {problem} items (expected {}): {node}", fields.len()))
        }
        (CqlType::Tuple(fields), Node::Array(items)) => {
            let fields = fields.iter().zip(items).map(|(ty, item)| read_raw(ty, item, surroundings));
            fields.collect::<CqlResult<Vec<_>>>().map(composite::build_tuple)
        }
        (CqlType::Map { key, value, .. }, Node::Object(members)) => read_map(key, value, members, surroundings),
        (CqlType::User { definition, .. }, Node::Object(members)) => read_user(definition, members, surroundings),
        _ => Err(mismatch(ty, node)),
    }
}

fn read_map(key: &CqlType, value: &CqlType, members: &Members, surroundings: &dyn Surroundings) -> CqlResult<Vec<u8>> {
    let entries = members.iter().map(|(name, raw)| {
        let entry = (read(key, &Node::String(Cow::Borrowed(name)), surroundings)?, read_raw(value, raw, surroundings)?);
        entry.0.zip(entry.1).ok_or_else(|| invalid!("Invalid null value in map"))
    });
    Ok(composite::build_map(key, entries.collect::<CqlResult<Vec<_>>>()?))
}

fn read_user(definition: &UserType, members: &Members, surroundings: &dyn Surroundings) -> CqlResult<Vec<u8>> {
    let (slots, unknown) = match_names(members, definition.fields.iter().map(|(name, _)| &**name));
    let fields = definition.fields.iter().zip(slots);
    let fields = fields.map(|((_, ty), slot)| slot.map_or(Ok(None), |raw| read_raw(ty, raw, surroundings)));
    let value = composite::build_tuple(fields.collect::<CqlResult<Vec<_>>>()?);
    unknown.map_or(Ok(value), |field| Err(crate::term::unknown_field(&field, definition)))
}

fn mismatch(ty: &CqlType, node: &Node) -> CqlError {
    use CqlType::*;
    let expected = match ty {
        Ascii => "an ascii string",
        Text => "a UTF-8 string",
        Boolean => "a boolean value",
        TinyInt => "a byte value",
        SmallInt => "a short value",
        Int => "an int value",
        BigInt | Counter => "a bigint value",
        Float | Double | Decimal | VarInt | Blob => &format!("a {ty} value"),
        Timestamp => "a long or a datestring representation of a timestamp value",
        Date | Time => &format!("a string representation of a {ty} value"),
        Inet => "a string representation of an inet value",
        LexicalUuid => "a string representation of a uuid",
        Duration | Uuid | TimeUuid => &format!("a string representation of a {ty}"),
        List { .. } | Vector { .. } => "a list",
        Set { .. } => "a list (representing a set)",
        Tuple(_) => "a list representation of a tuple",
        Map { .. } | User { .. } => "a map",
    };
    invalid!("Expected {expected}, but got a {}: {node}", node.class())
}
