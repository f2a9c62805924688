//! Gathers one index of an SSTable that is being written, a segment at a time.

use model::entry::Entry;
use model::index::{Indexer, Term};
use model::key::position;
use model::row::Row;
use model::varint;

use super::graph::GraphBuilder;
use super::{Attached, Segment, posting};
use crate::error::Result;
use crate::sstable::{Census, Output};

pub struct Builder {
    indexer: Indexer,
    segments: Vec<Segment>,
    /// A segment ends when it takes this much memory.
    max_bytes: usize,
    /// In order, each after its length.
    places: Vec<u8>,
    /// Each term, and where its place is.
    postings: Vec<(Term, usize)>,
    graph: Option<GraphBuilder>,
    place: Vec<u8>,
}

impl Builder {
    pub fn new(indexer: &Indexer, max_bytes: usize) -> Self {
        let (segments, places, postings, graph, place) = Default::default();
        Self { indexer: indexer.clone(), segments, max_bytes, places, postings, graph, place }
    }

    /// Takes a partition's first entry, whether that is its head or not, and then each other row.
    pub fn add(&mut self, key: &[u8], entry: Entry, is_first: bool, output: &mut Output) -> Result<()> {
        let row = Row::decode(entry.body).filter(|_| self.indexer.covers(entry.position));
        let position = match self.indexer.is_of_partitions() {
            true if is_first => position::HEAD,
            false if row.is_some_and(|row| row.stamps().any(|stamp| stamp.is_live(0))) => entry.position,
            _ => return Ok(()),
        };
        let (at, cells, mut has_any) = (self.places.len(), row.iter().flat_map(Row::cells), false);
        let place = (key, position, row.map_or(&[][..], |row| row.header.spelling));
        match self.indexer.similarity {
            None => self.indexer.terms(place, cells, |term| {
                has_any = true;
                self.postings.push((term, at));
            }),
            Some(similarity) => self.indexer.cells(place, cells, |cell| {
                has_any |= GraphBuilder::add(&mut self.graph, similarity, at, cell.value);
            }),
        }
        if has_any {
            self.place.clear();
            posting::put(key, position, &mut self.place);
            // A partition's place needs an ending to be a row's position in the segment.
            self.place.extend(position.is_empty().then_some(position::ROW));
            varint::put_bytes(&mut self.places, &self.place);
        }
        let bytes =
            self.places.len() + size_of_val(&self.postings[..]) + self.graph.as_ref().map_or(0, GraphBuilder::bytes);
        if bytes >= self.max_bytes { self.end_segment(output) } else { Ok(()) }
    }

    fn end_segment(&mut self, output: &mut Output) -> Result<()> {
        if let Some(graph) = self.graph.take() {
            self.segments.push(graph.write(&self.places, output)?);
        } else if !self.postings.is_empty() {
            self.postings.sort_unstable();
            self.postings.dedup();
            let mut writer = output.nested();
            for same in self.postings.chunk_by(|a, b| a.0 == b.0) {
                writer.partition(&same[0].0.to_be_bytes());
                for &(_, at) in same {
                    let position = varint::take_bytes(&mut &self.places[at..]).expect("a place starts there");
                    writer.entry(Entry { position, body: &[0] }, Census::EMPTY)?;
                }
                writer.end_partition()?;
            }
            let descriptor = writer.seal()?;
            self.segments.push(Segment::Terms {
                end: descriptor.bytes,
                first: descriptor.tokens.0,
                last: descriptor.tokens.1,
            });
        }
        self.places.clear();
        self.postings.clear();
        Ok(())
    }

    pub fn finish(mut self, output: &mut Output) -> Result<Attached> {
        self.end_segment(output)?;
        Ok(Attached { id: self.indexer.id, segments: self.segments })
    }
}
