-- Values in and out as JSON.
CREATE TYPE point (x int, "Y" text);
CREATE TABLE t (k int PRIMARY KEY, "Up" int, a ascii, s text, b blob, o boolean, ti tinyint, i int, bi bigint, vi varint,
  f float, de decimal, u uuid, tu timeuuid, ip inet, d date, tm time, ts timestamp, du duration, l list<int>,
  st set<text>, m map<int, text>, km map<frozen<list<text>>, boolean>, tp tuple<int, text>, p point, v vector<float, 2>);

INSERT INTO t JSON '{"k": 100, "a": "a"}';
SELECT JSON a FROM t WHERE k IN (100);
INSERT INTO t JSON '{"k": 0, "a": 1}';

INSERT INTO t JSON '{"k": 200, "s": "\u00e9\n\ud83d\ude00\/"}';
INSERT INTO t JSON '{"k": 201, "s": null}';
SELECT JSON s FROM t WHERE k IN (200, 201);
INSERT INTO t JSON '{"k": 0, "s": 1.50}';
INSERT INTO t JSON '{"k": 0, "s": true}';
INSERT INTO t JSON '{"k": 0, "s": [1, {"a": [2e3, null]}]}';

INSERT INTO t JSON '{"k": 300, "b": "0x"}';
INSERT INTO t JSON '{"k": 301, "b": "0xAb"}';
SELECT JSON b FROM t WHERE k IN (300, 301);
INSERT INTO t JSON '{"k": 0, "b": "ab"}';
INSERT INTO t JSON '{"k": 0, "b": "0xa"}';

INSERT INTO t JSON '{"k": 400, "o": true}';
INSERT INTO t JSON '{"k": 401, "o": "FALSE"}';
INSERT INTO t JSON '{"k": 402, "o": ""}';
SELECT JSON o FROM t WHERE k IN (400, 401, 402);
INSERT INTO t JSON '{"k": 0, "o": 1}';
INSERT INTO t JSON '{"k": 0, "o": "yes"}';

INSERT INTO t JSON '{"k": 500, "ti": -1}';
INSERT INTO t JSON '{"k": 501, "ti": "2"}';
SELECT JSON ti FROM t WHERE k IN (500, 501);
INSERT INTO t JSON '{"k": 0, "ti": 128}';
INSERT INTO t JSON '{"k": 0, "ti": 1.0}';
INSERT INTO t JSON '{"k": 0, "ti": true}';

INSERT INTO t JSON '{"k": 600, "i": 1}';
INSERT INTO t JSON '{"k": 601, "i": "+2"}';
INSERT INTO t JSON '{"k": 602, "i": ""}';
SELECT JSON i FROM t WHERE k IN (600, 601, 602);
INSERT INTO t JSON '{"k": 0, "i": 2147483648}';
INSERT INTO t JSON '{"k": 0, "i": 1.0}';
INSERT INTO t JSON '{"k": 0, "i": "x"}';
INSERT INTO t JSON '{"k": 0, "i": []}';

INSERT INTO t JSON '{"k": 700, "bi": 1}';
INSERT INTO t JSON '{"k": 701, "bi": "9223372036854775807"}';
SELECT JSON bi FROM t WHERE k IN (700, 701);
INSERT INTO t JSON '{"k": 0, "bi": 9223372036854775808}';
INSERT INTO t JSON '{"k": 0, "bi": 1e2}';

INSERT INTO t JSON '{"k": 800, "vi": 123456789012345678901234567890}';
INSERT INTO t JSON '{"k": 801, "vi": "-1"}';
SELECT JSON vi FROM t WHERE k IN (800, 801);
INSERT INTO t JSON '{"k": 0, "vi": 1.0}';
INSERT INTO t JSON '{"k": 0, "vi": ""}';
INSERT INTO t JSON '{"k": 0, "vi": true}';

