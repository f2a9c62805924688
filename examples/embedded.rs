//! Three nodes in this process, a driver on them, and a read that outlasts the loss of one.
//!
//! ```sh
//! cargo run --example embedded
//! ```

use scylla::client::session_builder::SessionBuilder;

const SCHEMA: &str = "
    CREATE KEYSPACE shop WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 3};
    CREATE TABLE shop.stock (item text PRIMARY KEY, count int);";

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let mut nodes = helenus::Builder::new().init(SCHEMA).start_cluster(3)?;
    nodes.iter().for_each(|node| println!("a node listens on {}", node.address()));

    // This driver reads and writes at LOCAL_QUORUM.
    let session = SessionBuilder::new().known_node_addr(nodes[0].address()).build().await?;
    session.query_unpaged("INSERT INTO shop.stock (item, count) VALUES (?, ?)", ("lamp", 7)).await?;

    nodes[2].stop()?;
    let answer = session.query_unpaged("SELECT count FROM shop.stock WHERE item = ?", ("lamp",)).await?;
    let (count,): (i32,) = answer.into_rows_result()?.single_row()?;
    println!("with one node stopped, there are still {count} lamps");
    assert_eq!(count, 7);
    Ok(())
}

#[test]
fn it_runs() {
    main().unwrap();
}
