//! Chooses a new node's tokens so that the nodes of its data center own even shares.

use env::Random;
use model::key::{Partitioner, Token};
use model::schema::Replication;

use super::Layout;
use crate::metadata::{Member, Members};

/// The replication factors under which shares are to be even.
const FACTORS: [u32; 2] = [1, 3];
/// How many ranges are tried for each token.
const TRIES: usize = 48;
/// With more tokens than this, chance alone makes the shares even enough.
const MAX_CHOSEN: usize = 64;

/// `count` tokens for `new`, in order, none of which any of `members` has.
pub fn allocate(
    members: &Members,
    new: &Member,
    count: usize,
    partitioner: Partitioner,
    random: &dyn Random,
) -> Vec<Token> {
    let neighbours = Vec::from_iter(members.values().filter(|member| member.data_center == new.data_center));
    // Tokens of different data centers have nothing in common, and so never fall together.
    let anywhere = || u128::from_be_bytes(random.bytes());
    let fractions: Vec<_> = match (&neighbours[..], anywhere()) {
        ([], first) => (0..count as u128).map(|at| first.wrapping_add(at * (u128::MAX / count as u128))).collect(),
        _ if count > MAX_CHOSEN => (0..count).map(|_| anywhere()).collect(),
        _ => choose(&neighbours, new, count, random),
    };
    let mut tokens = Vec::from_iter(fractions.into_iter().map(|fraction| partitioner.token_at(fraction)));
    tokens.sort_unstable();
    tokens
}

/// One token at a time, each where it brings all nodes nearest to their due.
fn choose(neighbours: &[&Member], new: &Member, count: usize, random: &dyn Random) -> Vec<u128> {
    let mut layout = Layout::new(neighbours.iter().copied().chain([&Member { tokens: Vec::new(), ..new.clone() }]));
    let old_count = layout.tokens().len() as f64;
    let replications =
        FACTORS.map(|it| Replication::NetworkTopology { factors: [(new.data_center.clone(), it)].into() });
    let mut chosen = Vec::new();
    while chosen.len() < count {
        let new_share = (chosen.len() + 1) as f64 / (old_count + count as f64);
        let old_shares = neighbours.iter().map(|member| (1.0 - new_share) * member.tokens.len() as f64 / old_count);
        let due = Vec::from_iter(old_shares.chain([new_share]));
        let unevenness = |&candidate: &u128| -> f64 {
            let mut trial = layout.clone();
            trial.add(Token(candidate), neighbours.len());
            let errors = replications.iter().map(|replication| {
                let owned = trial.ownership(replication);
                let total: f64 = owned.iter().sum();
                owned.iter().zip(&due).map(|(owned, due)| (owned / total - due).powi(2)).sum::<f64>()
            });
            errors.sum()
        };
        let tried = candidates(&layout, random).into_iter().map(|candidate| (unevenness(&candidate), candidate));
        let (_, best) = tried.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there is a range");
        layout.add(Token(best), neighbours.len());
        chosen.push(best);
    }
    chosen
}

/// Places well inside the largest ranges.
fn candidates(layout: &Layout, random: &dyn Random) -> Vec<u128> {
    let mut ranges = Vec::from_iter(0..layout.tokens().len());
    ranges.sort_by(|&a, &b| layout.share(b).total_cmp(&layout.share(a)));
    let inside = |&range: &usize| {
        let depth = 0.25 + 0.5 * random.u64() as f64 / u64::MAX as f64;
        layout.tokens()[range].0.0.wrapping_sub((layout.share(range) * depth * u128::MAX as f64) as u128)
    };
    ranges.iter().cycle().take(TRIES).map(inside).collect()
}