INSERT INTO t JSON '{"k": 900, "f": 1}';
INSERT INTO t JSON '{"k": 901, "f": 0.1}';
INSERT INTO t JSON '{"k": 902, "f": "1.5f"}';
INSERT INTO t JSON '{"k": 903, "f": "NaN"}';
INSERT INTO t JSON '{"k": 904, "f": " 1e3 "}';
INSERT INTO t JSON '{"k": 905, "f": ""}';
SELECT JSON f FROM t WHERE k IN (900, 901, 902, 903, 904, 905);
INSERT INTO t JSON '{"k": 0, "f": "inf"}';
INSERT INTO t JSON '{"k": 0, "f": false}';

INSERT INTO t JSON '{"k": 1000, "de": 1.10}';
INSERT INTO t JSON '{"k": 1001, "de": "1.10"}';
INSERT INTO t JSON '{"k": 1002, "de": 1e2}';
INSERT INTO t JSON '{"k": 1003, "de": 1e10}';
INSERT INTO t JSON '{"k": 1004, "de": 5}';
INSERT INTO t JSON '{"k": 1005, "de": ".5"}';
SELECT JSON de FROM t WHERE k IN (1000, 1001, 1002, 1003, 1004, 1005);
INSERT INTO t JSON '{"k": 0, "de": "x"}';
INSERT INTO t JSON '{"k": 0, "de": {}}';

INSERT INTO t JSON '{"k": 1100, "u": "00000000-0000-4000-8000-000000000000"}';
INSERT INTO t JSON '{"k": 1101, "u": ""}';
SELECT JSON u FROM t WHERE k IN (1100, 1101);
INSERT INTO t JSON '{"k": 0, "u": "0"}';
INSERT INTO t JSON '{"k": 0, "u": 1}';

INSERT INTO t JSON '{"k": 1200, "tu": "00000000-0000-1000-8000-000000000000"}';
SELECT JSON tu FROM t WHERE k IN (1200);
INSERT INTO t JSON '{"k": 0, "tu": "0"}';
INSERT INTO t JSON '{"k": 0, "tu": "00000000-0000-4000-8000-000000000000"}';
INSERT INTO t JSON '{"k": 0, "tu": 1}';

INSERT INTO t JSON '{"k": 1300, "ip": "::1"}';
SELECT JSON ip FROM t WHERE k IN (1300);
INSERT INTO t JSON '{"k": 0, "ip": 1}';

INSERT INTO t JSON '{"k": 1400, "d": "2020-01-01"}';
INSERT INTO t JSON '{"k": 1401, "d": "1"}';
SELECT JSON d FROM t WHERE k IN (1400, 1401);
INSERT INTO t JSON '{"k": 0, "d": 1}';

INSERT INTO t JSON '{"k": 1500, "tm": "01:02:03"}';
INSERT INTO t JSON '{"k": 1501, "tm": "1"}';
SELECT JSON tm FROM t WHERE k IN (1500, 1501);
INSERT INTO t JSON '{"k": 0, "tm": 1}';

INSERT INTO t JSON '{"k": 1600, "ts": "2020-01-01 00:00+01"}';
INSERT INTO t JSON '{"k": 1601, "ts": 1600000000000}';
INSERT INTO t JSON '{"k": 1602, "ts": "5"}';
SELECT JSON ts FROM t WHERE k IN (1600, 1601, 1602);
INSERT INTO t JSON '{"k": 0, "ts": 5}';
INSERT INTO t JSON '{"k": 0, "ts": 1.5}';

INSERT INTO t JSON '{"k": 1700, "du": "1h30m"}';
INSERT INTO t JSON '{"k": 1701, "du": "P1D"}';
INSERT INTO t JSON '{"k": 1702, "du": "-1y"}';
INSERT INTO t JSON '{"k": 1703, "du": "PT"}';
SELECT JSON du FROM t WHERE k IN (1700, 1701, 1702, 1703);
INSERT INTO t JSON '{"k": 0, "du": 1}';
INSERT INTO t JSON '{"k": 0, "du": "1x"}';
INSERT INTO t JSON '{"k": 0, "du": "P1W1D"}';
INSERT INTO t JSON '{"k": 0, "du": "-"}';

