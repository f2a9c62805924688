-- serve --config tests/cases/guardrails.yaml
-- Recorded from a Cassandra that had the settings in that file.
CREATE ROLE guarded WITH LOGIN = true AND PASSWORD = 'guarded';
-- as guarded
CREATE KEYSPACE g1 WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 5};
CREATE KEYSPACE g1 WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 0};
CREATE KEYSPACE g1 WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
ALTER KEYSPACE g1 WITH replication = {'class': 'NetworkTopologyStrategy', 'datacenter1': 5};
CREATE KEYSPACE g2 WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};

CREATE TABLE x (k int PRIMARY KEY, a int, b int, c int, d int, e int, f int, g int, h int);
CREATE TABLE x (k int PRIMARY KEY, v int) WITH gc_grace_seconds = 1;
CREATE TABLE x (k int PRIMARY KEY, v int) WITH compression = {'enabled': false};
CREATE TABLE x (k int PRIMARY KEY, v int) WITH COMPACT STORAGE;
CREATE TABLE x (k int PRIMARY KEY, v int) WITH compaction = {'class': 'TimeWindowCompactionStrategy'};
CREATE TABLE x (k int PRIMARY KEY, v vector<float, 4>);
CREATE TABLE x (k int PRIMARY KEY, v list<frozen<vector<float, 4>>>);
CREATE TABLE t (k int, c int, d int, v text, l list<int>, s frozen<set<int>>, m map<text, int>, PRIMARY KEY (k, c, d))
    WITH default_time_to_live = 5 AND comment = 'kept';
SELECT default_time_to_live, comment FROM system_schema.tables WHERE keyspace_name = 'replay';
ALTER TABLE t ADD (y int, z int);
ALTER TABLE t ADD y vector<float, 4>;
ALTER TABLE t ADD y int;
ALTER TABLE t WITH gc_grace_seconds = 1;
ALTER TABLE t WITH compression = {'enabled': false};
CREATE TABLE u (a int, b int, v int, PRIMARY KEY ((a, b)));
CREATE TABLE w (k int PRIMARY KEY, v int);
CREATE TABLE x (k int PRIMARY KEY, v int);
DROP TABLE w;
TRUNCATE w;

CREATE TYPE three (a int, b int, c int);
CREATE TYPE two (a int, b int);
ALTER TYPE two ADD c int;
CREATE CUSTOM INDEX ON u (v) USING 'org.apache.cassandra.index.sasi.SASIIndex';
CREATE INDEX by_v ON u (v);
CREATE INDEX by_a ON u (a);
CREATE INDEX by_b ON u (b);
CREATE INDEX ON u (b);
CREATE MATERIALIZED VIEW one AS SELECT * FROM w WHERE k IS NOT NULL AND v IS NOT NULL PRIMARY KEY (v, k);
CREATE MATERIALIZED VIEW other AS SELECT * FROM w WHERE k IS NOT NULL AND v IS NOT NULL PRIMARY KEY (k, v);

INSERT INTO t (k, c, d) VALUES (1, 1, 1) USING TIMESTAMP 1;
BEGIN BATCH INSERT INTO t (k, c, d) VALUES (1, 1, 1) USING TIMESTAMP 1 APPLY BATCH;
INSERT INTO t (k, c, d, l, s) VALUES (1, 1, 1, [1, 2, 3], {1, 2, 3});
INSERT INTO t (k, c, d, l) VALUES (1, 1, 2, [1, 2, 3, 4]);
INSERT INTO t (k, c, d, s) VALUES (1, 1, 2, {1, 2, 3, 4});
INSERT INTO t (k, c, d, l) VALUES (1, 1, 2, [1, 2, 3, 4]) IF NOT EXISTS;
INSERT INTO t (k, c, d, v) VALUES (1, 1, 2, 'fifty-one letters are one more than this may have..');
UPDATE t SET m['fifty-one letters are one more than this may have..'] = 1 WHERE k = 1 AND c = 1 AND d = 2;
UPDATE t SET l[0] = 5 WHERE k = 1 AND c = 1 AND d = 1;
UPDATE t SET l = l - [1] WHERE k = 1 AND c = 1 AND d = 1;
DELETE l[0] FROM t WHERE k = 1 AND c = 1 AND d = 1;
UPDATE u SET v = 1 WHERE a IN (1, 2) AND b IN (1, 2, 3);
DELETE FROM t WHERE k = 1 AND c IN (1, 2) AND d IN (1, 2, 3);

SELECT k, c, d, l FROM t WHERE k IN (1, 2, 3);
SELECT k FROM t WHERE k IN (1, 2, 3, 4);
SELECT k FROM t WHERE k = 1 AND c IN (1, 2) AND d IN (1, 2, 3);
SELECT v FROM u WHERE a IN (1, 2) AND b IN (1, 2, 3);
SELECT k FROM t GROUP BY k;
SELECT k FROM t WHERE c = 1 ALLOW FILTERING;
SELECT key FROM system.local WHERE rack = 'rack1' ALLOW FILTERING;
SELECT v FROM u WHERE v = 1;
-- page 7001
SELECT k FROM t;

-- as cassandra
SELECT k FROM t WHERE c = 1 GROUP BY k ALLOW FILTERING;
DROP ROLE guarded;
