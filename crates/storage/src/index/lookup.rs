//! Reads the rows that an index names, in the order of a scan.

use std::ops::Bound;

use model::key::position::{self, AFTER};
use model::read::{Pace, Partitions, ReadCommand, Slices};

use super::posting::{self, Place};
use super::postings::{Postings, Search};
use crate::error::ReadError;
use crate::read::{self, EntrySink};
use crate::table::Version;

/// How many places are sought at a time. It grows while the sink wants more.
const FEWEST_PLACES: usize = 64;
const MOST_PLACES: usize = 8192;
/// This few rows are cheaper to read than to rule out by another index.
const FEW_PLACES: usize = 16;

/// Runs a `command` that has lookups, for a sink that is likely to take so many `rows`.
pub fn read(
    version: &Version,
    command: &ReadCommand,
    rows: u32,
    pace: Pace,
    sink: &mut impl EntrySink,
) -> Result<(), ReadError> {
    let (mut start, end) = match command.partitions {
        Partitions::One(key) => (Bound::Included(key.to_vec()), Bound::Included(key)),
        Partitions::Range { start, end } => (start.map(<[u8]>::to_vec), end),
    };
    let (mut count, past) = ((rows as usize).clamp(FEWEST_PLACES, MOST_PLACES), bound(end, false));
    let (mut key, mut slices) = (Vec::new(), Slices::default());
    loop {
        let mut first = bound(start.as_ref().map(Vec::as_slice), true);
        if let Some(resume) = command.resume.filter(|it| matches!(&start, Bound::Included(key) if key == it.key)) {
            first.extend_from_slice(resume.position);
        }
        let search =
            Search { version, between: (&first, &past), count, patience: patience(version, command, count), pace };
        let Some((Postings { places, horizon, .. }, others)) = postings(&search, command)? else {
            let rest = Partitions::Range { start: start.as_ref().map(Vec::as_slice), end };
            let partitions = if let Partitions::One(_) = command.partitions { command.partitions } else { rest };
            return read::read(version, &ReadCommand { partitions, ..*command }, &[], pace, sink).map(drop);
        };
        for (number, same) in places.chunk_by(|a, b| posting::split(a).0 == posting::split(b).0).enumerate() {
            // A sink sees a partition once. One that goes on past the horizon is left for the next turn, if it can be.
            let rest = horizon.as_deref().map(posting::split).filter(|rest| rest.0 == posting::split(&same[0]).0);
            if rest.is_some() && number > 0 {
                break;
            }
            posting::key(&same[0], &mut key);
            let wanted = same.iter().filter(|place| others.iter().all(|other| other.may_have(place)));
            let slices = narrow(command.slices, wanted, rest.map(|rest| rest.1), &mut slices);
            let one = slices.map(|slices| ReadCommand { partitions: Partitions::One(&key), slices, ..*command });
            if let Some(one) = one
                && !read::read(version, &one, &[], pace, sink)?
            {
                return Ok(());
            }
        }
        if horizon.is_none() || matches!(command.partitions, Partitions::One(_)) {
            return Ok(());
        }
        (start, count) = (Bound::Excluded(key.clone()), (4 * count).min(MOST_PLACES));
    }
}

/// The first place that a scan has at its start, or lacks at its end.
fn bound(key: Bound<&[u8]>, is_start: bool) -> Vec<u8> {
    let mut place = Vec::with_capacity(64);
    match key {
        Bound::Unbounded => place.extend((!is_start).then_some(AFTER)),
        Bound::Included(bytes) | Bound::Excluded(bytes) => {
            posting::put(bytes, if matches!(key, Bound::Included(_)) == is_start { &[] } else { &[AFTER] }, &mut place);
        }
    }
    place
}

/// Postings are in order of term, so each turn looks at all that a range has. A scan for `count` rows costs less once
/// those are the square root of `count` times the table's rows, and so many more as a row costs more than a posting.
fn patience(version: &Version, command: &ReadCommand, count: usize) -> usize {
    const ROW_BYTES: u64 = 10;
    let are_few = command.lookups.iter().flat_map(|it| &it.ranges).all(|(first, last)| first == last);
    let bytes: u64 = version.sstables.iter().map(|part| part.descriptor().bytes).sum();
    match command.partitions {
        _ if are_few => usize::MAX,
        Partitions::One(_) => 16 * count,
        Partitions::Range { .. } => ((bytes / ROW_BYTES).saturating_mul(count as u64).isqrt() as usize).max(100_000),
    }
}

/// The postings that reach furthest, and so name the fewest rows; and those of the other lookups.
fn postings(search: &Search, command: &ReadCommand) -> Result<Option<(Postings, Vec<Postings>)>, ReadError> {
    let mut all = Vec::new();
    for lookup in command.lookups {
        all.extend(search.run(lookup)?);
        if all.last().is_some_and(|last| last.horizon.is_none() && last.places.len() <= FEW_PLACES) {
            break;
        }
    }
    let reach = |at: &usize| {
        (
            all[*at].horizon.is_none(),
            &all[*at].horizon,
            !all[*at].is_of_partitions,
            std::cmp::Reverse(all[*at].places.len()),
        )
    };
    Ok((0..all.len()).max_by_key(reach).map(|best| (all.swap_remove(best), all)))
}

/// The part of `slices` that holds `places` of one partition, and all rows from `rest` on. `None` if nothing is wanted.
fn narrow<'a, 'p>(
    slices: &'a Slices,
    places: impl Iterator<Item = &'p Place>,
    rest: Option<&[u8]>,
    out: &'a mut Slices,
) -> Option<&'a Slices> {
    let (mut bounds, mut left) = (Vec::new(), slices.iter().peekable());
    out.clear();
    for row in places.map(|place| posting::split(place).1) {
        // A row without clustering is the only one.
        if row == position::HEAD || row == [position::ROW] {
            return Some(slices);
        }
        while left.next_if(|&(_, end)| end < row).is_some() {}
        if left.peek().is_some_and(|&(start, _)| start < row) {
            out.push_row(row, &mut bounds);
        }
    }
    if let Some(row) = rest {
        bounds.clear();
        position::beside(row, position::BEFORE, &mut bounds);
        left.for_each(|(start, end)| out.push(start.max(&bounds), end));
    }
    (!out.is_empty()).then_some(out)
}
