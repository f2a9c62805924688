"""The checks of `scripts/soak` pass what is right, and can fail."""

import socket
from contextlib import closing

import pytest

from hardship.client import Client
from hardship.soak import levels
from hardship.soak.model import Register, Row, Span, Version, WrongAnswer
from hardship.soak.traffic import TABLES, Shared, Worker

NOW = Span(100.2, 100.3)


@pytest.mark.parametrize(
    "meddling",
    [
        "DELETE FROM rows WHERE k = 0",
        "UPDATE rows SET v = 0x01 WHERE k = 0 AND c = 3",
        "UPDATE tallies SET v = v + 1 WHERE k = 1",
        "UPDATE tallies SET v = v - 1 WHERE k = 1",
        "UPDATE registers SET v = 999 WHERE k = 1",
    ],
)
def test_a_change_behind_the_models_back_is_a_wrong_answer(address, keyspace, meddling):
    def connect():
        return Client(socket.create_connection(address))

    with closing(connect()) as meddler, closing(Worker([connect], keyspace, range(1), Shared())) as worker:
        for statement in [*TABLES, "USE {}"]:
            meddler.run(statement.format(keyspace))
        for _ in range(200):
            worker.step()
        worker.insert(0, 3)
        worker.read_everything()
        meddler.run(meddling)
        with pytest.raises(WrongAnswer):
            worker.read_everything()


def test_a_write_without_an_answer_may_show_late_but_not_go_again():
    row = Row("row")
    row.write(Version(1), acknowledged=True)
    row.write(Version(2), acknowledged=False)
    for found in (1, 1, 2):
        row.read(found, NOW)
    for found in (1, None, 3):
        with pytest.raises(WrongAnswer):
            row.read(found, NOW)


def test_a_row_expires_neither_early_nor_late():
    version = Version(1, written=Span(99.9, 100.1), ttl=5)
    allowed = [(version.allows(1, Span(at, at)), version.allows(None, Span(at, at))) for at in (103.9, 104.5, 105.0)]
    assert allowed == [(True, False), (True, True), (False, True)]


def test_a_register_has_one_winner_for_each_step():
    register = Register("register")
    first, second = register.propose(), register.propose()
    register.applied(first)
    with pytest.raises(WrongAnswer):
        register.applied(second)


@pytest.mark.parametrize("growing", [None, "p99", "Memory", "Open files", "Disk"])
def test_steady_growth_is_not_level(growing):
    def tenth(place):
        p99, *used = (100 * (1 + place if name == growing else 1) for name in ("p99", "Memory", "Open files", "Disk"))
        return levels.Tenth([p99 / 1e3], [], [levels.Sample(0, *used, flushes=1, compactions=1)])

    faults = levels.faults([tenth(place) for place in range(10)], nodes=1)
    assert [fault.startswith(growing) for fault in faults] == ([True] if growing else [])
