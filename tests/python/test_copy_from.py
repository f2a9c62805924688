"""COPY FROM in `helenus shell`: files as people save them, its options, and rejected rows."""

import csv
import re
import time

from copying import SHELLS
from terminal import CTRL_C, ENTER, Terminal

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


def test_a_terminal_shows_progress_until_the_import_is_stopped(people):
    (people.folder / "in.csv").write_text("".join(f"{n},,\n" for n in range(100_000)))
    command = [*SHELLS["helenus"], people.address[0], str(people.address[1])]
    with Terminal(command, {"HOME": str(people.folder), "TERM": "xterm"}) as terminal:
        terminal.expect("", "cqlsh>")
        terminal.type(f"COPY {people.keyspace}.t FROM '~/in.csv' WITH INGESTRATE = 500;{ENTER}")
        terminal.wait_until(lambda: re.search(r"░ +\d+%  [1-9]\d* rows, \d+ a second, .+ left", terminal.text()))
        terminal.expect(CTRL_C, "\ncqlsh>")
    assert 0 < len(people.rows()) < 100_000
