//! The checks that tests/python/test_clients.py lists, by the `scylla` crate.

use std::time::Duration;

use anyhow::Result;
use scylla::client::execution_profile::ExecutionProfile;
use scylla::client::session::Session;
use scylla::client::session_builder::SessionBuilder;
use scylla::response::PagingState;
use scylla::statement::Consistency;
use scylla::statement::batch::{Batch, BatchType};
use scylla::value::{Counter, CqlDate, CqlDecimal, CqlDuration, CqlTime, CqlTimestamp, CqlValue, CqlVarint, Row};

/// The driver's metadata does not have the clustering order.
fn metadata(session: &Session, nodes: usize) {
    let state = session.get_cluster_state();
    let table = &state.get_keyspace("drivers").unwrap().tables["events"];
    assert_eq!(state.get_nodes_info().len(), nodes);
    assert_eq!([&table.partition_key[..], &table.clustering_key], [&["source", "day"][..], &["at"]]);
}

async fn types(session: &Session) -> Result<()> {
    use CqlValue::*;
    let text = |text: &str| Text(text.into());
    let fields = vec![("street".into(), Some(text("High"))), ("number".into(), Some(Int(9)))];
    let values = [
        text("rust"),
        Ascii("plain".into()),
        BigInt(-9007199254740993),
        Blob(vec![0, 255]),
        Boolean(true),
        Date(CqlDate((1 << 31) + 19782)),
        Decimal(CqlDecimal::from_signed_be_bytes_slice_and_exponent(&(-12345_i16).to_be_bytes(), 3)),
        Double(0.1),
        Duration(CqlDuration { months: 1, days: 2, nanoseconds: 3 }),
        Float(1.5),
        Inet("2001:db8::1".parse()?),
        Int(-7),
        List([3, 1, 3].map(Int).into()),
        Map(vec![(text("a"), Int(1))]),
        Set(["x", "y"].map(text).into()),
        SmallInt(-300),
        text("größe 漢"),
        Time(CqlTime(3723000000004)),
        Timestamp(CqlTimestamp(1700000000123)),
        Timeuuid("e23f1e00-8311-11ee-8080-808080808080".parse()?),
        TinyInt(-8),
        Tuple(vec![Some(Int(1)), Some(text("one"))]),
        UserDefinedType { keyspace: "drivers".into(), name: "place".into(), fields },
        Uuid("0f8fad5b-d9cb-469f-a165-70867728950e".parse()?),
        Varint(CqlVarint::from_signed_bytes_be_slice(&[1, 0, 0, 0, 0, 0, 0, 0, 0])),
        Vector([1.0, 0.5, -2.0].map(Float).into()),
    ];
    let select = session.prepare("SELECT * FROM types WHERE k = ?").await?;
    let found = session.execute_unpaged(&select, ("literal",)).await?.into_rows_result()?;
    assert_eq!(found.single_row::<Row>()?.columns[1..], values.clone().map(Some)[1..]);
    let names = Vec::from_iter(found.column_specs().iter().map(|column| column.name()));
    let insert = format!("INSERT INTO types ({}) VALUES ({})", names.join(","), vec!["?"; names.len()].join(","));
    session.execute_unpaged(&session.prepare(insert).await?, &values[..]).await?;
    Ok(())
}

