//! CQL text and a schema in, a plan or Cassandra's refusal out.
