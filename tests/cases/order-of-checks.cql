-- Which error a statement gets when it has two, or when it names no row; and selections that change the rules.
CREATE TABLE t (k int, c int, s int STATIC, z set<int> STATIC, v int, p tuple<int, frozen<list<int>>, uuid>, PRIMARY KEY (k, c));
INSERT INTO t (k, c, s) VALUES (1, 1, 1);
SELECT s, ttl(k) FROM t WHERE k = 1 AND c = 1;
SELECT z[.. null] FROM t WHERE k = 1 AND c = 1;
SELECT s, missing FROM t WHERE k = 1 AND c = 1;
SELECT ttl(k) FROM t WHERE v = 1;
SELECT s, (map<int, int>) {1: 2} FROM t WHERE k = 1 AND c = 1;
SELECT s, (list<int>) [1, 2] FROM t WHERE k = 1 AND c = 1;
SELECT DISTINCT k FROM t WHERE k IN (1, 2) ORDER BY c DESC;
SELECT DISTINCT k FROM t WHERE k = 1 ORDER BY c DESC;
DELETE FROM t WHERE k IN () AND c = null;
UPDATE t SET v = 1 WHERE k IN () AND c = null;
DELETE FROM t WHERE k IN () AND c > null;
INSERT INTO t (k, c, p) VALUES (1, 1, '23:59:59.9');

-- A compact table's missing value is noticed only when the row is written.
CREATE TABLE dense (k int, c int, v int, PRIMARY KEY (k, c)) WITH COMPACT STORAGE;
-- bind 0x00000001
INSERT INTO dense (k, c) VALUES (?, 1);
INSERT INTO dense (k, c, v) VALUES (1, 1, 1);
INSERT INTO dense (k, c) VALUES (1, 1) IF NOT EXISTS;
INSERT INTO dense (k, c) VALUES (1, 2) IF NOT EXISTS;

-- Bound values that are refused before any row is read, or not at all.
-- bind unset
SELECT z[?] FROM t WHERE k = 9;
-- bind null
SELECT z[?..] FROM t WHERE k = 9;
-- bind unset
SELECT (int) ? FROM t WHERE k = 1;
SELECT * FROM t WHERE token(k) > null AND c > 2 AND c < 1 ALLOW FILTERING;
SELECT * FROM t WHERE token(k) > null AND c > 1 AND c < 3 ALLOW FILTERING;
CREATE TABLE lists (k int PRIMARY KEY, l list<smallint>);
-- bind 0x00000001
UPDATE lists SET l[0] = ? WHERE k = 1;

-- A read that no row can pass is checked further only if it selects a static column, and then not always.
SELECT v FROM t WHERE token(k) > null AND c > 2 AND c < 1 ALLOW FILTERING;
SELECT v FROM t WHERE k IN (1, 2) AND c > 2 AND c < 1 ORDER BY c;
SELECT v, s FROM t WHERE k IN (1, 2) AND c > 2 AND c < 1 ORDER BY c;
SELECT * FROM t WHERE k IN (1, 2) AND c IN () ORDER BY c;
SELECT v FROM t WHERE k IN (1, 2) AND c IN () ORDER BY c;

-- These too are noticed only when a row is written.
CREATE TABLE deep (k int, c text, d int, v int, PRIMARY KEY (k, c, d));
-- bind 0x00000001
DELETE v FROM deep WHERE k = ?;
DELETE v FROM deep WHERE k = 1 AND c IN ();
DELETE v FROM deep WHERE k = 1 AND c = 'a' AND d > 1;
DELETE v FROM deep WHERE k = 1 AND c = 'a' AND d > 1 AND d < 0;
DELETE v FROM deep WHERE k = 1 AND c = 'a' IF EXISTS;
BEGIN BATCH UPDATE deep SET v = 1 WHERE k = 1 AND c = 'a' AND d = 1 IF v = null; DELETE v FROM deep WHERE k = 1 AND c = 'a'; APPLY BATCH;
CREATE TABLE dense_text (k int, c text, v int, PRIMARY KEY (k, c)) WITH COMPACT STORAGE;
INSERT INTO dense_text (k, c) VALUES (1, '');
BEGIN BATCH UPDATE t SET v = 1 WHERE k = 1 AND c = 1 IF v = null; DELETE v FROM t WHERE k = 1 AND c > 1; APPLY BATCH;
DELETE s, v FROM t WHERE k = 1 AND c > 1 AND c < 0;
SELECT s, v FROM t WHERE k = 1;
