//! A view's WHERE clause as text, which is Cassandra's but for the quotes that it needs in order to parse again.

use std::borrow::Cow;
use std::collections::HashMap;

use model::CqlResult;

use crate::syntax::ast::{ConstantKind, Name, Quoted, Relation, Term, Test};
use crate::syntax::parse_relations;

pub fn print(mut relations: Vec<Relation>) -> String {
    for relation in &mut relations {
        match relation {
            Relation::Column { test, .. } | Relation::Tuple { test, .. } => match test {
                Test::Compare(_, term) => escape(term),
                Test::In(terms) => terms.iter_mut().for_each(escape),
                Test::InMarker(_) => {}
            },
            Relation::Element { key, value, .. } => [key, value].into_iter().for_each(escape),
            Relation::Token { value, .. } | Relation::Expression { value, .. } => escape(value),
        }
    }
    relations.iter().map(Relation::to_string).collect::<Vec<_>>().join(" AND ")
}

/// `renames` has the new names of columns by their old ones.
pub fn renamed(clause: &str, renames: &HashMap<String, &str>) -> CqlResult<String> {
    let mut relations = parse_relations(clause)?;
    let names = relations.iter_mut().flat_map(|relation| match relation {
        Relation::Column { column, .. } | Relation::Element { column, .. } => std::slice::from_mut(column),
        Relation::Tuple { columns, .. } | Relation::Token { columns, .. } => columns,
        Relation::Expression { .. } => &mut [],
    });
    for name in names {
        if let Some(&new) = renames.get(&**name) {
            *name = Cow::Borrowed(new);
        }
    }
    Ok(print(relations))
}

/// Puts into the strings and names of `term` the quotes that displaying it leaves out.
fn escape(term: &mut Term) {
    let quote = |name: &mut Name| *name = Quoted(name).to_string().into();
    match term {
        Term::Constant(constant) if constant.kind == ConstantKind::String => {
            constant.text = constant.text.replace('\'', "''").into();
        }
        Term::Constant(_) | Term::Null | Term::Marker(_) => {}
        Term::List(terms) | Term::Set(terms) | Term::Tuple(terms) | Term::Call { arguments: terms, .. } => {
            terms.iter_mut().for_each(escape);
        }
        Term::Map(entries) => entries.iter_mut().flat_map(|(key, value)| [key, value]).for_each(escape),
        Term::UserType(fields) => {
            for (name, value) in fields {
                quote(name);
                escape(value);
            }
        }
        Term::TypeHint { ty, term } => {
            ty.for_each_user_type(|name| name.keyspace.iter_mut().chain([&mut name.name]).for_each(quote));
            escape(term);
        }
        Term::Cast { term, .. } | Term::Negate(term) => escape(term),
        Term::Arithmetic { left, right, .. } => [&mut **left, &mut **right].into_iter().for_each(escape),
    }
}
