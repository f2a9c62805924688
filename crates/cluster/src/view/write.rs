//! The one way by which mutations of users' tables enter a replica's log.
//!
//! Mutations that affect more stored data than fits in memory, as the deletion of a huge partition does, are applied in
//! pieces, each with its view updates. Readers may see a part of them. But the first piece comes with a hint for this node
//! itself, which the last removes, so a crash does not leave them half done.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use model::key::position;
use model::mutation::{Mutation, Mutations, mutations};
use model::read::{Interrupt, Pace, ReadCommand, Resume, Slices};
use smallvec::SmallVec;
use storage::{Commit, Excerpt, Overlay, ReadError, StorageError};
use tokio::sync::oneshot;

use super::Bases;
use super::changes::{Changes, split};
use super::mirror::Mirror;
use super::updates::Updates;
use crate::Coordinator;
use crate::key_locks::Locked;
use crate::write::{HINTS, Name, Shelf};

/// A piece ends where an excerpt does, or once it has read this much.
const PIECE_BYTES: usize = 2 << 20;
const PIECE_ROWS: u32 = 4096;

/// Mutations that are in the log's queue.
pub struct Logged {
    pub commit: Commit,
    /// Each is dropped when some of their view updates have reached another node, or are late.
    pub(super) receipts: Vec<oneshot::Receiver<()>>,
}

impl Logged {
    fn plainly(commit: Commit) -> Self {
        Self { commit, receipts: Vec::new() }
    }

    /// Whether there is nothing to wait for but the commit.
    pub fn is_local(&self) -> bool {
        self.receipts.is_empty()
    }

    pub async fn done(self) -> Result<(), StorageError> {
        self.commit.done().await?;
        for receipt in self.receipts {
            let _ = receipt.await;
        }
        Ok(())
    }
}

/// Where a piece ends: the number of a mutation, and a bound in its partition.
type End = (usize, Vec<u8>);

/// Reads what is stored of the rows that a mutation affects.
#[derive(Default)]
struct Reader {
    slices: Slices,
    bounds: Vec<u8>,
}

impl Reader {
    fn stored(
        &mut self,
        node: &Coordinator,
        (mutation, changes): (Mutation, &Changes),
        overlays: &[Overlay],
        pace: Pace,
    ) -> Result<Excerpt, ReadError> {
        changes.slices(&mut self.slices, &mut self.bounds);
        let Some((start, _)) = self.slices.iter().next() else { return Ok(Excerpt::default()) };
        // An excerpt never ends where its read has resumed, so each piece gets further.
        let resume = Some(Resume { key: mutation.key, position: start });
        let command = ReadCommand { resume, ..ReadCommand::of(mutation.table, mutation.key, &self.slices, 0) };
        // Each row's update repeats the key.
        let rows = (PIECE_BYTES / mutation.key.len().max(1)).min(PIECE_ROWS as usize) as u32;
        node.store.excerpt(&command, overlays, Some(rows), pace)
    }
}

impl Coordinator {
    /// Logs encoded mutations with their view updates. If it is interrupted it has changed nothing.
    #[inline]
    pub(crate) fn log(self: &Arc<Self>, encoded: &[u8], pace: Pace) -> Result<Logged, ReadError> {
        let bases = self.views.bases.read();
        if !bases.has_any_of(encoded) {
            return Ok(Logged::plainly(self.store.write(encoded, [])?));
        }
        drop(bases);
        if pace == Pace::Blocking {
            self.warm_up(encoded)?;
        }
        let locked = self.key_locks.lock(mutations(encoded).map(|mutation| mutation.key), pace)?;
        self.log_with_views(locked, encoded, pace, false)
    }

    /// The same after an interruption.
    pub(crate) async fn log_on_worker(self: &Arc<Self>, encoded: Vec<u8>) -> Result<Logged, StorageError> {
        self.blocking(move |node| node.log(&encoded, Pace::Blocking)).await.map_err(|error| match error {
            ReadError::Storage(error) => error,
            ReadError::Interrupted(_) => unreachable!("work that may block does"),
        })
    }

    /// The same for mutations that depend on what has been read under a lock. No other such write comes between their pieces.
    #[inline]
    pub(crate) fn log_locked(
        self: &Arc<Self>,
        mut locked: Locked,
        encoded: &[u8],
        pace: Pace,
    ) -> Result<Logged, ReadError> {
        let bases = self.views.bases.read();
        if !bases.has_any_of(encoded) {
            return Ok(Logged::plainly(locked.write(&self.store, encoded, mutations(encoded))?));
        }
        drop(bases);
        self.log_with_views(locked, encoded, pace, true)
    }

    /// Brings the affected rows into memory, so that the locks need not be held while the disk is read. Blocks.
    fn warm_up(&self, encoded: &[u8]) -> Result<(), ReadError> {
        let (bases, mut reader, mut sorted) = (self.views.bases(), Reader::default(), Vec::new());
        for mutation in mutations(encoded).filter(|mutation| bases.by_id.contains_key(&mutation.table)) {
            reader.stored(self, (mutation, &Changes::new(mutation, &mut sorted)), &[], Pace::Blocking)?;
        }
        Ok(())
    }

