//! Folds the rows of one group at a time. Groups follow the stored order, so nothing is kept of earlier ones.

use cql::function::Accumulator;
use cql::select::{Bucket, Grouping, SelectPlan};
use cql::term::Bindings;
use model::CqlResult;
use model::key::{clustering, compare};
use model::row::LiveRow;

use super::page::Operands;
use crate::inputs::{Held, Loader, Shape, Values};

#[derive(Default)]
pub(super) struct Group {
    /// Whether it has a row.
    pub is_open: bool,
    /// The position and inputs of its first row.
    pub position: Vec<u8>,
    pub inputs: Held,
    accumulators: Vec<Accumulator>,
    /// What its rows have in common, and the same of the last row that was [tried](Self::ends_before).
    key: Vec<u8>,
    tried: Vec<u8>,
    bucket_loader: Loader,
}

impl Group {
    /// Whether a row of the same partition belongs to another group. Every row is tried before it is added.
    #[inline]
    pub(super) fn ends_before(
        &mut self,
        grouping: &Grouping,
        shape: Shape,
        bindings: &Bindings,
        position: &[u8],
        row: &LiveRow,
    ) -> CqlResult<bool> {
        let Grouping::ByKey { clustering_len, bucket } = grouping else { return Ok(false) };
        self.tried.clear();
        self.tried.extend_from_slice(clustering::prefix(position, *clustering_len));
        if let Some(Bucket { function, layout }) = bucket.as_deref() {
            let mut values = Values::new();
            self.bucket_loader.load(layout, shape, position, Some(row), &mut values);
            let operands = Operands::of_row(&values);
            self.tried.extend_from_slice(function.evaluate(bindings, &operands)?.bytes().unwrap_or_default());
        }
        Ok(self.is_open && compare(&self.tried, &self.key).is_ne())
    }

    #[inline]
    pub(super) fn add(
        &mut self,
        plan: &SelectPlan,
        bindings: &Bindings,
        position: &[u8],
        values: &Values,
    ) -> CqlResult<()> {
        if !self.is_open {
            self.open(plan, position, values);
        }
        let operands = Operands::of_row(values);
        for (call, accumulator) in plan.aggregates.iter().zip(&mut self.accumulators) {
            match call.argument.input() {
                Some(input) => accumulator.add(values[input])?,
                None => accumulator.add(call.argument.evaluate(bindings, &operands)?.bytes())?,
            }
        }
        Ok(())
    }

    pub(super) fn open(&mut self, plan: &SelectPlan, position: &[u8], values: &[Option<&[u8]>]) {
        self.is_open = true;
        position.clone_into(&mut self.position);
        self.key.clone_from(&self.tried);
        self.inputs.clear();
        values.iter().for_each(|value| self.inputs.push(*value));
        self.accumulators.extend(plan.aggregates.iter().map(|call| call.function.start()));
    }

    /// The value of each aggregate.
    pub(super) fn close(&mut self) -> CqlResult<Vec<Option<Vec<u8>>>> {
        self.is_open = false;
        self.accumulators.drain(..).map(|accumulator| accumulator.finish()).collect()
    }
}
