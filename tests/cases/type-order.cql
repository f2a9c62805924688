-- The order of every type that can be a clustering column or a set element, and which spellings are one value.
CREATE TYPE pair (a int, b text);

CREATE TABLE tinyints (k int, up tinyint, down tinyint, s set<tinyint> STATIC, PRIMARY KEY (k, up, down))
  WITH CLUSTERING ORDER BY (up ASC, down DESC);
BEGIN BATCH
  INSERT INTO tinyints (k, up, down) VALUES (0, -1, 0);
  INSERT INTO tinyints (k, up, down) VALUES (0, 0, -1);
  INSERT INTO tinyints (k, up, down) VALUES (0, 127, 0);
  INSERT INTO tinyints (k, up, down) VALUES (0, 0, 127);
  INSERT INTO tinyints (k, up, down) VALUES (0, -128, 0);
  INSERT INTO tinyints (k, up, down) VALUES (0, 0, -128);
  INSERT INTO tinyints (k, up, down) VALUES (0, 1, 0);
  INSERT INTO tinyints (k, up, down) VALUES (0, 0, 1);
  UPDATE tinyints SET s = {0, -1, 127, -128, 1} WHERE k = 0;
APPLY BATCH;
SELECT up, down FROM tinyints;
SELECT s FROM tinyints LIMIT 1;

CREATE TABLE smallints (k int, up smallint, down smallint, s set<smallint> STATIC, PRIMARY KEY (k, up, down))
  WITH CLUSTERING ORDER BY (up ASC, down DESC);
BEGIN BATCH
  INSERT INTO smallints (k, up, down) VALUES (0, -1, 0);
  INSERT INTO smallints (k, up, down) VALUES (0, 0, -1);
  INSERT INTO smallints (k, up, down) VALUES (0, 256, 0);
  INSERT INTO smallints (k, up, down) VALUES (0, 0, 256);
  INSERT INTO smallints (k, up, down) VALUES (0, -32768, 0);
  INSERT INTO smallints (k, up, down) VALUES (0, 0, -32768);
  INSERT INTO smallints (k, up, down) VALUES (0, 255, 0);
  INSERT INTO smallints (k, up, down) VALUES (0, 0, 255);
  UPDATE smallints SET s = {0, -1, 256, -32768, 255} WHERE k = 0;
APPLY BATCH;
SELECT up, down FROM smallints;
SELECT s FROM smallints LIMIT 1;

CREATE TABLE ints (k int, up int, down int, s set<int> STATIC, PRIMARY KEY (k, up, down))
  WITH CLUSTERING ORDER BY (up ASC, down DESC);
BEGIN BATCH
  INSERT INTO ints (k, up, down) VALUES (0, -1, 0);
  INSERT INTO ints (k, up, down) VALUES (0, 0, -1);
  INSERT INTO ints (k, up, down) VALUES (0, blobAsInt(0x), 0);
  INSERT INTO ints (k, up, down) VALUES (0, 0, blobAsInt(0x));
  INSERT INTO ints (k, up, down) VALUES (0, 2147483647, 0);
  INSERT INTO ints (k, up, down) VALUES (0, 0, 2147483647);
  INSERT INTO ints (k, up, down) VALUES (0, -2147483648, 0);
  INSERT INTO ints (k, up, down) VALUES (0, 0, -2147483648);
  UPDATE ints SET s = {0, -1, blobAsInt(0x), 2147483647, -2147483648} WHERE k = 0;
APPLY BATCH;
SELECT up, down FROM ints;
SELECT s FROM ints LIMIT 1;

CREATE TABLE varints (k int, up varint, down varint, s set<varint> STATIC, PRIMARY KEY (k, up, down))
  WITH CLUSTERING ORDER BY (up ASC, down DESC);
