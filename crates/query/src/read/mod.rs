//! Runs a SELECT.
//!
//! This file binds the plan and walks its partitions: the named keys one by one, or a stretch of the ring. A
//! `source` feeds each partition's live rows to a `reader`, which has `seek` skip and the filters reject what is
//! not wanted, `group` fold what is, and `page` write cells from where they lie into the response. When the page is
//! full, `paging` says where the next one starts. Rows that are ordered by a vector are gathered by `nearest` instead.

mod deadline;
mod group;
mod nearest;
mod page;
mod paging;
mod reader;
mod room;
mod seek;
mod source;

use std::ops::Bound;

use cluster::trace;
use cql::restriction::{Predicate, Refusal};
use cql::select::{Grouping, SelectPlan};
use cql::term::{Bindings, Term};
use model::read::{Interrupt, Pace, Partitions, ReadCommand, ReadStats, Resume, Slices};
use model::request::ResultSink;
use model::{CqlResult, invalid};

use self::deadline::Deadline;
use self::page::Page;
use self::paging::PagingState;
use self::reader::{Limits, Progress, Reader};
use self::seek::Seeker;
pub(crate) use self::source::{Source, Stored};
use crate::bind::{BoundPredicate, Integer, KeyRange, Lookups, Product, Spans};
use crate::context::Context;

/// A read of more keys than this moves to a worker thread, where it checks its deadline as often.
const KEYS_AT_A_STRETCH: u64 = 256;
/// So does one that has passed more rows than this, or is likely to.
const INLINE_ROWS: u64 = 2_048;
/// A session's buffers are freed after a read that had or gave more bytes than this.
const KEPT_BYTES: usize = 64 << 10;

#[derive(Default)]
pub(crate) struct Buffers {
    key: Vec<u8>,
    spans: Spans,
    slices: Slices,
    reader: reader::Buffers,
}

/// `metadata_id` is that of the prepared statement, if there is one.
#[inline]
pub(crate) async fn select<S: Source>(
    plan: &SelectPlan,
    metadata_id: Option<&[u8; 16]>,
    context: &Context<'_>,
    bindings: Bindings<'_>,
    buffers: &mut Buffers,
    sink: &mut impl ResultSink,
) -> Result<ReadStats, Interrupt> {
    // A traced request never runs inline.
    if context.pace != Pace::Inline {
        trace::note(|| describe(plan));
    }
    if let Some(guardrails) = context.guardrails {
        guardrails.check_select(plan, context, &bindings, &mut |text| sink.warn(text))?;
    }
    if let Some(warning) = plan.warning {
        sink.warn(warning.into());
    }
    let answered = answer::<S>(plan, metadata_id, context, bindings, buffers, sink).await;
    if !answered.as_ref().is_ok_and(|(_, bytes)| *bytes + buffers.spans.size() <= KEPT_BYTES) {
        *buffers = Buffers::default();
    }
    let stats @ ReadStats { live_rows, tombstones, .. } = answered?.0;
    if context.pace != Pace::Inline {
        trace::note(|| format!("Read {live_rows} live rows and {tombstones} tombstone cells"));
    }
    if tombstones > context.database.policy().tombstone_warning {
        let (keyspace, table) = (&plan.table.keyspace, &plan.table.name);
        sink.warn(format!(
            "Read {live_rows} live rows and {tombstones} tombstone cells for query on {keyspace}.{table} \
             (see tombstone_warn_threshold)"
        ));
    }
    Ok(stats)
}

fn describe(SelectPlan { access, table, ranking, .. }: &SelectPlan) -> String {
    let how = match access.partitions.keys() {
        _ if ranking.is_some() => "vector search",
        _ if access.looks_up => "indexed query",
        Some(_) => "query by partition key",
        None => "range scan",
    };
    format!("Executing {how} on {table}{}", if access.row_filter.is_empty() { "" } else { ", filtering its rows" })
}

