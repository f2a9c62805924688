//! Rewords a SELECT whose answer the driver cannot read, since it has a column of `LexicalUUIDType`.

use std::ops::Range;

use copy::table::{Column, Table, list};
use cql::syntax::ast::{Selection, Selector, Statement};
use cql::syntax::parse;
use cql::syntax::script::words;
use model::schema::Quoted;

use crate::connection::Connection;

/// The same query, with a stand-in for each such column that it selects by name or by `*`. `None` if it is no query.
pub async fn reworded(text: &str, connection: &Connection) -> Option<String> {
    let Statement::Select(select) = parse(text).ok()?.statement else { return None };
    let keyspace = select.table.keyspace.as_deref().or(connection.target.keyspace.as_deref());
    let mut table = Table::find(&connection.session, keyspace, &select.table.name).await.ok()?;
    let named = |column: &Column, name: &str| Some(format!("{} AS {}", column.stand_in()?, Quoted(name)));
    let spans = selection_spans(text, 1 + usize::from(select.json) + usize::from(select.distinct));
    let mut selection = Vec::new();
    if select.selection.is_empty() {
        table.columns.sort_by_key(|column| column.role);
        selection.extend(table.columns.iter().map(|it| named(it, &it.name).unwrap_or_else(|| list([it]))));
    }
    for (Selection { selector, alias }, span) in select.selection.iter().zip(&spans) {
        let stand_in = match selector {
            Selector::Column(name) => named(table.column(name).ok()?, alias.as_ref().unwrap_or(name)),
            _ => None,
        };
        selection.push(stand_in.unwrap_or_else(|| text[span.clone()].into()));
    }
    Some(format!("{} {} {}", &text[..spans.first()?.start], selection.join(", "), &text[spans.last()?.end..]))
}

/// The bytes of each item between the first `skipped` words and FROM.
fn selection_spans(text: &str, skipped: usize) -> Vec<Range<usize>> {
    let (mut spans, mut item, mut depth) = (Vec::new(), None::<Range<usize>>, 0);
    for word in words(text).skip(skipped).take_while(|word| !text[word.clone()].eq_ignore_ascii_case("from")) {
        match &text[word.clone()] {
            "," if depth == 0 => {
                spans.extend(item.take());
                continue;
            }
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth -= 1,
            _ => {}
        }
        item = Some(item.map_or(word.start, |item| item.start)..word.end);
    }
    spans.extend(item);
    spans
}
