-- SASI answers ranges of numbers, and LIKE as far as its mode and analyzer allow.

CREATE TABLE t (k int, c text, s text STATIC, p text, x text, lower text, words text, parts text, tags text, n int, z bigint, v int, PRIMARY KEY (k, c));

CREATE CUSTOM INDEX ON t (c) USING 'org.apache.cassandra.index.sasi.SASIIndex';

CREATE CUSTOM INDEX ON t (s) USING 'org.apache.cassandra.index.sasi.SASIIndex';

CREATE CUSTOM INDEX ON t (p) USING 'org.apache.cassandra.index.sasi.SASIIndex';

CREATE CUSTOM INDEX ON t (x) USING 'org.apache.cassandra.index.sasi.SASIIndex' WITH OPTIONS = {'mode': 'CONTAINS'};

CREATE CUSTOM INDEX ON t (lower) USING 'org.apache.cassandra.index.sasi.SASIIndex' WITH OPTIONS = {'mode': 'CONTAINS', 'analyzer_class': 'org.apache.cassandra.index.sasi.analyzer.NonTokenizingAnalyzer', 'case_sensitive': 'false'};

CREATE CUSTOM INDEX ON t (words) USING 'org.apache.cassandra.index.sasi.SASIIndex' WITH OPTIONS = {'analyzer_class': 'org.apache.cassandra.index.sasi.analyzer.StandardAnalyzer', 'tokenization_locale': 'en', 'tokenization_enable_stemming': 'true', 'tokenization_skip_stop_words': 'true', 'tokenization_normalize_lowercase': 'true'};

CREATE CUSTOM INDEX ON t (parts) USING 'org.apache.cassandra.index.sasi.SASIIndex' WITH OPTIONS = {'mode': 'CONTAINS', 'analyzer_class': 'org.apache.cassandra.index.sasi.analyzer.StandardAnalyzer'};

CREATE CUSTOM INDEX ON t (tags) USING 'org.apache.cassandra.index.sasi.SASIIndex' WITH OPTIONS = {'analyzer_class': 'org.apache.cassandra.index.sasi.analyzer.DelimiterAnalyzer', 'delimiter': '|'};

CREATE CUSTOM INDEX ON t (n) USING 'org.apache.cassandra.index.sasi.SASIIndex';

CREATE CUSTOM INDEX ON t (z) USING 'org.apache.cassandra.index.sasi.SASIIndex' WITH OPTIONS = {'mode': 'SPARSE'};

-- sleep 2

BEGIN BATCH INSERT INTO t (k, c, s, p, x, lower, words, parts, tags, n, z, v) VALUES (1, 'apple', 'north', 'international', 'international', 'Éclair', 'The quick foxes jumped', 'Hello, wide world', 'a b|c||d', 1, 10, 1); INSERT INTO t (k, c, s, p, x, lower, words, parts, tags, n, z, v) VALUES (1, 'apricot', 'north', 'internationale', 'nation', 'ECLAIR', 'Lazy dogs, running', 'hello e-mail 3.14', 'c', 2, 20, 2); INSERT INTO t (k, c, s, p, x, lower, words, parts, tags, n, z, v) VALUES (2, 'banana', 'south', 'inter', '100%', 'éclairs', 'A dog and a fox', 'worldwide', 'A B|d', -1, 30, 1); INSERT INTO t (k, c, s, p, x, lower, words, parts, tags, n, z, v) VALUES (3, 'avocado', null, 'Inter', 'a%b', null, null, null, null, null, null, 1); APPLY BATCH;

SELECT k, c FROM t WHERE p = 'inter';

SELECT k, c FROM t WHERE p LIKE 'inter';

SELECT k, c FROM t WHERE p LIKE 'inter%';

SELECT k, c FROM t WHERE p LIKE 'internationale%';

SELECT k, c FROM t WHERE p LIKE '%ter';

SELECT k, c FROM t WHERE p LIKE '%ter%';

SELECT k, c FROM t WHERE p > 'inter';

SELECT k, c FROM t WHERE p > 'inter' ALLOW FILTERING;

SELECT k, c FROM t WHERE x LIKE '%nation%';

SELECT k, c FROM t WHERE x LIKE '%nation';

SELECT k, c FROM t WHERE x LIKE '%ternational';

