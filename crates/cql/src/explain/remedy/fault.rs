//! Finds a fault that a statement has besides the one that it is refused for.

use model::CqlError;
use model::error::ErrorKind;

use crate::explain::draft::{Draft, Outline};
use crate::explain::habits;
use crate::explain::search::Search;
use crate::explain::words::words;
use crate::plan::PlanError;

/// `query` is a rewrite of `original`. Its new relations may clash, or ask for an order that a type lacks, and that is
/// no fault of the original. So a fault counts only if it is there without them, or in one of them alone.
pub(super) fn second(search: &Search, original: &Draft, query: &Draft) -> Option<CqlError> {
    let fault = when_lenient(search, query)?;
    let (relations, new): (Vec<_>, _) = query.relations.iter().cloned().partition(|it| original.relations.contains(it));
    let alone = |it: &String| Draft { relations: vec![as_equality(it)], ..Draft::select("*", &query.table) };
    let mut parts = [Draft { relations, ..query.clone() }].into_iter().chain(new.iter().map(alone));
    let is_own =
        *fault.kind() == ErrorKind::Syntax || parts.any(|it| when_lenient(search, &it).as_ref() == Some(&fault));
    is_own.then_some(fault)
}

/// What refuses a statement even if it may filter, and need not be in any order.
fn when_lenient(search: &Search, query: &Draft) -> Option<CqlError> {
    if Outline::of(&words(&query.to_string())).is_some_and(|outline| habits::find(&outline).is_some()) {
        return None;
    }
    let mut lenient = query.filtering(query.is_select());
    lenient.order_by.clear();
    if !std::mem::take(&mut lenient.group_by).is_empty() {
        lenient.head = Draft::select("*", "").head;
    }
    match search.attempt(&[], lenient) {
        // A guardrail may be against the filtering itself.
        Err(PlanError::Other(error)) if !error.message().starts_with("Guardrail") => Some(error),
        _ => None,
    }
}

fn as_equality(relation: &str) -> String {
    let mut text = relation.to_owned();
    if let Some(operator) = words(relation).iter().find(|word| word.depth == 0 && matches!(word.text, "<" | ">")) {
        text.replace_range(operator.span(), "=");
    }
    text
}
