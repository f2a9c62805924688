// The checks that tests/python/test_clients.py lists, by the Node.js driver.

import assert from "node:assert/strict";
import { once } from "node:events";
import driver from "cassandra-driver";

const { Client, types } = driver;
const [host, port, nodes] = process.argv.slice(2);
const client = new Client({
  contactPoints: [host],
  protocolOptions: { port: Number(port) },
  socketOptions: { readTimeout: 60_000 },
  localDataCenter: "datacenter1",
  keyspace: "drivers",
  queryOptions: { prepare: true, consistency: types.consistencies.quorum },
});

async function metadata() {
  const table = await client.metadata.getTable("drivers", "events");
  const names = (columns) => columns.map((column) => column.name);
  assert.equal(client.hosts.length, Number(nodes));
  assert.deepEqual(names(table.partitionKeys), ["source", "day"]);
  assert.deepEqual([names(table.clusteringKeys), table.clusteringOrder], [["at"], ["DESC"]]);
}

async function everyType() {
  const values = [
    ...["plain", types.Long.fromString("-9007199254740993"), Buffer.of(0, 255), true, new types.LocalDate(2024, 2, 29)],
    ...[types.BigDecimal.fromString("-12.345"), 0.1, new types.Duration(1, 2, 3), 1.5],
    ...[types.InetAddress.fromString("2001:db8::1"), -7, [3, 1, 3], { a: 1 }, ["x", "y"], -300, "größe 漢"],
    ...[types.LocalTime.fromString("01:02:03.000000004"), new Date(1700000000123)],
    ...[types.TimeUuid.fromString("e23f1e00-8311-11ee-8080-808080808080"), -8, new types.Tuple(1, "one")],
    ...[{ street: "High", number: 9 }, types.Uuid.fromString("0f8fad5b-d9cb-469f-a165-70867728950e")],
    ...[types.Integer.fromString("18446744073709551616"), new types.Vector(Float32Array.of(1, 0.5, -2), "float")],
  ];
  const row = (await client.execute("SELECT * FROM types WHERE k = ?", ["literal"])).first();
  const shown = (value) =>
    value.constructor === Object ? JSON.stringify(value) : String(value?.toJSON?.()?.data ?? value);
  assert.deepEqual(row.values().slice(1).map(shown), values.map(shown));
  await client.execute(`INSERT INTO types (${row.keys()}) VALUES (${row.keys().map(() => "?")})`, ["node", ...values]);
}

async function batchesAndPages() {
  const query = "INSERT INTO events (source, day, at) VALUES ('node', 1, ?)";
  const inserts = Array.from({ length: 250 }, (_, at) => ({ query, params: [at] }));
  await client.batch(inserts.slice(0, 125), { logged: true });
  await client.batch(inserts.slice(125), { logged: false });
  const found = await client.execute("SELECT at FROM events WHERE source = ? AND day = 1", ["node"], {
    fetchSize: 100,
  });
  assert.equal(found.rows.length, 100);
  assert.deepEqual(
    await Array.fromAsync(found, (row) => row.at),
    inserts.map((_, at) => 249 - at),
  );
  const add = (n) => ({ query: "UPDATE counts SET n = n + ? WHERE k = 'node'", params: [n] });
  await client.batch([add(2), add(3)], { counter: true });
  assert.equal((await client.execute("SELECT n FROM counts WHERE k = 'node'")).first().n.toNumber(), 5);
}

async function routing() {
  const { rows } = await client.execute("SELECT k, owner FROM drivers_routed.owners");
  assert.equal(rows.length, 40);
  for (const { k, owner } of rows) {
    const found = await client.execute("SELECT owner FROM drivers_routed.owners WHERE k = ?", [k]);
    assert.equal(found.info.queriedHost, `${owner}:${port}`);
  }
}

async function schemaChange() {
  const run = (text) => client.execute(text, [], { prepare: false });
  const select = async () => (await client.execute("SELECT * FROM changing_node WHERE k = ?", [1])).first();
  await run("CREATE TABLE changing_node (k int PRIMARY KEY, z text)");
  assert.equal(await select(), null);
  await run("ALTER TABLE changing_node ADD a int");
  await run("INSERT INTO changing_node (k, a, z) VALUES (1, 2, 'last')");
  assert.deepEqual((await select()).values(), [1, 2, "last"]);
}

async function failover() {
  console.log("ready");
  await once(process.stdin, "data");
  const options = { isIdempotent: true };
  for (let day = 2; day < 50; day++) {
    await client.execute("INSERT INTO events (source, day, at) VALUES ('node', ?, 0)", [day], options);
    const found = await client.execute("SELECT day FROM events WHERE source = 'node' AND day = ?", [day], options);
    assert.equal(found.first().day, day);
  }
}

await client.connect();
for (const check of [metadata, everyType, batchesAndPages, routing, schemaChange, failover]) {
  await check();
}
await client.shutdown();
console.log("done");
