-- Comparisons that Cassandra gets wrong, or lets pass.
CREATE TABLE t (k tinyint, c int, v text, d double, m map<float, int>, PRIMARY KEY (k, c));
INSERT INTO t (k, c, v, d, m) VALUES (1, 2, 'a', NaN, {1.0: -1});
INSERT INTO t (k, c, v) VALUES (2, 1, '');

-- It compares a map's values as if they were keys. As floats, -1 and -7 are both NaN.
-- instead UPDATE t SET v = 'b' WHERE k = 1 AND c = 2 IF m = {1.0: -7}
UPDATE t SET v = 'b' WHERE k = 1 AND c = 2 IF m[1.0] = -7;

-- In a filter it passes over all that follows a null.
-- instead SELECT k FROM t WHERE v IN ('a') ALLOW FILTERING
SELECT k FROM t WHERE v IN (null, 'a') ALLOW FILTERING;

-- It does not look at the second condition once the first has failed.
-- instead UPDATE t SET v = 'b' WHERE k = 1 AND c = 2 IF d >= null
UPDATE t SET v = 'b' WHERE k = 1 AND c = 2 IF v = 'z' AND d >= null;

-- It takes any number of bytes for a tinyint in a list of keys.
-- instead error 0x2200
SELECT k FROM t WHERE k IN (1, 0xcafe);

-- It rounds NaN to zero.
-- instead SELECT d AS r FROM t WHERE k = 1
SELECT round(d) AS r FROM t WHERE k = 1;

-- It sorts the rows of JSON * by their text.
-- page 0
-- instead SELECT JSON k, c, d, m, v FROM t WHERE k IN (1, 2) ORDER BY c
SELECT JSON * FROM t WHERE k IN (1, 2) ORDER BY c;

-- In a partition that it reads by key, it finds the deleted elements of a static collection.
CREATE TABLE s (k int, c int, z set<int> STATIC, PRIMARY KEY (k, c));
UPDATE s SET z = {1, 2} WHERE k = 1;
UPDATE s SET z = z - {1} WHERE k = 1;
-- instead SELECT k FROM s WHERE z CONTAINS 1 ALLOW FILTERING
SELECT k FROM s WHERE k = 1 AND z CONTAINS 1 ALLOW FILTERING;

-- After a repeated value of a DESC column, it returns rows that are not listed.
CREATE TABLE m (k int, a int, b int, c int, PRIMARY KEY (k, a, b, c)) WITH CLUSTERING ORDER BY (a DESC, b ASC, c ASC);
INSERT INTO m (k, a, b, c) VALUES (0, 2, 1, 1);
INSERT INTO m (k, a, b, c) VALUES (0, 4, 1, 1);
-- instead SELECT * FROM m WHERE k = 1
SELECT * FROM m WHERE k = 0 AND a IN (1, 3, 3, 5) AND (b) > (0) AND (b, c) < (4, 0);
