-- ANN OF gives the rows whose present vectors are most like one, among those that pass the restrictions.

CREATE TABLE t (k int, c int, s vector<float, 2> STATIC, cos vector<float, 2>, dot vector<float, 2>, far vector<float, 2>, bare vector<float, 2>, ints vector<int, 2>, tag text, n int, old int, v int, PRIMARY KEY (k, c));

CREATE INDEX ON t (s) USING 'sai';

CREATE INDEX ON t (cos) USING 'sai';

CREATE INDEX ON t (dot) USING 'sai' WITH OPTIONS = {'similarity_function': 'dot_product'};

CREATE INDEX ON t (far) USING 'sai' WITH OPTIONS = {'similarity_function': 'euclidean'};

CREATE INDEX ON t (tag) USING 'sai';

CREATE INDEX ON t (n) USING 'sai';

CREATE INDEX ON t (old);

CREATE TABLE keyed (k vector<float, 2>, j int, c vector<float, 2>, PRIMARY KEY ((k, j), c));

CREATE INDEX ON keyed (k) USING 'sai';

CREATE INDEX ON keyed (c) USING 'sai';

-- sleep 2

SELECT k, c FROM t ORDER BY cos ANN OF [1, 0] LIMIT 3;

BEGIN BATCH INSERT INTO t (k, c, cos, dot, far, tag, n, old) VALUES (1, 1, [1, 0], [1, 0], [1, 0], 'a', 1, 1); INSERT INTO t (k, c, cos, dot, far, tag, n, old) VALUES (1, 2, [4, 1], [4, 1], [4, 1], 'b', 2, 2); INSERT INTO t (k, c, cos, dot, far, tag, n, old) VALUES (1, 3, [0.5, 0.5], [0.5, 0.5], [0.5, 0.5], 'a', 3, 3); INSERT INTO t (k, c, cos, dot, far, tag, n, old) VALUES (2, 1, [-1, 0.25], [-1, 0.25], [-1, 0.25], 'b', 4, 4); INSERT INTO t (k, c, cos, dot, far, tag, n, old) VALUES (3, 1, [0, 2], [0, 2], [0, 2], 'a', 5, 5); INSERT INTO t (k, c, cos, dot, far, tag, n, old) VALUES (4, 1, [2, 3], [2, 3], [2, 3], 'b', 6, 6); APPLY BATCH;

INSERT INTO t (k, c, tag, s) VALUES (5, 1, 'a', [1, 1]);

UPDATE t SET s = [1, 3] WHERE k = 1;

SELECT k, c FROM t ORDER BY cos ANN OF [1, 0] LIMIT 3;

SELECT k, c FROM t ORDER BY dot ANN OF [1, 0] LIMIT 3;

SELECT k, c FROM t ORDER BY far ANN OF [1, 0] LIMIT 3;

SELECT k, c FROM t ORDER BY far ANN OF [0, 0] LIMIT 1000;

SELECT k, c FROM t ORDER BY s ANN OF [0, 1] LIMIT 10;

SELECT JSON k, similarity_cosine(cos, [0, 1]) AS score FROM t ORDER BY cos ANN OF [0, 1] LIMIT 1;

SELECT * FROM t ORDER BY cos ANN OF [0, 1] LIMIT 1;

-- bind 0x3f80000000000000 0x00000002
SELECT k, c FROM t ORDER BY cos ANN OF ? LIMIT ?;

SELECT k, c FROM t WHERE tag = 'a' ORDER BY cos ANN OF [1, 0] LIMIT 10;

SELECT k, c FROM t WHERE tag = 'b' AND n > 2 ORDER BY cos ANN OF [1, 0] LIMIT 1;

SELECT k, c FROM t WHERE tag = 'z' ORDER BY cos ANN OF [1, 0] LIMIT 1;

SELECT k, c FROM t WHERE k = 1 AND c > 1 ORDER BY cos ANN OF [0, 1] LIMIT 5;

SELECT k, c FROM t WHERE k = 1 AND tag = 'a' ORDER BY cos ANN OF [0, 1] LIMIT 5;

SELECT k, c FROM t WHERE token(k) > 0 ORDER BY cos ANN OF [0, 1] LIMIT 5;

-- page 2

SELECT k, c FROM t ORDER BY cos ANN OF [1, 0] LIMIT 2;

-- page 5000

-- What is refused.

SELECT k, c FROM t ORDER BY cos ANN OF [1, 0];

