//! One row in each partition, with a map and a set of five elements each.

use std::array;
use std::collections::BTreeMap;

use anyhow::Result;
use scylla::deserialize::value::{ListlikeIterator, MapIterator};

use super::{Role, Table, Workload, feature_rows};
use crate::data::{Key, check, pick, value};
use crate::pass::{Measurement, Pass};

/// In the order in which the server returns them.
const NAMES: [&str; 5] = ["colour", "maker", "model", "origin", "size"];

static TABLE: Table = Table {
    name: "collections",
    schema: || {
        vec!["CREATE TABLE collections (key text PRIMARY KEY, attributes map<text, blob>, links set<bigint>)".into()]
    },
    operations_to_fill: feature_rows,
    fill: |pass| Box::pin(fill(pass)),
};

fn links(row: u64) -> [i64; NAMES.len()] {
    array::from_fn(|element| row as i64 + element as i64)
}

async fn fill(pass: &Pass<'_>) -> Result<Measurement> {
    let insert = pass.client.prepare("INSERT INTO collections (key, attributes, links) VALUES (?, ?, ?)").await?;
    pass.drive(async |row| {
        let attributes: BTreeMap<_, _> = NAMES.into_iter().zip((0..).map(|element| value(row, element))).collect();
        pass.client.write(&insert, (Key::new(row).as_str(), attributes, links(row).as_slice())).await?;
        Ok(1)
    })
    .await
}

pub static UPDATE: Workload = Workload {
    name: "collection-update",
    about: "Put one element in a map and one in a set of a random row",
    table: Some(&TABLE),
    role: Role::Uses,
    in_flight: 256,
    operations: 150_000,
    unit: "request",
    run: |pass| Box::pin(update(pass)),
};

async fn update(pass: &Pass<'_>) -> Result<Measurement> {
    let cql = "UPDATE collections SET attributes[?] = ?, links = links + ? WHERE key = ?";
    let update = pass.client.prepare(cql).await?;
    pass.drive(async |operation| {
        let (row, element) = (pick(operation, feature_rows(pass.rows)), operation as usize % NAMES.len());
        let link = &links(row)[element..=element];
        pass.client.write(&update, (NAMES[element], value(row, element), link, Key::new(row).as_str())).await?;
        Ok(1)
    })
    .await
}

pub static READ: Workload = Workload {
    name: "collection-read",
    about: "Read the map and the set of a random row",
    table: Some(&TABLE),
    role: Role::Uses,
    in_flight: 256,
    operations: 100_000,
    unit: "request",
    run: |pass| Box::pin(read(pass)),
};

async fn read(pass: &Pass<'_>) -> Result<Measurement> {
    let select = pass.client.prepare("SELECT attributes, links FROM collections WHERE key = ?").await?;
    pass.drive(async |operation| {
        let row = pick(operation, feature_rows(pass.rows));
        let answer = pass.client.read(&select, (Key::new(row).as_str(),)).await?;
        let (mut map, mut set) = answer.single_row::<(MapIterator<&str, &[u8]>, ListlikeIterator<i64>)>()?;
        for (element, (name, link)) in NAMES.into_iter().zip(links(row)).enumerate() {
            check(row, map.next().transpose()?, Some((name, value(row, element).as_slice())))?;
            check(row, set.next().transpose()?, Some(link))?;
        }
        check((row, "extra elements"), map.count() + set.count(), 0)?;
        Ok(1)
    })
    .await
}
