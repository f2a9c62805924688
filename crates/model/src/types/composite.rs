//! Taking apart and building the values of collections, tuples, user types and vectors.
//!
//! An *item* is a four-byte length and that many bytes, or a negative length for null. A tuple or user type is
//! its fields' items, and may stop early. A list or set is a four-byte count and its elements' items; a map
//! alternates keys and values. The readers expect validated bytes, and end at anything else.

use super::{CqlType, vint};

/// Takes one item off the front of `input`. The outer `None` means that the bytes ran out.
#[inline]
pub fn take_item<'a>(input: &mut &'a [u8]) -> Option<Option<&'a [u8]>> {
    let length = take_i32(input)?;
    match usize::try_from(length) {
        Ok(length) => input.split_off(..length).map(Some),
        Err(_) => Some(None),
    }
}

#[inline]
pub(super) fn take_i32(input: &mut &[u8]) -> Option<i32> {
    let (bytes, rest) = input.split_first_chunk()?;
    *input = rest;
    Some(i32::from_be_bytes(*bytes))
}

/// Appends one item: the next field of a tuple or user type.
#[inline]
pub fn push_item(item: Option<&[u8]>, out: &mut Vec<u8>) {
    out.extend_from_slice(&item.map_or(-1, |bytes| bytes.len() as i32).to_be_bytes());
    out.extend_from_slice(item.unwrap_or_default());
}

/// The fields that a tuple or user type value spells out. Any further fields of its type are null.
#[inline]
pub fn fields(mut value: &[u8]) -> impl Iterator<Item = Option<&[u8]>> + Clone {
    std::iter::from_fn(move || take_item(&mut value))
}

/// The field at `index`, or `None` if it is null.
#[inline]
pub fn field(value: &[u8], index: usize) -> Option<&[u8]> {
    fields(value).nth(index).flatten()
}

/// The number of elements of a list or set, or of entries of a map.
#[inline]
pub fn count(mut collection: &[u8]) -> usize {
    take_i32(&mut collection).map_or(0, |count| count.max(0) as usize)
}

/// The items of a list, nulls included. Only a list bound to `IN ?` can hold one.
#[inline]
pub fn items(collection: &[u8]) -> impl Iterator<Item = Option<&[u8]>> + Clone {
    fields(collection.get(4..).unwrap_or_default())
}

/// The elements of a list or set. For a map, its keys and values in turn.
#[inline]
pub fn elements(collection: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    items(collection).flatten()
}

/// The keys and values of a map.
#[inline]
pub fn entries(map: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> + Clone {
    let mut elements = elements(map);
    std::iter::from_fn(move || elements.next().zip(elements.next()))
}

/// Takes one element, of a type with this [stride](CqlType::vector_stride), off the front of a vector.
#[inline]
pub(super) fn take_vector_element<'a>(stride: Option<usize>, input: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = match stride {
        Some(stride) => stride.max(1),
        None => usize::try_from(vint::read(input)?).ok()?,
    };
    input.split_off(..length)
}

pub fn push_vector_element(element: &CqlType, value: &[u8], out: &mut Vec<u8>) {
    if element.vector_stride().is_none() {
        vint::write(value.len() as u64, out);
    }
    out.extend_from_slice(value);
}

/// Every part of a value of any type that is not native, in order, with its type. Only a field can be null.
pub fn parts<'t, 'v>(ty: &'t CqlType, value: &'v [u8]) -> impl Iterator<Item = (&'t CqlType, Option<&'v [u8]>)> {
    let mut rest = if ty.is_collection() { value.get(4..).unwrap_or_default() } else { value };
    let stride = if let CqlType::Vector { element, .. } = ty { element.vector_stride() } else { None };
    (0..).map_while(move |index| match ty {
        CqlType::Vector { element, .. } => Some((&**element, Some(take_vector_element(stride, &mut rest)?))),
        CqlType::List { element, .. } | CqlType::Set { element, .. } => Some((&**element, take_item(&mut rest)?)),
        CqlType::Map { .. } => Some((ty.child(index % 2)?, take_item(&mut rest)?)),
        _ => Some((ty.child(index)?, take_item(&mut rest)?)),
    })
}

