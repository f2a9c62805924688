-- What scripts/record-imports has Cassandra store, in the keyspace `imported`. That script explains the directives.

-- Every type, as a value, inside others, and as a key.
CREATE TYPE point (x int, "Y y" text, z double);
CREATE TYPE shape (name text, corners frozen<list<frozen<point>>>, centre frozen<point>);
CREATE TABLE natives (k int PRIMARY KEY, a ascii, bi bigint, bl blob, bo boolean, da date, de decimal, do double, du
  duration, f float, ip inet, i int, s smallint, te text, ti time, ts timestamp, tu timeuuid, ty tinyint, u uuid, v
  varint);
INSERT INTO natives (k, a, bi, bl, bo, da, de, do, du, f, ip, i, s, te, ti, ts, tu, ty, u, v) VALUES (1, 'it''s',
  -9223372036854775808, 0x00ff, true, '1969-12-31', -1.50, 1e-300, -1y2mo3d4h5ns, 3.25, '::1', -1, -32768, 'é漢😀',
  '23:59:59.999999999', '2024-02-29 12:00:00.123Z', 50554d6e-29bb-11e5-b345-feff819cdc9f, -128,
  123e4567-e89b-42d3-a456-426614174000, 123456789012345678901234567890);
INSERT INTO natives (k, a, bi, bl, bo, de, do, f, ip, i, te, ts, tu, u, v) VALUES (2, '', blobAsBigint(0x), 0x,
  blobAsBoolean(0x), blobAsDecimal(0x), blobAsDouble(0x), blobAsFloat(0x), blobAsInet(0x), blobAsInt(0x), '',
  blobAsTimestamp(0x), blobAsTimeuuid(0x), blobAsUuid(0x), blobAsVarint(0x));
INSERT INTO natives (k, do, f, ip, te) VALUES (3, NaN, -Infinity, '10.0.0.1', null) USING TIMESTAMP -5;
INSERT INTO natives (k) VALUES (4);
INSERT INTO natives (k, i) VALUES (5, 5) USING TIMESTAMP 9223372036854775807;
CREATE TABLE nested (k int PRIMARY KEY, l list<text>, li list<int>, s set<decimal>, si set<int>, m map<text, double>, mm
  map<frozen<set<int>>, frozen<shape>>, p point, fp frozen<point>, sh shape, t tuple<int, text, frozen<list<int>>>, fl
  frozen<list<int>>, fs frozen<set<text>>, fm frozen<map<int, text>>);
INSERT INTO nested (k, l, li, s, si, m, mm, p, fp, sh, t, fl, fs, fm) VALUES (1, ['b', '', 'a'], [12, 11, 10, 9, 8, 7,
  6, 5, 4, 3, 2, 1], {1.50, -2, 1e10}, {3, -1}, {'': 0.5, 'x': -0.0}, {{2, 1}: {name: 'n', corners: [{x: 1}]}}, {x: 1,
  "Y y": 'y'}, {z: 2.5}, {name: 's', centre: {x: 7}}, (1, null, [2]), [], {'b', 'a'}, {2: 'b', 1: 'a'});
INSERT INTO nested (k, l, si, m, p) VALUES (2, ['old'], {1, 2, 3}, {'a': 1, 'b': 2}, {x: 1, z: 3});
CREATE TYPE mark (x int, "Y y" text);
CREATE TABLE keys (a text, b frozen<mark>, c decimal, d timeuuid, e frozen<set<int>>, f tuple<boolean, varint>, g
  smallint, v int, PRIMARY KEY ((a, b), c, d, e, f, g)) WITH CLUSTERING ORDER BY (c DESC, d DESC, e ASC, f DESC, g ASC);
INSERT INTO keys (a, b, c, d, e, f, g, v) VALUES ('', {x: 1}, 1.50, 50554d6e-29bb-11e5-b345-feff819cdc9f, {}, (true, 1),
  1, 1);
INSERT INTO keys (a, b, c, d, e, f, g, v) VALUES ('', {x: 1}, 1.50, 00000000-29bc-11e5-b345-feff819cdc9f, {2, 1}, (null,
  -300), 2, 2);
INSERT INTO keys (a, b, c, d, e, f, g, v) VALUES ('', {x: 1}, blobAsDecimal(0x), blobAsTimeuuid(0x), {1}, (false), 3,
  3);
