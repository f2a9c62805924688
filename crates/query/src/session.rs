//! One client's way into the database.

use std::sync::Arc;

use cluster::{Writer, trace};
use cql::auth::User;
use cql::plan::{Plan, Work};
use cql::syntax::{self, ast};
use cql::term::Bindings;
use cql::write::check_batch;
use env::Env;
use model::read::Interrupt;
use model::request::{BatchEntry, BatchKind, Parameters, ResultSink, Signature, StatementRef};
use model::schema::Keyspace;
use model::types::Bound;
use model::{CqlError, CqlResult, invalid};
use smallvec::SmallVec;

use crate::auth::Caller;
use crate::context::Context;
use crate::database::Database;
use crate::guardrails::Guard;
use crate::monitor::{About, Client, Kind, Meter};
use crate::prepared::{Prepared, Recent};
use crate::request::{Outcome, Request, by_name, check_bound, check_value_count};
use crate::write::{self, Batch, Statement};
use crate::{explain, read, unplanned};

/// A longer statement is parsed on a worker thread.
const INLINE_TEXT_BYTES: usize = 64 << 10;

pub struct Session {
    database: Arc<Database>,
    /// `None` until it has logged in, and always where nobody does.
    user: Option<Arc<User>>,
    keyspace: Option<Arc<str>>,
    recent: Recent,
    executor: Executor,
}

/// Runs plans, in buffers that it keeps from one request to the next.
struct Executor {
    guard: Guard,
    writer: Writer,
    reads: read::Buffers,
    writes: write::Buffers,
    meter: Meter,
}

impl Session {
    pub(crate) fn new(database: Arc<Database>, client: Option<Arc<Client>>) -> Self {
        let writer = Writer::new(database.coordinator().clone());
        let meter = Meter::new(database.monitor().clone(), client);
        let executor =
            Executor { guard: Guard::default(), writer, reads: Default::default(), writes: Default::default(), meter };
        Self { database, user: None, keyspace: None, recent: Recent::default(), executor }
    }

    /// A session of the same role in the same keyspace, with a writer of its own, for running a request on another thread.
    pub fn fork(&self) -> Self {
        let fresh = Self::new(self.database.clone(), self.executor.meter.client.clone());
        Self { user: self.user.clone(), keyspace: self.keyspace.clone(), ..fresh }
    }

    /// Takes the keyspace that `other` is in.
    pub fn adopt_keyspace(&mut self, other: &Self) {
        self.keyspace.clone_from(&other.keyspace);
    }

    /// Takes what [`Database::log_in`] gave.
    pub fn set_user(&mut self, user: User) {
        self.describe_client(|client| client.role = Some(user.name.clone()));
        (self.user, self.recent) = (Some(user.into()), Recent::default());
        self.executor.guard = Guard::default();
    }

    /// Notes something for `system_views.clients`.
    pub fn describe_client(&self, change: impl FnOnce(&mut About)) {
        if let Some(client) = self.client() {
            change(&mut client.about.lock());
        }
    }

    pub(crate) fn client(&self) -> Option<&Client> {
        self.executor.meter.client.as_deref()
    }

    pub fn database(&self) -> &Arc<Database> {
        &self.database
    }

    pub fn env(&self) -> &Env {
        self.database.env()
    }

    /// Reports the tags of this session's writes.
    #[inline]
    pub fn writer(&mut self) -> &mut Writer {
        &mut self.executor.writer
    }

    #[inline]
    pub fn meter(&mut self) -> &mut Meter {
        &mut self.executor.meter
    }

    /// Whether [`Meter::hand_over`] should be called before long.
    #[inline]
    pub fn has_counts(&self) -> bool {
        self.executor.meter.has_counts
    }

    #[inline]
    pub fn writer_and_meter(&mut self) -> (&mut Writer, &mut Meter) {
        (&mut self.executor.writer, &mut self.executor.meter)
    }

    /// The size of the mutations that the writer has not yet reported.
    #[inline]
    pub fn pending_bytes(&self) -> usize {
        self.executor.writer.pending_bytes()
    }

