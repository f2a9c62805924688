//! Reads all of an SSTable from the disk, past every cache, and goes on past what is damaged.

use model::read::Pace::Blocking;

use super::SsTable;
use crate::error::{ReadError, Result, StorageError};

/// A part of a file that cannot be read.
#[derive(Clone, Debug)]
pub struct Damage {
    pub error: StorageError,
    /// The first and last token of the partitions that it may have held, as the first eight bytes of their keys.
    pub tokens: (u64, u64),
}

pub enum Found<'a> {
    /// A run of a partition.
    Piece {
        key: &'a [u8],
        run: &'a [u8],
    },
    Damage(Damage),
}

impl SsTable {
    pub fn verify(&self) -> Result<Vec<Damage>> {
        let mut all = Vec::new();
        let mut note = |found: Found| {
            if let Found::Damage(damage) = found {
                all.push(damage);
            }
            Ok(())
        };
        self.walk(&mut note)?;
        let tokens = self.descriptor.tokens;
        for graph in self.indexes.iter().flat_map(|(_, graphs)| graphs) {
            readable(self.read_plain(graph.extent), tokens, &mut note)?;
        }
        for segment in self.indexes.iter().flat_map(|(segments, _)| segments) {
            all.extend(segment.verify()?.into_iter().map(|damage| Damage { tokens, ..damage }));
        }
        Ok(all)
    }

    /// Gives `visit` what is in the file, in order.
    pub fn walk(&self, visit: &mut Visit) -> Result<()> {
        let tokens = self.descriptor.tokens;
        let Some(summary) = readable(self.read_summary(Blocking), tokens, visit)? else { return Ok(()) };
        for number in 0..summary.index.len() {
            let tokens = summary.index.tokens(number, tokens.1);
            let Some(page) = readable(self.read_index(summary.index.extent(number), Blocking), tokens, visit)? else {
                continue;
            };
            for number in 0..page.len() {
                let extent = page.extent(number);
                let block =
                    self.read_frame(extent, Blocking).and_then(|frame| self.decode_block(&summary, extent, &frame));
                let Some(block) = readable(block, page.tokens(number, tokens.1), visit)? else { continue };
                for piece in std::iter::successors(block.piece(0), |piece| block.piece(piece.end())) {
                    visit(Found::Piece { key: block.key(&piece), run: block.run(&piece) })?;
                }
            }
        }
        Ok(())
    }
}

type Visit<'a> = dyn FnMut(Found) -> Result<()> + 'a;

/// What was read, or `None` once `visit` has been told that it is damaged.
fn readable<T>(read: Result<T, ReadError>, tokens: (u64, u64), visit: &mut Visit) -> Result<Option<T>> {
    match read.map_err(ReadError::into_storage) {
        Err(error) if error.is_damage() => visit(Found::Damage(Damage { error, tokens })).map(|()| None),
        read => read.map(Some),
    }
}
