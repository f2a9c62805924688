//! Places inside a partition, as byte strings that sort in clustering order.
//!
//! A position is the sortable encodings of zero or more clustering values and then one closing byte. No
//! encoding starts with a closing byte, so the bounds around a prefix enclose exactly the rows that share
//! it, and a bound never equals a row.

/// Closes a bound that lies before every row with this prefix.
pub const BEFORE: u8 = 0x00;
/// Closes the position of a row. Every clustering value precedes it.
pub const ROW: u8 = 0x01;
/// Closes a bound that lies after every row with this prefix.
pub const AFTER: u8 = 0xFF;

/// The position of the partition's head, which holds its tombstone and its static cells.
pub const HEAD: &[u8] = &[];
/// The bound before all rows.
pub const FIRST: &[u8] = &[BEFORE];
/// The bound after all rows.
pub const LAST: &[u8] = &[AFTER];

/// The bound at which a read of a whole partition ends.
#[inline]
pub fn end(reversed: bool) -> &'static [u8] {
    if reversed { FIRST } else { LAST }
}

#[inline]
pub fn is_bound(position: &[u8]) -> bool {
    matches!(position.last(), Some(&(BEFORE | AFTER)))
}

/// Appends the bound on one `side` ([`BEFORE`] or [`AFTER`]) of the row at `row`.
#[inline]
pub fn beside(row: &[u8], side: u8, out: &mut Vec<u8>) {
    out.extend_from_slice(&row[..row.len().saturating_sub(1)]);
    out.push(side);
}
