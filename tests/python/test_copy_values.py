"""COPY in `helenus shell` keeps every value, and shares its files with stock cqlsh's."""

import pytest
from copying import Workbench

# By column: its type, and a value that cqlsh's own round trip keeps.
TYPES = {
    "a_ascii": ("ascii", "'a,b'"),
    "a_bigint": ("bigint", "-9223372036854775808"),
    "a_blob": ("blob", "0x00ff"),
    "a_boolean": ("boolean", "false"),
    "a_date": ("date", "'1969-12-31'"),
    "a_decimal": ("decimal", "-12345678901234567890.0100"),
    "a_double": ("double", "-1234.5"),
    "a_float": ("float", "0.25"),
    "a_inet": ("inet", "'2001:db8::1'"),
    "a_int": ("int", "2147483647"),
    "a_smallint": ("smallint", "-32768"),
    "a_text": ("text", """' "küche" it''s 語 '"""),
    "a_time": ("time", "'23:59:59.999999999'"),
    "a_timestamp": ("timestamp", "'2024-02-29 01:02:03.500+0100'"),
    "a_timeuuid": ("timeuuid", "50554d6e-29bb-11e5-b345-feff819cdc9f"),
    "a_tinyint": ("tinyint", "127"),
    "a_uuid": ("uuid", "01234567-89ab-4def-8123-456789abcdef"),
    "a_varint": ("varint", "123456789012345678901234567890"),
    "b_list": ("list<text>", """['it''s', 'a, b', '"[', '']"""),
    "b_map": ("map<timestamp, frozen<set<inet>>>", "{'2024-01-01': {'10.0.0.1', '9.0.0.1', '::1'}}"),
    "b_set": ("set<date> STATIC", "{'2024-01-01', '1900-01-01'}"),
    "b_tuple": ("tuple<int, text, double, frozen<list<blob>>>", "(1, 'a: b', NaN, [0x01])"),
    "b_user": ("place", """{"Name": 'x', height: null, open: true}"""),
    "b_vector": ("vector<float, 2>", "[1.5, -Infinity]"),
    "c_empty": ("frozen<map<int, int>>", "{}"),
    "c_nested": ("list<frozen<place>>", "[{height: 1}]"),
}
# Values that cqlsh's COPY TO changes, though its COPY FROM can load them.
LOST_BY_ITS_EXPORT = [
    ("a_float", "0.12345679"),
    ("a_float", "3.4028235e38"),
    ("a_double", "0.1234567890123456"),
    ("a_double", "1.2345678901234567e-300"),
    ("b_vector", "[0.12345679, 1e-10]"),
    ("a_text", r"'C:\new\\folder\'"),
    ("a_text", "'a\ttab and a\u00a0space'"),
    ("b_list", r"['a\b']"),
]
# Values that its COPY FROM changes or rejects.
LOST_BY_ITS_IMPORT = [
    ("a_text", "''"),
    ("a_text", "'a\r\nb\rc\\\n\\n'"),
    ("b_list", "['c\nd']"),
    ("a_timestamp", "1001"),
    ("a_timestamp", "-9223372036854775807"),
    ("a_timestamp", "'9999-12-31 23:59:59.999Z'"),
    ("a_date", "'-5877641-06-23'"),
    ("b_tuple", "(null, null, -0.0, null)"),
    ("b_user", """{"Name": ''}"""),
    ("d_duration", "0s"),
    ("d_duration", "-1y2mo3d4h5m6s7ms8us9ns"),
    ("d_times", "{'01:02:03': '04:05:06.000000007'}"),
    ("d_words", "['a', '']"),
]
ONLY_OURS = {"d_duration": "duration", "d_times": "map<time, time>", "d_words": "vector<text, 2>"}


def create_every_type(bench, *tables, more_types=()):
    """The first table gets a row of every type, and one of nulls."""
    bench.execute('CREATE TYPE place ("Name" text, height int, open boolean)')
    types = {name: ty for name, (ty, _) in TYPES.items()} | dict(more_types)
    columns = ", ".join(f"{name} {ty}" for name, ty in types.items())
    bench.execute(*(f"CREATE TABLE {table} (k int, c int, {columns}, PRIMARY KEY (k, c))" for table in tables))
    values = ", ".join(value for _, value in TYPES.values())
    bench.execute(f"INSERT INTO {tables[0]} (k, c, {', '.join(TYPES)}) VALUES (0, 0, {values})")
    bench.execute(f"INSERT INTO {tables[0]} (k, c) VALUES (1, 0)")


