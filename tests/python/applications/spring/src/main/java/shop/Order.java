package shop;

import java.util.List;
import java.util.Map;
import org.springframework.data.annotation.Version;
import org.springframework.data.cassandra.core.cql.Ordering;
import org.springframework.data.cassandra.core.cql.PrimaryKeyType;
import org.springframework.data.cassandra.core.mapping.Frozen;
import org.springframework.data.cassandra.core.mapping.PrimaryKeyColumn;
import org.springframework.data.cassandra.core.mapping.SaiIndexed;
import org.springframework.data.cassandra.core.mapping.Table;
import org.springframework.data.cassandra.core.mapping.UserDefinedType;

@Table("orders")
record Order(
    @PrimaryKeyColumn(type = PrimaryKeyType.PARTITIONED, ordinal = 0) String customer,
    @PrimaryKeyColumn(ordering = Ordering.DESCENDING, ordinal = 1) int number,
    @SaiIndexed String state,
    List<@Frozen Line> lines,
    Map<String, String> notes,
    @Version Long version) {

  @UserDefinedType
  record Line(String article, int count) {}

  Order paid() {
    return new Order(customer, number, "paid", lines, notes, version);
  }
}
