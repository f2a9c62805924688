"""EXPLAIN's remedies work, and `helenus check` agrees with the server, on the recorded and on generated statements.

EPISODES=40 generates more, from FIRST_SEED on. With -s the counts are printed.
"""

import os
import re
from collections import Counter
from pathlib import Path

import pytest
from explained.server import Server
from explained.trial import Trial
from nodes import Node

from cqlclient import parse_bind, steps
from differential.generate import episode

ROOT = Path(__file__).parents[2]
FIRST_SEED = int(os.environ.get("FIRST_SEED", 1))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("EPISODES", 1)))
EPISODE_LENGTH = 300
KEYSPACE = "CREATE KEYSPACE replay WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}"


def has_refused_select(script):
    return re.search(
        r"(?im)^> select .*\n(markers: .*\n)?(syntax error|error 0x2200)", script.with_suffix(".out").read_text()
    )


@pytest.fixture(scope="module")
def counts():
    counts = Counter()
    yield counts
    print("", *(f"{count:8,} {what}" for what, count in sorted(counts.items())), sep="\n")


@pytest.fixture
def start(tmp_path, counts, monkeypatch):
    """Starts a server with these flags, and gives a trial in its keyspace `replay`."""
    monkeypatch.chdir(ROOT)
    monkeypatch.setenv("HELENUS_SUPERUSER_PASSWORD", "cassandra")
    node = Node(tmp_path / "log")

    def start(*flags):
        node.options = ("--ephemeral", "--port", "0", *flags)
        node.start()
        trial = Trial(Server(node.ip, node.port), counts)
        trial.take(KEYSPACE)
        trial.take("USE replay")
        return trial

    yield start
    node.__exit__(None)


@pytest.mark.parametrize(
    "script", sorted(filter(has_refused_select, ROOT.glob("tests/cases/*.cql"))), ids=lambda path: path.stem
)
def test_recorded_statements(start, script):
    text = script.read_text(encoding="utf-8")
    trial = start(*(text.splitlines()[0].split()[2:] if text.startswith("-- serve ") else []))
    values, is_superuser = None, True
    for step in steps(text):
        if step.startswith("-- bind"):
            values = parse_bind(step)
        elif step.startswith("-- as"):
            is_superuser = step == "-- as cassandra"
        elif not step.startswith("--"):
            # Much that other roles try is meant to fail, and would not for the superuser.
            if is_superuser or step.startswith("SELECT"):
                trial.take(step, values)
            values = None


@pytest.mark.parametrize("seed", SEEDS)
def test_generated_statements(start, tmp_path, seed):
    trial = start()
    for statement in episode(seed, EPISODE_LENGTH, derived_share=seed % 2):
        statement = statement.unprepared()
        trial.take(statement.text, statement.values)
        # Few of the generator's queries break a key rule, and most of those that filter then do.
        if statement.text.endswith(" ALLOW FILTERING"):
            trial.take(statement.text.removesuffix(" ALLOW FILTERING"), statement.values)
    trial.compare_with_check(tmp_path)
