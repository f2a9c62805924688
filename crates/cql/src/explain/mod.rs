//! Says how a statement would run, or why it is refused and what would make it work.
//!
//! The verdict is the planner's. Of a plan, `facts` says how it reaches its rows. For a refusal, `rules` words the key
//! rule, or `habits` finds what SQL has and CQL lacks. The `remedy` modules then edit a `draft` of the statement, and
//! offer only what the planner accepts on the schema that their own DDL would make. The `search` has a budget.

mod draft;
mod facts;
mod habits;
mod markers;
mod remedy;
mod rows;
mod rules;
mod search;
mod words;

use std::ops::Range;
use std::sync::Arc;

pub use facts::{Facts, Path};
use model::error::ErrorKind;
use model::key::Partitioner;
use model::schema::{Keyspace, Table};
use model::{CqlError, CqlResult};
pub use remedy::{Remedy, RemedyKind};
pub use rows::Row;

use self::draft::{Outline, table_name};
use self::search::Search;
use self::words::{Word, statements, words};
use crate::Catalog;
use crate::plan::{Plan, PlanError, PlanResult};
use crate::restriction::Refusal;
use crate::syntax::ast::Statement;
use crate::syntax::keyword::Keyword;
use crate::syntax::parse;

#[derive(Clone, Copy)]
pub struct Explainer<'a> {
    pub catalog: Catalog<'a>,
    /// The session's.
    pub keyspace: Option<&'a str>,
    pub partitioner: Partitioner,
    /// Gives the refusals that come only when a plan is run, such as that of `LIMIT 0`. It gets the statement's plan and
    /// those of its remedies, each with the keyspace of its first table.
    pub rehearse: &'a dyn Fn(&Plan, &Keyspace) -> CqlResult<()>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Explanation {
    /// One for a SELECT or a write, and one for each write of a batch.
    Accepted(Vec<Facts>),
    Refused(Box<Refused>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Refused {
    /// What the statement itself is answered with.
    pub error: CqlError,
    pub rule: Rule,
    /// The column that breaks the rule.
    pub column: Option<String>,
    /// The bytes of the text that break it, where that is known.
    pub span: Option<Range<usize>>,
    /// Those that change least come first, and those that leave the cost to each query last.
    pub remedies: Vec<Remedy>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Rule {
    /// Stable, such as `filtering` or `no-or`. It is `invalid` or `syntax` where the error says all that there is to say.
    pub name: &'static str,
    /// A sentence or two about this statement.
    pub text: String,
}

/// A rule, and where it is broken.
struct Breach {
    rule: Rule,
    column: Option<String>,
    span: Option<Range<usize>>,
}

impl<'a> Explainer<'a> {
    /// A leading `EXPLAIN` is passed over. `None` if the statement parses and neither reads nor writes rows.
    pub fn explain(&self, text: &str) -> Option<Explanation> {
        let (statement, offset) = match parse(text).map(|parsed| parsed.statement) {
            Ok(Statement::Explain(explain)) => (explain.statement, text.len() - explain.statement.len()),
            _ => (text, 0),
        };
        Some(match self.plan(statement, self.catalog).transpose()? {
            Ok(plan) => Explanation::Accepted(self.facts(statement, &plan)),
            Err(error) => {
                let mut refused = self.refuse(statement, error);
                refused.span = refused.span.map(|span| span.start + offset..span.end + offset);
                Explanation::Refused(Box::new(refused))
            }
        })
    }

    /// The tables that a statement names first, whether or not it parses, and whether it reads each or writes it.
    pub fn tables(&self, text: &str) -> Vec<(&'a Arc<Table>, bool)> {
        let words = words(text);
        let outlines = statements(&words).into_iter().filter_map(Outline::of);
        outlines.filter_map(|it| Some((self.table(it.table)?, it.head[0].is(Keyword::Select)))).collect()
    }

    fn table(&self, name: &[Word]) -> Option<&'a Arc<Table>> {
        self.catalog.table(&table_name(name)?, self.keyspace).ok().map(|(_, table)| table)
    }

    fn plan(&self, text: &str, catalog: Catalog) -> PlanResult<Option<Plan>> {
        let plan = Plan::new(&parse(text)?, catalog, self.keyspace, self.partitioner)?;
        if let Some(plan) = &plan
            && let Some(keyspace) = plan.tables().next().and_then(|table| catalog.keyspace(&table.keyspace))
        {
            let paged = PlanError::from(Refusal::OrderAcrossPages);
            (self.rehearse)(plan, keyspace)
                .map_err(|error| if error == paged.clone().into() { paged } else { error.into() })?;
        }
        Ok(plan)
    }

    fn refuse(&self, text: &str, error: PlanError) -> Refused {
        let words = words(text);
        let is_syntax = matches!(&error, PlanError::Other(error) if *error.kind() == ErrorKind::Syntax);
        let is_batch = words.first().is_some_and(|first| first.is(Keyword::Begin));
        let culprit = statements(&words).into_iter().find_map(|statement| {
            let (outline, span) = (Outline::of(statement)?, statement[0].start..statement.last()?.span().end);
            let alone = is_batch.then(|| self.plan(&text[span.clone()], self.catalog).err());
            let breach = match alone.as_ref().map_or(Some(&error), Option::as_ref)? {
                own @ PlanError::KeyRule(refusal) if *own == error => {
                    rules::breach(refusal, self.table(outline.table)?, &outline)
                }
                PlanError::Other(own) if is_syntax && *own.kind() == ErrorKind::Syntax => habits::find(&outline)?,
                _ => return None,
            };
            Some((breach, outline.draft(), span))
        });
        let error = CqlError::from(error);
        let Some((Breach { mut rule, column, span }, draft, place)) = culprit else {
            let rule = Rule { name: if is_syntax { "syntax" } else { "invalid" }, text: error.to_string() };
            return Refused { error, rule, column: None, span: None, remedies: Vec::new() };
        };
        let search = Search::new(*self);
        let mut remedies = search.remedies(&draft).unwrap_or_else(|second| {
            rule.text += &match second.kind() {
                // Its words and its place are those of a text that the user has not seen.
                ErrorKind::Syntax => " The rest of the statement does not parse either.".into(),
                _ => format!(" It has a second fault: {second}"),
            };
            Vec::new()
        });
        if is_batch {
            let within = |remedy| search.share(|| search.within_batch(remedy, text, &place));
            remedies = remedies.into_iter().filter_map(within).collect();
        }
        if search.is_cut_short.get() {
            rule.text += " The statement is too large to try every remedy.";
        }
        Refused { error, rule, column, span, remedies }
    }
}