SELECT k, c FROM t WHERE x LIKE 'nation%';

SELECT k, c FROM t WHERE x LIKE '%%%';

SELECT k, c FROM t WHERE x LIKE 'a%b';

SELECT k, c FROM t WHERE x LIKE '%';

SELECT k, c FROM t WHERE x LIKE '%%';

SELECT k, c FROM t WHERE x LIKE '';

SELECT k, c FROM t WHERE lower LIKE 'ÉCL%';

SELECT k, c FROM t WHERE lower LIKE '%CLAIR';

SELECT k, c FROM t WHERE lower = 'éclair';

SELECT k, c FROM t WHERE words LIKE 'fox';

SELECT k, c FROM t WHERE words LIKE 'RUNS';

SELECT k, c FROM t WHERE words LIKE 'qui%';

SELECT k, c FROM t WHERE words LIKE 'the';

SELECT k, c FROM t WHERE words LIKE 'the jumping fox';

SELECT k, c FROM t WHERE words LIKE 'fox zebra';

SELECT k, c FROM t WHERE words = 'fox';

SELECT k, c FROM t WHERE words = 'A dog and a fox' ALLOW FILTERING;

SELECT k, c FROM t WHERE parts LIKE '%world%';

SELECT k, c FROM t WHERE parts LIKE '%wide';

SELECT k, c FROM t WHERE parts LIKE 'Hello';

SELECT k, c FROM t WHERE parts LIKE 'mail';

SELECT k, c FROM t WHERE parts LIKE '3.14';

SELECT k, c FROM t WHERE parts LIKE 'wor%';

SELECT k, c FROM t WHERE tags LIKE 'a b';

SELECT k, c FROM t WHERE tags LIKE 'c';

-- Cassandra also gives a row that has one of the tokens, if its partition has the others.

-- instead SELECT k, c FROM t WHERE k = 1 AND c = 'apple'
SELECT k, c FROM t WHERE tags LIKE 'd|c';

SELECT k, c FROM t WHERE c LIKE 'ap%';

SELECT k, c FROM t WHERE k = 1 AND c LIKE 'apr%';

SELECT k, c FROM t WHERE s LIKE 'no%';

SELECT k, c FROM t WHERE n > -1;

SELECT k, c FROM t WHERE n >= -1 AND n < 2;

SELECT k, c FROM t WHERE z > 10 AND z <= 30;

SELECT k, c FROM t WHERE z = 20;

SELECT k, c FROM t WHERE n LIKE 1;

SELECT k, c FROM t WHERE n IN (1, 2);

SELECT k, c FROM t WHERE p LIKE 'inter%' AND n > 0;

SELECT k, c FROM t WHERE p LIKE 'inter%' AND n > 0 ALLOW FILTERING;

SELECT k, c FROM t WHERE p LIKE 'inter%' AND v = 1 ALLOW FILTERING;

SELECT k, c FROM t WHERE k = 1 AND p LIKE 'inter%';

SELECT k, c FROM t WHERE k IN (1, 2) AND p LIKE 'inter%';

SELECT k, c FROM t WHERE k = 1 AND p LIKE 'inter%' ORDER BY c DESC;

SELECT k, c FROM t WHERE p LIKE 'i%' AND p LIKE 'in%';

SELECT k, c FROM t WHERE p = 'inter' AND p LIKE 'in%';

SELECT k, c FROM t WHERE p > 'a' AND p LIKE 'in%';

SELECT k, c FROM t WHERE expr(t_p_idx, 'a');

UPDATE t SET v = 1 WHERE k = 1 AND c LIKE 'a%';

-- bind 0x256e6174696f6e25
SELECT k, c FROM t WHERE x LIKE ?;

-- instead error 0x2200
SELECT k, c FROM t WHERE x LIKE null;

-- Beside SASI, Cassandra ignores an IN.

-- instead SELECT k, c FROM t WHERE k = 1 AND c = 'apricot'
SELECT k, c FROM t WHERE p LIKE 'inter%' AND v IN (2, 3) ALLOW FILTERING;

-- page 1

SELECT k, c FROM t WHERE p LIKE 'inter%';

UPDATE t SET p = 'outer' WHERE k = 1 AND c = 'apple';

DELETE FROM t WHERE k = 2;

SELECT k, c FROM t WHERE p LIKE 'inter%';
