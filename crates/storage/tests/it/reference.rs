//! The model: it remembers every write, and works each answer out from all of them. It shares no logic with the engine.

use std::collections::BTreeMap;
use std::ops::{Bound, RangeBounds};

use model::row::{Life, Stamp};

pub type Bytes = Vec<u8>;

#[derive(Clone, Debug)]
pub struct Write {
    pub table: u32,
    pub key: Bytes,
    pub facts: Vec<Fact>,
}

/// The row at the empty position is the partition's head.
#[derive(Clone, Debug)]
pub enum Fact {
    Exists { row: Bytes, stamp: Stamp },
    Cell { row: Bytes, column: u32, path: Bytes, stamp: Stamp, value: Bytes },
    DeleteRow { row: Bytes, stamp: Stamp },
    DeleteRange { start: Bytes, end: Bytes, stamp: Stamp },
}

#[derive(Clone, Debug, PartialEq)]
pub struct FoundRow {
    pub key: Bytes,
    pub position: Bytes,
    /// Column, path, timestamp and value.
    pub cells: Vec<(u32, Bytes, i64, Bytes)>,
}

#[derive(Clone, Debug)]
pub struct Query {
    pub table: u32,
    pub one: Option<Bytes>,
    pub range: (Bound<Bytes>, Bound<Bytes>),
    pub slices: Vec<(Bytes, Bytes)>,
    pub reversed: bool,
    /// The sink skips the rows whose second clustering value is lower than this.
    pub skip_below: u8,
}

impl Query {
    pub fn everything(table: u32) -> Self {
        let range = (Bound::Unbounded, Bound::Unbounded);
        Self { table, one: None, range, slices: vec![(vec![0], vec![0xFF])], reversed: false, skip_below: 0 }
    }
}

#[derive(Clone, Default)]
pub struct Reference {
    partitions: BTreeMap<(u32, Bytes), Vec<Fact>>,
}

impl Reference {
    pub fn write(&mut self, writes: &[Write]) {
        for write in writes {
            self.partitions.entry((write.table, write.key.clone())).or_default().extend(write.facts.iter().cloned());
        }
    }

    pub fn truncate(&mut self, table: u32) {
        self.partitions.retain(|(id, _), _| *id != table);
    }

    pub fn restore(&mut self, table: u32, saved: &Self) {
        self.truncate(table);
        self.partitions.extend(saved.partitions.clone().into_iter().filter(|((id, _), _)| *id == table));
    }

    pub fn read(&self, query: &Query, now: u32) -> Vec<FoundRow> {
        let mut found = Vec::new();
        for ((table, key), facts) in &self.partitions {
            if *table != query.table || !query.one.as_ref().map_or(query.range.contains(key), |one| one == key) {
                continue;
            }
            let mut by_row = BTreeMap::<&Bytes, Vec<&Fact>>::new();
            let mut deletions = Vec::new();
            for fact in facts {
                match fact {
                    Fact::Exists { row, .. } | Fact::Cell { row, .. } => by_row.entry(row).or_default().push(fact),
                    Fact::DeleteRow { .. } | Fact::DeleteRange { .. } => deletions.push(fact),
                }
            }
            let wanted = |row: &Bytes| {
                row.is_empty()
                    || row[3] >= query.skip_below && query.slices.iter().any(|(from, to)| from < row && row < to)
            };
            let mut rows: Vec<_> = by_row.into_iter().filter(|(row, _)| wanted(row)).collect();
            if query.reversed {
                let head = usize::from(rows.first().is_some_and(|(row, _)| row.is_empty()));
                rows[head..].reverse();
            }
            found.extend(rows.into_iter().filter_map(|(row, facts)| live_row(key, row, &facts, &deletions, now)));
        }
        found
    }
}

fn live_row(key: &Bytes, position: &Bytes, facts: &[&Fact], deletions: &[&Fact], now: u32) -> Option<FoundRow> {
    let deleted = deletions.iter().filter_map(|fact| match fact {
        Fact::DeleteRow { row, stamp } if row.is_empty() || row == position => Some(stamp.timestamp),
        Fact::DeleteRange { start, end, stamp } if start < position && position < end => Some(stamp.timestamp),
        _ => None,
    });
    let deleted = deleted.max().unwrap_or(i64::MIN);
    let alive = |stamp: &Stamp| {
        stamp.timestamp > deleted
            && match stamp.life {
                Life::Forever => true,
                Life::Expires { at, .. } => at > now,
                Life::Expired { .. } | Life::Deleted { .. } => false,
            }
    };

    let (mut markers, mut versions) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for fact in facts {
        match fact {
            Fact::Exists { stamp, .. } => markers.push(*stamp),
            Fact::Cell { column, path, stamp, value, .. } => {
                versions.entry((*column, path.clone())).or_default().push((*stamp, value))
            }
            _ => {}
        }
    }
    let winner =
        |place: &(u32, Bytes)| versions.get(place)?.iter().max_by_key(|(stamp, value)| (strength(stamp), *value));
    let mut cells = Vec::new();
    for place @ (column, path) in versions.keys() {
        let (stamp, value) = winner(place)?;
        let overwritten =
            !path.is_empty() && winner(&(*column, vec![])).is_some_and(|(whole, _)| whole.timestamp >= stamp.timestamp);
        if alive(stamp) && !overwritten {
            cells.push((*column, path.clone(), stamp.timestamp, value.to_vec()));
        }
    }
    let exists = !cells.is_empty() || markers.into_iter().max_by_key(strength).is_some_and(|stamp| alive(&stamp));
    exists.then(|| FoundRow { key: key.clone(), position: position.clone(), cells })
}

fn strength(stamp: &Stamp) -> (i64, bool, Option<(u32, i64)>) {
    let expiry = if let Life::Expires { at, ttl } = stamp.life { Some((at, -i64::from(ttl))) } else { None };
    (stamp.timestamp, matches!(stamp.life, Life::Deleted { .. }), expiry)
}
