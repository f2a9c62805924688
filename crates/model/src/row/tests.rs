use super::*;

const COLUMN: ColumnId = ColumnId(3);
const NO_SHADOW: Shadow = Shadow { deletion: Deletion::NONE, dropped: &[] };

fn encode(header: RowHeader, cells: &[Cell]) -> Vec<u8> {
    let mut out = Vec::new();
    let mut row = RowWriter::new(&mut out, header, None);
    cells.iter().for_each(|&cell| row.cell(cell));
    drop(row);
    out
}

fn merged(a: &[u8], b: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    merge(&Row::decode(a).unwrap(), &Row::decode(b).unwrap(), &mut out);
    out
}

fn cells(row: &[u8]) -> Vec<Cell<'_>> {
    Row::decode(row).unwrap().cells().collect()
}

/// A row over so few timestamps, columns and paths that ties and overlaps are the rule.
fn random_row(random: &mut fastrand::Rng) -> Vec<u8> {
    let stamp = |random: &mut fastrand::Rng| Stamp::write(random.i64(1..4), random.u32(0..3), random.u32(1..3));
    let header = RowHeader {
        is_anchored: false,
        liveness: random.bool().then(|| stamp(random)),
        deletion: if random.u8(..5) == 0 { Deletion { timestamp: random.i64(1..4), at: 1 } } else { Deletion::NONE },
        spelling: &[],
    };
    let cells: Vec<Cell> = (0..random.usize(..6))
        .map(|_| {
            let column = ColumnId(random.u32(0..3));
            let is_collection = column.0 == 1;
            let path: &[u8] = if is_collection { [&b""[..], b"a", b"b"][random.usize(..3)] } else { b"" };
            let tombstone = random.u8(..4) == 0 || (is_collection && path.is_empty());
            let (stamp, value) = match tombstone {
                true => (Stamp::tombstone(random.i64(1..4), random.u32(1..3)), &b""[..]),
                false => (stamp(random), [&b""[..], b"\x01", b"\xFF"][random.usize(..3)]),
            };
            Cell { column, path, spelling: &[], stamp, value }
        })
        .collect();
    encode(header, &cells)
}

#[test]
fn merging_is_commutative_associative_and_idempotent() {
    for seed in 0..20_000 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let (a, b, c) = (random_row(random), random_row(random), random_row(random));
        let ab = merged(&a, &b);
        assert_eq!(ab, merged(&b, &a), "seed {seed}");
        assert_eq!(merged(&ab, &c), merged(&a, &merged(&b, &c)), "seed {seed}");
        assert_eq!(merged(&ab, &b), ab, "seed {seed}");
    }
}

/// What a replica would send of an anchored row, in which the cells under a dead anchor count for nothing.
fn stored(row: &[u8]) -> Vec<u8> {
    Purge::NOTHING.row(row, NO_SHADOW, &mut Vec::new()).unwrap().to_vec()
}

fn anchored(liveness: Option<Stamp>, cells: &[Cell]) -> Vec<u8> {
    encode(RowHeader { liveness, is_anchored: true, ..Default::default() }, cells)
}

#[test]
fn anchored_rows_merge_in_any_order() {
    for seed in 0..20_000 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let [a, b, c] = [(); 3].map(|()| {
            let plain = random_row(random);
            let mut header = RowHeader { is_anchored: true, ..Row::decode(&plain).unwrap().header };
            header.liveness = header.liveness.map(|it| if random.bool() { it } else { it.aged(u32::MAX) });
            header.liveness = header.liveness.or(random.bool().then(|| Stamp::tombstone(random.i64(1..4), 1)));
            encode(header, &cells(&plain))
        });
        let ab = merged(&a, &b);
        assert_eq!(ab, merged(&b, &a), "seed {seed}");
        assert_eq!(stored(&merged(&ab, &c)), stored(&merged(&a, &merged(&b, &c))), "seed {seed}");
        assert_eq!(stored(&merged(&ab, &b)), stored(&ab), "seed {seed}");
    }
}

