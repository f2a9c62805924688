//! An explanation as the rows that EXPLAIN answers with.

use model::request::BatchKind;
use model::schema::Quoted;

use super::{Explanation, Facts, Refused};
use crate::plan::Verb;

/// The columns `item` and `detail`.
pub type Row = (&'static str, String);

impl Explanation {
    pub fn rows(&self) -> Vec<Row> {
        self.rows_with(|_| Vec::new())
    }

    /// `more` gives the rows that follow the facts with that index.
    pub fn rows_with(&self, mut more: impl FnMut(usize) -> Vec<Row>) -> Vec<Row> {
        let all = match self {
            Self::Accepted(all) => all,
            Self::Refused(refused) => return refused.rows(),
        };
        let batch = all.first().map_or(Some("empty"), |first| {
            first.batch.map(|kind| match kind {
                _ if all.iter().any(|facts| facts.is_conditional) => "conditional: one round of Paxos decides it all",
                BatchKind::Logged => "logged: all of it is applied in the end, or none",
                BatchKind::Unlogged => "unlogged: each partition may succeed or fail on its own",
                BatchKind::Counter => "counter: each partition may succeed or fail on its own",
            })
        });
        let each = all.iter().enumerate().flat_map(|(at, facts)| [facts.rows(), more(at)]).flatten();
        batch.map(|batch| ("batch", batch.into())).into_iter().chain(each).collect()
    }
}

impl Facts {
    fn rows(&self) -> Vec<Row> {
        let table = format!("{}.{}", Quoted(&self.keyspace), Quoted(&self.table));
        let mut rows = vec![("accepted", format!("{} on {table}", self.verb)), ("path", self.path.to_string())];
        let joined = |all: &[String]| (!all.is_empty()).then(|| all.join(" AND "));
        let or_else = |text: &str| (self.verb == Verb::Select).then(|| text.to_owned());
        rows.extend(joined(&self.partitions).map(|it| ("partitions", it)));
        rows.extend(joined(&self.slices).or_else(|| or_else("whole partitions")).map(|it| ("slices", it)));
        rows.extend(self.indexes.iter().map(|(index, test)| ("index", format!("{}: {test}", Quoted(index)))));
        rows.extend(joined(&self.filters).or_else(|| or_else("none")).map(|it| ("filter", it)));
        rows.extend(self.order.clone().map(|order| ("order", order)));
        rows.extend(self.notes.iter().map(|note| ("note", note.clone())));
        rows
    }
}

impl Refused {
    fn rows(&self) -> Vec<Row> {
        let mut rows = vec![("refused", self.error.to_string())];
        if self.rule.text != rows[0].1 {
            rows.push(("rule", format!("{}: {}", self.rule.name, self.rule.text)));
        }
        rows.extend(self.column.as_ref().map(|column| ("column", Quoted(column).to_string())));
        for remedy in &self.remedies {
            rows.push(("remedy", format!("{}: {}", remedy.kind.name(), remedy.summary)));
            rows.extend(remedy.setup.iter().map(|statement| ("setup", format!("{statement};"))));
            rows.extend(remedy.queries.iter().map(|statement| ("query", format!("{statement};"))));
            rows.push(("cost", remedy.cost.clone()));
            rows.extend(remedy.difference.clone().map(|difference| ("differs", difference)));
        }
        rows
    }
}
