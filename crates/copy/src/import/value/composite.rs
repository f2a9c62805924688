//! Collections, tuples, user types and vectors.
//!
//! These are not CQL's literals: cqlsh leaves dates and times unquoted, writes null as nothing, and applies its
//! options to every part.

use std::borrow::Cow;

use model::CqlType;
use model::types::{UserType, composite};

use crate::command::unquote;
use crate::format::Style;

type Part = Result<Option<Vec<u8>>, String>;

pub fn parse(ty: &CqlType, text: &str, style: &Style) -> Result<Vec<u8>, String> {
    let invalid = |why: &str| format!("'{text:.100}' is not a valid {}: {why}", ty.keyword());
    // As in cqlsh, any brackets will do.
    let inside = ["[]", "{}", "()"].iter().find_map(|pair| text.strip_prefix(&pair[..1])?.strip_suffix(&pair[1..]));
    let inside = inside.ok_or_else(|| invalid("it is not in brackets"))?.trim();
    let items = if inside.is_empty() { Some(Vec::new()) } else { split(inside, ",") };
    let items = items.ok_or_else(|| invalid("a quote or a bracket is not closed"))?;
    let element = |ty, text| part(ty, text, style)?.ok_or_else(|| invalid("it cannot hold null"));
    let elements = |ty| items.iter().map(|item| element(ty, item)).collect::<Result<Vec<_>, _>>();
    let pairs = || items.iter().map(|item| pair(item).ok_or_else(|| invalid("an entry has no colon")));
    Ok(match ty {
        CqlType::List { element, .. } => composite::build_list(elements(element)?),
        CqlType::Set { element, .. } => composite::build_set(element, elements(element)?),
        CqlType::Vector { dimension, .. } if items.len() != *dimension as usize => {
            return Err(invalid(&format!("it has {} elements, not {dimension}", items.len())));
        }
        CqlType::Vector { element, .. } => composite::build_vector(element, elements(element)?),
        CqlType::Map { key, value, .. } => {
            let entries =
                pairs().map(|pair| pair.and_then(|pair| Ok((element(key, pair.0)?, element(value, pair.1)?))));
            composite::build_map(key, entries.collect::<Result<Vec<_>, _>>()?)
        }
        CqlType::User { definition, .. } => {
            let mut fields = vec![None; definition.fields.len()];
            for pair in pairs() {
                let (name, text) = pair?;
                let at = field(definition, name).ok_or_else(|| invalid(&format!("it has no field {name}")))?;
                if fields[at].replace(part(&definition.fields[at].1, text, style)?).is_some() {
                    return Err(invalid(&format!("it has {name} twice")));
                }
            }
            composite::build_tuple(fields.into_iter().map(Option::flatten))
        }
        _ if items.len() > ty.children().count() => return Err(invalid("it has too many fields")),
        _ => {
            let texts = items.iter().copied().chain(std::iter::repeat(""));
            let fields = ty.children().zip(texts).map(|(ty, text)| part(ty, text, style));
            composite::build_tuple(fields.collect::<Result<Vec<_>, _>>()?)
        }
    })
}

fn part(ty: &CqlType, text: &str, style: &Style) -> Part {
    // cqlsh writes a tuple's null as Python's.
    let is_null = text.is_empty() || text == style.null || text.eq_ignore_ascii_case("null") || text == "None";
    if is_null { Ok(None) } else { super::parse(ty, &unquoted(text)?, style).map(Some) }
}

/// Single quotes are CQL's, and double ones JSON's.
fn unquoted(text: &str) -> Result<Cow<'_, str>, String> {
    let stray = || format!("text follows the closing quote in {text:.100}");
    match text.as_bytes() {
        [b'\'', .., b'\''] => Ok(unquote(text).into()),
        [b'"', ..] => serde_json::from_str::<String>(text).map(Cow::from).map_err(|_| stray()),
        [b'\'', ..] => Err(stray()),
        _ => Ok(text.into()),
    }
}

fn field(definition: &UserType, name: &str) -> Option<usize> {
    let name = unquoted(name).ok()?;
    definition.field(&name).or_else(|| definition.field(&name.to_lowercase())).map(|(at, _)| at)
}

/// A key and its value. An unquoted time has colons too, but no space follows those.
fn pair(entry: &str) -> Option<(&str, &str)> {
    [": ", ":"].iter().find_map(|colon| {
        let at = *cuts(entry, colon)?.first()?;
        Some((entry[..at].trim(), entry[at + 1..].trim()))
    })
}

fn split<'a>(text: &'a str, separator: &str) -> Option<Vec<&'a str>> {
    let ends = cuts(text, separator)?.into_iter().chain([text.len()]);
    Some(ends.scan(0, |start, end| Some(text[std::mem::replace(start, end + separator.len())..end].trim())).collect())
}

/// Where `separator` stands outside quotes and brackets, if all of those are closed.
fn cuts(text: &str, separator: &str) -> Option<Vec<usize>> {
    let (mut found, mut depth, mut quote) = (Vec::new(), 0_usize, None);
    // A quote opens only at the start of a part, or right after one that it doubles.
    let mut may_open = true;
    let mut bytes = text.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match (quote, byte) {
            (Some(b'"'), b'\\') => drop(bytes.next()),
            (Some(open), _) => quote = quote.filter(|_| byte != open),
            (None, b'\'' | b'"') if may_open => quote = Some(byte),
            (None, _) => {
                match byte {
                    b'[' | b'{' | b'(' => depth += 1,
                    b']' | b'}' | b')' => depth = depth.checked_sub(1)?,
                    _ if depth == 0 && text.as_bytes()[at..].starts_with(separator.as_bytes()) => found.push(at),
                    _ => {}
                }
                may_open = b"[{(,:".contains(&byte) || may_open && byte.is_ascii_whitespace();
            }
        }
    }
    (depth == 0 && quote.is_none()).then_some(found)
}
