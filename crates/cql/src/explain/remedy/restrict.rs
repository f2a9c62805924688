//! The remedies that need no change of schema.

use model::schema::{Column, Quoted};

use super::{Case, Proposal, keyed};
use crate::explain::draft::Draft;
use crate::explain::search::Search;
use crate::explain::words::words;
use crate::syntax::ast::{Joined, Relation, Test};
use crate::syntax::keyword::Keyword as K;
use crate::syntax::lexer::Kind;

/// Names the partition, and as many clustering columns as it takes.
pub(super) fn restriction(case: &Case) -> Option<Proposal> {
    let (table, draft) = (case.table, case.draft);
    let inserted = Vec::from_iter(draft.insert_lists().into_iter().flat_map(|(names, ..)| names));
    let sorted = case.select.map(|it| [keyed::grouped(it), keyed::ordered(it)].concat()).unwrap_or_default();
    let is_given = |column: &Column| {
        case.restricts(&column.name) || inserted.iter().any(|it| words(it)[0].name().as_ref() == Some(&column.name))
    };
    let is_sorted = |column: &Column| sorted.contains(&&*column.name) && !table.partition_key().contains(column);
    let key = table.primary_key();
    let last_used = key.iter().rposition(|column| is_given(column) || sorted.contains(&&*column.name)).unwrap_or(0);
    let lengths = [table.partition_key_len, last_used.max(table.partition_key_len), key.len()];
    // A partition is worth naming even to filter within it, unless it is just one row.
    let may_filter = case.select.is_some() && table.clustering_len > 0 && !table.partition_key().iter().all(is_given);
    let attempts = lengths.map(|len| (len, false)).into_iter().chain(may_filter.then_some((lengths[0], true)));
    attempts.into_iter().find_map(|(len, filters)| {
        let missing =
            Vec::from_iter(key[..len].iter().filter(|it| !is_given(it) && !is_sorted(it)).map(|it| &*it.name));
        let query = draft.fixing(missing.iter().copied()).filtering(filters);
        let names = Joined(missing.iter().map(|name| Quoted(name)));
        (!missing.is_empty() && case.accepts(&[], &query)).then(|| {
            Proposal::new(format!("give {names}"), [query]).differing(format!("Only the rows with that {names}."))
        })
    })
}

pub(super) fn filtering(case: &Case) -> Option<Proposal> {
    case.select.map(|_| Proposal::new("allow filtering", [case.draft.filtering(true)]))
}

/// For an IN on the partition key beside an index.
pub(super) fn one_key_at_a_time(case: &Case) -> Option<Proposal> {
    let (mut query, mut keys) = (case.draft.clone(), Vec::new());
    for (relation, text) in case.relations.iter().zip(&mut query.relations) {
        if let Relation::Column { column, test: Test::In(_) | Test::InMarker(_) } = relation
            && case.table.partition_key().iter().any(|key| key.name == **column)
        {
            *text = format!("{0} = :{0}", Quoted(column));
            keys.push(Quoted(column));
        }
    }
    let step = format!("run it once for each {}", Joined(&keys));
    (case.select.is_some() && !keys.is_empty())
        .then(|| Proposal::new(step, [query]).differing("Each run has the rows of one partition."))
}

/// Moves what a write asks of other columns than the key from WHERE to IF.
pub(super) fn condition(case: &Case) -> Option<Proposal> {
    let is_on_key = |relation: &Relation| {
        relation.columns().iter().all(|name| case.table.column(name).is_some_and(Column::is_primary_key))
    };
    let texts = |on_key| {
        let relations = case.relations.iter().zip(&case.draft.relations);
        Vec::from_iter(relations.filter(|(relation, _)| is_on_key(relation) == on_key).map(|(_, text)| text.clone()))
    };
    let condition = format!("IF {}", texts(false).join(" AND "));
    let query = Draft { relations: texts(true), condition, ..case.draft.clone() };
    let cost = "An IF takes Paxos: two more round trips to a quorum.";
    let takes_null = |text: &String| {
        let words = words(text);
        words.iter().any(|word| word.is(Kind::NotEq)) && !words.last().is_some_and(|last| last.is(K::Null))
    };
    let difference = |text| format!("IF {text} also holds for a null, and so for a row that does not exist.");
    let differences = texts(false).into_iter().filter(takes_null).map(difference).collect();
    (case.select.is_none() && case.draft.condition.is_empty())
        .then(|| Proposal { differences, ..Proposal::new("test the values with IF", [query]) }.costing(cost))
}

/// For a write that would have to search for its rows.
pub(super) fn read_then_write(case: &Case) -> Option<Proposal> {
    if case.select.is_some() || case.relations.is_empty() {
        return None;
    }
    let unrestricted = Draft { relations: Vec::new(), ..case.draft.clone() };
    let (key, write) = [case.table.primary_key(), case.table.partition_key()]
        .into_iter()
        .map(|key| (key, unrestricted.fixing(key.iter().map(|column| &*column.name))))
        .find(|(_, write)| case.accepts(&[], write))?;
    let columns = Joined(key.iter().map(|column| Quoted(&column.name)));
    let read = Draft { relations: case.draft.relations.clone(), ..Draft::select(columns, &case.draft.table) };
    let read = read.filtering(!case.accepts(&[], &read));
    let difference = "A row may change between the read and its write.";
    Some(Proposal::new("read the keys, then write to each", [read, write]).differing(difference))
}

/// Selects whole rows by the relations that are accepted together.
pub(super) fn leave_to_client(search: &Search, draft: &Draft) -> Option<Proposal> {
    if !draft.is_select() || !draft.body.is_empty() {
        return None;
    }
    let (mut query, mut left) = (Draft::select("*", &draft.table).filtering(true), Vec::new());
    for relation in &draft.relations {
        query.relations.push(relation.clone());
        if search.attempt(&[], &query).is_err() {
            left.extend(query.relations.pop());
        }
    }
    let query = query.filtering(search.attempt(&[], query.filtering(false)).is_err());
    left.extend(draft.tail()[..5].iter().filter(|clause| !clause.is_empty()).map(|&clause| clause.clone()));
    let difference = match left.is_empty() {
        true => "It gives whole rows.".into(),
        false => format!("It gives whole rows, and the application applies {}.", Joined(&left)),
    };
    Some(Proposal::new("do the rest in the application", [query]).differing(difference))
}
