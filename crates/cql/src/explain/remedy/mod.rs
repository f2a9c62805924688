//! Finds the ways to get what a refused statement asks for.
//!
//! First `rewrite` and `join` put SQL's habits into CQL, which may take several statements. For those that are still
//! refused, each kind of remedy makes a proposal: `restrict` edits the statement, `index` adds indexes, and `keyed`
//! designs a view or a table, whose `difference` from the first it must own up to. The planner then judges the whole.
//! A statement with a second `fault` gets none.

mod difference;
mod fault;
mod index;
mod join;
mod keyed;
mod restrict;
mod rewrite;

use std::ops::Range;

use model::CqlResult;
use model::schema::Table;

use self::rewrite::NotEqual;
use super::draft::Draft;
use super::search::{MAX_BYTES, MAX_RELATIONS, Search};
use super::words::{spell, words};
use super::{Facts, Path};
use crate::plan::{Verb, Work};
use crate::syntax::ast::{Relation, Select, Statement};
use crate::syntax::{parse, parse_relations};

#[derive(Clone, Debug, PartialEq)]
pub struct Remedy {
    pub kind: RemedyKind,
    /// Such as "Index total".
    pub summary: String,
    /// Statements to run once, without semicolons.
    pub setup: Vec<String>,
    /// What to run in place of the refused statement, without semicolons. Most remedies have one.
    pub queries: Vec<String>,
    pub cost: String,
    /// How the answer may differ from the one that was asked for. `None` if it has the same rows.
    pub difference: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RemedyKind {
    /// The same question in other words, such as IN for OR.
    Rewrite,
    /// A restriction to add, with a marker for each value.
    Restriction,
    Index,
    View,
    Table,
    Filtering,
    /// The application does a part of the work.
    Client,
}

impl RemedyKind {
    /// In lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Rewrite => "rewrite",
            Self::Restriction => "restriction",
            Self::Index => "index",
            Self::View => "view",
            Self::Table => "table",
            Self::Filtering => "filtering",
            Self::Client => "client",
        }
    }
}

/// A remedy, or a part of one, that is yet to be judged.
#[derive(Clone, Default)]
struct Proposal {
    /// Phrases in lower case, such as "index total".
    steps: Vec<String>,
    setup: Vec<String>,
    queries: Vec<Draft>,
    /// Sentences, as are the `differences`. The cost of the queries themselves is added later.
    costs: Vec<String>,
    differences: Vec<String>,
}

impl Proposal {
    fn new(step: impl Into<String>, queries: impl IntoIterator<Item = Draft>) -> Self {
        Self { steps: vec![step.into()], queries: queries.into_iter().collect(), ..Self::default() }
    }

    fn costing(mut self, cost: impl Into<String>) -> Self {
        self.costs.push(cost.into());
        self
    }

    fn differing(mut self, difference: impl Into<String>) -> Self {
        self.differences.push(difference.into());
        self
    }

    /// Takes what `other` has and this has not.
    fn absorb(&mut self, other: Self) {
        fn merge<T: PartialEq>(ours: &mut Vec<T>, theirs: Vec<T>) {
            for item in theirs {
                if !ours.contains(&item) {
                    ours.push(item);
                }
            }
        }
        merge(&mut self.steps, other.steps);
        merge(&mut self.setup, other.setup);
        merge(&mut self.costs, other.costs);
        merge(&mut self.differences, other.differences);
        self.queries.extend(other.queries);
    }
}

/// A statement that parses, and is refused.
struct Case<'a> {
    search: &'a Search<'a>,
    draft: &'a Draft,
    table: &'a Table,
    /// One for each of the draft's.
    relations: Vec<Relation<'a>>,
    select: Option<&'a Select<'a>>,
}

type Propose = fn(&Case) -> Option<Proposal>;

impl Case<'_> {
    fn accepts(&self, setup: &[String], query: &Draft) -> bool {
        self.search.attempt(setup, query).is_ok()
    }

    /// Whether anything but a token is asked of the column.
    fn restricts(&self, column: &str) -> bool {
        let by_value = self.relations.iter().filter(|it| !matches!(it, Relation::Token { .. }));
        by_value.flat_map(Relation::columns).any(|name| name == column)
    }
}

/// Whether an index matches the column's text in a way that no comparison does.
fn is_analyzed(table: &Table, column: &str) -> bool {
    let id = table.column(column).map(|column| column.id);
    table.indexes.iter().any(|index| Some(index.column) == id && !index.analyzer.is_plain())
}