    /// `keyspace` overrides the session's.
    pub fn prepare(&mut self, text: &str, keyspace: Option<&str>) -> CqlResult<Arc<Signature>> {
        let (parsed, keyspace) = (syntax::parse(text)?, keyspace.or(self.keyspace.as_deref()));
        if matches!(&parsed.statement, ast::Statement::Roles(change) if change.password().is_some()) {
            // The node would keep its text, and the id is a quick hash of that.
            return Err(invalid!("A statement that has a password in it cannot be prepared"));
        }
        let schema = self.database.coordinator().schema();
        self.database.prepared().insert(match &parsed.statement {
            ast::Statement::Explain(explain) => {
                let markers = self.database.explainer(&schema, keyspace).markers(explain.statement);
                Prepared::of_explain(text, keyspace, &parsed.statement, markers)?
            }
            statement => Prepared::new(text, keyspace, statement, self.database.plan(&parsed, &schema, keyspace)?),
        })
    }

    pub async fn query(
        &mut self,
        text: &str,
        request: Request<'_>,
        sink: &mut impl ResultSink,
    ) -> Result<Outcome, Interrupt> {
        if text.len() > INLINE_TEXT_BYTES {
            request.may_block()?;
        }
        let (parsed, schema) = (syntax::parse(text)?, self.database.coordinator().schema());
        let current = request.parameters.keyspace.or(self.keyspace.as_deref());
        let caller = Caller { user: self.user.as_deref(), keyspace: current };
        if let ast::Statement::Explain(statement) = &parsed.statement {
            request.may_block()?;
            self.executor.guard.refresh(&self.database, caller.user);
            Box::pin(explain::execute(&self.database, statement, (caller, &self.executor.guard), request, sink))
                .await?;
            return Ok(Outcome::Rows);
        }
        let plan = self.database.plan_for(caller, &parsed, &schema)?;
        trace::note(|| "Parsed the statement".into());
        let named = by_name(plan.as_ref().map_or(&[], |plan| &plan.markers), request.parameters);
        let values = named.as_deref().unwrap_or(request.parameters.values);
        check_bound(parsed.marker_count, values)?;
        match (plan, &parsed.statement) {
            (Some(plan), _) => {
                let catalog = self.database.catalog(&schema);
                let keyspace = plan.tables().next().and_then(|table| catalog.keyspace(&table.keyspace));
                self.executor.guard.refresh(&self.database, caller.user);
                self.executor.run(&plan, None, values, (&self.database, keyspace), request, sink).await
            }
            (None, ast::Statement::Import(import)) => {
                request.may_block()?;
                let (keyspace, table) = self.database.catalog(&schema).table(&import.table, current)?;
                let Executor { guard, writer, meter, .. } = &mut self.executor;
                let context = Context::new(&self.database, keyspace, guard, request);
                Box::pin(write::import::run(table, &import.columns, values[0], &context, (writer, meter))).await
            }
            (None, ast::Statement::Use(name)) => {
                unplanned::check_use(self.database.catalog(&schema), name)?;
                self.describe_client(|client| client.keyspace = Some(name.to_string()));
                Ok(Outcome::SetKeyspace(self.keyspace.insert(name.as_ref().into()).clone()))
            }
            (None, statement) => {
                request.may_block()?;
                Ok(Box::pin(unplanned::run(statement, &self.database, &schema, caller, request.parameters, sink))
                    .await?)
            }
        }
    }

    #[inline]
    pub async fn execute(
        &mut self,
        id: &[u8],
        request: Request<'_>,
        sink: &mut impl ResultSink,
    ) -> Result<Outcome, Interrupt> {
        self.recent.refresh(&self.database);
        let checked = self.recent.fetch(id, &self.database, self.user.as_deref())?;
        match &checked.prepared.plan {
            Some(plan) => {
                let named = by_name(&plan.markers, request.parameters);
                let values = named.as_deref().unwrap_or(request.parameters.values);
                check_value_count("there", plan.markers.len(), values)?;
                let (id, place) =
                    (&checked.prepared.signature.result_metadata_id, (&*self.database, checked.keyspace.as_ref()));
                self.executor.guard.refresh(&self.database, self.user.as_deref());
                self.executor.run(plan, Some(id), values, place, request, sink).await
            }
            None => {
                let (text, keyspace) = (checked.prepared.text.clone(), checked.prepared.keyspace.clone());
                let parameters = &Parameters { keyspace: keyspace.as_deref(), ..*request.parameters };
                Box::pin(self.query(&text, Request { parameters, ..request }, sink)).await
            }
        }
    }

