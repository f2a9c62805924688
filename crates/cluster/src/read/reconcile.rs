//! Merges the excerpts of replicas that disagree, and works out what each lacks.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use model::mutation::{Change, Mutation, Mutations, mutations};
use model::read::ReadCommand;
use model::schema::Table;
use storage::{Cut, Excerpt, StaticRows};

pub struct Reconciled {
    /// It reaches as far as the shortest of the excerpts.
    pub merged: Excerpt,
    /// The part of each that was merged.
    parts: Vec<Mutations>,
}

/// The `excerpts` answer `command`.
pub fn reconcile(command: &ReadCommand, excerpts: &[Excerpt]) -> Reconciled {
    let cut = first_cut(excerpts.iter().map(|excerpt| &excerpt.cut), command.reversed);
    let parts = Vec::from_iter(excerpts.iter().map(|excerpt| clip(&excerpt.mutations, cut, command.reversed)));
    // A row that is merged with itself may come out in other bytes, and would then seem to differ from both.
    let mut distinct = Vec::from_iter(parts.iter().flat_map(Mutations::iter));
    distinct.sort_by_key(|mutation| mutation.key);
    distinct.dedup();
    let merged = StaticRows::new(distinct.into_iter()).excerpt(command, &[]);
    let files = excerpts.iter().map(|excerpt| excerpt.files).fold(0, u32::saturating_add);
    Reconciled { merged: Excerpt { cut: cut.cloned(), files, ..merged }, parts }
}

/// As far as all of some excerpts reach.
pub fn first_cut<'a>(cuts: impl Iterator<Item = &'a Option<Cut>>, reversed: bool) -> Option<&'a Cut> {
    cuts.flatten().min_by(|a, b| a.key.cmp(&b.key).then_with(|| along(&a.position, &b.position, reversed)))
}

/// What `command` would have found in `table` after some more mutations.
pub fn overlaid(command: &ReadCommand, table: &Table, excerpt: Excerpt, overlay: &[u8]) -> Excerpt {
    if overlay.is_empty() {
        return excerpt;
    }
    let overlay = clip(overlay, excerpt.cut.as_ref(), command.reversed);
    let rows = StaticRows::new(mutations(&excerpt.mutations).chain(overlay.iter()));
    Excerpt { cut: excerpt.cut, ..rows.excerpt(command, &table.drop_times()) }
}

impl Reconciled {
    /// For each excerpt, the partitions in which it differs from the merge, as they are there.
    pub fn repairs(&self) -> impl Iterator<Item = Vec<u8>> {
        self.parts().map(|own| {
            let lacking = mutations(&self.merged.mutations).filter(|merged| own.get(merged.key) != Some(merged));
            Mutations::from_iter(lacking).into_bytes()
        })
    }

    /// For each partition of the merge, whether every excerpt has it so.
    pub fn agreements(&self) -> Vec<bool> {
        let parts = Vec::from_iter(self.parts());
        mutations(&self.merged.mutations)
            .map(|merged| parts.iter().all(|own| own.get(merged.key) == Some(&merged)))
            .collect()
    }

    fn parts(&self) -> impl Iterator<Item = BTreeMap<&[u8], Mutation<'_>>> {
        self.parts.iter().map(|part| part.iter().map(|mutation| (mutation.key, mutation)).collect())
    }
}

fn along(a: &[u8], b: &[u8], reversed: bool) -> Ordering {
    if reversed { b.cmp(a) } else { a.cmp(b) }
}

/// What comes before `cut`.
pub fn clip(encoded: &[u8], cut: Option<&Cut>, reversed: bool) -> Mutations {
    let mut out = Mutations::default();
    for mutation in mutations(encoded).filter(|mutation| cut.is_none_or(|cut| *mutation.key <= *cut.key)) {
        let Some(bound) = cut.filter(|cut| cut.key == mutation.key).map(|cut| &*cut.position) else {
            out.push(mutation);
            continue;
        };
        out.partition(mutation.table, mutation.key);
        for change in mutation.changes() {
            match change {
                Change::Row(row) if row.position.is_empty() || along(row.position, bound, reversed).is_lt() => {
                    out.change(change)
                }
                Change::Row(_) => {}
                Change::DeleteRange { start, end, deletion } if reversed => {
                    out.delete_range(start.max(bound), end, deletion)
                }
                Change::DeleteRange { start, end, deletion } => out.delete_range(start, end.min(bound), deletion),
            }
        }
    }
    out
}