async fn batches_and_pages(session: &Session) -> Result<()> {
    let insert = session.prepare("INSERT INTO events (source, day, at) VALUES ('rust', 1, ?)").await?;
    for (first, kind) in [(0, BatchType::Logged), (125, BatchType::Unlogged)] {
        let batch = Batch::new_with_statements(kind, vec![insert.clone().into(); 125]);
        session.batch(&batch, Vec::from_iter((first..first + 125).map(|at| (at,)))).await?;
    }
    let mut select = session.prepare("SELECT at FROM events WHERE source = ? AND day = 1").await?;
    select.set_page_size(100);
    let (mut pages, mut next) = (Vec::new(), Some(PagingState::start()));
    while let Some(state) = next {
        let (page, rest) = session.execute_single_page(&select, ("rust",), state).await?;
        pages.push(Vec::from_iter(page.into_rows_result()?.rows::<(i32,)>()?.map(|row| row.unwrap().0)));
        next = rest.into_paging_control_flow().continue_value();
    }
    assert_eq!(pages, Vec::from_iter(Vec::from_iter((0..250).rev()).chunks(100)));
    let add = session.prepare("UPDATE counts SET n = n + ? WHERE k = 'rust'").await?;
    let batch = Batch::new_with_statements(BatchType::Counter, vec![add.into(); 2]);
    session.batch(&batch, ((Counter(2),), (Counter(3),))).await?;
    let sum = session.query_unpaged("SELECT n FROM counts WHERE k = 'rust'", ()).await?.into_rows_result()?;
    assert_eq!(sum.single_row::<(Counter,)>()?, (Counter(5),));
    Ok(())
}

async fn routing(session: &Session) -> Result<()> {
    let select = session.prepare("SELECT owner FROM drivers_routed.owners WHERE k = ?").await?;
    let owners = session.query_unpaged("SELECT k, owner FROM drivers_routed.owners", ()).await?.into_rows_result()?;
    assert_eq!(owners.rows_num(), 40);
    for row in owners.rows::<(&str, &str)>()? {
        let (key, owner) = row?;
        let found = session.execute_unpaged(&select, (key,)).await?;
        assert_eq!(found.request_coordinator().connection_address().ip().to_string(), owner);
    }
    Ok(())
}

async fn schema_change(session: &Session) -> Result<()> {
    session.query_unpaged("CREATE TABLE changing_rust (k int PRIMARY KEY, z text)", ()).await?;
    let select = session.prepare("SELECT * FROM changing_rust WHERE k = ?").await?;
    assert_eq!(session.execute_unpaged(&select, (1,)).await?.into_rows_result()?.rows_num(), 0);
    session.query_unpaged("ALTER TABLE changing_rust ADD a int", ()).await?;
    session.query_unpaged("INSERT INTO changing_rust (k, a, z) VALUES (1, 2, 'last')", ()).await?;
    let found = session.execute_unpaged(&select, (1,)).await?.into_rows_result()?;
    assert_eq!(found.single_row::<(i32, i32, &str)>()?, (1, 2, "last"));
    Ok(())
}

async fn failover(session: &Session) -> Result<()> {
    let mut insert = session.prepare("INSERT INTO events (source, day, at) VALUES ('rust', ?, 0)").await?;
    let mut select = session.prepare("SELECT day FROM events WHERE source = 'rust' AND day = ?").await?;
    insert.set_is_idempotent(true);
    select.set_is_idempotent(true);
    println!("ready");
    std::io::stdin().read_line(&mut String::new())?;
    for day in 2..50 {
        session.execute_unpaged(&insert, (day,)).await?;
        let found = session.execute_unpaged(&select, (day,)).await?.into_rows_result()?;
        assert_eq!(found.single_row::<(i32,)>()?, (day,));
    }
    Ok(())
}

#[tokio::main]
async fn main() -> Result<()> {
    let arguments = Vec::from_iter(std::env::args());
    let profile = ExecutionProfile::builder().consistency(Consistency::Quorum);
    let profile = profile.request_timeout(Some(Duration::from_mins(1))).build().into_handle();
    let builder = SessionBuilder::new().known_node(arguments[1..3].join(":")).use_keyspace("drivers", false);
    let session = &builder.default_execution_profile_handle(profile).build().await?;
    metadata(session, arguments[3].parse()?);
    types(session).await?;
    batches_and_pages(session).await?;
    routing(session).await?;
    schema_change(session).await?;
    failover(session).await?;
    println!("done");
    Ok(())
}
