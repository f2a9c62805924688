"""Statements that are invalid in ways that no slip in a valid one reaches. None of them changes anything."""

from string import Template

from ..statement import Effect, Statement
from .dice import Dice
from .table import NAME, Table

# $t is the table, $k a partition key column, $v a column outside the key, and $x and $y are values for those two.
MISTAKES = [
    Template(line)
    for line in """
SELECT * FROM missing
SELECT * FROM missing.$t
SELECT * FROM $t WHERE $k = $x OR $k = $x
SELECT * FROM $t WHERE $k <> $x
SELECT * FROM $t WHERE $v IS NOT NULL
SELECT * FROM $t WHERE $v LIKE 'a%' ALLOW FILTERING
SELECT * FROM $t WHERE $k IN (SELECT $k FROM $t)
SELECT * FROM $t WHERE $k = ?
SELECT * FROM $t WHERE $k = missing($x)
SELECT * FROM $t WHERE $k = now(1)
SELECT * FROM $t LIMIT 1 OFFSET 1
SELECT * FROM $t LIMIT 3000000000
SELECT * FROM $t, $t
SELECT $k AS x FROM $t WHERE x = $x
SELECT missing($v) FROM $t
SELECT max($k, $v) FROM $t
SELECT token() FROM $t
SELECT writetime(*) FROM $t
SELECT $y FROM $t
SELECT DISTINCT * FROM $t
SELECT count(*) FROM $t PER PARTITION LIMIT 1
SELECT (timestamp) '2023-02-30' FROM $t
SELECT (timestamp) 'noon' FROM $t
SELECT (date) '2023-02-30' FROM $t
SELECT (time) '24:00:00' FROM $t
SELECT (tinyint) 128 FROM $t
SELECT (int) 1.5 FROM $t
SELECT (ascii) 'é' FROM $t
SELECT (blob) 0xabc FROM $t
SELECT (timeuuid) 7f3e1c52-9b1d-4c6a-a0de-5b2f8e4d7c10 FROM $t
SELECT (duration) 1d1y FROM $t
SELECT blob_as_int(0x00) FROM $t
INSERT INTO missing (k) VALUES (1)
INSERT INTO $t ($v) VALUES ($y)
UPDATE $t SET $v = $y
UPDATE $t SET $v = $y WHERE token($k) > 0
UPDATE $t SET $v = $y WHERE $k = $x IF NOT EXISTS
DELETE FROM $t
DELETE FROM $t WHERE $k > $x
BEGIN BATCH SELECT * FROM $t; APPLY BATCH
TRUNCATE missing
USE missing
DESCRIBE TABLE missing
DROP TABLE missing
DROP TYPE missing
DROP KEYSPACE missing
CREATE KEYSPACE refused WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 'x'}
CREATE KEYSPACE refused WITH durable_writes = true
CREATE TABLE $t (k int PRIMARY KEY)
CREATE TABLE x (k int)
CREATE TABLE x (k int PRIMARY KEY, v int PRIMARY KEY)
CREATE TABLE x (k int PRIMARY KEY, k text)
CREATE TABLE x (k int, PRIMARY KEY (k, missing))
CREATE TABLE x (k list<int> PRIMARY KEY)
CREATE TABLE x (k duration PRIMARY KEY)
CREATE TABLE x (k counter PRIMARY KEY)
CREATE TABLE x (k int PRIMARY KEY, s int STATIC)
CREATE TABLE x (k int PRIMARY KEY, n counter, v int)
CREATE TABLE x (k int PRIMARY KEY, v list<list<int>>)
CREATE TABLE x (k int PRIMARY KEY, v set<duration>)
CREATE TABLE x (k int PRIMARY KEY, v map<int, counter>)
CREATE TABLE x (k int PRIMARY KEY, v frozen<int>)
CREATE TABLE x (k int PRIMARY KEY, v vector<float, 0>)
CREATE TABLE x (k int PRIMARY KEY, v missing)
CREATE TABLE x (k int, c int, d int, PRIMARY KEY (k, c, d)) WITH CLUSTERING ORDER BY (d DESC, c ASC)
CREATE TABLE x (k int PRIMARY KEY, v int) WITH CLUSTERING ORDER BY (v DESC)
CREATE TABLE x (k int PRIMARY KEY, v list<int>) WITH COMPACT STORAGE
CREATE TABLE x (k int PRIMARY KEY, n counter) WITH default_time_to_live = 1
CREATE TYPE x (a int, a text)
CREATE TYPE x (a counter)
ALTER TABLE missing ADD v int
ALTER TABLE $t ADD $v int
ALTER TABLE $t DROP $k
ALTER TABLE $t DROP missing
ALTER TABLE $t ALTER $v TYPE blob
ALTER TABLE $t RENAME $k TO $v
ALTER TABLE $t RENAME missing TO x
ALTER TABLE $t WITH missing = 1
ALTER TABLE $t WITH gc_grace_seconds = -1
ALTER TABLE $t WITH bloom_filter_fp_chance = 2
ALTER TABLE $t WITH compaction = {'min_threshold': 4}
ALTER TABLE $t WITH compression = {'class': 'LZ4Compressor', 'chunk_length_in_kb': 3}
ALTER TYPE missing ADD f int
""".strip().splitlines()
]