BEGIN BATCH
  INSERT INTO varints (k, up, down) VALUES (0, -1, 0);
  INSERT INTO varints (k, up, down) VALUES (0, 0, -1);
  INSERT INTO varints (k, up, down) VALUES (0, 128, 0);
  INSERT INTO varints (k, up, down) VALUES (0, 0, 128);
  INSERT INTO varints (k, up, down) VALUES (0, 127, 0);
  INSERT INTO varints (k, up, down) VALUES (0, 0, 127);
  INSERT INTO varints (k, up, down) VALUES (0, -129, 0);
  INSERT INTO varints (k, up, down) VALUES (0, 0, -129);
  INSERT INTO varints (k, up, down) VALUES (0, -128, 0);
  INSERT INTO varints (k, up, down) VALUES (0, 0, -128);
  INSERT INTO varints (k, up, down) VALUES (0, blobAsVarint(0x), 0);
  INSERT INTO varints (k, up, down) VALUES (0, 0, blobAsVarint(0x));
  INSERT INTO varints (k, up, down) VALUES (0, 18446744073709551616, 0);
  INSERT INTO varints (k, up, down) VALUES (0, 0, 18446744073709551616);
  INSERT INTO varints (k, up, down) VALUES (0, -18446744073709551616, 0);
  INSERT INTO varints (k, up, down) VALUES (0, 0, -18446744073709551616);
  UPDATE varints SET s = {0, -1, 128, 127, -129, -128, blobAsVarint(0x), 18446744073709551616, -18446744073709551616} WHERE k = 0;
APPLY BATCH;
SELECT up, down FROM varints;
SELECT s FROM varints LIMIT 1;

CREATE TABLE decimals (k int, up decimal, down decimal, s set<decimal> STATIC, PRIMARY KEY (k, up, down))
  WITH CLUSTERING ORDER BY (up ASC, down DESC);
BEGIN BATCH
  INSERT INTO decimals (k, up, down) VALUES (0, -0.5, 0);
  INSERT INTO decimals (k, up, down) VALUES (0, 0, -0.5);
  INSERT INTO decimals (k, up, down) VALUES (0, 1.50, 0);
  INSERT INTO decimals (k, up, down) VALUES (0, 0, 1.50);
  INSERT INTO decimals (k, up, down) VALUES (0, 1e3, 0);
  INSERT INTO decimals (k, up, down) VALUES (0, 0, 1e3);
  INSERT INTO decimals (k, up, down) VALUES (0, 999.9, 0);
  INSERT INTO decimals (k, up, down) VALUES (0, 0, 999.9);
  INSERT INTO decimals (k, up, down) VALUES (0, -1e-30, 0);
  INSERT INTO decimals (k, up, down) VALUES (0, 0, -1e-30);
  INSERT INTO decimals (k, up, down) VALUES (0, 1e-30, 0);
  INSERT INTO decimals (k, up, down) VALUES (0, 0, 1e-30);
  INSERT INTO decimals (k, up, down) VALUES (0, -12, 0);
  INSERT INTO decimals (k, up, down) VALUES (0, 0, -12);
  INSERT INTO decimals (k, up, down) VALUES (0, -12.5, 0);
  INSERT INTO decimals (k, up, down) VALUES (0, 0, -12.5);
  INSERT INTO decimals (k, up, down) VALUES (0, blobAsDecimal(0x), 0);
  INSERT INTO decimals (k, up, down) VALUES (0, 0, blobAsDecimal(0x));
  UPDATE decimals SET s = {0, -0.5, 1.50, 1e3, 999.9, -1e-30, 1e-30, -12, -12.5, blobAsDecimal(0x)} WHERE k = 0;
APPLY BATCH;
SELECT up, down FROM decimals;
SELECT s FROM decimals LIMIT 1;

CREATE TABLE floats (k int, up float, down float, s set<float> STATIC, PRIMARY KEY (k, up, down))
  WITH CLUSTERING ORDER BY (up ASC, down DESC);
