//! How alike two vectors are.

use crate::schema::Similarity;

/// Products are summed in groups of this many, as Cassandra's are, which decides the last digit.
const LANES: usize = 8;

type Floats = [[u8; 4]];

fn sum(left: &Floats, right: &Floats, term: impl Fn(f32, f32) -> f32) -> f32 {
    left.iter().zip(right).map(|(&a, &b)| term(f32::from_be_bytes(a), f32::from_be_bytes(b))).sum()
}

impl Similarity {
    /// For vectors of floats as the protocol has them. It is 1 for the most alike, and 0 for the least among unit vectors.
    pub fn score(self, left: &[u8], right: &[u8]) -> f32 {
        let (left, right): (&Floats, &Floats) = (left.as_chunks().0, right.as_chunks().0);
        match self {
            Self::Cosine => {
                let dot = |left, right| f64::from(sum(left, right, |a, b| a * b));
                (1.0 + (dot(left, right) / (dot(left, left) * dot(right, right)).sqrt()) as f32) / 2.0
            }
            Self::Euclidean => {
                let groups = left.chunks(LANES).zip(right.chunks(LANES));
                1.0 / (1.0 + groups.map(|(left, right)| sum(left, right, |a, b| (a - b) * (a - b))).sum::<f32>())
            }
            Self::DotProduct => {
                let groups = left.rchunks(LANES).rev().zip(right.rchunks(LANES).rev());
                (1.0 + groups.map(|(left, right)| sum(left, right, |a, b| a * b)).sum::<f32>()) / 2.0
            }
        }
    }
}