/// Returns what was passed over, and the size of the answer.
#[inline]
async fn answer<S: Source>(
    plan: &SelectPlan,
    metadata_id: Option<&[u8; 16]>,
    context: &Context<'_>,
    bindings: Bindings<'_>,
    buffers: &mut Buffers,
    sink: &mut impl ResultSink,
) -> Result<(ReadStats, usize), Interrupt> {
    let (table, access, parameters) = (&*plan.table, &plan.access, context.parameters);
    let shape = context.shape(table);
    context.check_read_level()?;
    let one_row = matches!(plan.grouping, Some(Grouping::Everything));
    let paging_state = parameters.paging_state.map(|bytes| PagingState::decode(bytes, table, shape.partitioner));
    let resume = paging_state.transpose()?.filter(|_| !one_row && plan.sort_len.is_none());
    let resume = resume.filter(|_| plan.ranking.is_none());
    let limits = limits(plan, &bindings, parameters.page_size, resume)?;
    if plan.ranking.is_some() {
        nearest::check(plan, &limits, context, sink)?;
    }

    // Rather than find out after reading half a page that it has to start again elsewhere.
    let has_many_rows = resume.is_some() || (access.partitions.keys().is_none() && !table.is_system());
    if has_many_rows && !access.looks_up && limits.page.map_or(u64::MAX, u64::from).min(limits.left) > INLINE_ROWS {
        context.may_block()?;
    }

    plan.subscripts.iter().try_for_each(|subscript| subscript.bind(&bindings).map(drop))?;
    let bind_all = |filter| bind_filter(filter, plan, &bindings);
    let (partition_filter, row_filter) = (bind_all(&access.partition_filter)?, bind_all(&access.row_filter)?);
    let lookups = match access.looks_up && !plan.reversed {
        true => Lookups::new(row_filter.iter().chain(&partition_filter)),
        false => Lookups::default(),
    };
    let mut keys = Product::default();
    let has_keys = keys.bind(access.partitions.keys().unwrap_or_default(), table, &bindings)?;
    let ring = KeyRange::bind(access.tokens.as_ref(), shape.partitioner, &bindings);
    let seeker = match has_keys {
        true => Seeker::bind(access, table, &bindings, plan.reversed, &mut buffers.spans, &mut buffers.slices)?,
        false => Seeker::default(),
    };
    let ring = if has_keys && (!buffers.slices.is_empty() || plan.checked_if_empty) { ring? } else { None };
    if plan.sort_len.is_some() && limits.page.is_some() && (ring.is_some() || plan.grouping.is_some()) {
        return Err(invalid!("{}", Refusal::OrderAcrossPages).into());
    }

    let ring = ring.filter(|_| !buffers.slices.is_empty());

    sink.begin(&plan.columns, metadata_id);
    let mut reader = Reader {
        plan,
        shape,
        bindings,
        context,
        deadline: Deadline::new(context, &access.partitions)?,
        buffers: &mut buffers.reader,
        seeker,
        drops_rows: !row_filter.is_empty() && !lookups.is_exact,
        partition_filter,
        row_filter,
        limits,
        resume,
        page: Page::new(plan, bindings, sink),
        progress: Progress::default(),
    };
    let command = ReadCommand {
        table: table.id,
        partitions: Partitions::One(&[]),
        slices: &buffers.slices,
        reversed: plan.reversed,
        resume: resume.map(|PagingState { key, position, .. }| Resume { key, position }),
        now: context.now,
        lookups: &lookups.all,
    };
    let stats = match (&ring, access.partitions.keys()) {
        (ring, _) if let Some(ranking) = &plan.ranking => {
            Box::pin(nearest::read::<S>(ranking, command, &keys, ring.as_ref(), &mut reader)).await?
        }
        (None, _) => ReadStats::default(),
        (Some(ring), Some(_)) => {
            read_keys::<S>(context, command, &mut keys, ring, &mut buffers.key, &mut reader).await?
        }
        (Some(ring), None) => {
            let resumed = resume.map(|state| state.key).filter(|key| !ring.is_after(key));
            let start = resumed.map_or(ring.start(), Bound::Included);
            let command = ReadCommand { partitions: Partitions::Range { start, end: ring.end() }, ..command };
            let is_past_end = resumed.is_some_and(|key| !ring.contains(key));
            if is_past_end { ReadStats::default() } else { S::read(context, table, &command, &mut reader).await? }
        }
    };
    Ok((stats, if S::IS_ANSWERED { reader.finish()? } else { 0 }))
}

/// Runs `command` on each of `keys` that lies in `ring`, until the page is complete.
#[inline]
async fn read_keys<S: Source>(
    context: &Context<'_>,
    command: ReadCommand<'_>,
    keys: &mut Product<'_>,
    ring: &KeyRange,
    key: &mut Vec<u8>,
    reader: &mut Reader<'_, impl ResultSink>,
) -> Result<ReadStats, Interrupt> {
    let (table, partitioner) = (reader.shape.table, reader.shape.partitioner);
    let mut stats = ReadStats::default();
    if let Some(resume) = command.resume {
        let values: Vec<_> = partitioner.components(resume.key, table.partition_key_len).collect();
        if !keys.seek(table.partition_key(), &values) {
            return Ok(stats);
        }
    }
    for count in 1.. {
        key.clear();
        partitioner.encode(keys.current(), key)?;
        if ring.contains(key) {
            let read =
                S::read(context, table, &ReadCommand { partitions: Partitions::One(key), ..command }, reader).await?;
            if S::IS_ANSWERED {
                context.database.monitor().hot.read(table.id, key, read);
            }
            stats += read;
        }
        if reader.progress.is_done || !keys.advance() {
            break;
        }
        if count % KEYS_AT_A_STRETCH == 0 || stats.live_rows + stats.tombstones > INLINE_ROWS {
            context.may_block()?;
            reader.deadline.check()?;
        }
    }
    Ok(stats)
}

#[inline]
fn bind_filter<'a>(
    filter: &'a [Predicate],
    plan: &'a SelectPlan,
    bindings: &Bindings<'a>,
) -> CqlResult<Vec<BoundPredicate<'a>>> {
    let mut bound = Vec::new();
    for predicate in filter {
        bound.push(BoundPredicate::filter(predicate, &plan.table, bindings)?);
    }
    Ok(bound)
}

#[inline]
fn limits(plan: &SelectPlan, bindings: &Bindings, page: Option<u32>, resume: Option<PagingState>) -> CqlResult<Limits> {
    let limit = |term: &Option<Term>| match Integer::bind(term.as_ref(), bindings)? {
        Integer::Unset => Ok(u64::MAX),
        Integer::Null => Err(invalid!("Invalid null value of limit")),
        Integer::Is(limit @ 1..) => Ok(limit.unsigned_abs()),
        Integer::Is(_) => Err(invalid!("LIMIT must be strictly positive")),
    };
    let (left, per_partition) = (limit(&plan.limit)?, limit(&plan.per_partition_limit)?);
    Ok(Limits {
        left: resume.map_or(left, |state| state.left.min(left)),
        // Where partitions are merged, none can give more than the whole limit.
        per_partition: if plan.sort_len.is_some() { per_partition.min(left) } else { per_partition },
        page,
    })
}
