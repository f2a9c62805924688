//! Cassandra's rules for placing replicas. Drivers work them out too, so they must give exactly the same nodes.

use std::collections::{BTreeMap, BTreeSet};

use model::key::Token;
use model::schema::Replication;

use crate::metadata::Member;

/// Nodes are known by their place in the list that it was made from.
#[derive(Clone)]
pub struct Layout {
    /// In order, each with its node.
    tokens: Vec<(Token, usize)>,
    /// Each node's data center and rack, as numbers.
    nodes: Vec<(usize, usize)>,
    data_centers: Vec<String>,
}

/// What one data center still needs for a range.
#[derive(Clone, Copy)]
struct Wanted {
    replicas: usize,
    /// How many of them may be in a rack that has one already.
    repeats: usize,
}

impl Layout {
    pub fn new<'a>(members: impl Iterator<Item = &'a Member>) -> Self {
        let (mut tokens, mut nodes) = (Vec::new(), Vec::new());
        let (mut data_centers, mut racks) = (BTreeMap::new(), BTreeMap::new());
        for (node, member) in members.enumerate() {
            tokens.extend(member.tokens.iter().map(|&token| (token, node)));
            let (next_center, next_rack) = (data_centers.len(), racks.len());
            let center = *data_centers.entry(&member.data_center).or_insert(next_center);
            nodes.push((center, *racks.entry((center, &member.rack)).or_insert(next_rack)));
        }
        tokens.sort_unstable();
        let by_number: BTreeMap<_, _> = data_centers.into_iter().map(|(name, number)| (number, name.clone())).collect();
        Self { tokens, nodes, data_centers: by_number.into_values().collect() }
    }

    pub fn tokens(&self) -> &[(Token, usize)] {
        &self.tokens
    }

    pub fn add(&mut self, token: Token, node: usize) {
        self.tokens.insert(self.range_of(token), (token, node));
    }

    /// The place of the first token that is not lower, or else one past the last.
    #[inline]
    pub fn range_of(&self, token: Token) -> usize {
        self.tokens.partition_point(|&(end, _)| end < token)
    }

    /// The share of the ring in the range that ends at the token in this place.
    pub fn share(&self, range: usize) -> f64 {
        let before = self.tokens[range.checked_sub(1).unwrap_or(self.tokens.len() - 1)].0;
        (self.tokens[range].0.0.wrapping_sub(before.0).wrapping_sub(1) as f64) / u128::MAX as f64
    }

    /// For each token, the replicas of the range that ends there, in the order of the ring.
    pub fn place(&self, replication: &Replication) -> Vec<Vec<usize>> {
        let mut all = Vec::new();
        self.visit(replication, |_, replicas| all.push(replicas.to_vec()));
        all
    }

    /// Each node's share of the ring, counting every replica.
    pub fn ownership(&self, replication: &Replication) -> Vec<f64> {
        let mut shares = vec![0.0; self.nodes.len()];
        self.visit(replication, |range, replicas| replicas.iter().for_each(|&node| shares[node] += self.share(range)));
        shares
    }

    fn visit(&self, replication: &Replication, mut visit: impl FnMut(usize, &[usize])) {
        let (all_wanted, mut wanted, mut replicas) = (self.wanted(replication), Vec::new(), Vec::new());
        let is_simple = !matches!(replication, Replication::NetworkTopology { .. });
        let total: usize = all_wanted.iter().map(|wanted| wanted.replicas).sum();
        for range in 0..self.tokens.len() {
            wanted.clone_from(&all_wanted);
            replicas.clear();
            for &(_, node) in self.tokens[range..].iter().chain(&self.tokens[..range]) {
                if replicas.len() == total {
                    break;
                }
                let (center, rack) = self.nodes[node];
                let wanted = &mut wanted[if is_simple { 0 } else { center }];
                let repeats = usize::from(replicas.iter().any(|&other: &usize| self.nodes[other].1 == rack));
                if wanted.replicas > 0 && wanted.repeats >= repeats && !replicas.contains(&node) {
                    (wanted.replicas, wanted.repeats) = (wanted.replicas - 1, wanted.repeats - repeats);
                    replicas.push(node);
                }
            }
            visit(range, &replicas);
        }
    }

    /// By data center. The simple strategy sees one, with no racks.
    fn wanted(&self, replication: &Replication) -> Vec<Wanted> {
        let in_center = |center: usize, factor: usize| {
            let racks = self.nodes.iter().filter(|node| node.0 == center).map(|node| node.1);
            let repeats = factor.saturating_sub(BTreeSet::from_iter(racks.clone()).len());
            Wanted { replicas: factor.min(racks.count()), repeats }
        };
        match replication {
            Replication::Local => unreachable!("system tables are not stored"),
            Replication::Simple { factor } => {
                vec![Wanted { replicas: self.nodes.len().min(*factor as usize), repeats: usize::MAX }]
            }
            Replication::NetworkTopology { factors } => (self.data_centers.iter().enumerate())
                .map(|(center, name)| in_center(center, factors.get(name).map_or(0, |&factor| factor as usize)))
                .collect(),
        }
    }
}
