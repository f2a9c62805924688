//! A segment of an index of vectors: usearch's HNSW graph, whose keys are where their places lie in a list.

use std::sync::{Arc, OnceLock};

use env::Charge;
use model::read::Pace;
use model::schema::Similarity;
use model::varint;
use parking_lot::Mutex;
use usearch::{Index, IndexOptions, MetricKind, ScalarKind};

use super::Segment;
use crate::error::{ReadError, Result};
use crate::sstable::{Extent, Output, SsTable};

/// How many neighbours a vector is linked to, and how many candidates an insertion and a search keep.
const CONNECTIVITY: usize = 16;
const EXPANSION_ADD: usize = 80;
const EXPANSION_SEARCH: usize = 24;
/// How many searches of one graph can run at once.
const SEARCHERS: usize = 16;

fn floats(vector: &[u8]) -> Vec<f32> {
    vector.as_chunks().0.iter().copied().map(f32::from_be_bytes).collect()
}

pub struct GraphBuilder(Index);

impl GraphBuilder {
    /// Starts a graph if there is none. Says whether the vector is one that can be compared, and so was added.
    pub fn add(graph: &mut Option<Self>, similarity: Similarity, key: usize, vector: &[u8]) -> bool {
        if vector.is_empty() || !similarity.score(vector, vector).is_finite() {
            return false;
        }
        let Self(index) = graph.get_or_insert_with(|| {
            let metric = match similarity {
                Similarity::Cosine => MetricKind::Cos,
                Similarity::DotProduct => MetricKind::IP,
                Similarity::Euclidean => MetricKind::L2sq,
            };
            let (dimensions, connectivity) = (vector.len() / 4, CONNECTIVITY);
            let quantization = if similarity.leeway(vector) > 0.0 { ScalarKind::I8 } else { ScalarKind::F32 };
            let options = IndexOptions {
                dimensions,
                metric,
                quantization,
                connectivity,
                expansion_add: EXPANSION_ADD,
                ..Default::default()
            };
            Self(Index::new(&options).expect("the options are valid"))
        });
        if index.size() == index.capacity() {
            index.reserve_capacity_and_threads(64 + 2 * index.size(), 1).expect("there is memory");
        }
        index.add(key as u64, &floats(vector)).is_ok()
    }

    /// It is in memory twice while it is written.
    pub fn bytes(&self) -> usize {
        let each = if self.0.scalar_kind() == ScalarKind::I8 { 1 } else { 4 };
        self.0.size() * (each * self.0.dimensions() + 10 * CONNECTIVITY)
    }

    pub fn write(self, places: &[u8], output: &mut Output) -> Result<Segment> {
        let mut bytes = Vec::new();
        varint::put_bytes(&mut bytes, places);
        let start = bytes.len();
        bytes.resize(start + self.0.serialized_length(), 0);
        self.0.save_to_buffer(&mut bytes[start..]).expect("the buffer is as long as it asked");
        drop(self);
        let Extent { offset, length } = output.plain_frame(&bytes)?;
        Ok(Segment::Graph { offset, length })
    }
}

/// It stays in memory once read, if there is room. Otherwise each search reads it.
pub struct StoredGraph {
    pub extent: Extent,
    resident: OnceLock<(Arc<Graph>, Charge)>,
}

struct Graph {
    index: Index,
    places: Box<[u8]>,
    turns: [Mutex<()>; SEARCHERS],
}

impl StoredGraph {
    pub fn new(extent: Extent) -> Self {
        Self { extent, resident: OnceLock::new() }
    }

    /// Gives `take` the places and vectors of about the nearest `count`, or of all if there are no more.
    pub fn search(
        &self,
        sstable: &SsTable,
        vector: &[u8],
        count: usize,
        pace: Pace,
        mut take: impl FnMut(&[u8], &[u8]),
    ) -> Result<(), ReadError> {
        let (graph, _alone) = match self.resident.get() {
            Some((graph, _)) => (graph.clone(), None),
            None if pace != Pace::Blocking => return Err(ReadError::WOULD_BLOCK),
            None => {
                let alone = sstable.files.passing_graph.lock();
                (self.load(sstable)?, Some(alone))
            }
        };
        let Graph { index, places, turns } = &*graph;
        let _turn = turns.iter().find_map(Mutex::try_lock).unwrap_or_else(|| turns[0].lock());
        let (mut floats, count) = (floats(vector), count.min(index.size()));
        let damaged = |error: &dyn ToString| sstable.damaged(self.extent.offset, &error.to_string());
        // A graph need not reach all of its vectors.
        let near =
            (count < index.size() / 16).then(|| index.search(&floats, count)).transpose().map_err(|it| damaged(&it))?;
        let near = near.filter(|near| near.keys.len() == count).map_or_else(|| index.exact_search(&floats, count), Ok);
        let mut bytes = Vec::new();
        for key in near.map_err(|it| damaged(&it))?.keys {
            index.get(key, &mut floats).map_err(|it| damaged(&it))?;
            bytes.clear();
            bytes.extend(floats.iter().flat_map(|float| float.to_be_bytes()));
            let place = places.get(key as usize..).and_then(|mut rest| varint::take_bytes(&mut rest));
            take(place.ok_or_else(|| damaged(&"malformed graph"))?, &bytes);
        }
        Ok(())
    }

    fn load(&self, sstable: &SsTable) -> Result<Arc<Graph>, ReadError> {
        if let Some((graph, _)) = self.resident.get() {
            return Ok(graph.clone());
        }
        let bytes = sstable.read_plain(self.extent)?;
        let decode = |mut input: &[u8]| {
            let (places, index) = (varint::take_bytes(&mut input)?.into(), Index::restore_from_buffer(input).ok()?);
            index.change_expansion_search(EXPANSION_SEARCH);
            index.reserve_capacity_and_threads(index.size(), SEARCHERS).ok()?;
            Some(Arc::new(Graph { index, places, turns: Default::default() }))
        };
        let graph = decode(&bytes).ok_or_else(|| sstable.damaged(self.extent.offset, "malformed graph"))?;
        if let Some(charge) = sstable.files.reserve(bytes.len() + 32 * graph.index.size()) {
            _ = self.resident.set((graph.clone(), charge));
        }
        Ok(graph)
    }
}
