//! A row's or a partition's place, as bytes that sort in the order of a scan: its key, escaped, and then its position.

use model::CqlType;
use model::key::sortable;
use model::schema::Order;
use smallvec::SmallVec;

pub type Place = SmallVec<u8, 40>;

pub fn put(key: &[u8], position: &[u8], out: &mut Vec<u8>) {
    sortable::encode(&CqlType::Blob, Order::Ascending, key, out);
    out.extend_from_slice(position);
}

/// The part that is the partition's, and the position.
#[inline]
pub fn split(place: &[u8]) -> (&[u8], &[u8]) {
    place.split_at(sortable::skip(place).unwrap_or(place.len()))
}

pub fn key(place: &[u8], out: &mut Vec<u8>) {
    out.clear();
    sortable::decode(&CqlType::Blob, place, out);
}
