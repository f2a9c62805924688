// The load that scripts/comparison/clients.py describes, by the Node.js driver.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { Client } from "cassandra-driver";

const IN_FLIGHT = 256;
const [host, file] = process.argv.slice(2);
const client = new Client({ contactPoints: [host], localDataCenter: "datacenter1" });
const rows = readFileSync(file, "utf8").trim().split("\n");
let next = 0;

async function readUntil(end) {
  while (next < end) {
    const row = rows[next++ % rows.length];
    const found = await client.execute("SELECT * FROM clients.points WHERE k = ?", row.split(",", 1), {
      prepare: true,
    });
    assert.equal(found.first().values().join(), row);
  }
}

await client.connect();
console.log("ready");
for await (const count of createInterface(process.stdin)) {
  const end = next + Number(count);
  await Promise.all(Array.from({ length: IN_FLIGHT }, () => readUntil(end)));
  console.log("done");
}
await client.shutdown();
