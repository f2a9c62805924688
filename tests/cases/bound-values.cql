-- Bound values: how markers are named and typed, and how bytes that are no value of their type are refused.
CREATE TYPE point (x int, y text);
CREATE TABLE t (k int PRIMARY KEY, a ascii, s text, o boolean, ti tinyint, si smallint, i int, bi bigint, f float,
  db double, de decimal, u uuid, tu timeuuid, ip inet, d date, tm time, ts timestamp, du duration, l list<int>,
  st frozen<set<int>>, m map<int, int>, tp tuple<int, text>, p frozen<point>, tpp tuple<point>,
  v vector<int, 2>, vt vector<text, 2>);
-- bind 0x80
UPDATE t SET a = ? WHERE k = 0;
-- bind 0xff
UPDATE t SET s = ? WHERE k = 0;
-- bind 0xc3
UPDATE t SET s = ? WHERE k = 0;
-- bind 0x0000
UPDATE t SET o = ? WHERE k = 0;
-- bind 0x
UPDATE t SET ti = ? WHERE k = 0;
-- bind 0x0000
UPDATE t SET ti = ? WHERE k = 0;
-- bind 0x00
UPDATE t SET si = ? WHERE k = 0;
-- bind 0x00
UPDATE t SET i = ? WHERE k = 0;
-- bind 0x00
UPDATE t SET bi = ? WHERE k = 0;
-- bind 0x00
UPDATE t SET f = ? WHERE k = 0;
-- bind 0x00
UPDATE t SET db = ? WHERE k = 0;
-- bind 0x000000
UPDATE t SET de = ? WHERE k = 0;
-- bind 0x00
UPDATE t SET u = ? WHERE k = 0;
-- bind 0xa0000000000040008000000000000000
UPDATE t SET tu = ? WHERE k = 0;
-- bind 0x010203
UPDATE t SET ip = ? WHERE k = 0;
-- bind 0x
UPDATE t SET d = ? WHERE k = 0;
-- bind 0x
UPDATE t SET tm = ? WHERE k = 0;
-- bind 0x00
UPDATE t SET ts = ? WHERE k = 0;
-- bind 0x0000
UPDATE t SET du = ? WHERE k = 0;
-- bind 0x020100
UPDATE t SET du = ? WHERE k = 0;
-- bind 0xf8ffffffffff0000
UPDATE t SET du = ? WHERE k = 0;
-- bind 0x00
UPDATE t SET l = ? WHERE k = 0;
-- bind 0x00000001
UPDATE t SET l = ? WHERE k = 0;
-- bind 0xffffffff
UPDATE t SET l = ? WHERE k = 0;
-- bind 0x00000001000000040000000100
UPDATE t SET l = ? WHERE k = 0;
-- bind 0x000000010000000100
UPDATE t SET l = ? WHERE k = 0;
-- bind 0x00000001ffffffff
UPDATE t SET st = ? WHERE k = 0;
-- bind 0x000000010000000400000001
UPDATE t SET m = ? WHERE k = 0;
-- bind 0x000000010000000400000001ffffffff
UPDATE t SET m = ? WHERE k = 0;
-- bind 0x00
UPDATE t SET tp = ? WHERE k = 0;
-- bind 0x00000004
UPDATE t SET tp = ? WHERE k = 0;
-- bind 0x0000000100
UPDATE t SET tp = ? WHERE k = 0;
-- bind 0x0000000400000001ffffffff00
UPDATE t SET tp = ? WHERE k = 0;
-- bind 0x00000009000000040000000100
UPDATE t SET tpp = ? WHERE k = 0;
-- bind 0x0000000400000004
UPDATE t SET tpp = ? WHERE k = 0;
-- bind 0x000000050000000100
UPDATE t SET tpp = ? WHERE k = 0;
-- bind 0x0000000d0000000400000001ffffffff00
UPDATE t SET tpp = ? WHERE k = 0;
-- bind 0x
UPDATE t SET v = ? WHERE k = 0;
-- bind 0x00000001
UPDATE t SET v = ? WHERE k = 0;
-- bind 0x000000010000000200
UPDATE t SET v = ? WHERE k = 0;
-- bind 0x0161
UPDATE t SET vt = ? WHERE k = 0;
-- bind 0x016101ff
UPDATE t SET vt = ? WHERE k = 0;
-- bind 0x0161016200
UPDATE t SET vt = ? WHERE k = 0;

-- Sets and maps are put in order.
-- bind 0x00000003000000040000000200000004ffffffff0000000400000002 0x00000003000000040000000200000004000000010000000400000001000000040000000100000004000000020000000400000003
UPDATE t SET st = ?, m = ? WHERE k = 1;
-- bind 0x00000001 null 0x00000002 0x00000003 0x00000004 0x00000005
UPDATE t SET tp = (?, ?), p = {x: :named}, v = [?, 7], i = blobAsInt(?), bi = (int)? + 1 WHERE k = 1;
-- bind 0x00000001 0x00000002 0x00000002
SELECT st, m, tp, p, v, i, bi, (int)?, m[?], st[..?] FROM t WHERE k = 1;
-- bind unset
UPDATE t SET tp = (?, 'a') WHERE k = 2;
-- bind unset
UPDATE t SET p = {x: ?} WHERE k = 2;
-- bind unset
UPDATE t SET v = [?, 1] WHERE k = 2;
-- bind unset
UPDATE t SET i = blobAsInt(?) WHERE k = 2;
-- bind 0x00000001
UPDATE t SET l = [?] WHERE k = 2;
-- bind 0x00000001
UPDATE t SET m = {1: blobAsInt(?)} WHERE k = 2;
-- bind 0x00000001
UPDATE t SET i = ? + 1 WHERE k = 2;
-- bind 0x00000001
UPDATE t SET i = -? WHERE k = 2;
-- bind 0x31
UPDATE t SET s = toJson(?) WHERE k = 2;
-- bind null
SELECT m[?] FROM t WHERE k = 1;
-- bind unset
SELECT m[?] FROM t WHERE k = 1;
-- bind null
SELECT m[?..] FROM t WHERE k = 1;
-- bind unset
SELECT m[?..] FROM t WHERE k = 1;
-- bind 0x00000001
SELECT ? FROM t WHERE k = 1;
-- bind 0x00000001
SELECT i + ? FROM t WHERE k = 1;
