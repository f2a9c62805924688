//! Vectors like embeddings: they vary along a few directions, and a little along all.

use std::array::from_fn;
use std::sync::LazyLock;

use anyhow::{Result, bail};

use super::{Role, Table, Workload, feature_rows};
use crate::data::{MAX_ROWS, check, pick, scramble};
use crate::pass::{Measurement, Pass};

const DIMENSIONS: usize = 128;
const DIRECTIONS: usize = 16;
const NOISE: f32 = 0.2;
const QUERIES: u64 = 200;
/// The first ten rows of the answers must hold this share of the true ten nearest.
const RECALL: f64 = 0.95;
/// A server that misses that is asked for more rows.
const LIMITS: [usize; 6] = [10, 15, 20, 30, 50, 100];

type Vector = [f32; DIMENSIONS];

static TABLE: Table = Table {
    name: "vectors",
    schema: || {
        vec![
            "CREATE TABLE vectors (id bigint PRIMARY KEY, embedding vector<float, 128>)".into(),
            "CREATE INDEX ON vectors (embedding) USING 'sai'".into(),
        ]
    },
    operations_to_fill: feature_rows,
    fill: |pass| Box::pin(fill(pass)),
};

/// Between -1 and 1.
fn coordinate(row: u64, place: usize) -> f32 {
    scramble(row << 8 | place as u64) as i32 as f32 / i32::MAX as f32
}

/// Its length is 1.
fn vector(row: u64) -> Vector {
    static AXES: LazyLock<[Vector; DIRECTIONS]> =
        LazyLock::new(|| from_fn(|axis| from_fn(|at| coordinate(2 * MAX_ROWS + axis as u64, at))));
    let mut vector: Vector = from_fn(|at| NOISE * coordinate(row, at));
    for (number, axis) in AXES.iter().enumerate() {
        let weight = coordinate(row, DIMENSIONS + number);
        vector = from_fn(|at| vector[at] + weight * axis[at]);
    }
    let length = dot(&vector, &vector).sqrt();
    vector.map(|it| it / length)
}

fn dot(a: &Vector, b: &Vector) -> f32 {
    let pairs = a.as_chunks::<16>().0.iter().zip(b.as_chunks::<16>().0);
    pairs.fold([0.0; 16], |sums, (a, b)| from_fn(|at| sums[at] + a[at] * b[at])).iter().sum()
}

async fn fill(pass: &Pass<'_>) -> Result<Measurement> {
    let insert = pass.client.prepare("INSERT INTO vectors (id, embedding) VALUES (?, ?)").await?;
    pass.drive(async |row| pass.client.write(&insert, (row as i64, &vector(row)[..])).await.map(|()| 1)).await
}

pub static SEARCH: Workload = Workload {
    name: "vector-search",
    about: "Find the 10 nearest of vectors of 128 floats, at a recall of 0.95",
    table: Some(&TABLE),
    role: Role::Uses,
    in_flight: 16,
    operations: 3_000,
    unit: "request",
    run: |pass| Box::pin(search(pass)),
};

/// Each query, and the ids of the ten rows that are nearest to it.
fn truths(rows: u64) -> Vec<(Vector, Vec<i64>)> {
    let mut queries =
        Vec::from_iter((MAX_ROWS..).take(QUERIES as usize).map(|row| (vector(row), Vec::<(f32, i64)>::new())));
    for (id, row) in (0..rows).map(|id| (id as i64, vector(id))) {
        for (query, best) in &mut queries {
            let score = dot(query, &row);
            if best.get(9).is_none_or(|last| score > last.0) {
                best.insert(best.partition_point(|it| it.0 >= score), (score, id));
                best.truncate(10);
            }
        }
    }
    queries.into_iter().map(|(query, best)| (query, best.into_iter().map(|it| it.1).collect())).collect()
}

async fn search(pass: &Pass<'_>) -> Result<Measurement> {
    let rows = feature_rows(pass.rows);
    let truths = truths(rows);
    for limit in LIMITS {
        let select =
            pass.client.prepare(&format!("SELECT id FROM vectors ORDER BY embedding ANN OF ? LIMIT {limit}")).await?;
        let hits = async |(query, nearest): &(Vector, Vec<i64>)| {
            let answer = pass.client.read(&select, (&query[..],)).await?;
            check("the rows of a search", answer.rows_num() as u64, rows.min(limit as u64))?;
            let ids = answer.rows::<(i64,)>()?.take(10).collect::<Result<Vec<_>, _>>()?;
            anyhow::Ok(ids.iter().filter(|(id,)| nearest.contains(id)).count())
        };
        let mut found = 0;
        for truth in &truths {
            found += hits(truth).await?;
        }
        let recall = found as f64 / (QUERIES * rows.min(10)) as f64;
        eprintln!("recall@10 is {recall:.3} with LIMIT {limit}");
        if recall >= RECALL {
            return pass
                .drive(async |operation| hits(&truths[pick(operation, QUERIES) as usize]).await.map(|_| 1))
                .await;
        }
    }
    bail!("no limit gives a recall of {RECALL}")
}
