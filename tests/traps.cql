-- The traps of `helenus check`. A line that should have warnings ends with their names.

CREATE TABLE t (k int, c int, v int, w int, PRIMARY KEY (k, c));
CREATE INDEX ON t (w);
SELECT * FROM t; -- expect full-scan
SELECT * FROM t WHERE v = ? LIMIT 1 ALLOW FILTERING; -- expect full-scan
SELECT count(*) FROM t LIMIT 1; -- expect server, full-scan
SELECT * FROM t LIMIT 10;
SELECT * FROM t WHERE k = ? AND v = ? ALLOW FILTERING;
SELECT * FROM t WHERE token(k) > ? AND token(k) <= ?;
SELECT * FROM t WHERE w = ?;
SELECT * FROM system.peers;
-- A nightly job: allow(mixed-conditional, full-scan)
SELECT * FROM t;
SELECT * FROM t; -- allow(full-scan)
SELECT * FROM t; -- expect full-scan

CREATE TABLE readings (sensor timeuuid, at timestamp, PRIMARY KEY (sensor, at)); -- expect unbounded-partition
CREATE TABLE events (k int, "eventTime" bigint, PRIMARY KEY (k, "eventTime")); -- expect unbounded-partition
CREATE TABLE flags (done boolean, id int, PRIMARY KEY (done, id)); -- expect unbounded-partition
CREATE TABLE daily (sensor int, day date, at timestamp, PRIMARY KEY ((sensor, day), at));
CREATE TABLE bucketed (sensor int, bucket int, at timeuuid, PRIMARY KEY ((sensor, bucket), at));
CREATE TABLE seats (k int, seat bigint, PRIMARY KEY (k, seat));
CREATE TABLE altered (k int, c int, at timestamp, PRIMARY KEY (k, at, c));
CREATE MATERIALIZED VIEW by_c AS SELECT * FROM altered -- expect server
    WHERE k IS NOT NULL AND c IS NOT NULL AND at IS NOT NULL PRIMARY KEY (c, at, k);
ALTER TABLE altered WITH default_time_to_live = 86400;
CREATE TABLE expiring (k int, at timestamp, PRIMARY KEY (k, at));
INSERT INTO expiring (k, at) VALUES (?, ?) USING TTL ?;
INSERT INTO readings (sensor, at) VALUES (?, ?) USING TTL 0;

CREATE TABLE users (org int, id int, email text, ref uuid, active boolean, admin boolean, city text, state text,
    last_seen date, last_name text, tags set<text>, PRIMARY KEY (org, id));
CREATE INDEX ON users (email); -- expect indexed-unique
CREATE INDEX ON users (ref) USING 'sai'; -- expect indexed-unique
CREATE INDEX ON users (active); -- expect indexed-boolean
CREATE INDEX ON users (state); -- expect indexed-updated
CREATE INDEX ON users (last_seen); -- expect indexed-updated
CREATE INDEX ON users (last_name);
CREATE INDEX ON users (city);
CREATE INDEX ON users (tags);
CREATE INDEX ON users (admin);
SELECT * FROM users WHERE org = ? AND admin = true;
INSERT INTO users (org, id, city) VALUES (?, ?, ?);
UPDATE users SET state = ?, tags = tags + ? WHERE org = ? AND id = ?;

BEGIN BATCH DELETE FROM t WHERE k = 1; DELETE FROM t WHERE k = 2; APPLY BATCH; -- expect multi-partition-batch
BEGIN UNLOGGED BATCH DELETE FROM t WHERE k = :a; DELETE FROM t WHERE k = :b; APPLY BATCH; -- expect multi-partition-batch
BEGIN BATCH DELETE FROM t WHERE k = ?; DELETE FROM users WHERE org = ?; APPLY BATCH; -- expect multi-partition-batch
BEGIN BATCH DELETE FROM t WHERE k IN ?; APPLY BATCH; -- expect multi-partition-batch
BEGIN BATCH INSERT INTO t JSON '{"k": 1, "c": 1}'; DELETE FROM t WHERE k = 2; APPLY BATCH; -- expect multi-partition-batch
BEGIN BATCH DELETE FROM t WHERE k = ? AND c = 1; DELETE FROM t WHERE k = ? AND c = 2; APPLY BATCH;
BEGIN BATCH DELETE FROM t WHERE k = 1; DELETE FROM seats WHERE k = 1; APPLY BATCH;
BEGIN BATCH APPLY BATCH;

CREATE TABLE claims (k int, c int, v int, PRIMARY KEY (k, c));
BEGIN BATCH UPDATE claims SET v = 1 WHERE k = ? AND c = 1 IF v = 0; DELETE FROM claims WHERE k = 7 AND c = 2; APPLY BATCH;
DELETE FROM claims WHERE k = ?; -- allow(mixed-conditional)
DELETE FROM claims WHERE k = ? AND c = ?; -- expect mixed-conditional

CONSISTENCY QUORUM -- expect shell-command
ALTER TABLE t WITH read_repair_chance = 0.1; -- expect server
