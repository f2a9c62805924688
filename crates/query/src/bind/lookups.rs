//! Chooses what a read asks of indexes. Any choice gives the same rows, since each is still tested.

use cql::restriction::Comparison;
use model::CqlType;
use model::index::{Lookup, Wanted};

use super::predicate::{BoundPart, BoundPredicate};

/// The cost of more would outweigh the rows that they rule out.
const MAX_LOOKUPS: usize = 8;
/// A longer `IN` list is only filtered by.
const MAX_LISTED: usize = 256;

/// How few rows a lookup is likely to give, the fewest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Equal,
    Listed,
    Prefix,
    Range,
    Substring,
    Boolean,
    OpenRange,
}

#[derive(Default)]
pub(crate) struct Lookups {
    pub all: Vec<Lookup>,
    /// Whether nearly every row that the first of them gives will pass.
    pub is_exact: bool,
}

impl Lookups {
    /// The lower end of a range comes just before its upper end.
    pub(crate) fn new<'a>(filter: impl Iterator<Item = &'a BoundPredicate<'a>>) -> Self {
        let (mut filter, mut ranked, mut is_exact) = (filter.peekable(), Vec::new(), true);
        while let Some(predicate) = filter.next() {
            let Some(index) = predicate.index.filter(|_| predicate.operands.len() <= MAX_LISTED) else {
                is_exact = false;
                continue;
            };
            let mut ask = |wanted: Wanted| ranked.push((rank(wanted, predicate.ty), index.indexer.lookup([wanted])));
            if let Some(text) = &predicate.text {
                let mut wanted = text.wanted().take(MAX_LOOKUPS).peekable();
                match wanted.peek() {
                    Some(_) => wanted.for_each(ask),
                    None => ranked.push((Rank::Equal, index.indexer.lookup([]))),
                }
                continue;
            }
            match (predicate.comparison, &predicate.part, &predicate.operands[..]) {
                (_, BoundPart::Key(_, key), [value]) => ask(Wanted::Entry { key, value }),
                (Comparison::Less { .. }, _, [high]) => ask(Wanted::Between(None, Some(high))),
                (Comparison::Greater { .. }, _, [low]) => {
                    let upper = filter.next_if(|next| next.index.is_some_and(|it| it.indexer.id == index.indexer.id));
                    ask(Wanted::Between(Some(low), upper.and_then(|upper| upper.operands.first()).map(|it| &**it)));
                }
                (_, _, [value]) => ask(Wanted::Equal(value)),
                (_, _, values) => {
                    ranked.push((Rank::Listed, index.indexer.lookup(values.iter().map(|value| Wanted::Equal(value)))));
                }
            }
        }
        ranked.sort_by_key(|(rank, _)| *rank);
        let all = Vec::from_iter(ranked.into_iter().take(MAX_LOOKUPS).map(|(_, lookup)| lookup));
        Self { is_exact: is_exact && all.len() == 1, all }
    }
}

fn rank(wanted: Wanted, ty: &CqlType) -> Rank {
    match wanted {
        Wanted::Equal(_) if *ty == CqlType::Boolean => Rank::Boolean,
        Wanted::Equal(_) | Wanted::Entry { .. } => Rank::Equal,
        Wanted::StartsWith(_) => Rank::Prefix,
        Wanted::Between(Some(_), Some(_)) => Rank::Range,
        Wanted::Between(..) => Rank::OpenRange,
        Wanted::Contains(_) => Rank::Substring,
    }
}
