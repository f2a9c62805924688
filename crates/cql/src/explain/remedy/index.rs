//! The fewest indexes that get a query accepted.

use model::schema::{Column, IndexTarget, Quoted};

use super::{Case, Proposal, is_analyzed};
use crate::ddl::SASI_CLASS;
use crate::explain::draft::Draft;
use crate::syntax::ast::{Joined, Operator, Relation, Term, Test};

#[derive(Clone, Copy, PartialEq)]
struct Wanted<'a> {
    column: &'a Column,
    target: IndexTarget,
    /// The mode of a SASI index, which alone answers LIKE.
    sasi: Option<&'static str>,
}

pub(super) fn indexes(case: &Case) -> Option<Proposal> {
    let ranked = case.select?.order_by.iter().filter(|it| it.ann_of.is_some());
    let ranked = Vec::from_iter(ranked.filter_map(|it| whole(case, &it.column)));
    let mut all = Vec::new();
    for wanted in case.relations.iter().flat_map(|it| wanted(case, it)).chain(ranked.iter().copied()) {
        // A second index could change what an analyzed column matches.
        if !all.contains(&wanted) && !is_analyzed(case.table, &wanted.column.name) {
            all.push(wanted);
        }
    }
    // Those on the key are the first to be left out.
    all.sort_by_key(|wanted| !wanted.column.is_primary_key());
    // Only where filtering alone will not do is an index worth offering along with it.
    let is_needed = !ranked.is_empty() || all.iter().any(|wanted| wanted.sasi.is_some());
    let mut attempts = [(true, false), (false, false)].into_iter().chain(is_needed.then_some((true, true)));
    attempts.find_map(|(is_sai, filters)| propose(case, &all, is_sai, case.draft.filtering(filters)))
}

fn propose(case: &Case, all: &[Wanted], is_sai: bool, query: Draft) -> Option<Proposal> {
    let everything = Draft::select("*", &query.table);
    let mut chosen = Vec::from_iter(all.iter().map(|wanted| (wanted, create(wanted, &query.table, is_sai))));
    chosen.retain(|(_, statement)| case.accepts(std::slice::from_ref(statement), &everything));
    let setup = |chosen: &[(&Wanted, String)]| Vec::from_iter(chosen.iter().map(|(_, statement)| statement.clone()));
    let mut at = 0;
    while at < chosen.len() {
        let spare = chosen.remove(at);
        if !case.accepts(&setup(&chosen), &query) {
            chosen.insert(at, spare);
            at += 1;
        }
    }
    let step = format!("index {}", Joined(chosen.iter().map(|(wanted, _)| Quoted(&wanted.column.name))));
    (!chosen.is_empty() && case.accepts(&setup(&chosen), &query)).then(|| {
        Proposal { setup: setup(&chosen), ..Proposal::new(step, [query]) }.costing("Each write also updates the index.")
    })
}

fn whole<'a>(case: &Case<'a>, column: &str) -> Option<Wanted<'a>> {
    case.table.column(column).map(|column| Wanted { column, target: IndexTarget::Whole, sasi: None })
}

fn wanted<'a>(case: &Case<'a>, relation: &Relation) -> Vec<Wanted<'a>> {
    let (target, sasi) = match relation {
        Relation::Token { .. } => return Vec::new(),
        Relation::Element { .. } => (IndexTarget::Entries, None),
        Relation::Column { test: Test::Compare(operator, value), .. } => match (operator, value) {
            (Operator::Contains, _) => (IndexTarget::Values, None),
            (Operator::ContainsKey, _) => (IndexTarget::Keys, None),
            (Operator::Like, Term::Constant(it)) if !it.text.starts_with('%') => (IndexTarget::Whole, Some("PREFIX")),
            (Operator::Like, _) => (IndexTarget::Whole, Some("CONTAINS")),
            _ => (IndexTarget::Whole, None),
        },
        _ => (IndexTarget::Whole, None),
    };
    relation.columns().iter().filter_map(|column| Some(Wanted { target, sasi, ..whole(case, column)? })).collect()
}

fn create(wanted: &Wanted, table: &str, is_sai: bool) -> String {
    let name = &wanted.column.name;
    let (described, spelled) = (model::schema::Quoted(name).to_string(), Quoted(name).to_string());
    let on = format!("INDEX ON {table} ({})", wanted.target.cql(wanted.column).replace(&described, &spelled));
    match wanted.sasi {
        Some(mode) => format!("CREATE CUSTOM {on} USING '{SASI_CLASS}' WITH OPTIONS = {{'mode': '{mode}'}}"),
        None if is_sai => format!("CREATE {on} USING 'sai'"),
        None => format!("CREATE {on}"),
    }
}
