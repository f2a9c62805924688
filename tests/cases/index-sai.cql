-- Storage-attached indexes answer ranges too, and work together.

CREATE TABLE t (a int, b int, c int, d text, s int STATIC, v int, w text, n int, m map<int, text>, e set<text>, l list<int>, f frozen<list<int>>, PRIMARY KEY ((a, b), c, d)) WITH CLUSTERING ORDER BY (c DESC, d ASC);

CREATE INDEX t_b ON t (b) USING 'sai';

CREATE INDEX t_c ON t (c) USING 'sai';

CREATE INDEX t_d ON t (d) USING 'sai';

CREATE INDEX t_s ON t (s) USING 'sai';

CREATE INDEX t_v ON t (v) USING 'sai';

CREATE INDEX t_w ON t (w) USING 'sai';

CREATE INDEX t_e ON t (e) USING 'sai';

CREATE INDEX t_l ON t (l) USING 'sai';

CREATE INDEX t_keys ON t (keys(m)) USING 'sai';

CREATE INDEX t_values ON t (values(m)) USING 'sai';

CREATE INDEX t_entries ON t (entries(m)) USING 'sai';

CREATE INDEX t_f ON t (full(f)) USING 'sai';

-- sleep 2

BEGIN BATCH INSERT INTO t (a, b, c, d, s, v, w, n, m, e, l, f) VALUES (1, 1, 1, 'x', 1, 1, 'p', 1, {1: 'p', 2: 'q'}, {'p', 'q'}, [1, 1, 2], [1]); INSERT INTO t (a, b, c, d, s, v, w, n, m, e, l, f) VALUES (1, 1, 2, 'y', 1, 2, 'q', 2, {1: 'q'}, {'q'}, [2], [1, 2]); INSERT INTO t (a, b, c, d, s, v, w, n, m, e, l, f) VALUES (1, 1, 3, 'x', 1, 1, '', 1, {3: 'p'}, {'r'}, [3], []); INSERT INTO t (a, b, c, d, s, v, w, n, m, e, l, f) VALUES (1, 2, 1, 'y', 2, 1, 'p', 2, null, null, null, null); INSERT INTO t (a, b, c, d, s, v, w, n, m, e, l, f) VALUES (2, 1, 1, 'x', 1, -3, 'q', 1, {1: 'p'}, {'p'}, [1], [1]); INSERT INTO t (a, b, c, d, s, v, w, n, m, e, l, f) VALUES (3, 2, 2, 'x', null, null, null, 2, {2: 'p'}, {''}, [2, 3], [2]); APPLY BATCH;

INSERT INTO t (a, b, s) VALUES (4, 1, 1);

SELECT a, b, c, d FROM t WHERE v = 1;

SELECT a, b, c, d FROM t WHERE w = '';

SELECT a, b, c, d FROM t WHERE b = 1;

SELECT a, b, c, d FROM t WHERE c = 1;

SELECT a, b, c, d FROM t WHERE d = 'x';

SELECT a, b, c, d FROM t WHERE s = 1;

SELECT a, b, c, d FROM t WHERE m CONTAINS 'p';

SELECT a, b, c, d FROM t WHERE m CONTAINS KEY 1;

SELECT a, b, c, d FROM t WHERE m[1] = 'p';

SELECT a, b, c, d FROM t WHERE e CONTAINS 'q';

SELECT a, b, c, d FROM t WHERE e CONTAINS '';

SELECT a, b, c, d FROM t WHERE l CONTAINS 1;

SELECT a, b, c, d FROM t WHERE f = [1];

SELECT a, b, c, d FROM t WHERE f = [];

SELECT a, b, c, d FROM t WHERE f CONTAINS 1;

SELECT a, b, c, d FROM t WHERE f CONTAINS 1 ALLOW FILTERING;

-- Several restrictions.

SELECT a, b, c, d FROM t WHERE v = 1 AND w = 'p';

SELECT a, b, c, d FROM t WHERE v = 1 AND w = 'p' ALLOW FILTERING;

SELECT a, b, c, d FROM t WHERE v = 1 AND n = 1;

SELECT a, b, c, d FROM t WHERE v = 1 AND n = 1 ALLOW FILTERING;

SELECT a, b, c, d FROM t WHERE v = 1 AND s = 1 AND b = 1 AND d = 'x';

SELECT a, b, c, d FROM t WHERE e CONTAINS 'p' AND e CONTAINS 'q';

SELECT a, b, c, d FROM t WHERE m CONTAINS 'p' AND m CONTAINS KEY 1 AND m[2] = 'q' ALLOW FILTERING;

SELECT a, b, c, d FROM t WHERE v > 1;

SELECT a, b, c, d FROM t WHERE v >= -3 AND v < 2;

SELECT a, b, c, d FROM t WHERE v >= -3 AND v < 2 ALLOW FILTERING;

SELECT a, b, c, d FROM t WHERE w > 'p';

SELECT a, b, c, d FROM t WHERE v IN (1);

SELECT a, b, c, d FROM t WHERE v IN (1, 2);

SELECT a, b, c, d FROM t WHERE v IN (2, -3, 7) ALLOW FILTERING;

SELECT a, b, c, d FROM t WHERE v IN () ALLOW FILTERING;

SELECT a, b, c, d FROM t WHERE w LIKE 'p%';

SELECT a, b, c, d FROM t WHERE v IS NOT NULL;

SELECT a, b, c, d FROM t WHERE v != 1;

