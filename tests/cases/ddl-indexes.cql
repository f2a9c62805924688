-- CREATE and DROP INDEX of the legacy kind, and what indexes mean for other DDL.
CREATE TYPE u (a int, b text);
CREATE TYPE ud (a duration);
CREATE TABLE t (p int, q int, c int, d frozen<list<int>>, s int static, v text, "Odd one" int, l list<int>, e set<text>,
    m map<text, int>, fm frozen<map<text, int>>, tu tuple<int, text>, fu frozen<u>, nu u, b blob, vec vector<float, 2>,
    du duration, ldu list<duration>, tdu tuple<duration>, udu frozen<ud>, vdu vector<duration, 2>,
    PRIMARY KEY ((p, q), c, d)) WITH CLUSTERING ORDER BY (c ASC, d DESC);
CREATE INDEX ON t (v);
CREATE INDEX ON t (v);
CREATE INDEX IF NOT EXISTS ON t (v);
CREATE INDEX other ON t (v);
CREATE INDEX IF NOT EXISTS other ON t (v);
CREATE INDEX t_v_idx ON t (s);
CREATE INDEX IF NOT EXISTS t_v_idx ON t (nope);
CREATE INDEX ON t (v) USING 'LEGACY_LOCAL_TABLE';
CREATE INDEX ON t (p) USING 'legacy_local_table';
CREATE INDEX ON t (c);
CREATE INDEX "Static" ON replay.t (s);
CREATE INDEX ON t ("Odd one");
CREATE INDEX ON t (l);
CREATE INDEX ON t (values(l));
CREATE INDEX ON t (VALUES(e));
CREATE INDEX ON t (keys(m));
CREATE INDEX ON t (m);
CREATE INDEX ON t (entries(m));
CREATE INDEX ON t (full(fm));
CREATE INDEX ON t (full(d));
CREATE INDEX ON t (tu);
CREATE INDEX ON t (fu);
CREATE INDEX ON t (b);
CREATE INDEX ON t (vec);
SELECT * FROM system_schema.indexes WHERE keyspace_name = 'replay';
SELECT index_name FROM system_schema.indexes WHERE keyspace_name = 'replay' AND table_name = 't' AND index_name = 'Static';
DESCRIBE TABLE t;
DESCRIBE INDEX "Static";
DESCRIBE INDEX replay.t_m_idx_2 WITH INTERNALS;
DESCRIBE t_l_idx;
DESCRIBE replay.t_fm_idx;
DESCRIBE INDEX nope;
DESCRIBE INDEX t;
DESCRIBE TABLE t_l_idx;

-- Targets that are refused.
CREATE INDEX ON t (nope);
CREATE INDEX ON t ("Nope");
CREATE INDEX ON t ();
CREATE INDEX ON t (q, s);
CREATE INDEX ON t (q, nope);
CREATE INDEX ON t (d);
CREATE INDEX ON t (fm);
CREATE INDEX ON t (keys(fm));
CREATE INDEX ON t (entries(fm));
CREATE INDEX ON t (full(m));
CREATE INDEX ON t (full(v));
CREATE INDEX ON t (full(fu));
CREATE INDEX ON t (full(tu));
CREATE INDEX ON t (keys(v));
CREATE INDEX ON t (values(vec));
CREATE INDEX ON t (keys(l));
CREATE INDEX ON t (entries(e));
CREATE INDEX ON t (nu);
CREATE INDEX ON t (keys(nu));
CREATE INDEX ON t (du);
CREATE INDEX ON t (ldu);
CREATE INDEX ON t (tdu);
CREATE INDEX ON t (udu);
CREATE INDEX ON t (vdu);

-- Names, classes and options.
CREATE INDEX ON nope (v);
CREATE INDEX IF NOT EXISTS ON nope (v);
CREATE INDEX ON nowhere.t (v);
CREATE INDEX ON system.local (rack);
CREATE INDEX "a b" ON t (q);
CREATE INDEX replay.i ON t (q);
CREATE INDEX ? ON t (q);
CREATE INDEX ON t (q) USING sai;
CREATE INDEX ON t (q) WITH options = {'a': 'b'};
CREATE INDEX ON t (q) WITH options = {};
CREATE INDEX ON t (q) WITH comment = 'a';
CREATE INDEX ON nowhere.t (q) WITH options = {};
CREATE CUSTOM INDEX ON t (q);
CREATE CUSTOM INDEX ON t (q) USING 'org.example.Index';
CREATE CUSTOM INDEX ON t (q) USING '';
CREATE INDEX ON t (q) USING 'SASIIndex';
CREATE INDEX t ON t (q);
DESCRIBE INDEX t;
DROP INDEX t;
CREATE TABLE t_v (k int PRIMARY KEY, keys int, "values" int, custom int);
CREATE INDEX ON t_v (k);
CREATE INDEX t_v_keys_idx ON t (q);
CREATE INDEX ON t_v (keys);
CREATE INDEX custom ON t_v (values);
CREATE INDEX "Static" ON t_v (custom);
DESCRIBE t_v;

-- Tables that take none.
CREATE TABLE counters (k int, c int, n counter, PRIMARY KEY (k, c));
CREATE INDEX ON counters (n);
CREATE INDEX ON counters (c);
CREATE TABLE dense (k int, c int, v int, PRIMARY KEY (k, c)) WITH COMPACT STORAGE;
CREATE INDEX ON dense (k);
CREATE INDEX ON dense (c);
CREATE INDEX ON dense (v);
CREATE TABLE sparse (k int PRIMARY KEY, v int) WITH COMPACT STORAGE;
CREATE INDEX ON sparse (k);
CREATE INDEX ON sparse (value);
CREATE INDEX ON sparse (column1);
CREATE INDEX ON sparse (v);
SELECT * FROM system_schema.indexes WHERE keyspace_name = 'replay' AND table_name = 'sparse';

-- An indexed column stays as it is.
ALTER TABLE t DROP v;
ALTER TABLE t DROP IF EXISTS (nope, m);
ALTER TABLE t RENAME c TO c2;
ALTER TABLE t RENAME p TO p2;
ALTER TABLE t RENAME c TO q;
ALTER TABLE t DROP du;
ALTER TABLE t ADD w int;
ALTER TYPE u ADD c int;
ALTER TYPE u RENAME a TO z;
DROP TYPE u;
TRUNCATE t;
DROP INDEX t_v_idx;
DROP INDEX t_v_idx;
DROP INDEX IF EXISTS t_v_idx;
DROP INDEX nowhere.i;
DROP INDEX IF EXISTS nowhere.i;
DROP INDEX system.i;
DROP INDEX replay.t_c_idx;
ALTER TABLE t DROP v;
ALTER TABLE t RENAME c TO c2;
SELECT table_name, index_name FROM system_schema.indexes WHERE keyspace_name = 'replay';
DROP TABLE t;
DROP INDEX t_l_idx;
SELECT table_name, index_name FROM system_schema.indexes WHERE keyspace_name = 'replay';
-- sleep 1
SELECT * FROM system."IndexInfo" WHERE table_name = 'replay';
DESCRIBE TABLE system."IndexInfo";
