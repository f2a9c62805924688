-- serve --auth
-- Every kind of statement, from a role that has no permission and then from one that has each in turn.
-- Recorded as roles.cql is.
CREATE TABLE t (k int PRIMARY KEY, v int);
CREATE TABLE other (k int PRIMARY KEY, w int);
CREATE TABLE counts (k int PRIMARY KEY, n counter);
CREATE TABLE base (k int PRIMARY KEY, v int);
CREATE TYPE pair (a int);
CREATE INDEX by_w ON other (w);
CREATE MATERIALIZED VIEW by_v AS SELECT * FROM base WHERE k IS NOT NULL AND v IS NOT NULL PRIMARY KEY (v, k);
CREATE ROLE app WITH PASSWORD = 'app' AND LOGIN = true;
CREATE ROLE staff;
CREATE ROLE boss WITH SUPERUSER = true;

-- as app
SELECT * FROM t WHERE k = 1;
SELECT count(*) FROM t;
-- bind 0x00000001
SELECT v FROM t WHERE k = ?;
SELECT * FROM by_v WHERE v = 1;
INSERT INTO t (k, v) VALUES (1, 1);
INSERT INTO t JSON '{"k": 1, "v": 1}';
-- bind 0x00000001
UPDATE t SET v = 1 WHERE k = ?;
UPDATE t SET v = 1 WHERE k = 1 IF v = 7;
DELETE FROM t WHERE k = 2;
UPDATE counts SET n = n + 1 WHERE k = 1;
INSERT INTO base (k, v) VALUES (1, 1);
BEGIN BATCH DELETE FROM t WHERE k = 2; DELETE FROM other WHERE k = 2; APPLY BATCH;
TRUNCATE other;
CREATE KEYSPACE mine WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
ALTER KEYSPACE replay WITH durable_writes = true;
DROP KEYSPACE IF EXISTS absent;
CREATE TABLE IF NOT EXISTS t (k int PRIMARY KEY);
ALTER TABLE t ADD IF NOT EXISTS v int;
ALTER TABLE t ALTER v DROP MASKED;
DROP TABLE IF EXISTS absent;
CREATE TYPE IF NOT EXISTS pair (a int);
ALTER TYPE pair ADD IF NOT EXISTS a int;
DROP TYPE IF EXISTS absent;
CREATE INDEX IF NOT EXISTS by_w ON other (w);
DROP INDEX IF EXISTS absent;
CREATE MATERIALIZED VIEW IF NOT EXISTS by_v AS SELECT * FROM base WHERE k IS NOT NULL AND v IS NOT NULL PRIMARY KEY (v, k);
ALTER MATERIALIZED VIEW by_v WITH comment = '';
DROP MATERIALIZED VIEW IF EXISTS absent;
DROP FUNCTION IF EXISTS absent;
DROP INDEX by_w;
DROP MATERIALIZED VIEW by_v;
DROP TYPE pair;
DROP TABLE counts;
DROP KEYSPACE replay;
CREATE ROLE made;
CREATE USER great SUPERUSER;
ALTER ROLE staff WITH LOGIN = true;
ALTER ROLE staff WITH SUPERUSER = true;
ALTER USER boss WITH HASHED PASSWORD '$2a$04$bmlWxIlWzAjLIfKDPFt1w.Wy9O2O33CZ8UrAe2K5XdWCaBWl2ILqC';
GRANT staff TO boss;
REVOKE staff FROM boss;
DROP ROLE IF EXISTS absent;
DROP ROLE boss;
GRANT SELECT ON t TO staff;
REVOKE SELECT ON t FROM staff;
LIST ROLES;
LIST ROLES OF staff;
LIST USERS;
LIST MODIFY ON t NORECURSIVE;
LIST ALL OF staff;
SELECT key FROM system.local;
SELECT keyspace_name FROM system_schema.keyspaces WHERE keyspace_name = 'replay';
SELECT * FROM system_virtual_schema.keyspaces WHERE keyspace_name = 'system_virtual_schema';
SELECT * FROM system.size_estimates WHERE keyspace_name = 'absent';
SELECT * FROM system.built_views WHERE keyspace_name = 'absent';
SELECT role FROM system_auth.roles WHERE role = 'app';
USE replay;
DESCRIBE TYPE pair;
SELECT * FROM absent;
TRUNCATE absent;
DROP TABLE absent.absent;
DROP KEYSPACE system;
DROP KEYSPACE system_auth;
DROP TABLE system_auth.roles;
CREATE TABLE system_auth.t (k int PRIMARY KEY);
ALTER KEYSPACE system_auth WITH durable_writes = true;

