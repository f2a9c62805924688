-- The order in which column names and errors quote the fields of a user type's literal.
CREATE TYPE u (street text, city text, zip int);
CREATE TABLE t (k int PRIMARY KEY, v frozen<u>, z set<frozen<u>>);
SELECT z[{street: 'a', city: 'b', zip: 1}] FROM t;
SELECT * FROM t WHERE v != {f0: 0, f1: 1, g13: 2, "é": 3};
SELECT * FROM t WHERE v != {a: 0, b: 0, c: 0, d: 0, e: 0, f: 0, g: 0, h: 0, i: 0, j: 0, k: 0, l: 0};
SELECT * FROM t WHERE v != {a: 0, b: 0, c: 0, d: 0, e: 0, f: 0, g: 0, h: 0, i: 0, j: 0, k: 0, l: 0, long_name: 0};
SELECT z[(frozen<u>) {zip: 1}], z[(frozen<u>) {zip: 1} ..] FROM t;