INSERT INTO keys (a, b, c, d, e, f, g, v) VALUES ('é', {"Y y": 'y'}, -7, 50554d6e-29bb-11e5-b345-feff819cdc9f, {1},
  (false, 0), 4, 4);
CREATE TABLE "Odd" ("Key;" int PRIMARY KEY, "a""b" text) WITH comment = 'it''s; /* not */ a comment';
INSERT INTO "Odd" ("Key;", "a""b") VALUES (1, 'x');
CREATE TABLE empty (k int PRIMARY KEY);

-- A row names its columns in three ways, and its clustering values come 32 at a time.
CREATE TABLE wide (k int PRIMARY KEY, c0 int, c1 int, c2 int, c3 int, c4 int, c5 int, c6 int, c7 int, c8 int, c9 int,
  c10 int, c11 int, c12 int, c13 int, c14 int, c15 int, c16 int, c17 int, c18 int, c19 int, c20 int, c21 int, c22 int,
  c23 int, c24 int, c25 int, c26 int, c27 int, c28 int, c29 int, c30 int, c31 int, c32 int, c33 int, c34 int, c35 int,
  c36 int, c37 int, c38 int, c39 int, c40 int, c41 int, c42 int, c43 int, c44 int, c45 int, c46 int, c47 int, c48 int,
  c49 int, c50 int, c51 int, c52 int, c53 int, c54 int, c55 int, c56 int, c57 int, c58 int, c59 int, c60 int, c61 int,
  c62 int, c63 int, c64 int, c65 int, c66 int, c67 int, c68 int, c69 int);
INSERT INTO wide (k, c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12, c13, c14, c15, c16, c17, c18, c19, c20, c21,
  c22, c23, c24, c25, c26, c27, c28, c29, c30, c31, c32, c33, c34, c35, c36, c37, c38, c39, c40, c41, c42, c43, c44,
  c45, c46, c47, c48, c49, c50, c51, c52, c53, c54, c55, c56, c57, c58, c59, c60, c61, c62, c63, c64, c65, c66, c67,
  c68, c69)
  VALUES (1, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28,
  29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47, 48, 49, 50, 51, 52, 53, 54, 55, 56, 57,
  58, 59, 60, 61, 62, 63, 64, 65, 66, 67, 68, 69);
INSERT INTO wide (k, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12, c13, c14, c15, c16, c17, c18, c19, c20, c21, c22, c23,
  c24, c25, c26, c27, c28, c29, c30, c31, c32, c33, c34, c35, c36, c37, c38, c39, c40, c41, c42, c43, c44, c45, c46,
  c47, c48, c49, c50, c51, c52, c53, c54, c55, c56, c57, c58, c59, c60, c61, c62, c63, c64, c65)
  VALUES (2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30,
  31, 32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47, 48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 58, 59,
  60, 61, 62, 63, 64, 65);
INSERT INTO wide (k, c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12, c13, c14, c15, c16, c17, c18, c19, c20, c21,
  c22, c23, c24, c25, c26, c27, c28, c29, c30, c31, c32, c33, c34)
  VALUES (3, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28,
  29, 30, 31, 32, 33, 34);
INSERT INTO wide (k, c36, c37, c38, c39, c40, c41, c42, c43, c44, c45, c46, c47, c48, c49, c50, c51, c52, c53, c54, c55,
  c56, c57, c58, c59, c60, c61, c62, c63, c64, c65, c66, c67, c68, c69)
  VALUES (4, 36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47, 48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 58, 59, 60, 61, 62,
  63, 64, 65, 66, 67, 68, 69);
INSERT INTO wide (k) VALUES (5);
CREATE TABLE deep (k int, c0 text, c1 text, c2 text, c3 text, c4 text, c5 text, c6 text, c7 text, c8 text, c9 text, c10
  text, c11 text, c12 text, c13 text, c14 text, c15 text, c16 text, c17 text, c18 text, c19 text, c20 text, c21 text,
  c22 text, c23 text, c24 text, c25 text, c26 text, c27 text, c28 text, c29 text, c30 text, c31 text, c32 text, c33
  text, PRIMARY KEY (k, c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12, c13, c14, c15, c16, c17, c18, c19, c20,
  c21, c22, c23, c24, c25, c26, c27, c28, c29, c30, c31, c32, c33));
