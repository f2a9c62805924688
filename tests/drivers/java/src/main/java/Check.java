import static com.datastax.oss.driver.api.core.config.DefaultDriverOption.REQUEST_CONSISTENCY;
import static com.datastax.oss.driver.api.core.config.DefaultDriverOption.REQUEST_DEFAULT_IDEMPOTENCE;
import static com.datastax.oss.driver.api.core.config.DefaultDriverOption.REQUEST_TIMEOUT;
import static com.datastax.oss.driver.api.core.config.DefaultDriverOption.NETTY_ADMIN_SHUTDOWN_QUIET_PERIOD;
import static com.datastax.oss.driver.api.core.config.DefaultDriverOption.NETTY_IO_SHUTDOWN_QUIET_PERIOD;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.config.DriverConfigLoader;
import com.datastax.oss.driver.api.core.cql.BatchStatement;
import com.datastax.oss.driver.api.core.cql.BatchType;
import com.datastax.oss.driver.api.core.data.CqlDuration;
import com.datastax.oss.driver.api.core.data.CqlVector;
import com.datastax.oss.driver.api.core.metadata.schema.ClusteringOrder;
import com.datastax.oss.driver.api.core.type.TupleType;
import com.datastax.oss.driver.api.core.type.UserDefinedType;

/// The checks that tests/python/test_clients.py lists, by the Java driver.
CqlSession session;

void main(String[] arguments) {
  var config =
      DriverConfigLoader.programmaticBuilder()
          .withString(REQUEST_CONSISTENCY, "QUORUM")
          .withBoolean(REQUEST_DEFAULT_IDEMPOTENCE, true)
          .withDuration(REQUEST_TIMEOUT, Duration.ofMinutes(1))
          .withInt(NETTY_IO_SHUTDOWN_QUIET_PERIOD, 0)
          .withInt(NETTY_ADMIN_SHUTDOWN_QUIET_PERIOD, 0);
  var builder =
      CqlSession.builder()
          .addContactPoint(new InetSocketAddress(arguments[0], Integer.parseInt(arguments[1])))
          .withLocalDatacenter("datacenter1")
          .withKeyspace("drivers");
  try (var opened = builder.withConfigLoader(config.build()).build()) {
    session = opened;
    metadata(Integer.parseInt(arguments[2]));
    types();
    batchesAndPages();
    routing();
    schemaChange();
    failover();
  }
  IO.println("done");
}

void equal(Object found, Object expected) {
  if (!Objects.equals(found, expected)) {
    throw new AssertionError("found " + found + ", expected " + expected);
  }
}

void metadata(int nodes) {
  var table = session.getMetadata().getKeyspace("drivers").orElseThrow().getTable("events").orElseThrow();
  equal(session.getMetadata().getNodes().size(), nodes);
  equal(table.getPrimaryKey().stream().map(it -> it.getName().asInternal()).toList(), List.of("source", "day", "at"));
  equal(List.copyOf(table.getClusteringColumns().values()), List.of(ClusteringOrder.DESC));
}

void types() {
  var row = session.execute(session.prepare("SELECT * FROM types WHERE k = ?").bind("literal")).one();
  var tuple = ((TupleType) row.getType("a_tuple")).newValue(1, "one");
  var place = ((UserDefinedType) row.getType("a_udt")).newValue("High", 9);
  Object[] values = {
    "java", "plain", -9007199254740993L, ByteBuffer.wrap(new byte[] {0, -1}), true, LocalDate.of(2024, 2, 29),
    new BigDecimal("-12.345"), 0.1, CqlDuration.newInstance(1, 2, 3), 1.5f, InetAddress.ofLiteral("2001:db8::1"), -7,
    List.of(3, 1, 3), Map.of("a", 1), Set.of("x", "y"), (short) -300, "größe 漢", LocalTime.of(1, 2, 3, 4),
    Instant.ofEpochMilli(1700000000123L), UUID.fromString("e23f1e00-8311-11ee-8080-808080808080"), (byte) -8, tuple,
    place, UUID.fromString("0f8fad5b-d9cb-469f-a165-70867728950e"), BigInteger.TWO.pow(64),
    CqlVector.newInstance(1f, 0.5f, -2f)
  };
  var names = new StringJoiner(",");
  row.getColumnDefinitions().forEach(column -> names.add(column.getName().asInternal()));
  for (var at = 1; at < values.length; at++) {
    equal(row.getObject(at), values[at]);
  }
  var insert = "INSERT INTO types (%s) VALUES (?%s)".formatted(names, ",?".repeat(values.length - 1));
  session.execute(session.prepare(insert).bind(values));
}

void batchesAndPages() {
  var insert = session.prepare("INSERT INTO events (source, day, at) VALUES ('java', 1, ?)");
  var next = 0;
  for (var kind : List.of(BatchType.LOGGED, BatchType.UNLOGGED)) {
    var batch = BatchStatement.builder(kind);
    while (batch.getStatementsCount() < 125) {
      batch.addStatement(insert.bind(next++));
    }
    session.execute(batch.build());
  }
  var select = session.prepare("SELECT at FROM events WHERE source = ? AND day = 1");
  var rows = session.execute(select.bind("java").setPageSize(100));
  equal(rows.getAvailableWithoutFetching(), 100);
  equal(rows.map(row -> row.getInt(0)).all(), IntStream.range(0, 250).boxed().toList().reversed());
  var add = session.prepare("UPDATE counts SET n = n + ? WHERE k = 'java'");
  session.execute(BatchStatement.newInstance(BatchType.COUNTER, add.bind(2L), add.bind(3L)).setIdempotent(false));
  equal(session.execute("SELECT n FROM counts WHERE k = 'java'").one().getLong(0), 5L);
}

void routing() {
  var select = session.prepare("SELECT owner FROM drivers_routed.owners WHERE k = ?");
  var owners = session.execute("SELECT k, owner FROM drivers_routed.owners").all();
  equal(owners.size(), 40);
  for (var row : owners) {
    var node = session.execute(select.bind(row.getString("k"))).getExecutionInfo().getCoordinator();
    equal(node.getBroadcastRpcAddress().orElseThrow().getAddress().getHostAddress(), row.getString("owner"));
  }
}

void schemaChange() {
  session.execute("CREATE TABLE changing_java (k int PRIMARY KEY, z text)");
  var select = session.prepare("SELECT * FROM changing_java WHERE k = ?");
  equal(session.execute(select.bind(1)).one(), null);
  session.execute("ALTER TABLE changing_java ADD a int");
  session.execute("INSERT INTO changing_java (k, a, z) VALUES (1, 2, 'last')");
  equal(session.execute(select.bind(1)).one().getFormattedContents(), "[k:1, a:2, z:'last']");
}

void failover() {
  var insert = session.prepare("INSERT INTO events (source, day, at) VALUES ('java', ?, 0)");
  var select = session.prepare("SELECT day FROM events WHERE source = 'java' AND day = ?");
  IO.readln("ready\n");
  for (var day = 2; day < 50; day++) {
    session.execute(insert.bind(day));
    equal(session.execute(select.bind(day)).one().getInt(0), day);
  }
}
