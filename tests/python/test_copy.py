"""COPY in `helenus shell`, beside stock cqlsh's."""

import csv
import re
import time

import pytest
from copying import SHELLS, Workbench
from terminal import CTRL_C, ENTER, Terminal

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


@pytest.fixture
def bench(address, admin, keyspace, tmp_path):
    return Workbench(address, admin, keyspace, tmp_path)


@pytest.fixture
def people(bench):
    bench.execute("CREATE TABLE t (id int PRIMARY KEY, full_name text, score double)")
    return bench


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


CLEAN = 'id,full_name,score\n1,"Zoë ""Z"", Jr",1.5\n2,C:\\data,\n'


def test_files_load_as_people_save_them(people):
    for content, options in [
        (CLEAN, ""),
        ("\ufeff" + CLEAN.replace("\n", "\r\n"), ""),
        (CLEAN.replace("\n", "\r").rstrip(), ""),
        (CLEAN.encode("utf-16"), ""),
        (CLEAN.encode("cp1252"), "AND ENCODING = 'cp1252'"),
        ("\n" + CLEAN.replace("\n", "\n\n,,\n"), ""),
        (CLEAN.replace("\n", ",\n"), ""),
        (CLEAN.replace("id,full_name,score", "ID, Full Name ,Score"), ""),
        (CLEAN.replace("id,full_name,score", "number,who,points"), ""),
        ('score,id,full_name,note\n1.5,1,"Zoë ""Z"", Jr",x\n,2,C:\\data,y\n', "AND SKIPCOLS = 'note'"),
        ("Results,,\n\n" + CLEAN, "AND SKIPROWS = 2"),
    ]:
        assert "2 rows imported" in people.load(content, f"HEADER = true {options}")
        assert people.rows() == [(1, 'Zoë "Z", Jr', 1.5), (2, "C:\\data", None)], content
        people.execute("DELETE FROM t WHERE id IN (1, 2)")


def test_a_file_that_would_be_misread_is_refused_with_the_cause(people):
    for content, options, cause in [
        (CLEAN.replace(",", ";"), "HEADER = true", "Use DELIMITER = ';'"),
        ("1\ta\t2\n", "", r"Use DELIMITER = '\t'"),
        ("Results,,\n\n" + CLEAN, "HEADER = true", "title stands above the header in line 3"),
        ("Results\n\n" + CLEAN, "", "Use HEADER = true AND SKIPROWS = 2"),
        (CLEAN, "", "line 1 looks like a header"),
        ("id,score,who\n1,2,3\n", "HEADER = true", "has score as field 2"),
        ("id,full_name,score,age\n", "HEADER = true", "has no column age"),
        ("1,Zoë,2".encode("cp1252"), "", "Name the file's ENCODING"),
        (CLEAN, "NUMPROCESSES = 4", "NUMPROCESSES is not supported"),
        (CLEAN, "PAGESIZE = 4", "PAGESIZE is only an option of COPY TO"),
        (CLEAN, "PREPAREDSTATEMENTS = false", "PREPAREDSTATEMENTS is not supported"),
        (CLEAN, "TTL = -3600", "TTL must be a number, or -1 for none"),
        (CLEAN, "MAXROWS = -5", "MAXROWS must be a number, or -1 for none"),
        ('1,"a,1\n2,b,2\n3,c,3\n', "", "in.csv:1-3: a quote is never closed"),
        (b"1,\x82,2", "ENCODING = 'shift_jis'", "not what ENCODING says"),
        (CLEAN, "HEADERS = true", "HEADERS is not an option"),
        (CLEAN, "HEADER = yes", "HEADER must be true or false"),
    ]:
        assert cause in people.load(content, options, succeeds=False)
    assert people.rows() == []


def test_rejected_rows_are_kept_with_their_line_and_reason(bench):
    bench.execute("CREATE TABLE t (k text PRIMARY KEY, v int)")
    errors = bench.load('a,1\n\n"b\nb",x\nc\n"",4\nd,5\n,6\n', succeeds=False)
    assert "Failed to import 4 rows" in errors and "in.csv:3-4: v: 'x' is not a valid int" in errors
    assert bench.rows() == [("a", 1), ("d", 5)]
    name = f"import_{bench.keyspace}_t.err"
    assert sorted(csv.reader(bench.read(name).splitlines(keepends=True))) == [
        ["in.csv:3-4", "v: 'x' is not a valid int", "b\nb", "x"],
        ["in.csv:5", "it has 1 field, not 2", "c"],
        ["in.csv:6", "Key may not be empty", "", "4"],
        ["in.csv:8", "k: a part of the primary key cannot be null. An empty string needs quotes", "", "6"],
    ]

    (bench.folder / name).write_text(bench.read(name).replace('",x', '",2'))
    mended = bench.read(name)
    again = f"COPY t (place, reason, k, v) FROM '{name}' WITH SKIPCOLS = 'place, reason'"
    assert "Failed to import 3 rows" in bench.shell(again, succeeds=False)
    assert ("b\nb", 2) in bench.rows() and bench.read(f"{name}.1") == mended

    errors = bench.load("e,1\nf,x\ng,x\nh,1\n", "MAXPARSEERRORS = 1 AND ERRFILE = 'bad'", succeeds=False)
    assert "Stopped before line 4" in errors and len(bench.read("bad").splitlines()) == 2
    assert [k for k, _ in bench.rows()] == ["a", "b\nb", "d", "e"]
    assert "can't write the ERRFILE" in bench.load("f,x\n", "ERRFILE = 'no/folder'", succeeds=False)


