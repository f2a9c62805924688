-- The tables for monitoring have Cassandra's columns, and take no writes.
SELECT table_name, column_name, kind, position, type FROM system_virtual_schema.columns WHERE keyspace_name = 'system_views' AND table_name IN ('caches', 'clients', 'coordinator_read_latency', 'coordinator_scan_latency', 'coordinator_write_latency', 'disk_usage', 'max_sstable_size', 'rows_per_read', 'settings', 'snapshots', 'sstable_tasks', 'thread_pools', 'tombstones_per_read');
SELECT table_name, column_name, kind, position, type FROM system_schema.columns WHERE keyspace_name = 'system_traces';
SELECT table_name, column_name, kind, position, type FROM system_schema.columns WHERE keyspace_name = 'system' AND table_name = 'table_estimates';
SELECT * FROM system_traces.sessions WHERE session_id = 00000000-0000-1000-8000-000000000000;
SELECT * FROM system_traces.events WHERE session_id = 00000000-0000-1000-8000-000000000000;
SELECT * FROM system.table_estimates WHERE keyspace_name = 'nothing';
SELECT * FROM system_views.settings WHERE name IN ('cluster_name', 'read_request_timeout', 'slow_query_log_timeout');
SELECT * FROM system_views.disk_usage WHERE keyspace_name = 'nothing' AND table_name = 'nothing';
INSERT INTO system_views.disk_usage (keyspace_name, table_name, mebibytes) VALUES ('a', 'b', 1);
TRUNCATE system_views.thread_pools;
