//! Indexes on columns that suit them badly.

use model::CqlType;
use model::schema::{Column, ColumnKind, Index, IndexKind, Table};

use super::{Usage, is_among, words_of};
use crate::finding::{Finding, Warning};

/// The last words of the names of columns that few rows share a value of.
const UNIQUE: [&str; 9] = ["email", "username", "login", "phone", "ssn", "isbn", "token", "uuid", "guid"];
/// The first words of the names of columns that are written again and again.
const UPDATED: [&str; 2] = ["updated", "modified"];
/// The same after `last`.
const UPDATED_LAST: [&str; 7] = ["updated", "update", "modified", "seen", "login", "active", "access"];

pub fn traps<'a>(table: &Table, index: &Index, usage: &Usage<'a>) -> Vec<Finding<'a>> {
    let column = table.columns.iter().find(|column| column.id == index.column);
    let (Some(column), Some(created)) = (column, usage.indexes.get(&index.name)) else { return Vec::new() };
    let (name, place, mut found) = (&column.name, &created.last_mention(&column.name), Vec::new());
    // With the partition key, a lookup asks only that partition's replicas, for its rows alone.
    let is_local = usage.tested.get(&column.id) == Some(&true);
    if !is_local && column.ty == CqlType::Boolean {
        found.push(Finding::trap(
            Warning::IndexedBoolean,
            place,
            format!("{name} has two values, so its index narrows little"),
            "a lookup of the commoner value reads at least half of the table, from every node",
            "restrict the partition key too, or keep the rows that have the rare value in a table of their own",
        ));
    }
    if !is_local && is_unique(column, index) {
        found.push(Finding::trap(
            Warning::IndexedUnique,
            place,
            format!("{name} looks unique, so its index asks every node to find one row"),
            "each node indexes only its own rows, so a lookup without the partition key must ask them all",
            format!("keep a table or a view whose partition key is {name}"),
        ));
    }
    let overwritten = usage.overwritten.get(&column.id);
    if !matches!(index.kind, IndexKind::Vector(_)) && (overwritten.is_some() || sounds_updated(column)) {
        let finding = Finding::trap(
            Warning::IndexedUpdated,
            place,
            format!("{name} is indexed, and changes after its row is written"),
            "each change leaves a stale entry in the index, which lookups read past until a compaction drops it",
            "if it changes often, index a column that stays, and filter by this one",
        );
        found.push(Finding {
            related: overwritten.map(|place| (place.last_mention(name), "it is changed here")),
            ..finding
        });
    }
    found
}

fn is_unique(column: &Column, index: &Index) -> bool {
    match column.ty {
        // Other rows share a part of a partition key, or it would be all of it.
        _ if matches!(column.kind, ColumnKind::PartitionKey { .. }) => false,
        CqlType::Uuid | CqlType::TimeUuid | CqlType::LexicalUuid => true,
        // The other kinds of index find ranges, or parts of a text.
        CqlType::Timestamp => index.kind == IndexKind::Legacy,
        CqlType::Text | CqlType::Ascii if !matches!(index.kind, IndexKind::Sasi(_)) => {
            is_among(words_of(&column.name).last(), &UNIQUE)
        }
        _ => false,
    }
}

fn sounds_updated(column: &Column) -> bool {
    let words = words_of(&column.name);
    let is_last = is_among(words.first(), &["last"]) && is_among(words.get(1), &UPDATED_LAST);
    !column.is_primary_key() && (is_last || is_among(words.first(), &UPDATED))
}