INSERT INTO deep (k, c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12, c13, c14, c15, c16, c17, c18, c19, c20, c21,
  c22, c23, c24, c25, c26, c27, c28, c29, c30, c31, c32, c33) VALUES (1, '0', '', '2', '3', '4', '5', '6', '7', '8',
  '9', '10', '11', '12', '13', '14', '15', '16', '17', '18', '19', '20', '21', '22', '23', '24', '25', '26', '27', '28',
  '29', '30', '31', '', '33');

-- Tombstones, most of them in another file than what they delete.
CREATE TABLE graves (k int, a int, b text, s int STATIC, ss set<int> STATIC, v int, w int, PRIMARY KEY (k, a, b)) WITH
  CLUSTERING ORDER BY (a ASC, b DESC);
CREATE TABLE hasty (k int, c int, v int, PRIMARY KEY (k, c)) WITH gc_grace_seconds = 0;
-- for k in 1 2 3 4 5
BEGIN UNLOGGED BATCH USING TIMESTAMP 100
  INSERT INTO graves (k, a, b, s, ss, v, w) VALUES ($k, 1, 'x', 1, {1, 2}, 1, 1);
  INSERT INTO graves (k, a, b, v, w) VALUES ($k, 2, 'x', 2, 2);
  INSERT INTO graves (k, a, b, v, w) VALUES ($k, 2, 'y', 2, 2);
  INSERT INTO graves (k, a, b, v, w) VALUES ($k, 3, 'x', 3, 3);
  UPDATE graves SET v = 4 WHERE k = $k AND a = 4 AND b = 'x';
  INSERT INTO graves (k, a, b, v, w) VALUES ($k, 5, 'x', 5, 5);
  INSERT INTO hasty (k, c, v) VALUES ($k, 1, 1);
  INSERT INTO hasty (k, c, v) VALUES ($k, 2, 2);
APPLY BATCH;

-- TTLs. The table's default must not touch what is imported.
CREATE TABLE fading (k int PRIMARY KEY, v int, w int, m map<int, int>) WITH default_time_to_live = 100000000;
INSERT INTO fading (k, v, w, m) VALUES (1, 1, 1, {1: 1});
INSERT INTO fading (k, v, w) VALUES (2, 2, 2) USING TTL 0;
INSERT INTO fading (k, v) VALUES (3, 3) USING TTL 1;
INSERT INTO fading (k, v) VALUES (4, 4) USING TTL 1;
UPDATE fading USING TTL 7777 SET w = 4, m[2] = 2 WHERE k IN (1, 4);

CREATE TABLE counts (k int, c int, s counter STATIC, m counter, n counter, gone counter, PRIMARY KEY (k, c));
UPDATE counts SET s = s + 1, m = m + 10, n = n - 9223372036854775807, gone = gone + 1 WHERE k IN (1, 2, 3) AND c IN (1,
  2, 3);

CREATE TABLE altered (k int, c int, gone text, back int, retyped int, items list<int>, p frozen<point>, s int STATIC,
  PRIMARY KEY (k, c));
INSERT INTO altered (k, c, gone, back, retyped, items, p, s) VALUES (1, 1, 'a', 1, 1, [1], {x: 1}, 1);
UPDATE altered SET gone = 'only' WHERE k = 2 AND c = 2;
CREATE TABLE redone (k int PRIMARY KEY, back text, retyped text, items list<int>);
INSERT INTO redone (k, back, retyped, items) VALUES (1, 'old', 'old', [1]);

CREATE TABLE flat (k text PRIMARY KEY, v int, w text) WITH COMPACT STORAGE;
INSERT INTO flat (k, v, w) VALUES ('a', 1, 'x');
INSERT INTO flat (k, v) VALUES ('b', 2);
CREATE TABLE dense (k int, a int, b int, v text, PRIMARY KEY (k, a, b)) WITH COMPACT STORAGE;
INSERT INTO dense (k, a, b, v) VALUES (1, 1, 1, 'whole');
INSERT INTO dense (k, a, v) VALUES (1, 1, 'short');
CREATE TABLE bare (k int, c int, PRIMARY KEY (k, c)) WITH COMPACT STORAGE;
INSERT INTO bare (k, c) VALUES (1, 1);
INSERT INTO bare (k, c) VALUES (1, 2);

CREATE TABLE people (k int PRIMARY KEY, city text, tags set<text>);
CREATE INDEX ON people (city);
CREATE INDEX ON people (tags);
CREATE MATERIALIZED VIEW by_city AS SELECT * FROM people WHERE city IS NOT NULL AND k IS NOT NULL PRIMARY KEY (city, k);
-- for k in 1 2 3
INSERT INTO people (k, city, tags) VALUES ($k, 'Troy', {'a', 'b'});

