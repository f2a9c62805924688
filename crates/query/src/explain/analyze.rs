//! Runs a SELECT page by page, as a driver would, and counts what it takes.

use cql::explain::Row;
use cql::select::SelectPlan;
use cql::term::Bindings;
use model::read::{Interrupt, ReadStats};
use model::request::{ColumnSpec, Parameters, ResultSink};

use crate::context::Context;
use crate::read;

/// Keeps no cell.
#[derive(Default)]
struct Counter {
    rows: u64,
    pages: u64,
    paging_state: Option<Vec<u8>>,
    warnings: Vec<String>,
}

impl ResultSink for Counter {
    fn begin(&mut self, _columns: &[ColumnSpec], _prepared_id: Option<&[u8; 16]>) {}

    fn cell(&mut self, _value: Option<&[u8]>) {}

    fn finish(&mut self, rows: u32, paging_state: Option<&[u8]>) {
        (self.rows, self.pages) = (self.rows + u64::from(rows), self.pages + 1);
        self.paging_state = paging_state.map(<[u8]>::to_vec);
    }

    /// Those of later pages would mostly repeat the first's.
    fn warn(&mut self, warning: String) {
        self.warnings.extend((self.warnings.is_empty() || self.pages == 0).then_some(warning));
    }
}

/// It begins no page after half the time that a scan may take, so that the client is still waiting for the answer.
pub(super) async fn run(
    plan: &SelectPlan,
    context: &Context<'_>,
    bindings: Bindings<'_>,
) -> Result<Vec<Row>, Interrupt> {
    let (clock, patience) = (context.database.clock(), context.database.coordinator().timeouts.range / 2);
    let (started, mut stats, mut counter) = (clock.uptime(), ReadStats::default(), Counter::default());
    let buffers = &mut read::Buffers::default();
    let took = loop {
        let paging_state = counter.paging_state.take();
        let parameters = &Parameters { paging_state: paging_state.as_deref(), ..*context.parameters };
        let context = &Context { parameters, arrived: None, ..*context };
        stats += read::select::<read::Stored>(plan, None, context, bindings, buffers, &mut counter).await?;
        let took = clock.uptime() - started;
        if counter.paging_state.is_none() || took > patience {
            break took;
        }
    };
    let mut rows = vec![
        ("rows returned", counter.rows.to_string()),
        ("rows read", stats.live_rows.to_string()),
        ("tombstones read", stats.tombstones.to_string()),
        ("files touched", stats.files.to_string()),
        ("pages", counter.pages.to_string()),
        ("time", format!("{:.3} ms", took.as_secs_f64() * 1e3)),
    ];
    if context.database.coordinator().nodes().len() > 1 && !plan.table.is_system() {
        let counted = "Rows and tombstones count once, as the coordinator has them after merging the replicas. \
            Files count on each replica whose rows it used, and not on those that only confirmed them.";
        rows.push(("note", counted.into()));
    }
    if counter.paging_state.is_some() {
        rows.push(("note", "It was stopped before its last page, and these figures are of the pages so far.".into()));
    }
    rows.extend(counter.warnings.into_iter().map(|warning| ("warning", warning)));
    Ok(rows)
}
