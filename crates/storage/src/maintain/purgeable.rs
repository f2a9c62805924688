//! Finds the files whose dead data is reason enough to touch them.

use crate::table::{Part, Version};

/// The files that can be removed unread: all in them is dead, may be purged, and hides nothing.
pub fn wholly(version: &Version, now: u32) -> Vec<Part> {
    let is_dead = |part: &&Part| dead_share(version, part, now) == 1.0;
    let hides_nothing = |dead: &&Part| {
        let others = version.sstables.iter().filter(|other| other.overlaps(dead.tokens) && !is_dead(other));
        let others = others.map(|other| other.descriptor().census.min_timestamp);
        let mut oldest = others.chain(version.memtables.iter().map(|memtable| memtable.min_timestamp()));
        oldest.all(|oldest| oldest > dead.descriptor().census.max_timestamp)
    };
    version.sstables.iter().filter(is_dead).filter(hides_nothing).cloned().collect()
}

/// The oldest file that is worth rewriting by itself.
pub fn partly(version: &Version, now: u32) -> Option<Part> {
    let policy = &version.settings.compaction;
    let is_due = |part: &&Part| {
        now.saturating_sub(part.descriptor().written_at) >= policy.tombstone_interval
            && !part.sstable.is_damaged()
            && dead_share(version, part, now) > policy.tombstone_threshold
    };
    version.sstables.iter().filter(is_due).min_by_key(|part| part.descriptor().written_at).cloned()
}

fn dead_share(version: &Version, part: &Part, now: u32) -> f64 {
    part.descriptor().census.dead_share(version.purge_horizon(&part.descriptor().unrepaired, now))
}
