//! Computes the rows of an answer, and hands their cells to the client's sink.

use std::ops::Range;

use cql::select::SelectPlan;
use cql::term::Bindings;
use cql::value::json;
use model::CqlResult;
use model::key::clustering;
use model::request::ResultSink;

use crate::inputs::Held;

/// What the protocol spends on a cell besides its bytes.
const CELL_OVERHEAD: usize = 4;

/// What a selector is evaluated on.
pub(super) struct Operands<'a> {
    pub inputs: &'a [Option<&'a [u8]>],
    pub aggregates: &'a [Option<Vec<u8>>],
}

impl<'a> Operands<'a> {
    #[inline]
    pub(super) fn of_row(inputs: &'a [Option<&'a [u8]>]) -> Self {
        Self { inputs, aggregates: &[] }
    }
}

impl cql::selector::Row for Operands<'_> {
    fn input(&self, index: usize) -> Option<&[u8]> {
        self.inputs[index]
    }

    fn aggregate(&self, index: usize) -> Option<&[u8]> {
        self.aggregates[index].as_deref()
    }
}

pub(super) struct Page<'a, S> {
    plan: &'a SelectPlan,
    bindings: Bindings<'a>,
    sink: &'a mut S,
    /// Whether the answer is the inputs, as they are and in their order.
    is_plain: bool,
    pub rows: u32,
    pub bytes: usize,
    json: Vec<u8>,
    /// Rows that wait to be merged into one order, each as its sort key and then its cells.
    unsorted: Held,
}

impl<'a, S: ResultSink> Page<'a, S> {
    #[inline]
    pub(super) fn new(plan: &'a SelectPlan, bindings: Bindings<'a>, sink: &'a mut S) -> Self {
        let inputs = (0..plan.layout.sources.len()).map(Some);
        let is_plain = plan.sort_len.is_none()
            && plan.json_fields.is_none()
            && plan.outputs.iter().map(|output| output.input()).eq(inputs);
        Self { plan, bindings, sink, is_plain, rows: 0, bytes: 0, json: Vec::new(), unsorted: Held::default() }
    }

    #[inline(always)]
    pub(super) fn add(&mut self, position: &[u8], operands: &Operands) -> CqlResult<()> {
        if !self.is_plain {
            return self.compute(position, operands);
        }
        let mut bytes = CELL_OVERHEAD * operands.inputs.len();
        for &cell in operands.inputs {
            bytes += cell.map_or(0, <[u8]>::len);
            self.sink.cell(cell);
        }
        (self.bytes, self.rows) = (self.bytes + bytes, self.rows + 1);
        Ok(())
    }

    #[inline(never)]
    fn compute(&mut self, position: &[u8], operands: &Operands) -> CqlResult<()> {
        let Self { plan, bindings, sink, json, unsorted, .. } = self;
        self.bytes += match plan.sort_len {
            None => cells(plan, bindings, operands, json, |cell| sink.cell(cell))?,
            Some(sort_len) => {
                unsorted.push(Some(clustering::prefix(position, sort_len)));
                position.len() + cells(plan, bindings, operands, json, |cell| unsorted.push(cell))?
            }
        };
        self.rows += 1;
        Ok(())
    }

    /// `limit` applies here to rows that are sorted, since any of them could have come first.
    #[inline]
    pub(super) fn finish(self, limit: u64, paging_state: Option<&[u8]>) {
        if self.plan.sort_len.is_none() {
            return self.sink.finish(self.rows, paging_state);
        }
        let width = 1 + self.plan.columns.len();
        let mut rows: Vec<Range<usize>> = (0..self.unsorted.len()).step_by(width).map(|at| at..at + width).collect();
        rows.sort_by(|a, b| {
            let order = self.unsorted.get(a.start).cmp(&self.unsorted.get(b.start));
            if self.plan.reversed { order.reverse() } else { order }
        });
        rows.truncate(usize::try_from(limit).unwrap_or(usize::MAX));
        rows.iter().flat_map(|row| row.clone().skip(1)).for_each(|cell| self.sink.cell(self.unsorted.get(cell)));
        self.sink.finish(rows.len() as u32, None);
    }
}

/// Gives each cell of one row to `take`, and returns their size.
#[inline(always)]
fn cells(
    plan: &SelectPlan,
    bindings: &Bindings,
    operands: &Operands,
    json: &mut Vec<u8>,
    mut take: impl FnMut(Option<&[u8]>),
) -> CqlResult<usize> {
    if let Some(fields) = &plan.json_fields {
        json.clear();
        for (output, field) in plan.outputs.iter().zip(fields) {
            json.extend_from_slice(if json.is_empty() { b"{" } else { b", " });
            json::write_name(&field.name, json);
            json.extend_from_slice(b": ");
            match output.evaluate(bindings, operands)?.bytes() {
                Some(value) => json::write(&field.ty, value, json)?,
                None => json.extend_from_slice(b"null"),
            }
        }
        json.push(b'}');
        take(Some(json));
        return Ok(CELL_OVERHEAD + json.len());
    }

    let mut bytes = CELL_OVERHEAD * plan.outputs.len();
    for output in &plan.outputs {
        let evaluated;
        let cell = match output.input() {
            Some(input) => operands.inputs[input],
            None => {
                evaluated = output.evaluate(bindings, operands)?;
                evaluated.bytes()
            }
        };
        bytes += cell.map_or(0, <[u8]>::len);
        take(cell);
    }
    Ok(bytes)
}