CREATE TABLE lz4 (k int, c int, v text, PRIMARY KEY (k, c)) WITH compression = {'class': 'LZ4Compressor',
  'chunk_length_in_kb': 1};
CREATE TABLE lz4_high (k int, c int, v text, PRIMARY KEY (k, c)) WITH compression = {'class': 'LZ4Compressor',
  'lz4_compressor_type': 'high'};
CREATE TABLE snappy (k int, c int, v text, PRIMARY KEY (k, c)) WITH compression = {'class': 'SnappyCompressor',
  'chunk_length_in_kb': 1};
CREATE TABLE deflate (k int, c int, v text, PRIMARY KEY (k, c)) WITH compression = {'class': 'DeflateCompressor',
  'chunk_length_in_kb': 1};
CREATE TABLE zstd (k int, c int, v text, PRIMARY KEY (k, c)) WITH compression = {'class': 'ZstdCompressor',
  'chunk_length_in_kb': 1};
CREATE TABLE noop (k int, c int, v text, PRIMARY KEY (k, c)) WITH compression = {'class': 'NoopCompressor',
  'chunk_length_in_kb': 1};
CREATE TABLE ratio (k int, c int, v text, PRIMARY KEY (k, c)) WITH compression = {'class': 'LZ4Compressor',
  'chunk_length_in_kb': 1, 'min_compress_ratio': 3};
CREATE TABLE plain (k int, c int, v text, PRIMARY KEY (k, c)) WITH compression = {'enabled': false};
-- for table in lz4 lz4_high snappy deflate zstd noop ratio plain
UPDATE $table USING TIMESTAMP 1 SET v = 'Some text that fills more than one chunk when it is repeated' WHERE k IN (1, 2,
  3) AND c IN (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11);
UPDATE ratio SET v = '9f2c71e0b85d43a6' WHERE k IN (10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26,
  27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44) AND c = 0;

-- only 5.0
CREATE TABLE vectors (k int, c vector<int, 2>, f vector<float, 3>, t vector<text, 2>, l list<vector<float, 1>>, n int,
  secret text MASKED WITH mask_inner(1, 1), PRIMARY KEY (k, c));
-- only 5.0-da
CREATE INDEX ON vectors (f) USING 'sai';
-- only 5.0
CREATE INDEX ON vectors (n) USING 'sai';
-- only 5.0
INSERT INTO vectors (k, c, f, t, l, n, secret) VALUES (1, [1, 2], [1, 0, 0], ['a', 'bc'], [[1.5]], 1, 'secret');
-- only 5.0
INSERT INTO vectors (k, c, f, n) VALUES (2, [-1, 2], [0, 1, 0.5], 2);

-- nodetool flush imported

ALTER TYPE point ADD added int;
ALTER TYPE point RENAME z TO height;
UPDATE nested SET l = ['y', 'z'] + l, si = si + {0}, p.added = 9 WHERE k = 1;
UPDATE nested SET l = l + ['last'], li[1] = 0 WHERE k = 1;
DELETE li[0], si[3], m['x'], p.x FROM nested WHERE k = 1;
UPDATE nested SET l = ['new'], si = si - {2}, m = null, p = {added: 1} WHERE k = 2;

