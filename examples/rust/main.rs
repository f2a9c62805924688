//! Writes a row and reads it back: `cargo run --example rust-example 127.0.0.1 9042`

use scylla::client::session_builder::SessionBuilder;

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let address = Vec::from_iter(std::env::args().skip(1)).join(":");
    let session = SessionBuilder::new().known_node(address).build().await?;
    for statement in [
        "CREATE KEYSPACE IF NOT EXISTS hello WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}",
        "CREATE TABLE IF NOT EXISTS hello.greetings (sender text PRIMARY KEY, words text)",
    ] {
        session.query_unpaged(statement, ()).await?;
    }
    let insert = session.prepare("INSERT INTO hello.greetings (sender, words) VALUES (?, ?)").await?;
    let select = session.prepare("SELECT words FROM hello.greetings WHERE sender = ?").await?;
    session.execute_unpaged(&insert, ("rust", "Hello from rust")).await?;
    let (words,): (String,) = session.execute_unpaged(&select, ("rust",)).await?.into_rows_result()?.single_row()?;
    println!("{words}");
    Ok(())
}
