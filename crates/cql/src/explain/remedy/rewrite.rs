//! Puts OR, `!=`, BETWEEN, OFFSET and subqueries into CQL.

use model::schema::Quoted;

use super::{Proposal, RemedyKind, join};
use crate::explain::draft::{Draft, Outline};
use crate::explain::search::Search;
use crate::explain::words::{Word, conjuncts, find, inside, spell, split, unwrapped, words};
use crate::syntax::ast::{ConstantKind, Joined};
use crate::syntax::keyword::Keyword as K;
use crate::syntax::lexer::Kind;

/// Each OR and `!=` multiplies the statements.
const MAX_QUERIES: usize = 16;
const MAX_STEPS: usize = 256;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum NotEqual {
    /// Into a statement with `<` and one with `>`.
    Split,
    Keep,
}

/// The statements that stand for `draft`, which is itself if it has no such habit. `None` if they are too many.
pub(super) fn rewrite(search: &Search, draft: &Draft, mode: NotEqual) -> Option<(RemedyKind, Proposal)> {
    let (mut whole, mut kind, mut pending) = (Proposal::default(), RemedyKind::Rewrite, vec![draft.clone()]);
    for _ in 0..MAX_STEPS {
        let Some(draft) = pending.pop() else { return Some((kind, whole)) };
        if !search.spend(draft.to_string().len()) {
            break;
        }
        let relations = Vec::from_iter(draft.relations.iter().map(|relation| words(relation)));
        let each = |step: fn(&Draft, usize, &[Word]) -> Option<Proposal>| {
            relations.iter().enumerate().find_map(|(at, relation)| step(&draft, at, relation))
        };
        let not_equal = if mode == NotEqual::Split { split_not_equal } else { keep_not_equal };
        let by_client = || join::queries(search, &draft).or_else(|| offset(&draft)).or_else(|| each(subquery));
        let in_cql =
            || each(flatten).or_else(|| or(search, &draft)).or_else(|| each(between)).or_else(|| each(not_equal));
        match by_client().inspect(|_| kind = RemedyKind::Client).or_else(in_cql) {
            Some(mut step) => {
                pending.extend(step.queries.drain(..).rev());
                whole.absorb(step);
            }
            None => whole.queries.push(draft),
        }
        if whole.queries.len() + pending.len() > MAX_QUERIES {
            break;
        }
    }
    None
}

/// Takes away parentheses around several relations.
fn flatten(draft: &Draft, at: usize, relation: &[Word]) -> Option<Proposal> {
    let inner = Some(unwrapped(relation)).filter(|inner| inner.len() < relation.len())?;
    inner.iter().find(|word| word.is(K::And) || word.is(K::Or))?;
    Some(Proposal {
        queries: vec![draft.replacing(at, conjuncts(inner).into_iter().map(spell))],
        ..Proposal::default()
    })
}

fn or(search: &Search, draft: &Draft) -> Option<Proposal> {
    let relations = draft.relations.iter().map(|relation| words(relation)).enumerate();
    let (at, relation) = relations.into_iter().find(|(_, words)| find(words, |word| word.is(K::Or)).is_some())?;
    let alternatives = split(&relation, |word| word.is(K::Or));
    let table = search.table(&words(&draft.table));
    let listed = alternatives.iter().map(|words| listed(words)).collect::<Option<Vec<_>>>();
    if let Some(listed) = listed
        && let column = &listed[0].0
        && listed.iter().all(|(other, _)| other == column)
        // An analyzer applies to `=`, but not to IN.
        && table.is_none_or(|table| !super::is_analyzed(table, column))
    {
        let list = format!("{} IN ({})", Quoted(column), Joined(listed.iter().map(|(_, values)| values)));
        return Some(Proposal::new("use IN for OR", [draft.replacing(at, [list])]));
    }
    let queries = alternatives.iter().map(|words| draft.replacing(at, conjuncts(words).into_iter().map(spell)));
    let difference = match draft.is_select() {
        true => "A row that meets several sides of an OR is found once for each.",
        false => "A row may be written once for each side of the OR.",
    };
    Some(Proposal::new("run one statement for each side of the OR", queries).differing(difference))
}

