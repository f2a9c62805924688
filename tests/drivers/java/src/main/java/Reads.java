import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.AsyncResultSet;
import java.net.InetSocketAddress;

static final int IN_FLIGHT = 256;

/// The load that scripts/comparison/clients.py describes, by the Java driver.
void main(String[] arguments) throws IOException, InterruptedException {
  var rows = Files.readAllLines(Path.of(arguments[1]));
  var address = new InetSocketAddress(arguments[0], 9042);
  try (var session = CqlSession.builder().addContactPoint(address).withLocalDatacenter("datacenter1").build()) {
    var select = session.prepare("SELECT * FROM clients.points WHERE k = ?");
    var room = new Semaphore(IN_FLIGHT);
    var next = 0;
    IO.println("ready");
    for (String count; (count = IO.readln()) != null; IO.println("done")) {
      var answers = new ArrayList<CompletableFuture<Void>>();
      for (var left = Integer.parseInt(count); left > 0; left--) {
        var row = rows.get(next++ % rows.size());
        room.acquire();
        var answer = session.executeAsync(select.bind(row.substring(0, row.indexOf(','))));
        answers.add(answer.whenComplete((_, _) -> room.release()).thenAccept(it -> check(it, row)).toCompletableFuture());
      }
      answers.forEach(CompletableFuture::join);
    }
  }
}

void check(AsyncResultSet answer, String expected) {
  var found = IntStream.range(0, 6).mapToObj(answer.one()::getString).collect(Collectors.joining(","));
  if (!found.equals(expected)) {
    throw new AssertionError("found " + found + ", expected " + expected);
  }
}