BEGIN BATCH
  INSERT INTO floats (k, up, down) VALUES (0, -0.0, 0.0);
  INSERT INTO floats (k, up, down) VALUES (0, 0.0, -0.0);
  INSERT INTO floats (k, up, down) VALUES (0, NaN, 0.0);
  INSERT INTO floats (k, up, down) VALUES (0, 0.0, NaN);
  INSERT INTO floats (k, up, down) VALUES (0, Infinity, 0.0);
  INSERT INTO floats (k, up, down) VALUES (0, 0.0, Infinity);
  INSERT INTO floats (k, up, down) VALUES (0, -Infinity, 0.0);
  INSERT INTO floats (k, up, down) VALUES (0, 0.0, -Infinity);
  INSERT INTO floats (k, up, down) VALUES (0, 1e-45, 0.0);
  INSERT INTO floats (k, up, down) VALUES (0, 0.0, 1e-45);
  INSERT INTO floats (k, up, down) VALUES (0, -1.5, 0.0);
  INSERT INTO floats (k, up, down) VALUES (0, 0.0, -1.5);
  INSERT INTO floats (k, up, down) VALUES (0, blobAsFloat(0x), 0.0);
  INSERT INTO floats (k, up, down) VALUES (0, 0.0, blobAsFloat(0x));
  UPDATE floats SET s = {0.0, -0.0, NaN, Infinity, -Infinity, 1e-45, -1.5, blobAsFloat(0x)} WHERE k = 0;
APPLY BATCH;
SELECT up, down FROM floats;
SELECT s FROM floats LIMIT 1;

CREATE TABLE doubles (k int, up double, down double, s set<double> STATIC, PRIMARY KEY (k, up, down))
  WITH CLUSTERING ORDER BY (up ASC, down DESC);
BEGIN BATCH
  INSERT INTO doubles (k, up, down) VALUES (0, -0.0, 0.0);
  INSERT INTO doubles (k, up, down) VALUES (0, 0.0, -0.0);
  INSERT INTO doubles (k, up, down) VALUES (0, NaN, 0.0);
  INSERT INTO doubles (k, up, down) VALUES (0, 0.0, NaN);
  INSERT INTO doubles (k, up, down) VALUES (0, Infinity, 0.0);
  INSERT INTO doubles (k, up, down) VALUES (0, 0.0, Infinity);
  INSERT INTO doubles (k, up, down) VALUES (0, -Infinity, 0.0);
  INSERT INTO doubles (k, up, down) VALUES (0, 0.0, -Infinity);
  INSERT INTO doubles (k, up, down) VALUES (0, -1e300, 0.0);
  INSERT INTO doubles (k, up, down) VALUES (0, 0.0, -1e300);
  INSERT INTO doubles (k, up, down) VALUES (0, -1.5, 0.0);
  INSERT INTO doubles (k, up, down) VALUES (0, 0.0, -1.5);
  UPDATE doubles SET s = {0.0, -0.0, NaN, Infinity, -Infinity, -1e300, -1.5} WHERE k = 0;
APPLY BATCH;
SELECT up, down FROM doubles;
SELECT s FROM doubles LIMIT 1;

CREATE TABLE booleans (k int, up boolean, down boolean, s set<boolean> STATIC, PRIMARY KEY (k, up, down))
  WITH CLUSTERING ORDER BY (up ASC, down DESC);
BEGIN BATCH
  INSERT INTO booleans (k, up, down) VALUES (0, false, true);
  INSERT INTO booleans (k, up, down) VALUES (0, true, false);
  INSERT INTO booleans (k, up, down) VALUES (0, blobAsBoolean(0x), true);
  INSERT INTO booleans (k, up, down) VALUES (0, true, blobAsBoolean(0x));
  UPDATE booleans SET s = {true, false, blobAsBoolean(0x)} WHERE k = 0;
APPLY BATCH;
SELECT up, down FROM booleans;
SELECT s FROM booleans LIMIT 1;

CREATE TABLE texts (k int, up text, down text, s set<text> STATIC, PRIMARY KEY (k, up, down))
  WITH CLUSTERING ORDER BY (up ASC, down DESC);
