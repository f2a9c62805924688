//! Teams of ten, with a static column for the team and a user type for each member.

use anyhow::Result;
use scylla::{DeserializeValue, SerializeValue};

use super::{Role, Table, Workload, feature_rows};
use crate::data::{Key, check, pick, value};
use crate::pass::{Measurement, Pass};

const TEAM_SIZE: u64 = 10;

static TABLE: Table = Table {
    name: "members",
    schema: || {
        vec![
            "CREATE TYPE IF NOT EXISTS profile (name text, age int, photo blob)".into(),
            "CREATE TABLE members (team bigint, id bigint, badge blob STATIC, profile profile, PRIMARY KEY (team, id))"
                .into(),
        ]
    },
    operations_to_fill: members,
    fill: |pass| Box::pin(write(pass)),
};

#[derive(Debug, PartialEq, SerializeValue, DeserializeValue)]
struct Profile<'a> {
    name: &'a str,
    age: i32,
    photo: &'a [u8],
}

fn members(rows: u64) -> u64 {
    feature_rows(rows).next_multiple_of(TEAM_SIZE)
}

fn age(id: u64) -> i32 {
    pick(id, 100) as i32
}

pub static WRITE: Workload = Workload {
    name: "udt-write",
    about: "Insert one row with a user type and a static column",
    table: Some(&TABLE),
    role: Role::Loads,
    in_flight: 256,
    operations: 100_000,
    unit: "request",
    run: |pass| Box::pin(write(pass)),
};

async fn write(pass: &Pass<'_>) -> Result<Measurement> {
    let insert = pass.client.prepare("INSERT INTO members (team, id, badge, profile) VALUES (?, ?, ?, ?)").await?;
    pass.drive(async |operation| {
        let id = operation % members(pass.rows);
        let (team, name) = (id / TEAM_SIZE, Key::new(id));
        let profile = Profile { name: name.as_str(), age: age(id), photo: &value(id, 0) };
        pass.client.write(&insert, (team as i64, id as i64, value(team, 1), profile)).await?;
        Ok(1)
    })
    .await
}

pub static READ: Workload = Workload {
    name: "udt-read",
    about: "Read a partition of 10 rows with a user type and a static column",
    table: Some(&TABLE),
    role: Role::Uses,
    in_flight: 64,
    operations: 50_000,
    unit: "request",
    run: |pass| Box::pin(read(pass)),
};

async fn read(pass: &Pass<'_>) -> Result<Measurement> {
    let select = pass.client.prepare("SELECT badge, profile FROM members WHERE team = ?").await?;
    pass.drive(async |operation| {
        let team = pick(operation, members(pass.rows) / TEAM_SIZE);
        let answer = pass.client.read(&select, (team as i64,)).await?;
        check(team, answer.rows_num() as u64, TEAM_SIZE)?;
        for (id, row) in (team * TEAM_SIZE..).zip(answer.rows::<(&[u8], Profile)>()?) {
            let name = Key::new(id);
            let profile = Profile { name: name.as_str(), age: age(id), photo: &value(id, 0) };
            check(id, row?, (value(team, 1).as_slice(), profile))?;
        }
        Ok(1)
    })
    .await
}
