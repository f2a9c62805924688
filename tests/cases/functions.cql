-- Casts, operators, and the built-in scalar and aggregate functions.
CREATE TABLE t (k int, c int, ti tinyint, si smallint, i int, bi bigint, vi varint, f float, db double, de decimal,
  a ascii, s text, o boolean, ip inet, u uuid, tu timeuuid, d date, tm time, ts timestamp, du duration,
  l list<int>, st frozen<set<decimal>>, m map<text, float>, v vector<float, 3>, tp tuple<int, text>, PRIMARY KEY (k, c));
INSERT INTO t (k, c, ti, si, i, bi, vi, f, db, de, a, s, o, ip, u, tu, d, tm, ts, du, l, st, m, v, tp)
  VALUES (1, 1, 3, -4, 5, 6, -7, 5.2, -6.5, 7.25, 'abc', 'héllo', true, '::1', 00000000-0000-4000-8000-000000000001,
  a7b3c000-2c29-11ea-8080-808080808080, '2020-01-31', '12:34:56.789', '2020-01-31 12:34:56.789', 1mo1d,
  [3, 1, 3], {1.5, 2.25}, {'b': 2, 'a': 1}, [1, 2, 3], (1, 'a'));
INSERT INTO t (k, c, i, f, de, ts) VALUES (1, 2, blobAsInt(0x), blobAsFloat(0x), blobAsDecimal(0x), '');

-- Casts.
SELECT CAST(ti AS tinyint), CAST(si AS tinyint), CAST(i AS tinyint), CAST(bi AS tinyint), CAST(vi AS tinyint), CAST(f AS tinyint), CAST(db AS tinyint), CAST(de AS tinyint) FROM t WHERE k = 1;
SELECT CAST(ti AS bigint), CAST(si AS bigint), CAST(i AS bigint), CAST(bi AS bigint), CAST(vi AS bigint), CAST(f AS bigint), CAST(db AS bigint), CAST(de AS bigint) FROM t WHERE k = 1;
SELECT CAST(ti AS varint), CAST(si AS varint), CAST(i AS varint), CAST(bi AS varint), CAST(vi AS varint), CAST(f AS varint), CAST(db AS varint), CAST(de AS varint) FROM t WHERE k = 1;
SELECT CAST(ti AS float), CAST(si AS float), CAST(i AS float), CAST(bi AS float), CAST(vi AS float), CAST(f AS float), CAST(db AS float), CAST(de AS float) FROM t WHERE k = 1;
SELECT CAST(ti AS double), CAST(si AS double), CAST(i AS double), CAST(bi AS double), CAST(vi AS double), CAST(f AS double), CAST(db AS double), CAST(de AS double) FROM t WHERE k = 1;
SELECT CAST(ti AS decimal), CAST(si AS decimal), CAST(i AS decimal), CAST(bi AS decimal), CAST(vi AS decimal), CAST(f AS decimal), CAST(db AS decimal), CAST(de AS decimal) FROM t WHERE k = 1;
SELECT CAST(ti AS text), CAST(si AS text), CAST(i AS text), CAST(bi AS text), CAST(vi AS text), CAST(f AS text), CAST(db AS text), CAST(de AS text) FROM t WHERE k = 1;
SELECT CAST(a AS text), CAST(o AS ascii), CAST(ip AS text), CAST(u AS text), CAST(tu AS text), CAST(d AS text), CAST(tm AS text), CAST(ts AS text) FROM t WHERE k = 1;
SELECT CAST(tu AS date), CAST(tu AS timestamp), CAST(ts AS date), CAST(d AS timestamp), cast_as_text(i), "castAsInt"(f) FROM t WHERE k = 1;
SELECT CAST(s AS blob) FROM t WHERE k = 1;
SELECT CAST(1 AS int) FROM t WHERE k = 1;