BEGIN BATCH
  INSERT INTO texts (k, up, down) VALUES (0, 'a', '');
  INSERT INTO texts (k, up, down) VALUES (0, '', 'a');
  INSERT INTO texts (k, up, down) VALUES (0, 'ab', '');
  INSERT INTO texts (k, up, down) VALUES (0, '', 'ab');
  INSERT INTO texts (k, up, down) VALUES (0, 'B', '');
  INSERT INTO texts (k, up, down) VALUES (0, '', 'B');
  INSERT INTO texts (k, up, down) VALUES (0, 'é', '');
  INSERT INTO texts (k, up, down) VALUES (0, '', 'é');
  INSERT INTO texts (k, up, down) VALUES (0, '😀', '');
  INSERT INTO texts (k, up, down) VALUES (0, '', '😀');
  INSERT INTO texts (k, up, down) VALUES (0, '～', '');
  INSERT INTO texts (k, up, down) VALUES (0, '', '～');
  UPDATE texts SET s = {'', 'a', 'ab', 'B', 'é', '😀', '～'} WHERE k = 0;
APPLY BATCH;
SELECT up, down FROM texts;
SELECT s FROM texts LIMIT 1;

CREATE TABLE blobs (k int, up blob, down blob, s set<blob> STATIC, PRIMARY KEY (k, up, down))
  WITH CLUSTERING ORDER BY (up ASC, down DESC);
BEGIN BATCH
  INSERT INTO blobs (k, up, down) VALUES (0, 0x00, 0x);
  INSERT INTO blobs (k, up, down) VALUES (0, 0x, 0x00);
  INSERT INTO blobs (k, up, down) VALUES (0, 0x0000, 0x);
  INSERT INTO blobs (k, up, down) VALUES (0, 0x, 0x0000);
  INSERT INTO blobs (k, up, down) VALUES (0, 0x01, 0x);
  INSERT INTO blobs (k, up, down) VALUES (0, 0x, 0x01);
  INSERT INTO blobs (k, up, down) VALUES (0, 0x0100, 0x);
  INSERT INTO blobs (k, up, down) VALUES (0, 0x, 0x0100);
  INSERT INTO blobs (k, up, down) VALUES (0, 0x02, 0x);
  INSERT INTO blobs (k, up, down) VALUES (0, 0x, 0x02);
  INSERT INTO blobs (k, up, down) VALUES (0, 0xff, 0x);
  INSERT INTO blobs (k, up, down) VALUES (0, 0x, 0xff);
  INSERT INTO blobs (k, up, down) VALUES (0, 0x00ff, 0x);
  INSERT INTO blobs (k, up, down) VALUES (0, 0x, 0x00ff);
  UPDATE blobs SET s = {0x, 0x00, 0x0000, 0x01, 0x0100, 0x02, 0xff, 0x00ff} WHERE k = 0;
APPLY BATCH;
SELECT up, down FROM blobs;
SELECT s FROM blobs LIMIT 1;

CREATE TABLE inets (k int, up inet, down inet, s set<inet> STATIC, PRIMARY KEY (k, up, down))
  WITH CLUSTERING ORDER BY (up ASC, down DESC);
BEGIN BATCH
  INSERT INTO inets (k, up, down) VALUES (0, '200.0.0.1', '10.0.0.1');
  INSERT INTO inets (k, up, down) VALUES (0, '10.0.0.1', '200.0.0.1');
  INSERT INTO inets (k, up, down) VALUES (0, '::1', '10.0.0.1');
  INSERT INTO inets (k, up, down) VALUES (0, '10.0.0.1', '::1');
  INSERT INTO inets (k, up, down) VALUES (0, 'a00:1::', '10.0.0.1');
  INSERT INTO inets (k, up, down) VALUES (0, '10.0.0.1', 'a00:1::');
  INSERT INTO inets (k, up, down) VALUES (0, 'ff02::1', '10.0.0.1');
  INSERT INTO inets (k, up, down) VALUES (0, '10.0.0.1', 'ff02::1');
  INSERT INTO inets (k, up, down) VALUES (0, '', '10.0.0.1');
  INSERT INTO inets (k, up, down) VALUES (0, '10.0.0.1', '');
  UPDATE inets SET s = {'10.0.0.1', '200.0.0.1', '::1', 'a00:1::', 'ff02::1', ''} WHERE k = 0;