-- as cassandra
GRANT SELECT ON ALL KEYSPACES TO app;
-- as app
SELECT * FROM t WHERE k = 1;
SELECT count(*) FROM t;
-- bind 0x00000001
SELECT v FROM t WHERE k = ?;
SELECT * FROM by_v WHERE v = 1;
INSERT INTO t (k, v) VALUES (1, 1);
INSERT INTO t JSON '{"k": 1, "v": 1}';
-- bind 0x00000001
UPDATE t SET v = 1 WHERE k = ?;
UPDATE t SET v = 1 WHERE k = 1 IF v = 7;
DELETE FROM t WHERE k = 2;
UPDATE counts SET n = n + 1 WHERE k = 1;
INSERT INTO base (k, v) VALUES (1, 1);
BEGIN BATCH DELETE FROM t WHERE k = 2; DELETE FROM other WHERE k = 2; APPLY BATCH;
TRUNCATE other;
SELECT key FROM system.local;
SELECT keyspace_name FROM system_schema.keyspaces WHERE keyspace_name = 'replay';
SELECT * FROM system_virtual_schema.keyspaces WHERE keyspace_name = 'system_virtual_schema';
SELECT * FROM system.size_estimates WHERE keyspace_name = 'absent';
SELECT * FROM system.built_views WHERE keyspace_name = 'absent';
SELECT role FROM system_auth.roles WHERE role = 'app';

-- as cassandra
REVOKE SELECT ON ALL KEYSPACES FROM app;
GRANT MODIFY ON t TO app;
GRANT MODIFY ON base TO app;
-- as app
SELECT * FROM t WHERE k = 1;
SELECT count(*) FROM t;
-- bind 0x00000001
SELECT v FROM t WHERE k = ?;
SELECT * FROM by_v WHERE v = 1;
INSERT INTO t (k, v) VALUES (1, 1);
INSERT INTO t JSON '{"k": 1, "v": 1}';
-- bind 0x00000001
UPDATE t SET v = 1 WHERE k = ?;
UPDATE t SET v = 1 WHERE k = 1 IF v = 7;
DELETE FROM t WHERE k = 2;
UPDATE counts SET n = n + 1 WHERE k = 1;
INSERT INTO base (k, v) VALUES (1, 1);
BEGIN BATCH DELETE FROM t WHERE k = 2; DELETE FROM other WHERE k = 2; APPLY BATCH;
TRUNCATE other;

-- as cassandra
GRANT SELECT ON base TO app;
GRANT SELECT ON by_v TO staff;
GRANT SELECT ON KEYSPACE system_auth TO app;
-- as app
INSERT INTO base (k, v) VALUES (1, 1);
SELECT * FROM by_v WHERE v = 1;
SELECT key FROM system.local;
SELECT keyspace_name FROM system_schema.keyspaces WHERE keyspace_name = 'replay';
SELECT * FROM system_virtual_schema.keyspaces WHERE keyspace_name = 'system_virtual_schema';
SELECT * FROM system.size_estimates WHERE keyspace_name = 'absent';
SELECT * FROM system.built_views WHERE keyspace_name = 'absent';
SELECT role FROM system_auth.roles WHERE role = 'app';

-- as cassandra
REVOKE SELECT ON base FROM app;
GRANT staff TO app;
-- as app
SELECT * FROM by_v WHERE v = 1;

-- as cassandra
GRANT SELECT, MODIFY ON ALL TABLES IN KEYSPACE replay TO staff;
-- as app
SELECT * FROM t WHERE k = 1;
SELECT count(*) FROM t;
-- bind 0x00000001
SELECT v FROM t WHERE k = ?;
SELECT * FROM by_v WHERE v = 1;
INSERT INTO t (k, v) VALUES (1, 1);
INSERT INTO t JSON '{"k": 1, "v": 1}';
-- bind 0x00000001
UPDATE t SET v = 1 WHERE k = ?;
UPDATE t SET v = 1 WHERE k = 1 IF v = 7;
DELETE FROM t WHERE k = 2;
UPDATE counts SET n = n + 1 WHERE k = 1;
INSERT INTO base (k, v) VALUES (1, 1);
BEGIN BATCH DELETE FROM t WHERE k = 2; DELETE FROM other WHERE k = 2; APPLY BATCH;
TRUNCATE other;

