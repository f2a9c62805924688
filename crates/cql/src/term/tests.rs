//! What recorded scripts cannot show: deep nesting, the cost of long expressions, and the clock.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use model::schema::{ColumnId, ColumnKind, Schema, TableId};
use model::types::number;
use uuid::Uuid;

use super::*;
use crate::function::TimeUuids;
use crate::selector::Selection;
use crate::syntax::MAX_DEPTH;
use crate::syntax::ast::{self, Arithmetic, ConstantKind};
use crate::value::json;

const NOW_MICROS: i64 = 1_700_000_000_123_456;

/// A clock that stands still.
#[derive(Default)]
struct Frozen {
    draws: AtomicU64,
    time_uuids: TimeUuids,
}

impl Surroundings for Frozen {
    fn now_micros(&self) -> i64 {
        NOW_MICROS
    }

    fn random(&self) -> u64 {
        self.draws.fetch_add(1, Relaxed).wrapping_mul(0x9E37_79B9_7F4A_7C15)
    }

    fn time_uuids(&self) -> &TimeUuids {
        &self.time_uuids
    }
}

fn in_scope<R>(body: impl FnOnce(&Scope) -> R) -> R {
    let key =
        Column { id: ColumnId(0), name: "k".into(), ty: CqlType::Int, kind: ColumnKind::PartitionKey { position: 0 } };
    let table = Table::new(TableId(0), Uuid::nil(), "ks".into(), "t".into(), vec![key]);
    let schema = Schema::default();
    body(&Scope { catalog: Catalog::new(&schema, &schema), table: &table, partitioner: Partitioner::Murmur3 })
}

fn prepared(term: &ast::Term, ty: &CqlType) -> CqlResult<Term> {
    in_scope(|scope| prepare(term, Receiver { name: "v", ty }, scope, &mut Markers::new(0)))
}

fn bound(term: &Term, surroundings: &Frozen) -> CqlResult<Vec<u8>> {
    Ok(term.bind(&Bindings { values: &[], surroundings })?.bytes().unwrap().to_vec())
}

fn value(term: &ast::Term, ty: &CqlType) -> CqlResult<Vec<u8>> {
    bound(&prepared(term, ty)?, &Frozen::default())
}

fn constant(kind: ConstantKind, text: &str) -> ast::Term<'_> {
    ast::Term::Constant(ast::Constant { kind, text: text.into() })
}

fn call<'a>(name: &'a str, arguments: Vec<ast::Term<'a>>) -> ast::Term<'a> {
    ast::Term::Call { function: Box::new(ast::QualifiedName { keyspace: None, name: name.into() }), arguments }
}

fn add<'a>(left: ast::Term<'a>, right: ast::Term<'a>) -> ast::Term<'a> {
    ast::Term::Arithmetic { operator: Arithmetic::Add, left: Box::new(left), right: Box::new(right) }
}

#[test]
fn the_longest_chain_of_operators_is_typed_in_reasonable_time() {
    let one = || constant(ConstantKind::Integer, "1");
    let sum = (1..MAX_DEPTH).fold(one(), |sum, _| add(sum, one()));
    assert_eq!(number::integer(&value(&sum, &CqlType::Int).unwrap()), Some(MAX_DEPTH as i64));

    let key = || Box::new(ast::Selector::Column("k".into()));
    let sum = (1..MAX_DEPTH)
        .fold(key(), |left, _| Box::new(ast::Selector::Arithmetic { operator: Arithmetic::Add, left, right: key() }));
    let selected = in_scope(|scope| Selection::default().add(&sum, scope, &mut Markers::new(0))).unwrap();
    assert_eq!(selected.name, ["k"; MAX_DEPTH].join(" + "));
}

#[test]
fn the_deepest_literal_survives_json() {
    let ty = (1..MAX_DEPTH).fold(CqlType::Int, |ty, _| CqlType::list(ty).freeze());
    let literal = (1..MAX_DEPTH).fold(constant(ConstantKind::Integer, "7"), |inner, _| ast::Term::List(vec![inner]));
    let bytes = value(&literal, &ty).unwrap();
    assert_eq!(ty.accept(&bytes).unwrap(), bytes);

    let mut text = Vec::new();
    json::write(&ty, &bytes, &mut text).unwrap();
    let text = String::from_utf8(text).unwrap();
    assert_eq!(text, literal.to_string());
    assert_eq!(value(&call("from_json", vec![constant(ConstantKind::String, &text)]), &ty), Ok(bytes));
}

#[test]
fn json_of_any_depth_is_refused_without_recursion() {
    let text = "[".repeat(100_000) + &"]".repeat(100_000);
    let error = value(&call("from_json", vec![constant(ConstantKind::String, &text)]), &CqlType::Int).unwrap_err();
    assert!(error.message().starts_with("Expected an int value, but got a ArrayList: [[["));
}

#[test]
fn decimals_that_are_far_apart_add_up_without_being_written_out() {
    let (huge, tiny) = (constant(ConstantKind::Float, "1e2000000000"), constant(ConstantKind::Float, "1e-2000000000"));
    let sum = value(&add(huge.clone(), tiny), &CqlType::Decimal).unwrap();
    assert!(CqlType::Decimal.compare(&sum, &value(&huge, &CqlType::Decimal).unwrap()).is_eq());

    let error = value(&ast::Term::Cast { term: Box::new(huge), ty: CqlType::VarInt }, &CqlType::VarInt).unwrap_err();
    assert!(error.message().ends_with("the result has too many digits"));
}

#[test]
fn the_present_is_read_when_a_term_is_bound() {
    let millis = NOW_MICROS / 1000;
    for (term, ty, expected) in [
        (call("current_timestamp", vec![]), CqlType::Timestamp, millis),
        (constant(ConstantKind::String, "now"), CqlType::Timestamp, millis),
        (call("to_unix_timestamp", vec![call("now", vec![])]), CqlType::BigInt, millis),
        (call("currenttime", vec![]), CqlType::Time, 80_000_123_456_000),
    ] {
        assert_eq!(number::integer(&value(&term, &ty).unwrap()), Some(expected), "{term}");
    }
}

#[test]
fn generated_uuids_never_repeat_and_now_always_rises() {
    let surroundings = Frozen::default();
    let draw = |name, ty| {
        let term = prepared(&call(name, vec![]), &ty).unwrap();
        [(); 50].map(|()| bound(&term, &surroundings).unwrap())
    };
    let times = draw("now", CqlType::TimeUuid);
    assert!(times.is_sorted_by(|a, b| CqlType::TimeUuid.compare(a, b).is_lt()));
    let randoms = draw("uuid", CqlType::Uuid);
    assert_ne!(randoms[0], randoms[1]);
    for (bytes, version) in [(&times[0], 1), (&randoms[0], 4)] {
        let uuid = Uuid::from_slice(bytes).unwrap();
        assert_eq!((uuid.get_version_num(), uuid.get_variant()), (version, uuid::Variant::RFC4122));
    }
}