def test_standard_input_and_output(people):
    people.shell("COPY t FROM STDIN", stdin="1,a,\n")
    assert people.shell("COPY t (full_name, id) TO STDOUT WITH HEADER = true") == "full_name,id\na,1\n"
    script = "COPY t FROM STDIN;\n2,b,\n\\.\nCOPY nowhere FROM STDIN;\nTRUNCATE t;\n\\.\nDELETE FROM t WHERE id = 1;\n"
    assert "There is no table" in people.shell(None, stdin=script, succeeds=False)
    assert people.rows() == [(2, "b", None)]


def test_options_of_an_import(people):
    (people.folder / "rc").write_text(f"[copy]\nnull = -\npagesize = 1\n[copy-from:{people.keyspace}.t]\nttl = 500\n")
    options = "CONFIGFILE = 'rc' AND SKIPROWS = 2 AND MAXROWS = 5 AND INGESTRATE = 10 AND RATEFILE = 'rate'"
    started = time.monotonic()
    summary = people.load("".join(f"{n},-,{n}\n" for n in range(9)), f"{options} AND MAXBATCHSIZE = 2")
    assert time.monotonic() - started > 0.4
    assert "5 rows imported from 1 file" in summary and "(2 skipped)" in summary
    assert people.rows() == [(n, None, n) for n in range(2, 7)]
    assert 400 < people.admin.execute("SELECT ttl(score) FROM t").one()[0] <= 500
    assert people.read("rate").splitlines()[-1].startswith("Processed: 5 rows")


def test_options_of_an_export(people):
    people.load("".join(f"{n},é,0.33333\n" for n in range(8)))
    tokens = list(people.admin.execute("SELECT token(id), id FROM t"))
    options = "HEADER = true AND ENCODING = 'latin-1'"
    summary = people.shell(
        f"COPY t TO 'part' WITH {options} AND MAXOUTPUTSIZE = 2 AND DOUBLEPRECISION = 2"
        f" AND BEGINTOKEN = '{tokens[0][0]}' AND ENDTOKEN = {tokens[5][0]}"
    )
    assert "5 rows exported to 3 files" in summary
    assert (people.folder / "part.2").read_bytes() == b"id,full_name,score\r\n%d,\xe9,0.333\r\n" % tokens[5][1]
    people.execute("DELETE FROM t WHERE id IN (0, 1, 2, 3, 4, 5, 6, 7)")
    people.shell(f"COPY t FROM 'part*' WITH {options}")
    assert people.rows() == sorted((key, "é", 0.333) for _, key in tokens[1:6])
    assert "lacks a character" in people.shell("COPY t TO 'part' WITH ENCODING = 'koi8-r'", succeeds=False)


def test_rows_are_never_run_as_statements(people):
    people.execute("INSERT INTO t (id) VALUES (0)")
    rows = "1,|a\n.\nTRUNCATE t;\n\\.\nTRUNCATE t;\n|,\n\\.\n"
    for command, status in [
        ("t FROM STDIN WITH HEADER true AND", 2),
        ("t (id FROM STDIN WITH", 2),
        ("nowhere FROM STDIN WITH", 2),
        ("t FROM STDIN WITH HEADERS = true AND", 2),
        ("t FROM STDIN WITH MAXROWS = 0 AND", 0),
        ("t FROM STDIN WITH", 0),
    ]:
        done = people.run(None, stdin=f"COPY {command} QUOTE = '|' AND ESCAPE = '|';\n{rows}EXPAND\n")
        assert done.returncode == status and done.stdout.endswith("EXPAND is OFF\n"), command
        assert len(done.stderr.splitlines()) == (1 if status else 0), done.stderr
    assert people.rows() == [(0, None, None), (1, "a\n.\nTRUNCATE t;\n\\.\nTRUNCATE t;\n", None)]


def test_an_end_mark_loses_no_rows_unnoticed(people):
    errors = people.shell("COPY t (id) FROM STDIN", stdin="1\n.\n2\n", succeeds=False)
    assert "Line 2 of standard input ended the rows" in errors
    people.shell("COPY t (id) FROM STDIN; COPY t (id) FROM STDIN", stdin="3\n\\.\n4\n\\.\n\n")
    assert [row[0] for row in people.rows()] == [1, 3, 4]
    assert "Use another NULL" in people.shell("COPY t (score) TO STDOUT WITH NULL = '.'", succeeds=False)


