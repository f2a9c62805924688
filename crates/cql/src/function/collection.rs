//! Functions of collections and vectors.

use model::invalid;
use model::types::composite;

use super::aggregate::{Kind, State};
use super::{Call, Output};

/// Products are summed in groups of this many, as Cassandra's are, which decides the last digit.
const LANES: usize = 8;

pub fn keys(call: &Call) -> Output {
    Ok(call.value(0).map(|map| composite::build_list(composite::entries(map).map(|(key, _)| key))))
}

pub fn values(call: &Call) -> Output {
    Ok(call.value(0).map(|map| composite::build_list(composite::entries(map).map(|(_, value)| value))))
}

pub fn count(call: &Call) -> Output {
    Ok(call.value(0).map(|collection| (composite::count(collection) as i32).to_be_bytes().into()))
}

pub fn aggregate(kind: Kind, call: &Call) -> Output {
    let (ty, Some(collection)) = (call.returns(), call.value(0)) else { return Ok(None) };
    let mut state = State::new(kind, ty);
    let added = composite::elements(collection).try_for_each(|element| state.add(ty, element));
    added.and_then(|()| state.finish(ty)).map_err(|reason| call.function.fail(reason))
}

// Each similarity is scaled so that 1 is the most alike, and 0 the least for unit vectors.

pub fn cosine(call: &Call) -> Output {
    let Some((left, right)) = vectors(call) else { return Ok(None) };
    if [left, right].iter().any(|vector| vector.iter().all(|&bytes| f32::from_be_bytes(bytes) == 0.0)) {
        return Err(invalid!("Function system.{} doesn't support all-zero vectors.", call.function.name));
    }
    let dot = |left, right| f64::from(sum(left, right, |a, b| a * b));
    let cosine = (dot(left, right) / (dot(left, left) * dot(right, right)).sqrt()) as f32;
    Ok(Some(((1.0 + cosine) / 2.0).to_be_bytes().into()))
}

pub fn euclidean(call: &Call) -> Output {
    Ok(vectors(call).map(|(left, right)| {
        let groups = left.chunks(LANES).zip(right.chunks(LANES));
        let distance: f32 = groups.map(|(left, right)| sum(left, right, |a, b| (a - b) * (a - b))).sum();
        (1.0 / (1.0 + distance)).to_be_bytes().into()
    }))
}

pub fn dot_product(call: &Call) -> Output {
    Ok(vectors(call).map(|(left, right)| {
        let groups = left.rchunks(LANES).rev().zip(right.rchunks(LANES).rev());
        let dot: f32 = groups.map(|(left, right)| sum(left, right, |a, b| a * b)).sum();
        ((1.0 + dot) / 2.0).to_be_bytes().into()
    }))
}

type Floats = [[u8; 4]];

fn vectors<'a>(call: &'a Call) -> Option<(&'a Floats, &'a Floats)> {
    Some((call.value(0)?.as_chunks().0, call.value(1)?.as_chunks().0))
}

fn sum(left: &Floats, right: &Floats, term: impl Fn(f32, f32) -> f32) -> f32 {
    left.iter().zip(right).map(|(&a, &b)| term(f32::from_be_bytes(a), f32::from_be_bytes(b))).sum()
}