-- Operators.
SELECT ti + si, si + i, i + bi, bi + vi, vi + f, f + db, db + de, de + ti, ti + bi, si + vi, i + f, bi + db, vi + de, f + ti, db + si, de + i FROM t WHERE k = 1;
SELECT ti - si, si - i, i - bi, bi - vi, vi - f, f - db, db - de, de - ti, ti - bi, si - vi, i - f, bi - db, vi - de, f - ti, db - si, de - i FROM t WHERE k = 1;
SELECT ti * si, si * i, i * bi, bi * vi, vi * f, f * db, db * de, de * ti, ti * bi, si * vi, i * f, bi * db, vi * de, f * ti, db * si, de * i FROM t WHERE k = 1;
SELECT ti / si, si / i, i / bi, bi / vi, vi / f, f / db, db / de, de / ti, ti / bi, si / vi, i / f, bi / db, vi / de, f / ti, db / si, de / i FROM t WHERE k = 1;
SELECT ti % si, si % i, i % bi, bi % vi, vi % f, f % db, db % de, de % ti, ti % bi, si % vi, i % f, bi % db, vi % de, f % ti, db % si, de % i FROM t WHERE k = 1;
SELECT -ti, -vi, -f, -de, -(i + 1) * 2, 1 + 1, i + 1.0, i + 3000000000, i + 0.12345678901234567890, a + a, a + s, s + '!' FROM t WHERE k = 1;
SELECT ts + du, ts - du, ts + 1y1ms, d + du, d - 31d, d + 13mo FROM t WHERE k = 1;
SELECT (decimal)1 / (decimal)3, (decimal)1e5 / (decimal)1e-5, (decimal)0 / de, (decimal)1e3 % (decimal)7, (decimal)1e3 % (decimal)2.5, (decimal)10 % (decimal)2.50, de * 10000000 FROM t WHERE k = 1;
SELECT de / 0 FROM t WHERE k = 1;
SELECT de % 0 FROM t WHERE k = 1;
SELECT vi / 0 FROM t WHERE k = 1;
SELECT i % 0 FROM t WHERE k = 1;
SELECT de + (double)NaN FROM t WHERE k = 1;
SELECT ts + 1ns FROM t WHERE k = 1;
SELECT d + 1h FROM t WHERE k = 1;
SELECT s + i FROM t WHERE k = 1;
SELECT ts + 1 FROM t WHERE k = 1;
SELECT i + NULL FROM t WHERE k = 1;

-- Mathematics.
SELECT abs(ti), abs(si), abs(i), abs(bi), abs(vi), abs(f), abs(db), abs(de) FROM t WHERE k = 1;
SELECT round(ti), round(si), round(i), round(bi), round(vi), round(f), round(db), round(de) FROM t WHERE k = 1;
SELECT exp(ti), exp(si), exp(i), exp(bi), exp(vi), exp(f), exp(db), exp(de) FROM t WHERE k = 1;
SELECT log(ti), log(i), log(bi), log(f), log(de) FROM t WHERE k = 1;
SELECT log10(ti), log10(i), log10(bi), log10(f), log10(de) FROM t WHERE k = 1;
SELECT exp((decimal)0), exp((decimal)-20.5), exp((varint)100), log((decimal)1), log((decimal)1.0000001), log(db), log10((decimal)1000), log10((decimal)0.01), log10((varint)12345) FROM t WHERE k = 1;
SELECT round(0.5), round(-0.5), round(0.49999999999999994), round((decimal)-2.5), round((decimal)1e3) FROM t WHERE k = 1;

