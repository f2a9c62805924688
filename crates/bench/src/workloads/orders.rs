//! Orders that are found by their customer, who has ten: through an index in one table, and a view in another.

use anyhow::Result;

use super::{Role, Table, Workload, feature_rows};
use crate::data::{Key, check, pick, value};
use crate::pass::{Measurement, Pass};

const PER_CUSTOMER: u64 = 10;

static INDEXED: Table = Table {
    name: "indexed_orders",
    schema: || {
        vec![
            "CREATE TABLE indexed_orders (id bigint PRIMARY KEY, customer text, item blob)".into(),
            "CREATE INDEX ON indexed_orders (customer) USING 'sai'".into(),
        ]
    },
    operations_to_fill: orders,
    fill: |pass| Box::pin(write(pass, "indexed_orders")),
};

static VIEWED: Table = Table {
    name: "orders",
    schema: || {
        vec![
            "CREATE TABLE orders (id bigint PRIMARY KEY, customer text, item blob)".into(),
            "CREATE MATERIALIZED VIEW orders_by_customer AS SELECT * FROM orders \
         WHERE customer IS NOT NULL AND id IS NOT NULL PRIMARY KEY (customer, id)"
                .into(),
        ]
    },
    operations_to_fill: orders,
    fill: |pass| Box::pin(write(pass, "orders")),
};

fn orders(rows: u64) -> u64 {
    feature_rows(rows).next_multiple_of(PER_CUSTOMER)
}

fn customers(pass: &Pass) -> u64 {
    orders(pass.rows) / PER_CUSTOMER
}

pub static INDEX_WRITE: Workload = Workload {
    name: "index-write",
    about: "Insert one row into a table that has an SAI index",
    table: Some(&INDEXED),
    role: Role::Loads,
    in_flight: 64,
    operations: 100_000,
    unit: "request",
    run: INDEXED.fill,
};

pub static VIEW_WRITE: Workload = Workload {
    name: "view-write",
    about: "Insert one row into a table that has a materialized view",
    table: Some(&VIEWED),
    run: VIEWED.fill,
    ..INDEX_WRITE
};

async fn write(pass: &Pass<'_>, table: &str) -> Result<Measurement> {
    let insert = pass.client.prepare(&format!("INSERT INTO {table} (id, customer, item) VALUES (?, ?, ?)")).await?;
    pass.drive(async |operation| {
        let id = operation % orders(pass.rows);
        pass.client.write(&insert, (id as i64, Key::new(id % customers(pass)).as_str(), value(id, 0))).await?;
        Ok(1)
    })
    .await
}

pub static INDEX_READ: Workload = Workload {
    name: "index-read",
    about: "Find 10 rows by an SAI index",
    table: Some(&INDEXED),
    role: Role::Uses,
    in_flight: 32,
    operations: 20_000,
    unit: "request",
    run: |pass| Box::pin(read(pass, "indexed_orders")),
};

pub static VIEW_READ: Workload = Workload {
    name: "view-read",
    about: "Read 10 rows from a materialized view",
    table: Some(&VIEWED),
    operations: 80_000,
    run: |pass| Box::pin(read(pass, "orders_by_customer")),
    ..INDEX_READ
};

async fn read(pass: &Pass<'_>, table: &str) -> Result<Measurement> {
    let select = pass.client.prepare(&format!("SELECT id, item FROM {table} WHERE customer = ?")).await?;
    pass.drive(async |operation| {
        let customer = pick(operation, customers(pass));
        let answer = pass.client.read(&select, (Key::new(customer).as_str(),)).await?;
        let mut rows = answer.rows::<(i64, &[u8])>()?.collect::<Result<Vec<_>, _>>()?;
        rows.sort_unstable();
        check(customer, rows.len() as u64, PER_CUSTOMER)?;
        for (row, id) in rows.into_iter().zip((customer..).step_by(customers(pass) as usize)) {
            check(customer, row, (id as i64, value(id, 0).as_slice()))?;
        }
        Ok(1)
    })
    .await
}
