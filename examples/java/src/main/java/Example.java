import com.datastax.oss.driver.api.core.CqlSession;
import java.net.InetSocketAddress;

/// Writes a row and reads it back:
///
///     mvn compile dependency:copy-dependencies
///     java --class-path 'target/classes:target/dependency/*' Example 127.0.0.1 9042
void main(String[] arguments) {
  var address = new InetSocketAddress(arguments[0], Integer.parseInt(arguments[1]));
  try (var session = CqlSession.builder().addContactPoint(address).withLocalDatacenter("datacenter1").build()) {
    session.execute("CREATE KEYSPACE IF NOT EXISTS hello WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}");
    session.execute("CREATE TABLE IF NOT EXISTS hello.greetings (sender text PRIMARY KEY, words text)");
    var insert = session.prepare("INSERT INTO hello.greetings (sender, words) VALUES (?, ?)");
    var select = session.prepare("SELECT words FROM hello.greetings WHERE sender = ?");
    session.execute(insert.bind("java", "Hello from java"));
    IO.println(session.execute(select.bind("java")).one().getString("words"));
  }
}
