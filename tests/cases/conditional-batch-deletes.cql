-- In a conditional batch, deleting a partition or a range spares the batch's own rows. Deleting a row does not.
CREATE TABLE t (k int, c int, s int STATIC, v int, m map<int, int>, PRIMARY KEY (k, c));
UPDATE t SET v = 0, s = 0 WHERE k IN (1, 2, 3, 4) AND c IN (0, 3, 9);
BEGIN BATCH INSERT INTO t (k, c, v) VALUES (1, 1, 1) IF NOT EXISTS; DELETE FROM t WHERE k = 1 AND c <= 5; APPLY BATCH;
BEGIN BATCH DELETE FROM t WHERE k = 2; UPDATE t SET v = 1, s = 1, m = {1: 1} WHERE k = 2 AND c = 3 IF v = 0; APPLY BATCH;
BEGIN BATCH DELETE FROM t WHERE k = 3 AND c = 3; UPDATE t SET v = 1 WHERE k = 3 AND c = 3 IF v = 0; APPLY BATCH;
BEGIN BATCH DELETE m FROM t WHERE k = 4 AND c = 3; UPDATE t SET m[1] = 1 WHERE k = 4 AND c = 3 IF v = 0; APPLY BATCH;
SELECT * FROM t WHERE k IN (1, 2, 3, 4);

-- What the last conditional write left is deleted too.
BEGIN BATCH DELETE FROM t WHERE k = 2; INSERT INTO t (k, c) VALUES (2, 4) IF NOT EXISTS; APPLY BATCH;
SELECT * FROM t WHERE k = 2;

-- instead error 0x2200
BEGIN BATCH UPDATE t SET v = 1 WHERE k IN (1, 2) AND c = 1 IF v = 0; APPLY BATCH;

-- Cassandra would not read the list of a row that has no condition, and so remove nothing from it.
CREATE TABLE lists (k int, c int, l list<int>, PRIMARY KEY (k, c));
UPDATE lists SET l = [1, 2] WHERE k = 1 AND c = 1;
-- instead BEGIN BATCH UPDATE lists SET l = null WHERE k = 1 AND c = 2 IF l = null; UPDATE lists SET l = [1] WHERE k = 1 AND c = 1; APPLY BATCH
BEGIN BATCH UPDATE lists SET l = null WHERE k = 1 AND c = 2 IF l = null; UPDATE lists SET l = l - [2] WHERE k = 1 AND c = 1; APPLY BATCH;
SELECT * FROM lists;
