"""`helenus shell` as a person uses it, in a pseudo-terminal."""

import signal

import pytest
from nodes import BINARY, Node
from terminal import BACKSPACE, CTRL_C, CTRL_D, CTRL_R, END, ENTER, HOME, TAB, UP, Terminal

PROMPT = "cqlsh:shop>"
SCHEMA = """
    CREATE KEYSPACE IF NOT EXISTS shop WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};
    USE shop;
    CREATE TABLE IF NOT EXISTS orders (customer text, number int, "Note" text, PRIMARY KEY (customer, number));
    CREATE TABLE IF NOT EXISTS order_lines (id int PRIMARY KEY);
    INSERT INTO orders (customer, number) VALUES ('ada', 1); INSERT INTO orders (customer, number) VALUES ('ada', 22);
    INSERT INTO orders (customer, number) VALUES ('ada', 333);"""


@pytest.fixture
def node(tmp_path):
    with Node(tmp_path / "log", "--ephemeral", "--port", "0") as node:
        yield node


@pytest.fixture
def start(node, tmp_path):
    def start(*flags):
        env = {"HOME": str(tmp_path), "TERM": "xterm-256color"}
        return Terminal([BINARY, "shell", node.ip, str(node.port), *flags], env)

    return start


@pytest.fixture
def shell(start):
    with start() as shell:
        shell.expect("", "Use HELP for help.\ncqlsh>")
        shell.expect(f"\x1b[200~{SCHEMA}\x1b[201~{ENTER}", f"\n{PROMPT}")
        yield shell


def test_edits_a_statement_of_several_lines(shell):
    shell.expect(
        f"SELECT numbr{ENTER}FROM orders{ENTER}", f"{PROMPT} SELECT numbr\n        ... FROM orders\n        ..."
    )
    shell.expect("WHERE customer = 'ada' LIMIT 1;", "LIMIT 1;")
    assert [shell.color_of(word) for word in ["WHERE", "customer", "'ada'", "1;"]] == [
        "blue",
        "default",
        "brown",
        "green",
    ]
    shell.expect(f"{HOME}{UP}{UP}{END}{BACKSPACE}er{ENTER}", f" number\n--------\n      1\n\n(1 rows)\n{PROMPT}")
    shell.type(CTRL_D)
    assert shell.status() == 0 and shell.echoes()


def test_completes_from_the_schema(shell, tmp_path):
    (tmp_path / "script.cql").touch()
    for keys, line in [
        (f"sel{TAB}* fr{TAB}sh{TAB}orders wh{TAB}cu{TAB}", "select * from shop.orders where customer"),
        (f"SELECT  FROM orders{HOME}\x1bf\x1b[Cno{TAB}", 'SELECT "Note" FROM orders'),
        (f"INS{TAB}system.loc{TAB}(clus{TAB}", "INSERT INTO system.local (cluster_name"),
        (f"BEGIN BATCH UPDATE order_{TAB}SET i{TAB}", "BEGIN BATCH UPDATE order_lines SET id"),
        (f"CONS{TAB}LOCAL_Q{TAB}", "CONSISTENCY LOCAL_QUORUM"),
        (f"SOURCE '~/scr{TAB}", "SOURCE '~/script.cql'"),
    ]:
        shell.expect(keys, f"{PROMPT} {line}")
        shell.expect(CTRL_C, f"\n{PROMPT}")
    shell.type(f"DESCRIBE TABLE o{TAB}")
    shell.wait_until(lambda: shell.text().split()[-3:] == ["order", "order_lines", "orders"])


def test_pauses_between_pages(shell):
    shell.expect(f"PAGING 2; SELECT number FROM orders;{ENTER}", "      1\n     22\n\n---MORE---")
    shell.expect(ENTER, f"---MORE---\n number\n--------\n    333\n\n(3 rows)\n{PROMPT}")
    for key in ["q", CTRL_C]:
        shell.expect(f"SELECT number FROM orders; EXPAND ON{ENTER}", "---MORE---")
        shell.expect(key, f"---MORE---\n{PROMPT}")