APPLY BATCH;
SELECT up, down FROM inets;
SELECT s FROM inets LIMIT 1;

CREATE TABLE dates (k int, up date, down date, s set<date> STATIC, PRIMARY KEY (k, up, down))
  WITH CLUSTERING ORDER BY (up ASC, down DESC);
BEGIN BATCH
  INSERT INTO dates (k, up, down) VALUES (0, '1969-12-31', '1970-01-01');
  INSERT INTO dates (k, up, down) VALUES (0, '1970-01-01', '1969-12-31');
  INSERT INTO dates (k, up, down) VALUES (0, 0, '1970-01-01');
  INSERT INTO dates (k, up, down) VALUES (0, '1970-01-01', 0);
  INSERT INTO dates (k, up, down) VALUES (0, 4294967295, '1970-01-01');
  INSERT INTO dates (k, up, down) VALUES (0, '1970-01-01', 4294967295);
  UPDATE dates SET s = {'1970-01-01', '1969-12-31', 0, 4294967295} WHERE k = 0;
APPLY BATCH;
SELECT up, down FROM dates;
SELECT s FROM dates LIMIT 1;

CREATE TABLE times (k int, up time, down time, s set<time> STATIC, PRIMARY KEY (k, up, down))
  WITH CLUSTERING ORDER BY (up ASC, down DESC);
BEGIN BATCH
  INSERT INTO times (k, up, down) VALUES (0, '23:59:59.999999999', 0);
  INSERT INTO times (k, up, down) VALUES (0, 0, '23:59:59.999999999');
  INSERT INTO times (k, up, down) VALUES (0, '00:00:01', 0);
  INSERT INTO times (k, up, down) VALUES (0, 0, '00:00:01');
  INSERT INTO times (k, up, down) VALUES (0, blobAsTime(0xffffffffffffffff), 0);
  INSERT INTO times (k, up, down) VALUES (0, 0, blobAsTime(0xffffffffffffffff));
  UPDATE times SET s = {0, '23:59:59.999999999', '00:00:01', blobAsTime(0xffffffffffffffff)} WHERE k = 0;
APPLY BATCH;
SELECT up, down FROM times;
SELECT s FROM times LIMIT 1;

CREATE TABLE stamps (k int, up timestamp, down timestamp, s set<timestamp> STATIC, PRIMARY KEY (k, up, down))
  WITH CLUSTERING ORDER BY (up ASC, down DESC);
BEGIN BATCH
  INSERT INTO stamps (k, up, down) VALUES (0, -1, 0);
  INSERT INTO stamps (k, up, down) VALUES (0, 0, -1);
  INSERT INTO stamps (k, up, down) VALUES (0, 1, 0);
  INSERT INTO stamps (k, up, down) VALUES (0, 0, 1);
  INSERT INTO stamps (k, up, down) VALUES (0, '', 0);
  INSERT INTO stamps (k, up, down) VALUES (0, 0, '');
  UPDATE stamps SET s = {0, -1, 1, ''} WHERE k = 0;
APPLY BATCH;
SELECT up, down FROM stamps;
SELECT s FROM stamps LIMIT 1;

CREATE TABLE uuids (k int, up uuid, down uuid, s set<uuid> STATIC, PRIMARY KEY (k, up, down))
  WITH CLUSTERING ORDER BY (up ASC, down DESC);
