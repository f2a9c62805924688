-- A column that descends in the base orders the values of an IN on a view's partition key.
CREATE TABLE t (k int, c int, d int, PRIMARY KEY (k, c, d)) WITH CLUSTERING ORDER BY (c DESC, d ASC);
CREATE MATERIALIZED VIEW m AS SELECT * FROM t WHERE k IS NOT NULL AND c IS NOT NULL AND d IS NOT NULL PRIMARY KEY ((d, c), k);
-- sleep 1
BEGIN BATCH INSERT INTO t (k, c, d) VALUES (1, 1, 1); INSERT INTO t (k, c, d) VALUES (1, 2, 1); INSERT INTO t (k, c, d) VALUES (1, 3, 1); INSERT INTO t (k, c, d) VALUES (1, 1, 2); INSERT INTO t (k, c, d) VALUES (1, 3, 2); APPLY BATCH;
SELECT * FROM m WHERE c IN (1, 3, 2) AND d IN (2, 1);
-- page 1
SELECT * FROM m WHERE c IN (1, 3, 2) AND d IN (2, 1);
