package shop;

import java.util.List;
import org.springframework.data.cassandra.repository.MapIdCassandraRepository;
import org.springframework.data.domain.Pageable;
import org.springframework.data.domain.Slice;

interface Orders extends MapIdCassandraRepository<Order> {
  Slice<Order> findByCustomer(String customer, Pageable page);

  List<Order> findByState(String state);
}