BEGIN BATCH
  INSERT INTO uuids (k, up, down) VALUES (0, 00000000-0001-1000-8000-000000000000, ffffffff-0000-1000-8000-000000000000);
  INSERT INTO uuids (k, up, down) VALUES (0, ffffffff-0000-1000-8000-000000000000, 00000000-0001-1000-8000-000000000000);
  INSERT INTO uuids (k, up, down) VALUES (0, 00000000-0001-1000-7000-000000000000, ffffffff-0000-1000-8000-000000000000);
  INSERT INTO uuids (k, up, down) VALUES (0, ffffffff-0000-1000-8000-000000000000, 00000000-0001-1000-7000-000000000000);
  INSERT INTO uuids (k, up, down) VALUES (0, ffffffff-0000-4000-8000-000000000000, ffffffff-0000-1000-8000-000000000000);
  INSERT INTO uuids (k, up, down) VALUES (0, ffffffff-0000-1000-8000-000000000000, ffffffff-0000-4000-8000-000000000000);
  INSERT INTO uuids (k, up, down) VALUES (0, 00000000-0001-4000-8000-000000000000, ffffffff-0000-1000-8000-000000000000);
  INSERT INTO uuids (k, up, down) VALUES (0, ffffffff-0000-1000-8000-000000000000, 00000000-0001-4000-8000-000000000000);
  INSERT INTO uuids (k, up, down) VALUES (0, ffffffff-0000-0000-0000-000000000000, ffffffff-0000-1000-8000-000000000000);
  INSERT INTO uuids (k, up, down) VALUES (0, ffffffff-0000-1000-8000-000000000000, ffffffff-0000-0000-0000-000000000000);
  INSERT INTO uuids (k, up, down) VALUES (0, 00000000-0000-f000-0000-000000000000, ffffffff-0000-1000-8000-000000000000);
  INSERT INTO uuids (k, up, down) VALUES (0, ffffffff-0000-1000-8000-000000000000, 00000000-0000-f000-0000-000000000000);
  UPDATE uuids SET s = {ffffffff-0000-1000-8000-000000000000, 00000000-0001-1000-8000-000000000000, 00000000-0001-1000-7000-000000000000, ffffffff-0000-4000-8000-000000000000, 00000000-0001-4000-8000-000000000000, ffffffff-0000-0000-0000-000000000000, 00000000-0000-f000-0000-000000000000} WHERE k = 0;
APPLY BATCH;
SELECT up, down FROM uuids;
SELECT s FROM uuids LIMIT 1;

CREATE TABLE timeuuids (k int, up timeuuid, down timeuuid, s set<timeuuid> STATIC, PRIMARY KEY (k, up, down))
  WITH CLUSTERING ORDER BY (up ASC, down DESC);
BEGIN BATCH
  INSERT INTO timeuuids (k, up, down) VALUES (0, 00000000-0001-1000-8000-000000000000, ffffffff-0000-1000-8000-000000000000);
  INSERT INTO timeuuids (k, up, down) VALUES (0, ffffffff-0000-1000-8000-000000000000, 00000000-0001-1000-8000-000000000000);
  INSERT INTO timeuuids (k, up, down) VALUES (0, 00000000-0001-1000-7000-000000000000, ffffffff-0000-1000-8000-000000000000);
  INSERT INTO timeuuids (k, up, down) VALUES (0, ffffffff-0000-1000-8000-000000000000, 00000000-0001-1000-7000-000000000000);
  INSERT INTO timeuuids (k, up, down) VALUES (0, 00000000-0001-1000-8080-000000000000, ffffffff-0000-1000-8000-000000000000);
  INSERT INTO timeuuids (k, up, down) VALUES (0, ffffffff-0000-1000-8000-000000000000, 00000000-0001-1000-8080-000000000000);
  INSERT INTO timeuuids (k, up, down) VALUES (0, 00000000-0000-1fff-8000-000000000000, ffffffff-0000-1000-8000-000000000000);
  INSERT INTO timeuuids (k, up, down) VALUES (0, ffffffff-0000-1000-8000-000000000000, 00000000-0000-1fff-8000-000000000000);
  INSERT INTO timeuuids (k, up, down) VALUES (0, 00000000-0001-1000-8000-0000000000ff, ffffffff-0000-1000-8000-000000000000);
  INSERT INTO timeuuids (k, up, down) VALUES (0, ffffffff-0000-1000-8000-000000000000, 00000000-0001-1000-8000-0000000000ff);
  UPDATE timeuuids SET s = {ffffffff-0000-1000-8000-000000000000, 00000000-0001-1000-8000-000000000000, 00000000-0001-1000-7000-000000000000, 00000000-0001-1000-8080-000000000000, 00000000-0000-1fff-8000-000000000000, 00000000-0001-1000-8000-0000000000ff} WHERE k = 0;