-- as cassandra
REVOKE staff FROM app;
REVOKE ALL ON ALL TABLES IN KEYSPACE replay FROM staff;
GRANT ALTER ON ALL TABLES IN KEYSPACE replay TO app;
-- as app
CREATE KEYSPACE mine WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
ALTER KEYSPACE replay WITH durable_writes = true;
DROP KEYSPACE IF EXISTS absent;
CREATE TABLE IF NOT EXISTS t (k int PRIMARY KEY);
ALTER TABLE t ADD IF NOT EXISTS v int;
ALTER TABLE t ALTER v DROP MASKED;
DROP TABLE IF EXISTS absent;
CREATE TYPE IF NOT EXISTS pair (a int);
ALTER TYPE pair ADD IF NOT EXISTS a int;
DROP TYPE IF EXISTS absent;
CREATE INDEX IF NOT EXISTS by_w ON other (w);
DROP INDEX IF EXISTS absent;
CREATE MATERIALIZED VIEW IF NOT EXISTS by_v AS SELECT * FROM base WHERE k IS NOT NULL AND v IS NOT NULL PRIMARY KEY (v, k);
ALTER MATERIALIZED VIEW by_v WITH comment = '';
DROP MATERIALIZED VIEW IF EXISTS absent;
DROP FUNCTION IF EXISTS absent;

-- as cassandra
REVOKE ALTER ON ALL TABLES IN KEYSPACE replay FROM app;
GRANT CREATE ON ALL KEYSPACES TO app;
-- as app
CREATE KEYSPACE mine WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
ALTER KEYSPACE replay WITH durable_writes = true;
DROP KEYSPACE IF EXISTS absent;
CREATE TABLE IF NOT EXISTS t (k int PRIMARY KEY);
ALTER TABLE t ADD IF NOT EXISTS v int;
ALTER TABLE t ALTER v DROP MASKED;
DROP TABLE IF EXISTS absent;
CREATE TYPE IF NOT EXISTS pair (a int);
ALTER TYPE pair ADD IF NOT EXISTS a int;
DROP TYPE IF EXISTS absent;
CREATE INDEX IF NOT EXISTS by_w ON other (w);
DROP INDEX IF EXISTS absent;
CREATE MATERIALIZED VIEW IF NOT EXISTS by_v AS SELECT * FROM base WHERE k IS NOT NULL AND v IS NOT NULL PRIMARY KEY (v, k);
ALTER MATERIALIZED VIEW by_v WITH comment = '';
DROP MATERIALIZED VIEW IF EXISTS absent;
DROP FUNCTION IF EXISTS absent;
CREATE TABLE own (k int PRIMARY KEY);
SELECT * FROM own;
LIST ALL OF app;

-- as cassandra
GRANT AUTHORIZE ON t TO app;
GRANT ALL ON ALL ROLES TO app;
-- as app
CREATE ROLE made;
CREATE USER great SUPERUSER;
ALTER ROLE staff WITH LOGIN = true;
ALTER ROLE staff WITH SUPERUSER = true;
ALTER USER boss WITH HASHED PASSWORD '$2a$04$bmlWxIlWzAjLIfKDPFt1w.Wy9O2O33CZ8UrAe2K5XdWCaBWl2ILqC';
GRANT staff TO boss;
REVOKE staff FROM boss;
DROP ROLE IF EXISTS absent;
DROP ROLE boss;
GRANT SELECT ON t TO staff;
REVOKE SELECT ON t FROM staff;
LIST ROLES;
LIST ROLES OF staff;
LIST USERS;
LIST MODIFY ON t NORECURSIVE;
LIST ALL OF staff;
GRANT MODIFY ON t TO staff;
LIST ALL ON ROLE made OF app NORECURSIVE;

-- as cassandra
GRANT ALTER, DROP ON ALL TABLES IN KEYSPACE replay TO app;
-- as app
DROP INDEX by_w;
DROP MATERIALIZED VIEW by_v;
DROP TYPE pair;
DROP TABLE counts;
DROP KEYSPACE replay;

-- as cassandra
DROP ROLE app;
DROP ROLE staff;
DROP ROLE boss;
DROP ROLE made;
