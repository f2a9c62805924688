"""COPY TO in `helenus shell`: its options, files and warnings."""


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
