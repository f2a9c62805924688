//! Tables load as older versions of Cassandra print them, in cqlsh and in a snapshot's `schema.cql`.

use crate::client::Client;

const COMMON: &str = "bloom_filter_fp_chance = 0.01 AND caching = {'keys': 'ALL', 'rows_per_partition': 'NONE'} \
    AND comment = '' AND crc_check_chance = 1.0 AND default_time_to_live = 60 AND gc_grace_seconds = 864000 \
    AND max_index_interval = 2048 AND memtable_flush_period_in_ms = 0 AND min_index_interval = 128 \
    AND compaction = {'class': 'org.apache.cassandra.db.compaction.SizeTieredCompactionStrategy', \
    'max_threshold': '32', 'min_threshold': '4'} \
    AND compression = {'chunk_length_in_kb': '64', 'class': 'org.apache.cassandra.io.compress.LZ4Compressor'}";

const OF_3_11: &str = "dclocal_read_repair_chance = 0.1 AND read_repair_chance = 0.0 \
    AND speculative_retry = '99PERCENTILE'";
const OF_4_0: &str = "additional_write_policy = '99p' AND cdc = false AND extensions = {} \
    AND read_repair = 'BLOCKING' AND speculative_retry = '99p'";

#[test]
fn each_version_gives_the_same_table() {
    let id = "ID = 5a1c395e-b41f-11e5-9f22-ba0be0483c18";
    let printed = [
        (OF_3_11.to_owned(), 2),
        (format!("{id} AND {OF_3_11} AND cdc = false AND extensions = {{  }}"), 2),
        (OF_4_0.to_owned(), 0),
        (format!("{id} AND {OF_4_0} AND memtable = 'default'"), 0),
    ];
    let create = "CREATE TABLE IF NOT EXISTS dml.t (k int, c int, v text, gone int, PRIMARY KEY (k, c)) \
        WITH CLUSTERING ORDER BY (c DESC)";
    let drop = "ALTER TABLE dml.t DROP gone USING TIMESTAMP 1500000000000000";
    let expected = Client::new(&[&format!("{create} AND {COMMON}"), drop]).run("DESCRIBE t").cells;
    for (options, warnings) in printed {
        let mut client = Client::new(&[]);
        assert_eq!(client.run(&format!("{create} AND {options} AND {COMMON};")).warnings.len(), warnings, "{options}");
        client.run(drop);
        assert_eq!(client.run("DESCRIBE t").cells, expected, "{options}");
    }
}