SELECT k, c FROM t ORDER BY cos ANN OF [1, 0] LIMIT 1001;

SELECT k, c FROM t ORDER BY cos ANN OF [1, 0] PER PARTITION LIMIT 1 LIMIT 1;

SELECT k, c FROM t ORDER BY cos ANN OF [1, 0] DESC LIMIT 1;

SELECT k, c FROM t ORDER BY cos ANN OF [1, 0], c LIMIT 1;

SELECT k, c FROM t ORDER BY cos ANN OF [1, 0], far ANN OF [1, 0] LIMIT 1;

SELECT k, c FROM t ORDER BY cos ANN OF [1, 0, 0] LIMIT 1;

SELECT k, c FROM t ORDER BY cos ANN OF null LIMIT 1;

-- bind unset
SELECT k, c FROM t ORDER BY cos ANN OF ? LIMIT 1;

SELECT k, c FROM t ORDER BY bare ANN OF [1, 0] LIMIT 1;

SELECT k, c FROM t ORDER BY ints ANN OF [1, 0] LIMIT 1;

SELECT k, c FROM t ORDER BY n ANN OF 1 LIMIT 1;

SELECT count(*) FROM t ORDER BY cos ANN OF [1, 0] LIMIT 1;

SELECT k, c FROM t GROUP BY k ORDER BY cos ANN OF [1, 0] LIMIT 1;

SELECT DISTINCT k FROM t ORDER BY cos ANN OF [1, 0] LIMIT 1;

SELECT DISTINCT k FROM t ORDER BY s ANN OF [1, 0] LIMIT 1;

SELECT k, c FROM t WHERE v = 1 ORDER BY cos ANN OF [1, 0] LIMIT 1 ALLOW FILTERING;

SELECT k, c FROM t WHERE c = 1 ORDER BY cos ANN OF [1, 0] LIMIT 1 ALLOW FILTERING;

SELECT k, c FROM t WHERE k > 1 ORDER BY cos ANN OF [1, 0] LIMIT 1 ALLOW FILTERING;

SELECT k, c FROM t WHERE k IN (1, 2) ORDER BY cos ANN OF [1, 0] LIMIT 1;

SELECT k, c FROM t WHERE old = 1 ORDER BY cos ANN OF [1, 0] LIMIT 1;

SELECT k, c FROM t WHERE cos = [1, 0] ORDER BY cos ANN OF [1, 0] LIMIT 1;

SELECT k, c FROM t WHERE cos = [1, 0];

SELECT k, c FROM t WHERE cos > [1, 0] ALLOW FILTERING;

-- Cassandra fails inside on these.

-- instead SELECT k, c FROM t WHERE n = 4
SELECT k, c FROM t WHERE old = 4 ORDER BY cos ANN OF [1, 0] LIMIT 1 ALLOW FILTERING;

-- instead error 0x2200
SELECT k, c FROM t ORDER BY cos ANN OF [0, 0] LIMIT 1;

-- instead error 0x2200
SELECT k, c FROM t ORDER BY far ANN OF [NaN, 0] LIMIT 1;

-- instead error 0x2200
INSERT INTO t (k, c, cos) VALUES (9, 9, [0, 0]);

-- instead error 0x2200
INSERT INTO t (k, c, far) VALUES (9, 9, [Infinity, 0]) IF NOT EXISTS;

-- instead error 0x2200
UPDATE t SET s = [1e18, 0] WHERE k = 9;

-- Replaced and deleted vectors do not count.

UPDATE t SET cos = [-1, -1] WHERE k = 1 AND c = 1;

UPDATE t SET cos = [10, 1] WHERE k = 2 AND c = 1;

DELETE cos FROM t WHERE k = 1 AND c = 2;

DELETE FROM t WHERE k = 4;

SELECT k, c FROM t ORDER BY cos ANN OF [1, 0] LIMIT 2;

SELECT k, c FROM t ORDER BY cos ANN OF [1, 0] LIMIT 10;

BEGIN BATCH INSERT INTO keyed (k, j, c) VALUES ([1, 0], 1, [1, 0]); INSERT INTO keyed (k, j, c) VALUES ([1, 0], 1, [0, 1]); INSERT INTO keyed (k, j, c) VALUES ([0, 1], 1, [1, 1]); APPLY BATCH;

SELECT * FROM keyed ORDER BY k ANN OF [0, 1] LIMIT 3;

SELECT * FROM keyed ORDER BY c ANN OF [0, 1] LIMIT 2;
