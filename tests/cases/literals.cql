-- Every spelling of a constant, and the refusal of those that are not one.
CREATE TYPE "Point" (x int, "Y" text);
CREATE TABLE t (k int PRIMARY KEY, a ascii, s text, b blob, o boolean, ti tinyint, si smallint, i int, bi bigint,
  vi varint, f float, db double, de decimal, u uuid, tu timeuuid, ip inet, d date, tm time, ts timestamp, du duration,
  l list<int>, st set<text>, m map<int, text>, tp tuple<int, text>, p frozen<"Point">, v vector<float, 2>,
  vt vector<text, 2>, n list<frozen<map<text, frozen<set<int>>>>>);

INSERT INTO t (k, a) VALUES (100, 'a''b');
INSERT INTO t (k, a) VALUES (101, $$x'y$$);
SELECT a, toJson(a) AS j FROM t WHERE k IN (100, 101);
INSERT INTO t (k, a) VALUES (0, 1);
INSERT INTO t (k, a) VALUES (0, 0x00);
INSERT INTO t (k, a) VALUES (0, (text)'a');
INSERT INTO t (k, a) VALUES (0, textAsBlob('a'));

INSERT INTO t (k, s) VALUES (200, 'é\"');
INSERT INTO t (k, s) VALUES (201, (ascii)'a');
INSERT INTO t (k, s) VALUES (202, blobAsText(0x001f0a097f));
SELECT s, toJson(s) AS j FROM t WHERE k IN (200, 201, 202);
INSERT INTO t (k, s) VALUES (0, true);
INSERT INTO t (k, s) VALUES (0, {});
INSERT INTO t (k, s) VALUES (0, (1, 2));
INSERT INTO t (k, s) VALUES (0, {x: 1});
INSERT INTO t (k, s) VALUES (0, []);
INSERT INTO t (k, s) VALUES (0, (int)'a');

INSERT INTO t (k, b) VALUES (300, 0x);
INSERT INTO t (k, b) VALUES (301, 0XaBcD);
INSERT INTO t (k, b) VALUES (302, intAsBlob(1));
INSERT INTO t (k, b) VALUES (303, toDate(minTimeuuid(0)));
SELECT b, toJson(b) AS j FROM t WHERE k IN (300, 301, 302, 303);
INSERT INTO t (k, b) VALUES (0, 0x1);
INSERT INTO t (k, b) VALUES (0, 'ab');
INSERT INTO t (k, b) VALUES (0, (int)1);

INSERT INTO t (k, o) VALUES (400, TRUE);
INSERT INTO t (k, o) VALUES (401, false);
SELECT o, toJson(o) AS j FROM t WHERE k IN (400, 401);
INSERT INTO t (k, o) VALUES (0, 'true');
INSERT INTO t (k, o) VALUES (0, 1);

INSERT INTO t (k, ti) VALUES (500, -128);
INSERT INTO t (k, ti) VALUES (501, 007);
INSERT INTO t (k, ti) VALUES (502, 0x7f);
SELECT ti, toJson(ti) AS j FROM t WHERE k IN (500, 501, 502);
INSERT INTO t (k, ti) VALUES (0, 128);
INSERT INTO t (k, ti) VALUES (0, 1.0);
INSERT INTO t (k, ti) VALUES (0, blobAsTinyint(0x));

INSERT INTO t (k, si) VALUES (600, -32768);
SELECT si, toJson(si) AS j FROM t WHERE k IN (600);
INSERT INTO t (k, si) VALUES (0, 32768);

INSERT INTO t (k, i) VALUES (700, -0);
INSERT INTO t (k, i) VALUES (701, (1));
INSERT INTO t (k, i) VALUES (702, ((2)));
SELECT i, toJson(i) AS j FROM t WHERE k IN (700, 701, 702);
INSERT INTO t (k, i) VALUES (0, 2147483648);
INSERT INTO t (k, i) VALUES (0, '1');
INSERT INTO t (k, i) VALUES (0, NaN);
INSERT INTO t (k, i) VALUES (0, (bigint)1);
INSERT INTO t (k, i) VALUES (0, blobAsInt(0x00));

INSERT INTO t (k, bi) VALUES (800, -9223372036854775808);
INSERT INTO t (k, bi) VALUES (801, toUnixTimestamp((date)'1970-01-02'));
SELECT bi, toJson(bi) AS j FROM t WHERE k IN (800, 801);
INSERT INTO t (k, bi) VALUES (0, 9223372036854775808);

INSERT INTO t (k, vi) VALUES (900, -123456789012345678901234567890);
INSERT INTO t (k, vi) VALUES (901, 128);
INSERT INTO t (k, vi) VALUES (902, (int)1);
SELECT vi, toJson(vi) AS j FROM t WHERE k IN (900, 901, 902);
INSERT INTO t (k, vi) VALUES (0, 1e3);

INSERT INTO t (k, f) VALUES (1000, 1);
INSERT INTO t (k, f) VALUES (1001, 1e39);
INSERT INTO t (k, f) VALUES (1002, -1.5E-3);
INSERT INTO t (k, f) VALUES (1003, 1e-4);
INSERT INTO t (k, f) VALUES (1004, 16777217);
INSERT INTO t (k, f) VALUES (1005, 2147483648);
INSERT INTO t (k, f) VALUES (1006, 1e10);
INSERT INTO t (k, f) VALUES (1007, 9999999);
INSERT INTO t (k, f) VALUES (1008, NaN);
INSERT INTO t (k, f) VALUES (1009, -NaN);
INSERT INTO t (k, f) VALUES (1010, -Infinity);
INSERT INTO t (k, f) VALUES (1011, 1.);
INSERT INTO t (k, f) VALUES (1012, 1e-45);
SELECT f, toJson(f) AS j FROM t WHERE k IN (1000, 1001, 1002, 1003, 1004, 1005, 1006, 1007, 1008, 1009, 1010, 1011, 1012);
INSERT INTO t (k, f) VALUES (0, '1');

INSERT INTO t (k, db) VALUES (1100, 0.1);
INSERT INTO t (k, db) VALUES (1101, 1e7);
INSERT INTO t (k, db) VALUES (1102, 123456789.125);
INSERT INTO t (k, db) VALUES (1103, 1e-400);
INSERT INTO t (k, db) VALUES (1104, 9007199254740993);
INSERT INTO t (k, db) VALUES (1105, 1234567890123456789);
INSERT INTO t (k, db) VALUES (1106, 1e22);
INSERT INTO t (k, db) VALUES (1107, -0.0);
INSERT INTO t (k, db) VALUES (1108, 5e-324);
SELECT db, toJson(db) AS j FROM t WHERE k IN (1100, 1101, 1102, 1103, 1104, 1105, 1106, 1107, 1108);
INSERT INTO t (k, db) VALUES (0, 0x00);

INSERT INTO t (k, de) VALUES (1200, 1.10);
INSERT INTO t (k, de) VALUES (1201, -0.0);
INSERT INTO t (k, de) VALUES (1202, 1e3);
INSERT INTO t (k, de) VALUES (1203, 12.5E+3);
INSERT INTO t (k, de) VALUES (1204, 0.000001);
INSERT INTO t (k, de) VALUES (1205, 0.0000001);
INSERT INTO t (k, de) VALUES (1206, 1.20e-10);
INSERT INTO t (k, de) VALUES (1207, 0e5);
INSERT INTO t (k, de) VALUES (1208, 100);
SELECT de, toJson(de) AS j FROM t WHERE k IN (1200, 1201, 1202, 1203, 1204, 1205, 1206, 1207, 1208);
INSERT INTO t (k, de) VALUES (0, NaN);

INSERT INTO t (k, u) VALUES (1300, 00000000-0000-4000-8000-00000000ABCD);
INSERT INTO t (k, u) VALUES (1301, minTimeuuid(0));
SELECT u, toJson(u) AS j FROM t WHERE k IN (1300, 1301);
INSERT INTO t (k, u) VALUES (0, '00000000-0000-4000-8000-000000000000');

INSERT INTO t (k, tu) VALUES (1400, 00000000-0000-1000-8000-000000000000);
INSERT INTO t (k, tu) VALUES (1401, maxTimeuuid('2020-01-01'));
SELECT tu, toJson(tu) AS j FROM t WHERE k IN (1400, 1401);
INSERT INTO t (k, tu) VALUES (0, 00000000-0000-4000-8000-000000000000);
INSERT INTO t (k, tu) VALUES (0, uuid());

INSERT INTO t (k, ip) VALUES (1500, '1.2.3.4');
INSERT INTO t (k, ip) VALUES (1501, '1.2.3');
INSERT INTO t (k, ip) VALUES (1502, '1.2');
INSERT INTO t (k, ip) VALUES (1503, '258');
INSERT INTO t (k, ip) VALUES (1504, '01.002.3.4');
INSERT INTO t (k, ip) VALUES (1505, '::');
INSERT INTO t (k, ip) VALUES (1506, '[FE80::1]');
INSERT INTO t (k, ip) VALUES (1507, '::ffff:1.2.3.4');
INSERT INTO t (k, ip) VALUES (1508, '::1.2.3.4');
INSERT INTO t (k, ip) VALUES (1509, '');
SELECT ip, toJson(ip) AS j FROM t WHERE k IN (1500, 1501, 1502, 1503, 1504, 1505, 1506, 1507, 1508, 1509);
INSERT INTO t (k, ip) VALUES (0, '1::2::3');
INSERT INTO t (k, ip) VALUES (0, 1);

INSERT INTO t (k, d) VALUES (1600, '2020-02-29');
INSERT INTO t (k, d) VALUES (1601, '0000-01-01');
INSERT INTO t (k, d) VALUES (1602, '-0001-12-31');
INSERT INTO t (k, d) VALUES (1603, '+10000-01-01');
INSERT INTO t (k, d) VALUES (1604, '2147483648');
INSERT INTO t (k, d) VALUES (1605, 0);
INSERT INTO t (k, d) VALUES (1606, 4294967295);
SELECT d, toJson(d) AS j FROM t WHERE k IN (1600, 1601, 1602, 1603, 1604, 1605, 1606);
INSERT INTO t (k, d) VALUES (0, '2021-02-29');
INSERT INTO t (k, d) VALUES (0, '2020-1-1');
INSERT INTO t (k, d) VALUES (0, '10000-01-01');
INSERT INTO t (k, d) VALUES (0, '+2020-01-01');
INSERT INTO t (k, d) VALUES (0, '');
INSERT INTO t (k, d) VALUES (0, -1);
INSERT INTO t (k, d) VALUES (0, 4294967296);
INSERT INTO t (k, d) VALUES (0, '+5881580-07-12');
INSERT INTO t (k, d) VALUES (0, '-5877641-06-22');
INSERT INTO t (k, d) VALUES (0, '2020-01-01 00:00');

INSERT INTO t (k, tm) VALUES (1700, '1:2:3');
INSERT INTO t (k, tm) VALUES (1701, '23:59:59.999999999');
INSERT INTO t (k, tm) VALUES (1702, ' 01:02:03.5 ');
INSERT INTO t (k, tm) VALUES (1703, 86399999999999);
INSERT INTO t (k, tm) VALUES (1704, '5');
SELECT tm, toJson(tm) AS j FROM t WHERE k IN (1700, 1701, 1702, 1703, 1704);
INSERT INTO t (k, tm) VALUES (0, '24:00:00');
INSERT INTO t (k, tm) VALUES (0, '01:02');
INSERT INTO t (k, tm) VALUES (0, '01:02:60');
INSERT INTO t (k, tm) VALUES (0, '01:02:03.');
INSERT INTO t (k, tm) VALUES (0, '01:02:03.1234567890');
INSERT INTO t (k, tm) VALUES (0, '');
INSERT INTO t (k, tm) VALUES (0, -1);
INSERT INTO t (k, tm) VALUES (0, 86400000000000);

INSERT INTO t (k, ts) VALUES (1800, -1);
INSERT INTO t (k, ts) VALUES (1801, '');
INSERT INTO t (k, ts) VALUES (1802, '2020-07-01');
INSERT INTO t (k, ts) VALUES (1803, '2020-07-01Z');
INSERT INTO t (k, ts) VALUES (1804, '2020-07-01 +02');
INSERT INTO t (k, ts) VALUES (1805, '2020-07-01+02:00');
INSERT INTO t (k, ts) VALUES (1806, '2020-07-01 PST');
INSERT INTO t (k, ts) VALUES (1807, '2020-7-1T1:2');
INSERT INTO t (k, ts) VALUES (1808, '2020-07-01 01:02:03.');
INSERT INTO t (k, ts) VALUES (1809, '2020-07-01 01:02:03.4 -03:30');
INSERT INTO t (k, ts) VALUES (1810, '2020-07-01 01:02 UTC');
INSERT INTO t (k, ts) VALUES (1811, '2020-07-01 01:02 GMT+01:00');
INSERT INTO t (k, ts) VALUES (1812, '2020-07-01 01:02 Z');
INSERT INTO t (k, ts) VALUES (1813, '2020-07-01 01:02 EST');
INSERT INTO t (k, ts) VALUES (1814, '2020-07-01 01:02 CET');
INSERT INTO t (k, ts) VALUES (1815, '2020-07-01 01:02 Pacific Standard Time');
INSERT INTO t (k, ts) VALUES (1816, '2020-03-08 02:30 America/New_York');
INSERT INTO t (k, ts) VALUES (1817, '2020-11-01 01:30 America/New_York');
INSERT INTO t (k, ts) VALUES (1818, '2020-07-01 01:02-1800');
INSERT INTO t (k, ts) VALUES (1819, '12345-01-01 00:00');
INSERT INTO t (k, ts) VALUES (1820, '+12345-01-01');
INSERT INTO t (k, ts) VALUES (1821, '1-1-1 0:0');
INSERT INTO t (k, ts) VALUES (1822, '1969-12-31 23:59:59.9999');
INSERT INTO t (k, ts) VALUES (1823, '2020-12-31 24:00');
SELECT ts, toJson(ts) AS j FROM t WHERE k IN (1800, 1801, 1802, 1803, 1804, 1805, 1806, 1807, 1808, 1809, 1810, 1811, 1812, 1813, 1814, 1815, 1816, 1817, 1818, 1819, 1820, 1821, 1822, 1823);
INSERT INTO t (k, ts) VALUES (0, '2020-7-1');
INSERT INTO t (k, ts) VALUES (0, '2020-07-01 01');
INSERT INTO t (k, ts) VALUES (0, '2020-07-01 01:02.5');
INSERT INTO t (k, ts) VALUES (0, '2020-07-01 24:01');
INSERT INTO t (k, ts) VALUES (0, '2020-13-01');
INSERT INTO t (k, ts) VALUES (0, '2020-07-32 00:00');
INSERT INTO t (k, ts) VALUES (0, '0-1-1 0:0');
INSERT INTO t (k, ts) VALUES (0, '2020-07-01 01:02UTC');
INSERT INTO t (k, ts) VALUES (0, '2020-07-01 01:02 utc');
INSERT INTO t (k, ts) VALUES (0, '2020-07-01 01:02 europe/paris');
INSERT INTO t (k, ts) VALUES (0, '2020-07-01 01:02+1');
INSERT INTO t (k, ts) VALUES (0, '2020-07-01 01:02+01:02:03');
INSERT INTO t (k, ts) VALUES (0, '2020-07-01 01:02+1801');
INSERT INTO t (k, ts) VALUES (0, '2020-07-01 01:02 GMT+1');
INSERT INTO t (k, ts) VALUES (0, '2020-07-01 01:02:03.1234567890');
INSERT INTO t (k, ts) VALUES (0, '2020-07-01 01:02 ');
INSERT INTO t (k, ts) VALUES (0, 9223372036854775808);
INSERT INTO t (k, ts) VALUES (0, 1.5);

INSERT INTO t (k, du) VALUES (1900, 1y2mo3w4d5h6m7s8ms9us10ns);
INSERT INTO t (k, du) VALUES (1901, -90M);
INSERT INTO t (k, du) VALUES (1902, 1µs);
INSERT INTO t (k, du) VALUES (1903, 0s);
INSERT INTO t (k, du) VALUES (1904, P1Y2M3DT4H5M6S);
INSERT INTO t (k, du) VALUES (1905, -P2W);
INSERT INTO t (k, du) VALUES (1906, P0001-02-03T04:05:06);
INSERT INTO t (k, du) VALUES (1907, PT36H);
INSERT INTO t (k, du) VALUES (1908, 2147483647mo);
SELECT du, toJson(du) AS j FROM t WHERE k IN (1900, 1901, 1902, 1903, 1904, 1905, 1906, 1907, 1908);
INSERT INTO t (k, du) VALUES (0, 1);
INSERT INTO t (k, du) VALUES (0, '1h');
INSERT INTO t (k, du) VALUES (0, 1h1h);
INSERT INTO t (k, du) VALUES (0, 1m1h);
INSERT INTO t (k, du) VALUES (0, 2147483648d);
INSERT INTO t (k, du) VALUES (0, 178956971y);
INSERT INTO t (k, du) VALUES (0, 2562048h);

INSERT INTO t (k, l) VALUES (2000, []);
INSERT INTO t (k, l) VALUES (2001, [2, 1, 2]);
INSERT INTO t (k, l) VALUES (2002, [1 + 1]);
INSERT INTO t (k, l) VALUES (2003, (list<int>)[1]);
SELECT l, toJson(l) AS j FROM t WHERE k IN (2000, 2001, 2002, 2003);
INSERT INTO t (k, l) VALUES (0, [null]);
INSERT INTO t (k, l) VALUES (0, ['a']);
INSERT INTO t (k, l) VALUES (0, [[1]]);
INSERT INTO t (k, l) VALUES (0, {1});
INSERT INTO t (k, l) VALUES (0, 1);
INSERT INTO t (k, l) VALUES (0, [2147483648]);
INSERT INTO t (k, l) VALUES (0, (frozen<list<int>>)[1]);

INSERT INTO t (k, st) VALUES (2100, {});
INSERT INTO t (k, st) VALUES (2101, {'b', 'a', 'b'});
SELECT st, toJson(st) AS j FROM t WHERE k IN (2100, 2101);
INSERT INTO t (k, st) VALUES (0, {null});
INSERT INTO t (k, st) VALUES (0, {1});
INSERT INTO t (k, st) VALUES (0, ['a']);
INSERT INTO t (k, st) VALUES (0, {'a': 'b'});

INSERT INTO t (k, m) VALUES (2200, {});
INSERT INTO t (k, m) VALUES (2201, {2: 'b', -1: 'a'});
SELECT m, toJson(m) AS j FROM t WHERE k IN (2200, 2201);
INSERT INTO t (k, m) VALUES (0, {1: null});
INSERT INTO t (k, m) VALUES (0, {'a': 'b'});
INSERT INTO t (k, m) VALUES (0, {1: 2});
INSERT INTO t (k, m) VALUES (0, {1});

INSERT INTO t (k, tp) VALUES (2300, (1, 'a'));
INSERT INTO t (k, tp) VALUES (2301, (null, null));
INSERT INTO t (k, tp) VALUES (2302, '1:a');
SELECT tp, toJson(tp) AS j FROM t WHERE k IN (2300, 2301, 2302);
INSERT INTO t (k, tp) VALUES (0, (1, 2));
INSERT INTO t (k, tp) VALUES (0, (1, 'a', 2));
INSERT INTO t (k, tp) VALUES (0, ('a'));
INSERT INTO t (k, tp) VALUES (0, '1:a:b');
INSERT INTO t (k, tp) VALUES (0, true);

INSERT INTO t (k, p) VALUES (2400, {x: 1, "Y": 'a'});
INSERT INTO t (k, p) VALUES (2401, {"Y": null});
INSERT INTO t (k, p) VALUES (2402, {x: 1, x: 2});
SELECT p, toJson(p) AS j FROM t WHERE k IN (2400, 2401, 2402);
INSERT INTO t (k, p) VALUES (0, {y: 'a'});
INSERT INTO t (k, p) VALUES (0, {x: 'a'});
INSERT INTO t (k, p) VALUES (0, {});
INSERT INTO t (k, p) VALUES (0, 1);

INSERT INTO t (k, v) VALUES (2500, [1, -2.5]);
SELECT v, toJson(v) AS j FROM t WHERE k IN (2500);
INSERT INTO t (k, v) VALUES (0, []);
INSERT INTO t (k, v) VALUES (0, [1]);
INSERT INTO t (k, v) VALUES (0, [1, null]);
INSERT INTO t (k, v) VALUES (0, [1, 'a']);
INSERT INTO t (k, v) VALUES (0, {1, 2});

INSERT INTO t (k, vt) VALUES (2600, ['', 'abc']);
SELECT vt, toJson(vt) AS j FROM t WHERE k IN (2600);
INSERT INTO t (k, vt) VALUES (0, ['a', 1]);

INSERT INTO t (k, n) VALUES (2700, [{'b': {2, 1}, 'a': {}}, {}]);
SELECT n, toJson(n) AS j FROM t WHERE k IN (2700);
INSERT INTO t (k, n) VALUES (0, [{'a': {'b'}}]);
INSERT INTO t (k, n) VALUES (0, [{'a': {null}}]);

-- Cassandra reads these as February 28, as UTC, and as the time on Bougainville.
-- instead error 0x2200
INSERT INTO t (k, ts) VALUES (0, '2023-02-29 00:00');
-- instead error 0x2200
INSERT INTO t (k, ts) VALUES (0, '2023-07-01 00:00 IST');
-- instead error 0x2200
INSERT INTO t (k, ts) VALUES (0, '2023-07-01 00:00 BST');
