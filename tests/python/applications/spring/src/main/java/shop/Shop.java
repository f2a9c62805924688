package shop;

import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.dao.OptimisticLockingFailureException;
import org.springframework.data.cassandra.core.query.CassandraPageRequest;
import org.springframework.util.Assert;

@SpringBootApplication
public class Shop {
  public static void main(String[] arguments) {
    try (var context = SpringApplication.run(Shop.class, arguments)) {
      roundTrip(context.getBean(Orders.class));
    }
  }

  static void roundTrip(Orders orders) {
    var lines = List.of(new Order.Line("tea", 2));
    var fresh = IntStream.range(0, 5).mapToObj(at -> new Order("ada", at, "open", lines, Map.of("door", "red"), null));
    var saved = fresh.map(orders::save).toList().reversed();
    var first = orders.findByCustomer("ada", CassandraPageRequest.first(3));
    Assert.state(first.getContent().equals(saved.subList(0, 3)), "the first page");
    var second = orders.findByCustomer("ada", first.nextPageable());
    Assert.state(second.getContent().equals(saved.subList(3, 5)), "the second page");

    var paid = orders.save(saved.getFirst().paid());
    Assert.state(orders.findByState("paid").equals(List.of(paid)), "the index");
    try {
      orders.save(saved.getFirst());
      throw new AssertionError("a stale version has been saved");
    } catch (OptimisticLockingFailureException _) {
      orders.delete(saved.get(1));
    }
    Assert.state(orders.count() == 4, "the count");
  }
}
