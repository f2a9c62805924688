//! Finds the rows that clustering restrictions admit, without reading the others or listing their combinations.
//!
//! The leading equalities and the restriction after them become the read's slices. Every later one is tried on each
//! row that comes, and a row that fails tells where the next that could pass lies. So `IN` lists are never multiplied
//! out, and a restriction past an unrestricted column jumps from one run of matches to the next.

use cql::restriction::{Access, Restriction};
use cql::term::Bindings;
use model::CqlResult;
use model::key::{clustering, position, sortable};
use model::read::{Flow, Slices};
use model::schema::Table;

use crate::bind::{Role, Spans};

/// A jump costs as much as several steps, so this many rows in a row must fail before one is made.
const STEPS_BEFORE_A_JUMP: u32 = 4;

/// After equalities whose values are longer than this, an `IN` does not become slices.
const MAX_COPIED_PREFIX: usize = 64;

/// A restriction that the slices leave.
struct Step {
    columns_before: usize,
    admitted: Spans,
    role: Role,
}

#[derive(Default)]
pub(super) struct Seeker {
    steps: Vec<Step>,
    reversed: bool,
    misses: u32,
}

impl Seeker {
    /// Also fills `slices`, which stay empty if no row can pass.
    #[inline]
    pub(super) fn bind(
        access: &Access,
        table: &Table,
        bindings: &Bindings,
        reversed: bool,
        spans: &mut Spans,
        slices: &mut Slices,
    ) -> CqlResult<Self> {
        let (prefix, filters) = access.rows.split_at(access.prefix_len);
        spans.restart();
        let rest = spans.fix(prefix, table, bindings)?;
        // Each slice has its own copies of the prefix.
        let is_costly = spans.prefix_len() > MAX_COPIED_PREFIX && rest.first().is_some_and(Restriction::is_in);
        let (sliced, left) = rest.split_at(usize::from(!is_costly).min(rest.len()));
        spans.admit(sliced.first(), table, bindings, Role::Key)?;
        slices.clear();
        spans.iter().for_each(|(start, end)| slices.push(start, end));

        let mut steps = Vec::new();
        for (restrictions, role) in [(left, Role::Key), (filters, Role::Filter)] {
            for restriction in restrictions {
                // Cassandra stops checking a key's values at an empty IN.
                if role == Role::Key && slices.is_empty() && rest[0].is_in() {
                    break;
                }
                let mut admitted = Spans::default();
                admitted.admit(Some(restriction), table, bindings, role)?;
                if admitted.iter().next().is_none() {
                    slices.clear();
                }
                steps.push(Step {
                    columns_before: restriction.columns.start - table.partition_key_len,
                    admitted,
                    role,
                });
            }
        }
        Ok(Self { steps, reversed, misses: 0 })
    }

    /// `None` if the row at `position` passes, or else where to look next.
    #[inline]
    pub(super) fn reject(&mut self, position: &[u8]) -> Option<Flow> {
        for Step { columns_before, admitted, role } in &self.steps {
            let (prefix, rest) = position.split_at(clustering::prefix(position, *columns_before).len());
            // A value that a compact table's row leaves out has a place in the order, but passes no filter.
            if *role == Role::Filter && rest.first() == Some(&sortable::NULL) {
                return Some(Flow::Next);
            }
            let next = match (admitted.nearest(rest, self.reversed), self.reversed) {
                (Some((start, end)), _) if start < rest && rest < end => continue,
                (Some((start, _)), false) => start,
                (Some((_, end)), true) => end,
                (None, false) => position::LAST,
                (None, true) => position::FIRST,
            };
            self.misses += 1;
            if self.misses < STEPS_BEFORE_A_JUMP {
                return Some(Flow::Next);
            }
            self.misses = 0;
            return Some(Flow::SkipTo([prefix, next].concat()));
        }
        self.misses = 0;
        None
    }
}
