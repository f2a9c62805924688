//! A join as one query for each table, or as one table that holds the joined rows.

use std::sync::Arc;

use model::schema::{Column, ColumnKind, Mask, Quoted, Table};

use super::{Proposal, keyed};
use crate::explain::draft::{Draft, name_len};
use crate::explain::habits::joins;
use crate::explain::search::Search;
use crate::explain::words::{Word, conjuncts, find, spell, split, words};
use crate::syntax::keyword::Keyword as K;

const MAX_TABLES: usize = 8;
const OUTER: [&str; 4] = ["left", "right", "full", "outer"];

struct Source<'a> {
    table: &'a Arc<Table>,
    written: String,
    alias: String,
}

/// A place among the sources, and a column of that table.
type Reference<'a> = (usize, &'a Column);

struct Join<'a> {
    sources: Vec<Source<'a>>,
    /// The pairs of columns that must be equal, the earlier table's first.
    links: Vec<[Reference<'a>; 2]>,
    /// The other relations, of ON and of WHERE, each with the table that it is about.
    relations: Vec<(usize, String)>,
    is_outer: bool,
}

impl<'a> Join<'a> {
    fn read(search: &Search<'a>, draft: &Draft) -> Option<Self> {
        let from = format!("{} {}", draft.table, draft.body);
        let from = words(&from);
        let parts = Some(split(&from, joins)).filter(|it| draft.is_select() && (2..=MAX_TABLES).contains(&it.len()))?;
        let is_outer = |word: &Word| OUTER.iter().any(|it| word.says(it));
        let mut join = Self { sources: vec![], links: vec![], relations: vec![], is_outer: from.iter().any(is_outer) };
        let mut relations = Vec::new();
        for part in parts {
            let len = part.iter().rposition(|word| !is_outer(word) && !word.says("inner") && !word.says("cross"))? + 1;
            let (source, on) = part[..len].split_at(find(part, |word| word.is(K::On)).unwrap_or(len));
            let (name, rest) = source.split_at_checked(name_len(source))?;
            let alias = source.last()?.name().filter(|_| rest.len() < 2 || (rest.len() == 2 && rest[0].is(K::As)))?;
            join.sources.push(Source { table: search.table(name)?, written: spell(name), alias });
            relations.extend(on.get(1..).into_iter().flat_map(conjuncts).map(spell));
        }
        for text in relations.iter().chain(&draft.relations) {
            let words = words(text);
            let whole = |side: &[Word]| join.reference(side).filter(|&(_, len)| len == side.len()).map(|it| it.0);
            if let [left, right] = split(&words, |word| word.is(b'='))[..]
                && let Some((left, right)) = whole(left).zip(whole(right)).filter(|(left, right)| left.0 != right.0)
            {
                join.links.push(if left.0 < right.0 { [left, right] } else { [right, left] });
            } else {
                let mut owners = Vec::new();
                join.renamed(text, |(source, column)| {
                    owners.push(source);
                    column.name.clone()
                });
                let owner = *owners.first().filter(|&first| owners.iter().all(|other| other == first))?;
                join.relations.push((owner, text.clone()));
            }
        }
        Some(join)
    }

    /// The column that `words` start with, and how many of them name it.
    fn reference(&self, words: &[Word]) -> Option<(Reference<'a>, usize)> {
        let first = words.first()?.name()?;
        let mut sources = self.sources.iter().enumerate();
        match words {
            [_, next, ..] if next.is(b'(') => None,
            [_, dot, name, ..]
                if dot.is(b'.')
                    && let Some((at, it)) = sources.clone().find(|it| it.1.alias == first) =>
            {
                Some(((at, it.table.column(&name.name()?)?), 3))
            }
            _ => sources.find_map(|(at, source)| Some(((at, source.table.column(&first)?), 1))),
        }
    }

