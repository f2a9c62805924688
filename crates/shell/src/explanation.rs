//! Says why a statement was refused, and what would work. The planner runs here, on a copy of the schema, so that
//! Cassandra's refusals are explained too.

use std::collections::BTreeSet;

use anyhow::Result;
use cql::explain::{Explanation, Refused};
use model::error::ErrorKind;
use model::key::Partitioner;
use model::schema::Quoted;
use query::{Offline, Rehearsal};
use scylla::errors::DbError;
use tokio::task::block_in_place;
use uuid::Uuid;

use crate::command::{first_word, name, tokens};
use crate::connection::Connection;
use crate::describe;

/// It must be dropped outside the runtime.
#[derive(Default)]
pub struct Explainer {
    schema: SchemaCopy,
    /// Made for the first refusal.
    rehearsal: Option<Rehearsal>,
}

/// The keyspaces that refused statements have named, as of one version of the node's schema.
#[derive(Default)]
struct SchemaCopy(Option<(Option<Uuid>, Offline)>);

impl Explainer {
    /// `None` if there is nothing to add to the node's message, or if our planner would not have given that message.
    pub async fn explain(
        &mut self,
        connection: &Connection,
        text: &str,
        page_size: Option<u32>,
        kind: &DbError,
        message: &str,
    ) -> Option<String> {
        if !matches!(kind, DbError::Invalid | DbError::SyntaxError) {
            return None;
        }
        let offline = self.schema.covering(text, connection).await.ok()?;
        let partitioner: Partitioner = connection.node.partitioner.parse().ok()?;
        if self.rehearsal.as_ref().map(Rehearsal::partitioner) != Some(partitioner) {
            // A rehearsal has a runtime of its own.
            block_in_place(|| self.rehearsal = Rehearsal::new(partitioner, page_size).ok());
        }
        let rehearsal = self.rehearsal.as_mut()?;
        rehearsal.page_size = page_size;
        let explanation = rehearsal.explain(text, offline.catalog(), connection.target.keyspace.as_deref())?;
        if first_word(text) == "explain" && message.contains(&format!("'{}'", tokens(text).next()?)) {
            let rows = explanation.rows().into_iter().map(|(item, detail)| format!("  {item:>10}  {detail}\n"));
            return Some(format!("\n  The node has no EXPLAIN. Going by its schema:\n\n{}", String::from_iter(rows)));
        }
        let Explanation::Refused(refused) = explanation else { return None };
        // Each parser words a syntax error in its own way.
        let agrees = match refused.error.kind() {
            ErrorKind::Syntax => *kind == DbError::SyntaxError,
            _ => refused.error.message() == message,
        };
        let adds = !refused.remedies.is_empty() || !matches!(refused.rule.name, "invalid" | "syntax");
        (agrees && adds).then(|| lines(&refused))
    }
}

impl SchemaCopy {
    async fn covering(&mut self, text: &str, connection: &Connection) -> Result<&Offline> {
        let version = connection.schema_version().await?;
        self.0.take_if(|(known, _)| *known != version);
        let (_, offline) = self.0.get_or_insert_with(|| (version, Offline::default()));
        let words = Vec::from_iter(tokens(text));
        let qualifiers = words.array_windows().filter(|[_, next]| *next == ".").map(|[word, _]| name(word));
        for keyspace in BTreeSet::from_iter(qualifiers.chain(connection.target.keyspace.clone())) {
            if offline.catalog().keyspace(&keyspace).is_none()
                && let Ok(answer) =
                    connection.session.query_unpaged(format!("DESCRIBE KEYSPACE {}", Quoted(&keyspace)), ()).await
            {
                for statement in describe::statements(&answer.into_rows_result()?)? {
                    // What Helenus lacks, such as a function, need not keep it from explaining the rest.
                    let _ = offline.apply(statement);
                }
            }
        }
        Ok(offline)
    }
}

/// Each statement has lines of its own, ready to be pasted.
fn lines(refused: &Refused) -> String {
    let mut text = format!("\n  {}\n", refused.rule.text);
    for (number, remedy) in (1..).zip(&refused.remedies) {
        text += &format!("\n  {number}. {}\n", remedy.summary);
        for statement in remedy.setup.iter().chain(&remedy.queries) {
            text += &format!("       {statement};\n");
        }
        text += &format!("     Cost: {}\n", remedy.cost);
        if let Some(difference) = &remedy.difference {
            text += &format!("     Differs: {difference}\n");
        }
    }
    text
}
