-- serve --partitioner RandomPartitioner
-- Tokens are MD5 digests as varints, which decide the order of a scan. Record this on a Cassandra with that partitioner.
CREATE TABLE t (k text, c int, PRIMARY KEY (k, c));
CREATE TABLE pair (a int, b text, v int, PRIMARY KEY ((a, b)));
BEGIN BATCH INSERT INTO t (k, c) VALUES ('a', 1); INSERT INTO t (k, c) VALUES ('a', 2); INSERT INTO t (k, c) VALUES ('b', 1); INSERT INTO t (k, c) VALUES ('é', 1); INSERT INTO t (k, c) VALUES ('a much longer key than the others', 1); APPLY BATCH;
UPDATE pair SET v = 0 WHERE a IN (1, -1) AND b IN ('', 'x');
SELECT partitioner FROM system.local;
-- page 2
SELECT token(k), k, c FROM t;
SELECT token(a, b), a, b FROM pair;
SELECT DISTINCT k FROM t WHERE token(k) > token('a');
SELECT DISTINCT k FROM t WHERE token(k) >= token('a') AND token(k) < token('b');
SELECT DISTINCT k FROM t WHERE token(k) = token('é');
SELECT DISTINCT k FROM t WHERE token(k) > -1 AND token(k) <= 85070591730234615865843651857942052864;
SELECT DISTINCT k FROM t WHERE token(k) > 85070591730234615865843651857942052864 AND token(k) <= -1;
SELECT DISTINCT k FROM t WHERE token(k) <= 170141183460469231731687303715884105728;
SELECT DISTINCT k FROM t WHERE token(k) < 170141183460469231731687303715884105729;
SELECT DISTINCT k FROM t WHERE token(k) > -2;
SELECT DISTINCT k FROM t WHERE token(k) < -2;
SELECT DISTINCT k FROM t WHERE token(k) <= 0;
SELECT DISTINCT k FROM t WHERE token(k) > token('');
SELECT token('') FROM t LIMIT 1;
-- bind 0x40000000000000000000000000000000
SELECT DISTINCT k FROM t WHERE token(k) > ?;