/// The column and the values of `column = value` or `column IN (values)`.
fn listed(relation: &[Word]) -> Option<(String, String)> {
    let [column, operator, rest @ ..] = unwrapped(relation) else { return None };
    let values = if operator.is(K::In) { inside(rest)? } else { operator.is(b'=').then_some(rest)? };
    let is_plain = !values.is_empty() && !values.iter().any(|it| it.is(K::And) || it.is(K::Or) || it.is(K::Select));
    is_plain.then_some((column.name()?, spell(values)))
}

fn between(draft: &Draft, at: usize, relation: &[Word]) -> Option<Proposal> {
    let [column, between, range @ ..] = relation else { return None };
    let [low, high] = split(range, |word| word.is(K::And))[..] else { return None };
    let ends = [(">=", low), ("<=", high)].map(|(operator, end)| format!("{} {operator} {}", column.text, spell(end)));
    between.says("between").then(|| Proposal::new("use >= and <= for BETWEEN", [draft.replacing(at, ends)]))
}

/// What stands on each side of `!=` or `<>`.
fn unequal<'w, 'a>(relation: &'w [Word<'a>]) -> Option<[&'w [Word<'a>]; 2]> {
    split(unwrapped(relation), |word| word.is(Kind::NotEq) || word.is(Kind::SqlNotEq)).try_into().ok()
}

fn split_not_equal(draft: &Draft, at: usize, relation: &[Word]) -> Option<Proposal> {
    let [subject, value] = unequal(relation)?;
    let with = |operator, value: &str| draft.replacing(at, [format!("{} {operator} {value}", spell(subject))]);
    match value {
        [only] if only.is(K::Null) => None,
        [only] if only.is(Kind::Constant(ConstantKind::Boolean)) => {
            let other = if only.says("true") { "false" } else { "true" };
            Some(Proposal::new("ask for the other boolean", [with("=", other)]))
        }
        _ => {
            let queries = ["<", ">"].map(|it| with(it, &spell(value)));
            let both = Proposal::new("run one statement for each side of the value", queries);
            let is_update = words(&draft.head).first()?.is(K::Update);
            Some(if is_update { both.differing("A row may be written once for each side of the value.") } else { both })
        }
    }
}

fn keep_not_equal(draft: &Draft, at: usize, relation: &[Word]) -> Option<Proposal> {
    let [subject, value] = unequal(relation)?;
    if matches!(value, [only] if only.is(Kind::Constant(ConstantKind::Boolean))) {
        return split_not_equal(draft, at, relation);
    }
    let text = format!("{} != {}", spell(subject), spell(value));
    (text != draft.relations[at])
        .then(|| Proposal { queries: vec![draft.replacing(at, [text])], ..Proposal::default() })
}

fn offset(draft: &Draft) -> Option<Proposal> {
    let count = |clause: &str| clause.split_once(' ').and_then(|(_, count)| count.parse::<i32>().ok());
    let skipped = draft.offset.get("offset".len()..)?.trim_start();
    let total = count(&draft.limit).zip(count(&draft.offset)).and_then(|(limit, offset)| limit.checked_add(offset));
    let limit = total.map(|total| format!("LIMIT {total}")).unwrap_or_default();
    let query = Draft { limit, offset: String::new(), ..draft.clone() };
    let cost = "With the driver's paging state, each page goes on where the last one ended.";
    let difference = format!("It starts at the first row, so the application passes over {skipped}.");
    Some(Proposal::new("page through the rows", [query]).costing(cost).differing(difference))
}

/// `column IN (SELECT …)`, or the same with a comparison.
fn subquery(draft: &Draft, at: usize, relation: &[Word]) -> Option<Proposal> {
    let [column, operator, rest @ ..] = relation else { return None };
    let inner = Outline::of(inside(rest)?).filter(|inner| inner.head[0].is(K::Select))?.draft();
    let outer = draft.replacing(at, [format!("{0} {1} :{0}", column.text, operator.text)]);
    let difference = format!("The application binds what the subquery gives to :{}.", column.text);
    Some(Proposal::new("run the subquery first", [inner, outer]).differing(difference))
}
