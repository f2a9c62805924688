"""COPY in `helenus shell` with standard input, whose rows lie among statements."""


def test_standard_input_and_output(people):
    people.shell("COPY t FROM STDIN", stdin="1,a,\n")
    assert people.shell("COPY t (full_name, id) TO STDOUT WITH HEADER = true") == "full_name,id\na,1\n"
    script = "COPY t FROM STDIN;\n2,b,\n\\.\nCOPY nowhere FROM STDIN;\nTRUNCATE t;\n\\.\nDELETE FROM t WHERE id = 1;\n"
    assert "There is no table" in people.shell(None, stdin=script, succeeds=False)
    assert people.rows() == [(2, "b", None)]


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
