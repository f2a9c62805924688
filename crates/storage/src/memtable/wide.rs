//! A partition that has outgrown the arena, or has range tombstones.
//!
//! It is a sorted list of leaves, each copied on write if a reader's snapshot still holds it.

use std::ops::RangeInclusive;
use std::sync::Arc;

use model::entry::{Entry, entries};
use model::key::{compare, position};
use model::mutation::Change;
use model::row::{Deletion, Purge, Shadow};

use super::leaf::Leaf;
use crate::run::{RunWriter, fence};

/// Leaves are filled to this size, and split at twice it.
const LEAF_BYTES: usize = 4096;

#[derive(Clone, Default)]
pub struct Wide {
    /// None is empty.
    leaves: Vec<Arc<Leaf>>,
    /// How each leaf's first position starts, so that a search seldom has to look into a leaf.
    fences: Vec<u128>,
    bytes: usize,
}

impl Wide {
    pub fn new(run: &[u8]) -> Self {
        let mut wide = Self::default();
        if !run.is_empty() {
            wide.push(Leaf::new(run.to_vec()));
        }
        wide
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    #[inline]
    pub fn run(&self, leaf: usize) -> Option<&[u8]> {
        self.leaves.get(leaf).map(|leaf| leaf.run())
    }

    /// The leaf in which `position` belongs.
    pub fn leaf_for(&self, position: &[u8]) -> usize {
        let wanted = fence(position);
        let mut after = self.fences.partition_point(|&fence| fence < wanted);
        if self.fences.get(after) == Some(&wanted) {
            let tied = self.fences[after..].partition_point(|&fence| fence == wanted);
            after +=
                self.leaves[after..][..tied].partition_point(|leaf| compare(leaf.first_position(), position).is_le());
        }
        after.saturating_sub(1)
    }

    #[inline]
    pub fn may_have_head(&self) -> bool {
        self.fences.first() == Some(&fence(position::HEAD))
    }

    /// Prefetches what an append looks at.
    #[inline]
    pub fn prefetch_end(&self) {
        self.leaves.last().into_iter().for_each(|leaf| leaf.prefetch_end());
    }

    pub fn apply(&mut self, change: Change, scratch: &mut Vec<u8>) {
        match change {
            Change::Row(entry) => self.put_row(entry, scratch),
            Change::DeleteRange { start, end, deletion } => {
                let leaves = self.leaf_for(start)..=self.leaf_for(end);
                self.rewrite(leaves, &[(start, deletion), (end, Deletion::NONE)], scratch);
            }
        }
    }

    fn push(&mut self, leaf: Leaf) {
        self.bytes += leaf.bytes();
        self.fences.push(fence(leaf.first_position()));
        self.leaves.push(Arc::new(leaf));
    }

    /// A row between two leaves goes to the second if the first is full. Otherwise rows in falling order after a large
    /// one would each split that leaf again.
    fn leaf_to_take(&self, position: &[u8]) -> usize {
        let index = self.leaf_for(position);
        let passes_on = self.leaves[index].len() > LEAF_BYTES
            && self.leaves[index].ends_before(position)
            && self.leaves[index + 1].open_at_start().is_none();
        index + usize::from(passes_on)
    }

    fn put_row(&mut self, entry: Entry, scratch: &mut Vec<u8>) {
        let index = match self.leaves.last() {
            Some(last) if !last.ends_before(entry.position) => {
                let index = self.leaf_to_take(entry.position);
                self.fences[index] = self.fences[index].min(fence(entry.position));
                index
            }
            Some(last) if last.len() + entry.position.len() + entry.body.len() + 4 <= LEAF_BYTES => {
                self.leaves.len() - 1
            }
            last => {
                let mut leaf = Leaf::new(Vec::with_capacity(last.map_or(0, |_| LEAF_BYTES)));
                leaf.put_row(entry, scratch);
                return self.push(leaf);
            }
        };
        self.bytes -= self.leaves[index].bytes();
        let leaf = Arc::make_mut(&mut self.leaves[index]);
        leaf.put_row(entry, scratch);
        self.bytes += leaf.bytes();
        if leaf.len() > 2 * LEAF_BYTES && leaf.may_split() {
            self.rewrite(index..=index, &[], scratch);
        }
    }

    /// Cuts some leaves anew, adding the deletion that each of `bounds` puts in force and dropping what it deletes.
    fn rewrite(&mut self, leaves: RangeInclusive<usize>, bounds: &[(&[u8], Deletion)], scratch: &mut Vec<u8>) {
        let range = *leaves.start()..self.leaves.len().min(leaves.end() + 1);
        let old_leaves = &self.leaves[range.clone()];
        let mut old = old_leaves.first().map_or(Deletion::NONE, |leaf| leaf.open_at_start());
        let (mut added, mut bounds) = (Deletion::NONE, bounds.iter().peekable());
        let (mut out, mut new_leaves) = (RunWriter::inside(old), Vec::new());
        let mut cut = |out: &mut RunWriter| {
            new_leaves.push(Arc::new(Leaf::new(out.run.clone())));
            out.run.clear();
        };

        for entry in old_leaves.iter().flat_map(|leaf| entries(leaf.run())) {
            while let Some(&(bound, deletion)) = bounds.next_if(|(bound, _)| *bound <= entry.position) {
                added = deletion;
                if bound < entry.position {
                    out.delete_from(bound, old.max(added));
                }
            }
            let full = !out.run.is_empty() && out.run.len() + entry.body.len() > LEAF_BYTES;
            if let Some(marker) = entry.marker() {
                old = marker.after;
                if full && old.max(added) != out.open() {
                    cut(&mut out);
                }
                out.delete_from(entry.position, old.max(added));
                continue;
            }
            let body = Purge::NOTHING.row(entry.body, Shadow { deletion: added, dropped: &[] }, scratch);
            if let body @ [_, ..] = body.expect("memtables hold rows") {
                if full && out.may_end() {
                    cut(&mut out);
                }
                out.row(Entry { body, ..entry });
            }
        }
        bounds.for_each(|&(bound, deletion)| out.delete_from(bound, old.max(deletion)));
        if !out.run.is_empty() {
            cut(&mut out);
        }

        let bytes = |leaves: &[Arc<Leaf>]| leaves.iter().map(|leaf| leaf.bytes()).sum::<usize>();
        self.bytes = self.bytes + bytes(&new_leaves) - bytes(old_leaves);
        self.fences.splice(range.clone(), new_leaves.iter().map(|leaf| fence(leaf.first_position())));
        self.leaves.splice(range, new_leaves);
    }
}

#[cfg(test)]
mod tests {
    use model::row::{Cell, RowHeader, RowWriter, Stamp};
    use model::schema::ColumnId;

    use super::*;

    #[test]
    fn rows_in_falling_order_after_a_large_head_fill_their_leaves() {
        let mut wide = Wide::default();
        let mut put = |position: &[u8], length| {
            let body = &mut Vec::new();
            RowWriter::new(body, RowHeader::default(), None).cell(Cell::whole(
                ColumnId(0),
                Stamp::write(1, 0, 0),
                &vec![0; length],
            ));
            wide.apply(Change::Row(Entry { position, body }), &mut Vec::new());
        };
        put(position::HEAD, 10_000);
        (0..5000_u16).rev().for_each(|row| put(&[&[0x42][..], &row.to_be_bytes(), &[position::ROW]].concat(), 20));
        assert!(wide.leaves.len() < 100, "{} leaves", wide.leaves.len());
        assert_eq!(
            wide.leaves.iter().flat_map(|leaf| entries(leaf.run())).filter(|entry| !entry.is_marker()).count(),
            5001
        );
    }
}