    pub async fn batch(
        &mut self,
        kind: BatchKind,
        entries: &[BatchEntry<'_>],
        request: Request<'_>,
        sink: &mut impl ResultSink,
    ) -> Result<Outcome, Interrupt> {
        let (database, user, parameters) = (&*self.database, self.user.as_deref(), request.parameters);
        self.recent.refresh(database);
        let (mut planned, mut text_bytes) = (Vec::new(), 0);
        for entry in entries {
            match entry.statement {
                StatementRef::Prepared(id) => drop(self.recent.fetch(id, database, user)?),
                StatementRef::Text(text) => {
                    text_bytes += text.len();
                    if text_bytes > INLINE_TEXT_BYTES {
                        request.may_block()?;
                    }
                    let (schema, current) =
                        (database.coordinator().schema(), parameters.keyspace.or(self.keyspace.as_deref()));
                    let plan = database.plan_for(Caller { user, keyspace: current }, &syntax::parse(text)?, &schema)?;
                    let plan = plan.ok_or_else(not_a_write)?;
                    let keyspace =
                        plan.tables().next().and_then(|table| database.catalog(&schema).keyspace(&table.keyspace));
                    planned.push((keyspace.cloned(), plan));
                }
            }
        }

        let (mut planned, mut keyspace) = (planned.iter(), None);
        let mut statements = SmallVec::<Statement, 32>::with_capacity(entries.len());
        for entry in entries {
            let (its_keyspace, plan) = match entry.statement {
                StatementRef::Prepared(id) => {
                    let checked = self.recent.get(id)?;
                    let Some(plan) = &checked.prepared.plan else { return Err(not_a_write().into()) };
                    (&checked.keyspace, plan)
                }
                StatementRef::Text(_) => {
                    planned.next().map(|(keyspace, plan)| (keyspace, plan)).ok_or_else(not_a_write)?
                }
            };
            let values = parameters.values.get(entry.values.clone()).unwrap_or_default();
            check_value_count("There", plan.markers.len(), values)?;
            let Work::Write(plan) = &plan.work else { return Err(not_a_write().into()) };
            keyspace = keyspace.or(its_keyspace.as_ref());
            statements.push(Statement { plan, bindings: Bindings { values, surroundings: database } });
        }
        check_batch(kind, false, statements.iter().map(|statement| statement.plan))?;
        let Some(keyspace) = keyspace else { return Ok(Outcome::Void) };
        let Executor { guard, writer, writes, meter, .. } = &mut self.executor;
        guard.refresh(database, user);
        let context = Context::new(database, keyspace, guard, request);
        write::run(&statements, Some(Batch { kind, timestamp: None }), &context, (writer, meter), writes, sink).await
    }
}

impl Executor {
    /// The keyspace is that of the plan's first table. Only an empty batch has none.
    #[inline]
    async fn run(
        &mut self,
        plan: &Plan,
        metadata_id: Option<&[u8; 16]>,
        values: &[Bound<'_>],
        (database, keyspace): (&Database, Option<&Arc<Keyspace>>),
        request: Request<'_>,
        sink: &mut impl ResultSink,
    ) -> Result<Outcome, Interrupt> {
        let Some(keyspace) = keyspace else { return Ok(Outcome::Void) };
        let (context, bindings) =
            (Context::new(database, keyspace, &self.guard, request), Bindings { values, surroundings: database });
        let statement = |plan| Statement { plan, bindings };
        match &plan.work {
            Work::Select(select) => {
                let kind = if select.access.partitions.keys().is_some() { Kind::Read } else { Kind::Scan };
                self.meter.aim(&select.table, kind);
                let stats =
                    read::select::<read::Stored>(select, metadata_id, &context, bindings, &mut self.reads, sink)
                        .await?;
                self.meter.count_read(&select.table, stats);
                Ok(Outcome::Rows)
            }
            Work::Write(plan) => {
                write::run(
                    &[statement(plan)],
                    None,
                    &context,
                    (&mut self.writer, &mut self.meter),
                    &mut self.writes,
                    sink,
                )
                .await
            }
            Work::Batch(plan) => {
                let statements: SmallVec<_, 4> = plan.writes.iter().map(statement).collect();
                let batch =
                    Batch { kind: plan.kind, timestamp: write::own_timestamp(plan.timestamp.as_ref(), &bindings)? };
                write::run(
                    &statements,
                    Some(batch),
                    &context,
                    (&mut self.writer, &mut self.meter),
                    &mut self.writes,
                    sink,
                )
                .await
            }
        }
    }
}

fn not_a_write() -> CqlError {
    invalid!("Invalid statement in batch: only UPDATE, INSERT and DELETE statements are allowed.")
}