def insert_each(bench, table, cells):
    for c, (name, value) in enumerate(cells):
        bench.execute(f"INSERT INTO {table} (k, c, {name}) VALUES (2, {c}, {value})")


def test_each_shell_loads_the_files_of_the_other(bench):
    create_every_type(bench, "t", "hard", "from_ours", "from_theirs", "hard_from_ours", "hard_from_theirs")
    insert_each(bench, "hard", LOST_BY_ITS_EXPORT)
    bench.execute("INSERT INTO hard (k, c, a_text) VALUES (3, 0, 'two\nlines')")
    bench.execute("CREATE TABLE spans (k int PRIMARY KEY, v duration)", "INSERT INTO spans (k, v) VALUES (1, -1y2d3ns)")
    spans = bench.exact_rows("spans")
    bench.shell("COPY t TO 'ours.csv' WITH HEADER = true; COPY hard TO 'hard.csv'; COPY spans TO 'spans.csv'")
    bench.execute("DELETE FROM spans WHERE k = 1")
    # cqlsh loads a duration only as a literal.
    bench.shell(
        """COPY t TO 'theirs.csv' WITH HEADER = true; COPY from_ours FROM 'ours.csv' WITH HEADER = true;
        COPY hard_from_ours FROM 'hard.csv'; COPY hard TO 'their-hard.csv';
        COPY spans FROM 'spans.csv' WITH PREPAREDSTATEMENTS = false; COPY spans TO 'their-spans.csv';""",
        shell="cqlsh",
    )
    bench.execute("DELETE FROM spans WHERE k = 1")
    bench.shell("COPY from_theirs FROM 'theirs.csv' WITH HEADER = true; COPY spans FROM 'their-spans.csv'")
    bench.shell("COPY hard_from_theirs FROM 'their-hard.csv'")

    assert bench.exact_rows("spans") == spans
    assert sorted(bench.read("ours.csv").split("\r\n")) == sorted(bench.read("theirs.csv").split("\r\n"))
    assert bench.exact_rows("from_ours") == bench.exact_rows("from_theirs") == bench.exact_rows("t")
    # cqlsh cannot load a line break. It gets a backslash and an n, as from its own export.
    expected = [row.replace(r"two\nlines", r"two\\nlines") for row in bench.exact_rows("hard")]
    assert bench.exact_rows("hard_from_ours") == expected
    assert not set(bench.exact_rows("hard_from_theirs")) & set(bench.exact_rows("hard"))


@pytest.mark.parametrize(
    "options",
    [
        "HEADER = false",
        "DELIMITER = ';' AND ESCAPE = '\"' AND DECIMALSEP = ',' AND THOUSANDSSEP = '.' AND BOOLSTYLE = 'ja,nein'",
        "DELIMITER = '\\t' AND QUOTE = '''' AND NULL = 'NaN' AND THOUSANDSSEP = ','",
    ],
)
def test_a_round_trip_loses_nothing(bench, options):
    create_every_type(bench, "t", "again", more_types=ONLY_OURS)
    insert_each(bench, "t", [*LOST_BY_ITS_EXPORT, *LOST_BY_ITS_IMPORT, ("a_text", "'NaN'"), ("a_double", "NaN")])
    bench.execute("INSERT INTO t (k, b_set) VALUES (3, {'2000-01-01'})")
    bench.shell(f"COPY t TO 'out.csv' WITH PAGESIZE = 7 AND {options}")
    bench.shell(f"COPY again FROM 'out.csv' WITH {options}")
    assert bench.exact_rows("again") == bench.exact_rows("t")