-- Time.
SELECT to_date(ts), toDate(tu), to_timestamp(d), toTimestamp(tu), to_unix_timestamp(ts), toUnixTimestamp(d), toUnixTimestamp(tu), min_timeuuid(ts), maxTimeuuid(ts) FROM t WHERE k = 1;
SELECT floor(ts, 1h), floor(ts, 7d, '2020-01-02'), floor(ts, 5mo), floor(ts, 1mo10d), floor(ts, 0s), floor(tu, 1y), floor(d, 10d), floor(d, 1mo, '2019-06-01'), floor(tm, 7m) FROM t WHERE k = 1;
SELECT floor(ts, 1us) FROM t WHERE k = 1;
SELECT floor(d, 1h) FROM t WHERE k = 1;
SELECT floor(ts, -1h) FROM t WHERE k = 1;
SELECT floor(tm, 1d) FROM t WHERE k = 1;
SELECT floor(ts, 1h, '2021-01-01') FROM t WHERE k = 1;
SELECT now(1) FROM t WHERE k = 1;
SELECT minTimeuuid(s) FROM t WHERE k = 1;

-- Blobs and tokens.
SELECT intAsBlob(i), varchar_as_blob(s), blobAsText(asciiAsBlob(a)), blob_as_int(f), durationAsBlob(du), blobAsVarint(bi), token(k), token(i), token(7) FROM t WHERE k = 1;
SELECT blobAsInt(s) FROM t WHERE k = 1;
SELECT blobAsVarchar(0xff) FROM t WHERE k = 1;
SELECT token(s) FROM t WHERE k = 1;
SELECT token(k, c) FROM t WHERE k = 1;
SELECT blobAsBlob(0x) FROM t WHERE k = 1;
SELECT other.abs(i) FROM t WHERE k = 1;

-- Collections and vectors.
SELECT map_keys(m), map_values(m), collection_count(l), collection_count(m), collection_min(l), collection_max(st), collection_sum(l), collection_avg(l), collection_avg(st), collection_sum(map_values(m)) FROM t WHERE k = 1;
SELECT collection_count([1, 2]), collection_max({'a', 'b'}), collection_sum((list<float>)[]), collection_min((list<int>)[]) FROM t WHERE k = 1;
SELECT collection_count(i) FROM t WHERE k = 1;
SELECT collection_min(m) FROM t WHERE k = 1;
SELECT collection_sum(map_keys(m)) FROM t WHERE k = 1;
SELECT map_keys(l) FROM t WHERE k = 1;
SELECT map_keys({1: 2}) FROM t WHERE k = 1;
SELECT collection_count(l, l) FROM t WHERE k = 1;
SELECT similarity_cosine(v, [3, 2, 1]), similarity_euclidean([0.5, 0, 1], v), similarity_dot_product(v, v), similarity_cosine(v, NULL) FROM t WHERE k = 1;
SELECT similarity_cosine(v, [0, 0, 0]) FROM t WHERE k = 1;
SELECT similarity_cosine(v, [1, 2]) FROM t WHERE k = 1;
SELECT similarity_cosine(v, i) FROM t WHERE k = 1;
SELECT similarity_cosine(NULL, NULL) FROM t WHERE k = 1;

-- Masks.
SELECT mask_default(ti), mask_default(vi), mask_default(de), mask_default(a), mask_default(o), mask_default(ip), mask_default(u), mask_default(d), mask_default(tm), mask_default(du), mask_default(l), mask_default(m), mask_default(v), mask_default(tp) FROM t WHERE k = 1;
SELECT mask_null(i), mask_replace(s, 'x'), mask_replace(i, NULL), mask_inner(s, 1, 2), mask_outer(s, 1, 2, '#'), mask_inner(a, NULL, -1), mask_outer(a, 9, 9) FROM t WHERE k = 1;
SELECT mask_hash(i), mask_hash(s, 'MD5'), mask_hash(s, 'sha-1'), mask_hash(s, 'SHA3-256'), mask_hash(s, NULL) FROM t WHERE k = 1;
SELECT mask_hash(s, 'none') FROM t WHERE k = 1;
SELECT mask_inner(s, 1, 1, '5') FROM t WHERE k = 1;
SELECT mask_inner(i, 1, 1) FROM t WHERE k = 1;
SELECT mask_inner(s, bi, 1) FROM t WHERE k = 1;
SELECT mask_inner(s, 1) FROM t WHERE k = 1;
SELECT mask_replace(i, 'a') FROM t WHERE k = 1;
SELECT mask_null(NULL) FROM t WHERE k = 1;

