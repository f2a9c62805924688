-- serve --auth
-- Recorded with PasswordAuthenticator, CassandraAuthorizer and CassandraNetworkAuthorizer, and no caching of them.
LIST ROLES;
LIST USERS;
CREATE ROLE alice WITH PASSWORD = 'alice' AND LOGIN = true;
CREATE ROLE alice;
CREATE ROLE IF NOT EXISTS alice WITH SUPERUSER = true;
CREATE ROLE '';
CREATE ROLE Folded;
CREATE ROLE "Quoted";
CREATE ROLE 'a <b>"a"</b>
role; /* -- ';
CREATE ROLE all;
CREATE ROLE hashed WITH HASHED PASSWORD = '$2a$04$bmlWxIlWzAjLIfKDPFt1w.Wy9O2O33CZ8UrAe2K5XdWCaBWl2ILqC' AND LOGIN = TRUE;
CREATE ROLE bad WITH HASHED PASSWORD = 'not a hash';
CREATE ROLE bad WITH PASSWORD = 'a' AND HASHED PASSWORD = 'b';
CREATE ROLE bad WITH LOGIN = true AND LOGIN = false;
CREATE ROLE bad WITH LOGIN = 'true';
CREATE ROLE bad WITH PASSWORD = ?;
CREATE ROLE ?;
CREATE ROLE bad WITH OPTIONS = {'a': 'b', 'c': 1};
CREATE ROLE bad WITH ACCESS TO DATACENTERS {'nowhere'};
CREATE ROLE near WITH LOGIN = true AND ACCESS TO DATACENTERS {'datacenter1'} AND ACCESS FROM ALL CIDRS;
CREATE USER Bob WITH PASSWORD 'Bob';
CREATE USER IF NOT EXISTS 'boss' WITH PASSWORD 'boss' SUPERUSER;
CREATE USER plain NOSUPERUSER;
CREATE USER "quoted";
CREATE USER bad WITH PASSWORD = 'a';
LIST ROLES;
LIST USERS;
SELECT role, can_login, is_superuser, member_of FROM system_auth.roles;
SELECT salted_hash FROM system_auth.roles WHERE role IN ('hashed', 'plain');
SELECT * FROM system_auth.network_permissions WHERE role = 'roles/near';
SELECT * FROM system_auth.identity_to_role;
SELECT * FROM system_auth.cidr_groups;
SELECT table_name, column_name, kind, type FROM system_schema.columns WHERE keyspace_name = 'system_auth';
-- as hashed
LIST ROLES;
-- as cassandra
ALTER ROLE near WITH ACCESS TO ALL DATACENTERS;
ALTER ROLE near;
ALTER USER plain;
ALTER ROLE nobody WITH LOGIN = true;
ALTER ROLE IF EXISTS nobody WITH LOGIN = true;
ALTER USER IF EXISTS nobody SUPERUSER;
ALTER ROLE cassandra WITH SUPERUSER = false;
ALTER USER plain WITH PASSWORD 'plain' SUPERUSER;
-- as plain
LIST USERS;
-- as cassandra
ALTER USER plain NOSUPERUSER;
DROP ROLE nobody;
DROP ROLE IF EXISTS nobody;
DROP USER IF EXISTS nobody;
DROP ROLE cassandra;

-- Roles within roles.
GRANT folded TO alice;
GRANT "Quoted" TO folded;
GRANT all TO "Quoted";
GRANT folded TO alice;
GRANT all TO alice;
GRANT alice TO all;
GRANT alice TO alice;
GRANT nobody TO alice;
GRANT alice TO nobody;
REVOKE all FROM alice;
REVOKE nobody FROM alice;
LIST ROLES OF alice;
LIST ROLES OF alice NORECURSIVE;
LIST ROLES OF nobody;
LIST ROLES NORECURSIVE;
SELECT * FROM system_auth.role_members;
SELECT member_of FROM system_auth.roles WHERE role = 'alice';
-- as alice
LIST ROLES;
LIST ROLES NORECURSIVE;
LIST ROLES OF folded;
LIST ROLES OF boss;
LIST USERS;
-- Cassandra lets a password change only every five seconds.
-- sleep 5
ALTER ROLE alice WITH PASSWORD = 'alice';
ALTER ROLE alice WITH LOGIN = false;
ALTER ROLE alice WITH SUPERUSER = true;
ALTER ROLE folded WITH SUPERUSER = true;
ALTER ROLE alice WITH ACCESS TO ALL DATACENTERS;
ALTER ROLE alice WITH ACCESS FROM ALL CIDRS;
-- as cassandra
GRANT boss TO all;
-- as alice
LIST USERS;
-- as cassandra
REVOKE boss FROM all;

-- Permissions, on each kind of resource.
CREATE TABLE t (k int PRIMARY KEY);
CREATE TABLE all (k int PRIMARY KEY);
CREATE TABLE role (k int PRIMARY KEY);
GRANT SELECT ON t TO alice;
GRANT SELECT ON t TO alice;
GRANT MODIFY PERMISSION, ALTER, CREATE ON TABLE replay.t TO alice;
GRANT ALL ON all TO folded;
GRANT SELECT ON role TO folded;
GRANT ALL PERMISSIONS ON KEYSPACE replay TO "Quoted";
GRANT UNMASK ON ALL TABLES IN KEYSPACE replay TO all;
GRANT SELECT_MASKED ON ALL KEYSPACES TO all;
GRANT DESCRIBE ON ALL ROLES TO near;
GRANT ALL ON ROLE 'a <b>"a"</b>
role; /* -- ' TO near;
GRANT EXECUTE ON ALL FUNCTIONS TO near;
GRANT ALL ON ALL FUNCTIONS IN KEYSPACE replay TO near;
GRANT ALL ON ALL MBEANS TO near;
GRANT CREATE ON t TO alice;
GRANT EXECUTE ON KEYSPACE replay TO alice;
GRANT SELECT ON ALL ROLES TO alice;
GRANT SELECT ON nothing TO alice;
GRANT SELECT ON KEYSPACE nothing TO alice;
GRANT SELECT ON ALL TABLES IN KEYSPACE nothing TO alice;
GRANT EXECUTE ON ALL FUNCTIONS IN KEYSPACE nothing TO alice;
GRANT EXECUTE ON ALL FUNCTIONS IN KEYSPACE system TO alice;
GRANT DROP ON ROLE nobody TO alice;
GRANT SELECT ON t TO nobody;
GRANT MODIFY ON system_auth.roles TO alice;
GRANT ALL ON KEYSPACE system TO alice;
GRANT SELECT ON system_auth.role_members TO near;
LIST ALL PERMISSIONS OF alice;
LIST ALL OF alice NORECURSIVE;
LIST ALL OF near;
LIST SELECT, UNMASK ON t;
LIST ALL ON t OF alice NORECURSIVE;
LIST SELECT PERMISSION ON KEYSPACE replay;
LIST DESCRIBE ON ROLE folded;
LIST ALL OF plain;
LIST ALL OF nobody;
LIST ALL ON nothing;
LIST AUTHORIZE;
SELECT * FROM system_auth.role_permissions WHERE role IN ('all', 'near', 'alice');
SELECT * FROM system_auth.resource_role_permissons_index WHERE resource = 'data/replay/t';
REVOKE SELECT, DROP ON t FROM alice;
REVOKE ALL ON ALL MBEANS FROM near;
REVOKE SELECT ON t FROM nobody;
LIST ALL ON t OF alice NORECURSIVE;
-- as alice
LIST MODIFY OF alice;
LIST MODIFY OF folded;
LIST ALL OF near;
LIST ALL;

-- Permissions and memberships end with what they name.
-- as cassandra
GRANT SELECT ON t TO alice;
DROP TABLE t;
CREATE TABLE t (k int PRIMARY KEY);
DROP ROLE "Quoted";
CREATE ROLE "Quoted";
DROP ROLE 'a <b>"a"</b>
role; /* -- ';
LIST ROLES OF alice;
LIST ALL OF alice;
LIST ALL OF "Quoted";
LIST ALL OF near;
ALTER ROLE alice WITH LOGIN = false;
DROP USER plain;
-- as alice
SELECT key FROM system.local;
-- as plain
SELECT key FROM system.local;
-- as cassandra
DROP KEYSPACE replay;
LIST ALL OF near;
DROP ROLE alice;
DROP ROLE folded;
DROP ROLE "Quoted";
DROP ROLE all;
DROP ROLE hashed;
DROP ROLE near;
DROP USER Bob;
DROP USER boss;
LIST ROLES;
LIST ALL;