# Also, $key lists the primary key, $rest lists it without $k, and $present says that none of it is null.
INDEX_AND_VIEW_MISTAKES = [
    Template(line)
    for line in """
CREATE INDEX ON missing ($v)
CREATE INDEX ON $t (missing)
CREATE INDEX ON $t ()
CREATE INDEX ON $t ($k, $v)
CREATE INDEX missing.x ON $t ($v)
CREATE INDEX "no name" ON $t ($v)
CREATE CUSTOM INDEX ON $t ($v, $v) USING 'sai'
CREATE CUSTOM INDEX ON $t ($v) USING 'missing'
DROP INDEX missing
DROP INDEX $t
DESCRIBE INDEX missing
SELECT * FROM $t WHERE expr(missing, 'x')
SELECT * FROM $t ORDER BY $k ANN OF [1, 2] LIMIT 1
CREATE MATERIALIZED VIEW x AS SELECT * FROM missing WHERE $present PRIMARY KEY ($key)
CREATE MATERIALIZED VIEW $t AS SELECT $key FROM $t WHERE $present PRIMARY KEY ($key)
CREATE MATERIALIZED VIEW x AS SELECT $key FROM $t PRIMARY KEY ($key)
CREATE MATERIALIZED VIEW x AS SELECT $key FROM $t WHERE $present
CREATE MATERIALIZED VIEW x AS SELECT $key, missing FROM $t WHERE $present PRIMARY KEY ($key)
CREATE MATERIALIZED VIEW x AS SELECT $key, $v AS y FROM $t WHERE $present PRIMARY KEY ($key)
CREATE MATERIALIZED VIEW x AS SELECT $key, ttl($v) FROM $t WHERE $present PRIMARY KEY ($key)
CREATE MATERIALIZED VIEW x AS SELECT $key FROM $t WHERE $present PRIMARY KEY ($key, $k)
CREATE MATERIALIZED VIEW x AS SELECT $key FROM $t WHERE $present PRIMARY KEY ($key, $v)
CREATE MATERIALIZED VIEW x AS SELECT $key, $v FROM $t WHERE $present PRIMARY KEY ($v, $key)
CREATE MATERIALIZED VIEW x AS SELECT $key, $v FROM $t WHERE $present AND $v IS NOT NULL PRIMARY KEY ($v$rest)
CREATE MATERIALIZED VIEW x AS SELECT $key, $v FROM $t WHERE $present AND $v = $y PRIMARY KEY ($key)
CREATE MATERIALIZED VIEW x AS SELECT $key FROM $t WHERE $present AND token($k) > 0 PRIMARY KEY ($key)
CREATE MATERIALIZED VIEW x AS SELECT $key FROM $t WHERE $present AND $k = ? PRIMARY KEY ($key)
CREATE MATERIALIZED VIEW x AS SELECT $key FROM $t WHERE $present PRIMARY KEY ($key) WITH default_time_to_live = 1
CREATE MATERIALIZED VIEW x AS SELECT $key FROM $t WHERE $present PRIMARY KEY ($key) WITH CLUSTERING ORDER BY ($k ASC)
CREATE MATERIALIZED VIEW x AS SELECT $key FROM $t WHERE $present PRIMARY KEY ($key) WITH COMPACT STORAGE
ALTER MATERIALIZED VIEW missing WITH comment = ''
ALTER MATERIALIZED VIEW $t WITH comment = ''
DROP MATERIALIZED VIEW missing
DROP MATERIALIZED VIEW $t
DESCRIBE MATERIALIZED VIEW missing
""".strip().splitlines()
]

# These need a view, which is $m.
VIEW_MISTAKES = [
    Template(line)
    for line in """
INSERT INTO $m ($k) VALUES ($x)
UPDATE $m SET $v = $y WHERE $k = $x
DELETE FROM $m WHERE $k = $x
TRUNCATE $m
DROP TABLE $m
DROP TABLE $t
ALTER TABLE $m ADD x int
ALTER TABLE $t WITH gc_grace_seconds = 0
ALTER MATERIALIZED VIEW $m WITH default_time_to_live = 1
ALTER MATERIALIZED VIEW $m WITH gc_grace_seconds = 0
CREATE INDEX ON $m ($k)
CREATE MATERIALIZED VIEW $m AS SELECT $key FROM $t WHERE $present PRIMARY KEY ($key)
CREATE MATERIALIZED VIEW x AS SELECT $key FROM $m WHERE $present PRIMARY KEY ($key)
""".strip().splitlines()
]


def mistake(dice: Dice, table: Table) -> Statement:
    return one_of(MISTAKES, dice, table)


def index_or_view_mistake(dice: Dice, table: Table) -> Statement:
    return one_of(INDEX_AND_VIEW_MISTAKES + (VIEW_MISTAKES if table.views else []), dice, table)


def one_of(templates: list[Template], dice: Dice, table: Table) -> Statement:
    key, other = table.partition_key[0], dice.choice(table.others)
    x, y = dice.choice(key.pool).literal, dice.choice(other.pool).literal
    names = [column.name for column in table.primary_key]
    text = dice.choice(templates).substitute(
        {"t": NAME, "k": key.name, "v": other.name, "x": x, "y": y},
        key=", ".join(names),
        rest="".join(f", {name}" for name in names[1:]),
        present=" AND ".join(f"{name} IS NOT NULL" for name in names),
        m=table.views[0].name if table.views else "",
    )
    return Statement(Effect.READ, text, frozenset({"a listed mistake"}))