impl Search<'_> {
    /// Fails if the statement has a second fault, which no remedy would mend.
    pub(super) fn remedies(&self, draft: &Draft) -> CqlResult<Vec<Remedy>> {
        use RemedyKind::*;
        if draft.to_string().len() > MAX_BYTES || draft.relations.len() > MAX_RELATIONS {
            self.is_cut_short.set(true);
            return Ok(Vec::new());
        }
        let mut remedies = Vec::from_iter(self.share(|| self.judge(Table, join::table(self, draft)?)));
        if let Some((kind, rewritten)) = self.share(|| rewrite::rewrite(self, draft, NotEqual::Split)) {
            let kinds: [(_, Propose); _] = [
                (Restriction, restrict::restriction),
                (Index, index::indexes),
                (View, keyed::view),
                (Table, keyed::table),
                (Filtering, restrict::filtering),
                (Client, restrict::one_key_at_a_time),
                (Client, restrict::read_then_write),
            ];
            match self.share(|| self.judge(kind, rewritten.clone())) {
                Some(remedy) => remedies.push(remedy),
                None => {
                    let fault = self.share(|| rewritten.queries.iter().find_map(|it| fault::second(self, draft, it)));
                    fault.map_or(Ok(()), Err)?;
                    remedies.extend(self.conditional(draft));
                    // To narrow one of several statements answers nothing that was asked.
                    let kinds = kinds.into_iter().filter(|it| it.0 != Restriction || rewritten.queries.len() == 1);
                    let mend = |(kind, propose)| self.share(|| self.judge(kind, self.mend(&rewritten, propose)?));
                    remedies.extend(kinds.filter_map(mend));
                }
            }
        } else {
            remedies.extend(self.conditional(draft));
        }
        if !remedies.iter().any(|it| matches!(it.kind, Rewrite | Filtering | Client)) {
            remedies.extend(self.share(|| self.judge(Client, restrict::leave_to_client(self, draft)?)));
        }
        Ok(remedies)
    }

    /// An IF can have `!=`. Split in two, the write could make its own second half hold.
    fn conditional(&self, draft: &Draft) -> Option<Remedy> {
        self.share(|| {
            let (_, whole) = rewrite::rewrite(self, Some(draft).filter(|it| !it.is_select())?, NotEqual::Keep)?;
            self.judge(RemedyKind::Rewrite, self.mend(&whole, restrict::condition)?)
        })
    }

    /// `rewritten`, with a proposal in place of each of its queries that is refused.
    fn mend(&self, rewritten: &Proposal, propose: Propose) -> Option<Proposal> {
        let mut whole = Proposal { queries: Vec::new(), ..rewritten.clone() };
        for query in &rewritten.queries {
            match self.attempt(&[], query) {
                Ok(_) => whole.queries.push(query.clone()),
                Err(_) => whole.absorb(self.propose(query, self.table(&words(&query.table))?, propose)?),
            }
        }
        Some(whole)
    }

    fn propose(&self, draft: &Draft, table: &Table, propose: Propose) -> Option<Proposal> {
        let text = draft.to_string();
        let parsed = parse(&text).ok()?;
        let select = if let Statement::Select(select) = &parsed.statement { Some(select) } else { None };
        let relations = draft.relations.iter().map(|it| parse_relations(it).ok()?.pop()).collect::<Option<_>>()?;
        propose(&Case { search: self, draft, table, relations, select })
    }

    /// `None` unless all of it is accepted.
    fn judge(&self, kind: RemedyKind, proposal: Proposal) -> Option<Remedy> {
        let Proposal { steps, setup, queries, mut costs, mut differences } = proposal;
        let (mut reads, mut is_folded, mut is_sorted) = (Vec::new(), false, false);
        for query in &queries {
            let plan = self.attempt(&setup, query).ok()?;
            reads.extend(self.facts(&query.to_string(), &plan).iter().map(effort));
            if let Work::Select(plan) = &plan.work {
                let is_limited = plan.limit.is_some() || plan.per_partition_limit.is_some();
                is_folded |= is_limited || plan.distinct || plan.grouping.is_some() || !query.order_by.is_empty();
                is_sorted |= plan.sort_len.is_some();
            }
        }
        costs.push(match &reads[..] {
            [only] => format!("The {} {only}.", if queries[0].is_select() { "query" } else { "statement" }),
            [first, rest @ ..] if rest.iter().all(|it| it == first) => format!("Each statement {first}."),
            all => format!("The first statement {}.", all.join(", and the next ")),
        });
        costs.extend(is_sorted.then(|| "Paging must be off.".into()));
        if is_folded && queries.len() > 1 {
            differences.push("Each query is ordered, limited and aggregated on its own.".into());
        }
        let mut summary = steps.join(", and ");
        summary.get_mut(..1)?.make_ascii_uppercase();
        let (queries, cost) = (queries.iter().map(Draft::to_string).collect(), costs.join(" "));
        let difference = (!differences.is_empty()).then(|| differences.join(" "));
        Some(Remedy { kind, summary, setup, queries, cost, difference })
    }

    /// Puts a remedy for the write at `place` into its batch, if it can stand there.
    pub(super) fn within_batch(&self, remedy: Remedy, batch: &str, place: &Range<usize>) -> Option<Remedy> {
        let [before, after] = [&batch[..place.start], &batch[place.end..]].map(|part| spell(&words(part)));
        let gap = if batch[..place.start].trim_end().ends_with(';') { "; " } else { " " };
        let query = format!("{before}{gap}{}; {}", remedy.queries.join("; "), after.trim_start_matches([';', ' ']));
        self.attempt(&remedy.setup, &query).ok().map(|_| Remedy { queries: vec![query], ..remedy })
    }
}

/// What a statement does each time that it runs.
fn effort(facts: &Facts) -> String {
    let path = facts.path;
    let reach = match path {
        _ if facts.verb != Verb::Select => return format!("writes to {path}"),
        Path::OnePartition | Path::Partitions(_) => format!("reads {path}"),
        Path::TokenRange => "scans a range of tokens".into(),
        Path::Index | Path::VectorSearch => "asks the index on nodes all round the ring".into(),
        Path::FullScan => "scans the whole table".into(),
    };
    if facts.filters.is_empty() { reach } else { format!("{reach} and filters the rows") }
}