DELETE FROM graves USING TIMESTAMP 200 WHERE k = 1;
INSERT INTO graves (k, a, b, v) VALUES (1, 2, 'x', 9) USING TIMESTAMP 201;
DELETE FROM graves USING TIMESTAMP 200 WHERE k = 2 AND a = 1 AND b = 'x';
DELETE v FROM graves USING TIMESTAMP 100 WHERE k = 2 AND a IN (3, 4) AND b = 'x';
DELETE s, ss[1] FROM graves USING TIMESTAMP 200 WHERE k = 2;
DELETE FROM graves USING TIMESTAMP 200 WHERE k = 3 AND a = 2 AND b > 'x';
DELETE FROM graves USING TIMESTAMP 200 WHERE k = 3 AND a > 3;
DELETE FROM graves USING TIMESTAMP 200 WHERE k = 3 AND a < 1;
DELETE FROM graves USING TIMESTAMP 50 WHERE k = 4 AND a >= 1 AND a <= 5;
DELETE FROM graves USING TIMESTAMP 200 WHERE k = 4 AND a >= 2 AND a < 3;
DELETE FROM graves USING TIMESTAMP 300 WHERE k = 4 AND a > 3 AND a <= 4;
DELETE FROM graves USING TIMESTAMP 200 WHERE k = 5 AND (a, b) > (2, 'x') AND (a, b) <= (4, 'x');
DELETE FROM graves USING TIMESTAMP 200 WHERE k = 6;
DELETE FROM hasty USING TIMESTAMP 200 WHERE k = 1;
DELETE FROM hasty USING TIMESTAMP 200 WHERE k = 2 AND c = 1;
DELETE FROM hasty USING TIMESTAMP 200 WHERE k = 3 AND c > 1;
DELETE v FROM hasty USING TIMESTAMP 200 WHERE k = 4 AND c = 1;
INSERT INTO hasty (k, c, v) VALUES (5, 1, 9) USING TIMESTAMP 200 AND TTL 1;
UPDATE fading USING TTL 1 SET v = 9 WHERE k = 2;

UPDATE counts SET m = m + 5, n = n - 1 WHERE k = 1 AND c = 1;
DELETE m FROM counts WHERE k = 1 AND c = 2;
DELETE FROM counts WHERE k = 2 AND c > 1;
DELETE FROM counts WHERE k = 3;
ALTER TABLE counts DROP gone;

ALTER TABLE altered DROP (gone, back, items, p, s);
ALTER TABLE altered ADD back int;
ALTER TABLE altered RENAME c TO renamed;
INSERT INTO altered (k, renamed, back) VALUES (3, 3, 3);
ALTER TABLE redone DROP (back, retyped, items);
ALTER TABLE redone ADD (back text, retyped blob, items list<int>);
INSERT INTO redone (k, back, retyped) VALUES (2, 'new', 0x01);
UPDATE redone SET items = items + [2] WHERE k = 1;

DELETE v FROM flat WHERE k = 'b';
DELETE FROM bare WHERE k = 1 AND c = 1;
UPDATE people SET city = 'Argos', tags = tags - {'a'} WHERE k = 1;
DELETE FROM people WHERE k = 2;

-- nodetool flush imported
-- nodetool compact imported zstd ratio plain

-- Cassandra ignores the first, since the counter has a tombstone.
UPDATE counts SET m = m + 100, n = n + 1 WHERE k = 1 AND c = 2;
UPDATE counts SET m = m - 1 WHERE k = 1 AND c = 1;
-- sleep 2

-- snapshot

SELECT k FROM people WHERE city = 'Troy';
SELECT k FROM people WHERE tags CONTAINS 'a';
SELECT column_name, dropped_time, kind, type FROM system_schema.dropped_columns WHERE keyspace_name = 'imported';
-- only 5.0-da
SELECT k FROM vectors ORDER BY f ANN OF [0, 1, 0] LIMIT 1;
-- only 5.0
SELECT k FROM vectors WHERE n > 1;

-- The tombstones go on hiding older writes, and lists and counters go on from where they were.
UPDATE graves USING TIMESTAMP 150 SET w = 150 WHERE k IN (1, 2, 3, 4, 5, 6) AND a IN (0, 1, 2, 3, 4, 5, 6) AND b IN
  ('x', 'y');
UPDATE graves USING TIMESTAMP 250 SET v = 250 WHERE k = 4 AND a IN (2, 3, 4, 5) AND b = 'x';
UPDATE graves USING TIMESTAMP 150 SET s = 150, ss = ss + {1, 3} WHERE k IN (1, 2);
SELECT * FROM graves;
UPDATE nested USING TIMESTAMP 1 SET m['late'] = 1, si = si + {2}, p.x = 5 WHERE k = 2;
UPDATE nested SET l = ['first'] + l WHERE k = 1;
UPDATE nested SET l = l + ['later'] WHERE k = 1;
SELECT l, m, si, p FROM nested;
UPDATE fading USING TIMESTAMP 1 AND TTL 0 SET v = 7 WHERE k IN (2, 3);
SELECT * FROM fading;
UPDATE altered USING TIMESTAMP 1 SET back = 7 WHERE k = 1 AND renamed = 1;
SELECT * FROM altered;
UPDATE counts SET m = m + 1000 WHERE k IN (1, 2) AND c = 1;
SELECT * FROM counts;
