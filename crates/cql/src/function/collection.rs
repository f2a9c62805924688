//! Functions of collections and vectors.

use model::invalid;
use model::schema::Similarity;
use model::types::composite;

use super::aggregate::{Kind, State};
use super::{Call, Output};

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

pub fn similarity(similarity: Similarity, call: &Call) -> Output {
    let Some((left, right)) = call.value(0).zip(call.value(1)) else { return Ok(None) };
    let is_zero = |vector: &[u8]| vector.as_chunks().0.iter().all(|&bytes| f32::from_be_bytes(bytes) == 0.0);
    if similarity == Similarity::Cosine && (is_zero(left) || is_zero(right)) {
        return Err(invalid!("Function system.{} doesn't support all-zero vectors.", call.function.name));
    }
    Ok(Some(similarity.score(left, right).to_be_bytes().into()))
}
