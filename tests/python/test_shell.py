"""`helenus shell` with scripts, beside stock cqlsh."""

import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from nodes import BINARY, PATIENCE_SECONDS

SCRIPTS = Path(__file__).with_name("shell")
OURS, CQLSH = [BINARY, "shell"], [Path(sys.executable).with_name("cqlsh")]


@pytest.fixture
def run(address, keyspace, tmp_path):
    def run(*flags, program=OURS, stdin=b"", keyspace=keyspace):
        command = [*program, address[0], str(address[1]), *(["-k", keyspace] if keyspace else []), *flags]
        env = {"HOME": str(tmp_path), "LANG": "C.UTF-8"}
        done = subprocess.run(command, input=stdin, capture_output=True, timeout=120, env=env, cwd=tmp_path)
        out = re.sub(r"WARNING: cqlsh was built against .*\n", "", done.stdout.decode())
        return done.returncode, out, done.stderr.decode()

    return run


@pytest.fixture
def both(run, admin, keyspace):
    """Runs cqlsh and then our shell, each on an empty keyspace of the same name."""

    def both(*flags, **options):
        theirs = run(*flags, program=CQLSH, **options)
        admin.execute(f"DROP KEYSPACE {keyspace}")
        replication = {"class": "SimpleStrategy", "replication_factor": 1}
        admin.execute(f"CREATE KEYSPACE {keyspace} WITH replication = {replication}")
        return theirs, run(*flags, **options)

    return both


def test_prints_every_type_as_cqlsh_does(both):
    (status, expected, _), (our_status, out, errors) = both("-f", SCRIPTS / "types.cql")
    assert status == 0 and "@ Row 8" in expected and "Range ownership" in expected
    assert out == expected
    assert (our_status, errors) == (0, "")


def test_reports_mistakes_as_cqlsh_does(both):
    theirs, (status, out, errors) = both(stdin=(SCRIPTS / "mistakes.cql").read_bytes())
    assert (status, out) == (2, theirs[1]) and theirs[0] == 2
    assert [line for line in errors.splitlines() if line.startswith("<stdin>:")] == theirs[2].splitlines()


def test_prompts_pauses_and_heeds_cqlshrc_as_cqlsh_does(both, tmp_path):
    (tmp_path / ".cassandra").mkdir()
    (tmp_path / ".cassandra" / "cqlshrc").write_text(
        "; a comment\n[ui]\nfloat_precision: 2\ntime_format = %d.%m.%Y %H:%M%z\ntimezone = Asia/Kolkata\n"
    )
    typed = """CREATE TABLE t (k int, c timestamp, v float,
               PRIMARY KEY (k, c));
               INSERT INTO t (k, c, v) VALUES (0, 0, 3.14159); INSERT INTO t (k, c) VALUES (0, 1800000000000);
               INSERT INTO t (k, c) VALUES (0, 1) IF NOT EXISTS;
               SELECT * FROM t WHERE k = 1;
               PAGING 2
               SELECT * FROM t;

               """
    theirs, ours = (out.partition("Use HELP for help.")[2] for _, out, _ in both("--tty", stdin=typed.encode() + b"\n"))
    assert "---MORE---" in theirs and "01.01.1970 05:30+0530 | 3.14" in theirs
    assert ours == theirs


def test_lists_every_keyspace_and_a_trace_as_cqlsh_does(run):
    _, out, _ = run("-e", "CREATE TABLE t (k int PRIMARY KEY); TRACING ON; SELECT * FROM t WHERE k = 1")
    session = re.search(r"Tracing session: (.*)", out)[1]
    script = f"DESCRIBE KEYSPACES; DESCRIBE TABLES; SHOW SESSION {session}"

    def cells(program):
        """Less the times' digits: cqlsh rounds an event's as a float, and gives it a zone."""
        out = re.sub(r":\d\d(\.\d{6})?(\+00:00)? \|", " |", run("-e", script, program=program, keyspace=None)[1])
        return [re.sub(r"-{10,}", "-", line) for line in re.sub(r" *\| *", "|", out).splitlines()]

    assert "Request complete" in out
    assert cells(OURS) == cells(CQLSH)


def test_explains_a_refusal_on_standard_error(run):
    status, out, errors = run("-e", "CREATE TABLE t (k int PRIMARY KEY, v int); SELECT * FROM t WHERE v = 1")
    refusal, explanation = errors.split("\n", 1)
    assert (status, out) == (2, "") and refusal.startswith("<stdin>:1:InvalidRequest: Error from server: code=2200")
    remedy = re.search(r"CREATE (CUSTOM )?INDEX .*;", explanation)[0]
    assert run("-e", remedy)[0] == 0