-- Aggregates.
SELECT count(*), count(1), count(i), count(s), count(NULL), count_rows(), min(i), max(i), min(s), max(l), max(tp), max('a') FROM t WHERE k = 1;
SELECT sum(ti), avg(ti), sum(si), avg(si), sum(i), avg(i), sum(bi), avg(bi), sum(vi), avg(vi), sum(f), avg(f), sum(db), avg(db), sum(de), avg(de) FROM t WHERE k = 1;
SELECT max(i) + min(c), intAsBlob(sum(i)), sum(c * 2) FROM t WHERE k = 1;
SELECT max(min(i)) FROM t WHERE k = 1;

-- In a term, an operation on literals is done in the type that receives it.
UPDATE t SET db = 1 / 2, i = 7 / 2, de = 1 / 8, bi = 2147483647 + 1, ti = 1 + 2 * 3, vi = -(2), s = 'a' + 'é', f = CAST(1.5 AS float)
  WHERE k = 2 AND c = abs(-1);
SELECT db, i, de, bi, ti, vi, s, f FROM t WHERE k = 2;
UPDATE t SET i = 1 + 'a' WHERE k = 2 AND c = 1;
UPDATE t SET i = now() WHERE k = 2 AND c = 1;
UPDATE t SET i = sum(1) WHERE k = 2 AND c = 1;
UPDATE t SET i = nothing(1) WHERE k = 2 AND c = 1;
UPDATE t SET s = toJson([1]) WHERE k = 2 AND c = 1;
UPDATE t SET i = collection_count({1, 2}) WHERE k = 2 AND c = 1;
UPDATE t SET ts = '2020-01-01' + 1d WHERE k = 2 AND c = 1;
UPDATE t SET i = 1 / 0 WHERE k = 2 AND c = 1;
UPDATE t SET l = [now()] WHERE k = 2 AND c = 1;
UPDATE t SET s = CAST(1 AS blob) WHERE k = 2 AND c = 1;

-- Cassandra wraps these around, or makes up a number.
-- instead error 0x1400
SELECT CAST(bi * 1000000000000 AS int) FROM t WHERE k = 1;
-- instead error 0x1400
SELECT CAST(f * 100 AS tinyint) FROM t WHERE k = 1;
-- instead error 0x1400
SELECT CAST((double)NaN AS int) FROM t WHERE k = 1;
-- instead error 0x1400
SELECT abs((int)-2147483648) FROM t WHERE k = 1;
-- instead error 0x1400
SELECT exp((tinyint)10) FROM t WHERE k = 1;
-- instead error 0x1400
SELECT log((int)0) FROM t WHERE k = 1;
-- instead error 0x1400
SELECT log((int)-1) FROM t WHERE k = 1;

-- Cassandra loses digits or days in these.
-- instead SELECT (double)1e30 AS r, (decimal)9007199254740993 AS d, (text)'"0x0001"' AS j FROM t WHERE k = 2
SELECT round((double)1e30) AS r, (decimal)0 + (bigint)9007199254740993 AS d, toJson(0x0001) AS j FROM t WHERE k = 2;
-- instead SELECT (timestamp)'2020-01-15' AS f, (timestamp)'2020-03-02' AS s, (timestamp)'1500-02-28' AS o FROM t WHERE k = 2
SELECT floor((timestamp)'2020-02-01', 1mo, '2020-01-15') AS f, (timestamp)'2020-01-01' + 1mo720h AS s, (timestamp)'1500-01-31' + 1mo AS o FROM t WHERE k = 2;
-- Cassandra returns the bytes of the text as an int.
-- instead error 0x2200
SELECT [i, a] FROM t WHERE k = 2;
