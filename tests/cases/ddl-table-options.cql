-- Table options: what is refused, and how the rest reads back.
CREATE TABLE t (k int PRIMARY KEY);
ALTER TABLE t WITH colour = 'red';
ALTER TABLE t WITH comment = {};
ALTER TABLE t WITH caching = 'all';
ALTER TABLE t WITH comment = 'a' AND comment = 'b';
ALTER TABLE t WITH read_repair = none;
ALTER TABLE t WITH gc_grace_seconds = 1.5;
ALTER TABLE t WITH gc_grace_seconds = -1;
ALTER TABLE t WITH default_time_to_live = -1;
ALTER TABLE t WITH default_time_to_live = 630720001;
ALTER TABLE t WITH bloom_filter_fp_chance = 0;
ALTER TABLE t WITH bloom_filter_fp_chance = 1.5;
ALTER TABLE t WITH crc_check_chance = 2;
ALTER TABLE t WITH min_index_interval = 0;
ALTER TABLE t WITH max_index_interval = 100;
ALTER TABLE t WITH memtable_flush_period_in_ms = -1;
ALTER TABLE t WITH memtable = 'nothing';
ALTER TABLE t WITH id = 'x';
ALTER TABLE t WITH id = 00000000-0000-4000-8000-000000000001;
ALTER TABLE t WITH caching = {'keys': 'some'};
ALTER TABLE t WITH caching = {'rows_per_partition': -1};
ALTER TABLE t WITH caching = {'rows': 'ALL'};
ALTER TABLE t WITH speculative_retry = 'often';
ALTER TABLE t WITH speculative_retry = '100p';
ALTER TABLE t WITH additional_write_policy = 'MIN(1ms, 2ms)';
ALTER TABLE t WITH speculative_retry = 'MAX(101p, 2ms)';
ALTER TABLE t WITH compaction = {};
ALTER TABLE t WITH compaction = {'class': 'Nonsense'};
ALTER TABLE t WITH compaction = {'class': 'SizeTieredCompactionStrategy', 'colour': 1};
ALTER TABLE t WITH compaction = {'class': 'SizeTieredCompactionStrategy', 'min_threshold': 'x'};
ALTER TABLE t WITH compaction = {'class': 'SizeTieredCompactionStrategy', 'min_threshold': 0};
ALTER TABLE t WITH compaction = {'class': 'SizeTieredCompactionStrategy', 'min_threshold': 1};
ALTER TABLE t WITH compaction = {'class': 'SizeTieredCompactionStrategy', 'max_threshold': 3};
ALTER TABLE t WITH compaction = {'class': 'SizeTieredCompactionStrategy', 'enabled': 'maybe'};
ALTER TABLE t WITH compaction = {'class': 'SizeTieredCompactionStrategy', 'tombstone_threshold': -0.5};
ALTER TABLE t WITH compaction = {'class': 'SizeTieredCompactionStrategy', 'bucket_low': 2};
ALTER TABLE t WITH compaction = {'class': 'SizeTieredCompactionStrategy', 'provide_overlapping_tombstones': 'x'};
ALTER TABLE t WITH compaction = {'class': 'LeveledCompactionStrategy', 'sstable_size_in_mb': 0};
ALTER TABLE t WITH compaction = {'class': 'LeveledCompactionStrategy', 'fanout_size': 'x'};
ALTER TABLE t WITH compaction = {'class': 'TimeWindowCompactionStrategy', 'compaction_window_unit': 'WEEKS'};
ALTER TABLE t WITH compaction = {'class': 'TimeWindowCompactionStrategy', 'compaction_window_size': 0};
ALTER TABLE t WITH compaction = {'class': 'UnifiedCompactionStrategy', 'scaling_parameters': 'T4, X'};
ALTER TABLE t WITH compaction = {'class': 'UnifiedCompactionStrategy', 'min_threshold': 4};
ALTER TABLE t WITH compaction = {'class': 'UnifiedCompactionStrategy', 'base_shard_count': 0};
ALTER TABLE t WITH compression = {'chunk_length_in_kb': 4};
ALTER TABLE t WITH compression = {'enabled': true};
ALTER TABLE t WITH compression = {'class': ''};
ALTER TABLE t WITH compression = {'class': 'Nonsense'};
ALTER TABLE t WITH compression = {'class': 'LZ4Compressor', 'enabled': false};
ALTER TABLE t WITH compression = {'class': 'LZ4Compressor', 'chunk_length_in_kb': 3};
ALTER TABLE t WITH compression = {'class': 'LZ4Compressor', 'chunk_length_in_kb': 0};
ALTER TABLE t WITH compression = {'class': 'LZ4Compressor', 'chunk_length_in_kb': 'x'};
ALTER TABLE t WITH compression = {'class': 'LZ4Compressor', 'min_compress_ratio': 0.5};
ALTER TABLE t WITH compression = {'class': 'LZ4Compressor', 'colour': 1};
ALTER TABLE t WITH compression = {'class': 'LZ4Compressor', 'lz4_compressor_type': 'x'};
ALTER TABLE t WITH compression = {'class': 'LZ4Compressor', 'lz4_high_compressor_level': 18};
ALTER TABLE t WITH compression = {'class': 'ZstdCompressor', 'compression_level': 23};

ALTER TABLE t WITH comment = '' AND cdc = false AND extensions = {} AND memtable = default;
ALTER TABLE t WITH compaction = {'class': 'LeveledCompactionStrategy', 'sstable_size_in_mb': 10} AND compression = {};
CREATE TABLE u (k int PRIMARY KEY) WITH compaction = {'class': 'LeveledCompactionStrategy', 'enabled': false}
  AND compression = {'class': 'ZstdCompressor', 'compression_level': 5, 'min_compress_ratio': 2}
  AND caching = {'rows_per_partition': '010'} AND speculative_retry = '99.50PERCENTILE' AND additional_write_policy = 'none'
  AND allow_auto_snapshot = 0 AND incremental_backups = 'NO' AND read_repair = 'none' AND comment = $$it's$$;
CREATE TABLE v (k int PRIMARY KEY) WITH compaction = {'class': 'UnifiedCompactionStrategy', 'target_sstable_size': '1GiB'}
  AND compression = {'class': 'SnappyCompressor', 'chunk_length_in_kb': 64, 'enabled': true} AND caching = {}
  AND speculative_retry = 'max(10.9MS , 90p)' AND bloom_filter_fp_chance = 0.0001 AND crc_check_chance = 0
  AND default_time_to_live = '60' AND gc_grace_seconds = 0 AND min_index_interval = 1 AND max_index_interval = 1
  AND memtable_flush_period_in_ms = 60000 AND ID = 5a1c395e-b41f-11e5-9f22-ba0be0483c18;
SELECT table_name, additional_write_policy, allow_auto_snapshot, bloom_filter_fp_chance, caching, cdc, comment, compaction,
  compression, incremental_backups, memtable, read_repair, speculative_retry
  FROM system_schema.tables WHERE keyspace_name = 'replay';
SELECT * FROM system_schema.tables WHERE keyspace_name = 'replay' AND table_name = 'v';
DESCRIBE u;
ALTER TABLE v ADD (a text, b int);
ALTER TABLE v DROP a USING TIMESTAMP 7;
ALTER TABLE v ADD a blob;
DESCRIBE v WITH INTERNALS;
