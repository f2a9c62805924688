//! What a view must be told when a row of its base changes.
//!
//! The view's row has the stamps of the base's, so it expires, merges and is purged as that is. Nothing here looks at a
//! clock to decide anything. There are two kinds of view:
//!
//! - One with the base's key in another order has a row for each of the base's. Unselected cells are there without their
//!   values, so that the row lives exactly as long.
//! - One with a regular column in its key, the *anchor*, has a row for each value that the anchor has had. Its liveness is
//!   the stamp of that cell. When the cell is replaced the row is ended by a dead liveness, and not by a tombstone, which
//!   would hide the older cells that the row needs if the value comes back.

use model::key::position;
use model::mutation::mutations;
use model::row::{Cell, Deletion, Life, RowHeader, Stamp};
use model::schema::ColumnId;

use super::changes::{Changes, Version};
use super::projection::{Origin, Place, Projection};
use super::updates::Updates;

/// A version of a base's row as one view sees it.
#[derive(Clone, Copy)]
struct Seen<'a> {
    view: &'a Projection,
    version: Version<'a>,
    /// Dead or alive.
    anchor: Option<Cell<'a>>,
}

impl<'a> Seen<'a> {
    fn new(view: &'a Projection, version: Version<'a>) -> Self {
        let anchor = view.anchor.and_then(|id| version.cells().find(|cell| cell.column == id));
        Self { view, version, anchor }
    }

    fn header(&self) -> RowHeader<'a> {
        let is_anchored = self.view.anchor.is_some();
        let liveness = if is_anchored { self.anchor.map(|cell| cell.stamp) } else { self.version.liveness() };
        RowHeader { liveness, deletion: self.version.deletion, spelling: &[], is_anchored }
    }

    fn cells(self) -> impl Iterator<Item = Cell<'a>> {
        self.version.cells().filter_map(move |cell| match self.view.shows(cell.column) {
            true => Some(cell),
            false => self.view.anchor.is_none().then_some(Cell { spelling: &[], value: &[], ..cell }),
        })
    }

    /// All that may differ between two versions of a row and gives them other places.
    fn naming(&self) -> (Option<&'a [u8]>, &'a [u8]) {
        let anchor = self.anchor.filter(|cell| cell.stamp.is_live(0));
        (anchor.map(|cell| cell.value), self.version.row.header.spelling)
    }

    fn locate(&self, (key, position): (&[u8], &[u8]), place: &mut Place) -> bool {
        let (anchor, spelling) = self.naming();
        self.view.locate(&Origin { key, position, spelling, anchor }, place)
    }

    fn has_life(&self) -> bool {
        self.header().liveness.into_iter().chain(self.cells().map(|cell| cell.stamp)).any(|stamp| stamp.is_live(0))
    }

    /// What ends this version's row in the view, now that the base has `next`.
    fn ending(&self, next: &Self, now: u32) -> RowHeader<'a> {
        let header = RowHeader { liveness: None, ..next.header() };
        match (self.anchor, next.anchor) {
            (Some(old), Some(new)) => RowHeader { liveness: Some(between(old.stamp, new.stamp, now)), ..header },
            // The deletion covers it.
            (Some(_), None) => header,
            // A clustering value of the base is in the view's partition key, and is now spelled otherwise.
            (None, _) => {
                let timestamp = self.version.row.stamps().map(|stamp| stamp.timestamp).max().unwrap_or(i64::MIN);
                RowHeader { deletion: header.deletion.max(Deletion { timestamp, at: now }), ..header }
            }
        }
    }
}

/// A dead stamp that outranks `old`, but no stamp with which the old value could win over the `new` cell.
fn between(old: Stamp, new: Stamp, now: u32) -> Stamp {
    if old.timestamp < new.timestamp {
        return Stamp::tombstone(new.timestamp - 1, now);
    }
    ended(old)
}

/// The least dead stamp that outranks a live one.
pub fn ended(old: Stamp) -> Stamp {
    let life = match old.life {
        Life::Expires { at, ttl } => Life::Expired { at, ttl },
        _ => Life::Expired { at: 0, ttl: 0 },
    };
    Stamp { life, ..old }
}

#[derive(Default)]
pub struct Mirror {
    old: Place,
    new: Place,
}

impl Mirror {
    /// Adds the rows that `view` has for an excerpt of its base.
    pub fn copy(&mut self, view: &Projection, dropped: &[(ColumnId, i64)], excerpt: &[u8], updates: &mut Updates) {
        for partition in mutations(excerpt) {
            let (stored, scratch) = (Changes::of_sorted(Some(partition)), &mut Vec::new());
            stored.apply(&Changes::default(), (position::LAST, dropped), scratch, |position, _, row| {
                self.update(view, (partition.key, position), (None, row), updates);
            });
        }
    }

    /// Adds what `view` needs when the row with this key and position goes from `before` to `after`.
    pub fn update(
        &mut self,
        view: &Projection,
        row: (&[u8], &[u8]),
        (before, after): (Option<Version>, Version),
        updates: &mut Updates,
    ) {
        let (before, after) = (before.map(|version| Seen::new(view, version)), Seen::new(view, after));
        let is_renamed = |before: &Seen| before.naming() != after.naming();
        if before.is_some_and(|it| it.header() == after.header() && !is_renamed(&it) && it.cells().eq(after.cells())) {
            return;
        }
        let has_place = after.locate(row, &mut self.new);
        if let Some(before) = before.filter(is_renamed)
            && before.locate(row, &mut self.old)
            && !(has_place && (&self.old.key, &self.old.position) == (&self.new.key, &self.new.position))
        {
            let header = before.ending(&after, updates.now());
            updates.add(view.id(), &self.old.key, false, |out| drop(out.row(&self.old.position, header, None)));
        }
        if has_place {
            let header = RowHeader { spelling: &self.new.spelling, ..after.header() };
            let usual = header.liveness.or_else(|| Some(after.cells().next()?.stamp));
            updates.add(view.id(), &self.new.key, after.has_life(), |out| {
                let mut row = out.row(&self.new.position, header, usual);
                after.cells().for_each(|cell| row.cell(cell));
            });
        }
    }
}