/// Appends a list, set or map to a buffer, which holds a whole value after every step. The caller gives the
/// elements of a set and the keys of a map in order, and each once.
pub struct CollectionBuilder<'a> {
    out: &'a mut Vec<u8>,
    start: usize,
    count: i32,
}

impl<'a> CollectionBuilder<'a> {
    #[inline]
    pub fn new(out: &'a mut Vec<u8>) -> Self {
        let start = out.len();
        out.extend_from_slice(&[0; 4]);
        Self { out, start, count: 0 }
    }

    #[inline]
    pub fn push(&mut self, element: &[u8]) {
        push_item(Some(element), self.out);
        self.count += 1;
        self.out[self.start..][..4].copy_from_slice(&self.count.to_be_bytes());
    }

    #[inline]
    pub fn push_entry(&mut self, key: &[u8], value: &[u8]) {
        self.push(key);
        push_item(Some(value), self.out);
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }
}

/// A list of `elements`, or a set if they are already in order.
pub fn build_list(elements: impl IntoIterator<Item: AsRef<[u8]>>) -> Vec<u8> {
    let mut out = Vec::new();
    let mut list = CollectionBuilder::new(&mut out);
    elements.into_iter().for_each(|element| list.push(element.as_ref()));
    out
}

/// A set of `elements` of type `ty`, given in any order. Of equal elements the first stays.
pub fn build_set(ty: &CqlType, elements: impl IntoIterator<Item: AsRef<[u8]>>) -> Vec<u8> {
    let mut elements: Vec<_> = elements.into_iter().collect();
    elements.sort_by(|a, b| ty.compare(a.as_ref(), b.as_ref()));
    elements.dedup_by(|later, first| ty.compare(later.as_ref(), first.as_ref()).is_eq());
    build_list(elements)
}

/// A map of `entries`, given in any order. Of equal keys the first spelling stays, with the last value.
pub fn build_map<K: AsRef<[u8]>, V: AsRef<[u8]>>(key: &CqlType, entries: impl IntoIterator<Item = (K, V)>) -> Vec<u8> {
    let mut entries: Vec<_> = entries.into_iter().collect();
    entries.sort_by(|a, b| key.compare(a.0.as_ref(), b.0.as_ref()));
    let mut out = Vec::new();
    let mut map = CollectionBuilder::new(&mut out);
    for equal in entries.chunk_by(|a, b| key.compare(a.0.as_ref(), b.0.as_ref()).is_eq()) {
        map.push_entry(equal[0].0.as_ref(), equal[equal.len() - 1].1.as_ref());
    }
    out
}

/// A tuple or user type value.
pub fn build_tuple<F: AsRef<[u8]>>(fields: impl IntoIterator<Item = Option<F>>) -> Vec<u8> {
    let mut out = Vec::new();
    fields.into_iter().for_each(|field| push_item(field.as_ref().map(F::as_ref), &mut out));
    out
}

/// A vector of `elements` of type `ty`.
pub fn build_vector(ty: &CqlType, elements: impl IntoIterator<Item: AsRef<[u8]>>) -> Vec<u8> {
    let mut out = Vec::new();
    elements.into_iter().for_each(|element| push_vector_element(ty, element.as_ref(), &mut out));
    out
}

/// A list that may hold nulls, as only a result can.
pub fn build_items<'a>(items: impl Iterator<Item = Option<&'a [u8]>>) -> Vec<u8> {
    let mut out = vec![0; 4];
    let count = items.map(|item| push_item(item, &mut out)).count() as i32;
    out[..4].copy_from_slice(&count.to_be_bytes());
    out
}
