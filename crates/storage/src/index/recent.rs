//! The postings of one index of a memtable.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use model::index::{Indexer, Term};
use model::key::position;
use model::mutation::{Change, Mutation};
use model::row::Row;
use parking_lot::RwLock;

use super::posting::{self, Place};

/// A tree's nodes are about two thirds full.
const POSTING_BYTES: usize = size_of::<(Term, Place)>() * 3 / 2;

pub struct Recent {
    pub indexer: Indexer,
    postings: RwLock<BTreeSet<(Term, Place)>>,
}

impl Recent {
    pub fn new(indexer: &Indexer) -> Self {
        Self { indexer: indexer.clone(), postings: RwLock::default() }
    }

    /// Gives the bytes by which it grew.
    pub fn add(&self, mutation: &Mutation, place: &mut Vec<u8>) -> usize {
        let (indexer, mut postings, mut grown) = (&self.indexer, self.postings.write(), 0);
        let mut add = |position, row: Option<Row>| {
            place.clear();
            let spelling = row.map_or(&[][..], |row| row.header.spelling);
            indexer.terms((mutation.key, position, spelling), row.iter().flat_map(Row::cells), |term| {
                if place.is_empty() {
                    posting::put(mutation.key, position, place);
                }
                let own = Place::from(&place[..]);
                let bytes = POSTING_BYTES + if own.spilled() { own.capacity() } else { 0 };
                grown += if postings.insert((term, own)) { bytes } else { 0 };
            });
        };
        if indexer.is_of_partitions() {
            add(position::HEAD, None);
        }
        for change in mutation.changes() {
            if let Change::Row(entry) = change
                && indexer.covers(entry.position)
            {
                add(entry.position, Row::decode(entry.body));
            }
        }
        grown
    }

    /// Gives `visit` the places from `start` on of each term in a range. It says whether it wants more of that term.
    pub fn visit<E>(
        &self,
        (first, last): (Term, Term),
        start: &[u8],
        mut visit: impl FnMut(&[u8]) -> ControlFlow<E, bool>,
    ) -> ControlFlow<E> {
        let (postings, from) = (self.postings.read(), |term| (term, Place::from(start))..);
        let mut rest = postings.range(from(first));
        while let Some(&(term, ref place)) = rest.next().filter(|&&(term, _)| term <= last) {
            let is_wanted = visit(place)?;
            if place[..] < *start {
                rest = postings.range(from(term));
            } else if !is_wanted && term == last {
                break;
            } else if !is_wanted {
                rest = postings.range(from(term + 1));
            }
        }
        ControlFlow::Continue(())
    }
}
