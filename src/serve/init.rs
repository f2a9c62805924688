//! The scripts that a new node runs before it lets clients in.

use std::future::poll_fn;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use cql::syntax::script::{self, Position};
use model::error::ErrorKind;
use model::request::Parameters;
use model::{Consistency, CqlResult};
use query::{Database, Pace, Request, Session, Warnings};
use tokio::runtime::Handle;

pub struct Script {
    /// For messages.
    pub name: String,
    pub text: String,
}

impl Script {
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let read = || anyhow::Ok(script::decode(&std::fs::read(path)?)?);
        Ok(Self { text: read().with_context(|| format!("cannot read {name}"))?, name })
    }

    fn place(&self, byte: usize) -> String {
        let Position { line, column } = Position::of(&self.text, byte);
        format!("{}:{line}:{column}", self.name)
    }

    async fn run(&self, session: &mut Session) -> Result<()> {
        for piece in script::statements(&self.text) {
            // Where every replica is up, each has the rows before the first client asks.
            let outcome = match execute(session, piece.text, Consistency::All).await {
                Err(error) if matches!(error.kind(), ErrorKind::Unavailable { .. }) => {
                    execute(session, piece.text, Consistency::One).await
                }
                outcome => outcome,
            };
            let warnings = outcome.map_err(|error| {
                let (byte, message) = piece.locate(&error);
                anyhow!("{}: {message}", self.place(byte))
            })?;
            warnings.iter().for_each(|warning| tracing::warn!("{}: {warning}", self.place(piece.range.start)));
        }
        Ok(())
    }
}

/// Runs them as the first superuser, in one session, up to the first statement that is refused.
pub async fn run(database: &Arc<Database>, scripts: Vec<Script>) -> Result<()> {
    if scripts.is_empty() {
        return Ok(());
    }
    let mut session = database.superuser_session();
    let work = async move {
        for script in scripts {
            script.run(&mut session).await?;
            tracing::info!("ran {}", script.name);
        }
        Ok(())
    };
    tokio::task::spawn_blocking(|| Handle::current().block_on(work)).await?
}

/// Returns the statement's warnings once it is done. Blocks.
async fn execute(session: &mut Session, text: &str, consistency: Consistency) -> CqlResult<Vec<String>> {
    let parameters = &Parameters { consistency, ..Parameters::default() };
    let (request, mut warnings) =
        (Request { parameters, pace: Pace::Blocking, tag: 0, arrived: None }, Warnings::default());
    session.query(text, request, &mut warnings).await.map_err(query::failure)?;
    let mut written = Ok(());
    poll_fn(|cx| session.writer().poll_done(cx, |_, outcome| written = outcome)).await;
    written.map(|()| warnings.0)
}
