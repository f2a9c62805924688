-- Both shells run this, and must print the same.
CREATE TYPE point (x int, y double, "Label" text);
CREATE TYPE route (name text, stops list<frozen<point>>, ends tuple<frozen<point>, timestamp>);
CREATE TABLE numbers (
    k int PRIMARY KEY, t tinyint, s smallint, i int, b bigint, v varint, f float, d double, c decimal, yes boolean
);
CREATE TABLE others (
    k int PRIMARY KEY, a ascii, b blob, u uuid, tu timeuuid, ip inet, at timestamp, day date, clock time, span duration
);
CREATE TABLE texts (k int, c int, "Wide 名" text, shared text STATIC, PRIMARY KEY (k, c)) WITH comment = 'it''s 名';
CREATE TABLE nests (
    k int PRIMARY KEY, l list<text>, s set<inet>, m map<timestamp, frozen<list<double>>>, t tuple<int, text, blob>,
    p point, r frozen<route>, v vector<float, 3>, w vector<text, 2>, e frozen<set<uuid>>
);
CREATE TABLE counts (k int PRIMARY KEY, n counter);
CREATE INDEX by_flag ON numbers (yes);

INSERT INTO numbers (k, t, s, i, b, v, f, d, c, yes) VALUES
    (0, -128, -32768, -2147483648, -9223372036854775808, -123456789012345678901234567890, -3.4028235e38, -1.7976931348623157e308, -1.5E-30, false);
INSERT INTO numbers (k, t, s, i, b, v, f, d, c, yes) VALUES
    (1, 127, 32767, 2147483647, 9223372036854775807, 123456789012345678901234567890, 1.4e-45, 4.9e-324, 1E+25, true);
INSERT INTO numbers (k, f, d, c) VALUES (2, NaN, Infinity, 0.00);
INSERT INTO numbers (k, f, d, c) VALUES (3, -0.0, -Infinity, 9.50);
INSERT INTO numbers (k, f, d, c) VALUES (4, 3.14159265, 12345.678901234, 0.0000001);
INSERT INTO numbers (k, f, d) VALUES (5, 100000, 0.000012345678);
INSERT INTO numbers (k, f, d) VALUES (6, 0.1, 1234567.125);
INSERT INTO numbers (k, i, b, v, f, d, c, yes) VALUES
    (7, blobAsInt(0x), blobAsBigint(0x), blobAsVarint(0x), blobAsFloat(0x), blobAsDouble(0x), blobAsDecimal(0x), blobAsBoolean(0x));
SELECT * FROM numbers;

INSERT INTO others (k, a, b, u, tu, ip, at, day, clock, span) VALUES
    (0, 'plain', 0x00ff, 123e4567-e89b-42d3-a456-426614174000, 50554d6e-29bb-11e5-b345-feff819cdc9f, '10.0.0.1',
     '2027-01-07 12:34:56.789Z', '2027-01-07', '12:34:56.000000789', 1y2mo3d4h5m6s7ms8us9ns);
INSERT INTO others (k, a, b, ip, at, day, clock, span) VALUES
    (1, '', 0x, '2001:db8::1', '1969-12-31 23:59:59.999Z', '0001-01-01', '00:00:00', -90m);
INSERT INTO others (k, ip, at, day, clock, span) VALUES
    (2, '::1', '9999-12-31 23:59:59Z', '9999-12-31', '23:59:59.999999999', 0s);
INSERT INTO others (k, at, day) VALUES (3, 9223372036854775807, 4294967295);
INSERT INTO others (k, at, day) VALUES (4, -9223372036854775808, 0);
INSERT INTO others (k, u, ip, at) VALUES (5, blobAsUuid(0x), blobAsInet(0x), blobAsTimestamp(0x));
SELECT * FROM others;

INSERT INTO texts (k, c, "Wide 名", shared) VALUES (0, 0, '日本語のテキスト', 'same');
INSERT INTO texts (k, c, "Wide 名") VALUES (0, 1, 'café café ｆｕｌｌ 한글');
INSERT INTO texts (k, c, "Wide 名") VALUES (0, 2, '😀 ❤️ 👩‍👩‍👧 🇩🇪');
INSERT INTO texts (k, c, "Wide 名") VALUES (0, 3, 'it''s "a\b"; -- no comment
on two lines');
INSERT INTO texts (k, c, "Wide 名") VALUES (0, 4, blobAsText(0x1b5b324a00070d097fc29bc2a0));
INSERT INTO texts (k, c, "Wide 名") VALUES (0, 5, '');
INSERT INTO texts (k, c, "Wide 名") VALUES (0, 6, $$ null $$);
INSERT INTO texts (k, c) VALUES (0, 7);
SELECT * FROM texts;

INSERT INTO nests (k, l, s, m, t, p, r, v, w, e) VALUES (
    0, ['it''s', '名', '', 'a\b'], {'10.0.0.2', '9.0.0.1', '::1'}, {'2027-01-07 00:00Z': [1.5, 1e100], 0: []},
    (1, 'one', 0xab), {x: 1, y: 0.123456789, "Label": 'here'},
    {name: 'r', stops: [{x: 1}, {"Label": '名'}], ends: ({y: 2}, 1000)}, [0.1, -2, 1e10], ['a', 'b''c'],
    {123e4567-e89b-42d3-a456-426614174000, 50554d6e-29bb-11e5-b345-feff819cdc9f}
);
INSERT INTO nests (k, l, t, p, r, e) VALUES (1, [], (0, '', 0x), {x: null, y: 1}, {stops: []}, {});
INSERT INTO nests (k) VALUES (2);
SELECT * FROM nests;
SELECT JSON k, l, p FROM nests;

UPDATE counts SET n = n - 3 WHERE k = 0; SELECT * FROM counts; SELECT count(*), max(k) AS top FROM numbers;
SELECT * FROM counts WHERE k = 1;
BEGIN BATCH
    INSERT INTO numbers (k) VALUES (8);
    DELETE i FROM numbers WHERE k = 8;
APPLY BATCH;
INSERT INTO numbers (k) VALUES (9) IF NOT EXISTS;
UPDATE numbers SET i = 1 WHERE k = 1 IF t = 0;

EXPAND
expand on
EXPAND ON;
SELECT * FROM nests;
SELECT * FROM counts WHERE k = 1;
UPDATE numbers SET i = 1 WHERE k = 1 IF t = 0;
PAGING 3
SELECT c, "Wide 名" FROM texts;
EXPAND OFF
SELECT c, "Wide 名" FROM texts;
PAGING 4
SELECT c FROM texts;
PAGING
PAGING OFF
PAGING OFF
SELECT c, "Wide 名" FROM texts;
PAGING ON

CONSISTENCY
consistency local_quorum
SERIAL CONSISTENCY
SERIAL CONSISTENCY LOCAL_SERIAL;
TRACING
TRACING OFF
CAPTURE
SHOW HOST
SHOW REPLICAS -42

DESCRIBE KEYSPACE
DESC TABLE texts
DESC TABLES
DESCRIBE TYPES;
DESCRIBE TYPE route
DESCRIBE by_flag
DESCRIBE FUNCTIONS
DESCRIBE CLUSTER
USE system_schema;
DESCRIBE TABLES
EXIT
SELECT * FROM tables;