APPLY BATCH;
SELECT up, down FROM timeuuids;
SELECT s FROM timeuuids LIMIT 1;

CREATE TABLE tuples (k int, up frozen<tuple<int, text>>, down frozen<tuple<int, text>>, s set<frozen<tuple<int, text>>> STATIC, PRIMARY KEY (k, up, down))
  WITH CLUSTERING ORDER BY (up ASC, down DESC);
BEGIN BATCH
  INSERT INTO tuples (k, up, down) VALUES (0, (1, null), (1, 'a'));
  INSERT INTO tuples (k, up, down) VALUES (0, (1, 'a'), (1, null));
  INSERT INTO tuples (k, up, down) VALUES (0, (null, 'a'), (1, 'a'));
  INSERT INTO tuples (k, up, down) VALUES (0, (1, 'a'), (null, 'a'));
  INSERT INTO tuples (k, up, down) VALUES (0, (null, null), (1, 'a'));
  INSERT INTO tuples (k, up, down) VALUES (0, (1, 'a'), (null, null));
  INSERT INTO tuples (k, up, down) VALUES (0, (1, ''), (1, 'a'));
  INSERT INTO tuples (k, up, down) VALUES (0, (1, 'a'), (1, ''));
  INSERT INTO tuples (k, up, down) VALUES (0, (-1, 'z'), (1, 'a'));
  INSERT INTO tuples (k, up, down) VALUES (0, (1, 'a'), (-1, 'z'));
  INSERT INTO tuples (k, up, down) VALUES (0, (blobAsInt(0x), 'a'), (1, 'a'));
  INSERT INTO tuples (k, up, down) VALUES (0, (1, 'a'), (blobAsInt(0x), 'a'));
  UPDATE tuples SET s = {(1, 'a'), (1, null), (null, 'a'), (null, null), (1, ''), (-1, 'z'), (blobAsInt(0x), 'a')} WHERE k = 0;
APPLY BATCH;
SELECT up, down FROM tuples;
SELECT s FROM tuples LIMIT 1;

CREATE TABLE pairs (k int, up frozen<pair>, down frozen<pair>, s set<frozen<pair>> STATIC, PRIMARY KEY (k, up, down))
  WITH CLUSTERING ORDER BY (up ASC, down DESC);
BEGIN BATCH
  INSERT INTO pairs (k, up, down) VALUES (0, {b: 'x'}, {a: 1});
  INSERT INTO pairs (k, up, down) VALUES (0, {a: 1}, {b: 'x'});
  INSERT INTO pairs (k, up, down) VALUES (0, {a: 1, b: 'x'}, {a: 1});
  INSERT INTO pairs (k, up, down) VALUES (0, {a: 1}, {a: 1, b: 'x'});
  INSERT INTO pairs (k, up, down) VALUES (0, {a: -1, b: 'y'}, {a: 1});
  INSERT INTO pairs (k, up, down) VALUES (0, {a: 1}, {a: -1, b: 'y'});
  UPDATE pairs SET s = {{a: 1}, {b: 'x'}, {a: 1, b: 'x'}, {a: -1, b: 'y'}} WHERE k = 0;
APPLY BATCH;
SELECT up, down FROM pairs;
SELECT s FROM pairs LIMIT 1;

CREATE TABLE lists (k int, up frozen<list<int>>, down frozen<list<int>>, s set<frozen<list<int>>> STATIC, PRIMARY KEY (k, up, down))
  WITH CLUSTERING ORDER BY (up ASC, down DESC);
