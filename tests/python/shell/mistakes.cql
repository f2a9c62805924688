-- Both shells run this, and must report the same errors at the same lines.
CREATE TABLE t (k int PRIMARY KEY, v int);
CREATE TABLE t (k int PRIMARY KEY, v int);
CREATE KEYSPACE system_auth WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
CREATE TABLE u (k int PRIMARY KEY) WITH gc_grace_seconds = -1;
SELECT *
FROM t
WHERE v = 1;

SELEKT 1; SELECT * FROM nothing; SELECT * FROM t;
INSERT INTO system.local (key) VALUES ('x');
USE nowhere;
DESCRIBE TABLE nothing
DESCRIBE TABLE
CONSISTENCY most
PAGING -1
expand maybe
SHOW
SOURCE unquoted
HELP nothing
CONSISTENCY TWO
SELECT * FROM t WHERE k = 1;
SELECT * FROM t