def test_counters_are_added(bench):
    bench.execute("CREATE TABLE t (k text, c int, a counter, b counter, PRIMARY KEY (k, c))")
    bench.load("x,1,5,\nx,1,-2,\ny,2,1,9\n")
    bench.shell("COPY t TO 'ours.csv'")
    bench.shell("COPY t TO 'theirs.csv'; COPY t FROM 'ours.csv'", shell="cqlsh")
    bench.shell("COPY t FROM 'theirs.csv'")
    assert bench.rows() == [("x", 1, 9, 0), ("y", 2, 3, 27)]
    assert "cannot have a TTL" in bench.load("x,1,1,1", "TTL = 5", succeeds=False)


def test_the_last_row_of_a_key_wins(bench):
    bench.execute("CREATE TABLE t (k int PRIMARY KEY, l list<int>, v int)")
    bench.load("".join(f"{n % 3},[{n}],{-n if n < 2999 else ''}\n" for n in range(3000)))
    assert bench.rows() == [(0, [2997], -2997), (1, [2998], -2998), (2, [2999], None)]


@pytest.mark.parametrize("servers", [3], indirect=True)
def test_both_directions_on_a_ring(servers, tmp_path):
    servers.renew_keyspace("copied", replicas=1)
    servers.run("CREATE TABLE copied.t (k int PRIMARY KEY, v text)")
    bench = Workbench((servers.host, servers.port), servers.session, "copied", tmp_path)
    lines = [f"{n},v{n}" for n in range(300)]
    bench.load("\n".join(lines))
    assert bench.rows() == [(n, f"v{n}") for n in range(300)]
    assert sorted(bench.shell("COPY t TO STDOUT WITH PAGESIZE = 70").splitlines()) == sorted(lines)


def test_a_lexical_uuid_is_shown_and_copied_as_a_uuid(bench):
    one, two = "10000000-0000-4000-8000-0000000000ff", "f0000000-0000-4000-8000-000000000001"
    lexical = "'LexicalUUIDType'"
    bench.execute(
        f"CREATE TABLE t (k {lexical}, c int, a {lexical}, z int STATIC, s set<{lexical}>, PRIMARY KEY (k, c))",
        f"CREATE TABLE counts (k {lexical} PRIMARY KEY, n counter)",
    )
    lines = [f"{one},1,{two},7", f"{one},2,,7"]
    bench.load("\n".join(lines), target="t (k, c, a, z)")
    assert bench.shell("COPY t (k, c, a, z) TO STDOUT").splitlines() == lines
    bench.load(f"{one},2\n{one},3\n", target="counts")
    assert bench.exact_rows("counts") == [f'{{"k": "{one}", "n": 5}}']
    assert "k: 'x' is not a valid uuid" in bench.load("x,1", target="counts", succeeds=False)
    for command in ("COPY t TO STDOUT", "COPY t FROM 'in.csv'"):
        assert "cannot carry s" in bench.shell(command, succeeds=False)

    def shown(query):
        return [[cell.strip() for cell in line.split("|")] for line in bench.shell(query).splitlines() if "|" in line]

    bench.execute(f"UPDATE t SET s = {{{two}}} WHERE k = {one} AND c = 1")
    assert shown("SELECT*FROM t") == [
        ["k", "c", "z", "a", "s"],
        [one, "1", "7", two, f'["{two}"]'],
        [one, "2", "7", "null", "null"],
    ]
    assert shown('select (c, z) AS pair, A as "From", k from t limit 1') == [
        ["pair", "From", "k"],
        ["(1, 7)", two, one],
    ]
    assert shown("SELECT DISTINCT k, z FROM t") == [["k", "z"], [one, "7"]]
    assert "The statement ran" in bench.shell(f"INSERT INTO t (k, c) VALUES ({one}, 1) IF NOT EXISTS", succeeds=False)


def test_the_hidden_columns_of_a_compact_table_are_not_copied(bench):
    bench.execute(
        "CREATE TABLE flat (k int PRIMARY KEY, v int) WITH COMPACT STORAGE",
        "CREATE TABLE keys (k int, c int, PRIMARY KEY (k, c)) WITH COMPACT STORAGE",
    )
    for table in ("flat", "keys"):
        bench.load("1,2\n", target=table)
        assert bench.shell(f"COPY {table} TO STDOUT").splitlines() == ["1,2"]
