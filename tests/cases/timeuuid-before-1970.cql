-- A timeuuid between two milliseconds is rounded towards 1970.
CREATE TABLE t (k int, u timeuuid, PRIMARY KEY (k, u));
INSERT INTO t (k, u) VALUES (1, ffffffff-0000-1000-8000-000000000001);
INSERT INTO t (k, u) VALUES (1, 13813fff-1dd2-11b2-8000-000000000001);
INSERT INTO t (k, u) VALUES (1, 138118f1-1dd2-11b2-8000-000000000001);
INSERT INTO t (k, u) VALUES (1, 1381670f-1dd2-11b2-8000-000000000001);
SELECT toUnixTimestamp(u), toTimestamp(u), CAST(u AS timestamp) FROM t;