def test_each_file_is_loaded_once_and_the_errfile_is_not(bench):
    bench.execute("CREATE TABLE t (k int PRIMARY KEY, n counter)")
    bench.write("c1.csv", "1,5\nx,1\n")
    (bench.folder / "c2.csv").symlink_to("c1.csv")
    assert "Failed to import 1 row," in bench.shell("COPY t FROM 'c*.csv, ./c1.csv'", succeeds=False)
    assert "is among the files to load" in bench.shell("COPY t FROM '*'", succeeds=False)
    assert bench.rows() == [(1, 5)]


def test_skiprows_applies_to_each_file(people):
    for n in (1, 2):
        people.write(f"titled{n}", f"Results\n\nid,score\n{n},{n}\n")
    assert "(4 skipped)" in people.shell("COPY t FROM 'titled*' WITH HEADER = true AND SKIPROWS = 2")
    assert people.rows() == [(1, None, 1), (2, None, 2)]
    people.write("plain", "id,score\n3,3\n")
    assert "by itself" in people.shell("COPY t FROM 'plain, titled1' WITH HEADER = true", succeeds=False)


def test_an_errfile_loads_again_with_its_encoding_and_order(people):
    (people.folder / "a").write_bytes("score,full_name,id\n?7,Zoë,1\n".encode("cp1252"))
    people.write("b", "id,score\n2,?8\n")
    options = "WITH HEADER = true AND ENCODING = 'cp1252'"
    assert "numbered file" in people.shell(f"COPY t FROM 'a, b' {options} AND ERRFILE = 'bad'", succeeds=False)
    for name in ("bad", "bad.1"):
        people.write(name, people.read(name).replace("?", ""))
    people.shell(f"COPY t FROM 'bad*' {options} AND SKIPCOLS = 'place, reason'")
    assert people.rows() == [(1, "Zoë", 7), (2, None, 8)]


def test_an_export_replaces_earlier_files_only_if_it_is_whole(people):
    people.load("1,a,\n2,¥,\n3,c,\n")
    people.shell("COPY t TO 'p' WITH MAXOUTPUTSIZE = 1")

    def files():
        return {path.name: path.read_bytes() for path in people.folder.iterdir()}

    before = files()
    for options, cause in [
        ("ENCODING = 'shift_jis'", "lacks a character"),
        ("ENCODING = 'koi8-r' AND MAXOUTPUTSIZE = 1 AND HEADER = true", "lacks a character"),
        ("MAXOUTPUTSIZE = 2", "p.2 would remain"),
    ]:
        assert cause in people.shell(f"COPY t TO 'p' WITH {options}", succeeds=False)
        assert files() == before

    (people.folder / "p").chmod(0o660)
    (people.folder / "link").symlink_to("p")
    people.shell("COPY t (id) TO 'link' WITH ENCODING = 'utf_8_sig'")
    assert people.read("p") == "\ufeff1\r\n2\r\n3\r\n" and (people.folder / "p").stat().st_mode & 0o777 == 0o660
    assert people.shell("COPY t (id) TO '/dev/stdout'").startswith("1\n2\n3\n")
    assert "p.1 is no part of this export" in people.run("COPY t TO 'p'").stderr


def test_warnings_of_an_export(bench):
    bench.execute("CREATE TABLE t (k int PRIMARY KEY, m map<int, int>, v int)")
    bench.execute("INSERT INTO t (k, m) VALUES (1, {1: blobAsInt(0x)})")
    bench.write("rc", "[copy]\nnumprocesses = 4\nnull = -\\\nheader = true\npreparedstatements = false\n")
    done = bench.run("COPY t TO STDOUT WITH CONFIGFILE = 'rc'")
    assert (done.returncode, done.stdout) == (0, "k,m,v\n1,{1: },-\\\\\n")
    assert "Warning: NUMPROCESSES in the [copy] section" in done.stderr and "1 value of zero bytes" in done.stderr


@pytest.mark.parametrize("servers", [3], indirect=True)
def test_both_directions_on_a_ring(servers, tmp_path):
    servers.renew_keyspace("copied", replicas=1)
    servers.run("CREATE TABLE copied.t (k int PRIMARY KEY, v text)")
    bench = Workbench((servers.host, servers.port), servers.session, "copied", tmp_path)
    lines = [f"{n},v{n}" for n in range(300)]
    bench.load("\n".join(lines))
    assert bench.rows() == [(n, f"v{n}") for n in range(300)]
    assert sorted(bench.shell("COPY t TO STDOUT WITH PAGESIZE = 70").splitlines()) == sorted(lines)


def test_a_terminal_shows_progress_until_the_import_is_stopped(people):
    (people.folder / "in.csv").write_text("".join(f"{n},,\n" for n in range(100_000)))
    command = [*SHELLS["helenus"], people.address[0], str(people.address[1])]
    with Terminal(command, {"HOME": str(people.folder), "TERM": "xterm"}) as terminal:
        terminal.expect("", "cqlsh>")
        terminal.type(f"COPY {people.keyspace}.t FROM '~/in.csv' WITH INGESTRATE = 500;{ENTER}")
        terminal.wait_until(lambda: re.search(r"░ +\d+%  [1-9]\d* rows, \d+ a second, .+ left", terminal.text()))
        terminal.expect(CTRL_C, "\ncqlsh>")
    assert 0 < len(people.rows()) < 100_000
