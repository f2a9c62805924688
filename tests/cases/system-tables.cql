-- The system tables have Cassandra's columns, and can be queried like any other.
SELECT key, bootstrapped, cql_version, data_center, rack, native_protocol_version, partitioner FROM system.local;
SELECT count(*), count(host_id), count(schema_version), count(tokens) FROM system.local WHERE key = 'local';
SELECT * FROM system.local WHERE key = 'remote';
SELECT * FROM system.peers;
SELECT * FROM system.peers_v2 WHERE peer = '127.0.0.2' AND peer_port = 7000;
SELECT * FROM system.size_estimates WHERE keyspace_name = 'nothing';
SELECT * FROM system_schema.scylla_tables;
SELECT * FROM system_schema.keyspaces WHERE keyspace_name IN ('system', 'system_schema', 'system_virtual_schema');
SELECT * FROM system_schema.tables WHERE keyspace_name = 'system' AND table_name = 'local';
SELECT table_name, id, comment, gc_grace_seconds FROM system_schema.tables WHERE keyspace_name = 'system_schema';
-- page 50
SELECT table_name, column_name, kind, position, type FROM system_schema.columns WHERE keyspace_name = 'system_schema';
SELECT * FROM system_virtual_schema.keyspaces WHERE keyspace_name = 'system_virtual_schema';
SELECT * FROM system_virtual_schema.tables WHERE keyspace_name = 'system_virtual_schema';
SELECT * FROM system_virtual_schema.columns WHERE keyspace_name = 'system_virtual_schema' AND table_name = 'tables';
INSERT INTO system_virtual_schema.keyspaces (keyspace_name) VALUES ('x');
TRUNCATE system_virtual_schema.keyspaces;

CREATE TABLE a (k int PRIMARY KEY, v text);
CREATE TABLE b (k int PRIMARY KEY, v text, w int);
-- page 2
SELECT table_name, column_name FROM system_schema.columns WHERE keyspace_name = 'replay';
SELECT table_name, column_name FROM system_schema.columns WHERE keyspace_name = 'replay' AND table_name > 'a';
SELECT column_name FROM system_schema.columns WHERE keyspace_name = 'replay' AND table_name = 'b' AND column_name >= 'v'
  ORDER BY table_name DESC;
SELECT table_name FROM system_schema.columns WHERE keyspace_name = 'replay' AND column_name = 'w' ALLOW FILTERING;
SELECT DISTINCT keyspace_name FROM system_schema.tables WHERE keyspace_name = 'replay';
SELECT keyspace_name FROM system_schema.tables WHERE token(keyspace_name) = token('replay');
ALTER TABLE a ADD x int;
DROP TABLE b;
SELECT table_name, column_name FROM system_schema.columns WHERE keyspace_name = 'replay';
SELECT * FROM system_schema.indexes WHERE keyspace_name = 'replay' AND table_name = 'a';
SELECT * FROM system_schema.views WHERE keyspace_name = 'replay';
