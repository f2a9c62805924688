// Writes a row and reads it back: npm ci && node example.ts 127.0.0.1 9042

import { Client } from "cassandra-driver";

const [host, port] = process.argv.slice(2);
const client = new Client({ contactPoints: [`${host}:${port}`], localDataCenter: "datacenter1" });
await client.execute(
  "CREATE KEYSPACE IF NOT EXISTS hello WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}",
);
await client.execute("CREATE TABLE IF NOT EXISTS hello.greetings (sender text PRIMARY KEY, words text)");
const insert = "INSERT INTO hello.greetings (sender, words) VALUES (?, ?)";
await client.execute(insert, ["node", "Hello from node"], { prepare: true });
const found = await client.execute("SELECT words FROM hello.greetings WHERE sender = ?", ["node"], { prepare: true });
console.log(found.first().get("words"));
await client.shutdown();