    /// `text` with a bare name for each column.
    fn renamed(&self, text: &str, mut name: impl FnMut(Reference<'a>) -> String) -> String {
        let (words, mut out, mut copied, mut at) = (words(text), String::new(), 0, 0);
        while at < words.len() {
            let is_label = words[..at].last().is_some_and(|it| it.is(K::As) || it.is(b':') || it.is(b'.'));
            match self.reference(&words[at..]).filter(|_| !is_label) {
                Some((reference, len)) => {
                    out += &format!("{}{}", &text[copied..words[at].start], Quoted(&name(reference)));
                    (copied, at) = (words[at + len - 1].span().end, at + len);
                }
                None => at += 1,
            }
        }
        out + &text[copied..]
    }

    /// The first of the columns that links make equal to this one.
    fn origin(&self, reference: Reference<'a>) -> Reference<'a> {
        let link = self.links.iter().find(|[_, later]| *later == reference);
        link.map_or(reference, |&[earlier, _]| self.origin(earlier))
    }

    /// What a column is called in a table that has all of them.
    fn joined_name(&self, reference: Reference<'a>) -> String {
        let (at, Column { name, .. }) = self.origin(reference);
        let is_taken = self.sources[..at].iter().any(|source| source.table.column(name).is_some());
        if is_taken { format!("{}_{name}", self.sources[at].table.name) } else { name.clone() }
    }

    /// A table with the columns of all, whose key has those of all their keys. Only a remedy's design sees it.
    fn joined_table(&self) -> Table {
        let mut columns = Vec::<(Column, Option<&Mask>)>::new();
        for (at, Source { table, .. }) in self.sources.iter().enumerate() {
            // One row of this table at most goes with each of the earlier ones, if the links give all of its key.
            let adds_rows = at == 0 || table.primary_key().iter().any(|it| self.origin((at, it)).0 == at);
            for column in &table.columns {
                let (name, position) =
                    (self.joined_name((at, column)), columns.iter().filter(|it| it.0.is_primary_key()).count());
                let kind = match position.checked_sub(1) {
                    _ if !column.is_primary_key() || !adds_rows => ColumnKind::Regular,
                    None => ColumnKind::PartitionKey { position },
                    Some(position) => ColumnKind::Clustering { position, order: column.order() },
                };
                match columns.iter_mut().find(|it| it.0.name == name) {
                    Some((_, mask)) => *mask = mask.or(table.mask(column.id)),
                    None => columns.push((Column { name, kind, ..column.clone() }, table.mask(column.id))),
                }
            }
        }
        let first = self.sources[0].table;
        let name = Vec::from_iter(self.sources.iter().map(|source| &*source.table.name)).join("_");
        let mut table = Table::new(
            first.id,
            first.uuid,
            first.keyspace.clone(),
            name,
            columns.iter().map(|it| it.0.clone()).collect(),
        );
        let masked = columns
            .iter()
            .filter_map(|(it, mask)| Some(Mask { column: table.column(&it.name)?.id, ..(*mask)?.clone() }));
        table.masks = masked.collect();
        table.masks.sort_by_key(|mask| mask.column);
        table
    }
}

/// The tables that have restrictions of their own are read first.
pub(super) fn queries(search: &Search, draft: &Draft) -> Option<Proposal> {
    let join = Join::read(search, draft)?;
    let mut order = Vec::from_iter(0..join.sources.len());
    order.sort_by_key(|at| !join.relations.iter().any(|(owner, _)| owner == at));
    let queries = order.iter().enumerate().map(|(turn, &at)| {
        let links = join.links.iter().flat_map(|&[a, b]| [[a, b], [b, a]]);
        let links = links.filter(|[own, other]| own.0 == at && order[..turn].contains(&other.0));
        let links = links.map(|[own, other]| format!("{} = :{}", Quoted(&own.1.name), Quoted(&other.1.name)));
        let own = join.relations.iter().filter(|(owner, _)| *owner == at);
        let relations = own.map(|(_, text)| join.renamed(text, |(_, column)| column.name.clone())).chain(links);
        Draft { relations: relations.collect(), ..Draft::select("*", &join.sources[at].written) }
    });
    let difference = "The application runs each later query for every row so far, and puts the rows together.";
    Some(Proposal::new("join in the application", queries).differing(difference))
}

pub(super) fn table(search: &Search, draft: &Draft) -> Option<Proposal> {
    let join = Join::read(search, draft)?;
    (1..join.sources.len()).try_for_each(|at| join.links.iter().find(|[_, later]| later.0 == at).map(drop))?;
    let renamed = |text: &String| join.renamed(text, |reference| join.joined_name(reference));
    let [head, group_by, order_by] = [&draft.head, &draft.group_by, &draft.order_by].map(renamed);
    let relations = join.relations.iter().map(|(_, text)| renamed(text)).collect();
    let joined = Draft { head, body: String::new(), relations, group_by, order_by, ..draft.clone() };
    let mut proposal = search.propose(&joined, &join.joined_table(), keyed::joined_table)?;
    proposal.differences.extend(join.is_outer.then(|| "It has only the rows of an inner join.".into()));
    Some(proposal)
}