-- With the primary key.

SELECT a, b, c, d FROM t WHERE a = 1 AND v = 1;

SELECT a, b, c, d FROM t WHERE a = 1 AND b = 1 AND v = 1;

SELECT a, b, c, d FROM t WHERE a = 1 AND b = 1 AND c < 3 AND v = 1;

SELECT a, b, c, d FROM t WHERE a = 1 AND b = 1 AND c IN (1, 3) AND v = 1;

SELECT a, b, c, d FROM t WHERE a = 1 AND b = 1 AND d = 'x';

SELECT a, b, c, d FROM t WHERE a = 1 AND b = 1 AND c > 1 AND d = 'x';

SELECT a, b, c, d FROM t WHERE a = 1 AND b = 1 AND d = 'x' AND c > 1;

SELECT a, b, c, d FROM t WHERE a = 1 AND b = 1 AND c > 0 AND d = 'x' AND c < 3 ALLOW FILTERING;

SELECT a, b, c, d FROM t WHERE a IN (1, 2) AND b = 1;

SELECT a, b, c, d FROM t WHERE a IN (1, 2) AND b = 1 AND v = 1;

SELECT a, b, c, d FROM t WHERE a IN (1, 2) AND b = 1 AND v = 1 ALLOW FILTERING;

SELECT a, b, c, d FROM t WHERE a IN (1, 2) AND b = 1 AND v IN (1, -3) ALLOW FILTERING;

SELECT a, b, c, d FROM t WHERE a IN (1, 2) AND v = 1 ALLOW FILTERING;

SELECT a, b, c, d FROM t WHERE b > 1;

SELECT a, b, c, d FROM t WHERE c >= 2;

SELECT a, b, c, d FROM t WHERE c = 1 AND v = 1;

SELECT a, b, c, d FROM t WHERE (c, d) = (1, 'x');

SELECT a, b, c, d FROM t WHERE (c) = (2);

SELECT a, b, c, d FROM t WHERE (c, d) > (1, 'x') ALLOW FILTERING;

SELECT a, b, c, d FROM t WHERE (c, d) IN ((1, 'x'), (2, 'y')) AND v = 1 ALLOW FILTERING;

SELECT a, b, c, d FROM t WHERE token(a, b) > 0 AND v = 1;

SELECT a, b, c, d FROM t WHERE token(a, b) <= 0 AND v = 1;

SELECT a, b, c, d FROM t WHERE token(a, b) <= 0 AND c = 1 AND v = 1;

SELECT a, b, c, d FROM t WHERE token(a, b) > 0 AND d = 'x';

-- With the other clauses.

SELECT a, b, c, d FROM t WHERE a = 1 AND b = 1 AND v = 1 ORDER BY c ASC;

SELECT a, b, c, d FROM t WHERE v = 1 ORDER BY c DESC;

SELECT a, b, c, d FROM t WHERE a = 1 AND b = 1 AND v IN (1, 2) ORDER BY c ASC ALLOW FILTERING;

SELECT DISTINCT a, b, s FROM t WHERE s = 1;

SELECT DISTINCT a, b FROM t WHERE b = 2;

SELECT DISTINCT a, b FROM t WHERE v = 1;

SELECT s FROM t WHERE v = 1;

SELECT a, b, count(*) FROM t WHERE v = 1 GROUP BY a, b;

-- page 2

SELECT a, b, c, d FROM t WHERE v = 1;

SELECT a, b, c, d FROM t WHERE v = 1 LIMIT 2;

SELECT a, b, c, d FROM t WHERE d = 'x' PER PARTITION LIMIT 1;

SELECT a, b, c, d FROM t WHERE m CONTAINS 'p';

-- page 5000

SELECT a, b, c, d FROM t WHERE v = null;

-- bind unset
SELECT a, b, c, d FROM t WHERE v = ?;

-- bind null
SELECT a, b, c, d FROM t WHERE c = ?;

-- bind null 0x70
SELECT a, b, c, d FROM t WHERE m[?] = ?;

-- bind 0x00000001
SELECT a, b, c, d FROM t WHERE b = ?;

SELECT a, b, c, d FROM t WHERE expr(t_v, 'x');

SELECT a, b, c, d FROM t WHERE expr(t_v, 'x') AND expr(t_w, ?);

SELECT a, b, c, d FROM t WHERE expr(absent, 1);

DELETE FROM t WHERE a = 1 AND b = 1 AND expr(t_v, 1);

UPDATE t SET n = 1 WHERE v = 1;

DELETE FROM t WHERE a = 1 AND b = 1 AND d = 'x';

-- Changed and deleted values are no longer found.

UPDATE t SET v = 2, e = e - {'q'}, m[1] = 'z' WHERE a = 1 AND b = 1 AND c = 1 AND d = 'x';

UPDATE t USING TIMESTAMP 1 SET v = 1 WHERE a = 1 AND b = 1 AND c = 2 AND d = 'y';

DELETE FROM t WHERE a = 1 AND b = 1 AND c > 2;

DELETE FROM t WHERE a = 2 AND b = 1;

SELECT a, b, c, d FROM t WHERE v = 1;

SELECT a, b, c, d FROM t WHERE v = 2;

SELECT a, b, c, d FROM t WHERE e CONTAINS 'q';

SELECT a, b, c, d FROM t WHERE m[1] = 'p';

SELECT a, b, c, d FROM t WHERE d = 'x';

SELECT a, b, c, d FROM t WHERE s = 1;
