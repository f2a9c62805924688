//! The bind markers of a statement that may be refused, so that its EXPLAIN can be prepared and take the same values.

use std::collections::BTreeMap;

use model::CqlType;
use model::request::ColumnSpec;

use super::Explainer;
use super::draft::{Outline, name_len};
use super::habits::joins;
use super::search::{MAX_BYTES, MAX_RELATIONS, Search};
use super::words::{Word, conjuncts, find, inside, spell, split, statements, words};
use crate::masking::Sight;
use crate::plan::work;
use crate::syntax::keyword::Keyword as K;
use crate::syntax::lexer::Kind;
use crate::syntax::parse;
use crate::term::Markers;

/// Within more parentheses than this, a refused statement's markers get no type.
const MAX_NESTING: usize = 16;

impl Explainer<'_> {
    /// The planner stops at a refusal, so the markers past it are typed by planning each part of the text on its own.
    /// One that still has no type takes any bytes.
    pub fn markers(&self, text: &str) -> Vec<ColumnSpec> {
        let words = words(text);
        let starts = Vec::from_iter(words.iter().filter(|word| word.is_marker).map(|word| word.start));
        if starts.is_empty() {
            return Vec::new();
        }
        let (mut specs, search) = (self.declared(text), Search::new(*self));
        specs.resize(starts.len(), None);
        let needs_probes = text.len() <= MAX_BYTES && specs.iter().any(Option::is_none);
        // Each part follows some text of our own, which has no markers.
        let mut probe = |parts: &[(&str, &[Word])]| {
            let markers = parts.iter().flat_map(|(_, words)| *words).filter(|word| word.is_marker);
            let places = Vec::from_iter(markers.filter_map(|word| starts.binary_search(&word.start).ok()));
            if places.iter().any(|&at| specs[at].is_none()) {
                let text = Vec::from_iter(parts.iter().map(|(lead, words)| format!("{lead} {}", spell(words))));
                let text = text.join(" ");
                let declared = if search.spend(text.len()) { self.declared(&text) } else { Vec::new() };
                for (at, spec) in places.into_iter().zip(declared) {
                    specs[at] = specs[at].take().or(spec);
                }
            }
        };
        let mut pending = Vec::from_iter(statements(&words).into_iter().filter(|_| needs_probes).map(|it| (it, 0)));
        while let Some((statement, nesting)) = pending.pop() {
            let Some(outline) = Outline::of(statement).filter(|it| it.relations.len() <= MAX_RELATIONS) else {
                continue;
            };
            let from = ("SELECT * FROM", outline.table);
            probe(&[("", statement)]);
            probe(&[("", outline.head), ("", outline.table)]);
            probe(&[("", outline.head), ("", outline.table), ("", outline.body), ("WHERE a = 0", outline.condition)]);
            probe(&[from, ("", outline.order_by)]);
            probe(&[from, ("", outline.per_partition_limit), ("", outline.limit)]);
            probe(&[from, ("LIMIT", outline.offset.get(1..).unwrap_or_default())]);
            let aliases = aliases(&statement[outline.head.len()..][..outline.table.len() + outline.body.len()]);
            let mut relations = Vec::from_iter(outline.relations.iter().map(|&words| (words, nesting)));
            while let Some((relation, nesting)) = relations.pop().filter(|_| !search.is_cut_short.get()) {
                let (from, relation) = match relation {
                    [alias, dot, rest @ ..]
                        if dot.is(b'.') && find(rest, |it| it.is(K::Or) || it.is(K::And)).is_none() =>
                    {
                        ((from.0, alias.name().and_then(|it| aliases.get(&it).copied()).unwrap_or(from.1)), rest)
                    }
                    _ => (from, relation),
                };
                let parts = match split(relation, |word| word.is(K::Or)) {
                    several if several.len() > 1 => several,
                    _ => inside(relation).map_or_else(|| conjuncts(relation), |inner| vec![inner]),
                };
                let subquery = relation.iter().position(|word| word.is(K::Select)).filter(|&at| at > 0);
                let is_negation =
                    |word: &Word| matches!(word.kind, Kind::NotEq | Kind::SqlNotEq | Kind::Keyword(K::Not));
                match relation.iter().position(|word| is_negation(word) || word.is(K::Like) || word.says("between")) {
                    _ if nesting > MAX_NESTING => {}
                    _ if parts[0].len() < relation.len() => relations.extend(parts.iter().map(|&it| (it, nesting + 1))),
                    _ if let Some(at) = subquery => {
                        pending.extend(inside(&relation[at - 1..]).map(|it| (it, nesting + 1)))
                    }
                    Some(at) => {
                        let (operator, values) = match &relation[at..] {
                            [not, between, range @ ..] if not.is(K::Not) && between.says("between") => ("=", range),
                            all => (if all[0].is(K::Not) { "" } else { "=" }, &all[1..]),
                        };
                        for value in split(values, |word| word.is(K::And)).into_iter().take(2) {
                            probe(&[from, ("WHERE", &relation[..at]), (operator, value)]);
                        }
                    }
                    None => probe(&[from, ("WHERE", relation)]),
                }
            }
        }
        let (keyspace, table) = specs.iter().flatten().next().map(|it| (it.keyspace.clone(), it.table.clone())).unzip();
        let (keyspace, table) = (keyspace.unwrap_or_default(), table.unwrap_or_default());
        let unknown = ColumnSpec { keyspace, table, name: "[unknown]".into(), ty: CqlType::Blob };
        specs.into_iter().map(|spec| spec.unwrap_or_else(|| unknown.clone())).collect()
    }

    /// As far as the planner gets.
    fn declared(&self, text: &str) -> Vec<Option<ColumnSpec>> {
        let Ok(parsed) = parse(text) else { return Vec::new() };
        let mut markers = Markers::new(parsed.marker_count);
        _ = work(&parsed.statement, self.catalog, self.keyspace, self.partitioner, Sight::Clear, &mut markers);
        markers.into_declared()
    }
}

/// The name of the table that each alias stands for in a join.
fn aliases<'w, 'a>(sources: &'w [Word<'a>]) -> BTreeMap<String, &'w [Word<'a>]> {
    let mut aliases = BTreeMap::new();
    for source in split(sources, joins) {
        let Some(table) = source.get(..name_len(source)) else { continue };
        for alias in source.iter().take_while(|word| !word.is(K::On)).filter_map(Word::name) {
            aliases.entry(alias).or_insert(table);
        }
    }
    aliases
}