def test_ctrl_c_drops_what_is_typed_and_gives_up_on_a_node_that_hangs(shell, node):
    shell.expect(f"SELECT 'open{ENTER}", "'open\n        ...")
    shell.expect(CTRL_C, f"\n{PROMPT}")
    node.process.send_signal(signal.SIGSTOP)
    shell.type(f"SELECT * FROM orders;{ENTER}")
    shell.wait_until(shell.echoes)
    shell.expect(CTRL_C, f"^C\n{PROMPT}")
    node.process.send_signal(signal.SIGCONT)
    shell.expect(f"SELECT * FROM orders;{ENTER}", f"(3 rows)\n{PROMPT}")


def test_takes_the_rows_of_a_copy_until_their_end_or_ctrl_c(shell):
    shell.expect(f"COPY order_lines FROM STDIN;{ENTER}", "[copy]")
    shell.expect(f"5{ENTER}6{ENTER}\\.{ENTER}", f"skipped).\n{PROMPT}")
    shell.expect(f"COPY order_lines FROM STDIN;{ENTER}", "[copy]")
    shell.expect(f"7{CTRL_C}", f"\n{PROMPT}")
    shell.expect(f"SELECT * FROM order_lines;{ENTER}", f"(2 rows)\n{PROMPT}")


def test_history_outlasts_the_shell_and_has_no_password(shell, start, tmp_path):
    shell.expect(f"SELECT number{ENTER}FROM orders;{ENTER}", f"(3 rows)\n{PROMPT}")
    shell.expect(f"LOGIN ann 'sesame'{ENTER}", f"\nann@{PROMPT}")
    shell.expect(f"CREATE ROLE bob WITH PASWORD = 'sesame';{ENTER}", f"\nann@{PROMPT}")
    shell.expect(f"EXPAND{ENTER}", f"EXPAND is OFF\nann@{PROMPT}")
    file = tmp_path / ".cassandra" / "helenus_history"
    assert "sesame" not in file.read_text() and file.stat().st_mode & 0o077 == 0
    with start("-k", "shop") as again:
        again.expect("", PROMPT)
        again.expect(f"HISTORY 2{ENTER}", f"HISTORY 2\nSELECT number\nFROM orders;\nEXPAND\n{PROMPT}")
        again.expect(UP * 3, f"\n{PROMPT} SELECT number\n        ... FROM orders;")
        again.expect(ENTER, f"(3 rows)\n{PROMPT}")
        again.expect(f"{CTRL_R}XPA", "(search: XPA) EXPAND")


def test_asks_for_a_password_without_showing_it(start):
    with start("-u", "ann") as shell:
        shell.expect("", "Password:")
        shell.expect(f"sesame{ENTER}", "ann@cqlsh>")
        assert b"sesame" not in shell.received


def test_no_control_character_of_the_data_reaches_the_terminal(shell, start):
    odd = "\x1b]0;title\x07\x9b2J"
    script = f"""CREATE TABLE odd ("{odd}" text PRIMARY KEY) WITH comment = '{odd}';
                 INSERT INTO odd ("{odd}") VALUES ('{odd}'); SELECT * FROM odd; DESCRIBE odd; COPY odd TO STDOUT;
                 SELECT * FROM odd WHERE "{odd}" > 'a'; SELECT "{odd}x" FROM odd; SHOW HOST"""
    with start("-k", "shop", "--no-color", "-e", script) as batch:
        batch.wait_until(lambda: "Connected to" in batch.text())
        assert batch.received.count(rb"\x1b]0;title\x07\x9b2J") >= 6
        assert not {"\x1b", "\x07", "\x9b"} & set(batch.received.decode())


def test_goes_on_with_a_node_that_has_come_back_empty(shell, node):
    node.process.terminate()
    node.process.wait()
    node.options = ("--ephemeral", "--port", str(node.port))
    node.start()
    shell.expect(f"SELECT key FROM system.local;{ENTER}", "(1 rows)\ncqlsh>")
    assert "Connected again, in no keyspace" in shell.text()