#[test]
fn an_anchored_row_lives_by_its_liveness_alone() {
    let cell = Cell::whole(COLUMN, Stamp::write(9, 0, 0), b"v");
    let exists = |row: &[u8], now| LiveRow::new(Row::decode(row).unwrap(), NO_SHADOW, now).is_some();
    let row = anchored(Some(Stamp::write(5, 10, 100)), &[cell]);
    assert!(exists(&row, 109) && !exists(&row, 110) && !exists(&anchored(None, &[cell]), 0));
    let expired = Purge { now: 110, ..Purge::NOTHING }.row(&row, NO_SHADOW, &mut Vec::new()).unwrap().to_vec();
    assert_eq!(cells(&expired), []);
    assert!(!exists(&merged(&row, &anchored(Some(Stamp::tombstone(5, 0)), &[])), 0));
}

#[test]
fn a_later_anchor_replaces_all_cells_and_the_same_one_merges_them() {
    let cell = |column, timestamp| Cell::whole(ColumnId(column), Stamp::write(timestamp, 0, 0), b"v");
    let row = |anchor, cell| anchored(Some(Stamp::write(anchor, 0, 0)), &[cell]);
    let ended = merged(&row(5, cell(1, 9)), &anchored(Some(Stamp::tombstone(6, 0)), &[]));
    assert_eq!(cells(&merged(&ended, &row(7, cell(2, 1)))), [cell(2, 1)]);
    assert_eq!(cells(&merged(&row(5, cell(1, 9)), &row(7, cell(2, 1)))), [cell(2, 1)]);
    assert_eq!(cells(&merged(&row(5, cell(1, 9)), &row(5, cell(2, 1)))), [cell(1, 9), cell(2, 1)]);
}

#[test]
fn ties_are_broken_in_the_documented_order() {
    let expiring = |at, ttl| Stamp { timestamp: 5, life: Life::Expires { at, ttl } };
    let weakest_first = [
        Cell::whole(COLUMN, Stamp::tombstone(4, 900), b""),
        Cell::whole(COLUMN, Stamp::write(5, 0, 0), b"\x7F"),
        Cell::whole(COLUMN, Stamp::write(5, 0, 0), b"\x80"),
        Cell::whole(COLUMN, expiring(100, 10), b"z"),
        Cell::whole(COLUMN, expiring(200, 20), b"y"),
        Cell::whole(COLUMN, expiring(200, 10), b"x"),
        Cell::whole(COLUMN, Stamp::tombstone(5, 1), b""),
        Cell::whole(COLUMN, Stamp::write(6, 0, 0), b""),
    ];
    for pair in weakest_first.windows(2) {
        let [loser, winner] = [0, 1].map(|at| encode(RowHeader::default(), &pair[at..=at]));
        assert_eq!(cells(&merged(&loser, &winner)), pair[1..]);
    }
}

#[test]
fn a_tombstone_on_a_column_deletes_its_older_elements() {
    let element = |path, timestamp| Cell { path, ..Cell::whole(COLUMN, Stamp::write(timestamp, 0, 0), b"v") };
    let tombstone = Cell::whole(COLUMN, Stamp::tombstone(5, 0), b"");
    let row = encode(RowHeader::default(), &[tombstone, element(b"a", 5), element(b"b", 6)]);
    assert_eq!(cells(&row), [tombstone, element(b"b", 6)]);
}

#[test]
fn a_row_whose_only_cell_was_dropped_does_not_exist() {
    let row = encode(RowHeader::default(), &[Cell::whole(COLUMN, Stamp::write(5, 0, 0), b"v")]);
    let exists = |dropped_at| {
        let shadow = Shadow { deletion: Deletion::NONE, dropped: &[(COLUMN, dropped_at)] };
        LiveRow::new(Row::decode(&row).unwrap(), shadow, 0).is_some()
    };
    assert!(exists(4));
    assert!(!exists(5));
}

#[test]
fn an_expired_cell_that_has_lost_its_value_is_dead_at_any_time() {
    let (stamp, shadow) = (Stamp::write(5, 10, 100), Shadow { deletion: Deletion::NONE, dropped: &[] });
    let written =
        encode(RowHeader { liveness: Some(stamp), ..Default::default() }, &[Cell::whole(COLUMN, stamp, b"v")]);
    let stored = Purge { now: 110, ..Purge::NOTHING }.row(&written, shadow, &mut Vec::new()).unwrap().to_vec();
    assert_eq!(cells(&stored)[0].value, b"");
    let exists_at_109 = |row: &[u8]| LiveRow::new(Row::decode(row).unwrap(), shadow, 109).is_some();
    assert!(exists_at_109(&written));
    assert!(!exists_at_109(&stored) && !exists_at_109(&merged(&written, &stored)));
}