INSERT INTO t JSON '{"k": 1800, "l": [2, "1"]}';
INSERT INTO t JSON '{"k": 1801, "l": "[3]"}';
INSERT INTO t JSON '{"k": 1802, "l": []}';
SELECT JSON l FROM t WHERE k IN (1800, 1801, 1802);
INSERT INTO t JSON '{"k": 0, "l": [null]}';
INSERT INTO t JSON '{"k": 0, "l": {}}';
INSERT INTO t JSON '{"k": 0, "l": 1}';
INSERT INTO t JSON '{"k": 0, "l": ["a"]}';

INSERT INTO t JSON '{"k": 1900, "st": ["b", "a", "b"]}';
SELECT JSON st FROM t WHERE k IN (1900);
INSERT INTO t JSON '{"k": 0, "st": [null]}';
INSERT INTO t JSON '{"k": 0, "st": {"a": 1}}';

INSERT INTO t JSON '{"k": 2000, "m": {"2": "b", "-1": "a"}}';
SELECT JSON m FROM t WHERE k IN (2000);
INSERT INTO t JSON '{"k": 0, "m": {"1": null}}';
INSERT INTO t JSON '{"k": 0, "m": {"a": "b"}}';
INSERT INTO t JSON '{"k": 0, "m": []}';

INSERT INTO t JSON '{"k": 2100, "km": {"[\"a\", \"b\"]": true}}';
SELECT JSON km FROM t WHERE k IN (2100);
INSERT INTO t JSON '{"k": 0, "km": {"1": true}}';

INSERT INTO t JSON '{"k": 2200, "tp": [1, null]}';
INSERT INTO t JSON '{"k": 2201, "tp": "[1, \"a\"]"}';
SELECT JSON tp FROM t WHERE k IN (2200, 2201);
INSERT INTO t JSON '{"k": 0, "tp": [1]}';
INSERT INTO t JSON '{"k": 0, "tp": [1, "a", 2]}';
INSERT INTO t JSON '{"k": 0, "tp": {}}';

INSERT INTO t JSON '{"k": 2300, "p": {"X": 1, "\"Y\"": "a"}}';
INSERT INTO t JSON '{"k": 2301, "p": {"x": null}}';
SELECT JSON p FROM t WHERE k IN (2300, 2301);
INSERT INTO t JSON '{"k": 0, "p": {"Y": "a"}}';
INSERT INTO t JSON '{"k": 0, "p": []}';

INSERT INTO t JSON '{"k": 2400, "v": [1, 2.5]}';
SELECT JSON v FROM t WHERE k IN (2400);
INSERT INTO t JSON '{"k": 0, "v": [1]}';
INSERT INTO t JSON '{"k": 0, "v": [1, null]}';
INSERT INTO t JSON '{"k": 0, "v": 1}';

INSERT INTO t JSON '{"K": 1, "\"Up\"": 1, "i": 1, "i": 2} and more';
SELECT JSON k, "Up", i, i + 1, ttl(i), i AS "Alias" FROM t WHERE k = 1;
INSERT INTO t JSON '{"k": 1, "Up": 1}';
INSERT INTO t JSON 'null';
INSERT INTO t JSON '[1]';
INSERT INTO t JSON '{"k": 1';
UPDATE t SET l = fromJson('[1]'), i = from_json('null'), tp = (fromJson('7'), 'a') WHERE k = fromJson('1');
SELECT l, i, tp, to_json(i) AS a, toJson(toJson(l)) AS b FROM t WHERE k = 1;
UPDATE t SET i = fromJson('"a"') WHERE k = 1;
-- instead error 0x1400
UPDATE t SET i = fromJson('{') WHERE k = 1;
UPDATE t SET du = fromJson('"1x"') WHERE k = 1;
UPDATE t SET i = fromJson(1) WHERE k = 1;
SELECT fromJson(s) FROM t;

-- Cassandra would keep 17 of these digits.
INSERT INTO t JSON '{"k": 2, "de": 0.12345678901234567890123}';
-- instead SELECT (decimal)0.12345678901234567890123 AS de FROM t WHERE k = 2
SELECT de FROM t WHERE k = 2;