def test_source_and_capture(run, tmp_path):
    (tmp_path / "inner.cql").write_text(
        "\ufeffSELECT k FROM t;\r\nUSE system;\r\nEXPAND ON\r\nSELEKT;\r\nEXIT\r\nSELEKT;"
    )
    status, out, errors = run(
        "-e",
        """CREATE TABLE t (k int PRIMARY KEY); INSERT INTO t (k) VALUES (7);
           CAPTURE '~/out.txt'; SOURCE 'inner.cql'; CAPTURE OFF; SELECT k FROM t""",
    )
    table = "\n k\n---\n 7\n\n(1 rows)\n"
    assert (tmp_path / "out.txt").read_text() == table
    assert out == f"Now capturing query output to '{tmp_path}/out.txt'.\nEXPAND set to ON\n{table}"
    assert status == 2 and re.findall(r"^\S+:\d+:\w+", errors, re.MULTILINE) == ["inner.cql:5:SyntaxException"]

    (tmp_path / "loop.cql").write_text("SOURCE 'loop.cql'")
    assert run("-f", "loop.cql") == (2, "", "loop.cql:2:SOURCE goes more than 16 files deep.\n")


def test_copy_reads_rows_from_the_script_and_fails_it_if_one_is_rejected(run):
    script = "CREATE TABLE t (k int PRIMARY KEY, v text);\nCOPY t FROM STDIN;\n1,one\n\\.\nCOPY t TO STDOUT;\n"
    status, out, _ = run(stdin=script.encode())
    assert status == 0 and "1,one" in out.splitlines()
    assert run("-e", "COPY t FROM STDIN; COPY t TO STDOUT", stdin=b"2,two\n")[1].count("2,two") == 1
    status, _, errors = run(stdin=b"COPY t FROM STDIN;\nx,y\n\\.\n")
    assert status == 2 and "<stdin>:4:" in errors


def test_says_why_it_cannot_start(run, tmp_path):
    (tmp_path / "latin.cql").write_bytes(b"USE system;\n-- caf\xe9\n")
    (tmp_path / "rc").write_text("[connection]\nrequest_timeout = soon\n")
    for flags, cause in [
        (["-f", "nothing.cql"], "Can't open 'nothing.cql': No such file"),
        (["-f", "latin.cql"], "line 2 is not valid UTF-8"),
        (["--cqlshrc", "rc"], "request_timeout in the [connection] section of rc"),
        (["--ssl"], "SSL_CERTFILE"),
        (["--protocol-version", "5"], "version 4"),
        (["--cqlversion", "3.5.0"], "not 3.5.0"),
        (["-k", "nowhere"], "Connection error: InvalidRequest"),
    ]:
        status, _, errors = run(*flags)
        assert status == 1 and cause in errors


def test_gives_up_on_a_port_that_is_closed_or_silent(tmp_path):
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        command = [*OURS, "127.0.0.1", str(server.getsockname()[1]), "--connect-timeout", "1", "-e", "HELP"]
        for cause in ["Connection refused", "no answer"]:
            done = subprocess.run(command, capture_output=True, text=True, timeout=60, env={"HOME": str(tmp_path)})
            assert done.returncode == 1 and done.stderr.startswith("Connection error: ") and cause in done.stderr
            server.listen()


def test_stops_quietly_at_a_closed_pipe(address, tmp_path):
    command = [*OURS, address[0], str(address[1])]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env={"HOME": str(tmp_path)}, bufsize=0, **pipes) as shell:
        shell.stdin.write(b"EXPAND\n")
        assert shell.stdout.readline() == b"EXPAND is OFF\n"
        shell.stdout.close()
        shell.stdin.write(b"EXPAND\n")
        assert (shell.wait(PATIENCE_SECONDS), shell.stderr.read()) == (1, b"")


def test_a_closed_pipe_during_copy_stops_the_script(run, address, admin, keyspace, tmp_path):
    run("-e", f"CREATE TABLE t (k int PRIMARY KEY, v text); INSERT INTO t (k, v) VALUES (1, '{'x' * 100_000}')")
    command = [*OURS, address[0], str(address[1]), "-k", keyspace]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env={"HOME": str(tmp_path)}, bufsize=0, **pipes) as shell:
        shell.stdout.close()
        shell.stdin.write(b"COPY t TO STDOUT;\nDELETE FROM t WHERE k = 1;\n")
        shell.stdin.close()
        assert (shell.wait(PATIENCE_SECONDS), shell.stderr.read()) == (1, b"")
    assert admin.execute(f"SELECT k FROM {keyspace}.t").one() == (1,)


def test_a_backslash_in_cqlshrc_does_not_take_the_next_line(run, tmp_path):
    (tmp_path / "rc").write_text("[connection]\nrequest_timeout = 5\n[ui]\nencoding = a\\\npassword = secret\n")
    assert run("--cqlshrc", "rc")[2].startswith("The shell writes UTF-8, not a\\. Pipe")
