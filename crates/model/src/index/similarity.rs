//! How alike two vectors are.

use crate::schema::Similarity;

/// Products are summed in groups of this many, as Cassandra's are, which decides the last digit.
const LANES: usize = 8;

type Floats = [[u8; 4]];

fn sum(left: &Floats, right: &Floats, term: impl Fn(f32, f32) -> f32) -> f32 {
    left.iter().zip(right).map(|(&a, &b)| term(f32::from_be_bytes(a), f32::from_be_bytes(b))).sum()
}

impl Similarity {
    /// How far off an index's score for such a vector may be. Of a long one that counts only by its direction, it keeps a
    /// byte for each dimension.
    pub fn leeway(self, vector: &[u8]) -> f32 {
        if self == Self::Cosine && vector.len() >= 64 * size_of::<f32>() { 0.005 } else { 0.0 }
    }

    /// For vectors of floats as the protocol has them. It is 1 for the most alike, and 0 for the least among unit vectors.
    pub fn score(self, left: &[u8], right: &[u8]) -> f32 {
        let (left, right): (&Floats, &Floats) = (left.as_chunks().0, right.as_chunks().0);
        match self {
            Self::Cosine => {
                let pairs = left.iter().zip(right).map(|(&a, &b)| (f32::from_be_bytes(a), f32::from_be_bytes(b)));
                let sums = pairs.fold([0.0; 3], |[ab, aa, bb]: [f32; 3], (a, b)| [ab + a * b, aa + a * a, bb + b * b]);
                let [ab, aa, bb] = sums.map(f64::from);
                (1.0 + (ab / (aa * bb).sqrt()) as f32) / 2.0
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
