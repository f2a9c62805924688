-- Storage-attached indexes on each sort of type, with text options, and beside a legacy index.

CREATE TABLE t (k int PRIMARY KEY, i tinyint, g bigint, r varint, x decimal, o double, t timestamp, y date, j timeuuid, u uuid, p inet, z boolean, q frozen<tuple<int, text>>);

CREATE INDEX ON t (i) USING 'sai';

CREATE INDEX ON t (g) USING 'sai';

CREATE INDEX ON t (r) USING 'sai';

CREATE INDEX ON t (x) USING 'sai';

CREATE INDEX ON t (o) USING 'sai';

CREATE INDEX ON t (t) USING 'sai';

CREATE INDEX ON t (y) USING 'sai';

CREATE INDEX ON t (j) USING 'sai';

CREATE INDEX ON t (u) USING 'sai';

CREATE INDEX ON t (p) USING 'sai';

CREATE INDEX ON t (z) USING 'sai';

CREATE INDEX ON t (q) USING 'sai';

CREATE TABLE name (k int PRIMARY KEY, lower text, normal text, plain text, tags set<text>, m map<text, text>, n int);

CREATE INDEX ON name (lower) USING 'sai' WITH OPTIONS = {'case_sensitive': 'false'};

CREATE INDEX ON name (normal) USING 'sai' WITH OPTIONS = {'normalize': 'true'};

CREATE INDEX ON name (plain) USING 'sai' WITH OPTIONS = {'ascii': 'true', 'case_sensitive': 'false'};

CREATE INDEX ON name (tags) USING 'sai' WITH OPTIONS = {'case_sensitive': 'false'};

CREATE INDEX ON name (keys(m)) USING 'sai' WITH OPTIONS = {'case_sensitive': 'false'};

CREATE INDEX ON name (n);

-- sleep 2

BEGIN BATCH INSERT INTO t (k, i, g, r, x, o, t, y, j, u, p, z, q) VALUES (1, -128, -9223372036854775808, -100000000000000000000000001, -0.5, -Infinity, '1969-12-31', '1969-12-31', 00000000-0000-1000-8000-000000000000, 00000000-0000-1000-8000-000000000000, '10.0.0.1', true, (1, 'a')); INSERT INTO t (k, i, g, r, x, o, t, y, j, u, p, z, q) VALUES (2, 0, 0, 100000000000000000000000001, 1.00, -0.0, '2020-01-01', '2020-01-01', ffffffff-0000-1000-8000-000000000000, ffffffff-0000-1000-8000-000000000000, '10.0.0.2', false, (1, 'b')); INSERT INTO t (k, i, g, r, x, o, t, y, j, u, p, z, q) VALUES (3, 127, 9223372036854775807, 100000000000000000000000002, 1.000000000000000000000000000001, 0.0, '2020-01-02', '2020-01-02', 00000000-0001-1000-8000-000000000000, 00000000-0001-1000-8000-000000000000, '192.168.0.1', true, (2, null)); APPLY BATCH;

SELECT k FROM t WHERE i > -128;

SELECT k FROM t WHERE i >= -128 AND i < 127;

SELECT k FROM t WHERE g <= 0;

SELECT k FROM t WHERE g = 9223372036854775807;

SELECT k FROM t WHERE r > 100000000000000000000000001;

SELECT k FROM t WHERE r = 100000000000000000000000001;

SELECT k FROM t WHERE r < 0;

SELECT k FROM t WHERE x = 1.0;

SELECT k FROM t WHERE x > 1;

SELECT k FROM t WHERE o < 0.0;

SELECT k FROM t WHERE o = 0.0;

SELECT k FROM t WHERE t < '2020-01-02' AND y > '1970-01-01';

SELECT k FROM t WHERE j > ffffffff-0000-1000-8000-000000000000;

SELECT k FROM t WHERE u = ffffffff-0000-1000-8000-000000000000;

SELECT k FROM t WHERE u > ffffffff-0000-1000-8000-000000000000;

SELECT k FROM t WHERE p > '10.0.0.1';

SELECT k FROM t WHERE z = true;

SELECT k FROM t WHERE z > false;

SELECT k FROM t WHERE z = true AND g > 0 AND i > 0;

SELECT k FROM t WHERE q = (1, 'b');

SELECT k FROM t WHERE q > (1, 'a');

SELECT k FROM t WHERE i > 5 AND i < 2;

BEGIN BATCH INSERT INTO name (k, lower, normal, plain, tags, m, n) VALUES (1, 'Straße', 'Café', 'Ærøskøbing', {'Red', 'green'}, {'Key': 'Value'}, 1); INSERT INTO name (k, lower, normal, plain, tags, m, n) VALUES (2, 'STRAßE', 'Café', 'AEROSKOBING', {'RED'}, {'KEY': 'value'}, 1); INSERT INTO name (k, lower, normal, plain, tags, m, n) VALUES (3, 'ΟΔΟΣ', 'café', 'Łódź «Þ» Ж', {'blue'}, {'other': 'Value'}, 2); APPLY BATCH;

SELECT k FROM name WHERE lower = 'straße';

SELECT k FROM name WHERE lower = 'strasse';

SELECT k FROM name WHERE lower = 'οδος';

SELECT k FROM name WHERE lower > 'STRAßE' ALLOW FILTERING;

SELECT k FROM name WHERE lower IN ('straße', 'Straße') ALLOW FILTERING;

SELECT k FROM name WHERE normal = 'Café';

SELECT k FROM name WHERE normal = 'Café';

SELECT k FROM name WHERE plain = 'æroskobing';

SELECT k FROM name WHERE plain = 'lodz "th" ж';

SELECT k FROM name WHERE tags CONTAINS 'red';

SELECT k FROM name WHERE tags CONTAINS 'red' AND tags CONTAINS 'GREEN';

SELECT k FROM name WHERE m CONTAINS KEY 'key';

SELECT k FROM name WHERE m CONTAINS 'Value' ALLOW FILTERING;

SELECT k FROM name WHERE k = 2 AND lower = 'Straße';

SELECT k FROM name WHERE lower = 'straße' AND n = 1;

-- instead SELECT k FROM name WHERE lower = 'straße'
SELECT k FROM name WHERE lower = 'straße' AND n = 1 ALLOW FILTERING;

-- Clustering values that their sortable form does not give back.

CREATE TABLE keyed (k int, x decimal, r varint, q frozen<tuple<int, text>>, f frozen<set<int>>, v int, PRIMARY KEY (k, x, r, q, f)) WITH CLUSTERING ORDER BY (x ASC, r DESC, q DESC, f ASC);

CREATE INDEX ON keyed (x) USING 'sai';

CREATE INDEX ON keyed (r) USING 'sai';

CREATE INDEX ON keyed (q) USING 'sai';

CREATE INDEX ON keyed (full(f));

-- sleep 2

INSERT INTO keyed (k, x, r, q, f) VALUES (1, 1.50, 300, (1, 'a'), {1, 2});

UPDATE keyed SET v = 1 WHERE k = 2 AND x = -2 AND r = -7 AND q = (2, 'b') AND f = {3};

SELECT k FROM keyed WHERE x = 1.50;

SELECT k FROM keyed WHERE r < 0;

SELECT k FROM keyed WHERE r = 300;

SELECT k FROM keyed WHERE q = (2, 'b');

SELECT k FROM keyed WHERE f = {1, 2};
