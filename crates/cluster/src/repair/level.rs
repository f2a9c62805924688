//! Gives this node and some others each other's rows in a range.
//!
//! Replicas that agree exchange a digest for each window. Where they do not, this node sends the hash of each row, and only
//! the rows that differ travel. Each replica reads its data once.

use std::sync::Arc;

use futures_util::future::try_join_all;
use model::key::KeyRange;
use model::mutation::Mutations;
use model::row::Purge;
use model::schema::Table;
use storage::Cut;

use super::window::{Comparison, Hashes, Verdict, Window, entries, hash_all};
use crate::Coordinator;
use crate::net::{Ask, Call, Failure, Reply};
use crate::read::{clip, first_cut};
use crate::ring::Peer;
use crate::topology::Effort;

impl Coordinator {
    pub(crate) async fn level(
        self: &Arc<Self>,
        (table, range): (&Table, &KeyRange),
        others: &[Arc<Peer>],
        effort: &Effort,
    ) -> Result<(), Failure> {
        let now = self.env().clock.seconds();
        let horizon = now.saturating_sub(table.options.gc_grace_seconds).min(self.metadata().rounds.horizon());
        let mut next = (!others.is_empty()).then(|| Ask::of_range(table.id, range, now, u32::MAX));
        let (mut differed, mut is_repeat) = (false, false);
        while let Some(ask) = next {
            let own = ask.clone();
            let own = &self.blocking(move |node| Window::read(node, own, None, horizon)).await?;
            let (until, digest) = (own.excerpt.cut.clone(), own.digest);
            let comparison = &Comparison { ask: ask.clone(), until, horizon, digest, hashes: None };
            let asked = others.iter().map(|peer| self.compare(peer, own, comparison, differed));
            let verdicts = try_join_all(Vec::from_iter(asked)).await?;

            let cut = first_cut(verdicts.iter().map(|verdict| &verdict.cut).chain([&own.excerpt.cut]), false);
            let mended = self.exchange(own, others, &verdicts, (cut, now)).await?;
            effort.note_mended(mended);
            effort.spend(own.excerpt.mutations.len()).await;
            differed = mended > 0;
            // A row may have gone to a replica that lacks an old tombstone over it, which another has kept to itself.
            let hides = own.hides || verdicts.iter().any(|verdict| verdict.hides);
            is_repeat = !is_repeat && hides && verdicts.iter().any(|verdict| !verdict.extra.is_empty());
            next = if is_repeat { Some(ask) } else { ask.after(cut.cloned()) };
        }
        Ok(())
    }

    /// After a window that has differed, the next probably does too.
    async fn compare(
        self: &Arc<Self>,
        peer: &Arc<Peer>,
        own: &Window,
        comparison: &Comparison,
        mut with_hashes: bool,
    ) -> Result<Verdict, Failure> {
        loop {
            let comparison = Comparison { hashes: with_hashes.then(|| own.hashes().collect()), ..comparison.clone() };
            match self.request(peer, &Call::Compare(comparison.into())).await? {
                Reply::Compared(verdict) if verdict.needs_hashes => with_hashes = true,
                Reply::Compared(verdict) => return Ok(*verdict),
                _ => return Err(Failure::Silent),
            }
        }
    }

    /// Writes to each replica what it lacks before `cut`, and says how many entries that came to.
    async fn exchange(
        self: &Arc<Self>,
        own: &Window,
        others: &[Arc<Peer>],
        verdicts: &[Verdict],
        (cut, now): (Option<&Cut>, u32),
    ) -> Result<usize, Failure> {
        let as_sent = Purge { now, ..Purge::NOTHING };
        let extras = Vec::from_iter(verdicts.iter().map(|it| (&it.extra[..], hash_all(&it.extra, as_sent).0)));
        let add_extras = |mut known: Hashes, mut out: Mutations| {
            let all = extras.iter().flat_map(|(extra, hashes)| entries(extra).zip(hashes));
            for ((mutation, change), _) in all.filter(|&(_, &hash)| known.insert(hash)) {
                out.partition(mutation.table, mutation.key);
                out.change(change);
            }
            clip(&out.into_bytes(), cut, false).into_joined_bytes()
        };
        let mut writes = vec![(self.me(), add_extras(Hashes::default(), Mutations::default()))];
        for ((peer, verdict), (_, sent)) in others.iter().zip(verdicts).zip(&extras) {
            let mut lacking = Mutations::default();
            if !(verdict.lacks.is_empty() && sent.is_empty()) {
                let lacks = Hashes::from_iter(verdict.lacks.iter().copied());
                lacking = own.pick(|hash| lacks.contains(&hash), sent);
            }
            writes.push((peer.clone(), add_extras(sent.iter().copied().collect(), lacking)));
        }
        writes.retain(|(_, bytes)| entries(bytes).next().is_some());
        let mended = writes.iter().map(|(_, bytes)| entries(bytes).count()).sum();
        let write = async |(peer, bytes): (Arc<Peer>, Vec<u8>)| self.request(&peer, &Call::Write(bytes.into())).await;
        try_join_all(Vec::from_iter(writes.into_iter().map(write))).await.map(|_| mended)
    }
}
