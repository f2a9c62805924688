-- serve --auth
-- Recorded as roles.cql is.
CREATE TYPE address (street text, zip int);
CREATE TABLE people (
    id int, name text MASKED WITH mask_inner(1, null), age int MASKED WITH DEFAULT,
    team text STATIC MASKED WITH mask_replace('<b>"a"
x'),
    card ascii MASKED WITH system.mask_outer(2, 2, '#'), photo blob MASKED WITH mask_hash('MD5'),
    tags set<text> MASKED WITH mask_replace({'b', 'a'}), scores map<text, int> MASKED WITH mask_null(),
    home frozen<address> MASKED WITH mask_replace({street: 'x', zip: 1}), plain int,
    PRIMARY KEY (id, name)
) WITH CLUSTERING ORDER BY (name DESC) AND comment = 'it''s <i>
*/ "so"';
DESCRIBE TABLE people;
SELECT column_name, function_keyspace, function_name, function_argument_types, function_argument_nulls
    FROM system_schema.column_masks WHERE keyspace_name = 'replay' AND table_name = 'people';
SELECT column_name, function_argument_values FROM system_schema.column_masks
    WHERE keyspace_name = 'replay' AND table_name = 'people' AND column_name IN ('name', 'age', 'team', 'card', 'photo', 'tags');
CREATE TABLE literals (
    k text MASKED WITH DEFAULT PRIMARY KEY, a timestamp MASKED WITH mask_replace('2020-01-02 03:04:05Z'),
    b date MASKED WITH mask_replace('2020-01-02'), c time MASKED WITH mask_replace('01:02:03'),
    d inet MASKED WITH mask_replace('10.0.0.1'), e blob MASKED WITH mask_replace(0x0a), f double MASKED WITH mask_replace(1),
    g uuid MASKED WITH mask_replace(11111111-1111-4111-8111-111111111111), h duration MASKED WITH mask_replace(1h30m),
    i tuple<int, text> MASKED WITH mask_replace((1, null)), j list<int> MASKED WITH mask_replace([2, 1]),
    l map<int, text> MASKED WITH mask_replace({1: 'a', 2: 'b'}), m vector<float, 2> MASKED WITH mask_replace([1, 2]),
    n boolean MASKED WITH mask_replace(true), o bigint MASKED WITH mask_replace(1 + 2), p text MASKED WITH mask_replace(null),
    q text MASKED WITH mask_replace('')
);
DESCRIBE TABLE literals;

CREATE TABLE bad (k int PRIMARY KEY, v int MASKED WITH nothing(1));
CREATE TABLE bad (k int PRIMARY KEY, v int MASKED WITH mask_inner(1, 1));
CREATE TABLE bad (k int PRIMARY KEY, v text MASKED WITH mask_inner(1));
CREATE TABLE bad (k int PRIMARY KEY, v text MASKED WITH mask_inner('a', 1));
CREATE TABLE bad (k int PRIMARY KEY, v text MASKED WITH mask_hash());
CREATE TABLE bad (k int PRIMARY KEY, v int MASKED WITH mask_replace('a'));
CREATE TABLE bad (k int PRIMARY KEY, v int MASKED WITH max());
CREATE TABLE bad (k int PRIMARY KEY, v int MASKED WITH abs());
CREATE TABLE bad (k int PRIMARY KEY, v int MASKED WITH other.mask_null());
CREATE TABLE bad (k int PRIMARY KEY, v int MASKED WITH mask_null);
CREATE TABLE bad (k int PRIMARY KEY, v int MASKED DEFAULT);
CREATE TYPE bad (v int MASKED WITH DEFAULT);
ALTER TABLE people ALTER absent MASKED WITH DEFAULT;
ALTER TABLE people ALTER IF EXISTS absent MASKED WITH DEFAULT;
ALTER TABLE people ALTER absent DROP MASKED;
ALTER TABLE people ALTER plain DROP MASKED;
ALTER TABLE people ALTER age MASKED WITH mask_default();
ALTER TABLE people ADD IF NOT EXISTS plain int MASKED WITH DEFAULT;

INSERT INTO people (id, name, age, team, card, photo, tags, scores, home, plain)
    VALUES (1, 'alice', 30, 'red', '12345678', 0x01, {'x'}, {'a': 1}, {street: 'high', zip: 9}, 5) USING TIMESTAMP 7;
INSERT INTO people (id, name, age, plain) VALUES (1, 'bob', 40, 6) USING TIMESTAMP 8;
INSERT INTO people (id, name) VALUES (2, 'abe') USING TIMESTAMP 9;
INSERT INTO literals (k) VALUES ('key');
CREATE ROLE clerk WITH PASSWORD = 'clerk' AND LOGIN = true;
GRANT SELECT ON KEYSPACE replay TO clerk;
SELECT * FROM people;

-- as clerk
SELECT * FROM people;
SELECT * FROM literals;
SELECT JSON name, age, tags FROM people WHERE id = 1;
SELECT name AS n, age + 1, cast(age AS text), to_json(card), [age, plain], mask_inner(name, 0, 3) FROM people WHERE id = 1;
SELECT home.street, tags['a'], tags['x'], scores['a'], writetime(age), ttl(age) FROM people WHERE id = 1;
SELECT max(name), sum(age), count(card), count(scores) FROM people WHERE id = 1;
SELECT DISTINCT id, team FROM people;
SELECT name, count(*) FROM people WHERE id = 1 GROUP BY id, name;
SELECT token(k) FROM literals;
-- page 0
SELECT id, name FROM people WHERE id IN (1, 2) ORDER BY name ASC;
-- page 1
-- bind 0x00000001
SELECT name, age FROM people WHERE id = ?;
SELECT name FROM people WHERE id = 1 AND name = 'bob';
SELECT name FROM people WHERE id = 1 AND (name) > ('b');
SELECT name FROM people WHERE age > 35 ALLOW FILTERING;
SELECT name FROM people WHERE tags CONTAINS 'x' ALLOW FILTERING;
SELECT name FROM people WHERE plain = 5 ALLOW FILTERING;
SELECT k FROM literals WHERE token(k) > 0;
-- as cassandra
GRANT SELECT_MASKED ON people TO clerk;
-- as clerk
SELECT name, age FROM people WHERE age > 35 ALLOW FILTERING;
-- as cassandra
REVOKE SELECT_MASKED ON people FROM clerk;
GRANT UNMASK ON people TO clerk;
-- as clerk
SELECT name, age FROM people WHERE age > 35 ALLOW FILTERING;
-- bind 0x00000001
SELECT name, age FROM people WHERE id = ?;
-- as cassandra
REVOKE UNMASK ON people FROM clerk;
ALTER TABLE people ALTER age MASKED WITH mask_replace(-1);
ALTER TABLE people RENAME name TO called;
ALTER TABLE people DROP card;
ALTER TABLE people ADD (card ascii, note text MASKED WITH DEFAULT);
ALTER TABLE people ALTER team DROP MASKED;
UPDATE people USING TIMESTAMP 4000000000000000 SET card = 'new' WHERE id = 1 AND called = 'bob';
-- Cassandra also lists a renamed column under its old name.
-- instead SELECT column_name FROM system_schema.column_masks WHERE keyspace_name = 'replay' AND table_name = 'people' AND column_name IN ('age', 'called', 'card', 'home', 'note', 'photo', 'scores', 'tags', 'team')
SELECT column_name FROM system_schema.column_masks WHERE keyspace_name = 'replay' AND table_name = 'people';
-- as clerk
SELECT called, age, card, note, team FROM people WHERE id = 1;

-- A view has the masks of its base.
-- as cassandra
CREATE TABLE base (k int PRIMARY KEY, u int, v text MASKED WITH DEFAULT, w text);
CREATE MATERIALIZED VIEW by_u AS SELECT * FROM base WHERE k IS NOT NULL AND u IS NOT NULL PRIMARY KEY (u, k);
INSERT INTO base (k, u, v, w) VALUES (1, 1, 'v', 'w');
-- as clerk
SELECT * FROM by_u WHERE u = 1;
-- as cassandra
ALTER TABLE base ALTER w MASKED WITH mask_null();
ALTER TABLE base ALTER v DROP MASKED;
ALTER TABLE base ADD x int MASKED WITH DEFAULT;
SELECT table_name, column_name FROM system_schema.column_masks WHERE keyspace_name = 'replay' AND table_name IN ('base', 'by_u');
GRANT MODIFY ON KEYSPACE replay TO clerk;
-- as clerk
SELECT * FROM by_u WHERE u = 1;
-- instead SELECT (boolean) false AS "[applied]", w FROM base WHERE k = 1
UPDATE base SET v = 'a' WHERE k = 1 IF w = 'guess';
-- instead SELECT (boolean) false AS "[applied]", k, u, v, w, x FROM base WHERE k = 1
INSERT INTO base (k) VALUES (1) IF NOT EXISTS;
-- as cassandra
DROP ROLE clerk;