BEGIN BATCH
  INSERT INTO lists (k, up, down) VALUES (0, [0], []);
  INSERT INTO lists (k, up, down) VALUES (0, [], [0]);
  INSERT INTO lists (k, up, down) VALUES (0, [0, 0], []);
  INSERT INTO lists (k, up, down) VALUES (0, [], [0, 0]);
  INSERT INTO lists (k, up, down) VALUES (0, [-1, 5], []);
  INSERT INTO lists (k, up, down) VALUES (0, [], [-1, 5]);
  INSERT INTO lists (k, up, down) VALUES (0, [1], []);
  INSERT INTO lists (k, up, down) VALUES (0, [], [1]);
  UPDATE lists SET s = {[], [0], [0, 0], [-1, 5], [1]} WHERE k = 0;
APPLY BATCH;
SELECT up, down FROM lists;
SELECT s FROM lists LIMIT 1;

CREATE TABLE maps (k int, up frozen<map<text, int>>, down frozen<map<text, int>>, s set<frozen<map<text, int>>> STATIC, PRIMARY KEY (k, up, down))
  WITH CLUSTERING ORDER BY (up ASC, down DESC);
BEGIN BATCH
  INSERT INTO maps (k, up, down) VALUES (0, {'a': -1, 'b': 0}, {'a': 2});
  INSERT INTO maps (k, up, down) VALUES (0, {'a': 2}, {'a': -1, 'b': 0});
  INSERT INTO maps (k, up, down) VALUES (0, {'': 9}, {'a': 2});
  INSERT INTO maps (k, up, down) VALUES (0, {'a': 2}, {'': 9});
  INSERT INTO maps (k, up, down) VALUES (0, {'a': -1}, {'a': 2});
  INSERT INTO maps (k, up, down) VALUES (0, {'a': 2}, {'a': -1});
  UPDATE maps SET s = {{'a': 2}, {'a': -1, 'b': 0}, {'': 9}, {'a': -1}} WHERE k = 0;
APPLY BATCH;
SELECT up, down FROM maps;
SELECT s FROM maps LIMIT 1;

CREATE TABLE vectors (k int, up vector<float, 2>, down vector<float, 2>, s set<vector<float, 2>> STATIC, PRIMARY KEY (k, up, down))
  WITH CLUSTERING ORDER BY (up ASC, down DESC);
BEGIN BATCH
  INSERT INTO vectors (k, up, down) VALUES (0, [-1, 3], [1, 2]);
  INSERT INTO vectors (k, up, down) VALUES (0, [1, 2], [-1, 3]);
  INSERT INTO vectors (k, up, down) VALUES (0, [1, -2], [1, 2]);
  INSERT INTO vectors (k, up, down) VALUES (0, [1, 2], [1, -2]);
  INSERT INTO vectors (k, up, down) VALUES (0, [0, 0], [1, 2]);
  INSERT INTO vectors (k, up, down) VALUES (0, [1, 2], [0, 0]);
  UPDATE vectors SET s = {[1, 2], [-1, 3], [1, -2], [0, 0]} WHERE k = 0;
APPLY BATCH;
SELECT up, down FROM vectors;
SELECT s FROM vectors LIMIT 1;

-- Equal values are one row, however they are spelled.
CREATE TABLE same (k int, d decimal, v varint, t frozen<tuple<int, int>>, n int, PRIMARY KEY (k, d, v, t));
INSERT INTO same (k, d, v, t, n) VALUES (0, 1.0, 1, (1), 1);
INSERT INTO same (k, d, v, t, n) VALUES (0, 1.00, blobAsVarint(0x0001), (1, null), 2);
SELECT n FROM same WHERE k = 0 AND d = 1 AND v = 1;

-- A key stays the same key when its type gains a field.
ALTER TYPE pair ADD c int;
INSERT INTO pairs (k, up, down) VALUES (0, {a: 1, b: 'x', c: 0}, {a: 1});
SELECT up FROM pairs WHERE k = 0 AND up >= {a: 1, b: 'x'};