    fn log_with_views(
        self: &Arc<Self>,
        locked: Locked,
        encoded: &[u8],
        pace: Pace,
        is_conditional: bool,
    ) -> Result<Logged, ReadError> {
        let mut hint = None;
        let logged = self.log_pieces(locked, encoded, (pace, is_conditional), &mut hint);
        if hint.is_some() && logged.is_err() {
            self.me().has_hints.store(true, Relaxed);
        }
        logged
    }

    /// `hint` is set once there is more than one piece.
    fn log_pieces(
        self: &Arc<Self>,
        mut locked: Locked,
        encoded: &[u8],
        (pace, is_conditional): (Pace, bool),
        hint: &mut Option<Name>,
    ) -> Result<Logged, ReadError> {
        let (ring, shelf) = (self.ring.load_full(), Shelf(HINTS, self.local().host_id));
        let mut all = SmallVec::<_, 4>::from_iter(mutations(encoded));
        all.sort_by_key(|mutation| (mutation.table, mutation.key));
        let (mut rest, mut heads) = (Mutations::from_iter(all), Mutations::default());
        loop {
            let (bases, mut updates) = (self.views.bases(), Updates::new(self, &ring));
            bases.settle(&self.store, pace)?;
            let end = self.make_updates(&bases, &mut locked, &rest, &mut updates, pace)?;
            if end.is_some() && pace != Pace::Blocking {
                return Err(Interrupt::WouldRunLong.into());
            }
            let current = self.views.bases.read();
            if !Arc::ptr_eq(&current, &bases) {
                continue;
            }
            let piece = match &end {
                Some(end) => take_piece(&mut rest, end, &mut heads),
                None => {
                    heads.iter().for_each(|head| rest.push(head));
                    std::mem::take(&mut rest)
                }
            };
            let mut record = piece.into_bytes();
            let piece_bytes = record.len();
            match (*hint, &end) {
                (None, Some(_)) => shelf.item(*hint.insert(Name::new(self)), &self.of_users(encoded)).put(&mut record),
                (Some(name), None) => shelf.removal(self, [name].into_iter()).put(&mut record),
                _ => {}
            }
            let parcels = updates.finish(&mut record);
            let is_built_on = |mutation: &Mutation| is_conditional || bases.by_id.contains_key(&mutation.table);
            let commit = locked.write(&self.store, &record, mutations(&record[..piece_bytes]).filter(is_built_on))?;
            drop(current);
            let logged = parcels.send(self, commit);
            match end {
                None => return Ok(logged),
                Some(_) if is_conditional => self.store.wait(&logged.commit)?,
                Some(_) => locked.release_during(|| self.store.wait(&logged.commit))?,
            }
        }
    }

    /// Leaves out Paxos's state, which must not be written later than it was decided on.
    fn of_users(&self, encoded: &[u8]) -> Vec<u8> {
        let metadata = self.metadata();
        Mutations::from_iter(mutations(encoded).filter(|it| metadata.keyspace_of(it.table).is_some())).into_bytes()
    }

    /// Adds the updates for `all`, which has one mutation for each partition, or else for as much as it says.
    fn make_updates(
        &self,
        bases: &Bases,
        locked: &mut Locked,
        all: &Mutations,
        updates: &mut Updates,
        pace: Pace,
    ) -> Result<Option<End>, ReadError> {
        let (mut reader, mut mirror) = (Reader::default(), Mirror::default());
        let (mut sorted, mut merged, mut bytes_read) = (Vec::new(), Vec::new(), 0);
        for (number, mutation) in all.iter().enumerate() {
            let Some(base) = bases.by_id.get(&mutation.table) else { continue };
            if bytes_read > PIECE_BYTES {
                return Ok(Some((number, position::FIRST.into())));
            }
            let (incoming, key) = (Changes::new(mutation, &mut sorted), mutation.key);
            let stored = reader.stored(self, (mutation, &incoming), &locked.overlays(mutation.table, key), pace)?;
            let end = stored.cut.as_ref().map_or(position::LAST, |cut| &cut.position);
            updates.set_base(&base.keyspace, key);
            Changes::of_sorted(mutations(&stored.mutations).next()).apply(
                &incoming,
                (end, &base.dropped),
                &mut merged,
                |position, before, after| {
                    base.views.iter().for_each(|view| mirror.update(view, (key, position), (before, after), updates));
                },
            );
            bytes_read += stored.mutations.len();
            if let Some(cut) = stored.cut {
                return Ok(Some((number, cut.position)));
            }
        }
        Ok(None)
    }
}

/// Removes what comes before `end` from `rest`. The head of the partition that is cut waits among `heads` for the last piece.
fn take_piece(rest: &mut Mutations, (last, bound): &End, heads: &mut Mutations) -> Mutations {
    let (all, mut piece) = (std::mem::take(rest), Mutations::default());
    for (number, mutation) in all.iter().enumerate() {
        match number.cmp(last) {
            std::cmp::Ordering::Less => piece.push(mutation),
            std::cmp::Ordering::Equal => split(mutation, bound, [&mut piece, rest, heads]),
            std::cmp::Ordering::Greater => rest.push(mutation),
        }
    }
    piece
}
